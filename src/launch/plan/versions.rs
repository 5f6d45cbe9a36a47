//! The C for one schedule, in a version for each kind of launch that it can make use of.

use std::sync::OnceLock;

use oxcl_codegen::analysis::launch::{Assumption, Assumptions};
use oxcl_codegen::ir::{Kernel, Space};
use oxcl_codegen::schedule::Binding;
use oxcl_codegen::schedule::{self, Layout, Schedule};
use oxcl_runtime::api::{Device, Result};

use super::choice::Choice;
use crate::launch::job::Job;
use crate::launch::lowered::Lowered;
use crate::launch::variant::Variant;

/// Each costs a build. Further launches run one that is right for them, or the one that assumes nothing.
const MAX_SPECIAL: usize = 4;
/// The greatest id that leaves room for padding in 32 bits.
const MAX_NARROW: usize = (u32::MAX - (1 << 16)) as usize;

/// What sets variants apart, besides the facts that they assume.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recipe {
    schedule: Schedule,
    binding: Binding,
    /// Whether arguments may start inside their buffers.
    offsets: bool,
    roomy: bool,
    required_group: Option<[u32; 3]>,
}

impl Recipe {
    pub fn new(job: &Job<'_>, choice: Choice, device: &Device) -> Self {
        let (schedule, required_group) = (choice.schedule, choice.required_group(job, device));
        let narrow = schedule.layout != Layout::Single || job.grid.size.iter().all(|&size| size <= MAX_NARROW);
        let binding = Binding { guard: guards(job.lowered), split: job.part.is_some(), narrow };
        let offsets = job.arguments.iter().any(|argument| argument.offset() != 0);
        Self { schedule, binding, offsets, roomy: choice.roomy && required_group.is_none(), required_group }
    }

    fn write(self, kernel: &Kernel, facts: &mut Assumptions, device: &Device) -> Result<Variant> {
        let mut kernel = schedule::apply(kernel, self.schedule, self.binding, facts);
        kernel.group_size = kernel.group_size.or(self.required_group);
        let offsets = kernel.memories.iter().filter_map(|(_, memory)| match memory.space {
            Space::Global { argument, .. } if self.offsets => Some(argument),
            _ => None,
        });
        Variant::new(&kernel, device, offsets.collect(), self.roomy)
    }
}

/// The axes that may be padded.
pub(super) fn guards(lowered: &Lowered) -> [bool; 3] {
    std::array::from_fn(|axis| !lowered.cooperative && axis < lowered.kernel.rank.into())
}

#[derive(Default)]
pub(super) struct Versions {
    special: [OnceLock<Box<Special>>; MAX_SPECIAL],
    general: OnceLock<Box<Result<Variant>>>,
}

struct Special {
    answers: Vec<(Assumption, bool)>,
    variant: Result<Variant>,
}

impl Versions {
    /// A version that is right for `job`.
    pub fn get(&self, job: &Job<'_>, kernel: &Kernel, recipe: Recipe, device: &Device) -> Result<&Variant> {
        let write = || {
            let mut facts = Assumptions::new(job);
            let variant = recipe.write(kernel, &mut facts, device);
            Box::new(Special { answers: facts.into_answers(), variant })
        };
        let special = || self.special.iter().map(|slot| slot.get_or_init(write));
        let found = special()
            .find(|version| version.answers.iter().all(|&(fact, held)| fact.holds(job) == held))
            .or_else(|| special().find(|version| version.answers.iter().all(|&(fact, held)| !held || fact.holds(job))));
        let variant = match found {
            Some(version) => &version.variant,
            None => self.general.get_or_init(|| Box::new(recipe.write(kernel, &mut Assumptions::default(), device))),
        };
        variant.as_ref().map_err(Clone::clone)
    }
}
