//! The elements of each argument that a box of the grid can read and write.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Elements;
use super::analysis::{Inputs, Launches, Touch, analyse};
use crate::ir::{InputSource, Kernel, Location, Space};

/// One load, store or atomic operation, over a box of the grid.
#[derive(Clone, Debug)]
struct Reach {
    elements: Elements,
    writes: bool,
    indirect: bool,
    at: Location,
}

/// What a box of the grid can touch. It may hold more than is really touched, never less.
#[derive(Clone, Debug, Default)]
pub struct Footprint(BTreeMap<usize, Vec<Reach>>);

impl Footprint {
    fn elements(&self, argument: usize, wanted: impl Fn(&Reach) -> bool) -> Elements {
        let accesses = self.0.get(&argument).into_iter().flatten();
        accesses.filter(|access| wanted(access)).flat_map(|access| access.elements.ranges()).collect()
    }

    /// The elements of an argument that can be read or written.
    pub fn touched(&self, argument: usize) -> Elements {
        self.elements(argument, |_| true)
    }

    /// The elements of an argument that can be written.
    pub fn written(&self, argument: usize) -> Elements {
        self.elements(argument, |access| access.writes)
    }

    /// The first write, or the first read, that can reach some of `elements`, and which of them.
    fn access_to(&self, argument: usize, writes: bool, elements: &Elements) -> Option<(&Reach, Elements)> {
        let accesses = self.0.get(&argument)?.iter().filter(|access| access.writes == writes);
        accesses.map(|access| (access, access.elements.intersection(elements))).find(|found| !found.1.is_empty())
    }

    fn add(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(argument, accesses)| self.0.entry(argument).or_default().extend(accesses));
        self
    }
}

/// How often a box is cut in two to tighten its footprint.
const MAX_CUTS: u32 = 96;

/// A launch of an unbound kernel, to be divided.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    /// The kernel.
    pub kernel: &'a Kernel,
    /// As for [`Prover::select`](super::Prover::select).
    pub inputs: Inputs<'a>,
    /// An access with regular gaps may be described by up to this many ranges. Beyond that it gets one.
    pub most_strips: usize,
}

impl Survey<'_> {
    /// The footprint of a box of the grid.
    pub fn footprint(&self, part: &[Range<u64>; 3]) -> Footprint {
        if part.iter().any(Range::is_empty) {
            return Footprint::default();
        }
        let is_cut = |&axis: &u8| part[usize::from(axis)] != (0..self.inputs.input(InputSource::GridSize(axis)));
        match (0..self.kernel.rank).find(is_cut) {
            Some(axis) => self.tighten(part, axis.into(), self.bound(part), &mut { MAX_CUTS }),
            None => self.bound(part),
        }
    }

    /// An index that wraps around, such as `(y + height - 1) % height`, is bounded by the whole array in any box that
    /// holds the row where it wraps. Halving the box again and again confines that to the row itself.
    fn tighten(&self, part: &[Range<u64>; 3], axis: usize, whole: Footprint, cuts: &mut u32) -> Footprint {
        let Range { start, end } = part[axis];
        if end - start < 2 || *cuts == 0 {
            return whole;
        }
        *cuts -= 1;
        let halves = [start..start.midpoint(end), start.midpoint(end)..end].map(|ids| {
            let mut half = part.clone();
            half[axis] = ids;
            (self.bound(&half), half)
        });
        let is_large = |half: usize, arg| halves[half].0.touched(arg).count() > whole.touched(arg).count() / 4 * 3;
        let lopsided = [0, 1].map(|half| whole.0.keys().any(|&arg| is_large(half, arg) && !is_large(1 - half, arg)));
        let tightened = halves.into_iter().zip(lopsided).map(|((footprint, half), lopsided)| {
            if lopsided { self.tighten(&half, axis, footprint, cuts) } else { footprint }
        });
        let both = tightened.fold(Footprint::default(), Footprint::add);
        let is_tighter = |&argument: &usize| both.touched(argument).count() < whole.touched(argument).count();
        if whole.0.keys().any(is_tighter) { both } else { whole }
    }

    fn bound(&self, part: &[Range<u64>; 3]) -> Footprint {
        let mut footprint = Footprint::default();
        let launches = Launches::Part(self.inputs, part, self.most_strips);
        for Touch { memory, bytes, writes, indirect, at } in analyse(self.kernel, launches, false).0.touches {
            let Space::Global { argument, element_bytes, .. } = self.kernel.memories[memory].space else { continue };
            let (size, len) = (element_bytes.max(1) as i128, i128::from(self.inputs.input(InputSource::Len(argument))));
            let element = |byte: i128| (byte / size).clamp(0, len) as u64;
            let elements = bytes.iter().map(|bytes| element(bytes.start)..element(bytes.end.saturating_add(size - 1)));
            let access = Reach { elements: elements.collect(), writes, indirect, at };
            footprint.0.entry(argument).or_default().push(access);
        }
        footprint
    }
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
    let arguments: BTreeSet<usize> = parts.iter().flat_map(|part| part.0.keys().copied()).collect();
    let in_argument = |argument: usize, both_write: bool| {
        let written: Vec<Elements> = parts.iter().map(|part| part.written(argument)).collect();
        parts.iter().enumerate().find_map(|(n, part)| {
            let others = written.iter().enumerate().filter(|other| other.0 != n);
            let by_others: Elements = others.flat_map(|other| other.1.ranges()).collect();
            let (touch, elements) = part.access_to(argument, both_write, &by_others)?;
            let others = parts.iter().enumerate().filter(|other| other.0 != n);
            let (write, elements) = others.filter_map(|other| other.1.access_to(argument, true, &elements)).next()?;
            let (indirect, elements) = (write.indirect || touch.indirect, elements.ranges().next()?);
            Some(Conflict { argument, written_at: write.at, touched_at: touch.at, both_write, indirect, elements })
        })
    };
    [true, false].into_iter().find_map(|both| arguments.iter().find_map(|&argument| in_argument(argument, both)))
}
