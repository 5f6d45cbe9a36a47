//! The adapters that leave out items by their positions. `protocol.rs` describes the methods.

oxcl_macro::library! {
    impl Skip {
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn is_plain(&self) -> bool { self.iter.is_plain() }
        fn has_trusted_size(&self) -> bool { self.iter.has_random_access() }
        fn has_random_access(&self) -> bool { self.iter.has_random_access() }
        fn size(&self) -> usize { self.iter.size().saturating_sub(self.count) }
        fn at(&self, i: usize) -> _ { self.iter.at(self.count + i) }
        fn pull_back(&mut self, folds: bool) -> Option<_> { if self.size() > 0 { self.iter.pull_back(folds) } else { None } }
        fn each_step(self, step: usize, f: _) { count_by(self.count, self.iter.size(), step, |i| f(self.iter.at(i))) }

        // Drops what is to be skipped. It is false if the iterator ends first.
        fn catch_up(&mut self) -> bool {
            let count = replace(&mut self.count, 0);
            count == 0 || self.iter.nth(count - 1).is_some()
        }

        fn pull(&mut self, folds: bool) -> Option<_> {
            if self.iter.is_plain() || (!folds && self.count > 0) {
                self.iter.nth(replace(&mut self.count, 0))
            } else if self.catch_up() {
                self.iter.pull(folds)
            } else {
                None
            }
        }

        fn item_after(&mut self, n: usize) -> Option<_> {
            if !sum_fits(self.count, n) && !self.catch_up() {
                return None;
            }
            self.iter.nth(replace(&mut self.count, 0) + n)
        }

        fn item_before(&mut self, n: usize) -> Option<_> {
            let size = self.size();
            let item = if size > 0 { self.iter.nth_back(min(n, size - 1)) } else { None };
            if n < size { item } else { None }
        }

        fn advance(&mut self, count: usize) -> usize {
            min(count, self.iter.advance(replace(&mut self.count, 0).saturating_add(count)))
        }

        fn advance_back(&mut self, count: usize) -> usize {
            let present = min(count, self.size());
            self.iter.advance_back(present);
            count - present
        }

        fn count_items(self) -> usize {
            let mut rest = self;
            if self.is_inert() { self.size() } else if rest.catch_up() { rest.iter.count() } else { 0usize }
        }

        fn last_item(self) -> Option<_> {
            let mut rest = self;
            if rest.catch_up() { rest.iter.last() } else { None }
        }

        fn walk(self, driver: _, f: _) {
            if self.is_inert() {
                for i in self.count..self.iter.size() { f(self.iter.at(i)); }
            } else if self.is_plain() {
                let mut count = self.count;
                self.iter.walk(driver, |item| if count > 0 { count -= 1; } else { f(item); })
            } else if driver.folds {
                let mut rest = self;
                if rest.catch_up() { rest.iter.walk(driver, f) }
            } else {
                pull_each(self, driver, f)
            }
        }
    }

    impl Take {
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn has_trusted_size(&self) -> bool { self.iter.has_trusted_size() }
        fn size(&self) -> usize { min(self.count, self.iter.size()) }
        fn at(&self, i: usize) -> _ { self.iter.at(i) }

        fn pull(&mut self, folds: bool) -> Option<_> {
            let left = self.count.checked_sub(1)?;
            let item = self.iter.pull(folds);
            if !folds || item.is_some() {
                self.count = left;
            }
            item
        }

        fn item_after(&mut self, n: usize) -> Option<_> {
            let last = self.count.checked_sub(1)?;
            self.count = last.saturating_sub(n);
            let item = self.iter.nth(min(n, last));
            if n <= last { item } else { None }
        }

        fn advance(&mut self, count: usize) -> usize {
            let wanted = min(count, self.count);
            let advanced = wanted - self.iter.advance(wanted);
            self.count -= advanced;
            count - advanced
        }

        fn pull_back(&mut self, folds: bool) -> Option<_> {
            let (left, beyond) = (self.count.checked_sub(1)?, self.iter.size().saturating_sub(self.count));
            if !folds {
                self.count = left;
                return self.iter.nth_back(beyond);
            }
            if beyond > 0 {
                self.iter.nth_back(beyond - 1)?;
            }
            self.iter.pull_back(true)
        }

        fn item_before(&mut self, n: usize) -> Option<_> {
            let (size, is_inside) = (self.iter.size(), n < self.count);
            let gap = if is_inside { size.saturating_sub(self.count) + n } else { size.checked_sub(1)? };
            self.count -= if is_inside { n + 1 } else { 0 };
            let item = self.iter.nth_back(gap);
            if is_inside { item } else { None }
        }

        // The iterator inside is never asked for an item past the last that is taken.
        fn walk(self, driver: _, f: _) {
            if self.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
            } else if (if driver.is_fold && self.iter.has_random_access() { self.size() } else { self.count }) > 0 {
                let mut count = self.count;
                for item in self.iter.driven(driver.breakable()) {
                    f(item);
                    count -= 1;
                    if count == 0 {
                        break;
                    }
                }
            }
        }
    }

    impl StepBy {
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn has_trusted_size(&self) -> bool { self.iter.has_random_access() }
        fn size(&self) -> usize { self.iter.size().saturating_sub(self.gap()).div_ceil(self.step) }
        fn at(&self, i: usize) -> _ { self.iter.at(self.gap() + i * self.step) }
        fn pull_back(&mut self, _: bool) -> Option<_> { self.iter.nth_back(self.gap_back()) }

        // How many items go by before the next.
        fn gap(&self) -> usize { if self.has_started { self.step - 1 } else { 0 } }

        fn gap_back(&self) -> usize {
            let rest = self.iter.size() % self.step;
            if self.has_started { rest } else if rest == 0 { self.step - 1 } else { rest - 1 }
        }

        fn pull(&mut self, folds: bool) -> Option<_> {
            let (gap, has_started) = (self.gap(), replace(&mut self.has_started, true));
            if folds && !self.iter.is_plain() && !has_started { self.iter.next() } else { self.iter.nth(gap) }
        }

        fn item_after(&mut self, n: usize) -> Option<_> {
            let has_started = replace(&mut self.has_started, true);
            if !has_started {
                let first = self.iter.next();
                if n == 0 {
                    return first;
                }
            }
            self.iter.nth((n - !has_started as usize).saturating_mul(self.step).saturating_add(self.step - 1))
        }

        fn item_before(&mut self, n: usize) -> Option<_> {
            self.iter.nth_back(n.saturating_mul(self.step).saturating_add(self.gap_back()))
        }

        fn walk(self, driver: _, f: _) {
            if !self.is_inert() {
                pull_each(self, driver, f)
            } else if is_constant(self.has_started) && !self.has_started {
                self.iter.each_step(self.step, f)
            } else {
                for i in 0..self.size() { f(self.at(i)); }
            }
        }
    }
}
