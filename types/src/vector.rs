//! Structs of two to four lanes that are OpenCL's own vectors on a device.

use crate::layout::{Definition, Origin, Primitive, Variant};

/// The declaration of the vector with these lanes.
pub fn definition(_primitive: Primitive, _lanes: u8) -> &'static Definition {
    &Definition {
        name: "Vector",
        origin: Origin::Vector,
        is_enum: false,
        variants: &[Variant { name: "Vector", fields: &["x", "y", "z", "w"], discriminant: 0 }],
        derives: &[],
    }
}

/// The lanes of the vector type with this `type_name`.
pub fn named(_name: &str) -> Option<(Primitive, u8)> {
    None
}
