//! Ends each turn of a loop that waits for its group with a barrier, on CPUs.
//!
//! PoCL 3.1 follows one work-item's way back to the top of such a loop for the whole group. Where the turn ends in a
//! branch that only some take, it would drop their work.

use crate::ir::*;

pub fn end_turns_together(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    walk_mut(&mut body, &mut |Statement { kind, at }| {
        let (Stmt::Loop(label, turn) | Stmt::For(ForLoop { label, body: turn, .. })) = kind else { return };
        if !contains(turn, &mut Stmt::is_collective) {
            return;
        }
        let next_turn = Stmt::Continue(*label);
        if contains(turn, &mut |stmt| *stmt == next_turn) {
            let scope = kernel.labels.add(LabelInfo { name: Some("turn".to_owned()) });
            walk_mut(turn, &mut |inner| {
                if inner.kind == next_turn {
                    inner.kind = Stmt::Break(scope);
                }
            });
            *turn = vec![Statement { kind: Stmt::Scope(scope, std::mem::take(turn)), at: *at }];
        }
        if !ends_in_jump(turn) && turn.last().is_some_and(|last| last.kind != Stmt::Barrier) {
            turn.push(Statement { kind: Stmt::Barrier, at: *at });
        }
    });
    kernel.body = body;
}
