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

/// The origins of the values that have been seen so far.
#[derive(Default)]
pub(super) struct Origins(FxHashMap<Operand, Origin>);

impl Origins {
    /// Takes in the next statement. If that divides an id by a number of the launch, gives the axis and that number.
    pub fn division(&mut self, kernel: &Kernel, stmt: &Stmt) -> Option<(u8, Divisor)> {
        let Stmt::Let(value, expr) = stmt else { return None };
        let Type { scalar, lanes } = kernel.values[*value].ty;
        (lanes == 1 && scalar.is_integer() && scalar.bits() >= 32).then_some(())?;
        let origin = match *expr {
            Expr::Grid(GridQuery::GlobalId, axis) => Origin::Id(axis),
            Expr::Input(input) => Origin::Input(kernel.inputs[input].source),
            Expr::Cast(operand) | Expr::Copy(operand) => *self.0.get(&operand)?,
            Expr::Binary(Div | Rem, id, count) => {
                let Origin::Id(axis) = *self.0.get(&id)? else { return None };
                return match self.0.get(&count) {
                    Some(Origin::Input(source)) => Some((axis, Ok(*source))),
                    _ => Some((axis, Err(count.as_const()?.bits))),
                };
            }
            _ => return None,
        };
        self.0.insert((*value).into(), origin);
        None
    }
}

/// Rewrites each division of an id for which `is_aligned` promises that blocks start at multiples of their side along that
/// axis, and that the side divides the divisor.
pub(crate) fn make_uniform(kernel: &mut Kernel, block: [u32; 3], is_aligned: &mut dyn FnMut(u8, Divisor) -> bool) {
    let mut origins = Origins::default();
    kernel.rewrite(&mut |out, mut statement| {
        if let Some((axis, divisor)) = origins.division(out.kernel, &statement.kind)
            && let Stmt::Let(_, expr) = &mut statement.kind
            && let Expr::Binary(op, id, count) = *expr
            && let side @ 2.. = block[usize::from(axis)]
            && is_aligned(axis, divisor)
        {
            let group = out.value(Scalar::U32, Expr::Thread(GridQuery::GroupId, axis));
            let first = out.with_number(Mul, group, side);
            let first = out.cast(first, out.kernel.type_of(id).scalar);
            let quotient = out.binary(Div, first, count);
            *expr =
                if op == Div { Expr::Copy(quotient) } else { Expr::Binary(Sub, id, out.binary(Mul, quotient, count)) };
        }
        out.keep(statement);
    });
}
