//! Impls of std's traits, which cannot hold twins.
//!
//! One without generics enters every registry by a [`Registration`](super::Registration). A generic one is *offered* where
//! its types are known: at an operator, and at a call of a function whose bounds name the trait.

use std::marker::PhantomData;

use oxcl_codegen::lower::facts::{self, Fact, Impl, ImplKey, Registry};

use super::slot::{Slot, slot, type_fact};

/// A type that stands for one of std's traits.
pub trait TraitKey {
    /// The trait's name.
    const NAME: &'static str;
}

fn impl_key<This: ?Sized, Key: TraitKey, Other: ?Sized>() -> ImplKey {
    (Key::NAME, typeid::of::<This>(), typeid::of::<Other>())
}

/// A type for each trait.
#[allow(missing_docs)]
pub mod key {
    macro_rules! keys {
        ($($name:ident)*) => {$(
            pub struct $name;

            impl super::TraitKey for $name {
                const NAME: &'static str = stringify!($name);
            }
        )*};
    }

    keys!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut Deref DerefMut);
    keys!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
    keys!(PartialEq PartialOrd Ord Default Clone From Into TryFrom TryInto);
    keys!(Sum Product Iterator DoubleEndedIterator ExactSizeIterator IntoIterator);
}

/// `Self` has a `#[device]` impl of the trait `Key`, whose parameter is `Other`, or `()` if it has none.
pub trait Implements<Key, Other: ?Sized> {
    /// Enters the impl. There is nothing to enter for one that lowering has built in.
    fn enter(_: &mut Registry) {}
}

/// Enters a `#[device]` impl. `pointee` is what `Other` refers to.
pub fn enter_impl<This: ?Sized, Key: TraitKey, Other: ?Sized>(
    registry: &mut Registry,
    pointee: Option<std::any::TypeId>,
    methods: Vec<(&'static str, Fact)>,
) {
    registry.impls.insert(impl_key::<This, Key, Other>(), Impl::Marked { methods: methods.into(), pointee });
}

/// One of Rust's scalar types, or `()`.
pub trait Scalar {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Scalar for $ty {}
        impl<Key, Other: Scalar> Implements<Key, Other> for $ty {}
    )*};
}

scalars!(() bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

/// Declares impls of std's that lowering has built in, and must be told of: its values do not show these types.
macro_rules! built_in {
    ($(<$($generic:ident)* $(; $len:ident)?> $key:ident<$other:ty> for $this:ty => $entry:expr;)*) => {$(
        impl<$($generic),* $(, const $len: usize)?> Implements<key::$key, $other> for $this {
            fn enter(registry: &mut Registry) {
                registry.impls.insert(impl_key::<Self, key::$key, $other>(), $entry);
            }
        }
    )*};
}

built_in! {
    <T> From<T> for Option<T> => Impl::Some;
    <T> Default<()> for Option<T> => Impl::None;
    <T; N> TryFrom<&[T]> for [T; N] => Impl::ToArray(N, true);
    <T; N> TryFrom<&mut [T]> for [T; N] => Impl::ToArray(N, true);
    <T; N> TryFrom<&[T]> for &[T; N] => Impl::ToArray(N, false);
    <T; N> TryFrom<&mut [T]> for &mut [T; N] => Impl::ToArray(N, false);
    <T U> Sum<Option<U>> for Option<T> => Impl::Wrapped(true, need::<T, key::Sum, U>());
    <T U> Product<Option<U>> for Option<T> => Impl::Wrapped(true, need::<T, key::Product, U>());
    <T U E> Sum<Result<U, E>> for Result<T, E> => Impl::Wrapped(false, need::<T, key::Sum, U>());
    <T U E> Product<Result<U, E>> for Result<T, E> => Impl::Wrapped(false, need::<T, key::Product, U>());
}

/// std compares references by what is behind them.
macro_rules! through_references {
    ($($key:ident<$other:ty> for $this:ty;)*) => {$(
        impl<T: ?Sized + Implements<key::$key, U>, U: ?Sized> Implements<key::$key, $other> for $this {
            fn enter(registry: &mut Registry) {
                registry.impls.insert(impl_key::<Self, key::$key, $other>(), Impl::Behind(typeid::of::<T>(), typeid::of::<U>()));
                T::enter(registry);
            }
        }
    )*};
}

through_references! {
    PartialEq<&U> for &T;
    PartialEq<&mut U> for &T;
    PartialEq<&U> for &mut T;
    PartialEq<&mut U> for &mut T;
    PartialOrd<&U> for &T;
    PartialOrd<&mut U> for &mut T;
}

/// And `Option`s by what they hold.
macro_rules! through_options {
    ($($key:ident<$inner:ty, $outer:ty>;)*) => {$(
        impl<T: Implements<key::$key, $inner>> Implements<key::$key, $outer> for Option<T> {
            fn enter(registry: &mut Registry) {
                T::enter(registry);
            }
        }
    )*};
}

through_options!(PartialEq<T, Self>; PartialOrd<T, Self>; Ord<(), ()>;);

/// The impl of the trait `Key<Other>` for `This`.
pub struct Need<This: ?Sized, Key, Other: ?Sized>(Slot<This>, PhantomData<Key>, Slot<Other>);

fn need<This: ?Sized, Key: TraitKey, Other: ?Sized>() -> facts::Need {
    let (this, other) = (type_fact::<This>(), type_fact::<Other>());
    facts::Need { name: Key::NAME, this, other, is_homogeneous: [this.id, typeid::of::<&This>()].contains(&other.id) }
}

/// A list of needs: `()`, or a need and a list.
pub trait Needs {
    /// The first.
    fn first() -> Option<facts::Need> {
        None
    }
}

impl Needs for () {}

impl<This: ?Sized, Key: TraitKey, Other: ?Sized, Rest> Needs for (Need<This, Key, Other>, Rest) {
    fn first() -> Option<facts::Need> {
        Some(need::<This, Key, Other>())
    }
}

impl<This: ?Sized, Key, Other: ?Sized, Rest> Slot<(Need<This, Key, Other>, Rest)> {
    /// The first need with its types exchanged, for the trait `Reverse`.
    pub fn reversed<Reverse>(self, _: Reverse) -> OneNeed<Other, Reverse, This> {
        slot()
    }

    /// The `Self` of the first need.
    pub fn first_need(self) -> Slot<This> {
        slot()
    }
}

/// A list of needs that can all be met.
pub trait Offer {
    /// Enters each impl.
    fn enter_all(registry: &mut Registry);
}

impl Offer for () {
    fn enter_all(_: &mut Registry) {}
}

impl<This: ?Sized + Implements<Key, Other>, Key, Other: ?Sized, Rest: Offer> Offer for (Need<This, Key, Other>, Rest) {
    fn enter_all(registry: &mut Registry) {
        This::enter(registry);
        Rest::enter_all(registry);
    }
}

/// A slot for a list of one need.
type OneNeed<This, Key, Other> = Slot<(Need<This, Key, Other>, ())>;

impl<List: Offer> Slot<List> {
    /// Enters each impl in the list.
    #[inline(never)]
    pub fn offer(self, registry: &mut Registry) {
        List::enter_all(registry);
    }
}

impl<T> Slot<T> {
    /// The type's impl of a trait without a parameter.
    pub fn own<Key>(self) -> OneNeed<T, Key, ()> {
        slot()
    }
}

/// The types on each side of an operator, and that of the right one before Rust coerces it.
pub struct Operands<Left: ?Sized, Right: ?Sized, Written: ?Sized>(Slot<Left>, Slot<Right>, Slot<Written>);

impl<Left: ?Sized, Right: ?Sized, Written: ?Sized> Slot<Operands<Left, Right, Written>> {
    /// Takes the type on the left.
    pub fn left(self, operand: &Left) -> &Left {
        operand
    }

    /// Takes the type on the right, as it is written.
    pub fn written(self, operand: &Written) -> &Written {
        operand
    }

    /// The impl of a second trait that the operator may use.
    pub fn need<Key>(self) -> OneNeed<Left, Key, Right> {
        slot()
    }
}

impl<Left: ?Sized, Right, Written: ?Sized> Slot<Operands<Left, Right, Written>> {
    /// Takes the type on the right, as the operator's impl wants it.
    pub fn coerced_operand(self, operand: Right) -> Right {
        operand
    }
}

impl<Left: ?Sized, Right: ?Sized> Slot<Operands<Left, Right, Right>> {
    /// Takes the type on the right, which Rust does not coerce.
    pub fn right(self, operand: &Right) -> &Right {
        operand
    }
}

impl<T> Slot<Operands<T, (), ()>> {
    /// Takes the type of the only operand.
    pub fn alone(self, operand: &T) -> &T {
        operand
    }
}

impl<Left: Scalar, Right: Scalar, Written: ?Sized> Slot<Operands<Left, Right, Written>> {
    /// rustc sees two primitives here, whatever the generic arguments.
    pub fn are_primitives(self) -> Fact {
        Fact::Flag(true)
    }
}

/// An operator of the trait `Key`.
pub struct Operator<Key, Left: ?Sized, Right: ?Sized, Written: ?Sized>(
    PhantomData<Key>,
    Slot<Operands<Left, Right, Written>>,
);

/// The operator that has these operands.
pub fn operator<Key, Left: ?Sized, Right: ?Sized, Written: ?Sized>(
    _: Key,
    _: Slot<Operands<Left, Right, Written>>,
) -> Operator<Key, Left, Right, Written> {
    Operator(PhantomData, slot())
}

impl<Key, Left: ?Sized + Implements<Key, Right>, Right: ?Sized, Written: ?Sized> Operator<Key, Left, Right, Written> {
    /// Enters its impl, and gives the types as a fact.
    #[inline(never)]
    pub fn operands(self, registry: &mut Registry) -> Fact {
        Left::enter(registry);
        NoImpl::operands(self, registry)
    }
}

/// An operator whose impl is not known to be marked here.
pub trait NoImpl {
    /// The types, as a fact.
    fn operands(self, _: &mut Registry) -> Fact;
}

impl<Key, Left: ?Sized, Right: ?Sized, Written: ?Sized> NoImpl for Operator<Key, Left, Right, Written> {
    #[inline(never)]
    fn operands(self, _: &mut Registry) -> Fact {
        let (left, right) = (type_fact::<Left>(), type_fact::<Right>());
        Fact::Operands(facts::Operands { left, right, coerces: typeid::of::<Written>() != right.id, derefs: 0 })
    }
}
