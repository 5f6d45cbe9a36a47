//! Reductions: each group reduces a tile, and the tiles' totals are reduced in turn.

pub mod into;

use super::function::{Call, DeviceFn};
use super::number::{Arithmetic, Number};
use super::operator::{Custom, Extreme, NOWHERE, Operator, Product, Sum};
use super::pipeline::{Enumerate, Indexed, Pipeline, Row, Stage, iter};
use super::tile::{
    GROUP, GroupScan, TILE, fold_run, fold_runs, read_partial_tile, read_tile, read_whole_tile, tile_is_whole,
};
use super::{check_shareable, settle};
use crate::prelude::*;
use crate::{AsBufferSlice, BufferSliceMut, Event, Result};

/// The sum of the elements, or zero if there are none. As in std, that is -0.0 for floats.
///
/// Integers wrap; [`map`](Pipeline::map) them to a wider type if they might. Floats are added as a tree, which loses
/// far less to rounding than a loop does.
pub fn sum<T: Number>(data: &impl AsBufferSlice<T>) -> Result<T> {
    iter(data).sum()
}

/// The product of the elements, or one if there are none. Integers wrap.
pub fn product<T: Number>(data: &impl AsBufferSlice<T>) -> Result<T> {
    iter(data).product()
}

/// The sum of the products of the elements of `x` and `y`, which must be equally long. Each is read once.
pub fn dot<T: Number>(x: &impl AsBufferSlice<T>, y: &impl AsBufferSlice<T>) -> Result<T> {
    products(x, y).sum()
}

fn products<'a, T: Number>(
    x: &'a impl AsBufferSlice<T>,
    y: &'a impl AsBufferSlice<T>,
) -> Pipeline<'a, impl Stage<Item = T>> {
    iter(x).zip(y).convert(device_fn!(|(x, y)| x.wrapped_product(y)))
}

/// The least element, or `None` if there are none. As with [`f32::min`], it is a NaN only if all are.
pub fn min<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Option<T>> {
    iter(data).min()
}

/// The greatest element, or `None` if there are none. As with [`f32::max`], it is a NaN only if all are.
pub fn max<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Option<T>> {
    iter(data).max()
}

/// The first position of the element that [`min`] gives, and that element.
pub fn argmin<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Option<(usize, T)>> {
    iter(data).argmin()
}

/// The first position of the element that [`max`] gives, and that element.
pub fn argmax<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Option<(usize, T)>> {
    iter(data).argmax()
}

/// Combines the elements with `operator`, or gives `identity` if there are none.
///
/// The operator must be associative, and leave a value as it is when the other operand is `identity`. It need not be
/// commutative: the elements keep their order.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let flags = Device::best()?.upload(&[0b0001_u32, 0b0100, 0b0101])?;
/// assert_eq!(algo::reduce(&flags, 0, device_fn!(|a, b| a | b))?, 0b0101);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub fn reduce<T: DeviceType + Copy>(
    data: &impl AsBufferSlice<T>,
    identity: T,
    operator: DeviceFn<(T, T), T, impl Call<(T, T), T>>,
) -> Result<T> {
    iter(data).reduce(identity, operator)
}

impl<S: Stage<Item: Number>> Pipeline<'_, S> {
    /// As [`sum`].
    pub fn sum(self) -> Result<S::Item> {
        self.fold(Sum, S::Item::EMPTY_SUM)
    }

    /// As [`product`].
    pub fn product(self) -> Result<S::Item> {
        self.fold(Product, S::Item::EMPTY_PRODUCT)
    }

    /// As [`min`].
    pub fn min(self) -> Result<Option<S::Item>> {
        Ok(self.extreme::<false>()?.map(|(_, value)| value))
    }

    /// As [`max`].
    pub fn max(self) -> Result<Option<S::Item>> {
        Ok(self.extreme::<true>()?.map(|(_, value)| value))
    }

    /// As [`argmin`].
    pub fn argmin(self) -> Result<Option<(usize, S::Item)>>
    where
        S: Indexed,
    {
        self.extreme::<false>()
    }

    /// As [`argmax`].
    pub fn argmax(self) -> Result<Option<(usize, S::Item)>>
    where
        S: Indexed,
    {
        self.extreme::<true>()
    }

    fn extreme<const GREATEST: bool>(self) -> Result<Option<(usize, S::Item)>> {
        let found = self.then(Enumerate(self.stage)).fold(Extreme::<GREATEST>, (NOWHERE, S::Item::EMPTY_SUM))?;
        Ok((found.0 != NOWHERE).then_some(found))
    }
}

impl<'a, S: Stage> Pipeline<'a, S> {
    /// As [`reduce`].
    pub fn reduce(
        self,
        identity: S::Item,
        operator: DeviceFn<(S::Item, S::Item), S::Item, impl Call<(S::Item, S::Item), S::Item>>,
    ) -> Result<S::Item> {
        self.fold(Custom(operator.code), identity)
    }

    /// The number of items.
    pub fn count(self) -> Result<usize> {
        self.ones().sum()
    }

    pub(super) fn ones(self) -> Pipeline<'a, impl Stage<Item = usize>> {
        self.convert(device_fn!(|_| 1))
    }

    fn fold(self, operator: impl Operator<S::Item>, identity: S::Item) -> Result<S::Item> {
        let mut totals = self.tile_totals(operator, identity)?;
        while totals.len() > 1 {
            totals = iter(&totals).tile_totals(operator, identity)?;
        }
        Ok(totals.to_vec()?.pop().unwrap_or(identity))
    }

    pub(super) fn tile_totals<O: Operator<S::Item>>(self, operator: O, identity: S::Item) -> Result<Buffer<S::Item>> {
        check_shareable::<S::Item>()?;
        // SAFETY: each group writes its total, unless one panics, and then the buffer is dropped unread.
        let mut totals = unsafe { self.device.uninit(self.rows()?.div_ceil(TILE))? };
        settle(self.reduce_tiles(operator, identity, totals.as_slice_mut())?, S::MAY_PANIC || O::MAY_PANIC)?;
        Ok(totals)
    }

    fn reduce_tiles(
        self,
        operator: impl Operator<S::Item>,
        identity: S::Item,
        mut totals: BufferSliceMut<'_, S::Item>,
    ) -> Result<Event> {
        if const { Self::IS_LARGE } {
            return self.reduce_by_strips(operator, identity, totals);
        }
        let (len, (a, b, c, d), grid) = (self.rows()?, &self.columns, totals.len() * GROUP);
        reduce_tiles(self.stage, a, b, c, d, len, operator, identity, &mut totals).enqueue(self.device, grid)
    }
}

#[kernel(group_size = GROUP)]
fn reduce_tiles<S: Stage, O: Operator<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    operator: O,
    identity: S::Item,
    totals: &mut [S::Item],
) {
    let total = if O::COMMUTES {
        let own = match tile_is_whole(len) {
            true => fold_runs(operator, identity, read_whole_tile(stage, (a, b, c, d))),
            false => fold_runs(operator, identity, read_partial_tile(stage, (a, b, c, d), len)),
        };
        operator.reduce_group(identity, own)
    } else {
        let runs = read_tile(stage, (a, b, c, d), len);
        let mut scan = GroupScan::new(operator, identity, identity);
        for run in runs {
            scan.advance(fold_run(operator, identity, run));
        }
        (local_id(0) == 0).then_some(scan.total)
    };
    if let Some(total) = total {
        totals[group_id(0)] = total;
    }
}
