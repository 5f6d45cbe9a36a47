//! Writes a staged loop, as code for one work-item with the group's copies in it.
//!
//! Local memory holds two slabs of each family. While the group computes on one, each thread has its share of the next on
//! the way to its registers, so one barrier for each slab is enough.

use BinaryOp::{Add, And, Div, Mul, Sub};
use rustc_hash::FxHashMap;

use super::Shape;
use super::block::{Crew, RUN, digits, number};
use super::flatten::flatten;
use super::loads::{Dimension, Family, Kind, SharedLoop, inner_turns, widest_run};
use super::slice::{Slicer, harden};
use crate::ir::*;
use crate::sort::sort_by_key;

/// How a slab of one family lies in local memory, and how the group copies it there.
struct Layout {
    /// Each dimension and its pitch in local memory, with the one that is densest in global memory first.
    dimensions: Vec<(Dimension, u32)>,
    /// The scalars of local memory that a slab takes.
    size: u32,
    /// How many neighbours a thread copies together.
    run: u32,
    /// How many such runs a slab has.
    runs: u32,
    /// How many of them each thread copies at most.
    rounds: u32,
}

impl Layout {
    fn of(family: &Family, shape: Shape) -> Self {
        let all: Vec<Dimension> = family.dimensions(shape).collect();
        let density = |dimension: &Dimension| dimension.stride.unwrap_or(u64::MAX);
        let transposes = all.iter().any(|other| density(other) < density(&all[0]));
        let (mut dimensions, mut size) = (Vec::new(), 1u32);
        for dimension in all {
            dimensions.push((dimension, size));
            // Stores that run across the rows must not all fall in one bank.
            let padded = size == 1 && transposes && dimension.len.is_multiple_of(2 * RUN);
            size = size.saturating_mul(dimension.len + if padded { RUN } else { 0 });
        }
        sort_by_key(&mut dimensions, |(dimension, _)| density(dimension));
        let elements = dimensions.iter().fold(1u32, |count, (dimension, _)| count.saturating_mul(dimension.len));
        let threads = shape.threads() as u32;
        let run = if family.has_runs(shape) && elements > 2 * threads { widest_run(family.scalar) } else { 1 };
        Self { dimensions, size, run, runs: elements / run, rounds: (elements / run).div_ceil(threads) }
    }

    /// The coordinates of the run that a thread copies in a round, and whether it has one.
    fn share(&self, out: &mut Builder, crew: &Crew, round: u32) -> (Vec<Operand>, Option<Operand>) {
        let threads = crew.shape.threads() as u32;
        let mut radices: Vec<u32> = self.dimensions.iter().map(|(dimension, _)| dimension.len).collect();
        radices.iter_mut().take(1).for_each(|first| *first /= self.run);
        let mut prefixes = (1..=radices.len()).map(|count| radices[..count].iter().product::<u32>());
        let mut present = None;
        let mut coordinates = if (round + 1) * threads > self.runs {
            let own = out.with_number(Add, crew.thread, round * threads);
            present = Some(out.less(own, number(self.runs)));
            let own = out.min(own, number(self.runs - 1));
            digits(out, own, &radices)
        } else if prefixes.all(|prefix| prefix.is_multiple_of(threads) || threads.is_multiple_of(prefix)) {
            // No digit carries, so each round is a constant away from the first, and shares its registers.
            let [first, moved] = [crew.thread, number(round * threads)].map(|part| digits(out, part, &radices));
            first.into_iter().zip(moved).map(|(first, moved)| out.binary(Add, first, moved)).collect()
        } else {
            let own = out.with_number(Add, crew.thread, round * threads);
            digits(out, own, &radices)
        };
        coordinates.iter_mut().take(1).for_each(|first| *first = out.with_number(Mul, *first, self.run));
        (coordinates, present)
    }
}

/// What a family is read from in place of global memory.
struct Home<'a> {
    family: &'a Family,
    memory: Memory,
    /// Each dimension and its pitch.
    pitches: Vec<(Dimension, u32)>,
}

impl Home<'_> {
    /// The index of the element at these coordinates, counted from `start`.
    fn index(&self, out: &mut Builder, start: Operand, coordinates: &[Operand]) -> Address {
        let index = self.pitches.iter().zip(coordinates).fold(start, |index, (&(_, pitch), &coordinate)| {
            let offset = out.with_number(Mul, coordinate, pitch);
            out.binary(Add, index, offset)
        });
        Address { memory: self.memory, index, aligned: true }
    }
}

/// A family in local memory.
struct Staged<'a> {
    home: Home<'a>,
    size: u32,
    /// What the thread copies in each round.
    shares: Vec<Share>,
}

struct Share {
    /// The coordinates of each element of a run, and the variable that it waits in.
    elements: Vec<(Vec<Operand>, Var)>,
    /// Whether the thread has a run in this round, unless all have.
    present: Option<Operand>,
}

/// The loop of a nest whose iterations are the second side of a block.
#[derive(Clone, Copy)]
pub(super) struct Outer {
    pub counter: Value,
    /// The counter at the block's first slot.
    pub first: Operand,
}

impl Outer {
    /// What binds code to the work-item and the iteration at these slots.
    pub fn place(self, out: &mut Builder, crew: &Crew, [x, iteration, _]: [Operand; 3]) -> Renamer {
        let (mut place, counter) = (crew.work_item(out, [x, number(0), number(0)]), plus(out, self.first, iteration));
        place.values.insert(self.counter, counter);
        place
    }
}

/// `start + count`, in the type of `start`.
fn plus(out: &mut Builder, start: Operand, count: Operand) -> Operand {
    let count = out.cast(count, out.kernel.type_of(start).scalar);
    out.binary(Add, start, count)
}

/// `end - start` as an unsigned number.
pub(super) fn distance(out: &mut Builder, start: Operand, end: Operand) -> Operand {
    let difference = out.binary(Sub, end, start);
    out.cast(difference, out.kernel.type_of(start).scalar.unsigned())
}

/// Appends `for counter in 0..end`.
fn repeat(out: &mut Builder, name: &str, end: Operand, unroll: u32, write: impl FnOnce(&mut Builder, Operand)) {
    let ty = out.kernel.type_of(end);
    let counter = out.kernel.values.add(ValueInfo { ty, name: Some(name.to_owned()) });
    let (label, body, start) =
        (out.label(), out.nested(|out| write(out, counter.into())), Const::int(ty.scalar, 0).into());
    out.push(Stmt::For(ForLoop { label, counter, start, end, walk: Walk::Up, unroll: Some(unroll), body }));
}

pub(super) struct Slabs<'a> {
    pub crew: &'a Crew,
    pub slicer: &'a Slicer,
    pub found: &'a SharedLoop,
    /// If there is one, the whole loop is speculative.
    pub outer: Option<Outer>,
}

impl<'a> Slabs<'a> {
    pub fn write(&self, out: &mut Builder, counted: ForLoop) {
        let (shape, families) = (self.crew.shape, self.found.families.iter());
        let kept: Vec<Home> = families
            .clone()
            .filter(|family| family.is_kept(shape))
            .map(|family| self.keep(out, family, &counted))
            .collect();
        let staged: Vec<Staged> =
            families.filter(|family| family.is_staged(shape)).map(|family| self.stage(out, family)).collect();
        let kept: Vec<(&Home, Operand)> = kept.iter().map(|home| (home, number(0))).collect();

        let (start, ty) = (counted.start, out.kernel.type_of(counted.start));
        let least_end = Expr::Group(GroupOp::Reduce(Combine::Min), vec![counted.end]);
        let end = if self.found.ragged { out.value(ty, least_end) } else { counted.end };
        let end = out.value(ty, Expr::Call(Intrinsic::Max, vec![start, end]));
        let length = distance(out, start, end);
        let slabs = out.with_number(Div, length, shape.slab);
        let first_of = |out: &mut Builder, slab: Operand| {
            let done = out.with_number(Mul, slab, shape.slab);
            plus(out, start, done)
        };
        let pipeline = out.nested(|out| {
            let last = out.with_number(Sub, slabs, 1);
            self.fetch(out, &staged, counted.counter, start);
            repeat(out, "slab", slabs, 1, |out, slab| {
                let half = out.with_number(And, slab, 1);
                let (half, mut homes) = (out.cast(half, Scalar::U32), kept.clone());
                for staged in &staged {
                    let start = out.with_number(Mul, half, staged.size);
                    staged.store(out, start);
                    homes.push((&staged.home, start));
                }
                out.push(Stmt::Barrier);
                // The last slab is fetched twice, which costs less than a branch.
                let next = out.with_number(Add, slab, 1);
                let next = out.min(next, last);
                let [first, next] = [slab, next].map(|slab| first_of(out, slab));
                self.fetch(out, &staged, counted.counter, next);
                repeat(out, "step", number(shape.slab.into()), shape.unroll.max(1).into(), |out, step| {
                    let counter = plus(out, first, step);
                    self.iteration(out, &counted, counter, step, &homes);
                });
            });
            out.push(Stmt::Barrier);
        });
        let any = out.less(Const::int(ty.scalar.unsigned(), 0).into(), slabs);
        out.push(Stmt::If(any, pipeline, Block::new()));

        let (start, counter) =
            (first_of(out, slabs), out.kernel.values.add(out.kernel.values[counted.counter].clone()));
        let body = out.nested(|out| self.iteration(out, &counted, counter.into(), number(0), &kept));
        out.push(Stmt::For(ForLoop { counter, start, unroll: Some(1), body, ..counted }));
    }

    /// Gives a family that no iteration changes a private array, and fills it.
    fn keep(&self, out: &mut Builder, family: &'a Family, counted: &ForLoop) -> Home<'a> {
        let (row, name): (Vec<Dimension>, _) =
            (family.row().collect(), format!("{}_kept", out.kernel.memories[family.memory].name));
        let radices: Vec<u32> = row.iter().map(|dimension| dimension.len).collect();
        let space = Space::Private(family.row_len() as usize);
        let memory = out.kernel.memories.add(MemoryInfo { name, ty: family.scalar.into(), mixed: false, space });
        let fill = out.nested(|out| {
            let id = |out: &mut Builder, axis| out.value(Scalar::U64, Expr::Grid(GridQuery::GlobalId, axis));
            let work_item: Vec<Operand> = (0..out.kernel.rank).map(|axis| id(out, axis)).collect();
            for index in (0..family.row_len()).map(number) {
                let place = Renamer { work_item: work_item.clone(), ..Renamer::default() };
                let coordinates = digits(out, index, &radices);
                let element = self.load(out, family, place, row.iter().copied().zip(coordinates));
                out.push(Stmt::Store(Address { memory, index, aligned: true }, element));
            }
        });
        let runs = out.less(counted.start, counted.end);
        out.push(Stmt::If(runs, fill, Block::new()));
        let pitches = (0..row.len()).map(|place| (row[place], radices[..place].iter().product())).collect();
        Home { family, memory, pitches }
    }

    /// Gives a family its local memory, and works out which elements the thread copies.
    fn stage(&self, out: &mut Builder, family: &'a Family) -> Staged<'a> {
        let (layout, name) = (Layout::of(family, self.crew.shape), out.kernel.memories[family.memory].name.clone());
        let (ty, space) = (family.scalar.into(), Space::Local(2 * layout.size as usize));
        let memory = out.kernel.memories.add(MemoryInfo { name: format!("{name}_slabs"), ty, mixed: false, space });
        let note = format!("the group shares slabs of `{name}`");
        if !out.kernel.notes.contains(&note) {
            out.kernel.notes.push(note);
        }
        let share = |round| {
            let (first, present) = layout.share(out, self.crew, round);
            let element = |offset: u32| {
                let mut coordinates = first.clone();
                coordinates.iter_mut().take(1).for_each(|first| *first = out.with_number(Add, *first, offset));
                (coordinates, out.kernel.variable(ty, &format!("{name}_next")))
            };
            Share { elements: (0..layout.run).map(element).collect(), present }
        };
        let shares = (0..layout.rounds).map(share).collect();
        Staged { home: Home { family, memory, pitches: layout.dimensions }, size: layout.size, shares }
    }

    /// Loads the thread's share of the slab in which `counter` starts at `first`.
    fn fetch(&self, out: &mut Builder, staged: &[Staged], counter: Value, first: Operand) {
        for Staged { home, shares, .. } in staged {
            for (coordinates, var) in shares.iter().flat_map(|share| &share.elements) {
                let position = home.pitches.iter().map(|&(dimension, _)| dimension).zip(coordinates.iter().copied());
                let along = |kind| position.clone().find(|(own, _)| own.kind == kind).map_or(number(0), |(_, at)| at);
                let slots = [0, 1, 2].map(|side| along(Kind::Side(side)));
                let mut place = match self.outer {
                    Some(outer) => outer.place(out, self.crew, slots),
                    None => self.crew.work_item(out, slots),
                };
                place.values.insert(counter, plus(out, first, along(Kind::Iteration)));
                let element = self.load(out, home.family, place, position);
                out.push(Stmt::Set(*var, element));
            }
        }
    }

    /// Loads from global memory what `place` would, at this position in its row.
    fn load(
        &self,
        out: &mut Builder,
        family: &Family,
        mut place: Renamer,
        position: impl Iterator<Item = (Dimension, Operand)>,
    ) -> Operand {
        let (mut member, integer) = (None, out.kernel.type_of(family.index).scalar);
        for (dimension, coordinate) in position {
            match dimension.kind {
                Kind::Inner(counter, start) => _ = place.values.insert(counter, plus(out, start.into(), coordinate)),
                Kind::Member(step) => member = Some((out.cast(coordinate, integer), step)),
                Kind::Side(_) | Kind::Iteration => {}
            }
        }
        let mut index = self.slicer.recompute(out, family.index, &mut place, family.speculative);
        if let Some((member, step)) = member {
            let offset = out.with_number(Mul, member, step);
            index = out.binary(Add, index, offset);
        }
        let mut load = Expr::Load(Address { memory: family.memory, index, aligned: true });
        if family.speculative {
            harden(out, &mut load, family.scalar);
        }
        out.value(family.scalar, load)
    }

    /// Appends a copy of the loop's body, for this `step` of a slab. Each home comes with the index where its data start.
    fn iteration(
        &self,
        out: &mut Builder,
        counted: &ForLoop,
        counter: Operand,
        step: Operand,
        homes: &[(&Home, Operand)],
    ) {
        let mut members = FxHashMap::default();
        for &(home, start) in homes {
            members.extend(home.family.members.iter().map(|&(id, member)| (id, (home, start, member))));
        }
        let is_dimension = |counter| {
            let mut pitches = homes.iter().flat_map(|(home, _)| &home.pitches);
            pitches.any(|(dimension, _)| matches!(dimension.kind, Kind::Inner(own, _) if own == counter))
        };
        let mut redirect = |out: &mut Builder, mut statement: Statement| {
            let turns = inner_turns(&statement.kind);
            match (&mut statement.kind, members.get(&statement.id)) {
                (Stmt::Let(_, load), Some(&(home, start, member))) => {
                    let coordinate = |(dimension, _): &(Dimension, u32)| match dimension.kind {
                        Kind::Side(side) => self.crew.slots[side].into(),
                        Kind::Member(_) => number(member),
                        Kind::Inner(counter, start) => {
                            let done = distance(out, start.into(), counter.into());
                            out.cast(done, Scalar::U32)
                        }
                        Kind::Iteration => step,
                    };
                    let coordinates: Vec<Operand> = home.pitches.iter().map(coordinate).collect();
                    *load = Expr::Load(home.index(out, start, &coordinates));
                }
                (Stmt::Let(value, expr), None) if self.outer.is_some() => {
                    harden(out, expr, out.kernel.values[*value].ty.scalar);
                }
                (Stmt::For(inner), _) if is_dimension(inner.counter) => inner.unroll = turns,
                _ => {}
            }
            out.keep(statement);
        };
        let mut body = out.rewritten(&mut redirect, counted.body.clone());
        if self.crew.shape.copies(!0) > 1 {
            body = flatten(out, body);
        }
        let mut renamer = Renamer::default();
        renamer.values.insert(counted.counter, counter);
        out.block.extend(renamer.block(out.kernel, &body));
    }
}

impl Staged<'_> {
    /// Stores what the thread has fetched, in the half of local memory that begins at `start`.
    fn store(&self, out: &mut Builder, start: Operand) {
        for Share { elements, present } in &self.shares {
            let stores = out.nested(|out| {
                for (coordinates, var) in elements {
                    let (place, element) = (self.home.index(out, start, coordinates), out.get(*var));
                    out.push(Stmt::Store(place, element));
                }
            });
            super::ghosts::only_if(out, present.unwrap_or(Const::bool(true).into()), stores);
        }
    }
}
