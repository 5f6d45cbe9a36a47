//! Unrolls short loops of constant length completely, so that indices which work-items share come into view.
//!
//! ```text
//! for d in 0..3 { s = s + a[x + d] }   →   s = s + a[x]  s = s + a[x + 1]  s = s + a[x + 2]
//! ```

use crate::ir::*;
use crate::simplify::unrolling::{MOST_UNROLLED_CHECKS, is_check};

pub(crate) const MAX_TURNS: u128 = 32;
/// The most statements that one loop may become.
const MAX_STATEMENTS: usize = 768;
/// The size past which a kernel grows no further.
const MAX_KERNEL_STATEMENTS: usize = 4096;

/// Returns whether anything changed.
pub(crate) fn unroll_short_loops(kernel: &mut Kernel) -> bool {
    let (mut size, mut changed) = (count_statements(&kernel.body), false);
    kernel.rewrite(&mut |out, statement| match &statement.kind {
        Stmt::For(counted) if write_out(out, counted, &mut size).is_some() => changed = true,
        _ => out.keep(statement),
    });
    changed
}

/// Appends a copy of the body for each iteration, if that suits the loop, and adds them to the kernel's `size`.
fn write_out(out: &mut Builder, counted: &ForLoop, size: &mut usize) -> Option<()> {
    let counters = counter_values(counted)?;
    let added = counters.len() * count_statements(&counted.body);
    if added > MAX_STATEMENTS || *size + added > MAX_KERNEL_STATEMENTS {
        return None;
    }
    // Its copies would give an inner loop constant bounds, and so have the driver unroll that too.
    let inner_checks = |stmt: &Stmt| stmt.is_loop() && stmt.blocks().any(|inner| contains(inner, &mut is_check));
    let checks = counters.len() * counters.len() * count(&counted.body, is_check) / 2;
    if checks > MOST_UNROLLED_CHECKS && count(&counted.body, inner_checks) > 0 {
        return None;
    }
    let mut body = counted.body.clone();
    enclose(out.kernel, &mut body, &Stmt::Continue(counted.label), None);
    // A search that stops early gains nothing, since none of its loads may move.
    if may_leave(&body) || always_leaves(&body) || waits(&body) {
        return None;
    }
    *size += added;
    let mut renamer = Renamer::default();
    for counter in counters {
        renamer.values.insert(counted.counter, counter.into());
        out.block.extend(renamer.block(out.kernel, &body));
    }
    Some(())
}

/// What the counter is in each turn, if they are known and few.
fn counter_values(counted: &ForLoop) -> Option<Vec<Const>> {
    let (start, turns) =
        (counted.start.as_const()?, counted.constant_turns().filter(|&turns| turns <= MAX_TURNS)? as i128);
    let step = if let Walk::Step { step, .. } = counted.walk { step.as_const()?.as_int() } else { 1 };
    let order = (0..turns).map(|turn| if counted.walk == Walk::Down { turns - 1 - turn } else { turn });
    Some(order.map(|turn| Const::int(start.scalar, start.as_int() + turn * step)).collect())
}
