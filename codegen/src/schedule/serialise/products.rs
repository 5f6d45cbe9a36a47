//! Writes a small matrix product as accesses to local memory between barriers, in the order of [`Factors::multiply`].

use super::{number, repeat};
use crate::ir::mma::{Factors, WARP};
use crate::ir::*;

/// The new sums of the work-item `id`. `memory` has room for the words of the whole group, and is in use up to the next
/// barrier.
pub(super) fn multiply(out: &mut Builder, factors: Factors, operands: &[Operand], id: Operand, memory: Memory) -> Expr {
    let (words, sums) = operands.split_at(factors.words());
    let at = |out: &mut Builder, item: Operand, place: Operand| {
        let first = out.with_number(BinaryOp::Mul, item, words.len() as u32);
        Address { memory, index: out.binary(BinaryOp::Add, first, place), aligned: true }
    };
    for (place, &word) in (0..).zip(words) {
        let address = at(out, id, number(place));
        out.push(Stmt::Store(address, word));
    }
    out.push(Stmt::Barrier);

    let (row_holder, warp) =
        (out.with_number(BinaryOp::And, id, !3_u32), out.with_number(BinaryOp::And, id, !(WARP as u32 - 1)));
    let pair = out.with_number(BinaryOp::And, id, 3);
    let pair = out.with_number(BinaryOp::Mul, pair, 8);
    let sums = (0..).zip(sums).map(|(place, &start): (u32, _)| {
        let sum = out.kernel.variable(factors.sum(), "sum");
        out.push(Stmt::Set(sum, start));
        repeat(out, 4 * factors.right_words() as u32, "word", |out, _, word| {
            let [turn, part] = [BinaryOp::Rem, BinaryOp::Div].map(|op| out.with_number(op, word.into(), 4));
            let left = (vec![row_holder, turn], vec![number(place / 2), part, part]);
            let right =
                (vec![warp, pair, number(place % 2 * 4), turn], vec![number(2 * factors.right_words() as u32), part]);
            let [left, right] = [left, right].map(|(item, place)| {
                let [item, place] = [item, place].map(|terms| out.combine(BinaryOp::Add, &terms));
                let address = at(out, item, place);
                let word = out.value(factors.word(), Expr::Load(address));
                floats(out, factors, word)
            });
            let before = out.get(sum);
            let after = std::iter::zip(left, right)
                .fold(before, |sum, (a, b)| out.value(factors.sum(), Expr::Call(Intrinsic::MulAdd, vec![a, b, sum])));
            out.push(Stmt::Set(sum, after));
        });
        out.get(sum)
    });
    Expr::Vector(sums.collect())
}

/// The floats in a word, in the type of a sum.
fn floats(out: &mut Builder, factors: Factors, word: Operand) -> Vec<Operand> {
    if factors == Factors::F64 {
        return vec![word];
    }
    let widened = [word, out.with_number(BinaryOp::Shr, word, 16)].map(|bits| {
        let expr = match factors {
            Factors::Bf16 => Expr::Bitcast(out.with_number(BinaryOp::Shl, bits, 16)),
            _ => Expr::Call(Intrinsic::HalfToF32, vec![out.cast(bits, Scalar::U16)]),
        };
        out.value(Scalar::F32, expr)
    });
    widened.into()
}
