//! `half::f16`, which a device keeps as its bits.

pub use ::half::f16;

use crate::layout::{Definition, Field, Layout, Origin, Variant};
use crate::{Adt, DeviceType};

impl Adt for f16 {
    const DEFINITION: &'static Definition = &Definition {
        name: "f16",
        origin: Origin::Library,
        is_enum: false,
        variants: &[Variant { name: "f16", fields: &["bits"], discriminant: 0 }],
        derives: &[],
    };

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: it is a transparent wrapper of a `u16`, any value of which is valid.
unsafe impl DeviceType for f16 {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        Layout::of_struct::<Self>(vec![Field { offset: 0, layout: u16::layout() }])
    }

    fn sample() -> Self {
        Self::ZERO
    }
}
