//! What expressions evaluate to.

use std::rc::Rc;

use oxcl_types::adt::ORDERING;
use oxcl_types::layout::{Definition, Primitive};

use super::facts::AdtType;
use super::model::{AdtValue, Array, Number, Opaque, Sequence, Spot, Value};
use crate::ir::{Const, Operand, Scalar, Type};

/// The IR's scalar for a primitive.
pub(super) fn scalar_of(primitive: Primitive) -> Scalar {
    match primitive {
        Primitive::Bool => Scalar::Bool,
        Primitive::I8 => Scalar::I8,
        Primitive::I16 => Scalar::I16,
        Primitive::I32 => Scalar::I32,
        Primitive::I64 | Primitive::Isize => Scalar::I64,
        Primitive::U8 => Scalar::U8,
        Primitive::U16 => Scalar::U16,
        Primitive::U32 | Primitive::Char => Scalar::U32,
        Primitive::U64 | Primitive::Usize => Scalar::U64,
        Primitive::F32 => Scalar::F32,
        Primitive::F64 => Scalar::F64,
    }
}

/// A `usize` constant.
pub(super) fn index(value: usize) -> Operand {
    Const::int(Scalar::U64, value as i128).into()
}

/// The tag of a variant.
pub(super) fn tag(variant: usize) -> Operand {
    Const::int(Scalar::U32, variant as i128).into()
}

pub(super) fn truth(value: bool) -> Operand {
    Const::bool(value).into()
}

/// The value of a constant index or tag.
pub(super) fn known(operand: Operand) -> Option<usize> {
    operand.as_const().map(|constant| constant.bits as usize)
}

impl Number {
    pub fn new(primitive: Primitive, operand: impl Into<Operand>) -> Self {
        Self { primitive, lanes: 1, operand: operand.into(), loose: false }
    }

    /// The integer or float nearest to `value`.
    pub fn constant(primitive: Primitive, value: i128) -> Self {
        let scalar = scalar_of(primitive);
        Self::new(
            primitive,
            if scalar.is_float() { Const::float(scalar, value as f64) } else { Const::int(scalar, value) },
        )
    }

    pub fn scalar(self) -> Scalar {
        scalar_of(self.primitive)
    }

    pub fn ty(self) -> Type {
        Type { scalar: self.scalar(), lanes: self.lanes }
    }

    /// Another number of this type.
    pub fn with(self, operand: impl Into<Operand>) -> Self {
        Self { operand: operand.into(), loose: false, ..self }
    }

    /// Itself, or if it is loose, its value as a `primitive`.
    pub fn settled(self, primitive: Primitive) -> Self {
        match self.operand {
            Operand::Const(constant) if self.loose && constant.scalar.is_float() => {
                Self::new(primitive, Const::float(scalar_of(primitive), constant.as_float()))
            }
            Operand::Const(constant) if self.loose => Self::constant(primitive, constant.bits as i64 as i128),
            _ => self,
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<Opaque> for Value {
    fn from(opaque: Opaque) -> Self {
        Self::Opaque(Rc::new(opaque))
    }
}

impl Value {
    pub fn unit() -> Self {
        Self::Tuple(Rc::new([]))
    }

    pub fn bool(operand: Operand) -> Self {
        Number::new(Primitive::Bool, operand).into()
    }

    pub fn usize(operand: Operand) -> Self {
        Number::new(Primitive::Usize, operand).into()
    }

    pub fn u32(operand: Operand) -> Self {
        Number::new(Primitive::U32, operand).into()
    }

    /// A struct, or one variant of an enum.
    pub fn variant(ty: AdtType, variant: usize, fields: impl Into<Rc<[Value]>>) -> Self {
        let mut variants = vec![None; ty.definition.variants.len()];
        variants[variant] = Some(fields.into());
        Self::Adt(Rc::new(AdtValue { ty, tag: tag(variant), variants }))
    }

    /// A variant of a type that the library builds.
    pub fn library(definition: &'static Definition, variant: usize, fields: impl Into<Rc<[Value]>>) -> Self {
        Self::variant(AdtType { definition, ty: None }, variant, fields)
    }

    /// The `Ordering` with this tag.
    pub fn ordering(tag: Operand) -> Self {
        Self::fieldless(AdtType { definition: ORDERING, ty: None }, tag)
    }

    /// Any variant of an enum that has no fields.
    pub fn fieldless(ty: AdtType, tag: Operand) -> Self {
        let variants = vec![Some(Rc::from([])); ty.definition.variants.len()];
        Self::Adt(Rc::new(AdtValue { ty, tag, variants }))
    }

    /// Whether `test` holds for it or for anything that it owns.
    pub fn contains(&self, test: &impl Fn(&Value) -> bool) -> bool {
        let any = |parts: &[Value]| parts.iter().any(|part| part.contains(test));
        test(self)
            || match self {
                Self::Tuple(parts) | Self::Closure(_, parts) | Self::Array(Array::Listed(parts)) => any(parts),
                Self::Adt(adt) => adt.variants.iter().flatten().any(|fields| any(fields)),
                Self::Array(Array::Repeated(element, _)) => element.contains(test),
                _ => false,
            }
    }

    /// Whether it can change without `mut`, so that it needs a cell wherever it is kept.
    pub fn has_state(&self) -> bool {
        self.contains(&|part| matches!(part, Self::Closure(code, _) if code.has_state)) || self.holds_cell()
    }

    /// Whether it owns one of std's `Cell`s, which a shared reference can write.
    pub fn holds_cell(&self) -> bool {
        self.contains(&|part| match part {
            Self::Adt(adt) => adt.ty.is_cell(),
            Self::Array(Array::Stored(Sequence { first: Spot::Cell(elements, _), .. })) => elements.holds_cell(),
            _ => false,
        })
    }

    /// The same value with each field or capture replaced.
    pub fn map_parts<E>(&self, mut map: impl FnMut(&str, &Value) -> Result<Value, E>) -> Result<Value, E> {
        let mut all = |names: &[&str], parts: &[Value]| -> Result<Rc<[Value]>, E> {
            let name = |at: usize| names.get(at).map_or_else(|| at.to_string(), |name| (*name).to_owned());
            parts.iter().enumerate().map(|(at, part)| map(&name(at), part)).collect()
        };
        Ok(match self {
            Self::Tuple(parts) => Self::Tuple(all(&[], parts)?),
            Self::Closure(code, captures) => Self::Closure(code.clone(), all(&[], captures)?),
            Self::Adt(adt) => {
                let declared = adt.variants.iter().zip(adt.ty.definition.variants);
                let variants = declared
                    .map(|(fields, variant)| fields.as_ref().map(|all_of| all(variant.fields, all_of)).transpose());
                Self::Adt(Rc::new(AdtValue { variants: variants.collect::<Result<_, E>>()?, ..**adt }))
            }
            other => other.clone(),
        })
    }
}
