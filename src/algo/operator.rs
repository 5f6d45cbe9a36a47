//! How reductions and scans combine two values.

use super::function::Call;
use super::number::Number;
use super::tile::GroupScan;
use crate::prelude::*;

/// An associative operation.
#[device]
pub trait Operator<T>: DeviceType + Copy {
    /// Whether the operands may change places, which saves work.
    const COMMUTES: bool = true;
    const MAY_PANIC: bool = false;

    fn combine(self, left: T, right: T) -> T;

    /// Combines a value from each work-item, if the operator commutes, and gives the total to one of them.
    fn reduce_group(self, identity: T, own: T) -> Option<T>
    where
        T: DeviceType + Copy,
    {
        let mut scan = GroupScan::new(self, identity, identity);
        scan.advance(own);
        (local_id(0) == 0).then_some(scan.total)
    }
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

/// Picks the lesser or the greater of two values with their positions, which ascend. A NaN loses, and the first of
/// equals wins.
#[device]
#[derive(Clone, Copy)]
pub struct Extreme<const GREATEST: bool>;

#[device]
#[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
impl<T: Number, const GREATEST: bool> Operator<(usize, T)> for Extreme<GREATEST> {
    fn combine(self, left: (usize, T), right: (usize, T)) -> (usize, T) {
        let (a, b) = (right.1, left.1);
        let beats = (if GREATEST { a > b } else { a < b }) | ((a == a) & (b != b));
        if (beats & (right.0 != NOWHERE)) | (left.0 == NOWHERE) { right } else { left }
    }

    /// The work-items compare their own best as integers, which the group's operations do in registers.
    fn reduce_group(self, _: (usize, T), (position, value): (usize, T)) -> Option<(usize, T)> {
        // Adding zero makes -0.0 equal to 0.0.
        let key = value.wrapped_sum(T::POSITIVE_ZERO).radix_key();
        let rank = if position == NOWHERE || value != value {
            0
        } else if GREATEST {
            key
        } else {
            !key
        };
        let first = group_min(if rank == group_max(rank) { position } else { NOWHERE });
        (position == first && (first != NOWHERE || local_id(0) == 0)).then_some((position, value))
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
