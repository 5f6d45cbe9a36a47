//! Operators and casts on numbers, with Rust's panics.

use oxcl_types::layout::Primitive;

use super::model::{Kind, Number, Place, Value};
use super::value::scalar_of;
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, Const, Expr, Operand, Scalar, SiteKind};
use crate::syntax::Literal;

/// The names of a vector's lanes.
pub(super) const LANES: [&str; 4] = ["x", "y", "z", "w"];

/// Rust's message where an operator overflows.
pub(super) fn overflow(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "attempt to add with overflow",
        BinaryOp::Sub => "attempt to subtract with overflow",
        BinaryOp::Mul => "attempt to multiply with overflow",
        BinaryOp::Div => "attempt to divide with overflow",
        BinaryOp::Rem => "attempt to calculate the remainder with overflow",
        BinaryOp::Shl => "attempt to shift left with overflow",
        BinaryOp::Shr => "attempt to shift right with overflow",
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => "",
    }
}

/// Rust's message where the right operand of `/` or `%` is zero.
pub(super) fn division_by_zero(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Div => "attempt to divide by zero",
        _ => "attempt to calculate the remainder with a divisor of zero",
    }
}

impl Literal {
    pub(super) fn typed(self, primitive: Primitive) -> Number {
        match self {
            Self::Int(value) => Number::constant(primitive, value),
            Self::Float(single, _) if primitive == Primitive::F32 => {
                Number::new(primitive, Const::float(Scalar::F32, single.into()))
            }
            Self::Float(_, double) => Number::new(primitive, Const::float(Scalar::F64, double)),
        }
    }

    /// The type that it has as the operand of a cast to `target`.
    pub(super) fn type_under_cast(self, target: Primitive) -> Primitive {
        match self {
            Self::Int(_) if target == Primitive::Char => Primitive::U8,
            Self::Int(_) if scalar_of(target).is_integer() => target,
            Self::Int(_) => Primitive::I32,
            Self::Float(..) if target == Primitive::F32 => target,
            Self::Float(..) => Primitive::F64,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn lane(&mut self, vector: Number, lane: u8) -> Number {
        Number::new(vector.primitive, self.emit(Expr::Lane(vector.operand, lane), vector.scalar()))
    }

    pub(super) fn vector(&mut self, primitive: Primitive, lanes: Vec<Operand>) -> Number {
        let number = Number { lanes: lanes.len() as u8, ..Number::constant(primitive, 0) };
        number.with(self.emit(Expr::Vector(lanes), number.ty()))
    }

    /// Two numbers at one type: a loose literal takes the other's, and a scalar beside a vector fills each lane.
    pub(super) fn unify(&mut self, a: Number, b: Number) -> (Number, Number) {
        let a = if b.loose && !b.scalar().is_float() { a } else { a.settled(b.primitive) };
        let b = b.settled(a.primitive);
        let lanes = a.lanes.max(b.lanes);
        let mut widen =
            |n: Number| if n.lanes < lanes { self.vector(n.primitive, vec![n.operand; lanes.into()]) } else { n };
        (widen(a), widen(b))
    }

    fn checks_overflow(&self, number: Number) -> bool {
        self.checked && self.entry.overflow_checks && number.scalar().is_integer()
    }

    pub(super) fn binary_numbers(&mut self, op: BinaryOp, a: Number, b: Number) -> Flow<Number> {
        let loose = a.loose && b.loose;
        let (a, b) =
            if matches!(op, BinaryOp::Shl | BinaryOp::Shr) && a.lanes == 1 { (a, b) } else { self.unify(a, b) };
        if self.checked && a.scalar().is_integer() {
            for lane in 0..a.lanes {
                let mut one = |n: Number| if n.lanes == 1 { n } else { self.lane(n, lane) };
                let (a, b) = (one(a), one(b));
                self.check_operands(op, a, b)?;
            }
        }
        Ok(Number { loose, ..a.with(self.emit(Expr::Binary(op, a.operand, b.operand), a.ty())) })
    }

    fn check_operands(&mut self, op: BinaryOp, a: Number, b: Number) -> Flow<()> {
        let overflow = overflow(op);
        let constant = |like: Number, value| Const::int(like.scalar(), value).into();
        match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => Ok(()),
            BinaryOp::Div | BinaryOp::Rem => {
                let nonzero = self.test(CompareOp::Ne, b.operand, constant(b, 0));
                self.require(nonzero, SiteKind::Division, division_by_zero(op))?;
                if !a.scalar().is_signed() {
                    return Ok(());
                }
                let not_minus_one = self.test(CompareOp::Ne, b.operand, constant(b, -1));
                let fits = self.or_else(not_minus_one, |this| {
                    Ok(this.test(CompareOp::Ne, a.operand, constant(a, a.scalar().min_value())))
                })?;
                self.require(fits, SiteKind::Division, overflow)
            }
            _ if !self.checks_overflow(a) => Ok(()),
            BinaryOp::Shl | BinaryOp::Shr => {
                let unsigned = b.scalar().unsigned();
                let amount = self.convert(b.operand, unsigned);
                let fits = self.test(CompareOp::Lt, amount, Const::int(unsigned, a.scalar().bits().into()).into());
                self.require(fits, SiteKind::Overflow, overflow)
            }
            _ => {
                let fits = self.emit(Expr::Fits(op, a.operand, b.operand), Scalar::Bool);
                self.require(fits, SiteKind::Overflow, overflow)
            }
        }
    }

    pub(super) fn negate(&mut self, a: Number) -> Flow<Number> {
        if self.checks_overflow(a) {
            for lane in 0..a.lanes {
                let one = if a.lanes == 1 { a } else { self.lane(a, lane) };
                let fits = self.test(CompareOp::Ne, one.operand, Const::int(a.scalar(), a.scalar().min_value()).into());
                self.require(fits, SiteKind::Overflow, "attempt to negate with overflow")?;
            }
        }
        Ok(a.with(self.emit(Expr::Neg(a.operand), a.ty())))
    }

    /// `value as target`
    pub(super) fn cast(&mut self, value: Value, target: Primitive) -> Flow<Number> {
        let place = Place::of(value.clone());
        if self.wide_at(&place).is_some() {
            let narrowed = self.call_library("Wide", "narrowed", vec![value, Number::constant(target, 0).into()])?;
            return self.number(narrowed);
        }
        if let Kind::Adt(ty) = self.kind(&place) {
            let discriminants: Vec<_> = ty.definition.variants.iter().map(|variant| variant.discriminant).collect();
            let held = self.tag_at(&place)?;
            return Ok(Number::new(target, self.look_up(held, &discriminants, scalar_of(target))));
        }
        let number = self.read_number_at(&place)?.settled(target);
        Ok(Number { primitive: target, ..number.with(self.convert(number.operand, scalar_of(target))) })
    }
}
