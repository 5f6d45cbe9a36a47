//! Puts one operation in its place among the others.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use super::event::Timing;
use super::faults::FaultSlot;
use super::lane::{Lane, Point, Span, Stamp};
use super::outcome::{Causes, Outcome, add_cause};
use super::spool::Author;
use super::timeline::{Backlog, Duties, Pending, Reporter, Timeline};
use super::turns::Turn;
use crate::device::Session;
use crate::driver::{EventHandle, Raw};
use crate::launch::PRINT_WORDS;
use crate::memory::transfer::Staged;
use crate::memory::{Allocation, Region};
use crate::profile::Tally;
use crate::{Device, Error, Event, Result, lock};

/// Bytes that an operation reads, and perhaps writes.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub region: Region<'a>,
    pub writes: bool,
}

impl<'a> Access<'a> {
    pub fn read(region: Region<'a>) -> Self {
        Self { region, writes: false }
    }

    pub fn write(region: Region<'a>) -> Self {
        Self { region, writes: true }
    }
}

/// An operation, as far as its order goes. Its regions belong to its device.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a> {
    device: &'a Device,
    /// `None` for the default queue, and on the host.
    lane: Option<&'a Arc<Lane>>,
    accesses: &'a [Access<'a>],
    /// What it waits for, besides the earlier operations on its regions.
    pub after: &'a [Event],
    /// Whether its event must have a duration.
    pub timed: bool,
    /// Its place among the launches of its kernel, where those must take turns.
    pub turn: Option<&'a Turn<'a>>,
}

impl<'a> Command<'a> {
    pub fn new(device: &'a Device, lane: Option<&'a Arc<Lane>>, accesses: &'a [Access<'a>]) -> Self {
        Self { device, lane, accesses, after: &[], timed: false, turn: None }
    }

    /// Waits for the events of other devices, which a driver cannot do across contexts.
    pub fn await_foreign_events(&self) -> Result<()> {
        self.after.iter().filter(|event| event.device != *self.device).try_for_each(Event::complete)
    }

    fn causes(&self) -> Causes {
        let mut causes = Causes::new();
        for access in self.accesses {
            lock(&access.region.storage.history).causes(access.region.range(), &mut causes);
        }
        self.after.iter().filter_map(|event| event.outcome.as_ref()).for_each(|cause| add_cause(&mut causes, cause));
        if causes.len() > 1 {
            causes.sort_unstable_by_key(Arc::as_ptr);
            causes.dedup_by_key(|cause| Arc::as_ptr(cause));
        }
        causes
    }

    fn order(&self, backlog: &mut Backlog) -> Result<()> {
        for access in self.accesses {
            let id = backlog.lane.id;
            let mut history = lock(&access.region.storage.history);
            history.conflicts(id, access.writes, |lane, point| backlog.follow(lane, point))?;
        }
        self.turn.map_or(Ok(()), |turn| turn.order(backlog))?;
        let ours = || self.after.iter().filter(|event| event.device == *self.device);
        for imported in ours().filter_map(|event| event.imported.as_ref()) {
            backlog.lane.queue.wait_for(imported)?;
        }
        let mut stamps = ours().filter_map(|event| event.stamp.as_ref());
        stamps.try_for_each(|stamp| backlog.follow(&stamp.lane, &stamp.point))
    }

    fn record(&self, stamp: Option<&Stamp>, outcome: Option<&Arc<Outcome>>) {
        if let Some((turn, stamp)) = self.turn.zip(stamp) {
            turn.record(stamp);
        }
        for access in self.accesses {
            let mut history = lock(&access.region.storage.history);
            if let Some(stamp) = stamp {
                history.note_use(&stamp.lane, &stamp.point, access.writes);
            }
            if let Some(outcome) = outcome.filter(|_| access.writes) {
                history.mark(access.region.range(), outcome);
            }
        }
    }

    /// Records an operation that the host device has done, or that has nothing to do on another.
    pub fn done(self) -> Result<Event> {
        if self.device.is_host() { Ok(self.done_on_host(None, None)) } else { self.submit(|_| Ok(())) }
    }

    /// Records an operation of the host device, with its panic. Foreign events have been awaited.
    pub fn done_on_host(self, panic: Option<Error>, duration: Option<Duration>) -> Event {
        let outcome = Outcome::settled(&self.causes(), panic);
        self.record(None, outcome.as_ref());
        Event::new(self.device, None, outcome, duration.map(Timing::Host))
    }

    /// Runs `transfer`, which waits for its own commands, without holding up other threads.
    ///
    /// The event is complete, and carries the panics that the regions depend on.
    pub fn block_on(self, transfer: impl FnOnce(&Lane) -> Result<()>) -> Result<Event> {
        let session = self.device.driver("a transfer")?;
        let lane = self.lane.unwrap_or(&session.main);
        self.order(lock(&session.timeline).backlog(lane))?;
        let (causes, before) = (self.causes(), lane.end());
        transfer(lane)?;
        if self.accesses.iter().any(|access| access.writes) {
            // A blocking write only promises that its source can be reused, and another queue may read next.
            lane.queue.finish()?;
        }
        if self.accesses.iter().any(|access| access.region.bytes() > 0) {
            lane.note_run(&before);
        }
        Timeline::conclude(&session.timeline, lane, &causes);
        Ok(Event::new(self.device, None, Outcome::settled(&causes, None), None))
    }

    /// Lets `enqueue` give the driver its commands, after all that they depend on.
    #[inline]
    pub fn submit(self, mut enqueue: impl FnMut(&mut Submission<'_>) -> Result<()>) -> Result<Event> {
        self.submit_dyn(&mut enqueue)
    }

    fn submit_dyn(self, enqueue: &mut dyn FnMut(&mut Submission<'_>) -> Result<()>) -> Result<Event> {
        let session = self.device.driver("a queue")?;
        self.await_foreign_events()?;
        let asked = self.lane.unwrap_or(&session.main);
        let detour = self.timed && !asked.profiles;
        let lane = if detour { session.timing_lane()? } else { asked };

        let mut timeline = lock(&session.timeline);
        let precise = timeline.precise;
        let backlog = timeline.backlog(lane);
        if detour {
            // A launch that overlapped others would be timed wrongly.
            backlog.follow(asked, &asked.end())?;
        }
        self.order(backlog)?;
        let wants_event = precise || lane.profiles || backlog.wants_event();
        let mut submission =
            Submission { session, backlog, wants_event, duties: Duties::default(), last: None, span: None };
        if let Err(error) = enqueue(&mut submission).and_then(|()| submission.close()) {
            submission.abandon();
            return Err(error);
        }

        let Submission { duties, last, span, .. } = submission;
        let stamp = Stamp { lane: lane.clone(), point: Point { number: lane.advance(), event: last } };
        let outcome = self.enter(backlog, &stamp, duties);
        self.record(Some(&stamp), outcome.as_ref());
        if detour {
            timeline.backlog(asked).follow(lane, &stamp.point)?;
            // The asked lane now holds the launch too, as far as anyone who waits for all of it is concerned.
            asked.advance();
        }
        if wants_event {
            timeline.poll(lane);
        }
        Timeline::unlock_and_print(&session.timeline, timeline, &[]);
        if wants_event || !session.starts_unflushed {
            lane.queue.flush()?;
        }
        Ok(Event::new(self.device, Some(stamp), outcome, span.map(Timing::Device)))
    }

    /// Leaves a command's duties with its lane, and gives its outcome, if it can have anything to report.
    fn enter(&self, backlog: &mut Backlog, stamp: &Stamp, duties: Duties) -> Option<Arc<Outcome>> {
        let mut causes = self.causes();
        // A join is never passed on, or joins of joins would nest without end.
        if duties.reporter.is_none() && causes.len() <= 1 && !causes.iter().any(|cause| cause.is_join()) {
            if !duties.is_empty() {
                backlog.push(Pending { point: stamp.point.clone(), duties, outcome: None });
            }
            return causes.pop();
        }
        let outcome = Outcome::pending(stamp.clone());
        backlog.push(Pending { point: stamp.point.clone(), duties, outcome: Some((outcome.clone(), causes)) });
        Some(outcome)
    }
}

/// A lane that is ready for an operation's commands.
pub(crate) struct Submission<'a> {
    pub session: &'a Session,
    backlog: &'a mut Backlog,
    wants_event: bool,
    duties: Duties,
    last: Option<Arc<EventHandle>>,
    span: Option<Span>,
}

impl Submission<'_> {
    /// Calls `command` with the queue, and with where to store its event, which is null if none is needed.
    ///
    /// # Safety
    ///
    /// If it succeeds, `command` has stored a new reference to an event there.
    #[inline]
    pub unsafe fn enqueue(&mut self, command: impl FnOnce(Raw, *mut Raw) -> Result<()>) -> Result<()> {
        let queue = self.backlog.lane.queue.raw();
        if !self.wants_event {
            return command(queue, ptr::null_mut());
        }
        // SAFETY: the caller's promise.
        let event = Arc::new(unsafe { EventHandle::of(|event| command(queue, event))? });
        if self.backlog.lane.profiles {
            self.span = Some(Span(self.span.take().map_or_else(|| event.clone(), |span| span.0), event.clone()));
        }
        self.last = Some(event);
        Ok(())
    }

    /// Keeps host memory until the commands have run.
    pub fn keep(&mut self, staged: Staged) {
        self.duties.staged = Some(staged);
    }

    /// A clear fault record of at least this size, which `reporter` reads if the launch panics.
    pub fn fault_slot(&mut self, words: usize, reporter: &Arc<dyn Reporter>) -> Result<&FaultSlot> {
        let slot = self.backlog.faults.take(self.session, words)?;
        self.duties.reporter.get_or_insert_with(|| reporter.clone());
        Ok(self.duties.fault.insert(slot))
    }

    /// An empty print buffer, which `reporter` reads after the launch.
    pub fn print_buffer(&mut self, reporter: &Arc<dyn Reporter>) -> Result<&Allocation> {
        let buffer = match self.backlog.print_buffers.pop() {
            Some(buffer) => buffer,
            None => Allocation::unpooled(self.session.new_buffer(PRINT_WORDS as usize * 8)?),
        };
        // All of it: a line that did not fit leaves a gap, which must not show an earlier launch's words.
        self.backlog.lane.queue.zero(&buffer.handle, 0, PRINT_WORDS as usize * 8)?;
        self.duties.reporter.get_or_insert_with(|| reporter.clone());
        Ok(&self.duties.print.insert((buffer, Author::current())).0)
    }

    /// Adds the time of what has been enqueued to a kernel's tally, once it is known.
    pub fn profile(&mut self, tally: &Tally) {
        self.duties.profile = self.span.clone().map(|span| (tally.clone(), span));
    }

    fn close(&mut self) -> Result<()> {
        let queue = &self.backlog.lane.queue;
        let copied = self.duties.fault.as_ref().filter(|slot| slot.needs_copy());
        if let Some(slot) = copied {
            // SAFETY: the queue is live, and the slot stays among the duties until the command has run.
            unsafe { slot.enqueue_copy(queue.raw(), ptr::null_mut())? };
        }
        if self.wants_event && (self.last.is_none() || copied.is_some()) {
            self.last = Some(Arc::new(queue.marker()?));
        }
        Ok(())
    }

    /// Cleans up after an error, when some of the commands may have been enqueued.
    fn abandon(self) {
        if self.duties.is_empty() {
            return;
        }
        let Self { backlog, duties, .. } = self;
        if backlog.lane.finish().is_err() {
            return std::mem::forget(duties);
        }
        // A slot that needs a copy may hide a panic, so it is not used again.
        let clear = |slot: &FaultSlot| !slot.needs_copy() && slot.collect(&backlog.lane.queue).is_ok();
        if let Some(slot) = duties.fault.filter(clear) {
            backlog.faults.give_back(slot);
        }
    }
}
