//! A GPU gains where a tile saves loads or makes them wider, as long as enough threads are left to fill it.

use super::{Candidates, Case, DIVERGES, NOTHING_SHARED, TOO_LARGE};
use crate::schedule::Schedule;
use crate::schedule::steps::{Specialise, Tile, Widen};

/// Fewer operations than this for each compute unit take less time than a launch.
const BRIEF_WORK: f32 = 20_000.0;
/// The fewest threads for each compute unit that tiles may leave.
const MIN_THREADS: usize = 120;
/// The widest access.
const ACCESS_BYTES: u32 = 16;

/// The register budget of a thread that keeps many loads in flight.
const AMPLE_REGISTERS: u32 = 128;
/// Its threads share one cache, and keep each other in step through a loop.
pub(super) const LARGE_GROUP: [usize; 2] = [1024, 1];
/// The most statements that are sure to fit in the registers of a large group's thread.
const LARGE_GROUP_STATEMENTS: usize = 100;

/// With more operations than this for each load, sharing a cache gains less than balancing small groups does.
const MOST_WORK_PER_LOAD: f32 = 10.0;

/// `[adjacent, strided, rows]`, and the group that suits it.
type Tiling = ([u32; 3], [usize; 2]);

pub(super) fn candidates(case: &Case<'_>) -> Candidates {
    let (flat, compute_units) = (case.extent[1] == 1, case.device.compute_units);
    let untiled: Tiling = ([1, 1, 1], untiled_group(case));
    let choice = |([adjacent, strided, rows], mut group): Tiling, unroll, fixed| {
        let tile = Tile { adjacent, strided, rows };
        // Small groups spread few threads over all compute units.
        let threads = case.work_items() / tile.len() as usize;
        while group != LARGE_GROUP
            && group[0] * group[1] > case.device.lanes
            && threads < 2 * compute_units * group[0] * group[1]
        {
            group[usize::from(group[1] > 1)] /= 2;
        }
        let registers = (unroll > 1 && threads < few_threads(case)).then_some(AMPLE_REGISTERS);
        Schedule {
            registers,
            ..Schedule::plain(group).tiled(tile).unrolled(unroll).with(Widen).with_if(fixed, Specialise)
        }
    };
    if case.kernel.group_size.is_some() {
        return Candidates::only(case, choice(untiled, 1, false));
    }
    if case.total_work() < BRIEF_WORK * compute_units as f32 && case.profile.turns < 256.0 {
        return Candidates::only(case, Schedule::plain(choice(untiled, 1, false).group));
    }

    let (mut tilings, reason) = tilings(case, untiled);
    let wants_tiles = tilings[0] != untiled;
    tilings.retain(|&([adjacent, strided, rows], _)| {
        let tile = Tile { adjacent, strided, rows };
        case.has_room_for(tile) && case.work_items() / tile.len() as usize >= MIN_THREADS * compute_units
    });
    tilings.push(untiled);
    let fixed = case.profile.short_loops;
    let unroll = |([adjacent, strided, rows], _): Tiling| unroll(case, adjacent * strided * rows);
    let mut choices: Vec<Schedule> = tilings.iter().map(|&tiling| choice(tiling, unroll(tiling), fixed)).collect();
    choices.insert(1, Schedule { registers: choices[0].registers.xor(Some(AMPLE_REGISTERS)), ..choices[0] });
    if case.profile.unrolls || case.profile.iterates.is_some() {
        choices.extend([(2 * unroll(tilings[0])).max(4), 1].map(|turns| choice(tilings[0], turns, fixed)));
    }
    choices.push(choice(tilings[0], unroll(tilings[0]), false));
    let groups = match flat {
        true => vec![[64, 1], [128, 1], [256, 1], LARGE_GROUP],
        false => vec![[8, 16], [16, 8], [16, 16], [32, 4], [32, 8], [128, 1]],
    };
    Candidates::new(case, choices, groups, if wants_tiles { TOO_LARGE } else { reason })
}

/// The most threads that are all resident even with ample registers.
fn few_threads(case: &Case<'_>) -> usize {
    case.device.registers_per_unit / AMPLE_REGISTERS as usize * case.device.compute_units
}

fn untiled_group(case: &Case<'_>) -> [usize; 2] {
    let profile = case.profile;
    let reuses = profile.shared_loads[0] + profile.scattered_loads > 0.25 * profile.loads && profile.turns > 0.0;
    let waits_for_loads = profile.work < MOST_WORK_PER_LOAD * profile.loads;
    match case.extent[1] {
        1 if reuses
            && waits_for_loads
            && profile.size <= LARGE_GROUP_STATEMENTS
            && case.work_items() >= few_threads(case) =>
        {
            LARGE_GROUP
        }
        1 => [256, 1],
        // The work-items of a square patch are likeliest to leave a loop together.
        _ if case.diverges() => [16, 16],
        _ => [32, 8],
    }
}

/// The tiles that may pay, the likeliest first, and the reason in case that is no tile.
fn tilings(case: &Case<'_>, untiled: Tiling) -> (Vec<Tiling>, &'static str) {
    let (profile, flat) = (case.profile, case.extent[1] == 1);
    let run = (ACCESS_BYTES >> profile.step_bytes.unwrap_or(ACCESS_BYTES).trailing_zeros().min(4)).max(1);
    let line = |adjacent, strided| ([adjacent, strided, 1], if flat { [256, 1] } else { [64, 4] });
    let shares = |axis: usize| profile.turns > 0.0 && profile.shared_loads[axis] > 0.25 * profile.loads;
    let tilings = if case.diverges() {
        return (vec![untiled], DIVERGES);
    } else if !flat && shares(0) && shares(1) {
        vec![
            ([4, 1, 8], [16, 8]),
            ([4, 2, 8], [32, 4]),
            ([4, 1, 4], [16, 8]),
            ([2, 1, 4], [16, 8]),
            ([2, 1, 2], [16, 8]),
        ]
    } else if profile.turns > 0.0 && !flat {
        vec![([1, 1, 4], [32, 4]), ([run.min(4), 1, 1], [32, 4])]
    } else if shares(0) && profile.loads - profile.shared_loads[0] - profile.scattered_loads > 0.25 * profile.loads {
        vec![([run.min(4), 1, 1], [128, 1]), ([2, 1, 1], [128, 1])]
    } else if profile.turns > 0.0 {
        vec![untiled, ([2, 1, 1], [128, 1]), ([4, 1, 1], [128, 1])]
    } else if !flat && profile.transposes {
        vec![([4, 1, 4], [16, 16]), ([1, 1, 4], [32, 8]), ([2, 1, 2], [16, 16])]
    } else if !flat && profile.stencil_points > 2.0 {
        vec![([run, 1, 4], [32, 4]), ([1, 1, 8], [128, 1]), ([2, 1, 4], [64, 2]), ([1, 1, 4], [64, 2]), line(run, 1)]
    } else {
        vec![line(run, 1), line(run.div_ceil(2), 1), line(1, 4)]
    };
    (tilings, NOTHING_SHARED)
}

/// How many turns of a loop load together, or run ahead of its condition.
/// Few threads must each keep more loads in flight.
fn unroll(case: &Case<'_>, copies: u32) -> u32 {
    let is_few = case.work_items() < few_threads(case) && case.profile.turns >= 256.0;
    match (case.profile.unrolls, copies) {
        (false, _) if case.iterates() => 8,
        (false, _) => 1,
        (true, 1) if is_few && case.profile.size <= 32 => 32,
        (true, 1) => 8,
        (true, _) => 4,
    }
}
