//! How a work-item gets to an access: its branches, checks and loops.

use super::{Detail, Encoder, Launch, Moment, MomentInfo};
use crate::analysis::access::{Condition, Counted, Guard, Loop, Path};
use crate::analysis::index::Atom;
use crate::analysis::interval::Interval;
use crate::ir::{CompareOp, Expr, Handle, Label, Operand, Walk};
use crate::race::solver::{Formula, Linear};

/// Of a long path, only this many checks at each end are used: those that cut a slice, and those that index it.
const MAX_CHECKS: usize = 24;
/// How many orders are tried for one loop.
const MAX_ORDERS: usize = 4;
/// More than any device will live to see.
const MAX_ITERATIONS: i128 = u64::MAX as i128;

impl Encoder<'_> {
    /// The guards that are worth following from `start` to `path`, in the order that they are passed.
    fn guards(&self, start: Path, path: Path) -> Vec<Handle<Guard>> {
        let guards: Vec<_> = self.launch.summary.guards_since(start, path).collect();
        _ = self.launch.fuel.spend(guards.len() / 16);
        let is_check = |condition: &Condition| matches!(condition, Condition::Check(_));
        let (mut before, all) = (0, guards.iter().filter(|guard| is_check(guard.1)).count());
        let wanted = guards.into_iter().rev().filter(|(_, condition)| {
            before += usize::from(is_check(condition));
            !is_check(condition) || self.detail > Detail::Outline && (before <= MAX_CHECKS || all - before < MAX_CHECKS)
        });
        wanted.map(|(guard, _)| guard).collect()
    }

    /// Assumes that a moment is at the end of a path.
    pub fn assume_path(&mut self, moment: Moment, path: Path) {
        let (summary, guards) = (self.launch.summary, self.guards(None, path));
        self.refresh();
        self.moments[moment.index()].passed.extend(&guards);
        for guard in guards {
            let passes = self.passes(moment, guard);
            self.problem.assume(passes);
            if let Condition::Running(label) = summary.guards[guard].condition
                && self.detail == Detail::Full
                && summary.loops[&label].counted.is_none()
            {
                // Neither a loop that tests at its end, nor one that tests for equality, has any other bound.
                let (_, came_here) = self.previous(moment, label);
                self.problem.assume_lemma(came_here);
                if let Some(order) = self.order(label) {
                    let holds = self.is_ordered(moment, order);
                    self.problem.assume(holds);
                }
            }
        }
        self.refresh();
    }

    /// Whether a moment whose ids and iterations are constants gets to the end of a path whatever the data, unless they
    /// make it panic.
    pub fn surely_follows(&mut self, moment: Moment, path: Path) -> bool {
        let summary = self.launch.summary;
        self.guards(None, path).into_iter().all(|guard| {
            self.refresh();
            let passes = self.passes(moment, guard).as_constant();
            match summary.guards[guard].condition {
                Condition::Check(_) => passes != Some(false),
                Condition::Running(label) if summary.loops[&label].leaves_early => {
                    passes == Some(true) && self.iteration(moment, label) == 0.into()
                }
                _ => passes == Some(true),
            }
        })
    }

    /// True of every moment that got from `start` to `path`.
    pub(super) fn follows(&mut self, moment: Moment, start: Path, path: Path) -> Formula {
        Formula::all(self.guards(start, path).into_iter().map(|guard| self.passes(moment, guard)))
    }

    fn passes(&mut self, moment: Moment, guard: Handle<Guard>) -> Formula {
        let Guard { before, ref condition } = self.launch.summary.guards[guard];
        match *condition {
            Condition::Branch(condition, true) | Condition::Check(condition) => self.truth(moment, condition),
            Condition::Branch(condition, false) => self.truth(moment, condition).negated(),
            Condition::Running(label) => {
                let iteration = self.iteration(moment, label);
                self.has_iteration(moment, label, &iteration)
            }
            Condition::Finished(label) => {
                let iteration = self.iteration(moment, label);
                let [this, last] = [&iteration, &(&iteration - 1)].map(|at| self.has_iteration(moment, label, at));
                Formula::all([this.negated(), Formula::any([last, self.problem.equal(&iteration, &0.into())])])
            }
            Condition::Join { complete: true, .. } => Formula::TRUE,
            Condition::Join { ref arms, .. } => {
                let any =
                    self.deeper(|this| Some(Formula::any(arms.iter().map(|&arm| this.follows(moment, before, arm)))));
                any.unwrap_or_else(|| self.unknown_condition())
            }
        }
    }

    fn unknown_condition(&mut self) -> Formula {
        Formula::AtLeastZero(self.problem.unknown(Interval::new(-1, 0)))
    }

    /// How far a counter can move from its first value, and its step.
    fn extent(&mut self, moment: Moment, counted: Counted) -> [Linear; 2] {
        let [start, end] = [counted.start, counted.end].map(|bound| self.operand(moment, bound, 0));
        let step = if let Walk::Step { step, .. } = counted.walk { self.operand(moment, step, 0) } else { 1.into() };
        [end - &start - i128::from(counted.walk != Walk::UpInclusive), step]
    }

    /// That the counter of a loop, if it has one, is still in its range after this many iterations.
    fn has_iteration(&mut self, moment: Moment, label: Label, iteration: &Linear) -> Formula {
        let Some(counted) = self.launch.summary.loops[&label].counted else { return Formula::TRUE };
        let [extent, step] = self.extent(moment, counted);
        match self.product(iteration, &step) {
            Some(moved) => self.problem.at_most(&moved, &extent),
            None => self.unknown_condition(),
        }
    }

    /// An unknown for the iterations that a loop has finished. It is 0 if the loop is not reached.
    pub(super) fn new_iteration(&mut self, moment: Moment, label: Label) -> Linear {
        let most = self.launch.summary.loops[&label].counted.and_then(|counted| {
            let [extent, step] =
                self.deeper(|this| Some(this.extent(moment, counted)))?.map(|sum| self.problem.range(&sum));
            Some(extent.high.div_euclid(step.low.max(1)).saturating_add(1))
        });
        self.problem.unknown(Interval::new(0, most.unwrap_or(MAX_ITERATIONS).max(0)))
    }

    /// A moment of the same work-item in any iteration of a loop, and that it got to the end of that iteration.
    pub(super) fn earlier(&mut self, moment: Moment, label: Label) -> (Moment, Formula) {
        self.moments.push(MomentInfo { later: Some((moment, label)), ..MomentInfo::default() });
        let (earlier, Loop { entry, latch, .. }) =
            (Moment::new(self.moments.len() - 1), &self.launch.summary.loops[&label]);
        (earlier, latch.map_or(Formula::FALSE, |latch| self.follows(earlier, *entry, latch)))
    }

    /// A moment in the iteration before, and that there is none or that it went on to this one.
    fn previous(&mut self, moment: Moment, label: Label) -> (Moment, Formula) {
        let (earlier, went_on) = self.earlier(moment, label);
        let [before, now] = [earlier, moment].map(|moment| self.iteration(moment, label));
        let is_next = Formula::all([went_on, self.problem.equal(&(before + 1), &now)]);
        (earlier, Formula::any([self.problem.equal(&now, &0.into()), is_next]))
    }

    fn is_ordered(&mut self, moment: Moment, order: [Operand; 2]) -> Formula {
        let [lesser, greater] = order.map(|operand| self.operand(moment, operand, 0));
        self.problem.at_most(&lesser, &greater)
    }

    /// Two numbers that a loop runs until they are equal, if the first never passes the second.
    fn order(&self, label: Label) -> Option<[Operand; 2]> {
        let Launch { summary, orders, drifts, .. } = self.launch;
        if let Some(&known) = orders.borrow().get(&label) {
            return known;
        }
        // While it is being proved, other proofs may not rely on it.
        orders.borrow_mut().insert(label, None);
        let Loop { entry, latch, .. } = summary.loops[&label];
        let unequal = summary.guards_since(entry, latch?).filter_map(|(_, condition)| {
            let &Condition::Branch(test, holds) = condition else { return None };
            let Atom::Value(test) = summary.indices.as_atom(summary.index(test))? else { return None };
            let Expr::Compare(op, a, b) = *summary.definitions[&test].expr.as_ref()? else { return None };
            let differ = op == if holds { CompareOp::Ne } else { CompareOp::Eq };
            (differ && summary.type_of(a).scalar.is_integer()).then_some([[a, b], [b, a]])
        });
        let found = unequal.flatten().take(MAX_ORDERS).find(|&order| self.is_order_kept(label, order))?;
        orders.borrow_mut().insert(label, Some(found));
        // What could not be proved without it may be now.
        drifts.borrow_mut().retain(|_, drift| drift.is_some());
        Some(found)
    }

    /// By induction over the iterations.
    fn is_order_kept(&self, label: Label, order: [Operand; 2]) -> bool {
        let mut proof = Encoder { depth: self.depth, ..Encoder::new(self.launch, Detail::Full) };
        let moment = proof.work_item(None);
        proof.assume_path(moment, self.launch.summary.loops[&label].entry);
        let (earlier, came_here) = proof.previous(moment, label);
        let iteration = proof.iteration(moment, label);
        let held = Formula::any([proof.problem.equal(&iteration, &0.into()), proof.is_ordered(earlier, order)]);
        let fails = proof.is_ordered(moment, order).negated();
        proof.problem.assume(Formula::all([came_here, held, fails]));
        proof.problem.solve(self.launch.fuel) == Ok(None)
    }
}
