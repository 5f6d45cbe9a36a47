use oxcl::prelude::*;

#[kernel]
fn with_a_macro(out: &mut f32) {
    *out = vec![1.0, 2.0][0];
}

#[device]
fn with_a_type(x: f32) -> f32 {
    *Box::new(x)
}

#[kernel]
fn with_a_method(x: &[f32], out: &mut usize) {
    *out = x.to_vec().len();
}

#[kernel]
fn as_a_parameter(_x: &Vec<f32>) {}

#[device]
struct Named {
    name: String,
}

fn main() {}
