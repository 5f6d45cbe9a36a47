//! A least-significant-digit radix sort.
//!
//! Each pass sorts by one byte of the keys: the digits of each tile are counted, a scan of the counts says where each
//! tile's keys with each digit go, and then they are moved there. No group waits for another.

mod pass;
mod rank;

use pass::{DIGIT_BITS, DIGITS, count_digits, scatter};
use rank::{GROUP, TILE};

use super::number::Number;
use super::pipeline::{indices, iter};
use super::strips::is_large;
use super::{check_device, check_length, check_shareable};
use crate::prelude::*;
use crate::{AsBufferSliceMut, BufferSliceMut, Result};

/// Sorts the keys in ascending order.
///
/// Floats are ordered as by [`f32::total_cmp`]: -0.0 is before 0.0, and NaNs are at the ends. The sort needs room for
/// a second copy of the keys, and for a byte more each.
pub fn sort<K: Number>(keys: &mut impl AsBufferSliceMut<K>) -> Result<()> {
    let keys = keys.as_slice_mut();
    let mut no_values = keys.device().zeros::<u8>(0)?;
    radix_sort::<K, u8, false>(keys, no_values.as_slice_mut())
}

/// Sorts the keys as [`sort`] does, and moves each value with the key at its position. Equal keys keep their order.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// let mut scores = device.upload(&[0.5_f32, -1.0, 0.5, 0.25])?;
/// let mut order = algo::indices(&device, scores.len()).collect()?;
/// algo::sort_pairs(&mut scores, &mut order)?;
/// assert_eq!(order.to_vec()?, [1, 3, 0, 2]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If the two differ in length or device, or there is no room for a second copy.
pub fn sort_pairs<K: Number, V: DeviceType + Copy>(
    keys: &mut impl AsBufferSliceMut<K>,
    values: &mut impl AsBufferSliceMut<V>,
) -> Result<()> {
    let (keys, values) = (keys.as_slice_mut(), values.as_slice_mut());
    check_shareable::<V>()?;
    check_length("the buffer of values", values.len(), keys.len())?;
    check_device(values.device(), keys.device())?;
    if const { is_large::<V>() } { sort_by_positions(keys, values) } else { radix_sort::<K, V, true>(keys, values) }
}

/// Moves each value once, for values so large that a group has no room for a tile of them.
fn sort_by_positions<K: Number, V: DeviceType + Copy>(
    keys: BufferSliceMut<'_, K>,
    mut values: BufferSliceMut<'_, V>,
) -> Result<()> {
    let device = values.device().clone();
    // SAFETY: all of it is copied to before it is read.
    let mut unsorted = unsafe { device.uninit(values.len())? };
    unsorted.copy_from(&values)?;
    let mut positions = indices(&device, values.len()).collect()?;
    radix_sort::<K, usize, true>(keys, positions.as_slice_mut())?;
    pick(&unsorted, &positions, &mut values).enqueue(&device, positions.len()).map(drop)
}

#[kernel]
fn pick<V: Copy>(unsorted: &[V], positions: &[usize], value: &mut V) {
    *value = unsorted[positions[global_id(0)]];
}

fn radix_sort<K: Number, V: DeviceType + Copy, const PAIRS: bool>(
    keys: BufferSliceMut<'_, K>,
    values: BufferSliceMut<'_, V>,
) -> Result<()> {
    if keys.len() < 2 {
        return Ok(());
    }
    let (device, tiles) = (keys.device(), keys.len().div_ceil(TILE));
    // SAFETY: a pass writes every count, and then every key and value, before anything reads them. It cannot panic.
    let (mut spare_keys, mut spare_values, mut counts) =
        unsafe { (device.uninit(keys.len())?, device.uninit(values.len())?, device.uninit(tiles * DIGITS)?) };
    let (mut from, mut to) = ((keys, values), (spare_keys.as_slice_mut(), spare_values.as_slice_mut()));
    let has_room = device.info().local_memory >= 48 << 10;
    for pass in 0..size_of::<K>() as u32 {
        let shift = pass * DIGIT_BITS;
        count_digits(&from.0, shift, &mut counts).enqueue(device, tiles * GROUP)?;
        let starts = starts_of(&counts)?;
        let launch = match has_room {
            true => scatter::<K, V, PAIRS, 8>(&from.0, &from.1, shift, &counts, &starts, &mut to.0, &mut to.1),
            false => scatter::<K, V, PAIRS, 4>(&from.0, &from.1, shift, &counts, &starts, &mut to.0, &mut to.1),
        };
        launch.enqueue(device, tiles * GROUP)?;
        (from, to) = (to, from);
    }
    if size_of::<K>() % 2 == 1 {
        to.0.copy_from(&from.0)?;
        to.1.copy_from(&from.1)?;
    }
    Ok(())
}

#[inline]
fn starts_of(counts: &Buffer<u32>) -> Result<Buffer<usize>> {
    iter(counts).convert(device_fn!(|count| count as usize)).exclusive_scan()
}
