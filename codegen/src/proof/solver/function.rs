//! The operations that polynomials cannot express, as total functions of the mathematical integers.

use crate::analysis::interval::{INFINITY, Interval};

/// A function of two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The quotient rounded down, or 0 unless the divisor is positive.
    Div,
    /// What `Div` leaves over, or 0 unless the divisor is positive.
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// 2 to the power of the first argument modulo the second, which is a constant of at most 64.
    PowerOfTwo,
    /// The least `2^n - 1` that neither argument exceeds.
    Ones,
}

impl Function {
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::Div | Self::Rem if b <= 0 => 0,
            Self::Div => a.div_euclid(b),
            Self::Rem => a.rem_euclid(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::PowerOfTwo => 1 << a.rem_euclid(b),
            Self::Ones => u128::MAX.unbounded_shr(a.max(b).max(0).leading_zeros()) as i128,
        }
    }

    /// What it can give for arguments in these intervals.
    pub fn image(self, a: Interval, b: Interval) -> Interval {
        let monotone = || Interval::new(self.apply(a.low, b.low), self.apply(a.high, b.high));
        match self {
            Self::Div => {
                let ends = |a: i128, unbounded: i128| {
                    let [near, far] = [b.low, b.high].map(|b| if a == unbounded { a } else { a.div_euclid(b.max(1)) });
                    Interval::point(near).hull(Interval::point(far))
                };
                let image = ends(a.low, -INFINITY).hull(ends(a.high, INFINITY));
                if b.low <= 0 || b.high == INFINITY { image.hull(Interval::point(0)) } else { image }
            }
            Self::Rem => {
                let high = if b.high == INFINITY { INFINITY } else { b.high.max(1) - 1 };
                Interval::new(0, if a.low >= 0 { high.min(a.high) } else { high })
            }
            Self::Min | Self::Max | Self::Ones => monotone(),
            Self::PowerOfTwo if a.within(Interval::new(0, b.low - 1)) && a.low <= a.high => monotone(),
            Self::PowerOfTwo => Interval::new(1, 1 << (b.low - 1)),
            Self::And if a.low >= 0 || b.low >= 0 => {
                let limit = |side: Interval| if side.low >= 0 { side.high } else { INFINITY };
                Interval::new(0, limit(a).min(limit(b)))
            }
            Self::And | Self::Or | Self::Xor => {
                let high = Self::Ones.apply(a.high, b.high);
                let low = if a.low >= 0 && b.low >= 0 {
                    0
                } else {
                    (!Self::Ones.apply(high, !a.low.min(b.low))).max(-INFINITY)
                };
                Interval::new(low, high)
            }
        }
    }
}
