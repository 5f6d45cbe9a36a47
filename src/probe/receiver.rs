//! Lets the twins of std's inherent methods outrank a user's trait, as the methods themselves do.
//!
//! Only std can give `f32` inherent methods. So where the library has an inherent method of the name that is called, and
//! only there, a probe puts a type of ours in the receiver's place.

use std::marker::PhantomData;

use super::slot::{Slot, never};

/// `Section` has an inherent method of `Self` whose name has the number `KEY`, and which takes `self` by value.
pub trait HasInherent<const KEY: u64, Section> {
    /// What the twin is looked up on: an [`Inherent`]. For the method of a trait that may not be imported, it is instead
    /// `&Self`, which lets a user's `&self` method come first.
    type Owner;
}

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
    pub fn owner<'a>(self) -> &'a T::Owner {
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
