//! Puts in a row what early exits, such as those of `?`, have nested. Stretches inside each other could not be merged.
//!
//! ```text
//! if a { x } else { A; if b { y } else { B } }   →   scope 's { if a { x; break 's } A; if b { y; break 's } B }
//! ```

use crate::ir::*;

/// Flattens each chain of at least `fewest` early exits.
pub(super) fn early_exits(kernel: &mut Kernel, fewest: usize) {
    kernel.rewrite_with(&mut Flattener { fewest });
}

struct Flattener {
    fewest: usize,
}

fn is_straight(block: &Block) -> bool {
    block.iter().all(|statement| statement.kind.blocks().next().is_none())
}

/// If only one arm of a branch has blocks of its own, that arm. The other is the early exit.
fn onward(stmt: &Stmt) -> Option<&Block> {
    let Stmt::If(_, then, otherwise) = stmt else { return None };
    match (is_straight(then), is_straight(otherwise)) {
        (true, false) => Some(otherwise),
        (false, true) => Some(then),
        _ => None,
    }
}

impl Rewriter for Flattener {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        let chain = std::iter::successors(onward(&statement.kind), |arm| onward(&arm.last()?.kind));
        if chain.take(self.fewest).count() < self.fewest {
            out.descend(self, &mut statement);
            return out.keep(statement);
        }
        let (label, mut row) = (out.label(), vec![statement]);
        while let Some(last) = row.last_mut().filter(|last| onward(&last.kind).is_some()) {
            let mut rest = Block::new();
            for arm in last.kind.blocks_mut() {
                if !is_straight(arm) {
                    rest = std::mem::take(arm);
                } else if !ends_in_jump(arm) {
                    arm.push(out.kernel.statement(Stmt::Break(label), last.at));
                }
            }
            row.append(&mut rest);
        }
        let row = out.rewritten(self, row);
        out.push(Stmt::Scope(label, row));
    }
}
