//! Runs IR that no Rust function stands behind, for the fuzzer.

use oxcl_codegen::compile;
use oxcl_codegen::ir::{Kernel, interpret};
use oxcl_runtime::api::{Device, Result};

use crate::launch::argument::Argument;
use crate::launch::grid::Extent;
use crate::launch::job::Job;
use crate::launch::lowered::{Lowered, refusal};
use crate::launch::opencl;
use crate::prelude::*;

/// Runs `kernel` on an OpenCL device, and changes the arguments in place. Gives its ending, and what its steps did.
///
/// # Safety
///
/// The interpreter must find nothing undefined in any work-item of this launch.
pub unsafe fn run_bare(
    kernel: Kernel,
    launch: &mut interpret::Launch,
    device: &Device,
) -> Result<(Result<()>, Vec<String>)> {
    #[kernel]
    fn bare() {}

    let grid = Extent { rank: kernel.rank, size: launch.grid.map(|size| size as usize) };
    let kernel = compile::accept(kernel).map_err(|error| refusal("bare", error))?;
    let lowered = Box::leak(Box::new(Lowered::of(kernel, Vec::new(), "bare", Vec::new())));
    let arguments = Vec::from_iter(launch.arguments.iter_mut().map(|argument| {
        let len = argument.len as usize;
        let element_bytes = argument.bytes.len().checked_div(len).unwrap_or(1);
        Argument { len, element_bytes, ..Argument::slice_mut(&mut argument.bytes) }
    }));
    let part = launch.part.map(|[start, end]| [0, 1, 2].map(|axis| start[axis] as usize..end[axis] as usize));
    let job = Job { definition: &bare().definition, lowered, arguments: &arguments, grid, part, after: &[] };
    let notes = job.lowered.planner(device).peek(&job)?.variant.notes.clone();
    Ok((opencl::run(&job, device, None), notes))
}
