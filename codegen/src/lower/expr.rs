//! Evaluates an expression to a value or a place.

use std::rc::Rc;

use oxcl_types::layout::{Definition, Primitive};

use super::facts::{Adjustment, AdtType, Datum, Fact, TypeFact};
use super::mentions::Path;
use super::model::{AdtValue, Array, Callable, Kind, Number, Opaque, Place, Value};
use super::number::LANES;
use super::value::scalar_of;
use super::wide::Wide;
use super::{Flow, Lowering, MAX_EXPRESSIONS};
use crate::CompileError;
use crate::ir::{BinaryOp, CompareOp, Const, Location, Operand};
use crate::syntax::{
    CastType, Constructor, Expr, ExprKind, FactId, Literal, LiteralType, OperandsFact, Pat, VariantName,
};

impl Expr {
    /// Whether it names a place, rather than making a temporary.
    pub(super) fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(self.2, Local(_) | LocalOrItem(..) | Matched(..) | Field(..) | Index(..) | Deref(_))
    }
}

impl Lowering<'_> {
    /// Runs `lower` at the position of `expr`.
    pub(super) fn at_expr<T>(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.at;
        if self.frame.facts.is_some() && !self.frame.tracks_caller.get() && expr.0 != 0 {
            self.at = Location { file: self.frame.function.file, line: expr.0, column: expr.1 };
        }
        self.expressions += 1;
        if self.expressions > MAX_EXPRESSIONS {
            let what = "expressions once its calls are inlined";
            return Err(CompileError::TooLarge { at: self.at, what, limit: MAX_EXPRESSIONS }.into());
        }
        let result = lower(self);
        self.at = outer;
        result
    }

    pub(super) fn eval(&mut self, expr: &'static Expr) -> Flow<Value> {
        self.at_expr(expr, |this| this.value_of(expr))
    }

    pub(super) fn eval_or_unit(&mut self, expr: Option<&'static Expr>) -> Flow<Value> {
        expr.map_or(Ok(Value::unit()), |expr| self.eval(expr))
    }

    pub(super) fn eval_all(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn value_of(&mut self, expr: &'static Expr) -> Flow<Value> {
        match expr.2 {
            ExprKind::Literal(literal, ty) => self.literal(literal, ty),
            ExprKind::Text(text) => Ok(self.texts.value(text)),
            ExprKind::Local(_)
            | ExprKind::LocalOrItem(..)
            | ExprKind::Matched(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => self.place_of(expr, false).and_then(|place| self.read(&place, true)),
            ExprKind::Constant(fact) => self.fact(fact).and_then(|fact| self.item(&fact)),
            ExprKind::Callee(name, fact) => self.function(name, fact),
            // A `&mut` is reborrowed from its place, so the way there is by `DerefMut` and `IndexMut`.
            ExprKind::Coerce(inner, Some(fact)) if inner.is_place() && self.adjustment(fact)?.borrow == Some(true) => {
                let value = self.place(inner, true).and_then(|place| self.read(&place, true))?;
                self.coerce(value, Some(fact))
            }
            ExprKind::Coerce(inner, fact) => self.eval(inner).and_then(|value| self.coerce(value, fact)),
            ExprKind::Tuple(parts) => Ok(Value::Tuple(self.eval_all(parts)?.into())),
            ExprKind::Array(elements) => Ok(Value::Array(Array::Listed(self.eval_all(elements)?.into()))),
            ExprKind::Repeat(element, count) => match self.fact(count)? {
                Fact::Count(count) => Ok(Value::Array(Array::Repeated(Rc::new(self.eval(element)?), count))),
                _ => self.unreachable(),
            },
            ExprKind::Construct(ref constructor, name, fields, rest) => self.construct(constructor, name, fields, rest),
            ExprKind::Borrow(mutable, inner) => self.reference(inner, mutable),
            ExprKind::Neg(inner, types) | ExprKind::Not(inner, types) => {
                let (value, types) = (self.eval(inner)?, self.operand_types(types)?);
                self.unary(matches!(expr.2, ExprKind::Neg(..)), value, types)
            }
            ExprKind::Binary(op, left, right, types) => {
                let (left, right, types) = (self.eval(left)?, self.eval(right)?, self.operand_types(types)?);
                self.binary(op, left, right, types)
            }
            ExprKind::Compare(op, left, right, types) => self.comparison(op, left, right, types).map(Value::bool),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let first = self.eval(left).and_then(|value| self.operand(value))?;
                let second = |this: &mut Self| this.eval(right).and_then(|value| this.operand(value));
                if matches!(expr.2, ExprKind::And(..)) {
                    self.and_then(first, second)
                } else {
                    self.or_else(first, second)
                }
                .map(Value::bool)
            }
            ExprKind::Assign(target, value) => self.assignment(target, value).map(|()| Value::unit()),
            ExprKind::Compound(op, target, value, types, fact) => {
                self.compound(op, target, value, types, fact).map(|()| Value::unit())
            }
            ExprKind::Cast(inner, ty) => match (self.eval(inner)?, self.cast_type(ty)?) {
                (value, Some(target)) => self.cast(value, target).map(Value::Number),
                (value @ Value::Ref(_), None) => Ok(value),
                (value, None) if let Some(wide) = self.wide_type(ty)? => self.widen(value, wide),
                _ => self.refuse("a device can only cast to numbers, `char` and slices"),
            },
            ExprKind::Call(callee, arguments) => self.call_expr(callee, arguments),
            ExprKind::Method(name, fact, arguments) => self.method_call(name, fact, arguments),
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::Block(statements, tail) => {
                statements.iter().try_for_each(|statement| self.eval(statement).map(drop))?;
                self.eval_or_unit(tail)
            }
            ExprKind::Declare(pattern, value, otherwise) => {
                self.let_statement(pattern, value, otherwise).map(|()| Value::unit())
            }
            ExprKind::Labelled(label, body) => self.labelled(label, body),
            ExprKind::If(..) => self.if_chain(expr),
            ExprKind::Let(..) => self.refuse("`let` is not supported in this position; use `if let` or `match`"),
            ExprKind::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            ExprKind::Loop(label, condition, body) => self.repeat(label, condition, body),
            ExprKind::For(label, pattern, items, body, ty) => {
                let (items, ty) = (self.eval(items)?, ty.map(|fact| self.fact(fact)).transpose()?);
                let ty = if let Some(Fact::Iterable(ty)) = ty { Some(ty) } else { None };
                self.for_each(label, pattern, items, ty, body)
            }
            ExprKind::Break(label, value) => self.eval_or_unit(value).and_then(|value| self.break_to(label, &value)),
            ExprKind::Continue(label) => self.continue_to(label),
            ExprKind::Return(value) => self.eval_or_unit(value).and_then(|value| self.return_value(&value)),
            ExprKind::Try(inner, errors) => self.eval(inner).and_then(|value| self.propagate(value, errors)),
            ExprKind::Report(channel, format) => self.report(channel, format).map(|()| Value::unit()),
        }
    }

    /// The place that `expr` names, or that of a temporary. With `mutable`, a temporary can be written.
    pub(super) fn place(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        self.at_expr(expr, |this| this.place_of(expr, mutable))
    }

    fn place_of(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        if let Some(place) = self.pinned(expr) {
            return Ok(place);
        }
        match expr.2 {
            ExprKind::Local(local) => self.local(local),
            ExprKind::LocalOrItem(local, fact) => match self.fact(fact)? {
                Fact::Variable => self.local(local),
                item => self.item(&item).and_then(|value| self.temporary(value, mutable)),
            },
            ExprKind::Matched(local, pattern, ty) => match self.fact(pattern)? {
                Fact::Variable => self.local(local),
                constant => {
                    let value = match self.item(&constant)? {
                        Value::Adt(adt) => {
                            let ty = AdtType { ty: Some(self.type_fact(ty)?), ..adt.ty };
                            Value::Adt(Rc::new(AdtValue { ty, tag: adt.tag, variants: adt.variants.clone() }))
                        }
                        other => other,
                    };
                    self.temporary(value, mutable)
                }
            },
            ExprKind::Field(base, name) => {
                self.base(base, mutable).and_then(|base| self.named_field(&base, name, mutable))
            }
            ExprKind::Index(base, at, bracket, types) => {
                let (early, position, types) = (self.base(base, mutable)?, self.eval(at)?, self.operand_types(types)?);
                let late = if matches!(position, Value::Number(_)) { self.indexed_late(base, at)? } else { None };
                self.index(&late.unwrap_or(early), position, bracket, mutable, types)
            }
            ExprKind::Deref(inner) => self.base(inner, mutable).and_then(|pointer| self.deref(&pointer, mutable)),
            _ => self.value_of(expr).and_then(|value| self.temporary(value, mutable)),
        }
    }

    /// Rust's own indexing follows the references on the way to an array after the index, which may have changed them.
    fn indexed_late(&mut self, base: &Expr, at: &Expr) -> Flow<Option<Place>> {
        let Some(path) = Path::of(base).filter(|path| self.mentions(at).changes(|local| local == path.local)) else {
            return Ok(None);
        };
        let Some((place, _)) = self.stored_place(&path)? else { return Ok(None) };
        let (target, _) = self.innermost(&place)?;
        Ok(matches!(self.kind(&target), Kind::Sequence).then_some(target))
    }

    fn temporary(&mut self, value: Value, mutable: bool) -> Flow<Place> {
        if (mutable || value.holds_cell()) && !matches!(value, Value::Opaque(_)) {
            self.variable(None, &value)
        } else {
            Ok(Place::of(value))
        }
    }

    /// `&inner`
    fn reference(&mut self, inner: &'static Expr, mutable: bool) -> Flow<Value> {
        let (ExprKind::Deref(pointer), None) = (&inner.2, self.pinned(inner)) else {
            return self.place(inner, mutable).and_then(|place| self.borrow(&place));
        };
        let reborrow = Adjustment { derefs: 1, borrow: Some(mutable) };
        self.at_expr(inner, |this| this.base(pointer, mutable).and_then(|pointer| this.adjust(&pointer, reborrow)))
    }

    /// The value of a constant, a constructor or a function.
    pub(super) fn item(&mut self, fact: &Fact) -> Flow<Value> {
        match fact {
            Fact::Constant(datum) => self.constant(datum),
            Fact::Call(..) => Ok(Opaque::Function(self.linked("function", fact)?).into()),
            Fact::Refused(reason) => self.refuse(reason),
            _ => self.refuse(
                "this variable is from outside the kernel; start its name in lower case, so that it is captured",
            ),
        }
    }

    /// What a field, an index or a method applies to. A temporary that is a reference needs no storage.
    pub(super) fn base(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        if expr.is_place() {
            return self.place(expr, mutable);
        }
        match self.eval(expr)? {
            value if (mutable || value.holds_cell()) && !matches!(value, Value::Ref(_) | Value::Opaque(_)) => {
                self.variable(None, &value)
            }
            value => Ok(Place::of(value)),
        }
    }

    /// An operand of a comparison. Only a number is read now: anything else stays borrowed.
    fn compared(&mut self, expr: &'static Expr) -> Flow<Place> {
        let place = self.place(expr, false)?;
        if matches!(self.kind(&place), Kind::Number(..)) { self.read(&place, true).map(Place::of) } else { Ok(place) }
    }

    fn comparison(
        &mut self,
        op: CompareOp,
        left: &'static Expr,
        right: &'static Expr,
        types: OperandsFact,
    ) -> Flow<Operand> {
        let (left, mut right, types) = (self.compared(left)?, self.compared(right)?, self.operand_types(types)?);
        if types.is_some_and(|types| types.coerces) {
            let name = if matches!(op, CompareOp::Eq | CompareOp::Ne) { "PartialEq" } else { "PartialOrd" };
            right = Place::of(self.read(&right, true).and_then(|right| self.right_operand(name, types, right))?);
        }
        self.compare(op, &left, &right, types.map(|types| (types.left.id, types.right.id)))
    }

    /// The field of this name, if the type there has it and shows it to this module.
    pub(super) fn field_position(&self, base: &Place, name: &str) -> Option<usize> {
        match self.kind(base) {
            Kind::Tuple(_) => name.parse().ok(),
            Kind::Adt(AdtType { definition, .. }) if !definition.is_enum => {
                let is_visible =
                    |&at: &usize| definition.marked().is_none_or(|own| own.shows(at, self.frame.function.module));
                definition.variants[0].fields.iter().position(|field| *field == name).filter(is_visible)
            }
            Kind::Number(_, lanes @ 2..) => LANES[..lanes.into()].iter().position(|lane| *lane == name),
            _ => None,
        }
    }

    /// Rust takes the first type behind `base` that has the field.
    fn named_field(&mut self, base: &Place, name: &str, mutable: bool) -> Flow<Place> {
        let (base, _) = self.innermost(base)?;
        match self.field_position(&base, name) {
            None if matches!(self.kind(&base), Kind::Nothing) => self.unreachable(),
            Some(position) => self.part(&base, 0, position),
            None if self.is_text(&base) => self.refuse(format!("a string has no field `{name}`")),
            None if let Some(element) = self.coordinate(&base, name)? => Ok(element),
            None => self.deref(&base, mutable).and_then(|target| self.named_field(&target, name, mutable)),
        }
    }

    fn assignment(&mut self, target: &'static Pat, value: &'static Expr) -> Flow<()> {
        let value = self.eval(value)?;
        self.declare(target, &Place::of(value))
    }

    /// `target op= value`. Between primitives Rust evaluates the right side first, and otherwise the left.
    fn compound(
        &mut self,
        op: BinaryOp,
        target: &'static Expr,
        value: &'static Expr,
        types: OperandsFact,
        primitives: Option<FactId>,
    ) -> Flow<()> {
        let left_first = matches!(primitives.map(|fact| self.fact(fact)).transpose()?, Some(Fact::Flag(false)));
        let (place, value) = if left_first {
            (self.place(target, true)?, self.eval(value)?)
        } else {
            let value = self.eval(value)?;
            (self.place(target, true)?, value)
        };
        let types = self.operand_types(types)?;
        self.update(op, &place, value, types)
    }

    fn literal(&mut self, literal: Literal, ty: LiteralType) -> Flow<Value> {
        if let LiteralType::Is(target) | LiteralType::Under(target) = ty
            && let Some(wide) = self.wide_type(target)?
        {
            return Ok(if let Literal::Int(value) = literal {
                wide.constant(value)
            } else {
                literal.typed(Primitive::F64).into()
            });
        }
        let primitive = match (ty, literal) {
            (LiteralType::Is(ty), _) => self.cast_type(ty)?,
            (LiteralType::Under(target), _) => self.cast_type(target)?.map(|target| literal.type_under_cast(target)),
            (LiteralType::Loose, Literal::Int(_)) => Some(Primitive::Usize),
            (LiteralType::Loose, Literal::Float(..)) => Some(Primitive::F64),
        };
        match primitive {
            Some(primitive) => {
                Ok(Number { loose: matches!(ty, LiteralType::Loose), ..literal.typed(primitive) }.into())
            }
            None => self.refuse("a device has no numbers of this type"),
        }
    }

    fn wide_type(&mut self, ty: CastType) -> Flow<Option<Wide>> {
        if let CastType::Fact(fact) = ty { Ok(Wide::with_id(self.type_fact(fact)?.id)) } else { Ok(None) }
    }

    fn cast_type(&mut self, ty: CastType) -> Flow<Option<Primitive>> {
        match ty {
            CastType::Named(primitive) => Ok(Some(primitive)),
            CastType::Fact(fact) => Ok(self.type_fact(fact)?.primitive()),
        }
    }

    pub(super) fn fact(&self, fact: FactId) -> Flow<Fact> {
        match self.frame.facts.as_ref().and_then(|facts| facts.answers.get(fact as usize)) {
            Some(Fact::Refused(reason)) => self.refuse(reason),
            Some(answer) => Ok(answer.clone()),
            None => self.refuse_other_version(),
        }
    }

    pub(super) fn type_fact(&mut self, fact: FactId) -> Flow<TypeFact> {
        if let Fact::Type(ty) = self.fact(fact)? { Ok(ty) } else { self.refuse_other_version() }
    }

    pub(super) fn constant(&mut self, datum: &Datum) -> Flow<Value> {
        let all =
            |this: &mut Self, parts: &[Datum]| parts.iter().map(|part| this.constant(part)).collect::<Flow<Rc<_>>>();
        let scalar = |primitive, bits| Const { scalar: scalar_of(primitive), bits };
        Ok(match datum {
            Datum::Scalar(primitive, bits) => Number::new(*primitive, scalar(*primitive, *bits)).into(),
            Datum::Vector(primitive, lanes) => {
                self.vector(*primitive, lanes.iter().map(|&bits| scalar(*primitive, bits).into()).collect()).into()
            }
            Datum::Text(text) => self.texts.value(text),
            Datum::Tuple(parts) => Value::Tuple(all(self, parts)?),
            Datum::Array(elements) => Value::Array(Array::Listed(all(self, elements)?)),
            Datum::Adt(ty, variant, fields) => Value::variant(*ty, *variant, all(self, fields)?),
            Datum::Ref(target) => self.constant(target).and_then(|target| self.borrow(&Place::of(target)))?,
            Datum::Constructor(ty, variant) => Opaque::Function(Callable::Constructor(*ty, *variant)).into(),
            Datum::Named(name, inner) => self.constant(inner).and_then(|value| self.freeze(&value, Some(name)))?,
        })
    }

    /// The position of the variant that a path names. A struct has one, whatever it is called here.
    pub(super) fn variant_named(&self, definition: &Definition, name: VariantName) -> Flow<usize> {
        if !definition.is_enum {
            return Ok(0);
        }
        if let Some(Fact::Adt(_, Some(variant))) = name.fact.map(|fact| self.fact(fact)).transpose()? {
            return Ok(variant);
        }
        let found = definition.variants.iter().position(|variant| variant.name == name.written);
        let refusal =
            || format!("`{}` has no variant called `{}`; name it as it is declared", definition.name, name.written);
        found.map_or_else(|| self.refuse(refusal()), Ok)
    }

    fn construct(
        &mut self,
        constructor: &Constructor,
        name: VariantName,
        fields: &'static [(&str, Expr)],
        rest: Option<&'static Expr>,
    ) -> Flow<Value> {
        let values = fields.iter().map(|(_, value)| self.eval(value)).collect::<Flow<Vec<_>>>()?;
        let (ty, variant) = match *constructor {
            Constructor::Known(definition) => (AdtType { definition, ty: None }, None),
            Constructor::Fact(fact) => match self.fact(fact)? {
                Fact::Adt(ty, variant) => (ty, variant),
                function => {
                    return self.linked("function", &function).and_then(|function| self.call(&function, values));
                }
            },
        };
        let rest = rest.map(|rest| self.place(rest, false)).transpose()?;
        let variant = variant.map_or_else(|| self.variant_named(ty.definition, name), Ok)?;
        let mut parts = Vec::new();
        for (at, declared) in ty.definition.variants[variant].fields.iter().enumerate() {
            parts.push(match (fields.iter().position(|(name, _)| name == declared), &rest) {
                (Some(given), _) => values[given].clone(),
                (None, Some(rest)) => self.part(rest, variant, at).and_then(|part| self.read(&part, true))?,
                (None, None) => return self.unreachable(),
            });
        }
        if ty.is_vector() {
            let lanes = parts.into_iter().map(|lane| self.number(lane)).collect::<Flow<Vec<_>>>()?;
            return Ok(self.vector(lanes[0].primitive, lanes.iter().map(|lane| lane.operand).collect()).into());
        }
        Ok(Value::variant(ty, variant, parts))
    }
}
