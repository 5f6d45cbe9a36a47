//! The meaning of [`GroupOp::Mma`](super::GroupOp::Mma): the small matrix product that NVIDIA's tensor cores make.
//!
//! Each [`WARP`] adjacent work-items add the product of a left matrix of 16 rows and a right one of 8 columns to their
//! sums. The matrices are dealt over them as *words*: one `f64`, or a `u32` with two 16-bit floats that follow each other
//! along the inner dimension, the first in its low half. Work-item `4 * g + t` of the 32 holds
//!
//! - as left operand `i`, word `t + 4 * (i / 2)` of row `g + 8 * (i % 2)`;
//! - as right operand `i`, word `t + 4 * i` of column `g`;
//! - as sum `i`, row `g + 8 * (i / 2)` of column `2 * t + i % 2`.
//!
//! The operands are those three lists, and the result is a vector of the new sums. Each is a chain of fused
//! multiply-adds along the inner dimension. With 16-bit floats a device may add in another order, and round towards zero.

use super::fold::evaluate;
use super::{Const, Expr, Intrinsic, Scalar};

/// How many work-items share one product.
pub const WARP: usize = 32;
/// How many sums each of them holds.
pub const SUMS: usize = 4;

/// The type of the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Factors {
    F16,
    Bf16,
    F64,
}

impl Factors {
    /// The type of a word.
    pub fn word(self) -> Scalar {
        if self == Self::F64 { Scalar::F64 } else { Scalar::U32 }
    }

    /// The type of a sum.
    pub fn sum(self) -> Scalar {
        if self == Self::F64 { Scalar::F64 } else { Scalar::F32 }
    }

    /// How many words of the right matrix a work-item holds. It holds twice as many of the left.
    pub fn right_words(self) -> usize {
        if self == Self::F64 { 1 } else { 2 }
    }

    /// How many words it holds in all.
    pub fn words(self) -> usize {
        3 * self.right_words()
    }

    /// Whether every device gives the same bits.
    pub fn is_exact(self) -> bool {
        self == Self::F64
    }

    /// The major compute capability from which NVIDIA's GPUs have the instruction.
    pub fn least_capability(self) -> u32 {
        if self == Self::F64 { 9 } else { 8 }
    }

    /// The new sums of one work-item. `operand` gives the bits of an operand of a work-item of its group.
    pub fn multiply(self, item: usize, operand: impl Fn(usize, usize) -> u64) -> [Const; SUMS] {
        let (warp, lane) = (item - item % WARP, item % WARP);
        std::array::from_fn(|at| {
            let (row_holder, column_holder) = (warp + lane / 4 * 4, warp + (lane % 4 * 2 + at % 2) * 4);
            let bits = (0..4 * self.right_words()).fold(operand(item, self.words() + at), |sum, word| {
                let left = operand(row_holder + word % 4, at / 2 + word / 4 * 2);
                self.add_words(sum, left, operand(column_holder + word % 4, 2 * self.right_words() + word / 4))
            });
            Const { scalar: self.sum(), bits }
        })
    }

    fn add_words(self, sum: u64, left: u64, right: u64) -> u64 {
        if self == Self::F64 {
            return f64::from_bits(left).mul_add(f64::from_bits(right), f64::from_bits(sum)).to_bits();
        }
        let add = |sum, shift: u32| self.widened(left >> shift).mul_add(self.widened(right >> shift), sum);
        add(add(f32::from_bits(sum as u32), 0), 16).to_bits().into()
    }

    /// The 16-bit float in the low bits.
    fn widened(self, bits: u64) -> f32 {
        if self == Self::Bf16 {
            return f32::from_bits((bits << 16) as u32);
        }
        let half = Const { scalar: Scalar::U16, bits: bits & 0xffff };
        let single = evaluate(&Expr::Call(Intrinsic::HalfToF32, vec![half.into()]), Scalar::F32);
        single.map_or(f32::NAN, |single| f32::from_bits(single.bits as u32))
    }
}
