//! The adapters that drop, join or hold back items. `protocol.rs` describes the methods.

use std::iter;

oxcl_macro::library! {
    impl Filter {
        fn is_plain(&self) -> bool { self.iter.is_plain() }
        fn next(&mut self) -> Option<_> { self.iter.find(&self.keep) }
        fn next_back(&mut self) -> Option<_> { self.iter.rfind(&self.keep) }
        fn walk(self, driver: _, f: _) { self.iter.walk(driver.finding(), |item| if (self.keep)(&item) { f(item); }) }
        fn walk_back(self, driver: _, f: _) { self.iter.walk_back(driver.finding(), |item| if (self.keep)(&item) { f(item); }) }
    }

    impl FilterMap {
        fn is_plain(&self) -> bool { self.iter.is_plain() }
        fn next(&mut self) -> Option<_> { self.iter.find_map(&self.f) }
        fn next_back(&mut self) -> Option<_> { (&mut self.iter).rev().find_map(&self.f) }

        fn walk(self, driver: _, f: _) {
            self.iter.walk(driver.finding(), |item| if let Some(kept) = (self.f)(item) { f(kept); })
        }

        fn walk_back(self, driver: _, f: _) {
            self.iter.walk_back(driver.finding(), |item| if let Some(kept) = (self.f)(item) { f(kept); })
        }
    }

    impl Driver {
        // What an adapter whose `next` is a `find` uses on the iterator inside.
        fn finding(&self) -> _ { Driver { folds: true, is_fold: self.is_fold } }
    }

    impl MapWhile {
        fn pull(&mut self, folds: bool) -> Option<_> { (self.f)(self.iter.pull(folds)?) }

        fn walk(self, driver: _, f: _) {
            for item in self.iter.driven(driver.breakable()) {
                let Some(mapped) = (self.f)(item) else { break };
                f(mapped);
            }
        }
    }

    impl TakeWhile {
        fn is_plain(&self) -> bool { self.iter.is_plain() }

        fn pull(&mut self, folds: bool) -> Option<_> {
            let item = if self.is_done { return None } else { self.iter.pull(folds)? };
            self.is_done = !(self.keep)(&item);
            (!self.is_done).then_some(item)
        }

        fn walk(self, driver: _, f: _) {
            if !self.is_done {
                for item in self.iter.driven(driver.breakable()) {
                    if !(self.keep)(&item) {
                        break;
                    }
                    f(item);
                }
            }
        }
    }

    impl Fuse {
        fn has_trusted_size(&self) -> bool { self.iter.has_trusted_size() }
        fn has_random_access(&self) -> bool { self.iter.has_random_access() }
        fn size(&self) -> usize { if self.is_done { 0 } else { self.iter.size() } }
        fn pull(&mut self, folds: bool) -> Option<_> { unless_done(&mut self.is_done, || self.iter.pull(folds)) }
        fn pull_back(&mut self, folds: bool) -> Option<_> { unless_done(&mut self.is_done, || self.iter.pull_back(folds)) }
        fn item_after(&mut self, n: usize) -> Option<_> { unless_done(&mut self.is_done, || self.iter.nth(n)) }
        fn item_before(&mut self, n: usize) -> Option<_> { unless_done(&mut self.is_done, || self.iter.nth_back(n)) }
        fn count_items(self) -> usize { if self.is_done { 0usize } else { self.iter.count() } }
        fn last_item(self) -> Option<_> { if self.is_done { None } else { self.iter.last() } }
        fn walk(self, driver: _, f: _) { if !self.is_done { self.iter.walk(driver, f) } }
        fn walk_back(self, driver: _, f: _) { if !self.is_done { self.iter.walk_back(driver, f) } }
    }

    // Of its two iterators, only the one that it comes to first is ever marked as done.
    impl Chain {
        fn is_plain(&self) -> bool { self.a.is_plain() && self.b.is_plain() }
        fn has_trusted_size(&self) -> bool { self.a.has_trusted_size() && self.b.has_trusted_size() }
        fn size(&self) -> usize { self.first().size().saturating_add(self.second().size()) }
        fn count_items(self) -> usize { checked(self.first().count() + self.second().count()) }
        fn first(&self) -> _ { Fuse { iter: self.a, is_done: self.a_is_done } }
        fn second(&self) -> _ { Fuse { iter: self.b, is_done: self.b_is_done } }

        fn last_item(self) -> Option<_> {
            let first = self.first().last();
            self.second().last().or(first)
        }

        fn pull(&mut self, folds: bool) -> Option<_> {
            let item = unless_done(&mut self.a_is_done, || self.a.pull(folds));
            item.or_else(|| if self.b_is_done { None } else { self.b.pull(folds) })
        }

        fn pull_back(&mut self, folds: bool) -> Option<_> {
            let item = unless_done(&mut self.b_is_done, || self.b.pull_back(folds));
            item.or_else(|| if self.a_is_done { None } else { self.a.pull_back(folds) })
        }

        fn item_after(&mut self, mut n: usize) -> Option<_> {
            let item = unless_done(&mut self.a_is_done, || {
                n = self.a.advance(n);
                if n == 0 { self.a.next() } else { None }
            });
            item.or_else(|| if self.b_is_done { None } else { self.b.nth(n) })
        }

        fn item_before(&mut self, mut n: usize) -> Option<_> {
            let item = unless_done(&mut self.b_is_done, || {
                n = self.b.advance_back(n);
                if n == 0 { self.b.next_back() } else { None }
            });
            item.or_else(|| if self.a_is_done { None } else { self.a.nth_back(n) })
        }

        fn walk(self, driver: _, f: _) {
            self.first().walk(driver, &f);
            self.second().walk(driver, &f);
        }

        fn walk_back(self, driver: _, f: _) {
            self.second().walk_back(driver, &f);
            self.first().walk_back(driver, &f);
        }
    }

    impl Cycle {
        fn pull(&mut self, folds: bool) -> Option<_> {
            self.iter.pull(folds).or_else(|| {
                self.iter = clone(&self.first);
                self.iter.pull(folds)
            })
        }
    }

    // `front` and `back` are the inner iterators that have been begun from each end.
    impl Flatten {
        fn pull(&mut self, folds: bool) -> Option<_> {
            flat_next(&mut self.front, &mut self.iter, &mut self.back, &self.open, |items| items.pull(folds))
        }

        fn pull_back(&mut self, folds: bool) -> Option<_> {
            flat_next(&mut self.back, &mut self.iter, &mut self.front, &self.open, |items| items.pull_back(folds))
        }

        fn count_items(self) -> usize {
            let mut count = 0usize;
            self.each_inner(by_fold(), |items| count = checked(count + items.count()));
            count
        }

        fn last_item(self) -> Option<_> {
            let mut last = None;
            self.each_inner(by_fold(), |items| last = items.last().or(last));
            last
        }

        fn walk(self, driver: _, f: _) { self.each_inner(driver, |items| items.walk(driver, &f)) }

        fn each_inner(self, driver: _, f: _) {
            self.front.map(&f);
            self.iter.walk(driver, |items| f((self.open)(items)));
            self.back.map(&f);
        }

        fn walk_back(self, driver: _, f: _) {
            self.back.map(|items| items.walk_back(driver, &f));
            self.iter.walk_back(driver, |items| (self.open)(items).walk_back(driver, &f));
            self.front.map(|items| items.walk_back(driver, &f));
        }
    }

    impl free {
        // `open` is the `into_iter` of an item.
        fn flattened(outer: _, open: _) -> _ { Flatten { iter: outer.fuse(), open, front: None, back: None } }

        fn unless_done(is_done: &mut bool, pull: _) -> Option<_> {
            let item = if *is_done { return None } else { pull() };
            *is_done = item.is_none();
            item
        }

        fn flat_next(near: &mut Option<_>, outer: &mut _, far: &mut Option<_>, open: _, next: _) -> Option<_> {
            loop {
                if let Some(item) = near.as_mut().and_then(&next) {
                    return Some(item);
                }
                *near = next(outer).map(open);
                if near.is_none() {
                    let item = far.as_mut().and_then(&next);
                    if item.is_none() {
                        *far = None;
                    }
                    return item;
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

        fn has_trusted_size(&self) -> bool { self.iter.has_trusted_size() }
        fn pull(&mut self, folds: bool) -> Option<_> { self.peeked.take().unwrap_or_else(|| self.iter.pull(folds)) }

        fn size(&self) -> usize {
            match &self.peeked {
                Some(None) => 0usize,
                held => self.iter.size().saturating_add(held.is_some() as usize),
            }
        }

        fn pull_back(&mut self, folds: bool) -> Option<_> {
            match &mut self.peeked {
                Some(None) => None,
                Some(held) => self.iter.pull_back(folds).or_else(|| held.take()),
                None => self.iter.pull_back(folds),
            }
        }

        fn item_after(&mut self, n: usize) -> Option<_> {
            match self.peeked.take() {
                Some(held) if held.is_none() || n == 0 => held,
                held => self.iter.nth(n - held.is_some() as usize),
            }
        }

        fn count_items(self) -> usize {
            if let Some(None) = self.peeked { 0usize } else { checked(self.peeked.is_some() as usize + self.iter.count()) }
        }

        fn last_item(self) -> Option<_> {
            if let Some(None) = self.peeked { None } else { self.iter.last().or(self.peeked.flatten()) }
        }
    }
}
