//! Counters and loop invariants.
//!
//! A loop is walked twice. The *rehearsal* starts from unknown values of the variables that the loop sets, and sees how
//! one iteration changes them. That gives their values after any number of iterations, by induction, for the real walk.

use super::Analysis;
use super::state::{Mark, Slot};
use super::symbolic::{Bounds, Number, followed};
use crate::ir::{Block, ForLoop, Label, Scalar, StmtId, Var, Walk, assigned_vars};
use crate::proof::solver::{Atom, Claim, Function, INFINITY, Interval, Meaning, Needs, Origin, Poly};

/// Loops that lie within more rehearsals than this get no invariants there, which bounds the walks of a statement.
const MAX_REHEARSALS: u32 = 2;

/// How any one iteration changes a variable. Each pair is a lower and an upper bound.
#[derive(Default)]
struct Change {
    /// It adds this, with wrapping, and the same in every iteration.
    stride: Option<Claim>,
    /// It does not wrap.
    exact: Option<Needs>,
    /// What it adds, before wrapping.
    drift: [Option<Claim>; 2],
    /// Each new value.
    reach: [Option<Claim>; 2],
}

/// A variable that a loop sets, its value before the loop, and how it changes.
type Carried = Vec<(Var, Number, Change)>;

impl Analysis<'_> {
    pub(super) fn endless_loop(&mut self, label: Label, body: &Block) -> bool {
        let carried = self.rehearse(label, body, |_| {});
        let outside = self.mark();
        let turns = self.solver.atoms.bounded(&[], &[], Interval::new(0, INFINITY), Origin::Loop);
        self.advance(&carried, Some(Claim { poly: turns, needs: Needs::NOTHING }), false);
        let breaks = self.body(label, outside, body).breaks;
        self.roll_back(outside);
        self.join(breaks)
    }

    pub(super) fn counted_loop(&mut self, place: StmtId, counted: &ForLoop) -> bool {
        let bounds = self.bounds(counted);
        if self.rehearsals == 0 {
            self.measure_loop(place, counted);
        }
        let carried = self.rehearse(counted.label, &counted.body, |this| _ = this.enter_turn(counted, bounds.as_ref()));
        let (outside, first_inside) = (self.mark(), self.solver.atoms.next());
        let turns = self.enter_turn(counted, bounds.as_ref());
        self.advance(&carried, turns, true);
        let head = self.mark();
        let mut target = self.body(counted.label, outside, &counted.body);
        let repeats = self.join(target.continues);
        let stored = self.state.stored.split_off(head.stored);
        self.roll_back(outside);

        if repeats {
            let turns = bounds.as_ref().and_then(|bounds| self.all_turns(bounds));
            self.advance(&carried, turns, true);
            if let Some(bounds) = bounds.filter(|bounds| bounds.step.is_none()) {
                self.repeat_stores(stored, counted.counter, &bounds, first_inside);
            }
        }
        target.breaks.push(self.path_since(outside));
        self.roll_back(outside);
        self.join(target.breaks)
    }

    fn bounds(&mut self, counted: &ForLoop) -> Option<Bounds> {
        let (start, end) = (self.exact(counted.start), self.exact(counted.end));
        let step = if let Walk::Step { step, .. } = counted.walk { Some(self.exact(step)) } else { None };
        let needs =
            self.solver.ledger.all([start.needs, end.needs].into_iter().chain(step.as_ref().map(|step| step.needs)));
        let end = end.poly.offset((counted.walk == Walk::UpInclusive).into())?;
        Some(Bounds { start: start.poly, end, step: step.map(|step| step.poly), needs })
    }

    /// Defines the counter for some iteration, and gives the number of iterations before that.
    fn enter_turn(&mut self, counted: &ForLoop, bounds: Option<&Bounds>) -> Option<Claim> {
        let scalar = self.kernel.values[counted.counter].ty.scalar;
        let unknown = self.unknown(scalar, Origin::Loop);
        self.state.define(counted.counter, unknown);
        let &Bounds { ref start, ref end, ref step, needs } = bounds?;
        let last = end.offset(-1)?;
        let span = last.minus(start)?;
        self.solver.assume(span.clone(), needs);
        let (mut lower, mut upper, mut steps) = (vec![start.clone()], vec![last.clone()], None);
        if let Some(step) = step {
            self.solver.assume(step.offset(-1)?, needs);
            let most = self.solver.atoms.apply(Function::Div, span, step.clone());
            let taken = self.solver.atoms.bounded(&[], &[most], Interval::new(0, INFINITY), Origin::Grid);
            let position = taken.times(step).and_then(|distance| distance.plus(start));
            lower.extend(position.clone());
            upper.extend(position);
            steps = Some(taken);
        }
        let counter = self.solver.atoms.bounded(&lower, &upper, Interval::of(scalar), Origin::Grid);
        self.state.define(counted.counter, Number { poly: counter.clone(), needs, exact: true });
        let poly =
            steps.or_else(|| if counted.walk == Walk::Down { last.minus(&counter) } else { counter.minus(start) })?;
        Some(Claim { poly, needs })
    }

    /// The number of iterations of a loop that runs to its end.
    fn all_turns(&mut self, bounds: &Bounds) -> Option<Claim> {
        let mut turns = bounds.end.minus(&bounds.start)?;
        if let Some(step) = &bounds.step {
            turns = self.solver.atoms.apply(Function::Div, turns.plus(step)?.offset(-1)?, step.clone());
        }
        Some(Claim { poly: self.solver.atoms.apply(Function::Max, turns, 0.into()), needs: bounds.needs })
    }

    fn carried_by(&mut self, label: Label, body: &Block) -> Vec<Var> {
        let kernel = self.kernel;
        let find = || assigned_vars(body).into_iter().filter(|&var| followed(kernel.vars[var].ty).is_some()).collect();
        self.carried.entry(label).or_insert_with(find).clone()
    }

    fn rehearse(&mut self, label: Label, body: &Block, enter: impl FnOnce(&mut Self)) -> Carried {
        let vars = self.carried_by(label, body);
        let mut carried: Carried =
            vars.iter().map(|&var| (var, self.state.var(var).clone(), Change::default())).collect();
        if self.rehearsals == MAX_REHEARSALS || vars.iter().all(|&var| self.kernel.vars[var].ty.scalar == Scalar::Bool)
        {
            return carried;
        }
        let (outside, first_inside): (Mark, Atom) = (self.mark(), self.solver.atoms.next());
        let around = std::mem::take(&mut self.targets);
        self.rehearsals += 1;
        enter(self);
        self.advance(&carried, None, false);
        let heads: Vec<Poly> = vars.iter().map(|&var| self.state.var(var).poly.clone()).collect();
        let continues = self.body(label, outside, body).continues;
        if self.join(continues) {
            for ((var, _, change), head) in carried.iter_mut().zip(heads) {
                *change = self.change(*var, &head, first_inside).unwrap_or_default();
            }
        }
        self.roll_back(outside);
        self.rehearsals -= 1;
        self.targets = around;
        carried
    }

    /// Compares a variable at the end of an iteration with `head`, its value at the start.
    fn change(&mut self, var: Var, head: &Poly, first_inside: Atom) -> Option<Change> {
        let scalar = Some(self.kernel.vars[var].ty.scalar).filter(|scalar| scalar.is_integer())?;
        let next = self.state.var(var).clone();
        let added = next.poly.minus(head)?;
        self.refuel();
        let mut change = Change { exact: self.unwrapped(&next, scalar).map(|claim| claim.needs), ..Change::default() };
        if added.lead().is_none_or(|lead| lead < first_inside) {
            change.stride = Some(Claim { poly: added.clone(), needs: next.needs });
        }
        for lower in [true, false] {
            self.refuel();
            // A bound as wide as the type says nothing, and would only distract the solver.
            let drift = self.extreme(&added, lower).filter(|bound| self.size_of(&bound.poly) <= scalar.max_value() / 2);
            let drift = drift.map(|bound| Claim { needs: self.both(bound.needs, next.needs), ..bound });
            change.drift[usize::from(!lower)] = change.stride.clone().or(drift);
            change.reach[usize::from(!lower)] = change.exact.and_then(|_| self.reach(&next.poly, head, lower, 6)?);
        }
        Some(change)
    }

    fn size_of(&self, poly: &Poly) -> i128 {
        let Interval { low, high } = self.solver.atoms.interval(poly);
        self.solver.atoms.witness(poly).map_or(low.abs().max(high.abs()), i128::saturating_abs)
    }

    fn extreme(&mut self, poly: &Poly, lower: bool) -> Option<Claim> {
        if lower { self.solver.least(poly) } else { self.solver.greatest(poly) }
    }

    /// A bound on `next` on the paths where it is not simply `head`. The inner `None` says that there is no such path.
    fn reach(&mut self, next: &Poly, head: &Poly, lower: bool, depth: u32) -> Option<Option<Claim>> {
        if next == head {
            return Some(None);
        }
        let choice = next.as_atom().filter(|&atom| matches!(self.solver.atoms[atom].meaning, Meaning::Choice(..)));
        let Some((cases, mut needs)) = choice.filter(|_| depth > 0).and_then(|atom| self.solver.cases(atom, lower))
        else {
            return self.extreme(next, lower).map(Some);
        };
        let mut reach: Option<Poly> = None;
        for case in cases {
            self.solver.spend()?;
            let mark = self.mark();
            self.solver.enter(&case.condition);
            let bound = self.reach(&case.value, head, lower, depth - 1);
            self.roll_back(mark);
            if let Some(bound) = bound? {
                needs = self.both(needs, bound.needs);
                reach = Some(match reach {
                    Some(other) => self.outermost(other, bound.poly, lower),
                    None => bound.poly,
                });
            }
        }
        // Without a bound to carry them, the needs of an excluded path would be lost.
        (reach.is_some() || needs == Needs::NOTHING).then_some(reach.map(|poly| Claim { poly, needs }))
    }

    fn outermost(&mut self, a: Poly, b: Poly, lower: bool) -> Poly {
        self.solver.atoms.apply(if lower { Function::Min } else { Function::Max }, a, b)
    }

    /// Gives the variables their values after `turns` turns, of which there is a limited number if `counted`.
    fn advance(&mut self, carried: &Carried, turns: Option<Claim>, counted: bool) {
        for (var, initial, change) in carried {
            let scalar = self.kernel.vars[*var].ty.scalar;
            self.refuel();
            let number = turns.as_ref().and_then(|turns| self.after(turns, counted, initial, change, scalar));
            let number = number.unwrap_or_else(|| self.unknown(scalar, Origin::Loop));
            self.state.set(Slot::Var(*var), number);
        }
    }

    fn after(
        &mut self,
        turns: &Claim,
        counted: bool,
        initial: &Number,
        change: &Change,
        scalar: Scalar,
    ) -> Option<Number> {
        let exact = change.exact.is_some();
        if !(exact || counted && change.drift.iter().all(Option::is_some)) {
            return None;
        }
        let initial = self.exact_number(initial, scalar);
        let mut needs = self.solver.ledger.all([initial.needs, turns.needs, change.exact.unwrap_or_default()]);
        let moved = |by: &Claim| by.poly.times(&turns.poly)?.plus(&initial.poly);
        if counted && let Some(stride) = &change.stride {
            return Some(Number { poly: moved(stride)?, needs: self.both(needs, stride.needs), exact });
        }
        let mut bounds = [Vec::new(), Vec::new()];
        for (side, lower) in [true, false].into_iter().enumerate() {
            if let Some(reach) = &change.reach[side] {
                bounds[side].push(self.outermost(initial.poly.clone(), reach.poly.clone(), lower));
                needs = self.both(needs, reach.needs);
            }
            if let Some(drift) = &change.drift[side] {
                bounds[side].extend(moved(drift));
                needs = self.both(needs, drift.needs);
            }
        }
        // Where it may wrap, the atom is the sum of all that was added, to which the variable is congruent.
        let interval = if exact { Interval::of(scalar) } else { Interval::ALL };
        Some(Number { poly: self.solver.atoms.bounded(&bounds[0], &bounds[1], interval, Origin::Loop), needs, exact })
    }
}
