//! glam's common types. Its vectors are OpenCL's own on a device, and keep glam's layout in memory.
//!
//! Each release that a feature turns on has types of its own.

mod compound;
mod dialect;

use std::any::TypeId;
use std::sync::LazyLock;

use compound::{Dialects, Measured};
pub use compound::{GlamMask, GlamMat2, GlamMat3, GlamMat4, GlamMatrix, GlamQuat, Transform};
pub use dialect::{Dialect, Extreme, Order};

use crate::adt::library_struct;
use crate::layout::{Definition, Field, Form, Layout, Primitive};
use crate::vector::GlamVector;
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
    /// What its comparisons give.
    type Mask: DeviceType;
    /// The vector of as many `f32`.
    type OfF32;
    /// The vector of as many `f64`.
    type OfF64;
    /// The vector of as many `i32`.
    type OfI32;
    /// The vector of as many `u32`.
    type OfU32;

    /// The type of glam's free function that makes one.
    fn constructor() -> TypeId;

    /// How the host computes with it, unless that is in some way that oxcl does not know.
    fn dialect() -> Option<Dialect>;
}

const fn described<V: Glam>(name: &'static str, lanes: (Primitive, u8)) -> ([TypeId; 2], GlamVector) {
    let floored_remainder = || V::dialect().filter(|own| own.remainder_floors).map(|own| own.rounds_to_positive_zero);
    ([TypeId::of::<V>(), TypeId::of::<&V>()], GlamVector { name, lanes, floored_remainder })
}

macro_rules! vector {
    (
        $name:ident $function:ident: $count:tt $lane:tt $primitive:ident, $shorter:ty, $longer:ty, $mask:ident,
        [$f32:ident $f64:ident $i32:ident $u32:ident]
    ) => {
        impl Glam for $name {
            type Lane = $lane;
            type Array = [$lane; $count];
            type Longer = $longer;
            type Shorter = $shorter;
            type Mask = $mask;
            type OfF32 = $f32;
            type OfF64 = $f64;
            type OfI32 = $i32;
            type OfU32 = $u32;

            fn constructor() -> TypeId {
                crate::adt::type_of(&glam::$function)
            }

            fn dialect() -> Option<Dialect> {
                static MEASURED: LazyLock<Option<Dialect>> = LazyLock::new(|| dialect::measure!($name $lane $count));
                *MEASURED
            }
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
    };
}

macro_rules! vectors {
    ($($kin:tt { $($name:ident $function:ident: $count:tt $lane:tt $primitive:ident, $shorter:ty, $longer:ty, $mask:ident;)* })*) => {
        $($(vector!($name $function: $count $lane $primitive, $shorter, $longer, $mask, $kin);)*)*

        pub(super) const ALL: &[([TypeId; 2], GlamVector)] =
            &[$($(described::<$name>(stringify!($name), (Primitive::$primitive, $count)),)*)*];
    };
}

macro_rules! releases {
    ($($feature:literal $release:ident)*) => {
        $(
            #[cfg(feature = $feature)]
            mod $release {
                use ::$release as glam;
                use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};
                use glam::{BVec2, BVec3, BVec3A, BVec4, BVec4A, DMat2, DMat3, DMat4, DQuat, Mat2, Mat3, Mat3A, Mat4, Quat};

                #[allow(unused_imports, reason = "only the older releases need it")]
                use super::compound::TryInverse;
                use super::*;

                compound::compounds!();

                vectors! {
                    [Vec2 DVec2 IVec2 UVec2] {
                        Vec2 vec2: 2 f32 F32, (), Vec3, BVec2;
                        DVec2 dvec2: 2 f64 F64, (), DVec3, BVec2;
                        IVec2 ivec2: 2 i32 I32, (), IVec3, BVec2;
                        UVec2 uvec2: 2 u32 U32, (), UVec3, BVec2;
                    }
                    [Vec3 DVec3 IVec3 UVec3] {
                        Vec3 vec3: 3 f32 F32, Vec2, Vec4, BVec3;
                        Vec3A vec3a: 3 f32 F32, Vec2, Vec4, BVec3A;
                        DVec3 dvec3: 3 f64 F64, DVec2, DVec4, BVec3;
                        IVec3 ivec3: 3 i32 I32, IVec2, IVec4, BVec3;
                        UVec3 uvec3: 3 u32 U32, UVec2, UVec4, BVec3;
                    }
                    [Vec4 DVec4 IVec4 UVec4] {
                        Vec4 vec4: 4 f32 F32, Vec3, (), BVec4A;
                        DVec4 dvec4: 4 f64 F64, DVec3, (), BVec4;
                        IVec4 ivec4: 4 i32 I32, IVec3, (), BVec4;
                        UVec4 uvec4: 4 u32 U32, UVec3, (), BVec4;
                    }
                }
            }
        )*

        /// Each vector, with the ids of its type and of a reference to it.
        pub(crate) fn all() -> impl Iterator<Item = ([TypeId; 2], GlamVector)> {
            [$(#[cfg(feature = $feature)] $release::ALL),*].into_iter().flatten().copied()
        }

        /// How the host computes with the matrix or quaternion that has this id, as three numbers.
        pub(crate) fn packed_dialects(id: TypeId) -> Option<[usize; 3]> {
            let mut all = [$(#[cfg(feature = $feature)] $release::TRANSFORMS),*].into_iter().flatten();
            let Dialects { own, space, choices: [first, second] } = all.find(|(own, _)| *own == id)?.1()?;
            Some([own.packed(), space.packed(), usize::from(first) | usize::from(second) << 1])
        }
    };
}

releases!("glam-030" glam_030 "glam-031" glam_031 "glam-032" glam_032 "glam-033" glam_033 "glam-034" glam_034);

/// A vector or a mask of glam 0.31 or later. That release added methods, and made some take `self` for `&self`.
pub trait Since031 {}

/// A vector or a mask of glam 0.30.
pub trait Before031 {}

macro_rules! eras {
    ($era:ident: $($feature:literal $release:ident)*) => {$(
        #[cfg(feature = $feature)]
        eras!($era in $release: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 BVec2 BVec3 BVec3A BVec4 BVec4A);
    )*};
    ($era:ident in $release:ident: $($name:ident)*) => { $(impl $era for ::$release::$name {})* };
}

eras!(Before031: "glam-030" glam_030);
eras!(Since031: "glam-031" glam_031 "glam-032" glam_032 "glam-033" glam_033 "glam-034" glam_034);
