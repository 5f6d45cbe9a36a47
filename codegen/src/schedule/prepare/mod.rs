//! What helps under every schedule.

mod promote;
mod unroll;

pub(crate) use unroll::MAX_TURNS;

use crate::ir::*;
use crate::simplify::simplify;

/// Does to an unbound, simplified kernel what helps under every schedule.
pub fn prepare(kernel: &mut Kernel) {
    write_out_short_loops(kernel);
    promote::keep_in_registers(kernel);
    kernel.assert_valid("registers");
}

/// Writes out short loops before the proof, if a check depends on a private array, such as the columns of a stencil's
/// neighbours. The prover does not see into an array, but one that only constants index becomes variables.
pub fn expose_checked_arrays(kernel: &mut Kernel) {
    let (mut from_array, mut is_checked) = (vec![false; kernel.values.len()], false);
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        let mut depends =
            kind.address().is_some_and(|at| matches!(kernel.memories[at.memory].space, Space::Private(_)));
        kind.each_operand(|operand| depends |= operand.as_value().is_some_and(|value| from_array[value.index()]));
        match *kind {
            Stmt::Let(value, _) => from_array[value.index()] = depends,
            Stmt::Check(..) => is_checked |= depends,
            _ => {}
        }
    });
    if is_checked && !kernel.cooperative {
        write_out_short_loops(kernel);
    }
}

fn write_out_short_loops(kernel: &mut Kernel) {
    if unroll::unroll_short_loops(kernel) {
        kernel.assert_valid("unroll");
        simplify(kernel);
    }
}
