//! `num_complex::Complex`, which is a plain struct on a device.

use std::mem::offset_of;

pub use ::num_complex::Complex;

use crate::layout::{Definition, Field, Layout, Origin, Variant};
use crate::{Adt, DeviceType};

impl<T> Adt for Complex<T> {
    const DEFINITION: &'static Definition = &Definition {
        name: "Complex",
        origin: Origin::Library,
        is_enum: false,
        variants: &[Variant { name: "Complex", fields: &["re", "im"], discriminant: 0 }],
        derives: &[],
    };

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: it is its two fields, at the offsets that rustc reports.
unsafe impl<T: DeviceType> DeviceType for Complex<T> {
    const SURVIVES_RACES: bool = T::SURVIVES_RACES;
    const ZERO_IS_VALID: bool = T::ZERO_IS_VALID;

    fn layout() -> Layout {
        let offsets = [offset_of!(Self, re), offset_of!(Self, im)];
        Layout::of_struct::<Self>(offsets.map(|offset| Field { offset, layout: T::layout() }).into())
    }

    fn sample() -> Self {
        Self { re: T::sample(), im: T::sample() }
    }
}
