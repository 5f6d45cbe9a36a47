//! Functions, types and traits from another crate.

use helpers::{Angle, Field, Interval};
use oxcl::prelude::*;

#[device]
struct Parabola(f32);

#[device]
impl Field for Parabola {
    fn at(&self, x: f32) -> f32 {
        self.0 * x * x
    }
}

cases!(
    fn functions(a: u32, b: u32) -> u32 {
        helpers::hash(a) ^ helpers::reexported(b)
    }

    fn types_and_operators(a: u8, b: f32) -> (Interval<f32>, Angle) {
        (Interval::between(b, 1.0) + Interval::between(0.5, a.into()), Angle(a) + Angle(200))
    }

    fn traits(a: f32, b: f32) -> f32 {
        Parabola(a).slope(b)
    }
);
