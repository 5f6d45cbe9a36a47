//! Chooses how a job runs on an OpenCL device: the variant of the kernel, the group size and the padding.

mod group;
mod preview;

use std::time::Duration;

use oxcl_codegen::ir::Space;
use oxcl_codegen::passes::{self, Binding};
use oxcl_runtime::api::{Device, Event, Result};

use super::job::Job;
use super::lowered::Lowered;
use super::memo::Memo;
use super::variant::Variant;
pub use preview::SourceOptions;
pub(crate) use preview::preview;

pub(crate) mod api {
    pub use super::SourceOptions;
}

/// How to run one job.
pub(crate) struct Plan {
    pub variant: &'static Variant,
    /// The hardware threads along each axis: a multiple of `group`.
    pub global: [usize; 3],
    pub group: [usize; 3],
    /// The arguments that the job overwrites without reading them, so that they need no upload.
    pub overwritten: &'static [usize],
    /// Whether [`observe`](Self::observe) wants to know how long the kernel took.
    pub timed: bool,
}

/// How long a kernel took.
#[expect(dead_code)]
pub(crate) enum Timing<'a> {
    Known(Duration),
    /// The event will know.
    Pending(&'a Event),
}

impl Plan {
    /// Called once for each timed plan that was submitted.
    pub fn observe(&self, _timing: Timing<'_>) {}
}

/// The variants of one lowered kernel on one device.
pub(crate) struct Planner {
    lowered: &'static Lowered,
    device: Device,
    variants: Memo<Choice, Result<Variant>>,
}

/// What sets a variant apart.
#[derive(Clone, Copy, PartialEq)]
struct Choice {
    binding: Binding,
    /// Whether arguments may start inside their buffers.
    offsets: bool,
}

impl Planner {
    pub fn new(lowered: &'static Lowered, device: &Device) -> Self {
        Self { lowered, device: device.clone(), variants: Memo::new() }
    }

    /// The plan for a job that is about to run. It has work-items, and the device allows its declared group size.
    pub fn plan(&'static self, job: &Job<'_>) -> Result<Plan> {
        let extent = job.extent();
        let binding = Binding { guard: guards(self.lowered), split: job.part.is_some(), narrow: false };
        let choice = Choice { binding, offsets: job.arguments.iter().any(|argument| argument.offset() != 0) };
        let variant = self.variants.get_or_make(&choice, || self.write(choice)).as_ref().map_err(Clone::clone)?;
        let group = group::choose(job, &self.device, variant)?;
        let global = std::array::from_fn(|axis| extent[axis].next_multiple_of(group[axis]));
        Ok(Plan { variant, global, group, overwritten: &[], timed: false })
    }

    /// What [`plan`](Self::plan) would give, for a job that will not run.
    pub fn peek(&'static self, job: &Job<'_>) -> Result<Plan> {
        self.plan(job)
    }

    fn write(&self, choice: Choice) -> Result<Variant> {
        let mut kernel = (*self.lowered.kernel).clone();
        passes::bind_grid(&mut kernel, choice.binding);
        passes::simplify(&mut kernel);
        let offsets = kernel.memories.iter().filter_map(|(_, memory)| match memory.space {
            Space::Global { argument, .. } if choice.offsets => Some(argument),
            _ => None,
        });
        Variant::new(&kernel, &self.device, offsets.collect())
    }
}

/// The axes that may be padded.
fn guards(lowered: &Lowered) -> [bool; 3] {
    std::array::from_fn(|axis| !lowered.cooperative && axis < lowered.kernel.rank.into())
}
