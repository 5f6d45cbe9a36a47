//! Finds integers that meet linear conditions, or shows that there are none.
//!
//! The prover's solver bounds polynomials for all launches at once, and knows nothing of divisibility. This one is
//! for one launch, whose numbers make indices linear, and it is exact unless it runs out of fuel.

mod formula;
mod linear;
mod omega;

use std::cell::Cell;

pub use formula::Formula;
pub use linear::Linear;
use omega::System;

use crate::analysis::interval::Interval;

const MAX_QUESTION_STEPS: usize = 120_000;

/// A value for each unknown.
pub type Model = Vec<i128>;
/// A solution, or `None` if there is none.
pub type Answer = Result<Option<Model>, GaveUp>;

/// The fuel ran out, or the coefficients grew too large.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaveUp;

/// The steps that are left. They are counted rather than timed, so that every machine gives the same verdict.
pub struct Fuel(Cell<usize>);

impl Fuel {
    pub fn new(steps: usize) -> Self {
        Self(Cell::new(steps))
    }

    pub fn spend(&self, steps: usize) -> Result<(), GaveUp> {
        self.0.set(self.0.get().saturating_sub(steps));
        if self.0.get() == 0 { Err(GaveUp) } else { Ok(()) }
    }

    /// Gives `work` some of the steps, so that one hopeless question leaves enough for the next.
    fn share<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        let share = Self::new(MAX_QUESTION_STEPS.min(self.0.get() / 4));
        let kept = self.0.get() - share.0.get();
        let result = work(&share);
        self.0.set(kept + share.0.get());
        result
    }
}

/// Unknowns, and what is assumed of them.
#[derive(Default)]
pub struct Problem {
    system: System,
    /// Each has alternatives, of which one holds. The later ones are looked at first.
    choices: Vec<Formula>,
    /// Choices that seldom matter.
    lemmas: Vec<Formula>,
    contradictory: bool,
}

impl Problem {
    /// A new unknown.
    pub fn unknown(&mut self, range: Interval) -> Linear {
        if range.low >= range.high {
            return range.low.into();
        }
        self.system.bounds.push(range);
        Linear::unknown(self.system.bounds.len() - 1)
    }

    /// What a sum can be, by the bounds of its unknowns.
    pub fn range(&self, sum: &Linear) -> Interval {
        sum.range(&self.system.bounds)
    }

    /// What a sum can be where a condition holds.
    pub fn range_where(&self, condition: &Formula, sum: &Linear) -> Interval {
        let meet = |a: Interval, b: Interval| Interval::new(a.low.max(b.low), a.high.min(b.high));
        let limits = |gap: &Linear| {
            let common = gap.common_factor().max(1);
            let gap = gap.clone().map(|coefficient| coefficient.div_euclid(common));
            Interval::new(self.range(&(sum - &gap)).low, self.range(&(sum + &gap)).high)
        };
        let range = self.range(sum);
        match condition {
            Formula::AtLeastZero(gap) => meet(range, limits(gap)),
            Formula::Zero(gap) => meet(range, meet(limits(gap), limits(&-gap))),
            Formula::All(parts) => parts.iter().map(|part| self.range_where(part, sum)).fold(range, meet),
            Formula::Any(_) => range,
        }
    }

    /// The value of a sum, if the bounds leave only one.
    pub fn value(&self, sum: &Linear) -> Option<i128> {
        let Interval { low, high } = self.range(sum);
        (low == high).then_some(low)
    }

    /// `a <= b`. Like the other comparisons, it is a constant if the bounds decide it.
    pub fn at_most(&self, a: &Linear, b: &Linear) -> Formula {
        let gap = b - a;
        match self.range(&gap) {
            Interval { low: 0.., .. } => Formula::TRUE,
            Interval { high: ..0, .. } => Formula::FALSE,
            _ => Formula::AtLeastZero(gap),
        }
    }

    pub fn less(&self, a: &Linear, b: &Linear) -> Formula {
        self.at_most(&(a + 1), b)
    }

    pub fn equal(&self, a: &Linear, b: &Linear) -> Formula {
        match [self.at_most(a, b), self.at_most(b, a)] {
            [Formula::AtLeastZero(gap), Formula::AtLeastZero(_)] => Formula::Zero(gap),
            sides => Formula::all(sides),
        }
    }

    pub fn within(&self, sum: &Linear, range: Interval) -> Formula {
        Formula::all([self.at_most(&range.low.into(), sum), self.at_most(sum, &range.high.into())])
    }

    pub fn assume(&mut self, formula: Formula) {
        let System { bounds, equalities, inequalities } = &mut self.system;
        match formula {
            Formula::AtLeastZero(sum) | Formula::Zero(sum) if sum.overflowed => {}
            Formula::AtLeastZero(sum) => {
                self.contradictory |= !sum.narrow(bounds);
                inequalities.push(sum);
            }
            Formula::Zero(sum) => {
                self.contradictory |= !(sum.narrow(bounds) && (-&sum).narrow(bounds));
                equalities.push(sum);
            }
            Formula::All(parts) => parts.into_iter().for_each(|part| self.assume(part)),
            Formula::Any(ref parts) if parts.is_empty() => self.contradictory = true,
            Formula::Any(_) => self.choices.push(formula),
        }
    }

    /// Assumes something that is looked at only when all else holds.
    pub fn assume_lemma(&mut self, formula: Formula) {
        self.lemmas.push(formula);
    }

    pub fn solve(&self, fuel: &Fuel) -> Answer {
        if self.contradictory {
            return Ok(None);
        }
        fuel.share(|fuel| search(self.system.clone(), self.lemmas.iter().chain(&self.choices).collect(), fuel))
    }
}

/// Solves the system alone, and tries the alternatives of a choice only if the solution misses them all.
fn search(system: System, mut choices: Vec<&Formula>, fuel: &Fuel) -> Answer {
    fuel.spend(choices.len() / 4)?;
    let Some(model) = system.clone().solve(fuel)? else { return Ok(None) };
    let Some(place) = choices.iter().rposition(|choice| !choice.holds(&model)) else { return Ok(Some(model)) };
    let alternatives = match choices.remove(place) {
        Formula::Any(parts) => parts,
        single => std::slice::from_ref(single),
    };
    for alternative in alternatives {
        let (mut system, mut choices) = (system.clone(), choices.clone());
        add(alternative, &mut system, &mut choices);
        if let Some(model) = search(system, choices, fuel)? {
            return Ok(Some(model));
        }
    }
    Ok(None)
}

fn add<'a>(formula: &'a Formula, system: &mut System, choices: &mut Vec<&'a Formula>) {
    match formula {
        Formula::AtLeastZero(sum) | Formula::Zero(sum) if sum.overflowed => {}
        Formula::AtLeastZero(sum) => system.inequalities.push(sum.clone()),
        Formula::Zero(sum) => system.equalities.push(sum.clone()),
        Formula::All(parts) => parts.iter().for_each(|part| add(part, system, choices)),
        Formula::Any(_) => choices.push(formula),
    }
}

#[test]
fn it_agrees_with_trying_every_value() {
    let (mut rng, mut solvable) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut problem = Problem::default();
        let unknowns = [(); 3].map(|()| problem.unknown(Interval::new(-3, 4)));
        let mut condition = || {
            let sum = unknowns.iter().fold(rng.i128(-20..20).into(), |sum: Linear, x| sum + &(x * rng.i128(-9..10)));
            let condition = if rng.u8(..4) == 0 { Formula::Zero(sum) } else { Formula::AtLeastZero(sum) };
            if rng.u8(..5) == 0 { condition.negated() } else { condition }
        };
        let choice = Formula::any([condition(), Formula::all([condition(), condition()])]);
        let formula = Formula::all([choice, condition(), condition(), condition(), condition()]);
        problem.assume(formula.clone());
        let expected = (0..512).any(|bits| formula.holds(&[0, 3, 6].map(|shift| (bits >> shift & 7) - 3)));
        let found = problem.solve(&Fuel::new(1 << 20)).unwrap();
        assert_eq!(found.is_some(), expected, "{formula:?}");
        assert!(found.is_none_or(|model| formula.holds(&model) && model.iter().all(|x| (-3..=4).contains(x))));
        solvable += usize::from(expected);
    }
    assert!((300..1200).contains(&solvable), "{solvable}");
}
