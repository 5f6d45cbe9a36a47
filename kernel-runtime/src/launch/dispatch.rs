//! Runs a built kernel.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use opencl3::error_codes::CL_INVALID_WORK_GROUP_SIZE;
use smallvec::SmallVec;

use super::host::accesses;
use super::kernel::Binder;
use super::{Argument, DeviceKernel, HostData, PRINT_WORDS, Scalar};
use crate::driver::{Raw, call, is_out_of_memory};
use crate::memory::{Storage, transfer};
use crate::order::{Access, Command, Lane, Submission, Turn};
use crate::{Error, Event, Queue, Result};

/// One launch of a [`DeviceKernel`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// The arguments, in C's order.
    pub arguments: &'a [Argument<'a>],
    /// How many axes the grid has. Entries beyond that are ignored.
    pub rank: usize,
    /// The first global id.
    pub offset: [usize; 3],
    /// The size of the grid. If that is empty, nothing runs.
    pub global: [usize; 3],
    /// The size of a group, unless the driver is to choose.
    pub group: Option<[usize; 3]>,
    /// The queue, unless it is the default one.
    pub queue: Option<&'a Queue>,
    /// What it waits for, besides the earlier operations on its buffers.
    pub after: &'a [Event],
    /// Whether the kernel's time on the device is wanted. Asking costs several microseconds.
    pub timed: bool,
}

impl<'a> Dispatch<'a> {
    /// A launch on the default queue, with no offset, that waits for nothing and is not timed.
    #[inline]
    pub fn new(arguments: &'a [Argument<'a>], rank: usize, global: [usize; 3], group: Option<[usize; 3]>) -> Self {
        Self { arguments, rank, offset: [0; 3], global, group, queue: None, after: &[], timed: false }
    }

    fn is_empty(&self) -> bool {
        self.global.iter().take(self.rank).any(|&size| size == 0)
    }

    fn lane(&self) -> Option<&'a Arc<Lane>> {
        self.queue.and_then(Queue::lane)
    }

    fn host_data(&self) -> impl Iterator<Item = &'a HostData<'a>> {
        self.arguments.iter().filter_map(|argument| if let Argument::Host(data) = argument { Some(data) } else { None })
    }
}

impl DeviceKernel {
    /// Launches the kernel and waits. Host outputs come back only if it, and all that it depends on, succeeded.
    ///
    /// Returns the kernel's time, if that was asked for and anything ran.
    ///
    /// # Safety
    ///
    /// The arguments suit the C parameters. The kernel touches only their regions, writes only those of
    /// [`Argument::Write`] and host outputs, leaves valid values there, and writes all of an output that is not uploaded.
    pub unsafe fn run(&self, dispatch: &Dispatch<'_>) -> Result<Option<Duration>> {
        // SAFETY: the caller's promise.
        let (event, stand_ins) = unsafe { self.start(dispatch, true)? };
        let mut outputs = dispatch.host_data().zip(&stand_ins).filter(|(data, _)| data.downloads).peekable();
        // A download waits by itself, so one wait is saved where there can be no panic.
        if outputs.peek().is_none() || event.may_fail() {
            event.wait()?;
        }
        for (data, storage) in outputs {
            // SAFETY: the data is borrowed exclusively, and the stand-in has its size.
            unsafe { transfer::read(dispatch.lane(), storage.region(data.bytes), data.pointer)? };
        }
        if !stand_ins.is_empty() {
            event.complete()?;
        }
        if dispatch.timed { event.duration() } else { Ok(None) }
    }

    /// Launches the kernel and returns at once. Host inputs are copied first, and host outputs are refused.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    pub unsafe fn enqueue(&self, dispatch: &Dispatch<'_>) -> Result<Event> {
        if dispatch.host_data().any(|data| data.downloads) {
            return Err(self.wrong_arguments("`enqueue` cannot write host memory; use a `Buffer`, or `run`"));
        }
        // SAFETY: the caller's promise.
        unsafe { self.start(dispatch, false).map(|(event, _)| event) }
    }

    /// Enqueues the launch, and gives the buffers that stand in for its host data.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn start(&self, dispatch: &Dispatch<'_>, may_wait: bool) -> Result<(Event, Vec<Storage>)> {
        let device = self.device();
        if dispatch.queue.is_some_and(|queue| queue.device() != device) {
            return Err(
                self.wrong_arguments(format!("it was built for `{}`, and the queue is another's", device.name()))
            );
        }
        let on_device = accesses(device, dispatch.arguments)?;
        self.check_grid(dispatch)?;
        let stand_ins = if dispatch.is_empty() { Vec::new() } else { self.upload(dispatch, may_wait)? };
        let mut accesses: SmallVec<[Access<'_>; 8]> = on_device;
        let on_host = dispatch.host_data().zip(&stand_ins);
        accesses.extend(
            on_host.map(|(data, storage)| Access { region: storage.region(data.bytes), writes: data.downloads }),
        );

        let shape = (dispatch.offset, dispatch.global, dispatch.group);
        let turn = self.0.turns.as_ref().map(|turns| Turn { turns, shape });
        let mut command = Command::new(device, dispatch.lane(), &accesses);
        command.after = dispatch.after;
        let event = if dispatch.is_empty() {
            command.done()
        } else {
            command.timed = dispatch.timed;
            command.turn = turn.as_ref();
            command.submit(|submission| {
                let mut binder = self.binder();
                self.bind(&mut binder, submission, dispatch.arguments, &stand_ins)?;
                // SAFETY: every argument is set and stays so under the binder's lock; the caller vouches for the rest.
                unsafe { self.enqueue_bound(submission, dispatch) }
            })
        };
        drop(accesses);
        Ok((event?, stand_ins))
    }

    fn upload(&self, dispatch: &Dispatch<'_>, may_wait: bool) -> Result<Vec<Storage>> {
        let upload = |data: &HostData<'_>| {
            let storage = Storage::allocate(self.device(), data.bytes, 1, 1)?;
            let (lane, region) = (dispatch.lane(), storage.region(data.bytes));
            // SAFETY: the data is borrowed, and the new storage has its size.
            unsafe {
                match (data.uploads, may_wait) {
                    (true, true) => transfer::write(lane, region, data.pointer)?,
                    (true, false) => drop(transfer::write_later(lane, region, data.pointer)?),
                    (false, _) => {}
                }
            }
            Ok(storage)
        };
        dispatch.host_data().map(upload).collect()
    }

    fn bind(
        &self,
        binder: &mut Binder<'_>,
        submission: &mut Submission<'_>,
        arguments: &[Argument<'_>],
        stand_ins: &[Storage],
    ) -> Result<()> {
        let reporter = || self.0.reporter.as_ref().ok_or_else(|| self.wrong_arguments("it was built with no reporter"));
        let no_room_for = |words: usize| move |error| self.device().failed_allocation(words * 8, error);
        let mut stand_ins = stand_ins.iter().map(Storage::allocation);
        for argument in arguments {
            match argument {
                Argument::Scalar(scalar) => binder.scalar(scalar)?,
                // SAFETY: the value is borrowed.
                Argument::Bytes(value) => unsafe { binder.bytes(value.len, value.pointer)? },
                Argument::Read(region) | Argument::Write(region) => binder.memory(region.storage.allocation())?,
                Argument::Host(_) => binder.memory(stand_ins.next().expect("each host argument has a stand-in"))?,
                Argument::Local(bytes) => binder.local(*bytes)?,
                Argument::Sampler(sampler) => {
                    let raw = sampler.raw(self.device())?;
                    // SAFETY: the handle is readable, and its session keeps the sampler.
                    unsafe { binder.bytes(size_of::<Raw>(), (&raw const raw).cast())? }
                }
                Argument::Fault { words } => {
                    let slot = submission.fault_slot(*words, reporter()?);
                    let (records, alarms, at) = slot.map_err(no_room_for(*words))?.arguments();
                    binder.memory(records)?;
                    binder.memory(alarms)?;
                    binder.scalar(&Scalar::new(&at.to_ne_bytes()))?;
                }
                Argument::Print => {
                    binder.memory(submission.print_buffer(reporter()?).map_err(no_room_for(PRINT_WORDS as usize))?)?
                }
            }
        }
        binder.finish()
    }

    /// # Safety
    ///
    /// The arguments are set, and the promise of [`run`](Self::run) holds for them.
    unsafe fn enqueue_bound(&self, submission: &mut Submission<'_>, dispatch: &Dispatch<'_>) -> Result<()> {
        let offset = if dispatch.offset == [0; 3] { ptr::null() } else { dispatch.offset.as_ptr() };
        let group = dispatch.group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        let (kernel, rank, global) = (self.raw(), dispatch.rank as u32, dispatch.global.as_ptr());
        // SAFETY: the caller's promise; each array has three entries, and the rank is at most that.
        let launch = |queue, event| unsafe {
            call!(clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, group, 0, ptr::null(), event))
        };
        // SAFETY: the call gives an event where it is asked for one.
        unsafe {
            match submission.enqueue(launch) {
                // The driver itself needs memory for a kernel's private arrays.
                Err(error) if is_out_of_memory(&error) => {
                    submission.session.release_cached_memory();
                    submission.enqueue(launch)?;
                }
                Err(error @ Error::Driver { code: CL_INVALID_WORK_GROUP_SIZE, .. }) => {
                    let reason = format!("its groups can have {} work-items ({error})", self.info().max_group_size);
                    return Err(Error::Grid { kernel: self.name().to_owned(), reason });
                }
                other => other?,
            }
        }
        if let Some(tally) = &self.0.tally {
            submission.profile(tally);
        }
        Ok(())
    }

    /// Says what is wrong with a grid, where the driver would give a bare code or crash.
    fn check_grid(&self, dispatch: &Dispatch<'_>) -> Result<()> {
        let refuse = |reason: String| Err(Error::Grid { kernel: self.name().to_owned(), reason });
        let rank = dispatch.rank;
        if !(1..=3).contains(&rank) {
            return refuse(format!("a grid has 1 to 3 axes, not {rank}"));
        }
        let (global, offset) = (&dispatch.global[..rank], &dispatch.offset[..rank]);
        let ends = global.iter().zip(offset).all(|(size, first)| size.checked_add(*first).is_some());
        if !dispatch.is_empty() && (!ends || product(global).is_none_or(|items| items > isize::MAX as usize)) {
            return refuse(format!("{global:?} has too many work-items"));
        }
        let Some(group) = dispatch.group.as_ref().map(|group| &group[..rank]) else { return Ok(()) };
        let device = self.device().info();
        if group.contains(&0) {
            return refuse(format!("the group size {group:?} is empty"));
        }
        if product(group).is_none_or(|items| items > device.max_group_size)
            || group.iter().zip(device.max_work_item_sizes).any(|(&size, most)| size > most)
        {
            let (name, most, each) = (&device.name, device.max_group_size, device.max_work_item_sizes);
            return refuse(format!(
                "the group size is {group:?}, but `{name}` allows {most} in all and {each:?} per axis"
            ));
        }
        if global.iter().zip(group).any(|(size, group)| size % group != 0) {
            return refuse(format!(
                "the group size {group:?} does not divide {global:?}; pad it with `next_multiple_of`"
            ));
        }
        Ok(())
    }
}

fn product(sizes: &[usize]) -> Option<usize> {
    sizes.iter().try_fold(1usize, |product, &size| product.checked_mul(size))
}
