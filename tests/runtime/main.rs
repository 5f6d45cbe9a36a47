//! Devices, memory, events, the cache and the user's own OpenCL C.

#[path = "../common/mod.rs"]
mod common;

mod buffers;
mod build_time;
mod cache;
mod call_trees;
mod calls;
mod devices;
mod events;
mod faults;
#[cfg(all(feature = "graphics", target_os = "linux"))]
mod graphics;
mod images;
mod interop;
#[cfg(target_os = "linux")]
mod lesser;
mod limits;
mod memory;
mod mixing;
mod nvidia;
mod programs;
#[cfg(target_os = "linux")]
mod scarcity;
mod stacks;
mod streams;
mod variables;
mod wrappers;

use std::sync::LazyLock;

use oxcl::{Kernel, Program};

/// The OpenCL device, or the end of a test that needs one.
macro_rules! opencl {
    () => {
        match crate::common::opencl() {
            Some(device) => device,
            None => return Ok(()),
        }
    };
}
use opencl;

/// One of the kernels that the tests share, so that the driver builds them once.
fn kernel(name: &str) -> Kernel {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        Program::from_source(include_str!("kernels/shared.cl")).build(&common::opencl().unwrap()).unwrap()
    });
    PROGRAM.kernel(name).unwrap()
}

/// Adds `amount` to each element, on a queue. The one group size saves a CPU driver from building a version for each.
fn add(queue: impl Into<oxcl::Queue>, data: &mut oxcl::Buffer<u32>, amount: u32) -> oxcl::Result<oxcl::Event> {
    let (kernel, len) = (kernel("add"), data.len());
    // SAFETY: each work-item has one element.
    unsafe { kernel.call((data, amount)) }.group_size(1).enqueue(queue, len)
}
