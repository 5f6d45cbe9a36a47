//! Proposes to gather atomics, ahead of the other candidates if waiting for them would take much of the launch.

use super::{Candidates, Case};
use crate::analysis::launch::{Constants, Numbers};
use crate::ir::*;
use crate::schedule::steps::gather::{GATHERED, Tally, tallies};
use crate::schedule::steps::{Gather, Step, Tile};
use crate::schedule::{Grouping, Refusal, Schedule};

/// Updates that take a smaller part of an empty launch's time leave less to gain than a barrier costs.
const BRIEF: f32 = 0.4;
/// The part of the launch's time that updates must take, for gathering to be the first choice.
const SHARE: f32 = 0.25;
/// The local memory for each thread that copies of the bins may fill.
const BYTES_PER_THREAD: usize = 32;

pub(super) fn propose(case: &Case, launch: &dyn Numbers, candidates: &mut Candidates) {
    if !contains(&case.kernel.body, &mut |stmt| matches!(stmt, Stmt::Let(_, Expr::Atomic(..)))) {
        return;
    }
    let refusal = |reason: &str| Refusal { participle: GATHERED, reason: reason.to_owned() };
    match schedules(case, launch, candidates.schedules[0]) {
        Ok((schedules, true)) => drop(candidates.schedules.splice(..0, schedules)),
        Ok((schedules, false)) => {
            candidates.schedules.push(schedules[0]);
            candidates.refusals.push(refusal("its atomics are estimated to take little of its time"));
        }
        Err(reason) => candidates.refusals.push(refusal(reason)),
    }
}

/// Versions of `first` that gather, the likeliest first, and whether they should beat it.
fn schedules(case: &Case, launch: &dyn Numbers, first: Schedule) -> Result<(Vec<Schedule>, bool), &'static str> {
    let (device, mut tallies) = (case.device, tallies(case.kernel));
    if tallies.is_empty() {
        return Err("it reads what its atomics held, or updates them in ways that do not commute");
    }
    if first.steps.grouping() == Grouping::Whole {
        return Err("the threads of its groups already cooperate");
    }
    let len = |tally: &Tally| {
        let (argument, scalars) = tally.argument(case.kernel);
        if tally.element.is_some() {
            0
        } else {
            launch.input(InputSource::Len(argument)).saturating_mul(scalars) as usize
        }
    };
    tallies.retain(|tally| len(tally) <= device.local_bytes / tally.scalar.bytes());
    let bins = tallies.iter().map(len).max().unwrap_or(0);
    let bin_bytes: usize =
        tallies.iter().filter(|tally| tally.element.is_none()).map(|tally| tally.scalar.bytes()).sum();
    // Later launches of this size may have a few more bins.
    let room = [bins.next_power_of_two(), bins].into_iter().find(|room| room * bin_bytes < device.local_bytes);
    let room = room.filter(|_| !tallies.is_empty()).ok_or("its bins do not fit local memory")?;

    let updates = case.work_items() as f32 * updates(&case.kernel.body, &Constants::of(case.kernel, launch));
    let waiting = updates / device.updates_per_cycle / (bins * bin_bytes).div_ceil(device.line_bytes).max(1) as f32;
    let working = case.total_work() / (device.compute_units as f32 * device.operations_per_cycle);
    if waiting < BRIEF * device.launch_seconds * device.clock_hz {
        return Err("the launch is too small to gain from it");
    }
    let adjacent = first.steps.tile().map_or(1, |tile| tile.adjacent);
    let untiled =
        Schedule { steps: first.steps.filtered(|step| !matches!(step, Step::Tiles(_))), registers: None, ..first };
    let schedule = |threads: usize, adjacent: u32, bytes_per_thread: usize| {
        let threads = threads.min(device.max_group_threads);
        let width = if case.extent[1] == 1 { threads } else { (case.extent[0] / adjacent as usize).clamp(1, threads) };
        let bytes = (threads * bytes_per_thread).min(device.local_bytes / 2);
        let copies = 1 << (bytes / (room * bin_bytes).max(1)).clamp(1, device.lanes).ilog2();
        let resident =
            (device.threads_per_unit / threads).min(device.local_bytes_per_unit / (copies * room * bin_bytes).max(1));
        // Each group updates every bin once, so it must have several times as many updates to gather.
        let groups = (resident.max(1) * device.compute_units).min((updates / (4 * bins.max(1)) as f32) as usize).max(1);
        let gather =
            Gather { groups: groups as u32, bins: room as u32, copies: if bins == 0 { 1 } else { copies as u32 } };
        Schedule { group: [width, threads / width], ..untiled }.tiled(Tile { adjacent, ..Tile::ONE }).with(gather)
    };
    let [usual, large] = [8, 32].map(|warps| warps * device.lanes);
    let all = vec![
        schedule(2 * usual, adjacent, BYTES_PER_THREAD),
        schedule(usual, adjacent, 0),
        schedule(large, adjacent, BYTES_PER_THREAD),
    ];
    let is_busy = updates >= (4 * bins * device.compute_units) as f32 || bins * bin_bytes <= device.line_bytes;
    Ok((all, waiting > SHARE * working && is_busy))
}

/// How many atomic operations a work-item makes in a block. A loop of unknown length counts once.
fn updates(block: &[Statement], known: &Constants) -> f32 {
    let each = block.iter().map(|Statement { kind, .. }| {
        let turns = if let Stmt::For(counted) = kind { known.trip_count(counted) } else { None };
        let inside: f32 = kind.blocks().map(|inner| updates(inner, known)).sum();
        f32::from(matches!(kind, Stmt::Let(_, Expr::Atomic(..)))) + inside * turns.unwrap_or(1) as f32
    });
    each.sum()
}
