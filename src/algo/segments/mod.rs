//! Reductions and scans of each of the segments into which a buffer is cut.
//!
//! Work is dealt by elements and not by segments, so their lengths do not matter. A bit for each element says whether it
//! ends its segment. What a segment has in earlier tiles than its last is brought in afterwards; see `crossings`.

mod crossings;
mod strips;
mod tile;

use std::fmt;

pub(super) use crossings::Crossings;
use oxcl_runtime::launch::room_for;
pub(super) use tile::{Ends, RUN, load_run, number_of, scan_tile, write_totals};
use tile::{Segmented, TILE, WORD_BITS, reduce_segments, scan_segments, tile_tails};

use super::function::{Call, DeviceFn};
use super::number::Number;
use super::operator::{Custom, Operator, Sum};
use super::pipeline::iter;
use super::strips::is_large;
use super::tile::GROUP;
use super::{check_device, check_length, check_shareable, check_supported, settle};
use crate::{AsBufferSlice, Buffer, BufferSlice, BufferSliceMut, Device, DeviceType, Error, Event, Result};

/// How a buffer is cut into adjacent segments, of any lengths. It is checked and analysed once, for any number of uses.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// let (x, segments) = (device.upload(&[1, 2, 3, 4, 5])?, algo::Segments::new(&device, &[0, 2, 2, 5])?);
/// assert_eq!(segments.sum(&x)?.to_vec()?, [3, 0, 12]);
/// assert_eq!(segments.inclusive_scan(&x)?.to_vec()?, [1, 3, 3, 7, 12]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// Each method refuses a buffer of another length or on another device, and returns a panic of its operator.
pub struct Segments {
    count: usize,
    elements: usize,
    pub(super) ends: Buffer<Ends>,
    /// The numbers of the segments that are not empty, unless none is.
    pub(super) numbers: Buffer<u32>,
    crossings: Crossings,
}

impl fmt::Debug for Segments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segments").field("len", &self.count).field("elements", &self.elements).finish_non_exhaustive()
    }
}

impl Segments {
    /// Segment `i` is `starts[i]..starts[i + 1]`, so the last of `starts` is the number of elements.
    ///
    /// # Errors
    ///
    /// If `starts` does not begin with 0, or descends anywhere.
    pub fn new(device: &Device, starts: &[u32]) -> Result<Self> {
        check_starts(starts).map_err(|reason| Error::Invalid { what: "segments", reason })?;
        Self::from_checked(device, starts)
    }

    pub(super) fn from_checked(device: &Device, starts: &[u32]) -> Result<Self> {
        let (count, elements) = (starts.len() - 1, starts[starts.len() - 1] as usize);
        let words = elements.next_multiple_of(TILE) / WORD_BITS;
        let (mut numbers, mut ends) = (room_for::<u32>(count)?, room_for(words)?);
        numbers.extend((0..count).filter(|&at| starts[at] < starts[at + 1]).map(|at| at as u32));
        ends.resize(words, Ends { bits: 0, before: 0 });
        for last in numbers.iter().map(|&number| starts[number as usize + 1] as usize - 1) {
            ends[last / WORD_BITS].bits |= 1 << (last % WORD_BITS);
        }
        for word in 1..ends.len() {
            ends[word].before = ends[word - 1].before + ends[word - 1].bits.count_ones();
        }
        if numbers.len() == count {
            numbers.clear();
        }
        let crossings = Crossings::new(device, starts, TILE)?;
        Ok(Self { count, elements, ends: device.upload(&ends)?, numbers: device.upload(&numbers)?, crossings })
    }

    /// The number of segments.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no segments.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// What [`sum`](super::sum) gives for each segment, but for the order in which floats are added.
    pub fn sum<T: Number>(&self, data: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
        self.fold(data.as_slice(), Sum, T::EMPTY_SUM)
    }

    /// What [`reduce`](super::reduce) gives for each segment.
    pub fn reduce<T: DeviceType + Copy>(
        &self,
        data: &impl AsBufferSlice<T>,
        identity: T,
        operator: DeviceFn<(T, T), T, impl Call<(T, T), T>>,
    ) -> Result<Buffer<T>> {
        self.fold(data.as_slice(), Custom(operator.code), identity)
    }

    /// The sum of its segment up to and including each element.
    pub fn inclusive_scan<T: Number>(&self, data: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
        self.scan(data.as_slice(), Sum, T::EMPTY_SUM, true)
    }

    /// Zero plus what comes before each element in its segment.
    pub fn exclusive_scan<T: Number>(&self, data: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
        self.scan(data.as_slice(), Sum, T::POSITIVE_ZERO, false)
    }

    /// As [`inclusive_scan`](Self::inclusive_scan), with an operator as for [`reduce`](super::reduce).
    pub fn inclusive_scan_by<T: DeviceType + Copy>(
        &self,
        data: &impl AsBufferSlice<T>,
        identity: T,
        operator: DeviceFn<(T, T), T, impl Call<(T, T), T>>,
    ) -> Result<Buffer<T>> {
        self.scan(data.as_slice(), Custom(operator.code), identity, true)
    }

    /// As [`exclusive_scan`](Self::exclusive_scan), with an operator as for [`reduce`](super::reduce).
    pub fn exclusive_scan_by<T: DeviceType + Copy>(
        &self,
        data: &impl AsBufferSlice<T>,
        identity: T,
        operator: DeviceFn<(T, T), T, impl Call<(T, T), T>>,
    ) -> Result<Buffer<T>> {
        self.scan(data.as_slice(), Custom(operator.code), identity, false)
    }

    pub(super) fn device(&self) -> &Device {
        self.ends.device()
    }

    /// Whether some segment has no element to end it, so that no kernel writes its total.
    pub(super) fn has_empty(&self) -> bool {
        !self.numbers.is_empty() || self.elements == 0
    }

    fn check<T: DeviceType>(&self, data: BufferSlice<'_, T>) -> Result<()> {
        check_length("the buffer to cut into segments", data.len(), self.elements)?;
        check_device(data.device(), self.device())?;
        check_shareable::<T>().and(check_supported::<T>(self.device()))
    }

    fn grid(&self) -> usize {
        self.elements.div_ceil(TILE) * GROUP
    }

    fn fold<T: DeviceType + Copy, O: Operator<T>>(
        &self,
        data: BufferSlice<'_, T>,
        operator: O,
        identity: T,
    ) -> Result<Buffer<T>> {
        self.check(data)?;
        // SAFETY: each total is written, unless a work-item panics, and then the buffer is dropped unread.
        let mut out = unsafe { self.device().uninit(self.count)? };
        self.fold_with(operator, identity, out.as_slice_mut(), |out, tails, grid| {
            if const { is_large::<T>() } {
                return self.reduce_by_strips(data, operator, identity, out, tails);
            }
            reduce_segments(&data, &self.ends, &self.numbers, operator, identity, out, tails)
                .enqueue(self.device(), grid)
        })?;
        Ok(out)
    }

    /// `launch` starts a kernel, on the grid that it is given, that calls [`write_totals`].
    pub(super) fn fold_with<T: DeviceType + Copy, O: Operator<T>>(
        &self,
        operator: O,
        identity: T,
        mut out: BufferSliceMut<'_, T>,
        launch: impl FnOnce(&mut BufferSliceMut<'_, T>, &mut Buffer<T>, usize) -> Result<Event>,
    ) -> Result<()> {
        // SAFETY: each tile writes its tail, unless a work-item panics, and then the buffer is dropped unread.
        let mut tails = unsafe { self.device().uninit(self.crossings.tails_len())? };
        if self.has_empty() {
            out.fill(identity)?;
        }
        settle(launch(&mut out, &mut tails, self.grid())?, O::MAY_PANIC)?;
        self.crossings.join(operator, identity, 1, tails, out)
    }

    fn scan<T: DeviceType + Copy, O: Operator<T>>(
        &self,
        data: BufferSlice<'_, T>,
        operator: O,
        identity: T,
        inclusive: bool,
    ) -> Result<Buffer<T>> {
        self.check(data)?;
        let (device, tiles) = (self.device(), self.elements.div_ceil(TILE));
        // SAFETY: each launch writes all of its buffer, unless a work-item panics, and then both are dropped unread.
        let (mut tails, mut out) = unsafe { (device.uninit(tiles.saturating_sub(1))?, device.uninit(self.elements)?) };
        if const { is_large::<T>() } {
            settle(self.scan_by_strips(data, operator, identity, inclusive, &mut out)?, O::MAY_PANIC)?;
            return Ok(out);
        }
        let grid = tails.len() * GROUP;
        settle(tile_tails(&data, &self.ends, operator, identity, &mut tails).enqueue(device, grid)?, O::MAY_PANIC)?;
        let carries = iter(&tails).scan(Segmented(operator), (false, identity), true)?;
        let launch = scan_segments(&data, &self.ends, operator, identity, inclusive, &carries, &mut out);
        settle(launch.enqueue(device, self.grid())?, O::MAY_PANIC)?;
        Ok(out)
    }
}

pub(super) fn check_starts(starts: &[u32]) -> std::result::Result<(), String> {
    match (starts.first(), starts.windows(2).position(|pair| pair[0] > pair[1])) {
        (None, _) => Err("there are no starts, but the end needs one too; `[0]` stands for nothing".to_owned()),
        (Some(first @ 1..), _) => Err(format!("the first start is {first}, but it must be 0")),
        (_, Some(at)) => {
            Err(format!("start {} is {}, which is less than the {} before it", at + 1, starts[at + 1], starts[at]))
        }
        _ if u32::try_from(starts.len() - 1).is_err() => Err("there are more than 2^32 starts".to_owned()),
        _ => Ok(()),
    }
}
