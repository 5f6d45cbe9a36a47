//! Chooses how a job runs on an OpenCL device: the variant of the kernel, the group size and the padding.
//!
//! Each step below is taken once and remembered, so a launch only evaluates a precondition and follows short lists.
//!
//! 1. The prover picks the kernel with the fewest checks that is right for the job.
//! 2. For jobs of about this size, the compiler lists some [`Schedule`]s for the device, and a `tuner` picks among them.
//! 3. `versions` keeps the C for that schedule, and for what else it can use, such as the alignment of arguments.

mod bare;
mod describe;
mod explain;
mod fit;
mod force;
mod inspect;
mod kept;
mod preview;
mod size_class;
mod tuner;
mod versions;

use std::sync::Arc;
use std::time::Duration;

use oxcl_codegen::analysis::launch::{Numbers, Offsets};
use oxcl_codegen::compile::{self, Prepared};
use oxcl_codegen::device::DeviceSpec;
use oxcl_codegen::ir::{InputSource, Kernel};
use oxcl_codegen::proof::{self, Prover};
use oxcl_codegen::schedule::{GroupTooLarge, Recipe, Schedule, Threads};
use oxcl_runtime::api::{Device, Event, Result};

pub use self::explain::Explanation;
use self::force::Force;
pub use self::preview::SourceOptions;
pub(crate) use self::preview::preview;
use self::size_class::SizeClass;
use self::tuner::{Ticket, Tuner};
use self::versions::Versions;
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
    pub use oxcl_codegen::device::DeviceSpec;
    pub use oxcl_codegen::schedule::Schedule;
    pub use oxcl_codegen::schedule::steps::*;

    pub use super::bare::run_bare;
    pub use super::force::{Force, cooperative_variants, every_variant, force};
    pub use super::inspect::{candidates, proved};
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

    fn offsets(&self) -> Offsets {
        match self.arguments.iter().map(|argument| argument.offset()).filter(|&offset| offset != 0).min() {
            None => Offsets::None,
            Some(1..) => Offsets::Inside,
            Some(_) => Offsets::Any,
        }
    }

    fn is_part(&self) -> bool {
        self.part.is_some()
    }
}

/// The variants of one lowered kernel on one device.
pub(crate) struct Planner {
    device: Device,
    spec: DeviceSpec,
    kernel: Arc<Kernel>,
    provers: Memo<proof::Options, Prover>,
    /// By the prover, and the id that it gives to the code.
    proved: Memo<(proof::Options, usize), Proved>,
}

/// A kernel with one set of checks, and the ways in which it has been run.
struct Proved {
    prepared: Prepared,
    tuners: Memo<SizeClass, Tuner>,
    versions: Memo<Recipe, Versions>,
}

impl Planner {
    pub fn new(lowered: &Lowered, device: &Device) -> Self {
        let (kernel, spec) = (lowered.kernel.clone(), describe::describe(device.info()));
        Self { device: device.clone(), spec, kernel, provers: Memo::new(), proved: Memo::new() }
    }

    /// The plan for a job that is about to run. It has work-items, and the device allows its declared group size.
    pub fn plan(&'static self, job: &Job<'_>) -> Result<Plan> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        let (schedule, ticket) = match forced {
            None | Some(Force::TuneNow) => {
                let build = |schedule| self.arrange(job, proof, proved, schedule).map(drop);
                self.tuner(job, proved).next(job.extent(), forced.is_some(), &build)
            }
            Some(_) => (self.current(job, proved, forced), None),
        };
        Ok(Plan { ticket, ..self.arrange(job, proof, proved, schedule)? })
    }

    /// What [`plan`](Self::plan) would give outside a trial, for a job that will not run.
    pub fn peek(&'static self, job: &Job<'_>) -> Result<Plan> {
        let forced = force::current();
        let (proof, proved) = self.prove(job, forced);
        self.arrange(job, proof, proved, self.current(job, proved, forced))
    }

    fn prove(&'static self, job: &Job<'_>, forced: Option<Force>) -> (&'static proof::Variant, &'static Proved) {
        let schedule =
            if let Some(Force::Exactly(schedule) | Force::Checked(schedule)) = &forced { Some(schedule) } else { None };
        let options = compile::proof_options(&self.spec, schedule);
        let prover = self.provers.get_or_make(&options, || compile::prover(&self.kernel, options));
        let proof = if let Some(Force::Checked(_)) = forced { prover.checked() } else { prover.select(job) };
        let prepare = || Proved {
            prepared: compile::prepare(&proof.kernel, &self.spec),
            tuners: Memo::new(),
            versions: Memo::new(),
        };
        (proof, self.proved.get_or_make(&(options, proof.id), prepare))
    }

    fn current(&self, job: &Job<'_>, proved: &'static Proved, forced: Option<Force>) -> Schedule {
        let candidate = |number: usize| {
            let schedules = &self.tuner(job, proved).candidates.schedules;
            schedules[number.min(schedules.len() - 1)]
        };
        match forced {
            Some(Force::Exactly(schedule) | Force::Checked(schedule)) => schedule,
            Some(Force::First) => candidate(0),
            Some(Force::Candidate(number)) => candidate(number),
            Some(Force::TuneNow) | None => self.tuner(job, proved).best(),
        }
    }

    fn tuner(&self, job: &Job<'_>, proved: &'static Proved) -> &'static Tuner {
        let Prepared { kernel, loop_inputs } = &proved.prepared;
        let class = SizeClass::of(job, loop_inputs).or_nearest(&proved.tuners);
        proved.tuners.get_or_make(&class, || {
            let candidates = compile::candidates(kernel, job, class.least_extent(), &self.spec);
            Tuner::new(&self.device, candidates, || format!("{class:?}\n{kernel}"))
        })
    }

    /// Builds the variant for a schedule, unless that has been done, and lays out its threads.
    fn arrange(
        &self,
        job: &Job<'_>,
        proof: &'static proof::Variant,
        proved: &'static Proved,
        schedule: Schedule,
    ) -> Result<Plan> {
        let (kernel, spec, extent) = (&proved.prepared.kernel, &self.spec, job.extent());
        let schedule = schedule.balanced(extent, spec);
        let variant = self.fitting_variant(job, proved, Recipe::new(kernel, &schedule, job, spec))?;
        let most = variant.built()?.kernel.info().max_group_size;
        let threads = variant.geometry.threads(extent, schedule.group, most, variant.source.private_bytes, spec);
        let Threads { global, group } = threads.map_err(|GroupTooLarge { threads, room }| {
            let name = self.device.name();
            job.definition.bad_grid(format!(
                "a group has {threads} work-items, but the stacks of `{name}` have room for the private data of {room}"
            ))
        })?;
        let overwritten = if job.part.is_none() { &proof.overwritten[..] } else { &[] };
        Ok(Plan { variant, global, group, overwritten, ticket: None })
    }
}
