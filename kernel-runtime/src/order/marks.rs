//! A value for each of some disjoint ranges. An operation costs a search, and a step for each range that it meets.

use std::collections::BTreeMap;
use std::ops::Range;

pub(super) struct Marks<T> {
    /// The end and value of each range, by its start.
    ranges: BTreeMap<usize, (usize, T)>,
    /// How many ranges the last sweep left.
    swept: usize,
}

impl<T> Default for Marks<T> {
    fn default() -> Self {
        Self { ranges: BTreeMap::new(), swept: 0 }
    }
}

impl<T: Clone> Marks<T> {
    /// The values of the ranges that share a byte with this one.
    pub fn overlapping(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = &T> {
        let below_end = self.ranges.range(..if start < end { end } else { 0 }).rev();
        below_end.take_while(move |(_, (other_end, _))| *other_end > start).map(|(_, (_, value))| value)
    }

    /// Gives a range this value, in place of whatever its bytes had.
    pub fn insert(&mut self, Range { start, end }: Range<usize>, value: T) {
        if let Some(same) = self.ranges.get_mut(&start).filter(|(other_end, _)| *other_end == end) {
            same.1 = value;
        } else if start < end {
            self.split_at(start);
            self.split_at(end);
            self.ranges.extract_if(start..end, |_, _| true).for_each(drop);
            self.ranges.insert(start, (end, value));
        }
    }

    fn split_at(&mut self, at: usize) {
        if let Some((_, (end, value))) = self.ranges.range_mut(..at).next_back().filter(|(_, (end, _))| *end > at) {
            let rest = (std::mem::replace(end, at), value.clone());
            self.ranges.insert(at, rest);
        }
    }

    /// Drops the ranges whose values are not wanted, but only once their number has doubled, so that each call costs
    /// a constant on average.
    pub fn sweep(&mut self, mut is_wanted: impl FnMut(&T) -> bool) {
        if self.ranges.len() > 2 * self.swept.max(4) {
            self.ranges.retain(|_, (_, value)| is_wanted(value));
            self.swept = self.ranges.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Marks;

    #[test]
    fn ranges_hold_what_their_bytes_were_last_given() {
        let (mut random, mut marks, mut bytes) = (fastrand::Rng::with_seed(1), Marks::default(), [None; 40]);
        for value in 0..2000 {
            let [written, read] = [(); 2].map(|()| {
                let start = random.usize(..=bytes.len());
                start..(start + random.usize(..9)).min(bytes.len())
            });
            marks.insert(written.clone(), value);
            bytes[written].fill(Some(value));
            let found: BTreeSet<_> = marks.overlapping(read.clone()).collect();
            assert_eq!(found, bytes[read].iter().flatten().collect());
        }
    }

    #[test]
    fn sweeps_take_linear_time_and_leave_few_unwanted_ranges() {
        for wanted in [true, false] {
            let (rows, mut marks, mut visits) = (20_000, Marks::default(), 0);
            for row in 0..rows {
                marks.insert(row..row + 1, ());
                marks.sweep(|()| {
                    visits += 1;
                    wanted
                });
            }
            assert!(visits <= 2 * rows, "{visits}");
            assert!(if wanted { marks.ranges.len() == rows } else { marks.ranges.len() < 10 });
        }
    }
}
