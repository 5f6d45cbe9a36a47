//! Makes loops count up by one, which is how slabs are cut.
//!
//! ```text
//! for k in (a..b).rev() { f(k) }         for i in a..b { f(b - 1 - (i - a)) }
//! for k in (a..b).step_by(s) { f(k) }    for i in 0..(b - a).div_ceil(s) { f(a + i * s) }
//! for k in a..=b { f(k) }                for k in a..b { f(k) }  if a <= b { f(b) }
//! ```

use std::slice;

use BinaryOp::{Add, Div, Mul, Sub};

use super::slabs::distance;
use crate::ir::*;

/// The most statements of an iteration that is written twice.
const MAX_PEELED: usize = 400;

/// Rewrites each loop of a structured kernel that loads from an argument, and runs to its end unless it panics.
pub(crate) fn count_up(kernel: &mut Kernel) {
    kernel.rewrite(&mut |out, statement| {
        let mut loads = |stmt: &Stmt| stmt.address().is_some_and(|place| out.kernel.is_global(place.memory));
        let suits = matches!(&statement.kind, Stmt::For(counted) if counted.walk != Walk::Up
            && out.kernel.values[counted.counter].ty.scalar.bits() >= 32
            && contains(&counted.body, &mut loads)
            && !may_leave(&counted.body)
            && !always_leaves(&counted.body)
            && !may_leave(slice::from_ref(&statement)));
        match statement.kind {
            Stmt::For(counted) if suits => rewrite(out, counted),
            _ => out.keep(statement),
        }
    });
}

fn rewrite(out: &mut Builder, counted: ForLoop) {
    let ForLoop { start, end, .. } = counted;
    let scalar = out.kernel.type_of(start).scalar;
    match counted.walk {
        Walk::Down => recount(out, counted, [start, end], |out, index| {
            let (last, done) = (out.with_number(Sub, end, 1), out.binary(Sub, index, start));
            out.binary(Sub, last, done)
        }),
        Walk::Step { step, .. } => {
            let [zero, one] = [0, 1].map(|number| Const::int(scalar.unsigned(), number).into());
            let (span, stride) = (distance(out, start, end), out.cast(step, scalar.unsigned()));
            let (span, stride) = (
                out.binary(Sub, span, one),
                out.value(scalar.unsigned(), Expr::Call(Intrinsic::Max, vec![stride, one])),
            );
            let (further, runs) = (out.binary(Div, span, stride), out.less(start, end));
            let trips = out.binary(Add, further, one);
            let trips = out.select(runs, trips, zero);
            recount(out, counted, [zero, trips], |out, index| {
                let index = out.cast(index, scalar);
                let moved = out.binary(Mul, index, step);
                out.binary(Add, start, moved)
            })
        }
        Walk::UpInclusive if end.as_const().is_some_and(|end| end.as_int() < scalar.max_value()) => {
            let end = out.with_number(Add, end, 1);
            out.push(Stmt::For(ForLoop { end, walk: Walk::Up, ..counted }));
        }
        Walk::UpInclusive if count_statements(&counted.body) <= MAX_PEELED => {
            let mut renamer = Renamer::default();
            renamer.values.insert(counted.counter, end);
            let last = renamer.block(out.kernel, &counted.body);
            out.push(Stmt::For(ForLoop { walk: Walk::Up, ..counted }));
            let runs = out.value(Scalar::Bool, Expr::Compare(CompareOp::Le, start, end));
            out.push(Stmt::If(runs, last, Block::new()));
        }
        Walk::Up | Walk::UpInclusive => out.push(Stmt::For(counted)),
    }
}

/// Gives a loop a new counter between these bounds, from which `old` computes the one that it had.
fn recount(
    out: &mut Builder,
    counted: ForLoop,
    [start, end]: [Operand; 2],
    old: impl FnOnce(&mut Builder, Operand) -> Operand,
) {
    let counter = out.kernel.temporary(out.kernel.type_of(start));
    let mut body = out.nested(|out| {
        let old = old(out, counter.into());
        out.push(Stmt::Let(counted.counter, Expr::Copy(old)));
    });
    body.extend(counted.body);
    out.push(Stmt::For(ForLoop { counter, start, end, walk: Walk::Up, body, ..counted }));
}
