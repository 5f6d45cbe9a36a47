//! Decides which hardware thread runs which work-items, and rearranges their code to suit.
//!
//! Rust says that `&[T]` never aliases `&mut [T]`, and work-items without barriers may run in any order. So a thread may
//! run several work-items, and several threads may serve one. Each work-item's own arithmetic keeps its order, so every
//! [`Schedule`] gives the same bits.
//!
//! | Module | Job |
//! |---|---|
//! | `prepare` | what helps under every schedule |
//! | `model` | the schedules that are worth trying on a device |
//! | `steps` | what a schedule can do |
//! | `draft`, `bind`, `structure` | what steps share |
//! | `serialise` | a declared group on fewer threads, where a device allows no more |
//! | `geometry` | the threads and groups that the result takes |

mod bind;
mod draft;
mod geometry;
mod mask;
pub(crate) mod model;
pub(crate) mod prepare;
mod serialise;
pub mod steps;
mod structure;
#[cfg(test)]
mod tests;

use std::fmt;

#[cfg(test)]
pub(crate) use bind::bind_grid;
pub use bind::{Binding, IdWidth};
pub use geometry::{Geometry, GroupTooLarge, Threads};
pub use model::Candidates;
pub use steps::{Grouping, Step, Steps};

use self::draft::Draft;
use self::steps::{Share, Speculate, Tile, Tiles, Unroll};
use crate::analysis::launch::{Assumptions, Numbers, Offsets};
use crate::device::DeviceSpec;
use crate::ir::Kernel;
use crate::simplify::simplify;

/// One way to run a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// The threads of a group along x and y, which a declared group size overrides. See also [`Grouping`].
    pub group: [usize; 2],
    /// The registers that a thread may take. Without a budget, NVIDIA's compiler delays loads to stay within 32.
    pub registers: Option<u32>,
    /// What is done to the code.
    pub steps: Steps,
}

impl Schedule {
    /// No step at all.
    pub const AS_WRITTEN: Self = Self { group: [1; 2], registers: None, steps: Steps::NONE };

    /// A thread for each work-item, and only the step that always pays.
    pub fn plain(group: [usize; 2]) -> Self {
        Self { group, ..Self::AS_WRITTEN }.with(Share)
    }

    /// The same with another step.
    pub fn with(self, step: impl Into<Step>) -> Self {
        Self { steps: self.steps.with(step.into()), ..self }
    }

    /// The same with another step, if it is `wanted`.
    pub fn with_if(self, wanted: bool, step: impl Into<Step>) -> Self {
        if wanted { self.with(step) } else { self }
    }

    /// The same with a tile for each thread, unless that is one work-item.
    pub fn tiled(self, tile: Tile) -> Self {
        self.with_if(tile != Tile::ONE, Tiles(tile))
    }

    /// The same with this many iterations of each innermost loop overlapped, whether it is counted or not.
    pub fn unrolled(self, iterations: u32) -> Self {
        self.with_if(iterations > 1, Speculate(iterations)).with_if(iterations > 1, Unroll(iterations))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.fmt(f)
    }
}

/// Why a step was not taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// See [`Step::participle`].
    pub participle: &'static str,
    /// What stood in the way.
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not {}: {}", self.participle, self.reason)
    }
}

/// The part of a schedule and a launch that the C depends on, besides assumptions. Other groups can share one build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// What is done to the code.
    pub steps: Steps,
    /// The registers that a thread may take.
    pub registers: Option<u32>,
    /// The group that the kernel is built for, if steps need one or a driver would not otherwise promise one so large.
    pub group: Option<[u32; 3]>,
    /// How the hardware's grid relates to the launch's.
    pub binding: Binding,
    /// Where arguments may start in their buffers.
    pub offsets: Offsets,
    /// The most threads that may run a declared group, once a built kernel has allowed fewer than its device does.
    most_threads: Option<usize>,
    /// The group to launch in place of the schedule's, once the step that it was meant for has been dropped.
    fallback_group: Option<[usize; 2]>,
}

impl Recipe {
    /// The recipe for one launch of a prepared kernel.
    pub fn new(kernel: &Kernel, schedule: &Schedule, launch: &impl Numbers, device: &DeviceSpec) -> Self {
        let Schedule { steps, registers, .. } = *schedule;
        let group = geometry::required_group(kernel, schedule, device);
        // The driver fits the registers of a large group itself, and a budget could make it too large to launch.
        let fits = |budget: &u32| group.is_none_or(|[x, y, _]| (x * y * budget) as usize <= device.registers_per_unit);
        let (registers, binding) = (registers.filter(fits), Binding::of(kernel, launch));
        Self { steps, registers, group, binding, offsets: launch.offsets(), most_threads: None, fallback_group: None }
    }

    /// What to compile instead of this recipe, if its built kernel cannot run: the driver allows it groups of only `most`
    /// threads, or says that it lacks local memory. `None` if there is nothing to change.
    pub fn fallback(
        self,
        kernel: &Kernel,
        geometry: &Geometry,
        most: usize,
        lacks_memory: bool,
        device: &DeviceSpec,
    ) -> Option<Self> {
        let lacks_threads = geometry.required_threads().is_some_and(|threads| threads > most);
        match geometry.cooperative_step() {
            Some(step) if lacks_threads || lacks_memory => Some(self.without(step, kernel.rank, device)),
            _ if !lacks_threads => None,
            _ if kernel.group_size.is_some() => Some(Self { most_threads: Some(most), ..self }),
            _ => Some(Self { group: None, ..self }),
        }
    }

    /// The same with a single thread for each declared group.
    pub(crate) fn on_one_thread(self) -> Self {
        Self { most_threads: Some(1), ..self }
    }

    /// The same without a step. The group and the register budget were meant for the one that binds, and go with it.
    pub(crate) fn without(self, step: Step, rank: u8, device: &DeviceSpec) -> Self {
        let steps = self.steps.filtered(|other| *other != step);
        if !step.binds() {
            return Self { steps, ..self };
        }
        Self { steps, registers: None, group: None, fallback_group: Some(model::usual_group(rank, device)), ..self }
    }
}

/// Takes the steps of a recipe, which binds a prepared kernel, or says which of them does not apply and why.
pub(crate) fn apply(
    kernel: &Kernel,
    recipe: &Recipe,
    assumptions: &Assumptions,
    device: &DeviceSpec,
) -> Result<(Kernel, Geometry), (Step, String)> {
    let serial_threads = geometry::serial_threads(kernel, recipe.most_threads, device);
    let mut draft = Draft::new(kernel.clone(), recipe, assumptions, device);
    let mut taken = Steps::NONE;
    for &step in recipe.steps.iter() {
        if step.transform().apply(&mut draft).map_err(|reason| (step, reason))? {
            taken = taken.with(step);
        }
        draft.kernel.assert_valid(step.participle());
    }
    draft.bind();
    let Draft { mut kernel, aliases, .. } = draft;
    aliases.resolve(&mut kernel);
    simplify(&mut kernel);
    kernel.group_size = kernel.group_size.or(recipe.group);
    let (built_for, fallback_group) = (kernel.group_size, recipe.fallback_group);
    let geometry = Geometry { steps: taken, built_for, serial_threads, fallback_group };
    if let Some(threads) = serial_threads {
        serialise::serialise(&mut kernel, threads);
    }
    Ok((kernel, geometry))
}
