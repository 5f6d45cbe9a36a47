//! A small random generator, of which each pixel has its own.

use std::iter;

use oxcl::prelude::*;

#[device]
pub struct Random {
    state: u32,
}

#[device]
impl Random {
    pub fn new(seed: [u32; 3]) -> Self {
        Self { state: seed.iter().fold(0, |state, word| Self { state: state ^ word }.next()) }
    }

    /// A Weyl sequence through an integer hash.
    fn next(&mut self) -> u32 {
        self.state = self.state.wrapping_add(0x9E37_79B9);
        let mixed = (self.state ^ self.state >> 16).wrapping_mul(0x85EB_CA6B);
        let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xC2B2_AE35);
        mixed ^ mixed >> 16
    }

    /// A number in `0.0..1.0`.
    pub fn unit(&mut self) -> f32 {
        (self.next() >> 8) as f32 / (1 << 24) as f32
    }

    /// A point in the unit ball, and not at its centre.
    pub fn in_ball(&mut self) -> Float3 {
        iter::repeat_with(|| 2.0 * Float3::new(self.unit(), self.unit(), self.unit()) - 1.0)
            .find(|point| (1e-6..1.0).contains(&point.length_squared()))
            .unwrap_or(Float3::X)
    }
}
