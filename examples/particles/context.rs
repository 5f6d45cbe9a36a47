//! A Vulkan device with no window, on the OpenCL device's hardware if it can be.

use oxcl::Device;
use oxcl::graphics::Vulkan;
use oxcl::graphics::ash::{self, vk};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Context {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    family: u32,
    queue: vk::Queue,
    pool: vk::CommandPool,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

const NO_DRIVER: &str = "no Vulkan 1.3 driver was found; on Debian, mesa-vulkan-drivers has one for any CPU";

impl Context {
    pub fn new(computes: &Device) -> Result<Self> {
        // SAFETY: each object is made from live ones, with what its driver has said that it supports.
        unsafe {
            let entry = ash::Entry::load().map_err(|_| NO_DRIVER)?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let description = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&description, None).map_err(|_| NO_DRIVER)?;

            let with_family = |physical| {
                let families = instance.get_physical_device_queue_family_properties(physical);
                let family =
                    families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
                let is_recent = instance.get_physical_device_properties(physical).api_version >= vk::API_VERSION_1_3;
                is_recent.then_some((physical, family as u32))
            };
            let choices = instance.enumerate_physical_devices()?.into_iter().filter_map(with_family);
            let nearest = choices.min_by_key(|&(physical, _)| !Vulkan::is_same_hardware(&instance, physical, computes));
            let (physical, family) = nearest.ok_or(NO_DRIVER)?;

            let extensions: Vec<_> =
                Vulkan::extensions(&instance, physical)?.iter().map(|name| name.as_ptr()).collect();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
            let description = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &description.enabled_extension_names(&extensions), None)?;
            let queue = device.get_device_queue(family, 0);
            let pool =
                device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
            Ok(Self { instance, physical, device, family, queue, pool, _entry: entry })
        }
    }

    /// What oxcl needs to share buffers with this device. Drop those before the context.
    pub fn vulkan(&self) -> Vulkan {
        // SAFETY: the device was made as this asks, and one thread uses the context.
        unsafe { Vulkan::new(&self.instance, self.physical, &self.device, self.family, self.queue) }
    }

    pub fn name(&self) -> Result<String> {
        // SAFETY: both objects are live.
        let properties = unsafe { self.instance.get_physical_device_properties(self.physical) };
        Ok(properties.device_name_as_c_str()?.to_string_lossy().into_owned())
    }

    /// Commands that can be submitted many times. Later ones, and the host, see all that they wrote.
    pub fn record(&self, write: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        let reused = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        let barrier = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
        let barrier = barrier.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        // SAFETY: the pool is live, and frees the commands when it is destroyed.
        unsafe {
            let commands = self.device.allocate_command_buffers(&one)?[0];
            self.device.begin_command_buffer(commands, &reused)?;
            write(commands);
            self.device.cmd_pipeline_barrier(commands, before, after, Default::default(), &[barrier], &[], &[]);
            self.device.end_command_buffer(commands)?;
            Ok(commands)
        }
    }

    /// Starts commands from [`record`](Self::record), and does not wait.
    pub fn submit(&self, commands: vk::CommandBuffer) -> Result {
        let commands = [commands];
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: one thread uses the context, and whatever the commands use waits for them before it is destroyed.
        Ok(unsafe { self.device.queue_submit(self.queue, &[batch], vk::Fence::null()) }?)
    }

    pub fn allocate(&self, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
        // SAFETY: the objects are live, and the type is one of the device's.
        unsafe {
            let offered = self.instance.get_physical_device_memory_properties(self.physical);
            let suits = |&index: &u32| {
                needs.memory_type_bits & 1 << index != 0
                    && offered.memory_types[index as usize].property_flags.contains(flags)
            };
            let index = (0..offered.memory_type_count).find(suits).ok_or("Vulkan has no suitable memory")?;
            let description = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            Ok(self.device.allocate_memory(&description, None)?)
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: whatever was made from the device has been dropped, and has waited for its commands.
        unsafe {
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
