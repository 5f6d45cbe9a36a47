//! `DeviceType` for Rust's own types.

use std::mem::offset_of;
use std::sync::Arc;

use crate::DeviceType;
use crate::layout::{Field, Form, Layout, Primitive};

macro_rules! primitives {
    ($($ty:ident $primitive:ident)*) => {$(
        impl crate::Nominal for $ty {}

        // SAFETY: the type is the one scalar that the layout names.
        unsafe impl DeviceType for $ty {
            const SURVIVES_RACES: bool = true;
            const ZERO_IS_VALID: bool = true;

            fn layout() -> Layout {
                Layout::of::<Self>(Form::Primitive(Primitive::$primitive))
            }

            fn sample() -> Self {
                Self::default()
            }
        }
    )*};
}

primitives!(bool Bool char Char f32 F32 f64 F64);
primitives!(i8 I8 i16 I16 i32 I32 i64 I64 isize Isize u8 U8 u16 U16 u32 U32 u64 U64 usize Usize);

// SAFETY: an array is its elements, one after the other.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const SURVIVES_RACES: bool = T::SURVIVES_RACES;
    const ZERO_IS_VALID: bool = T::ZERO_IS_VALID;

    fn layout() -> Layout {
        Layout::of::<Self>(Form::Array(Arc::new(T::layout()), N))
    }

    fn sample() -> Self {
        std::array::from_fn(|_| T::sample())
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt)*))*) => {$(
        // SAFETY: a tuple is its fields, at the offsets that rustc reports.
        unsafe impl<$($part: DeviceType),*> DeviceType for ($($part,)*) {
            const SURVIVES_RACES: bool = true $(&& $part::SURVIVES_RACES)*;
            const ZERO_IS_VALID: bool = true $(&& $part::ZERO_IS_VALID)*;

            fn layout() -> Layout {
                let fields = [$(Field { offset: offset_of!(Self, $index), layout: $part::layout() }),*];
                Layout::of::<Self>(Form::Tuple(fields.into()))
            }

            #[allow(clippy::unused_unit)]
            fn sample() -> Self {
                ($($part::sample(),)*)
            }
        }
    )*};
}

tuples! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11)
}

macro_rules! atomics {
    ($($atomic:ident $primitive:ident)*) => {$(
        impl crate::Shareable for std::sync::atomic::$atomic {
            const IS_ATOMIC: bool = true;

            fn shared_layout() -> Option<Layout> {
                Some(Layout::of::<Self>(Form::Primitive(Primitive::$primitive)))
            }
        }
    )*};
}

atomics!(AtomicI32 I32 AtomicU32 U32 AtomicI64 I64 AtomicU64 U64 AtomicIsize Isize AtomicUsize Usize);
