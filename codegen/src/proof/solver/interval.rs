//! Constant bounds, which settle most questions without a search.

use crate::ir::Scalar;

/// Stands for "no bound", with either sign.
pub const INFINITY: i128 = i128::MAX;

/// The integers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const ALL: Self = Self::new(-INFINITY, INFINITY);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub const fn of(scalar: Scalar) -> Self {
        Self::new(scalar.min_value(), scalar.max_value())
    }

    pub fn within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        let add = |a: i128, b: i128, unbounded: i128| {
            if a == unbounded || b == unbounded { unbounded } else { a.saturating_add(b).max(-INFINITY) }
        };
        Self::new(add(self.low, other.low, -INFINITY), add(self.high, other.high, INFINITY))
    }

    pub fn times(self, other: Self) -> Self {
        let corner = |a: i128, b: i128| Self::point(a.saturating_mul(b).max(-INFINITY));
        let edge = |a| corner(a, other.low).hull(corner(a, other.high));
        edge(self.low).hull(edge(self.high))
    }
}
