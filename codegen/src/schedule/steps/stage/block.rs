//! The block of work-items that a group runs, and the tile of it that each thread does.
//!
//! Every thread reaches every barrier, so a block never hangs over the edge of the grid. It is shifted inwards, or else
//! its ids are clamped. Either way some of its work-items repeat real ones, as [`ghosts`](super::ghosts).

use std::array::from_fn;
use std::fmt;

use BinaryOp::{Add, And, Div, Mul, Rem, Sub};

use super::loads::SharedLoop;
use crate::analysis::launch::{Assumption, Assumptions};
use crate::analysis::varying::{Axes, Votes, X};
use crate::ir::*;
use crate::schedule::IdWidth;
use crate::schedule::draft::{Aliases, Draft};
use crate::schedule::steps::tile::jam::Jam;
use crate::schedule::steps::tile::obstacle::obstacle;

/// How many neighbours the widest access reaches.
pub(crate) const RUN: u32 = 4;
const MAX_COPIES: u32 = 256;
const MAX_SLAB: u16 = 256;

/// How a group shares a block of work-items, and a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The group's threads along each side of the block. The schedule's group has them all in one row.
    pub lanes: [u16; 3],
    /// The work-items that a thread runs in step, along each side.
    pub tile: [u8; 3],
    /// The iterations that are staged at once.
    pub slab: u16,
    /// How many of those the driver is asked to unroll.
    pub unroll: u8,
}

impl Shape {
    /// The work-items along each side of a block.
    pub fn block(self) -> [u32; 3] {
        from_fn(|side| u32::from(self.lanes[side]) * u32::from(self.tile[side]))
    }

    /// The threads of a group.
    pub fn threads(self) -> usize {
        self.lanes.iter().map(|&lanes| usize::from(lanes)).product()
    }

    /// How many different numbers a thread has of one that varies along `sides`.
    pub(crate) fn copies(self, sides: Axes) -> u32 {
        (0..3).filter(|side| sides & 1 << side != 0).map(|side| u32::from(self.tile[side])).product()
    }

    /// The sides that are longer than one work-item.
    pub(crate) fn spread(self) -> Axes {
        (0..3).filter(|&side| self.block()[side] > 1).map(|side| 1 << side).sum()
    }

    /// How many work-items of a tile are neighbours along x. Such runs of different threads are interleaved.
    pub(crate) fn run(self) -> u32 {
        RUN.min(1 << self.tile[0].trailing_zeros())
    }

    /// The hardware's grid, if each group takes `block` work-items of `extent`.
    pub(super) fn threads_for(self, extent: [usize; 3], block: [u32; 3]) -> [usize; 3] {
        let [x, y, z] = from_fn(|axis| extent[axis].div_ceil(block[axis].max(1) as usize));
        [x * self.threads(), y, z]
    }

    /// Readies a draft for this shape, unless something forbids it.
    pub(super) fn take_group(self, draft: &mut Draft) -> Result<(), String> {
        if let Some(obstacle) = obstacle(&draft.kernel) {
            return Err(obstacle);
        }
        let group = draft.take_group()?;
        Err(if draft.bound {
            "another step has dealt out its work-items".to_owned()
        } else if draft.binding.ids != IdWidth::Bits31 {
            "the grid has an axis longer than 2^31".to_owned()
        } else if group.map(|size| size as usize) != [self.threads(), 1, 1] {
            format!("its group must be a row of {} threads", self.threads())
        } else if !(1..=MAX_COPIES).contains(&self.copies(!0)) || !(1..=MAX_SLAB).contains(&self.slab) {
            format!("a tile has 1 to {MAX_COPIES} work-items, and a slab 1 to {MAX_SLAB} iterations")
        } else {
            draft.structure_exits();
            super::walks::count_up(&mut draft.kernel);
            super::lanes::split_vectors(&mut draft.kernel);
            return Ok(());
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = self.block().iter().rposition(|&side| side > 1).unwrap_or(0) + 1;
        let spelled = |sizes: [u32; 3]| sizes[..sides].iter().map(u32::to_string).collect::<Vec<_>>().join("x");
        write!(f, "blocks of {}", spelled(self.block()))?;
        if self.copies(!0) > 1 {
            write!(f, " in {} tiles", spelled(self.tile.map(u32::from)))?;
        }
        write!(f, ", staged in slabs of {}", self.slab)
    }
}

pub(super) fn number(value: u32) -> Operand {
    Const::int(Scalar::U32, value.into()).into()
}

/// Where a group's block lies along one axis of the grid, in `U32`s.
#[derive(Clone, Copy)]
struct Span {
    /// The id of its first slot.
    origin: Operand,
    edge: Edge,
}

/// What becomes of the last block along an axis.
#[derive(Clone, Copy)]
enum Edge {
    /// It ends where the grid does.
    Flush,
    /// It is shifted inwards. The slots below this one belong to the block before.
    Shifted(Operand),
    /// Its slots past this id repeat it.
    Clamped(Operand),
}

impl Span {
    fn new(out: &mut Builder, axis: u8, side: u32, whole: bool, assumptions: &Assumptions, split: bool) -> Self {
        if axis >= out.kernel.rank {
            return Self { origin: number(0), edge: Edge::Flush };
        }
        let input = |out: &mut Builder, source, name: &str| {
            let name = format!("{name}_{}", ["x", "y", "z"][usize::from(axis)]);
            let input = out.kernel.input(source, Scalar::U32.into(), &name);
            out.value(Scalar::U32, Expr::Input(input))
        };
        let group = out.value(Scalar::U32, Expr::Thread(GridQuery::GroupId, axis));
        let (mut origin, mut end) = (out.with_number(Mul, group, side), InputSource::GridSize(axis));
        if split {
            let start = input(out, InputSource::GridStart(axis), "start");
            (origin, end) = (out.binary(Add, start, origin), InputSource::GridEnd(axis));
        }
        if side == 1 || whole {
            return Self { origin, edge: Edge::Flush };
        }
        let size = input(out, end, "grid");
        if split || !assumptions.ask(Assumption::AtLeast(end, side.into())) {
            return Self { origin, edge: Edge::Clamped(out.with_number(Sub, size, 1)) };
        }
        let aligned = side.is_multiple_of(RUN) && assumptions.ask(Assumption::Multiple(end, RUN.into()));
        Self::shifted(out, group, side, size, aligned)
    }

    /// For an axis whose `size` is at least `side`, and a whole number of runs if it is `aligned`.
    fn shifted(out: &mut Builder, group: Operand, side: u32, size: Operand, aligned: bool) -> Self {
        // Counted in runs, so that later steps see that it is aligned.
        let unit = if aligned && side.is_multiple_of(RUN) { RUN } else { 1 };
        let (origin, room) = (out.with_number(Mul, group, side), out.with_number(Sub, size, side));
        let (wanted, most) = (out.with_number(Mul, group, side / unit), out.with_number(Div, room, unit));
        let units = out.min(wanted, most);
        let shifted = out.with_number(Mul, units, unit);
        Self { origin: shifted, edge: Edge::Shifted(out.binary(Sub, origin, shifted)) }
    }
}

/// A group at work on its block. A *slot* is a position in the block, along one side.
pub(super) struct Crew {
    pub shape: Shape,
    /// The thread's number in its group.
    pub thread: Operand,
    /// What stands for a work-item's slots in code that is yet to be jammed.
    pub slots: [Value; 3],
    spans: [Span; 3],
}

impl Crew {
    /// For groups that each take `block` work-items of the grid. Along the `whole` axes, blocks are known to fill it.
    pub fn new(
        out: &mut Builder,
        shape: Shape,
        block: [u32; 3],
        whole: [bool; 3],
        assumptions: &Assumptions,
        split: bool,
    ) -> Self {
        let spans = from_fn(|axis| Span::new(out, axis as u8, block[axis], whole[axis], assumptions, split));
        Self::with_spans(out, shape, spans)
    }

    /// For the block at this `place` in a plane of this `size`, which it fits. The width may be `aligned` to runs.
    pub fn in_plane(out: &mut Builder, shape: Shape, place: [Operand; 2], size: [Operand; 2], aligned: bool) -> Self {
        let [x, y] =
            from_fn(|axis| Span::shifted(out, place[axis], shape.block()[axis], size[axis], aligned && axis == 0));
        Self::with_spans(out, shape, [x, y, Span { origin: number(0), edge: Edge::Flush }])
    }

    fn with_spans(out: &mut Builder, shape: Shape, spans: [Span; 3]) -> Self {
        // The mask changes nothing, but tells the driver that indices of local memory do not wrap. Only then does it fold
        // their constant parts into its loads.
        let thread = out.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, 0));
        let thread = out.with_number(And, thread, shape.threads().next_power_of_two() as u32 - 1);
        Self { shape, thread, slots: from_fn(|_| out.kernel.temporary(Scalar::U32)), spans }
    }

    /// Starts code that is to be jammed.
    pub fn define_slots(&self, out: &mut Builder) {
        (0..).zip(self.slots).for_each(|(side, slot)| out.push(Stmt::Let(slot, Expr::Grid(GridQuery::LocalId, side))));
    }

    /// The `U64` id at a slot.
    fn id(&self, out: &mut Builder, axis: usize, slot: Operand) -> Operand {
        let Span { origin, edge } = self.spans[axis];
        let id = out.binary(Add, origin, slot);
        let id = if let Edge::Clamped(last) = edge { out.min(id, last) } else { id };
        out.cast(id, Scalar::U64)
    }

    /// What binds code to the work-item at these slots.
    pub fn work_item(&self, out: &mut Builder, slots: [Operand; 3]) -> Renamer {
        let work_item = (0..out.kernel.rank.into()).map(|axis| self.id(out, axis, slots[axis])).collect();
        Renamer { work_item, ..Renamer::default() }
    }

    /// Whether the work-item at these slots is no ghost.
    pub fn is_own(&self, out: &mut Builder, slots: [Operand; 3]) -> Operand {
        self.spans.iter().zip(slots).fold(Const::bool(true).into(), |own, (&Span { origin, edge }, slot)| {
            let [low, high] = match edge {
                Edge::Flush => return own,
                Edge::Shifted(first) => [first, slot],
                Edge::Clamped(last) => [out.binary(Add, origin, slot), last],
            };
            let inside = out.value(Scalar::Bool, Expr::Compare(CompareOp::Le, low, high));
            if own.as_const().is_some() { inside } else { out.binary(And, own, inside) }
        })
    }

    /// The thread's position along each side.
    ///
    /// If `paired`, neighbouring threads have one x and alternate between two y. NVIDIA's local memory then serves a warp's
    /// wide reads of either side in two passes instead of four.
    fn lanes(&self, out: &mut Builder, paired: bool) -> [Operand; 3] {
        let [across, down, deep] = self.shape.lanes.map(u32::from);
        let pair = if paired && down.is_multiple_of(2) { 2 } else { 1 };
        let [odd, x, y, z] = digits(out, self.thread, &[pair, across, down / pair, deep])[..] else { unreachable!() };
        let y = out.with_number(Mul, y, pair);
        [x, out.binary(Add, y, odd), z]
    }

    /// Writes `body` for the thread's tile. Unless it `binds`, the body has no ids and no checks left.
    pub fn jam(&self, out: &mut Builder, body: &[Statement], loops: &[SharedLoop], binds: bool, aliases: &mut Aliases) {
        let (shape, mut families) = (self.shape, loops.iter().flat_map(|found| &found.families));
        let lanes = self.lanes(out, families.any(|family| family.is_staged(shape) && family.sides & X != 0));
        let slots: [Vec<Operand>; 3] = from_fn(|side| {
            let run = if side == 0 { shape.run() } else { shape.tile[side].into() };
            let first = out.with_number(Mul, lanes[side], run);
            let offset = |place: u32| place / run * run * u32::from(shape.lanes[side]) + place % run;
            (0..shape.tile[side].into()).map(|place| out.with_number(Add, first, offset(place))).collect()
        });
        let rank = if binds { out.kernel.rank.into() } else { 0 };
        let ids = (0..rank).map(|axis| slots[axis].iter().map(|&slot| self.id(out, axis, slot)).collect()).collect();
        Jam::write(out, body, ids, slots, &Votes::default(), aliases);
    }
}

/// The digits of a `U32` in a mixed radix, least first. It must be below their product.
pub(super) fn digits(out: &mut Builder, mut rest: Operand, radices: &[u32]) -> Vec<Operand> {
    let last = radices.iter().rposition(|&radix| radix > 1);
    let digit = |(place, &radix): (usize, &u32)| match radix {
        1 => number(0),
        _ if Some(place) == last => rest,
        _ => {
            let digit = out.with_number(Rem, rest, radix);
            rest = out.with_number(Div, rest, radix);
            digit
        }
    };
    radices.iter().enumerate().map(digit).collect()
}
