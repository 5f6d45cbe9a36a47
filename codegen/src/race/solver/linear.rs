//! Sums of unknown integers with constant coefficients.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use crate::analysis::interval::Interval;

/// An unknown integer, by its place in a list of bounds or values.
pub type Unknown = usize;

/// `constant + Σ coefficient * unknown`, over the unbounded integers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Linear {
    /// In the order of their unknowns. No coefficient is 0.
    pub terms: Vec<(Unknown, i128)>,
    pub constant: i128,
    /// Whether a coefficient grew too large, so that the sum means nothing.
    pub overflowed: bool,
}

/// Well inside `i128`, so that a coefficient can be negated, and two of them added.
const MAX_COEFFICIENT: i128 = 1 << 125;

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }
}

impl Linear {
    pub fn unknown(unknown: Unknown) -> Self {
        Self { terms: vec![(unknown, 1)], ..Self::default() }
    }

    pub fn coefficient(&self, unknown: Unknown) -> i128 {
        self.terms.iter().find(|term| term.0 == unknown).map_or(0, |term| term.1)
    }

    /// `self * own + other * scale`
    pub fn combine(&self, own: i128, other: &Self, scale: i128) -> Self {
        let mut overflowed = self.overflowed || other.overflowed;
        let mut sum = |a: i128, b: i128| {
            let exact = a.checked_mul(own).zip(b.checked_mul(scale)).and_then(|(a, b)| a.checked_add(b));
            let exact = exact.filter(|sum| (-MAX_COEFFICIENT..MAX_COEFFICIENT).contains(sum));
            overflowed |= exact.is_none();
            exact.unwrap_or(0)
        };
        let (mut ours, mut theirs) = (&self.terms[..], &other.terms[..]);
        let mut terms = Vec::with_capacity(ours.len() + theirs.len());
        loop {
            let (unknown, a, b);
            (unknown, a, b, ours, theirs) = match (ours, theirs) {
                ([], []) => break,
                ([a, rest @ ..], []) => (a.0, a.1, 0, rest, theirs),
                ([], [b, rest @ ..]) => (b.0, 0, b.1, ours, rest),
                ([a, our_rest @ ..], [b, their_rest @ ..]) => match a.0.cmp(&b.0) {
                    Ordering::Less => (a.0, a.1, 0, our_rest, theirs),
                    Ordering::Greater => (b.0, 0, b.1, ours, their_rest),
                    Ordering::Equal => (a.0, a.1, b.1, our_rest, their_rest),
                },
            };
            match sum(a, b) {
                0 => {}
                coefficient => terms.push((unknown, coefficient)),
            }
        }
        let constant = sum(self.constant, other.constant);
        Self { terms, constant, overflowed }
    }

    /// Puts `value` in the place of an unknown, which `value` may itself mention.
    pub fn substitute(&mut self, unknown: Unknown, value: &Self) {
        if let Some(place) = self.terms.iter().position(|term| term.0 == unknown) {
            let (_, coefficient) = self.terms.remove(place);
            *self = self.combine(1, value, coefficient);
        }
    }

    /// Applies `change` to each coefficient and to the constant.
    pub fn map(mut self, change: impl Fn(i128) -> i128) -> Self {
        self.terms.retain_mut(|term| {
            term.1 = change(term.1);
            term.1 != 0
        });
        Self { constant: change(self.constant), ..self }
    }

    /// The greatest common divisor of the coefficients, or 0 if there are none.
    pub fn common_factor(&self) -> i128 {
        let mut common = 0;
        for &(_, coefficient) in &self.terms {
            let mut other = coefficient.abs();
            while other != 0 && common != 1 {
                (common, other) = (other, common % other);
            }
        }
        common
    }

    /// What it can be, given the bounds of each unknown.
    pub fn range(&self, bounds: &[Interval]) -> Interval {
        self.range_without(Unknown::MAX, bounds)
    }

    /// The range of all but the term in one unknown.
    pub fn range_without(&self, left_out: Unknown, bounds: &[Interval]) -> Interval {
        let mut range = if self.overflowed { Interval::ALL } else { Interval::point(self.constant) };
        for &(unknown, coefficient) in &self.terms {
            if unknown != left_out {
                let Interval { low, high } = bounds[unknown];
                let ends = [low, high].map(|end| end.saturating_mul(coefficient).max(Interval::ALL.low));
                range = range.plus(Interval::new(ends[0].min(ends[1]), ends[0].max(ends[1])));
            }
        }
        range
    }

    /// Its value, given that of each unknown. Only the search for an example uses it, so it may saturate.
    pub fn evaluate(&self, values: &[i128]) -> i128 {
        let term = |&(unknown, coefficient): &(Unknown, i128)| values[unknown].saturating_mul(coefficient);
        self.terms.iter().map(term).fold(self.constant, i128::saturating_add)
    }

    /// Narrows the bounds of its unknowns, given that it is at least zero. Says whether any values are left.
    pub fn narrow(&self, bounds: &mut [Interval]) -> bool {
        for &(unknown, coefficient) in &self.terms {
            let (most, Interval { low, high }) = (self.range_without(unknown, bounds).high, bounds[unknown]);
            if most.abs() < MAX_COEFFICIENT {
                let limit = most.div_euclid(coefficient.abs());
                let (low, high) = if coefficient > 0 { (low.max(-limit), high) } else { (low, high.min(limit)) };
                if low > high {
                    return false;
                }
                bounds[unknown] = Interval::new(low, high);
            }
        }
        true
    }
}

macro_rules! operators {
    ($($linear:ty),*) => {$(
        impl Add<&Linear> for $linear {
            type Output = Linear;

            fn add(self, other: &Linear) -> Linear {
                self.combine(1, other, 1)
            }
        }

        impl Sub<&Linear> for $linear {
            type Output = Linear;

            fn sub(self, other: &Linear) -> Linear {
                self.combine(1, other, -1)
            }
        }

        impl Add<i128> for $linear {
            type Output = Linear;

            fn add(self, constant: i128) -> Linear {
                self.combine(1, &constant.into(), 1)
            }
        }

        impl Sub<i128> for $linear {
            type Output = Linear;

            fn sub(self, constant: i128) -> Linear {
                self.combine(1, &constant.into(), -1)
            }
        }

        impl Mul<i128> for $linear {
            type Output = Linear;

            fn mul(self, scale: i128) -> Linear {
                self.combine(scale, &Linear::default(), 0)
            }
        }

        impl Neg for $linear {
            type Output = Linear;

            fn neg(self) -> Linear {
                self * -1
            }
        }
    )*};
}

operators!(Linear, &Linear);
