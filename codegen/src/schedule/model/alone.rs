//! The demand of a schedule in which no threads cooperate: each runs one work-item, or a tile of them.

use rustc_hash::FxHashMap;

use super::estimate::{CONGESTION, Demand, Survey, Transfer, UNEVENNESS};
use crate::ir::*;
use crate::schedule::Schedule;
use crate::schedule::prepare::MAX_TURNS;
use crate::schedule::steps::{Step, Tile};

/// Structs of up to this many of the widest accesses have their neighbouring fields accessed as one.
const STRUCT_ACCESSES: u64 = 16;
/// The instructions of an access with its address, and those with which a thread finds its work-items.
const ACCESS_COST: f32 = 2.0;
const THREAD_COST: f32 = 10.0;
/// The registers that a thread needs besides those for what it loads.
pub(super) const BASE_REGISTERS: u32 = 24;
/// The most registers that a driver spends on loads in flight.
const MAX_LOADED_REGISTERS: f32 = 100.0;
/// What reading an element again in another thread costs, as a part of reading it from main memory.
const REREAD: f32 = 0.1;
/// The cache's cycles for a warp's access to a staged struct: to or from main memory, and both ways in local memory.
const STAGED_PASSES: f32 = 4.0;

impl Survey<'_> {
    /// The arguments in `staged` count as if the group moved them through local memory.
    pub fn alone(&self, schedule: &Schedule, staged: &[Memory]) -> Demand {
        let (device, tile) = (self.device, schedule.steps.tile().unwrap_or(Tile::ONE));
        let unroll = schedule.steps.iter().find_map(|step| if let Step::Unroll(it) = step { Some(it.0) } else { None });
        let (unroll, copies) = (unroll.unwrap_or(1) as f32, tile.len() as f32);
        let lanes = (self.work_items / copies).clamp(1.0, device.lanes as f32);
        let warps = (self.work_items / copies / lanes / device.compute_units as f32).ceil();
        let unevenness = if self.loops.values().any(|&(_, is_uneven)| is_uneven) { UNEVENNESS } else { 1.0 };
        let (mut work, mut demand) = (THREAD_COST + copies * self.work(&self.kernel.body), Demand::default());
        // For each innermost loop, how often a thread waits in it, and the registers that its loads take.
        let mut loops: FxHashMap<Option<Label>, (f32, f32)> = FxHashMap::default();
        for transfer in &self.transfers {
            let (times, (distinct, rereads)) = (self.unhoisted(transfer), self.distinct(transfer, tile));
            let stride = transfer.across.map(|across| across.saturating_mul(tile.adjacent.into()));
            let width = self.width(transfer, tile);
            let accesses = times * distinct * transfer.bytes as f32 / width as f32;
            work += accesses * ACCESS_COST - transfer.times * copies;
            demand.passes += warps
                * match staged.contains(&transfer.memory) {
                    true => times * distinct * STAGED_PASSES,
                    false => accesses * self.passes(transfer.writes, width, stride, lanes),
                };
            // The structs of the resident threads must stay in the cache until all their fields have been used.
            let footprint = stride.filter(|&stride| self.is_struct(transfer) && stride > width).unwrap_or(0) as f32;
            let evicted =
                (footprint * device.threads_per_unit as f32 / device.cache_bytes_per_unit as f32 - 1.0).clamp(0.0, 1.0);
            let is_apart = transfer.walks() && !self.is_struct(transfer);
            let run = if is_apart { unroll * transfer.bytes as f32 } else { f32::INFINITY };
            demand.bytes +=
                self.bytes(transfer.traffic * (1.0 + REREAD * rereads + evicted), run.max(device.sector_bytes as f32));
            if !transfer.writes {
                // A load from what the kernel writes cannot go ahead of the stores before it.
                let goes_ahead = self.kernel.memories[transfer.memory].is_read_only() && !transfer.along.is_empty();
                let (waits, registers) = loops.entry(transfer.along.last().map(|&(label, _)| label)).or_default();
                *waits = waits.max(times / if goes_ahead { unroll } else { 1.0 });
                *registers += distinct * transfer.bytes as f32 / 4.0;
            }
        }
        let loaded = loops.values().map(|&(_, registers)| registers).fold(0.0, f32::max).min(MAX_LOADED_REGISTERS);
        let resident = device.registers_per_unit as f32 / (BASE_REGISTERS as f32 + loaded);
        let waves = (warps * lanes / resident.min(device.threads_per_unit as f32)).max(1.0);
        let waits: f32 = loops.values().map(|&(waits, _)| waits).sum();
        demand.instructions = warps * work * unevenness;
        demand.path = waves * (work + waits * CONGESTION * device.latency_cycles) * unevenness;
        demand
    }

    fn is_struct(&self, transfer: &Transfer) -> bool {
        transfer.across.is_some_and(|across| (1..=STRUCT_ACCESSES * self.device.access_bytes as u64).contains(&across))
    }

    /// The bytes that one access moves, once it has been joined with its neighbours in a struct, a loop or a tile.
    fn width(&self, transfer: &Transfer, tile: Tile) -> u64 {
        let aligned = |stride: u64| 1 << (stride | self.device.access_bytes as u64).trailing_zeros();
        let stride = match transfer.across {
            Some(across) if transfer.walks() || self.is_struct(transfer) => across.saturating_mul(tile.adjacent.into()),
            _ if transfer.down == Some(transfer.bytes) => transfer.bytes * u64::from(tile.rows),
            _ => transfer.bytes,
        };
        transfer.bytes.max(aligned(stride))
    }

    /// How many elements a tile takes for one access of the code, and how many more threads then load each.
    fn distinct(&self, transfer: &Transfer, tile: Tile) -> (f32, f32) {
        if !self.kernel.memories[transfer.memory].is_read_only() {
            return (tile.len() as f32, 0.0);
        }
        let side = |stride, len: u32| if stride == Some(0) { 1.0 } else { len as f32 };
        let [columns, rows] = [side(transfer.across, tile.columns()), side(transfer.down, tile.rows)];
        let Some(step) = transfer.across.filter(|step| (1..=self.device.access_bytes as u64).contains(step)) else {
            return (columns * rows, 0.0);
        };
        // The loads of a work-item from one array are taken to form a square window, which overlaps its neighbours'.
        let is_local = |it: &&Transfer| it.along.iter().all(|(label, _)| self.is_short(*label));
        let window =
            self.transfers.iter().filter(is_local).filter(|it| (it.memory, it.across) == (transfer.memory, Some(step)));
        let points: f32 = window.map(|it| it.times * (it.bytes as f32 / step as f32).min(1.0)).sum();
        if points <= 1.0 || !is_local(&transfer) {
            return (columns * rows, 0.0);
        }
        let height = if transfer.down == Some(0) { 1.0 } else { points.sqrt() };
        let covered = tile.strided as f32 * (tile.adjacent as f32 + points / height - 1.0) * (rows + height - 1.0);
        (covered / points, (height - 1.0) / rows)
    }

    /// Whether a loop can be written out, so that what it loads can stay in registers.
    fn is_short(&self, label: Label) -> bool {
        matches!(self.loops[&label], (iterations, false) if iterations <= MAX_TURNS as f32)
    }

    /// How often a transfer is made, once it has left the loops that do not change it.
    fn unhoisted(&self, transfer: &Transfer) -> f32 {
        let is_read_only = self.kernel.memories[transfer.memory].is_read_only();
        let inner =
            transfer.along.iter().rev().take_while(|&&(label, stride)| stride == Some(0) || self.is_short(label));
        let left = inner.filter(|(_, stride)| is_read_only && *stride == Some(0));
        transfer.times / left.map(|(label, _)| self.loops[label].0.max(1.0)).product::<f32>()
    }
}

impl Transfer {
    /// Whether a loop takes it from one element to the next.
    fn walks(&self) -> bool {
        self.along.iter().any(|&(_, stride)| stride == Some(self.bytes))
    }
}
