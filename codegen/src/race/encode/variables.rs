//! What a variable holds after a branch, and at the start of an iteration.

use super::{Detail, Encoder, Moment, range_of};
use crate::analysis::access::{Condition, Guard, Sources};
use crate::analysis::index::{Atom, Index};
use crate::analysis::interval::Interval;
use crate::ir::{Handle, Label, Scalar};
use crate::race::solver::{Formula, Linear};

/// The least and the most that any iteration adds to a variable, without wrapping.
#[derive(Clone, Copy)]
pub struct Drift {
    least: Option<i128>,
    most: Option<i128>,
}

/// What is tried for a variable without a step: a count of some iterations, up or down, or any monotone change.
const DRIFTS: [Drift; 4] = [
    Drift { least: Some(0), most: Some(1) },
    Drift { least: Some(-1), most: Some(0) },
    Drift { least: Some(0), most: None },
    Drift { least: None, most: Some(0) },
];

/// A variable that a loop changes.
#[derive(Clone, Copy)]
struct Carried {
    phi: usize,
    scalar: Scalar,
    label: Label,
    initial: Index,
    next: Index,
}

impl Encoder<'_> {
    pub(super) fn phi(&mut self, moment: Moment, phi: usize) -> Option<Linear> {
        let about = Some(&self.launch.summary.phis[phi]).filter(|about| about.ty.lanes == 1)?;
        let scalar = Some(about.ty.scalar).filter(|scalar| !scalar.is_float() || self.detail == Detail::Example)?;
        match about.sources {
            Sources::Join(join, ref values) => self.joined(moment, join, values, scalar),
            Sources::Carried { label, initial, next, step } => {
                let (initial, iteration) = (initial?, self.iteration(moment, label));
                let Some(next) = next.filter(|_| self.problem.value(&iteration) != Some(0)) else {
                    return Some(self.number(moment, initial, scalar));
                };
                let carried = Carried { phi, scalar, label, initial, next };
                match step {
                    Some(step) => self.induction(moment, carried, step),
                    None if self.detail == Detail::Full => Some(self.irregular(moment, carried)),
                    None => None,
                }
            }
        }
    }

    fn joined(
        &mut self,
        moment: Moment,
        join: Handle<Guard>,
        values: &[Option<Index>],
        scalar: Scalar,
    ) -> Option<Linear> {
        let Guard { before, condition: Condition::Join { arms, .. } } = &self.launch.summary.guards[join] else {
            return None;
        };
        let mut cases = Vec::new();
        for (&arm, value) in arms.iter().zip(values) {
            let taken = self.follows(moment, *before, arm);
            if taken != Formula::FALSE {
                cases.push((taken, value.map(|value| self.congruent(moment, value, scalar))));
            }
        }
        let set: Vec<_> = cases.iter().filter_map(|(taken, number)| Some((taken, number.as_ref()?))).collect();
        if let ([(_, only)], Detail::Outline | Detail::Example) = (&set[..], self.detail) {
            return Some(self.wrapped((*only).clone(), scalar));
        }
        let range = set.iter().map(|(taken, number)| self.problem.range_where(taken, number)).reduce(Interval::hull)?;
        let result = self.problem.unknown(range);
        let is = |number: &Option<Linear>| {
            number.as_ref().map_or(Formula::TRUE, |number| self.problem.equal(&result, number))
        };
        let mut alternatives: Vec<_> =
            cases.iter().map(|(taken, number)| Formula::all([taken.clone(), is(number)])).collect();
        if !self.moments[moment.index()].passed.contains(&join) {
            alternatives.push(Formula::all(cases.iter().map(|(taken, _)| taken.negated())));
        }
        self.problem.assume(Formula::any(alternatives));
        Some(self.wrapped(result, scalar))
    }

    fn induction(&mut self, moment: Moment, carried: Carried, step: Index) -> Option<Linear> {
        let Carried { scalar, label, initial, .. } = carried;
        let step = self.number(moment, step, Scalar::integer(scalar.bytes(), true));
        let iteration = self.iteration(moment, label);
        let unwrapped = self.product(&step, &iteration)? + &self.number(moment, initial, scalar);
        let may_wrap = self.problem.within(&unwrapped, range_of(scalar)).as_constant().is_none();
        let even =
            self.problem.value(&step).filter(|_| may_wrap).map(|step| Drift { least: Some(step), most: Some(step) });
        Some(match even.and_then(|even| self.drift(carried, &[even]).filter(|proved| proved.least == even.least)) {
            Some(_) => self.bounded(unwrapped, range_of(scalar)),
            None => self.wrapped(unwrapped, scalar),
        })
    }

    /// A variable without a step holds its initial value, or else what the last iteration to change it left there.
    fn irregular(&mut self, moment: Moment, carried: Carried) -> Linear {
        let Carried { phi, scalar, label, initial, next } = carried;
        let result = self.opaque(moment, Atom::Phi(phi), 0);
        if let Some(drift) = self.drift(carried, &DRIFTS) {
            self.assume_drift(moment, carried, drift, &result);
        }
        if self.moments[moment.index()].later.is_none() {
            let (earlier, went_on) = self.earlier(moment, label);
            let [then, now] = [earlier, moment].map(|moment| self.iteration(moment, label));
            let (first, old) = (self.number(moment, initial, scalar), self.atom(earlier, Atom::Phi(phi), 0));
            let (new, problem) = (self.number(earlier, next, scalar), &self.problem);
            let changed =
                [problem.less(&then, &now), problem.equal(&result, &new), problem.equal(&new, &old).negated(), went_on];
            self.problem.assume_lemma(Formula::any([problem.equal(&result, &first), Formula::all(changed)]));
        }
        result
    }

    fn assume_drift(&mut self, moment: Moment, carried: Carried, drift: Drift, now: &Linear) {
        let moved = now - &self.number(moment, carried.initial, carried.scalar);
        let iteration = self.iteration(moment, carried.label);
        self.problem.assume(self.is_within_drift(&moved, drift, &iteration));
    }

    fn is_within_drift(&self, moved: &Linear, drift: Drift, iterations: &Linear) -> Formula {
        let below = drift.least.map(|least| self.problem.at_most(&(iterations * least), moved));
        let above = drift.most.map(|most| self.problem.at_most(moved, &(iterations * most)));
        Formula::all(below.into_iter().chain(above))
    }

    /// The first candidate that holds, by induction over the iterations.
    fn drift(&self, carried: Carried, candidates: &[Drift]) -> Option<Drift> {
        let drifts = &self.launch.drifts;
        if let Some(&known) = drifts.borrow().get(&carried.phi) {
            return known;
        }
        // While it is being proved, other proofs may not rely on it.
        drifts.borrow_mut().insert(carried.phi, None);
        let found = candidates.iter().copied().find(|&drift| self.is_kept(carried, drift));
        drifts.borrow_mut().insert(carried.phi, found);
        found
    }

    fn is_kept(&self, carried: Carried, drift: Drift) -> bool {
        let mut proof = Encoder { depth: self.depth, ..Encoder::new(self.launch, Detail::Full) };
        let (moment, now) = (proof.work_item(None), proof.problem.unknown(range_of(carried.scalar)));
        proof.moments[moment.index()].atoms.insert((Atom::Phi(carried.phi), 0), now.clone());
        proof.assume_path(moment, self.launch.summary.loops[&carried.label].latch.flatten());
        proof.assume_drift(moment, carried, drift, &now);
        let added = proof.number(moment, carried.next, carried.scalar) - &now;
        proof.problem.assume(proof.is_within_drift(&added, drift, &1.into()).negated());
        proof.problem.solve(self.launch.fuel) == Ok(None)
    }
}
