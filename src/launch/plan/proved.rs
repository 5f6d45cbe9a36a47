//! The prover's result for a launch, without a device.

use oxcl_codegen::proof::{Options, Prover, Variant};
use oxcl_runtime::api::Result;

use crate::launch::bound::Launch;
use crate::launch::grid::Grid;
use crate::launch::job::Job;

/// What any OpenCL device would start from for this launch.
pub fn proved(launch: &Launch<'_>, grid: impl Into<Grid>) -> Result<Variant> {
    let job = Job::new(launch, grid.into())?;
    let prover = Prover::new((*job.lowered.kernel).clone(), Options { narrow: true });
    Ok(prover.select(&|source| job.input(source)).clone())
}
