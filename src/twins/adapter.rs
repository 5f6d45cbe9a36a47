//! The adapters that keep the positions of items, and so can stay indexed. `iterator.rs` describes the methods.

oxcl_macro::library! {
    // Whether a `Map` runs the user's code.
    impl Active { fn is_inert(&self) -> bool { false } }
    impl Inert { fn is_inert(&self) -> bool { true } }

    impl Map {
        fn next(&mut self) -> Option<_> { self.iter.next().map(&self.f) }
        fn next_back(&mut self) -> Option<_> { self.iter.next_back().map(&self.f) }
        fn size(&self) -> usize { self.iter.size() }
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.kind.is_inert() && self.iter.is_inert() }
        fn at(&self, i: usize) -> _ { (self.f)(self.iter.at(i)) }
        fn advance(&mut self, count: usize) { self.iter.advance(count) }
        fn each(self, f: _) { self.iter.each(|item| f((self.f)(item))) }
        fn each_back(self, f: _) { self.iter.each_back(|item| f((self.f)(item))) }

        fn each_step(self, step: usize, f: _) {
            if self.is_inert() { self.iter.each_step(step, |item| f((self.f)(item))) } else { each_nth(self, step, f) }
        }
    }

    impl Enumerate {
        fn next(&mut self) -> Option<_> { self.iter.next().map(|item| (replace(&mut self.count, self.count + 1), item)) }
        fn next_back(&mut self) -> Option<_> { self.iter.next_back().map(|item| (self.count + self.iter.size(), item)) }
        fn size(&self) -> usize { self.iter.size() }
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn at(&self, i: usize) -> _ { (self.count + i, self.iter.at(i)) }

        fn each(self, f: _) {
            if self.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
            } else {
                let mut count = self.count;
                self.iter.each(|item| f((replace(&mut count, count + 1), item)))
            }
        }
    }

    impl Rev {
        fn next(&mut self) -> Option<_> { self.iter.next_back() }
        fn next_back(&mut self) -> Option<_> { self.iter.next() }
        fn size(&self) -> usize { self.iter.size() }
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn at(&self, i: usize) -> _ { self.iter.at_back(i) }
        fn at_back(&self, i: usize) -> _ { self.iter.at(i) }
        fn each(self, f: _) { self.iter.each_back(f) }
        fn each_back(self, f: _) { self.iter.each(f) }
    }

    impl Zip {
        fn next(&mut self) -> Option<_> { Some((self.a.next()?, self.b.next()?)) }
        fn size(&self) -> usize { min(self.a.size(), self.b.size()) }
        fn is_indexed(&self) -> bool { self.a.is_indexed() && self.b.is_indexed() }
        fn is_inert(&self) -> bool { self.a.is_inert() && self.b.is_inert() }
        fn at(&self, i: usize) -> _ { (self.a.at(i), self.b.at(i)) }

        fn next_back(&mut self) -> Option<_> {
            let size = self.size();
            for _ in size..self.a.size() { self.a.next_back(); }
            for _ in size..self.b.size() { self.b.next_back(); }
            Some((self.a.next_back()?, self.b.next_back()?))
        }

        fn each(self, f: _) {
            if self.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
            } else if self.b.is_indexed() {
                let mut a = self.a;
                for i in 0..self.b.size() {
                    let Some(item) = a.next() else { return };
                    f((item, self.b.at(i)));
                }
                // std asks the first iterator before it finds that the second has ended.
                a.next();
            } else {
                let mut b = self.b;
                for item in self.a {
                    let Some(other) = b.next() else { return };
                    f((item, other));
                }
            }
        }
    }

    impl Skip {
        fn next(&mut self) -> Option<_> { self.iter.nth(replace(&mut self.count, 0)) }
        fn next_back(&mut self) -> Option<_> { if self.size() > 0 { self.iter.next_back() } else { None } }
        fn size(&self) -> usize { self.iter.size().saturating_sub(self.count) }
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn at(&self, i: usize) -> _ { self.iter.at(self.count + i) }

        fn each(self, f: _) {
            if self.is_inert() {
                for i in self.count..self.iter.size() { f(self.iter.at(i)); }
            } else {
                let mut count = self.count;
                self.iter.each(|item| if count > 0 { count -= 1; } else { f(item); })
            }
        }

        fn each_step(self, step: usize, f: _) {
            if self.is_inert() {
                count_by(self.count, self.iter.size(), step, |i| f(self.iter.at(i)))
            } else {
                each_nth(self, step, f)
            }
        }
    }

    impl Take {
        fn is_indexed(&self) -> bool { self.iter.is_indexed() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn size(&self) -> usize { min(self.count, self.iter.size()) }
        fn at(&self, i: usize) -> _ { self.iter.at(i) }

        fn next(&mut self) -> Option<_> {
            self.count = self.count.checked_sub(1)?;
            self.iter.next()
        }

        fn next_back(&mut self) -> Option<_> {
            let beyond = self.iter.size().saturating_sub(self.count);
            self.count = self.count.checked_sub(1)?;
            self.iter.nth_back(beyond)
        }

        // The iterator inside is never asked for an item past the last that is taken.
        fn each(self, f: _) {
            if self.is_indexed() {
                for i in 0..self.size() { f(self.at(i)); }
            } else if self.count > 0 {
                let mut count = self.count;
                for item in self.iter {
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
        // How many items go by before the next.
        fn gap(&self) -> usize { if self.has_started { self.step - 1 } else { 0 } }
        fn size(&self) -> usize { self.iter.size().saturating_sub(self.gap()).div_ceil(self.step) }
        fn is_indexed(&self) -> bool { self.iter.is_inert() }
        fn is_inert(&self) -> bool { self.iter.is_inert() }
        fn at(&self, i: usize) -> _ { self.iter.at(self.gap() + i * self.step) }

        fn next(&mut self) -> Option<_> {
            let gap = self.gap();
            self.has_started = true;
            self.iter.nth(gap)
        }

        fn next_back(&mut self) -> Option<_> {
            let beyond = self.iter.size().checked_sub(self.gap())?.checked_sub(1)?;
            self.iter.nth_back(beyond % self.step)
        }

        fn each(self, f: _) {
            if !self.is_inert() {
                each_next(self, f)
            } else if is_constant(self.has_started) && !self.has_started {
                self.iter.each_step(self.step, f)
            } else {
                for i in 0..self.size() { f(self.at(i)); }
            }
        }
    }
}
