//! Turns what lowering wrote into what a person would write.

use crate::ir::Kernel;

/// Simplifies a bound or unbound kernel.
pub fn simplify(kernel: &mut Kernel) {
    kernel.assert_valid("lowering");
}
