//! A CPU gains where its driver can vectorise: in a loop over neighbouring work-items, or across the copies of a tile.

use super::{Candidates, Case, DIVERGES, NOTHING_SHARED, TOO_LARGE, fastest_tiles, powers, with_growth};
use crate::schedule::Schedule;
use crate::schedule::steps::{Blocks, Specialise, Tile};

/// The group of a kernel that needs a thread for each work-item.
pub(super) const GROUP: [usize; 2] = [64, 1];

/// The operations in a block that outweigh starting it.
const BLOCK_WORK: f32 = 20_000.0;
/// Enough blocks for each core that they finish together.
const BLOCKS: usize = 256;

pub(super) fn candidates(case: &Case<'_>) -> Candidates {
    if case.obstacle.is_some() {
        return Candidates::only(case, Schedule::plain(GROUP));
    }
    let (device, lanes) = (case.device, case.device.lanes as u32);
    let choice = |tile: Tile, fixed| {
        // The copies of a tile stay in step through a loop that stops on a condition only if it runs ahead.
        let unroll = if case.iterates() && tile != Tile::ONE { 4 } else { 1 };
        Schedule::plain(block(case, tile)).with(Blocks(tile)).unrolled(unroll).with_if(fixed, Specialise)
    };
    // One core would be done before a launch is, let alone the build of a larger variant.
    if case.total_work() < device.launch_seconds * device.clock_hz * device.operations_per_cycle {
        return Candidates::only(case, choice(Tile::ONE, false));
    }
    let diverges = case.diverges() && !case.iterates();
    let heights = powers(1, if case.extent[1] == 1 { 1 } else { lanes });
    let tiles =
        heights.flat_map(|rows| powers(lanes / 2, 2 * lanes).map(move |adjacent| Tile { adjacent, strided: 1, rows }));
    // Half of the registers are left for operands.
    let tiles = tiles.filter(|tile| !diverges && tile.len() as usize <= device.registers_per_unit / 2);
    let (tiles, lacks_room) = fastest_tiles(
        tiles.collect(),
        |tile| case.has_room_for(tile),
        |tile| with_growth(cycles(case, tile), tile.len()),
    );
    let choices = tiles.into_iter().map(|tile| choice(tile, case.profile.short_loops)).collect();
    let reason = if lacks_room { TOO_LARGE } else { NOTHING_SHARED };
    Candidates::new(case, choices, Vec::new(), if diverges { DIVERGES } else { reason })
}

/// The cycles of a work-item in a tile. The driver vectorises a block's loop only if that has no other inside it.
fn cycles(case: &Case, tile: Tile) -> f32 {
    let Case { profile, device, .. } = *case;
    let [columns, rows, lanes] = [tile.adjacent as f32, tile.rows as f32, device.lanes as f32];
    let vector = if tile == Tile::ONE && profile.turns == 0.0 { lanes } else { columns.min(lanes) };
    // A load that neighbours share is made once for them, which saves most where a loop keeps their results in registers.
    let [along_x, along_y] = if profile.turns > 0.0 && case.extent[1] > 1 { profile.shared_loads } else { [0.0; 2] };
    let others = (profile.loads - along_x - along_y - profile.scattered_loads).max(0.0);
    let loads = along_x / columns + (along_y / rows + others) / vector;
    // A scattered access is one element, unless the rows of a tile make a vector of it.
    let scattered =
        if profile.transposes { profile.scattered_loads.max(1.0) / rows.min(lanes) } else { profile.scattered_loads };
    ((profile.work - profile.loads) / vector + loads + scattered) * lanes / device.operations_per_cycle
}

/// The work-items of a block: whole rows where accesses follow them, and else a patch that stays in the cache.
fn block(case: &Case<'_>, tile: Tile) -> [usize; 2] {
    let worthwhile = (BLOCK_WORK / case.profile.work.max(1.0)) as usize;
    let items = (case.work_items() / (BLOCKS * case.device.compute_units))
        .max(worthwhile)
        .max(tile.len() as usize)
        .next_power_of_two();
    let widest = if case.profile.transposes { case.device.line_bytes / 4 } else { 2 * case.extent[0] };
    let width = (items / tile.rows as usize).min(widest).max(tile.adjacent as usize);
    [width, (items / width).max(tile.rows as usize)]
}
