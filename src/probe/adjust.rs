//! The `*` and `&` that Rust adds by itself: in a coercion, before a method call, and before an index.
//!
//! rustc counts them. A [`Walk`] derefs as the type in it does, and only the step at which that type is the wanted one
//! has the method that the probe calls.

use std::marker::PhantomData;
use std::ops::{Deref, Index};

use oxcl_codegen::lower::facts::{Adjustment, Fact};

use super::impls::Operands;
use super::link::{Method, Twin};
use super::slot::{Slot, slot};

/// The type `At` after `Steps` dereferences, on the way to `Goal`.
pub struct Walk<At: ?Sized, Goal, Steps = ()>(PhantomData<(Slot<At>, Goal, Steps)>);

impl<At: ?Sized + Deref, Goal, Steps> Deref for Walk<At, Goal, Steps> {
    type Target = Walk<At::Target, Goal, (Steps,)>;

    fn deref(&self) -> &Self::Target {
        &Walk(PhantomData)
    }
}

/// A number: `()` is zero, and `(N,)` is one more than `N`.
pub trait Natural {
    /// Its value.
    const VALUE: usize;
}

impl Natural for () {
    const VALUE: usize = 0;
}

impl<N: Natural> Natural for (N,) {
    const VALUE: usize = N::VALUE + 1;
}

/// A shared or a mutable reference.
pub trait Reference: Deref {
    /// Which.
    const IS_MUTABLE: bool;
}

impl<T: ?Sized> Reference for &T {
    const IS_MUTABLE: bool = false;
}

impl<T: ?Sized> Reference for &mut T {
    const IS_MUTABLE: bool = true;
}

/// A place of type `Self` can be borrowed as a `T`.
pub trait Borrows<T: ?Sized> {}

impl<T: ?Sized> Borrows<T> for T {}
impl<T, const N: usize> Borrows<[T]> for [T; N] {}

/// The goal of a place that is then borrowed, which gives the reference `R`.
pub struct Borrow<R>(PhantomData<R>);

/// The goal of a place of type `T` that is then read.
pub struct Read<T>(PhantomData<T>);

// Each method here has one impl that an unknown type could match. A second would add an error to the user's own.
impl<At: ?Sized + Borrows<R::Target>, R: Reference, Steps: Natural> Walk<At, Borrow<R>, Steps> {
    /// The adjustment that gets here.
    pub fn adjustment(&self) -> Fact {
        Fact::Adjust(Adjustment { derefs: Steps::VALUE, borrow: Some(R::IS_MUTABLE) })
    }
}

impl<T, Steps: Natural> Walk<T, Read<T>, Steps> {
    /// The adjustment that gets here.
    pub fn adjustment(&self) -> Fact {
        Fact::Adjust(Adjustment { derefs: Steps::VALUE, borrow: None })
    }
}

impl<R: Reference> Slot<R> {
    /// What this reference points to.
    pub fn pointee(self) -> Option<std::any::TypeId> {
        Some(typeid::of::<R::Target>())
    }
}

impl<R, L, This: ?Sized, To: Reference> Slot<Twin<R, L, Method<This, To>>> {
    /// The way from a receiver of type `From` to this method's `self`.
    pub fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Walk<From, Borrow<To>> {
        Walk(PhantomData)
    }
}

/// The way to a method's `self` that is no reference.
pub trait ByValue<To>: Sized {
    /// The way from a receiver of type `From`.
    fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Walk<From, Read<To>> {
        Walk(PhantomData)
    }
}

impl<R, L, This: ?Sized, To> ByValue<To> for Slot<Twin<R, L, Method<This, To>>> {}

/// The slots on each side of a coercion between references.
pub trait Coercion<From, To>: Sized {
    /// The way from one to the other.
    fn coerced(self) -> Walk<From, Borrow<To>> {
        Walk(PhantomData)
    }
}

impl<From: Reference, To: Reference> Coercion<From, To> for (Slot<From>, Slot<To>) {}

/// The slots on each side of any other coercion.
pub trait NoCoercion: Sized {
    /// It changes nothing that a device has.
    fn coerced(self) -> Unchanged {
        Unchanged
    }
}

impl<From: ?Sized, To: ?Sized> NoCoercion for &(Slot<From>, Slot<To>) {}

/// In place of a [`Walk`], where there is none to make.
pub struct Unchanged;

impl Unchanged {
    /// No adjustment.
    pub fn adjustment(self) -> Fact {
        Fact::Adjust(Adjustment::default())
    }
}

impl<T: ?Sized> Slot<T> {
    /// The slot of a shared reference to the type.
    pub fn shared<'a>(self) -> Slot<&'a T> {
        slot()
    }

    /// The slot of a mutable one.
    pub fn mutable<'a>(self) -> Slot<&'a mut T> {
        slot()
    }
}

/// An array, or a reference to an array or slice.
pub trait Listed {
    /// The type of its elements.
    type Element;
}

impl<T, const N: usize> Listed for [T; N] {
    type Element = T;
}

impl<T> Listed for [T] {
    type Element = T;
}

impl<T: ?Sized + Listed> Listed for &T {
    type Element = T::Element;
}

impl<T: ?Sized + Listed> Listed for &mut T {
    type Element = T::Element;
}

impl<T> Slot<T> {
    /// Takes the type of an array's elements.
    pub fn elements<A: Listed<Element = T>>(self, array: A) -> A {
        array
    }
}

/// The first type that can be indexed, by a `Taken` to which the `Written` index is coerced.
pub struct Indexed<Written, Taken>(PhantomData<(Written, Taken)>);

impl<Base: ?Sized, Written> Slot<Operands<Base, Written, Written>> {
    /// The way from the base of an index to what is indexed.
    pub fn indexing<Taken>(self) -> Walk<Base, Indexed<Written, Taken>> {
        Walk(PhantomData)
    }
}

impl<T: ?Sized + Index<I>, I, Steps> Walk<T, Indexed<I, I>, Steps> {
    /// The operands, where the type takes the index as it is.
    pub fn indexed(&self) -> (Slot<Operands<T, I, I>>, usize)
    where
        Steps: Natural,
    {
        (slot(), Steps::VALUE)
    }
}

/// Rust coerces an index to the one type that its base takes.
pub trait IndexedAfterCoercion<T: ?Sized, Written, Taken> {
    /// The operands.
    fn indexed(&self) -> (Slot<Operands<T, Taken, Written>>, usize);
}

impl<T: ?Sized + Index<Taken>, Written, Taken, Steps: Natural> IndexedAfterCoercion<T, Written, Taken>
    for Walk<T, Indexed<Written, Taken>, Steps>
{
    fn indexed(&self) -> (Slot<Operands<T, Taken, Written>>, usize) {
        (slot(), Steps::VALUE)
    }
}

/// The fact of an index whose base is dereferenced `derefs` times.
pub fn after_derefs(operands: Fact, derefs: usize) -> Fact {
    match operands {
        Fact::Operands(operands) => Fact::Operands(oxcl_codegen::lower::facts::Operands { derefs, ..operands }),
        other => other,
    }
}
