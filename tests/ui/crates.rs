use num_traits::Float;
use oxcl::prelude::*;

#[device]
fn lacks_a_method(a: glam::DQuat, b: glam::DQuat) -> glam::DQuat {
    a.slerp(b, 0.5)
}

#[device]
trait Soft {
    fn abs(&self) -> Self;
}

// rustc's choice depends on whether `Float` is imported.
#[device]
fn depends_on_the_imports<I: Iterator<Item: Float + Soft>>(x: I::Item) -> I::Item {
    x.abs()
}

fn main() {}
