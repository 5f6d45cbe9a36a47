//! Turns boolean expressions into facts, and proves them.

use super::Analysis;
use crate::ir::{BinaryOp, CompareOp, Expr, Operand};
use crate::proof::solver::{Atom, Claim, Known, Meaning, Needs, Poly};

/// How deeply `&`, `|` and merges are followed.
const MAX_DEPTH: u32 = 24;

impl Analysis<'_> {
    /// At least zero exactly where `condition` has this value.
    fn truth_of(&self, condition: Operand, truth: bool) -> Option<Claim> {
        let number = self.state.number(condition);
        Some(Claim { poly: if truth { number.poly.offset(-1)? } else { number.poly.negated() }, needs: number.needs })
    }

    /// The only atom of `poly`, if that is linear in it.
    fn sole_atom(poly: &Poly) -> Option<Atom> {
        poly.lead().filter(|_| poly.atoms().count() == 1)
    }

    /// The value that the test `atom` has exactly where `poly` is at least zero.
    fn demanded(poly: &Poly, atom: Atom) -> Option<bool> {
        let holds_at = |value: i128| Some(poly.substitute(atom, &value.into())?.as_const()? >= 0);
        let truth = holds_at(1)?;
        (holds_at(0)? != truth).then_some(truth)
    }

    /// Records that `condition` has this value, provided that `needs` holds.
    pub(super) fn assume(&mut self, condition: Operand, truth: bool, needs: Needs) {
        self.assume_truth(condition, truth, needs, MAX_DEPTH);
    }

    fn assume_truth(&mut self, condition: Operand, truth: bool, needs: Needs, depth: u32) -> Option<()> {
        let claim = self.truth_of(condition, truth)?;
        let needs = self.both(needs, claim.needs);
        self.assume_fact(claim.poly, needs, depth)
    }

    fn assume_fact(&mut self, fact: Poly, needs: Needs, depth: u32) -> Option<()> {
        let deeper = depth.checked_sub(1)?;
        self.solver.spend()?;
        self.solver.assume(fact.clone(), needs);
        let atom = Self::sole_atom(&fact)?;
        match self.solver.atoms[atom].meaning.clone() {
            Meaning::Test(test) => self.assume_test(&test, Self::demanded(&fact, atom)?, needs, deeper),
            Meaning::Choice(merge, cases) => {
                let facts: Vec<Poly> = cases.iter().map(|case| fact.substitute(atom, case)).collect::<Option<_>>()?;
                let (before, earlier_needs) = self.solver.possible_paths(merge);
                let refuted = facts.iter().enumerate().filter(|(_, fact)| self.solver.atoms.interval(fact).high < 0);
                let mask = refuted.fold(before, |mask, (path, _)| mask & !(1 << path));
                let needs = self.both(needs, earlier_needs);
                if mask.count_ones() != 1 {
                    return (mask != before).then(|| self.solver.push(Known::Paths(merge, mask, needs)));
                }
                let path = mask.trailing_zeros() as usize;
                if mask != before {
                    self.solver.take_path(merge, path, needs);
                }
                self.assume_fact(facts[path].clone(), needs, deeper)
            }
            _ => None,
        }
    }

    fn assume_test(&mut self, test: &Expr, truth: bool, needs: Needs, depth: u32) -> Option<()> {
        match *test {
            Expr::Binary(op, a, b) if (op == BinaryOp::And) == truth => {
                self.assume_truth(a, truth, needs, depth);
                self.assume_truth(b, truth, needs, depth)
            }
            Expr::Compare(op, a, b) => {
                self.assume_comparison(if truth { op } else { op.negated() }, a, b, needs, depth)
            }
            Expr::Fits(op, a, b) => {
                let scalar = self.kernel.type_of(a).scalar;
                let result = self.exact_result(op, a, b)?;
                let needs = self.both(needs, result.needs);
                let above_least = result.poly.offset(-scalar.min_value())?;
                if truth {
                    // A sum or product of unsigned numbers cannot be too small, nor a difference too large.
                    if scalar.is_signed() || op == BinaryOp::Sub {
                        self.solver.assume(above_least, needs);
                    }
                    if scalar.is_signed() || op != BinaryOp::Sub {
                        self.solver.assume(result.poly.negated().offset(scalar.max_value())?, needs);
                    }
                } else if op == BinaryOp::Sub && !scalar.is_signed() {
                    self.solver.assume(above_least.complement()?, needs);
                }
                None
            }
            _ => None,
        }
    }

    fn assume_comparison(&mut self, op: CompareOp, a: Operand, b: Operand, needs: Needs, depth: u32) -> Option<()> {
        if matches!(op, CompareOp::Gt | CompareOp::Ge) {
            return self.assume_comparison(op.swapped(), b, a, needs, depth);
        }
        let before = self.state.number(a);
        let [small, large] = [a, b].map(|operand| {
            // A number that may have wrapped must be the same atom in the fact and in what is later computed from it.
            let claim = self.exact(operand);
            if !self.state.number(operand).exact {
                self.remember(operand, &claim);
            }
            claim
        });
        let needs = self.solver.ledger.all([needs, small.needs, large.needs]);
        let gap = large.poly.minus(&small.poly)?;
        match op {
            CompareOp::Eq => {
                self.assume_fact(gap.negated(), needs, depth);
                self.assume_fact(gap, needs, depth)
            }
            CompareOp::Ne => [gap.negated(), gap].into_iter().find_map(|gap| {
                let ordered = self.solver.prove(&gap)?;
                let needs = self.both(needs, ordered);
                self.assume_fact(gap.offset(-1)?, needs, depth);
                Some(())
            }),
            _ => {
                let limit = large.poly.offset(if op == CompareOp::Lt { -1 } else { 0 })?;
                self.assume_fact(limit.minus(&small.poly)?, needs, depth);
                let scalar = self.kernel.type_of(a).scalar;
                if before.poly == small.poly || scalar.is_signed() {
                    return None;
                }
                // `x as usize < n` says that `x` is not negative: that would have wrapped to the upper half.
                let half = 1 << (scalar.bits() - 1);
                let signed = self.solver.prove_between(&before.poly, -half, scalar.max_value())?;
                let modest = self.solver.prove(&limit.negated().offset(half - 1)?)?;
                let needs = self.solver.ledger.all([needs, before.needs, signed, modest]);
                self.solver.assume(limit.minus(&before.poly)?, needs);
                self.solver.assume(before.poly, needs);
                None
            }
        }
    }

    fn exact_result(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Option<Claim> {
        let (a, b) = (self.exact(a), self.exact(b));
        let poly = match op {
            BinaryOp::Add => a.poly.plus(&b.poly),
            BinaryOp::Sub => a.poly.minus(&b.poly),
            _ => a.poly.times(&b.poly),
        };
        Some(Claim { poly: poly?, needs: self.both(a.needs, b.needs) })
    }

    /// Proves that `condition` has this value here.
    pub(super) fn prove(&mut self, condition: Operand, truth: bool) -> Option<Needs> {
        self.prove_truth(condition, truth, MAX_DEPTH)
    }

    fn prove_truth(&mut self, condition: Operand, truth: bool, depth: u32) -> Option<Needs> {
        let claim = self.truth_of(condition, truth)?;
        let needs = self.prove_fact(&claim.poly, depth)?;
        Some(self.both(needs, claim.needs))
    }

    fn prove_fact(&mut self, fact: &Poly, depth: u32) -> Option<Needs> {
        let deeper = depth.checked_sub(1)?;
        self.solver.spend()?;
        if let Some(needs) = self.solver.prove(fact) {
            return Some(needs);
        }
        let atom = Self::sole_atom(fact)?;
        match self.solver.atoms[atom].meaning.clone() {
            Meaning::Test(test) => self.prove_test(&test, Self::demanded(fact, atom)?, deeper),
            Meaning::Choice(..) if self.solver.atoms[atom].interval.high <= 1 => {
                let (cases, needs) = self.solver.cases(atom, true)?;
                cases.iter().try_fold(needs, |needs, case| {
                    let (fact, mark) = (fact.substitute(atom, &case.value)?, self.mark());
                    self.solver.enter(&case.condition);
                    let proof = self.prove_fact(&fact, deeper);
                    self.roll_back(mark);
                    let proof = proof.or_else(|| self.solver.rule_out(&case.condition))?;
                    Some(self.both(needs, proof))
                })
            }
            _ => None,
        }
    }

    /// Proves that `b` has the value `truth` wherever `a` has the value `given`.
    fn prove_given(&mut self, (a, given): (Operand, bool), b: Operand, truth: bool, depth: u32) -> Option<Needs> {
        let mark = self.mark();
        self.assume_truth(a, given, Needs::NOTHING, depth);
        let proof = self.prove_truth(b, truth, depth);
        self.roll_back(mark);
        proof
    }

    fn prove_test(&mut self, test: &Expr, truth: bool, depth: u32) -> Option<Needs> {
        match *test {
            Expr::Binary(op, a, b) if (op == BinaryOp::And) == truth => {
                let both = [self.prove_truth(a, truth, depth)?, self.prove_given((a, truth), b, truth, depth)?];
                Some(self.solver.ledger.all(both))
            }
            Expr::Binary(_, a, b) => {
                self.prove_given((a, !truth), b, truth, depth).or_else(|| self.prove_truth(a, truth, depth))
            }
            Expr::Compare(op, a, b) => {
                let op = if truth { op } else { op.negated() };
                let Claim { poly: excess, needs } = self.exact_result(BinaryOp::Sub, a, b)?;
                let (lack, solver) = (excess.negated(), &mut self.solver);
                let proof = match op {
                    CompareOp::Ge => solver.prove(&excess),
                    CompareOp::Le => solver.prove(&lack),
                    CompareOp::Gt => solver.prove(&lack.complement()?),
                    CompareOp::Lt => solver.prove(&excess.complement()?),
                    CompareOp::Eq => solver.prove_between(&excess, 0, 0),
                    CompareOp::Ne => solver.prove(&lack.complement()?).or_else(|| solver.prove(&excess.complement()?)),
                }?;
                Some(self.both(needs, proof))
            }
            Expr::Fits(op, a, b) if truth => {
                let scalar = self.kernel.type_of(a).scalar;
                let result = self.exact_result(op, a, b)?;
                let proof = self.solver.prove_between(&result.poly, scalar.min_value(), scalar.max_value())?;
                Some(self.both(result.needs, proof))
            }
            _ => None,
        }
    }
}
