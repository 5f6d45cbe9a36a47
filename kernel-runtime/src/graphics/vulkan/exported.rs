//! A Vulkan buffer whose memory OpenCL imports. The two wait for each other on the device, through semaphores.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

use ash::khr::{external_memory_fd, external_semaphore_fd};
use ash::vk;

use super::allocation::{Allocation, Partner};
use super::{Handles, Vulkan, named};
use crate::graphics::external::{Imported, MEMORY_EXTENSION, SEMAPHORE_EXTENSION};
use crate::graphics::{Link, Semaphores, Shared, Sharing};
use crate::{Buffer, Device, Error, Event, Result};

const MEMORY_HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const SEMAPHORE_HANDLE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

struct Exported {
    imported: Imported,
    /// Its semaphores are ready, and done.
    allocation: Allocation,
    give: vk::CommandBuffer,
    take_back: vk::CommandBuffer,
    /// What a hand-over failed with. A semaphore may then be signalled or not, so no later one is safe.
    failure: Option<Error>,
}

/// A buffer whose elements are yet to be written, unless one of the drivers says that it cannot share it.
pub(super) fn share<T>(
    vulkan: &Arc<Handles>,
    device: &Device,
    len: usize,
    usage: vk::BufferUsageFlags,
) -> Result<Option<(Shared<Buffer<T>>, vk::Buffer)>> {
    let imports = [MEMORY_EXTENSION, SEMAPHORE_EXTENSION].iter().all(|name| device.info().has_extension(name));
    if !imports || !can_export(vulkan, device, usage)? {
        return Ok(None);
    }
    let mut allocation = Allocation::new(vulkan, device, len * size_of::<T>(), usage, Partner::External)?;
    let semaphores = Semaphores::new(add_semaphore(&mut allocation)?, add_semaphore(&mut allocation)?);
    let which = vk::MemoryGetFdInfoKHR::default().memory(allocation.memory).handle_type(MEMORY_HANDLE);
    // SAFETY: the extension is enabled and the memory was made for this. The new descriptor is ours, and is an opaque
    // one of the same hardware.
    let (buffer, imported) = unsafe {
        let memory = external_memory_fd::Device::new(&vulkan.instance, &vulkan.device).get_memory_fd(&which);
        let memory = OwnedFd::from_raw_fd(named("vkGetMemoryFdKHR", memory)?);
        Imported::new(device, memory, allocation.bytes as usize, len, Some(semaphores))?
    };
    let give = allocation.barrier(vulkan.family, vk::QUEUE_FAMILY_EXTERNAL)?;
    let (take_back, handle) = (allocation.barrier(vk::QUEUE_FAMILY_EXTERNAL, vulkan.family)?, allocation.buffer);
    Ok(Some((Shared::new(buffer, Exported { imported, allocation, give, take_back, failure: None }), handle)))
}

fn can_export(
    Handles { instance, physical, .. }: &Handles,
    device: &Device,
    usage: vk::BufferUsageFlags,
) -> Result<bool> {
    let buffer = vk::PhysicalDeviceExternalBufferInfo::default().usage(usage).handle_type(MEMORY_HANDLE);
    let semaphore = vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(SEMAPHORE_HANDLE);
    let (mut of_buffer, mut of_semaphore) = Default::default();
    // SAFETY: `Vulkan::new` was promised that the objects are live, and have version 1.1.
    unsafe {
        if Vulkan::extensions(instance, *physical)?.is_empty() || !Vulkan::is_same_hardware(instance, *physical, device)
        {
            return Ok(false);
        }
        instance.get_physical_device_external_buffer_properties(*physical, &buffer, &mut of_buffer);
        instance.get_physical_device_external_semaphore_properties(*physical, &semaphore, &mut of_semaphore);
    }
    let memory = of_buffer.external_memory_properties.external_memory_features;
    // OpenCL cannot be told that an allocation is dedicated.
    Ok(memory.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE)
        && !memory.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY)
        && of_semaphore.external_semaphore_features.contains(vk::ExternalSemaphoreFeatureFlags::EXPORTABLE))
}

/// Gives the allocation another semaphore, and exports it.
fn add_semaphore(allocation: &mut Allocation) -> Result<OwnedFd> {
    let Handles { instance, device, .. } = &*allocation.vulkan;
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SEMAPHORE_HANDLE);
    // SAFETY: the device is live and has the extension enabled, and the new descriptor is ours.
    unsafe {
        let semaphore = device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut export), None);
        let semaphore = named("vkCreateSemaphore", semaphore)?;
        allocation.semaphores.push(semaphore);
        let which = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE_HANDLE);
        let descriptor = external_semaphore_fd::Device::new(instance, device).get_semaphore_fd(&which);
        Ok(OwnedFd::from_raw_fd(named("vkGetSemaphoreFdKHR", descriptor)?))
    }
}

impl<T> Link<Buffer<T>> for Exported {
    fn sharing(&self) -> Sharing {
        Sharing::ExternalMemory
    }

    unsafe fn acquire(&mut self, buffer: &mut Buffer<T>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        // SAFETY: the caller's promise, and the first call signals what the second waits for.
        let acquired = unsafe {
            let given = self.allocation.submit(self.give, &[], &self.allocation.semaphores[..1]);
            given.and_then(|()| self.imported.acquire(buffer))
        };
        acquired.inspect_err(|error| self.failure = Some(error.clone()))
    }

    unsafe fn release(&mut self, buffer: &mut Buffer<T>) -> Result<Option<Event>> {
        // SAFETY: as for `acquire`.
        let released = unsafe {
            self.imported.release(buffer).and_then(|event| {
                self.allocation.submit(self.take_back, &self.allocation.semaphores[1..], &[]).map(|()| event)
            })
        };
        released.inspect_err(|error| self.failure = Some(error.clone()))
    }
}
