//! What loops, consumers and adapters ask of an iterator. The defaults here serve users' iterators, and each iterator of
//! the library overrides some, to become a counted loop or to do as std's does.
//!
//! std's adapters reach the iterator inside in different ways under `next`, `try_fold` and `fold`: one skips with `nth(n)`
//! and another with `nth(n - 1)`, one asks for an item too many and another does not. The user's closures and overrides
//! can tell, so the library is told which of the three it stands in for.
//!
//! | Method | Stands for |
//! |---|---|
//! | `pull(folds)`, `pull_back(folds)` | `next` and `next_back`, or with `folds` one step of `try_fold` and `try_rfold` |
//! | `walk(driver, f)`, `walk_back(driver, f)` | a whole loop |
//! | `item_after`, `item_before`, `count_items`, `last_item` | `nth`, `nth_back`, `count` and `last` |
//! | `advance`, `advance_back` | `advance_by` and `advance_back_by`; they give how many items were lacking |
//!
//! An iterator defines either `next` or `pull`. These answers must be constants:
//!
//! | Method | Means |
//! |---|---|
//! | `is_indexed` | `at(i)` for each `i` below `size()` does all that a loop over it does |
//! | `is_inert` | it is indexed and runs none of the user's code, so items can be left out or taken in any order |
//! | `is_plain` | it does the same however it is driven |
//! | `has_trusted_size`, `has_random_access` | std's `TrustedLen` and `TrustedRandomAccess`, on which std specialises |
//!
//! Where `self` is a reference, a call on it finds `Borrowed` first. `(*self).is_inert()` asks the iterator itself.

oxcl_macro::library! {
    impl Iterator {
        fn is_indexed(&self) -> bool { false }
        fn is_inert(&self) -> bool { false }
        fn is_plain(&self) -> bool { (*self).is_indexed() }
        fn has_trusted_size(&self) -> bool { false }
        fn has_random_access(&self) -> bool { false }
        fn size(&self) -> usize { self.len() }
        fn at_back(&self, i: usize) -> _ { self.at(self.size() - 1 - i) }

        fn pull(&mut self, _: bool) -> Option<_> { self.next() }
        fn pull_back(&mut self, _: bool) -> Option<_> { self.next_back() }
        fn advance(&mut self, count: usize) -> usize { discard(count, || self.pull(true)) }
        fn advance_back(&mut self, count: usize) -> usize { discard(count, || self.next_back()) }
        fn item_after(&mut self, n: usize) -> Option<_> { advance_and_pull(self, n) }

        fn item_before(&mut self, n: usize) -> Option<_> {
            if self.advance_back(n) == 0 { self.next_back() } else { None }
        }

        fn count_items(self) -> usize { if self.is_inert() { self.size() } else { count_by_fold(self) } }

        fn last_item(self) -> Option<_> {
            if self.is_inert() { (self.size() > 0).then(|| self.at_back(0usize)) } else { last_by_fold(self) }
        }

        // Lowering calls this for a `for`.
        fn each(self, f: _) { self.walk(by_next(), f) }
        fn driven(self, driver: _) -> _ { Driven { iter: self, driver } }

        fn walk(self, driver: _, f: _) {
            if self.is_indexed() { for i in 0..self.size() { f(self.at(i)); } } else { pull_each(self, driver, f) }
        }

        fn walk_back(self, driver: _, f: _) {
            if self.is_inert() { for i in 0..self.size() { f(self.at_back(i)); } } else { pull_each_back(self, driver, f) }
        }

        // Every `step`th item of one that is inert.
        fn each_step(self, step: usize, f: _) { each_nth(self, step, f) }
    }

    // A reference to an iterator must leave it where the loop stopped, so it goes item by item.
    impl Borrowed {
        fn is_indexed(&self) -> bool { false }
        fn is_inert(&self) -> bool { false }
        fn is_plain(&self) -> bool { false }
        fn has_random_access(&self) -> bool { false }
        fn count_items(self) -> usize { count_by_fold(self) }
        fn last_item(self) -> Option<_> { last_by_fold(self) }
        fn walk(self, driver: _, f: _) { pull_each(self, driver, f) }
        fn walk_back(self, driver: _, f: _) { pull_each_back(self, driver, f) }
    }

    // Lets a `for` in the library, which can `return`, stand for `fold` or `try_fold`.
    impl Driven {
        fn each(self, f: _) { self.iter.walk(self.driver, f) }
    }

    impl Driver {
        // What an adapter that may stop early uses on the iterator inside.
        fn breakable(&self) -> _ { Driver { folds: self.folds, is_fold: false } }
    }

    impl free {
        fn by_next() -> _ { Driver { folds: false, is_fold: false } }
        fn by_try_fold() -> _ { Driver { folds: true, is_fold: false } }
        fn by_fold() -> _ { Driver { folds: true, is_fold: true } }

        fn pull_each(mut items: _, driver: _, f: _) { while let Some(item) = items.pull(driver.folds) { f(item); } }

        fn pull_each_back(mut items: _, driver: _, f: _) {
            while let Some(item) = items.pull_back(driver.folds) { f(item); }
        }

        fn each_nth(items: _, step: usize, f: _) { for i in 0..items.size().div_ceil(step) { f(items.at(i * step)); } }
        fn count_by_fold(items: _) -> usize { items.fold(0usize, |count, _| count + 1) }
        fn last_by_fold(items: _) -> Option<_> { items.fold(None, |_, item| Some(item)) }

        fn advance_and_pull(items: &mut _, n: usize) -> Option<_> {
            let lacking = items.advance(n);
            if (*items).is_inert() || lacking == 0 { items.next() } else { None }
        }

        // Drops `count` items, and gives how many were lacking.
        fn discard(count: usize, pull: _) -> usize {
            for done in 0..count {
                if pull().is_none() {
                    return count - done;
                }
            }
            0usize
        }
    }
}
