//! What the compiler makes of a launch, without a device.

use oxcl_codegen::compile;
use oxcl_codegen::device::DeviceSpec;
use oxcl_codegen::proof::{Options, Variant};
use oxcl_codegen::schedule::Schedule;
use oxcl_runtime::api::Result;

use crate::launch::bound::Launch;
use crate::launch::definition::Shape;
use crate::launch::grid::Grid;
use crate::launch::job::Job;
use crate::launch::single::Residents;
use crate::launch::view::Layouts;

/// What any OpenCL device would start from for this launch.
pub fn proved(launch: &Launch<'_>, grid: impl Into<Grid>, overflow_checks: bool) -> Result<Variant> {
    let job = Job::new(launch, grid.into())?;
    let residents = Residents::of(job.definition, job.arguments)?;
    let shape = Shape {
        rank: Some(job.grid.rank),
        group_size: job.lowered.kernel.group_size,
        overflow_checks,
        residents,
        layouts: Layouts::of(job.arguments),
    };
    let prover = compile::prover(&job.definition.lowered(shape)?.kernel, Options { narrow: true });
    Ok(prover.select(&job).clone())
}

/// The cost model's candidates for a described device, if the launch had `scale` times as many work-items.
pub fn candidates(
    launch: &Launch<'_>,
    grid: impl Into<Grid>,
    scale: usize,
    device: &DeviceSpec,
) -> Result<Vec<Schedule>> {
    let job = Job::new(launch, grid.into())?;
    let prover = compile::prover(&job.lowered.kernel, compile::proof_options(device, None));
    let prepared = compile::prepare(&prover.select(&job).kernel, device);
    let factor = 1 << (scale.ilog2() / u32::from(job.grid.rank));
    let extent = job.extent().map(|size| if size > 1 { factor * (1 << size.ilog2()) } else { 1 });
    Ok(compile::candidates(&prepared.kernel, &job, extent, device).schedules)
}
