//! The `*` and `&` that Rust adds by itself, as often as rustc says, and users' impls of `Deref`.

use std::any::TypeId;

use super::facts::{Adjustment, Fact};
use super::model::{Kind, Opaque, Place, Value};
use super::{Flow, Lowering};
use crate::syntax::FactId;

impl Lowering<'_> {
    /// `*place`
    pub(super) fn deref(&mut self, place: &Place, mutable: bool) -> Flow<Place> {
        let Some(ty) = self.user_type(place) else { return self.follow(place) };
        let (name, method) = if mutable { ("DerefMut", "deref_mut") } else { ("Deref", "deref") };
        let arguments = vec![self.borrow(place)?];
        match self.call_impl((name, ty, TypeId::of::<()>()), method, arguments)? {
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

    /// Coerces an operator's right operand to a reference to `pointee`.
    pub(super) fn coerce_operand(&mut self, operand: Value, pointee: Option<TypeId>) -> Flow<Value> {
        let Value::Ref(mut place) = operand else { return Ok(operand) };
        loop {
            let has_target = match self.kind(&place) {
                Kind::Ref => true,
                Kind::Opaque(opaque) => matches!(*opaque, Opaque::Local(_)),
                _ => self.user_type(&place).is_some_and(|own| Some(own) != pointee),
            };
            if !has_target {
                return if self.is_text(&place) { self.read(&place, true) } else { self.borrow(&place) };
            }
            place = self.deref(&place, false)?;
        }
    }
}
