//! The methods of arrays that slices do not have.

use crate::probe::Count;

oxcl_macro::library! {
    impl<T, const N: usize> Array for [T; N] {
        pub fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N] { array_of(len(&self), |i| f(self[i])) }
        pub fn each_ref(&self) -> [&T; N] { array_of(len(self), |i| &self[i]) }
        pub fn each_mut(&mut self) -> [&mut T; N] { self.each_ref() }
        pub fn as_slice(&self) -> &[T] { self }
        pub fn as_mut_slice(&mut self) -> &mut [T] { self }

        fn clone_parts(&mut self, source: &_) { for i in 0..len(self) { assign_clone(&mut self[i], &source[i]); } }
        fn into_items(self) -> _ { Cursor { kind: Owned {}, start: 0, end: len(&self), get: move |i| self[i] } }
    }

    impl free {
        #[given(Count<N>)]
        pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(f: F) -> [T; N] { array_of(given_count(), f) }
    }
}
