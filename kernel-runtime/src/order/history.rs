//! What has been done to a buffer, as far as later commands must know.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::lane::{Lane, Point};
use super::marks::Marks;
use super::outcome::{Causes, Outcome, add_cause};
use crate::Result;

#[derive(Default)]
pub(crate) struct History {
    uses: SmallVec<[Use; 1]>,
    /// The bytes that are the result of a launch that may have panicked.
    marks: Marks<Arc<Outcome>>,
}

/// One lane's last commands on any part of the buffer: OpenCL lets no two queues change one buffer at once.
struct Use {
    lane: Arc<Lane>,
    touched: Point,
    written: Point,
}

impl History {
    /// The history for a new buffer in the same memory, which must wait for the old one's commands and no more.
    pub fn without_marks(self) -> Self {
        Self { uses: self.uses, marks: Marks::default() }
    }

    /// Waits until no command uses the buffer.
    pub fn wait(&self) -> Result<()> {
        self.uses.iter().try_for_each(|used| used.lane.wait(&used.touched))
    }

    /// Calls `wait` for each command on another lane that a new one on this lane must follow.
    pub(super) fn conflicts(
        &mut self,
        lane_id: u64,
        writes: bool,
        mut wait: impl FnMut(&Lane, &Point) -> Result<()>,
    ) -> Result<()> {
        if self.uses.iter().all(|other| other.lane.id == lane_id) {
            return Ok(());
        }
        self.uses.retain(|other| !other.lane.has_run(&other.touched));
        let mut others = self.uses.iter().filter(|other| other.lane.id != lane_id);
        others.try_for_each(|other| wait(&other.lane, if writes { &other.touched } else { &other.written }))
    }

    /// Adds the outcomes that these bytes depend on.
    pub(super) fn causes(&mut self, range: Range<usize>, causes: &mut Causes) {
        self.marks.overlapping(range, &Outcome::joined, &mut |outcome| add_cause(causes, outcome));
    }

    pub(super) fn note_use(&mut self, lane: &Arc<Lane>, point: &Point, writes: bool) {
        let index = self.uses.iter().position(|known| known.lane.id == lane.id).unwrap_or_else(|| {
            self.uses.push(Use { lane: lane.clone(), touched: Point::default(), written: Point::default() });
            self.uses.len() - 1
        });
        self.uses[index].touched = point.clone();
        if writes {
            self.uses[index].written = point.clone();
        }
    }

    /// Marks bytes with an outcome that has their earlier marks among its causes, and so replaces them.
    pub(super) fn mark(&mut self, range: Range<usize>, outcome: &Arc<Outcome>) {
        self.marks.insert(range, outcome.clone());
        self.marks.sweep(|outcome| !outcome.is_clear());
    }
}
