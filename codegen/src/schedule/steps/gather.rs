//! Gathers atomic updates, so that a group makes one for each element instead of one for each work-item.
//!
//! ```text
//! total[0].fetch_add(x[i], Relaxed);        for i in (thread..n).step_by(threads) {
//! bins[b].fetch_add(1, Relaxed);                own_total += x[i]; local_bins[b].fetch_add(1)
//!                                           }
//!                                           one thread adds the group's totals; each adds some of the local bins
//! ```
//!
//! It applies to an argument whose updates are all relaxed and commute, and whose contents the kernel never learns. No
//! work-item can then tell when an update arrives. Checks stay where they were.
//!
//! Integers end up the same. Floats are added in another order and grouping, which their atomics never promised.

use std::fmt;
use std::sync::atomic::Ordering;

use BinaryOp::{Add, And, Div, Mul, Rem};
use rustc_hash::FxHashSet;

use super::tile::obstacle::obstacle;
use super::{Grouping, Tile, Transform};
use crate::analysis::launch::Assumption;
use crate::ir::*;
use crate::schedule::IdWidth;
use crate::schedule::draft::Draft;

/// The [participle](super::Step::participle) of [`Gather`].
pub const GATHERED: &str = "gathered";

/// The most elements of one argument that get a register each.
const MAX_REGISTERS: usize = 16;

/// A few groups run all the threads of the binding in turn, and combine their atomic updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gather {
    /// The most groups that are launched.
    pub groups: u32,
    /// The most elements of an argument that is gathered in local memory.
    pub bins: u32,
    /// How many copies of each of those a group has, so that neighbouring threads update different ones.
    pub copies: u32,
}

/// Updates that may be combined.
pub(crate) struct Tally {
    pub memory: Memory,
    /// The one element that they go to, which gets a register. Without one they go to bins in local memory.
    pub element: Option<Const>,
    pub scalar: Scalar,
    /// Never `Sub`.
    op: AtomicOp,
}

impl Tally {
    /// The argument, and how many scalars each of its elements has.
    pub fn argument(&self, kernel: &Kernel) -> (usize, u64) {
        let Space::Global { argument, element_bytes, .. } = kernel.memories[self.memory].space else {
            unreachable!("only arguments have tallies")
        };
        (argument, (element_bytes / self.scalar.bytes()) as u64)
    }

    /// What changes nothing.
    fn identity(&self) -> Const {
        match (self.op, self.scalar.is_float()) {
            (AtomicOp::Add, true) => Const::float(self.scalar, -0.0),
            (_, true) => Const::float(self.scalar, f64::NAN),
            (AtomicOp::And, _) => Const::ones(self.scalar),
            (AtomicOp::Min, _) => Const::int(self.scalar, self.scalar.max_value()),
            (AtomicOp::Max, _) => Const::int(self.scalar, self.scalar.min_value()),
            _ => Const::int(self.scalar, 0),
        }
    }

    fn combined(&self, out: &mut Builder, a: Operand, b: Operand) -> Operand {
        out.value(self.scalar, collective(self.op).map_or(Expr::Binary(BinaryOp::Xor, a, b), |op| op.apply(a, b)))
    }

    /// Updates the argument, unless that would change nothing. So an element that no work-item reached is not touched.
    fn flush(&self, out: &mut Builder, index: Operand, total: Operand, wanted: Operand) {
        let changes = if self.scalar.is_float() && self.op != AtomicOp::Add {
            let is_nan = out.value(Scalar::Bool, Expr::Call(Intrinsic::IsNan, vec![total]));
            out.value(Scalar::Bool, Expr::Not(is_nan))
        } else {
            let identity = Const { scalar: self.scalar.unsigned(), ..self.identity() };
            let bits =
                if self.scalar == identity.scalar { total } else { out.value(identity.scalar, Expr::Bitcast(total)) };
            out.value(Scalar::Bool, Expr::Compare(CompareOp::Ne, bits, identity.into()))
        };
        let (wanted, place) = (out.binary(And, wanted, changes), Address { memory: self.memory, index, aligned: true });
        let old = out.kernel.temporary(self.scalar);
        out.when(wanted, [Stmt::Let(old, Expr::Atomic(self.op, place, vec![total], Ordering::Relaxed))]);
    }

    /// How many scalars the argument has, as a `U64`.
    fn len(&self, out: &mut Builder) -> Operand {
        let ((argument, scalars), name) = (self.argument(out.kernel), &out.kernel.memories[self.memory].name);
        let len = out.kernel.input(InputSource::Len(argument), Scalar::U64.into(), &format!("{name}_len"));
        let len = out.value(Scalar::U64, Expr::Input(len));
        out.with_number(Mul, len, scalars)
    }
}

fn collective(op: AtomicOp) -> Option<Combine> {
    match op {
        AtomicOp::Add => Some(Combine::Add),
        AtomicOp::And => Some(Combine::And),
        AtomicOp::Or => Some(Combine::Or),
        AtomicOp::Min => Some(Combine::Min),
        AtomicOp::Max => Some(Combine::Max),
        _ => None,
    }
}

/// The updates of a kernel that may be combined.
pub(crate) fn tallies(kernel: &Kernel) -> Vec<Tally> {
    let (mut used, mut accesses) = (FxHashSet::default(), Vec::new());
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        kind.each_operand(|operand| _ = used.insert(operand));
        accesses.extend(kind.address().map(|place| (place.memory, kind)));
    });
    let update = |stmt: &Stmt| {
        use AtomicOp::*;
        let Stmt::Let(old, Expr::Atomic(op, Address { memory, index, .. }, _, Ordering::Relaxed)) = *stmt else {
            return None;
        };
        let (op, scalar) = (if op == Sub { Add } else { op }, kernel.values[old].ty.scalar);
        let commutes = matches!(op, Add | And | Or | Xor | Min | Max) && !used.contains(&old.into());
        commutes.then_some(Tally {
            memory,
            element: index.as_const().map(|at| Const::int(Scalar::U64, at.as_int())),
            scalar,
            op,
        })
    };
    let mut tallies = Vec::new();
    for (memory, info) in kernel.memories.iter() {
        let Space::Global { access: Access::Atomic, element_bytes, .. } = info.space else { continue };
        let own = accesses.iter().filter(|(accessed, _)| *accessed == memory);
        let Some(mut updates) = own.map(|(_, stmt)| update(stmt)).collect::<Option<Vec<Tally>>>() else { continue };
        let Some(&Tally { scalar, op, .. }) = updates.first() else { continue };
        if !element_bytes.is_multiple_of(scalar.bytes()) || updates.iter().any(|update| update.scalar != scalar) {
            continue;
        }
        crate::sort::sort_by_key(&mut updates, |update| update.element);
        updates.dedup_by_key(|update| (update.element, update.op));
        if updates.len() <= MAX_REGISTERS
            && updates.iter().all(|update| update.element.is_some() && collective(update.op).is_some())
            && updates.windows(2).all(|pair| pair[0].element != pair[1].element)
        {
            tallies.extend(updates);
        } else if updates.iter().all(|update| update.op == op) {
            tallies.push(Tally { memory, element: None, scalar, op });
        }
    }
    tallies
}

/// Whether what a thread does depends on more of the hardware's grid than its own id.
fn asks_beyond_its_id(kernel: &Kernel) -> bool {
    let (definitions, mut asks) = (definitions(kernel), false);
    let is_other = |value: Value| matches!(definitions[value.index()], Some(Expr::Thread(query, _)) if *query != GridQuery::GlobalId);
    walk(&kernel.body, &mut |statement| {
        statement.kind.each_operand(|operand| asks |= operand.as_value().is_some_and(is_other))
    });
    asks
}

fn number(value: u32) -> Operand {
    Const::int(Scalar::U32, value.into()).into()
}

/// Appends `for counter in (start..end).step_by(step)`, in `U32`s that stay far from wrapping.
fn stride(
    out: &mut Builder,
    name: &str,
    [start, end, step]: [Operand; 3],
    write: impl FnOnce(&mut Builder, Operand, Label),
) {
    let counter = out.kernel.values.add(ValueInfo { ty: Scalar::U32.into(), name: Some(name.to_owned()) });
    let (label, walk) = (out.label(), Walk::Step { step, fits: true });
    let body = out.nested(|out| write(out, counter.into(), label));
    out.push(Stmt::For(ForLoop { label, counter, start, end, walk, unroll: None, body }));
}

/// Where a tally is kept.
#[derive(Clone, Copy)]
enum Home {
    Register(Var),
    Bins(Memory),
}

impl Transform for Gather {
    fn participle(&self) -> &'static str {
        GATHERED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, wanted: [usize; 3], [width, height]: [usize; 2]) -> Option<[usize; 3]> {
        let (mut left, group) = (self.groups.max(1) as usize, [width, height, 1]);
        Some([0, 1, 2].map(|axis| {
            let groups = wanted[axis].div_ceil(group[axis]).clamp(1, left);
            left /= groups;
            groups * group[axis]
        }))
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        if let Some(obstacle) = obstacle(&draft.kernel) {
            return Err(obstacle);
        }
        let Tile { adjacent, strided: 1, rows: 1 } = draft.tile.unwrap_or(Tile::ONE) else {
            return Err("its tiles are no single runs".to_owned());
        };
        if draft.binding.ids != IdWidth::Bits31 {
            return Err("the grid has an axis longer than 2^31".to_owned());
        }
        if self.copies == 0 || (draft.kernel.rank == 1 && draft.group.is_some_and(|[_, height, _]| height > 1)) {
            return Err("it needs a copy of the bins, and a group with no more axes than the grid".to_owned());
        }
        if asks_beyond_its_id(&draft.kernel) {
            return Err("its threads already run many work-items each".to_owned());
        }
        let mut tallies = tallies(&draft.kernel);
        if tallies.is_empty() {
            return Err("it has no atomics that are only updated, in ways that commute".to_owned());
        }
        tallies.retain(|tally| {
            let (argument, scalars) = tally.argument(&draft.kernel);
            let most = u64::from(self.bins) / scalars.max(1);
            tally.element.is_some() || draft.assumptions.ask(Assumption::AtMost(InputSource::Len(argument), most))
        });
        if tallies.is_empty() {
            return Err(format!("it may have more than the {} bins that local memory is to hold", self.bins));
        }
        draft.bind();
        let [width, height, _] = draft.take_group()?;
        std::mem::take(&mut draft.aliases).resolve(&mut draft.kernel);
        let (kernel, split) = (&mut draft.kernel, draft.binding.split);
        kernel.body = kernel.build(|out| {
            let body = std::mem::take(&mut out.kernel.body);
            let local = |out: &mut Builder, axis| out.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, axis));
            let mut thread = local(out, 0);
            if height > 1 {
                let row = local(out, 1);
                let above = out.with_number(Mul, row, width);
                thread = out.binary(Add, above, thread);
            }
            let group = Group { step: *self, thread, threads: width * height };
            let homes: Vec<(&Tally, Home)> = tallies.iter().map(|tally| (tally, group.open(out, tally))).collect();
            let has_bins = tallies.iter().any(|tally| tally.element.is_none());
            has_bins.then(|| out.push(Stmt::Barrier));
            let body = group.redirect(out, body, &homes);
            each_thread(out, body, &mut [number(0); 3], out.kernel.rank - 1, adjacent, split);
            has_bins.then(|| out.push(Stmt::Barrier));
            homes.iter().for_each(|&(tally, home)| group.close(out, tally, home));
        });
        Ok(true)
    }
}

impl fmt::Display for Gather {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "atomics gathered by up to {} groups", self.groups)
    }
}

/// Runs a bound body for each of its threads that falls to this one, along `axis` and those below it.
fn each_thread(out: &mut Builder, mut body: Block, ids: &mut [Operand; 3], axis: u8, adjacent: u32, split: bool) {
    let name = ["x", "y", "z"][usize::from(axis)];
    let mut input = |source, what: &str| {
        let input = out.kernel.input(source, Scalar::U32.into(), &format!("{what}_{name}"));
        out.value(Scalar::U32, Expr::Input(input))
    };
    let [start, end] = match split {
        true => [input(InputSource::GridStart(axis), "start"), input(InputSource::GridEnd(axis), "end")],
        false => [number(0), input(InputSource::GridSize(axis), "grid")],
    };
    let mut count = out.binary(BinaryOp::Sub, end, start);
    if axis == 0 {
        let tiles_and_rest = [Div, Rem].map(|op| out.with_number(op, count, adjacent));
        count = out.combine(Add, &tiles_and_rest);
    }
    let [own, all] =
        [GridQuery::GlobalId, GridQuery::GlobalSize].map(|query| out.value(Scalar::U32, Expr::Thread(query, axis)));
    stride(out, &format!("thread_{name}"), [own, count, all], |out, id, label| {
        ids[usize::from(axis)] = id;
        if axis > 0 {
            return each_thread(out, body, ids, axis - 1, adjacent, split);
        }
        walk_mut(&mut body, &mut |statement| match &mut statement.kind {
            Stmt::Let(_, expr) if let Expr::Thread(GridQuery::GlobalId, axis) = *expr => {
                *expr = Expr::Copy(ids[usize::from(axis)])
            }
            exit @ Stmt::Return => *exit = Stmt::Continue(label),
            _ => {}
        });
        out.block.extend(body);
    });
}

struct Group {
    step: Gather,
    /// The thread's linear id.
    thread: Operand,
    threads: u32,
}

impl Group {
    /// Gives a tally a home that holds the identity.
    fn open(&self, out: &mut Builder, tally: &Tally) -> Home {
        let (name, identity) =
            (format!("{}_gathered", out.kernel.memories[tally.memory].name), tally.identity().into());
        let note = format!("the group gathers its updates of `{}`", out.kernel.memories[tally.memory].name);
        if !out.kernel.notes.contains(&note) {
            out.kernel.notes.push(note);
        }
        if tally.element.is_some() {
            let var = out.kernel.variable(tally.scalar, &name);
            out.push(Stmt::Set(var, identity));
            return Home::Register(var);
        }
        let count = self.step.bins.saturating_mul(self.step.copies);
        let space = Space::Local(count as usize);
        let memory = out.kernel.memories.add(MemoryInfo { name, ty: tally.scalar.into(), mixed: false, space });
        stride(out, "bin", [self.thread, number(count), number(self.threads)], |out, index, _| {
            out.push(Stmt::Store(Address { memory, index, aligned: true }, identity));
        });
        Home::Bins(memory)
    }

    /// Where the copy of a bin lies that is `copy` modulo their number.
    fn bin(&self, out: &mut Builder, memory: Memory, bin: Operand, copy: Operand) -> Address {
        let (bin, copy) = (out.cast(bin, Scalar::U32), out.with_number(Rem, copy, self.step.copies));
        let first = out.with_number(Mul, bin, self.step.copies);
        Address { memory, index: out.binary(Add, first, copy), aligned: true }
    }

    /// Makes a block update the homes.
    fn redirect(&self, out: &mut Builder, block: Block, homes: &[(&Tally, Home)]) -> Block {
        let mut redirect = |out: &mut Builder, statement: Statement| {
            let Stmt::Let(old, Expr::Atomic(op, place, ref operands, order)) = statement.kind else {
                return out.keep(statement);
            };
            let index = place.index.as_const().map(Const::as_int);
            let is_its = |tally: &Tally| {
                tally.memory == place.memory && tally.element.is_none_or(|at| Some(at.as_int()) == index)
            };
            let Some(&(tally, home)) = homes.iter().find(|(tally, _)| is_its(tally)) else {
                return out.keep(statement);
            };
            let term = if op == AtomicOp::Sub { out.value(tally.scalar, Expr::Neg(operands[0])) } else { operands[0] };
            match home {
                Home::Register(var) => {
                    let so_far = out.get(var);
                    let total = tally.combined(out, so_far, term);
                    out.push(Stmt::Set(var, total));
                }
                Home::Bins(memory) => {
                    let bin = self.bin(out, memory, place.index, self.thread);
                    out.push(Stmt::Let(old, Expr::Atomic(tally.op, bin, vec![term], order)));
                }
            }
        };
        out.rewritten(&mut redirect, block)
    }

    /// Passes on what the group has gathered.
    fn close(&self, out: &mut Builder, tally: &Tally, home: Home) {
        let len = tally.len(out);
        match (home, tally.element.zip(collective(tally.op))) {
            (Home::Register(var), Some((element, op))) => {
                let own = out.get(var);
                let total = out.value(tally.scalar, Expr::Group(GroupOp::Reduce(op), vec![own]));
                // Under `fast_math` the identity may lose its sign, and that must not lead outside the argument.
                let conditions = [out.less(self.thread, number(1)), out.less(element.into(), len)];
                let wanted = out.combine(And, &conditions);
                tally.flush(out, element.into(), total, wanted);
            }
            (Home::Bins(memory), _) => {
                let bins = out.cast(len, Scalar::U32);
                stride(out, "bin", [self.thread, bins, number(self.threads)], |out, bin, _| {
                    // Each thread starts at another copy, and so in another bank.
                    let total = (0..self.step.copies).fold(None, |total, copy| {
                        let copy = out.with_number(Add, bin, copy);
                        let place = self.bin(out, memory, bin, copy);
                        let part = out.value(tally.scalar, Expr::Load(place));
                        Some(total.map_or(part, |total| tally.combined(out, total, part)))
                    });
                    tally.flush(out, bin, total.expect("there is a copy"), Const::bool(true).into());
                });
            }
            (Home::Register(_), None) => unreachable!("`tallies` gives no other a register"),
        }
    }
}
