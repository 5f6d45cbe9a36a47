//! Ranks the tiles that a GPU's thread may run by their estimated time, and gives each a group and an unrolling.

use super::estimate::{CONGESTION, Survey};
use super::{Candidates, Case, DIVERGES, NOTHING_SHARED, TOO_LARGE, fastest_tiles, powers, with_growth};
use crate::device::DeviceSpec;
use crate::schedule::Schedule;
use crate::schedule::steps::{Specialise, Tile, Widen};

/// How many warps a group has: usually, and if each thread has several rows or a long loop.
const WARPS: [usize; 2] = [8, 4];
/// A thread that keeps many loads in flight takes the registers of this many.
const AMPLE_SHARE: usize = 4;
/// The most work-items in a tile.
const MAX_COPIES: u32 = 32;
/// How many iterations load together: at least in a tile, at least without one, and at most.
const UNROLL: [u32; 3] = [4, 8, 32];
/// A loop with fewer iterations is over before deep unrolling or tuning could pay.
const LONG_ITERATIONS: f32 = 256.0;
/// The most statements that unrolling may make of a kernel.
const UNROLLED_STATEMENTS: usize = 1024;
/// How many statements are sure to need no more than one register between them.
const STATEMENTS_PER_REGISTER: f32 = 1.6;
/// With more operations than this for each load, sharing a cache gains less than balancing small groups does.
const MOST_WORK_PER_LOAD: f32 = 10.0;

/// The one schedule of a launch that leaves nothing to choose.
pub(super) fn obvious(case: &Case) -> Option<Candidates> {
    // Each compute unit has less to do than one warp could while a load arrives.
    let brief_work = case.device.latency_cycles * (case.device.lanes * case.device.compute_units) as f32;
    let plain = schedule(case, Tile::ONE, 1);
    match case.kernel.group_size {
        Some(_) => Some(Candidates::only(case, plain)),
        None => (case.total_work() < brief_work && case.profile.turns < LONG_ITERATIONS)
            .then(|| Candidates::only(case, Schedule::plain(plain.group))),
    }
}

pub(super) fn candidates(case: &Case, survey: &Survey) -> Candidates {
    let (device, fixed) = (case.device, case.profile.short_loops);
    let tiled = |tile| schedule(case, tile, unroll(case, tile));
    // Each of a compute unit's arithmetic lanes should be left about a thread.
    let fewest_threads = 0.9 * device.operations_per_cycle * device.compute_units as f32;
    let fits =
        |tile: Tile| case.has_room_for(tile) && (case.work_items() / tile.len() as usize) as f32 >= fewest_threads;
    // Without a loop, no state outlives a wide access, so a tile may fill one for free.
    let copies = |tile: Tile| if case.profile.turns > 0.0 { tile.len() } else { tile.strided * tile.rows };
    let time = |tile| with_growth(survey.alone(&tiled(tile), &[]).seconds(device), copies(tile));
    let (tiles, lacks_room) = fastest_tiles(tiles(case), fits, time);
    let mut choices: Vec<Schedule> = tiles.iter().map(|&tile| tiled(tile).with_if(fixed, Specialise)).collect();
    choices.insert(1, Schedule { registers: choices[0].registers.xor(Some(ample_registers(device))), ..choices[0] });
    if case.profile.unrolls || case.profile.iterates.is_some() {
        let depths = [(2 * unroll(case, tiles[0])).max(UNROLL[0]), 1];
        choices.extend(depths.map(|depth| schedule(case, tiles[0], depth).with_if(fixed, Specialise)));
    }
    choices.push(tiled(tiles[0]));
    let (warp, largest) = (device.lanes, device.max_group_threads);
    let mut groups = match case.extent[1] {
        1 => vec![[2 * warp, 1], [4 * warp, 1], [8 * warp, 1], [largest, 1]],
        _ => vec![[warp / 4, 16], [warp / 2, 8], [warp / 2, 16], [warp, 4], [warp, 8], [4 * warp, 1]],
    };
    groups.retain(|[width, height]| width * height <= largest);
    let reason = if lacks_room { TOO_LARGE } else { NOTHING_SHARED };
    Candidates::new(case, choices, groups, if case.diverges() { DIVERGES } else { reason })
}

/// The tiles whose rows are no longer than it takes to fill the widest access.
fn tiles(case: &Case) -> Vec<Tile> {
    if case.diverges() {
        return Vec::new();
    }
    let widest = case.device.access_bytes as u32;
    let run = widest >> (case.profile.step_bytes.unwrap_or(4) | widest).trailing_zeros();
    let heights = powers(1, if case.extent[1] == 1 { 1 } else { 8 });
    let tiles = heights.flat_map(|rows| powers(1, run).map(move |adjacent| Tile { adjacent, strided: 1, rows }));
    tiles.filter(|tile| tile.len() <= MAX_COPIES).chain([Tile { strided: 4, ..Tile::ONE }]).collect()
}

fn schedule(case: &Case, tile: Tile, unroll: u32) -> Schedule {
    let is_few = case.work_items() / (tile.len() as usize) < few_threads(case.device);
    let registers = (unroll > 1 && is_few).then(|| ample_registers(case.device));
    Schedule { registers, ..Schedule::plain(group(case, tile)).tiled(tile).unrolled(unroll).with(Widen) }
}

/// The register budget of a thread that keeps many loads in flight.
pub(super) fn ample_registers(device: &DeviceSpec) -> u32 {
    (AMPLE_SHARE * device.registers_per_unit / device.threads_per_unit) as u32
}

/// The most threads that are all resident even with ample registers.
fn few_threads(device: &DeviceSpec) -> usize {
    device.threads_per_unit / AMPLE_SHARE * device.compute_units
}

fn group(case: &Case, tile: Tile) -> [usize; 2] {
    let Case { profile, device, .. } = *case;
    if case.extent[1] == 1 && tile == Tile::ONE && shares_cache(case) {
        return [device.max_group_threads, 1];
    }
    let is_heavy = tile != Tile::ONE && !profile.transposes && (tile.rows > 1 || profile.turns > 0.0);
    let threads = (WARPS[usize::from(is_heavy)] * device.lanes).min(device.max_group_threads);
    // A warp covers a patch where its work-items also have something in common along y: lines, loads, or when they leave a loop.
    let shares_loads = profile.turns > 0.0 && profile.shared_loads.iter().all(|&shared| shared > 0.25 * profile.loads);
    let is_patch = case.diverges() || tile != Tile::ONE && (profile.transposes || shares_loads);
    let width = match case.extent[1] {
        1 => threads,
        _ if is_patch => device.lanes / 2,
        _ if tile.rows == 1 && tile != Tile::ONE => 2 * device.lanes,
        _ => device.lanes,
    };
    let mut group = [width.clamp(1, threads), (threads / width.max(1)).max(1)];
    // Small groups spread few threads over all compute units.
    let each_unit = case.work_items() / tile.len() as usize / device.compute_units;
    while group[0] * group[1] > device.lanes && each_unit < 2 * group[0] * group[1] {
        group[usize::from(group[1] > 1)] /= 2;
    }
    group
}

/// Whether the largest group pays: its threads share one cache, and keep each other in step through a loop.
fn shares_cache(&Case { profile, device, extent, .. }: &Case) -> bool {
    let reuses = profile.shared_loads[0] + profile.scattered_loads > 0.25 * profile.loads && profile.turns > 0.0;
    let registers = (device.registers_per_unit / device.max_group_threads) as f32;
    reuses
        && profile.work < MOST_WORK_PER_LOAD * profile.loads
        && profile.size as f32 <= STATEMENTS_PER_REGISTER * registers
        && extent.iter().product::<usize>() >= few_threads(device)
}

/// How many iterations of a loop load together, or run ahead of its condition.
fn unroll(case: &Case, tile: Tile) -> u32 {
    let (&Case { profile, device, .. }, [in_tile, least, most]) = (case, UNROLL);
    if !profile.unrolls {
        return if case.iterates() { least } else { 1 };
    } else if tile != Tile::ONE {
        return in_tile;
    } else if profile.turns < LONG_ITERATIONS {
        return least;
    }
    // By Little's law, this many words must be on their way to keep the memory busy.
    let words = CONGESTION * device.latency_cycles / device.clock_hz * device.bandwidth_per_unit / 4.0;
    let wanted = (words * device.compute_units as f32 / case.work_items() as f32).min(most as f32) as u32;
    let room = 1 << (UNROLLED_STATEMENTS / profile.size.max(1)).max(1).ilog2();
    wanted.next_power_of_two().min(room).max(least)
}
