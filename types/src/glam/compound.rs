//! glam's matrices, quaternions and masks, which are structs of vectors or of lanes on a device.

use super::Dialect;
use crate::DeviceType;

/// A matrix or a quaternion, with the types of its release that have its precision.
#[allow(missing_docs)]
pub trait Transform: DeviceType + Copy {
    type Lane;
    type Vec2;
    type Vec3;
    type Vec4;
    type Mat2;
    type Mat3;
    type Mat4;
    type Quat;
}

/// A square matrix.
pub trait GlamMatrix: Transform {
    /// The vector that it is made of.
    type Column;
    /// The vector that `from_diagonal` takes.
    type Diagonal;
    /// The array of its elements.
    type Elements;
    /// The array of its columns' arrays.
    type Columns;
}

/// `Mat2` or `DMat2`.
pub trait GlamMat2: GlamMatrix {}

/// `Mat3`, `Mat3A` or `DMat3`.
pub trait GlamMat3: GlamMatrix {}

/// `Mat4` or `DMat4`.
pub trait GlamMat4: GlamMatrix {}

/// `Quat` or `DQuat`.
pub trait GlamQuat: Transform {}

/// What a comparison of vectors gives.
pub trait GlamMask: DeviceType + Copy {
    /// The array of its lanes.
    type Array;
}

/// How the host computes with a matrix or a quaternion.
#[derive(Clone, Copy)]
pub(super) struct Dialects {
    /// That of a column, or of a quaternion as a vector.
    pub own: Dialect,
    /// That of the vectors that a quaternion turns.
    pub space: Dialect,
    /// For a matrix, whether a determinant of three columns starts from the last, and whether `try_inverse` tests its
    /// result and not the determinant. For a quaternion, whether a product adds in pairs, and whether `lerp` takes -0.0
    /// for negative.
    pub choices: [bool; 2],
}

/// Stands in for the method where a release has none.
#[allow(dead_code, reason = "the newer releases have their own")]
pub(super) trait TryInverse: Sized {
    fn try_inverse(&self) -> Option<Self> {
        None
    }
}

impl<M: GlamMatrix> TryInverse for M {}

/// A struct of `$count` fields of one type, one after the other.
macro_rules! uniform_struct {
    ($name:ident $section:literal $fields:tt: $field:ty, $sample:ident) => {
        impl Adt for $name {
            const DEFINITION: &'static Definition = library_struct!($section, stringify!($name), $fields);

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: glam keeps the fields in order with nothing between them, in SIMD registers too. A device writes
        // only valid lanes to a mask.
        unsafe impl DeviceType for $name {
            const SURVIVES_RACES: bool = true;
            const ZERO_IS_VALID: bool = true;

            fn layout() -> Layout {
                let field = |at| Field { offset: at * size_of::<$field>(), layout: <$field>::layout() };
                Layout::of_struct::<Self>((0..$fields.len()).map(field).collect())
            }

            fn sample() -> Self {
                Self::$sample
            }
        }
    };
}

macro_rules! transform {
    ($name:ident [$lane:ident $vec2:ident $vec3:ident $vec4:ident $mat2:ident $mat3:ident $mat4:ident $quat:ident]) => {
        impl Transform for $name {
            type Lane = $lane;
            type Vec2 = $vec2;
            type Vec3 = $vec3;
            type Vec4 = $vec4;
            type Mat2 = $mat2;
            type Mat3 = $mat3;
            type Mat4 = $mat4;
            type Quat = $quat;
        }
    };
}

/// Declares a matrix, and gives the function that measures its [`Dialects`].
macro_rules! matrix {
    ($name:ident $family:tt $kind:ident $size:tt $column:ident $diagonal:ident $fields:tt) => {
        compound::uniform_struct!($name "GlamMatrix" $fields: $column, ZERO);
        compound::transform!($name $family);

        impl $kind for $name {}

        impl GlamMatrix for $name {
            type Column = $column;
            type Diagonal = $diagonal;
            type Elements = [<Self as Transform>::Lane; $size * $size];
            type Columns = [[<Self as Transform>::Lane; $size]; $size];
        }

        impl Measured for $name {
            fn dialects() -> Option<Dialects> {
                let own = $column::dialect()?;
                let choices = [compound::matrix!(@starts_last $size $name), Self::NAN.try_inverse().is_none()];
                Some(Dialects { own, space: own, choices })
            }
        }
    };
    (@starts_last 3 $name:ident) => {{
        let samples = (1..=16_u8).map(|x| $name::from_cols_array(&[x.into(), 0.1, 0.7, 1.3, -0.3, 2.1, 0.9, 1.7, -1.1]));
        let agrees = |expand: fn($name) -> _| samples.clone().all(|m| m.determinant() == expand(m));
        let first = agrees(|m| m.x_axis.dot(m.y_axis.cross(m.z_axis)));
        (first != agrees(|m| m.z_axis.dot(m.x_axis.cross(m.y_axis)))).then_some(!first)?
    }};
    (@starts_last $size:tt $name:ident) => { false };
}

macro_rules! quaternion {
    ($name:ident $family:tt $lane:ident $own:ident $space:ident) => {
        compound::uniform_struct!($name "GlamQuat" ["x", "y", "z", "w"]: $lane, IDENTITY);
        compound::transform!($name $family);

        impl GlamQuat for $name {}

        impl Measured for $name {
            fn dialects() -> Option<Dialects> {
                // The terms of the first lane are 1, 0, tiny and tiny, and a tiny one is lost beside the 1.
                let tiny = $lane::EPSILON / 2.0;
                let product = Self::from_xyzw(0.0, tiny, -tiny, 1.0) * Self::from_xyzw(1.0, 1.0, 1.0, 1.0);
                let between = Self::from_xyzw(1.0, 0.0, 0.0, 0.0).lerp(Self::from_xyzw(-0.0, -1.0, -0.0, -0.0), 0.5);
                let choices = [product.x > 1.0, between.y > 0.0];
                Some(Dialects { own: $own::dialect()?, space: $space::dialect()?, choices })
            }
        }
    };
}

macro_rules! mask {
    ($name:ident $count:tt $fields:tt $lane:ident) => {
        compound::uniform_struct!($name "GlamMask" $fields: $lane, FALSE);

        impl GlamMask for $name {
            type Array = [bool; $count];
        }
    };
}

/// A type whose [`Dialects`] can be found by running it.
pub(super) trait Measured {
    fn dialects() -> Option<Dialects>;
}

/// The types of one release.
macro_rules! compounds {
    () => {
        compound::compounds!(@precision [f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat] f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat Vec3A);
        compound::compounds!(@precision [f64 DVec2 DVec3 DVec4 DMat2 DMat3 DMat4 DQuat] f64 DVec2 DVec3 DVec4 DMat2 DMat3 DMat4 DQuat DVec3);
        compound::matrix!(Mat3A [f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat] GlamMat3 3 Vec3A Vec3 ["x_axis", "y_axis", "z_axis"]);
        compound::mask!(BVec2 2 ["x", "y"] bool);
        compound::mask!(BVec3 3 ["x", "y", "z"] bool);
        compound::mask!(BVec4 4 ["x", "y", "z", "w"] bool);
        compound::mask!(BVec3A 3 ["x", "y", "z"] u32);
        compound::mask!(BVec4A 4 ["x", "y", "z", "w"] u32);
        compound::compounds!(@list Mat2 Mat3 Mat3A Mat4 Quat DMat2 DMat3 DMat4 DQuat);
    };
    (
        @precision $family:tt $lane:ident $vec2:ident $vec3:ident $vec4:ident $mat2:ident $mat3:ident $mat4:ident
        $quat:ident $space:ident
    ) => {
        compound::matrix!($mat2 $family GlamMat2 2 $vec2 $vec2 ["x_axis", "y_axis"]);
        compound::matrix!($mat3 $family GlamMat3 3 $vec3 $vec3 ["x_axis", "y_axis", "z_axis"]);
        compound::matrix!($mat4 $family GlamMat4 4 $vec4 $vec4 ["x_axis", "y_axis", "z_axis", "w_axis"]);
        compound::quaternion!($quat $family $lane $vec4 $space);
    };
    (@list $($name:ident)*) => {
        pub(super) const TRANSFORMS: &[(TypeId, fn() -> Option<Dialects>)] = &[$((TypeId::of::<$name>(), $name::dialects)),*];
    };
}

pub(super) use {compounds, mask, matrix, quaternion, transform, uniform_struct};
