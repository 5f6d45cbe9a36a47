//! Stages arrays of structs: the group moves its work-items' elements through local memory, neighbours beside neighbours.
//!
//! ```text
//!                                      for k in 0..3 { staged[k * width + lane] = p[3 * first + k * width + lane] }
//!                                      barrier
//! p[3 * x + 1] += p[3 * x]      =>     staged[3 * lane + 1] += staged[3 * lane];   written[lane] = 0b010
//!                                      barrier
//!                                      the same way back, for the fields that were written
//! ```
//!
//! It applies to an argument whose every access lies within `size` scalars of `size * x + start`, where `start` follows
//! from the launch and the other ids. A field that its work-item did not write is not stored, as another may write it.

use std::collections::BTreeSet;
use std::fmt;

use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub};

use super::cooperate::fragment::{cell, load, only_if, store, zero};
use super::cooperate::team::{local_array, number};
use super::tile::obstacle::obstacle;
use super::{Grouping, Transform};
use crate::analysis::access::{Access as Use, AccessKind, Along, Summary};
use crate::analysis::index::{Atom, Index, Indices};
use crate::ir::*;
use crate::schedule::draft::Draft;

/// The word for a kernel whose structs are staged.
pub const STAGED: &str = "staged as structs";

/// The most scalars in a struct: one for each bit of a mask.
const MAX_SIZE: i64 = 64;

/// Moves the structs of a group's work-items through local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StageStructs {
    /// Whether that includes arguments that are only read, which a cache may serve as well.
    pub inputs: bool,
}

/// An argument in which neighbouring work-items have neighbouring structs.
pub(crate) struct Structs {
    pub memory: Memory,
    /// How many scalars each has.
    pub size: u32,
    /// The type in which they move.
    unit: Scalar,
    pub is_read: bool,
    pub is_written: bool,
    /// The index of the work-item's first scalar.
    start: Index,
}

/// The arguments that can be staged, and of whose structs at least half is used.
pub(crate) fn find(kernel: &Kernel, summary: &mut Summary) -> Vec<Structs> {
    let memories: BTreeSet<Memory> = summary.accesses.iter().map(|access| access.memory).collect();
    memories.into_iter().filter_map(|memory| Structs::of(kernel, summary, memory)).collect()
}

impl Structs {
    fn of(kernel: &Kernel, summary: &mut Summary, memory: Memory) -> Option<Self> {
        let (info, x) = (&kernel.memories[memory], Along::Axis(0));
        let uses: Vec<Use> = summary.accesses.iter().filter(|access| access.memory == memory).cloned().collect();
        let is_plain =
            matches!(info.space, Space::Global { access, .. } if access != Access::Atomic) && info.ty.lanes == 1;
        let size =
            summary.stride(uses[0].index, x)?.as_constant().filter(|size| (2..=MAX_SIZE).contains(size) && is_plain)?;
        // Fields of several types, but of one size, move as their bits.
        let unit = if info.mixed { Scalar::integer(uses[0].ty.scalar.bytes(), false) } else { info.ty.scalar };
        let (mut first, mut offsets) = (None, BTreeSet::new());
        for access in &uses {
            let loops: Vec<Along> = access.loops.iter().map(|&label| Along::Loop(label)).collect();
            let base = summary.base(access.index, &loops)?;
            let is_exact = loops.iter().chain([&x]).all(|&along| !summary.extends(access.index, along));
            let is_alike = access.ty.lanes == 1 && access.ty.bytes() == unit.bytes();
            (is_exact && is_alike && summary.indices.bits(base) >= 32).then_some(())?;
            let mut reached = BTreeSet::from([summary.indices.distance(*first.get_or_insert(base), base)?]);
            for &label in &access.loops {
                let stride = summary.stride(access.index, Along::Loop(label))?.as_constant()?;
                let iterations = if stride == 0 { 1 } else { summary.trip_count(label)?.as_constant()? };
                ((1..=size).contains(&iterations) && stride.unsigned_abs() < size.unsigned_abs()).then_some(())?;
                reached = reached
                    .iter()
                    .flat_map(|from| (0..iterations).map(move |it| from.saturating_add(it * stride)))
                    .collect();
            }
            offsets.append(&mut reached);
        }
        let (lowest, first) = (*offsets.first()?, first?);
        let start = summary.indices.add(first, Index::constant(lowest, summary.indices.bits(first)))?;
        let is_dense = offsets.last()?.checked_sub(lowest)? < size && 2 * offsets.len() >= size as usize;
        let (is_read, is_written) =
            (uses.iter().any(|it| it.kind == AccessKind::Load), uses.iter().any(|it| it.kind.writes()));
        (is_dense && is_computable(&summary.indices, start)).then_some(Self {
            memory,
            size: size as u32,
            unit,
            is_read,
            is_written,
            start,
        })
    }

    /// The distance between structs in local memory, which is odd so that neighbours use different banks.
    fn pitch(&self) -> u32 {
        self.size | 1
    }

    /// The local memory that it takes for each thread.
    pub fn bytes(&self) -> usize {
        self.pitch() as usize * self.unit.bytes() + if self.is_written { self.mask().bytes() } else { 0 }
    }

    fn mask(&self) -> Scalar {
        if self.size > 32 { Scalar::U64 } else { Scalar::U32 }
    }
}

/// Whether every thread can work an index out from its ids and the launch.
fn is_computable(indices: &Indices, index: Index) -> bool {
    indices.atoms(index).all(|atom| match indices[atom] {
        Atom::Grid(..) | Atom::Input(_) => true,
        Atom::Extended(inner, _) => is_computable(indices, inner),
        _ => false,
    })
}

/// A computable index, as an unsigned integer.
fn compute(out: &mut Builder, indices: &Indices, index: Index) -> Operand {
    let scalar = Scalar::integer(indices.bits(index) as usize / 8, false);
    let mut total = Const::int(scalar, index.offset.into()).into();
    for (product, coefficient) in indices.terms(index.base) {
        let mut term = Const::int(scalar, (*coefficient).into()).into();
        for &atom in product {
            let factor = match indices[atom] {
                Atom::Grid(query, axis) => out.value(Scalar::U64, Expr::Grid(query, axis)),
                Atom::Input(source) => {
                    let ty = if let InputSource::Field { stored, .. } = source { stored } else { Scalar::U64.into() };
                    let input = out.kernel.input(source, ty, "size");
                    out.value(ty, Expr::Input(input))
                }
                Atom::Extended(inner, source) => {
                    let inner = compute(out, indices, inner);
                    out.cast(inner, source)
                }
                _ => unreachable!("the index is computable"),
            };
            let factor = out.cast(factor, scalar);
            term = out.binary(Mul, term, factor);
        }
        total = out.binary(Add, total, term);
    }
    total
}

/// The threads of a group that have the same `y`, and so one run of structs in each argument.
struct Run {
    width: u32,
    /// The thread's place in the run.
    lane: Operand,
    /// The place of the run's first thread in the group.
    first: Operand,
    /// How many of the run's threads have a work-item.
    items: Operand,
}

/// An argument on its way through local memory.
struct Stage<'a> {
    structs: &'a Structs,
    staged: Memory,
    /// For each thread, a bit for each field that it wrote; and the thread's own bits meanwhile.
    written: Option<(Memory, Var)>,
    /// The index of the first scalar of the thread's struct, and of its run.
    starts: [Operand; 2],
}

impl Stage<'_> {
    /// The scalar of the run that this thread moves in one round: its index, its struct's thread, its field and its cell.
    fn scalar(&self, out: &mut Builder, run: &Run, round: u32) -> [Operand; 4] {
        let place = out.with_number(Add, run.lane, round * run.width);
        let (item, field) =
            (out.with_number(Div, place, self.structs.size), out.with_number(Rem, place, self.structs.size));
        let (thread, offset) =
            (out.binary(Add, run.first, item), out.cast(place, out.kernel.type_of(self.starts[1]).scalar));
        let cell = match self.structs.pitch() == self.structs.size {
            true => cell(out, run.first, self.structs.size, place),
            false => cell(out, thread, self.structs.pitch(), field),
        };
        [out.binary(Add, self.starts[1], offset), thread, field, cell]
    }

    /// Issues the loads, and returns what stores their results. No check has run yet, so each minds the length.
    fn fetch(&self, out: &mut Builder, run: &Run) -> Vec<Stmt> {
        let (memory, ty) = (self.structs.memory, Type::from(self.structs.unit));
        let Space::Global { argument, element_bytes, .. } = out.kernel.memories[memory].space else {
            unreachable!("only arguments are staged")
        };
        let len = out.kernel.input(InputSource::Len(argument), Scalar::U64.into(), "len");
        let len = out.value(Scalar::U64, Expr::Input(len));
        let (end, wanted) = (
            out.with_number(Mul, len, (element_bytes / ty.bytes()) as u64),
            out.with_number(Mul, run.items, self.structs.size),
        );
        let mut stores = Vec::new();
        for round in 0..self.structs.size {
            let ([index, _, _, cell], place) =
                (self.scalar(out, run, round), out.with_number(Add, run.lane, round * run.width));
            let wide = out.cast(index, Scalar::U64);
            let conditions = [out.less(wide, end), out.less(place, wanted)];
            let (exists, fetched, zero) =
                (out.combine(And, &conditions), out.kernel.variable(ty, "fetched"), zero(out, ty));
            out.push(Stmt::Set(fetched, zero));
            only_if(out, exists, |out| {
                let loaded = out.value(ty, Expr::Load(Address { memory, index, aligned: true }));
                out.push(Stmt::Set(fetched, loaded));
            });
            stores.push(Stmt::Store(Address { memory: self.staged, index: cell, aligned: true }, out.get(fetched)));
        }
        stores
    }

    fn flush(&self, out: &mut Builder, run: &Run, masks: Memory) {
        for round in 0..self.structs.size {
            let [index, thread, field, cell] = self.scalar(out, run, round);
            let mask = load(out, masks, thread);
            let shifted = out.binary(Shr, mask, field);
            let (bit, none) = (out.with_number(And, shifted, 1), Const::int(self.structs.mask(), 0).into());
            let is_written = out.less(none, bit);
            only_if(out, is_written, |out| {
                let staged = load(out, self.staged, cell);
                store(out, self.structs.memory, index, staged);
            });
        }
    }

    /// Makes an access of the work-item go to its staged struct.
    fn redirect(&self, out: &mut Builder, thread: Operand, statement: &mut Statement, field: Option<i64>) {
        let is_store = matches!(statement.kind, Stmt::Store(..));
        let address = statement.kind.address_mut().expect("it is an access");
        let field = field.map(|field| number(field as u32)).unwrap_or_else(|| {
            let index = out.cast(address.index, out.kernel.type_of(self.starts[0]).scalar);
            let field = out.binary(Sub, index, self.starts[0]);
            out.cast(field, Scalar::U32)
        });
        *address =
            Address { memory: self.staged, index: cell(out, thread, self.structs.pitch(), field), aligned: true };
        if let Some((_, bits)) = self.written.filter(|_| is_store) {
            let (before, bit) = (out.get(bits), out.binary(Shl, Const::int(self.structs.mask(), 1).into(), field));
            let after = out.binary(Or, before, bit);
            out.push(Stmt::Set(bits, after));
        }
    }
}

impl Transform for StageStructs {
    fn participle(&self) -> &'static str {
        STAGED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, extent: [usize; 3], _: [usize; 2]) -> Option<[usize; 3]> {
        Some(extent)
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        obstacle(&draft.kernel).map_or(Ok(()), Err)?;
        let [width, height, _] = draft.take_group()?;
        if draft.binding.split || (height > 1 && draft.kernel.rank == 1) {
            return Err("the launch is part of a grid, or has no rows for the group's".to_owned());
        }
        draft.structure_exits();
        let mut summary = Summary::of(&draft.kernel);
        let mut all = find(&draft.kernel, &mut summary);
        all.retain(|structs| self.inputs || structs.is_written);
        if all.is_empty() {
            return Err(
                "no argument has neighbouring structs whose fields are of one size, and at known places".to_owned()
            );
        }
        let body = draft.kernel.body.clone();
        draft.kernel.body = draft.kernel.build(|out| stage(out, &summary, &all, body, [width, height]));
        draft.binding.guard = [false; 3];
        draft.bind();
        Ok(true)
    }
}

fn stage(out: &mut Builder, summary: &Summary, all: &[Structs], body: Block, [width, height]: [u32; 2]) {
    let (run, thread, inside) = run(out, width);
    let mut stages = Vec::new();
    for structs in all {
        let MemoryInfo { name, mixed, space, .. } = &mut out.kernel.memories[structs.memory];
        if let Space::Global { access: access @ Access::Own, .. } = space {
            *access = Access::Write;
        }
        let (name, mixed, scalar) = (name.clone(), *mixed, structs.unit);
        out.kernel.notes.push(format!("the structs of `{name}` go through local memory"));
        let staged = local_array(out.kernel, &format!("{name}_staged"), scalar, width * height * structs.pitch());
        out.kernel.memories[staged].mixed = mixed;
        let written = structs.is_written.then(|| {
            let bits = out.kernel.variable(structs.mask(), "written");
            out.push(Stmt::Set(bits, Const::int(structs.mask(), 0).into()));
            (local_array(out.kernel, &format!("{name}_written"), structs.mask(), width * height), bits)
        });
        let own = compute(out, &summary.indices, structs.start);
        let before = out.with_number(Mul, run.lane, structs.size);
        let before = out.cast(before, out.kernel.type_of(own).scalar);
        stages.push(Stage { structs, staged, written, starts: [own, out.binary(Sub, own, before)] });
    }
    let arrivals: Vec<Stmt> =
        stages.iter().filter(|it| it.structs.is_read).flat_map(|it| it.fetch(out, &run)).collect();
    if !arrivals.is_empty() {
        arrivals.into_iter().chain([Stmt::Barrier]).for_each(|stmt| out.push(stmt));
    }
    let mut redirect = |out: &mut Builder, mut statement: Statement| {
        let access = summary.access(statement.id).filter(|_| statement.kind.address().is_some());
        if let Some((access, stage)) =
            access.and_then(|it| Some((it, stages.iter().find(|stage| stage.structs.memory == it.memory)?)))
        {
            stage.redirect(out, thread, &mut statement, summary.indices.distance(stage.structs.start, access.index));
        }
        out.keep(statement);
    };
    let body = out.rewritten(&mut redirect, body);
    out.push(Stmt::If(inside, body, Block::new()));
    let outputs = || stages.iter().filter_map(|stage| Some((stage, stage.written?)));
    for (_, (masks, bits)) in outputs() {
        let bits = out.get(bits);
        store(out, masks, thread, bits);
    }
    outputs().take(1).for_each(|_| out.push(Stmt::Barrier));
    outputs().for_each(|(stage, (masks, _))| stage.flush(out, &run, masks));
}

/// The thread's run, its place in the group, and whether it has a work-item.
fn run(out: &mut Builder, width: u32) -> (Run, Operand, Operand) {
    let local_id = |out: &mut Builder, axis| out.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, axis));
    let (lane, row) = (local_id(out, 0), if out.kernel.rank > 1 { local_id(out, 1) } else { number(0) });
    let place = |out: &mut Builder, axis| {
        let size = out.kernel.input(InputSource::GridSize(axis), Scalar::U64.into(), "grid_size");
        (out.value(Scalar::U64, Expr::Grid(GridQuery::GlobalId, axis)), out.value(Scalar::U64, Expr::Input(size)))
    };
    let ((x, end), wide_lane) = (place(out, 0), out.cast(lane, Scalar::U64));
    let start = out.binary(Sub, x, wide_lane);
    let left = out.binary(Sub, end, start);
    let items = out.min(left, Const::int(Scalar::U64, width.into()).into());
    let mut items = out.cast(items, Scalar::U32);
    if out.kernel.rank > 1 {
        let (y, end) = place(out, 1);
        let has_row = out.less(y, end);
        items = out.select(has_row, items, number(0));
    }
    let first = out.with_number(Mul, row, width);
    (Run { width, lane, first, items }, out.binary(Add, first, lane), out.less(lane, items))
}

impl fmt::Display for StageStructs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.inputs { "structs staged" } else { "written structs staged" })
    }
}
