//! What can be passed to a kernel that is written in C.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use oxcl_types::DeviceType;
use oxcl_types::layout::Layout;
use smallvec::SmallVec;

use crate::image::Sampler;
use crate::launch::{Argument, HostData, Scalar, ValueBytes};
use crate::{Buffer, BufferSlice, BufferSliceMut, Image, Pixel};

/// What an argument is, to check it against its parameter.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Value(fn() -> Layout),
    Global(fn() -> Layout),
    Local(fn() -> Layout),
    Image { writable: bool },
    Sampler,
}

enum Payload<'a> {
    Ready(Argument<'a>),
    Owned(Box<[MaybeUninit<u8>]>),
}

/// An argument without its Rust type.
pub struct Passed<'a> {
    payload: Payload<'a>,
    pub(super) shape: Shape,
}

impl<'a> Passed<'a> {
    fn new(argument: Argument<'a>, shape: Shape) -> Self {
        Self { payload: Payload::Ready(argument), shape }
    }

    /// A `sampler_t`.
    pub fn sampler(sampler: Sampler) -> Self {
        Self::new(Argument::Sampler(sampler), Shape::Sampler)
    }

    /// Any value.
    pub fn value<T: DeviceType + Copy>(value: T) -> Self {
        // SAFETY: any bytes, padding too, can be seen as `MaybeUninit`.
        let bytes = unsafe { std::slice::from_raw_parts((&raw const value).cast::<MaybeUninit<u8>>(), size_of::<T>()) };
        Self { payload: Payload::Owned(bytes.into()), shape: Shape::Value(T::layout) }
    }

    pub(super) fn argument(&self) -> Argument<'_> {
        match &self.payload {
            Payload::Ready(argument) => *argument,
            Payload::Owned(bytes) => Argument::Bytes(ValueBytes::of(&**bytes)),
        }
    }
}

/// One argument of a kernel that is written in C.
///
/// | Parameter | Argument |
/// |---|---|
/// | `int`, `float` and the like | `i32`, `f32` and the like |
/// | `float4` and the like | `[f32; 4]` and the like; three lanes take the room of four |
/// | a struct | [`ByValue`] |
/// | `__global`, `__constant` pointer | `&` or `&mut` of a [`Buffer`], a range of one, a `Vec`, a slice or an array |
/// | `__local` pointer | [`LocalSlice`] |
/// | `image2d_t` | `&` or `&mut` of an [`Image`] |
/// | `sampler_t` | a `Sampler` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to an OpenCL C kernel",
    note = "cast `usize` and `bool` to the parameter's type, borrow buffers and slices, and wrap a struct in `ByValue`"
)]
pub trait KernelArgument {
    #[doc(hidden)]
    fn pass<'a>(self) -> Passed<'a>
    where
        Self: 'a;
}

/// Implements [`KernelArgument`] with one expression.
macro_rules! argument {
    ([$($generics:tt)*] $ty:ty, |$this:ident| $passed:expr) => {
        impl<$($generics)*> KernelArgument for $ty {
            fn pass<'a>($this) -> Passed<'a>
            where
                Self: 'a,
            {
                $passed
            }
        }
    };
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        argument!([] $ty, |self| Passed::new(Argument::Scalar(Scalar::new(&self.to_ne_bytes())), Shape::Value(<$ty>::layout)));
    )*};
}

numbers!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
argument!([T: DeviceType + Copy, const N: usize] [T; N], |self| Passed::value(self));
argument!([T: DeviceType + Copy] ByValue<T>, |self| Passed::value(self.0));
argument!([T: DeviceType] LocalSlice<T>, |self| Passed::new(Argument::Local(self.bytes()), Shape::Local(T::layout)));
argument!([S: GlobalSlice + ?Sized] &S, |self| Passed::new(self.read(), Shape::Global(S::Element::layout)));
argument!([S: GlobalSliceMut + ?Sized] &mut S, |self| Passed::new(self.written(), Shape::Global(S::Element::layout)));
argument!([P: Pixel] &Image<P>, |self| Passed::new(Argument::Read(self.region()), Shape::Image { writable: false }));
argument!([P: Pixel] &mut Image<P>, |self| Passed::new(Argument::Write(Image::region(self)), Shape::Image { writable: true }));

/// Passes a `#[device]` struct to a C kernel by value. Give it `#[repr(C)]`, so that it has C's layout.
#[derive(Clone, Copy, Debug)]
pub struct ByValue<T>(pub T);

/// The argument for a `__local` pointer: room for some elements, which each group has to itself.
#[derive(Clone, Copy, Debug)]
pub struct LocalSlice<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T> LocalSlice<T> {
    /// Room for `len` elements, whose values are unspecified until the kernel writes them.
    pub fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }

    /// Drivers refuse a size of 0.
    fn bytes(&self) -> usize {
        self.len.saturating_mul(size_of::<T>()).max(size_of::<T>()).max(1)
    }
}

mod sealed {
    pub trait Sealed {}
}

/// What a `const __global` pointer in C can stand for: a buffer, a range of one, or host data, which is uploaded.
pub trait GlobalSlice: sealed::Sealed {
    /// What it points to.
    type Element: DeviceType + Copy;

    #[doc(hidden)]
    fn read(&self) -> Argument<'_>;
}

/// What any `__global` pointer in C can stand for. Host data is uploaded, and comes back after the launch.
pub trait GlobalSliceMut: GlobalSlice {
    #[doc(hidden)]
    fn written(&mut self) -> Argument<'_>;
}

macro_rules! global_slice {
    ([$($generics:tt)*] $ty:ty, |$this:ident| $read:expr $(, $written:expr)?) => {
        impl<T, $($generics)*> sealed::Sealed for $ty {}

        impl<T: DeviceType + Copy, $($generics)*> GlobalSlice for $ty {
            type Element = T;

            fn read(&$this) -> Argument<'_> {
                $read
            }
        }

        global_slice!(@written [$($generics)*] $ty, $this $(, $written)?);
    };
    (@written [$($generics:tt)*] $ty:ty, $this:ident) => {};
    (@written [$($generics:tt)*] $ty:ty, $this:ident, $written:expr) => {
        impl<T: DeviceType + Copy, $($generics)*> GlobalSliceMut for $ty {
            fn written(&mut $this) -> Argument<'_> {
                $written
            }
        }
    };
}

global_slice!([][T], |self| Argument::Host(HostData::input(self)), Argument::Host(HostData::in_out(self)));
global_slice!([] Vec<T>, |self| self[..].read(), self[..].written());
global_slice!([const N: usize] [T; N], |self| self[..].read(), self[..].written());
global_slice!([] Buffer<T>, |self| Argument::Read(self.as_slice().region()), Argument::Write(self.as_slice_mut().region()));
global_slice!([] BufferSliceMut<'_, T>, |self| Argument::Read(self.as_slice().region()), Argument::Write(self.region()));
global_slice!([] BufferSlice<'_, T>, |self| Argument::Read(self.region()));

pub(super) type PassedList<'a> = SmallVec<[Passed<'a>; 8]>;

/// A tuple of up to 20 [`KernelArgument`]s. One argument alone is written `(argument,)`.
#[diagnostic::on_unimplemented(note = "the arguments are a tuple, such as `(&input, &mut output)` or `(&mut data,)`")]
pub trait KernelArguments {
    #[doc(hidden)]
    fn pass_all<'a>(self) -> PassedList<'a>
    where
        Self: 'a;
}

macro_rules! tuples {
    (@one $($part:ident)*) => {
        impl<$($part: KernelArgument),*> KernelArguments for ($($part,)*) {
            #[allow(non_snake_case)]
            fn pass_all<'a>(self) -> PassedList<'a>
            where
                Self: 'a,
            {
                let ($($part,)*) = self;
                PassedList::from_iter([$($part.pass()),*])
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T);
