//! What the probes have learnt so far that belongs to no one function. All of it is found by the ids of types.

use std::any::TypeId;
use std::rc::Rc;

use oxcl_types::layout::{Form, Layout};
use rustc_hash::FxHashMap;

use super::{Fact, Need, TypeFact};

/// The name of one of std's traits, `Self`, and the trait's parameter or `()`.
pub type ImplKey = (&'static str, TypeId, TypeId);

/// An impl of one of std's traits.
#[derive(Clone, Debug)]
pub enum Impl {
    /// One that is marked `#[device]`.
    Marked {
        /// Its methods, each a [`Fact::Call`].
        methods: Rc<[(&'static str, Fact)]>,
        /// What the trait's parameter refers to, if it is a reference.
        pointee: Option<TypeId>,
    },
    /// std's comparison of two references, which is that of these types behind them.
    Behind(TypeId, TypeId),
    /// std's `From<T> for Option<T>`.
    Some,
    /// std's `Default for Option<T>`.
    None,
    /// std's conversion of a slice to an array of this length, or with `false` to a reference to one.
    ToArray(usize, bool),
    /// std's sum or product of `Option`s, or with `false` of `Result`s, and that of what they hold.
    Wrapped(bool, Need),
}

/// An inherent method that has no twin, and has the name of a trait's method.
#[derive(Clone, Copy, Debug)]
pub struct UnmarkedMethod {
    /// The type that has it.
    pub owner: TypeId,
    /// Its name.
    pub name: &'static str,
    /// The name of the trait.
    pub hidden_trait: &'static str,
}

/// Impls, layouts and functions.
#[derive(Default)]
pub struct Registry {
    /// Impls of std's traits.
    pub impls: FxHashMap<ImplKey, Impl>,
    /// Layouts, for types that are generic where they are used.
    pub layouts: FxHashMap<TypeId, Layout>,
    /// The call of each `#[device]` function without generics, by the type of the function.
    pub functions: FxHashMap<TypeId, Fact>,
    /// Methods that rustc picks where a probe finds only a trait's twin.
    pub unmarked: Vec<UnmarkedMethod>,
}

impl Registry {
    /// Remembers a layout and those of its parts.
    pub fn learn(&mut self, layout: &Layout) {
        if self.layouts.insert(layout.id, layout.clone()).is_some() {
            return;
        }
        match &layout.form {
            Form::Primitive(_) | Form::Vector(..) => {}
            Form::Array(element, _) => self.learn(element),
            Form::Tuple(fields) => fields.iter().for_each(|field| self.learn(&field.layout)),
            Form::Adt(adt) => adt.variants.iter().flatten().for_each(|field| self.learn(&field.layout)),
        }
    }

    /// What a type is made of, if its layout is known.
    pub(crate) fn form(&self, ty: TypeFact) -> Option<&Form> {
        self.layouts.get(&ty.id).map(|layout| &layout.form)
    }
}
