//! What a C parameter can be given.

use std::marker::PhantomData;

use crate::image::Sampler;
use crate::memory::Region;
use crate::order::Access;

/// How many 64-bit words a print buffer has.
pub const PRINT_WORDS: u32 = 1 << 17;

/// The value of one C parameter, or for [`Fault`](Self::Fault) of three.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A number or a short vector.
    Scalar(Scalar),
    /// Any other value.
    Bytes(ValueBytes<'a>),
    /// The whole memory object of a buffer or image, of which this region is read.
    Read(Region<'a>),
    /// The same, where the region came from an exclusive borrow and may be written.
    Write(Region<'a>),
    /// A buffer that stands for host memory during the launch.
    Host(HostData<'a>),
    /// This many bytes of local memory.
    Local(usize),
    /// A sampler.
    Sampler(Sampler),
    /// `__global ulong* faults, __global uint* alarms, uint at`. The record starts at `faults[at]` and its first word
    /// is zero. The work-item that fills it in also sets `alarms[at]`, which must not be read.
    Fault {
        /// The size of the record.
        words: usize,
    },
    /// A zeroed buffer of [`PRINT_WORDS`]. The low half of its first word counts the words after it that are in use.
    Print,
}

impl<'a> Argument<'a> {
    #[inline]
    pub(crate) fn access(&self) -> Option<Access<'a>> {
        match *self {
            Self::Read(region) => Some(Access::read(region)),
            Self::Write(region) => Some(Access::write(region)),
            _ => None,
        }
    }
}

/// The bytes of a number or a short vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    bytes: [u8; 32],
    len: u8,
}

impl Scalar {
    /// # Panics
    ///
    /// With more than 32 bytes.
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        let mut scalar = Self { bytes: [0; 32], len: bytes.len() as u8 };
        scalar.bytes[..bytes.len()].copy_from_slice(bytes);
        scalar
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

/// A borrowed value, which may have padding.
#[derive(Clone, Copy)]
pub struct ValueBytes<'a> {
    pub(crate) pointer: *const u8,
    pub(crate) len: usize,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it stands for a shared reference to a `Sync` value.
unsafe impl Send for ValueBytes<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for ValueBytes<'_> {}

impl<'a> ValueBytes<'a> {
    /// The bytes of `value`.
    pub fn of<T: Sync + ?Sized>(value: &'a T) -> Self {
        Self { pointer: std::ptr::from_ref(value).cast(), len: size_of_val(value), borrow: PhantomData }
    }
}

/// Host memory that a launch reads or writes.
#[derive(Clone, Copy)]
pub struct HostData<'a> {
    pub(crate) pointer: *mut u8,
    pub(crate) bytes: usize,
    pub(crate) uploads: bool,
    pub(crate) downloads: bool,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it stands for a reference to `Send + Sync` elements, and only an unsafe launch uses it.
unsafe impl Send for HostData<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostData<'_> {}

impl<'a> HostData<'a> {
    /// Data that goes up and never comes back.
    pub fn input<T: Sync>(data: &'a [T]) -> Self {
        // SAFETY: the bytes are borrowed for as long.
        unsafe { Self::input_bytes(data.as_ptr().cast(), size_of_val(data)) }
    }

    /// Data that goes up, and comes back if the launch succeeds.
    pub fn in_out<T: Send + Sync>(data: &'a mut [T]) -> Self {
        // SAFETY: the bytes are borrowed exclusively for as long.
        unsafe { Self::output_bytes(data.as_mut_ptr().cast(), size_of_val(data), true) }
    }

    /// Data that only comes back, if the launch succeeds. The kernel must write all of it and read none.
    pub fn output<T: Send + Sync>(data: &'a mut [T]) -> Self {
        Self { uploads: false, ..Self::in_out(data) }
    }

    /// As [`input`](Self::input).
    ///
    /// # Safety
    ///
    /// The bytes can be read for `'a`.
    pub unsafe fn input_bytes(pointer: *const u8, bytes: usize) -> Self {
        Self { pointer: pointer.cast_mut(), bytes, uploads: true, downloads: false, borrow: PhantomData }
    }

    /// As [`in_out`](Self::in_out) if it `uploads`, or else as [`output`](Self::output).
    ///
    /// # Safety
    ///
    /// The bytes can be read and written for `'a`, and nothing else uses them.
    pub unsafe fn output_bytes(pointer: *mut u8, bytes: usize, uploads: bool) -> Self {
        Self { pointer, bytes, uploads, downloads: true, borrow: PhantomData }
    }
}
