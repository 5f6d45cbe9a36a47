//! A value for each of some disjoint ranges. A change costs a search, and a step for each range that it replaces.
//!
//! A query that meets many ranges gets *summaries* in their place. Each stands for the ranges that start in an aligned
//! block of a power of two bytes, and is kept until one of those changes, so a query takes a logarithmic number.

use std::collections::BTreeMap;
use std::ops::Range;

/// So many ranges need no summary.
const FEW: usize = 8;

/// The logarithm of a block's size, and its number among those of that size.
type Block = (u32, usize);

/// Makes one value that stands for several, unless none of them matters.
pub(super) type Join<'a, T> = &'a dyn Fn(Vec<T>) -> Option<T>;

pub(super) struct Marks<T> {
    /// The end and value of each range, by its start.
    ranges: BTreeMap<usize, (usize, T)>,
    summaries: BTreeMap<Block, Option<T>>,
    /// How many ranges the last sweep left.
    swept: usize,
}

impl<T> Default for Marks<T> {
    fn default() -> Self {
        Self { ranges: BTreeMap::new(), summaries: BTreeMap::new(), swept: 0 }
    }
}

impl<T: Clone> Marks<T> {
    /// Shows values that between them stand for the ranges that share a byte with this one.
    pub fn overlapping(&mut self, range: Range<usize>, join: Join<'_, T>, show: &mut dyn FnMut(&T)) {
        if range.is_empty() || self.ranges.is_empty() {
            return;
        }
        let before = self.ranges.range(..range.start).next_back();
        before.filter(|(_, (end, _))| *end > range.start).inspect(|(_, (_, value))| show(value));
        self.starting_in(&range, (range.end.next_power_of_two().ilog2(), 0), join, show);
    }

    /// The same for the ranges that start in both `range` and `block`.
    fn starting_in(&mut self, range: &Range<usize>, block: Block, join: Join<'_, T>, show: &mut dyn FnMut(&T)) {
        let (level, number) = block;
        let whole = number << level..(number + 1) << level;
        let part = range.start.max(whole.start)..range.end.min(whole.end);
        if part.is_empty() {
            return;
        }
        let starts = self.ranges.range(part.clone());
        if starts.clone().nth(FEW).is_none() {
            return starts.for_each(|(_, (_, value))| show(value));
        }
        let halves = [(level - 1, 2 * number), (level - 1, 2 * number + 1)];
        if part != whole {
            return halves.into_iter().for_each(|half| self.starting_in(range, half, join, show));
        }
        if !self.summaries.contains_key(&block) {
            let mut values = Vec::new();
            for half in halves {
                self.starting_in(range, half, join, &mut |value| values.push(value.clone()));
            }
            self.summaries.insert(block, join(values));
        }
        self.summaries[&block].iter().for_each(show);
    }

    /// Drops the summaries of the blocks that have a byte in `first..=last`.
    fn forget_summaries(&mut self, first: usize, last: usize) {
        let Some((&(top, _), _)) = self.summaries.last_key_value() else { return };
        for level in 0..=top {
            self.summaries.extract_if((level, first >> level)..=(level, last >> level), |_, _| true).for_each(drop);
        }
    }

    /// Gives a range this value, in place of whatever its bytes had.
    pub fn insert(&mut self, Range { start, end }: Range<usize>, value: T) {
        // What is left of a range that it cuts starts at its end.
        self.forget_summaries(start, end);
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
            self.summaries.clear();
            self.swept = self.ranges.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeSet;

    use super::Marks;

    #[test]
    fn ranges_hold_what_their_bytes_were_last_given() {
        let (mut random, mut marks, mut bytes) = (fastrand::Rng::with_seed(1), Marks::default(), [None; 200]);
        for value in 0..4000 {
            let [written, read] = [if value % 100 == 0 { 60 } else { 6 }, 200].map(|longest| {
                let start = random.usize(..=bytes.len());
                start..(start + random.usize(..longest)).min(bytes.len())
            });
            marks.insert(written.clone(), vec![value]);
            bytes[written].fill(Some(value));
            let mut found = BTreeSet::<u32>::new();
            marks.overlapping(read.clone(), &|parts| Some(parts.concat()), &mut |values| found.extend(values));
            assert_eq!(found, bytes[read].iter().flatten().copied().collect());
        }
    }

    #[test]
    fn a_query_over_all_earlier_rows_takes_a_logarithmic_number_of_steps() {
        let (rows, mut marks, steps) = (4000, Marks::default(), Cell::new(0));
        let join = |parts: Vec<usize>| {
            steps.set(steps.get() + parts.len());
            Some(parts.iter().sum())
        };
        for row in 0..rows {
            let mut found = 0;
            marks.overlapping(0..12 * row, &join, &mut |count| {
                steps.set(steps.get() + 1);
                found += count;
            });
            assert_eq!(found, row);
            marks.insert(12 * row..12 * (row + 1), 1);
            marks.sweep(|_| true);
        }
        assert!(steps.get() < 30 * rows, "{steps:?}");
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
