//! Sets of indices.

use std::ops::Range;

use crate::sort::sort_by_key;

/// A set of elements, as ascending ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Elements(Vec<Range<u64>>);

impl FromIterator<Range<u64>> for Elements {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        sort_by_key(&mut ranges, |range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }
}

impl From<Range<u64>> for Elements {
    fn from(range: Range<u64>) -> Self {
        std::iter::once(range).collect()
    }
}

impl Elements {
    /// Its ranges, in ascending order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many elements it has.
    pub fn count(&self) -> u64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    /// The smallest range that contains it.
    pub fn hull(&self) -> Range<u64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }

    /// The elements in either set.
    pub fn union(&self, other: &Self) -> Self {
        self.ranges().chain(other.ranges()).collect()
    }

    /// The elements in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        let within = |a: Range<u64>| {
            let later = other.0[other.0.partition_point(|b| b.end <= a.start)..].iter();
            later.take_while(move |b| b.start < a.end).map(move |b| a.start.max(b.start)..a.end.min(b.end))
        };
        self.ranges().flat_map(within).collect()
    }

    /// The elements that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        let starts = [0].into_iter().chain(other.ranges().map(|range| range.end));
        let ends = other.ranges().map(|range| range.start).chain([u64::MAX]);
        self.intersection(&starts.zip(ends).map(|(start, end)| start..end).collect())
    }
}
