//! Puts a barrier after the branches that follow a conditional barrier, on PoCL.
//!
//! ```text
//! if all { barrier  for .. { f() } }   →   if all { barrier  for .. { f() }  barrier }
//! ```
//!
//! Where paths with and without a barrier meet, PoCL 3.1 copies what follows for each edge, and takes the whole group
//! along the edge of its first work-item. If that one skips the loop, all do. A return or a check makes every later
//! barrier conditional, and then the paths meet at the kernel's end.

use crate::CompileError;
use crate::analysis::varying::check_uniformity;
use crate::ir::*;

/// Fails if some work-items may jump past a new barrier. No such kernel can be left to PoCL.
pub fn end_together(kernel: &mut Kernel) -> Result<(), CompileError> {
    let Some(last) = kernel.body.iter().rposition(Statement::waits) else { return Ok(()) };
    let before = count_statements(&kernel.body);
    kernel.rewrite(&mut |out, mut statement| {
        if matches!(statement.kind, Stmt::If(..) | Stmt::Scope(..)) {
            statement.kind.blocks_mut().for_each(|block| close(out.kernel, block));
        }
        out.keep(statement);
    });
    let head = &kernel.body[..=last];
    let stops = contains(head, &mut |stmt| matches!(stmt, Stmt::Return | Stmt::Check(..)));
    if stops || head.iter().any(|statement| statement.waits() && !statement.kind.is_collective()) {
        let mut body = std::mem::take(&mut kernel.body);
        let mut tail = body.split_off(last + 1);
        enclose(kernel, &mut tail, &Stmt::Return, Some("rest"));
        body.append(&mut tail);
        close(kernel, &mut body);
        kernel.body = body;
    }
    if count_statements(&kernel.body) == before { Ok(()) } else { check_uniformity(kernel) }
}

/// Ends a block with a barrier, if it branches after its last.
fn close(kernel: &mut Kernel, block: &mut Block) {
    let Some(last) = block.iter().rposition(Statement::waits) else { return };
    let (tail, at) = (&block[last + 1..], block[last].at);
    let branches = contains(tail, &mut |stmt| matches!(stmt, Stmt::Check(..)) || stmt.blocks().next().is_some());
    if branches {
        let end = block.len() - usize::from(ends_in_jump(block));
        block.insert(end, kernel.statement(Stmt::Barrier, at));
    }
}
