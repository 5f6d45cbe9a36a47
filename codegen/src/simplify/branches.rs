//! If-conversion: a branch that only panics becomes a check, and one that only chooses between two cheap values becomes a
//! selection.
//!
//! ```text
//! if i >= n { panic }                 →   check i < n
//! if c { v = a } else { v = b + 1 }       v = select(c, a, b + 1)
//! ```

use crate::ir::*;

/// The most operations that are computed needlessly to make a selection.
const MOST_SPECULATED: usize = 4;

pub fn flatten(kernel: &mut Kernel) -> bool {
    let mut changed = false;
    kernel.rewrite(&mut |code, mut statement| {
        let Stmt::If(condition, ref mut then, ref mut otherwise) = statement.kind else { return code.keep(statement) };
        let is_short = then.len() + otherwise.len() <= MOST_SPECULATED + 2;
        match (last_after_cheap(code.kernel, then), last_after_cheap(code.kernel, otherwise)) {
            (Some(panic @ Stmt::Check(..)), _) if panic.is_jump() && otherwise.is_empty() => {
                if let Some(Statement { kind: Stmt::Check(holds, ..), .. }) = then.last_mut() {
                    *holds = code.value(Scalar::Bool, Expr::Not(condition));
                }
                code.block.append(then);
            }
            (Some(&Stmt::Set(var, a)), Some(&Stmt::Set(same, b))) if var == same && is_short => {
                for arm in [then, otherwise] {
                    code.block.extend(arm.drain(..arm.len() - 1));
                }
                let chosen = code.value(code.kernel.vars[var].ty, Expr::Select(condition, a, b));
                code.push(Stmt::Set(var, chosen));
            }
            _ => return code.keep(statement),
        }
        changed = true;
    });
    changed
}

/// The last statement, if running the others needlessly could not matter and costs little.
fn last_after_cheap<'a>(kernel: &Kernel, block: &'a Block) -> Option<&'a Stmt> {
    let (last, others) = block.split_last()?;
    let is_cheap = |statement: &Statement| match &statement.kind {
        Stmt::Let(_, Expr::Call(intrinsic, _)) => intrinsic.is_exact(),
        Stmt::Let(_, Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Value(_))) => false,
        Stmt::Let(_, expr) => kernel.can_speculate(expr),
        _ => false,
    };
    others.iter().all(is_cheap).then_some(&last.kind)
}
