//! Ends each iteration of a loop that waits for its group with a barrier, on CPUs.
//!
//! ```text
//! loop { barrier  if c { f() } }   →   loop { barrier  if c { f() }  barrier }
//! ```
//!
//! PoCL 3.1 follows one work-item's way back to the top of such a loop for the whole group. Where the iteration ends in a
//! branch that only some take, it would drop their work.

use crate::ir::*;

pub fn end_turns_together(kernel: &mut Kernel) {
    kernel.rewrite(&mut |out, mut statement| {
        if let Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) = &mut statement.kind
            && waits(body)
        {
            enclose(out.kernel, body, &Stmt::Continue(*label), Some("turn"));
            if !ends_in_jump(body) && body.last().is_some_and(|last| last.kind != Stmt::Barrier) {
                body.push(out.kernel.statement(Stmt::Barrier, out.at));
            }
        }
        out.keep(statement);
    });
}
