//! `?`, whose own traits are not stable. The probe needs the error types on each side of it.

use std::marker::PhantomData;

use super::impls::Operands;
use super::slot::{Slot, never, slot};

/// What `?` applies to.
pub trait Try: Sized {
    /// Whether it is an `Option`, and not a `Result`.
    const IS_OPTION: bool;
    /// What it gives.
    type Output;
    /// What it returns early with.
    type Residual;

    /// One or the other.
    fn branch(self) -> Result<Self::Output, Self::Residual> {
        never()
    }
}

/// The residual of an `Option`, with `E = ()`, or of a `Result`.
pub struct Residual<E, const IS_RESULT: bool>(PhantomData<E>);

impl<T> Try for Option<T> {
    const IS_OPTION: bool = true;
    type Output = T;
    type Residual = Residual<(), false>;
}

impl<T, E> Try for Result<T, E> {
    const IS_OPTION: bool = false;
    type Output = T;
    type Residual = Residual<E, true>;
}

/// What a function with a `?` in it returns.
pub trait FromResidual<R> {
    /// The error before it is converted.
    type Source;
    /// The error that is returned.
    type Error;
}

impl<T> FromResidual<Residual<(), false>> for Option<T> {
    type Source = ();
    type Error = ();
}

impl<T, E, F: From<E>> FromResidual<Residual<E, true>> for Result<T, F> {
    type Source = E;
    type Error = F;
}

impl<R, Returned: FromResidual<R>> Slot<(R, Returned)> {
    /// Takes both types.
    pub fn residual(self, _: R) -> Returned {
        never()
    }

    /// The types of the `From` that converts the error.
    pub fn conversion(self) -> Slot<Operands<Returned::Error, Returned::Source, Returned::Source>> {
        slot()
    }
}
