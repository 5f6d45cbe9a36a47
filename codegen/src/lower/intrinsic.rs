//! What the library cannot say in Rust. A library function without a body is the intrinsic of its name.

use std::rc::Rc;

use oxcl_types::adt::{OPTION, RESULT};
use oxcl_types::layout::Primitive;

use super::place::{Kind, Place, Sequence};
use super::value::{Number, Value, index, known, scalar_of, truth};
use super::{Flow, Lowering};
use crate::facts::{Given, LibraryCall, TypeFact, type_arguments};
use crate::ir::{BinaryOp, Const, Expr, Intrinsic, Scalar, Type, Walk};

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

/// The `T` of an `Option<T>` or a `Result<T, _>` where that has no generics, by name alone. Else the type itself.
fn payload(ty: TypeFact) -> TypeFact {
    let inner = ["core::option::Option<", "core::result::Result<"].iter().find_map(|path| ty.name.strip_prefix(path));
    TypeFact { name: inner.and_then(|inner| inner.split([',', '>']).next()).unwrap_or(ty.name), ..ty }
}

impl Lowering<'_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &'static str,
        call: Option<Rc<LibraryCall>>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let call = call.as_deref();
        if let Some(result) = self.on_numbers(name, &arguments)? {
            return Ok(result);
        }
        if let Some(result) = self.on_values(name, &arguments)? {
            return Ok(result);
        }
        match call.map(|call| self.on_types(name, call, &arguments)).transpose()?.flatten() {
            Some(result) => Ok(result),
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
            ("into_iter", [_]) => self.iterator_of(arguments[0].clone())?,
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
            _ => return Ok(None),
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
        let result = self.call_impl(owner, method, &this, None, arguments)?;
        Ok(Value::library(OPTION, result.is_some().into(), Vec::from_iter(result)))
    }

    /// The intrinsics that need the types at the user's call.
    fn on_types(&mut self, name: &str, call: &LibraryCall, arguments: &[Value]) -> Flow<Option<Value>> {
        let zero = |ty: TypeFact| match (ty.primitive(), crate::facts::vector_type(ty.name)) {
            (Some(primitive), _) => Some((primitive, 1)),
            (_, vector) => vector,
        };
        Ok(Some(match (name, &call.given, arguments) {
            ("given_count", Given::Count(count), []) => Value::usize(index(*count)),
            ("given_is_number", Given::Type(ty), []) => Value::bool(truth(zero(*ty).is_some())),
            ("given_is_option", Given::Type(ty), []) => Value::bool(truth(ty.name.starts_with("core::option::"))),
            ("given_has_number", Given::Type(ty), []) => Value::bool(truth(zero(payload(*ty)).is_some())),
            ("given_zero", Given::Type(ty), []) if let Some((primitive, lanes)) = zero(payload(*ty)) => {
                let zero = Number::constant(primitive, 0);
                if lanes == 1 { zero } else { self.vector(primitive, vec![zero.operand; lanes.into()]) }.into()
            }
            ("given_default", Given::Default(ty, value), []) => {
                match (self.call_static("Default", "default", *ty, None, Vec::new())?, value) {
                    (Some(own), _) => own,
                    (None, Ok(datum)) => self.constant(datum)?,
                    (None, Err(reason)) => return self.refuse(reason),
                }
            }
            ("given_sum" | "given_product", Given::Type(ty), [items]) => {
                let (owner, method) = if name == "given_sum" { ("Sum", "sum") } else { ("Product", "product") };
                let found = self.call_static(owner, method, *ty, None, vec![items.clone()])?;
                found.map_or_else(|| self.refuse_missing_impl(owner, ty.name), Ok)?
            }
            ("into" | "from", Given::Type(target), [value]) => self.convert_into(value.clone(), *target)?,
            ("try_into" | "try_from", Given::Type(target), [value]) => self.try_convert(value, *target)?,
            _ => return Ok(None),
        }))
    }

    fn try_convert(&mut self, value: &Value, target: TypeFact) -> Flow<Value> {
        let place = Place::of(value.clone());
        if let Some(result) = self.call_static("TryFrom", "try_from", target, Some(&place), vec![value.clone()])? {
            return Ok(result);
        }
        let (depth, name) = target.peeled();
        let len = type_arguments(name, '[', ';').and_then(|parts| parts.get(1)?.parse().ok());
        match (value, target.primitive(), len) {
            (Value::Number(number), Some(primitive), _)
                if Type::from(number.scalar()) == number.ty() && number.scalar().is_integer() =>
            {
                let name = if primitive == Primitive::Char { "try_char" } else { "try_integer" };
                self.call_library("free", name, vec![value.clone(), Number::constant(primitive, 0).into()])
            }
            (Value::Ref(_), _, Some(len)) => self.call_library(
                "Slice",
                "try_array",
                vec![value.clone(), Value::usize(index(len)), Value::bool(truth(depth == 0))],
            ),
            _ => Ok(Value::library(RESULT, 0, [self.convert_into(value.clone(), target)?])),
        }
    }
}
