//! Keeps launches of one kernel on different grids from overlapping, for a driver that cannot bear it.
//!
//! PoCL before 6 loads a kernel again for each wider grid, and counts a launch's end against the newest copy. If launches
//! of older copies end later, it aborts. Queues take turns here. Devices need not: each builds with options of its own,
//! which makes its kernels others.

use std::sync::Mutex;

use super::History;
use super::lane::Stamp;
use super::timeline::Backlog;
use crate::{Result, lock};

/// A launch's offset, size and group size.
pub(crate) type Shape = ([usize; 3], [usize; 3], Option<[usize; 3]>);

/// The launches of one kernel. A change of shape counts as a write, which waits and is waited for.
#[derive(Default)]
pub(crate) struct Turns {
    history: History,
    shape: Option<Shape>,
}

/// One of those launches.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub turns: &'a Mutex<Turns>,
    pub shape: Shape,
}

impl Turn<'_> {
    fn changes(&self, turns: &Turns) -> bool {
        turns.shape.is_some_and(|shape| shape != self.shape)
    }

    pub(super) fn order(&self, backlog: &mut Backlog) -> Result<()> {
        let mut turns = lock(self.turns);
        let changes = self.changes(&turns);
        turns.history.conflicts(backlog.lane.id, changes, |lane, point| backlog.follow(lane, point))
    }

    pub(super) fn record(&self, stamp: &Stamp) {
        let mut turns = lock(self.turns);
        let changes = self.changes(&turns);
        turns.history.note_use(&stamp.lane, &stamp.point, changes);
        turns.shape = Some(self.shape);
    }
}
