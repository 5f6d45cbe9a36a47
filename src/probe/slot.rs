//! A place for rustc to write a type.

use std::marker::PhantomData;

use oxcl_codegen::lower::facts::{AdtType, Fact, Iterable, Registry, TypeFact};
use oxcl_types::{Adt, DeviceType};

use super::foreign::Buildable;

/// Holds nothing but a type.
pub struct Slot<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

/// A slot whose type is still to be inferred.
pub const fn slot<T: ?Sized>() -> Slot<T> {
    Slot(PhantomData)
}

/// Sixteen slots, which [`rack`] makes.
pub trait Rack: Copy {
    /// The only value.
    const EMPTY: Self;
}

/// Slots that cost rustc one unknown type until a probe names their tuple.
pub fn rack<R: Rack>() -> R {
    R::EMPTY
}

macro_rules! racks {
    ($($held:ident)*) => {
        impl<$($held: ?Sized),*> Rack for ($(Slot<$held>,)*) {
            const EMPTY: Self = ($(slot::<$held>(),)*);
        }
    };
}

racks!(A B C D E F G H I J K L M N O P);

/// The slot of a value's type.
pub fn slot_of<T: ?Sized>(_: &T) -> Slot<T> {
    slot()
}

/// The body of whatever only dead code calls.
pub fn never() -> ! {
    unreachable!("a probe is never run")
}

/// The one value of a closure that the macros wrote.
pub(super) fn conjure<F>() -> F {
    assert!(size_of::<F>() == 0, "a constant in a kernel cannot use a variable");
    // SAFETY: it has no bytes. It is a closure that captures nothing but slots, and so has no invariant.
    unsafe { std::mem::zeroed() }
}

/// The identity and name of `T`.
pub fn type_fact<T: ?Sized>() -> TypeFact {
    TypeFact { id: typeid::of::<T>(), name: std::any::type_name::<T>() }
}

pub(super) fn adt_type<T: Adt>() -> Result<AdtType, String> {
    if T::HAS_DESTRUCTOR {
        return Err(has_destructor(T::DEFINITION.name));
    }
    Ok(AdtType { definition: T::DEFINITION, ty: Some(type_fact::<T>()) })
}

fn has_destructor(name: &str) -> String {
    format!("`{name}` has a destructor, which a device does not run; call a method where it would be dropped")
}

/// The fact of a struct literal.
pub fn adt<T: Buildable<Twin>, Twin>(_: Slot<T>, registry: &Registry) -> Fact {
    T::fact(registry)
}

impl<T: ?Sized> Slot<T> {
    /// Takes the type of a place.
    pub fn by(self, place: &T) -> &T {
        place
    }

    /// A place of the type.
    pub fn place<'a>(self) -> &'a T {
        never()
    }

    /// The type, as a fact.
    #[inline(never)]
    pub fn ty(self) -> Fact {
        Fact::Type(type_fact::<T>())
    }
}

impl<T> Slot<T> {
    /// Takes the type of a value.
    pub fn is(self, value: T) -> T {
        value
    }

    /// A value of the type.
    pub fn get(self) -> T {
        never()
    }
}

impl<T: ?Sized> Slot<&T> {
    /// The slot of what it points to.
    pub fn referent(self) -> Slot<T> {
        slot()
    }
}

impl<T: ?Sized> Slot<&mut T> {
    /// The slot of what it points to.
    pub fn referent(self) -> Slot<T> {
        slot()
    }
}

impl<T: IntoIterator> Slot<T> {
    /// The type that a `for` iterates over, as a fact.
    #[inline(never)]
    pub fn iterable(self) -> Fact {
        Fact::Iterable(iterable::<T>())
    }
}

pub(super) fn iterable<T: IntoIterator>() -> Iterable {
    Iterable { ty: type_fact::<T>(), is_iterator: typeid::of::<T>() == typeid::of::<T::IntoIter>() }
}

impl<T, const N: usize> Slot<[T; N]> {
    /// The array's length, as a fact.
    pub fn count(self) -> Fact {
        Fact::Count(N)
    }
}

impl<T: DeviceType> Slot<T> {
    /// Enters the layout, for generic code that has a constant or a default of this type.
    #[inline(never)]
    pub fn learn(self, registry: &mut Registry) {
        if !registry.layouts.contains_key(&typeid::of::<T>()) {
            registry.learn(&T::layout());
        }
    }
}

#[expect(drop_bounds, reason = "a field such as a `Local` may need a drop on the host alone")]
impl<T: Drop> Slot<T> {
    /// The type has an impl of `Drop`.
    pub const IMPLEMENTS_DROP: bool = true;
}

impl<T: Copy> Slot<T> {
    /// The type is `Copy`.
    pub const IS_COPY: bool = true;
}

/// What a slot does when its type lacks the trait that the method of the same name asks for.
pub trait NoOffer: Sized {
    /// It has no impl of `Drop`.
    const IMPLEMENTS_DROP: bool = false;

    /// It is not known to be `Copy`.
    const IS_COPY: bool = false;

    /// No impl is known.
    fn offer(self, _: &mut Registry) {}

    /// No layout is known.
    fn learn(self, _: &mut Registry) {}

    /// It is no reference, and stands for itself.
    fn referent(self) -> Self {
        self
    }

    /// It is no reference.
    fn pointee(self) -> Option<std::any::TypeId> {
        None
    }

    /// The callee's needs cannot be met here.
    fn offer_needs(self, _: &mut Registry) {}

    /// The callee's result has no impl of `Iterator` to enter.
    fn offer_result(self, _: &mut Registry) {}

    /// There is no value of each variant to try.
    fn variant(self) -> Fact {
        Fact::Flag(false)
    }

    /// The callee needs no impl that could be reversed.
    fn reversed<Reverse>(self, _: Reverse) -> Slot<()> {
        slot()
    }

    /// The callee needs no impl.
    fn first_need(self) -> Slot<()> {
        slot()
    }

    /// rustc does not see two primitives.
    fn are_primitives(self) -> Fact {
        Fact::Flag(false)
    }
}

impl<T: ?Sized> NoOffer for Slot<T> {}
