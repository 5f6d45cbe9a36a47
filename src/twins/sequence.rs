//! The methods of slices that move their elements about.

use std::cmp::Ordering;
use std::ops::RangeBounds;

use crate::probe::{TypeOf, key};

oxcl_macro::library! {
    #[twins(SequenceTwins)]
    impl<T> Slice for [T] {
        pub fn swap(&mut self, a: usize, b: usize) { checked(swap(&mut self[a], &mut self[b])); }

        // The last element gets the value itself.
        #[given(TypeOf<T>)]
        #[needs(T, key::Clone, ())]
        pub fn fill(&mut self, value: T) where T: Clone {
            for i in 0..len(self) {
                if given_is_number() || i + 1 == len(self) { self[i] = value } else { assign_clone(&mut self[i], &value) }
            }
        }

        pub fn fill_with<F: FnMut() -> T>(&mut self, f: F) {
            for i in 0..len(self) {
                self[i] = f();
            }
        }

        pub fn copy_from_slice(&mut self, source: &[T]) where T: Copy {
            let (from, to) = (source.len(), len(self));
            assert!(from == to, "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})");
            for i in 0..to {
                self[i] = source[i];
            }
        }

        #[given(TypeOf<T>)]
        #[needs(T, key::Clone, ())]
        pub fn clone_from_slice(&mut self, source: &[T]) where T: Clone {
            if given_is_number() {
                return self.copy_from_slice(source);
            }
            assert!(len(self) == source.len(), "destination and source slices have different lengths");
            for i in 0..len(self) {
                assign_clone(&mut self[i], &source[i]);
            }
        }

        pub fn swap_with_slice(&mut self, other: &mut [T]) {
            assert!(len(self) == other.len(), "destination and source slices have different lengths");
            for i in 0..len(self) {
                swap(&mut self[i], &mut other[i]);
            }
        }

        pub fn copy_within<R: RangeBounds<usize>>(&mut self, range: R, to: usize) where T: Copy {
            // Unlike an index, it checks the end first.
            let (len, (from, last, inclusive)) = (len(self), range.bounds(len(self), false));
            assert!(if inclusive { last < len } else { last <= len }, "range end index {last} out of range for slice of length {len}");
            let source = self.index_into(from..last + inclusive as usize);
            assert!(to <= len - source.len(), "dest is out of bounds");
            for turn in 0..source.len() {
                let i = if to <= from { turn } else { source.len() - 1 - turn };
                self[to + i] = source[i];
            }
        }

        pub fn reverse(&mut self) {
            for i in 0..len(self) / 2 {
                swap(&mut self[i], &mut self[len(self) - 1 - i]);
            }
        }

        pub fn rotate_left(&mut self, mid: usize) {
            assert!(mid <= len(self), "assertion failed: mid <= self.len()");
            self.before(mid).reverse();
            self.after(mid).reverse();
            self.reverse();
        }

        pub fn rotate_right(&mut self, k: usize) {
            assert!(k <= len(self), "assertion failed: k <= self.len()");
            self.rotate_left(len(self) - k);
        }

        #[needs(T, key::PartialOrd, T)]
        pub fn sort(&mut self) where T: Ord { self.insertion_sort(|a, b| a < b); }
        pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, f: F) { self.insertion_sort(|a, b| f(a, b).is_lt()); }
        pub fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, f: F) { self.insertion_sort(|a, b| f(a) < f(b)); }
        #[needs(T, key::PartialOrd, T)]
        #[given(TypeOf<T>)]
        pub fn sort_unstable(&mut self) where T: Ord { if !given_is_number() { orders_ties(self) } self.sort(); }
        pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, f: F) { orders_ties(self); self.sort_by(f); }
        pub fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, f: F) { orders_ties(self); self.sort_by_key(f); }

        // Stable, in place, and what std itself does at the lengths that one work-item sorts.
        fn insertion_sort(&mut self, is_less: _) {
            for end in 1..len(self) {
                for i in (0..end).rev() {
                    if !is_less(&self[i + 1], &self[i]) {
                        break;
                    }
                    swap(&mut self[i + 1], &mut self[i]);
                }
            }
        }
    }
}
