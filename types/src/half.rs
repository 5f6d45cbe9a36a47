//! `half::f16` and `half::bf16`, which a device keeps as their bits.

pub use ::half::{bf16, f16};

use crate::layout::{Definition, Field, Layout, Origin, Variant};
use crate::{Adt, DeviceType};

macro_rules! halves {
    ($($ty:ident)*) => {$(
        impl Adt for $ty {
            const DEFINITION: &'static Definition = &Definition {
                name: stringify!($ty),
                origin: Origin::Library,
                is_enum: false,
                variants: &[Variant { name: stringify!($ty), fields: &["bits"], discriminant: 0 }],
                derives: &[],
            };

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: it is a transparent wrapper of a `u16`, any value of which is valid.
        unsafe impl DeviceType for $ty {
            const SURVIVES_RACES: bool = true;
            const ZERO_IS_VALID: bool = true;

            fn layout() -> Layout {
                Layout::of_struct::<Self>(vec![Field { offset: 0, layout: u16::layout() }])
            }

            fn sample() -> Self {
                Self::ZERO
            }
        }
    )*};
}

halves!(f16 bf16);
