//! Proposes the ways to share loops among a group that are estimated to be fastest, first if they beat the others.

use rustc_hash::FxHashSet;

use super::estimate::{DEPENDENT_CYCLES, Demand, Survey, Transfer, UNEVENNESS};
use super::{Candidates, Case};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
use crate::device::Family;
use crate::ir::*;
use crate::schedule::steps::cooperate::outline::{Outline, SharedLoop};
use crate::schedule::steps::cooperate::{MAX_PARTS, RESERVED_BYTES, SHARED, normalise};
use crate::schedule::steps::{Cooperate, Deal};
use crate::schedule::{Grouping, Refusal, Schedule};
use crate::sort::sort_by_key;

/// How many times as fast as the other first choice sharing must be estimated.
const MARGIN: f32 = 1.2;
/// How many ways the tuner gets.
const WAYS_TRIED: usize = 4;
/// A launch takes about this long anyway.
const LAUNCH_SECONDS: f32 = 5e-6;
/// The instructions that a helper spends on finding an iteration, and on each level of a search for a packed one.
const ITERATION_COST: f32 = 3.0;
const SEARCH_COST: f32 = 5.0;
/// The instructions that each thread spends on a shared loop, and on a slab, however short they are.
const LOOP_COST: f32 = 60.0;
const SLAB_COST: f32 = 15.0;
/// The cycles of a barrier, with the trip through local memory that it is for.
const BARRIER_CYCLES: f32 = 80.0;
/// The registers that a thread needs besides those of its iterations in flight.
const BASE_REGISTERS: u32 = 24;
/// Fewer lanes along a row would not use a whole sector.
const MIN_LANES: u32 = 8;
/// A load takes this many times as long while the memory is busy.
const CONGESTION: f32 = 2.5;
/// How many iterations a thread may have in flight.
const IN_FLIGHT: [u32; 3] = [4, 8, 16];

pub(super) fn propose(case: &Case, survey: &Survey, launch: &dyn Numbers, candidates: &mut Candidates) {
    let rival = survey.alone(&candidates.schedules[0], &[]);
    let reason = match ways(case, survey, rival, launch) {
        Ok(ways) => {
            let (rival, is_free) =
                (rival.seconds(case.device), candidates.schedules[0].steps.grouping() != Grouping::Whole);
            let near = ways.iter().filter(|&&(seconds, _)| seconds < rival * MARGIN).map(|&(_, schedule)| schedule);
            if ways[0].0 * MARGIN < rival && is_free {
                return candidates.lead_with(near.collect());
            }
            candidates.schedules.extend(near.take(1));
            "it is estimated to gain too little".to_owned()
        }
        Err(reason) => reason,
    };
    candidates.refusals.push(Refusal { participle: SHARED, reason });
}

/// The fastest schedules with their seconds, in order and never none.
fn ways(case: &Case, survey: &Survey, rival: Demand, launch: &dyn Numbers) -> Result<Vec<(f32, Schedule)>, String> {
    let device = case.device;
    // At best the same work is spread evenly, waits are hidden, and accesses coalesce.
    let warps = survey.work_items / (device.lanes * device.compute_units) as f32;
    let ideal = Demand {
        instructions: warps * survey.work(&case.kernel.body),
        passes: warps * survey.transfers.iter().map(|transfer| transfer.times).sum::<f32>(),
        bytes: survey.transfers.iter().map(|transfer| survey.bytes(transfer.traffic, f32::INFINITY)).sum(),
        path: 0.0,
    };
    if rival.seconds(device) < ideal.seconds(device) * MARGIN + LAUNCH_SECONDS {
        return Err("a thread for each work-item is estimated to keep the device busy".to_owned());
    }
    let mut kernel = case.kernel.clone();
    normalise(&mut kernel);
    let mut summary = Summary::of(&kernel);
    let outlines = [Deal::Rows(1), Deal::Columns].map(|deal| Outline::of(&mut kernel, &mut summary, deal, launch));
    let (survey, mut ways) = (Survey::of(&kernel, &summary, launch, device), Vec::new());
    for (outline, is_across) in outlines.iter().zip([false, true]) {
        let Ok(outline) = outline else { continue };
        let judge = Judge::new(&survey, outline, launch.extent()[0]);
        ways.extend(judge.shapes(is_across).into_iter().filter_map(|(threads, step)| judge.way(threads, step)));
    }
    sort_by_key(&mut ways, |(seconds, _)| seconds.to_bits());
    // Ways that differ only in depth take about as long as each other.
    let mut seen = FxHashSet::default();
    let family = |schedule: &Schedule| (schedule.group, schedule.steps.threads([MAX_PARTS as usize, 1, 1], [1; 2]));
    ways.retain(|(_, schedule)| seen.len() < WAYS_TRIED && seen.insert(family(schedule)));
    match outlines {
        _ if !ways.is_empty() => Ok(ways),
        [Err(reason), _] => Err(reason),
        _ => Err("local memory is too small".to_owned()),
    }
}

/// What one iteration of a shared loop takes.
struct Iteration<'a> {
    shared: &'a SharedLoop,
    /// How often a work-item enters the loop, and how many iterations it then has.
    entries: f32,
    count: f32,
    is_uneven: bool,
    /// The instructions of a helper, and of the owner.
    helping: f32,
    folding: f32,
    transfers: Vec<&'a Transfer>,
}

struct Judge<'a> {
    survey: &'a Survey<'a>,
    outline: &'a Outline,
    iterations: Vec<Iteration<'a>>,
    /// The instructions and the transfers of a work-item outside its shared loops.
    own_work: f32,
    own_transfers: Vec<&'a Transfer>,
    /// How many work-items follow each other along x.
    width: f32,
}

fn powers(from: u32, to: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(from), |power| Some(2 * power)).take_while(move |&power| power <= to)
}

impl<'a> Judge<'a> {
    fn new(survey: &'a Survey, outline: &'a Outline, width: usize) -> Self {
        let (mut iterations, mut own_work) = (Vec::new(), survey.work(&survey.kernel.body));
        let is_helped = |shared: &SharedLoop, transfer: &Transfer| shared.helped.contains(&transfer.id);
        survey.each(&survey.kernel.body, 1.0, &mut |statement, entries| {
            let Some(shared) = outline.loops.iter().find(|shared| statement.kind.label() == Some(shared.label)) else {
                return true;
            };
            let (count, is_uneven) = survey.loops[&shared.label];
            let (helping, folding) = (survey.work(&shared.helping), survey.work(&shared.folding));
            let transfers = survey.transfers.iter().filter(|transfer| is_helped(shared, transfer)).collect();
            own_work -= entries * survey.work(std::slice::from_ref(statement));
            iterations.push(Iteration { shared, entries, count, is_uneven, helping, folding, transfers });
            false
        });
        let own_transfers =
            survey.transfers.iter().filter(|it| !outline.loops.iter().any(|shared| is_helped(shared, it)));
        Self {
            survey,
            outline,
            iterations,
            own_work: own_work.max(0.0),
            own_transfers: own_transfers.collect(),
            width: width as f32,
        }
    }

    /// The groups and steps that are worth an estimate.
    fn shapes(&self, is_across: bool) -> Vec<(u32, Cooperate)> {
        let (device, mut shapes) = (self.survey.device, Vec::new());
        let is_uneven = self.iterations.iter().any(|iteration| iteration.is_uneven);
        let may_part = self.outline.may_part && device.family == Family::Nvidia;
        for threads in powers(4 * device.lanes as u32, device.max_group_threads.min(1024) as u32) {
            for (items, in_flight) in powers(1, threads).flat_map(|items| IN_FLIGHT.map(|each| (items, each))) {
                let step = Cooperate {
                    items,
                    deal: Deal::Columns,
                    depth: in_flight,
                    regroup: true,
                    keep: false,
                    prefetch: false,
                    parts: 1,
                    alone: 0,
                };
                let along = powers((threads / items).max(MIN_LANES), threads.min(in_flight * threads / items));
                let rows = along.map(|lanes| Cooperate {
                    deal: Deal::Rows(lanes),
                    depth: in_flight * threads / items / lanes,
                    ..step
                });
                let packed = is_uneven.then_some(Cooperate { deal: Deal::Packed, ..step });
                let sets = (self.survey.work_items / items as f32).ceil() as usize;
                let parts = (device.compute_units * device.threads_per_unit / threads as usize / sets)
                    .min(MAX_PARTS as usize) as u32;
                for step in if is_across { vec![step] } else { rows.chain(packed).collect() } {
                    let is_packed = step.deal == Deal::Packed;
                    let kept = (self.outline.kept_bytes > 0 && !is_packed).then_some(Cooperate { keep: true, ..step });
                    let parted = (may_part && parts > 1 && !is_packed).then_some(Cooperate { parts, ..step });
                    shapes.extend([Some(step), kept, parted].into_iter().flatten().map(|step| (threads, step)));
                }
            }
        }
        shapes
    }

    /// The seconds and the schedule of a step, if it fits the device.
    fn way(&self, threads: u32, step: Cooperate) -> Option<(f32, Schedule)> {
        let (survey, device) = (self.survey, self.survey.device);
        let owner_warps = step.items.div_ceil(device.lanes as u32) as f32;
        let mut group = Demand {
            instructions: owner_warps * self.own_work,
            path: DEPENDENT_CYCLES * self.own_work,
            ..Demand::default()
        };
        let mut bytes = 0.0;
        for transfer in &self.own_transfers {
            let lanes = step.items.min(device.lanes as u32) as f32;
            group.passes +=
                owner_warps * transfer.times * survey.passes(transfer.writes, transfer.bytes, transfer.across, lanes);
            group.path += if transfer.writes { 0.0 } else { transfer.times * device.latency_cycles / 2.0 };
            bytes += survey.bytes(transfer.traffic, (lanes * transfer.bytes as f32).max(device.sector_bytes as f32));
        }
        let (mut local, mut registers) = (0, 0);
        for (place, iteration) in self.iterations.iter().enumerate() {
            let (demand, needs) = self.demand(iteration, threads, step, if place == 0 { step.parts } else { 1 });
            group.instructions += iteration.entries * demand.instructions;
            group.passes += iteration.entries * demand.passes;
            group.path += iteration.entries * demand.path;
            (bytes, local, registers) = (bytes + demand.bytes, local.max(needs.0), registers.max(needs.1));
        }
        let local =
            local + RESERVED_BYTES + step.items as usize * (16 + if step.keep { self.outline.kept_bytes } else { 0 });
        let most = [
            device.local_bytes_per_unit / (local + 2 * RESERVED_BYTES),
            device.threads_per_unit / threads as usize,
            device.groups_per_unit,
        ];
        let resident = most
            .into_iter()
            .fold(device.registers_per_unit / (threads * registers.next_multiple_of(8)) as usize, usize::min);
        if resident == 0 || local > device.local_bytes {
            return None;
        }
        let groups = (survey.work_items / step.items as f32).ceil() * step.parts as f32;
        let each = (groups / device.compute_units as f32).ceil();
        let (together, unevenness) = ((resident as f32).min(each), each * device.compute_units as f32 / groups);
        let (waves, bytes) = ((each / together).ceil(), bytes * unevenness.sqrt());
        let demand = Demand {
            instructions: each * group.instructions,
            passes: each * group.passes,
            bytes,
            path: waves * group.path,
        };
        let budget = (device.registers_per_unit / (threads as usize * together as usize)).min(128) as u32 / 8 * 8;
        let schedule = Schedule { group: [threads as usize, 1], registers: Some(budget), ..Schedule::AS_WRITTEN };
        Some((demand.seconds(device) + if step.parts > 1 { LAUNCH_SECONDS } else { 0.0 }, schedule.with(step)))
    }

    /// What one run of a loop asks of a group, with the bytes of all runs for a compute unit; and the local memory and
    /// registers that it needs.
    fn demand(&self, iteration: &Iteration, threads: u32, step: Cooperate, parts: u32) -> (Demand, (usize, u32)) {
        let (survey, device, shared) = (self.survey, self.survey.device, iteration.shared);
        let (is_packed, lanes) = (step.deal == Deal::Packed, step.deal.lanes(threads, step.items));
        let (slab, warps) = (lanes * step.depth, (threads / device.lanes as u32) as f32);
        let cells = if is_packed { slab } else { slab * step.items };
        let longest = iteration.count * if iteration.is_uneven && step.items > 1 { UNEVENNESS } else { 1.0 };
        let slabs =
            (if is_packed { iteration.count * step.items as f32 } else { longest } / (slab * parts) as f32).ceil();
        let (in_flight, regroups) = ((cells / threads) as f32, shared.state_bytes > 0 && !is_packed);
        let folds = !shared.folding.is_empty() && !regroups;
        let channels = if folds { shared.channel_bytes as f32 / 4.0 } else { 0.0 };
        let search = if is_packed { step.items.ilog2() as f32 } else { 0.0 };
        let each = iteration.helping
            + ITERATION_COST
            + channels
            + SEARCH_COST * search
            + if regroups { iteration.folding } else { 0.0 };

        let mut demand =
            Demand { instructions: warps * (LOOP_COST + slabs * (SLAB_COST + in_flight * each)), ..Demand::default() };
        let (mut passes, mut loads) = (channels + search, 0.0);
        for transfer in &iteration.transfers {
            let is_kept = step.keep && shared.reads_row && !transfer.writes && transfer.across != Some(0);
            let (each, run) = self.coalescing(transfer, shared.label, step, lanes, iteration.count);
            let times = transfer.times / (iteration.entries * iteration.count).max(1.0);
            passes += times * if is_kept { 1.0 } else { each };
            demand.bytes += if is_kept { 0.0 } else { survey.bytes(transfer.traffic, run) };
            loads += if is_kept || transfer.writes { 0.0 } else { times };
        }
        demand.passes = warps * slabs * in_flight * passes;
        let waits = if loads > 0.0 { (loads / iteration.transfers.len() as f32).max(1.0) } else { 0.0 };
        demand.path = 2.0 * BARRIER_CYCLES
            + slabs * (CONGESTION * waits * device.latency_cycles + in_flight * each * DEPENDENT_CYCLES);
        let mut local = 0;
        if folds {
            let (owner_warps, steps) =
                (step.items.div_ceil(device.lanes as u32) as f32, iteration.folding + channels / 4.0);
            demand.instructions += owner_warps * longest * steps;
            demand.passes += owner_warps * longest * channels / 2.0;
            demand.path += longest * steps * DEPENDENT_CYCLES + slabs * 2.0 * BARRIER_CYCLES;
            local =
                if step.keep && shared.folds_row { 0 } else { shared.slab_bytes * (cells + 4 * step.items) as usize };
        } else if regroups {
            let (joins, levels) = (shared.state_bytes as f32 * lanes.min(32) as f32, lanes.ilog2().div_ceil(5) as f32);
            demand.instructions += joins * step.items.div_ceil(device.lanes as u32) as f32;
            demand.path += (levels * BARRIER_CYCLES + joins) * if parts > 1 { 2.0 } else { 1.0 };
            demand.path += (parts - 1).div_ceil(lanes) as f32 * device.latency_cycles;
            local = shared.state_bytes * (step.items * (lanes + 1)) as usize;
        }
        let for_terms = (in_flight * (1.0 + iteration.transfers.len().min(4) as f32)) as u32;
        (demand, (local, BASE_REGISTERS + for_terms.max(if folds { 24 } else { 0 })))
    }

    /// The cache's cycles for a warp's access, and the bytes that the group takes in one run.
    fn coalescing(&self, transfer: &Transfer, label: Label, step: Cooperate, lanes: u32, count: f32) -> (f32, f32) {
        let (survey, warp) = (self.survey, self.survey.device.lanes as f32);
        let along = transfer.along.iter().find(|&&(around, _)| around == label).and_then(|&(_, stride)| stride);
        let iterations = match step.deal {
            Deal::Rows(_) => warp.min(lanes as f32),
            Deal::Columns => (warp / step.items as f32).max(1.0),
            Deal::Packed => warp.min(count.max(1.0)),
        };
        let sides = [
            (along, iterations, ((lanes * step.depth) as f32).min(count)),
            (transfer.across, warp / iterations, self.width.min(step.items as f32)),
        ];
        let [near, far] =
            if along.unwrap_or(u64::MAX) <= transfer.across.unwrap_or(u64::MAX) { sides } else { [sides[1], sides[0]] };
        let repeats =
            far.0.map_or(far.1, |stride| (far.1 * stride as f32 / survey.device.line_bytes as f32).clamp(1.0, far.1));
        let passes = survey.passes(transfer.writes, transfer.bytes, near.0, near.1) * repeats;
        let run = match (near.0, far.0) {
            (Some(0), Some(stride)) if stride <= transfer.bytes => f32::INFINITY,
            (Some(0), _) => far.2 * transfer.bytes as f32,
            (Some(stride), far_stride) if far_stride.is_some_and(|far| far as f32 <= stride as f32 * near.2) => {
                f32::INFINITY
            }
            (Some(stride), _) if stride < survey.device.sector_bytes as u64 => near.2 * stride as f32,
            _ => 0.0,
        };
        (passes, run.max(survey.device.sector_bytes as f32))
    }
}
