//! If-conversion, so that a tile stays in step through a guard that only some of its work-items pass.
//!
//! ```text
//! if inside { sum += image[i] * w }      sum = select(inside, sum + image[min(i, last)] * w, sum)
//! ```

use super::slice::{can_harden, harden};
use crate::ir::*;

/// The most statements of a branch that are worth running for nothing.
const MAX_STATEMENTS: usize = 64;

/// Replaces each small branch that loads, and does nothing but set variables. Loads from local memory must be in bounds
/// whichever way a branch goes.
pub(super) fn flatten(out: &mut Builder, block: Block) -> Block {
    let mut flatten = |out: &mut Builder, statement: Statement| match statement.kind {
        Stmt::If(condition, then, otherwise) if can_flatten(out.kernel, [&then, &otherwise]) => {
            for (arm, taken) in [(then, true), (otherwise, false)] {
                arm.into_iter().for_each(|statement| predicate(out, statement, condition, taken));
            }
        }
        _ => out.keep(statement),
    };
    out.rewritten(&mut flatten, block)
}

/// Whether [`flatten`] replaces a branch with these arms, once it has done so inside them.
fn can_flatten(kernel: &Kernel, arms: [&Block; 2]) -> bool {
    let mut resists = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Expr::Load(place)) if kernel.is_local(place.memory) => false,
        Stmt::Let(_, Expr::Load(Address { memory, index: Operand::Const(index), .. }))
            if let Space::Private(len) = kernel.memories[*memory].space =>
        {
            index.bits >= len as u64
        }
        Stmt::Let(value, expr) => !can_harden(kernel, *value, expr),
        _ => !matches!(stmt, Stmt::Set(..) | Stmt::If(..)),
    };
    arms.iter().all(|arm| count_statements(arm) <= MAX_STATEMENTS && !contains(arm, &mut resists))
        && arms.iter().any(|arm| contains(arm, &mut |stmt| stmt.address().is_some()))
}

/// Appends a statement so that it has an effect only if `condition` is `taken`.
fn predicate(out: &mut Builder, mut statement: Statement, condition: Operand, taken: bool) {
    match &mut statement.kind {
        Stmt::Let(value, expr) => harden(out, expr, out.kernel.values[*value].ty.scalar),
        Stmt::Set(var, new) => {
            let old = out.get(*var);
            *new = if taken { out.select(condition, *new, old) } else { out.select(condition, old, *new) };
        }
        other => {
            for arm in other.blocks_mut() {
                let old = std::mem::take(arm);
                *arm = out.nested(|out| old.into_iter().for_each(|inner| predicate(out, inner, condition, taken)));
            }
        }
    }
    out.keep(statement);
}
