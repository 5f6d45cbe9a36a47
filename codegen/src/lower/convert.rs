//! `From` and `TryFrom`: the user's impls, and those of std that lowering has built in.

use oxcl_types::adt::{OPTION, RESULT};
use oxcl_types::layout::{Form, Primitive};

use super::facts::{Impl, TypeFact};
use super::model::{Kind, Place, Value};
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
        self.convert_by(value, source, target, Self::convert_foreign)
    }

    /// The same, where `last_resort` has any conversion that is neither the user's nor one of the commonest.
    fn convert_by(
        &mut self,
        value: Value,
        source: TypeFact,
        target: TypeFact,
        last_resort: fn(&mut Self, &Value, TypeFact) -> Flow<Option<Value>>,
    ) -> Flow<Value> {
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
            _ if let Some(converted) = last_resort(self, &value, target)? => Ok(converted),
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
        let place = Place::of(value.clone());
        let from_integer = matches!(value, Value::Number(number) if number.lanes == 1 && number.scalar().is_integer())
            || self.wide_at(&place).is_some();
        let sample = self.sample_of(target)?.filter(|sample| self.is_scalar(&Place::of(sample.clone())));
        match (value, sample, array) {
            (_, Some(sample), _)
                if from_integer && !matches!(target.primitive(), Some(Primitive::F32 | Primitive::F64)) =>
            {
                let name = match target.primitive() {
                    Some(Primitive::Char) => "try_char",
                    Some(Primitive::Bool) => "try_bool",
                    _ => "try_integer",
                };
                self.call_library("free", name, vec![value.clone(), sample])
            }
            _ if !self.involves_user_type(&[&place])?
                && let Some(result) = self.make_foreign(target, "try_from_value", value)? =>
            {
                Ok(result)
            }
            (Value::Ref(slice), _, Some((len, by_value))) if matches!(self.kind(slice), Kind::Sequence) => {
                let arguments = vec![value.clone(), Value::usize(index(len)), Value::bool(truth(by_value))];
                self.call_library("Slice", "try_array", arguments)
            }
            // The library's other conversions cannot tell whether they stand for one that may fail.
            _ => Ok(Value::library(RESULT, 0, [self.convert_by(value.clone(), source, target, |_, _, _| Ok(None))?])),
        }
    }
}
