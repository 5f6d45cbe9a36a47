//! Buffers that Vulkan allocates, and that OpenCL imports or keeps a copy of.

mod allocation;
#[cfg(unix)]
mod exported;
mod mapped;

use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use oxcl_types::DeviceType;

use super::Shared;
use crate::{Buffer, Device, Error, Result};

/// What exporting memory and semaphores takes beyond Vulkan 1.1.
const EXTENSIONS: [&CStr; 2] = [ash::khr::external_memory_fd::NAME, ash::khr::external_semaphore_fd::NAME];

/// An application's Vulkan device, and the queue that draws what kernels compute.
#[derive(Clone)]
pub struct Vulkan(Arc<Handles>);

struct Handles {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    device: ash::Device,
    family: u32,
    queue: vk::Queue,
}

impl Vulkan {
    /// Whether a physical device is the same hardware as `device`, which sharing without a copy needs.
    ///
    /// # Safety
    ///
    /// Both Vulkan objects are live, and have version 1.1 or later.
    pub unsafe fn is_same_hardware(instance: &ash::Instance, physical: vk::PhysicalDevice, device: &Device) -> bool {
        let mut identity = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
        // SAFETY: the caller's promise.
        unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
        device
            .ids()
            .is_some_and(|ids| opencl3::device::Device::new(ids.device).uuid_khr().ok() == Some(identity.device_uuid))
    }

    /// The extensions to enable when the Vulkan device is created. There are none if it cannot export memory.
    ///
    /// # Safety
    ///
    /// Both Vulkan objects are live.
    pub unsafe fn extensions(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
    ) -> Result<&'static [&'static CStr]> {
        // SAFETY: the caller's promise.
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) };
        let offered = named("vkEnumerateDeviceExtensionProperties", offered)?;
        let has = |name: &&CStr| offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        Ok(if EXTENSIONS.iter().all(has) { &EXTENSIONS } else { &[] })
    }

    /// A device, and its queue of this family.
    ///
    /// # Safety
    ///
    /// - The objects belong together and have version 1.1 or later. The device has its
    ///   [`extensions`](Self::extensions) enabled. They outlive this value and its buffers.
    /// - No other thread uses the queue while one of those buffers is made, acquired or dropped, and no other queue
    ///   uses the buffers.
    pub unsafe fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: &ash::Device,
        family: u32,
        queue: vk::Queue,
    ) -> Self {
        Self(Arc::new(Handles { instance: instance.clone(), physical, device: device.clone(), family, queue }))
    }

    /// A buffer with a copy of `data`, as kernels on `device` see it and as Vulkan does.
    ///
    /// [`Shared::acquire`] submits the barriers and semaphores that order kernels among the queue's commands. Dropping
    /// the shared buffer waits for the queue, and destroys Vulkan's.
    pub fn buffer<T: DeviceType + Copy>(
        &self,
        device: &Device,
        data: &[T],
        usage: vk::BufferUsageFlags,
    ) -> Result<(Shared<Buffer<T>>, vk::Buffer)> {
        if usage.is_empty() {
            return Err(Error::invalid("buffer usage", "it has no flags"));
        }
        #[cfg(unix)]
        let imported = exported::share(&self.0, device, data.len(), usage)
            .inspect_err(|error| log::warn!("copying between Vulkan and {device}, since {error}"))
            .unwrap_or_default();
        #[cfg(not(unix))]
        let imported = None;
        let (mut shared, handle) = imported.map_or_else(|| mapped::share(&self.0, device, data.len(), usage), Ok)?;
        // SAFETY: the promise made to `new` covers the queue, and the elements are written before they are read.
        unsafe { shared.acquire(|buffer| buffer.write(data))? };
        Ok((shared, handle))
    }
}

impl fmt::Debug for Vulkan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vulkan").field("family", &self.0.family).finish_non_exhaustive()
    }
}

/// Names the function behind one of Vulkan's results.
fn named<T>(call: &'static str, result: Result<T, vk::Result>) -> Result<T> {
    result.map_err(|code| Error::Graphics { call, reason: code.to_string() })
}
