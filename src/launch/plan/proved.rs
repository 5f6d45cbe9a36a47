//! The prover's result for a launch, without a device.

use oxcl_codegen::compile;
use oxcl_codegen::proof::{Options, Variant};
use oxcl_runtime::api::Result;

use crate::launch::bound::Launch;
use crate::launch::definition::Shape;
use crate::launch::grid::Grid;
use crate::launch::job::Job;

/// What any OpenCL device would start from for this launch.
pub fn proved(launch: &Launch<'_>, grid: impl Into<Grid>, overflow_checks: bool) -> Result<Variant> {
    let job = Job::new(launch, grid.into())?;
    let shape = Shape { rank: Some(job.grid.rank), group_size: job.lowered.kernel.group_size, overflow_checks };
    let prover = compile::prover(&job.definition.lowered(shape)?.kernel, Options { narrow: true });
    Ok(prover.select(&job).clone())
}
