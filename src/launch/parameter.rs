//! One zero-sized marker for each kind of parameter. The macros call the same methods on each:
//!
//! - `bind` erases what the caller passed;
//! - `describe` tells the compiler;
//! - `get` gives a work-item on the host device its parameter;
//! - `never` stands for the parameter in code that is type-checked but not run.
#![allow(missing_docs)]

use std::marker::PhantomData;
use std::slice;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::{Image, Pixel};
use oxcl_runtime::launch::Region;
use oxcl_types::DeviceType;
use oxcl_types::layout::{Form, Primitive};

use super::argument::{Argument, Data};
use super::bundle::Described;
use super::data::{Input, Output};
use super::host::Frame;
use super::pixel::PixelFormat;
use crate::{AtomicF32, AtomicF64, Channel, ImageView};

/// Leads from a device type to its markers. For any other type, rustc gives one error and stays silent on all that
/// follows from it.
pub trait Sendable: Sized {
    const AS_PARAMETER: Markers<Self>;
}

impl<T: DeviceType> Sendable for T {
    const AS_PARAMETER: Markers<T> = Markers {
        value: Value::NEW,
        reference: Ref::NEW,
        slice: Slice::NEW,
        mutable_slice: MutSlice::NEW,
        own: Own::NEW,
    };
}

pub struct Markers<T> {
    pub value: Value<T>,
    pub reference: Ref<T>,
    pub slice: Slice<T>,
    pub mutable_slice: MutSlice<T>,
    pub own: Own<T>,
}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident<$element:ident: $bound:ident>: $seen:ty = $description:expr;
        |$start:pat_param, $len:pat_param, $item:pat_param| $get:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name<$element>(PhantomData<fn() -> $element>);

        impl<$element> Clone for $name<$element> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$element> Copy for $name<$element> {}

        // The lifetime is the caller's choice, as it is for the variables of a function's body.
        #[allow(clippy::extra_unused_lifetimes)]
        impl<$element: $bound> $name<$element> {
            pub const NEW: Self = Self(PhantomData);

            pub fn describe(self) -> Described {
                $description.into()
            }

            pub fn never<'a>(self) -> $seen {
                unreachable!("only the compiler reads this")
            }

            /// # Safety
            ///
            /// This marker must have bound the argument, and each work-item may call this once for it. The result
            /// must not outlive the work-item.
            #[inline]
            pub unsafe fn get<'a>(self, frame: &Frame<'_>, argument: usize) -> $seen {
                let (start, len) = frame.argument(argument);
                let ($start, $len, $item) = (start.cast(), len, frame.item());
                // SAFETY: the argument holds `len` valid elements. The host device runs work-items at the same time
                // only if none has a shared `&mut`, and it has checked that an `Own` argument has one element each.
                unsafe { $get }
            }
        }
    )*};
}

markers! {
    /// `T`
    Value<T: DeviceType>: T = Parameter::Value(T::layout());
        |start, _, _| std::ptr::read::<T>(start);
    /// `&T`
    Ref<T: DeviceType>: &'a T = Parameter::Ref(T::layout());
        |start, _, _| &*start;
    /// `&[T]`
    Slice<T: DeviceType>: &'a [T] = Parameter::Slice(T::layout());
        |start, len, _| slice::from_raw_parts(start, len);
    /// `&mut [T]`
    MutSlice<T: DeviceType>: &'a mut [T] = Parameter::MutSlice(T::layout());
        |start, len, _| slice::from_raw_parts_mut(start, len);
    /// `&mut T`
    Own<T: DeviceType>: &'a mut T = Parameter::Own(T::layout());
        |start, _, item| &mut *<*mut T>::add(start, item);
    /// `&[AtomicU32]` and the like
    Atomics<A: Atomic>: &'a [A] = Parameter::Atomics(primitive::<A::Number>());
        |start, len, _| slice::from_raw_parts(start, len);
    /// `&ImageView<C>`
    ReadImage<C: Channel>: &'a ImageView<C> = Parameter::Image { channel: primitive::<C>(), written: false };
        |start, _, _| &*start;
    /// `&mut ImageView<C>`
    WriteImage<C: Channel>: &'a mut ImageView<C> = Parameter::Image { channel: primitive::<C>(), written: true };
        |start, _, _| &mut *start;
}

macro_rules! renewable {
    ($($name:ident<$element:ident: $bound:ident>: $seen:ty;)*) => {$(
        impl<$element: $bound> $name<$element> {
            /// Has the host device put a new reference in `variable` after each barrier, since the other work-items'
            /// references have invalidated the old one.
            ///
            /// # Safety
            ///
            /// As for `get`; and the variable must live until the work-item's last barrier.
            #[inline]
            pub unsafe fn renew_after_barriers(self, frame: &Frame<'_>, argument: usize, variable: *mut &mut $seen) {
                frame.on_each_resume(argument, variable.cast(), |frame, argument, variable| {
                    // SAFETY: the caller keeps the variable alive, and the compiler has refused the kernel if
                    // anything derived from the old reference is still in use.
                    unsafe { variable.cast::<&mut $seen>().write(Self::NEW.get(frame, argument)) }
                });
            }
        }
    )*};
}

renewable! {
    MutSlice<T: DeviceType>: [T];
    WriteImage<C: Channel>: ImageView<C>;
}

impl<T: DeviceType> Value<T> {
    pub fn bind<'a>(self, value: T) -> Argument<'a> {
        Argument::copy_of(&value)
    }
}

impl<T: DeviceType> Slice<T> {
    pub fn bind(self, data: &(impl Input<T> + ?Sized)) -> Argument<'_> {
        data.lend()
    }
}

impl<T: DeviceType> MutSlice<T> {
    pub fn bind(self, data: &mut (impl Output<T> + ?Sized)) -> Argument<'_> {
        data.lend_mut()
    }
}

impl<T: DeviceType> Own<T> {
    pub fn bind(self, data: &mut (impl Output<T> + ?Sized)) -> Argument<'_> {
        data.lend_mut()
    }
}

impl<A: Atomic> Atomics<A> {
    pub fn bind(self, data: &mut (impl Output<A::Number> + ?Sized)) -> Argument<'_> {
        const { assert!(align_of::<A>() == align_of::<A::Number>(), "this host aligns these atomics more strictly") };
        data.lend_mut()
    }
}

impl<C: Channel> ReadImage<C> {
    pub fn bind<P: Pixel<Channel = C>>(self, image: &Image<P>) -> Argument<'_> {
        image_argument::<P, C>(image.region(), image.size(), false)
    }
}

impl<C: Channel> WriteImage<C> {
    pub fn bind<P: Pixel<Channel = C>>(self, image: &mut Image<P>) -> Argument<'_> {
        image_argument::<P, C>(image.region(), image.size(), true)
    }
}

fn image_argument<P: Pixel<Channel = C>, C: Channel>(
    region: Region<'_>,
    size: [usize; 2],
    mutable: bool,
) -> Argument<'_> {
    let format = const { &PixelFormat::of::<P, C>() };
    // SAFETY: only the host device uses the view, while the argument borrows the image, and it writes through it only
    // if that borrow is mutable.
    let view = unsafe { (format.view)(region.host_pointer(), size) };
    Argument::new::<P>(Data::Image { region, size, view, format }, size[0] * size[1], mutable)
}

fn primitive<T: DeviceType>() -> Primitive {
    let Form::Primitive(primitive) = T::layout().form else { unreachable!("atomics and channels hold numbers") };
    primitive
}

/// An atomic that has the size and valid values of its number.
pub trait Atomic: sealed::Atomic {
    type Number: DeviceType;
}

/// A number that has an atomic.
#[diagnostic::on_unimplemented(
    message = "a device has no atomic `{Self}`",
    note = "use 32- or 64-bit integers or floats"
)]
pub trait HasAtomic: DeviceType {
    type Atomic: Atomic<Number = Self>;
}

mod sealed {
    pub trait Atomic {}
}

macro_rules! atomics {
    ($($atomic:ident $number:ident)*) => {$(
        impl sealed::Atomic for $atomic {}

        impl Atomic for $atomic {
            type Number = $number;
        }

        impl HasAtomic for $number {
            type Atomic = $atomic;
        }
    )*};
}

atomics!(AtomicU32 u32 AtomicI32 i32 AtomicU64 u64 AtomicI64 i64 AtomicUsize usize AtomicIsize isize AtomicF32 f32);
atomics!(AtomicF64 f64);
