//! The integers that the host could work out before a launch, and the loops that they bound.

use std::collections::BTreeSet;

use crate::analysis::launch::{Assumption, Assumptions, Constants, integer_input};
use crate::ir::*;
use crate::schedule::prepare::MAX_TURNS;

/// Whether [`fix_short_loops`] gives this loop constant bounds.
pub fn is_short(known: &Constants, counted: &ForLoop) -> bool {
    (counted.start.as_const().is_none() || counted.end.as_const().is_none())
        && known.turns(counted).is_some_and(|turns| (1..=MAX_TURNS).contains(&turns))
        && !contains(&counted.body, &mut |stmt| stmt.is_loop() || stmt.is_collective())
}

/// The integer inputs from which the bounds of some loops are computed.
fn bounding(kernel: &Kernel, chosen: impl Fn(&ForLoop) -> bool) -> BTreeSet<Input> {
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

/// The inputs on which the lengths of a kernel's loops depend.
pub fn loop_inputs(kernel: &Kernel) -> Vec<InputSource> {
    bounding(kernel, |_| true).into_iter().map(|input| kernel.inputs[input].source).collect()
}

/// Makes constants of the inputs that bound short innermost loops, such as a filter's radius. Returns whether any did.
pub(crate) fn fix_short_loops(kernel: &mut Kernel, assumptions: &mut Assumptions) -> bool {
    let Some(launch) = assumptions.launch else { return false };
    let known = Constants::of(kernel, launch);
    let inputs = bounding(kernel, |counted| is_short(&known, counted));
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Let(_, expr) = &mut statement.kind
            && let Expr::Input(input) = *expr
            && inputs.contains(&input)
            && let info = &kernel.inputs[input]
            && assumptions.ask(Assumption::Equal(info.source, launch.input(info.source)))
        {
            *expr = Expr::Copy(integer_input(info, launch).into());
        }
    });
    !inputs.is_empty()
}
