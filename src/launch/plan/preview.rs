//! A kernel's C, without a device or arguments.

use oxcl_codegen::compile;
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
/// # Ok::<(), oxcl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SourceOptions {
    pub(crate) overflow_checks: bool,
    proved: bool,
    optimized: bool,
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

    /// Whether to drop the checks that a launch of ordinary sizes with long enough slices cannot fail.
    pub fn proved(self, proved: bool) -> Self {
        Self { proved, ..self }
    }

    /// Whether to tile, unroll and widen as a GPU would for a large launch on aligned slices.
    pub fn optimized(self, optimized: bool) -> Self {
        Self { optimized, ..self }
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
pub(crate) fn preview(lowered: &Lowered, options: &SourceOptions) -> Result<String> {
    compile::preview(&lowered.kernel, options.proved, options.optimized)
        .map_err(|error| refusal(&lowered.kernel.name, error))
}
