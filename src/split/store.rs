//! Where the elements of a sharded buffer are, and how they get to where they are needed.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use oxcl_codegen::proof::Elements;
use oxcl_runtime::api::Result;
use oxcl_runtime::launch::room_for;

use super::group::Team;
use super::link::Message;
use super::window::{AnyWindow, Byte, Window, length};

/// A sharded buffer without its element type.
pub struct Store {
    pub team: Arc<Team>,
    /// The same in every process.
    pub number: u64,
    pub len: usize,
    pub element_bytes: usize,
    /// Only locked under the team's own lock.
    pub shards: Mutex<Shards>,
}

pub struct Shards {
    /// For each member, the elements whose current value it has. Every element is in at least one.
    pub current: Vec<Elements>,
    /// For each member in this process, room for at least those.
    pub windows: Vec<Box<dyn AnyWindow>>,
}

/// Elements that one member lacks and another has.
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub elements: Range<u64>,
}

impl Shards {
    pub fn window<T: 'static>(&self, local: usize) -> &Window<T> {
        (&*self.windows[local] as &dyn Any).downcast_ref().expect("a buffer's windows have its type")
    }

    pub fn window_mut<T: 'static>(&mut self, local: usize) -> &mut Window<T> {
        (&mut *self.windows[local] as &mut dyn Any).downcast_mut().expect("a buffer's windows have its type")
    }

    /// One member for each of the `wanted` elements, in the order of the elements.
    pub fn sources(&self, mut wanted: Elements) -> Vec<(usize, Range<u64>)> {
        let mut sources = Vec::new();
        for (member, current) in self.current.iter().enumerate() {
            if !wanted.is_empty() {
                sources.extend(wanted.intersection(current).ranges().map(|elements| (member, elements)));
                wanted = wanted.difference(current);
            }
        }
        sources.sort_by_key(|source| source.1.start);
        sources
    }

    /// What must move for `member` to have `needed`.
    pub fn transfers(&self, member: usize, needed: &Elements) -> impl Iterator<Item = Transfer> + use<> {
        let sources = self.sources(needed.difference(&self.current[member]));
        sources.into_iter().map(move |(from, elements)| Transfer { from, to: member, elements })
    }

    /// Gives a member room for `touched`, beside what it has.
    pub fn make_room(&mut self, team: &Team, member: usize, touched: &Elements) -> Result<()> {
        let (Some(local), current) = (team.local(member), &self.current[member]) else { return Ok(()) };
        self.windows[local]
            .cover(touched.union(current).hull(), current.hull())
            .map_err(|error| team.blame(member, error))
    }

    /// This process's end of a transfer, if it has one.
    pub fn message(&self, store: &Store, transfer: &Transfer) -> Result<Option<Message>> {
        let &Transfer { from, to, ref elements } = transfer;
        let bytes = match (store.team.local(from), store.team.local(to)) {
            (Some(local), _) => self.windows[local].read(elements).map_err(|error| store.team.blame(from, error))?,
            (None, Some(_)) => {
                let size = length(elements) * store.element_bytes;
                let mut zeros = room_for(size)?;
                zeros.resize(size, Byte::ZERO);
                zeros
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Message { from, to, bytes }))
    }

    /// Records that a member has the current values of these elements too.
    pub fn gained(&mut self, member: usize, elements: &Elements) {
        self.current[member] = self.current[member].union(elements);
    }

    /// Records that a member may have written these elements, so that no other copy of them counts.
    pub fn changed(&mut self, member: usize, written: &Elements) {
        let changed = written.intersection(&self.current[member]);
        if !changed.is_empty() {
            let others = self.current.iter_mut().enumerate().filter(|(other, _)| *other != member);
            others.for_each(|(_, current)| *current = current.difference(&changed));
        }
    }
}
