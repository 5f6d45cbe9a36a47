//! Structs and enums, whatever they hold, and the few of std's that kernels use.

use std::any::TypeId;
use std::cmp::Ordering;
use std::sync::atomic;

use crate::DeviceType;
use crate::layout::{Definition, Field, Layout, Origin, Variant};
use crate::tag::measure_enum;

/// A struct or enum that kernels may build and take apart. Unlike a [`DeviceType`], it may hold references.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    note = "mark its declaration with `#[device]`; heap types such as `Vec` and `Box` have no device form, so use an array"
)]
pub trait Adt: Sized {
    /// Its declaration.
    const DEFINITION: &'static Definition;

    /// Whether it has an impl of `Drop`.
    const HAS_DESTRUCTOR: bool = false;

    /// The position of this value's variant in the declaration.
    fn variant(&self) -> usize;

    /// The type of each variant's constructor function, where it has one.
    fn constructors() -> Vec<Option<TypeId>> {
        Vec::new()
    }
}

/// A primitive, struct or enum. No bound of the user's implies it, so a type parameter is never one.
pub trait Nominal {
    /// Whether it is a `#[device]` type.
    const IS_MARKED: bool = false;
}

impl<T: Adt> Nominal for T {
    const IS_MARKED: bool = matches!(T::DEFINITION.origin, Origin::User(_));
}

/// The id of a value's type. That of a function tells it from every other.
pub fn type_of<T: ?Sized>(_: &T) -> TypeId {
    typeid::of::<T>()
}

/// The declaration of a struct of the library, by its section, the name that it prints under if that differs, and its fields.
macro_rules! library_struct {
    ($name:expr, $fields:tt) => {
        $crate::adt::library_struct!($name, $name, $fields)
    };
    ($section:expr, $name:expr, $fields:tt) => {
        &$crate::layout::Definition {
            name: $section,
            origin: $crate::layout::Origin::Library,
            is_enum: false,
            variants: &[$crate::layout::Variant { name: $name, fields: &$fields, discriminant: 0 }],
            derives: &[],
        }
    };
}

pub(crate) use library_struct;

/// Declares one of std's enums, with the position of each variant as its discriminant unless one is given.
macro_rules! std_enum {
    ($(#[$doc:meta])* $constant:ident $name:literal: $($variant:ident $fields:tt = $discriminant:literal),*) => {
        $(#[$doc])*
        pub const $constant: &Definition = &Definition {
            name: $name,
            origin: Origin::Library,
            is_enum: true,
            variants: &[$(Variant { name: stringify!($variant), fields: &$fields, discriminant: $discriminant }),*],
            derives: &[],
        };
    };
}

std_enum!(/** `Option`. */ OPTION "Option": None [] = 0, Some ["0"] = 1);
std_enum!(/** `Result`. */ RESULT "Result": Ok ["0"] = 0, Err ["0"] = 1);
std_enum!(/** `cmp::Ordering`. */ ORDERING "Ordering": Less [] = -1, Equal [] = 0, Greater [] = 1);
std_enum!(/** `atomic::Ordering`. */ MEMORY_ORDERING "MemoryOrdering":
    Relaxed [] = 0, Release [] = 1, Acquire [] = 2, AcqRel [] = 3, SeqCst [] = 4);

impl<T> Adt for Option<T> {
    const DEFINITION: &'static Definition = OPTION;

    fn variant(&self) -> usize {
        self.is_some().into()
    }

    fn constructors() -> Vec<Option<TypeId>> {
        vec![None, Some(type_of(&Self::Some))]
    }
}

impl<T, E> Adt for Result<T, E> {
    const DEFINITION: &'static Definition = RESULT;

    fn variant(&self) -> usize {
        self.is_err().into()
    }

    fn constructors() -> Vec<Option<TypeId>> {
        vec![Some(type_of(&Self::Ok)), Some(type_of(&Self::Err))]
    }
}

impl Adt for Ordering {
    const DEFINITION: &'static Definition = ORDERING;

    fn variant(&self) -> usize {
        (*self as isize + 1) as usize
    }
}

impl Adt for atomic::Ordering {
    const DEFINITION: &'static Definition = MEMORY_ORDERING;

    fn variant(&self) -> usize {
        match self {
            Self::Relaxed => 0,
            Self::Release => 1,
            Self::Acquire => 2,
            Self::AcqRel => 3,
            _ => 4,
        }
    }
}

impl<T: ?Sized> Adt for std::marker::PhantomData<T> {
    const DEFINITION: &'static Definition = library_struct!("PhantomData", []);

    fn variant(&self) -> usize {
        0
    }
}

/// `Cell`.
pub const CELL: &Definition = library_struct!("Cell", ["value"]);

impl<T> Adt for std::cell::Cell<T> {
    const DEFINITION: &'static Definition = CELL;

    fn variant(&self) -> usize {
        0
    }
}

/// Declares std's structs that wrap one public field.
macro_rules! std_wrappers {
    ($($module:ident::$name:ident)*) => {$(
        impl<T> Adt for std::$module::$name<T> {
            const DEFINITION: &'static Definition = library_struct!(stringify!($name), ["0"]);

            fn variant(&self) -> usize {
                0
            }

            fn constructors() -> Vec<Option<TypeId>> {
                vec![Some(type_of(&Self))]
            }
        }

        // SAFETY: it is a transparent wrapper.
        unsafe impl<T: DeviceType> DeviceType for std::$module::$name<T> {
            const SURVIVES_RACES: bool = T::SURVIVES_RACES;
            const ZERO_IS_VALID: bool = T::ZERO_IS_VALID;

            fn layout() -> Layout {
                Layout::of_struct::<Self>(vec![Field { offset: 0, layout: T::layout() }])
            }

            fn sample() -> Self {
                Self(T::sample())
            }
        }
    )*};
}

std_wrappers!(cmp::Reverse num::Wrapping);

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized + Send + Sync + 'static> DeviceType for std::marker::PhantomData<T> {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        Layout::of_struct::<Self>(Vec::new())
    }

    fn sample() -> Self {
        Self
    }
}

// SAFETY: the layout is measured on a value of each variant.
unsafe impl<T: DeviceType> DeviceType for Option<T> {
    const SURVIVES_RACES: bool = false;
    const ZERO_IS_VALID: bool = false;

    fn layout() -> Layout {
        measure_enum(&[None, Some(T::sample())], |whole| whole.iter().map(|part| Field::within(whole, part)).collect())
    }

    fn sample() -> Self {
        None
    }
}

// SAFETY: the layout is measured on a value of each variant.
unsafe impl<T: DeviceType, E: DeviceType> DeviceType for Result<T, E> {
    const SURVIVES_RACES: bool = false;
    const ZERO_IS_VALID: bool = false;

    fn layout() -> Layout {
        measure_enum(&[Ok(T::sample()), Err(E::sample())], |whole| match whole {
            Ok(part) => vec![Field::within(whole, part)],
            Err(part) => vec![Field::within(whole, part)],
        })
    }

    fn sample() -> Self {
        Ok(T::sample())
    }
}

// SAFETY: the layout is measured on a value of each variant, and `Equal` is zero.
unsafe impl DeviceType for Ordering {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        measure_enum(&[Self::Less, Self::Equal, Self::Greater], |_| Vec::new())
    }

    fn sample() -> Self {
        Self::Equal
    }
}
