//! The adapters that drop, join or hold back items. `iterator.rs` describes the methods.

use std::iter;

oxcl_macro::library! {
    impl Filter {
        fn next(&mut self) -> Option<_> { self.iter.find(&self.keep) }
        fn next_back(&mut self) -> Option<_> { self.iter.rfind(&self.keep) }
        fn each(self, f: _) { self.iter.each(|item| if (self.keep)(&item) { f(item); }) }
        fn each_back(self, f: _) { self.iter.each_back(|item| if (self.keep)(&item) { f(item); }) }
    }

    impl FilterMap {
        fn next(&mut self) -> Option<_> { self.iter.find_map(&self.f) }
        fn next_back(&mut self) -> Option<_> { (&mut self.iter).rev().find_map(&self.f) }
        fn each(self, f: _) { self.iter.each(|item| if let Some(kept) = (self.f)(item) { f(kept); }) }
        fn each_back(self, f: _) { self.iter.each_back(|item| if let Some(kept) = (self.f)(item) { f(kept); }) }
    }

    impl MapWhile {
        fn next(&mut self) -> Option<_> { (self.f)(self.iter.next()?) }

        fn each(self, f: _) {
            for item in self.iter {
                let Some(mapped) = (self.f)(item) else { break };
                f(mapped);
            }
        }
    }

    impl TakeWhile {
        fn next(&mut self) -> Option<_> {
            let item = if self.is_done { return None } else { self.iter.next()? };
            self.is_done = !(self.keep)(&item);
            (!self.is_done).then_some(item)
        }

        fn each(self, f: _) {
            if !self.is_done {
                for item in self.iter {
                    if !(self.keep)(&item) {
                        break;
                    }
                    f(item);
                }
            }
        }
    }

    impl Fuse {
        fn next(&mut self) -> Option<_> { self.pull(|| self.iter.next()) }
        fn next_back(&mut self) -> Option<_> { self.pull(|| self.iter.next_back()) }
        fn size(&self) -> usize { if self.is_done { 0 } else { self.iter.size() } }
        fn each(self, f: _) { if !self.is_done { self.iter.each(f) } }
        fn each_back(self, f: _) { if !self.is_done { self.iter.each_back(f) } }

        fn pull(&mut self, next: _) -> Option<_> {
            let item = if self.is_done { return None } else { next() };
            self.is_done = item.is_none();
            item
        }
    }

    impl Chain {
        fn next(&mut self) -> Option<_> { self.a.next().or_else(|| self.b.next()) }
        fn next_back(&mut self) -> Option<_> { self.b.next_back().or_else(|| self.a.next_back()) }

        fn each(self, f: _) {
            self.a.each(&f);
            self.b.each(&f);
        }

        fn each_back(self, f: _) {
            self.b.each_back(&f);
            self.a.each_back(&f);
        }
    }

    impl Cycle {
        fn next(&mut self) -> Option<_> {
            self.iter.next().or_else(|| {
                self.iter = clone(&self.first);
                self.iter.next()
            })
        }
    }

    // `front` and `back` are the inner iterators that have been begun from each end.
    impl Flatten {
        fn next(&mut self) -> Option<_> {
            flat_next(&mut self.front, &mut self.iter, &mut self.back, |items| items.next())
        }

        fn next_back(&mut self) -> Option<_> {
            flat_next(&mut self.back, &mut self.iter, &mut self.front, |items| items.next_back())
        }

        fn each(self, f: _) {
            self.front.map(|items| items.each(&f));
            self.iter.each(|items| into_iter(items).each(&f));
            self.back.map(|items| items.each(&f));
        }

        fn each_back(self, f: _) {
            self.back.map(|items| items.each_back(&f));
            self.iter.each_back(|items| into_iter(items).each_back(&f));
            self.front.map(|items| items.each_back(&f));
        }
    }

    impl free {
        fn flat_next(near: &mut Option<_>, outer: &mut _, far: &mut Option<_>, next: _) -> Option<_> {
            loop {
                if let Some(item) = near.as_mut().and_then(&next) {
                    return Some(item);
                }
                *near = next(outer).map(|items| into_iter(items));
                if near.is_none() {
                    return far.as_mut().and_then(&next);
                }
            }
        }
    }

    impl<I: Iterator> Peekable for iter::Peekable<I> {
        pub fn peek(&mut self) -> Option<&I::Item> { self.peeked.get_or_insert_with(|| self.iter.next()).as_ref() }
        pub fn peek_mut(&mut self) -> Option<&mut I::Item> { self.peek() }

        pub fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
            if self.peek().is_some_and(test) { self.next() } else { None }
        }

        pub fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item> where I::Item: PartialEq<T> {
            self.next_if(|item| item == expected)
        }

        fn next(&mut self) -> Option<_> { self.peeked.take().unwrap_or_else(|| self.iter.next()) }

        fn size(&self) -> usize {
            match &self.peeked {
                Some(None) => 0usize,
                held => held.is_some() as usize + self.iter.size(),
            }
        }

        fn next_back(&mut self) -> Option<_> {
            match &mut self.peeked {
                Some(None) => None,
                Some(held) => self.iter.next_back().or_else(|| held.take()),
                None => self.iter.next_back(),
            }
        }
    }
}
