//! Structs of two to four lanes that are OpenCL's own vectors on a device.
//!
//! `oxcl`'s twins repeat each method for devices, operation by operation, so that both give the same bits.

mod methods;
mod operators;

use std::any::TypeId;
use std::ops::{Add, Mul, Sub};

use methods::{float_methods, integer_methods, shape_methods, shared_methods, signed_methods};
use operators::{arithmetic, bitwise, conversions, negation};

use crate::layout::{Definition, Form, Layout, Origin, Primitive, Variant};
use crate::{Adt, DeviceType};

/// A number that vectors are made of.
pub trait Lane: DeviceType + Copy {
    /// The vector of two.
    type Two: From<[Self; 2]>;
    /// The vector of three.
    type Three: From<[Self; 3]>;
    /// The vector of four.
    type Four: From<[Self; 4]>;

    /// `value as Self`. Every integer lane fits an `i128`, so going through one changes no cast.
    fn from_integer(value: i128) -> Self;

    /// `value as Self`. The same holds for `f64`.
    fn from_float(value: f64) -> Self;
}

/// What may stand to the right of an operator on `V`: a `V`, a number for every lane, or a reference to either.
#[diagnostic::on_unimplemented(message = "an operator on `{V}` needs another `{V}` or one of its lanes, not `{Self}`")]
pub trait Operand<V> {
    /// The lanes that it stands for.
    fn lanes(self) -> V;
}

/// One of oxcl's vectors. Twins are declared on it.
pub trait Vector: DeviceType + Copy {
    /// The type of each field.
    type Lane: Lane;
    /// The array of its lanes.
    type Array;
    /// The vector of as many `U`.
    type Of<U: Lane>;
}

/// A vector that has a cross product.
pub trait Spatial: Vector {}

/// What sets one of glam's vectors apart from oxcl's with the same lanes, outside its methods.
#[derive(Clone, Copy, Debug)]
pub struct GlamVector {
    /// The name that `Debug` shows.
    pub name: &'static str,
    /// Its lane type, and how many lanes it has.
    pub lanes: (Primitive, u8),
    /// `Some` where `a % b` is `a - (a / b).floor() * b`, with whether that `floor` gives 0.0 in place of -0.0.
    pub floored_remainder: fn() -> Option<bool>,
}

/// Each of glam's vectors that the features turn on, with the ids of its type and of a reference to it.
fn glam_vectors() -> impl Iterator<Item = ([TypeId; 2], GlamVector)> {
    cfg_select! {
        feature = "__glam" => crate::glam::all(),
        _ => std::iter::empty(),
    }
}

/// The vector of glam's that has this id, or that a shared reference with this id points to.
pub fn glam_vector(id: TypeId) -> Option<GlamVector> {
    glam_vectors().find_map(|(ids, vector)| ids.contains(&id).then_some(vector))
}

/// How the host computes with the matrix or quaternion of glam's that has this id, unless oxcl cannot follow it.
pub fn glam_dialects(id: TypeId) -> Option<[usize; 3]> {
    let find: fn(TypeId) -> _ = cfg_select! {
        feature = "__glam" => crate::glam::packed_dialects,
        _ => |_| None,
    };
    find(id)
}

/// Whether a vector with these lanes may be one of glam's.
pub fn may_be_glam(lanes: (Primitive, u8)) -> bool {
    glam_vectors().any(|(_, vector)| vector.lanes == lanes)
}

/// Declares the vectors of one lane type. Each of `$more` adds what only some lane types have.
macro_rules! family {
    ($lane:ident $primitive:ident $via:ident $more:tt: $two:ident $narrow:literal, $three:ident $four:ident $wide:literal) => {
        impl Lane for $lane {
            type Two = $two;
            type Three = $three;
            type Four = $four;

            #[inline]
            fn from_integer(value: i128) -> Self {
                value as Self
            }

            #[inline]
            fn from_float(value: f64) -> Self {
                value as Self
            }
        }

        vector!($two $lane $primitive $via $more Two 2 $narrow [x y]);
        vector!($three $lane $primitive $via $more Three 3 $wide [x y z]);
        vector!($four $lane $primitive $via $more Four 4 $wide [x y z w]);
        shape_methods!($lane $two $three $four);
    };
}

macro_rules! vector {
    ($name:ident $lane:ident $primitive:ident $via:ident [$($more:ident)*] $width:ident $count:tt $align:literal $fields:tt) => {
        declaration!($name $lane $primitive $width $count $align $fields);
        shared_methods!($name $lane $via $width $count $fields);
        conversions!($name $lane $count $fields);
        arithmetic!($name $lane $fields);
        $($more!($name $lane $fields);)*
    };
}

macro_rules! declaration {
    ($name:ident $lane:ident $primitive:ident $width:ident $count:tt $align:literal [$($field:ident)*]) => {
        #[doc = concat!("A vector of ", $count, " `", stringify!($lane), "`, with the size and alignment of OpenCL's own: ", $align, " bytes.")]
        ///
        /// Operators work lane by lane, and a number beside a vector stands for every lane.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($align))]
        pub struct $name {
            $(#[doc = concat!("The `", stringify!($field), "` lane.")] pub $field: $lane,)*
        }

        impl Vector for $name {
            type Lane = $lane;
            type Array = [$lane; $count];
            type Of<U: Lane> = U::$width;
        }

        impl Adt for $name {
            const DEFINITION: &'static Definition = &Definition {
                name: stringify!($name),
                origin: Origin::Vector,
                is_enum: false,
                variants: &[Variant { name: stringify!($name), fields: &[$(stringify!($field)),*], discriminant: 0 }],
                derives: &["Clone", "Debug", "Default", "PartialEq"],
            };

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: `repr(C)` puts the lanes one after the other, and any bits are a valid number.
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
    ($($lane:ident $primitive:ident $via:ident $more:tt: $two:ident $narrow:literal, $three:ident $four:ident $wide:literal;)*) => {
        $(family!($lane $primitive $via $more: $two $narrow, $three $four $wide);)*

        /// The vector types, and nothing else.
        pub mod types {
            pub use super::{$($two, $three, $four),*};
        }

        /// The lanes of the vector type with this id, which may be one of glam's.
        pub fn lanes_of(id: TypeId) -> Option<(Primitive, u8)> {
            if let Some((_, vector)) = glam_vectors().find(|([own, _], _)| *own == id) {
                return Some(vector.lanes);
            }
            let families = [$((Primitive::$primitive, [TypeId::of::<$two>(), TypeId::of::<$three>(), TypeId::of::<$four>()])),*];
            families.into_iter().find_map(|(primitive, ids)| Some((primitive, ids.iter().position(|known| *known == id)? as u8 + 2)))
        }

        /// The declarations of the vectors of two, three and four lanes of each primitive.
        const FAMILIES: &[(Primitive, [&Definition; 3])] =
            &[$((Primitive::$primitive, [$two::DEFINITION, $three::DEFINITION, $four::DEFINITION])),*];
    };
}

vectors! {
    f32 F32 from_float [float_methods signed_methods negation]: Float2 8, Float3 Float4 16;
    f64 F64 from_float [float_methods signed_methods negation]: Double2 16, Double3 Double4 32;
    i8 I8 from_integer [integer_methods bitwise signed_methods negation]: Char2 2, Char3 Char4 4;
    i16 I16 from_integer [integer_methods bitwise signed_methods negation]: Short2 4, Short3 Short4 8;
    i32 I32 from_integer [integer_methods bitwise signed_methods negation]: Int2 8, Int3 Int4 16;
    i64 I64 from_integer [integer_methods bitwise signed_methods negation]: Long2 16, Long3 Long4 32;
    u8 U8 from_integer [integer_methods bitwise]: UChar2 2, UChar3 UChar4 4;
    u16 U16 from_integer [integer_methods bitwise]: UShort2 4, UShort3 UShort4 8;
    u32 U32 from_integer [integer_methods bitwise]: UInt2 8, UInt3 UInt4 16;
    u64 U64 from_integer [integer_methods bitwise]: ULong2 16, ULong3 ULong4 32;
}

methods::cross!(Float3 Float4);
methods::cross!(Double3 Double4);

/// The declaration of the vector with two to four of these lanes.
pub const fn definition(primitive: Primitive, lanes: u8) -> &'static Definition {
    let mut family = 0;
    while FAMILIES[family].0 as u8 != primitive as u8 {
        family += 1;
    }
    FAMILIES[family].1[lanes as usize - 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_lanes_take_the_room_of_four() {
        assert_eq!((size_of::<Float3>(), align_of::<Float3>()), (16, 16));
        assert_eq!((size_of::<UChar3>(), align_of::<UChar3>()), (4, 4));
        assert_eq!((size_of::<Double2>(), align_of::<Double2>()), (16, 16));
    }

    #[test]
    fn a_vector_is_found_by_its_id_and_by_its_lanes() {
        assert_eq!(lanes_of(TypeId::of::<UShort3>()), Some((Primitive::U16, 3)));
        assert_eq!(lanes_of(TypeId::of::<[f32; 4]>()), None);
        assert_eq!(definition(Primitive::I64, 4).name, "Long4");
    }

    #[test]
    fn geometry() {
        let v = Float3::new(2.0, 3.0, 6.0);
        assert_eq!((v.length(), v.dot(Float3::Y)), (7.0, 3.0));
        assert_eq!(Float3::X.cross(Float3::Y), Float3::Z);
        assert_eq!(Float2::new(0.0, -4.0).normalize(), -Float2::Y);
        assert_eq!(Float2::ZERO.normalize_or_zero(), Float2::ZERO);
        assert_eq!(1.0 + 2.0 * v - v / 2.0, Float3::new(4.0, 5.5, 10.0));
    }

    #[test]
    fn casts_are_those_of_as() {
        assert_eq!(Float4::new(-1.0, 300.0, f32::NAN, 7.9).cast::<u8>(), UChar4::new(0, 255, 0, 7));
        assert_eq!(Int2::new(-1, 257).cast::<u8>(), UChar2::new(255, 1));
        let rounds_twice_through_f64 = (1 << 60) + (1 << 36) + 1;
        assert_eq!(ULong2::splat(rounds_twice_through_f64).cast::<f32>().x, rounds_twice_through_f64 as f32);
    }
}
