//! Ends a kernel with a barrier on PoCL, if the group may leave before its last one, or pass that by.
//!
//! ```text
//! if c { return }  barrier  if d { f() }   →   if c { return }  barrier  if d { f() }  barrier
//! ```
//!
//! PoCL 3.1 copies the end of such a kernel for each way there, and then lets one work-item pick the copy for all. The
//! others would take a branch that only it should.

use crate::ir::*;

pub fn end_together(kernel: &mut Kernel) {
    let waits = |statement: &Statement| contains(std::slice::from_ref(statement), &mut Stmt::is_collective);
    let Some(last) = kernel.body.iter().rposition(waits) else { return };
    let (head, tail) = kernel.body.split_at(last + 1);
    let leaves = |stmt: &Stmt| matches!(stmt, Stmt::Return | Stmt::Check(..));
    let has_several_ways = contains(head, &mut |stmt| leaves(stmt))
        || head.iter().any(|part| waits(part) && matches!(part.kind, Stmt::If(..)));
    if !has_several_ways || !contains(tail, &mut |stmt| leaves(stmt)) {
        return;
    }
    let (at, mut tail) = (head[last].at, kernel.body.split_off(last + 1));
    enclose(kernel, &mut tail, &Stmt::Return, Some("end"));
    tail.push(kernel.statement(Stmt::Barrier, at));
    kernel.body.extend(tail);
}
