//! Gives each of a thread's work-items its own ids, and its own copy of what lives from one region to another.
//!
//! Such a value or variable becomes a private array with an element for each work-item, and such an array grows as many
//! times. What the thread itself reads there is uniform, so it takes the first work-item's.

use rustc_hash::{FxHashMap, FxHashSet};

use super::number;
use super::regions::Regions;
use crate::ir::*;

/// Work-item `item` of thread `t` has the linear local id `item * threads + t`, so that accesses stay coalesced.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// The declared group.
    pub size: [u32; 3],
    pub threads: u32,
    pub items_per_thread: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    Value(Value),
    Var(Var),
    Array(Memory),
}

/// Finds the homes that outlive a region.
struct Survey<'a> {
    kernel: &'a Kernel,
    regions: &'a Regions,
    first_region: FxHashMap<Home, Label>,
    outliving: FxHashSet<Home>,
    /// The widest access to each private array, to which each copy must be aligned.
    widest: FxHashMap<Memory, usize>,
}

impl Survey<'_> {
    /// `repeats` says whether one of the thread's own loops is around the block.
    fn block(&mut self, block: &Block, region: Option<Label>, repeats: bool) {
        for Statement { kind, .. } in block {
            kind.each_operand(|operand| {
                let home = operand.as_value().map(Home::Value);
                self.outliving.extend(
                    home.filter(|home| self.first_region.get(home).is_some_and(|&first| Some(first) != region)),
                );
            });
            if let Some(region) = region {
                self.note(kind, region, repeats);
            }
            let entered = kind.label().filter(|label| self.regions.loops.contains(label));
            let repeats = repeats || (kind.is_loop() && region.or(entered).is_none());
            kind.blocks().for_each(|inner| self.block(inner, region.or(entered), repeats));
        }
    }

    fn note(&mut self, stmt: &Stmt, region: Label, repeats: bool) {
        let accessed = match *stmt {
            Stmt::Let(value, _) => {
                self.first_region.insert(Home::Value(value), region);
                Some(value.into())
            }
            Stmt::Store(_, operand) => Some(operand),
            _ => None,
        };
        let home = match (stmt, stmt.address().zip(accessed)) {
            (&(Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _)), _) if !self.regions.thread_vars.contains(&var) => {
                Home::Var(var)
            }
            (_, Some((Address { memory, .. }, operand)))
                if matches!(self.kernel.memories[memory].space, Space::Private(_)) =>
            {
                let widest = self.widest.entry(memory).or_default();
                *widest = self.kernel.type_of(operand).bytes().max(*widest);
                Home::Array(memory)
            }
            _ => return,
        };
        if *self.first_region.entry(home).or_insert(region) != region || repeats {
            self.outliving.insert(home);
        }
    }
}

struct Replicator<'a> {
    layout: Layout,
    regions: &'a Regions,
    outliving: FxHashSet<Home>,
    /// The arrays that have been made for values and variables.
    arrays: FxHashMap<Home, Memory>,
    /// The bytes from one work-item's copy of an array to the next.
    strides: FxHashMap<Memory, usize>,
    /// The counter of the current region, or 0 outside one.
    item: Operand,
    /// The values that the current region has defined.
    defined: FxHashSet<Value>,
}

pub(super) fn replicate(kernel: &mut Kernel, regions: &Regions, layout: Layout) {
    let (first_region, outliving, widest) = Default::default();
    let mut survey = Survey { kernel, regions, first_region, outliving, widest };
    survey.block(&kernel.body, None, false);
    let Survey { outliving, widest: mut strides, .. } = survey;
    strides.retain(|&memory, _| outliving.contains(&Home::Array(memory)));
    for (&memory, stride) in &mut strides {
        let info = &mut kernel.memories[memory];
        *stride = info.bytes().unwrap_or(0).next_multiple_of(*stride);
        info.space = Space::Private(*stride / info.ty.bytes() * layout.items_per_thread as usize);
    }
    let (arrays, defined) = Default::default();
    kernel.rewrite_with(&mut Replicator { layout, regions, outliving, arrays, strides, item: number(0), defined });
}

impl Replicator<'_> {
    /// Where the current work-item keeps a value or variable, and its type.
    fn element(&mut self, out: &mut Builder, home: Home) -> (Address, Type) {
        let (ty, name) = match home {
            Home::Value(value) => (out.kernel.values[value].ty, out.kernel.values[value].name.clone()),
            Home::Var(var) => (out.kernel.vars[var].ty, out.kernel.vars[var].name.clone()),
            Home::Array(_) => unreachable!("an array stays where it is"),
        };
        let memory = *self.arrays.entry(home).or_insert_with(|| {
            let (name, space) =
                (name.unwrap_or("kept".to_owned()), Space::Private(self.layout.items_per_thread as usize));
            out.kernel.memories.add(MemoryInfo { name: format!("each_{name}"), ty, mixed: false, space })
        });
        let index = out.with_number(BinaryOp::Mul, self.item, (ty.bytes() / ty.scalar.bytes()) as u32);
        (Address { memory, index, aligned: true }, ty)
    }

    /// What the hardware would have told the current work-item.
    fn answer(&self, out: &mut Builder, query: GridQuery, axis: u8, scalar: Scalar) -> Operand {
        let Layout { size, threads, .. } = self.layout;
        let (along, before) = (size[usize::from(axis)], size[..usize::from(axis)].iter().product::<u32>());
        match query {
            GridQuery::GroupId => out.value(scalar, Expr::Thread(query, axis)),
            GridQuery::GlobalSize => {
                let all = out.value(scalar, Expr::Thread(query, axis));
                let groups = out.with_number(BinaryOp::Div, all, if axis == 0 { threads } else { 1 });
                out.with_number(BinaryOp::Mul, groups, along)
            }
            GridQuery::LocalId => {
                let (earlier, thread) = (
                    out.with_number(BinaryOp::Mul, self.item, threads),
                    out.value(Scalar::U32, Expr::Thread(query, 0)),
                );
                let linear = out.binary(BinaryOp::Add, earlier, thread);
                let rows = out.with_number(BinaryOp::Div, linear, before);
                let id = out.with_number(BinaryOp::Rem, rows, along);
                out.cast(id, scalar)
            }
            GridQuery::GlobalId => {
                let [group, local] =
                    [GridQuery::GroupId, GridQuery::LocalId].map(|part| self.answer(out, part, axis, scalar));
                let start = out.with_number(BinaryOp::Mul, group, along);
                out.binary(BinaryOp::Add, start, local)
            }
        }
    }

    fn move_to_own_copy(&self, out: &mut Builder, stmt: &mut Stmt) {
        let (address, accessed) = match stmt {
            Stmt::Let(value, Expr::Load(address)) => (address, Operand::from(*value)),
            Stmt::Store(address, operand) => (address, *operand),
            _ => return,
        };
        if let Some(stride) = self.strides.get(&address.memory) {
            let scalars = stride / out.kernel.type_of(accessed).scalar.bytes();
            let (start, index) =
                (out.with_number(BinaryOp::Mul, self.item, scalars as u32), out.cast(address.index, Scalar::U32));
            address.index = out.binary(BinaryOp::Add, start, index);
        }
    }
}

impl Rewriter for Replicator<'_> {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        statement.kind.each_operand_mut(|operand| {
            let elsewhere = operand.as_value().filter(|value| !self.defined.contains(value)).map(Home::Value);
            if let Some(home) = elsewhere.filter(|home| self.outliving.contains(home)) {
                let (address, ty) = self.element(out, home);
                *operand = out.value(ty, Expr::Load(address));
            }
        });
        self.move_to_own_copy(out, &mut statement.kind);
        match statement.kind {
            Stmt::For(ForLoop { label, counter, .. }) if self.regions.loops.contains(&label) => {
                self.item = counter.into();
                out.descend(self, &mut statement);
                self.item = number(0);
                self.defined.clear();
            }
            Stmt::Set(var, operand) if self.outliving.contains(&Home::Var(var)) => {
                statement.kind = Stmt::Store(self.element(out, Home::Var(var)).0, operand);
            }
            Stmt::Let(value, Expr::Get(var)) if self.outliving.contains(&Home::Var(var)) => {
                statement.kind = Stmt::Let(value, Expr::Load(self.element(out, Home::Var(var)).0));
            }
            Stmt::Let(value, Expr::Thread(query, axis)) => {
                let scalar = out.kernel.values[value].ty.scalar;
                statement.kind = Stmt::Let(value, Expr::Copy(self.answer(out, query, axis, scalar)));
            }
            _ => out.descend(self, &mut statement),
        }
        let defined = if let Stmt::Let(value, _) = statement.kind { Some(value) } else { None };
        out.keep(statement);
        if let Some(value) = defined.filter(|&value| self.outliving.contains(&Home::Value(value))) {
            self.defined.insert(value);
            let address = self.element(out, Home::Value(value)).0;
            out.push(Stmt::Store(address, value.into()));
        }
    }
}
