//! The methods of `Result`.

use std::result;

use crate::probe::{DefaultOf, key};

oxcl_macro::library! {
    #[inherent]
    impl<T, E> Result for Result<T, E> {
        pub fn is_ok(&self) -> bool { matches!(*self, Ok(_)) }
        pub fn is_err(&self) -> bool { !self.is_ok() }
        pub fn is_ok_and(self, f: impl FnOnce(T) -> bool) -> bool { self.map_or(false, f) }
        pub fn is_err_and(self, f: impl FnOnce(E) -> bool) -> bool { self.map_or_else(f, |_| false) }
        pub fn ok(self) -> Option<T> { self.map_or(None, |x| Some(x)) }
        pub fn err(self) -> Option<E> { self.map_or_else(|error| Some(error), |_| None) }
        pub fn as_mut(&mut self) -> Result<&mut T, &mut E> { self.as_ref() }

        pub fn as_ref(&self) -> Result<&T, &E> {
            match self {
                Ok(x) => Ok(x),
                Err(error) => Err(error),
            }
        }

        pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
            match self {
                Ok(x) => f(x),
                Err(error) => default(error),
            }
        }

        pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { self.map_or_else(|_| default, f) }
        pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> { self.and_then(|x| Ok(f(x))) }
        pub fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> { self.or_else(|error| Err(f(error))) }
        pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> { self.and_then(|_| other) }
        pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> { self.map_or_else(|e| Err(e), f) }
        pub fn or<G>(self, other: Result<T, G>) -> Result<T, G> { self.or_else(|_| other) }
        pub fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> { self.map_or_else(f, |x| Ok(x)) }

        pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Result<T, E> {
            self.as_ref().map(f);
            self
        }

        pub fn inspect_err<F: FnOnce(&E)>(self, f: F) -> Result<T, E> {
            self.as_ref().map_err(f);
            self
        }

        pub fn expect(self, message: &str) -> T { self.unwrap_or_else(|error| panic!("{message}: {error:?}")) }
        pub fn expect_err(self, message: &str) -> E { self.map_or_else(|error| error, |x| panic!("{message}: {x:?}")) }
        pub fn unwrap(self) -> T { self.expect("called `Result::unwrap()` on an `Err` value") }
        pub fn unwrap_err(self) -> E { self.expect_err("called `Result::unwrap_err()` on an `Ok` value") }
        pub fn unwrap_or(self, default: T) -> T { self.unwrap_or_else(|_| default) }
        pub fn unwrap_or_else<F: FnOnce(E) -> T>(self, f: F) -> T { self.map_or_else(f, |x| x) }
        #[given(DefaultOf<T>)]
        #[needs(T, key::Default, ())]
        pub fn unwrap_or_default(self) -> T where T: Default { self.unwrap_or_else(|_| given_default()) }

        pub fn iter(&self) -> result::Iter<'_, T> { self.as_ref().into_items() }
        pub fn iter_mut(&mut self) -> result::IterMut<'_, T> { self.iter() }
        fn into_items(self) -> _ { self.ok().into_items() }

        fn clone_parts(&mut self, source: &_) {
            match (self, source) {
                (Ok(to), Ok(from)) => assign_clone(to, from),
                (Err(to), Err(from)) => assign_clone(to, from),
                _ => *self = clone(source),
            }
        }
    }

    #[twins(ResultOfRefTwins)]
    #[inherent]
    impl<'a, T, E> Result for Result<&'a T, E> {
        pub fn copied(self) -> Result<T, E> where T: Copy { self.map(|x| *x) }
    }

    #[twins(ResultOfOptionTwins)]
    #[inherent]
    impl<T, E> Result for Result<Option<T>, E> {
        pub fn transpose(self) -> Option<Result<T, E>> { self.map_or_else(|e| Some(Err(e)), |inner| inner.map(|x| Ok(x))) }
    }

    #[twins(ResultOfResultTwins)]
    #[inherent]
    impl<T, E> Result for Result<Result<T, E>, E> {
        pub fn flatten(self) -> Result<T, E> { self.and_then(|inner| inner) }
    }
}
