//! Lets the twins of numbers' inherent methods outrank a user's trait, as the methods themselves do.
//!
//! Only std can give `f32` inherent methods. So a probe wraps each receiver in a type that has those twins, and that
//! derefs to the receiver for every other method.

use std::ops::{Deref, DerefMut};

use super::slot::{Slot, never};

/// A method's receiver. Layers 0, 1 and 2 have the twins of integers, floats and vectors, since they share names.
pub struct Receiver<T: ?Sized, const LAYER: u8>(Slot<T>);

/// Wraps a receiver.
pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T, 0> {
    never()
}

macro_rules! layers {
    ($($layer:literal => $next:ty),*) => {$(
        impl<T: ?Sized> Deref for Receiver<T, $layer> {
            type Target = $next;

            fn deref(&self) -> &$next {
                never()
            }
        }

        impl<T: ?Sized> DerefMut for Receiver<T, $layer> {
            fn deref_mut(&mut self) -> &mut $next {
                never()
            }
        }
    )*};
}

layers!(0 => Receiver<T, 1>, 1 => Receiver<T, 2>, 2 => T);
