//! Launches that the caller runs itself, under the same rules for order and panics as any other.

use std::time::Instant;

use smallvec::SmallVec;

use super::Argument;
use crate::order::{Access, Command};
use crate::{Device, Error, Event, Result};

/// Runs `work`, and returns the first panic of it and of the launches that it depends on.
///
/// This is for the host device, and for a launch with nothing to run on any device. Of the arguments only buffers and
/// images matter.
pub fn run_on_host(
    device: &Device,
    name: &str,
    arguments: &[Argument<'_>],
    after: &[Event],
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<()> {
    enqueue_on_host(device, name, arguments, after, work)?.wait()
}

/// As [`run_on_host`], but an [`Error::Panic`] is kept for the next wait or read that depends on the launch.
pub fn enqueue_on_host(
    device: &Device,
    name: &str,
    arguments: &[Argument<'_>],
    after: &[Event],
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<Event> {
    let accesses = accesses(device, arguments)?;
    let mut command = Command::new(device, None, &accesses);
    command.after = after;
    if !device.is_host() {
        return work().and_then(|()| command.done());
    }
    command.await_foreign_events()?;
    let start = Instant::now();
    let panic = match work() {
        Ok(()) => None,
        Err(panic @ Error::Panic(_)) => Some(panic),
        Err(error) => return Err(error),
    };
    let duration = start.elapsed();
    if let Some(tally) = device.recorded_profile().tally(name) {
        tally.add(duration);
    }
    Ok(command.done_on_host(panic, Some(duration)))
}

/// The buffers and images among the arguments, which must be the device's own.
#[inline]
pub(super) fn accesses<'a>(device: &Device, arguments: &[Argument<'a>]) -> Result<SmallVec<[Access<'a>; 8]>> {
    let accesses: SmallVec<[_; 8]> = arguments.iter().filter_map(Argument::access).collect();
    accesses.iter().try_for_each(|access| device.check_owns(access.region.device()))?;
    Ok(accesses)
}
