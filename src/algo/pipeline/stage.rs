//! The steps of a pipeline. Each holds the one before it, so the last is the whole computation, as a kernel's argument.

use std::marker::PhantomData;

use super::row::Row;
use crate::algo::function::Call;
use crate::prelude::*;

/// What a [`Pipeline`](super::Pipeline) does to each element. Name it as `impl Stage<Item = f32>`.
#[device]
pub trait Stage: DeviceType + Copy {
    /// What comes out.
    type Item: DeviceType + Copy;

    #[doc(hidden)]
    type Row: Row;

    #[doc(hidden)]
    const FILTERS: bool = false;

    #[doc(hidden)]
    const MAY_PANIC: bool = false;

    #[doc(hidden)]
    fn item(self, index: usize, row: Self::Row) -> Option<Self::Item>;
}

/// A [`Stage`] with no filter, so that each item is at the position of its inputs.
#[diagnostic::on_unimplemented(
    message = "this needs the position of each item, which a `filter` leaves open",
    note = "do it before the filter, or `collect` the filtered items first"
)]
pub trait Indexed: Stage {}

/// The positions themselves.
#[device]
#[derive(Clone, Copy)]
pub struct Indices;

impl Indexed for Indices {}

#[device]
impl Stage for Indices {
    type Item = usize;
    type Row = ();

    fn item(self, index: usize, _: ()) -> Option<usize> {
        Some(index)
    }
}

/// The elements of a buffer.
#[device]
#[derive(Clone, Copy)]
pub struct Elements<T>(pub(super) PhantomData<T>);

impl<T: DeviceType + Copy> Indexed for Elements<T> {}

#[device]
impl<T: DeviceType + Copy> Stage for Elements<T> {
    type Item = T;
    type Row = (T,);

    fn item(self, _: usize, row: (T,)) -> Option<T> {
        Some(row.0)
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Zip<S, U>(pub(super) S, pub(super) PhantomData<U>);

impl<S: Indexed, U: DeviceType + Copy> Indexed for Zip<S, U> where (S::Row, U): Row {}

#[device]
impl<S: Indexed, U: DeviceType + Copy> Stage for Zip<S, U>
where
    (S::Row, U): Row,
{
    type Item = (S::Item, U);
    type Row = (S::Row, U);
    const MAY_PANIC: bool = S::MAY_PANIC;

    fn item(self, index: usize, row: (S::Row, U)) -> Option<(S::Item, U)> {
        Some((self.0.item(index, row.0)?, row.1))
    }
}

/// Each item after the position of its inputs.
#[device]
#[derive(Clone, Copy)]
pub struct Enumerate<S>(pub(in crate::algo) S);

impl<S: Indexed> Indexed for Enumerate<S> {}

#[device]
impl<S: Stage> Stage for Enumerate<S> {
    type Item = (usize, S::Item);
    type Row = S::Row;
    const FILTERS: bool = S::FILTERS;
    const MAY_PANIC: bool = S::MAY_PANIC;

    fn item(self, index: usize, row: S::Row) -> Option<(usize, S::Item)> {
        Some((index, self.0.item(index, row)?))
    }
}

/// `TRUSTED` says that the function is the library's own, and never panics.
#[device]
#[derive(Clone, Copy)]
pub struct Map<S, F, R, const TRUSTED: bool = false>(pub(super) S, pub(super) F, pub(super) PhantomData<R>);

impl<S: Indexed, F: Call<(S::Item,), R>, R: DeviceType + Copy, const TRUSTED: bool> Indexed for Map<S, F, R, TRUSTED> {}

#[device]
impl<S: Stage, F: Call<(S::Item,), R>, R: DeviceType + Copy, const TRUSTED: bool> Stage for Map<S, F, R, TRUSTED> {
    type Item = R;
    type Row = S::Row;
    const FILTERS: bool = S::FILTERS;
    const MAY_PANIC: bool = S::MAY_PANIC || !TRUSTED;

    fn item(self, index: usize, row: S::Row) -> Option<R> {
        Some(self.1.call((self.0.item(index, row)?,)))
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Filter<S, F>(pub(super) S, pub(super) F);

#[device]
impl<S: Stage, F: Call<(S::Item,), bool>> Stage for Filter<S, F> {
    type Item = S::Item;
    type Row = S::Row;
    const FILTERS: bool = true;
    const MAY_PANIC: bool = true;

    fn item(self, index: usize, row: S::Row) -> Option<S::Item> {
        let item = self.0.item(index, row)?;
        if self.1.call((item,)) { Some(item) } else { None }
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct FilterMap<S, F, R>(pub(super) S, pub(super) F, pub(super) PhantomData<R>);

#[device]
impl<S: Stage, F: Call<(S::Item,), Option<R>>, R: DeviceType + Copy> Stage for FilterMap<S, F, R> {
    type Item = R;
    type Row = S::Row;
    const FILTERS: bool = true;
    const MAY_PANIC: bool = true;

    fn item(self, index: usize, row: S::Row) -> Option<R> {
        self.1.call((self.0.item(index, row)?,))
    }
}
