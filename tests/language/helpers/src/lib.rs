//! Device items in another crate, which are built from private ones.
#![forbid(unsafe_code)]

use std::ops::Add;

use gpu::device;

const MULTIPLIERS: [u32; 2] = [0x85EB_CA6B, 0xC2B2_AE35];

mod private {
    #[gpu::device]
    pub fn fold_high(x: u32) -> u32 {
        x ^ x >> 16
    }
}

pub use private::fold_high as reexported;

/// Mixes the bits.
#[device]
pub fn hash(x: u32) -> u32 {
    MULTIPLIERS.iter().fold(x, |x, &by| private::fold_high(x).wrapping_mul(by))
}

/// The numbers between two bounds.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval<T> {
    low: T,
    high: T,
}

#[device]
impl<T: Copy + PartialOrd> Interval<T> {
    /// The interval between these, in either order.
    pub fn between(a: T, b: T) -> Self {
        if a < b { Self { low: a, high: b } } else { Self { low: b, high: a } }
    }
}

#[device]
impl<T: Add<Output = T>> Add for Interval<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

/// An angle, in 256ths of a turn.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Angle(pub u8);

#[device]
impl Add for Angle {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

/// A function of position.
#[device]
pub trait Field {
    /// Its value.
    fn at(&self, x: f32) -> f32;

    /// Its central difference.
    fn slope(&self, x: f32) -> f32 {
        self.at(x + 0.5) - self.at(x - 0.5)
    }
}

/// A rotation, for [`scrambled!`].
#[device]
#[macro_export]
macro_rules! turned {
    ($value:expr) => {
        u32::rotate_left($value, 7)
    };
}

/// Mixes its arguments, by way of another macro of this crate.
#[device]
#[macro_export]
macro_rules! scrambled {
    ($($value:expr),*) => { 1 $(^ $crate::turned!($value))* };
}
