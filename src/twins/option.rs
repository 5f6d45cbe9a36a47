//! The methods of `Option`.

use std::option;

use crate::probe::{DefaultOf, key};

oxcl_macro::library! {
    #[inherent]
    impl<T> Option for Option<T> {
        pub fn is_some(&self) -> bool { matches!(*self, Some(_)) }
        pub fn is_none(&self) -> bool { !self.is_some() }
        pub fn is_some_and(self, f: impl FnOnce(T) -> bool) -> bool { self.map_or(false, f) }
        pub fn is_none_or(self, f: impl FnOnce(T) -> bool) -> bool { self.map_or(true, f) }
        pub fn as_ref(&self) -> Option<&T> { if let Some(x) = self { Some(x) } else { None } }
        pub fn as_mut(&mut self) -> Option<&mut T> { self.as_ref() }

        pub fn expect(self, message: &str) -> T { self.unwrap_or_else(|| panic!("{message}")) }
        pub fn unwrap(self) -> T { self.expect("called `Option::unwrap()` on a `None` value") }
        pub fn unwrap_or(self, default: T) -> T { if let Some(x) = self { x } else { default } }
        pub fn unwrap_or_else<F: FnOnce() -> T>(self, f: F) -> T { if let Some(x) = self { x } else { f() } }
        #[given(DefaultOf<T>)]
        #[needs(T, key::Default, ())]
        pub fn unwrap_or_default(self) -> T where T: Default { if let Some(x) = self { x } else { given_default() } }

        pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> { if let Some(x) = self { Some(f(x)) } else { None } }
        pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { self.map_or_else(|| default, f) }

        pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
            if let Some(x) = self { f(x) } else { default() }
        }

        pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Option<T> {
            self.as_ref().map(f);
            self
        }

        pub fn ok_or<E>(self, error: E) -> Result<T, E> { self.ok_or_else(|| error) }
        pub fn ok_or_else<E, F: FnOnce() -> E>(self, f: F) -> Result<T, E> { self.map_or_else(|| Err(f()), |x| Ok(x)) }
        pub fn and<U>(self, other: Option<U>) -> Option<U> { if self.is_some() { other } else { None } }
        pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> { self.map_or(None, f) }
        pub fn filter<P: FnOnce(&T) -> bool>(self, keep: P) -> Option<T> { self.and_then(|x| keep(&x).then_some(x)) }
        pub fn or(self, other: Option<T>) -> Option<T> { if self.is_some() { self } else { other } }
        pub fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Option<T> { if self.is_some() { self } else { f() } }
        pub fn xor(self, other: Option<T>) -> Option<T> { if self.is_some() == other.is_some() { None } else { self.or(other) } }
        pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { self.and_then(|a| other.map(|b| (a, b))) }

        pub fn take(&mut self) -> Option<T> { replace(self, None) }
        pub fn replace(&mut self, value: T) -> Option<T> { replace(self, Some(value)) }
        pub fn get_or_insert(&mut self, value: T) -> &mut T { self.get_or_insert_with(|| value) }

        #[given(DefaultOf<T>)]
        #[needs(T, key::Default, ())]
        pub fn get_or_insert_default(&mut self) -> &mut T where T: Default { self.get_or_insert(given_default()) }

        pub fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, test: P) -> Option<T> {
            if self.as_mut().is_some_and(test) { self.take() } else { None }
        }

        pub fn insert(&mut self, value: T) -> &mut T {
            *self = Some(value);
            self.as_mut().unwrap()
        }

        pub fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T {
            if self.is_none() {
                *self = Some(f());
            }
            self.as_mut().unwrap()
        }

        pub fn iter(&self) -> option::Iter<'_, T> { self.as_ref().into_items() }
        pub fn iter_mut(&mut self) -> option::IterMut<'_, T> { self.iter() }
        fn into_items(self) -> _ { AtMostOne { item: self } }

        fn clone_parts(&mut self, source: &_) {
            if let (Some(to), Some(from)) = (self, source) { assign_clone(to, from) } else { *self = clone(source) }
        }
    }

    #[twins(OptionOfRefTwins)]
    #[inherent]
    impl<'a, T> Option for Option<&'a T> {
        pub fn copied(self) -> Option<T> where T: Copy { self.map(|x| *x) }
        #[needs(T, key::Clone, ())]
        pub fn cloned(self) -> Option<T> where T: Clone { self.map(|x| clone(x)) }
    }

    #[twins(OptionOfOptionTwins)]
    #[inherent]
    impl<T> Option for Option<Option<T>> {
        pub fn flatten(self) -> Option<T> { self.unwrap_or(None) }
    }

    #[twins(OptionOfResultTwins)]
    #[inherent]
    impl<T, E> Option for Option<Result<T, E>> {
        pub fn transpose(self) -> Result<Option<T>, E> { self.map_or(Ok(None), |inner| inner.map(|x| Some(x))) }
    }

    #[twins(OptionOfPairTwins)]
    #[inherent]
    impl<T, U> Option for Option<(T, U)> {
        pub fn unzip(self) -> (Option<T>, Option<U>) { (self.map(|pair| pair.0), self.map(|pair| pair.1)) }
    }
}
