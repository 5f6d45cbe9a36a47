//! The inequalities and case distinctions that follow from the meaning of an atom.

use super::{Atom, Claim, Function, INFINITY, Known, Meaning, Needs, Poly, Solver};

/// One of several cases, of which one holds.
pub struct Case {
    /// What the atom is in this case.
    pub value: Poly,
    pub condition: Condition,
}

/// When a case holds.
pub enum Condition {
    AtLeastZero(Poly),
    Path(usize, usize),
}

impl Solver {
    /// Laws of `atom`, among them all that bound it from below (`lower`) or from above.
    pub(super) fn laws(&mut self, atom: Atom, lower: bool) -> Vec<Claim> {
        let info = &self.atoms[atom];
        let (x, interval) = (Poly::from(atom), info.interval);
        let free = |poly| Claim { poly, needs: Needs::NOTHING };
        let mut laws = match &info.meaning {
            Meaning::Bounded(laws) => laws.iter().cloned().map(free).collect(),
            Meaning::Apply(function, a, b) => {
                self.function_laws(&x, *function, &a.clone(), &b.clone(), lower).unwrap_or_default()
            }
            Meaning::Input(..) | Meaning::Choice(..) | Meaning::Test(_) => Vec::new(),
        };
        let limit = if lower { interval.low } else { interval.high };
        if limit.abs() != INFINITY {
            laws.extend(x.offset(-limit).map(|gap| free(if lower { gap } else { gap.negated() })));
        }
        laws
    }

    fn function_laws(&mut self, x: &Poly, function: Function, a: &Poly, b: &Poly, lower: bool) -> Option<Vec<Claim>> {
        let under = |needs, laws: Vec<Poly>| Some(laws.into_iter().map(|poly| Claim { poly, needs }).collect());
        match function {
            Function::Div => {
                let left_over = a.minus(&x.times(b)?)?;
                let law = if lower { b.offset(-1)?.minus(&left_over)? } else { left_over };
                under(self.holds(&b.offset(-1)?)?, vec![law])
            }
            Function::Rem => {
                let needs = self.holds(&b.offset(-1)?)?;
                let excess = x.minus(&self.remainder(a, b)?)?;
                under(needs, if lower { vec![excess] } else { vec![b.offset(-1)?.minus(x)?, excess.negated()] })
            }
            Function::Min if !lower => under(Needs::NOTHING, vec![a.minus(x)?, b.minus(x)?]),
            Function::Max if lower => under(Needs::NOTHING, vec![x.minus(a)?, x.minus(b)?]),
            Function::And => {
                let masks = [a, b].into_iter().filter_map(|mask| {
                    Some(Claim { needs: self.holds(mask)?, poly: if lower { x.clone() } else { mask.minus(x)? } })
                });
                Some(masks.collect())
            }
            Function::Or | Function::Xor => {
                let signs = [self.holds(a)?, self.holds(b)?];
                let needs = self.ledger.all(signs);
                if lower {
                    return under(
                        needs,
                        if function == Function::Or { vec![x.minus(a)?, x.minus(b)?] } else { vec![x.clone()] },
                    );
                }
                let mut laws = under(needs, vec![a.plus(b)?.minus(x)?])?;
                if let Some((a, b)) = self.upper_bound(a).zip(self.upper_bound(b)) {
                    let poly = self.atoms.apply(Function::Ones, a.poly, b.poly).minus(x)?;
                    laws.push(Claim { poly, needs: self.ledger.all([needs, a.needs, b.needs]) });
                }
                Some(laws)
            }
            Function::PowerOfTwo if !lower && !x.is_uniform() => {
                let most = self.upper_bound(a)?;
                let inside = [most.needs, self.holds(a)?, self.holds(&b.offset(-1)?.minus(&most.poly)?)?];
                let law = self.atoms.apply(function, most.poly, b.clone()).minus(x)?;
                under(self.ledger.all(inside), vec![law])
            }
            Function::Min | Function::Max | Function::PowerOfTwo | Function::Ones => None,
        }
    }

    /// What a bound on the quotient or remainder `atom` says about its dividend, such as a flat index.
    pub(super) fn about_dividend(&mut self, fact: &Poly, atom: Atom) -> Option<Claim> {
        let Meaning::Apply(function @ (Function::Div | Function::Rem), a, b) = self.atoms[atom].meaning.clone() else {
            return None;
        };
        let (sign, rest) = fact.split(atom);
        let sign = sign.as_const().filter(|sign| sign.abs() == 1 && b.is_uniform() && rest.is_uniform())?;
        let positive = self.holds(&b.offset(-1)?)?;
        let (poly, needs) = match (function, sign) {
            (Function::Div, 1) => (a.plus(&rest.times(&b)?)?, Needs::NOTHING),
            (Function::Div, _) => (rest.offset(1)?.times(&b)?.offset(-1)?.minus(&a)?, Needs::NOTHING),
            (_, 1) => (a.plus(&rest)?, self.holds(&a)?),
            _ => {
                let most = self.upper_bound(&a)?;
                let last_row = self.atoms.apply(Function::Div, most.poly, b.clone()).times(&b)?;
                (last_row.plus(&rest)?.minus(&a)?, most.needs)
            }
        };
        Some(Claim { poly, needs: self.ledger.both(positive, needs) })
    }

    /// `a - a / b * b`, which is the remainder where `b` is positive.
    pub fn remainder(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        a.minus(&self.atoms.apply(Function::Div, a.clone(), b.clone()).times(b)?)
    }

    /// The cases of an atom that selects, where its laws alone do not give the wanted bound.
    pub fn cases(&self, atom: Atom, lower: bool) -> Option<(Vec<Case>, Needs)> {
        match &self.atoms[atom].meaning {
            Meaning::Choice(merge, values) => {
                let (mask, needs) = self.possible_paths(*merge);
                let possible = values.iter().enumerate().filter(|(path, _)| mask & 1 << path != 0);
                let case = |(path, value): (usize, &Poly)| Case {
                    value: value.clone(),
                    condition: Condition::Path(*merge, path),
                };
                Some((possible.map(case).collect(), needs))
            }
            Meaning::Apply(function, a, b) if *function == if lower { Function::Min } else { Function::Max } => {
                let margin = if lower { b.minus(a)? } else { a.minus(b)? };
                let second = Case { value: b.clone(), condition: Condition::AtLeastZero(margin.complement()?) };
                Some((
                    vec![Case { value: a.clone(), condition: Condition::AtLeastZero(margin) }, second],
                    Needs::NOTHING,
                ))
            }
            _ => None,
        }
    }

    /// Assumes a case until the caller rolls back.
    pub fn enter(&mut self, condition: &Condition) {
        match condition {
            Condition::AtLeastZero(poly) => self.assume(poly.clone(), Needs::NOTHING),
            &Condition::Path(merge, path) => self.take_path(merge, path, Needs::NOTHING),
        }
    }

    /// Proves that a case cannot occur here.
    pub fn rule_out(&mut self, condition: &Condition) -> Option<Needs> {
        let &Condition::Path(merge, path) = condition else {
            let Condition::AtLeastZero(poly) = condition else { return None };
            return self.holds(&poly.complement()?);
        };
        self.merges[merge].paths[path].clone().into_iter().take(4).find_map(|known| {
            let Known::Fact(fact) = known else { return None };
            let needs = self.holds(&fact.poly.complement()?)?;
            Some(self.ledger.both(needs, fact.needs))
        })
    }
}
