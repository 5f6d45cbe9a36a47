//! A kernel's C, without a device or arguments.

use oxcl_codegen::passes::{self, Binding};
use oxcl_codegen::{c, proof};
use oxcl_runtime::api::Result;

use crate::launch::grid::Grid;
use crate::launch::lowered::{Lowered, refusal};

/// Which variant of a kernel `name::source_with` shows. The default is that of `name::source()`.
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel]
/// fn increment(x: &mut u32) {
///     *x += 1;
/// }
///
/// let checked = increment::source_with(oxcl::SourceOptions::new().overflow_checks(true))?;
/// assert_ne!(checked, increment::source()?);
/// # oxcl::Result::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SourceOptions {
    pub(crate) overflow_checks: bool,
    pub(crate) rank: Option<usize>,
    pub(crate) group_size: Option<Grid>,
}

impl SourceOptions {
    /// The checked, untiled variant with wrapping arithmetic.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether integer overflow panics, as it does in a build with debug assertions.
    pub fn overflow_checks(self, overflow_checks: bool) -> Self {
        Self { overflow_checks, ..self }
    }

    /// The number of axes of the grid. By default it has those that the kernel asks about.
    pub fn axes(self, axes: usize) -> Self {
        Self { rank: Some(axes), ..self }
    }

    /// The group size, for a kernel that gets it from [`Launch::group_size`](crate::Launch::group_size).
    pub fn group_size(self, size: impl Into<Grid>) -> Self {
        Self { group_size: Some(size.into()), ..self }
    }
}

/// The C for a generic device. `lowered` already has the options' rank, group size and overflow checks.
pub(crate) fn preview(lowered: &Lowered, _options: &SourceOptions) -> Result<String> {
    let mut kernel = proof::without_needless_checks(&lowered.kernel);
    passes::bind_grid(&mut kernel, Binding { guard: super::guards(lowered), ..Binding::default() });
    passes::simplify(&mut kernel);
    let source = c::write(&kernel, &c::Options::default()).map_err(|error| refusal(&kernel.name, error))?;
    Ok(source.text)
}
