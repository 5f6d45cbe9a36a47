//! Proposes the ways to share loops among a group that are estimated to be fastest, first if they beat the others.

mod time;

use rustc_hash::FxHashSet;

use self::time::Judge;
use super::estimate::{Demand, Survey};
use super::{Candidates, Case, powers};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
use crate::device::Family;
use crate::schedule::steps::cooperate::outline::{Outline, SharedLoop};
use crate::schedule::steps::cooperate::{MAX_PARTS, SHARED, normalise};
use crate::schedule::steps::{Cooperate, Deal, Unroll, Widen};
use crate::schedule::{Refusal, Schedule};
use crate::sort::sort_by_key;

/// How many times as fast as the other first choice sharing must be estimated.
const MARGIN: f32 = 1.15;
/// How many ways the tuner gets.
const WAYS_TRIED: usize = 4;
/// How many iterations a thread may have in flight.
const IN_FLIGHT: [u32; 5] = [4, 8, 12, 16, 24];

/// The groups of a [`hedge`] on each compute unit, and its depth, which leaves most of the cache to its loads.
const HEDGING_GROUPS: usize = 3;
const HEDGING_DEPTH: u32 = 3;

const PLAIN: Cooperate = Cooperate {
    items: 1,
    deal: Deal::Columns,
    depth: 1,
    regroup: true,
    keep: false,
    prefetch: false,
    parts: 1,
    alone: 0,
};

/// `rival` is the seconds of the first candidate so far.
pub(super) fn propose(case: &Case, survey: &Survey, launch: &dyn Numbers, rival: f32, candidates: &mut Candidates) {
    let reason = match ways(case, survey, rival, launch) {
        Ok((ways, hedge)) => {
            let near = ways.iter().filter(|&&(seconds, _)| seconds < rival * MARGIN).map(|&(_, schedule)| schedule);
            if ways[0].0 * MARGIN < rival {
                return candidates.lead_with(hedge.into_iter().chain(near).collect());
            } else if let Some(hedge) = hedge {
                return candidates.lead_with(vec![hedge]);
            }
            candidates.schedules.extend(near.take(1));
            "it is estimated to gain too little".to_owned()
        }
        Err(reason) => reason,
    };
    candidates.refusals.push(Refusal { participle: SHARED, reason });
}

/// The fastest schedules with their seconds, in order and never none; and the [`hedge`].
type Ways = (Vec<(f32, Schedule)>, Option<Schedule>);

fn ways(case: &Case, survey: &Survey, rival: f32, launch: &dyn Numbers) -> Result<Ways, String> {
    let device = case.device;
    // At best the same work is spread evenly, waits are hidden, and accesses coalesce.
    let warps = survey.work_items / (device.lanes * device.compute_units) as f32;
    let ideal = Demand {
        instructions: warps * survey.work(&case.kernel.body),
        passes: warps * survey.transfers.iter().map(|transfer| transfer.times).sum::<f32>(),
        bytes: survey.transfers.iter().map(|transfer| survey.bytes(transfer.traffic, f32::INFINITY)).sum(),
        path: 0.0,
    };
    if rival < ideal.seconds(device) * MARGIN + device.launch_seconds {
        return Err("the device is estimated to be busy without it".to_owned());
    }
    let mut kernel = case.kernel.clone();
    normalise(&mut kernel);
    let mut summary = Summary::of(&kernel);
    let outlines = [Deal::Rows(1), Deal::Columns].map(|deal| Outline::of(&mut kernel, &mut summary, deal, launch));
    let (survey, mut ways) = (Survey::of(&kernel, &summary, launch, case), Vec::new());
    for (outline, is_across) in outlines.iter().zip([false, true]) {
        let Ok(outline) = outline else { continue };
        let judge = Judge::new(&survey, outline, launch.extent()[0]);
        ways.extend(
            shapes(&survey, outline, is_across).into_iter().filter_map(|(threads, step)| judge.way(threads, step)),
        );
    }
    sort_by_key(&mut ways, |(seconds, _)| seconds.to_bits());
    // Ways that differ only in depth take about as long as each other.
    let mut seen = FxHashSet::default();
    let family = |schedule: &Schedule| (schedule.group, schedule.steps.threads([MAX_PARTS as usize, 1, 1], [1; 2]));
    ways.retain(|(_, schedule)| seen.len() < WAYS_TRIED && seen.insert(family(schedule)));
    match outlines {
        [along, _] if !ways.is_empty() => Ok((ways, along.ok().and_then(|outline| hedge(&survey, &outline)))),
        [Err(reason), _] => Err(reason),
        _ => Err("local memory is too small".to_owned()),
    }
}

/// The schedule for ranges that come from memory and are short on average. A thread each is best if they are all short,
/// and a few long ones would hold it up for ever. No estimate can tell which, so each work-item decides when it runs.
fn hedge(survey: &Survey, outline: &Outline) -> Option<Schedule> {
    let device = survey.device;
    let is_open = |shared: &SharedLoop| {
        let mut walks = survey.transfers.iter().filter(|it| it.along.last() == Some(&(shared.label, Some(it.bytes))));
        matches!(survey.loops[&shared.label], (mean, true) if mean <= device.lanes as f32)
            && walks.any(|it| it.across.is_none())
    };
    // The few groups of a compute unit each keep what they read in its cache, and work while another waits for a fold.
    let largest = (device.threads_per_unit / (HEDGING_GROUPS + 1)).min(device.max_group_threads);
    let most = (survey.work_items as usize / (HEDGING_GROUPS * device.compute_units)).max(device.lanes).min(largest);
    let items = 1 << most.ilog2();
    let step = Cooperate { items, deal: Deal::Packed, depth: HEDGING_DEPTH, alone: device.lanes as u32, ..PLAIN };
    let registers = Some((device.registers_per_unit / (HEDGING_GROUPS * largest)) as u32 / 8 * 8);
    let schedule = Schedule { registers, ..Schedule::plain([items as usize, 1]) }
        .with(step)
        .with(Unroll(IN_FLIGHT[1]))
        .with(Widen);
    outline.loops.iter().all(is_open).then_some(schedule)
}

/// The groups and steps that are worth an estimate.
fn shapes(survey: &Survey, outline: &Outline, is_across: bool) -> Vec<(u32, Cooperate)> {
    let (device, mut shapes) = (survey.device, Vec::new());
    let is_uneven = outline.loops.iter().any(|shared| survey.loops[&shared.label].1);
    let is_ordered = outline.loops.iter().any(|shared| shared.state_bytes == 0 && !shared.folding.is_empty());
    // Only there do the groups' atomics and fences order the rest of their accesses.
    let may_part = outline.may_part && device.family == Family::Nvidia;
    // Fewer lanes along a row would not use a whole sector.
    let fewest_lanes = device.sector_bytes as u32 / 4;

    for threads in powers(4 * device.lanes as u32, device.max_group_threads as u32) {
        for (items, in_flight) in powers(1, threads).flat_map(|items| IN_FLIGHT.map(|each| (items, each))) {
            let step = Cooperate { items, depth: in_flight, ..PLAIN };
            let shares = powers(1, items).filter(|shares| in_flight % shares == 0);
            let rows = shares
                .map(|shares| (shares * threads / items, in_flight / shares))
                .filter(|&(lanes, _)| lanes >= fewest_lanes);
            let rows = rows.map(|(lanes, depth)| Cooperate { deal: Deal::Rows(lanes), depth, ..step });
            let packed = is_uneven.then_some(Cooperate { deal: Deal::Packed, ..step });
            let sets = (survey.work_items / items as f32).ceil().max(1.0) as usize;
            let parts = (device.compute_units * device.threads_per_unit / threads as usize / sets)
                .min(MAX_PARTS as usize) as u32;
            for step in if is_across { vec![step] } else { rows.chain(packed).collect() } {
                let is_dealt = step.deal != Deal::Packed;
                let others = [
                    (outline.kept_bytes > 0).then_some(Cooperate { keep: true, ..step }),
                    is_ordered.then_some(Cooperate { prefetch: true, ..step }),
                    (may_part && parts > 1).then_some(Cooperate { parts, ..step }),
                ];
                shapes.extend(
                    [step]
                        .into_iter()
                        .chain(others.into_iter().flatten().filter(|_| is_dealt))
                        .map(|step| (threads, step)),
                );
            }
        }
    }
    shapes
}
