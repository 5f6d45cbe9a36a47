//! The part of a larger array that one device has room for.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ops::Range;

use oxcl_runtime::api::{Buffer, BufferSlice, BufferSliceMut, Device, DeviceKind, Result};
use oxcl_runtime::launch::room_for;
use oxcl_types::DeviceType;
use oxcl_types::layout::Layout;

use crate::launch::argument::Data;

/// A window starts at a multiple of this many elements, so that wide accesses are as aligned as in the whole array.
const ALIGNMENT: u64 = 64;

/// A byte of some device type, which may be padding.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Byte(MaybeUninit<u8>);

impl Byte {
    pub const ZERO: Self = Self(MaybeUninit::new(0));
}

// SAFETY: it has the layout of `u8`, and any contents are valid.
unsafe impl DeviceType for Byte {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        u8::layout()
    }

    fn sample() -> Self {
        Self::ZERO
    }
}

pub fn bytes_of<T: DeviceType>(elements: &[T]) -> &[Byte] {
    // SAFETY: any memory can be read as `Byte`s, and a device type has no interior mutability.
    unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// Adds `count` elements to a vector that has room for them, from the bytes that `fill` puts in place of zeros.
///
/// # Safety
///
/// `fill` leaves the bytes of valid elements.
pub unsafe fn fill_with_bytes<T: DeviceType>(elements: &mut Vec<T>, count: usize, fill: impl FnOnce(&mut [Byte])) {
    let room = &mut elements.spare_capacity_mut()[..count];
    // SAFETY: any memory is valid as `Byte`s, and the caller says that they become valid elements.
    unsafe {
        let bytes = std::slice::from_raw_parts_mut(room.as_mut_ptr().cast::<Byte>(), size_of_val(room));
        bytes.fill(Byte::ZERO);
        fill(bytes);
        elements.set_len(elements.len() + count);
    }
}

pub fn length(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}

/// Room for the elements `range` of an array. Each takes `scale` of the buffer's.
pub struct Window<T> {
    buffer: Buffer<T>,
    range: Range<u64>,
    scale: usize,
}

impl<T: DeviceType + Copy> Window<T> {
    /// # Safety
    ///
    /// Each element is written before the host reads it.
    pub unsafe fn new(device: &Device, wanted: Range<u64>, scale: usize) -> Result<Self> {
        let range = if wanted.is_empty() { 0..0 } else { wanted.start / ALIGNMENT * ALIGNMENT..wanted.end };
        // SAFETY: the caller's promise.
        Ok(Self { buffer: unsafe { device.uninit(length(&range) * scale) }?, range, scale })
    }

    /// Room for the elements `wanted` of an array of `len`. The host device gives kernels whole slices, so there it has
    /// all of them, of which only those that are touched take up memory.
    ///
    /// # Safety
    ///
    /// Each element is written before the host reads it.
    pub unsafe fn shard(device: &Device, wanted: Range<u64>, len: usize) -> Result<Self> {
        if device.kind() != DeviceKind::Host {
            // SAFETY: the caller's promise.
            return unsafe { Self::new(device, wanted, 1) };
        }
        let buffer =
            if T::ZERO_IS_VALID && T::SURVIVES_RACES { device.zeros(len) } else { device.filled(T::sample(), len) }?;
        Ok(Self { buffer, range: 0..len as u64, scale: 1 })
    }

    fn place(&self, range: &Range<u64>) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|index| (index - self.range.start) as usize * self.scale);
        start..end
    }

    pub fn slice(&self, range: &Range<u64>) -> BufferSlice<'_, T> {
        self.buffer.slice(self.place(range))
    }

    pub fn slice_mut(&mut self, range: &Range<u64>) -> BufferSliceMut<'_, T> {
        self.buffer.slice_mut(self.place(range))
    }
}

/// A [`Window`] without its element type.
pub trait AnyWindow: Any + Send + Sync {
    fn range(&self) -> Range<u64>;

    /// The window as a kernel's argument.
    fn data(&self) -> Data<'_>;

    /// Makes room for `wanted`, which includes `kept`, the elements whose values matter.
    fn cover(&mut self, wanted: Range<u64>, kept: Range<u64>) -> Result<()>;

    fn read(&self, range: &Range<u64>) -> Result<Vec<Byte>>;

    /// # Safety
    ///
    /// The bytes were read from a window of the same type.
    unsafe fn write(&mut self, range: &Range<u64>, bytes: &[Byte]) -> Result<()>;
}

impl<T: DeviceType + Copy> AnyWindow for Window<T> {
    fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    fn data(&self) -> Data<'_> {
        Data::Buffer { region: self.buffer.as_slice().region(), first: self.range.start as usize }
    }

    fn cover(&mut self, wanted: Range<u64>, kept: Range<u64>) -> Result<()> {
        if wanted.is_empty() || (self.range.start <= wanted.start && wanted.end <= self.range.end) {
            return Ok(());
        }
        // Kernels with different halos would otherwise move it back and forth.
        let both = wanted.start.min(self.range.start)..wanted.end.max(self.range.end);
        let wanted = if length(&both) <= length(&wanted) / 4 * 5 { both } else { wanted };
        // SAFETY: the caller goes on to read only what was kept, or what it writes.
        let mut moved = unsafe { Self::new(self.buffer.device(), wanted, self.scale) }?;
        if !kept.is_empty() {
            moved.slice_mut(&kept).copy_from(&self.slice(&kept))?;
        }
        *self = moved;
        Ok(())
    }

    fn read(&self, range: &Range<u64>) -> Result<Vec<Byte>> {
        let elements = self.slice(range).to_vec()?;
        let mut bytes = room_for(size_of_val(&elements[..]))?;
        bytes.extend_from_slice(bytes_of(&elements));
        Ok(bytes)
    }

    unsafe fn write(&mut self, range: &Range<u64>, bytes: &[Byte]) -> Result<()> {
        let count = length(range) * self.scale;
        let mut elements = room_for(count)?;
        // SAFETY: the caller's promise.
        unsafe { fill_with_bytes(&mut elements, count, |room| room.copy_from_slice(bytes)) };
        self.slice_mut(range).write(&elements)
    }
}
