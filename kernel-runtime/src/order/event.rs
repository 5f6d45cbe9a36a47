//! The handle to an enqueued operation.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::lane::{Lane, Point, Span, Stamp};
use super::outcome::Outcome;
use super::timeline::Timeline;
use crate::driver::EventHandle;
use crate::{Device, Error, Result};

/// A launch or transfer that has been enqueued.
///
/// It borrows nothing, and dropping it neither waits nor cancels. A panic in the launch is returned once, by the next
/// [`wait`](Self::wait), `run` or read that depends on it.
#[derive(Clone)]
pub struct Event {
    pub(super) device: Device,
    /// `None` if it was over when this was made.
    pub(super) stamp: Option<Stamp>,
    pub(super) outcome: Option<Arc<Outcome>>,
    timing: Option<Timing>,
    /// An application's own event, which this stands for.
    pub(super) imported: Option<Arc<EventHandle>>,
    /// The driver's event, for a command that had none until it was asked for.
    marker: OnceLock<Arc<EventHandle>>,
}

#[derive(Clone)]
pub(super) enum Timing {
    Host(Duration),
    Device(Span),
}

impl Event {
    pub(super) fn new(
        device: &Device,
        stamp: Option<Stamp>,
        outcome: Option<Arc<Outcome>>,
        timing: Option<Timing>,
    ) -> Self {
        Self { device: device.clone(), stamp, outcome, timing, imported: None, marker: OnceLock::new() }
    }

    pub(crate) fn imported(device: &Device, handle: EventHandle) -> Self {
        Self { imported: Some(Arc::new(handle)), ..Self::new(device, None, None, None) }
    }

    /// This event, with the duration of an earlier one that is the operation's main part.
    pub(crate) fn timed_as(self, main: Self) -> Self {
        Self { timing: main.timing, ..self }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits until it has run. Returns its panic, or the first in a launch that it depends on, unless that has been
    /// returned before.
    ///
    /// On a device with only its default queue this also waits for what was enqueued later.
    pub fn wait(&self) -> Result<()> {
        self.complete()?;
        self.outcome.as_ref().map_or(Ok(()), |outcome| outcome.report())
    }

    /// Whether it has run. This never waits, and never returns a kernel's panic.
    pub fn is_complete(&self) -> Result<bool> {
        let Some(Stamp { lane, point }) = &self.stamp else {
            return self.imported.as_ref().map_or(Ok(true), |event| event.is_complete());
        };
        if !lane.has_run(point) && self.handle()?.is_complete()? {
            lane.note_run(point);
        }
        Ok(lane.has_run(point))
    }

    /// Waits until it has run, and tells how long the device took. A kernel's panic is left for [`wait`](Self::wait).
    ///
    /// Operations on a queue from [`Device::new_queue`] have times, as do launches on the host. Those on the default
    /// queue have none unless `OXCL_PROFILE` is set, since taking them slows every launch.
    pub fn duration(&self) -> Result<Option<Duration>> {
        // The tuner asks about finished launches with its lock held, and so must not print.
        if !self.stamp.as_ref().is_some_and(|stamp| stamp.lane.has_run(&stamp.point)) {
            self.complete()?;
        }
        match &self.timing {
            Some(Timing::Device(span)) => span.duration().map(Some),
            Some(Timing::Host(duration)) => Ok(Some(*duration)),
            None => Ok(None),
        }
    }

    /// Waits until it has run and its outcome is settled.
    pub(crate) fn complete(&self) -> Result<()> {
        let (Some(Stamp { lane, point }), Some(session)) = (&self.stamp, self.device.session()?) else {
            return self.imported.as_ref().map_or(Ok(()), |event| event.wait());
        };
        lane.wait(point)?;
        Timeline::conclude(&session.timeline, lane, self.outcome.as_slice());
        Ok(())
    }

    /// The panic that a wait would return, once it is complete.
    pub(crate) fn open_panic(&self) -> Option<Error> {
        self.outcome.as_ref()?.peek()
    }

    /// Whether a wait could return a panic.
    pub(crate) fn may_fail(&self) -> bool {
        self.outcome.is_some()
    }

    /// An event of the driver's that is complete no sooner than this.
    pub(crate) fn handle(&self) -> Result<&EventHandle> {
        if let Some(event) = self.imported.as_ref().or(self.marker.get()) {
            return Ok(event);
        }
        let event = match &self.stamp {
            Some(Stamp { lane, point }) => lane.event(point)?,
            None => Lane::event(&self.device.driver("an OpenCL event")?.main, &Point::default())?,
        };
        Ok(self.marker.get_or_init(|| event))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device.name()).finish_non_exhaustive()
    }
}
