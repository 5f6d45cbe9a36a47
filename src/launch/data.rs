//! What a slice parameter accepts.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use oxcl_runtime::api::{AsBufferSlice, Buffer, BufferSlice, BufferSliceMut};
use oxcl_types::DeviceType;

use super::argument::{Argument, Data};

/// What a kernel can read as `&[T]`: a slice, array or vector on the host, or a buffer or a range of one.
///
/// Name it to write a function that passes either kind on to a kernel. Only oxcl implements it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{Self}` as `&[{T}]`",
    note = "pass a reference to a slice, array, vector, buffer or range of a buffer, with elements of type `{T}`"
)]
pub trait Input<T>: Lend<T> {}

/// What a kernel can write as `&mut [T]`, as `&mut T` or through atomics: the mutable kinds of [`Input`].
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{Self}` as `&mut [{T}]`",
    note = "pass `&mut` of a slice, array, vector, buffer or mutable range of a buffer, with elements of type `{T}`"
)]
pub trait Output<T>: Input<T> + LendMut<T> {}

/// Seals [`Input`]: launches trust that the argument holds elements of type `T`.
pub trait Lend<T> {
    fn lend(&self) -> Argument<'_>;
}

/// Seals [`Output`].
pub trait LendMut<T> {
    fn lend_mut(&mut self) -> Argument<'_>;
}

macro_rules! inputs {
    (|$data:ident| $lend:expr => $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: DeviceType, $($generics)*> Input<T> for $ty {}

        impl<T: DeviceType, $($generics)*> Lend<T> for $ty {
            fn lend(&self) -> Argument<'_> {
                let $data = self;
                $lend
            }
        }
    )*};
}

macro_rules! outputs {
    (|$data:ident| $lend:expr => $([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: DeviceType, $($generics)*> Output<T> for $ty {}

        impl<T: DeviceType, $($generics)*> LendMut<T> for $ty {
            fn lend_mut(&mut self) -> Argument<'_> {
                let $data = self;
                $lend
            }
        }
    )*};
}

inputs!(|data| Argument::slice::<T>(data) => [] [T], [const N: usize] [T; N], [] Vec<T>);
outputs!(|data| Argument::slice_mut::<T>(data) => [] [T], [const N: usize] [T; N], [] Vec<T>);

inputs!(|data| buffer(data.as_slice()) => [] Buffer<T>, [] BufferSlice<'_, T>, [] BufferSliceMut<'_, T>);
outputs!(|data| buffer_mut(data.as_slice_mut()) => [] Buffer<T>, [] BufferSliceMut<'_, T>);

inputs!(|data| D::lend(data) =>
    [D: Input<T> + ?Sized] &D, [D: Input<T> + ?Sized] &mut D, [D: Input<T> + ?Sized] Box<D>,
    [D: Input<T> + ?Sized] Rc<D>, [D: Input<T> + ?Sized] Arc<D>, [D: Input<T> + ToOwned + ?Sized] Cow<'_, D>
);
outputs!(|data| D::lend_mut(data) => [D: Output<T> + ?Sized] &mut D, [D: Output<T> + ?Sized] Box<D>);

pub(super) fn buffer<T: DeviceType>(slice: BufferSlice<'_, T>) -> Argument<'_> {
    Argument::new::<T>(Data::Buffer { region: slice.region(), first: 0 }, slice.len(), false)
}

fn buffer_mut<T: DeviceType>(mut slice: BufferSliceMut<'_, T>) -> Argument<'_> {
    let len = slice.len();
    Argument::new::<T>(Data::Buffer { region: slice.region(), first: 0 }, len, true)
}
