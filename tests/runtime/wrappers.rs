//! The functions that `include_opencl!` makes. Its parser has tests of its own.

use oxcl::{Device, LocalSlice, Result, Sampler};

use crate::common::harness::assert_error;
use crate::opencl;

mod float {
    /// Has the name of a parameter.
    pub const N: usize = 4;

    oxcl::include_opencl!(
        "tests/runtime/kernels/typed.cl",
        define(REAL = "float", OFFSET = 1),
        option("-cl-mad-enable"),
        types(Particle = [u32; 2]),
    );
}

#[test]
fn a_wrapper_takes_host_data_buffers_and_events() -> Result<()> {
    let device = opencl!();
    let (mut on_host, mut on_device) = (vec![0.0; float::N], device.zeros::<f32>(float::N)?);
    let queue = device.new_queue()?;
    // SAFETY: each work-item has one element of each.
    unsafe {
        let first = float::scale(&[1.0, 2.0, 3.0, 4.0], &mut on_device, 2.0).group_size(2).enqueue(&queue, 4)?;
        float::scale(&on_device, &mut on_host, 10.0).group_size(2).after(&first).run(&device, 4)?;
    }
    assert_eq!(on_host, [31.0, 51.0, 71.0, 91.0]);
    Ok(())
}

#[test]
fn a_wrapper_takes_structs_local_memory_and_images() -> Result<()> {
    let device = opencl!();
    let particle = |position: f32, hits| [position.to_bits(), hits];
    let mut particles = [0, 1, 2, 3].map(|hits| particle(1.0, hits));
    // SAFETY: there is one group, with an element of each for every work-item.
    unsafe { float::hit(&mut particles, particle(0.5, 10), LocalSlice::new(4)) }.run(&device, 4)?;
    assert_eq!(particles, [13, 12, 11, 10].map(|hits| particle(1.5, hits)));

    let (image, mut out) = (device.upload_image(&[[1.0, 2.0, 3.0, 4.0f32]], [1, 1])?, [[0.0; 4]]);
    // SAFETY: one work-item writes the one element.
    unsafe { float::corner(&image, Sampler::nearest(), &mut out) }.run(&device, 1)?;
    assert_eq!(out, [[1.0, 2.0, 3.0, 4.0]]);
    Ok(())
}

#[test]
fn threads_share_a_wrapper() -> Result<()> {
    let device = &opencl!();
    let scale = |factor: f32| {
        for _ in 0..20 {
            let mut out = [0.0; 2];
            // SAFETY: each work-item has one element of each.
            unsafe { float::scale(&[1.0, 2.0], &mut out, factor) }.group_size(2).run(device, 2).unwrap();
            assert_eq!(out, [factor + 1.0, 2.0 * factor + 1.0]);
        }
    };
    std::thread::scope(|scope| (0..8u8).for_each(|factor| drop(scope.spawn(move || scale(factor.into())))));
    Ok(())
}

#[test]
fn the_host_device_says_that_it_needs_a_driver() {
    // SAFETY: the work-item has one element of each.
    let launched = unsafe { float::scale(&[1.0], &mut [0.0], 2.0).run(&Device::host(), 1) };
    assert_error!(launched, NeedsDriver, "needs an OpenCL driver");
}
