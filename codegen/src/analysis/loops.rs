//! Loops: how often they run, and what that depends on.

use std::collections::BTreeSet;

use crate::ir::*;

/// The integer inputs from which the bounds of the `chosen` loops are computed.
pub fn bounding_inputs(kernel: &Kernel, chosen: &dyn Fn(&ForLoop) -> bool) -> BTreeSet<Input> {
    let (definitions, mut inputs) = (definitions(kernel), BTreeSet::new());
    let (mut waiting, mut seen) = (Vec::new(), BTreeSet::new());
    walk(&kernel.body, &mut |statement| {
        if matches!(&statement.kind, Stmt::For(counted) if chosen(counted)) {
            statement.kind.each_operand(|operand| waiting.extend(operand.as_value()));
        }
    });
    while let Some(value) = waiting.pop() {
        let Type { scalar, lanes } = kernel.values[value].ty;
        match definitions[value.index()].filter(|_| lanes == 1 && !scalar.is_float() && seen.insert(value)) {
            Some(Expr::Input(input)) => _ = inputs.insert(*input),
            Some(Expr::Load(_)) | None => {}
            Some(expr) => expr.each_operand(|operand| waiting.extend(operand.as_value())),
        }
    }
    inputs
}
