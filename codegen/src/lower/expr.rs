//! Evaluates an expression to a value or a place.

use std::rc::Rc;

use oxcl_types::layout::{Definition, Primitive};

use super::call::Callable;
use super::number::LANES;
use super::place::{Kind, Place};
use super::value::{Array, Number, Opaque, Value, scalar_of};
use super::{Flow, Lowering, MAX_EXPRESSIONS};
use crate::CompileError;
use crate::facts::{AdtType, Datum, Fact, TypeFact};
use crate::ir::{BinaryOp, Const, Location};
use crate::syntax::{CastType, Constructor, Expr, ExprKind, FactId, Literal, LiteralType, Pat};

impl Expr {
    /// Whether it names a place, rather than making a temporary.
    pub(super) fn is_place(&self) -> bool {
        matches!(self.2, ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(..))
    }
}

impl Lowering<'_> {
    /// Runs `lower` at the position of `expr`.
    pub(super) fn at_expr<T>(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.at;
        if self.frame.facts.is_some() && !self.frame.tracks_caller.get() {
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
            ExprKind::Literal(literal, ty) => self.literal(literal, ty).map(Value::Number),
            ExprKind::Text(text) => Ok(self.texts.value(text)),
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(..) => {
                self.place_of(expr, false).and_then(|place| self.read(&place, true))
            }
            ExprKind::Constant(fact) => match self.fact(fact)? {
                Fact::Constant(datum) => self.constant(&datum),
                _ => self.unreachable(),
            },
            ExprKind::Callee(name, fact) => Ok(Opaque::Function(self.callable(name, fact)?).into()),
            ExprKind::Tuple(parts) => Ok(Value::Tuple(self.eval_all(parts)?.into())),
            ExprKind::Array(elements) => Ok(Value::Array(Array::Listed(self.eval_all(elements)?.into()))),
            ExprKind::Repeat(element, count) => match self.fact(count)? {
                Fact::Count(count) => Ok(Value::Array(Array::Repeated(Rc::new(self.eval(element)?), count))),
                _ => self.unreachable(),
            },
            ExprKind::Construct(ref constructor, name, fields, rest) => self.construct(constructor, name, fields, rest),
            ExprKind::Borrow(mutable, inner) => self.place(inner, mutable).and_then(|place| self.borrow(&place)),
            ExprKind::Neg(inner) => self.eval(inner).and_then(|value| self.unary(true, value)),
            ExprKind::Not(inner) => self.eval(inner).and_then(|value| self.unary(false, value)),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.eval(left)?, self.eval(right)?);
                self.binary(op, left, right)
            }
            ExprKind::Compare(op, left, right) => {
                let (left, right) = (self.compared(left)?, self.compared(right)?);
                self.compare(op, &left, &right).map(Value::bool)
            }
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
            ExprKind::Compound(op, target, value, fact) => {
                self.compound(op, target, value, fact).map(|()| Value::unit())
            }
            ExprKind::Cast(inner, ty) => match (self.eval(inner)?, self.cast_type(ty)?) {
                (value, Some(target)) => self.cast(value, target).map(Value::Number),
                (value @ Value::Ref(_), None) => Ok(value),
                _ => self.refuse("a device can only cast to numbers of up to 64 bits, `char` and slices"),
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
            ExprKind::For(label, pattern, items, body) => {
                self.eval(items).and_then(|items| self.for_each(label, pattern, items, body))
            }
            ExprKind::Break(label, value) => self.eval_or_unit(value).and_then(|value| self.break_to(label, &value)),
            ExprKind::Continue(label) => self.continue_to(label),
            ExprKind::Return(value) => self.eval_or_unit(value).and_then(|value| self.return_value(&value)),
            ExprKind::Try(inner, error_type) => self.eval(inner).and_then(|value| self.propagate(value, error_type)),
            ExprKind::Report(channel, format) => self.report(channel, format).map(|()| Value::unit()),
        }
    }

    /// The place that `expr` names, or that of a temporary. With `mutable`, a temporary can be written.
    pub(super) fn place(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        self.at_expr(expr, |this| this.place_of(expr, mutable))
    }

    fn place_of(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        match expr.2 {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Field(base, name) => {
                self.base(base, mutable).and_then(|base| self.named_field(&base, name, mutable))
            }
            ExprKind::Index(base, at, bracket) => {
                let (base, at) = (self.base(base, mutable)?, self.eval(at)?);
                self.index(&base, at, bracket, mutable)
            }
            ExprKind::Deref(inner, ty) => {
                let mut pointer = self.place(inner, mutable && inner.is_place())?;
                if mutable && matches!(self.kind(&pointer), Kind::Adt(_)) {
                    return self.deref(&pointer, true);
                }
                if let (Some(ty), Kind::Ref) = (ty, self.kind(&pointer)) {
                    let (value, ty) = (self.read(&pointer, false)?, self.type_fact(ty)?);
                    pointer = Place::of(self.coerce(value, ty)?);
                }
                self.follow(&pointer)
            }
            _ => match self.value_of(expr)? {
                value if mutable && !matches!(value, Value::Opaque(_)) => self.variable(None, &value),
                value => Ok(Place::of(value)),
            },
        }
    }

    /// What a field, an index or a method applies to. A temporary that is a reference needs no storage.
    pub(super) fn base(&mut self, expr: &'static Expr, mutable: bool) -> Flow<Place> {
        if expr.is_place() {
            return self.place(expr, mutable);
        }
        match self.eval(expr)? {
            value if mutable && !matches!(value, Value::Ref(_) | Value::Opaque(_)) => self.variable(None, &value),
            value => Ok(Place::of(value)),
        }
    }

    /// An operand of a comparison. Only a number is read now: anything else stays borrowed.
    fn compared(&mut self, expr: &'static Expr) -> Flow<Place> {
        let place = self.place(expr, false)?;
        if matches!(self.kind(&place), Kind::Number(..)) { self.read(&place, true).map(Place::of) } else { Ok(place) }
    }

    fn named_field(&mut self, base: &Place, name: &str, mutable: bool) -> Flow<Place> {
        let (base, _) = self.innermost(base)?;
        let position = match self.kind(&base) {
            Kind::Tuple(_) => name.parse().ok(),
            Kind::Adt(ty) if !ty.definition.is_enum => {
                ty.definition.variants[0].fields.iter().position(|field| *field == name)
            }
            Kind::Number(_, lanes @ 2..) => LANES[..lanes.into()].iter().position(|lane| *lane == name),
            Kind::Nothing => return self.unreachable(),
            _ => None,
        };
        let Some(position) = position else {
            let target = self.deref(&base, mutable)?;
            return self.named_field(&target, name, mutable);
        };
        if self.frame.facts.is_some() && self.find_impl("Deref", "deref", &base, None)?.is_some() {
            self.refuse_doubled_field(&base, name)?;
        }
        self.part(&base, 0, position)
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
        primitives: Option<FactId>,
    ) -> Flow<()> {
        let left_first = matches!(primitives.map(|fact| self.fact(fact)).transpose()?, Some(Fact::Flag(false)));
        let (place, value) = if left_first {
            (self.place(target, true)?, self.eval(value)?)
        } else {
            let value = self.eval(value)?;
            (self.place(target, true)?, value)
        };
        self.update(op, &place, value)
    }

    fn literal(&mut self, literal: Literal, ty: LiteralType) -> Flow<Number> {
        let primitive = match (ty, literal) {
            (LiteralType::Is(ty), _) => self.cast_type(ty)?,
            (LiteralType::Under(target), _) => self.cast_type(target)?.map(|target| literal.type_under_cast(target)),
            (LiteralType::Loose, Literal::Int(_)) => Some(Primitive::Usize),
            (LiteralType::Loose, Literal::Float(..)) => Some(Primitive::F64),
        };
        match primitive {
            Some(primitive) => Ok(Number { loose: matches!(ty, LiteralType::Loose), ..literal.typed(primitive) }),
            None => self.refuse("a device has numbers of up to 64 bits; use a pair of `u64` for more"),
        }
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
            None => self.refuse("this was compiled by another version of oxcl's macros"),
        }
    }

    pub(super) fn type_fact(&mut self, fact: FactId) -> Flow<TypeFact> {
        if let Fact::Type(ty) = self.fact(fact)? { Ok(ty) } else { self.unreachable() }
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

    /// The position of the variant with this name. A struct has one, whatever it is called here.
    pub(super) fn variant_named(&self, definition: &Definition, name: &str) -> Flow<usize> {
        match definition.variants.iter().position(|variant| !definition.is_enum || variant.name == name) {
            Some(variant) => Ok(variant),
            None => self.refuse(format!(
                "`{}` has no variant called `{name}`; name a variant as it is declared, and a constant in capitals",
                definition.name
            )),
        }
    }

    fn construct(
        &mut self,
        constructor: &Constructor,
        name: &str,
        fields: &'static [(&str, Expr)],
        rest: Option<&'static Expr>,
    ) -> Flow<Value> {
        let values = fields.iter().map(|(_, value)| self.eval(value)).collect::<Flow<Vec<_>>>()?;
        let (ty, name) = match *constructor {
            Constructor::Known(definition) => (AdtType { definition, ty: None }, name),
            Constructor::Fact(fact) => match self.fact(fact)? {
                Fact::Adt(ty, declared) => (ty, declared.unwrap_or(name)),
                function => {
                    return self.linked("function", &function).and_then(|function| self.call(&function, values));
                }
            },
        };
        let rest = rest.map(|rest| self.place(rest, false)).transpose()?;
        let variant = self.variant_named(ty.definition, name)?;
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
