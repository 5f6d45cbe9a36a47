//! A kernel's C, without a device or arguments.

use oxcl_codegen::analysis::launch::{Assumptions, Numbers};
use oxcl_codegen::ir::InputSource;
use oxcl_codegen::opencl;
use oxcl_codegen::proof::{self, Prover};
use oxcl_codegen::schedule::Binding;
use oxcl_codegen::schedule::{self, Profile};
use oxcl_codegen::simplify::simplify;
use oxcl_runtime::api::Result;

use super::model::Model;
use super::versions::guards;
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

/// A large launch, in which every size is round.
struct Typical {
    side: u64,
}

impl Numbers for Typical {
    fn input(&self, source: InputSource) -> u64 {
        match source {
            InputSource::Len(_) => 1 << 26,
            InputSource::GridStart(_) => 0,
            InputSource::Field { stored, .. } => 256.min(stored.scalar.max_value() / 2 + 1) as u64,
            _ => self.side,
        }
    }

    fn offset(&self, _: usize) -> u64 {
        0
    }
}

/// The C for a generic device. `lowered` already has the options' rank, group size and overflow checks.
pub(crate) fn preview(lowered: &Lowered, options: &SourceOptions) -> Result<String> {
    let mut kernel = match options.proved {
        true => (*Prover::new((*lowered.kernel).clone(), proof::Options { narrow: true }).typical().kernel).clone(),
        false => proof::without_needless_checks(&lowered.kernel),
    };
    let binding = Binding { guard: guards(lowered), split: false, narrow: options.proved };
    if options.optimized {
        schedule::prepare(&mut kernel);
        let launch = Typical { side: 1 << (24 / kernel.rank) };
        let extent = std::array::from_fn(|axis| if axis < kernel.rank.into() { launch.side as usize } else { 1 });
        let first = Model::TYPICAL.candidates(&kernel, &Profile::of(&kernel, &launch), extent).choices[0];
        kernel = schedule::apply(&kernel, first.schedule, binding, &mut Assumptions::new(&launch));
    } else {
        schedule::bind_grid(&mut kernel, binding);
        simplify(&mut kernel);
    }
    let source = opencl::write(&kernel, &opencl::Options::default()).map_err(|error| refusal(&kernel.name, error))?;
    Ok(source.text)
}
