//! Replaces short loops of constant length by their turns, so that indices which copies share come into view.

use crate::ir::*;

pub(crate) const MAX_TURNS: i128 = 32;
/// The most statements that one loop may become.
const MAX_SIZE: usize = 768;
/// The size past which a kernel grows no further.
const MAX_KERNEL_SIZE: usize = 4096;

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
    if added > MAX_SIZE || *size + added > MAX_KERNEL_SIZE {
        return None;
    }
    let mut body = counted.body.clone();
    enclose(out.kernel, &mut body, &Stmt::Continue(counted.label), None);
    // A search that stops early gains nothing, since none of its loads may move.
    if may_leave(&body) || always_leaves(&body) || contains(&body, &mut Stmt::is_collective) {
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
    let (start, end) = (counted.start.as_const()?, counted.end.as_const()?);
    let (step, past_end) = match counted.walk {
        Walk::Up | Walk::Down => (1, 0),
        Walk::UpInclusive => (1, 1),
        Walk::Step { step, .. } => (step.as_const()?.as_int(), 0),
    };
    let turns = (end.as_int() + past_end - start.as_int() + step - 1).checked_div(step)?;
    (turns <= MAX_TURNS).then(|| {
        let order = (0..turns).map(|turn| if counted.walk == Walk::Down { turns - 1 - turn } else { turn });
        order.map(|turn| Const::int(start.scalar, start.as_int() + turn * step)).collect()
    })
}
