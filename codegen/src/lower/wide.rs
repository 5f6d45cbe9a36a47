//! `u128` and `i128`. Each is a struct of two halves, on which the library's section `Wide` has the arithmetic.
//!
//! Whatever lowering does to a number, it does here to these, so the library's methods of integers serve them unchanged.

use std::any::TypeId;

use oxcl_types::Adt;
use oxcl_types::layout::Primitive;

use super::facts::{AdtType, TypeFact};
use super::model::{Kind, Number, Place, Value};
use super::number::{division_by_zero, overflow};
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, CompareOp, Const, Operand, Scalar, SiteKind};

/// One of the two types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wide {
    Unsigned,
    Signed,
}

impl Wide {
    pub fn with_id(id: TypeId) -> Option<Self> {
        [Self::Unsigned, Self::Signed].into_iter().find(|wide| wide.id() == id)
    }

    pub fn of(ty: AdtType) -> Option<Self> {
        [Self::Unsigned, Self::Signed].into_iter().find(|wide| wide.ty().is_same_as(ty))
    }

    fn of_value(value: &Value) -> Option<Self> {
        if let Value::Adt(adt) = value { Self::of(adt.ty) } else { None }
    }

    pub fn id(self) -> TypeId {
        if self == Self::Signed { TypeId::of::<i128>() } else { TypeId::of::<u128>() }
    }

    fn ty(self) -> AdtType {
        let definition = if self == Self::Signed { i128::DEFINITION } else { u128::DEFINITION };
        AdtType { definition, ty: Some(TypeFact { id: self.id(), name: definition.name }) }
    }

    fn high(self) -> Primitive {
        if self == Self::Signed { Primitive::I64 } else { Primitive::U64 }
    }

    fn join(self, high: Number, low: Number) -> Value {
        Value::variant(self.ty(), 0, [high.into(), low.into()])
    }

    pub fn constant(self, value: i128) -> Value {
        self.join(Number::constant(self.high(), value >> 64), Number::constant(Primitive::U64, value))
    }

    /// The value, or if it is a literal of the library, that as this type.
    fn settle(self, value: Value) -> Value {
        match value {
            Value::Number(Number { loose: true, operand: Operand::Const(constant), .. })
                if constant.scalar.is_integer() =>
            {
                self.constant((constant.bits as i64).into())
            }
            other => other,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn wide_at(&self, place: &Place) -> Option<Wide> {
        if let Kind::Adt(ty) = self.kind(place) { Wide::of(ty) } else { None }
    }

    /// Whether a scalar of any width is there.
    pub(super) fn is_scalar(&self, place: &Place) -> bool {
        matches!(self.kind(place), Kind::Number(_, 1)) || self.wide_at(place).is_some()
    }

    /// The scalars behind two places and the type of the first wide one, unless neither is wide or one is no scalar.
    pub(super) fn wide_operands(&mut self, a: &Place, b: &Place) -> Flow<Option<(Wide, Value, Value)>> {
        let ((a, _), (b, _)) = (self.innermost(a)?, self.innermost(b)?);
        match self.wide_at(&a).or(self.wide_at(&b)) {
            Some(wide) if self.is_scalar(&a) && self.is_scalar(&b) => {
                Ok(Some((wide, self.read(&a, true)?, self.read(&b, true)?)))
            }
            _ => Ok(None),
        }
    }

    fn wide_test(&mut self, name: &'static str, a: &Value, b: &Value) -> Flow<Operand> {
        self.call_library("Wide", name, vec![a.clone(), b.clone()]).and_then(|holds| self.operand(holds))
    }

    pub(super) fn compare_wide(&mut self, op: CompareOp, (wide, a, b): (Wide, Value, Value)) -> Flow<Operand> {
        let (a, b) = (wide.settle(a), wide.settle(b));
        let holds = match op {
            CompareOp::Eq | CompareOp::Ne => self.wide_test("same", &a, &b)?,
            CompareOp::Lt | CompareOp::Ge => self.wide_test("less", &a, &b)?,
            CompareOp::Gt | CompareOp::Le => self.wide_test("less", &b, &a)?,
        };
        Ok(if matches!(op, CompareOp::Ne | CompareOp::Ge | CompareOp::Le) { self.not(holds) } else { holds })
    }

    /// The operator `op`, whose method is `method`.
    pub(super) fn binary_wide(
        &mut self,
        op: BinaryOp,
        method: &'static str,
        (wide, a, b): (Wide, Value, Value),
    ) -> Flow<Value> {
        let checks_overflow = self.checked && self.entry.overflow_checks;
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            let amount =
                if Wide::of_value(&b).is_some() { self.call_library("Wide", "as_amount", vec![b])? } else { b };
            let amount = self.number(amount)?;
            if let Value::Number(narrow) = a {
                return self.binary_numbers(op, narrow, amount).map(Value::Number);
            }
            if checks_overflow {
                let widened = self.convert(amount.operand, Scalar::U64);
                let fits = self.test(CompareOp::Lt, widened, Const::int(Scalar::U64, 128).into());
                self.require(fits, SiteKind::Overflow, overflow(op))?;
            }
            let amount = self.cast(amount.into(), Primitive::U32)?;
            return self.call_library("Wide", method, vec![a, amount.into()]);
        }
        let (a, b) = (wide.settle(a), wide.settle(b));
        let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        if divides && self.checked {
            let nonzero = self.compare_wide(CompareOp::Ne, (wide, b.clone(), wide.constant(0)))?;
            self.require(nonzero, SiteKind::Division, division_by_zero(op))?;
        }
        let test = match op {
            BinaryOp::Add if checks_overflow => Some("sum_fits"),
            BinaryOp::Sub if checks_overflow => Some("difference_fits"),
            BinaryOp::Mul if checks_overflow => Some("product_fits"),
            _ => (divides && self.checked).then_some("quotient_fits"),
        };
        if let Some(test) = test {
            let fits = self.wide_test(test, &a, &b)?;
            self.require(fits, if divides { SiteKind::Division } else { SiteKind::Overflow }, overflow(op))?;
        }
        self.call_library("Wide", method, vec![a, b])
    }

    /// `-value` or `!value`
    pub(super) fn unary_wide(&mut self, negate: bool, wide: Wide, value: Value) -> Flow<Value> {
        if !negate {
            return self.call_library("Wide", "bitxor", vec![value, wide.constant(-1)]);
        }
        if self.checked && self.entry.overflow_checks {
            let fits = self.wide_test("difference_fits", &wide.constant(0), &value)?;
            self.require(fits, SiteKind::Overflow, "attempt to negate with overflow")?;
        }
        self.call_library("Wide", "sub", vec![wide.constant(0), value])
    }

    /// `value as wide`
    pub(super) fn widen(&mut self, value: Value, wide: Wide) -> Flow<Value> {
        let place = Place::of(wide.settle(value));
        let name = match self.kind(&place) {
            Kind::Adt(ty) if Wide::of(ty).is_some() => "from_wide",
            Kind::Adt(ty) => {
                let (variants, held) = (ty.definition.variants.iter(), self.tag_at(&place)?);
                let mut half = |primitive, shift: u32| {
                    let halves: Vec<_> = variants.clone().map(|variant| variant.discriminant >> shift).collect();
                    let sample = Number::constant(primitive, 0);
                    sample.with(self.look_up(held, &halves, sample.scalar()))
                };
                return Ok(wide.join(half(wide.high(), 64), half(Primitive::U64, 0)));
            }
            Kind::Number(Primitive::F32 | Primitive::F64, _) => "from_float",
            _ => "from_integer",
        };
        let value = self.read(&place, true)?;
        self.call_library("Wide", name, vec![value, wide.constant(0)])
    }

    /// A scalar as the type of `sample`.
    pub(super) fn cast_like(&mut self, value: Value, sample: &Value) -> Flow<Value> {
        match Wide::of_value(sample) {
            Some(wide) => self.widen(value, wide),
            None => {
                self.number(sample.clone()).and_then(|sample| self.cast(value, sample.primitive)).map(Value::Number)
            }
        }
    }

    /// An intrinsic on numbers, where one of them is wide.
    pub(super) fn on_wide(&mut self, name: &'static str, arguments: &[Value]) -> Flow<Option<Value>> {
        let Some(wide) = arguments.iter().find_map(Wide::of_value) else { return Ok(None) };
        let name = name.strip_prefix("native_").unwrap_or(name);
        match (name, arguments) {
            ("like", [value, sample]) => self.cast_like(value.clone(), sample).map(Some),
            _ if self.library.find("Wide", name).is_some() => {
                let arguments = arguments.iter().map(|argument| wide.settle(argument.clone())).collect();
                self.call_library("Wide", name, arguments).map(Some)
            }
            _ => Ok(None),
        }
    }
}
