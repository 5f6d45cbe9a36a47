//! How reductions and scans combine two values.

use super::function::Call;
use super::number::Number;
use crate::prelude::*;

/// An associative operation.
#[device]
pub trait Operator<T>: DeviceType + Copy {
    /// Whether the operands may change places, which saves work.
    const COMMUTES: bool = true;
    const MAY_PANIC: bool = false;

    fn combine(self, left: T, right: T) -> T;
}

#[device]
#[derive(Clone, Copy)]
pub struct Sum;

#[device]
impl<T: Number> Operator<T> for Sum {
    fn combine(self, left: T, right: T) -> T {
        left.wrapped_sum(right)
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Product;

#[device]
impl<T: Number> Operator<T> for Product {
    fn combine(self, left: T, right: T) -> T {
        left.wrapped_product(right)
    }
}

/// The position of the value that stands for no value.
pub const NOWHERE: usize = usize::MAX;

/// Picks the lesser or the greater of two values with their positions. A NaN loses, and the first of equals wins.
#[device]
#[derive(Clone, Copy)]
pub struct Extreme<const GREATEST: bool>;

#[device]
impl<T: Number, const GREATEST: bool> Operator<(usize, T)> for Extreme<GREATEST> {
    #[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
    fn combine(self, left: (usize, T), right: (usize, T)) -> (usize, T) {
        let beats = |a: T, b: T| (if GREATEST { a > b } else { a < b }) | ((a == a) & (b != b));
        let right_wins = beats(right.1, left.1) | (!beats(left.1, right.1) & (right.0 < left.0));
        if (right_wins & (right.0 != NOWHERE)) | (left.0 == NOWHERE) { right } else { left }
    }
}

/// The user's closure.
#[device]
#[derive(Clone, Copy)]
pub struct Custom<F>(pub F);

#[device]
impl<T, F: Call<(T, T), T>> Operator<T> for Custom<F> {
    const COMMUTES: bool = false;
    const MAY_PANIC: bool = true;

    fn combine(self, left: T, right: T) -> T {
        self.0.call((left, right))
    }
}
