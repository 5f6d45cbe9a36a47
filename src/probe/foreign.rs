//! Other crates' structs whose twins a user declares. They cannot implement `Adt`, so the registry has them.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use oxcl_codegen::lower::facts::{AdtType, Fact, Registry, TypeFact};
use oxcl_types::layout::{AdtLayout, Definition, Field, Form, Layout, Tag};
use oxcl_types::{Adt, DeviceType};

use super::slot::adt_type;

/// A type that a struct literal may build. `Twin` is its declared twin, or `()` if it is marked.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    note = "mark its declaration with `#[device]`; if it is not yours, declare its twin with `#[device(twin_of = ..)]`"
)]
pub trait Buildable<Twin>: Sized {
    /// The fact of such a literal.
    fn fact(registry: &Registry) -> Fact {
        declared::<Self>(registry)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Adt> Buildable<()> for T {
    fn fact(_: &Registry) -> Fact {
        adt_type::<T>().map_or_else(Fact::Refused, |ty| Fact::Adt(ty, None))
    }
}

/// The fact of a literal of a struct that is not marked.
pub(super) fn declared<T>(registry: &Registry) -> Fact {
    match registry.layouts.get(&typeid::of::<T>()).map(|layout| (layout, &layout.form)) {
        Some((layout, Form::Adt(adt))) => {
            Fact::Adt(AdtType { definition: adt.definition, ty: Some(TypeFact::of(layout)) }, Some(0))
        }
        _ => Fact::Refused(format!("`{}` must be marked `#[device]`, or have its twin declared", type_name::<T>())),
    }
}

/// The layout of a struct that has no `Adt`.
pub fn foreign_layout<T>(definition: &'static Definition, fields: Vec<Field>) -> Layout {
    Layout::of::<T>(Form::Adt(Arc::new(AdtLayout { definition, variants: vec![fields], tag: Tag::None })))
}

/// Enters a struct by way of its twin, with its constructor if it is a tuple struct.
pub fn enter_foreign<Twin: DeviceType, Real>(registry: &mut Registry, constructor: Option<TypeId>) {
    registry.learn(&Twin::layout());
    let fact = declared::<Real>(registry);
    registry.functions.extend(constructor.map(|constructor| (constructor, fact)));
}
