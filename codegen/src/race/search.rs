//! Asks of each pair of accesses whether two work-items can make them at one place, with no barrier between.

use std::sync::atomic::Ordering;

use super::barriers::Phase;
use super::encode::{Detail, Encoder, Launch, Moment};
use super::report::{Doubt, Race, Touch};
use super::solver::{Formula, GaveUp, Linear};
use super::touches::{Shared, Span};
use crate::analysis::access::{AccessKind, Condition};
use crate::analysis::interval::Interval;
use crate::ir::{Expr, GridQuery, InputSource, Label, Stmt, contains};

/// Once a proof has failed, this many more pairs that may race are looked at, in the hope of one that surely does.
const MAX_DOUBTS: usize = 4;

/// What is looked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Any race that cannot be ruled out.
    Proof,
    /// A race that surely happens, other than writes of the same value.
    Warning,
}

/// The best race that meets the goal.
pub fn find(launch: &Launch, shared: &[Shared], goal: Goal) -> Option<Race> {
    let (mut doubtful, mut doubts) = (None, 0);
    let group_size = launch.kernel.group_size.unwrap_or([1; 3]);
    let fills = |axis: u8| (launch.inputs)(InputSource::GridSize(axis)) <= group_size[usize::from(axis)].into();
    let is_one_group = (0..launch.kernel.rank).all(fills);
    for shared in shared {
        let bundles = &shared.bundles;
        for (a, b) in pairs(bundles.len(), None).map(|(a, b)| (&bundles[a], &bundles[b])) {
            let pair = |spans| Pair { launch, shared, goal, spans, phases: [&a.phase, &b.phase] };
            if !a.whole.conflicts_with(&b.whole)
                || ((shared.local || is_one_group) && a.phase.is_ordered_with(&b.phase))
                || matches!(pair([&a.whole, &b.whole]).solve(Detail::Outline), Ok(None))
            {
                continue;
            }
            for (x, y) in pairs(a.members.len(), (!std::ptr::eq(a, b)).then_some(b.members.len())) {
                match pair([&a.members[x], &b.members[y]]).race() {
                    None => continue,
                    Some(race) if race.doubt.is_none() => return Some(race),
                    Some(race) if goal == Goal::Proof && race.doubt == Some(Doubt::Effort) => {
                        return doubtful.or(Some(race));
                    }
                    Some(race) if goal == Goal::Proof => doubtful = doubtful.or(Some(race)),
                    Some(_) => {}
                }
                doubts += usize::from(goal == Goal::Proof);
                if doubts > MAX_DOUBTS || launch.fuel.spend(16).is_err() {
                    return doubtful;
                }
            }
        }
    }
    doubtful
}

/// Whether it is an atomic operation that may order other accesses. No proof relies on one.
fn may_order(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Expr::Atomic(.., ordering)) if *ordering != Ordering::Relaxed)
}

/// The pairs of places in two lists, or the unordered pairs in one.
fn pairs(first: usize, second: Option<usize>) -> impl Iterator<Item = (usize, usize)> {
    (0..first).flat_map(move |a| second.map_or(a..first, |second| 0..second).map(move |b| (a, b)))
}

/// Two accesses, or one twice.
struct Pair<'a> {
    launch: &'a Launch<'a>,
    shared: &'a Shared,
    goal: Goal,
    spans: [&'a Span; 2],
    phases: [&'a Phase; 2],
}

/// A work-item, and the iteration of each loop around its access.
struct Example {
    ids: [u64; 3],
    iterations: Vec<(Label, i128)>,
}

impl Pair<'_> {
    fn race(&self) -> Option<Race> {
        let (examples, outcome) = match self.solve(Detail::Full) {
            Ok(examples) => examples.map(|examples| (examples.each_ref().map(|at| at.ids), self.confirm(&examples)))?,
            Err(GaveUp) => ([[0; 3]; 2], Err(Doubt::Effort)),
        };
        let accesses = [0, 1].map(|side| Touch {
            at: self.spans[side].at,
            writes: self.spans[side].kind.writes(),
            work_item: outcome.is_ok().then_some(examples[side]),
        });
        let element =
            outcome.ok().zip(self.shared.element_bytes).and_then(|(byte, size)| byte.checked_div(size as u64));
        Some(Race { name: self.shared.name.clone(), element, accesses, doubt: outcome.err() })
    }

    /// Two work-items that may race.
    fn solve(&self, detail: Detail) -> Result<Option<[Example; 2]>, GaveUp> {
        self.launch.fuel.spend(16)?;
        let mut encoder = Encoder::new(self.launch, detail);
        let moments = [(); 2].map(|()| encoder.work_item(None));
        let positions = [0, 1].map(|side| {
            encoder.assume_path(moments[side], self.spans[side].path);
            self.position(&mut encoder, moments[side], self.spans[side])
        });
        let mut conditions = vec![self.overlap(&encoder, &positions), self.concurrent(&mut encoder, moments, false)];
        if detail == Detail::Full {
            conditions.push(self.is_harmless(&mut encoder, moments).negated());
        }
        // An access and itself can change places, so one order of the work-items will do.
        let ids = moments.map(|moment| encoder.ids(moment, GridQuery::GlobalId));
        let orders = if std::ptr::eq(self.spans[0], self.spans[1]) { &[(0, 1)][..] } else { &[(0, 1), (1, 0)] };
        let axes = (0..3).flat_map(|axis| orders.iter().map(move |&order| (axis, order)));
        conditions.push(Formula::any(axes.map(|(axis, (a, b))| encoder.problem.less(&ids[a][axis], &ids[b][axis]))));
        let iterations = [0, 1].map(|side| {
            let loops = self.launch.summary.guards(self.spans[side].path).filter_map(|guard| match *guard.1 {
                Condition::Running(label) => Some((label, encoder.iteration(moments[side], label))),
                _ => None,
            });
            loops.collect::<Vec<_>>()
        });
        encoder.problem.assume(Formula::all(conditions));

        Ok(encoder.problem.solve(self.launch.fuel)?.map(|model| {
            [0, 1].map(|side| Example {
                ids: ids[side].each_ref().map(|id| id.evaluate(&model) as u64),
                iterations: iterations[side].iter().map(|(label, at)| (*label, at.evaluate(&model))).collect(),
            })
        }))
    }

    /// Follows two work-items with their own numbers, which needs no solver. Gives a byte that they surely race on.
    fn confirm(&self, examples: &[Example; 2]) -> Result<u64, Doubt> {
        let mut encoder = Encoder::new(self.launch, Detail::Example);
        let moments = examples.each_ref().map(|Example { ids, iterations }| {
            let moment = encoder.work_item(Some(*ids));
            iterations.iter().for_each(|&(label, iteration)| encoder.set_iteration(moment, label, iteration.into()));
            moment
        });
        let positions = [0, 1].map(|side| self.position(&mut encoder, moments[side], self.spans[side]));
        match self.overlap(&encoder, &positions).as_constant() {
            Some(true) => {}
            Some(false) => return Err(Doubt::Effort),
            None => return Err(Doubt::Index),
        }
        let happens = (0..2).all(|side| encoder.surely_follows(moments[side], self.spans[side].path))
            && self.concurrent(&mut encoder, moments, true) == Formula::TRUE
            && self.is_harmless(&mut encoder, moments) == Formula::FALSE
            && examples[0].ids != examples[1].ids
            && !contains(&self.launch.kernel.body, &mut may_order);
        let starts = positions.each_ref().map(|position| encoder.problem.value(&position[0]));
        let byte = starts[0].zip(starts[1]).ok_or(Doubt::Index).map(|(a, b)| a.max(b) as u64)?;
        if happens { Ok(byte) } else { Err(Doubt::Condition) }
    }

    /// The first byte, or the column and row.
    fn position(&self, encoder: &mut Encoder, moment: Moment, span: &Span) -> Vec<Linear> {
        encoder.refresh();
        let mut slack = encoder.problem.unknown(Interval::new(0, span.slack));
        let coordinates = span.position.iter().map(|&index| {
            let sum = encoder.congruent(moment, index, span.scalar) + &std::mem::take(&mut slack);
            encoder.wrapped(sum, span.scalar) * span.unit
        });
        coordinates.collect()
    }

    fn overlap(&self, encoder: &Encoder, [ours, theirs]: &[Vec<Linear>; 2]) -> Formula {
        let (problem, [a, b]) = (&encoder.problem, self.spans);
        Formula::all(ours.iter().zip(theirs).map(|(ours, theirs)| match [a.unit, a.length, b.length] == [b.unit; 3] {
            true => problem.equal(ours, theirs),
            false => Formula::all([problem.less(ours, &(theirs + b.length)), problem.less(theirs, &(ours + a.length))]),
        }))
    }

    /// That the two see the same memory, and that nothing orders them.
    fn concurrent(&self, encoder: &mut Encoder, moments: [Moment; 2], surely: bool) -> Formula {
        let [ours, theirs] = moments.map(|moment| encoder.ids(moment, GridQuery::GroupId));
        let same_group = encoder.same(&ours, &theirs);
        let unordered = self.phases[0].concurrent(self.phases[1], moments, surely, encoder);
        if self.shared.local {
            Formula::all([same_group, unordered])
        } else {
            Formula::any([same_group.negated(), unordered])
        }
    }

    /// That the two set a flag to one value, if that would excuse them.
    fn is_harmless(&self, encoder: &mut Encoder, moments: [Moment; 2]) -> Formula {
        let summary = self.launch.summary;
        match self.spans.map(|span| span.kind) {
            [AccessKind::Store(a), AccessKind::Store(b)]
                if self.goal == Goal::Warning && summary.type_of(a) == summary.type_of(b) =>
            {
                encoder.refresh();
                let [ours, theirs] = [(a, moments[0]), (b, moments[1])].map(|(stored, moment)| {
                    (0..summary.type_of(a).lanes).map(|lane| encoder.operand(moment, stored, lane)).collect::<Vec<_>>()
                });
                encoder.same(&ours, &theirs)
            }
            _ => Formula::FALSE,
        }
    }
}
