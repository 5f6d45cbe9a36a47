//! Impls of std's traits, which cannot hold twins.
//!
//! One without generics enters every book by a [`Registration`](super::Registration). A generic one is *offered* where
//! its types are known: at an operator, and at a call of a function whose bounds name the trait.

use std::marker::PhantomData;

use oxcl_codegen::facts::{Book, Fact};

use super::slot::{Slot, never, slot};

/// A type for each trait.
#[allow(missing_docs)]
pub mod key {
    macro_rules! keys {
        ($($name:ident)*) => { $(pub struct $name;)* };
    }

    keys!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut Deref DerefMut);
    keys!(AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
    keys!(PartialEq PartialOrd Ord Default Clone From Into TryFrom TryInto);
    keys!(Sum Product Iterator DoubleEndedIterator ExactSizeIterator IntoIterator);
}

/// `Self` has a `#[device]` impl of the trait `Key`, whose parameter is `Other`, or `()` if it has none.
pub trait Implements<Key, Other: ?Sized> {
    /// Enters the impl. There is nothing to enter for one that lowering has built in.
    fn enter(_: &mut Book) {}

    /// The call of a method that takes an iterator.
    fn with_iterator<I: Iterator<Item = Other>>() -> Fact {
        never()
    }
}

/// One of Rust's scalar types, or `()`.
pub trait Scalar {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        impl Scalar for $ty {}
        impl<Key, Other: Scalar> Implements<Key, Other> for $ty {}
    )*};
}

scalars!(() bool char i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

/// Rust applies these traits through references.
macro_rules! through_references {
    ($($key:ident<$other:ty> for $this:ty;)*) => {$(
        impl<T: ?Sized + Implements<key::$key, U>, U: ?Sized> Implements<key::$key, $other> for $this {
            fn enter(book: &mut Book) {
                T::enter(book);
            }
        }
    )*};
}

through_references! {
    Index<U> for &T;
    Index<U> for &mut T;
    IndexMut<U> for &mut T;
    PartialEq<&U> for &T;
    PartialOrd<&U> for &T;
}

/// The impl of the trait `Key<Other>` for `This`.
pub struct Need<This: ?Sized, Key, Other: ?Sized>(Slot<This>, PhantomData<Key>, Slot<Other>);

/// A list of needs that can all be met: `()`, or a need and a list.
pub trait Offer {
    /// Enters each impl.
    fn enter_all(book: &mut Book);
}

impl Offer for () {
    fn enter_all(_: &mut Book) {}
}

impl<This: ?Sized + Implements<Key, Other>, Key, Other: ?Sized, Rest: Offer> Offer for (Need<This, Key, Other>, Rest) {
    fn enter_all(book: &mut Book) {
        This::enter(book);
        Rest::enter_all(book);
    }
}

/// A slot for a list of one need.
pub(super) type OneNeed<This, Key, Other> = Slot<(Need<This, Key, Other>, ())>;

impl<List: Offer> Slot<List> {
    /// Enters each impl in the list.
    #[inline(never)]
    pub fn offer(self, book: &mut Book) {
        List::enter_all(book);
    }
}

impl<T> Slot<T> {
    /// The type's impl of a trait without a parameter.
    pub fn own<Key>(self) -> OneNeed<T, Key, ()> {
        slot()
    }
}

/// The types on each side of an operator.
pub struct Operands<Left: ?Sized, Right: ?Sized>(Slot<Left>, Slot<Right>);

impl<Left: ?Sized, Right: ?Sized> Slot<Operands<Left, Right>> {
    /// Takes the type on the left.
    pub fn left(self, operand: &Left) -> &Left {
        operand
    }

    /// Takes the type on the right.
    pub fn right(self, operand: &Right) -> &Right {
        operand
    }

    /// The impl behind the operator.
    pub fn need<Key>(self) -> OneNeed<Left, Key, Right> {
        slot()
    }
}

impl<T> Slot<Operands<T, ()>> {
    /// Takes the type of the only operand.
    pub fn alone(self, operand: T) -> T {
        operand
    }
}

impl<Left: Scalar, Right: Scalar> Slot<Operands<Left, Right>> {
    /// rustc sees two primitives here, whatever the generic arguments.
    pub fn are_primitives(self) -> Fact {
        Fact::Flag(true)
    }
}
