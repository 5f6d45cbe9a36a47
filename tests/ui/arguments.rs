use oxcl::prelude::*;

#[kernel]
fn copy(from: &[f32], to: &mut f32) {
    *to = from[global_id(0)];
}

fn aliased(mut x: Vec<f32>) {
    _ = copy(&x, &mut x);
}

fn used_while_borrowed(x: Vec<f32>, mut y: Vec<f32>) {
    let launch = copy(&x, &mut y);
    y.clear();
    _ = launch.run(&Device::host(), ..);
}

fn main() {}
