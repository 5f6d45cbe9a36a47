//! From a pipeline to a buffer.

use super::function::{Call, DeviceFn};
use super::operator::Sum;
use super::pipeline::{Indexed, Pipeline, Row, Stage, iter};
use super::scan::inclusive_scan;
use super::tile::{GROUP, GroupScan, TILE, read_tile};
use super::{check_length, check_shareable, settle};
use crate::prelude::*;
use crate::{AsBufferSlice, AsBufferSliceMut, Result};

/// The elements for which `keep` is true, in their order.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let (x, limit) = (Device::best()?.upload(&[3, 1, 4, 1, 5])?, 2);
/// assert_eq!(algo::filter(&x, device_fn!(|v| v > limit))?.to_vec()?, [3, 4, 5]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub fn filter<T: DeviceType + Copy>(
    data: &impl AsBufferSlice<T>,
    keep: DeviceFn<(T,), bool, impl Call<(T,), bool>>,
) -> Result<Buffer<T>> {
    iter(data).filter(keep).collect()
}

impl<S: Stage> Pipeline<'_, S> {
    /// A new buffer of the items, in their order.
    ///
    /// With a filter the pipeline runs twice: to count the items, and to write them.
    pub fn collect(self) -> Result<Buffer<S::Item>> {
        if S::FILTERS {
            return self.compact();
        }
        // SAFETY: each item is written, unless a work-item panics, and then the buffer is dropped unread.
        let mut out = unsafe { self.device.uninit(self.rows()?)? };
        self.write(&mut out).map(|()| out)
    }

    /// Writes the items to `out`, which must be as long as the pipeline.
    pub fn collect_into(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()>
    where
        S: Indexed,
    {
        self.write(out)
    }

    fn write(self, out: &mut impl AsBufferSliceMut<S::Item>) -> Result<()> {
        let (len, (a, b, c, d), mut out) = (self.rows()?, &self.columns, out.as_slice_mut());
        check_length("the buffer to collect into", out.len(), len)?;
        settle(write_items(self.stage, a, b, c, d, &mut out).enqueue(self.device, len)?, S::MAY_PANIC)
    }

    fn compact(self) -> Result<Buffer<S::Item>> {
        check_shareable::<S::Item>()?;
        if const { Self::IS_LARGE } {
            return self.compact_by_strips();
        }
        let (len, (a, b, c, d)) = (self.rows()?, &self.columns);
        let ends = inclusive_scan(&self.ones().tile_totals(Sum, 0)?)?;
        let kept = ends.slice(ends.len().saturating_sub(1)..).to_vec()?.pop().unwrap_or(0);
        // SAFETY: a kernel's result depends on its inputs alone, so the items that were counted are the ones that are
        // written, unless a work-item panics, and then the buffer is dropped unread. If two builds of the same float
        // function do differ, `compact_tiles` panics.
        let mut out = unsafe { self.device.uninit(kept)? };
        compact_tiles(self.stage, a, b, c, d, len, &ends, &mut out).run(self.device, len.div_ceil(TILE) * GROUP)?;
        Ok(out)
    }
}

#[kernel]
fn write_items<S: Stage>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    out: &mut S::Item,
) {
    let index = global_id(0);
    if let Some(item) = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)) {
        *out = item;
    }
}

/// `ends` has the number of items up to the end of each tile.
#[kernel(group_size = GROUP)]
fn compact_tiles<S: Stage>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    ends: &[usize],
    out: &mut [S::Item],
) {
    let start = if group_id(0) > 0 { ends[group_id(0) - 1] } else { 0 };
    let runs = read_tile(stage, (a, b, c, d), len);
    let mut scan = GroupScan::new(Sum, 0, 0);
    let firsts = runs.map(|run| scan.advance(run.iter().map(|item| u32::from(item.is_some())).sum::<u32>()));
    for (run, first) in runs.into_iter().zip(firsts) {
        let mut next = start + first as usize;
        for item in run {
            if let Some(item) = item {
                out[next] = item;
                next += 1;
            }
        }
    }
    if local_id(0) == 0 {
        assert!(start + scan.total as usize == ends[group_id(0)], "the filter kept other items on its second run");
    }
}
