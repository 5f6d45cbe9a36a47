//! Estimates the time of a launch on a GPU: the busiest of its memory, its caches and its schedulers, or else its
//! longest chain of waits. No result depends on it.

use rustc_hash::FxHashMap;

use super::Case;
use super::profile::cost;
use crate::analysis::access::{AccessKind, Along, Summary};
use crate::analysis::launch::{Constants, Numbers};
use crate::device::DeviceSpec;
use crate::ir::*;

use crate::schedule::steps::cooperate::choose::is_checked_copy;

/// How many iterations a loop is taken to have if nothing says.
const USUAL_ITERATIONS: f32 = 16.0;

/// A load takes this many times as long while the memory is busy.
pub(super) const CONGESTION: f32 = 2.5;

/// Starting a run of bytes in main memory takes as long as moving this many sectors.
const RUN_START_SECTORS: f32 = 1.5;
/// How much longer than the mean the longest loop of a warp is taken to be, where lengths come from memory.
pub(super) const UNEVENNESS: f32 = 2.0;

/// What a launch asks of one compute unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Demand {
    /// Instructions, each for a warp.
    pub instructions: f32,
    /// Cycles of the first-level cache and of local memory.
    pub passes: f32,
    /// Bytes of main memory, with what short runs waste.
    pub bytes: f32,
    /// Cycles that must follow each other.
    pub path: f32,
}

impl Demand {
    /// The limits overlap, but not perfectly.
    pub fn seconds(self, device: &DeviceSpec) -> f32 {
        let cycles = [self.instructions * device.lanes as f32 / device.operations_per_cycle, self.passes, self.path];
        let times =
            cycles.map(|cycles| cycles / device.clock_hz).into_iter().chain([self.bytes / device.bandwidth_per_unit]);
        times.map(|time| f64::from(time).powi(3)).sum::<f64>().cbrt() as f32
    }
}

/// A load from or store to an argument.
pub(super) struct Transfer {
    pub id: StmtId,
    pub memory: Memory,
    pub bytes: u64,
    pub writes: bool,
    /// How often a work-item makes it.
    pub times: f32,
    /// The bytes from it to that of the next work-item, if that is even.
    pub across: Option<u64>,
    /// The same for the next row of work-items.
    pub down: Option<u64>,
    /// The same for each loop around it, outermost first.
    pub along: Vec<(Label, Option<u64>)>,
    /// What the whole launch moves for it in main memory.
    pub traffic: f32,
}

/// What a work-item does in one launch.
pub(super) struct Survey<'a> {
    pub kernel: &'a Kernel,
    pub device: &'a DeviceSpec,
    pub work_items: f32,
    pub transfers: Vec<Transfer>,
    /// The iterations of each loop, and whether they come from memory.
    pub loops: FxHashMap<Label, (f32, bool)>,
}

impl<'a> Survey<'a> {
    pub fn of(kernel: &'a Kernel, summary: &Summary, launch: &dyn Numbers, case: &Case<'a>) -> Self {
        let (device, inputs) = (case.device, |input| launch.input(input));
        let extent = [0, 1, 2].map(|axis| launch.extent()[axis].max(case.extent[axis]));
        let work_items = extent.iter().product::<usize>() as f32;
        let mut survey = Self { kernel, device, work_items, transfers: Vec::new(), loops: FxHashMap::default() };
        let size = |memory: Memory| match kernel.memories[memory].space {
            Space::Global { argument, element_bytes, .. } => {
                inputs(InputSource::Len(argument)) as f32 * element_bytes as f32
            }
            _ => 0.0,
        };
        let plain = summary
            .accesses
            .iter()
            .filter(|it| kernel.is_global(it.memory) && !matches!(it.kind, AccessKind::Atomic(_)));
        let mut moving_items = Vec::new();
        for access in plain {
            let scalar = access.ty.scalar.bytes() as u64;
            let stride =
                |along| Some(summary.usual_stride(access.index, along, &inputs)?.unsigned_abs().saturating_mul(scalar));
            let axes = (0..kernel.rank).filter(|&axis| stride(Along::Axis(axis)) != Some(0));
            moving_items.push(axes.map(|axis| extent[usize::from(axis)] as f32).product::<f32>());
            survey.transfers.push(Transfer {
                id: access.id,
                memory: access.memory,
                bytes: scalar * u64::from(access.ty.lanes),
                writes: access.kind.writes(),
                times: 0.0,
                across: stride(Along::Axis(0)),
                down: stride(Along::Axis(1)),
                along: access.loops.iter().map(|&label| (label, stride(Along::Loop(label)))).collect(),
                traffic: 0.0,
            });
        }
        let middle = Constants::at(kernel, launch, &launch.extent().map(|size| size as u64 / 2));
        walk(&kernel.body, &mut |Statement { kind, .. }| {
            let (Some(label), true) = (kind.label(), kind.is_loop()) else { return };
            let known =
                if let Stmt::For(counted) = kind { middle.trip_count(counted).map(|count| count as f32) } else { None };
            // Work-items that each walk a part of an array are taken to cover it between them.
            let walks = survey
                .transfers
                .iter()
                .filter(|it| it.along.last() == Some(&(label, Some(it.bytes))) && it.across != Some(0));
            let shares = walks.map(|it| size(it.memory) / it.bytes as f32 / work_items).reduce(f32::min);
            survey.loops.insert(label, (known.or(shares).unwrap_or(USUAL_ITERATIONS), known.is_none()));
        });
        let mut times = FxHashMap::default();
        survey.each(&kernel.body, 1.0, &mut |statement, each| times.insert(statement.id, each).is_none());
        // Accesses in one loop to one array are taken to overlap, once they have covered it.
        let mut left = FxHashMap::default();
        for (transfer, items) in survey.transfers.iter_mut().zip(moving_items) {
            transfer.times = times.get(&transfer.id).copied().unwrap_or(0.0);
            let repeats = transfer.along.iter().filter(|(_, stride)| *stride == Some(0));
            let distinct = transfer.times / repeats.map(|(label, _)| survey.loops[label].0.max(1.0)).product::<f32>();
            let key = (transfer.memory, transfer.writes, transfer.along.first().map(|&(label, _)| label));
            let left = left.entry(key).or_insert_with(|| size(transfer.memory));
            transfer.traffic = (distinct * items * transfer.bytes as f32).min(*left);
            *left -= transfer.traffic;
        }
        survey
    }

    /// Visits each statement with how often it runs, and those inside it if `visit` says so.
    pub fn each(&self, block: &[Statement], times: f32, visit: &mut dyn FnMut(&Statement, f32) -> bool) {
        for statement in block.iter().filter(|_| times > 0.0) {
            if visit(statement, times) {
                let inside = statement.kind.label().and_then(|label| self.loops.get(&label)).map_or(1.0, |it| it.0);
                let blocks = match &statement.kind {
                    Stmt::If(_, then, otherwise) if is_checked_copy(then, otherwise) => 1,
                    _ => 2,
                };
                statement
                    .kind
                    .blocks()
                    .take(blocks)
                    .for_each(|inner| self.each(inner, (times * inside).min(1e12), visit));
            }
        }
    }

    /// The instructions of one run of a block.
    pub fn work(&self, block: &[Statement]) -> f32 {
        let mut total = 0.0;
        self.each(block, 1.0, &mut |statement, times| {
            total += times * cost(&statement.kind, self.kernel.fast_math);
            true
        });
        total
    }

    /// The cache's cycles for one access of a warp, in which `lanes` threads are `stride` bytes apart.
    pub fn passes(&self, writes: bool, bytes: u64, stride: Option<u64>, lanes: f32) -> f32 {
        let touched =
            |unit: usize| stride.map_or(lanes, |stride| (lanes * stride as f32 / unit as f32).ceil().clamp(1.0, lanes));
        match writes && stride.is_none_or(|stride| stride > bytes) {
            // A store goes through to the next cache, a sector at a time.
            true => touched(self.device.sector_bytes) * (1.0 + 4.0 * bytes as f32 / self.device.sector_bytes as f32),
            false => touched(self.device.line_bytes),
        }
    }

    /// A compute unit's share of `traffic` that moves in runs of this many bytes.
    pub fn bytes(&self, traffic: f32, run: f32) -> f32 {
        traffic * (1.0 + RUN_START_SECTORS * self.device.sector_bytes as f32 / run) / self.device.compute_units as f32
    }
}
