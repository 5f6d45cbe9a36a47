//! std's numbers that are structs on a device: the integers of 128 bits, and `NonZero`.

use std::num::NonZero;

use crate::layout::{Definition, Field, Layout};
use crate::{Adt, DeviceType, adt::library_struct};

/// `NonZero`.
pub const NON_ZERO: &Definition = library_struct!("NonZero", ["0"]);

/// The high half comes first and has the sign, so that the halves are ordered as the whole is.
macro_rules! wide {
    ($($ty:ident $high:ident)*) => {$(
        impl Adt for $ty {
            const DEFINITION: &'static Definition = library_struct!(stringify!($ty), ["high", "low"]);

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: oxcl runs only on little-endian hosts and devices, and any bits are a valid number.
        unsafe impl DeviceType for $ty {
            const SURVIVES_RACES: bool = true;
            const ZERO_IS_VALID: bool = true;

            fn layout() -> Layout {
                let (high, low) = ($high::layout(), u64::layout());
                Layout::of_struct::<Self>(vec![Field { offset: 8, layout: high }, Field { offset: 0, layout: low }])
            }

            fn sample() -> Self {
                0
            }
        }
    )*};
}

wide!(u128 u64 i128 i64);

macro_rules! non_zero {
    ($($ty:ident)*) => {$(
        impl Adt for NonZero<$ty> {
            const DEFINITION: &'static Definition = NON_ZERO;

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: it is a transparent wrapper. The halves of two that are 128 bits wide can make a zero.
        unsafe impl DeviceType for NonZero<$ty> {
            const SURVIVES_RACES: bool = $ty::BITS <= 64;
            const ZERO_IS_VALID: bool = false;

            fn layout() -> Layout {
                Layout::of_struct::<Self>(vec![Field { offset: 0, layout: $ty::layout() }])
            }

            fn sample() -> Self {
                Self::MAX
            }
        }
    )*};
}

non_zero!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
