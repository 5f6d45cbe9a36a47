//! Proposes to stage structs, first if their scattered fields would keep the cache busier than the memory.

use super::estimate::Survey;
use super::gpu::ample_registers;
use super::{Candidates, Case};
use crate::analysis::access::Summary;
use crate::analysis::launch::{Assumptions, Numbers};
use crate::schedule::steps::specialise::specialise;
use crate::schedule::steps::structs::{STAGED, find};
use crate::schedule::steps::{StageStructs, Step};
use crate::schedule::{Refusal, Schedule};

/// How many times as fast as the other first choice it must be estimated.
const MARGIN: f32 = 1.15;
/// The instructions that move one scalar between main and local memory.
const INSTRUCTIONS_EACH: f32 = 8.0;
/// How many warps a group has, the likeliest first.
const WARPS: [usize; 3] = [4, 1, 8];
/// Fewer groups than this on a compute unit cannot hide each other's barriers.
const MIN_RESIDENT: usize = 6;

/// Gives the seconds of the first candidate, if that is now one of these. `rival` has no threads that cooperate.
pub(super) fn propose(
    case: &Case,
    mut summary: Summary,
    launch: &dyn Numbers,
    rival: Schedule,
    candidates: &mut Candidates,
) -> Option<f32> {
    // The size of a struct may be an argument, which the rival's steps make a constant.
    let mut specialised = case.profile.short_loops.then(|| case.kernel.clone());
    if let Some(kernel) = &mut specialised {
        specialise(kernel, &Assumptions::new(Some(launch)));
        summary = Summary::of(kernel);
    }
    let (device, kernel) = (case.device, specialised.as_ref().unwrap_or(case.kernel));
    let all = find(kernel, &mut summary);
    if all.is_empty() || launch.is_part() {
        return None;
    }
    let bytes: usize = all.iter().map(|structs| structs.bytes()).sum();
    let room = device.local_bytes.min(device.local_bytes_per_unit / MIN_RESIDENT);
    let (steps, ample) = (rival.steps.filtered(|step| !step.binds()), ample_registers(device));
    let schedule = |threads: usize| {
        // The rows of a group are a warp wide, so that they share what they read of each other's.
        let width =
            if case.extent[1] == 1 { threads } else { case.extent[0].min(device.lanes.max(threads / case.extent[1])) };
        let resident = (device.local_bytes_per_unit / (threads * bytes)).min(device.threads_per_unit / threads);
        let registers = ((device.registers_per_unit / (resident * threads)) as u32).clamp(ample / 2, ample);
        let step = Step::from(StageStructs { inputs: true });
        Schedule { group: [width, threads / width], registers: Some(registers), steps: steps.with(step) }
    };
    let sizes = WARPS.map(|warps| warps * device.lanes).into_iter();
    let fits = |&threads: &usize| threads * bytes <= room && threads <= device.max_group_threads;
    let schedules: Vec<_> = sizes.filter(fits).map(schedule).collect();

    let (survey, memories) = (Survey::of(kernel, &summary, launch, case), all.iter().map(|structs| structs.memory));
    let mut staged = survey.alone(&Schedule { steps, ..rival }, &memories.collect::<Vec<_>>());
    let moved: u32 = all.iter().map(|it| it.size * (u32::from(it.is_read) + u32::from(it.is_written))).sum();
    staged.instructions +=
        INSTRUCTIONS_EACH * moved as f32 * survey.work_items / (device.lanes * device.compute_units) as f32;
    let gain = survey.alone(&rival, &[]).seconds(device) / staged.seconds(device);
    let reason = match schedules.first() {
        None => "they are too large for local memory",
        Some(_) if gain > MARGIN => {
            candidates.lead_with(schedules);
            return Some(staged.seconds(device));
        }
        Some(&schedule) => {
            candidates.schedules.extend((gain > 1.0).then_some(schedule));
            "it is estimated to gain too little"
        }
    };
    candidates.refusals.push(Refusal { participle: STAGED, reason: reason.to_owned() });
    None
}
