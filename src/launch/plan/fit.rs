//! A built kernel has limits of its own, which may be below its device's and are only known once it has been built.

use oxcl_codegen::compile;
use oxcl_codegen::device::Family;
use oxcl_codegen::schedule::Recipe;
use oxcl_runtime::api::{Error, Result};
use oxcl_runtime::launch::wants_line_marks;

use super::versions::Versions;
use super::{Planner, Proved, force, kept};
use crate::launch::job::Job;
use crate::launch::variant::Variant;

impl Planner {
    /// The built variant for a recipe, or for the first of its fallbacks that the driver can launch.
    pub(super) fn fitting_variant(
        &self,
        job: &Job<'_>,
        proved: &'static Proved,
        recipe: Recipe,
    ) -> Result<&'static Variant> {
        let (kernel, spec) = (&proved.prepared.kernel, &self.spec);
        let variant = proved.versions.get_or_make(&recipe, Versions::default).get(job, |launch| {
            let (compiled, answers) = match (launch, force::current()) {
                (Some(launch), None) => kept::compile(kernel, recipe, launch, spec, &self.device),
                _ => compile::compile(kernel, recipe, launch, spec, wants_line_marks()),
            };
            (Variant::new(kernel, job.lowered.label, compiled, &self.device), answers)
        })?;
        let limits = variant.built()?.kernel.info();
        // NVIDIA states 256 threads for every kernel, and fits one to the group that it is built for or fails to build it.
        if spec.family == Family::Nvidia {
            return Ok(variant);
        }
        let lacks_memory = limits.local_memory > spec.local_bytes as u64;
        match recipe.fallback(kernel, &variant.geometry, limits.max_group_size.max(1), lacks_memory, spec) {
            Some(fallback) => self.fitting_variant(job, proved, fallback),
            None if lacks_memory => Err(Error::Unsupported {
                device: self.device.name().to_owned(),
                feature: format!(
                    "the {} bytes of local memory that its driver needs for kernel `{}`: it has {}",
                    limits.local_memory, kernel.name, spec.local_bytes
                ),
            }),
            None => Ok(variant),
        }
    }
}
