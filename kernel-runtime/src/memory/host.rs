//! Aligned host memory.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::device::with_host_memory;
use crate::{Device, Result};

pub(crate) struct HostMemory {
    pointer: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes and never touches them. Whoever takes the pointer keeps their accesses apart.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// Zeroed memory, which the system gives page by page as it is touched.
    pub fn zeroed(bytes: usize, align: usize) -> Result<Self> {
        let too_large = |_| Device::host().out_of_memory(bytes as u128, "more than can be addressed");
        // Eight bytes, so that any buffer of integers can be viewed as atomics.
        let layout = Layout::from_size_align(bytes.max(1), align.max(8)).map_err(too_large)?;
        // SAFETY: the size is not 0.
        let allocate = || NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or("the system refused");
        let pointer = with_host_memory(bytes as u128, allocate)?;
        Ok(Self { pointer, layout })
    }

    #[inline]
    pub fn pointer(&self) -> *mut u8 {
        self.pointer.as_ptr()
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.pointer.as_ptr(), self.layout) }
    }
}
