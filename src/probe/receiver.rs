//! Lets the twins of std's inherent methods outrank a user's trait, as the methods themselves do.
//!
//! Only std can give `f32` inherent methods. So where the library has an inherent method of the name that is called, and
//! only there, a probe puts a type of ours in the receiver's place.

use std::marker::PhantomData;

use oxcl_types::Nominal;

use super::slot::{Slot, never};

/// `Section` has an inherent method of `Self` whose name has the number `KEY`, and which takes `self` by value.
pub trait HasInherent<const KEY: u64, Section> {}

/// Has the twins of the inherent methods that `Section` gives a `T`.
pub struct Inherent<T, Section>(PhantomData<(T, Section)>);

/// The receiver of a method whose name has the number `KEY`.
pub struct Receiver<T: ?Sized, const KEY: u64, Section>(Slot<T>, PhantomData<Section>);

impl<T: ?Sized> Slot<T> {
    /// Takes the type of a receiver.
    pub fn receiver<const KEY: u64, Section>(self, _: &T) -> Receiver<T, KEY, Section> {
        never()
    }
}

impl<T: HasInherent<KEY, Section>, const KEY: u64, Section> Receiver<T, KEY, Section> {
    /// What the twin is looked up on.
    pub fn owner<'a>(self) -> &'a Inherent<T, Section> {
        never()
    }
}

/// A receiver that has no such inherent method stands for itself.
pub trait PlainReceiver<T: ?Sized>: Sized {
    /// What the twin is looked up on.
    fn owner<'a>(self) -> &'a T {
        never()
    }
}

impl<T: ?Sized, const KEY: u64> PlainReceiver<T> for Receiver<T, KEY, ()> {}

/// A bound of `Self`, or of what it refers to, gives it a method of another crate's trait whose name has the number `KEY`.
pub trait HasBound<const KEY: u64, Path> {
    /// What has the twin.
    type Twins;
}

/// No type parameter, nor a reference to one.
pub trait Concrete<Path> {}

impl<T: Nominal> Concrete<()> for T {}

/// A step through a reference, which keeps the impls apart.
pub struct Referent<Path>(PhantomData<Path>);

macro_rules! through_references {
    ($($reference:ty),*) => {$(
        impl<T: Concrete<Path>, Path> Concrete<Referent<Path>> for $reference {}

        impl<T: HasBound<KEY, Path>, const KEY: u64, Path> HasBound<KEY, Referent<Path>> for $reference {
            type Twins = T::Twins;
        }
    )*};
}

through_references!(&T, &mut T);

/// A receiver in generic code. Only on a type parameter does a foreign trait's method not depend on what is imported.
pub struct Bounded<T: ?Sized, const KEY: u64, Path>(Slot<T>, PhantomData<Path>);

/// Takes the type of a receiver in generic code.
pub fn bounded<const KEY: u64, T: ?Sized, Path>(_: &T) -> Bounded<T, KEY, Path> {
    never()
}

impl<T: Concrete<Path>, const KEY: u64, Path> Bounded<T, KEY, Path> {
    /// What the twin is looked up on.
    pub fn holder<'a>(self) -> &'a T {
        never()
    }
}

/// A type parameter that has the method from a bound.
pub trait BoundReceiver<Twins>: Sized {
    /// What the twin is looked up on.
    fn holder<'a>(self) -> &'a Twins {
        never()
    }
}

impl<T: HasBound<KEY, Path>, const KEY: u64, Path> BoundReceiver<T::Twins> for Bounded<T, KEY, Path> {}

/// Any other receiver, which takes a `&` and so comes last.
pub trait OtherReceiver<T: ?Sized> {
    /// What the twin is looked up on.
    fn holder<'a>(&self) -> &'a T {
        never()
    }
}

impl<T: ?Sized, const KEY: u64> OtherReceiver<T> for Bounded<T, KEY, ()> {}
