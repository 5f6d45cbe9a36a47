//! The pipeline.

use crate::CompileError;
use crate::analysis::{limits, varying};
use crate::ir::Kernel;

/// Refuses a simplified kernel that no device can run.
pub fn check(kernel: &Kernel) -> Result<(), CompileError> {
    limits::check(kernel)?;
    varying::check_uniformity(kernel)
}
