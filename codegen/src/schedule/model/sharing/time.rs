//! The time of a launch in which a group shares its work-items' loops.

use crate::ir::*;
use crate::schedule::Schedule;
use crate::schedule::model::alone::BASE_REGISTERS;
use crate::schedule::model::estimate::{CONGESTION, Demand, Survey, Transfer, UNEVENNESS};
use crate::schedule::model::gpu::ample_registers;
use crate::schedule::steps::cooperate::RESERVED_BYTES;
use crate::schedule::steps::cooperate::outline::{Outline, SharedLoop};
use crate::schedule::steps::{Cooperate, Deal};

/// The instructions that a helper spends on finding an iteration, on testing whether it exists, and on each level of a
/// search for a packed one.
const ITERATION_COST: f32 = 2.0;
const TEST_COST: f32 = 4.0;
const SEARCH_COST: f32 = 5.0;
/// The instructions that each thread spends on a shared loop, and on each work-item in a slab, however short they are.
const LOOP_COST: f32 = 60.0;
const SLAB_COST: f32 = 12.0;
/// The registers of an owner that folds, and those for each word that it exchanges with its helpers.
const FOLD_REGISTERS: [f32; 2] = [8.0, 10.0];
/// The registers that hold the address of a transfer.
const ADDRESS_REGISTERS: f32 = 2.0;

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

pub(super) struct Judge<'a> {
    survey: &'a Survey<'a>,
    outline: &'a Outline,
    iterations: Vec<Iteration<'a>>,
    /// The instructions and the transfers of a work-item outside its shared loops.
    own_work: f32,
    own_transfers: Vec<&'a Transfer>,
    /// How many work-items follow each other along x.
    width: f32,
}

impl<'a> Judge<'a> {
    pub fn new(survey: &'a Survey, outline: &'a Outline, width: usize) -> Self {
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

    /// The seconds and the schedule of a step, if it fits the device.
    pub fn way(&self, threads: u32, step: Cooperate) -> Option<(f32, Schedule)> {
        let (survey, device) = (self.survey, self.survey.device);
        let owner_warps = step.items.div_ceil(device.lanes as u32) as f32;
        let mut group = Demand {
            instructions: owner_warps * self.own_work,
            path: device.dependent_cycles * self.own_work,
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
        let (mut local, mut registers) = (0, BASE_REGISTERS);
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
        let budget = (device.registers_per_unit / (threads as usize * together as usize)) as u32 / 8 * 8;
        let budget = budget.min(ample_registers(device).max(registers.next_multiple_of(8)));
        let schedule = Schedule { group: [threads as usize, 1], registers: Some(budget), ..Schedule::AS_WRITTEN };
        Some((demand.seconds(device) + if step.parts > 1 { device.launch_seconds } else { 0.0 }, schedule.with(step)))
    }

    /// What one run of a loop asks of a group, with the bytes of all runs for a compute unit; and the local memory and
    /// registers that it needs.
    fn demand(&self, iteration: &Iteration, threads: u32, step: Cooperate, parts: u32) -> (Demand, (usize, u32)) {
        let (survey, device, shared) = (self.survey, self.survey.device, iteration.shared);
        let (is_packed, lanes, shares) =
            (step.deal == Deal::Packed, step.deal.lanes(threads, step.items), step.shares(threads));
        let regroups = shared.state_bytes > 0 && !is_packed;
        let folds = (!shared.folding.is_empty() || shared.slab_bytes > 0) && !regroups;
        let is_kept = |it: &Transfer| step.keep && shared.reads_row && !it.writes && it.across != Some(0);
        let fetched = || iteration.transfers.iter().filter(|it| !it.writes && !is_kept(it));
        let step = Cooperate { depth: step.depth_for(threads, fetched().count() as u32, folds), ..step };
        let (slab, warps, in_flight) =
            (lanes * step.depth, (threads / device.lanes as u32) as f32, (shares * step.depth) as f32);
        let longest = iteration.count * if iteration.is_uneven && step.items > 1 { UNEVENNESS } else { 1.0 };
        let slabs = if is_packed { iteration.count * step.items as f32 } else { longest } / (slab * parts) as f32;
        let (partial, slabs) = (slabs.ceil() - slabs.floor(), slabs.ceil());
        let channels = if folds { shared.channel_bytes as f32 / 4.0 } else { 0.0 };
        let search = if is_packed { step.items.ilog2() as f32 } else { 0.0 };
        let each = iteration.helping
            + ITERATION_COST
            + channels
            + SEARCH_COST * search
            + if regroups { iteration.folding } else { 0.0 };
        // Several shares of a partial slab each work out their own addresses.
        let tests =
            partial * in_flight * TEST_COST * if shares > 1 { 1.0 + iteration.transfers.len() as f32 } else { 1.0 };
        let helping = slabs * (SLAB_COST * shares as f32 + in_flight * each) + tests;

        let mut demand = Demand { instructions: warps * (LOOP_COST + helping), ..Demand::default() };
        let (mut passes, mut loads) = (channels + search, 0.0);
        for transfer in &iteration.transfers {
            let (each, run) = self.coalescing(transfer, shared.label, step, lanes, iteration.count);
            let times = transfer.times / (iteration.entries * iteration.count).max(1.0);
            passes += times * if is_kept(transfer) { 1.0 } else { each };
            demand.bytes += if is_kept(transfer) { 0.0 } else { survey.bytes(transfer.traffic, run) };
            loads += if is_kept(transfer) || transfer.writes { 0.0 } else { times };
        }
        demand.passes = warps * slabs * in_flight * passes;
        let waits = if loads > 0.0 { (loads / iteration.transfers.len() as f32).max(1.0) } else { 0.0 };
        let mut waiting = slabs * CONGESTION * waits * device.latency_cycles;
        demand.path = 2.0 * device.barrier_cycles + helping * device.dependent_cycles;
        let words = fetched().map(|it| it.bytes.div_ceil(4) as f32).sum::<f32>().clamp(1.0, 4.0);
        let (mut local, mut registers) = (0, in_flight * words);
        if folds {
            let (owner_warps, steps) =
                (step.items.div_ceil(device.lanes as u32) as f32, iteration.folding + channels / 4.0);
            let folding = longest * steps * device.dependent_cycles;
            demand.instructions += owner_warps * longest * steps;
            demand.passes += owner_warps * longest * channels / 2.0;
            demand.path += folding + slabs * 2.0 * device.barrier_cycles;
            if !(step.keep && shared.folds_row) {
                local = shared.slab_bytes * (in_flight as u32 * threads + 4 * step.items) as usize;
            }
            let own = FOLD_REGISTERS[0] + FOLD_REGISTERS[1] * channels + iteration.folding.min(BASE_REGISTERS as f32);
            registers = if step.prefetch { registers + own } else { registers.max(own) };
            if step.prefetch {
                waiting = (waiting - folding).max(waiting / slabs.max(1.0));
                demand.instructions += warps * slabs * SLAB_COST * shares as f32;
            }
        } else if regroups {
            let (joins, levels) = (shared.state_bytes as f32 * lanes.min(32) as f32, lanes.ilog2().div_ceil(5) as f32);
            demand.instructions += joins * step.items.div_ceil(device.lanes as u32) as f32;
            demand.path += (levels * device.barrier_cycles + joins) * if parts > 1 { 2.0 } else { 1.0 };
            demand.path += (parts - 1).div_ceil(lanes) as f32 * device.latency_cycles;
            local = shared.state_bytes * (step.items * (lanes + 1)) as usize;
        }
        demand.path += waiting;
        let addresses = ADDRESS_REGISTERS * (shares as usize * iteration.transfers.len().min(4)) as f32;
        (demand, (local, BASE_REGISTERS + (registers + addresses) as u32))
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
