//! What is likely to run fast on each kind of device, judged from a kernel's profile and the size of its grid.

mod cpu;
mod gpu;

use oxcl_codegen::ir::Kernel;
use oxcl_codegen::schedule::{self, Profile};
use oxcl_runtime::api::{DeviceInfo, DeviceKind};

use super::choice::{Choice, USUAL_GROUP};

/// The most statements that a tile may have, which bounds the time to build it.
const MAX_TILE_SIZE: usize = 6000;
/// The most private memory that a tile may have.
const MAX_TILE_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Model {
    /// Many threads in groups, which hide each other's waits for memory.
    Gpu { compute_units: usize },
    /// A few cores, each of which runs loops that the driver vectorises.
    Cpu { cores: usize },
}

/// What a model proposes.
#[derive(Debug)]
pub(super) struct Candidates {
    /// The likeliest first, and never none.
    pub choices: Vec<Choice>,
    /// Other groups to try with the fastest of them.
    pub groups: Vec<[usize; 2]>,
    /// Why the first has no tiles, if it has none.
    pub why_untiled: &'static str,
}

impl Candidates {
    fn only(choice: Choice) -> Self {
        Self { choices: vec![choice], groups: Vec::new(), why_untiled: TOO_SMALL }
    }
}

/// What a model judges.
struct Case<'a> {
    profile: &'a Profile,
    extent: [usize; 3],
    tileable: bool,
    /// Whether the user has laid the kernel out in groups.
    grouped: bool,
}

impl Model {
    /// A model for no device in particular.
    pub const TYPICAL: Self = Self::Gpu { compute_units: 32 };

    pub fn of(device: &DeviceInfo) -> Self {
        match device.kind {
            DeviceKind::Cpu => Self::Cpu { cores: device.compute_units.max(1) },
            _ => Self::Gpu { compute_units: device.compute_units.max(1) },
        }
    }

    /// Does what helps under every schedule. A CPU driver is slow to build long code between barriers.
    pub fn prepare(self, kernel: &mut Kernel) {
        if kernel.group_size.is_none() || matches!(self, Self::Gpu { .. }) {
            schedule::prepare(kernel);
        }
    }

    /// The group for threads that run one work-item each.
    pub fn usual_group(self, rank: u8) -> [usize; 2] {
        match (self, rank) {
            (Self::Cpu { .. }, _) => cpu::GROUP,
            (Self::Gpu { .. }, 1) => [256, 1],
            (Self::Gpu { .. }, _) => [32, 8],
        }
    }

    /// The choice, in smaller groups if its own would leave compute units idle on a grid of just this extent.
    pub fn balanced(self, choice: Choice, extent: [usize; 3]) -> Choice {
        match self {
            Self::Gpu { compute_units } if choice.group == gpu::LARGE_GROUP => {
                let groups = choice.schedule.threads(extent).iter().product::<usize>().div_ceil(choice.group[0]);
                let is_even = 10 * groups >= 9 * groups.next_multiple_of(compute_units);
                if is_even { choice } else { Choice { group: [USUAL_GROUP, 1], ..choice } }
            }
            _ => choice,
        }
    }

    /// The candidates for a prepared kernel, on grids from this extent to twice as long along each axis.
    pub fn candidates(self, kernel: &Kernel, profile: &Profile, extent: [usize; 3]) -> Candidates {
        let (tileable, grouped) = (schedule::obstacle(kernel).is_none(), kernel.group_size.is_some());
        let case = Case { profile, extent, tileable, grouped };
        let mut candidates = match self {
            Self::Gpu { compute_units } => gpu::candidates(&case, compute_units),
            Self::Cpu { cores } => cpu::candidates(&case, cores),
        };
        let mut seen = Vec::new();
        candidates.choices.retain(|&choice| {
            seen.push(choice);
            !seen[..seen.len() - 1].contains(&choice)
        });
        candidates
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
    fn has_room_for(&self, tile: schedule::Tile) -> bool {
        let copies = tile.len() as usize;
        let holds = |axis: usize, span: u32| span == 1 || self.extent[axis] >= 8 * span as usize;
        copies == 1
            || self.tileable
                && holds(0, tile.span())
                && holds(1, tile.rows)
                && copies * self.profile.size <= MAX_TILE_SIZE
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
