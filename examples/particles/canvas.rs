//! An off-screen picture, to which each point that is drawn adds a little light.

use std::io::Cursor;

use oxcl::graphics::ash::{self, vk};

use super::context::{Context, Result};
use super::motion::Particle;

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;
const COLOUR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

/// Every handle is null until it has been made.
pub struct Canvas<'a> {
    context: &'a Context,
    extent: vk::Extent2D,
    image: vk::Image,
    view: vk::ImageView,
    /// Where the host reads the pixels.
    copy: vk::Buffer,
    /// That of the image, and that of the copy.
    memory: [vk::DeviceMemory; 2],
    shaders: [vk::ShaderModule; 2],
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl<'a> Canvas<'a> {
    /// A black square.
    pub fn new(context: &'a Context, side: u32) -> Result<Self> {
        let (image, view, copy, memory, shaders, layout, pipeline) = Default::default();
        let extent = vk::Extent2D { width: side, height: side };
        let mut canvas = Self { context, extent, image, view, copy, memory, shaders, layout, pipeline };
        canvas.make_image()?;
        canvas.make_copy()?;
        canvas.make_pipeline()?;
        Ok(canvas)
    }

    fn make_image(&mut self) -> Result {
        use vk::ImageUsageFlags as Usage;
        let (context, device) = (self.context, &self.context.device);
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(self.extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let whole = vk::ImageSubresourceRange::default().aspect_mask(COLOUR).level_count(1).layer_count(1);
        // SAFETY: the device is live, and the memory meets the image's requirements.
        unsafe {
            self.image = device.create_image(&image, None)?;
            self.memory[0] = context.allocate(device.get_image_memory_requirements(self.image), Default::default())?;
            device.bind_image_memory(self.image, self.memory[0], 0)?;
            let view = vk::ImageViewCreateInfo::default().image(self.image).view_type(vk::ImageViewType::TYPE_2D);
            self.view = device.create_image_view(&view.format(FORMAT).subresource_range(whole), None)?;

            let first_use = vk::ImageMemoryBarrier::default().image(self.image).subresource_range(whole);
            let first_use = [first_use.new_layout(LAYOUT).dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)];
            let (stage, black) =
                (vk::PipelineStageFlags::TRANSFER, vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] });
            context.submit(context.record(|commands| {
                device.cmd_pipeline_barrier(commands, stage, stage, Default::default(), &[], &[], &first_use);
                device.cmd_clear_color_image(commands, self.image, LAYOUT, &black, &[whole]);
            })?)
        }
    }

    fn pixel_count(&self) -> usize {
        self.extent.width as usize * self.extent.height as usize
    }

    fn make_copy(&mut self) -> Result {
        let (device, bytes) = (&self.context.device, 4 * self.pixel_count() as u64);
        let buffer = vk::BufferCreateInfo::default().size(bytes).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the device is live, and the memory meets the buffer's requirements.
        unsafe {
            self.copy = device.create_buffer(&buffer, None)?;
            self.memory[1] = self.context.allocate(device.get_buffer_memory_requirements(self.copy), mappable)?;
            Ok(device.bind_buffer_memory(self.copy, self.memory[1], 0)?)
        }
    }

    fn make_pipeline(&mut self) -> Result {
        let device = &self.context.device;
        let binaries: [&[u8]; 2] = [include_bytes!("points.vert.spv"), include_bytes!("points.frag.spv")];
        for (shader, binary) in self.shaders.iter_mut().zip(binaries) {
            let code = ash::util::read_spv(&mut Cursor::new(binary))?;
            // SAFETY: the device is live, and the code is valid SPIR-V.
            *shader = unsafe { device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)? };
        }
        // SAFETY: the device is live.
        self.layout = unsafe { device.create_pipeline_layout(&Default::default(), None)? };

        let stage =
            |stage, module| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
        let [vertex, fragment] = self.shaders;
        let stages = [stage(vk::ShaderStageFlags::VERTEX, vertex), stage(vk::ShaderStageFlags::FRAGMENT, fragment)];
        let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Particle>() as u32)];
        let pair = vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT);
        let attributes = [pair, pair.location(1).offset(std::mem::offset_of!(Particle, velocity) as u32)];
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
        let input = input.vertex_attribute_descriptions(&attributes);
        let points = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::POINT_LIST);
        let side = self.extent.width as f32;
        let (viewports, scissors) =
            ([vk::Viewport::default().width(side).height(side).max_depth(1.0)], [self.extent.into()]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let adding = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&adding);
        let mut target = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let pipeline = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&points)
            .viewport_state(&viewport)
            .rasterization_state(&rasterisation)
            .multisample_state(&samples)
            .color_blend_state(&blending)
            .layout(self.layout)
            .push_next(&mut target);
        // SAFETY: the device is live, and the description is complete.
        let made = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[pipeline], None) };
        self.pipeline = made.map_err(|(_, error)| error)?[0];
        Ok(())
    }

    /// The commands that draw `count` particles from a buffer.
    pub fn record_points(&self, particles: vk::Buffer, count: u32) -> Result<vk::CommandBuffer> {
        let device = &self.context.device;
        let targets = [vk::RenderingAttachmentInfo::default().image_view(self.view).image_layout(LAYOUT)];
        let rendering = vk::RenderingInfo::default().render_area(self.extent.into()).layer_count(1);
        // SAFETY: the commands are being recorded, and the buffer holds this many particles.
        self.context.record(|commands| unsafe {
            device.cmd_begin_rendering(commands, &rendering.color_attachments(&targets));
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            device.cmd_bind_vertex_buffers(commands, 0, &[particles], &[0]);
            device.cmd_draw(commands, count, 1, 0, 0);
            device.cmd_end_rendering(commands);
        })
    }

    /// Waits for what has been drawn, and reads it.
    pub fn pixels(&self) -> Result<Vec<[u8; 4]>> {
        let (context, device) = (self.context, &self.context.device);
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(COLOUR).layer_count(1);
        let whole = [vk::BufferImageCopy::default().image_subresource(layer).image_extent(self.extent.into())];
        // SAFETY: the copy has room for the image, and is read once the device is idle.
        unsafe {
            let copy = |commands| device.cmd_copy_image_to_buffer(commands, self.image, LAYOUT, self.copy, &whole);
            context.submit(context.record(copy)?)?;
            device.device_wait_idle()?;
            let mapped = device.map_memory(self.memory[1], 0, vk::WHOLE_SIZE, Default::default())?;
            let pixels = std::slice::from_raw_parts(mapped.cast(), self.pixel_count()).to_vec();
            device.unmap_memory(self.memory[1]);
            Ok(pixels)
        }
    }
}

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        let device = &self.context.device;
        // SAFETY: an idle or lost device uses none of these, and Vulkan destroys a null handle by doing nothing.
        unsafe {
            _ = device.device_wait_idle();
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            self.shaders.into_iter().for_each(|shader| device.destroy_shader_module(shader, None));
            device.destroy_buffer(self.copy, None);
            device.destroy_image_view(self.view, None);
            device.destroy_image(self.image, None);
            self.memory.into_iter().for_each(|memory| device.free_memory(memory, None));
        }
    }
}
