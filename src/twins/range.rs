//! Ranges: as iterators, as indices and as sets.

use std::ops;

oxcl_macro::library! {
    impl<T: PartialOrd> Range for ops::Range<T> {
        pub fn contains(&self, item: &T) -> bool { self.start <= *item && *item < self.end }
        pub fn is_empty(&self) -> bool { !(self.start < self.end) }

        // The start, the end, and whether the end is included. As an index, an exhausted range has others.
        fn bounds(&self, _: usize, _: bool) -> _ { (self.start, self.end, false) }

        fn next(&mut self) -> Option<_> { (self.start < self.end).then(|| replace(&mut self.start, successor(self.start))) }

        fn next_back(&mut self) -> Option<_> {
            (self.start < self.end).then(|| {
                self.end = predecessor(self.end);
                self.end
            })
        }

        fn size(&self) -> usize { distance(self.start, self.end) }
        fn is_indexed(&self) -> bool { !is_stepped(self.start) }
        fn is_inert(&self) -> bool { !is_stepped(self.start) }
        fn has_trusted_size(&self) -> bool { !is_stepped(self.start) }
        fn has_random_access(&self) -> bool { !is_stepped(self.start) }
        fn at(&self, i: usize) -> _ { self.start + like(i, self.start) }
        fn at_back(&self, i: usize) -> _ { self.end - 1 - like(i, self.end) }

        fn advance(&mut self, count: usize) -> usize {
            if is_stepped(self.start) {
                return discard(count, || self.next());
            }
            let present = min(count, self.size());
            self.start = self.at(present);
            count - present
        }

        fn advance_back(&mut self, count: usize) -> usize {
            if is_stepped(self.start) {
                return discard(count, || self.next_back());
            }
            let present = min(count, self.size());
            self.end -= like(present, self.end);
            count - present
        }

        fn walk(self, driver: _, f: _) {
            if is_stepped(self.start) { pull_each(self, driver, f) } else { for i in self.start..self.end { f(i); } }
        }

        fn walk_back(self, driver: _, f: _) {
            if is_stepped(self.start) { pull_each_back(self, driver, f) } else { count_down(self.start, self.end, f) }
        }

        // A step past the type's range takes only the first item, as its greatest value does if it has no sign.
        fn each_step(self, step: usize, f: _) {
            let greatest = greatest(self.start) as usize;
            if !is_signed(self.start) || is_constant(step) && step <= greatest {
                count_by(self.start, self.end, like(min(step, greatest), self.start), f)
            } else {
                each_nth(self, step, f)
            }
        }
    }

    impl<T: PartialOrd> RangeInclusive for ops::RangeInclusive<T> {
        pub fn is_empty(&self) -> bool { self.exhausted || !(self.start <= self.end) }
        pub fn start(&self) -> &T { &self.start }
        pub fn end(&self) -> &T { &self.end }

        pub fn contains(&self, item: &T) -> bool {
            self.start <= *item && if self.exhausted { *item < self.end } else { *item <= self.end }
        }

        fn bounds(&self, len: usize, as_index: bool) -> _ {
            if !as_index {
                return (self.start, self.end, !self.exhausted);
            }
            (if self.exhausted && self.end < len { self.end + 1 } else { self.start }, self.end, true)
        }

        fn next(&mut self) -> Option<_> {
            (!self.is_empty()).then(|| {
                self.exhausted = self.start == self.end;
                replace(&mut self.start, if self.exhausted { self.start } else { successor(self.start) })
            })
        }

        fn next_back(&mut self) -> Option<_> {
            (!self.is_empty()).then(|| {
                self.exhausted = self.start == self.end;
                replace(&mut self.end, if self.exhausted { self.end } else { predecessor(self.end) })
            })
        }

        // No loop comes to the last of 2^64 items, from either end.
        fn size(&self) -> usize {
            let steps = unsigned(self.end - self.start) as usize;
            if self.is_empty() { 0 } else if bits(self.end) == 64 { steps.saturating_add(1) } else { steps + 1 }
        }

        fn is_indexed(&self) -> bool { !is_stepped(self.start) }
        fn is_inert(&self) -> bool { !is_stepped(self.start) }
        fn has_trusted_size(&self) -> bool { !is_stepped(self.start) }
        fn at(&self, i: usize) -> _ { self.start + like(i, self.start) }
        fn at_back(&self, i: usize) -> _ { self.end - like(i, self.end) }

        fn count_items(self) -> usize {
            if is_stepped(self.start) {
                return count_by_fold(self);
            }
            assert!(self.is_empty() || sum_fits(unsigned(self.end - self.start) as usize, 1), "count overflowed usize");
            self.size()
        }

        fn advance(&mut self, count: usize) -> usize {
            if is_stepped(self.start) {
                return discard(count, || self.next());
            }
            if self.is_empty() {
                return count;
            }
            let lacking = self.pass(count);
            self.start = if self.exhausted { self.end } else { self.at(count) };
            lacking
        }

        fn advance_back(&mut self, count: usize) -> usize {
            if is_stepped(self.start) {
                return discard(count, || self.next_back());
            }
            if self.is_empty() {
                return count;
            }
            let lacking = self.pass(count);
            self.end = if self.exhausted { self.start } else { self.at_back(count) };
            lacking
        }

        // Notes whether `count` items are all that there are, and gives how many are lacking.
        fn pass(&mut self, count: usize) -> usize {
            let steps = unsigned(self.end - self.start) as usize;
            self.exhausted = count > steps;
            count.saturating_sub(steps).saturating_sub(1)
        }

        fn walk(self, driver: _, f: _) {
            if is_stepped(self.start) {
                pull_each(self, driver, f)
            } else if !self.exhausted {
                for i in self.start..=self.end { f(i); }
            }
        }
    }

    impl<T: PartialOrd> RangeFrom for ops::RangeFrom<T> {
        pub fn contains(&self, item: &T) -> bool { self.start <= *item }
        fn bounds(&self, len: usize, _: bool) -> _ { (self.start, len, false) }
        fn is_plain(&self) -> bool { true }
        fn has_trusted_size(&self) -> bool { true }
        fn size(&self) -> usize { greatest(0usize) }

        fn item_after(&mut self, n: usize) -> Option<_> {
            if is_stepped(self.start) {
                return advance_and_pull(self, n);
            }
            assert!(!overflow_checks() || n <= distance(self.start, greatest(self.start)), "attempt to add with overflow");
            self.start += like(n, self.start);
            self.next()
        }

        fn next(&mut self) -> Option<_> {
            let following = if is_char(self.start) { successor(self.start) } else { checked(self.start + 1) };
            assert!(!is_char(following) || following <= 0x10ffff, "overflow in `Step::forward`");
            Some(replace(&mut self.start, following))
        }
    }

    impl<T: PartialOrd> RangeTo for ops::RangeTo<T> {
        pub fn contains(&self, item: &T) -> bool { *item < self.end }
        fn bounds(&self, _: usize, _: bool) -> _ { (0usize, self.end, false) }
    }

    impl<T: PartialOrd> RangeToInclusive for ops::RangeToInclusive<T> {
        pub fn contains(&self, item: &T) -> bool { *item <= self.end }
        fn bounds(&self, _: usize, _: bool) -> _ { (0usize, self.end, true) }
    }

    impl RangeFull {
        fn bounds(&self, len: usize, _: bool) -> _ { (0usize, len, false) }
    }

    impl free {
        // Whether no counted loop can stand for a range of these. No `char` is a surrogate, so a range of them has a gap.
        fn is_stepped(x: _) -> bool { is_char(x) || bits(x) > 64 }
        fn successor(x: _) -> _ { if is_char(x) && x == 0xd7ff { '\u{e000}' } else { x + 1 } }
        fn predecessor(x: _) -> _ { if is_char(x) && x == 0xe000 { '\u{d7ff}' } else { x - 1 } }

        // How many of `start..end` there are.
        fn distance(start: _, end: _) -> usize {
            if is_constant(start) && start == 0 && !is_signed(start) { end as usize } else { unsigned(max(start, end) - start) as usize }
        }
    }
}
