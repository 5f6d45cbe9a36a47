//! The methods of slices that search and compare.

use std::cmp::Ordering;

use crate::probe::key;

oxcl_macro::library! {
    #[twins(SearchTwins)]
    impl<T> Slice for [T] {
        #[needs(T, key::PartialEq, T)]
        pub fn contains(&self, x: &T) -> bool where T: PartialEq { self.iter().any(|item| item == x) }

        #[needs(T, key::PartialEq, T)]
        pub fn starts_with(&self, start: &[T]) -> bool where T: PartialEq {
            start.len() <= len(self) && start == self.before(start.len())
        }

        #[needs(T, key::PartialEq, T)]
        pub fn ends_with(&self, end: &[T]) -> bool where T: PartialEq {
            end.len() <= len(self) && end == self.after(len(self) - end.len())
        }

        pub fn strip_prefix<P: AsRef<[T]> + ?Sized>(&self, prefix: &P) -> Option<&[T]> where T: PartialEq {
            if self.starts_with(prefix) { Some(subslice(self, prefix.len(), self.len() - prefix.len())) } else { None }
        }

        pub fn strip_suffix<P: AsRef<[T]> + ?Sized>(&self, suffix: &P) -> Option<&[T]> where T: PartialEq {
            if self.ends_with(suffix) { Some(subslice(self, 0, self.len() - suffix.len())) } else { None }
        }

        pub fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> std::slice::Split<'_, T, F> {
            Split { get: move |start, end| subslice(self, start, end - start), is_separator, start: 0usize, end: len(self), is_done: false }
        }

        pub fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belong_together: F) -> std::slice::ChunkBy<'_, T, F> {
            ChunkBy { get: move |start, end| subslice(self, start, end - start), belong_together, start: 0usize, end: len(self) }
        }

        #[needs(T, key::PartialOrd, T)]
        pub fn is_sorted(&self) -> bool where T: PartialOrd { self.is_sorted_by(|a, b| a <= b) }

        pub fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&'a self, f: F) -> bool where T: 'a {
            (1..len(self)).all(|i| f(&self[i - 1], &self[i]))
        }

        pub fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&'a self, f: F) -> bool where T: 'a {
            self.iter().map(f).is_sorted()
        }

        #[needs(T, key::Ord, ())]
        pub fn binary_search(&self, x: &T) -> Result<usize, usize> where T: Ord {
            self.binary_search_by(|item| cmp(item, x))
        }

        pub fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(&'a self, key: &B, f: F) -> Result<usize, usize>
        where T: 'a {
            self.binary_search_by(|item| cmp(&f(item), key))
        }

        // It halves as std does, so that it finds the same one among equal elements.
        pub fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, f: F) -> Result<usize, usize> where T: 'a {
            if len(self) == 0 {
                return Err(0usize);
            }
            let (mut base, mut size) = (0usize, len(self));
            while size > 1 {
                let half = size / 2;
                if f(&self[base + half]).is_le() {
                    base += half;
                }
                size -= half;
            }
            let order = f(&self[base]);
            if order.is_eq() { Ok(base) } else { Err(base + order.is_lt() as usize) }
        }

        pub fn partition_point<P: FnMut(&T) -> bool>(&self, is_before: P) -> usize {
            self.binary_search_by(|item| if is_before(item) { Less } else { Greater }).unwrap_or_else(|at| at)
        }

        // `==`, `cmp` and `partial_cmp`.
        fn equals(&self, other: &[_]) -> bool { len(self) == other.len() && (0..len(self)).all(|i| self[i] == other[i]) }

        fn total_order(&self, other: &[_]) -> Ordering {
            let orders = self.iter().zip(other).map(|(a, b)| cmp(a, b));
            orders.find(|order| order.is_ne()).unwrap_or_else(|| cmp(&len(self), &other.len()))
        }

        fn partial_order(&self, other: &[_]) -> Option<Ordering> {
            let orders = self.iter().zip(other).map(|(a, b)| partial_cmp(a, b));
            orders.find(|order| !matches!(*order, Some(Equal))).unwrap_or_else(|| partial_cmp(&len(self), &other.len()))
        }
    }

    // In both, `get(start, end)` is a part of the slice, and `start..end` is what is left of it.
    impl Split {
        fn next(&mut self) -> Option<_> {
            let (first, rest) = if self.is_done { return None } else { (self.start, (self.get)(self.start, self.end)) };
            let found = rest.iter().position(|item| (self.is_separator)(item));
            let end = first + found.unwrap_or(rest.len());
            (self.start, self.is_done) = (end + 1, found.is_none());
            Some((self.get)(first, end))
        }

        fn next_back(&mut self) -> Option<_> {
            let (end, rest) = if self.is_done { return None } else { (self.end, (self.get)(self.start, self.end)) };
            let found = rest.iter().rposition(|item| (self.is_separator)(item));
            let first = self.start + found.map_or(0usize, |at| at + 1);
            (self.end, self.is_done) = (first - 1, found.is_none());
            Some((self.get)(first, end))
        }
    }

    impl ChunkBy {
        fn last_item(self) -> Option<_> {
            let mut rest = self;
            rest.next_back()
        }

        fn next(&mut self) -> Option<_> {
            let (first, rest) = (self.start, (self.get)(self.start, self.end));
            (rest.len() > 0).then(|| {
                self.start += (1..rest.len()).find(|i| !(self.belong_together)(&rest[*i - 1], &rest[*i])).unwrap_or(rest.len());
                (self.get)(first, self.start)
            })
        }

        fn next_back(&mut self) -> Option<_> {
            let (end, rest) = (self.end, (self.get)(self.start, self.end));
            (rest.len() > 0).then(|| {
                let found = (1..rest.len()).rfind(|i| !(self.belong_together)(&rest[*i - 1], &rest[*i]));
                self.end = self.start + found.unwrap_or(0usize);
                (self.get)(self.end, end)
            })
        }
    }
}
