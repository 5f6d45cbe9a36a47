//! What is known at one point of a walk from the top of a kernel. Leaving a block forgets what was learnt in it.

use rustc_hash::FxHashMap;

use crate::analysis::interval::{Interval, Intervals};
use crate::ir::*;
use crate::sort::sort;

/// Something that a statement can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Var(Var),
    Memory(Memory),
    /// Whatever other work-items write, which a barrier or an atomic lets this one see.
    Shared,
}

impl Storage {
    pub fn written_by(stmt: &Stmt) -> Option<Self> {
        match stmt {
            Stmt::Set(var, _) => Some(Self::Var(*var)),
            Stmt::Store(address, _) => Some(Self::Memory(address.memory)),
            Stmt::Let(_, Expr::Atomic(_, address, ..)) => Some(Self::Memory(address.memory)),
            _ => None,
        }
    }
}

/// An expression, and the versions of the storage that it reads.
type Computation = (Expr, Type, [u32; 2]);

/// Which of less, equal and greater are possible, as bits.
type Orders = u8;
const ANY_ORDER: Orders = 0b111;

fn orders(op: CompareOp) -> Orders {
    [0b010, 0b101, 0b001, 0b011, 0b100, 0b110][op as usize]
}

enum Undo {
    Range(Value, Interval),
    Orders([Operand; 2], Orders),
    Result(Computation),
    Version(Storage, u32),
}

/// How far a fact is followed into the definitions of its operands.
const DEPTH: u32 = 8;

pub struct Knowledge {
    pub intervals: Intervals,
    definitions: Vec<Option<Expr>>,
    orders: FxHashMap<[Operand; 2], Orders>,
    results: FxHashMap<Computation, Operand>,
    var_versions: Vec<u32>,
    memory_versions: Vec<u32>,
    shared_version: u32,
    latest_version: u32,
    trail: Vec<Undo>,
}

impl Knowledge {
    pub fn new(kernel: &Kernel) -> Self {
        Self {
            intervals: Intervals::default(),
            definitions: Vec::new(),
            orders: FxHashMap::default(),
            results: FxHashMap::default(),
            var_versions: vec![0; kernel.vars.len()],
            memory_versions: vec![0; kernel.memories.len()],
            shared_version: 0,
            latest_version: 0,
            trail: Vec::new(),
        }
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Goes back to a mark, and lists what was overwritten since.
    pub fn rewind(&mut self, mark: usize) -> Vec<Storage> {
        let mut written = Vec::new();
        for undo in self.trail.split_off(mark).into_iter().rev() {
            match undo {
                Undo::Range(value, range) => self.intervals.set(value, range),
                Undo::Orders(pair, before) => _ = self.orders.insert(pair, before),
                Undo::Result(computation) => _ = self.results.remove(&computation),
                Undo::Version(storage, version) => {
                    *self.version(storage) = version;
                    written.push(storage);
                }
            }
        }
        written
    }

    fn version(&mut self, storage: Storage) -> &mut u32 {
        match storage {
            Storage::Var(var) => &mut self.var_versions[var.index()],
            Storage::Memory(memory) => &mut self.memory_versions[memory.index()],
            Storage::Shared => &mut self.shared_version,
        }
    }

    pub fn overwrite(&mut self, storage: Storage) {
        self.latest_version += 1;
        let latest = self.latest_version;
        let before = std::mem::replace(self.version(storage), latest);
        self.trail.push(Undo::Version(storage, before));
    }

    pub fn overwrite_all(&mut self, mut all: Vec<Storage>) {
        sort(&mut all);
        all.dedup();
        all.into_iter().for_each(|storage| self.overwrite(storage));
    }

    fn computation(&self, kernel: &Kernel, expr: &Expr, ty: Type) -> Computation {
        match *expr {
            Expr::Get(var) => (expr.clone(), ty, [self.var_versions[var.index()], 0]),
            Expr::Load(Address { memory, .. }) => {
                let private = kernel.memories[memory].is_read_only() || kernel.memories[memory].is_exclusive();
                (
                    expr.clone(),
                    ty,
                    [self.memory_versions[memory.index()], if private { 0 } else { self.shared_version }],
                )
            }
            Expr::Binary(op, a, b) if op.commuted().is_some() => (Expr::Binary(op, a.min(b), a.max(b)), ty, [0; 2]),
            _ => (expr.clone(), ty, [0; 2]),
        }
    }

    /// An operand that already holds what `expr` would give now.
    pub fn result(&self, kernel: &Kernel, expr: &Expr, ty: Type) -> Option<Operand> {
        self.results.get(&self.computation(kernel, expr, ty)).copied()
    }

    /// Notes what `expr`, for which there is no result yet, gives now.
    pub fn remember(&mut self, kernel: &Kernel, expr: &Expr, result: Operand) {
        let computation = self.computation(kernel, expr, kernel.type_of(result));
        self.trail.push(Undo::Result(computation.clone()));
        self.results.insert(computation, result);
    }

    pub fn define(&mut self, kernel: &Kernel, value: Value, expr: &Expr) {
        self.intervals.set(value, self.intervals.of_expr(kernel, expr, kernel.values[value].ty));
        if !expr.has_effect() {
            self.remember(kernel, expr, value.into());
        }
        self.definitions.resize(kernel.values.len(), None);
        self.definitions[value.index()] = Some(expr.clone());
    }

    pub fn definition(&self, operand: Operand) -> Option<&Expr> {
        self.definitions.get(operand.as_value()?.index())?.as_ref()
    }

    /// The value of a `Bool`, if it is known.
    pub fn truth(&self, kernel: &Kernel, condition: Operand) -> Option<bool> {
        let Interval { low, high } = self.intervals.get(condition);
        match self.definition(condition) {
            _ if low == high => Some(low != 0),
            Some(&Expr::Not(opposite)) => self.truth(kernel, opposite).map(|truth| !truth),
            Some(&Expr::Compare(op, a, b)) if !kernel.type_of(a).scalar.is_float() => self.decide(op, a, b),
            _ => None,
        }
    }

    /// The result of comparing two integers, if it is known.
    pub fn decide(&self, op: CompareOp, a: Operand, b: Operand) -> Option<bool> {
        let (left, right) = (self.intervals.get(a), self.intervals.get(b));
        let by_range = Orders::from(a != b && left.low < right.high)
            | Orders::from(left.low <= right.high && right.low <= left.high) << 1
            | Orders::from(a != b && left.high > right.low) << 2;
        let possible = by_range & self.orders.get(&[a, b]).unwrap_or(&ANY_ORDER);
        if possible & orders(op) == 0 { Some(false) } else { (possible & !orders(op) == 0).then_some(true) }
    }

    /// Learns that a `Bool` has this value.
    pub fn assume(&mut self, kernel: &Kernel, condition: Operand, truth: bool) {
        self.assume_within(kernel, condition, truth, DEPTH);
    }

    fn assume_within(&mut self, kernel: &Kernel, condition: Operand, truth: bool, depth: u32) {
        self.narrow(condition, truth.into(), truth.into());
        let Some(depth) = depth.checked_sub(1) else { return };
        match self.definition(condition) {
            Some(&Expr::Not(opposite)) => self.assume_within(kernel, opposite, !truth, depth),
            Some(&Expr::Binary(op, a, b)) if op == if truth { BinaryOp::And } else { BinaryOp::Or } => {
                self.assume_within(kernel, a, truth, depth);
                self.assume_within(kernel, b, truth, depth);
            }
            Some(&Expr::Compare(op, a, b)) if !kernel.type_of(a).scalar.is_float() => {
                self.relate(if truth { op } else { op.negated() }, a, b, depth)
            }
            _ => {}
        }
    }

    /// Learns what holds of a counter inside its loop.
    pub fn count(&mut self, counted: &ForLoop) {
        let below = if counted.walk == Walk::UpInclusive { CompareOp::Le } else { CompareOp::Lt };
        self.intervals.set(counted.counter, self.intervals.of_counter(counted));
        self.relate(CompareOp::Le, counted.start, counted.counter.into(), DEPTH);
        self.relate(below, counted.counter.into(), counted.end, DEPTH);
    }

    fn relate(&mut self, op: CompareOp, a: Operand, b: Operand, depth: u32) {
        for (op, a, b) in [(op, a, b), (op.swapped(), b, a)] {
            let possible = self.orders.entry([a, b]).or_insert(ANY_ORDER);
            self.trail.push(Undo::Orders([a, b], *possible));
            *possible &= orders(op);

            let (own, other) = (self.intervals.get(a), self.intervals.get(b));
            let excludes = |end: i128| i128::from(other == Interval::point(end));
            match op {
                CompareOp::Eq => self.narrow(a, other.low, other.high),
                CompareOp::Ne => self.narrow(a, own.low + excludes(own.low), own.high - excludes(own.high)),
                CompareOp::Lt | CompareOp::Le => self.narrow(a, own.low, other.high - i128::from(op == CompareOp::Lt)),
                CompareOp::Gt | CompareOp::Ge => self.narrow(a, other.low + i128::from(op == CompareOp::Gt), own.high),
            }
            if let (CompareOp::Lt | CompareOp::Le, Some(Expr::Call(Intrinsic::Min, bounds))) = (op, self.definition(b))
                && depth > 0
            {
                [bounds[0], bounds[1]].into_iter().for_each(|bound| self.relate(op, a, bound, depth - 1));
            }
        }
    }

    fn narrow(&mut self, operand: Operand, low: i128, high: i128) {
        let before = self.intervals.get(operand);
        let after = Interval { low: before.low.max(low), high: before.high.min(high) };
        // An empty range is only met in code that never runs.
        if let Operand::Value(value) = operand
            && after.low <= after.high
        {
            self.trail.push(Undo::Range(value, before));
            self.intervals.set(value, after);
        }
    }
}
