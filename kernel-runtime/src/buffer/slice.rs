//! Borrowed ranges of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use oxcl_types::DeviceType;

use super::room_for;
use crate::error::check_length;
use crate::memory::{Region, transfer};
use crate::order::Lane;
use crate::{Buffer, Device, Error, Event, Result};

/// A range of a [`Buffer`] that can be read, as `&[T]` is of a `Vec`.
pub struct BufferSlice<'a, T> {
    region: Region<'a>,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

/// A range of a [`Buffer`] that can be written, as `&mut [T]` is of a `Vec`.
pub struct BufferSliceMut<'a, T> {
    shared: BufferSlice<'a, T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Clone for BufferSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for BufferSlice<'_, T> {}

impl<'a, T> BufferSlice<'a, T> {
    /// The `len` elements that fill `region`.
    pub(crate) fn new(region: Region<'a>, len: usize) -> Self {
        Self { region, len, borrow: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.region.device()
    }

    /// A range of this range.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as for a slice.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let (start, len) = start_and_length(range.start_bound().cloned(), range.end_bound().cloned(), self.len);
        Self::new(self.region.part(start * size_of::<T>(), len * size_of::<T>()), len)
    }

    /// The elements before `middle`, and the rest.
    ///
    /// # Panics
    ///
    /// If `middle` is beyond the end.
    #[track_caller]
    pub fn split_at(&self, middle: usize) -> (Self, Self) {
        (self.slice(..middle), self.slice(middle..))
    }

    /// A view as `[T; N]`, such as pixels or rows. `N` must divide the length.
    pub fn chunks<const N: usize>(&self) -> Result<BufferSlice<'a, [T; N]>> {
        match self.len.checked_rem(N) {
            Some(0) => Ok(BufferSlice::new(self.region, self.len / N)),
            _ => Err(Error::Chunks { len: self.len, chunk: N }),
        }
    }

    #[doc(hidden)]
    pub fn region(&self) -> Region<'a> {
        self.region
    }

    /// The elements themselves, on the host device.
    #[doc(hidden)]
    pub fn on_host(&self) -> Option<&'a [T]> {
        // SAFETY: the region holds `len` aligned, valid elements. They are borrowed, and the host device does nothing
        // behind the borrow's back, since all its operations end before they return.
        self.region.host_pointer().map(|first| unsafe { std::slice::from_raw_parts(first.cast(), self.len) })
    }
}

impl<T: DeviceType + Copy> BufferSlice<'_, T> {
    /// Waits for the operations on the elements, and downloads them.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = room_for::<T>(self.len)?;
        // SAFETY: the vector has room, and the read fills it with valid elements.
        unsafe {
            transfer::read(None, self.region, elements.as_mut_ptr().cast())?;
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    /// Waits for the operations on the elements, and downloads them into a slice of the same length.
    pub fn read_into(&self, target: &mut [T]) -> Result<()> {
        check_length("the slice to read into", target.len(), self.len)?;
        // SAFETY: the target has the region's size and type.
        unsafe { transfer::read(None, self.region, target.as_mut_ptr().cast()) }
    }

    /// A copy on the same device.
    pub fn to_buffer(&self) -> Result<Buffer<T>> {
        // SAFETY: it is written before anyone else has it.
        let mut buffer = unsafe { self.device().uninit(self.len)? };
        buffer.copy_from(self).map(|()| buffer)
    }
}

impl<T> fmt::Debug for BufferSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", std::any::type_name::<T>(), self.len, self.device().name())
    }
}

impl<'a, T> BufferSliceMut<'a, T> {
    /// Makes a range writable. It must come from an exclusive borrow.
    pub(crate) fn new(shared: BufferSlice<'a, T>) -> Self {
        Self { shared, borrow: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shared.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.shared.is_empty()
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.shared.device()
    }

    /// The same range, to read.
    pub fn as_slice(&self) -> BufferSlice<'_, T> {
        self.shared
    }

    /// The same range, borrowed again for a shorter time.
    pub fn as_slice_mut(&mut self) -> BufferSliceMut<'_, T> {
        BufferSliceMut::new(self.shared)
    }

    #[doc(hidden)]
    pub fn region(&mut self) -> Region<'a> {
        self.shared.region
    }

    /// The elements themselves, on the host device.
    #[doc(hidden)]
    pub fn into_host(self) -> Option<&'a mut [T]> {
        let BufferSlice { region, len, .. } = self.shared;
        // SAFETY: as for `on_host`, and this borrow is exclusive.
        region.host_pointer().map(|first| unsafe { std::slice::from_raw_parts_mut(first.cast(), len) })
    }
}

impl<T: DeviceType + Copy> BufferSliceMut<'_, T> {
    pub(crate) fn fill_on(mut self, lane: Option<&Arc<Lane>>, value: T) -> Result<Event> {
        // SAFETY: the pattern is one element.
        unsafe { transfer::fill(lane, self.region(), (&raw const value).cast(), size_of::<T>()) }
    }

    pub(crate) fn copy_on(mut self, lane: Option<&Arc<Lane>>, source: BufferSlice<'_, T>) -> Result<Event> {
        check_length("the buffer to copy from", source.len, self.len())?;
        transfer::copy(lane, self.region(), source.region)
    }
}

#[track_caller]
fn start_and_length(start: Bound<usize>, end: Bound<usize>, len: usize) -> (usize, usize) {
    // A slice of nothing checks the range with std's own messages.
    let all = &[(); usize::MAX][..len];
    let length = all[(start, end)].len();
    (len - all[(start, Bound::Unbounded)].len(), length)
}

mod sealed {
    pub trait Sealed {}
}

/// A [`Buffer`] or a range of one.
pub trait AsBufferSlice<T>: sealed::Sealed {
    /// All of it, to read.
    fn as_slice(&self) -> BufferSlice<'_, T>;
}

/// A [`Buffer`] or a range of one that can be written.
pub trait AsBufferSliceMut<T>: AsBufferSlice<T> {
    /// All of it, to write.
    fn as_slice_mut(&mut self) -> BufferSliceMut<'_, T>;
}

impl<T> sealed::Sealed for BufferSlice<'_, T> {}

impl<T> AsBufferSlice<T> for BufferSlice<'_, T> {
    fn as_slice(&self) -> BufferSlice<'_, T> {
        *self
    }
}

macro_rules! exclusive {
    ($($owner:ty),*) => {$(
        impl<T> sealed::Sealed for $owner {}

        impl<T> AsBufferSlice<T> for $owner {
            fn as_slice(&self) -> BufferSlice<'_, T> {
                self.as_slice()
            }
        }

        impl<T> AsBufferSliceMut<T> for $owner {
            fn as_slice_mut(&mut self) -> BufferSliceMut<'_, T> {
                self.as_slice_mut()
            }
        }
    )*};
}

exclusive!(Buffer<T>, BufferSliceMut<'_, T>);
