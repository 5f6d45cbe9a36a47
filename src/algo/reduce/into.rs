//! Reductions that leave their result on the device, so that nothing waits.

use super::products;
use crate::algo::function::{Call, DeviceFn};
use crate::algo::number::{Arithmetic, Number};
use crate::algo::operator::{Custom, Extreme, NOWHERE, Operator, Product, Sum};
use crate::algo::pipeline::{Enumerate, Indexed, Pipeline, Stage, iter};
use crate::algo::tile::TILE;
use crate::algo::{check_device, check_length, check_shareable, check_supported};
use crate::prelude::*;
use crate::{AsBufferSlice, AsBufferSliceMut, BufferSliceMut, Result};

/// Writes what [`sum`](super::sum) would give to a buffer or range of one element, and returns without waiting.
///
/// A kernel reads the result through a `&T` parameter.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// #[kernel]
/// fn normalise(total: &f32, x: &mut f32) {
///     *x /= *total;
/// }
///
/// let device = Device::best()?;
/// let (mut x, mut total) = (device.upload(&[1.0, 3.0])?, device.zeros(1)?);
/// algo::sum_into(&x, &mut total)?;
/// normalise(&total, &mut x).enqueue(&device, ..)?;
/// assert_eq!(x.to_vec()?, [0.25, 0.75]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If `out` has another length or is on another device. It is then unchanged.
pub fn sum_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<T>) -> Result<()> {
    iter(data).sum_into(out)
}

/// As [`sum_into`], for [`product`](super::product).
pub fn product_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<T>) -> Result<()> {
    iter(data).product_into(out)
}

/// As [`sum_into`], for [`dot`](super::dot).
pub fn dot_into<T: Number>(
    x: &impl AsBufferSlice<T>,
    y: &impl AsBufferSlice<T>,
    out: &mut impl AsBufferSliceMut<T>,
) -> Result<()> {
    products(x, y).sum_into(out)
}

/// As [`sum_into`], for [`min`](super::min). No elements give the greatest integer, or infinity.
pub fn min_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<T>) -> Result<()> {
    iter(data).min_into(out)
}

/// As [`sum_into`], for [`max`](super::max). No elements give the least integer, or negative infinity.
pub fn max_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<T>) -> Result<()> {
    iter(data).max_into(out)
}

/// As [`min_into`], with the first position of that element. No elements give the position `usize::MAX`.
pub fn argmin_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<(usize, T)>) -> Result<()> {
    iter(data).argmin_into(out)
}

/// As [`max_into`], with the first position of that element. No elements give the position `usize::MAX`.
pub fn argmax_into<T: Number>(data: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<(usize, T)>) -> Result<()> {
    iter(data).argmax_into(out)
}

/// As [`sum_into`], for [`reduce`](super::reduce). A panic in the operator is returned by whatever next waits for `out`,
/// whose value then means nothing.
pub fn reduce_into<T: DeviceType + Copy>(
    data: &impl AsBufferSlice<T>,
    identity: T,
    operator: DeviceFn<(T, T), T, impl Call<(T, T), T>>,
    out: &mut impl AsBufferSliceMut<T>,
) -> Result<()> {
    iter(data).reduce_into(identity, operator, out)
}

impl<S: Stage<Item: Number>> Pipeline<'_, S> {
    /// As [`sum_into`]. Here and in its kin, a panic in a closure is returned by whatever next waits for `out`, whose
    /// value then means nothing.
    pub fn sum_into(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()> {
        self.fold_into(Sum, S::Item::EMPTY_SUM, out.as_slice_mut())
    }

    /// As [`product_into`].
    pub fn product_into(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()> {
        self.fold_into(Product, S::Item::EMPTY_PRODUCT, out.as_slice_mut())
    }

    /// As [`min_into`].
    pub fn min_into(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()> {
        self.extreme_value_into::<false>(out.as_slice_mut())
    }

    /// As [`max_into`].
    pub fn max_into(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()> {
        self.extreme_value_into::<true>(out.as_slice_mut())
    }

    /// As [`argmin_into`].
    pub fn argmin_into(self, out: &mut impl AsBufferSliceMut<(usize, S::Item)>) -> Result<()>
    where
        S: Indexed,
    {
        self.extreme_into::<false>(out.as_slice_mut())
    }

    /// As [`argmax_into`].
    pub fn argmax_into(self, out: &mut impl AsBufferSliceMut<(usize, S::Item)>) -> Result<()>
    where
        S: Indexed,
    {
        self.extreme_into::<true>(out.as_slice_mut())
    }

    fn extreme_into<const GREATEST: bool>(self, out: BufferSliceMut<'_, (usize, S::Item)>) -> Result<()> {
        check_supported::<S::Item>(self.device)?;
        let none = (NOWHERE, if GREATEST { S::Item::EMPTY_MAX } else { S::Item::EMPTY_MIN });
        self.then(Enumerate(self.stage)).fold_into(Extreme::<GREATEST>, none, out)
    }

    fn extreme_value_into<const GREATEST: bool>(self, mut out: BufferSliceMut<'_, S::Item>) -> Result<()> {
        check_result(self.device, &out)?;
        let mut found = self.device.zeros(1)?;
        self.extreme_into::<GREATEST>(found.as_slice_mut())?;
        iter(&found).convert(device_fn!(|(_, value)| value)).collect_into(&mut out)
    }
}

impl<S: Stage> Pipeline<'_, S> {
    /// As [`reduce_into`].
    pub fn reduce_into(
        self,
        identity: S::Item,
        operator: DeviceFn<(S::Item, S::Item), S::Item, impl Call<(S::Item, S::Item), S::Item>>,
        out: &mut impl AsBufferSliceMut<S::Item>,
    ) -> Result<()> {
        self.fold_into(Custom(operator.code), identity, out.as_slice_mut())
    }

    /// As [`sum_into`], for [`count`](Self::count).
    pub fn count_into(self, out: &mut impl AsBufferSliceMut<usize>) -> Result<()> {
        self.ones().sum_into(out)
    }

    fn fold_into<O: Operator<S::Item>>(
        self,
        operator: O,
        identity: S::Item,
        mut out: BufferSliceMut<'_, S::Item>,
    ) -> Result<()> {
        check_shareable::<S::Item>()?;
        check_result(self.device, &out)?;
        let totals = match self.rows()?.div_ceil(TILE) {
            0 => return out.fill(identity),
            1 => return self.reduce_tiles(operator, identity, out).map(drop),
            // Nothing waits to see whether a group panics, so its total must be valid without it.
            tiles if S::MAY_PANIC || O::MAY_PANIC => {
                let mut totals = self.device.zeros(tiles)?;
                self.reduce_tiles(operator, identity, totals.as_slice_mut())?;
                totals
            }
            _ => self.tile_totals(operator, identity)?,
        };
        iter(&totals).fold_into(operator, identity, out)
    }
}

fn check_result<T: DeviceType>(device: &Device, out: &BufferSliceMut<'_, T>) -> Result<()> {
    check_length("the buffer for the result", out.len(), 1)?;
    check_device(out.device(), device)?;
    check_supported::<T>(device)
}
