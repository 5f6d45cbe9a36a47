//! Replaces short loops of constant length by their turns, so that indices which copies share come into view.

use super::edit::{Renaming, escapes};
use super::exits::{enclose, leaves};
use crate::ir::*;

pub(super) const MAX_TURNS: i128 = 32;
/// The most statements that one loop may become.
const MAX_SIZE: usize = 768;
/// The size past which a kernel grows no further.
const MAX_KERNEL_SIZE: usize = 4096;

/// Returns whether anything changed.
pub(super) fn unroll_short_loops(kernel: &mut Kernel) -> bool {
    let body = std::mem::take(&mut kernel.body);
    let mut unroller = Unroller { size: count_statements(&body), changed: false, kernel };
    unroller.kernel.body = unroller.block(body);
    unroller.changed
}

struct Unroller<'k> {
    kernel: &'k mut Kernel,
    size: usize,
    changed: bool,
}

impl Unroller<'_> {
    fn block(&mut self, block: Block) -> Block {
        let mut result = Block::with_capacity(block.len());
        for mut statement in block {
            for inner in statement.kind.blocks_mut() {
                *inner = self.block(std::mem::take(inner));
            }
            match &statement.kind {
                Stmt::For(counted) if let Some(turns) = self.turns(counted) => result.extend(turns),
                _ => result.push(statement),
            }
        }
        result
    }

    fn turns(&mut self, counted: &ForLoop) -> Option<Block> {
        let counters = counter_values(counted)?;
        let added = counters.len() * count_statements(&counted.body);
        if added > MAX_SIZE || self.size + added > MAX_KERNEL_SIZE {
            return None;
        }
        let mut body = counted.body.clone();
        enclose(self.kernel, &mut body, |stmt| *stmt == Stmt::Continue(counted.label));
        // A search that stops early gains nothing, since none of its loads may move.
        if escapes(&body) || leaves(&body) || contains(&body, &mut Stmt::is_collective) {
            return None;
        }
        (self.size, self.changed) = (self.size + added, true);
        let (mut renaming, mut turns) = (Renaming::default(), Block::new());
        for counter in counters {
            renaming.values.insert(counted.counter, counter.into());
            turns.extend(renaming.block(self.kernel, &body));
        }
        Some(turns)
    }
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
