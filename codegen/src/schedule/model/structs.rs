//! Proposes to stage structs, first if their scattered fields would keep the cache busier than the memory.

use super::estimate::Survey;
use super::{Candidates, Case};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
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

pub(super) fn propose(
    case: &Case,
    survey: &Survey,
    summary: &mut Summary,
    launch: &dyn Numbers,
    candidates: &mut Candidates,
) {
    let (device, all, rival) = (case.device, find(case.kernel, summary), candidates.schedules[0]);
    if all.is_empty() || launch.is_part() {
        return;
    }
    let bytes: usize = all.iter().map(|structs| structs.bytes(case.kernel)).sum();
    let room = device.local_bytes.min(device.local_bytes_per_unit / MIN_RESIDENT);
    let steps = rival.steps.filtered(|step| !step.binds());
    let schedule = |threads: usize| {
        let width = if case.extent[1] == 1 { threads } else { case.extent[0].min(threads) };
        let resident = (device.local_bytes_per_unit / (threads * bytes)).min(device.threads_per_unit / threads);
        let registers = (device.registers_per_unit / (resident * threads)).clamp(64, 128) as u32;
        let step = Step::from(StageStructs { inputs: true });
        Schedule { group: [width, threads / width], registers: Some(registers), steps: steps.with(step) }
    };
    let sizes = WARPS.map(|warps| warps * device.lanes).into_iter();
    let schedules: Vec<_> =
        sizes.filter(|&threads| threads * bytes <= room && threads <= device.max_group_threads).map(schedule).collect();

    let mut staged =
        survey.alone(&Schedule { steps, ..rival }, &all.iter().map(|structs| structs.memory).collect::<Vec<_>>());
    let moved: u32 = all.iter().map(|it| it.size * (u32::from(it.is_read) + u32::from(it.is_written))).sum();
    staged.instructions +=
        INSTRUCTIONS_EACH * moved as f32 * survey.work_items / (device.lanes * device.compute_units) as f32;
    let gain = survey.alone(&rival, &[]).seconds(device) / staged.seconds(device);
    let reason = match schedules.first() {
        None => "they are too large for local memory",
        Some(_) if gain > MARGIN => return candidates.lead_with(schedules),
        Some(&schedule) => {
            candidates.schedules.extend((gain > 1.0).then_some(schedule));
            "it is estimated to gain too little"
        }
    };
    candidates.refusals.push(Refusal { participle: STAGED, reason: reason.to_owned() });
}
