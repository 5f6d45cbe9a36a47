//! Scans: the tiles are reduced, their totals are scanned, and each tile is then scanned from the total before it.
//!
//! That reads the input twice. A single pass would have each group wait for the one before, which OpenCL does not
//! promise will ever run, and would round floats differently from run to run.

use super::function::{Call, DeviceFn};
use super::number::{Arithmetic, Number};
use super::operator::{Custom, Operator, Sum};
use super::pipeline::{Column, Indexed, Pipeline, Row, iter};
use super::tile::{GROUP, GroupScan, ROUNDS, RUN, TILE, fold_run, position, read_tile, tile_is_whole};
use super::{check_shareable, settle};
use crate::prelude::*;
use crate::{AsBufferSlice, Result};

/// The sum of the elements up to and including each one. Integers wrap.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let sizes = Device::best()?.upload(&[3, 1, 4])?;
/// assert_eq!(algo::inclusive_scan(&sizes)?.to_vec()?, [3, 4, 8]);
/// assert_eq!(algo::exclusive_scan(&sizes)?.to_vec()?, [0, 3, 4]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub fn inclusive_scan<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
    iter(data).inclusive_scan()
}

/// Zero plus the elements before each one. Integers wrap.
pub fn exclusive_scan<T: Number>(data: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
    iter(data).exclusive_scan()
}

impl<S: Indexed<Item: Number>> Pipeline<'_, S> {
    /// As [`inclusive_scan`].
    pub fn inclusive_scan(self) -> Result<Buffer<S::Item>> {
        self.scan(Sum, S::Item::EMPTY_SUM, true)
    }

    /// As [`exclusive_scan`].
    pub fn exclusive_scan(self) -> Result<Buffer<S::Item>> {
        self.scan(Sum, S::Item::POSITIVE_ZERO, false)
    }
}

impl<S: Indexed> Pipeline<'_, S> {
    /// The items up to and including each one, combined as by [`reduce`](super::reduce).
    ///
    /// ```
    /// # use oxcl::{algo, prelude::*};
    /// let prices = Device::best()?.upload(&[3_u32, 1, 4, 1])?;
    /// let highs = algo::iter(&prices).inclusive_scan_by(0, device_fn!(|a, b| a.max(b)))?;
    /// assert_eq!(highs.to_vec()?, [3, 3, 4, 4]);
    /// # Ok::<(), oxcl::Error>(())
    /// ```
    pub fn inclusive_scan_by(
        self,
        identity: S::Item,
        operator: DeviceFn<(S::Item, S::Item), S::Item, impl Call<(S::Item, S::Item), S::Item>>,
    ) -> Result<Buffer<S::Item>> {
        self.scan(Custom(operator.code), identity, true)
    }

    /// The items before each one, combined as by [`reduce`](super::reduce). The first result is `identity`.
    pub fn exclusive_scan_by(
        self,
        identity: S::Item,
        operator: DeviceFn<(S::Item, S::Item), S::Item, impl Call<(S::Item, S::Item), S::Item>>,
    ) -> Result<Buffer<S::Item>> {
        self.scan(Custom(operator.code), identity, false)
    }

    pub(super) fn scan<O: Operator<S::Item>>(
        self,
        operator: O,
        identity: S::Item,
        inclusive: bool,
    ) -> Result<Buffer<S::Item>> {
        check_shareable::<S::Item>()?;
        let (len, (a, b, c, d)) = (self.rows()?, &self.columns);
        // SAFETY: each item is written, unless a work-item panics, and then the buffer is dropped unread.
        let mut out = unsafe { self.device.uninit(len)? };
        let ends = (len > TILE).then(|| iter(&self.tile_totals(operator, identity)?).scan(operator, identity, true));
        let ends = ends.transpose()?;
        let ends = Column(ends.as_ref().map(Buffer::as_slice));
        let launch = if const { Self::IS_LARGE } {
            self.scan_by_strips(operator, identity, inclusive, ends, &mut out)
        } else {
            scan_tiles(self.stage, a, b, c, d, len, operator, identity, inclusive, &ends, &mut out)
                .enqueue(self.device, len.div_ceil(TILE) * GROUP)
        };
        settle(launch?, S::MAY_PANIC || O::MAY_PANIC)?;
        Ok(out)
    }
}

/// `ends` has the total up to the end of each tile, unless there is only one.
#[kernel(group_size = GROUP)]
fn scan_tiles<S: Indexed, O: Operator<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    operator: O,
    identity: S::Item,
    inclusive: bool,
    ends: &[S::Item],
    out: &mut [S::Item],
) {
    let start = if group_id(0) > 0 { ends[group_id(0) - 1] } else { identity };
    let runs = read_tile(stage, (a, b, c, d), len);
    let mut scan = GroupScan::new(operator, identity, start);
    for round in 0..ROUNDS {
        let mut total = scan.advance(fold_run(operator, identity, runs[round]));
        let results = runs[round].map(|item| {
            let before = total;
            total = operator.combine(total, item.unwrap_or(identity));
            if inclusive { total } else { before }
        });
        if tile_is_whole(len) {
            for offset in 0..RUN {
                out[position(round, offset)] = results[offset];
            }
        } else {
            for offset in 0..RUN {
                if position(round, offset) < len {
                    out[position(round, offset)] = results[offset];
                }
            }
        }
    }
}
