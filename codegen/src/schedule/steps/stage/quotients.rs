//! Shows that `id / count` is the same throughout a block, as it is if the block's side divides `count`.
//!
//! ```text
//! let (image, filter) = (z / filters, z % filters);      image = group_z * side / filters
//!                                                        filter = z - image * filters
//! ```
//!
//! That is how two axes are folded into one, and what depends only on `image` is then shared along z.

use BinaryOp::{Div, Mul, Rem, Sub};
use rustc_hash::FxHashMap;

use crate::ir::*;

/// An input of the launch, or else the bits of a constant.
pub(crate) type Divisor = Result<InputSource, u64>;

/// What a value is a cast of. No cast on the way is narrower than 32 bits, so an id keeps its value, and a divisor its low
/// bits.
#[derive(Clone, Copy)]
enum Origin {
    Id(u8),
    Input(InputSource),
}

/// Rewrites each division of an id for which `is_aligned` promises that blocks start at multiples of their side along that
/// axis, and that the side divides the divisor.
pub(crate) fn make_uniform(kernel: &mut Kernel, block: [u32; 3], is_aligned: &mut dyn FnMut(u8, Divisor) -> bool) {
    let mut origins: FxHashMap<Operand, Origin> = FxHashMap::default();
    kernel.rewrite(&mut |out, mut statement| {
        if let Stmt::Let(value, expr) = &mut statement.kind
            && let Type { scalar, lanes: 1 } = out.kernel.values[*value].ty
            && scalar.is_integer()
            && scalar.bits() >= 32
        {
            let origin = match *expr {
                Expr::Grid(GridQuery::GlobalId, axis) => Some(Origin::Id(axis)),
                Expr::Input(input) => Some(Origin::Input(out.kernel.inputs[input].source)),
                Expr::Cast(operand) | Expr::Copy(operand) => origins.get(&operand).copied(),
                _ => None,
            };
            origins.extend(origin.map(|origin| (Operand::from(*value), origin)));
            if let Expr::Binary(op @ (Div | Rem), id, count) = *expr
                && let Some(&Origin::Id(axis)) = origins.get(&id)
                && let side @ 2.. = block[usize::from(axis)]
                && let Some(divisor) = match origins.get(&count) {
                    Some(Origin::Input(source)) => Some(Ok(*source)),
                    _ => count.as_const().map(|constant| Err(constant.bits)),
                }
                && is_aligned(axis, divisor)
            {
                let group = out.value(Scalar::U32, Expr::Thread(GridQuery::GroupId, axis));
                let first = out.with_number(Mul, group, side);
                let first = out.cast(first, scalar);
                let quotient = out.binary(Div, first, count);
                *expr = if op == Div {
                    Expr::Copy(quotient)
                } else {
                    Expr::Binary(Sub, id, out.binary(Mul, quotient, count))
                };
            }
        }
        out.keep(statement);
    });
}
