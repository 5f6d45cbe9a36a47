//! Histograms: each group counts in its own memory, and then adds its counts to the whole.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::number::{Arithmetic, Float, Integer};
use super::pipeline::{Pipeline, Row, Stage, iter};
use super::tile::{GROUP, ROUNDS, RUN, TILE, position, read_tile};
use crate::prelude::*;
use crate::{AsBufferSlice, Error, Result};

/// Bins beyond these are counted in main memory.
const LOCAL_BINS: usize = 4096;

/// How often each of the numbers `0..bins` occurs among the elements.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let dice = Device::best()?.upload(&[2_u8, 0, 2, 3])?;
/// assert_eq!(algo::histogram(&dice, 4)?.to_vec()?, [1, 0, 2, 1]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// An element that is not among those numbers is a panic of the kernel, which names its position. To ignore such
/// elements, [`filter`](Pipeline::filter) them out.
pub fn histogram<T: Integer>(data: &impl AsBufferSlice<T>, bins: usize) -> Result<Buffer<u64>> {
    iter(data).histogram(bins)
}

/// How many elements fall into each of `bins` equal parts of `range`. Those outside it, and NaNs, are not counted.
///
/// Each part includes its lower end, and the last one also its upper end.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let x = Device::best()?.upload(&[0.0_f32, 0.1, 0.5, 1.0, 7.0])?;
/// assert_eq!(algo::histogram_between(&x, 0.0..=1.0, 4)?.to_vec()?, [2, 0, 1, 1]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If there are no bins, or the width of the range is not positive and finite.
pub fn histogram_between<T: Float>(
    data: &impl AsBufferSlice<T>,
    range: RangeInclusive<T>,
    bins: usize,
) -> Result<Buffer<u64>> {
    let (low, high) = range.into_inner();
    let invalid = |reason: &str| Err(Error::Invalid { what: "histogram", reason: reason.to_owned() });
    if bins == 0 {
        return invalid("it needs at least one bin");
    }
    // A width that is infinite or not a number divides by itself to NaN.
    if !(low < high && high.step_between(low, high, 1) == 1) {
        return invalid("its range must have a positive, finite width");
    }
    let bin = device_fn!(|x: T| (low <= x && x <= high).then(|| x.step_between(low, high, bins).min(bins - 1)));
    iter(data).filter_map(bin).histogram(bins)
}

impl<S: Stage<Item: Integer>> Pipeline<'_, S> {
    /// As [`histogram`].
    pub fn histogram(self, bins: usize) -> Result<Buffer<u64>> {
        let (len, (a, b, c, d)) = (self.rows()?, &self.columns);
        let mut halves = self.device.zeros::<[u32; 2]>(bins)?.into_flattened();
        count_bins(self.stage, a, b, c, d, len, bins, &mut halves).run(self.device, len.div_ceil(TILE) * GROUP)?;
        join(&halves.into_chunks()?)
    }
}

#[inline]
fn join(halves: &Buffer<[u32; 2]>) -> Result<Buffer<u64>> {
    iter(halves).convert(device_fn!(|[low, high]| u64::from(high) << 32 | u64::from(low))).collect()
}

/// Each count is two words, since not every device has 64-bit atomics.
#[device]
#[inline]
fn add(halves: &[AtomicU32], bin: usize, count: u32) {
    if halves[2 * bin].fetch_add(count, Relaxed) > u32::MAX - count {
        halves[2 * bin + 1].fetch_add(1, Relaxed);
    }
}

#[kernel(group_size = GROUP)]
fn count_bins<S: Stage<Item: Integer>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    bins: usize,
    halves: &[AtomicU32],
) {
    let counts = Local::<AtomicU32, LOCAL_BINS>::new();
    let runs = read_tile(stage, (a, b, c, d), len);
    for round in 0..ROUNDS {
        for offset in 0..RUN {
            let Some(item) = runs[round][offset] else { continue };
            // The keys of integers are as far apart as they are, and a negative one wraps to beyond every bin.
            let bin = item.radix_key().wrapping_sub(S::Item::EMPTY_SUM.radix_key()) as usize;
            assert!(
                bin < bins,
                "the item at position {} is not in 0..{bins}, so it has no bin",
                position(round, offset)
            );
            if bin < LOCAL_BINS {
                counts[bin].fetch_add(1, Relaxed);
            } else {
                add(halves, bin, 1);
            }
        }
    }
    barrier();
    for bin in (local_id(0)..bins.min(LOCAL_BINS)).step_by(GROUP) {
        let count = counts[bin].load(Relaxed);
        if count > 0 {
            add(halves, bin, count);
        }
    }
}
