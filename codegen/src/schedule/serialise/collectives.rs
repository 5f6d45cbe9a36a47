//! Writes each group operation as accesses to local memory between barriers. The first work-item does the arithmetic,
//! in the order of [`fold::group`].

use rustc_hash::FxHashMap;

use super::{number, products, repeat};
use crate::ir::*;

pub(super) fn expand(kernel: &mut Kernel) {
    let (items, mut scratch) = (kernel.group_items() as u32, FxHashMap::default());
    kernel.rewrite(&mut |out, statement| {
        let Stmt::Let(result, Expr::Group(op, ref operands)) = statement.kind else { return out.keep(statement) };
        let ty = out.kernel.values[result].ty;
        let (stored, each) =
            if let GroupOp::Mma(factors) = op { (factors.word(), factors.words()) } else { (ty.scalar, 1) };
        let memory = *scratch.entry((stored, each)).or_insert_with(|| {
            let (ty, space) = (stored.into(), Space::Local(items as usize * each));
            out.kernel.memories.add(MemoryInfo { name: "operands".to_owned(), ty, mixed: false, space })
        });
        let at = |index| Address { memory, index, aligned: true };
        let id = linear_id(out);
        let is_first = out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, id, number(0)));
        if !matches!(op, GroupOp::Mma(_)) {
            out.push(Stmt::Store(at(id), operands[0]));
            out.push(Stmt::Barrier);
        }
        // The work-items that combine: how many they are, the first of them, and how they do it.
        let (span, first, op) = match op {
            GroupOp::Subgroup(own) => {
                let first = out.with_number(BinaryOp::And, id, !(SUBGROUP_SIZE as u32 - 1));
                (SUBGROUP_SIZE as u32, first, own.combining().map_or(op, |(op, _)| op))
            }
            _ => (items, number(0), op),
        };
        if let GroupOp::Reduce(how) | GroupOp::InclusiveScan(how) | GroupOp::ExclusiveScan(how) = op {
            let scan = out.nested(|out| scan_in_place(out, memory, how, items, span));
            out.push(Stmt::If(is_first, scan, Block::new()));
            out.push(Stmt::Barrier);
        }
        let answer = match op {
            GroupOp::Broadcast => Expr::Load(at(operands[1])),
            GroupOp::Mma(factors) => products::multiply(out, factors, operands, id, memory),
            GroupOp::Subgroup(_) => Expr::Load(at(out.binary(BinaryOp::Add, first, operands[1]))),
            GroupOp::Reduce(_) => Expr::Load(at(out.with_number(BinaryOp::Add, first, span - 1))),
            GroupOp::InclusiveScan(_) => Expr::Load(at(id)),
            GroupOp::ExclusiveScan(how) => {
                let before = out.value(Scalar::U32, Expr::Call(Intrinsic::SaturatingSub, vec![id, number(1)]));
                let is_first = out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, id, first));
                Expr::Select(is_first, fold::identity(how, ty.scalar).into(), out.value(ty, Expr::Load(at(before))))
            }
        };
        out.push(Stmt::Let(result, answer));
        out.push(Stmt::Barrier);
    });
}

fn linear_id(out: &mut Builder) -> Operand {
    let size = out.kernel.group_size.unwrap_or([1; 3]);
    (0..3).rev().filter(|&axis| size[usize::from(axis)] > 1).fold(number(0), |outer, axis| {
        let along = out.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, axis));
        let before = out.with_number(BinaryOp::Mul, outer, size[usize::from(axis)]);
        out.binary(BinaryOp::Add, before, along)
    })
}

/// Scans each `span` of the items on its own. That is all of them, or a power of two.
fn scan_in_place(out: &mut Builder, memory: Memory, how: Combine, items: u32, span: u32) {
    let (ty, at) = (out.kernel.memories[memory].ty, |index| Address { memory, index, aligned: true });
    repeat(out, span.next_power_of_two().ilog2(), "level", |out, _, level| {
        let distance = out.binary(BinaryOp::Shl, number(1), level.into());
        repeat(out, items, "place", |out, _, place| {
            let bit = out.binary(BinaryOp::And, place.into(), distance);
            let is_in_right_half = out.value(Scalar::Bool, Expr::Compare(CompareOp::Ne, bit, number(0)));
            let update = out.nested(|out| {
                let mask = out.binary(BinaryOp::Sub, number(0), distance);
                let half = out.binary(BinaryOp::And, place.into(), mask);
                let end_of_left_half = out.with_number(BinaryOp::Sub, half, 1);
                let [left, own] = [end_of_left_half, place.into()].map(|index| out.value(ty, Expr::Load(at(index))));
                let combined = combine(out, how, left, own);
                out.push(Stmt::Store(at(place.into()), combined));
            });
            out.push(Stmt::If(is_in_right_half, update, Block::new()));
        });
    });
}

fn combine(out: &mut Builder, how: Combine, a: Operand, b: Operand) -> Operand {
    let ty = out.kernel.type_of(a);
    let plain = out.value(ty, how.apply(a, b));
    if !ty.scalar.is_float() || how == Combine::Add {
        return plain;
    }
    // Drivers differ on which zero `fmin` and `fmax` prefer.
    let [a_bits, b_bits] = [a, b].map(|float| out.value(ty.scalar.unsigned(), Expr::Bitcast(float)));
    let bits = out.binary(if how == Combine::Min { BinaryOp::Or } else { BinaryOp::And }, a_bits, b_bits);
    let (are_equal, zero) =
        (out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, a, b)), out.value(ty, Expr::Bitcast(bits)));
    out.select(are_equal, zero, plain)
}
