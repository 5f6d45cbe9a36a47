//! A place for rustc to write a type.

use std::marker::PhantomData;

use oxcl_codegen::facts::{AdtType, Book, Fact, TypeFact};
use oxcl_types::{Adt, DeviceType};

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
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a constant in a kernel cannot use a variable") };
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
pub fn adt<T: Adt>(_: Slot<T>) -> Fact {
    adt_type::<T>().map_or_else(Fact::Refused, |ty| Fact::Adt(ty, None))
}

impl<T: ?Sized> Slot<T> {
    /// Takes the type of a place.
    pub fn by(self, place: &T) -> &T {
        place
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

impl<T, const N: usize> Slot<[T; N]> {
    /// The array's length, as a fact.
    pub fn count(self) -> Fact {
        Fact::Count(N)
    }
}

impl<T: DeviceType> Slot<T> {
    /// Enters the layout, for generic code that has a constant or a default of this type.
    #[inline(never)]
    pub fn learn(self, book: &mut Book) {
        if !book.layouts.contains_key(&typeid::of::<T>()) {
            book.learn(&T::layout());
        }
    }
}

#[expect(drop_bounds, reason = "a field such as a `Local` may need a drop on the host alone")]
impl<T: Drop> Slot<T> {
    /// The type has an impl of `Drop`.
    pub const IMPLEMENTS_DROP: bool = true;
}

impl<T: Adt> Slot<T> {
    /// The struct or enum.
    pub fn maybe_adt(self) -> Result<AdtType, String> {
        adt_type::<T>()
    }
}

/// What a slot does when its type lacks the trait that the method of the same name asks for.
pub trait NoOffer: Sized {
    /// The type in the slot.
    type Held: ?Sized;

    /// It has no impl of `Drop`.
    const IMPLEMENTS_DROP: bool = false;

    /// No impl is known.
    fn offer(self, _: &mut Book) {}

    /// No layout is known.
    fn learn(self, _: &mut Book) {}

    /// It is no `#[device]` type.
    fn maybe_adt(self) -> Result<AdtType, String> {
        Err(unmarked_type(std::any::type_name::<Self::Held>()))
    }

    /// rustc does not see two primitives.
    fn are_primitives(self) -> Fact {
        Fact::Flag(false)
    }
}

impl<T: ?Sized> NoOffer for Slot<T> {
    type Held = T;
}

fn unmarked_type(name: &str) -> String {
    format!("`{name}` cannot be used in a kernel; mark its declaration with `#[device]`")
}
