//! Compares what the compiler made of a kernel with what rustc made of it, as `OXCL_VERIFY` asks.
//!
//! A macro cannot see an item that is not marked, but rustc's function is in the same binary. `first` runs a few
//! work-items of a kernel's first launch through both that function and the IR's interpreter, on `copies` of the
//! arguments. `whole` runs all of a launch through the function, and compares what the device wrote.
//!
//! A refusal must never be false. So whatever cannot be run within the limits is skipped, and a difference counts only
//! once `judge` has failed to explain it by something that Rust or OpenCL leaves open.

mod copies;
mod difference;
mod first;
mod interpreted;
mod judge;
mod made_up;
mod native;
mod report;
mod sample;
#[cfg(test)]
mod tests;
mod whole;

use std::ops::Range;
use std::time::Duration;

use oxcl_runtime::api::{Device, DeviceKind, Event, Queue, Result};
use oxcl_runtime::launch::{Verification, inspect, wanted_verification};

use super::argument::Data;
use super::job::Job;
use super::target::{enqueue_unverified, run_unverified};
use super::{host, opencl};
pub(crate) use copies::{frozen, on_host};
pub(crate) use first::Verdict;
pub(crate) use report::panic_of;
use whole::Snapshot;
pub use whole::interpret;

/// How long `enqueue` waits for earlier work, such as the upload of its arguments, under `first` and under `all`. That
/// work may itself be waiting for the caller.
const FIRST_PATIENCE: Duration = Duration::from_millis(8);
const ALL_PATIENCE: Duration = Duration::from_millis(250);

/// How long `first` waits for a few bytes from a device that another queue keeps busy.
const READ_PATIENCE: Duration = Duration::from_millis(15);

/// Gives whole elements of an argument that is not in the host's memory, by its number and their bytes, if it can.
pub(crate) type Reader<'a> = &'a dyn Fn(usize, Range<usize>) -> Option<Vec<u8>>;

#[inline]
fn wanted(job: &Job<'_>) -> Result<Verification> {
    let usual = if job.definition.declaration.overflow_checks { Verification::First } else { Verification::Off };
    Ok(match wanted_verification()?.unwrap_or(usual) {
        _ if job.lowered.kernel.has_open_order => Verification::Off,
        // rustc's function cannot be run: see `host::interpreted`.
        _ if job.lowered.kernel.holds_references => Verification::Off,
        Verification::First if job.lowered.verdict.has_passed() => Verification::Off,
        wanted => wanted,
    })
}

/// Runs a job on one device, and waits for it.
#[inline]
pub(crate) fn run(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<()> {
    let snapshot = match wanted(job)? {
        Verification::Off => return run_unverified(job, device, queue),
        wanted => before(job, device, queue, wanted, None)?,
    };
    let result = run_unverified(job, device, queue);
    if let Some(snapshot) = snapshot {
        snapshot.compare(job, result.as_ref().err(), &reader(job, Duration::MAX))?;
    }
    result
}

/// Starts a job on one device. Under `all` this waits for it, but leaves its panic to whoever depends on it.
#[inline]
pub(crate) fn enqueue(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<Event> {
    let snapshot = match wanted(job)? {
        Verification::Off => None,
        Verification::First => before(job, device, queue, Verification::First, Some(FIRST_PATIENCE))?,
        Verification::All => before(job, device, queue, Verification::All, Some(ALL_PATIENCE))?,
    };
    let event = enqueue_unverified(job, device, queue)?;
    if let Some(snapshot) = snapshot {
        snapshot.compare(job, inspect::peek_panic(&event)?.as_ref(), &reader(job, Duration::MAX))?;
    }
    Ok(event)
}

/// Verifies a job before it is split. `devices` has all of the group, unless some are in other processes.
pub(crate) fn before_split(job: &Job<'_>, devices: Option<&[Device]>, read: Reader<'_>) -> Result<Option<Snapshot>> {
    let wanted = wanted(job)?;
    if wanted != Verification::Off {
        job.lowered.verdict.reach(job, read)?;
    }
    Ok(devices.filter(|_| wanted == Verification::All).and_then(|devices| Snapshot::take(job, devices, read)))
}

/// Verifies a job on one device. It waits for the job's arguments for as long as `patience`, or else as the job would.
#[cold]
fn before(
    job: &Job<'_>,
    device: &Device,
    queue: Option<&Queue>,
    wanted: Verification,
    patience: Option<Duration>,
) -> Result<Option<Snapshot>> {
    job.check_device(device)?;
    let (regions, whole) = (host::regions(job), wanted == Verification::All && device.kind() != DeviceKind::Host);
    if job.grid.count() == 0 || (regions.is_empty() && !whole) {
        return job.lowered.verdict.reach(job, &|_, _| None).map(|()| None);
    }
    let earlier = inspect::prerequisites(device, queue, &regions, job.after)?;
    if !earlier.is_complete()? {
        // The build would have overlapped that work. Its errors come again at the launch.
        _ = opencl::build(job, device);
        if let Some(patience) = patience
            && !inspect::completes_within(&earlier, patience)?
        {
            if whole {
                log::warn!("a launch of kernel `{}` is not verified, since earlier work is still waiting", job.name());
            }
            return job.lowered.verdict.reach(job, &|_, _| None).map(|()| None);
        }
    }
    // After a panic, the launch gives that and not a result of its own.
    let follows_panic = inspect::peek_panic(&earlier)?.is_some();
    job.lowered.verdict.reach(job, &reader(job, READ_PATIENCE))?;
    let devices = std::slice::from_ref(device);
    Ok((whole && !follows_panic).then(|| Snapshot::take(job, devices, &reader(job, Duration::MAX))).flatten())
}

/// Reads the buffers and images of a job, which nothing is writing.
fn reader<'a>(job: &'a Job<'_>, patience: Duration) -> impl Fn(usize, Range<usize>) -> Option<Vec<u8>> + 'a {
    move |argument, bytes| {
        let argument = &job.arguments[argument];
        let (region, row) = match argument.data {
            Data::Buffer { region, .. } => (region, None),
            Data::Image { region, size: [width, _], .. } => (region, Some([width, width * argument.element_bytes])),
            _ => return None,
        };
        inspect::peek(region, bytes, row, patience).ok().flatten()
    }
}
