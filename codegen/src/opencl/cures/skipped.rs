//! Keeps from PoCL 7 the barriers that a group may skip.
//!
//! A group that skips one may skip what follows too, or follow its first work-item through it. So a kernel with such a
//! barrier runs on one thread, which needs none.

use crate::ir::*;

/// Whether a branch holds a barrier or a group operation.
pub fn may_skip_a_barrier(kernel: &Kernel) -> bool {
    let waits = |block: &Block| contains(block, &mut Stmt::is_collective);
    contains(&kernel.body, &mut |stmt| matches!(stmt, Stmt::If(..)) && stmt.blocks().any(waits))
}

/// For a group of one thread, where they do nothing but mislead the driver.
pub fn drop_barriers(kernel: &mut Kernel) {
    kernel.rewrite(&mut |out, statement| {
        if statement.kind != Stmt::Barrier {
            out.keep(statement);
        }
    });
}
