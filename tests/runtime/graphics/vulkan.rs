//! Buffers that Vulkan allocates.

use oxcl::graphics::ash::vk;
use oxcl::graphics::{Sharing, Vulkan};
use oxcl::prelude::*;

use super::context::{Context, Result};
use super::motion::{spiral, trails};
use crate::common::devices;
use crate::common::harness::assert_error;
use crate::mixing::divide;

fn expected_sharing(context: &Context, device: &Device) -> Sharing {
    // SAFETY: the context is live.
    let is_same = unsafe { Vulkan::is_same_hardware(&context.instance, context.physical, device) };
    let imports = device.info().has_extension("cl_khr_external_semaphore_opaque_fd");
    if is_same && imports { Sharing::ExternalMemory } else { Sharing::Copy }
}

#[test]
fn the_picture_is_lit_where_the_particles_have_been_and_nowhere_else() -> Result {
    const SIDE: usize = 128;
    const FRAMES: usize = 8;
    // For each particle in each frame, the pixels that it is within a rasteriser's precision of.
    let mut places = Vec::new();
    for mut particle in spiral(40) {
        for _ in 0..FRAMES {
            particle.advance();
            let near = |at: f32| [-0.07, 0.07].map(|error| ((at + 1.0) * SIDE as f32 / 2.0 + error) as usize);
            let [xs, ys] = particle.position.map(near);
            places.push(ys.into_iter().flat_map(|y| xs.map(|x| y * SIDE + x)).collect::<Vec<_>>());
        }
    }
    for device in devices() {
        let context = Context::new(&device)?;
        let (pixels, sharing) = trails(&context, &device, &spiral(40), FRAMES, SIDE as u32)?;
        println!("{device} shares with {} through {sharing}", context.name()?);
        assert_eq!(sharing, expected_sharing(&context, &device));
        let is_lit = |index: &usize| pixels[*index] != [0, 0, 0, 255];
        assert!(places.iter().all(|near| near.iter().any(is_lit)), "on {device}");
        assert!(
            (0..SIDE * SIDE).filter(is_lit).all(|lit| places.iter().any(|near| near.contains(&lit))),
            "on {device}"
        );
    }
    Ok(())
}

#[test]
fn kernels_and_vulkan_each_see_what_the_other_wrote() -> Result {
    const HALF: usize = 1 << 18;
    for device in devices() {
        let (context, queue) = (Context::new(&device)?, device.new_queue()?);
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let (mut shared, buffer) = context.vulkan().buffer(&device, &vec![1u32 << 20; 2 * HALF], usage)?;
        // The halves are handed back and forth: Vulkan copies the first to the second, and OpenCL the reverse.
        let forth = [vk::BufferCopy::default().dst_offset(4 * HALF as u64).size(4 * HALF as u64)];
        // SAFETY: both ranges lie in the buffer, and apart.
        let copy =
            context.record(|commands| unsafe { context.device.cmd_copy_buffer(commands, buffer, buffer, &forth) })?;
        let back = |both: &mut Buffer<u32>| {
            let (mut first, second) = both.split_at_mut(HALF);
            first.copy_from(&second)?;
            divide(2, &mut first).enqueue(&queue, ..)
        };
        // SAFETY: one thread uses the queue, and any bytes are a `u32`.
        unsafe {
            for _ in 0..10 {
                shared.acquire(back)?;
                context.submit(copy)?;
            }
            assert!(shared.acquire(|both| both.to_vec())? == vec![1 << 10; 2 * HALF], "on {device}");

            let failed = shared.acquire(|both| divide(0, both).enqueue(&device, ..)).and_then(|_| shared.finish());
            assert_error!(failed, Panic, "divide by zero");
            assert_eq!(shared.acquire(|both| both.slice(..1).to_vec())?, [1 << 10]);
        }
        assert_error!(context.vulkan().buffer(&device, &[1], Default::default()), Invalid, "usage");
        assert_eq!(
            context.vulkan().buffer::<u32>(&device, &[], usage)?.0.sharing(),
            expected_sharing(&context, &device)
        );
    }
    Ok(())
}
