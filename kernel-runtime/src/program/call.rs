//! Launches of C kernels.

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

use super::argument::PassedList;
use super::kernel::Instance;
use super::{LazyProgram, Passed};
use crate::launch::{Argument, DeviceKernel, Dispatch};
use crate::memory::{Region, Storage, transfer};
use crate::{Error, Event, Kernel, Queue, Result};

/// A size or offset along one, two or three axes: a `usize`, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkSize {
    rank: usize,
    sizes: [usize; 3],
}

impl From<usize> for WorkSize {
    fn from(size: usize) -> Self {
        [size].into()
    }
}

impl<const N: usize> From<[usize; N]> for WorkSize {
    fn from(sizes: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a grid has 1 to 3 axes") };
        Self { rank: N, sizes: std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(0)) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Built(&'a Kernel),
    Lazy(&'a LazyProgram, &'static str),
}

/// A C kernel with its arguments, ready to be launched on a `&Device` or a `&Queue`.
///
/// Exactly the grid runs, with no padding. So a group size must divide it, and without one a driver may run an awkward
/// size, such as a prime, very slowly.
#[must_use = "nothing happens until `run` or `enqueue` is called"]
pub struct Call<'a> {
    callee: Callee<'a>,
    arguments: PassedList<'a>,
    group: Option<WorkSize>,
    offset: Option<WorkSize>,
    after: Vec<Event>,
}

impl<'a> Call<'a> {
    pub(super) fn new(callee: Callee<'a>, arguments: PassedList<'a>) -> Self {
        Self { callee, arguments, group: None, offset: None, after: Vec::new() }
    }

    /// Sets the size of a group. Otherwise it is the kernel's `reqd_work_group_size`, or the driver's choice.
    pub fn group_size(self, size: impl Into<WorkSize>) -> Self {
        Self { group: Some(size.into()), ..self }
    }

    /// Sets the first global id.
    pub fn offset(self, offset: impl Into<WorkSize>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Makes it wait for an event. The earlier operations on its own buffers are waited for anyway.
    pub fn after(mut self, event: &Event) -> Self {
        self.after.push(event.clone());
        self
    }

    /// Runs it and waits.
    pub fn run(self, queue: impl Into<Queue>, grid: impl Into<WorkSize>) -> Result<()> {
        self.launch(&queue.into(), grid.into(), true)?.map_or(Ok(()), |event| event.wait())
    }

    /// Starts it and returns at once. What it writes must be on the device.
    pub fn enqueue(self, queue: impl Into<Queue>, grid: impl Into<WorkSize>) -> Result<Event> {
        Ok(self.launch(&queue.into(), grid.into(), false)?.expect("an enqueued launch has an event"))
    }

    /// Gives the event of what may still be running.
    fn launch(&self, queue: &Queue, grid: WorkSize, waits: bool) -> Result<Option<Event>> {
        let kernel = match self.callee {
            Callee::Built(kernel) => Cow::Borrowed(kernel),
            Callee::Lazy(program, name) => Cow::Owned(program.kernel(queue.device(), name)?),
        };
        let instance = kernel.on(queue.device())?;
        self.check_arguments(instance)?;
        let (group, offset) = self.geometry(&instance.kernel, grid)?;

        let windows = self.open_windows(queue)?;
        let mut arguments: SmallVec<[_; 8]> = self.arguments.iter().map(Passed::argument).collect();
        windows.iter().for_each(|window| arguments[window.index] = window.argument());
        let mut dispatch = Dispatch::new(&arguments, grid.rank, grid.sizes, group);
        (dispatch.offset, dispatch.queue, dispatch.after) = (offset, Some(queue), &self.after);
        // SAFETY: whoever made the call vouched for the kernel.
        let launched = unsafe {
            if waits {
                instance.kernel.run(&dispatch).map(|_| None)
            } else {
                instance.kernel.enqueue(&dispatch).map(Some)
            }
        };
        // An earlier launch's panic does not undo this one.
        let (mut event, panic) = match launched {
            Err(panic @ Error::Panic(_)) => (None, Some(panic)),
            other => (other?, None),
        };
        for window in windows.iter().filter(|window| window.writes) {
            let copied = transfer::copy(queue.lane(), window.range, window.copy())?;
            event = Some(match event {
                Some(kernel) => copied.timed_as(kernel),
                None => copied,
            });
        }
        panic.map_or(Ok(event), Err)
    }

    fn check_arguments(&self, Instance { kernel, parameters }: &Instance) -> Result<()> {
        let (expected, found) = (kernel.info().parameter_count, self.arguments.len());
        if expected != found {
            return Err(kernel.wrong_arguments(format!("it takes {expected}, not {found}")));
        }
        for (index, (parameter, passed)) in parameters.iter().flatten().zip(&self.arguments).enumerate() {
            let wrong = |reason| kernel.wrong_arguments(format!("argument {}: {reason}", index + 1));
            parameter.check(passed.shape).map_err(wrong)?;
        }
        // Some drivers abort the process over this.
        let local =
            self.arguments.iter().map(|passed| if let Argument::Local(bytes) = passed.argument() { bytes } else { 0 });
        let needed = local.fold(kernel.info().local_memory, |sum, bytes| sum.saturating_add(bytes as u64));
        let most = kernel.device().info().local_memory;
        if needed > most {
            return Err(
                kernel.wrong_arguments(format!("it needs {needed} bytes of local memory, and there are {most}"))
            );
        }
        Ok(())
    }

    /// The group size and the offset.
    fn geometry(&self, kernel: &DeviceKernel, grid: WorkSize) -> Result<(Option<[usize; 3]>, [usize; 3])> {
        let refuse = |reason| Err(Error::Grid { kernel: kernel.name().to_owned(), reason });
        for (what, size) in [("group size", self.group), ("offset", self.offset)] {
            if let Some(size) = size.filter(|size| size.rank != grid.rank) {
                return refuse(format!("the grid has {} axes, and the {what} has {}", grid.rank, size.rank));
            }
        }
        let (required, chosen) = (kernel.info().required_group_size, self.group.map(|group| group.sizes));
        if let Some(required) = required {
            let (used, unused) = required.split_at(grid.rank);
            if chosen.is_some_and(|chosen| chosen[..grid.rank] != *used) || unused.iter().any(|&size| size != 1) {
                return refuse(format!("its source requires the group size {required:?}"));
            }
        }
        Ok((chosen.or(required), self.offset.map_or([0; 3], |offset| offset.sizes)))
    }

    fn open_windows(&self, queue: &Queue) -> Result<Vec<Window<'_>>> {
        let accesses =
            self.arguments.iter().enumerate().filter_map(|(index, passed)| Some((index, passed.argument().access()?)));
        let mut windows = Vec::new();
        for (index, access) in accesses.filter(|(_, access)| access.region.offset() != 0) {
            let (range, writes) = (access.region, access.writes);
            self.after.iter().try_for_each(|event| queue.after(event).map(drop))?;
            let window =
                Window { index, range, writes, storage: Storage::allocate(queue.device(), range.bytes(), 1, 1)? };
            transfer::copy(queue.lane(), window.copy(), range)?;
            windows.push(window);
        }
        Ok(windows)
    }
}

/// A copy of a range that does not begin at its buffer's start. A C kernel takes no offset, and a sub-buffer must be
/// aligned and may not be used together with its parent.
struct Window<'a> {
    index: usize,
    range: Region<'a>,
    writes: bool,
    storage: Storage,
}

impl Window<'_> {
    fn copy(&self) -> Region<'_> {
        self.storage.region(self.range.bytes())
    }

    fn argument(&self) -> Argument<'_> {
        if self.writes { Argument::Write(self.copy()) } else { Argument::Read(self.copy()) }
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.callee {
            Callee::Built(kernel) => kernel.name(),
            Callee::Lazy(_, name) => name,
        };
        f.debug_struct("Call").field("kernel", &name).finish_non_exhaustive()
    }
}
