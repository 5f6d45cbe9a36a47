//! A CPU gains where its driver can vectorise: in a loop over neighbouring work-items, or across the copies of a tile.

use super::{Candidates, Case, DIVERGES, NOTHING_SHARED, TOO_LARGE};
use crate::schedule::Schedule;
use crate::schedule::steps::{Blocks, Specialise, Tile};

/// The group of a kernel that needs a thread for each work-item.
pub(super) const GROUP: [usize; 2] = [64, 1];

/// Fewer operations than this take less time than a launch, let alone the build of a larger variant.
const BRIEF_WORK: f32 = 1_000_000.0;
/// The operations in a block that outweigh starting it.
const BLOCK_WORK: f32 = 20_000.0;
/// Enough blocks for each core that they finish together.
const BLOCKS: usize = 256;

pub(super) fn candidates(case: &Case<'_>) -> Candidates {
    if case.obstacle.is_some() {
        return Candidates::only(case, Schedule::plain(GROUP));
    }
    let choice = |[adjacent, rows]: [u32; 2], fixed| {
        let tile = Tile { adjacent, strided: 1, rows };
        // The copies of a tile stay in step through a loop that stops on a condition only if it runs ahead.
        let unroll = if case.iterates() && tile != Tile::ONE { 4 } else { 1 };
        Schedule::plain(block(case, tile)).with(Blocks(tile)).unrolled(unroll).with_if(fixed, Specialise)
    };
    if case.total_work() < BRIEF_WORK {
        return Candidates::only(case, choice([1, 1], false));
    }
    let (mut tiles, reason) = tiles(case);
    let why_untiled = if tiles[0] == [1, 1] { reason } else { TOO_LARGE };
    tiles.retain(|&[adjacent, rows]| case.has_room_for(Tile { adjacent, strided: 1, rows }));
    tiles.push([1, 1]);
    let choices = tiles.into_iter().map(|tile| choice(tile, case.profile.short_loops)).collect();
    Candidates::new(case, choices, Vec::new(), why_untiled)
}

/// The `[adjacent, rows]` that may pay, the likeliest first, and the reason in case that is no tile.
fn tiles(case: &Case<'_>) -> (Vec<[u32; 2]>, &'static str) {
    let profile = case.profile;
    let tiles = if case.iterates() {
        vec![[8, 1], [4, 1]]
    } else if case.diverges() {
        return (vec![[1, 1]], DIVERGES);
    } else if profile.turns > 0.0 && profile.shared_loads[1] > 0.25 * profile.loads {
        vec![[16, 4], [8, 4], [8, 1], [4, 1]]
    } else if profile.turns > 0.0 {
        vec![[8, 1], [16, 1], [4, 1]]
    } else if profile.transposes {
        vec![[8, 8], [4, 4]]
    } else {
        vec![[1, 1]]
    };
    (tiles, NOTHING_SHARED)
}

/// The work-items of a block: whole rows where accesses follow them, and else a patch that stays in the cache.
fn block(case: &Case<'_>, tile: Tile) -> [usize; 2] {
    let worthwhile = (BLOCK_WORK / case.profile.work.max(1.0)) as usize;
    let items = (case.work_items() / (BLOCKS * case.device.compute_units))
        .max(worthwhile)
        .max(tile.len() as usize)
        .next_power_of_two();
    let widest = if case.profile.transposes { 16 } else { 2 * case.extent[0] };
    let width = (items / tile.rows as usize).min(widest).max(tile.adjacent as usize);
    [width, (items / width).max(tile.rows as usize)]
}
