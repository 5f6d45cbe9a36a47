//! A Vulkan buffer, its memory, and the commands that hand it over.

use std::sync::Arc;

use ash::vk;

use super::{Handles, named};
use crate::{Device, Error, Result};

/// Every handle is null until it has been made, and Vulkan destroys a null handle by doing nothing.
pub(super) struct Allocation {
    pub vulkan: Arc<Handles>,
    pub buffer: vk::Buffer,
    pub memory: vk::DeviceMemory,
    /// The size of the memory, which may exceed the buffer's.
    pub bytes: u64,
    pub semaphores: Vec<vk::Semaphore>,
    pool: vk::CommandPool,
}

/// Who else reaches the memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Partner {
    /// Through a mapping.
    Host,
    /// Through an opaque file descriptor.
    #[cfg_attr(not(unix), allow(dead_code, reason = "only Unix has descriptors"))]
    External,
}

impl Allocation {
    /// A buffer of `bytes`. If they do not fit, the error names `device`.
    pub fn new(
        vulkan: &Arc<Handles>,
        device: &Device,
        bytes: usize,
        usage: vk::BufferUsageFlags,
        partner: Partner,
    ) -> Result<Self> {
        let (buffer, memory, semaphores, pool) = Default::default();
        let mut new = Self { vulkan: vulkan.clone(), buffer, memory, bytes: 0, semaphores, pool };
        let handle_type = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle_type);
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        let mut buffer = vk::BufferCreateInfo::default().size(bytes.max(4) as u64).usage(usage);
        let mut memory = vk::MemoryAllocateInfo::default();
        if partner == Partner::External {
            (buffer, memory) = (buffer.push_next(&mut external), memory.push_next(&mut export));
        }
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.family);
        // SAFETY: the device is live, as `Vulkan::new` was promised, and the memory meets the buffer's requirements.
        unsafe {
            new.pool = named("vkCreateCommandPool", vulkan.device.create_command_pool(&pool, None))?;
            new.buffer = named("vkCreateBuffer", vulkan.device.create_buffer(&buffer, None))?;
            let needs = vulkan.device.get_buffer_memory_requirements(new.buffer);
            memory = memory.allocation_size(needs.size).memory_type_index(new.memory_type(needs, partner)?);
            new.memory = match vulkan.device.allocate_memory(&memory, None) {
                Err(code @ (vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY)) => {
                    return Err(device.out_of_memory(bytes as u128, format!("Vulkan said: {code}")));
                }
                other => named("vkAllocateMemory", other)?,
            };
            new.bytes = needs.size;
            named("vkBindBufferMemory", vulkan.device.bind_buffer_memory(new.buffer, new.memory, 0))?;
        }
        Ok(new)
    }

    fn memory_type(&self, needs: vk::MemoryRequirements, partner: Partner) -> Result<u32> {
        use vk::MemoryPropertyFlags as Flags;
        let mappable = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let preferences = match partner {
            Partner::Host => [mappable | Flags::HOST_CACHED, mappable],
            Partner::External => [Flags::DEVICE_LOCAL; 2],
        };
        // SAFETY: both objects are live.
        let offered = unsafe { self.vulkan.instance.get_physical_device_memory_properties(self.vulkan.physical) };
        let first_with = |flags| {
            (0..offered.memory_type_count).find(|&index| {
                needs.memory_type_bits & 1 << index != 0
                    && offered.memory_types[index as usize].property_flags.contains(flags)
            })
        };
        let reason = || "no type of memory suits the buffer".to_owned();
        preferences
            .into_iter()
            .find_map(first_with)
            .ok_or_else(|| Error::Graphics { call: "vkAllocateMemory", reason: reason() })
    }

    /// A barrier on the whole buffer that orders all earlier commands before the host and all later ones, and that
    /// passes the buffer from one queue family to another, unless they are the same.
    pub fn barrier(&self, from: u32, to: u32) -> Result<vk::CommandBuffer> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let device = &self.vulkan.device;
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let reused = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        let (host_stage, host_access) = if from == to { (Stage::HOST, Access::HOST_READ) } else { Default::default() };
        let barrier = vk::BufferMemoryBarrier::default()
            .buffer(self.buffer)
            .size(vk::WHOLE_SIZE)
            .src_queue_family_index(from)
            .dst_queue_family_index(to)
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | host_access);
        let (before, after, no_flags) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | host_stage, Default::default());
        // SAFETY: the pool is this allocation's own, and frees the commands when it is destroyed.
        unsafe {
            let commands = named("vkAllocateCommandBuffers", device.allocate_command_buffers(&one))?[0];
            named("vkBeginCommandBuffer", device.begin_command_buffer(commands, &reused))?;
            device.cmd_pipeline_barrier(commands, before, after, no_flags, &[], &[barrier], &[]);
            named("vkEndCommandBuffer", device.end_command_buffer(commands)).map(|()| commands)
        }
    }

    /// # Safety
    ///
    /// No other thread uses the queue, and a signal of each semaphore in `waits` is on its way.
    pub unsafe fn submit(
        &self,
        commands: vk::CommandBuffer,
        waits: &[vk::Semaphore],
        signals: &[vk::Semaphore],
    ) -> Result<()> {
        let (commands, stages) = ([commands], vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()]);
        let batch = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(signals);
        let batch = batch.wait_semaphores(waits).wait_dst_stage_mask(&stages);
        // SAFETY: the caller's promise.
        named("vkQueueSubmit", unsafe {
            self.vulkan.device.queue_submit(self.vulkan.queue, &[batch], vk::Fence::null())
        })
    }

    /// # Safety
    ///
    /// No other thread uses the queue.
    pub unsafe fn wait_for_queue(&self) -> Result<()> {
        // SAFETY: the caller's promise.
        named("vkQueueWaitIdle", unsafe { self.vulkan.device.queue_wait_idle(self.vulkan.queue) })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: `Vulkan::new` was promised that the device is live, and that only this queue uses the buffer.
        unsafe {
            if let Err(error) = self.wait_for_queue() {
                log::warn!("{error}");
            }
            self.semaphores.iter().for_each(|&semaphore| device.destroy_semaphore(semaphore, None));
            device.destroy_command_pool(self.pool, None);
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        }
    }
}
