//! From the statements of a kernel to its indices.

use super::{Atom, Index, Indices};
use crate::ir::{BinaryOp, Expr, ForLoop, Kernel, Operand, Scalar, Type, Value, Walk};

/// Given an index that is about to be extended, or divided by the second one, says how much of its offset may as well
/// be added to the extension or the remainder afterwards. 0 is always right.
pub type Excess<'a> = &'a mut dyn FnMut(&Indices, Index, Option<Index>) -> i64;

/// The type of an integer scalar.
pub fn integer(ty: Type) -> Option<Scalar> {
    (ty.lanes == 1 && ty.scalar.is_integer()).then_some(ty.scalar)
}

impl Indices {
    /// The index of an operand, if it is a constant or has been defined.
    pub fn get(&self, operand: Operand) -> Option<Index> {
        match operand {
            Operand::Const(constant) => Some(Index::constant(constant.bits as i64, constant.scalar.bits())),
            Operand::Value(value) => self.values.get(&value).copied(),
        }
    }

    /// The index of an operand. A value that has not been defined is an atom.
    pub fn of(&mut self, kernel: &Kernel, operand: Operand) -> Index {
        match (self.get(operand), operand) {
            (Some(index), _) => index,
            (None, Operand::Value(value)) => self.atom(Atom::Value(value), kernel.values[value].ty.scalar.bits()),
            (None, Operand::Const(_)) => unreachable!("a constant has an index"),
        }
    }

    /// Learns that a value is `index`, or else an atom of its own.
    pub fn bind(&mut self, kernel: &Kernel, value: Value, index: Option<Index>) -> Index {
        let index = index.unwrap_or_else(|| self.atom(Atom::Value(value), kernel.values[value].ty.scalar.bits()));
        self.values.insert(value, index);
        index
    }

    /// Learns what a value is. Anything but an integer scalar is an atom.
    pub fn define(&mut self, kernel: &Kernel, value: Value, expr: &Expr) -> Index {
        self.define_with(kernel, value, expr, &mut |_, _, _| 0)
    }

    /// Like [`define`](Self::define), for a caller who knows how indices are aligned.
    pub fn define_with(&mut self, kernel: &Kernel, value: Value, expr: &Expr, excess: Excess) -> Index {
        let index = integer(kernel.values[value].ty).and_then(|scalar| self.of_expr(kernel, scalar, expr, excess));
        self.bind(kernel, value, index)
    }

    /// Learns that a loop's counter is its first value, plus its step for each iteration.
    pub fn define_counter(&mut self, kernel: &Kernel, counted: &ForLoop) -> Index {
        let (start, end) = (self.of(kernel, counted.start), self.of(kernel, counted.end));
        let [up, down] = [1, -1].map(|step| Index::constant(step, self.bits(start)));
        let (first, step) = match counted.walk {
            Walk::Up | Walk::UpInclusive => (Some(start), up),
            Walk::Down => (self.add(end, down), down),
            Walk::Step { step, .. } => (Some(start), self.of(kernel, step)),
        };
        let index = first.and_then(|first| self.progression(first, step, counted.label));
        self.bind(kernel, counted.counter, index)
    }

    fn of_expr(&mut self, kernel: &Kernel, scalar: Scalar, expr: &Expr, excess: Excess) -> Option<Index> {
        let bits = scalar.bits();
        match *expr {
            Expr::Grid(query, axis) => Some(self.atom(Atom::Grid(query, axis), bits)),
            Expr::Input(input) => Some(self.atom(Atom::Input(kernel.inputs[input].source), bits)),
            Expr::Copy(from) | Expr::Cast(from) | Expr::Bitcast(from) => {
                let (source, index) = (integer(kernel.type_of(from))?, self.of(kernel, from));
                let extends = source.bits() < bits && index.as_constant().is_none();
                let excess = if extends { excess(self, index, None) } else { 0 };
                let cast = self.cast(Index { offset: index.offset - excess, ..index }, source, bits)?;
                self.add(cast, Index::constant(excess, bits))
            }
            Expr::Neg(from) | Expr::Not(from) => {
                let index = self.of(kernel, from);
                self.subtract(Index::constant(-i64::from(matches!(expr, Expr::Not(_))), bits), index)
            }
            Expr::Binary(op, left, right) => {
                let known = right.as_const().map(|constant| constant.bits);
                let power = known.map(|amount| Index::constant(1 << (amount % u64::from(bits)), bits));
                let (left, right) = (self.of(kernel, left), self.of(kernel, right));
                match op {
                    BinaryOp::Add => self.add(left, right),
                    BinaryOp::Sub => self.subtract(left, right),
                    BinaryOp::Mul => self.multiply(left, right),
                    BinaryOp::Shl => self.multiply(left, power?),
                    _ if scalar.is_signed() => None,
                    BinaryOp::Div => Some(self.quotient(left, right, excess)),
                    BinaryOp::Rem => Some(self.remainder(left, right, excess)),
                    BinaryOp::Shr => Some(self.quotient(left, power?, excess)),
                    BinaryOp::And => {
                        let modulus = known?.checked_add(1).filter(|m| m.is_power_of_two() && m.ilog2() < bits)?;
                        Some(self.remainder(left, Index::constant(modulus as i64, bits), excess))
                    }
                    BinaryOp::Or | BinaryOp::Xor => None,
                }
            }
            _ => None,
        }
    }

    fn quotient(&mut self, dividend: Index, divisor: Index, excess: Excess) -> Index {
        let aligned = Index { offset: dividend.offset - excess(self, dividend, Some(divisor)), ..dividend };
        self.atom(Atom::Quotient(aligned, divisor), self.bits(dividend))
    }

    fn remainder(&mut self, dividend: Index, divisor: Index, excess: Excess) -> Index {
        let excess = excess(self, dividend, Some(divisor));
        let aligned = Index { offset: dividend.offset - excess, ..dividend };
        Index { offset: excess, ..self.atom(Atom::Remainder(aligned, divisor), self.bits(dividend)) }
    }
}
