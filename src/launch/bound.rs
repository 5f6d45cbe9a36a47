use std::fmt;

use oxcl_runtime::api::{Event, Result};
use smallvec::SmallVec;

use super::argument::Arguments;
use super::bundle::Packed;
use super::definition::Definition;
use super::grid::Grid;
use super::job::Job;
use super::target::{OneDevice, Target};
use super::{opencl, race, verify};

/// A kernel with its arguments, ready to run. Calling a `#[kernel]` makes one, and so does `compute!`.
///
/// It borrows the arguments until it has run, and a function can return it:
///
/// ```
/// # use oxcl::prelude::*;
/// fn scale(data: &mut [f32], factor: f32) -> oxcl::Launch<'_> {
///     compute!(|i| data[i] *= factor)
/// }
///
/// let mut data = [1.0, 2.0];
/// scale(&mut data, 3.0).run(&Device::best()?, ..)?;
/// assert_eq!(data, [3.0, 6.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
#[must_use = "a launch does nothing until you call `.run(&device, grid)` or `.enqueue(&device, grid)`"]
pub struct Launch<'a> {
    pub(crate) definition: Definition,
    pub(crate) arguments: Arguments<'a>,
    /// What some of the arguments point into.
    pub(crate) packed: Vec<Box<dyn Packed>>,
    pub(crate) group_size: Option<Grid>,
    pub(crate) after: SmallVec<[Event; 2]>,
    /// Why it must not run, if binding the arguments showed that.
    pub(crate) refusal: Option<String>,
}

impl<'a> Launch<'a> {
    #[inline]
    pub(crate) fn new(definition: Definition, arguments: Arguments<'a>) -> Self {
        Self { definition, arguments, packed: Vec::new(), group_size: None, after: SmallVec::new(), refusal: None }
    }

    /// Declares the size of a work-group, as a `usize` or an array, for a kernel that does not declare another.
    ///
    /// Each size is compiled once. Without one, oxcl chooses, and the kernel cannot ask about its group.
    #[inline]
    pub fn group_size(mut self, size: impl Into<Grid>) -> Self {
        self.group_size = Some(size.into());
        self
    }

    /// Starts only once `event` has finished. Work on the same buffers is kept in order without this.
    #[inline]
    pub fn after(mut self, event: &Event) -> Self {
        self.after.push(event.clone());
        self
    }

    /// Runs exactly the work-items of `grid`, and waits for them.
    ///
    /// # Errors
    ///
    /// If the compiler or verification refuses the kernel, the grid or an argument does not fit it, a `race_free` kernel
    /// is not proved so, or the driver fails. If a work-item panics, the error has Rust's message and position; inputs
    /// are then untouched, each output element holds its old value or one that this launch wrote, and the device stays
    /// usable.
    pub fn run(self, target: &impl Target, grid: impl Into<Grid>) -> Result<()> {
        let job = Job::new(&self, grid.into())?;
        race::check(&job)?;
        let outcome = target.run(&job);
        // SAFETY: the launch still borrows its arguments, and has ended.
        self.packed.iter().for_each(|copy| unsafe { copy.write_back() });
        outcome
    }

    /// Starts the work-items of `grid` on a device or one of its queues, and returns at once.
    ///
    /// Slices must be in buffers, which the launch keeps alive. A panic is returned, once, by the next wait, run or read
    /// that depends on a buffer that the kernel wrote. The host device finishes the work before it returns.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), but for panics; and if a slice is in the host's memory.
    pub fn enqueue(self, target: &impl OneDevice, grid: impl Into<Grid>) -> Result<Event> {
        let (device, queue) = target.place();
        let job = Job::new(&self, grid.into())?;
        job.check_buffers_only()?;
        race::check(&job)?;
        verify::enqueue(&job, device, queue)
    }

    /// The OpenCL C that [`run`](Self::run) would run now, with these arguments.
    ///
    /// The host device runs Rust, so for it this is the checked, untiled variant.
    ///
    /// # Errors
    ///
    /// If the kernel is refused or does not build, or the grid or an argument does not fit it.
    pub fn source_for(&self, target: &impl OneDevice, grid: impl Into<Grid>) -> Result<String> {
        opencl::source(&Job::new(self, grid.into())?, target.place().0)
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("kernel", &self.definition.declaration.name).finish_non_exhaustive()
    }
}

/// Stands for a `compute!` with an error, so that the code around it still type-checks.
pub fn refused() -> Launch<'static> {
    unreachable!("the program did not compile")
}
