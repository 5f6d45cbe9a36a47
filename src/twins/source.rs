//! Iterators that have no other iterator inside.

use std::iter;

oxcl_macro::library! {
    // `get(i)` for each `i` in `start..end`: the iterators of arrays and slices.
    impl Cursor {
        fn size(&self) -> usize { self.end - self.start }
        fn is_indexed(&self) -> bool { true }
        fn is_inert(&self) -> bool { true }
        fn at(&self, i: usize) -> _ { (self.get)(self.start + i) }
        fn advance(&mut self, count: usize) { self.start += min(count, self.size()); }
        fn each(self, f: _) { for i in self.start..self.end { f((self.get)(i)); } }
        fn each_back(self, f: _) { count_down(self.start, self.end, |i| f((self.get)(i))) }
        fn each_step(self, step: usize, f: _) { count_by(self.start, self.end, step, |i| f((self.get)(i))) }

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
        fn size(&self) -> usize { self.item.is_some() as usize }
        fn next(&mut self) -> Option<_> { self.item.take() }
        fn next_back(&mut self) -> Option<_> { self.item.take() }
        fn each(self, f: _) { self.item.map(f); }
        fn each_back(self, f: _) { self.item.map(f); }
    }

    // The items that a closure gives.
    impl Generated {
        fn next(&mut self) -> Option<_> { (self.generate)() }
    }

    impl free {
        pub fn empty<T>() -> iter::Empty<T> { AtMostOne { item: None } }
        pub fn once<T>(item: T) -> iter::Once<T> { AtMostOne { item: Some(item) } }
        pub fn repeat<T: Clone>(item: T) -> iter::Repeat<T> { repeat_with(move || clone(&item)) }
        pub fn repeat_with<T, F: FnMut() -> T>(f: F) -> iter::RepeatWith<F> { Generated { generate: move || Some(f()) } }
        pub fn iter_from_fn<T, F: FnMut() -> Option<T>>(f: F) -> iter::FromFn<F> { Generated { generate: f } }
        pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> iter::Zip<A::IntoIter, B::IntoIter> { into_iter(a).zip(b) }

        pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(a: A, b: B) -> iter::Chain<A::IntoIter, B::IntoIter> {
            into_iter(a).chain(b)
        }

        pub fn repeat_n<T: Clone>(item: T, count: usize) -> iter::RepeatN<T> {
            Cursor { start: 0, end: count, get: move |_| clone(&item) }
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
