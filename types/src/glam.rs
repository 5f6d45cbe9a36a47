//! glam's common vectors, which are OpenCL's own on a device and keep glam's layout in memory.

use std::any::type_name;

pub use ::glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};

use crate::layout::{Definition, Form, Layout, Primitive};
use crate::{Adt, DeviceType, vector};

/// One of glam's vectors. Twins are declared on it.
pub trait Glam: DeviceType + Copy {
    /// The type of each field.
    type Lane;
    /// The array of its lanes.
    type Array;
    /// What `extend` gives.
    type Longer;
    /// What `truncate` gives.
    type Shorter;
}

macro_rules! vectors {
    ($($name:ident: $count:literal $lane:ident $primitive:ident, $shorter:ty, $longer:ty;)*) => {
        $(
            impl Glam for $name {
                type Lane = $lane;
                type Array = [$lane; $count];
                type Longer = $longer;
                type Shorter = $shorter;
            }

            impl Adt for $name {
                const DEFINITION: &'static Definition = vector::definition(Primitive::$primitive, $count);

                fn variant(&self) -> usize {
                    0
                }
            }

            // SAFETY: glam promises that the lanes come first and in order, and any bits are a valid number.
            unsafe impl DeviceType for $name {
                const SURVIVES_RACES: bool = true;
                const ZERO_IS_VALID: bool = true;

                fn layout() -> Layout {
                    Layout::of::<Self>(Form::Vector(Primitive::$primitive, $count))
                }

                fn sample() -> Self {
                    Self::ZERO
                }
            }
        )*

        /// The lanes of the vector type with this `type_name`.
        pub(crate) fn named(name: &str) -> Option<(Primitive, u8)> {
            let all = [$((type_name::<$name>(), (Primitive::$primitive, $count))),*];
            all.into_iter().find_map(|(known, lanes)| (known == name).then_some(lanes))
        }
    };
}

vectors! {
    Vec2: 2 f32 F32, (), Vec3;
    Vec3: 3 f32 F32, Vec2, Vec4;
    Vec3A: 3 f32 F32, Vec2, Vec4;
    Vec4: 4 f32 F32, Vec3, ();
    DVec2: 2 f64 F64, (), DVec3;
    DVec3: 3 f64 F64, DVec2, DVec4;
    DVec4: 4 f64 F64, DVec3, ();
    IVec2: 2 i32 I32, (), IVec3;
    IVec3: 3 i32 I32, IVec2, IVec4;
    IVec4: 4 i32 I32, IVec3, ();
    UVec2: 2 u32 U32, (), UVec3;
    UVec3: 3 u32 U32, UVec2, UVec4;
    UVec4: 4 u32 U32, UVec3, ();
}
