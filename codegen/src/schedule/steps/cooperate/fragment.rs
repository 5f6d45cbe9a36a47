//! Parts of a loop's body: what they need from outside, and the small pieces of code that join them.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::ir::*;

/// Removes the statements that `take` wants from a block, at any depth, and appends them to `taken`.
pub(super) fn extract(block: &mut Block, taken: &mut Block, take: &mut dyn FnMut(&Stmt) -> bool) {
    for mut statement in std::mem::take(block) {
        if take(&statement.kind) {
            taken.push(statement);
            continue;
        }
        statement.kind.blocks_mut().for_each(|inner| extract(inner, taken, take));
        block.push(statement);
    }
}

/// Whether each of a statement's own operands that is a value passes `test`.
pub(super) fn all_operands(stmt: &Stmt, mut test: impl FnMut(Value) -> bool) -> bool {
    let mut all = true;
    stmt.each_operand(|operand| all &= operand.as_value().is_none_or(&mut test));
    all
}

pub(super) fn defined_values(block: &[Statement]) -> FxHashSet<Value> {
    let mut defined = FxHashSet::default();
    walk(block, &mut |statement| {
        if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = statement.kind {
            defined.insert(value);
        }
    });
    defined
}

/// The values that a block uses and does not define.
pub(super) fn free_values(block: &[Statement]) -> BTreeSet<Value> {
    let (defined, mut free) = (defined_values(block), BTreeSet::new());
    walk(block, &mut |statement| {
        statement.kind.each_operand(|operand| free.extend(operand.as_value().filter(|value| !defined.contains(value))));
    });
    free
}

/// Moves out of each counted loop what no iteration changes and what cannot go wrong.
pub(super) fn hoist_invariants(kernel: &mut Kernel) {
    kernel.rewrite(&mut |out, mut statement| {
        if let Stmt::For(ForLoop { counter, body, .. }) = &mut statement.kind {
            let (mut inside, assigned) = (defined_values(body), assigned_vars(body));
            inside.insert(*counter);
            extract(body, out.block, &mut |stmt| match stmt {
                Stmt::Let(_, Expr::Get(var)) if assigned.contains(var) => false,
                Stmt::Let(value, expr) if out.kernel.can_speculate(expr) => {
                    all_operands(stmt, |operand| !inside.contains(&operand)) && inside.remove(value)
                }
                _ => false,
            });
        }
        out.keep(statement);
    });
}

/// Removes the values that nothing uses, and the branches and counted loops that are then empty.
pub(super) fn prune(block: &mut Block) {
    fn sweep(block: &mut Block, used: &mut FxHashSet<Operand>) {
        block.reverse();
        block.retain_mut(|Statement { kind, .. }| {
            kind.blocks_mut().for_each(|inner| sweep(inner, used));
            let stays = match &*kind {
                Stmt::Let(value, expr) => expr.has_effect() || used.contains(&(*value).into()),
                Stmt::If(..) | Stmt::For(_) => kind.blocks().any(|inner| !inner.is_empty()),
                _ => true,
            };
            if stays {
                kind.each_operand(|operand| _ = used.insert(operand));
            }
            stays
        });
        block.reverse();
    }
    sweep(block, &mut FxHashSet::default());
}

/// The memories that a statement stores to, at any depth.
pub(super) fn stored_memories(statement: &Statement) -> BTreeSet<Memory> {
    let mut stored = BTreeSet::new();
    walk(std::slice::from_ref(statement), &mut |inner| {
        if let Stmt::Store(address, _) = inner.kind {
            stored.insert(address.memory);
        }
    });
    stored
}

pub(super) fn has_checks(block: &[Statement]) -> bool {
    contains(block, &mut |stmt| matches!(stmt, Stmt::Check(..)))
}

/// The lanes of an operand.
pub(super) fn take_apart(out: &mut Builder, operand: Operand) -> Vec<Operand> {
    match out.kernel.type_of(operand) {
        Type { lanes: 1, .. } => vec![operand],
        Type { scalar, lanes } => (0..lanes).map(|lane| out.value(scalar, Expr::Lane(operand, lane))).collect(),
    }
}

/// The expression that has these lanes.
pub(super) fn put_together(lanes: Vec<Operand>) -> Expr {
    if lanes.len() == 1 { Expr::Copy(lanes[0]) } else { Expr::Vector(lanes) }
}

pub(crate) fn zero(out: &mut Builder, ty: Type) -> Operand {
    out.value(ty, put_together(vec![Const { scalar: ty.scalar, bits: 0 }.into(); ty.lanes.into()]))
}

pub(crate) fn load(out: &mut Builder, memory: Memory, index: Operand) -> Operand {
    out.value(out.kernel.memories[memory].ty, Expr::Load(Address { memory, index, aligned: true }))
}

pub(crate) fn store(out: &mut Builder, memory: Memory, index: Operand, operand: Operand) {
    out.push(Stmt::Store(Address { memory, index, aligned: true }, operand));
}

/// `slot * pitch + place`
pub(crate) fn cell(out: &mut Builder, slot: Operand, pitch: u32, place: Operand) -> Operand {
    let row = out.with_number(BinaryOp::Mul, slot, pitch);
    out.binary(BinaryOp::Add, row, place)
}

/// Appends an `If` around what `write` writes.
pub(crate) fn only_if(out: &mut Builder, condition: Operand, write: impl FnOnce(&mut Builder)) {
    if condition == Const::bool(true).into() {
        return write(out);
    }
    let then = out.nested(write);
    out.push(Stmt::If(condition, then, Block::new()));
}

/// Appends `for at in (start..end).step_by(step)` over `U32`s that are far from wrapping.
pub(super) fn stride(
    out: &mut Builder,
    [start, end]: [Operand; 2],
    step: u32,
    write: impl FnOnce(&mut Builder, Operand),
) {
    let (label, counter) = (out.label(), out.kernel.temporary(Scalar::U32));
    let body = out.nested(|out| write(out, counter.into()));
    let walk = Walk::Step { step: Const::int(Scalar::U32, step.into()).into(), fits: true };
    out.push(Stmt::For(ForLoop { label, counter, start, end, walk, unroll: Some(1), body }));
}

/// Whether running a statement a second time could change the outcome. Variables can be restored.
pub(super) fn has_effect(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Store(..) | Stmt::WriteImage(..)) || stmt.synchronises()
}
