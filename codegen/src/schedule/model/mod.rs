//! What is likely to run fast on each kind of device, judged from a kernel's profile and the size of its grid.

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
use super::{Grouping, Refusal, Schedule};
use crate::analysis::access::Summary;
use crate::analysis::launch::Numbers;
use crate::device::DeviceSpec;
use crate::ir::Kernel;

/// The most statements that a tile may have, which bounds the time to build it.
const MAX_TILE_STATEMENTS: usize = 6000;
/// The most private memory that a tile may have.
const MAX_TILE_BYTES: usize = 256;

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
    let case = Case { kernel, device, profile: &Profile::of(kernel, launch), extent, obstacle: obstacle(kernel) };
    let mut candidates = if device.is_cpu() { cpu::candidates(&case) } else { gpu::candidates(&case) };
    if !device.is_cpu() && case.obstacle.is_none() {
        staging::propose(&case, launch, &mut candidates);
        gathering::propose(&case, launch, &mut candidates);
    }
    // Without a loop or a scattered access, there is nothing that a group could do better.
    let may_gain = case.profile.turns > 0.0 || case.profile.has_gaps;
    if !device.is_cpu() && case.obstacle.is_none() && may_gain && candidates.schedules.len() > 1 {
        let mut summary = Summary::of(kernel);
        let survey = Survey::of(kernel, &summary, launch, device);
        if !survey.loops.is_empty() {
            sharing::propose(&case, &survey, launch, &mut candidates);
        }
        if candidates.schedules[0].steps.grouping() != Grouping::Whole {
            structs::propose(&case, &survey, &mut summary, launch, &mut candidates);
        }
    }
    let mut seen = Vec::new();
    candidates.schedules.retain(|&schedule| {
        seen.push(schedule);
        !seen[..seen.len() - 1].contains(&schedule)
    });
    candidates
}

/// The group for threads that run one work-item each.
pub fn usual_group(rank: u8, device: &DeviceSpec) -> [usize; 2] {
    match rank {
        _ if device.is_cpu() => cpu::GROUP,
        1 => [USUAL_GROUP_THREADS, 1],
        _ => [32, 8],
    }
}

impl Schedule {
    /// The same in smaller groups, if its own would leave compute units idle on a grid of just this extent.
    pub fn balanced(self, extent: [usize; 3], device: &DeviceSpec) -> Self {
        if self.group != gpu::LARGE_GROUP || device.is_cpu() || self.steps.grouping() == Grouping::Whole {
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
