//! `compute!` captures the slice that a wrapper derefs to. Where the wrapper has an `Index` or a method of its own, the
//! closure would call that, so the launch is refused unless the two can be seen to agree.
#![allow(missing_docs)]

use std::any::Any;
use std::cell::OnceCell;
use std::ops::{Bound, Deref, Index, Range, RangeBounds};
use std::panic::{AssertUnwindSafe, catch_unwind};

use oxcl_types::DeviceType;

use super::argument::{Argument, Data};
use super::bound::Launch;

/// A captured place after some dereferences. Each method has a fallback in [`AnyLayer`].
pub struct Layer<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Clone for Layer<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Layer<'_, T> {}

/// In place of a layer that is no wrapper.
pub struct Nothing;

/// What a method gives that a wrapper leaves to its slice.
pub struct Inherited;

/// Known to index and measure as its slice does.
pub trait Plain {}

impl<T: ?Sized> Plain for &T {}
impl<T: ?Sized> Plain for &mut T {}
impl<T> Plain for Vec<T> {}

impl<T: ?Sized + Plain> Layer<'_, T> {
    pub fn unless_plain(self) -> Layer<'static, Nothing> {
        Layer(&Nothing)
    }
}

impl<T: DeviceType> Layer<'_, T> {
    /// It is captured whole, with its own impls.
    pub fn unless_value(self) -> Layer<'static, Nothing> {
        Layer(&Nothing)
    }
}

impl<'a, T: ?Sized + Deref> Layer<'a, T> {
    pub fn unless_innermost(self) -> Self {
        self
    }

    pub fn inward(self) -> Layer<'a, T::Target> {
        Layer(self.0)
    }

    /// Anything may be inside it.
    pub fn unexamined(self) -> Own<'a> {
        Some(("Deref", Box::new(|_| false)))
    }
}

impl<T> Layer<'_, Vec<T>> {
    pub fn unless_vector(self) -> Layer<'static, Nothing> {
        Layer(&Nothing)
    }
}

/// What a wrapper has of its own, and the test of whether that agrees with the captured slice.
pub type Own<'a> = Option<(&'static str, Box<dyn Fn(&Argument<'_>) -> bool + 'a>)>;

/// An index of a slice.
pub trait Elements {
    fn within(&self, len: usize) -> Range<usize>;
}

impl Elements for usize {
    fn within(&self, _: usize) -> Range<usize> {
        *self..self + 1
    }
}

macro_rules! ranges {
    ($($range:ty)*) => {$(
        impl Elements for $range {
            fn within(&self, len: usize) -> Range<usize> {
                let start = if let Bound::Included(&start) = self.start_bound() { start } else { 0 };
                match self.end_bound() {
                    Bound::Included(end) => start..end + 1,
                    Bound::Excluded(&end) => start..end,
                    Bound::Unbounded => start..len,
                }
            }
        }
    )*};
}

ranges!(Range<usize> std::ops::RangeFrom<usize> std::ops::RangeTo<usize> std::ops::RangeFull);
ranges!(std::ops::RangeInclusive<usize> std::ops::RangeToInclusive<usize>);

/// A layer with the kind of index that the closure uses.
pub struct Indexed<'a, T: ?Sized, I>(&'a T, fn(usize) -> I);

impl<'a, T: ?Sized + Index<I>, I: Elements + 'a> Indexed<'a, T, I> {
    pub fn own(self) -> Own<'a> {
        let agrees = move |slice: &Argument<'_>| {
            let Some(first) = slice.host_pointer() else { return false };
            (0..slice.len).rev().all(|position| {
                let (expected, found) = (self.1(position).within(slice.len), &self.0[self.1(position)]);
                std::ptr::addr_eq(found, first.wrapping_add(expected.start * slice.element_bytes))
                    && size_of_val(found) == expected.len() * slice.element_bytes
            })
        };
        Some(("Index", Box::new(agrees)))
    }
}

pub trait NotIndexed: Sized {
    fn own(self) -> Own<'static> {
        None
    }
}

impl<T: ?Sized, I> NotIndexed for Indexed<'_, T, I> {}

impl<'a, T: ?Sized> Layer<'a, T> {
    pub fn indexes<I>(self, index: fn(usize) -> I) -> Indexed<'a, T, I> {
        Indexed(self.0, index)
    }

    /// For `len` and `is_empty`.
    pub fn measures<R: Any>(self, method: &'static str, call: fn(&T) -> R) -> Own<'a> {
        let agrees = move |slice: &Argument<'_>| {
            let found: &dyn Any = &call(self.0);
            found.downcast_ref() == Some(&slice.len) || found.downcast_ref() == Some(&(slice.len == 0))
        };
        (typeid::of::<R>() != typeid::of::<Inherited>()).then(|| (method, Box::new(agrees) as _))
    }

    /// For any other method, whose result cannot be compared.
    pub fn lacks<R>(self, method: &'static str, _call: impl Fn(&'a mut T) -> R) -> Own<'a> {
        (typeid::of::<R>() != typeid::of::<Inherited>()).then(|| (method, Box::new(|_: &Argument<'_>| false) as _))
    }
}

pub trait AnyLayer: Sized {
    fn unless_plain(self) -> Self {
        self
    }

    fn unless_value(self) -> Self {
        self
    }

    fn unless_vector(self) -> Self {
        self
    }

    fn unexamined(self) -> Own<'static> {
        None
    }

    fn unless_innermost(self) -> Layer<'static, Nothing> {
        Layer(&Nothing)
    }

    fn inward(self) -> Layer<'static, Nothing> {
        Layer(&Nothing)
    }
}

impl<T: ?Sized> AnyLayer for Layer<'_, T> {}

/// The first difference between a wrapper and its slice.
#[derive(Default)]
pub struct Doubt(OnceCell<String>);

impl Doubt {
    #[inline]
    pub fn note<'a>(&self, name: &str, own: Own<'_>, captured: &dyn Fn() -> Argument<'a>) {
        let Some((what, agrees)) = own else { return };
        let captured = captured();
        if !matches!(captured.data, Data::Owned(_))
            && !catch_unwind(AssertUnwindSafe(|| agrees(&captured))).unwrap_or(false)
        {
            self.0.get_or_init(|| {
                format!(
                    "`{name}` has its own `{what}`, but a device gets only the slice inside it; capture that slice, and \
                     write out what `{what}` does"
                )
            });
        }
    }

    #[inline]
    pub fn attach(self, launch: Launch<'_>) -> Launch<'_> {
        Launch { refusal: self.0.into_inner(), ..launch }
    }
}
