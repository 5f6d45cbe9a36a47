use oxcl::prelude::*;

fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn calls_a_function(out: &mut f32) {
    *out = square(*out);
}

#[device]
struct Metres(f32);

impl Metres {
    fn feet(&self) -> f32 {
        self.0 * 3.28
    }
}

#[kernel]
fn calls_a_method(out: &mut f32) {
    *out = Metres(*out).feet();
}

struct Point(f32);

#[kernel]
fn takes_a_type(point: Point, out: &mut f32) {
    *out = point.0;
}

fn main() {}
