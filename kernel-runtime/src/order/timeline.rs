//! The commands of a device that leave something to do once they have run.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use smallvec::SmallVec;

use super::faults::{FaultSlot, FaultSlots, RECORD_WORDS};
use super::lane::{Lane, Point, Span};
use super::outcome::{Causes, Outcome};
use super::spool::{self, Author, Entry, Lines, Spool};
use crate::device::Session;
use crate::launch::PRINT_WORDS;
use crate::memory::Allocation;
use crate::memory::transfer::Staged;
use crate::profile::Tally;
use crate::{Error, Result, lock};

/// One in this many pending commands gets an event, so that a program that never waits still gets its memory back.
const POLL_INTERVAL: usize = 256;
/// The most idle print buffers that a lane keeps.
const PRINT_BUFFERS_KEPT: usize = 2;

/// Turns what a kernel left in device memory into text. It is called with the device's queues locked.
pub trait Reporter: Send + Sync {
    /// The error for a fault record whose first word is not 0.
    fn fault(&self, record: &[u64]) -> Error;

    /// The lines in the used part of a print buffer.
    fn lines(self: Arc<Self>, buffer: &[u64]) -> Arc<dyn Lines>;
}

/// What is left to do once a command has run.
#[derive(Default)]
pub(super) struct Duties {
    pub fault: Option<FaultSlot>,
    pub print: Option<(Allocation, Author)>,
    pub reporter: Option<Arc<dyn Reporter>>,
    /// Host memory that the command uses.
    pub staged: Option<Staged>,
    pub profile: Option<(Tally, Span)>,
}

impl Duties {
    pub fn is_empty(&self) -> bool {
        self.fault.is_none() && self.print.is_none() && self.staged.is_none() && self.profile.is_none()
    }
}

pub(super) struct Pending {
    pub point: Point,
    pub duties: Duties,
    pub outcome: Option<(Arc<Outcome>, Causes)>,
}

/// A lane, and what it has left to do.
pub(super) struct Backlog {
    pub lane: Arc<Lane>,
    pub pending: VecDeque<Pending>,
    pub faults: FaultSlots,
    pub print_buffers: Vec<Allocation>,
    /// How far other lanes, by id, have been waited for.
    followed: SmallVec<[(u64, u64); 2]>,
    /// How many commands have become pending since one of them had an event.
    unwatched: usize,
}

/// A launch's text, and who wrote it.
type Printed = (Arc<dyn Lines>, Author);

impl Backlog {
    fn new(lane: &Arc<Lane>) -> Self {
        let (pending, faults, print_buffers, followed) = Default::default();
        Self { lane: lane.clone(), pending, faults, print_buffers, followed, unwatched: 0 }
    }

    /// Holds this lane's later commands back until another's has run.
    pub fn follow(&mut self, other: &Lane, point: &Point) -> Result<()> {
        let known = |&(id, number): &(u64, u64)| id == other.id && number >= point.number;
        if other.id == self.lane.id || other.has_run(point) || self.followed.iter().any(known) {
            return Ok(());
        }
        self.lane.queue.wait_for(&*other.event(point)?)?;
        self.followed.retain(|(id, _)| *id != other.id);
        self.followed.push((other.id, point.number));
        Ok(())
    }

    pub fn wants_event(&self) -> bool {
        self.unwatched >= POLL_INTERVAL
    }

    pub fn push(&mut self, pending: Pending) {
        // A staged transfer holds enough memory to be worth watching soon.
        let weight = if pending.duties.staged.is_some() || pending.duties.print.is_some() { 32 } else { 1 };
        self.unwatched = if pending.point.event.is_some() { 0 } else { self.unwatched + weight };
        self.pending.push_back(pending);
    }

    /// Finds out, without waiting, how far the lane has come.
    fn poll(&self) {
        for point in self.pending.iter().map(|pending| &pending.point).filter(|point| !self.lane.has_run(point)) {
            match point.event.as_ref().map(|event| event.is_complete()) {
                Some(Ok(true)) => self.lane.note_run(point),
                // A driver's error is left for the next wait.
                Some(_) => break,
                None => {}
            }
        }
    }

    /// Does the duties of a command that has run, but for printing. Gives its text, and its own error.
    fn discharge(&mut self, duties: Duties) -> (Option<Printed>, Option<Error>) {
        let Duties { fault, print, reporter, profile, .. } = duties;
        if let Some((tally, span)) = profile {
            span.duration().map_or_else(|error| log::warn!("{error}"), |duration| tally.add(duration));
        }
        let Some(reporter) = reporter else { return (None, None) };
        let (text, unread) = match print.map(|(buffer, author)| (self.printed_words(buffer), author)) {
            Some((Ok(words), author)) => (words.map(|words| (reporter.clone().lines(&words), author)), None),
            Some((Err(error), _)) => (None, Some(error)),
            None => (None, None),
        };
        (text, fault.and_then(|slot| self.check(slot, &*reporter).err()).or(unread))
    }

    fn check(&mut self, slot: FaultSlot, reporter: &dyn Reporter) -> Result<()> {
        let record = slot.collect(&self.lane.queue)?;
        self.faults.give_back(slot);
        record.map_or(Ok(()), |record| Err(reporter.fault(&record)))
    }

    fn printed_words(&mut self, buffer: Allocation) -> Result<Option<Vec<u64>>> {
        let claimed = self.lane.queue.read_words(&buffer.handle, 0, 1)?[0];
        let used = (claimed as u32 as usize).saturating_add(1).min(PRINT_WORDS as usize);
        let words = (claimed != 0).then(|| self.lane.queue.read_words(&buffer.handle, 0, used)).transpose()?;
        if self.print_buffers.len() < PRINT_BUFFERS_KEPT {
            self.print_buffers.push(buffer);
        }
        Ok(words)
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        // Pending commands use host memory that is about to be freed.
        if !self.pending.is_empty() && self.lane.finish().is_err() {
            std::mem::forget(std::mem::take(&mut self.pending));
        }
    }
}

/// Its lock is held while a command is enqueued, so that all lanes and histories agree on one order of calls.
pub(crate) struct Timeline {
    backlogs: Vec<Backlog>,
    pub(super) spool: Spool,
    /// Whether every command gets an event. Without one, another lane must wait for all that its lane holds.
    pub precise: bool,
}

impl Timeline {
    pub fn new(main: &Arc<Lane>) -> Self {
        Self { backlogs: vec![Backlog::new(main)], spool: Spool::default(), precise: false }
    }

    /// Makes the default queue's first fault records, which takes longer than a launch should.
    pub fn prepare(&mut self, session: &Session) -> Result<()> {
        let faults = &mut self.backlog(&session.main).faults;
        faults.take(session, RECORD_WORDS).map(|slot| faults.give_back(slot))
    }

    /// Adds a lane, and lets go of those that are idle and that nothing else refers to.
    pub fn add(&mut self, lane: &Arc<Lane>) {
        for lane in self.lanes() {
            self.poll(&lane);
        }
        self.backlogs.retain(|backlog| Arc::strong_count(&backlog.lane) > 1 || !backlog.pending.is_empty());
        let ids: Vec<_> = self.backlogs.iter().map(|backlog| backlog.lane.id).collect();
        self.backlogs.iter_mut().for_each(|backlog| backlog.followed.retain(|(id, _)| ids.contains(id)));
        self.backlogs.push(Backlog::new(lane));
    }

    pub fn lanes(&self) -> Vec<Arc<Lane>> {
        self.backlogs.iter().map(|backlog| backlog.lane.clone()).collect()
    }

    pub(super) fn backlog(&mut self, lane: &Lane) -> &mut Backlog {
        self.backlogs.iter_mut().find(|backlog| backlog.lane.id == lane.id).expect("a lane in use has a backlog")
    }

    /// Settles what has run on a lane, without waiting.
    pub(super) fn poll(&mut self, lane: &Lane) {
        self.backlog(lane).poll();
        self.settle(lane);
    }

    /// Does the duties of the commands that are known to have run on a lane.
    pub fn settle(&mut self, lane: &Lane) {
        self.settle_up_to(lane, lane.completed());
    }

    fn settle_up_to(&mut self, lane: &Lane, number: u64) {
        while let Some(pending) = self.backlog(lane).pending.pop_front_if(|pending| pending.point.number <= number) {
            let (text, error) = self.backlog(lane).discharge(pending.duties);
            let Some((outcome, causes)) = pending.outcome else { continue };
            self.settle_causes(&causes);
            self.spool.settle(Entry { outcome, causes, error, text });
        }
    }

    /// Settles what has run on a lane, and these outcomes, whose commands have run too.
    pub(super) fn conclude(timeline: &Mutex<Self>, lane: &Lane, outcomes: &[Arc<Outcome>]) {
        let mut locked = lock(timeline);
        locked.settle(lane);
        locked.settle_causes(outcomes);
        Self::unlock_and_print(timeline, locked, outcomes);
    }

    /// Prints the text that these outcomes wait for, and that of this thread's launches.
    pub(super) fn unlock_and_print(timeline: &Mutex<Self>, locked: MutexGuard<'_, Self>, outcomes: &[Arc<Outcome>]) {
        let due = locked.spool.due();
        drop(locked);
        spool::print_for(timeline, outcomes.iter().chain(&due));
    }

    /// Prints the text of every launch that is known to have run.
    pub fn print_all(timeline: &Mutex<Self>) {
        let last = lock(timeline).spool.last();
        spool::print_for(timeline, &last);
    }

    /// Settles the causes of a command that has run. They came before it, so this recurs at most once for each lane,
    /// and for each level of a join.
    pub(super) fn settle_causes(&mut self, causes: &[Arc<Outcome>]) {
        for cause in causes.iter().filter(|cause| !cause.is_settled()) {
            self.settle_causes(&cause.parts);
            if let Some(stamp) = &cause.stamp {
                stamp.lane.note_run(&stamp.point);
                self.settle_up_to(&stamp.lane, stamp.point.number);
            }
        }
    }
}
