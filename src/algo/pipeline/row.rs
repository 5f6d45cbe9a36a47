//! The buffers behind a pipeline.
//!
//! A kernel has a fixed list of parameters, so each takes four slices, the *columns*, and ignores those that the
//! pipeline does not use. The buffer that was zipped in last is the first column.

use crate::launch::argument::Argument;
use crate::launch::data::Lend;
use crate::prelude::*;
use crate::{BufferSlice, Input};

/// One element of each buffer.
#[device]
#[diagnostic::on_unimplemented(message = "a pipeline starts at `algo::iter`, and zips at most three more buffers")]
pub trait Row: Copy {
    type A: DeviceType;
    type B: DeviceType;
    type C: DeviceType;
    type D: DeviceType;

    fn load(a: &[Self::A], b: &[Self::B], c: &[Self::C], d: &[Self::D], index: usize) -> Self;
}

#[device]
impl Row for () {
    type A = u8;
    type B = u8;
    type C = u8;
    type D = u8;

    fn load(_: &[u8], _: &[u8], _: &[u8], _: &[u8], _: usize) -> Self {}
}

#[device]
impl<T: DeviceType + Copy> Row for (T,) {
    type A = T;
    type B = T;
    type C = T;
    type D = T;

    fn load(a: &[T], _: &[T], _: &[T], _: &[T], index: usize) -> Self {
        (a[index],)
    }
}

#[device]
impl<T: DeviceType + Copy, U: DeviceType + Copy> Row for ((T,), U) {
    type A = U;
    type B = T;
    type C = T;
    type D = T;

    fn load(a: &[U], b: &[T], _: &[T], _: &[T], index: usize) -> Self {
        ((b[index],), a[index])
    }
}

#[device]
impl<T: DeviceType + Copy, U: DeviceType + Copy, V: DeviceType + Copy> Row for (((T,), U), V) {
    type A = V;
    type B = U;
    type C = T;
    type D = T;

    fn load(a: &[V], b: &[U], c: &[T], _: &[T], index: usize) -> Self {
        (((c[index],), b[index]), a[index])
    }
}

#[device]
impl<T: DeviceType + Copy, U: DeviceType + Copy, V: DeviceType + Copy, W: DeviceType + Copy> Row
    for ((((T,), U), V), W)
{
    type A = W;
    type B = V;
    type C = U;
    type D = T;

    fn load(a: &[W], b: &[V], c: &[U], d: &[T], index: usize) -> Self {
        ((((d[index],), c[index]), b[index]), a[index])
    }
}

/// A range of a buffer, or an empty slice that needs none.
pub(in crate::algo) struct Column<'a, T>(pub Option<BufferSlice<'a, T>>);

impl<T> Clone for Column<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<'_, T> {}

impl<T: DeviceType> Input<T> for Column<'_, T> {}

impl<T: DeviceType> Lend<T> for Column<'_, T> {
    fn lend(&self) -> Argument<'_> {
        self.0.as_ref().map_or_else(|| Argument::slice::<T>(&[]), Lend::lend)
    }
}

pub(in crate::algo) type Columns<'a, R> =
    (Column<'a, <R as Row>::A>, Column<'a, <R as Row>::B>, Column<'a, <R as Row>::C>, Column<'a, <R as Row>::D>);

/// The columns as a kernel sees them.
pub(in crate::algo) type Slices<'a, R> =
    (&'a [<R as Row>::A], &'a [<R as Row>::B], &'a [<R as Row>::C], &'a [<R as Row>::D]);
