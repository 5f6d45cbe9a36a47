//! Gives each call its own copy of what the simplifier has let many calls share, so that they differ only in constants.
//!
//! ```text
//! let k = keys[3]  f(k)  ..  f(k)   →   f(keys[3])  ..  f(keys[3])
//! ```
//!
//! Hundreds of such values would otherwise be alive together, and each would be an argument of the one copy.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Moves to its uses each pure operation on a constant whose other operands have at least `common_uses`. Its definition
/// has run by then, so even a partial one is defined there.
pub(super) fn rematerialise(kernel: &mut Kernel, common_uses: usize) {
    let mut uses = vec![0; kernel.values.len()];
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        kind.each_operand(|operand| operand.as_value().into_iter().for_each(|value| uses[value.index()] += 1));
    });
    let common = uses.into_iter().map(|count| count >= common_uses).collect();
    kernel.rewrite_with(&mut Mover { common, moved: FxHashMap::default() });
}

struct Mover {
    common: Vec<bool>,
    moved: FxHashMap<Value, Expr>,
}

impl Rewriter for Mover {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        if let Stmt::Let(value, ref expr) = statement.kind {
            let (mut has_constant, mut are_common) = (false, true);
            expr.each_operand(|operand| match operand {
                Operand::Const(_) => has_constant = true,
                Operand::Value(value) => are_common &= self.common[value.index()],
            });
            if has_constant && are_common && !self.common[value.index()] && out.kernel.is_pure(expr) {
                self.moved.insert(value, expr.clone());
                return;
            }
        }
        statement.kind.each_operand_mut(|operand| {
            if let Some((&value, expr)) = operand.as_value().and_then(|value| self.moved.get_key_value(&value)) {
                let copy = out.kernel.values.add(out.kernel.values[value].clone());
                out.push(Stmt::Let(copy, expr.clone()));
                *operand = copy.into();
            }
        });
        out.descend(self, &mut statement);
        out.keep(statement);
    }
}
