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

/// A place of type `T`, which is then read, or borrowed as `BORROW` says.
pub struct Reach<T: ?Sized, const BORROW: u8>(Slot<T>);

const READ: u8 = 0;
const SHARED: u8 = 1;
const MUTABLE: u8 = 2;

fn adjustment(derefs: usize, borrow: u8) -> Fact {
    Fact::Adjust(Adjustment { derefs, borrow: (borrow != READ).then_some(borrow == MUTABLE) })
}

impl<T: ?Sized, const BORROW: u8, Steps: Natural> Walk<T, Reach<T, BORROW>, Steps> {
    /// The adjustment that gets here.
    pub fn adjustment(&self) -> Fact {
        adjustment(Steps::VALUE, BORROW)
    }
}

impl<T, const N: usize, const BORROW: u8, Steps: Natural> Walk<[T; N], Reach<[T], BORROW>, Steps> {
    /// The same, where an array becomes a slice.
    pub fn adjustment(&self) -> Fact {
        adjustment(Steps::VALUE, BORROW)
    }
}

macro_rules! references {
    ($($borrow:ident $($mutability:ident)?;)*) => {$(
        impl<To: ?Sized> Slot<&$($mutability)? To> {
            /// The way from an expression of type `From` to this reference.
            pub fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Walk<From, Reach<To, $borrow>> {
                Walk(PhantomData)
            }

            /// What this reference points to.
            pub fn pointee(self) -> Option<std::any::TypeId> {
                Some(typeid::of::<To>())
            }
        }

        impl<From: ?Sized> Slot<&$($mutability)? From> {
            /// The coercion of this reference to the type in `to`, which is asked for the way.
            pub fn coerced<To>(self, to: Slot<To>) -> Slot<To> {
                to
            }
        }

        impl<R, L, This: ?Sized, To: ?Sized> Slot<Twin<R, L, Method<This, &$($mutability)? To>>> {
            /// The way from a receiver of type `From` to this method's `self`.
            pub fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Walk<From, Reach<To, $borrow>> {
                Walk(PhantomData)
            }
        }
    )*};
}

references!(SHARED; MUTABLE mut;);

/// The way to a method's `self` that is no reference.
pub trait ByValue<To>: Sized {
    /// The way from a receiver of type `From`.
    fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Walk<From, Reach<To, READ>> {
        Walk(PhantomData)
    }
}

impl<R, L, This: ?Sized, To> ByValue<To> for Slot<Twin<R, L, Method<This, To>>> {}

/// The coercion of something that is no reference, which changes nothing that a device has.
pub struct Unchanged;

impl Unchanged {
    /// No steps.
    pub fn reached_from<From: ?Sized>(self, _: Slot<From>) -> Self {
        self
    }

    /// No adjustment.
    pub fn adjustment(self) -> Fact {
        adjustment(0, READ)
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
