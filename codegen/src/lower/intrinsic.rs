//! What the library cannot say in Rust. A library function without a body is the intrinsic of its name.

use std::rc::Rc;

use oxcl_types::adt::OPTION;
use oxcl_types::layout::Primitive;

use super::facts::{Given, Impl, LibraryCall, Need};
use super::impls::own_impl;
use super::model::{Kind, Number, Place, Sequence, Value};
use super::value::{index, known, scalar_of, truth};
use super::wide::Wide;
use super::{Flow, Lowering};
use crate::ir::{BinaryOp, Const, Expr, Intrinsic, Scalar, Walk};

/// The integer of the same size with or without a sign.
fn with_sign(primitive: Primitive, signed: bool) -> Primitive {
    match primitive {
        Primitive::Usize | Primitive::Isize if signed => Primitive::Isize,
        Primitive::Usize | Primitive::Isize => Primitive::Usize,
        _ => primitive_of(Scalar::integer(scalar_of(primitive).bytes(), signed)),
    }
}

fn primitive_of(scalar: Scalar) -> Primitive {
    let is_plain = |primitive: &Primitive| *primitive != Primitive::Char && scalar_of(*primitive) == scalar;
    Primitive::ALL.into_iter().find(is_plain).unwrap_or(Primitive::U64)
}

/// Up to this length, std's unstable sorts are insertion sorts too.
const LONGEST_STABLE_SORT: usize = 20;

impl Lowering<'_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &'static str,
        call: Option<Rc<LibraryCall>>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let call = call.as_deref();
        if let ("orders_ties", [elements]) = (name, &arguments[..]) {
            let len = self.len(&Place::of(elements.clone())).map(known)?;
            self.kernel.has_open_order |= len.is_none_or(|len| len > LONGEST_STABLE_SORT);
            return Ok(Value::unit());
        }
        if let Some(result) = self.on_numbers(name, &arguments)? {
            return Ok(result);
        }
        if let Some(result) = self.on_wide(name, &arguments)? {
            return Ok(result);
        }
        if let Some(result) = self.on_values(name, &arguments)? {
            return Ok(result);
        }
        match call.map(|call| self.on_types(name, call, &arguments)).transpose()?.flatten() {
            Some(result) => Ok(result),
            // Where the library calls itself, it has made the iterator already.
            None if let ("into_iter", [items]) = (name, &arguments[..]) => self.iterator_of(items.clone(), None),
            None => self.builtin(name, call, &arguments),
        }
    }

    fn on_numbers(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let numbers =
            arguments.iter().map(|value| if let Value::Number(number) = value { Some(*number) } else { None });
        let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let fits = |this: &mut Self, op, a, b| {
            let (a, b) = this.unify(a, b);
            Number::new(Primitive::Bool, this.emit(Expr::Fits(op, a.operand, b.operand), Scalar::Bool))
        };
        let limit = |like: Number, integer, float| match like.scalar().is_float() {
            true => Number::new(like.primitive, Const::float(like.scalar(), float)),
            false => Number::constant(like.primitive, integer),
        };
        let number = match (name, &numbers[..]) {
            ("like", &[value, sample]) => self.cast(value.into(), sample.primitive)?,
            ("bits_like", &[value, sample]) => sample.with(self.emit(Expr::Bitcast(value.operand), sample.ty())),
            ("signed", &[value]) => self.cast(value.into(), with_sign(value.primitive, true))?,
            ("unsigned", &[value]) => self.cast(value.into(), with_sign(value.primitive, false))?,
            ("to_bits", &[value]) => Number::new(
                with_sign(value.primitive, false),
                self.emit(Expr::Bitcast(value.operand), value.scalar().unsigned()),
            ),
            ("bits", &[value]) => Number::constant(Primitive::U32, value.scalar().bits().into()),
            ("lanes", &[value]) => Number::constant(Primitive::Usize, value.lanes.into()),
            ("least", &[value]) => limit(value, value.scalar().min_value(), f64::NEG_INFINITY),
            ("greatest", &[value]) => limit(value, value.scalar().max_value(), f64::INFINITY),
            ("is_signed", &[value]) => Number::new(Primitive::Bool, truth(value.scalar().is_signed())),
            ("is_float", &[value]) => Number::new(Primitive::Bool, truth(value.scalar().is_float())),
            ("is_char", &[value]) => Number::new(Primitive::Bool, truth(value.primitive == Primitive::Char)),
            ("is_constant", &[value]) => Number::new(Primitive::Bool, truth(value.operand.as_const().is_some())),
            ("sum_fits", &[a, b]) => fits(self, BinaryOp::Add, a, b),
            ("difference_fits", &[a, b]) => fits(self, BinaryOp::Sub, a, b),
            ("product_fits", &[a, b]) => fits(self, BinaryOp::Mul, a, b),
            ("vector", &[first, ..]) => {
                self.vector(first.primitive, numbers.iter().map(|lane| lane.settled(first.primitive).operand).collect())
            }
            (_, &[first, ..]) => {
                let name = name.strip_prefix("native_").unwrap_or(name);
                let Some(&intrinsic) = Intrinsic::ALL.iter().find(|known| known.name() == name) else {
                    return Ok(None);
                };
                let later = primitive_of(intrinsic.later_operand(first.ty()).scalar);
                let ty = intrinsic.result(first.ty());
                let operands =
                    [first.operand].into_iter().chain(numbers[1..].iter().map(|number| number.settled(later).operand));
                let result = self.emit(Expr::Call(intrinsic, operands.collect()), ty);
                let keeps_type = ty == first.ty()
                    && !matches!(intrinsic, Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros);
                Number {
                    primitive: if keeps_type { first.primitive } else { primitive_of(ty.scalar) },
                    ..first.with(result)
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(number.into()))
    }

    fn on_values(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        // A closure that is called again and again must keep its changes.
        let place =
            |value: &Value| if value.has_state() { self.variable(None, value) } else { Ok(Place::of(value.clone())) };
        let places = arguments.iter().map(place).collect::<Flow<Vec<_>>>()?;
        Ok(Some(match (name, &places[..]) {
            ("overflow_checks", []) => Value::bool(truth(self.entry.overflow_checks)),
            ("is_integer", [value]) => Value::bool(truth(
                matches!(self.kind(value), Kind::Number(primitive, 1) if scalar_of(primitive).is_integer()),
            )),
            ("is_scalar", [value]) => Value::bool(truth(self.is_scalar(value))),
            ("is_vector", [value]) => Value::bool(truth(matches!(self.kind(value), Kind::Number(_, 2..)))),
            ("unsupported", [reason]) => return self.known_text(reason).and_then(|reason| self.refuse(reason)),
            ("len", [elements]) => Value::usize(self.len(elements)?),
            ("subslice", [elements, start, len]) => {
                let (start, len) = (self.read_number_at(start)?.operand, self.read_number_at(len)?.operand);
                Value::Ref(self.subslice(elements, start, len)?)
            }
            ("as_flattened" | "as_flattened_mut", [rows]) => Value::Ref(self.map_sequence(rows, &|this, rows| {
                let row = this.sequence(&Place::Spot(rows.first))?;
                this.map_sequence(&row, &|this, row| {
                    Ok(Place::Sequence(Sequence { len: this.arithmetic(BinaryOp::Mul, rows.len, row.len), ..row }))
                })
            })?),
            ("array_of", [len, make]) => {
                let Some(len) = known(self.read_number_at(len)?.settled(Primitive::Usize).operand) else {
                    return self.unreachable();
                };
                self.build_array(len, &mut |this, at| this.call_value(make, vec![Value::usize(at)]))?
            }
            ("lane", [vector, at]) => {
                let (vector, at) = (self.read_number_at(vector)?, self.read_number_at(at)?);
                self.lane(vector, known(at.operand).unwrap_or_default() as u8).into()
            }
            ("count_down" | "count_by", [start, end, step @ .., turn]) => {
                let (start, end) = (self.read_number_at(start)?, self.read_number_at(end)?);
                let (start, end) = self.unify(start, end);
                let walk = match step {
                    [step] => Walk::Step { step: self.read_number_at(step)?.operand, fits: false },
                    _ => Walk::Down,
                };
                self.count(start.operand, end.operand, walk, &mut |this, at| {
                    this.call_value(turn, vec![start.with(at).into()]).map(drop)
                })?;
                Value::unit()
            }
            ("as_bytes", [text]) => self.text_bytes(text)?,
            ("clone", [reference]) => self.follow(reference).and_then(|place| self.clone_of(&place))?,
            ("points_to_reference", [reference]) => {
                let target = self.follow(reference)?;
                Value::bool(truth(matches!(self.kind(&target), Kind::Ref)))
            }
            (_, [receiver, ..]) if let Some(method) = name.strip_prefix("own_") => {
                self.call_override(method, receiver, arguments)?
            }
            ("cmp", [a, b]) => Value::ordering(self.order(a, b, true)?),
            ("partial_cmp", [a, b]) => self.order(a, b, false).and_then(|order| self.optional_ordering(order))?,
            _ => return self.on_fields(name, &places),
        }))
    }

    /// `Some` of what the user's own version of a provided method of std's traits gives, or `None` without one.
    fn call_override(&mut self, method: &str, receiver: &Place, arguments: &[Value]) -> Flow<Value> {
        let mut arguments = arguments.to_vec();
        let (owner, method, this) = match method {
            "count" => ("Iterator", "count", receiver.clone()),
            "last" => ("Iterator", "last", receiver.clone()),
            "min" => ("Ord", "min", receiver.clone()),
            "max" => ("Ord", "max", receiver.clone()),
            "clone_from" => ("Clone", "clone_from", self.follow(receiver)?),
            // A reference to an iterator passes these two on.
            _ => {
                let (this, _) = self.innermost(receiver)?;
                arguments[0] = self.borrow(&this)?;
                if method == "nth" { ("Iterator", "nth", this) } else { ("DoubleEndedIterator", "nth_back", this) }
            }
        };
        let Some(this) = self.user_type(&this) else { return Ok(Value::library(OPTION, 0, [])) };
        let result = self.call_impl(own_impl(owner, this), method, arguments)?;
        Ok(Value::library(OPTION, result.is_some().into(), Vec::from_iter(result)))
    }

    /// What std's own `Sum` or `Product` of `need` wraps its number in (an `Option` if true), and the impl for that number.
    fn summed(&self, need: Need) -> (Option<bool>, Need) {
        match self.registry.impls.get(&need.key()) {
            Some(&Impl::Wrapped(is_option, inner)) => (Some(is_option), inner),
            _ => (None, need),
        }
    }

    /// The intrinsics that need the types at the user's call.
    fn on_types(&mut self, name: &str, call: &LibraryCall, arguments: &[Value]) -> Flow<Option<Value>> {
        let summed = call.need.filter(|need| matches!(need.name, "Sum" | "Product")).map(|need| self.summed(need));
        let number = match (summed, &call.given) {
            (Some((_, inner)), _) => inner.is_homogeneous.then_some(inner.this),
            (None, Given::Type(ty)) => Some(*ty),
            _ => None,
        };
        let number = number.filter(|ty| ty.lanes().is_some() || Wide::with_id(ty.id).is_some());
        let wrapper = summed.and_then(|(wrapper, _)| wrapper);
        Ok(Some(match (name, &call.given, call.need, arguments) {
            ("given_count", Given::Count(count), _, []) => Value::usize(index(*count)),
            ("given_is_number", ..) => Value::bool(truth(number.is_some() && wrapper.is_none())),
            ("given_has_number", ..) => Value::bool(truth(number.is_some())),
            ("given_is_option", Given::IsOption(is_option), ..) => Value::bool(truth(*is_option)),
            ("given_is_option", ..) => Value::bool(truth(wrapper == Some(true))),
            ("given_zero", ..) if let Some(ty) = number => return self.sample_of(ty),
            ("given_default", Given::Default(ty, value), ..) => {
                match (self.call_impl(own_impl("Default", ty.id), "default", Vec::new())?, value) {
                    (Some(own), _) => own,
                    (None, Ok(datum)) => self.constant(datum)?,
                    (None, Err(reason)) => return self.refuse(reason),
                }
            }
            ("given_sum" | "given_product", _, Some(need), [items]) => {
                let method = if name == "given_sum" { "sum" } else { "product" };
                let found = match self.call_impl(need.key(), method, vec![items.clone()])? {
                    None => self.combine_foreign(need, items)?,
                    own => own,
                };
                found.map_or_else(
                    || self.refuse_missing_impl(&format!("{}<{}>", need.name, need.other.name), need.this.name),
                    Ok,
                )?
            }
            ("first_into_iter", &Given::Iterables([ty, _]), _, [items])
            | ("into_iter", &Given::Iterables([_, ty]), _, [items]) => self.iterator_of(items.clone(), Some(ty))?,
            ("into" | "from", _, Some(need), [value]) => self.convert_into(value.clone(), need.other, need.this)?,
            ("try_into" | "try_from", _, Some(need), [value]) => self.try_convert(value, need.other, need.this)?,
            _ => return Ok(None),
        }))
    }
}
