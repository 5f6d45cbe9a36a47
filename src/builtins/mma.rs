//! The small matrix products of tensor cores.

use oxcl_codegen::ir::mma::{Factors, SUMS};

use super::work_item::{Meeting, Outcome, meet};

/// The bits of a work-item's words and then its sums.
pub(crate) type Operands = [u64; 10];

#[track_caller]
fn multiply(factors: Factors, left: &[u64], right: &[u64], sums: [u64; SUMS]) -> [u64; SUMS] {
    let mut all = left.iter().chain(right).chain(&sums).copied();
    let operands = std::array::from_fn(|_| all.next().unwrap_or(0));
    let Outcome::Sums(sums) = meet(Meeting::Multiply(factors, operands)) else {
        unreachable!("a whole group comes to the same meeting")
    };
    sums
}

#[track_caller]
fn multiply_halves(factors: Factors, left: [u32; 4], right: [u32; 2], sums: [f32; 4]) -> [f32; 4] {
    let sums = multiply(factors, &left.map(u64::from), &right.map(u64::from), sums.map(|sum| sum.to_bits().into()));
    sums.map(|bits| f32::from_bits(bits as u32))
}

/// Each 32 adjacent work-items add the product of a 16 × 4 and a 4 × 8 matrix to their 16 × 8 sums.
///
/// Work-item `4 * g + t` of the 32 holds these elements, as `[row, column]`:
///
/// | Array | Elements |
/// |---|---|
/// | `left` | `[g, t]`, `[g + 8, t]` |
/// | `right` | `[t, g]` |
/// | `sums`, and the result | `[g, 2t]`, `[g, 2t + 1]`, `[g + 8, 2t]`, `[g + 8, 2t + 1]` |
///
/// A sum is what a loop of [`mul_add`](f64::mul_add) gives, bit for bit. This is one instruction on NVIDIA's GPUs from
/// compute capability 9 on, and goes through local memory on other devices. Like [`group_sum`](crate::group_sum),
/// the whole group must call it together, and the group's size must be a multiple of 32.
#[track_caller]
pub fn mma_f64(left: [f64; 2], right: [f64; 1], sums: [f64; 4]) -> [f64; 4] {
    multiply(Factors::F64, &left.map(f64::to_bits), &right.map(f64::to_bits), sums.map(f64::to_bits))
        .map(f64::from_bits)
}

/// As [`mma_f64`], for a 16 × 16 and a 16 × 8 matrix of `f16`, from compute capability 8 on.
///
/// A word has the bits of two elements that follow each other along the inner dimension. Its low half is
///
/// | Array | Elements |
/// |---|---|
/// | `left` | `[g, 2t]`, `[g + 8, 2t]`, `[g, 2t + 8]`, `[g + 8, 2t + 8]` |
/// | `right` | `[2t, g]`, `[2t + 8, g]` |
///
/// Tensor cores add in an order of their own and round towards zero, so their last bits are not the host's.
#[track_caller]
pub fn mma_f16(left: [u32; 4], right: [u32; 2], sums: [f32; 4]) -> [f32; 4] {
    multiply_halves(Factors::F16, left, right, sums)
}

/// As [`mma_f16`], for `bf16`.
#[track_caller]
pub fn mma_bf16(left: [u32; 4], right: [u32; 2], sums: [f32; 4]) -> [f32; 4] {
    multiply_halves(Factors::Bf16, left, right, sums)
}
