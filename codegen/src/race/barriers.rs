//! Which accesses of one group may run between the same two barriers.
//!
//! Every work-item of a group passes the same barriers in the same order. So two accesses are ordered unless the same
//! barrier, in the same iteration of its loops, can be the last before each, and the same one can be the next.
//!
//! ```text
//! for t in 0..n {
//!     tile[t % 2][l] = ..        last: the barrier of iteration t - 1, or the start
//!     barrier
//!     .. = tile[t % 2][k]        last: the barrier of iteration t
//! }
//! ```

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::encode::{Encoder, Moment};
use super::solver::{Formula, Linear};
use crate::analysis::interval::Interval;
use crate::ir::{Kernel, Label, Memory, Statement, Stmt, StmtId, contains, walk};

/// Stands for this many iterations or more.
const MANY: u8 = 2;

/// A barrier that may have been the last.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Last {
    /// `None` is the start of the kernel.
    barrier: Option<StmtId>,
    /// For each loop with barriers around this place, the iterations that have ended since.
    ended: Vec<(Label, u8)>,
    /// How many of those loops the barrier is in, and have not been left since.
    inside: usize,
    /// Whether it was the last only if the group went a certain way.
    doubtful: bool,
}

/// The barriers on either side of an access.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Phase {
    last: BTreeSet<Last>,
    /// `None` is the end of the kernel.
    next: BTreeSet<Option<StmtId>>,
}

impl Phase {
    /// The barriers that may be the last before both.
    fn shared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = [&'a Last; 2]> {
        let ours = self
            .last
            .iter()
            .filter(|_| self.next.is_empty() || other.next.is_empty() || !self.next.is_disjoint(&other.next));
        ours.flat_map(|a| other.last.iter().filter(|b| a.barrier == b.barrier).map(move |b| [a, b]))
    }

    /// Whether a barrier always lies between the two.
    pub fn is_ordered_with(&self, other: &Self) -> bool {
        self.shared(other).next().is_none()
    }

    /// That no barrier lies between two moments of one group. With `surely`, whichever way the group went.
    pub fn concurrent(&self, other: &Self, moments: [Moment; 2], surely: bool, encoder: &mut Encoder) -> Formula {
        let candidates = self.shared(other).filter(|both| !surely || both.iter().all(|last| !last.doubtful));
        Formula::any(candidates.map(|both| {
            let mut conditions = Vec::new();
            let [a, b] = [0, 1].map(|side| both[side].iterations(moments[side], encoder, &mut conditions));
            conditions.push(encoder.same(&a, &b));
            Formula::all(conditions)
        }))
    }
}

impl Last {
    /// The iterations in which the barrier was passed, outermost first, as far as they are known.
    fn iterations(&self, moment: Moment, encoder: &mut Encoder, conditions: &mut Vec<Formula>) -> Vec<Linear> {
        let mut iterations = Vec::new();
        for (depth, &(label, ended)) in self.ended.iter().enumerate() {
            let most = if ended == MANY { u64::MAX.into() } else { ended.into() };
            let then = encoder.iteration(moment, label) - &encoder.problem.unknown(Interval::new(ended.into(), most));
            if depth < self.inside {
                conditions.push(encoder.problem.at_most(&0.into(), &then));
                iterations.push(then);
            } else {
                conditions.push(encoder.problem.equal(&then, &0.into()));
            }
        }
        iterations
    }
}

/// What may have happened before a place. Where there is no last barrier, it cannot be reached.
#[derive(Clone, Default, PartialEq)]
struct State {
    last: BTreeSet<Last>,
    /// The accesses since.
    pending: BTreeSet<StmtId>,
}

impl State {
    fn join(&mut self, other: Self) {
        self.last.extend(other.last);
        self.pending.extend(other.pending);
    }

    fn map(self, change: impl Fn(&mut Last)) -> Self {
        let last = self.last.into_iter().map(|mut last| {
            change(&mut last);
            last
        });
        Self { last: last.collect(), ..self }
    }

    /// After a choice of ways that ends inside `depth` loops.
    fn merged_at(self, depth: usize) -> Self {
        self.map(|last| {
            last.ended.truncate(depth);
            (last.inside, last.doubtful) = (last.inside.min(depth), true);
        })
    }
}

/// The phase of each access to a memory, or of each write to an image.
pub fn phases(kernel: &Kernel, memory: Option<Memory>) -> FxHashMap<StmtId, Phase> {
    let mut flow = Flow { memory, loops: Vec::new(), jumps: FxHashMap::default(), phases: FxHashMap::default() };
    let end = flow.block(&kernel.body, State { last: [Last::default()].into(), pending: BTreeSet::new() });
    flow.arrive(None, &end);
    flow.phases
}

struct Flow {
    memory: Option<Memory>,
    /// Those with barriers around the current place.
    loops: Vec<Label>,
    /// The states that have jumped to each label, by whether they break.
    jumps: FxHashMap<(Label, bool), State>,
    phases: FxHashMap<StmtId, Phase>,
}

impl Flow {
    /// No barrier orders the writes to an image. The barriers around a `Clear` go if nothing can observe it, so it
    /// orders only its own memory.
    fn orders(&self, stmt: &Stmt) -> bool {
        self.memory.is_some_and(|memory| *stmt == Stmt::Barrier || *stmt == Stmt::Clear(memory))
    }

    fn block(&mut self, block: &[Statement], state: State) -> State {
        block.iter().fold(state, |state, statement| self.statement(statement, state))
    }

    fn statement(&mut self, statement: &Statement, state: State) -> State {
        let depth = self.loops.len();
        match &statement.kind {
            _ if state.last.is_empty() => state,
            _ if !contains(std::slice::from_ref(statement), &mut |stmt| self.orders(stmt)) => {
                self.unordered(statement, state)
            }
            Stmt::If(_, then, otherwise) => {
                let mut after = self.block(then, state.clone());
                after.join(self.block(otherwise, state));
                after.merged_at(depth)
            }
            Stmt::Scope(label, body) => {
                let mut after = self.block(body, state);
                after.join(self.jumped(*label, true, depth));
                after
            }
            Stmt::Loop(label, body) => {
                self.repeat(*label, body, state);
                self.jumped(*label, true, depth)
            }
            Stmt::For(counted) => {
                let mut after = self.repeat(counted.label, &counted.body, state.clone());
                if counted.constant_turns().is_none_or(|iterations| iterations == 0) {
                    after.join(state);
                }
                after.join(self.jumped(counted.label, true, depth));
                after.merged_at(depth)
            }
            _ => {
                self.arrive(Some(statement.id), &state);
                let ended = self.loops.iter().map(|&label| (label, 0)).collect();
                let last = Last { barrier: Some(statement.id), ended, inside: depth, doubtful: false };
                State { last: [last].into(), pending: BTreeSet::new() }
            }
        }
    }

    /// Code without a barrier counts as one step, after which any of its jumps may be taken. A panic is no jump, since
    /// the rest of the group goes on.
    fn unordered(&mut self, statement: &Statement, mut state: State) -> State {
        let (mut own_labels, mut exits) = (Vec::new(), Vec::new());
        walk(std::slice::from_ref(statement), &mut |Statement { id, kind, .. }| {
            own_labels.extend(kind.label());
            match *kind {
                Stmt::Break(label) | Stmt::Continue(label) if own_labels.contains(&label) => {}
                Stmt::Break(label) | Stmt::Continue(label) => exits.push(Some((label, matches!(kind, Stmt::Break(_))))),
                Stmt::Return => exits.push(None),
                Stmt::Clear(_) => state = std::mem::take(&mut state).merged_at(self.loops.len()),
                _ if matches!(kind, Stmt::WriteImage(..))
                    || kind.address().is_some_and(|at| Some(at.memory) == self.memory) =>
                {
                    self.phases.entry(*id).or_default().last.extend(state.last.iter().cloned());
                    state.pending.insert(*id);
                }
                _ => {}
            }
        });
        for exit in exits {
            match exit {
                Some(target) => self.jumps.entry(target).or_default().join(state.clone()),
                None => self.arrive(None, &state),
            }
        }
        if matches!(statement.kind, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return) {
            State::default()
        } else {
            state
        }
    }

    fn arrive(&mut self, barrier: Option<StmtId>, state: &State) {
        for &access in &state.pending {
            self.phases.entry(access).or_default().next.insert(barrier);
        }
    }

    fn jumped(&mut self, label: Label, breaks: bool, depth: usize) -> State {
        self.jumps.remove(&(label, breaks)).unwrap_or_default().merged_at(depth)
    }

    /// Follows a loop until nothing new reaches its head, and gives the state at the end of an iteration.
    fn repeat(&mut self, label: Label, body: &[Statement], before: State) -> State {
        self.loops.push(label);
        let (mut head, depth) = (before.map(|last| last.ended.push((label, 0))), self.loops.len());
        loop {
            let mut end = self.block(body, head.clone());
            end.join(self.jumped(label, false, depth));
            let mut grown = end.clone().map(|last| last.ended[depth - 1].1 = MANY.min(last.ended[depth - 1].1 + 1));
            grown.join(head.clone());
            if grown == head {
                self.loops.pop();
                return end;
            }
            head = grown;
        }
    }
}
