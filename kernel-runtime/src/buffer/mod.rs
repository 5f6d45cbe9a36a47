//! Typed arrays on a device.

mod slice;

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use oxcl_types::DeviceType;
pub use slice::{AsBufferSlice, AsBufferSliceMut, BufferSlice, BufferSliceMut};

use crate::memory::{Storage, transfer};
use crate::{Device, Error, Result};

/// An array that stays on a device between launches.
///
/// It is borrowed as a `Vec` is: a kernel reads it through `&` and writes it through `&mut`. Operations on it happen
/// in call order, on whatever queue, and it may be dropped while they are still running.
pub struct Buffer<T> {
    storage: Storage,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// A buffer with a copy of `data`.
    pub fn upload<T: DeviceType + Copy>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: it is written before anyone else has it.
        let mut buffer = unsafe { self.uninit(data.len())? };
        buffer.write(data).map(|()| buffer)
    }

    /// A buffer of `len` zeros. It is an error if zeroed memory may not be a valid `T`, as for an enum with payloads.
    pub fn zeros<T: DeviceType + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        if !(T::ZERO_IS_VALID && T::SURVIVES_RACES) {
            return Err(Error::NotZeroable { type_name: std::any::type_name::<T>() });
        }
        // SAFETY: it is zeroed before anyone else has it, which the host's memory is from the start.
        let mut buffer = unsafe { self.uninit(len)? };
        if !self.is_host() {
            transfer::zero(buffer.as_slice_mut().region())?;
        }
        Ok(buffer)
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: DeviceType + Copy>(&self, value: T, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anyone else has it.
        let mut buffer = unsafe { self.uninit(len)? };
        buffer.fill(value).map(|()| buffer)
    }

    /// A buffer whose bytes are unspecified, though initialised: zero on the host, and perhaps an old buffer's elsewhere.
    ///
    /// # Safety
    ///
    /// Unless any bytes are a valid `T`, each element is written before it is read.
    #[doc(hidden)]
    pub unsafe fn uninit<T: DeviceType + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        Storage::allocate(self, len, size_of::<T>(), align_of::<T>()).map(|storage| Buffer::over(storage, len))
    }
}

impl<T> Buffer<T> {
    /// A buffer in `storage`, which has room for `len` elements.
    pub(crate) fn over(storage: Storage, len: usize) -> Self {
        Self { storage, len, element: PhantomData }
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
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    /// All of it, as a range.
    pub fn as_slice(&self) -> BufferSlice<'_, T> {
        BufferSlice::new(self.storage.region(self.len * size_of::<T>()), self.len)
    }

    /// All of it, as a range that can be written.
    pub fn as_slice_mut(&mut self) -> BufferSliceMut<'_, T> {
        BufferSliceMut::new(self.as_slice())
    }

    /// The same memory as a buffer of `[T; N]`, such as pixels or rows. `N` must divide the length.
    pub fn into_chunks<const N: usize>(self) -> Result<Buffer<[T; N]>> {
        let len = self.chunks::<N>()?.len();
        Ok(Buffer::over(self.storage, len))
    }
}

impl<T, const N: usize> Buffer<[T; N]> {
    /// The same memory as a buffer of the arrays' elements.
    ///
    /// # Panics
    ///
    /// If the length overflows, which only elements of no size allow.
    pub fn into_flattened(self) -> Buffer<T> {
        Buffer::over(self.storage, self.len.checked_mul(N).expect("the buffer's length overflows"))
    }
}

impl<T: DeviceType + Copy> Buffer<T> {
    /// A copy on the same device.
    pub fn try_clone(&self) -> Result<Self> {
        self.as_slice().to_buffer()
    }
}

/// Gives an owner of elements the methods of its shared range.
macro_rules! reading {
    ($owner:ty) => {
        impl<T> $owner {
            /// A range of the elements, which a kernel can read.
            ///
            /// # Panics
            ///
            /// If the range is out of bounds, as for a slice.
            #[track_caller]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<'_, T> {
                self.as_slice().slice(range)
            }

            /// The elements before `middle`, and the rest.
            ///
            /// # Panics
            ///
            /// If `middle` is beyond the end.
            #[track_caller]
            pub fn split_at(&self, middle: usize) -> (BufferSlice<'_, T>, BufferSlice<'_, T>) {
                self.as_slice().split_at(middle)
            }

            /// A view as `[T; N]`, such as pixels or rows. `N` must divide the length.
            pub fn chunks<const N: usize>(&self) -> Result<BufferSlice<'_, [T; N]>> {
                self.as_slice().chunks()
            }
        }

        impl<T: DeviceType + Copy> $owner {
            /// Waits for the operations on the elements, and downloads them.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.as_slice().to_vec()
            }

            /// Waits for the operations on the elements, and downloads them into a slice of the same length.
            pub fn read_into(&self, target: &mut [T]) -> Result<()> {
                self.as_slice().read_into(target)
            }
        }

        impl<T> fmt::Debug for $owner {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.as_slice().fmt(f)
            }
        }
    };
}

/// Gives an exclusive holder of elements the methods that change them.
macro_rules! writing {
    ($owner:ty) => {
        impl<T> $owner {
            /// A range of the elements, which a kernel can write.
            ///
            /// # Panics
            ///
            /// If the range is out of bounds, as for a slice.
            #[track_caller]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> BufferSliceMut<'_, T> {
                BufferSliceMut::new(self.slice(range))
            }

            /// The elements before `middle`, and the rest, which can be written independently.
            ///
            /// # Panics
            ///
            /// If `middle` is beyond the end.
            #[track_caller]
            pub fn split_at_mut(&mut self, middle: usize) -> (BufferSliceMut<'_, T>, BufferSliceMut<'_, T>) {
                let (left, right) = self.split_at(middle);
                (BufferSliceMut::new(left), BufferSliceMut::new(right))
            }

            /// A view as `[T; N]`, such as pixels or rows, that can be written. `N` must divide the length.
            pub fn chunks_mut<const N: usize>(&mut self) -> Result<BufferSliceMut<'_, [T; N]>> {
                self.chunks().map(BufferSliceMut::new)
            }
        }

        impl<T: DeviceType + Copy> $owner {
            /// Uploads a slice of the same length.
            pub fn write(&mut self, data: &[T]) -> Result<()> {
                crate::error::check_length("the data to write", data.len(), self.len())?;
                // SAFETY: the data has the region's size and type.
                unsafe { transfer::write(None, self.as_slice_mut().region(), data.as_ptr().cast()) }
            }

            /// Sets every element to `value`, without waiting.
            pub fn fill(&mut self, value: T) -> Result<()> {
                self.as_slice_mut().fill_on(None, value).map(drop)
            }

            /// Copies from a buffer or range of the same length on the same device, without waiting.
            pub fn copy_from(&mut self, source: &impl AsBufferSlice<T>) -> Result<()> {
                self.as_slice_mut().copy_on(None, source.as_slice()).map(drop)
            }
        }
    };
}

reading!(Buffer<T>);
reading!(BufferSliceMut<'_, T>);
writing!(Buffer<T>);
writing!(BufferSliceMut<'_, T>);

/// An empty vector with room for `len` elements, or an error where `Vec` would abort.
pub fn room_for<T>(len: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    crate::device::with_host_memory(len as u128 * size_of::<T>() as u128, || vector.try_reserve_exact(len))?;
    Ok(vector)
}
