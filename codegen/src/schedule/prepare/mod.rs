//! What helps under every schedule.

mod promote;
mod unroll;

pub(crate) use unroll::MAX_TURNS;

use crate::ir::Kernel;
use crate::simplify::simplify;

/// Does to an unbound, simplified kernel what helps under every schedule.
pub fn prepare(kernel: &mut Kernel) {
    if unroll::unroll_short_loops(kernel) {
        kernel.assert_valid("unroll");
        simplify(kernel);
    }
    promote::keep_in_registers(kernel);
    kernel.assert_valid("registers");
}
