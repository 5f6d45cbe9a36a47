//! Devices, memory, events, the cache and the user's own OpenCL C.

#[path = "../common/mod.rs"]
mod common;

mod buffers;
mod cache;
mod calls;
mod devices;
mod events;
mod faults;
mod images;
mod interop;
mod memory;
mod programs;
mod variables;
mod wrappers;

use std::sync::LazyLock;

use oxcl::{Device, Kernel, Program};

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

/// Prints what oxcl logs, for the process that started this one to read.
fn log_to_stderr() {
    struct Stderr;
    impl log::Log for Stderr {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            eprintln!("{}: {}", record.level(), record.args());
        }

        fn flush(&self) {}
    }
    log::set_logger(&Stderr).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
}

/// Builds and runs generated C as a Rust kernel's launch does, with the cache and the dump.
fn run_generated(device: &Device, value: u32) -> oxcl::Result<()> {
    use oxcl_runtime::launch::{Argument, DeviceKernel, Dispatch, HostData, KernelSource};
    let text = format!("kernel void answer(global uint* out) {{ *out = {value}; }}");
    let source = KernelSource { name: "answer", text: &text, entry: "answer", options: "" };
    let mut out = [0u32];
    let arguments = [Argument::Host(HostData::output(&mut out))];
    // SAFETY: one work-item writes the one element.
    unsafe { DeviceKernel::build(device, source, None)?.run(&Dispatch::new(&arguments, 1, [1; 3], None))? };
    assert_eq!(out, [value]);
    Ok(())
}
