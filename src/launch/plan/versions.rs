//! The C for one schedule, in a version for each kind of launch that it can make use of.

use std::sync::OnceLock;

use oxcl_codegen::analysis::launch::{Assumption, Numbers};
use oxcl_runtime::api::Result;

use crate::launch::job::Job;
use crate::launch::variant::Variant;

/// Each costs a build. Further launches run one that is right for them, or the one that assumes nothing.
const MAX_SPECIAL: usize = 4;

/// A variant, and the answers of the launch that it was written for.
pub(super) type Version = (Result<Variant>, Vec<(Assumption, bool)>);

#[derive(Default)]
pub(super) struct Versions {
    special: [OnceLock<Box<Version>>; MAX_SPECIAL],
    general: OnceLock<Box<Version>>,
}

impl Versions {
    /// A version that is right for `job`. `write` makes one for a launch, or for any.
    pub fn get(&self, job: &Job<'_>, write: impl Fn(Option<&dyn Numbers>) -> Version) -> Result<&Variant> {
        let special = || self.special.iter().map(|slot| &**slot.get_or_init(|| Box::new(write(Some(job)))));
        let (variant, _) = special()
            .find(|(_, answers)| answers.iter().all(|&(assumption, held)| assumption.holds(job) == held))
            .or_else(|| {
                special().find(|(_, answers)| answers.iter().all(|&(assumption, held)| !held || assumption.holds(job)))
            })
            .unwrap_or_else(|| self.general.get_or_init(|| Box::new(write(None))));
        variant.as_ref().map_err(Clone::clone)
    }
}
