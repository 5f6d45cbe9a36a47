//! Histograms: each group counts in its own memory, and then adds its counts to the whole.

mod few_bins;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use oxcl_runtime::launch::room_for;

use super::number::{Float, Integer};
use super::pipeline::{Column, Pipeline, Row, Stage, iter};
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
/// Each part includes its lower end, and the last one also its upper end. An end is the number of the elements' type that
/// is nearest to the exact one, so 0.7 is in the eighth tenth of `0.0..=1.0`.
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
    let items = iter(data);
    // Too many bins must fail here, before the host lists their ends.
    let halves = items.device.zeros(bins)?;
    let edge = |k| T::narrowed(point_between(low.widened(), high.widened(), k, bins));
    let mut edges = room_for::<T>(bins + 1)?;
    edges.extend([low].into_iter().chain((1..bins).map(edge)).chain([high]));
    let edges = items.device.upload(&edges)?;
    items.count_in(halves, Between { low, high }, Column(Some(edges.as_slice())))
}

/// The number nearest to `(low * (n - k) + high * k) / n`. Each rounding error is carried along, so that a point that
/// can be represented is found exactly.
fn point_between(low: f64, high: f64, k: usize, n: usize) -> f64 {
    const HEADROOM: f64 = (1_u128 << 64) as f64;
    let scale = if low.abs().max(high.abs()) > f64::MAX / HEADROOM { HEADROOM } else { 1.0 };
    let product = |x: f64, y: f64| (x * y, x.mul_add(y, -(x * y)));
    let ((a, a_error), (b, b_error)) = (product(low / scale, (n - k) as f64), product(high / scale, k as f64));
    let sum = a + b;
    let b_in_sum = sum - a;
    let error = (a - (sum - b_in_sum)) + (b - b_in_sum) + (a_error + b_error);
    let quotient = sum / n as f64;
    (quotient + ((-quotient).mul_add(n as f64, sum) + error) / n as f64) * scale
}

/// How an item finds its bin, if it has one.
#[device]
trait Binning<T>: DeviceType + Copy {
    fn bin(self, item: T, position: usize, bins: usize, edges: &[T]) -> Option<usize>;
}

/// An integer is the number of its bin.
#[device]
#[derive(Clone, Copy)]
struct ByValue;

#[device]
impl<T: Integer> Binning<T> for ByValue {
    fn bin(self, item: T, position: usize, bins: usize, _: &[T]) -> Option<usize> {
        // The keys of integers are as far apart as they are, and a negative one wraps to beyond every bin.
        let bin = item.radix_key().wrapping_sub(T::POSITIVE_ZERO.radix_key()) as usize;
        assert!(bin < bins, "the item at position {position} is not in 0..{bins}, so it has no bin");
        Some(bin)
    }
}

/// A float lies between two edges, of which these are the first and the last.
#[device]
#[derive(Clone, Copy)]
struct Between<T> {
    low: T,
    high: T,
}

#[device]
impl<T: Float> Binning<T> for Between<T> {
    fn bin(self, item: T, _: usize, bins: usize, edges: &[T]) -> Option<usize> {
        if !(self.low <= item && item <= self.high) {
            return None;
        }
        // Rounding can put the estimate on the wrong side of an edge.
        let estimate = item.step_between(self.low, self.high, bins).min(bins - 1);
        let is_right = edges[estimate] <= item && item < edges[estimate + 1];
        Some(if is_right { estimate } else { edges[1..bins].partition_point(|edge| *edge <= item) })
    }
}

impl<S: Stage<Item: Integer>> Pipeline<'_, S> {
    /// As [`histogram`].
    pub fn histogram(self, bins: usize) -> Result<Buffer<u64>> {
        let mut halves = self.device.zeros::<[u32; 2]>(bins)?.into_flattened();
        let Some(launch) = self.count_in_few_bins(&mut halves)? else {
            return self.count_in(halves.into_chunks()?, ByValue, Column(None));
        };
        match join(&halves.into_chunks()?).and_then(|counts| launch.wait().map(|()| counts)) {
            // The general kernel names the item.
            Err(Error::Panic(_)) => self.count_in(self.device.zeros(bins)?, ByValue, Column(None)),
            result => result,
        }
    }
}

impl<S: Stage> Pipeline<'_, S> {
    /// `halves` has a zero for each bin.
    fn count_in(
        self,
        halves: Buffer<[u32; 2]>,
        binning: impl Binning<S::Item>,
        edges: Column<'_, S::Item>,
    ) -> Result<Buffer<u64>> {
        let (len, bins, (a, b, c, d)) = (self.rows()?, halves.len(), &self.columns);
        let mut halves = halves.into_flattened();
        if const { Self::IS_LARGE } {
            count_each(self.stage, a, b, c, d, binning, bins, &edges, &mut halves).run(self.device, len)?;
        } else {
            let launch = count_bins(self.stage, a, b, c, d, len, binning, bins, &edges, &mut halves);
            launch.run(self.device, len.div_ceil(TILE) * GROUP)?;
        }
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
fn count_bins<S: Stage, B: Binning<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    binning: B,
    bins: usize,
    edges: &[S::Item],
    halves: &[AtomicU32],
) {
    let counts = Local::<AtomicU32, LOCAL_BINS>::new();
    let runs = read_tile(stage, (a, b, c, d), len);
    for round in 0..ROUNDS {
        for offset in 0..RUN {
            let Some(item) = runs[round][offset] else { continue };
            let Some(bin) = binning.bin(item, position(round, offset), bins, edges) else { continue };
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

/// For rows too large for a group to hold. Reading one takes longer than counting in main memory does.
#[kernel]
fn count_each<S: Stage, B: Binning<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    binning: B,
    bins: usize,
    edges: &[S::Item],
    halves: &[AtomicU32],
) {
    let index = global_id(0);
    let Some(item) = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)) else { return };
    if let Some(bin) = binning.bin(item, index, bins, edges) {
        add(halves, bin, 1);
    }
}
