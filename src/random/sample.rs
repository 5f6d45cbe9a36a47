//! From random bits to numbers.

use crate::algo::Number;
use crate::prelude::*;

/// What [`Philox::uniform`](super::Philox::uniform) can draw: an integer of up to 64 bits, `f32` or `f64`.
pub trait Uniform: Number + FromBits {}

/// What [`Philox::normal`](super::Philox::normal) can draw: `f32` or `f64`.
pub trait Normal: Uniform + BoxMuller {}

/// Seals [`Uniform`].
#[device]
pub trait FromBits: Sized {
    /// Takes as many of the low bits as the type has.
    fn from_random_bits(bits: u64) -> Self;
}

/// Seals [`Normal`].
#[device]
pub trait BoxMuller: Sized {
    fn box_muller(radius_bits: u64, angle_bits: u64) -> Self;
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Uniform for $ty {}

        #[device]
        impl FromBits for $ty {
            #[inline]
            fn from_random_bits(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// `$terms` is how many terms of each series reach the type's precision.
macro_rules! floats {
    ($($ty:ident $unsigned:ident $signed:ident $terms:literal;)*) => {$(
        impl Uniform for $ty {}

        impl Normal for $ty {}

        #[device]
        impl FromBits for $ty {
            #[inline]
            fn from_random_bits(bits: u64) -> Self {
                (bits as $unsigned >> ($unsigned::BITS - Self::MANTISSA_DIGITS)) as Self * (Self::EPSILON / 2.0)
            }
        }

        #[device]
        impl BoxMuller for $ty {
            // The logarithm and the sine are series, since a device's own do not have the host's bits.
            #[inline]
            fn box_muller(radius_bits: u64, angle_bits: u64) -> Self {
                let unit = 1.0 / $unsigned::MAX as Self;
                let uniform = (radius_bits as $unsigned as Self + 0.5) * unit;
                let fraction_bits = Self::MANTISSA_DIGITS - 1;
                let least = std::$ty::consts::FRAC_1_SQRT_2.to_bits() as $signed;
                let exponent = (uniform.to_bits() as $signed).wrapping_sub(least) >> fraction_bits;
                let near_one = Self::from_bits(uniform.to_bits().wrapping_sub((exponent << fraction_bits) as $unsigned));
                let ratio = (near_one - 1.0) / (near_one + 1.0);

                // Over half a turn, a sine takes each value as often as over a whole one.
                let angle = (angle_bits as $signed as Self + 0.5) * (unit * std::$ty::consts::PI);
                let (mut atanh_series, mut sine_series): (Self, Self) = (0.0, 1.0);
                for term in (1..$terms + 1_u32).rev() {
                    atanh_series = 1.0 / (2 * term - 1) as Self + ratio * ratio * atanh_series;
                    sine_series = 1.0 - 1.0 / (2 * term * (2 * term + 1)) as Self * (angle * angle) * sine_series;
                }
                let logarithm = exponent as Self * std::$ty::consts::LN_2 + 2.0 * ratio * atanh_series;
                (-2.0 * logarithm).sqrt() * (angle * sine_series)
            }
        }
    )*};
}

floats! {
    f32 u32 i32 6;
    f64 u64 i64 11;
}
