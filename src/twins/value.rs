//! What any value may have: the traits of std's prelude, `Ordering`, and the functions of `mem` and `cmp`.

use std::cmp::Ordering;

use crate::probe::{DefaultOf, SizeOf, key};

oxcl_macro::library! {
    impl<T: Clone> Clone for T {
        #[needs(Self, key::Clone, ())]
        pub fn clone(&self) -> Self;
        #[needs(Self, key::Clone, ())]
        pub fn clone_from(&mut self, source: &Self) { assign_clone(self, source); }

        // `clone_from`, where std's goes on to the parts.
        fn clone_parts(&mut self, source: &_) { *self = clone(source); }
    }

    impl<T: Default> Default for T {
        #[given(DefaultOf<Self>)]
        #[needs(Self, key::Default, ())]
        pub fn default() -> Self { given_default() }
    }

    impl<T: From<S>, S> From for T {
        #[needs(Self, key::From, S)]
        pub fn from(value: S) -> Self;
    }

    impl<T: Into<U>, U> Into for T {
        #[needs(U, key::From, Self)]
        pub fn into(self) -> U;
    }

    impl<T: TryFrom<S>, S> TryFrom for T {
        #[needs(Self, key::TryFrom, S)]
        pub fn try_from(value: S) -> Result<Self, Self::Error>;
    }

    impl<T: TryInto<U>, U> TryInto for T {
        #[needs(U, key::TryFrom, Self)]
        pub fn try_into(self) -> Result<U, Self::Error>;
    }

    impl<T: ?Sized + PartialEq<R>, R: ?Sized> PartialEq for T {
        #[needs(Self, key::PartialEq, R)]
        pub fn eq(&self, other: &R) -> bool { self == other }
        #[needs(Self, key::PartialEq, R)]
        pub fn ne(&self, other: &R) -> bool { self != other }
    }

    impl<T: ?Sized + PartialOrd<R>, R: ?Sized> PartialOrd for T {
        #[needs(Self, key::PartialOrd, R)]
        pub fn partial_cmp(&self, other: &R) -> Option<Ordering>;
        #[needs(Self, key::PartialOrd, R)]
        pub fn lt(&self, other: &R) -> bool { self < other }
        #[needs(Self, key::PartialOrd, R)]
        pub fn le(&self, other: &R) -> bool { self <= other }
        #[needs(Self, key::PartialOrd, R)]
        pub fn gt(&self, other: &R) -> bool { self > other }
        #[needs(Self, key::PartialOrd, R)]
        pub fn ge(&self, other: &R) -> bool { self >= other }
    }

    impl<T: ?Sized + Ord> Ord for T {
        #[needs(Self, key::Ord, ())]
        pub fn cmp(&self, other: &Self) -> Ordering;
        #[needs(Self, key::PartialOrd, Self)]
        pub fn min(self, other: Self) -> Self where Self: Sized { min(self, other) }
        #[needs(Self, key::PartialOrd, Self)]
        pub fn max(self, other: Self) -> Self where Self: Sized { max(self, other) }

        #[needs(Self, key::PartialOrd, Self)]
        pub fn clamp(self, min: Self, max: Self) -> Self where Self: Sized {
            if is_integer(self) {
                assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
                return native_min(native_max(self, min), max);
            }
            assert!(min <= max, "assertion failed: min <= max");
            if self < min { min } else if self > max { max } else { self }
        }
    }

    #[inherent]
    impl Ordering for Ordering {
        pub fn is_eq(self) -> bool { matches!(self, Equal) }
        pub fn is_lt(self) -> bool { matches!(self, Less) }
        pub fn is_gt(self) -> bool { matches!(self, Greater) }
        pub fn is_ne(self) -> bool { !self.is_eq() }
        pub fn is_le(self) -> bool { !self.is_gt() }
        pub fn is_ge(self) -> bool { !self.is_lt() }
        pub fn reverse(self) -> Ordering { cmp(&Equal, &self) }
        pub fn then(self, other: Ordering) -> Ordering { if self.is_eq() { other } else { self } }
        pub fn then_with<F: FnOnce() -> Ordering>(self, f: F) -> Ordering { if self.is_eq() { f() } else { self } }
    }

    impl free {
        #[needs(T, key::PartialOrd, T)]
        pub fn min<T: Ord>(a: T, b: T) -> T {
            if is_integer(a) { native_min(a, b) } else if let Some(own) = own_min(a, b) { own } else if b < a { b } else { a }
        }

        #[needs(T, key::PartialOrd, T)]
        pub fn max<T: Ord>(a: T, b: T) -> T {
            if is_integer(a) { native_max(a, b) } else if let Some(own) = own_max(a, b) { own } else if b < a { a } else { b }
        }

        pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, f: F) -> T { if f(&a, &b).is_gt() { b } else { a } }
        pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, f: F) -> T { if f(&a, &b).is_gt() { a } else { b } }
        pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, f: F) -> T { if f(&b) < f(&a) { b } else { a } }
        pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, f: F) -> T { if f(&b) < f(&a) { a } else { b } }

        fn assign_clone(place: &mut _, source: &_) {
            if points_to_reference(place) {
                *place = *source;
            } else if own_clone_from(place, source).is_none() {
                place.clone_parts(source);
            }
        }

        pub fn swap<T>(x: &mut T, y: &mut T) { *y = replace(x, *y); }

        pub fn replace<T>(place: &mut T, new: T) -> T {
            let old = *place;
            *place = new;
            old
        }

        #[given(DefaultOf<T>)]
        #[needs(T, key::Default, ())]
        pub fn take<T: Default>(place: &mut T) -> T { replace(place, given_default()) }
        #[given(SizeOf<T, false>)]
        pub fn size_of<T>() -> usize { given_count() }
        #[given(SizeOf<T, true>)]
        pub fn align_of<T>() -> usize { given_count() }
        #[given(SizeOf<T, false>)]
        pub fn size_of_val<T>(_: &T) -> usize { given_count() }
        pub fn drop<T>(_: T) {}
        pub fn identity<T>(x: T) -> T { x }
        pub fn black_box<T>(x: T) -> T { x }
    }
}
