//! A branch that only panics becomes a check, and one that only chooses between two cheap values becomes a selection.

use crate::ir::*;

/// The most operations that are computed needlessly to make a selection.
const MOST_SPECULATED: usize = 4;

pub fn flatten(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    kernel.rebuild(&mut |code, stmt| {
        let Stmt::If(condition, mut then, mut otherwise) = stmt else { return code.push(stmt) };
        let is_short = then.len() + otherwise.len() <= MOST_SPECULATED + 2;
        match (last_after_harmless(&then), last_after_harmless(&otherwise)) {
            (Some(panic @ Stmt::Check(..)), _) if panic.is_jump() && otherwise.is_empty() => {
                if let Some(Statement { kind: Stmt::Check(holds, ..), .. }) = then.last_mut() {
                    *holds = code.value(Scalar::Bool, Expr::Not(condition));
                }
                code.block.append(&mut then);
            }
            (Some(&Stmt::Set(var, a)), Some(&Stmt::Set(same, b))) if var == same && is_short => {
                for arm in [&mut then, &mut otherwise] {
                    code.block.extend(arm.drain(..arm.len() - 1));
                }
                let chosen = code.value(code.kernel.vars[var].ty, Expr::Select(condition, a, b));
                code.push(Stmt::Set(var, chosen));
            }
            _ => return code.push(Stmt::If(condition, then, otherwise)),
        }
        changed = true;
    });
    changed
}

/// The last statement, if running the others needlessly could not matter.
fn last_after_harmless(block: &Block) -> Option<&Stmt> {
    let (last, others) = block.split_last()?;
    let is_harmless = |statement: &Statement| match &statement.kind {
        Stmt::Let(_, Expr::Call(intrinsic, _)) => intrinsic.is_exact(),
        Stmt::Let(_, expr) => expr.is_total() || matches!(expr, Expr::Get(_)),
        _ => false,
    };
    others.iter().all(is_harmless).then_some(&last.kind)
}
