//! The methods of the iterator traits.
//!
//! Every iterator of the library has `next`. Loops and consumers go through `each(f)`, which an iterator overrides to
//! become a counted loop, as it may `each_back` and `each_step`. One that `is_indexed` has a `size` and gives any item by
//! `at(i)`. One that `is_inert` also runs none of the user's code for an item, so that items can be left out. Both
//! answers must be constants.

use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

use crate::probe::{TypeOf, key};

oxcl_macro::library! {
    impl<I: IntoIterator> IntoIterator for I {
        #[needs(Self, key::IntoIterator, ())]
        pub fn into_iter(self) -> Self::IntoIter;
    }

    #[twins(AdapterTwins)]
    impl<I: Iterator> Iterator for I {
        pub fn by_ref(&mut self) -> &mut Self { self }
        pub fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F> { Map { iter: self, f, kind: Active {} } }
        pub fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> iter::Filter<Self, P> { Filter { iter: self, keep } }
        pub fn enumerate(self) -> iter::Enumerate<Self> { Enumerate { iter: self, count: 0usize } }
        pub fn skip(self, count: usize) -> iter::Skip<Self> { Skip { iter: self, count } }
        pub fn take(self, count: usize) -> iter::Take<Self> { Take { iter: self, count } }
        pub fn fuse(self) -> iter::Fuse<Self> { Fuse { iter: self, is_done: false } }
        pub fn peekable(self) -> iter::Peekable<Self> { Peekable { iter: self, peeked: None } }
        pub fn cycle(self) -> iter::Cycle<Self> where Self: Clone { Cycle { first: clone(&self), iter: self } }
        pub fn flatten(self) -> iter::Flatten<Self> where Self::Item: IntoIterator { Flatten { iter: self.fuse(), front: None, back: None } }
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rev(self) -> iter::Rev<Self> where Self: DoubleEndedIterator { Rev { iter: self } }
        pub fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter> { Zip { a: self, b: into_iter(other) } }

        pub fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter> {
            Chain { a: self.fuse(), b: into_iter(other) }
        }

        pub fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<Self> where Self: Iterator<Item = &'a T> {
            Map { iter: self, f: |item| *item, kind: Inert {} }
        }

        #[needs(T, key::Clone, ())]
        pub fn cloned<'a, T: Clone + 'a>(self) -> iter::Cloned<Self> where Self: Iterator<Item = &'a T> {
            Map { iter: self, f: |item| clone(item), kind: Inert {} }
        }

        pub fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> iter::Inspect<Self, F> {
            self.map(move |item| {
                f(&item);
                item
            })
        }

        pub fn step_by(self, step: usize) -> iter::StepBy<Self> {
            assert!(step != 0, "assertion failed: step != 0");
            StepBy { iter: self, step, has_started: false }
        }

        pub fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F> {
            FilterMap { iter: self, f }
        }

        pub fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> iter::FlatMap<Self, U, F> {
            self.map(f).flatten()
        }

        pub fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::MapWhile<Self, F> {
            MapWhile { iter: self, f }
        }

        pub fn take_while<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> iter::TakeWhile<Self, P> {
            TakeWhile { iter: self, keep, is_done: false }
        }

        pub fn skip_while<P: FnMut(&Self::Item) -> bool>(self, skip: P) -> iter::SkipWhile<Self, P> {
            let mut has_started = false;
            self.filter(move |item| {
                has_started = has_started || !skip(item);
                has_started
            })
        }

        pub fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, mut state: S, f: F) -> iter::Scan<Self, S, F> {
            self.map_while(move |item| f(&mut state, item))
        }
    }

    impl<I: Iterator> Iterator for I {
        pub fn next(&mut self) -> Option<Self::Item> { self.next() }
        pub fn for_each<F: FnMut(Self::Item)>(self, f: F) { self.each(f) }
        pub fn count(self) -> usize { if self.is_inert() { self.size() } else { self.fold(0usize, |count, _| count + 1) } }
        pub fn last(self) -> Option<Self::Item> { self.reduce(|_, item| item) }

        pub fn nth(&mut self, n: usize) -> Option<Self::Item> {
            if !(*self).is_inert() {
                for _ in 0..n {
                    self.next()?;
                }
            } else {
                self.advance(n);
            }
            self.next()
        }

        pub fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, f: F) -> B {
            for item in self {
                total = f(total, item);
            }
            total
        }

        pub fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item> {
            if self.is_indexed() {
                return (self.size() > 0).then(|| (1..self.size()).fold(self.at(0usize), |best, i| f(best, self.at(i))));
            }
            self.fold(None, |best, item| Some(best.map_or(item, |best| f(best, item))))
        }

        #[given(TypeOf<S>)]
        #[needs(S, key::Sum, Self::Item)]
        pub fn sum<S: Sum<Self::Item>>(self) -> S {
            if !given_has_number() {
                return given_sum(self);
            }
            // std starts a sum of floats at -0.0, but one of vectors starts at zero.
            let mut sum = if lanes(given_zero()) == 1 { -given_zero() } else { given_zero() };
            for item in self {
                sum = checked(sum + if given_is_number() { item } else { item? });
            }
            if given_is_number() { sum } else if given_is_option() { Some(sum) } else { Ok(sum) }
        }

        #[given(TypeOf<P>)]
        #[needs(P, key::Product, Self::Item)]
        pub fn product<P: Product<Self::Item>>(self) -> P {
            if !given_has_number() {
                return given_product(self);
            }
            let mut product = given_zero() + 1;
            for item in self {
                product = checked(product * if given_is_number() { item } else { item? });
            }
            if given_is_number() { product } else if given_is_option() { Some(product) } else { Ok(product) }
        }

        #[needs(Self::Item, key::Ord, ())]
        pub fn min(self) -> Option<Self::Item> where Self::Item: Ord {
            self.reduce(|a, b| if is_integer(a) { native_min(a, b) } else if is_above(&a, &b) { b } else { a })
        }

        #[needs(Self::Item, key::Ord, ())]
        pub fn max(self) -> Option<Self::Item> where Self::Item: Ord {
            self.reduce(|a, b| if is_integer(a) { native_max(a, b) } else if is_above(&a, &b) { a } else { b })
        }

        pub fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item> {
            self.reduce(|a, b| min_by(a, b, &f))
        }

        pub fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item> {
            self.reduce(|a, b| max_by(a, b, &f))
        }

        #[needs(K, key::Ord, ())]
        pub fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, f: F) -> Option<Self::Item> {
            let keyed = self.map(move |item| (f(&item), item));
            keyed.reduce(|a, b| if is_above(&a.0, &b.0) { b } else { a }).map(|(_, item)| item)
        }

        #[needs(K, key::Ord, ())]
        pub fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, f: F) -> Option<Self::Item> {
            let keyed = self.map(move |item| (f(&item), item));
            keyed.reduce(|a, b| if is_above(&a.0, &b.0) { a } else { b }).map(|(_, item)| item)
        }

        #[drains]
        pub fn all<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool { !self.any(|item| !f(item)) }

        #[drains]
        pub fn any<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool {
            for item in self {
                if f(item) {
                    return true;
                }
            }
            false
        }

        #[drains]
        pub fn find<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
            for item in self {
                if test(&item) {
                    return Some(item);
                }
            }
            None
        }

        #[drains]
        pub fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
            for item in self {
                if let Some(found) = f(item) {
                    return Some(found);
                }
            }
            None
        }

        #[drains]
        pub fn position<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize> {
            for (i, item) in self.enumerate() {
                if test(item) {
                    return Some(i);
                }
            }
            None
        }

        #[drains]
        pub fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>
        where Self: ExactSizeIterator + DoubleEndedIterator {
            let size = self.size();
            self.rev().position(test).map(|i| size - 1 - i)
        }

        #[drains]
        #[given(TypeOf<R>)]
        pub fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: crate::probe::Try<Output = B>>(&mut self, mut total: B, f: F) -> R {
            for item in self {
                total = f(total, item)?;
            }
            if given_is_option() { Some(total) } else { Ok(total) }
        }

        #[drains]
        #[given(TypeOf<R>)]
        pub fn try_for_each<F: FnMut(Self::Item) -> R, R: crate::probe::Try<Output = ()>>(&mut self, f: F) -> R {
            for item in self {
                f(item)?;
            }
            if given_is_option() { Some(()) } else { Ok(()) }
        }

        pub fn eq<U: IntoIterator>(self, other: U) -> bool where Self::Item: PartialEq<U::Item> {
            let mut other = into_iter(other);
            self.all(|item| other.next().is_some_and(|theirs| item == theirs)) && other.next().is_none()
        }

        pub fn is_sorted(self) -> bool where Self::Item: PartialOrd {
            let mut last = None;
            self.all(|item| last.replace(item).is_none_or(|last| last <= item))
        }

        pub fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(self, f: F) -> bool {
            let mut last = None;
            self.all(|item| last.replace(item).is_none_or(|last| f(&last, &item)))
        }

        pub fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, f: F) -> bool { self.map(f).is_sorted() }

        fn size(&self) -> usize { self.len() }
        fn is_indexed(&self) -> bool { false }
        fn is_inert(&self) -> bool { false }
        fn at_back(&self, i: usize) -> _ { self.at(self.size() - 1 - i) }
        fn advance(&mut self, count: usize) { discard(self, count) }
        fn each(self, f: _) { if self.is_indexed() { for i in 0..self.size() { f(self.at(i)); } } else { each_next(self, f) } }
        fn each_step(self, step: usize, f: _) { each_nth(self, step, f) }

        fn each_back(self, f: _) {
            if self.is_inert() { for i in 0..self.size() { f(self.at_back(i)); } } else { each_next_back(self, f) }
        }
    }

    impl<I: DoubleEndedIterator> DoubleEndedIterator for I {
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn next_back(&mut self) -> Option<Self::Item> { self.next_back() }
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, f: F) -> B { self.rev().fold(total, f) }
        #[drains]
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> { self.rev().find(test) }

        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
            for _ in 0..n {
                self.next_back()?;
            }
            self.next_back()
        }
    }

    impl<I: ExactSizeIterator> ExactSizeIterator for I {
        #[needs(Self, key::ExactSizeIterator, ())]
        pub fn len(&self) -> usize { self.size() }
    }

    // A reference to an iterator must leave it where the loop stopped, so it goes item by item.
    impl Borrowed {
        fn is_indexed(&self) -> bool { false }
        fn is_inert(&self) -> bool { false }
        fn each(self, f: _) { each_next(self, f) }
        fn each_back(self, f: _) { each_next_back(self, f) }
        fn each_step(self, step: usize, f: _) { each_nth(self, step, f) }
    }

    impl free {
        fn each_next(mut items: _, f: _) { while let Some(item) = items.next() { f(item); } }
        fn each_next_back(mut items: _, f: _) { while let Some(item) = items.next_back() { f(item); } }

        fn each_nth(items: _, step: usize, f: _) {
            if items.is_inert() {
                for i in 0..items.size().div_ceil(step) { f(items.at(i * step)); }
            } else {
                each_next(items.step_by(step), f)
            }
        }

        fn discard(items: &mut _, count: usize) {
            for _ in 0..count {
                if items.next().is_none() {
                    break;
                }
            }
        }

        // `a.cmp(b)` is `Greater`. For integers that is one comparison.
        fn is_above(a: &_, b: &_) -> bool { if is_integer(*a) { a > b } else { cmp(a, b).is_gt() } }
    }
}
