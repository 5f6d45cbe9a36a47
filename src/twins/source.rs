//! Iterators that have no other iterator inside.

use std::iter;

use crate::probe::{IterableOf, TypeOf, key};

oxcl_macro::library! {
    // The kinds of `Cursor`, which std treats differently in a `zip`.
    impl InSlice { fn has_random_access(&self) -> bool { true } }
    impl Owned { fn has_random_access(&self) -> bool { false } }

    // `get(i)` for each `i` in `start..end`: the iterators of arrays and slices.
    impl Cursor {
        fn is_indexed(&self) -> bool { true }
        fn is_inert(&self) -> bool { true }
        fn has_trusted_size(&self) -> bool { true }
        fn has_random_access(&self) -> bool { self.kind.has_random_access() }
        fn size(&self) -> usize { self.end - self.start }
        fn at(&self, i: usize) -> _ { (self.get)(self.start + i) }
        fn walk(self, _: _, f: _) { for i in self.start..self.end { f((self.get)(i)); } }
        fn walk_back(self, _: _, f: _) { count_down(self.start, self.end, |i| f((self.get)(i))) }
        fn each_step(self, step: usize, f: _) { count_by(self.start, self.end, step, |i| f((self.get)(i))) }

        fn advance(&mut self, count: usize) -> usize {
            let present = min(count, self.size());
            self.start += present;
            count - present
        }

        fn advance_back(&mut self, count: usize) -> usize {
            let present = min(count, self.size());
            self.end -= present;
            count - present
        }

        fn next(&mut self) -> Option<_> {
            (self.start < self.end).then(|| (self.get)(replace(&mut self.start, self.start + 1)))
        }

        fn next_back(&mut self) -> Option<_> {
            (self.start < self.end).then(|| {
                self.end -= 1;
                (self.get)(self.end)
            })
        }
    }

    impl AtMostOne {
        fn is_plain(&self) -> bool { true }
        fn has_trusted_size(&self) -> bool { true }
        fn size(&self) -> usize { self.item.is_some() as usize }
        fn next(&mut self) -> Option<_> { self.item.take() }
        fn next_back(&mut self) -> Option<_> { self.item.take() }
        fn walk(self, _: _, f: _) { self.item.map(f); }
        fn walk_back(self, _: _, f: _) { self.item.map(f); }
    }

    // The items that a closure gives.
    impl Generated {
        fn is_plain(&self) -> bool { true }
        fn next(&mut self) -> Option<_> { (self.generate)() }
    }

    impl RepeatWith {
        fn is_plain(&self) -> bool { true }
        fn has_trusted_size(&self) -> bool { true }
        fn size(&self) -> usize { greatest(0usize) }
        fn next(&mut self) -> Option<_> { Some((self.f)()) }
    }

    impl Repeat {
        fn has_trusted_size(&self) -> bool { true }
        fn size(&self) -> usize { greatest(0usize) }
        fn next(&mut self) -> Option<_> { Some(clone(&self.item)) }
        fn next_back(&mut self) -> Option<_> { self.next() }
        fn advance(&mut self, _: usize) -> usize { 0usize }
        fn advance_back(&mut self, _: usize) -> usize { 0usize }
        fn count_items(self) -> usize { panic!("iterator is infinite") }
        fn last_item(self) -> Option<_> { panic!("iterator is infinite") }
    }

    // The last item is the one that it was given, and the others are clones.
    impl RepeatN {
        fn has_trusted_size(&self) -> bool { true }
        fn size(&self) -> usize { self.count }
        fn next_back(&mut self) -> Option<_> { self.next() }
        fn advance(&mut self, count: usize) -> usize { count.saturating_sub(replace(&mut self.count, self.count.saturating_sub(count))) }
        fn advance_back(&mut self, count: usize) -> usize { self.advance(count) }
        fn count_items(self) -> usize { self.count }
        fn last_item(self) -> Option<_> { (self.count > 0).then_some(self.item) }

        fn next(&mut self) -> Option<_> {
            self.count = self.count.checked_sub(1)?;
            Some(if self.count == 0 { self.item } else { clone(&self.item) })
        }
    }

    impl free {
        pub fn empty<T>() -> iter::Empty<T> { AtMostOne { item: None } }
        pub fn once<T>(item: T) -> iter::Once<T> { AtMostOne { item: Some(item) } }
        #[needs(T, key::Clone, ())]
        pub fn repeat<T: Clone>(item: T) -> iter::Repeat<T> { Repeat { item } }
        pub fn repeat_with<T, F: FnMut() -> T>(f: F) -> iter::RepeatWith<F> { RepeatWith { f } }
        pub fn iter_from_fn<T, F: FnMut() -> Option<T>>(f: F) -> iter::FromFn<F> { Generated { generate: f } }

        #[given(IterableOf<A, B>)]
        pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> iter::Zip<A::IntoIter, B::IntoIter> {
            first_into_iter(a).zip(into_iter(b))
        }

        #[given(IterableOf<A, B>)]
        pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(a: A, b: B) -> iter::Chain<A::IntoIter, B::IntoIter> {
            first_into_iter(a).chain(into_iter(b))
        }

        #[given(TypeOf<T>)]
        #[needs(T, key::Clone, ())]
        pub fn repeat_n<T: Clone>(item: T, count: usize) -> iter::RepeatN<T> {
            if given_is_number() { Cursor { kind: Owned {}, start: 0, end: count, get: move |_| item } } else { RepeatN { item, count } }
        }

        pub fn successors<T, F: FnMut(&T) -> Option<T>>(mut first: Option<T>, f: F) -> iter::Successors<T, F> {
            Generated {
                generate: move || {
                    let item = first?;
                    first = f(&item);
                    Some(item)
                },
            }
        }
    }
}
