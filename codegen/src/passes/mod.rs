//! Passes that keep the meaning of a kernel on every launch.

mod bind;
mod limits;
mod settled;
mod simplify;
mod uniformity;

pub use bind::{Binding, bind_grid};
pub use simplify::simplify;
pub use uniformity::check_uniformity;

use crate::CompileError;
use crate::ir::Kernel;

/// Refuses a simplified kernel that no device can run.
pub fn check(kernel: &Kernel) -> Result<(), CompileError> {
    limits::check(kernel)?;
    check_uniformity(kernel)
}
