//! What is likely to run fast: schedules are ranked by the time that a kernel's accesses and the device's description give.
//!
//! | Module | Estimates |
//! |---|---|
//! | `profile`, `estimate` | what a work-item does in this launch |
//! | `cpu`; `gpu`, `alone` | tiles of work-items for each thread |
//! | `staging`, `sharing`, `structs`, `gathering` | the steps in which the threads of a group cooperate |

mod alone;
mod cpu;
mod estimate;
mod gathering;
mod gpu;
mod profile;
mod sharing;
mod staging;
mod structs;

use self::estimate::Survey;
use self::profile::Profile;
use super::geometry::USUAL_GROUP_THREADS;
use super::steps::Tile;
use super::steps::tile::TILED;
use super::steps::tile::obstacle::obstacle;
use super::{Grouping, Refusal, Schedule, Step};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
use crate::device::DeviceSpec;
use crate::ir::Kernel;
use crate::sort::sort_by_key;

/// The most statements that a tile may have, which bounds the time to build it.
const MAX_TILE_STATEMENTS: usize = 6000;
/// The most private memory that a tile may have.
const MAX_TILE_BYTES: usize = 256;

/// The part of its time that a tile must save for each doubling of its size, since its code and its edges grow.
const DOUBLING_GAIN: f32 = 0.015;
/// How many tiles the tuner gets.
const TILES_TRIED: usize = 4;

/// What the cost model proposes.
#[derive(Debug)]
pub struct Candidates {
    /// The likeliest first, and never none.
    pub schedules: Vec<Schedule>,
    /// Other groups to try with the fastest of them.
    pub groups: Vec<[usize; 2]>,
    /// The steps that the first does not take, and why.
    pub refusals: Vec<Refusal>,
}

impl Candidates {
    /// `why_untiled` is kept if the first of `schedules` has no tiles.
    fn new(case: &Case, schedules: Vec<Schedule>, groups: Vec<[usize; 2]>, why_untiled: &str) -> Self {
        let untiled = schedules[0].steps.tile().is_none_or(|tile| tile == Tile::ONE);
        let reason = case.obstacle.as_deref().unwrap_or(why_untiled).to_owned();
        Self {
            schedules,
            groups,
            refusals: untiled.then_some(Refusal { participle: TILED, reason }).into_iter().collect(),
        }
    }

    /// Puts schedules whose threads cooperate first. Each has a group of its own.
    fn lead_with(&mut self, schedules: Vec<Schedule>) {
        self.schedules.truncate(1);
        self.schedules.splice(..0, schedules);
        self.groups.clear();
        self.refusals.retain(|refusal| refusal.participle != TILED);
        self.refusals
            .push(Refusal { participle: TILED, reason: "its threads serve their work-items together".to_owned() });
    }

    fn only(case: &Case, schedule: Schedule) -> Self {
        Self::new(case, vec![schedule], Vec::new(), TOO_SMALL)
    }
}

/// What the cost model judges.
struct Case<'a> {
    kernel: &'a Kernel,
    device: &'a DeviceSpec,
    profile: &'a Profile,
    extent: [usize; 3],
    /// What keeps the kernel from being tiled.
    obstacle: Option<String>,
}

/// The candidates for a prepared kernel, on grids from this extent to twice as long along each axis.
pub fn candidates(kernel: &Kernel, launch: &dyn Numbers, extent: [usize; 3], device: &DeviceSpec) -> Candidates {
    let summary = Summary::of(kernel);
    let profile = &Profile::of(kernel, &summary, launch);
    let case = Case { kernel, device, profile, extent, obstacle: obstacle(kernel) };
    let mut candidates = if device.is_cpu() { cpu::candidates(&case) } else { for_gpu(&case, summary, launch) };
    let mut seen = Vec::new();
    candidates.schedules.retain(|&schedule| {
        seen.push(schedule);
        !seen[..seen.len() - 1].contains(&schedule)
    });
    candidates
}

fn for_gpu(case: &Case, summary: Summary, launch: &dyn Numbers) -> Candidates {
    let (survey, obvious) = (Survey::of(case.kernel, &summary, launch, case), gpu::obvious(case));
    let has_choice = obvious.is_none();
    let mut candidates = obvious.unwrap_or_else(|| gpu::candidates(case, &survey));
    if case.obstacle.is_some() {
        return candidates;
    }
    let alone = candidates.schedules[0];
    let staged = staging::propose(case, launch, &mut candidates);
    gathering::propose(case, launch, &mut candidates);
    let gathers = candidates.schedules[0].steps.iter().any(|step| matches!(step, Step::Gather(_)));
    if has_choice && !gathers {
        let mut best = staged.unwrap_or_else(|| survey.alone(&alone, &[]).seconds(case.device));
        if case.profile.has_gaps && staged.is_none() {
            best = structs::propose(case, summary, launch, alone, &mut candidates).unwrap_or(best);
        }
        if !survey.loops.is_empty() && (case.profile.turns > 0.0 || case.profile.has_gaps) {
            sharing::propose(case, &survey, launch, best, &mut candidates);
        }
    }
    candidates
}

/// `from`, and its doublings up to `to`.
fn powers(from: u32, to: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(from.max(1)), |power| power.checked_mul(2)).take_while(move |&power| power <= to)
}

/// What the time of a tile counts for, if it has this many `copies` of the code.
fn with_growth(time: f32, copies: u32) -> f32 {
    time * (1.0 + DOUBLING_GAIN * copies.ilog2() as f32)
}

/// The fastest of the `tiles` that fit, in order, with no tile among them; and whether a faster one does not fit.
fn fastest_tiles(tiles: Vec<Tile>, fits: impl Fn(Tile) -> bool, time: impl Fn(Tile) -> f32) -> (Vec<Tile>, bool) {
    let all = std::iter::once(Tile::ONE).chain(tiles.into_iter().filter(|&tile| tile != Tile::ONE));
    let mut timed: Vec<_> = all.map(|tile| (time(tile), tile)).collect();
    sort_by_key(&mut timed, |(time, _)| time.to_bits());
    let fits = |tile: &Tile| *tile == Tile::ONE || fits(*tile);
    let mut fastest: Vec<Tile> = timed.iter().map(|&(_, tile)| tile).filter(fits).take(TILES_TRIED).collect();
    fastest.extend((!fastest.contains(&Tile::ONE)).then_some(Tile::ONE));
    (fastest, !fits(&timed[0].1))
}

/// The group for threads that run one work-item each.
pub fn usual_group(rank: u8, device: &DeviceSpec) -> [usize; 2] {
    match rank {
        _ if device.is_cpu() => cpu::GROUP,
        1 => [USUAL_GROUP_THREADS, 1],
        _ => [device.lanes.min(USUAL_GROUP_THREADS), (USUAL_GROUP_THREADS / device.lanes).max(1)],
    }
}

impl Schedule {
    /// The same in smaller groups, if its own would leave compute units idle on a grid of just this extent.
    pub fn balanced(self, extent: [usize; 3], device: &DeviceSpec) -> Self {
        let is_largest = self.group == [device.max_group_threads, 1] && self.group[0] > USUAL_GROUP_THREADS;
        if !is_largest || device.is_cpu() || self.steps.grouping() == Grouping::Whole {
            return self;
        }
        let groups = self.steps.threads(extent, self.group).iter().product::<usize>().div_ceil(self.group[0]);
        let is_even = 10 * groups >= 9 * groups.next_multiple_of(device.compute_units);
        if is_even { self } else { Self { group: [USUAL_GROUP_THREADS, 1], ..self } }
    }
}

impl Case<'_> {
    fn work_items(&self) -> usize {
        self.extent.iter().product()
    }

    /// The operations of the whole grid.
    fn total_work(&self) -> f32 {
        self.work_items() as f32 * self.profile.work
    }

    /// Whether the grid holds several such tiles along each axis, and their code and arrays stay small.
    fn has_room_for(&self, tile: Tile) -> bool {
        let copies = tile.len() as usize;
        let holds = |axis: usize, span: u32| span == 1 || self.extent[axis] >= 8 * span as usize;
        copies == 1
            || self.obstacle.is_none()
                && holds(0, tile.span())
                && holds(1, tile.rows)
                && copies * self.profile.size <= MAX_TILE_STATEMENTS
                && copies * self.profile.private_bytes <= MAX_TILE_BYTES
    }

    /// Whether it has a long loop of arithmetic that stops on a condition.
    fn iterates(&self) -> bool {
        self.profile.iterates.is_some_and(|turns| turns >= 64.0)
    }

    /// Whether most of the time goes to loops that neighbouring work-items leave at different times.
    fn diverges(&self) -> bool {
        self.profile.divergent_work > 0.5 * self.profile.work
    }
}

const TOO_SMALL: &str = "the launch is too small to gain from tiles";
const DIVERGES: &str = "neighbouring work-items leave its loops at different times";
const TOO_LARGE: &str = "its code or its arrays are too large to copy, or the grid too small";
const NOTHING_SHARED: &str = "neighbouring work-items have too little in common";
