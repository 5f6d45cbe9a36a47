//! Names for the families of types that share their twins.

use std::num::NonZero;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

pub trait Integer: Copy {
    type Signed;
    type Unsigned;
    type Bytes;
}

pub trait Signed: Integer {}

pub trait Unsigned: Integer {}

pub trait Float: Copy {
    type Bits;
    type Bytes;
}

pub trait NonZeroInteger: Copy {
    type Value;
    type Unsigned;
}

/// From a parameter, unlike from an associated type, rustc infers the type in `NonZero::new`.
pub trait NonZeroOf<T> {}

/// An atomic, of integers or of floats.
pub trait Atomic {
    type Value;
}

pub trait AtomicInteger: Atomic {}

macro_rules! integers {
    ($($signed:ident $unsigned:ident),*) => {$(
        integers!(@one $signed Signed $signed $unsigned);
        integers!(@one $unsigned Unsigned $signed $unsigned);
    )*};
    (@one $ty:ident $sign:ident $signed:ident $unsigned:ident) => {
        impl Integer for $ty {
            type Signed = $signed;
            type Unsigned = $unsigned;
            type Bytes = [u8; size_of::<$ty>()];
        }

        impl $sign for $ty {}

        impl NonZeroInteger for NonZero<$ty> {
            type Value = $ty;
            type Unsigned = NonZero<$unsigned>;
        }

        impl NonZeroOf<$ty> for NonZero<$ty> {}
    };
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, i128 u128, isize usize);

impl Float for f32 {
    type Bits = u32;
    type Bytes = [u8; 4];
}

impl Float for f64 {
    type Bits = u64;
    type Bytes = [u8; 8];
}

macro_rules! atomics {
    ($($atomic:ident $value:ident),*) => {$(
        impl Atomic for $atomic {
            type Value = $value;
        }

        impl AtomicInteger for $atomic {}
    )*};
}

atomics!(AtomicI32 i32, AtomicU32 u32, AtomicI64 i64, AtomicU64 u64, AtomicIsize isize, AtomicUsize usize);

impl Atomic for crate::AtomicF32 {
    type Value = f32;
}

impl Atomic for crate::AtomicF64 {
    type Value = f64;
}
