//! The `*` and `&` that Rust adds by itself, and users' impls of `Deref`.

use super::place::{Kind, Place};
use super::value::{Opaque, Value};
use super::{Flow, Lowering};
use crate::facts::{TypeFact, base_name};
use crate::ir::Block;

impl Lowering<'_> {
    /// What the user's `Deref` or `DerefMut` gives for the value there, if it has one.
    pub(super) fn deref_by_impl(&mut self, place: &Place, mutable: bool) -> Flow<Option<Place>> {
        for (name, method) in [("DerefMut", "deref_mut"), ("Deref", "deref")].into_iter().skip(usize::from(!mutable)) {
            let arguments = vec![self.borrow(place)?];
            if let Some(reference) = self.call_impl(name, method, place, None, arguments)? {
                return self.follow(&Place::of(reference)).map(Some);
            }
        }
        Ok(None)
    }

    /// As `deref_by_impl`, where rustc must have used one.
    pub(super) fn deref(&mut self, place: &Place, mutable: bool) -> Flow<Place> {
        self.deref_by_impl(place, mutable)?.map_or_else(|| self.refuse_missing_impl("Deref", &self.describe(place)), Ok)
    }

    /// Where a type and its target both have a field, privacy decides between them, and no probe can see that.
    pub(super) fn refuse_doubled_field(&mut self, place: &Place, name: &str) -> Flow<()> {
        if self.calls.iter().any(|call| call.name.starts_with("deref")) || name.parse::<usize>().is_ok() {
            return Ok(());
        }
        let target = self.within(&mut Block::new(), |this| this.deref_by_impl(place, false))?.flatten();
        match target.map(|target| self.kind(&target)) {
            Some(Kind::Adt(ty)) if !ty.definition.is_enum && ty.definition.variants[0].fields.contains(&name) => self
                .refuse(format!(
                    "both `{}` and its `Deref` target have a field `{name}`; rename one",
                    self.describe(place)
                )),
            _ => Ok(()),
        }
    }

    /// What Rust makes of a place, to get a `ty` behind `added` more references.
    pub(super) fn adjust(&mut self, place: &Place, ty: TypeFact, added: usize, mutable: bool) -> Flow<Value> {
        let (depth, name) = ty.peeled();
        let (mut target, held) = self.innermost(place)?;
        let wanted = depth + added;
        match self.kind(&target) {
            Kind::Opaque(opaque) if matches!(*opaque, Opaque::Local(_)) && name.starts_with('[') => {
                target = self.follow(&target)?;
                if wanted == 0 { self.read(&target, true) } else { self.borrow(&target) }
            }
            // A string is its own first reference.
            Kind::Adt(own) if own.is_text() && wanted <= 1 => self.read(&target, false),
            Kind::Adt(own)
                if own.library_name().is_none()
                    && own.ty.is_some_and(|own| base_name(own.name) != base_name(name))
                    && !name.starts_with("core::iter::") =>
            {
                let target = self.deref(&target, mutable)?;
                self.adjust(&target, ty, added, mutable)
            }
            _ if wanted > held => self.borrow(place),
            _ => {
                // Keep the references that are there, since a mutable one among them may be written through.
                target = (wanted..held).try_fold(place.clone(), |outer, _| self.follow(&outer))?;
                self.read(&target, true)
            }
        }
    }

    /// Drops the levels of reference that rustc dropped to make `value` a `ty`.
    pub(super) fn coerce(&mut self, value: Value, ty: TypeFact) -> Flow<Value> {
        if matches!(value, Value::Ref(_)) && ty.peeled().0 > 0 {
            self.adjust(&Place::of(value), ty, 0, ty.name.starts_with("&mut "))
        } else {
            Ok(value)
        }
    }
}
