//! The time that a loop takes in a shape: the instructions that a compute unit issues, the passes that its local memory and
//! cache make, and the bytes that reach it, whichever take longest.

use rustc_hash::FxHashSet;

use super::SLABS;
use crate::analysis::varying::{Axes, X};
use crate::device::DeviceSpec;
use crate::ir::*;
use crate::schedule::model::profile::cost;
use crate::schedule::steps::Shape;
use crate::schedule::steps::stage::RUN;
use crate::schedule::steps::stage::loads::{Family, inner_turns, sides, widest_run};
use crate::schedule::steps::stage::slice::Slicer;
use crate::schedule::steps::tile::obstacle::private_bytes;

const ALL: Axes = 7;
/// The instructions of a load from global memory with its address, and what a clamp adds.
const LOAD_COST: f32 = 2.0;
const CLAMP_COST: f32 = 2.0;
/// The instructions to copy an element to local memory: as part of a run, and alone.
const COPY_COST: [f32; 2] = [2.0, 4.0];
/// The instructions that each slab takes besides its copies, with the wait at its barrier.
const SLAB_COST: f32 = 60.0;
/// The part of its time that a group waits at barriers if it has one warp for each scheduler. That doubles with twice as many,
/// and with half as many.
const BARRIER_WAIT: f32 = 0.064;
/// A scheduler with `n` warps is busy for `n / (n + stalls)` of the time. These are the stalls that arithmetic causes, and
/// what loads from global memory add once they are one instruction in [`DENSE_LOADS`].
const STALLS: [f32; 2] = [0.25, 1.0];
const DENSE_LOADS: f32 = 8.0;
/// A driver moves loads that no iteration changes out of the loop, up to this many of a family.
const HOISTED_LOADS: u32 = 32;
/// The registers for addresses and counters, and the most for operands that are on their way.
const SPARE_REGISTERS: u32 = 28;
const OPERAND_REGISTERS: u32 = 20;
/// The local memory that votes and reductions may take.
const SPARE_LOCAL_BYTES: usize = 256;
/// The most statements that a tile's iteration may have, which bounds the time to compile it.
const MAX_STATEMENTS: usize = 16_000;

pub(super) struct Plan {
    pub seconds: f32,
    /// The most that a thread may take while as many groups stay resident.
    pub registers: u32,
}

/// One iteration of a loop, in one work-item.
pub(super) struct Iteration<'a> {
    device: &'a DeviceSpec,
    families: &'a [Family],
    turns: f32,
    /// Its operations as the profile counts them.
    pub work: f32,
    /// Its instructions on data, by the sides along which they differ.
    arithmetic: [f32; 8],
    /// Its accesses to global memory that are in no family.
    other_accesses: f32,
    /// The registers that it carries.
    state: u32,
    statements: usize,
}

/// What a warp asks of a compute unit.
#[derive(Clone, Copy, Default)]
struct Demand {
    instructions: f32,
    passes: f32,
    global_loads: f32,
    /// The loads from local memory at which threads differ.
    indexed_loads: f32,
}

impl<'a> Iteration<'a> {
    pub fn of(
        kernel: &Kernel,
        slicer: &Slicer,
        counted: &ForLoop,
        outer: Option<&ForLoop>,
        families: &'a [Family],
        turns: f32,
        device: &'a DeviceSpec,
    ) -> Self {
        let vars: usize = assigned_vars(&counted.body).into_iter().map(|var| kernel.vars[var].ty.bytes().max(4)).sum();
        let state = ((vars + if outer.is_some() { 0 } else { private_bytes(kernel) }) / 4).min(1 << 16) as u32;
        let statements = count_statements(&counted.body);
        let mut iteration =
            Self { device, families, turns, work: 0.0, arithmetic: [0.0; 8], other_accesses: 0.0, state, statements };
        let members: FxHashSet<StmtId> =
            families.iter().flat_map(|family| &family.members).map(|&(id, _)| id).collect();
        let mut data = FxHashSet::default();
        each_backwards(&counted.body, 1.0, &mut |Statement { id, kind, .. }, times| {
            let mut instructions = times * cost(kind, kernel.fast_math);
            iteration.work += instructions;
            if let Some(place) = kind.address() {
                iteration.other_accesses +=
                    if kernel.is_global(place.memory) && !members.contains(id) { times } else { 0.0 };
                if let Stmt::Store(_, stored) = kind {
                    data.insert(*stored);
                }
                return;
            }
            let mut differs = ALL;
            if let Stmt::Let(value, expr) = kind {
                let sources = slicer.sources((*value).into());
                let is_invariant = sources.is_some_and(|sources| sources.counters == 0);
                if is_invariant || !data.contains(&Operand::from(*value)) {
                    return;
                }
                differs = sources.map_or(ALL, |sources| sides(slicer, sources, outer));
                let is_product = matches!(expr, Expr::Binary(BinaryOp::Mul, ..));
                if is_product && (kernel.fast_math || !kernel.values[*value].ty.scalar.is_float()) {
                    // It is fused with the sum that usually follows.
                    instructions = 0.0;
                }
            }
            iteration.arithmetic[usize::from(differs)] += instructions;
            kind.each_operand(|operand| _ = data.insert(operand));
        });
        iteration
    }

    /// The seconds that `extent` work-items take to run the loop `times` each, in tiles with no local memory.
    pub fn unstaged(&self, tile: [u8; 3], extent: [usize; 3], times: f32) -> f32 {
        let (device, shape) =
            (self.device, Shape { lanes: [self.device.lanes as u16, 1, 1], tile, slab: 1, unroll: 1 });
        let warps = extent.iter().product::<usize>().div_ceil(shape.copies(ALL) as usize * device.lanes);
        let each = warps.div_ceil(device.compute_units) as f32;
        let registers =
            (2 * self.state * shape.copies(ALL) + SPARE_REGISTERS).min(device.registers_per_thread) as usize;
        let resident = (device.threads_per_unit.min(device.registers_per_unit / registers) / device.lanes) as f32;
        each * times * self.turns * self.cycles(self.demand(shape, false), each.min(resident)) / device.clock_hz
    }

    /// The best slab for a shape, if it has any. Each of the `groups` runs the loop `times`: on average, and at most. It
    /// takes `local` bytes of local memory.
    pub fn best_slab(
        &self,
        shape: Shape,
        groups: usize,
        times: [f32; 2],
        local: &dyn Fn(Shape) -> usize,
    ) -> Option<(Plan, Shape)> {
        if !self.families.iter().any(|family| family.is_staged(shape))
            || self.statements * shape.copies(ALL) as usize > MAX_STATEMENTS
        {
            return None;
        }
        let [staged, direct] = [true, false].map(|staged| self.demand(shape, staged));
        let plans = SLABS.into_iter().filter(|&slab| f32::from(slab) <= self.turns).filter_map(|slab| {
            let unroll =
                1 << ((self.device.cached_instructions / staged.instructions) as u32).clamp(1, slab.into()).ilog2();
            let shape = Shape { slab, unroll, ..shape };
            Some((self.plan(shape, [staged, direct], groups, times, local(shape) + SPARE_LOCAL_BYTES)?, shape))
        });
        plans.min_by(|(a, _), (b, _)| a.seconds.total_cmp(&b.seconds))
    }

    fn plan(
        &self,
        shape: Shape,
        [mut staged, direct]: [Demand; 2],
        groups: usize,
        times: [f32; 2],
        local: usize,
    ) -> Option<Plan> {
        let (device, threads, slab, block) = (self.device, shape.threads(), f32::from(shape.slab), shape.block());
        let (mut registers, mut operands, mut bytes) = (self.state * shape.copies(ALL) + SPARE_REGISTERS, 0, 0.0);
        staged.instructions += SLAB_COST / slab;
        if u16::from(shape.unroll) < shape.slab {
            // Their addresses are no longer a constant apart.
            staged.instructions += staged.indexed_loads * LOAD_COST;
        }
        for family in self.families {
            let (words, own) =
                (family.scalar.bytes().div_ceil(4) as u32, family.row_len() * shape.copies(family.sides));
            let side = |side: usize| if family.sides & 1 << side != 0 { block[side] } else { 1 };
            let each = family.row_len() * (0..3).map(side).product::<u32>();
            if family.is_kept(shape) {
                registers += own * words;
                continue;
            }
            operands += own * words;
            // The members of a family that is not staged overlap from one work-item to the next.
            bytes += (family.scalar.bytes() as u32 * each / if family.is_staged(shape) { 1 } else { family.row_len() })
                as f32;
            if family.is_staged(shape) {
                let copies = (each as usize * usize::from(shape.slab)).div_ceil(threads) as f32;
                registers += copies as u32 * (words + u32::from(family.speculative));
                let each =
                    COPY_COST[usize::from(!family.has_runs(shape))] + if family.speculative { CLAMP_COST } else { 0.0 };
                staged.instructions += copies * each / slab;
                staged.passes += 2.0 * copies / slab;
            }
        }
        registers += operands.min(OPERAND_REGISTERS);
        let room = (device.registers_per_unit / (threads * registers.next_multiple_of(8) as usize))
            .min(device.threads_per_unit / threads);
        let resident = room.min(device.local_bytes_per_unit / local.max(1)).min(device.groups_per_unit);
        if resident == 0 || local > device.local_bytes || registers > device.registers_per_thread {
            return None;
        }
        let (warps, each) = (threads.div_ceil(device.lanes) as f32, groups.div_ceil(device.compute_units));
        let (together, left) = (resident.min(each), self.turns % slab);
        let wait = BARRIER_WAIT * (warps / self.schedulers()).max(self.schedulers() / warps);
        let cycles = |together: usize| {
            let [staged, direct] = [staged, direct].map(|demand| self.cycles(demand, warps * together as f32));
            // A slab takes at least as long as the next one takes to arrive, and the first has to be waited for.
            let slab_cycles = (warps * staged * slab * (1.0 + wait)).max(device.latency_cycles / together as f32);
            (self.turns - left) / slab * slab_cycles + warps * left * direct + device.latency_cycles / together as f32
        };
        let computing = (each as f32 * times[0] * cycles(together)).max(times[1] * cycles(1)) / device.clock_hz;
        let moving = each as f32 * times[0] * self.turns * bytes / (device.cache_speedup * device.bandwidth_per_unit);
        let budget = (device.registers_per_unit / (threads * together)) as u32 / 8 * 8;
        Some(Plan {
            seconds: computing.max(moving) + 0.1 * computing.min(moving),
            registers: budget.min(device.registers_per_thread),
        })
    }

    /// What one iteration of a thread's tile takes, if what it shares is `staged` or if it is not.
    fn demand(&self, shape: Shape, staged: bool) -> Demand {
        let (lanes, others) = (self.device.lanes as f32, self.other_accesses * shape.copies(ALL) as f32);
        let arithmetic: f32 = (0..).zip(self.arithmetic).map(|(sides, count)| count * shape.copies(sides) as f32).sum();
        let mut demand = Demand {
            instructions: arithmetic + others * LOAD_COST,
            passes: others * lanes / 4.0,
            global_loads: others,
            indexed_loads: 0.0,
        };
        let is_free = |family: &Family| family.is_kept(shape) && (staged || family.row_len() <= HOISTED_LOADS);
        for family in self.families.iter().filter(|family| !is_free(family)) {
            let mut loads = (family.row_len() * shape.copies(family.sides)) as f32;
            let widest = widest_run(family.scalar) as f32;
            if staged && family.is_staged(shape) {
                let side = (0..3).find(|&side| family.sides & 1 << side != 0 && shape.block()[side] > 1);
                let width = widest.min(side.map_or(family.row_len(), |side| shape.tile[side].into()) as f32);
                demand.instructions += loads / width;
                let differs = (0..3).any(|side| family.sides & 1 << side != 0 && shape.lanes[side] > 1);
                demand.indexed_loads += if differs { loads / width } else { 0.0 };
                demand.passes += loads / width * width.min(2.0);
                continue;
            }
            let (columns, step) = (f32::from(shape.tile[0]), family.stride(0));
            if let Some(row) = family.row().find(|row| row.stride == step && step.is_some()) {
                // Neighbours have windows that overlap.
                loads *= (row.len as f32 + columns - 1.0) / (row.len as f32 * columns);
            }
            if step == Some(0) && !family.speculative && family.row().any(|row| row.is_dense(family.scalar)) {
                loads /= widest;
            }
            let in_row = f32::from(shape.lanes[0]).min(lanes);
            let bytes = step.map(|step| step as f32 * shape.run() as f32 * family.scalar.bytes() as f32);
            let lines = bytes
                .map_or(in_row, |bytes| (in_row * bytes / self.device.line_bytes as f32).ceil().clamp(1.0, in_row));
            let rows = if family.sides & !X == 0 { 1.0 } else { lanes / in_row };
            demand.instructions += loads * (LOAD_COST + if family.speculative { CLAMP_COST } else { 0.0 });
            demand.passes += loads * lines * rows;
            demand.global_loads += loads;
        }
        demand
    }

    /// How many warps a compute unit issues for in a cycle.
    fn schedulers(&self) -> f32 {
        self.device.operations_per_cycle / self.device.lanes as f32
    }

    /// The cycles of a compute unit that one warp's demand takes, while it has this many `warps`.
    fn cycles(&self, demand: Demand, warps: f32) -> f32 {
        let schedulers = self.schedulers();
        let density = (DENSE_LOADS * demand.global_loads / demand.instructions.max(1.0)).min(1.0);
        let (each, stalls) = (warps / schedulers, STALLS[0] + STALLS[1] * density);
        (demand.instructions / schedulers * (each + stalls) / each).max(demand.passes)
    }
}

/// Visits statements from the last to the first, each with how often it runs.
fn each_backwards(block: &[Statement], times: f32, visit: &mut dyn FnMut(&Statement, f32)) {
    for statement in block.iter().rev() {
        let inside = times * inner_turns(&statement.kind).unwrap_or(1) as f32;
        statement.kind.blocks().for_each(|inner| each_backwards(inner, inside, visit));
        visit(statement, times);
    }
}

/// The instructions of a block in which every loop is short and constant.
pub(super) fn instructions(block: &[Statement], fast_math: bool) -> f32 {
    let mut total = 0.0;
    each_backwards(block, 1.0, &mut |statement, times| total += times * cost(&statement.kind, fast_math));
    total
}

/// The most local memory that two slabs of each staged family take, with their padding.
pub(super) fn local_bytes(families: &[Family], shape: Shape) -> usize {
    let slab = |family: &Family| {
        let lens = family
            .dimensions(shape)
            .enumerate()
            .map(|(place, dimension)| dimension.len + if place == 0 { RUN } else { 0 });
        family.scalar.bytes() * lens.map(|len| len as usize).product::<usize>()
    };
    2 * families.iter().filter(|family| family.is_staged(shape)).map(slab).sum::<usize>()
}
