//! Finds the user's impls of std's traits, by the ids of their types.
//!
//! In the user's code those ids are rustc's. The library has only values, which tell them for numbers and for the user's
//! own types. An impl on anything else is out of its reach, unless the twin asks for it with `#[needs]`.

use std::any::TypeId;

use super::facts::{Fact, Impl, ImplKey, Operands};
use super::model::{Callable, Kind, Place, Value};
use super::wide::Wide;
use super::{Flow, Lowering};
use crate::syntax::OperandsFact;

/// The key of the impl of a trait without a parameter.
pub(super) fn own_impl(name: &'static str, this: TypeId) -> ImplKey {
    (name, this, TypeId::of::<()>())
}

impl Lowering<'_> {
    /// A short name for the type there, for messages.
    pub(super) fn describe(&self, place: &Place) -> String {
        match self.kind(place) {
            Kind::Number(primitive, 1) => primitive.name().to_owned(),
            Kind::Number(primitive, lanes) => format!("vector of {lanes} {}", primitive.name()),
            Kind::Adt(ty) => ty.definition.name.to_owned(),
            Kind::Tuple(_) => "tuple".to_owned(),
            Kind::Sequence => "array".to_owned(),
            Kind::Ref => "reference".to_owned(),
            _ => "this value".to_owned(),
        }
    }

    pub(super) fn refuse_missing_impl<T>(&self, name: &str, ty: &str) -> Flow<T> {
        self.refuse(format!(
            "no `#[device]` impl of `{name}` for `{ty}` is known here; mark the impl with `#[device]`, put `#[device]` above \
             any `#[derive]`, and where the impl is generic, name the trait in the bounds of each generic helper that needs it"
        ))
    }

    pub(super) fn operand_types(&mut self, fact: OperandsFact) -> Flow<Option<Operands>> {
        match fact.map(|fact| self.fact(fact)).transpose()? {
            Some(Fact::Operands(operands)) => Ok(Some(operands)),
            Some(_) => self.refuse_other_version(),
            None => Ok(None),
        }
    }

    /// The type of the value there, if it is the user's.
    pub(super) fn user_type(&self, place: &Place) -> Option<TypeId> {
        match self.kind(place) {
            Kind::Adt(ty) if ty.library_name().is_none() => ty.ty.map(|ty| ty.id),
            _ => None,
        }
    }

    /// The type of the value there, where the value tells it.
    pub(super) fn type_at(&self, place: &Place) -> Option<TypeId> {
        match self.kind(place) {
            Kind::Number(primitive, 1) => Some(primitive.layout().id),
            _ => self.wide_at(place).map(Wide::id).or_else(|| self.user_type(place)),
        }
    }

    /// Whether one of these is the user's type or a reference to one. By the orphan rule, only then can the user have an
    /// impl of one of std's traits for them.
    pub(super) fn involves_user_type(&mut self, places: &[&Place]) -> Flow<bool> {
        places.iter().try_fold(false, |found, place| {
            let (inner, _) = self.innermost(place)?;
            Ok(found || self.user_type(&inner).is_some())
        })
    }

    /// A method that the user's impl has.
    pub(super) fn find_impl(&mut self, key: ImplKey, method: &'static str) -> Flow<Option<Callable>> {
        let Some(Impl::Marked { methods, .. }) = self.registry.impls.get(&key).cloned() else { return Ok(None) };
        methods.iter().find(|(known, _)| *known == method).map(|(_, fact)| self.linked(method, fact)).transpose()
    }

    /// Calls a method of the user's impl, if it has one.
    pub(super) fn call_impl(
        &mut self,
        key: ImplKey,
        method: &'static str,
        arguments: Vec<Value>,
    ) -> Flow<Option<Value>> {
        self.find_impl(key, method)?.map(|found| self.call(&found, arguments)).transpose()
    }

    /// The right operand as the user's impl of `name` takes it.
    pub(super) fn right_operand(&mut self, name: &'static str, types: Option<Operands>, operand: Value) -> Flow<Value> {
        let Some(types) = types.filter(|types| types.coerces) else { return Ok(operand) };
        match self.registry.impls.get(&(name, types.left.id, types.right.id)) {
            Some(&Impl::Marked { pointee, .. }) => self.coerce_operand(operand, pointee),
            _ => Ok(operand),
        }
    }

    /// The key of the impl behind an operator on these places.
    pub(super) fn operator_impl(
        &self,
        name: &'static str,
        types: Option<Operands>,
        left: &Place,
        right: Option<&Place>,
    ) -> Option<ImplKey> {
        match types {
            Some(types) => Some((name, types.left.id, types.right.id)),
            None => {
                Some((name, self.type_at(left)?, right.map_or(Some(TypeId::of::<()>()), |right| self.type_at(right))?))
            }
        }
    }
}
