//! The types that the algorithms compute with.

use super::matrix::{Factor, Widen};
use crate::prelude::*;

/// An integer of up to 64 bits, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a primitive number",
    note = "`map` it to one, or use `reduce` with your own operator"
)]
pub trait Number: DeviceType + Copy + PartialOrd + Arithmetic {}

/// An integer of up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    note = "`map` it to one; for a histogram of floats, use `histogram_between`"
)]
pub trait Integer: Number {}

/// `f32` or `f64`.
pub trait Float: Number + Real + Wide + Factor + Widen<ProductSum = Self> {}

/// Seals [`Number`]. The names are unusual since they come into scope wherever that is a bound.
#[device]
pub trait Arithmetic: Sized {
    const POSITIVE_ZERO: Self;
    /// What leaves every number as it is when added. For floats that is -0.0.
    const EMPTY_SUM: Self;
    const EMPTY_PRODUCT: Self;
    /// The greatest number, and the least. For floats they are infinite.
    const EMPTY_MIN: Self;
    const EMPTY_MAX: Self;

    fn wrapped_sum(self, other: Self) -> Self;

    fn wrapped_product(self, other: Self) -> Self;

    /// An unsigned number of the same width that is ordered as `self` is, and for floats as by `total_cmp`.
    fn radix_key(self) -> u64;
}

/// Seals [`Float`].
#[device]
pub trait Real: Sized {
    const ONE_HALF: Self;

    fn sign_flipped(self) -> Self;

    /// `self + a * b`, rounded once.
    fn plus_product(self, a: Self, b: Self) -> Self;

    /// How far `self` is from `low` towards `high`, in units of which there are `steps`, rounded down.
    fn step_between(self, low: Self, high: Self, steps: usize) -> usize;
}

/// Conversions that only the host makes, since a device may lack `f64`.
pub trait Wide {
    fn widened(self) -> f64;

    fn narrowed(value: f64) -> Self;
}

macro_rules! integers {
    ($($ty:ident $unsigned:ident)*) => {$(
        impl Number for $ty {}

        impl Integer for $ty {}

        #[device]
        impl Arithmetic for $ty {
            const POSITIVE_ZERO: Self = 0;
            const EMPTY_SUM: Self = 0;
            const EMPTY_PRODUCT: Self = 1;
            const EMPTY_MIN: Self = Self::MAX;
            const EMPTY_MAX: Self = Self::MIN;

            #[inline]
            fn wrapped_sum(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline]
            fn wrapped_product(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline]
            fn radix_key(self) -> u64 {
                (self ^ Self::MIN) as $unsigned as u64
            }
        }
    )*};
}

integers!(u8 u8 u16 u16 u32 u32 u64 u64 usize usize i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

macro_rules! floats {
    ($($ty:ident $signed:ident)*) => {$(
        impl Number for $ty {}

        impl Float for $ty {}

        impl Wide for $ty {
            fn widened(self) -> f64 {
                self.into()
            }

            fn narrowed(value: f64) -> Self {
                value as Self
            }
        }

        #[device]
        impl Arithmetic for $ty {
            const POSITIVE_ZERO: Self = 0.0;
            const EMPTY_SUM: Self = -0.0;
            const EMPTY_PRODUCT: Self = 1.0;
            const EMPTY_MIN: Self = Self::INFINITY;
            const EMPTY_MAX: Self = Self::NEG_INFINITY;

            #[inline]
            fn wrapped_sum(self, other: Self) -> Self {
                self + other
            }

            #[inline]
            fn wrapped_product(self, other: Self) -> Self {
                self * other
            }

            #[inline]
            fn radix_key(self) -> u64 {
                // Among negative floats, a greater magnitude comes first.
                let bits = self.to_bits() as $signed;
                (bits ^ (bits >> ($signed::BITS - 1) & $signed::MAX)).radix_key()
            }
        }

        #[device]
        impl Real for $ty {
            const ONE_HALF: Self = 0.5;

            #[inline]
            fn sign_flipped(self) -> Self {
                -self
            }

            #[inline]
            fn plus_product(self, a: Self, b: Self) -> Self {
                a.mul_add(b, self)
            }

            #[inline]
            fn step_between(self, low: Self, high: Self, steps: usize) -> usize {
                ((self - low) / (high - low) * steps as Self) as usize
            }
        }
    )*};
}

floats!(f32 i32 f64 i64);
