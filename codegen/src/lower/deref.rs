//! The `*` and `&` that Rust adds by itself, as often as rustc says, and users' impls of `Deref`.

use std::any::TypeId;

use super::facts::{Adjustment, Fact};
use super::impls::own_impl;
use super::model::{Kind, Opaque, Place, Value};
use super::{Flow, Lowering};
use crate::syntax::FactId;

impl Lowering<'_> {
    /// `*place`
    pub(super) fn deref(&mut self, place: &Place, mutable: bool) -> Flow<Place> {
        // A view stands for the `ArrayRef` behind it too.
        if matches!(self.kind(place), Kind::Adt(ty) if ty.is_view()) {
            return Ok(place.clone());
        }
        let Some(ty) = self.user_type(place) else { return self.follow(place) };
        let (name, method) = if mutable { ("DerefMut", "deref_mut") } else { ("Deref", "deref") };
        let arguments = vec![self.borrow(place)?];
        match self.call_impl(own_impl(name, ty), method, arguments)? {
            Some(reference) => self.follow(&Place::of(reference)),
            None => self.refuse_missing_impl(name, &self.describe(place)),
        }
    }

    pub(super) fn deref_times(&mut self, place: &Place, derefs: usize, mutable: bool) -> Flow<Place> {
        (0..derefs).try_fold(place.clone(), |outer, _| self.deref(&outer, mutable))
    }

    pub(super) fn adjustment(&mut self, fact: FactId) -> Flow<Adjustment> {
        if let Fact::Adjust(adjustment) = self.fact(fact)? { Ok(adjustment) } else { self.refuse_other_version() }
    }

    /// What Rust makes of the place.
    pub(super) fn adjust(&mut self, place: &Place, Adjustment { derefs, borrow }: Adjustment) -> Flow<Value> {
        let (mut place, mut is_string) = (place.clone(), false);
        for _ in 0..derefs {
            is_string = self.is_text(&place);
            place = self.deref(&place, borrow == Some(true))?;
        }
        if borrow.is_none() || is_string { self.read(&place, true) } else { self.borrow(&place) }
    }

    /// A value at a coercion site. Without the fact, it must be one that no coercion could change.
    pub(super) fn coerce(&mut self, value: Value, fact: Option<FactId>) -> Flow<Value> {
        match (fact.map(|fact| self.adjustment(fact)).transpose()?, &value) {
            (Some(adjustment @ Adjustment { derefs: 2.., .. }), _) => self.adjust(&Place::of(value), adjustment),
            (None, Value::Ref(target)) if self.has_deref(target) => self
                .refuse("an operator or a range has a reference here that Rust may coerce; write `&*` in front of it"),
            // A reborrow changes nothing.
            _ => Ok(value),
        }
    }

    fn has_deref(&self, place: &Place) -> bool {
        match self.kind(place) {
            Kind::Ref => true,
            Kind::Opaque(opaque) => matches!(*opaque, Opaque::Local(_)),
            _ => self.user_type(place).is_some_and(|own| self.registry.impls.contains_key(&own_impl("Deref", own))),
        }
    }

    /// Coerces an operator's right operand to a reference to `pointee`.
    pub(super) fn coerce_operand(&mut self, operand: Value, pointee: Option<TypeId>) -> Flow<Value> {
        let Value::Ref(mut place) = operand else { return Ok(operand) };
        while self.user_type(&place).map_or_else(|| self.has_deref(&place), |own| Some(own) != pointee) {
            place = self.deref(&place, false)?;
        }
        if self.is_text(&place) { self.read(&place, true) } else { self.borrow(&place) }
    }
}
