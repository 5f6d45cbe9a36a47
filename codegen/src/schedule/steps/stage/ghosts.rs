//! Ghosts: work-items of a block that repeat a real one, so that their threads can keep up with the group.
//!
//! A ghost computes what its twin does, and so may load and check as freely. If it panics, the report is its twin's. It must
//! only keep away from the arguments that are written, and from anything that could go wrong with what it did not read there.

use crate::analysis::varying::{Axes, Varying, Votes};
use crate::ir::*;

/// An axis that no grid has, along which a ghost differs from its twin.
const GHOSTLY: Axes = 1 << 3;

/// Whether only the real work-item may run a statement.
pub(super) fn is_masked(kernel: &Kernel, stmt: &Stmt) -> bool {
    let is_written = |Address { memory, .. }| kernel.is_global(memory) && !kernel.memories[memory].is_read_only();
    matches!(stmt, Stmt::WriteImage(..)) || stmt.address().is_some_and(is_written)
}

/// Refuses code in which a ghost could stray from its twin.
pub(crate) fn check(kernel: &Kernel, block: &[Statement]) -> Result<(), String> {
    if !contains(block, &mut |stmt| matches!(stmt, Stmt::Let(..)) && is_masked(kernel, stmt)) {
        return Ok(());
    }
    match first_risk(kernel, &Varying::of(kernel, block, GHOSTLY, Votes::default()), block, false) {
        Some(at) => Err(format!("what it does at {at} depends on what it reads from an output")),
        None => Ok(()),
    }
}

/// `astray` says whether a ghost may be here while its twin is not.
fn first_risk(kernel: &Kernel, varying: &Varying, block: &[Statement], astray: bool) -> Option<Location> {
    block.iter().find_map(|Statement { kind, at, .. }| {
        let differs = astray || varying.diverges(kind);
        let is_safe = match kind {
            _ if is_masked(kernel, kind) => true,
            Stmt::Let(_, expr) if kernel.can_speculate(expr) => true,
            Stmt::Set(..) | Stmt::If(..) => true,
            Stmt::Store(place, _) => !astray && varying.operand(place.index) == 0,
            _ => !differs,
        };
        if is_safe { kind.blocks().find_map(|inner| first_risk(kernel, varying, inner, differs)) } else { Some(*at) }
    })
}

/// A block that has passed [`check`], in which only `own` work-items touch what is written. Ghosts read zero there.
pub(super) fn mask(out: &mut Builder, block: Block, own: Operand) -> Block {
    let mut mask = |out: &mut Builder, statement: Statement| match statement.kind {
        _ if own.as_const().is_some() || !is_masked(out.kernel, &statement.kind) => out.keep(statement),
        Stmt::Let(value, expr) => guarded_value(out, own, value, expr),
        _ => only_if(out, own, vec![statement]),
    };
    out.rewritten(&mut mask, block)
}

pub(super) fn zero(out: &mut Builder, ty: Type) -> Operand {
    let zero = Const { scalar: ty.scalar, bits: 0 }.into();
    if ty.lanes > 1 { out.value(ty, Expr::Vector(vec![zero; ty.lanes.into()])) } else { zero }
}

/// Defines `value` as `expr` where `guard` holds. Elsewhere it is zero, and `expr` does not run.
pub(super) fn guarded_value(out: &mut Builder, guard: Operand, value: Value, expr: Expr) {
    let ty = out.kernel.values[value].ty;
    let (read, zero) = (out.kernel.variable(ty, "read"), zero(out, ty));
    out.push(Stmt::Set(read, zero));
    let access = out.nested(|out| {
        let result = out.value(ty, expr);
        out.push(Stmt::Set(read, result));
    });
    only_if(out, guard, access);
    out.push(Stmt::Let(value, Expr::Get(read)));
}

/// Appends code that runs only where `own` holds.
pub(super) fn only_if(out: &mut Builder, own: Operand, block: Block) {
    if own == Const::bool(true).into() { out.block.extend(block) } else { out.push(Stmt::If(own, block, Block::new())) }
}
