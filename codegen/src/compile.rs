//! The only pipeline: every launch, `source()`, `explain()` and test goes through these stages, in this order.
//!
//! | Stage | Needs | Runs once for each |
//! |---|---|---|
//! | [`lower`](crate::lower) and [`accept`] | | kernel, rank and declared group size |
//! | [`prover`], then [`Prover::select`] | a launch's numbers | precondition |
//! | [`prepare`] | the device | set of checks that remain |
//! | [`candidates`] | | class of sizes |
//! | [`compile`] | a [`Recipe`] | recipe and set of assumptions |
//!
//! The stages are pure functions. The caller remembers their results, and chooses among the candidates.

use crate::CompileError;
use crate::analysis::launch::{Assumption, Assumptions, Numbers, Offsets, Typical};
use crate::analysis::{limits, loops, varying};
use crate::device::{DeviceSpec, Driver};
use crate::ir::{InputSource, Kernel, SCRATCH, Space, Stmt, remove_statements};
use crate::legalise;
use crate::opencl::{self, Legalised, Source, cures};
use crate::proof::{self, Prover};
use crate::reroll::reroll;
use crate::schedule::{self, Candidates, Geometry, Grouping, IdWidth, Recipe, Refusal, Schedule, model, prepare};
use crate::simplify::simplify;

/// Simplifies a kernel that has just been lowered, and refuses it if no device can run it.
pub fn accept(mut kernel: Kernel) -> Result<Kernel, CompileError> {
    // Before anything is removed, since the host device also waits where the result goes unused.
    kernel.cooperative = limits::is_cooperative(&kernel);
    simplify(&mut kernel);
    limits::check(&kernel)?;
    varying::check_uniformity(&kernel)?;
    Ok(kernel)
}

/// What proofs may change on a device, under the cost model's schedules or under one that is `forced`.
pub fn proof_options(device: &DeviceSpec, forced: Option<&Schedule>) -> proof::Options {
    // A CPU's driver does not vectorise a loop over work-items around indices that might wrap at 32 bits.
    proof::Options { narrow: forced.map_or(!device.is_cpu(), |forced| forced.steps.grouping() != Grouping::Blocks) }
}

/// What removes an accepted kernel's checks and narrows its integers, launch by launch. A huge one is rolled up first.
pub fn prover(kernel: &Kernel, options: proof::Options) -> Prover {
    let mut kernel = kernel.clone();
    prepare::expose_checked_arrays(&mut kernel);
    reroll(&mut kernel);
    Prover::new(kernel, options)
}

/// A proved kernel that is ready for any schedule on one device.
pub struct Prepared {
    /// Its code, which is still unbound.
    pub kernel: Kernel,
    /// The inputs on which the trip counts of its loops depend.
    pub loop_inputs: Vec<InputSource>,
}

/// Does to a proved kernel what helps under every schedule.
pub fn prepare(proved: &Kernel, device: &DeviceSpec) -> Prepared {
    let mut kernel = proved.clone();
    // A CPU's driver is slow to build long code between barriers.
    if kernel.group_size.is_none() || !device.is_cpu() {
        prepare::prepare(&mut kernel);
    }
    let inputs = loops::bounding_inputs(&kernel, &|_| true).into_iter();
    Prepared { loop_inputs: inputs.map(|input| kernel.inputs[input].source).collect(), kernel }
}

/// The schedules that are worth trying for launches like this one, on grids from `extent` to twice that along each axis.
pub fn candidates(prepared: &Kernel, launch: &dyn Numbers, extent: [usize; 3], device: &DeviceSpec) -> Candidates {
    model::candidates(prepared, launch, extent, device)
}

/// A kernel in OpenCL C, and all that a launch must know of it.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The program and its parameters.
    pub source: Source,
    /// The hardware threads that it takes.
    pub geometry: Geometry,
    /// The steps of the recipe that were left out, and why.
    pub refusals: Vec<Refusal>,
    /// What the others did to each loop.
    pub notes: Vec<String>,
}

/// Schedules, legalises and writes a prepared kernel, with `#line` marks if they are wanted.
///
/// The result is right for any launch that has this recipe, and that meets those of the returned assumptions which held.
/// Without a `launch` it assumes nothing.
pub fn compile(
    prepared: &Kernel,
    mut recipe: Recipe,
    launch: Option<&dyn Numbers>,
    device: &DeviceSpec,
    line_marks: bool,
) -> (Result<Compiled, CompileError>, Vec<(Assumption, bool)>) {
    let (assumptions, mut refusals) = (Assumptions::new(launch), Vec::new());
    if cures::peeling::is_unavoidable(device) && cures::peeling::forks_among_barriers(&prepared.body) {
        recipe = recipe.on_one_thread();
    }
    let compiled = loop {
        let (step, reason) = match schedule::apply(prepared, &recipe, &assumptions, device) {
            Ok((kernel, geometry)) => {
                let (notes, threads) = (kernel.notes.clone(), kernel.group_items());
                let source = emit(kernel, &recipe, device, line_marks);
                match (source, geometry.cooperative_step()) {
                    // The step's barriers diverge, or its local memory does not fit.
                    (Err(error), Some(step)) => (step, error.to_string()),
                    (Ok(source), None)
                        if recipe != recipe.on_one_thread() && crowds_stack(&source, threads, device) =>
                    {
                        recipe = recipe.on_one_thread();
                        continue;
                    }
                    (source, _) => break source.map(|source| Compiled { source, geometry, refusals, notes }),
                }
            }
            Err(refused) => refused,
        };
        refusals.push(Refusal { participle: step.participle(), reason });
        recipe = recipe.without(step, prepared.rank, device);
    };
    (compiled, assumptions.into_answers())
}

/// Whether a CPU's driver might overflow its stack with what a group keeps across barriers. A single thread keeps for
/// each work-item only what we give it arrays for.
fn crowds_stack(source: &Source, threads: usize, device: &DeviceSpec) -> bool {
    /// How many times our estimate a driver may keep, once it has unrolled loops and copied values.
    const MARGIN: usize = 4;
    threads > 1 && source.private_bytes.saturating_mul(threads * MARGIN) > device.group_stack_bytes
}

fn emit(mut kernel: Kernel, recipe: &Recipe, device: &DeviceSpec, line_marks: bool) -> Result<Source, CompileError> {
    if recipe.steps.grouping() == Grouping::Whole {
        varying::check_uniformity(&kernel)?;
    }
    let legalised = legalise(&mut kernel, device)?;
    let offsets = kernel.memories.iter().filter_map(|(_, memory)| match memory.space {
        Space::Global { argument, .. } if recipe.offsets != Offsets::None && argument != SCRATCH => Some(argument),
        _ => None,
    });
    let (device, offsets, registers) = (device.clone(), offsets.collect(), recipe.registers);
    let negative_offsets = recipe.offsets == Offsets::Any;
    opencl::write(&kernel, legalised, &opencl::Options { device, offsets, negative_offsets, line_marks, registers })
}

/// Rewrites a bound kernel until each of its statements has a counterpart in C that the device's driver gets right.
pub(crate) fn legalise(kernel: &mut Kernel, device: &DeviceSpec) -> Result<Legalised, CompileError> {
    let hardware_ids = legalise::ids::drop_hardware_ids(kernel);
    legalise::vectors::split_unreachable(kernel);
    legalise::overlay::reuse_local_memory(kernel);
    legalise::clears::expand(kernel, device.family);
    if kernel.group_size == Some([1; 3]) {
        remove_statements(&mut kernel.body, &|stmt| *stmt == Stmt::Barrier);
    }
    if cures::peeling::is_unavoidable(device) {
        cures::ending::end_together(kernel)?;
    }
    legalise::panics::stop_groups_together(kernel, device.family);
    if device.is_cpu() {
        cures::latches::end_turns_together(kernel);
    }
    if device.driver == Driver::Llvmpipe {
        cures::masked::vary_addresses(kernel);
    }
    let endless = cures::endless::loops(kernel);
    legalise::exits::use_flags(kernel);
    legalise::rereads::prefer_variables(kernel);
    kernel.assert_valid("legalise");
    Ok(Legalised { hardware_ids, endless })
}

/// The C of an accepted kernel for people to read: for no device in particular, and a large launch of round sizes.
///
/// Unless it is `proved`, it keeps each check that some launch could fail. Unless it is `optimised`, it takes no step.
pub fn preview(kernel: &Kernel, proved: bool, optimised: bool) -> Result<String, CompileError> {
    let (device, launch) = (DeviceSpec::GENERIC, Typical::large(kernel.rank));
    let mut kernel = match proved {
        true => (*prover(kernel, proof_options(&device, None)).typical().kernel).clone(),
        false => proof::without_needless_checks(kernel),
    };
    let mut schedule = Schedule::AS_WRITTEN;
    if optimised {
        kernel = prepare(&kernel, &device).kernel;
        schedule = candidates(&kernel, &launch, launch.extent(), &device).schedules[0];
    }
    let mut recipe = Recipe::new(&kernel, &schedule, &launch, &device);
    if !proved && !schedule.steps.binds() {
        recipe.binding.ids = IdWidth::Bits64;
    }
    Ok(compile(&kernel, recipe, Some(&launch), &device, false).0?.source.text)
}
