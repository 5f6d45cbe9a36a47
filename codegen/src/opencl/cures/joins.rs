//! Follows each branch that has a barrier with another, on PoCL 7.
//!
//! ```text
//! if all { barrier }  f()   →   if all { barrier }  barrier  f()
//! ```
//!
//! Where its optimiser leaves an arm with nothing but a barrier, a group that skips the arm skips what follows too.

use std::slice;

use crate::ir::*;

pub fn join_together(kernel: &mut Kernel) {
    kernel.rewrite(&mut |out, statement| {
        let alone = slice::from_ref(&statement);
        // Some work-items might jump past a barrier after an arm that can be left.
        let joins =
            matches!(statement.kind, Stmt::If(..)) && contains(alone, &mut Stmt::is_collective) && !may_leave(alone);
        out.keep(statement);
        if joins {
            out.push(Stmt::Barrier);
        }
    });
}
