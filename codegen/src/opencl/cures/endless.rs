//! Finds the loops that might never end. A driver may delete such a loop if it has no effect, and the code after it,
//! whose checks may rest on the loop's exit condition, would then run.

use rustc_hash::FxHashSet;

use crate::analysis::loops::Body;
use crate::ir::*;

pub fn loops(kernel: &Kernel) -> FxHashSet<Label> {
    let mut endless = FxHashSet::default();
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Loop(label, body) = &statement.kind
            && (contains(body, &mut |stmt| *stmt == Stmt::Continue(*label)) || !is_kept(body))
        {
            endless.insert(*label);
        }
    });
    endless
}

/// Whether a whole iteration has an effect that no driver drops, or steps a counter that is tested against a fixed bound.
fn is_kept(block: &Block) -> bool {
    let body = Body::new(block.iter().collect());
    // An odd step visits every value, the bound included, so any test that fails at the bound ends the loop.
    let counts = |counter: Operand, bound| {
        let mut odd =
            body.inductions().filter(|induction| induction.constant_step().is_some_and(|by| by.bits % 2 == 1));
        matches!(body.expr(bound), None | Some(Expr::Input(_)))
            && odd.any(|induction| counter == induction.after || body.expr(counter) == Some(&Expr::Get(induction.var)))
    };
    let fails_at_bound = |(condition, truth): (Operand, bool)| {
        let Some(&Expr::Compare(op, a, b)) = body.expr(condition) else { return false };
        matches!(op, CompareOp::Lt | CompareOp::Gt | CompareOp::Ne) == truth && (counts(a, b) || counts(b, a))
    };
    block.iter().any(|statement| match &statement.kind {
        Stmt::If(condition, then, otherwise) if ends_in_jump(then) != ends_in_jump(otherwise) => {
            body.conjuncts(*condition, ends_in_jump(otherwise)).into_iter().any(fails_at_bound)
        }
        stmt => stmt.synchronises(),
    })
}
