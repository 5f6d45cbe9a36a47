//! Turns early exits into branches.
//!
//! ```text
//! if c { return }   →   if c {} else { f() }
//! f()
//! ```
//!
//! Copies can stay in step through a branch, but not past a jump that only some of them take.

use crate::ir::*;

/// Drivers limit how deep braces may nest.
const MAX_DEPTH: usize = 12;

/// Leaves no `Return` and no `Continue`. Each `Break` that could not be removed has the smallest scope that will do.
pub(crate) fn structure_exits(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    enclose(kernel, &mut body, &Stmt::Return, None);
    walk_mut(&mut body, &mut |statement| {
        if let Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) = &mut statement.kind {
            enclose(kernel, body, &Stmt::Continue(*label), None);
        }
    });
    kernel.body = body;
    kernel.rewrite(&mut shrink_scope);
}

fn shrink_scope(out: &mut Builder, statement: Statement) {
    // An earlier scope has turned out to jump further, so this never runs.
    if always_leaves(out.block) {
        return;
    }
    let Stmt::Scope(label, mut body) = statement.kind else { return out.keep(statement) };
    remove_breaks(&mut body, label, 0);
    let rest = body.split_off(first_break(&body, label).unwrap_or(body.len()));
    out.block.append(&mut body);
    if !rest.is_empty() {
        out.keep(Statement { kind: Stmt::Scope(label, rest), ..statement });
    }
}

fn first_break(block: &[Statement], label: Label) -> Option<usize> {
    block
        .iter()
        .position(|statement| contains(std::slice::from_ref(statement), &mut |stmt| *stmt == Stmt::Break(label)))
}

/// Removes what it can of the breaks in a block whose end is the end of the scope `label`.
fn remove_breaks(block: &mut Block, label: Label, depth: usize) {
    let Some(position) = first_break(block, label) else { return };
    let mut rest = block.split_off(position + 1);
    match &mut block[position].kind {
        Stmt::Break(_) => return block.truncate(position),
        Stmt::If(_, then, otherwise) if depth < MAX_DEPTH => {
            match (always_leaves(then), always_leaves(otherwise)) {
                (true, true) => rest.clear(),
                (true, false) => otherwise.append(&mut rest),
                (false, true) => then.append(&mut rest),
                (false, false) => {}
            }
            if rest.is_empty() {
                remove_breaks(then, label, depth + 1);
                remove_breaks(otherwise, label, depth + 1);
            }
        }
        _ => {}
    }
    block.append(&mut rest);
}
