//! Bounds a polynomial from below by eliminating its greatest atom, until only the inputs of the launch are left.

use super::laws::{Case, Condition};
use super::{Atom, Claim, Function, INFINITY, Meaning, Needs, Poly, Solver};
use crate::sort::sort;

/// The most steps that one question may take.
const QUESTION_FUEL: u32 = 1200;
/// The most steps spent on a proof for every launch, where a precondition would also do.
const BLIND_FUEL: u32 = 16;
const MAX_UNIFORM_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// Zero as a lower bound: the first proof will do.
    Zero,
    /// The best uniform lower bound.
    Best,
}

impl Solver {
    /// Proves that `poly` is at least zero.
    pub fn prove(&mut self, poly: &Poly) -> Option<Needs> {
        let (misses, wasted) = (self.misses.len(), self.wasted);
        let needs = self.within(QUESTION_FUEL, |solver| solver.holds(poly))?;
        self.wasted = wasted;
        self.misses.truncate(misses);
        Some(needs)
    }

    /// Proves that `low <= poly <= high`.
    pub fn prove_between(&mut self, poly: &Poly, low: i128, high: i128) -> Option<Needs> {
        let below = self.prove(&poly.negated().offset(high)?)?;
        let above = self.prove(&poly.offset(-low)?)?;
        Some(self.ledger.both(below, above))
    }

    /// A uniform polynomial that `poly` is never below.
    pub fn least(&mut self, poly: &Poly) -> Option<Claim> {
        self.greatest(&poly.negated()).map(|bound| Claim { poly: bound.poly.negated(), ..bound })
    }

    /// A uniform polynomial that `poly` is never above.
    pub fn greatest(&mut self, poly: &Poly) -> Option<Claim> {
        let misses = self.misses.len();
        let bound = self.within(QUESTION_FUEL, |solver| solver.upper_bound(poly));
        self.misses.truncate(misses);
        bound
    }

    pub(super) fn holds(&mut self, poly: &Poly) -> Option<Needs> {
        self.search(poly, Goal::Zero).map(|bound| bound.needs)
    }

    pub(super) fn upper_bound(&mut self, poly: &Poly) -> Option<Claim> {
        let bound = self.within(self.fuel / 2, |solver| solver.search(&poly.negated(), Goal::Best))?;
        Some(Claim { poly: bound.poly.negated(), ..bound })
    }

    fn within<T>(&mut self, limit: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.fuel.saturating_sub(limit);
        self.fuel -= kept;
        let result = work(self);
        self.fuel += kept;
        result
    }

    fn search(&mut self, poly: &Poly, goal: Goal) -> Option<Claim> {
        let interval = self.atoms.interval(poly);
        match goal {
            Goal::Zero if interval.low >= 0 => return Some(Claim::default()),
            Goal::Zero if interval.high < 0 => return None,
            Goal::Zero if poly.is_uniform() => return self.settle(poly),
            Goal::Best if poly.is_uniform() => return Some(Claim { poly: poly.clone(), needs: Needs::NOTHING }),
            _ => {}
        }
        self.eliminate(poly, poly.lead()?, goal).or_else(|| {
            (goal == Goal::Best && interval.low != -INFINITY)
                .then(|| Claim { poly: interval.low.into(), needs: Needs::NOTHING })
        })
    }

    /// Proves something about the inputs alone: for every launch if that is easy, else by making it a precondition.
    fn settle(&mut self, poly: &Poly) -> Option<Claim> {
        let witness = self.atoms.witness(poly).filter(|_| !self.blind);
        if witness.is_some_and(|value| value >= 0) {
            self.blind = true;
            let always = self.within(BLIND_FUEL, |solver| solver.eliminate_uniform(poly));
            self.blind = false;
            let guard = poly.clone().in_lowest_terms();
            return always.or_else(|| Some(Claim { poly: Poly::default(), needs: self.ledger.at_least_zero(guard) }));
        }
        if witness.is_some() && self.uniform_depth == 0 {
            self.misses.push(poly.clone().in_lowest_terms());
        }
        self.within(4 * BLIND_FUEL, |solver| solver.eliminate_uniform(poly))
    }

    fn eliminate_uniform(&mut self, poly: &Poly) -> Option<Claim> {
        if self.uniform_depth == MAX_UNIFORM_DEPTH {
            return None;
        }
        let informative = |&atom: &Atom| {
            self.facts_about(atom).next().is_some() || matches!(self.atoms[atom].meaning, Meaning::Apply(..))
        };
        let mut atoms: Vec<Atom> = poly.atoms().filter(informative).collect();
        sort(&mut atoms);
        atoms.dedup();
        self.uniform_depth += 1;
        let proof = atoms.into_iter().rev().find_map(|atom| self.eliminate(poly, atom, Goal::Zero));
        self.uniform_depth -= 1;
        proof
    }

    fn eliminate(&mut self, poly: &Poly, atom: Atom, goal: Goal) -> Option<Claim> {
        self.spend()?;
        let (factor, _) = poly.split(atom);
        for (lower, signed) in [(true, factor.clone()), (false, factor.negated())] {
            if self.atoms.interval(&signed).low >= 0 {
                return self.eliminate_towards(poly, atom, lower, goal);
            }
        }
        for (lower, signed) in [(true, factor.clone()), (false, factor.negated())] {
            if let Some(needs) = self.within(self.fuel / 3, |solver| solver.holds(&signed)) {
                let bound = self.eliminate_towards(poly, atom, lower, goal)?;
                return Some(self.needing(bound, needs));
            }
        }
        let mut worst = None;
        for (lower, signed) in [(true, factor.clone()), (false, factor.negated())] {
            let mark = self.mark();
            self.assume(signed, Needs::NOTHING);
            let bound = self.eliminate_towards(poly, atom, lower, goal);
            self.roll_back(mark);
            worst = Some(self.worse(worst, bound?));
        }
        worst
    }

    /// Eliminates `atom`, given that `poly` grows with it (`lower`) or shrinks.
    fn eliminate_towards(&mut self, poly: &Poly, atom: Atom, lower: bool, goal: Goal) -> Option<Claim> {
        let mut best: Option<Claim> = None;
        let mut attempt = |solver: &mut Self, way: &mut dyn FnMut(&mut Self) -> Option<Claim>| {
            // A hopeless way must leave something for the others.
            let found = solver.within(solver.fuel - solver.fuel / 4, way);
            let worth =
                |bound: &Claim| solver.atoms.witness(&bound.poly).unwrap_or(solver.atoms.interval(&bound.poly).low);
            if found.as_ref().map(worth) > best.as_ref().map(worth) {
                best = found;
            }
            goal == Goal::Zero && best.is_some()
        };
        let facts: Vec<Claim> = self.facts_about(atom).cloned().collect();
        let _ =
            facts.iter().any(|fact| attempt(self, &mut |solver| solver.by_inequality(poly, atom, lower, fact, goal)))
                || attempt(self, &mut |solver| {
                    let (cases, needs) = solver.cases(atom, lower)?;
                    let bound = solver.by_cases(poly, atom, &cases, goal)?;
                    Some(solver.needing(bound, needs))
                })
                || (self.laws(atom, lower).iter())
                    .any(|law| attempt(self, &mut |solver| solver.by_inequality(poly, atom, lower, law, goal)));
        best
    }

    /// With `poly = c * x + rest` and `c >= 0`, uses `d * x + slack >= 0`. Here `x` is `atom` or its negation.
    fn by_inequality(&mut self, poly: &Poly, atom: Atom, lower: bool, known: &Claim, goal: Goal) -> Option<Claim> {
        let oriented = |(factor, rest): (Poly, Poly)| (if lower { factor } else { factor.negated() }, rest);
        let (d, slack) = oriented(known.poly.split(atom));
        if d.contains(atom) || self.atoms.interval(&d).high <= 0 {
            return None;
        }
        let (c, rest) = oriented(poly.split(atom));
        let bound = if d.as_const() == Some(1) {
            self.search(&rest.minus(&c.times(&slack)?)?, goal)?
        } else {
            // Cancelling keeps what the other atoms have in common; rounding keeps that `x` is an integer.
            let cancelled = self.within(self.fuel / 2, |solver| solver.by_cancelling(poly, &c, &d, &known.poly, goal));
            let rounded = match (goal, &cancelled) {
                (Goal::Zero, Some(_)) => None,
                _ if atom.is_uniform() => None,
                _ => self.by_rounding(&c, &rest, &d, &slack, goal),
            };
            let ways = [cancelled, rounded].into_iter().flatten();
            ways.max_by_key(|bound| self.atoms.witness(&bound.poly))?
        };
        Some(self.needing(bound, known.needs))
    }

    fn by_cancelling(&mut self, poly: &Poly, c: &Poly, d: &Poly, known: &Poly, goal: Goal) -> Option<Claim> {
        if let Some(multiple) = c.divided_by(d) {
            let needs = self.holds(&multiple)?;
            let bound = self.search(&poly.minus(&multiple.times(known)?)?, goal)?;
            return Some(self.needing(bound, needs));
        }
        let d_less_one = d.offset(-1).filter(Poly::is_uniform)?;
        let needs = self.holds(&d_less_one)?;
        let scaled = poly.times(d)?.minus(&c.times(known)?)?.plus(&d_less_one)?;
        let mut bound = self.search(&scaled, goal)?;
        if goal == Goal::Best {
            bound.poly = self.atoms.apply(Function::Div, bound.poly, d.clone());
        }
        Some(self.needing(bound, needs))
    }

    fn by_rounding(&mut self, c: &Poly, rest: &Poly, d: &Poly, slack: &Poly, goal: Goal) -> Option<Claim> {
        let positive = self.holds(&d.offset(-1).filter(Poly::is_uniform)?)?;
        let most = self.upper_bound(slack)?;
        let limit = self.atoms.apply(Function::Div, most.poly, d.clone());
        let bound = self.search(&rest.minus(&c.times(&limit)?)?, goal)?;
        let needs = self.ledger.both(positive, most.needs);
        Some(self.needing(bound, needs))
    }

    fn by_cases(&mut self, poly: &Poly, atom: Atom, cases: &[Case], goal: Goal) -> Option<Claim> {
        let (mut worst, mut excluded) = ((goal == Goal::Zero).then(Claim::default), Needs::NOTHING);
        for Case { value, condition } in cases {
            // A case that cannot occur would only loosen the best bound, but is often easier to prove than to rule out.
            let mut impossible = if goal == Goal::Best { self.rule_out(condition) } else { None };
            if impossible.is_none() {
                match self.in_case(condition, &poly.substitute(atom, value)?, goal) {
                    Some(bound) => worst = Some(self.worse(worst, bound)),
                    None if goal == Goal::Zero => {
                        impossible = Some(self.within(self.fuel / 4, |s| s.rule_out(condition))?)
                    }
                    None => return None,
                }
            }
            excluded = self.ledger.both(excluded, impossible.unwrap_or_default());
        }
        Some(self.needing(worst?, excluded))
    }

    fn in_case(&mut self, condition: &Condition, poly: &Poly, goal: Goal) -> Option<Claim> {
        let mark = self.mark();
        self.enter(condition);
        let bound = self.search(poly, goal);
        self.roll_back(mark);
        bound
    }

    /// The lower of two bounds, which holds if either does.
    fn worse(&mut self, a: Option<Claim>, b: Claim) -> Claim {
        let Some(a) = a else { return b };
        Claim { poly: self.atoms.apply(Function::Min, a.poly, b.poly), needs: self.ledger.both(a.needs, b.needs) }
    }

    fn needing(&mut self, bound: Claim, needs: Needs) -> Claim {
        Claim { needs: self.ledger.both(bound.needs, needs), ..bound }
    }
}
