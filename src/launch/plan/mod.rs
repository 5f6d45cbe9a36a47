//! Chooses how a job runs on an OpenCL device: the variant of the kernel, the group size and the padding.
//!
//! Each step below is taken once and remembered, so a launch only evaluates a precondition and follows short lists.
//!
//! 1. The prover picks the kernel with the fewest checks that is right for the job.
//! 2. For jobs of about this size, the device's `model` lists some [`Choice`]s, and a `tuner` picks among them.
//! 3. `versions` writes the C for that choice, and for what else it can use, such as the alignment of arguments.

mod choice;
mod explain;
mod force;
mod model;
mod preview;
mod proved;
mod tuner;
mod versions;

use std::sync::Arc;
use std::time::Duration;

use oxcl_codegen::analysis::launch::Numbers;
use oxcl_codegen::ir::{InputSource, Kernel};
use oxcl_codegen::proof::{self, Prover};
use oxcl_codegen::schedule::{self, Layout, Obstacle, Profile};
use oxcl_runtime::api::{Device, Event, Result};

use self::choice::Choice;
pub use self::explain::Explanation;
use self::force::Force;
use self::model::Model;
pub use self::preview::SourceOptions;
pub(crate) use self::preview::preview;
use self::tuner::{Ticket, Tuner};
use self::versions::{Recipe, Versions};
use super::job::Job;
use super::lowered::Lowered;
use super::memo::Memo;
use super::variant::Variant;

pub(crate) mod api {
    pub use super::explain::Tuning;
    pub use super::{Explanation, SourceOptions};
}

/// For tests and benchmarks that choose the variant themselves.
pub mod tuning {
    pub use oxcl_codegen::schedule::{Layout, Schedule, Tile};

    pub use super::force::{Force, every_variant, force};
    pub use super::proved::proved;
}

/// How to run one job.
pub(crate) struct Plan {
    pub variant: &'static Variant,
    /// The hardware threads along each axis: a multiple of `group`.
    pub global: [usize; 3],
    pub group: [usize; 3],
    /// The arguments that the job overwrites without reading them, so that they need no upload.
    pub overwritten: &'static [usize],
    ticket: Option<Ticket>,
}

/// How long a kernel took.
pub(crate) enum Timing<'a> {
    Known(Duration),
    /// The event will know.
    Pending(&'a Event),
}

impl Plan {
    /// Whether [`observe`](Self::observe) wants to know how long the kernel took.
    pub fn timed(&self) -> bool {
        self.ticket.is_some()
    }

    /// Called once for each plan that was submitted.
    pub fn observe(&self, timing: Timing<'_>) {
        if let Some(ticket) = self.ticket {
            ticket.hand_in(timing);
        }
    }
}

impl Numbers for Job<'_> {
    fn input(&self, source: InputSource) -> u64 {
        Job::input(self, source)
    }

    fn offset(&self, argument: usize) -> u64 {
        self.arguments[argument].offset() as u64
    }
}

/// The variants of one lowered kernel on one device.
pub(crate) struct Planner {
    device: Device,
    model: Model,
    kernel: Arc<Kernel>,
    /// By whether they narrow indices to 32 bits.
    provers: Memo<bool, Prover>,
    /// By the prover, and the id that it gives to the code.
    proved: Memo<(bool, usize), Proved>,
}

/// A kernel with one set of checks, and the ways in which it has been run.
struct Proved {
    kernel: Kernel,
    obstacle: Option<Obstacle>,
    loop_inputs: Vec<InputSource>,
    tuners: Memo<SizeClass, Tuner>,
    versions: Memo<Recipe, Versions>,
}

/// Jobs that are alike enough to share a choice: the base-2 logarithms of their extent, and of what bounds their loops.
#[derive(Clone, Copy, Debug, PartialEq)]
struct SizeClass {
    extent: [u8; 3],
    loops: [u8; 3],
}

impl Planner {
    pub fn new(lowered: &Lowered, device: &Device) -> Self {
        let (kernel, model) = (lowered.kernel.clone(), Model::of(device.info()));
        Self { device: device.clone(), model, kernel, provers: Memo::new(), proved: Memo::new() }
    }

    /// The plan for a job that is about to run. It has work-items, and the device allows its declared group size.
    pub fn plan(&'static self, job: &Job<'_>) -> Result<Plan> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        let (choice, ticket) = match forced {
            None | Some(Force::TuneNow) => {
                let build = |choice| self.arrange(job, proof, proved, choice).map(drop);
                self.tuner(job, proved).next(job.extent(), forced.is_some(), &build)
            }
            Some(_) => (self.current(job, proved, forced), None),
        };
        Ok(Plan { ticket, ..self.arrange(job, proof, proved, choice)? })
    }

    /// What [`plan`](Self::plan) would give outside a trial, for a job that will not run.
    pub fn peek(&'static self, job: &Job<'_>) -> Result<Plan> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        self.arrange(job, proof, proved, self.current(job, proved, forced))
    }

    fn prove(&'static self, job: &Job<'_>, forced: Option<Force>) -> (&'static proof::Variant, &'static Proved) {
        // A CPU's driver does not vectorise around indices that might wrap at 32 bits.
        let narrow = match forced {
            Some(Force::Exactly(schedule, _) | Force::Checked(schedule, _)) => schedule.layout != Layout::Blocks,
            _ => matches!(self.model, Model::Gpu { .. }),
        };
        let prover =
            self.provers.get_or_make(&narrow, || Prover::new((*self.kernel).clone(), proof::Options { narrow }));
        let proof = match forced {
            Some(Force::Checked(..)) => prover.checked(),
            _ => prover.select(&|source| job.input(source)),
        };
        (proof, self.proved.get_or_make(&(narrow, proof.id), || Proved::new(&proof.kernel, self.model)))
    }

    fn current(&self, job: &Job<'_>, proved: &'static Proved, forced: Option<Force>) -> Choice {
        match forced {
            Some(Force::Exactly(schedule, group) | Force::Checked(schedule, group)) => {
                Choice::new(schedule.flattened(job.grid.rank), group.map(|size| size.max(1)))
            }
            Some(Force::First) => self.tuner(job, proved).first(),
            Some(Force::TuneNow) | None => self.tuner(job, proved).best(),
        }
    }

    fn tuner(&self, job: &Job<'_>, proved: &'static Proved) -> &'static Tuner {
        let log = |count: u64| count.checked_ilog2().unwrap_or(0) as u8;
        let class = SizeClass {
            extent: job.extent().map(|size| log(size as u64)),
            loops: std::array::from_fn(|place| proved.loop_inputs.get(place).map_or(0, |&input| log(job.input(input)))),
        };
        proved.tuners.get_or_make(&class, || {
            let extent = class.extent.map(|log| 1 << log);
            let candidates = self.model.candidates(&proved.kernel, &Profile::of(&proved.kernel, job), extent);
            Tuner::new(&self.device, candidates, || format!("{class:?}\n{}", proved.kernel))
        })
    }

    /// Builds the variant for a choice, unless that has been done, and lays out its threads.
    fn arrange(
        &self,
        job: &Job<'_>,
        proof: &'static proof::Variant,
        proved: &'static Proved,
        choice: Choice,
    ) -> Result<Plan> {
        let choice = self.model.balanced(proved.allowed(job, choice, self.model), job.extent());
        let recipe = Recipe::new(job, choice, &self.device);
        let versions = proved.versions.get_or_make(&recipe, Versions::default);
        let variant = versions.get(job, &proved.kernel, recipe, &self.device)?;
        let (global, group) = choice.threads(job, &self.device, variant)?;
        let overwritten = if job.part.is_none() { &proof.overwritten[..] } else { &[] };
        Ok(Plan { variant, global, group, overwritten, ticket: None })
    }
}

impl Proved {
    fn new(kernel: &Kernel, model: Model) -> Self {
        let mut kernel = kernel.clone();
        model.prepare(&mut kernel);
        let (obstacle, loop_inputs) = (schedule::obstacle(&kernel), schedule::loop_inputs(&kernel));
        Self { kernel, obstacle, loop_inputs, tuners: Memo::new(), versions: Memo::new() }
    }

    /// The choice, without its tiles if this kernel or job cannot have them.
    fn allowed(&self, job: &Job<'_>, choice: Choice, model: Model) -> Choice {
        let untiled = choice.schedule.untiled();
        if choice.schedule == untiled || (self.obstacle.is_none() && choice.schedule.fits(job.grid.size)) {
            return choice;
        }
        Choice::new(untiled, model.usual_group(job.grid.rank))
    }
}
