//! What a `&T` parameter accepts: a value on the host, or a buffer of one element.
//!
//! A value travels as the kernel's scalar arguments, and a buffer as memory, so each has its own lowered kernel.
#![allow(missing_docs)]

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::{cell, mem, pin, slice, sync};

use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::{Buffer, BufferSlice, BufferSliceMut, Error, Result};
use oxcl_types::DeviceType;

use super::argument::Argument;
use super::definition::Definition;
use super::parameter::Ref;

pub enum Source<'a, T> {
    Host(&'a T),
    Device(BufferSlice<'a, T>),
}

/// A `T` or a buffer of one, behind any number of `Deref`s. rustc infers the route.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{Self}` as `&{T}`",
    note = "pass a reference to a `{T}`, or to a buffer or range that holds one"
)]
pub trait SingleBy<T, Route> {
    fn source(&self) -> Source<'_, T>;
}

/// The same behind std's own pointers, for a generic kernel, which has no room for a route among its type parameters.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{Self}` as `&{T}`",
    note = "pass a reference to a `{T}`, or to a buffer or range that holds one; write `&*x` for a pointer of your own"
)]
pub trait Single<T> {
    fn source(&self) -> Source<'_, T>;
}

pub struct Direct;
pub struct Through<Route>(PhantomData<Route>);

#[diagnostic::do_not_recommend]
impl<T, Route, D: Deref<Target: SingleBy<T, Route>> + ?Sized> SingleBy<T, Through<Route>> for D {
    fn source(&self) -> Source<'_, T> {
        D::Target::source(self)
    }
}

macro_rules! sources {
    ($trait:path: |$data:ident| $source:expr => $($ty:ty $(where $extra:ident: $bound:path)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: DeviceType> $trait for $ty $(where $extra: $bound)? {
            fn source(&self) -> Source<'_, T> {
                let $data = self;
                $source
            }
        }
    )*};
}

sources!(SingleBy<T, Direct>: |value| Source::Host(value) => T);
sources!(SingleBy<T, Direct>: |data| Source::Device(data.slice(..)) => Buffer<T>, BufferSlice<'_, T>, BufferSliceMut<'_, T>);
sources!(Single<T>: |data| Source::Device(data.slice(..)) =>
    Buffer<T>, &Buffer<T>, &mut Buffer<T>, BufferSlice<'_, T>, BufferSliceMut<'_, T>);
sources!(Single<T>: |value| Source::Host(value) =>
    T, &T, &mut T, &&T, &&mut T, Box<T>, &Box<T>, Rc<T>, &Rc<T>, Arc<T>, &Arc<T>, Cow<'_, T> where T: Clone,
    pin::Pin<Box<T>>, pin::Pin<&T>, pin::Pin<&mut T>, mem::ManuallyDrop<T>, cell::Ref<'_, T>, cell::RefMut<'_, T>,
    cell::LazyCell<T>, sync::LazyLock<T>, sync::MutexGuard<'_, T>, sync::RwLockReadGuard<'_, T>,
    sync::RwLockWriteGuard<'_, T>);

impl<T: DeviceType> Ref<T> {
    pub fn bind(self, value: &impl Single<T>) -> Argument<'_> {
        value.source().into_argument()
    }

    pub fn bind_by<Route>(self, value: &(impl SingleBy<T, Route> + ?Sized)) -> Argument<'_> {
        value.source().into_argument()
    }
}

impl<'a, T: DeviceType> Source<'a, T> {
    fn into_argument(self) -> Argument<'a> {
        match self {
            Self::Host(value) => Argument::slice(slice::from_ref(value)),
            Self::Device(buffer) => Argument { resident: true, ..super::data::buffer(buffer) },
        }
    }
}

/// A bit for each `&T` parameter that was given a buffer.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Residents(u128);

impl Residents {
    pub fn of(definition: &Definition, arguments: &[Argument<'_>]) -> Result<Self> {
        let mut residents = arguments.iter().enumerate().filter(|(_, argument)| argument.resident);
        residents.try_fold(Self(0), |Self(bits), (index, argument)| {
            let (kernel, name) = (definition.declaration.name, || definition.argument_names().swap_remove(index));
            if argument.len != 1 {
                let what = format!("argument `{}` of kernel `{kernel}`", name());
                return Err(Error::Length { what, expected: 1, found: argument.len });
            }
            let bit = 1_u128.checked_shl(index as u32).ok_or_else(|| Error::Argument {
                kernel: kernel.to_owned(),
                reason: format!("`{}` is a buffer, which a `&T` takes only among the first 128 parameters", name()),
            })?;
            Ok(Self(bits | bit))
        })
    }

    pub fn mark(self, mut parameters: Vec<Parameter>) -> Vec<Parameter> {
        for (index, parameter) in (0..u128::BITS).zip(&mut parameters) {
            if let (Parameter::Ref(layout), 1) = (&*parameter, self.0 >> index & 1) {
                *parameter = Parameter::Resident(layout.clone());
            }
        }
        parameters
    }
}
