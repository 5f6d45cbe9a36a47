//! What ties an iteration of a loop to the others: variables that it carries, and memory that they may both touch.

use std::collections::BTreeSet;

use BinaryOp::{Add, And, Mul, Or, Rem, Sub};
use rustc_hash::FxHashMap;

use super::fragment::{all_operands, defined_values};
use crate::analysis::access::{Access, AccessKind, Along, Summary};
use crate::analysis::index::Index;
use crate::ir::*;

/// The most distances that are tested at run time for one memory.
const MAX_PAIRS: usize = 8;
/// Accesses that are fewer iterations apart than this are taken to meet, and no test is left for run time.
const NEAR_ITERATIONS: i64 = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Dependence {
    /// The variables that an iteration sets for a later one, or for the code after the loop.
    pub carried: BTreeSet<Var>,
    /// The memories that only the owner may touch.
    pub serial: BTreeSet<Memory>,
    /// The memories in which an iteration reads what a later one overwrites. Their stores wait for the slab's loads.
    pub deferred: BTreeSet<Memory>,
    /// What must hold for iterations to touch different elements of each other memory that is written.
    pub spacings: Vec<Spacing>,
}

/// The accesses to one memory, which all move by one stride.
#[derive(Clone, Debug)]
pub(crate) struct Spacing {
    /// The index of one of them.
    index: Operand,
    /// The most scalars that one covers.
    width: u8,
    /// The stride must be at least this long.
    span: u64,
    /// Indices whose distance is not a small constant, of which one is written.
    pairs: Vec<[Operand; 2]>,
    /// Whether a load reads an element that a later iteration stores to.
    reads_ahead: bool,
}

impl Dependence {
    pub fn of(kernel: &Kernel, summary: &mut Summary, counted: &ForLoop) -> Self {
        let mut dependence = Self { carried: carried(kernel, &counted.body), ..Self::default() };
        let mut indices = FxHashMap::default();
        walk(&counted.body, &mut |statement| indices.extend(statement.kind.address().map(|at| (statement.id, at))));
        let inside = summary.accesses.iter().filter(|access| access.loops.contains(&counted.label));
        let accesses: Vec<Access> = inside.cloned().collect();
        let (known, defined) = (arithmetic(kernel, counted), defined_values(&counted.body));
        let is_known = |index: Operand| index.as_value().is_none_or(|at| known.contains(&at) || !defined.contains(&at));
        for memory in accesses.iter().map(|access| access.memory).collect::<BTreeSet<_>>() {
            let own = accesses.iter().filter(|access| access.memory == memory);
            let own: Vec<(&Access, Operand)> = own.map(|access| (access, indices[&access.id].index)).collect();
            let is_private = matches!(kernel.memories[memory].space, Space::Private(_));
            if !is_private && own.iter().all(|(access, _)| access.kind == AccessKind::Load) {
                continue;
            }
            let is_plain = |&(access, index): &(&Access, Operand)| {
                !matches!(access.kind, AccessKind::Atomic(_))
                    && access.loops.last() == Some(&counted.label)
                    && is_known(index)
            };
            match (!is_private && own.iter().all(is_plain)).then(|| Spacing::of(summary, &own, counted.label)).flatten()
            {
                Some(spacing) => {
                    dependence.deferred.extend(spacing.reads_ahead.then_some(memory));
                    dependence.spacings.push(spacing);
                }
                None => _ = dependence.serial.insert(memory),
            }
        }
        dependence
    }
}

/// The integers and conditions that follow from the counter alone. Any thread can work them out for any iteration.
pub(super) fn arithmetic(kernel: &Kernel, counted: &ForLoop) -> BTreeSet<Value> {
    fn visit(kernel: &Kernel, block: &Block, is_outside: &dyn Fn(Value) -> bool, found: &mut BTreeSet<Value>) {
        for Statement { kind, .. } in block {
            match kind {
                Stmt::Let(value, expr) if kernel.is_total(expr) && !kernel.values[*value].ty.scalar.is_float() => {
                    let follows = all_operands(kind, |operand| is_outside(operand) || found.contains(&operand));
                    found.extend(follows.then_some(*value));
                }
                Stmt::If(..) => kind.blocks().for_each(|arm| visit(kernel, arm, is_outside, found)),
                _ => {}
            }
        }
    }
    let (defined, mut found) = (defined_values(&counted.body), BTreeSet::new());
    visit(kernel, &counted.body, &|value| !defined.contains(&value), &mut found);
    found
}

impl Spacing {
    fn of(summary: &mut Summary, accesses: &[(&Access, Operand)], label: Label) -> Option<Self> {
        let (along, (first, index)) = (Along::Loop(label), accesses[0]);
        let stride = summary.stride(first.index, along).filter(|stride| stride.as_constant() != Some(0))?;
        let bits = summary.indices.bits(stride);
        for (access, _) in accesses {
            let is_alike = access.ty.scalar.bytes() == first.ty.scalar.bytes() && !summary.extends(access.index, along);
            (is_alike && bits >= 32 && summary.stride(access.index, along) == Some(stride)).then_some(())?;
        }
        let width = accesses.iter().map(|(access, _)| access.ty.lanes).max()?;
        let mut spacing = Self { index, width, span: width.into(), pairs: Vec::new(), reads_ahead: false };
        let mut seen = Vec::new();
        for (place, &(one, one_index)) in accesses.iter().enumerate() {
            for &(other, other_index) in &accesses[..place] {
                let distance = summary.indices.subtract(one.index, other.index)?;
                if !(one.kind.writes() || other.kind.writes()) {
                    continue;
                }
                let lead = iterations_apart(summary, distance, stride)?;
                let reads_ahead =
                    |lead: i64| if lead > 0 { !one.kind.writes() } else { lead < 0 && !other.kind.writes() };
                if width == 1 && lead.is_some_and(reads_ahead) {
                    spacing.reads_ahead = true;
                    continue;
                } else if seen.contains(&distance) {
                    continue;
                }
                seen.push(distance);
                let known = distance.as_constant().map(i64::unsigned_abs);
                let room = stride.as_constant().map_or(NEAR_ITERATIONS.unsigned_abs(), i64::unsigned_abs);
                match known.map(|known| known.saturating_add(one.ty.lanes.max(other.ty.lanes).into())) {
                    Some(span) if span <= room => spacing.span = spacing.span.max(span),
                    _ if lead.is_some() => return None,
                    _ => spacing.pairs.push([one_index, other_index]),
                }
            }
        }
        (spacing.pairs.len() <= MAX_PAIRS).then_some(spacing)
    }

    /// Whether `count` iterations are apart. `first` and `second` give an index in the first two of them.
    ///
    /// Indices wrap, so the whole walk must be shorter than half their range.
    pub fn holds(&self, out: &mut Builder, count: Operand, [first, second]: [&Renamer; 2]) -> Operand {
        let scalar = out.kernel.type_of(self.index).scalar.unsigned();
        let constant = |number: i128| Operand::from(Const::int(scalar, number));
        let distance = |out: &mut Builder, from: Operand, to: Operand| {
            let (from, to) = (out.cast(from, scalar), out.cast(to, scalar));
            let (forward, backward) = (out.binary(Sub, to, from), out.binary(Sub, from, to));
            out.min(forward, backward)
        };
        let at_most = |out: &mut Builder, a, b| out.value(Scalar::Bool, Expr::Compare(CompareOp::Le, a, b));
        let (stride, count) =
            (distance(out, first.operand(self.index), second.operand(self.index)), out.cast(count, scalar));
        let count = out.with_number(Add, count, if self.reads_ahead { NEAR_ITERATIONS } else { 0 });
        let walk = out.binary(Mul, count, stride);
        let mut conditions = vec![
            at_most(out, constant(self.span.into()), stride),
            out.value(Scalar::Bool, Expr::Fits(Mul, count, stride)),
            at_most(out, walk, constant(scalar.max_value() / 4)),
        ];
        for &[one, other] in &self.pairs {
            let apart = distance(out, first.operand(one), first.operand(other));
            let (reach, end) = (out.with_number(Add, apart, self.width), out.with_number(Add, walk, self.width));
            let mut ways = vec![at_most(out, reach, stride), at_most(out, end, apart)];
            if self.width == 1 {
                let divisor = out.value(scalar, Expr::Call(Intrinsic::Max, vec![stride, constant(1)]));
                let phase = out.binary(Rem, apart, divisor);
                ways.push(out.less(constant(0), phase));
            }
            conditions.push(out.combine(Or, &ways));
        }
        out.combine(And, &conditions)
    }
}

/// How many strides make a distance, if a few do. The outer `None` says that the indices grew too large to tell.
fn iterations_apart(summary: &mut Summary, distance: Index, stride: Index) -> Option<Option<i64>> {
    let bits = summary.indices.bits(stride);
    for iterations in (0..=NEAR_ITERATIONS).flat_map(|count| [count, -count]) {
        if summary.indices.multiply(stride, Index::constant(iterations, bits))? == distance {
            return Some(Some(iterations));
        }
    }
    Some(None)
}

fn carried(kernel: &Kernel, body: &Block) -> BTreeSet<Var> {
    let exposed = exposed(body);
    let reads =
        |block: &Block, var: Var| count(block, |stmt| matches!(stmt, Stmt::Let(_, Expr::Get(read)) if *read == var));
    let outlives = |var: &Var| exposed.contains(var) || reads(&kernel.body, *var) > reads(body, *var);
    assigned_vars(body).into_iter().filter(outlives).collect()
}

/// The variables that a block may read before it has set them.
pub(super) fn exposed(block: &Block) -> BTreeSet<Var> {
    let mut exposed = BTreeSet::new();
    find_exposed(block, Some(BTreeSet::new()), &mut FxHashMap::default(), &mut exposed);
    exposed
}

/// The variables that have certainly been set, or `None` where control cannot be.
type Assigned = Option<BTreeSet<Var>>;

fn meet(one: Assigned, other: Assigned) -> Assigned {
    match (one, other) {
        (Some(one), Some(other)) => Some(&one & &other),
        (one, other) => one.or(other),
    }
}

fn find_exposed(
    block: &Block,
    mut assigned: Assigned,
    breaks: &mut FxHashMap<Label, Assigned>,
    exposed: &mut BTreeSet<Var>,
) -> Assigned {
    for Statement { kind, .. } in block {
        let mut inner = |block: &Block| find_exposed(block, assigned.clone(), breaks, exposed);
        match kind {
            Stmt::If(_, then, otherwise) => assigned = meet(inner(then), inner(otherwise)),
            Stmt::Scope(label, body) => assigned = meet(inner(body), breaks.remove(label).flatten()),
            Stmt::For(counted) => _ = inner(&counted.body),
            Stmt::Loop(label, body) => {
                inner(body);
                assigned = breaks.remove(label).flatten();
            }
            Stmt::Break(label) => {
                let earlier = breaks.remove(label).flatten();
                breaks.insert(*label, meet(earlier, assigned.take()));
            }
            Stmt::Set(var, _) => _ = assigned.as_mut()?.insert(*var),
            Stmt::Let(_, Expr::Get(var)) if !assigned.as_ref()?.contains(var) => _ = exposed.insert(*var),
            _ => {}
        }
    }
    assigned
}
