//! Finds the remainders that need no division, because the dividend is less than a few divisors: a periodic boundary.
//!
//! ```text
//! (x + 1) % width    where x < width   →   let t = x + 1  select(t >= width, t - width, t)
//! ```

use super::symbolic::followed;
use super::{Analysis, Launches};
use crate::ir::{BinaryOp, Expr, Operand, Statement, Stmt};
use crate::proof::solver::Needs;

/// Enough for `(x + width + dx) % width`.
const MAX_SUBTRACTIONS: i128 = 2;

impl Analysis<'_> {
    pub(super) fn bound_remainder(&mut self, statement: &Statement) {
        // A driver divides by a constant with a multiplication.
        if let Stmt::Let(_, Expr::Binary(BinaryOp::Rem, dividend, divisor @ Operand::Value(_))) = statement.kind
            && matches!(self.launches, Launches::Like(_))
        {
            // Not knowing a bound is no reason to derive another variant later.
            let misses = self.solver.misses.len();
            let found = self.subtractions(dividend, divisor);
            self.findings.short_remainders.extend(found.map(|found| (statement.id, found)));
            self.solver.misses.truncate(misses);
            self.refuel();
        }
    }

    /// How often the divisor must be taken away at most.
    fn subtractions(&mut self, dividend: Operand, divisor: Operand) -> Option<(u8, Needs)> {
        let scalar = followed(self.kernel.type_of(dividend))?;
        let [a, n] = [dividend, divisor].map(|operand| self.state.number(operand));
        // `id % width` takes an id apart. That it is short in a small launch is not worth a build.
        if a.poly.as_atom().is_some() {
            return None;
        }
        let (a, n) = (self.unwrapped(&a, scalar)?, self.unwrapped(&n, scalar)?);
        let (mut found, mut times) = (None, MAX_SUBTRACTIONS);
        while times >= 0
            && let Some(below) = self.solver.prove(&n.poly.times(&(times + 1).into())?.minus(&a.poly)?.offset(-1)?)
        {
            found = Some((times, below));
            times -= 1;
        }
        let (times, below) = found?;
        // A negative dividend above `-n` is its own remainder, as in `(x - 1).rem_euclid(n)`.
        let above = match self.solver.prove(&a.poly) {
            Some(needs) => needs,
            None => self.solver.prove(&a.poly.plus(&n.poly)?.offset(-1)?)?,
        };
        Some((times as u8, self.solver.ledger.all([a.needs, n.needs, below, above])))
    }
}
