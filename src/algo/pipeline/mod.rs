//! Lazy chains of steps over buffers. What ends a chain is with its algorithm.

mod row;
mod stage;

use std::fmt;
use std::marker::PhantomData;

pub(super) use row::{Column, Columns, Row, Slices};
pub(super) use stage::Enumerate;
use stage::{Elements, Filter, FilterMap, Indices, Map, Zip};
pub use stage::{Indexed, Stage};

use super::check_length;
use super::function::{Call, DeviceFn};
use crate::{AsBufferSlice, Device, DeviceType, Result};

/// Steps over the elements of buffers, which are fused into the kernel that consumes them.
///
/// [`iter`] and [`indices`] start one. Nothing runs until a reduction, a scan, [`histogram`](Self::histogram) or
/// [`collect`](Self::collect) ends it, and no step needs a buffer of its own. Items are passed by value.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// let (x, y) = (device.upload(&[1.0_f32, 2.0, 3.0])?, device.upload(&[1.0, 4.0, 2.0])?);
/// let squared_distance = algo::iter(&x).zip(&y).map(device_fn!(|(a, b)| (a - b).powi(2))).sum()?;
/// assert_eq!(squared_distance, 5.0);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// The method that ends a pipeline returns an error if a closure panics or is refused, or if zipped buffers differ in
/// length or device.
#[must_use = "a pipeline does nothing until a method such as `sum` or `collect` ends it"]
pub struct Pipeline<'a, S: Stage> {
    pub(super) device: &'a Device,
    pub(super) columns: Columns<'a, S::Row>,
    pub(super) stage: S,
    len: usize,
    /// The length of a zipped buffer, if one has another than `len`.
    odd_len: Option<usize>,
}

impl<S: Stage> Clone for Pipeline<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Stage> Copy for Pipeline<'_, S> {}

impl<S: Stage> fmt::Debug for Pipeline<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("device", &self.device.name()).field("len", &self.len).finish_non_exhaustive()
    }
}

/// Starts a pipeline over the elements of a buffer.
pub fn iter<T: DeviceType + Copy>(data: &impl AsBufferSlice<T>) -> Pipeline<'_, Elements<T>> {
    let data = data.as_slice();
    let column = Column(Some(data));
    let (columns, stage) = ((column, column, column, column), Elements(PhantomData));
    Pipeline { device: data.device(), columns, stage, len: data.len(), odd_len: None }
}

/// Starts a pipeline over `0..len`, which takes no memory.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// assert_eq!(algo::indices(&device, 100).filter(device_fn!(|i| i % 7 == 0)).count()?, 15);
/// # Ok::<(), oxcl::Error>(())
/// ```
#[inline]
pub fn indices(device: &Device, len: usize) -> Pipeline<'_, Indices> {
    let none = Column(None);
    Pipeline { device, columns: (none, none, none, none), stage: Indices, len, odd_len: None }
}

impl<'a, S: Stage> Pipeline<'a, S> {
    /// Replaces each item by what `f` makes of it.
    pub fn map<R: DeviceType + Copy, F: Call<(S::Item,), R>>(
        self,
        f: DeviceFn<(S::Item,), R, F>,
    ) -> Pipeline<'a, Map<S, F, R>> {
        self.then(Map(self.stage, f.code, PhantomData))
    }

    /// Keeps the items for which `keep` is true.
    pub fn filter<F: Call<(S::Item,), bool>>(self, keep: DeviceFn<(S::Item,), bool, F>) -> Pipeline<'a, Filter<S, F>> {
        self.then(Filter(self.stage, keep.code))
    }

    /// Keeps what is inside each `Some` that `f` makes of an item.
    pub fn filter_map<R: DeviceType + Copy, F: Call<(S::Item,), Option<R>>>(
        self,
        f: DeviceFn<(S::Item,), Option<R>, F>,
    ) -> Pipeline<'a, FilterMap<S, F, R>> {
        self.then(FilterMap(self.stage, f.code, PhantomData))
    }

    /// Pairs each item with the element at its position in `other`, which must be as long.
    ///
    /// A pipeline reads at most four buffers.
    pub fn zip<U: DeviceType + Copy>(self, other: &'a impl AsBufferSlice<U>) -> Pipeline<'a, Zip<S, U>>
    where
        S: Indexed,
        (S::Row, U): Row<A = U, B = <S::Row as Row>::A, C = <S::Row as Row>::B, D = <S::Row as Row>::C>,
    {
        let (Self { device, columns: (a, b, c, _), stage, len, odd_len }, other) = (self, other.as_slice());
        let odd_len = odd_len.or((other.len() != len).then_some(other.len()));
        Pipeline { device, columns: (Column(Some(other)), a, b, c), stage: Zip(stage, PhantomData), len, odd_len }
    }

    /// Pairs each item with its position, as `(position, item)`.
    pub fn enumerate(self) -> Pipeline<'a, Enumerate<S>>
    where
        S: Indexed,
    {
        self.then(Enumerate(self.stage))
    }

    /// As [`map`](Self::map), for a function that never panics.
    pub(super) fn convert<R: DeviceType + Copy, F: Call<(S::Item,), R>>(
        self,
        f: DeviceFn<(S::Item,), R, F>,
    ) -> Pipeline<'a, Map<S, F, R, true>> {
        self.then(Map(self.stage, f.code, PhantomData))
    }

    pub(super) fn then<Next: Stage<Row = S::Row>>(self, stage: Next) -> Pipeline<'a, Next> {
        Pipeline { device: self.device, columns: self.columns, stage, len: self.len, odd_len: self.odd_len }
    }

    /// The number of rows, if the buffers agree on it.
    pub(super) fn rows(&self) -> Result<usize> {
        check_length("a zipped buffer", self.odd_len.unwrap_or(self.len), self.len).map(|()| self.len)
    }
}
