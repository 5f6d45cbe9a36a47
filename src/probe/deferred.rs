//! Callees that may have no twin. In a marked module they compile, and a kernel that reaches one is refused.
//!
//! A fallback method would hide a twin that is some dereferences away, or be ambiguous with it. So a [`Search`] first tries
//! the receiver in ways that can do neither. The call itself is then made on the receiver only if a twin was found.

use std::marker::PhantomData;
use std::ops::Deref;

use oxcl_codegen::lower::facts::{Callee, Fact, Registry};
use oxcl_types::Adt;

use super::adjust::Reference;
use super::foreign::declared;
use super::free::{Signature, ToConstant};
use super::link::{Link, Method, Twin, refused};
use super::pattern::function_call;
use super::slot::{Slot, adt, never};

/// The stand-ins for the calls of one method. They have both the method and its twin.
pub trait StandsIn {
    /// The method's name.
    const NAME: &'static str;
    /// The stand-in for a receiver of type `T`, in a call that gives an `R`.
    type For<T: ?Sized, R>;
}

/// The link to a method that has no twin.
pub struct NoTwin<S, T: ?Sized>(PhantomData<S>, Slot<T>);

impl<S: StandsIn, T: ?Sized> Link for NoTwin<S, T> {
    type Needs = ();

    fn describe(_: &mut Registry) -> Callee {
        let (name, ty) = (S::NAME, std::any::type_name::<T>());
        refused(format!(
            "the method `{name}` of `{ty}` cannot be called on a device; its impl and its trait must be marked `#[device]`, or its twin declared"
        ))
    }
}

/// What the twin of a stand-in gives.
pub type Absent<'a, R, S, T> = Twin<R, NoTwin<S, T>, Method<S, &'a T>>;

/// What a fallback gives.
pub struct Missing;

/// Looks for a twin on the type `At`, for a call that gives an `R`.
pub struct Search<At: ?Sized, S, R, const FOUND: bool>(Slot<At>, PhantomData<(S, R)>);

impl<At: ?Sized, S, R, const FOUND: bool> Clone for Search<At, S, R, FOUND> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<At: ?Sized, S, R, const FOUND: bool> Copy for Search<At, S, R, FOUND> {}

impl<T: ?Sized> Slot<T> {
    /// Begins with the receiver's own type.
    pub fn search<S, R>(self, _: Slot<R>) -> Search<T, S, R, false> {
        never()
    }
}

impl<R> Slot<R> {
    /// Takes the type of a twin's result.
    pub fn agrees<L, M>(self, twin: Twin<R, L, M>) -> Twin<R, L, M> {
        twin
    }
}

/// What a try gives.
pub trait Outcome<Before> {
    /// The search after it.
    type After;
}

impl<Before> Outcome<Before> for Missing {
    type After = Before;
}

impl<At: ?Sized, S: StandsIn, R, L, M, const FOUND: bool> Outcome<Search<At, S, R, FOUND>> for Twin<R, L, M> {
    type After = Search<S::For<(), R>, S, R, true>;
}

impl<At: ?Sized, S, R, const FOUND: bool> Search<At, S, R, FOUND> {
    /// What to try.
    pub fn borrowed<'a>(self) -> &'a mut At {
        never()
    }

    /// Notes the outcome of a try. Once a twin is found, later tries are made on the stand-in.
    pub fn after<O: Outcome<Self>>(self, _: O) -> O::After {
        never()
    }
}

impl<At: Reference, S, R> Search<At, S, R, false> {
    /// Goes behind a reference.
    pub fn peeled(self) -> Search<At::Target, S, R, false> {
        never()
    }
}

impl<At: Reference + Ord, S, R> Search<At, S, R, false> {
    /// Stays at a reference that has the methods of `Ord` itself.
    pub fn peeled_to_ord(self) -> Self {
        self
    }
}

/// A reference without the methods of `Ord`.
pub trait Unordered<After>: Sized {
    /// Goes behind it.
    fn peeled_to_ord(self) -> After {
        never()
    }
}

impl<At: Reference, S, R> Unordered<Search<At::Target, S, R, false>> for Search<At, S, R, false> {}

impl<T, const N: usize, S, R> Search<[T; N], S, R, false> {
    /// Goes from an array to its slice.
    pub fn deeper(self) -> Search<[T], S, R, false> {
        never()
    }
}

/// Goes on to what the type derefs to.
pub trait Dereferenced<After>: Sized {
    /// The search there.
    fn deeper(self) -> After {
        never()
    }
}

impl<At: ?Sized + Deref, S, R> Dereferenced<Search<At::Target, S, R, false>> for Search<At, S, R, false> {}

/// A search that has nowhere else to go.
pub trait Staying<Same>: Sized {
    /// It is behind every reference.
    fn peeled(self) -> Same {
        never()
    }

    /// The same.
    fn peeled_to_ord(self) -> Same {
        never()
    }

    /// The type derefs to nothing.
    fn deeper(self) -> Same {
        never()
    }
}

impl<At: ?Sized, S, R, const FOUND: bool> Staying<Search<At, S, R, FOUND>> for &Search<At, S, R, FOUND> {}

impl<At: ?Sized, S: StandsIn, R> Search<At, S, R, true> {
    /// What the real method is called on.
    pub fn real<'a, T: ?Sized>(self, _: Slot<T>) -> &'a mut S::For<(), R> {
        never()
    }

    /// What the twin is called on.
    pub fn twin<Owner: ?Sized, T: ?Sized>(self, owner: &Owner, _: Slot<T>) -> &Owner {
        owner
    }
}

impl<At: ?Sized, S: StandsIn, R> Search<At, S, R, false> {
    /// What the real method is called on.
    pub fn real<'a, T: ?Sized>(self, _: Slot<T>) -> &'a mut T {
        never()
    }

    /// What the twin is called on.
    pub fn twin<'a, Owner: ?Sized, T: ?Sized>(self, _: &Owner, _: Slot<T>) -> &'a mut S::For<T, R> {
        never()
    }
}

/// The link to a function that is known only by its type.
pub struct ByType<Real>(PhantomData<Real>);

impl<Real> Link for ByType<Real> {
    type Needs = ();

    fn describe(registry: &mut Registry) -> Callee {
        match function_call::<Real>(registry) {
            Fact::Call(_, describe) => describe(registry),
            _ => {
                let name = std::any::type_name::<Real>();
                refused(format!("`{name}` cannot be called on a device; mark it `#[device]`, or declare its twin"))
            }
        }
    }
}

/// In place of the twin of a function or constant that has none in sight.
pub struct Deferred;

impl Deferred {
    /// Links a function that is called.
    pub fn called<Arguments, R, Real: Signature<Arguments, Output = R>>(
        self,
        _: Slot<Twin<R, ByType<Real>>>,
        real: Real,
    ) -> Real {
        real
    }

    /// Links a constant, or a function that is passed by name.
    pub fn named<F: Fn(&mut dyn FnMut(&V)), V>(self, _: F, _: Slot<Twin<V, ToConstant<F, V>>>) -> V {
        never()
    }
}

/// As [`unmarked`](super::unmarked), for a marked module.
pub mod in_module {
    pub use super::super::unmarked::a_device_takes_this_for_a_function;

    /// What a name without a twin finds.
    pub trait __Deferred {
        /// No function.
        #[allow(non_upper_case_globals)]
        const __twin: super::Deferred = super::Deferred;
    }

    impl<const KEY: u64> __Deferred for super::super::Free<KEY> {}
}

impl<T: Adt> Slot<T> {
    /// The fact of a struct literal.
    pub fn literal(self, registry: &Registry) -> Fact {
        adt::<T, ()>(self, registry)
    }
}

/// A struct literal of a type that is not marked.
pub trait UnmarkedLiteral {
    /// Its fact.
    fn literal(self, registry: &Registry) -> Fact;
}

impl<T> UnmarkedLiteral for Slot<T> {
    fn literal(self, registry: &Registry) -> Fact {
        declared::<T>(registry)
    }
}
