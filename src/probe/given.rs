//! What the library's functions are told about the types at their call.

use std::any::TypeId;

use oxcl_codegen::lower::facts::{AdtType, Datum, Given, Impl, Registry};
use oxcl_types::adt::OPTION;
use oxcl_types::layout::{Form, Layout, Origin};
use oxcl_types::{DeviceType, Shareable};

use super::constant::datum_in_registry;
use super::question::Try;
use super::slot::{Slot, iterable, type_fact};

/// What a library function cannot learn from its arguments.
pub trait Gives {
    /// That knowledge.
    fn given(registry: &Registry) -> Given;
}

/// Gives a type.
pub struct TypeOf<T: ?Sized>(Slot<T>);

impl<T: ?Sized> Gives for TypeOf<T> {
    fn given(_: &Registry) -> Given {
        Given::Type(type_fact::<T>())
    }
}

/// Gives a type's default value.
pub struct DefaultOf<T>(Slot<T>);

impl<T: Default> Gives for DefaultOf<T> {
    fn given(registry: &Registry) -> Given {
        let ty = type_fact::<T>();
        let value = match registry.impls.get(&("Default", ty.id, typeid::of::<()>())) {
            Some(Impl::None) => Ok(Datum::Adt(AdtType { definition: OPTION, ty: Some(ty) }, 0, Vec::new())),
            // Lowering runs the impl itself, which may do what only a kernel can.
            Some(_) => Err(String::new()),
            None => datum_in_registry(&T::default(), registry),
        };
        Given::Default(ty, value)
    }
}

/// Gives the value of a type whose numbers are all zero, as its default.
pub struct SampleOf<T>(Slot<T>);

impl<T: DeviceType> Gives for SampleOf<T> {
    fn given(_: &Registry) -> Given {
        Given::Default(type_fact::<T>(), Datum::zero(&T::layout()).ok_or_else(|| "it has an enum".to_owned()))
    }
}

/// The same for one of Rust's own numbers, or with `OR_COMPLEX` a `Complex` of them too. Any other type is refused.
pub struct NumberOf<T, const OR_COMPLEX: bool = false>(Slot<T>);

impl<T, const OR_COMPLEX: bool> Gives for NumberOf<T, OR_COMPLEX> {
    fn given(registry: &Registry) -> Given {
        let is_number = |layout: &Layout| {
            matches!(layout.form, Form::Primitive(_))
                || [TypeId::of::<u128>(), TypeId::of::<i128>()].contains(&layout.id)
        };
        let is_allowed = |layout: &&Layout| match &layout.form {
            Form::Adt(adt)
                if OR_COMPLEX && (adt.definition.origin, adt.definition.name) == (Origin::Library, "Complex") =>
            {
                is_number(&adt.variants[0][0].layout)
            }
            _ => is_number(layout),
        };
        let ty = type_fact::<T>();
        match registry.layouts.get(&ty.id).filter(is_allowed).and_then(Datum::zero) {
            Some(zero) => Given::Default(ty, Ok(zero)),
            None => {
                Given::Refused(format!("a device has this function for Rust's own numbers, and not for `{}`", ty.name))
            }
        }
    }
}

/// Gives the type that `into_iter` is applied to, or two types, the first for `first_into_iter`.
pub struct IterableOf<First, T = First>(Slot<(First, T)>);

impl<First: IntoIterator, T: IntoIterator> Gives for IterableOf<First, T> {
    fn given(_: &Registry) -> Given {
        Given::Iterables([iterable::<First>(), iterable::<T>()])
    }
}

/// Gives whether a type is an `Option` or a `Result`.
pub struct WrapperOf<T>(Slot<T>);

impl<T: Try> Gives for WrapperOf<T> {
    fn given(_: &Registry) -> Given {
        Given::IsOption(T::IS_OPTION)
    }
}

/// Gives a number.
pub struct Count<const N: usize>;

impl<const N: usize> Gives for Count<N> {
    fn given(_: &Registry) -> Given {
        Given::Count(N)
    }
}

/// Gives a type's size, or with `ALIGNMENT` its alignment.
pub struct SizeOf<T, const ALIGNMENT: bool>(Slot<T>);

impl<T, const ALIGNMENT: bool> Gives for SizeOf<T, ALIGNMENT> {
    fn given(_: &Registry) -> Given {
        Given::Count(if ALIGNMENT { align_of::<T>() } else { size_of::<T>() })
    }
}

/// Gives the elements of a `Local`.
pub struct Elements<T, const N: usize>(Slot<T>);

impl<T: Shareable, const N: usize> Gives for Elements<T, N> {
    fn given(_: &Registry) -> Given {
        let refusal = || {
            Given::Refused(format!(
                "`Local` cannot hold `{}`, which zeroing or a race could make invalid; use numbers, or structs of them",
                std::any::type_name::<T>()
            ))
        };
        T::shared_layout().map_or_else(refusal, |layout| Given::Elements { layout, len: N, atomic: T::IS_ATOMIC })
    }
}
