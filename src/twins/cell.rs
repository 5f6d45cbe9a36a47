//! `Cell`. Lowering keeps any value that holds one in a variable, so a shared reference can write it.

use std::cell::Cell;

use crate::probe::{DefaultOf, key};

oxcl_macro::library! {
    #[inherent]
    impl<T> Cell for Cell<T> {
        pub fn new(value: T) -> Self { Cell { value } }
        pub fn get(&self) -> T where T: Copy { self.value }
        pub fn get_mut(&mut self) -> &mut T { &mut self.value }
        pub fn into_inner(self) -> T { self.value }
        pub fn set(&self, value: T) { self.value = value; }
        pub fn replace(&self, value: T) -> T { replace(&mut self.value, value) }
        pub fn swap(&self, other: &Self) { swap(&mut self.value, &mut other.value); }
        pub fn update(&self, f: impl FnOnce(T) -> T) where T: Copy { self.value = f(self.value); }
        #[given(DefaultOf<T>)]
        #[needs(T, key::Default, ())]
        pub fn take(&self) -> T where T: Default { replace(&mut self.value, given_default()) }
    }
}
