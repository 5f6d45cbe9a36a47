//! The elements of each argument that a box of the grid can read and write.

use std::collections::BTreeMap;
use std::ops::Range;

use super::analysis::{Inputs, Launches, analyse};
use crate::ir::{InputSource, Kernel, Location, Space};

/// A set of elements, as ascending ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Elements(Vec<Range<u64>>);

impl FromIterator<Range<u64>> for Elements {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_by_key(|range| range.start);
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
        self.ranges().flat_map(|a| other.ranges().map(move |b| a.start.max(b.start)..a.end.min(b.end))).collect()
    }

    /// The elements that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        let starts = [0].into_iter().chain(other.ranges().map(|range| range.end));
        let ends = other.ranges().map(|range| range.start).chain([u64::MAX]);
        self.intersection(&starts.zip(ends).map(|(start, end)| start..end).collect())
    }
}

/// One load, store or atomic operation, over a box of the grid.
#[derive(Clone, Debug)]
struct Access {
    elements: Range<u64>,
    writes: bool,
    indirect: bool,
    at: Location,
}

/// What a box of the grid can touch. It may hold more than is really touched, never less.
#[derive(Clone, Debug, Default)]
pub struct Footprint(BTreeMap<usize, Vec<Access>>);

impl Footprint {
    fn elements(&self, argument: usize, wanted: impl Fn(&Access) -> bool) -> Elements {
        let accesses = self.0.get(&argument).into_iter().flatten();
        accesses.filter(|access| wanted(access)).map(|access| access.elements.clone()).collect()
    }

    /// The elements of an argument that can be read or written.
    pub fn touched(&self, argument: usize) -> Elements {
        self.elements(argument, |_| true)
    }

    /// The elements of an argument that can be written.
    pub fn written(&self, argument: usize) -> Elements {
        self.elements(argument, |access| access.writes)
    }

    fn add(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(argument, accesses)| self.0.entry(argument).or_default().extend(accesses));
        self
    }
}

/// How often a box is cut in two to tighten its footprint.
const MAX_CUTS: u32 = 96;

/// The footprint of a box of a launch's grid, for an unbound kernel. `inputs` is as for [`Prover::select`].
///
/// [`Prover::select`]: super::Prover::select
pub fn footprint(kernel: &Kernel, inputs: &dyn Fn(InputSource) -> u64, part: &[Range<u64>; 3]) -> Footprint {
    if part.iter().any(Range::is_empty) {
        return Footprint::default();
    }
    let Some(axis) = (0..kernel.rank).find(|&axis| part[usize::from(axis)] != (0..inputs(InputSource::GridSize(axis))))
    else {
        return bound(kernel, inputs, part);
    };
    tighten(kernel, inputs, part, axis.into(), bound(kernel, inputs, part), &mut { MAX_CUTS })
}

/// An index that wraps around, such as `(y + height - 1) % height`, is bounded by the whole array in any box that holds
/// the row where it wraps. Halving the box again and again confines that to the row itself.
fn tighten(
    kernel: &Kernel,
    inputs: Inputs,
    part: &[Range<u64>; 3],
    axis: usize,
    whole: Footprint,
    cuts: &mut u32,
) -> Footprint {
    let Range { start, end } = part[axis];
    if end - start < 2 || *cuts == 0 {
        return whole;
    }
    *cuts -= 1;
    let halves = [start..start.midpoint(end), start.midpoint(end)..end].map(|ids| {
        let mut half = part.clone();
        half[axis] = ids;
        (bound(kernel, inputs, &half), half)
    });
    let is_large =
        |half: &Footprint, argument| half.touched(argument).count() > whole.touched(argument).count() / 4 * 3;
    let lopsided =
        |half: usize| whole.0.keys().any(|&arg| is_large(&halves[half].0, arg) && !is_large(&halves[1 - half].0, arg));
    let lopsided = [0, 1].map(lopsided);
    let tightened = halves.into_iter().zip(lopsided).map(|((footprint, half), lopsided)| {
        if lopsided { tighten(kernel, inputs, &half, axis, footprint, cuts) } else { footprint }
    });
    let both = tightened.fold(Footprint::default(), Footprint::add);
    let is_tighter = |&argument: &usize| both.touched(argument).count() < whole.touched(argument).count();
    if whole.0.keys().any(is_tighter) { both } else { whole }
}

fn bound(kernel: &Kernel, inputs: Inputs, part: &[Range<u64>; 3]) -> Footprint {
    let mut footprint = Footprint::default();
    for touch in analyse(kernel, Launches::Part(inputs, part), false).0.touches {
        let Space::Global { argument, element_bytes, .. } = kernel.memories[touch.memory].space else { continue };
        let (size, len) = (element_bytes.max(1) as i128, i128::from(inputs(InputSource::Len(argument))));
        let [first, end] = [touch.bytes.start, touch.bytes.end.saturating_add(size - 1)]
            .map(|byte| (byte / size).clamp(0, len) as u64);
        let access = Access { elements: first..end, writes: touch.writes, indirect: touch.indirect, at: touch.at };
        footprint.0.entry(argument).or_default().push(access);
    }
    footprint
}

/// Why parts of a grid cannot run on separate copies of an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Which argument.
    pub argument: usize,
    /// Where one part writes it.
    pub written_at: Location,
    /// Where another part may touch the same elements.
    pub touched_at: Location,
    /// Whether that is a write too.
    pub both_write: bool,
    /// Whether either index is read from memory.
    pub indirect: bool,
    /// The elements in question.
    pub elements: Range<u64>,
}

/// Finds elements that one part may write and another may touch, two writes by preference.
pub fn conflict(parts: &[Footprint]) -> Option<Conflict> {
    let pairs = || {
        parts
            .iter()
            .enumerate()
            .flat_map(|(n, a)| parts.iter().enumerate().filter(move |b| b.0 != n).map(move |b| (a, b.1)))
    };
    [true, false]
        .into_iter()
        .find_map(|both_write| pairs().find_map(|(writer, other)| clash(writer, other, both_write)))
}

fn clash(writer: &Footprint, other: &Footprint, both_write: bool) -> Option<Conflict> {
    writer.0.iter().find_map(|(&argument, accesses)| {
        accesses.iter().filter(|access| access.writes).find_map(|write| {
            other.0.get(&argument)?.iter().filter(|touch| touch.writes == both_write).find_map(|touch| {
                let elements =
                    write.elements.start.max(touch.elements.start)..write.elements.end.min(touch.elements.end);
                let (written_at, touched_at, indirect) = (write.at, touch.at, write.indirect || touch.indirect);
                (!elements.is_empty()).then_some(Conflict {
                    argument,
                    written_at,
                    touched_at,
                    both_write,
                    indirect,
                    elements,
                })
            })
        })
    })
}
