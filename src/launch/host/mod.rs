//! The host device, which calls the function that rustc compiled once for each work-item.
//!
//! Work-items run on several threads unless they share a `&mut` or print. Those that wait for their group are
//! coroutines of one thread.

mod frame;
mod group;
mod interpreted;
mod panic;
pub(super) mod stack;

use std::error::Error as _;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};

use corosensei::stack::DefaultStack;
use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::{Device, DeviceKind, Event, Result};
use oxcl_runtime::launch::{enqueue_on_host, run_on_host};
use rayon::prelude::*;

use super::definition::Definition;
use super::job::Job;
use super::opencl::{RuntimeArguments, region};
use crate::builtins::work_item::{Geometry, Running};
pub use frame::Frame;
pub(crate) use frame::Unpacked;
pub(crate) use panic::expect_panic;

/// Each thread takes this many shares of a grid, so that uneven work evens out.
const SHARES_PER_THREAD: usize = 16;

/// The stack that a new thread gets.
const THREAD_STACK_BYTES: usize = 2 << 20;

/// How much of the caller's stack, or of one of rayon's, a kernel's data may take.
const THREAD_ROOM_BYTES: usize = 256 << 10;

/// The most bytes of stacks at one time, which keeps well within the memory mappings that a process may have.
const MAX_STACK_BYTES: u64 = 16 << 30;

/// Whether the job needs no driver: it is for the host device, or has no work-items.
pub(crate) fn takes(job: &Job<'_>, device: &Device) -> bool {
    device.kind() == DeviceKind::Host || job.extent().contains(&0)
}

pub(crate) fn run(job: &Job<'_>, device: &Device) -> Result<()> {
    job.check_device(device)?;
    run_on_host(device, job.lowered.label, &regions(job), job.after, &mut || execute(job))
}

pub(crate) fn enqueue(job: &Job<'_>, device: &Device) -> Result<Event> {
    job.check_device(device)?;
    enqueue_on_host(device, job.lowered.label, &regions(job), job.after, &mut || execute(job))
}

pub(crate) fn regions<'a>(job: &Job<'a>) -> RuntimeArguments<'a> {
    job.arguments.iter().filter_map(region).collect()
}

/// The runtime has checked that the job's buffers are the host's.
fn execute(job: &Job<'_>) -> Result<()> {
    if job.extent().contains(&0) {
        return Ok(());
    }
    if job.lowered.kernel.holds_references {
        return interpreted::execute(job);
    }
    let shares_mutably = |parameter| {
        matches!(
            parameter,
            &Parameter::MutSlice(_) | &Parameter::View { written: true, .. } | &Parameter::Image { written: true, .. }
        )
    };
    // The caller may hold the lock of a stream, for which another thread would wait for ever.
    let prints = !job.lowered.streams.is_empty();
    let threads = if prints || job.lowered.parameters.iter().any(shares_mutably) { 1 } else { thread_count() };
    // SAFETY: the job borrows its own arguments, and several threads share no `&mut`.
    unsafe { Run::new(job, job.arguments.iter().map(Unpacked::new).collect()).on_threads(threads) }
}

/// Rayon panics when it is used after the system has refused it threads, so its pool is started here.
fn thread_count() -> usize {
    static HAS_POOL: LazyLock<bool> = LazyLock::new(|| {
        // An error without a source says that the pool has been started before.
        rayon::ThreadPoolBuilder::new().build_global().err().is_none_or(|error| error.source().is_none())
    });
    if rayon::current_thread_index().is_some() || *HAS_POOL { rayon::current_num_threads() } else { 1 }
}

/// Work-items and their arguments, as the host's threads share them.
pub(crate) struct Run {
    /// Which work-items: at least one, in whole groups if those cooperate.
    pub ids: [Range<usize>; 3],
    /// The size of a stack that is made for a work-item, before `data_bytes` is added.
    pub stack_bytes: usize,
    /// The most `data_bytes` that the running thread's own stack is trusted with.
    pub thread_room_bytes: usize,
    data_bytes: usize,
    definition: Definition,
    arguments: Vec<Unpacked>,
    geometry: Geometry,
    cooperative: bool,
    /// The stacks of groups that have ended, which take longer to make and free than most groups take to run.
    stacks: Mutex<Vec<Vec<DefaultStack>>>,
}

/// Runs `0..count` in parallel, and gives the first error in that order, so that a panic is the same in every run.
fn in_shares(count: usize, shares: usize, run: &(dyn Fn(Range<usize>) -> Result<()> + Sync)) -> Result<()> {
    if shares.min(count) <= 1 {
        return run(0..count);
    }
    let size = count.div_ceil(shares);
    let run_share = |share: usize| run(share * size..count.min((share + 1) * size)).err();
    let failure = (0..count.div_ceil(size)).into_par_iter().with_max_len(1).find_map_first(run_share);
    failure.map_or(Ok(()), Err)
}

impl Run {
    pub fn new(job: &Job<'_>, arguments: Vec<Unpacked>) -> Self {
        Self {
            ids: std::array::from_fn(|axis| job.range(axis)),
            stack_bytes: THREAD_STACK_BYTES,
            thread_room_bytes: THREAD_ROOM_BYTES,
            data_bytes: job.lowered.host_data_bytes,
            definition: *job.definition,
            arguments,
            geometry: Geometry { size: job.grid.size, group: job.group_size().unwrap_or([1; 3]) },
            cooperative: job.lowered.cooperative,
            stacks: Mutex::default(),
        }
    }

    /// # Safety
    ///
    /// The arguments hold valid elements of the job's types wherever these work-items can reach, and nothing else uses
    /// the mutable ones. With more than one thread, the kernel has no `&mut` that work-items share.
    pub unsafe fn on_threads(&self, threads: usize) -> Result<()> {
        panic::keep_quiet_in_kernels();
        let count: usize = self.ids.iter().map(Range::len).product();
        if self.cooperative {
            let members: usize = self.geometry.group.iter().product();
            let shares = threads.min((MAX_STACK_BYTES / self.bytes_of_a_stack() as u64) as usize / members);
            in_shares(count / members, shares, &|groups| self.groups(groups))
        } else {
            let shares = if threads == 1 { 1 } else { threads * SHARES_PER_THREAD };
            in_shares(count, shares, &|items| match self.outgrows_thread() {
                true => self.with_stacks(1, |stacks| corosensei::on_stack(&mut stacks[0], || self.items(items))),
                false => self.items(items),
            })
        }
    }

    /// Runs work-items that never wait, by their numbers in row order.
    fn items(&self, items: Range<usize>) -> Result<()> {
        let running = Running::enter(self.geometry);
        let (work_item, [width, height, _]) = (self.definition.work_item, self.geometry.size);
        let [xs, ys, zs] = &self.ids;
        panic::catch(&self.definition.declaration, || {
            let [x, y, z] = position(items.start, [xs.len(), ys.len(), zs.len()]);
            let [mut x, mut y, mut z] = [xs.start + x, ys.start + y, zs.start + z];
            for _ in items {
                running.switch_to([x, y, z]);
                work_item(&Frame::new(&self.arguments, (z * height + y) * width + x, None));
                (x, y, z) = match (x + 1 < xs.end, y + 1 < ys.end) {
                    (true, _) => (x + 1, y, z),
                    (false, true) => (xs.start, y + 1, z),
                    (false, false) => (xs.start, ys.start, z + 1),
                };
            }
        })
    }
}

/// The position of the element with this number, in row order.
fn position(number: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [number % width, number / width % height, number / width / height]
}
