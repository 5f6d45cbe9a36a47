//! Names for the families of types that share their twins.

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
    };
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, isize usize);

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
