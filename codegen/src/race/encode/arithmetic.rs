//! The operations that are not linear, as new unknowns and conditions on them.

use super::{Encoder, range_of};
use crate::analysis::index::Atom;
use crate::analysis::interval::Interval;
use crate::ir::{Memory, Scalar};
use crate::race::solver::{Formula, Linear};

/// Sums beyond this are not followed.
const LARGE: Interval = Interval::new(-(1 << 100), 1 << 100);
/// How many earlier uses of a function a new one is related to.
const MAX_RELATED: usize = 6;
/// A factor with at most this many values is multiplied by each in turn.
const MAX_CASES: i128 = 8;
/// The most runs of ones in a mask that is followed.
const MAX_RUNS: u32 = 4;

/// Something that gives the same result for the same arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Function {
    Wrap(Scalar),
    Quotient,
    Remainder,
    Product,
    And,
    /// Of a memory that nothing writes.
    Load(Memory, Scalar),
    /// One lane of an atom, given where it is computed.
    Atom(Atom, u8),
    /// The same, given its operands.
    Operation(Atom, u8),
}

impl Encoder<'_> {
    /// The result of a function, and whether it is a new unknown.
    fn apply(&mut self, function: Function, arguments: &[Linear], range: Interval) -> (Linear, bool) {
        let uses = self.applications.entry(function).or_default();
        if let Some((_, result)) =
            uses.iter().find(|(known, _)| known == arguments && !known.iter().any(|a| a.overflowed))
        {
            return (result.clone(), false);
        }
        let result = self.problem.unknown(range);
        uses.push((arguments.to_vec(), result.clone()));
        (result, true)
    }

    /// The uses of a function before the latest.
    fn earlier_uses(&self, function: Function) -> Vec<(Vec<Linear>, Linear)> {
        self.applications[&function].iter().rev().skip(1).take(MAX_RELATED).cloned().collect()
    }

    /// The result of a function of which nothing else is known.
    pub(super) fn uninterpreted(&mut self, function: Function, arguments: Vec<Linear>, range: Interval) -> Linear {
        let (result, is_new) = self.apply(function, &arguments, range);
        if is_new {
            self.relate(function, &arguments, &result);
        }
        result
    }

    /// Equal arguments give equal results.
    fn relate(&mut self, function: Function, arguments: &[Linear], result: &Linear) {
        for (other_arguments, other) in self.earlier_uses(function) {
            let differ = self.same(arguments, &other_arguments).negated();
            self.problem.assume_lemma(Formula::any([self.problem.equal(result, &other), differ]));
        }
    }

    /// The number of type `scalar` that has the low bits of a sum.
    pub fn wrapped(&mut self, sum: Linear, scalar: Scalar) -> Linear {
        let (range, target, modulus) = (self.problem.range(&sum), range_of(scalar), 1i128 << scalar.bits());
        if !range.within(LARGE) {
            return self.uninterpreted(Function::Wrap(scalar), vec![sum], target);
        }
        let [fewest, most] = [range.low, range.high].map(|end| (end - target.low).div_euclid(modulus));
        if fewest == most {
            return if range.low == range.high { range.low.into() } else { sum } - fewest * modulus;
        }
        let (result, is_new) = self.apply(Function::Wrap(scalar), std::slice::from_ref(&sum), target);
        if is_new {
            let wraps = self.problem.unknown(Interval::new(fewest, most));
            self.problem.assume(Formula::Zero(sum - &result - &(wraps * modulus)));
        }
        result
    }

    /// A sum that is known to lie in a range, although the bounds of its unknowns may not show it.
    pub(super) fn bounded(&mut self, sum: Linear, range: Interval) -> Linear {
        let shown = self.problem.range(&sum);
        if shown.within(range) {
            return sum;
        }
        let result = self.problem.unknown(Interval::new(shown.low.max(range.low), shown.high.min(range.high)));
        self.problem.assume(Formula::Zero(sum - &result));
        result
    }

    /// `then` if the condition holds, else `otherwise`.
    pub(super) fn select(&mut self, condition: Formula, then: Linear, otherwise: Linear) -> Linear {
        match condition.as_constant() {
            Some(true) => then,
            Some(false) => otherwise,
            None => {
                let cases = [(condition.negated(), otherwise), (condition, then)];
                let [a, b] = cases.each_ref().map(|(condition, choice)| self.problem.range_where(condition, choice));
                let result = self.problem.unknown(a.hull(b));
                let cases =
                    cases.map(|(condition, choice)| Formula::all([condition, self.problem.equal(&result, &choice)]));
                self.problem.assume(Formula::any(cases));
                result
            }
        }
    }

    pub(super) fn min(&mut self, a: Linear, b: Linear) -> Linear {
        // Where they may be equal, only one of the two comparisons can be decided by bounds.
        if self.problem.at_most(&b, &a) == Formula::TRUE {
            return b;
        }
        let least = self.select(self.problem.at_most(&a, &b), a.clone(), b.clone());
        self.problem.assume(Formula::all([a, b].map(|either| self.problem.at_most(&least, &either))));
        least
    }

    pub(super) fn max(&mut self, a: Linear, b: Linear) -> Linear {
        -self.min(-a, -b)
    }

    /// A number with the low bits of `a * b`.
    pub(super) fn wrapping_product(&mut self, a: &Linear, b: &Linear, scalar: Scalar) -> Linear {
        self.product(a, b).unwrap_or_else(|| self.problem.unknown(range_of(scalar)))
    }

    /// `a * b`, unless it may be too large.
    pub(super) fn product(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        if let Some(product) = self.problem.value(a).map(|a| b * a).or(self.problem.value(b).map(|b| a * b)) {
            return (!product.overflowed).then_some(product);
        }
        let factors = if a <= b { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
        let ranges = factors.each_ref().map(|factor| self.problem.range(factor));
        let range = Some(ranges[0].times(ranges[1])).filter(|range| range.within(LARGE))?;
        let (product, is_new) = self.apply(Function::Product, &factors, range);
        let few = (0..2).find(|&side| ranges[side].high.saturating_sub(ranges[side].low) < MAX_CASES);
        match few {
            _ if !is_new => {}
            Some(side) => {
                let cases = (ranges[side].low..=ranges[side].high).map(|value| {
                    self.same(&[factors[side].clone(), product.clone()], &[value.into(), &factors[1 - side] * value])
                });
                self.problem.assume_lemma(Formula::any(cases));
            }
            None => self.describe_product(&factors, &product),
        }
        Some(product)
    }

    /// Enough of multiplication for rows of a width that is read from memory, and for the rows of a triangle.
    fn describe_product(&mut self, factors: &[Linear; 2], product: &Linear) {
        let (zero, earlier) = (Linear::from(0), self.earlier_uses(Function::Product));
        let is_natural = |this: &Self, factors: &[Linear]| factors.iter().all(|a| this.problem.range(a).low >= 0);
        let swapped = [factors[1].clone(), factors[0].clone()];
        for ours in [factors, &swapped] {
            let problem = &self.problem;
            let mut lemmas =
                vec![Formula::any([problem.equal(product, &zero), problem.equal(&ours[0], &zero).negated()])];
            for (theirs, other) in &earlier {
                lemmas.push(Formula::any([problem.equal(product, other), self.same(ours, theirs).negated()]));
                if !is_natural(self, ours) || !is_natural(self, theirs) {
                    continue;
                }
                // If a > c and b >= d, then a * b - c * d = (a - c) * b + c * (b - d) >= b, and >= b + c if b > d.
                for (larger, smaller, gap) in
                    [(&ours[..], &theirs[..], product - other), (theirs, ours, other - product)]
                {
                    for (first, second) in [(0, 1), (1, 0)] {
                        let [a, b, c, d] = [&larger[first], &larger[second], &smaller[first], &smaller[second]];
                        lemmas.push(Formula::any([
                            problem.at_most(b, &gap),
                            problem.at_most(a, c),
                            problem.less(b, d),
                        ]));
                        let more = problem.at_most(&(b + c), &gap);
                        lemmas.push(Formula::any([more, problem.at_most(a, c), problem.at_most(b, d)]));
                    }
                }
            }
            lemmas.into_iter().for_each(|lemma| self.problem.assume_lemma(lemma));
        }
    }

    /// The quotient rounded down, and the remainder. The divisor is not negative, nor is the dividend if the divisor
    /// is unknown.
    pub(super) fn divide(&mut self, a: &Linear, b: &Linear) -> Option<[Linear; 2]> {
        let (dividend, divisor) = (self.problem.range(a), self.problem.range(b));
        if !dividend.within(LARGE) || !divisor.within(Interval::new(0, LARGE.high)) || divisor.high == 0 {
            return None;
        }
        let by = Some(divisor.low).filter(|&by| by == divisor.high);
        let quotients = match by {
            Some(by) => Interval::new(dividend.low.div_euclid(by), dividend.high.div_euclid(by)),
            None if dividend.low >= 0 => Interval::new(0, dividend.high),
            None => return None,
        };
        if let Some(by) = by.filter(|_| quotients.low == quotients.high) {
            return Some([quotients.low.into(), a - quotients.low * by]);
        }
        if let Some(by) = by.filter(|&by| a.common_factor() % by == 0) {
            return Some([a.clone().map(|number| number.div_euclid(by)), a.constant.rem_euclid(by).into()]);
        }
        let arguments = [a.clone(), b.clone()];
        let (quotient, is_new) = self.apply(Function::Quotient, &arguments, quotients);
        // Code that would divide by zero does not run, and may as well have a remainder of `a`.
        let most = if divisor.low > 0 { divisor.high - 1 } else { dividend.high };
        let (remainder, _) = self.apply(Function::Remainder, &arguments, Interval::new(0, most));
        if is_new {
            let is_small = Formula::any([self.problem.less(&remainder, b), self.problem.at_most(b, &0.into())]);
            self.problem.assume(is_small);
            let whole = self.product(&quotient, b)?;
            self.problem.assume(Formula::Zero(whole + &remainder - a));
        }
        Some([quotient, remainder])
    }

    /// The bits from `low` up to `high` of a number that is not negative, shifted down.
    pub(super) fn bit_field(&mut self, a: &Linear, low: u32, high: u32) -> Option<Linear> {
        let [shifted, _] = self.divide(a, &(1i128 << low).into())?;
        self.divide(&shifted, &(1i128 << (high - low)).into()).map(|[_, field]| field)
    }

    /// `a & b`, for numbers that are not negative. `a | b` is `a + b` less this, and `a ^ b` less twice this.
    pub(super) fn and(&mut self, a: &Linear, b: &Linear) -> Option<Linear> {
        if self.possible_bits(a) & self.possible_bits(b) == 0 {
            return Some(0.into());
        }
        let masked = self.problem.value(b).map(|mask| (a, mask)).or(self.problem.value(a).map(|mask| (b, mask)));
        if let Some((number, mask)) = masked {
            let mut mask = mask as u128 & self.possible_bits(number);
            if (mask ^ mask << 1).count_ones() <= 2 * MAX_RUNS {
                let mut total = Linear::from(0);
                while mask != 0 {
                    let low = mask.trailing_zeros();
                    let high = low + (mask >> low).trailing_ones();
                    total = total + &(self.bit_field(number, low, high)? * (1 << low));
                    mask = mask >> high << high;
                }
                return Some(total);
            }
        }
        let most = self.problem.range(a).high.min(self.problem.range(b).high);
        let result = self.uninterpreted(Function::And, vec![a.clone(), b.clone()], Interval::new(0, most));
        self.problem.assume(Formula::all([a, b].map(|either| self.problem.at_most(&result, either))));
        Some(result)
    }

    /// A mask of the bits that may be set in a number of at most 64 bits that is not negative.
    fn possible_bits(&self, number: &Linear) -> u128 {
        let between = |part: &Linear| {
            let zeros = part.terms.iter().fold(part.constant, |bits, term| bits | term.1).trailing_zeros();
            let most = self.problem.range(part).high.clamp(0, u64::MAX.into()) as u128;
            u128::MAX.unbounded_shr(most.leading_zeros()) & u128::MAX.unbounded_shl(zeros)
        };
        if number.overflowed {
            return u64::MAX.into();
        }
        // Terms that share no bit are added without a carry.
        let fields = u128::try_from(number.constant).ok().and_then(|constant| {
            number.terms.iter().try_fold(constant, |bits, &(unknown, coefficient)| {
                let term = Linear::unknown(unknown) * coefficient;
                let fits = self.problem.range(&term).within(range_of(Scalar::U64));
                (fits && bits & between(&term) == 0).then(|| bits | between(&term))
            })
        });
        fields.unwrap_or_else(|| between(number))
    }
}
