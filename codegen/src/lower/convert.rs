//! `From` and `TryFrom`: the user's impls, and those of std that lowering has built in.

use oxcl_types::adt::{OPTION, RESULT};
use oxcl_types::layout::{Form, Primitive};

use super::facts::{Impl, TypeFact};
use super::model::{Kind, Number, Place, Value};
use super::value::{index, truth};
use super::{Flow, Lowering};

impl Lowering<'_> {
    /// The `T` of an `Option<T>`, if the registry has its layout.
    fn payload(&self, option: TypeFact) -> Option<TypeFact> {
        let Form::Adt(adt) = self.registry.form(option)? else { return None };
        let is_option = adt.definition.marked().is_none() && adt.definition.name == OPTION.name;
        is_option.then(|| TypeFact::of(&adt.variants[1][0].layout))
    }

    /// `<target as From<source>>::from(value)`
    pub(super) fn convert_into(&mut self, value: Value, source: TypeFact, target: TypeFact) -> Flow<Value> {
        if source.id == target.id {
            return Ok(value);
        }
        let (from, place) = (("From", target.id, source.id), Place::of(value.clone()));
        for (key, method) in [(from, "from"), (("Into", source.id, target.id), "into")] {
            if let Some(converted) = self.call_impl(key, method, vec![value.clone()])? {
                return Ok(converted);
            }
        }
        let wraps = self.payload(target).is_some_and(|payload| payload.id == source.id);
        if wraps || matches!(self.registry.impls.get(&from), Some(Impl::Some)) {
            return Ok(Value::library(OPTION, 1, [value]));
        }
        let is_array = matches!(self.registry.form(target), Some(Form::Array(..)));
        match (self.kind(&place), target.lanes()) {
            (Kind::Number(Primitive::Bool, 1), Some((primitive, 1))) => {
                let bit = self.cast(value, Primitive::U8)?;
                self.cast(bit.into(), primitive).map(Value::Number)
            }
            (Kind::Number(_, 1), Some((primitive, 1))) => self.cast(value, primitive).map(Value::Number),
            (Kind::Number(_, 2..), None) if is_array => self.call_library("Vector", "to_array", vec![value]),
            (Kind::Sequence, Some((_, 2..))) => self.call_library("Vector", "from_array", vec![value]),
            _ => self.refuse_missing_impl(&format!("From<{}>", source.name), target.name),
        }
    }

    /// `<target as TryFrom<source>>::try_from(value)`
    pub(super) fn try_convert(&mut self, value: &Value, source: TypeFact, target: TypeFact) -> Flow<Value> {
        let from = ("TryFrom", target.id, source.id);
        for (key, method) in [(from, "try_from"), (("TryInto", source.id, target.id), "try_into")] {
            if let Some(result) = self.call_impl(key, method, vec![value.clone()])? {
                return Ok(result);
            }
        }
        let array = match (self.registry.impls.get(&from), self.registry.form(target)) {
            (Some(&Impl::ToArray(len, by_value)), _) => Some((len, by_value)),
            (_, Some(&Form::Array(_, len))) => Some((len, true)),
            _ => None,
        };
        match (value, target.primitive(), array) {
            (Value::Number(number), Some(primitive), _)
                if number.lanes == 1
                    && number.scalar().is_integer()
                    && !matches!(primitive, Primitive::F32 | Primitive::F64) =>
            {
                let name = match primitive {
                    Primitive::Char => "try_char",
                    Primitive::Bool => "try_bool",
                    _ => "try_integer",
                };
                self.call_library("free", name, vec![value.clone(), Number::constant(primitive, 0).into()])
            }
            (Value::Ref(slice), _, Some((len, by_value))) if matches!(self.kind(slice), Kind::Sequence) => {
                let arguments = vec![value.clone(), Value::usize(index(len)), Value::bool(truth(by_value))];
                self.call_library("Slice", "try_array", arguments)
            }
            _ => Ok(Value::library(RESULT, 0, [self.convert_into(value.clone(), source, target)?])),
        }
    }
}
