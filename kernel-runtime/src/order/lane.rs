//! An in-order queue that knows how far it has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use opencl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START};

use crate::Result;
use crate::driver::{EventHandle, QueueHandle};

pub(crate) struct Lane {
    pub queue: QueueHandle,
    /// Whether its events have times.
    pub profiles: bool,
    /// No other lane has had it.
    pub(super) id: u64,
    /// The number of the last command, which is in the driver's queue. It grows under the timeline's lock.
    submitted: AtomicU64,
    /// Commands up to this number are known to have run.
    completed: AtomicU64,
}

impl Lane {
    pub fn new(queue: QueueHandle, profiles: bool) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { queue, profiles, id, submitted: 0.into(), completed: 0.into() })
    }

    /// The point after everything that has been submitted.
    pub(super) fn end(&self) -> Point {
        Point { number: self.submitted.load(Ordering::Acquire), event: None }
    }

    /// Numbers a command that has just been enqueued.
    pub(super) fn advance(&self) -> u64 {
        self.submitted.fetch_add(1, Ordering::AcqRel) + 1
    }

    pub(super) fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    pub(super) fn has_run(&self, point: &Point) -> bool {
        point.number <= self.completed()
    }

    pub(super) fn note_run(&self, point: &Point) {
        self.completed.fetch_max(point.number, Ordering::AcqRel);
    }

    pub fn finish(&self) -> Result<()> {
        let end = self.end();
        self.queue.finish().map(|()| self.note_run(&end))
    }

    pub(super) fn wait(&self, point: &Point) -> Result<()> {
        match &point.event {
            _ if self.has_run(point) => Ok(()),
            Some(event) => event.wait().map(|()| self.note_run(point)),
            None => self.finish(),
        }
    }

    /// An event that is complete no sooner than `point`, and which other queues can wait for.
    pub(super) fn event(&self, point: &Point) -> Result<Arc<EventHandle>> {
        let event = point.event.clone().map_or_else(|| self.queue.marker().map(Arc::new), Ok)?;
        self.queue.flush().map(|()| event)
    }
}

/// A command on some lane. The default is the start, which has always run.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub number: u64,
    pub event: Option<Arc<EventHandle>>,
}

/// A command and its lane.
#[derive(Clone)]
pub(super) struct Stamp {
    pub lane: Arc<Lane>,
    pub point: Point,
}

/// The first and last of the driver's commands that make up an operation, on a lane that profiles.
#[derive(Clone)]
pub(super) struct Span(pub Arc<EventHandle>, pub Arc<EventHandle>);

impl Span {
    /// How long the commands took, once they have run.
    pub fn duration(&self) -> Result<Duration> {
        let (start, end) = (self.0.time(CL_PROFILING_COMMAND_START)?, self.1.time(CL_PROFILING_COMMAND_END)?);
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}
