//! Finds the loops that a whole block runs together, and what the loads in them depend on.

use std::slice;

use super::slice::{Slicer, Sources};
use super::{RUN, Shape};
use crate::analysis::access::{Along, Summary};
use crate::analysis::index::Index;
use crate::analysis::varying::{Axes, Varying, Votes, X, Y};
use crate::ir::*;
use crate::sort::sort_by_key;

/// The most iterations of the constant loops inside one iteration of a staged loop.
const MAX_INNER: u32 = 128;

/// The widest access.
const ACCESS_BYTES: usize = 16;

/// How many neighbouring scalars one access reaches.
pub(crate) fn widest_run(scalar: Scalar) -> u32 {
    RUN.min((ACCESS_BYTES / scalar.bytes()) as u32)
}

/// A counted loop whose loads could be staged.
pub(crate) struct SharedLoop {
    pub id: StmtId,
    /// The position of the kernel's outermost statement around it.
    pub top: usize,
    pub families: Vec<Family>,
    /// Whether work-items may end it at different counts.
    pub ragged: bool,
    /// Whether it has a branch, which may be flattened.
    pub branches: bool,
}

impl SharedLoop {
    /// Whether staging it may load what no work-item would have.
    pub fn speculates(&self) -> bool {
        self.branches || self.families.iter().any(|family| family.speculative)
    }
}

/// Loads of one memory whose indices are evenly spaced, such as the taps of a filter or the fields of a struct.
pub(crate) struct Family {
    pub memory: Memory,
    pub scalar: Scalar,
    /// The least of the indices.
    pub index: Operand,
    /// Each load, and how many steps its index is from that.
    pub members: Vec<(StmtId, u32)>,
    /// The sides of a block along which they differ.
    pub sides: Axes,
    /// Whether they differ from one iteration to the next.
    pub moves: bool,
    /// Whether a work-item might skip one.
    pub speculative: bool,
    dimensions: Vec<Dimension>,
}

/// One way in which the elements that a family reads differ.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Dimension {
    pub kind: Kind,
    pub len: u32,
    /// How many scalars apart they are in global memory, if that is a constant.
    pub stride: Option<u64>,
}

impl Dimension {
    /// Whether its elements are whole runs of neighbours in global memory.
    pub fn is_dense(self, scalar: Scalar) -> bool {
        self.stride == Some(1) && self.len.is_multiple_of(widest_run(scalar))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A side of the block.
    Side(usize),
    /// The members, which are this many scalars apart.
    Member(i64),
    /// A constant loop inside the staged one, by its counter and where that starts.
    Inner(Value, Const),
    /// The iterations of a slab.
    Iteration,
}

impl Family {
    /// Its dimensions in a block and a slab of this shape, in the order of [`Kind`]. None has a length of 1.
    pub fn dimensions(&self, shape: Shape) -> impl Iterator<Item = Dimension> {
        let sized = self.dimensions.iter().map(move |&dimension| match dimension.kind {
            Kind::Side(side) => Dimension { len: shape.block()[side], ..dimension },
            Kind::Iteration => Dimension { len: shape.slab.into(), ..dimension },
            _ => dimension,
        });
        sized.filter(|dimension| dimension.len > 1)
    }

    /// Whether a slab of it can be copied in runs of neighbours.
    pub fn has_runs(&self, shape: Shape) -> bool {
        let densest = self.dimensions(shape).min_by_key(|dimension| dimension.stride.unwrap_or(u64::MAX));
        !self.speculative && densest.is_some_and(|densest| densest.is_dense(self.scalar))
    }

    /// The dimensions of what one work-item reads in one iteration.
    pub fn row(&self) -> impl Iterator<Item = Dimension> {
        self.dimensions.iter().copied().filter(|dimension| matches!(dimension.kind, Kind::Member(_) | Kind::Inner(..)))
    }

    /// How many scalars apart its elements are along a side, if that is a constant.
    pub fn stride(&self, side: usize) -> Option<u64> {
        self.dimensions
            .iter()
            .find(|dimension| dimension.kind == Kind::Side(side))
            .map_or(Some(0), |found| found.stride)
    }

    /// How many elements a [`row`](Self::row) has.
    pub fn row_len(&self) -> u32 {
        self.row().map(|dimension| dimension.len).product()
    }

    /// Whether it goes through local memory, as it does if several threads read each element.
    pub fn is_staged(&self, shape: Shape) -> bool {
        self.moves && (0..3).any(|side| self.sides & 1 << side == 0 && shape.lanes[side] > 1)
    }

    /// Whether each thread holds it in registers throughout the loop.
    pub fn is_kept(&self, shape: Shape) -> bool {
        !self.moves && (self.row_len() == 1 || self.row_len() * shape.copies(!0) <= MAX_INNER)
    }
}

/// The outermost loops of a structured kernel that have at least `slab` iterations, or may have, and that all work-items
/// reach together if they differ only along `spread`.
pub(crate) fn shared_loops(kernel: &Kernel, slicer: &Slicer, spread: Axes, slab: u32) -> Vec<SharedLoop> {
    let varying = Varying::of(kernel, &kernel.body, spread, Votes::default());
    let (mut summary, mut loops) = (Summary::of(kernel), Vec::new());
    for (top, outermost) in kernel.body.iter().enumerate() {
        let mut waiting = vec![outermost];
        while let Some(statement @ Statement { id, kind, .. }) = waiting.pop() {
            if let Stmt::For(counted) = kind
                && is_sliceable(kernel, &varying, statement, slab)
            {
                let speculative = !always_finishes(&kernel.body[..=top]);
                let families = families(kernel, &mut summary, slicer, counted, None, speculative);
                let ragged = varying.operand(counted.end) != 0;
                loops.push(SharedLoop { id: *id, top, families, ragged, branches: has_branches(counted) });
            } else if !varying.diverges(kind) {
                waiting.extend(kind.blocks().flatten());
            }
        }
    }
    loops
}

/// Whether a statement is a loop that could be cut into slabs, if the whole block reached it.
pub(super) fn is_sliceable(kernel: &Kernel, varying: &Varying, statement: &Statement, slab: u32) -> bool {
    matches!(&statement.kind, Stmt::For(counted) if is_plain(kernel, statement)
        && varying.operand(counted.start) == 0
        && counted.constant_turns().is_none_or(|turns| turns >= slab.into())
        && !contains(&counted.body, &mut |stmt| stmt.is_loop() && inner_turns(stmt).is_none()))
}

pub(super) fn has_branches(counted: &ForLoop) -> bool {
    contains(&counted.body, &mut |stmt| matches!(stmt, Stmt::If(..)))
}

/// Whether a statement is a loop that counts up by one, and runs to its end unless it panics.
pub(super) fn is_plain(kernel: &Kernel, statement: &Statement) -> bool {
    matches!(&statement.kind, Stmt::For(counted) if counted.walk == Walk::Up
        && kernel.values[counted.counter].ty.scalar.bits() >= 32
        && !may_leave(&counted.body)
        && !always_leaves(&counted.body)
        && !may_leave(slice::from_ref(statement)))
}

/// The iterations of a short constant loop.
pub(crate) fn inner_turns(stmt: &Stmt) -> Option<u32> {
    let Stmt::For(counted @ ForLoop { walk: Walk::Up, .. }) = stmt else { return None };
    u32::try_from(counted.constant_turns()?).ok().filter(|turns| (1..=MAX_INNER).contains(turns))
}

/// The sides of a block along which something with these sources differs. With an `outer` loop, the sides are x and the
/// iterations of that loop.
pub(crate) fn sides(slicer: &Slicer, sources: Sources, outer: Option<&ForLoop>) -> Axes {
    outer.map_or(sources.axes, |outer| sources.axes & X | if slicer.counts(sources, outer.counter) { Y } else { 0 })
}

/// The loads of a loop that any thread could make. Its own loops must all have [`inner_turns`].
pub(super) fn families(
    kernel: &Kernel,
    summary: &mut Summary,
    slicer: &Slicer,
    counted: &ForLoop,
    outer: Option<&ForLoop>,
    speculative: bool,
) -> Vec<Family> {
    let mut survey = Survey { kernel, summary, slicer, counted, outer, inner: Vec::new(), loads: Vec::new() };
    survey.block(&counted.body, speculative);
    let (mut loads, mut families) = (survey.loads, Vec::<(Index, Family)>::new());
    sort_by_key(&mut loads, |(index, load)| (load.memory, index.base, index.offset));
    for (index, load) in loads {
        if !families.last_mut().is_some_and(|(first, family)| family.adopt(*first, index, &load)) {
            families.push((index, load));
        }
    }
    families.into_iter().map(|(_, family)| family).collect()
}

impl Family {
    /// Takes in a load at `index`, if that continues the members, the least of which is at `first`.
    fn adopt(&mut self, first: Index, index: Index, load: &Self) -> bool {
        let others = self.dimensions.iter().filter(|dimension| !matches!(dimension.kind, Kind::Member(_)));
        if (self.memory, self.scalar, first.base) != (load.memory, load.scalar, index.base)
            || !others.eq(&load.dimensions)
        {
            return false;
        }
        let Some(distance) = index.offset.checked_sub(first.offset) else { return false };
        let known = self.dimensions.iter().position(|dimension| matches!(dimension.kind, Kind::Member(_)));
        let member = match known.map(|place| &mut self.dimensions[place]) {
            None if distance == 0 => 0,
            None => {
                let place = self.dimensions.partition_point(|dimension| matches!(dimension.kind, Kind::Side(_)));
                let members = Dimension { kind: Kind::Member(distance), len: 2, stride: Some(distance.unsigned_abs()) };
                self.dimensions.insert(place, members);
                1
            }
            Some(Dimension { kind: Kind::Member(step), len, .. }) if distance % *step == 0 => {
                match distance / *step - i64::from(*len) {
                    -1 => {}
                    0 => *len += 1,
                    _ => return false,
                }
                *len - 1
            }
            Some(_) => return false,
        };
        self.members.push((load.members[0].0, member));
        self.speculative |= load.speculative;
        true
    }
}

struct Survey<'a> {
    kernel: &'a Kernel,
    summary: &'a mut Summary,
    slicer: &'a Slicer,
    counted: &'a ForLoop,
    outer: Option<&'a ForLoop>,
    /// The constant loops that are open, outermost first.
    inner: Vec<(&'a ForLoop, u32)>,
    /// A family of one for each load.
    loads: Vec<(Index, Family)>,
}

impl<'a> Survey<'a> {
    fn block(&mut self, block: &'a [Statement], speculative: bool) {
        for Statement { id, kind, .. } in block {
            match kind {
                Stmt::Let(value, Expr::Load(place)) => _ = self.load(*id, *value, *place, speculative),
                Stmt::For(counted) => {
                    self.inner.push((counted, inner_turns(kind).expect("the caller has checked")));
                    self.block(&counted.body, speculative || may_leave(&counted.body));
                    self.inner.pop();
                }
                _ => kind.blocks().for_each(|inner| self.block(inner, true)),
            }
        }
    }

    fn load(
        &mut self,
        id: StmtId,
        value: Value,
        Address { memory, index, .. }: Address,
        speculative: bool,
    ) -> Option<()> {
        let (slicer, outer) = (self.slicer, self.outer);
        let sources = slicer.sources(value.into()).filter(|_| self.kernel.is_global(memory))?;
        let (sides, moves) = (sides(slicer, sources, outer), slicer.counts(sources, self.counted.counter));
        let mut ways = Vec::new();
        for side in (0..3).filter(|side| sides & 1 << side != 0) {
            let along = outer.filter(|_| side == 1).map_or(Along::Axis(side), |outer| Along::Loop(outer.label));
            ways.push((Kind::Side(side.into()), 0, along));
        }
        for &(inner, turns) in self.inner.iter().rev().filter(|(inner, _)| slicer.counts(sources, inner.counter)) {
            ways.push((Kind::Inner(inner.counter, inner.start.as_const()?), turns, Along::Loop(inner.label)));
        }
        if ways.iter().try_fold(1u32, |row, &(_, len, _)| row.checked_mul(len.max(1)))? > MAX_INNER {
            return None;
        }
        ways.extend(moves.then_some((Kind::Iteration, 0, Along::Loop(self.counted.label))));
        let form = self.summary.access(id)?.index;
        let dimensions = ways.into_iter().map(|(kind, len, along)| {
            let stride = self.summary.stride(form, along).and_then(Index::as_constant).map(i64::unsigned_abs);
            Dimension { kind, len, stride }
        });
        let (scalar, dimensions) = (self.kernel.values[value].ty.scalar, dimensions.collect());
        let family = Family { memory, scalar, index, members: vec![(id, 0)], sides, moves, speculative, dimensions };
        self.loads.push((form, family));
        Some(())
    }
}
