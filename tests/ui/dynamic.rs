use oxcl::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> f32;
}

#[device]
fn measure(shape: &dyn Shape) -> f32 {
    shape.area()
}

#[device]
fn apply(f: fn(f32) -> f32) -> f32 {
    f(1.0)
}

fn main() {}
