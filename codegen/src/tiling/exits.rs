//! Turns early exits into branches: `if c { return; } rest` becomes `if c {} else { rest }`.
//!
//! Copies can stay in step through a branch, but not past a jump that only some of them take.

use crate::ir::*;

/// Drivers limit how deep braces may nest.
const MAX_DEPTH: usize = 12;

/// Leaves no `Return` and no `Continue`. Each `Break` that could not be removed has the smallest scope that will do.
pub(super) fn structure(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    enclose(kernel, &mut body, |stmt| *stmt == Stmt::Return);
    walk_mut(&mut body, &mut |statement| {
        if let Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) = &mut statement.kind {
            let label = *label;
            enclose(kernel, body, |stmt| *stmt == Stmt::Continue(label));
        }
    });
    kernel.body = shrink_scopes(body);
}

/// Makes each jump that passes `is_exit` a `Break` to the end of `block`.
pub(super) fn enclose(kernel: &mut Kernel, block: &mut Block, mut is_exit: impl Fn(&Stmt) -> bool) {
    if !contains(block, &mut is_exit) {
        return;
    }
    let label = kernel.labels.add(LabelInfo::default());
    walk_mut(block, &mut |statement| {
        if is_exit(&statement.kind) {
            statement.kind = Stmt::Break(label);
        }
    });
    let at = block[0].at;
    *block = vec![Statement { kind: Stmt::Scope(label, std::mem::take(block)), at }];
}

fn shrink_scopes(block: Block) -> Block {
    let mut shrunk = Block::with_capacity(block.len());
    for mut statement in block {
        for inner in statement.kind.blocks_mut() {
            *inner = shrink_scopes(std::mem::take(inner));
        }
        let Stmt::Scope(label, mut body) = statement.kind else {
            shrunk.push(statement);
            continue;
        };
        remove_breaks(&mut body, label, 0);
        let rest = body.split_off(first_break(&body, label).unwrap_or(body.len()));
        shrunk.append(&mut body);
        if !rest.is_empty() {
            shrunk.push(Statement { kind: Stmt::Scope(label, rest), at: statement.at });
        } else if leaves(&shrunk) {
            // The scope jumps further out, so what followed it never runs.
            break;
        }
    }
    shrunk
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
            match (leaves(then), leaves(otherwise)) {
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

/// Whether a block never runs past its end.
pub(super) fn leaves(block: &[Statement]) -> bool {
    match block.last().map(|statement| &statement.kind) {
        Some(Stmt::If(_, then, otherwise)) => leaves(then) && leaves(otherwise),
        last => last.is_some_and(Stmt::is_jump),
    }
}
