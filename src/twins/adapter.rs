//! The adapters that keep the positions of items, and so can stay indexed. `protocol.rs` describes the methods.

oxcl_macro::library! {
    // The kinds of `Map`: whether each runs none of the user's code, passes `nth` and its kin on, and has std's traits.
    impl Mapping {
        fn is_inert(&self) -> bool { false }
        fn forwards(&self) -> bool { false }
        fn is_specialised(&self) -> bool { true }
    }

    impl Inspecting {
        fn is_inert(&self) -> bool { false }
        fn forwards(&self) -> bool { false }
        fn is_specialised(&self) -> bool { false }
    }

    impl Copying {
        fn is_inert(&self) -> bool { true }
        fn forwards(&self) -> bool { true }
        fn is_specialised(&self) -> bool { true }
    }

    impl CloningNumbers {
        fn is_inert(&self) -> bool { true }
        fn forwards(&self) -> bool { false }
        fn is_specialised(&self) -> bool { true }
    }

    impl Map {
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.kind.is_inert() && self.iter.is_inert() }
        fn is_plain(&self) -> bool { self.iter.is_plain() }
        fn has_trusted_size(&self) -> bool { self.kind.is_specialised() && self.iter.has_trusted_size() }
        fn has_random_access(&self) -> bool { self.kind.is_specialised() && self.iter.has_random_access() }
        fn forwards(&self) -> bool { self.kind.forwards() || (*self).is_inert() }
        fn size(&self) -> usize { self.iter.size() }
        fn at(&self, i: usize) -> _ { (self.f)(self.iter.at(i)) }
        fn pull(&mut self, folds: bool) -> Option<_> { self.iter.pull(folds).map(&self.f) }
        fn pull_back(&mut self, folds: bool) -> Option<_> { self.iter.pull_back(folds).map(&self.f) }
        fn count_items(self) -> usize { if self.forwards() { self.iter.count() } else { count_by_fold(self) } }
        fn last_item(self) -> Option<_> { if self.forwards() { self.iter.last().map(&self.f) } else { last_by_fold(self) } }
        fn walk(self, driver: _, f: _) { self.iter.walk(driver, |item| f((self.f)(item))) }
        fn walk_back(self, driver: _, f: _) { self.iter.walk_back(driver, |item| f((self.f)(item))) }
        fn each_step(self, step: usize, f: _) { self.iter.each_step(step, |item| f((self.f)(item))) }

        fn advance(&mut self, count: usize) -> usize {
            if self.forwards() { self.iter.advance(count) } else { discard(count, || self.pull(true)) }
        }

        fn advance_back(&mut self, count: usize) -> usize {
            if self.forwards() { self.iter.advance_back(count) } else { discard(count, || self.next_back()) }
        }

        fn item_after(&mut self, n: usize) -> Option<_> {
            if self.forwards() { self.iter.nth(n).map(&self.f) } else { advance_and_pull(self, n) }
        }
    }

    impl Enumerate {
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn is_plain(&self) -> bool { self.iter.is_plain() }
        fn has_trusted_size(&self) -> bool { self.iter.has_trusted_size() }
        fn has_random_access(&self) -> bool { self.iter.has_random_access() }
        fn size(&self) -> usize { self.iter.size() }
        fn at(&self, i: usize) -> _ { (self.count + i, self.iter.at(i)) }
        fn pull(&mut self, folds: bool) -> Option<_> { self.iter.pull(folds).map(|item| self.numbered(0usize, item)) }
        fn item_after(&mut self, n: usize) -> Option<_> { self.iter.nth(n).map(|item| self.numbered(n, item)) }
        fn pull_back(&mut self, folds: bool) -> Option<_> { self.iter.pull_back(folds).map(|item| self.numbered_last(item)) }
        fn item_before(&mut self, n: usize) -> Option<_> { self.iter.nth_back(n).map(|item| self.numbered_last(item)) }
        fn advance_back(&mut self, count: usize) -> usize { self.iter.advance_back(count) }
        fn count_items(self) -> usize { self.iter.count() }
        fn numbered_last(&self, item: _) -> _ { (self.count + self.iter.size(), item) }

        fn numbered(&mut self, skipped: usize, item: _) -> _ {
            self.count += skipped + 1;
            (self.count - 1, item)
        }

        fn advance(&mut self, count: usize) -> usize {
            let lacking = self.iter.advance(count);
            self.count += count - lacking;
            lacking
        }

        fn walk(self, driver: _, f: _) {
            if self.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
            } else {
                let mut count = self.count;
                self.iter.walk(driver, |item| f((replace(&mut count, count + 1), item)))
            }
        }
    }

    impl Rev {
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn has_trusted_size(&self) -> bool { self.iter.has_trusted_size() }
        fn size(&self) -> usize { self.iter.size() }
        fn at(&self, i: usize) -> _ { self.iter.at_back(i) }
        fn at_back(&self, i: usize) -> _ { self.iter.at(i) }
        fn pull(&mut self, folds: bool) -> Option<_> { self.iter.pull_back(folds) }
        fn pull_back(&mut self, folds: bool) -> Option<_> { self.iter.pull(folds) }
        fn item_after(&mut self, n: usize) -> Option<_> { self.iter.nth_back(n) }
        fn item_before(&mut self, n: usize) -> Option<_> { self.iter.nth(n) }
        fn advance(&mut self, count: usize) -> usize { self.iter.advance_back(count) }
        fn advance_back(&mut self, count: usize) -> usize { self.iter.advance(count) }
        fn walk(self, driver: _, f: _) { self.iter.walk_back(driver, f) }
        fn walk_back(self, driver: _, f: _) { self.iter.walk(driver, f) }
    }

    // std asks `a` for an item before it finds that `b` has ended, unless it has counted the pairs beforehand.
    impl Zip {
        fn is_inert(&self) -> bool { self.a.is_inert() && self.b.is_inert() }
        fn has_trusted_size(&self) -> bool { self.a.has_trusted_size() && self.b.has_trusted_size() }
        fn has_random_access(&self) -> bool { self.a.has_random_access() && self.b.has_random_access() }
        fn size(&self) -> usize { min(self.a.size(), self.b.size()) }
        fn at(&self, i: usize) -> _ { (self.a.at(i), self.b.at(i)) }
        fn is_known_empty(&self) -> bool { (*self).has_random_access() && !(*self).is_inert() && self.size() == 0 }
        fn pull(&mut self, _: bool) -> Option<_> { if self.is_known_empty() { None } else { Some((self.a.next()?, self.b.next()?)) } }

        fn is_indexed(&self) -> bool {
            self.a.is_indexed() && self.b.is_indexed() && (self.a.is_inert() || (*self).has_random_access())
        }

        fn pull_back(&mut self, _: bool) -> Option<_> {
            if self.is_known_empty() {
                return None;
            }
            let size = self.size();
            for _ in size..self.a.size() { self.a.next_back(); }
            for _ in size..self.b.size() { self.b.next_back(); }
            self.a.next_back().zip(self.b.next_back())
        }

        fn walk(self, driver: _, f: _) {
            let is_counted = self.has_random_access() || (driver.is_fold && self.has_trusted_size());
            if self.a.is_indexed() && self.b.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
                if !is_counted && !self.a.is_inert() && self.a.size() > self.b.size() {
                    self.a.at(self.b.size());
                }
            } else if self.b.is_indexed() {
                let (mut a, size) = (self.a, if is_counted { self.size() } else { self.b.size() });
                for i in 0..size {
                    let Some(item) = a.next() else { return };
                    f((item, self.b.at(i)));
                }
                if !is_counted {
                    a.next();
                }
            } else if is_counted && !self.a.is_inert() {
                let (mut pairs, size) = (self, self.size());
                for _ in 0..size { pairs.a.next().zip(pairs.b.next()).map(&f); }
            } else {
                let mut b = self.b;
                for item in self.a {
                    let Some(other) = b.next() else { return };
                    f((item, other));
                }
            }
        }
    }
}
