//! A Vulkan buffer that the host maps, and a buffer of the device's that is copied from it and back.

use std::sync::Arc;

use ash::vk;
use oxcl_types::DeviceType;

use super::allocation::{Allocation, Partner};
use super::{Handles, named};
use crate::graphics::{Link, Shared, Sharing};
use crate::memory::transfer;
use crate::{Buffer, Device, Event, Result};

struct Mapped {
    allocation: Allocation,
    pointer: *mut u8,
    to_host: vk::CommandBuffer,
}

// SAFETY: it owns the mapping, and only touches it through `&mut self`.
unsafe impl Send for Mapped {}

/// A buffer whose elements are yet to be written.
pub(super) fn share<T: DeviceType + Copy>(
    vulkan: &Arc<Handles>,
    device: &Device,
    len: usize,
    usage: vk::BufferUsageFlags,
) -> Result<(Shared<Buffer<T>>, vk::Buffer)> {
    // SAFETY: only `acquire` gives the buffer out, and its caller vouches for the elements.
    let buffer = unsafe { device.uninit::<T>(len)? };
    let allocation = Allocation::new(vulkan, device, len * size_of::<T>(), usage, Partner::Host)?;
    // SAFETY: the memory is visible to the host, and freeing it unmaps it.
    let pointer = unsafe { vulkan.device.map_memory(allocation.memory, 0, vk::WHOLE_SIZE, Default::default()) };
    let (pointer, handle) = (named("vkMapMemory", pointer)?.cast(), allocation.buffer);
    let to_host = allocation.barrier(vulkan.family, vulkan.family)?;
    Ok((Shared::new(buffer, Mapped { allocation, pointer, to_host }), handle))
}

impl<T> Link<Buffer<T>> for Mapped {
    fn sharing(&self) -> Sharing {
        Sharing::Copy
    }

    unsafe fn acquire(&mut self, buffer: &mut Buffer<T>) -> Result<()> {
        // SAFETY: the caller's promise. The mapping has the buffer's size, and the queue has finished with it.
        unsafe {
            self.allocation.submit(self.to_host, &[], &[])?;
            self.allocation.wait_for_queue()?;
            transfer::write(None, buffer.as_slice().region(), self.pointer)
        }
    }

    unsafe fn release(&mut self, buffer: &mut Buffer<T>) -> Result<Option<Event>> {
        // SAFETY: as for `acquire`. The memory is coherent, so the next submission sees what is written here.
        unsafe {
            self.allocation.wait_for_queue()?;
            transfer::read(None, buffer.as_slice().region(), self.pointer).map(|()| None)
        }
    }
}
