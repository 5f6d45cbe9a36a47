//! What the names in a pattern or a struct literal mean: a variable, a constant, or which variant.
//!
//! A slot cannot stand inside a pattern. So the probe matches the scrutinee again, binding only the part in question, and
//! ties that part's type to the name's, which gives a generic variant such as `None` its arguments.

use std::marker::PhantomData;

use oxcl_codegen::lower::facts::{Fact, Registry};
use oxcl_types::adt::type_of;
use oxcl_types::{Adt, DeviceType};

use super::free::Signature;
use super::slot::{Slot, adt_type, conjure, never};

/// `Self` is `T` behind `Depth` references, through which a pattern looks.
pub trait Behind<T, Depth> {}

impl<T> Behind<T, ()> for T {}
impl<T, Depth, Inner: Behind<T, Depth>> Behind<T, (Depth,)> for &Inner {}
impl<T, Depth, Inner: Behind<T, Depth>> Behind<T, (Depth,)> for &mut Inner {}

/// Says that a name which gives a `T` is matched against `part`.
pub fn matched<T, Depth>(_part: impl Behind<T, Depth>, _: &T) {}

/// A scrutinee, with the questions about its patterns asked after it.
pub fn asked<T: ?Sized>(scrutinee: &T, _: ()) -> &T {
    scrutinee
}

/// A function that looks like a constructor, and the type that it gives.
pub struct Built<Function, T>(PhantomData<(Function, T)>);

impl<Function, T> Slot<Built<Function, T>> {
    /// Takes both types from the function, which has as many parameters as the tuple `Arguments`.
    pub fn constructor<Arguments>(self, function: Function) -> Function
    where
        Function: Signature<Arguments, Output = T>,
    {
        function
    }

    /// The slot of what is built.
    pub fn built(self) -> Slot<T> {
        super::slot::slot()
    }
}

impl<Function, T: Adt> Slot<Built<Function, T>> {
    /// The variant that the function builds, or else its call.
    #[inline(never)]
    pub fn construction(self, registry: &Registry) -> Fact {
        let function = Some(typeid::of::<Function>());
        match T::constructors().iter().position(|known| *known == function) {
            Some(variant) => adt_type::<T>().map_or_else(Fact::Refused, |ty| Fact::Adt(ty, Some(variant))),
            None => function_call::<Function>(registry),
        }
    }
}

/// The call of a function that is known only by its type.
pub(super) fn function_call<Function>(registry: &Registry) -> Fact {
    registry.functions.get(&typeid::of::<Function>()).cloned().unwrap_or_else(|| {
        Fact::Refused(format!(
            "`{}` cannot be called on a device; mark it `#[device]`, and if it is generic, give it a name in lower case \
             that no variable here has",
            std::any::type_name::<Function>()
        ))
    })
}

/// What a function that gives no `#[device]` type is.
pub trait NoConstructor<Function>: Sized {
    /// Its call.
    fn construction(self, registry: &Registry) -> Fact {
        function_call::<Function>(registry)
    }
}

impl<Function, T> NoConstructor<Function> for Slot<Built<Function, T>> {}

/// A closure that tells whether a `T` is the variant that a path with braces names.
pub struct Tested<Test, T>(PhantomData<(Test, T)>);

impl<Test, T> Slot<Tested<Test, T>> {
    /// Takes the closure, and gives a value of the type that it tests.
    pub fn test<'a>(self, _: Test) -> &'a T
    where
        Test: Fn(&T) -> bool,
    {
        never()
    }
}

impl<Test: Fn(&T) -> bool, T: Adt + DeviceType> Slot<Tested<Test, T>> {
    /// The variant, found by trying a value of each.
    #[inline(never)]
    pub fn variant(self) -> Fact {
        let variant = T::variant_samples().iter().position(conjure::<Test>());
        adt_type::<T>().map_or_else(Fact::Refused, |ty| Fact::Adt(ty, variant))
    }
}

/// The id of a constructor function, for [`Adt::constructors`].
pub fn constructor_id<Function>(function: Function) -> Option<std::any::TypeId> {
    Some(type_of(&function))
}
