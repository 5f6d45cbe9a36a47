//! The methods of the iterator traits. `protocol.rs` has what they ask of each iterator.

use std::cmp::Ordering;
use std::iter::{self, Product, Sum};

use crate::probe::{IterableOf, TypeOf, WrapperOf, key};

oxcl_macro::library! {
    impl<I: IntoIterator> IntoIterator for I {
        #[given(IterableOf<Self>)]
        #[needs(Self, key::IntoIterator, ())]
        pub fn into_iter(self) -> Self::IntoIter;
    }

    #[twins(AdapterTwins)]
    impl<I: Iterator> Iterator for I {
        pub fn by_ref(&mut self) -> &mut Self { self }
        pub fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> iter::Map<Self, F> { Map { iter: self, f, kind: Mapping {} } }
        pub fn filter<P: FnMut(&Self::Item) -> bool>(self, keep: P) -> iter::Filter<Self, P> { Filter { iter: self, keep } }
        pub fn enumerate(self) -> iter::Enumerate<Self> { Enumerate { iter: self, count: 0usize } }
        pub fn skip(self, count: usize) -> iter::Skip<Self> { Skip { iter: self, count } }
        pub fn take(self, count: usize) -> iter::Take<Self> { Take { iter: self, count } }
        pub fn fuse(self) -> iter::Fuse<Self> { Fuse { iter: self, is_done: false } }
        pub fn peekable(self) -> iter::Peekable<Self> { Peekable { iter: self, peeked: None } }
        pub fn cycle(self) -> iter::Cycle<Self> where Self: Clone { Cycle { first: clone(&self), iter: self } }
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rev(self) -> iter::Rev<Self> where Self: DoubleEndedIterator { Rev { iter: self } }
        #[given(IterableOf<U>)]
        #[needs(U, key::IntoIterator, ())]
        pub fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter> { Zip { a: self, b: into_iter(other) } }

        #[given(IterableOf<U>)]
        #[needs(U, key::IntoIterator, ())]
        pub fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter> {
            Chain { a: self, b: into_iter(other), a_is_done: false, b_is_done: false }
        }

        pub fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<Self> where Self: Iterator<Item = &'a T> {
            Map { iter: self, f: |item| *item, kind: Copying {} }
        }

        #[given(TypeOf<T>)]
        #[needs(T, key::Clone, ())]
        pub fn cloned<'a, T: Clone + 'a>(self) -> iter::Cloned<Self> where Self: Iterator<Item = &'a T> {
            if given_is_number() { Map { iter: self, f: |item| *item, kind: CloningNumbers {} } } else { self.map(|item| clone(item)) }
        }

        pub fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> iter::Inspect<Self, F> {
            let f = move |item| {
                f(&item);
                item
            };
            Map { iter: self, f, kind: Inspecting {} }
        }

        #[given(IterableOf<Self::Item>)]
        #[needs(Self::Item, key::IntoIterator, ())]
        pub fn flatten(self) -> iter::Flatten<Self> where Self::Item: IntoIterator { flattened(self, |items| into_iter(items)) }

        pub fn step_by(self, step: usize) -> iter::StepBy<Self> {
            assert!(step != 0, "assertion failed: step != 0");
            StepBy { iter: self, step, has_started: false }
        }

        pub fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> iter::FilterMap<Self, F> {
            FilterMap { iter: self, f }
        }

        #[given(IterableOf<U>)]
        #[needs(U, key::IntoIterator, ())]
        pub fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> iter::FlatMap<Self, U, F> {
            flattened(self.map(f), |items| into_iter(items))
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
        pub fn next(&mut self) -> Option<Self::Item> { self.pull(false) }
        pub fn nth(&mut self, n: usize) -> Option<Self::Item> { if let Some(item) = own_nth(self, n) { item } else { self.item_after(n) } }
        pub fn for_each<F: FnMut(Self::Item)>(self, f: F) { self.walk(by_fold(), f) }
        pub fn count(self) -> usize { if let Some(count) = own_count(self) { count } else { self.count_items() } }
        pub fn last(self) -> Option<Self::Item> { if let Some(item) = own_last(self) { item } else { self.last_item() } }

        pub fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, f: F) -> B {
            for item in self.driven(by_fold()) {
                total = f(total, item);
            }
            total
        }

        pub fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item> {
            if self.is_indexed() {
                (self.size() > 0).then(|| (1..self.size()).fold(self.at(0usize), |best, i| f(best, self.at(i))))
            } else if self.is_plain() {
                self.fold(None, |best, item| Some(best.map_or(item, |best| f(best, item))))
            } else {
                let mut items = self;
                let first = items.next()?;
                Some(items.fold(first, f))
            }
        }

        #[needs(S, key::Sum, Self::Item)]
        pub fn sum<S: Sum<Self::Item>>(self) -> S {
            if given_has_number() { add_up(self, given_zero(), given_is_number(), given_is_option()) } else { given_sum(self) }
        }

        #[needs(P, key::Product, Self::Item)]
        pub fn product<P: Product<Self::Item>>(self) -> P {
            if given_has_number() { multiply_up(self, given_zero(), given_is_number(), given_is_option()) } else { given_product(self) }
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
            for item in self.driven(by_try_fold()) {
                if f(item) {
                    return true;
                }
            }
            false
        }

        #[drains]
        pub fn find<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
            for item in self.driven(by_try_fold()) {
                if test(&item) {
                    return Some(item);
                }
            }
            None
        }

        #[drains]
        pub fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
            for item in self.driven(by_try_fold()) {
                if let Some(found) = f(item) {
                    return Some(found);
                }
            }
            None
        }

        #[drains]
        pub fn position<P: FnMut(Self::Item) -> bool>(&mut self, test: P) -> Option<usize> {
            for (i, item) in self.enumerate().driven(by_try_fold()) {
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
        #[given(WrapperOf<R>)]
        pub fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: crate::probe::Try<Output = B>>(&mut self, mut total: B, f: F) -> R {
            for item in self.driven(by_try_fold()) {
                total = f(total, item)?;
            }
            if given_is_option() { Some(total) } else { Ok(total) }
        }

        #[drains]
        #[given(WrapperOf<R>)]
        pub fn try_for_each<F: FnMut(Self::Item) -> R, R: crate::probe::Try<Output = ()>>(&mut self, f: F) -> R {
            for item in self.driven(by_try_fold()) {
                f(item)?;
            }
            if given_is_option() { Some(()) } else { Ok(()) }
        }

        #[given(IterableOf<U>)]
        #[needs(U, key::IntoIterator, ())]
        pub fn eq<U: IntoIterator>(self, other: U) -> bool where Self::Item: PartialEq<U::Item> {
            let mut other = into_iter(other);
            if self.has_trusted_size() && other.has_trusted_size() && self.size() != other.size() {
                return false;
            }
            self.all(|item| other.next().is_some_and(|theirs| item == theirs)) && other.next().is_none()
        }

        pub fn is_sorted(self) -> bool where Self::Item: PartialOrd { self.is_sorted_by(|a, b| a <= b) }

        pub fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(self, f: F) -> bool {
            let mut items = self;
            let Some(mut last) = items.next() else { return true };
            items.all(|item| f(&replace(&mut last, item), &item))
        }

        pub fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, f: F) -> bool { self.map(f).is_sorted() }
    }

    impl<I: DoubleEndedIterator> DoubleEndedIterator for I {
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn next_back(&mut self) -> Option<Self::Item> { self.pull_back(false) }
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, f: F) -> B { self.rev().fold(total, f) }
        #[drains]
        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> { self.rev().find(test) }

        #[needs(Self, key::DoubleEndedIterator, ())]
        pub fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
            if let Some(item) = own_nth_back(self, n) { item } else { self.item_before(n) }
        }
    }

    impl<I: ExactSizeIterator> ExactSizeIterator for I {
        #[needs(Self, key::ExactSizeIterator, ())]
        pub fn len(&self) -> usize { self.size() }
    }

    impl<S: Sum<A>, A> Sum for S {
        #[needs(Self, key::Sum, A)]
        pub fn sum<I: Iterator<Item = A>>(items: I) -> Self {
            if given_has_number() { add_up(items, given_zero(), given_is_number(), given_is_option()) } else { given_sum(items) }
        }
    }

    impl<P: Product<A>, A> Product for P {
        #[needs(Self, key::Product, A)]
        pub fn product<I: Iterator<Item = A>>(items: I) -> Self {
            if given_has_number() { multiply_up(items, given_zero(), given_is_number(), given_is_option()) } else { given_product(items) }
        }
    }

    impl free {
        // std starts a sum of floats at -0.0, but one of vectors starts at zero.
        fn add_up(items: _, zero: _, is_bare: bool, is_option: bool) -> _ {
            accumulate(items, if lanes(zero) == 1 { -zero } else { zero }, is_bare, is_option, |a, b| checked(a + b))
        }

        fn multiply_up(items: _, zero: _, is_bare: bool, is_option: bool) -> _ {
            accumulate(items, zero + 1, is_bare, is_option, |a, b| checked(a * b))
        }

        fn sum_from(items: _, zero: _) -> _ { items.fold(zero, |a, b| a + b) }
        fn product_from(items: _, one: _) -> _ { items.fold(one, |a, b| a * b) }

        // The items and the result are bare numbers, or each is in an `Option` or a `Result`.
        fn accumulate(items: _, mut total: _, is_bare: bool, is_option: bool, combine: _) -> _ {
            for item in items.driven(if is_bare { by_fold() } else { by_try_fold() }) {
                total = combine(total, if is_bare { item } else { item? });
            }
            if is_bare { total } else if is_option { Some(total) } else { Ok(total) }
        }

        // `a.cmp(b)` is `Greater`. For integers that is one comparison.
        fn is_above(a: &_, b: &_) -> bool { if is_integer(*a) { a > b } else { cmp(a, b).is_gt() } }
    }
}
