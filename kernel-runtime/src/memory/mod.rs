//! Untyped memory on a device, and the moving of its bytes.
//!
//! Elements can have padding, so host memory is only ever handled through raw pointers here, never as `[u8]`.

mod host;
mod pool;
mod staging;
pub(crate) mod transfer;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use host::HostMemory;
pub(crate) use pool::{Allocation, Pool};
pub(crate) use staging::{Block, Mapping, Staging};

use crate::driver::{MemoryHandle, Raw};
use crate::order::History;
use crate::{Device, Result, lock};

/// The bytes of one buffer or image.
pub(crate) struct Storage {
    /// `None` only while it is dropped.
    memory: Option<Memory>,
    /// Whether the memory may serve another buffer afterwards, which it may not once its handle has been given out.
    reusable: AtomicBool,
    pub history: Mutex<History>,
    pub device: Device,
}

enum Memory {
    Host(HostMemory),
    Driver(Allocation),
}

impl Storage {
    /// Room for `len` elements of `size` bytes, which are zero on the host and unspecified elsewhere.
    pub fn allocate(device: &Device, len: usize, size: usize, align: usize) -> Result<Self> {
        let wide = len as u128 * size as u128;
        let bytes = usize::try_from(wide).map_err(|_| device.out_of_memory(wide, "more than can be addressed"))?;
        let (memory, history) = match device.session()? {
            Some(session) => {
                let (allocation, history) = session.pool.take(device, session, bytes)?;
                (Memory::Driver(allocation), history)
            }
            None => (Memory::Host(HostMemory::zeroed(bytes, align)?), History::default()),
        };
        Ok(Self { memory: Some(memory), reusable: true.into(), history: history.into(), device: device.clone() })
    }

    /// Storage around a memory object that the pool did not make.
    pub fn adopt(device: &Device, handle: MemoryHandle) -> Self {
        let memory = Some(Memory::Driver(Allocation::unpooled(handle)));
        Self { memory, reusable: false.into(), history: Mutex::default(), device: device.clone() }
    }

    pub fn region(&self, bytes: usize) -> Region<'_> {
        Region { storage: self, offset: 0, bytes }
    }

    pub fn never_reuse(&self) {
        self.reusable.store(false, Ordering::Relaxed);
    }

    /// The driver's memory object.
    ///
    /// # Panics
    ///
    /// On the host device.
    #[inline]
    pub fn allocation(&self) -> &Allocation {
        match &self.memory {
            Some(Memory::Driver(allocation)) => allocation,
            _ => unreachable!("the host device has no memory objects"),
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let (Some(Memory::Driver(allocation)), Ok(Some(session))) = (self.memory.take(), self.device.session()) {
            let history = std::mem::take(&mut *lock(&self.history));
            session.pool.give_back(allocation, self.reusable.get_mut().then(|| history.without_marks()));
        }
    }
}

/// A range of the bytes of a buffer or image.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) storage: &'a Storage,
    offset: usize,
    bytes: usize,
}

impl<'a> Region<'a> {
    /// Where it starts in its memory object, in bytes.
    #[inline]
    pub fn offset(self) -> usize {
        self.offset
    }

    /// Its size.
    #[inline]
    pub fn bytes(self) -> usize {
        self.bytes
    }

    /// The device that holds it.
    #[inline]
    pub fn device(self) -> &'a Device {
        &self.storage.device
    }

    /// Its first byte, on the host device. Write only where the region came from an exclusive borrow.
    #[inline]
    pub fn host_pointer(self) -> Option<*mut u8> {
        match &self.storage.memory {
            Some(Memory::Host(memory)) => Some(memory.pointer().wrapping_add(self.offset)),
            _ => None,
        }
    }

    /// A part of it, counted from its start.
    pub(crate) fn part(self, offset: usize, bytes: usize) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset);
        Self { storage: self.storage, offset: self.offset + offset, bytes }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }

    /// The `cl_mem` that it lies in.
    pub(crate) fn raw(self) -> Raw {
        self.storage.allocation().handle.raw()
    }
}
