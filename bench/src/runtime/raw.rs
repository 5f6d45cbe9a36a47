//! The peer: OpenCL called directly, in a context of its own.

use std::ptr::{null, null_mut};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::bench::Result;

pub struct Raw {
    queue: CommandQueue,
    context: Context,
}

impl Raw {
    /// Opens the device with the same name.
    pub fn new(device: &oxcl::Device) -> Result<Self> {
        let mut devices = get_all_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new);
        let same = devices.find(|other| other.name().is_ok_and(|name| name.trim() == device.name()));
        let context = Context::from_device(&same.ok_or("OpenCL does not list the device")?)?;
        Ok(Self { queue: CommandQueue::create_default(&context, 0)?, context })
    }

    pub fn upload(&self, data: &[f32]) -> Result<Buffer<f32>> {
        // SAFETY: no host pointer is given.
        let mut buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, data.len(), null_mut()) }?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    pub fn write(&self, buffer: &mut Buffer<f32>, data: &[f32]) -> Result<()> {
        // SAFETY: the call blocks, and the driver checks the length.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, data, &[]) }?;
        Ok(())
    }

    pub fn read(&self, buffer: &Buffer<f32>, data: &mut [f32]) -> Result<()> {
        // SAFETY: as in `write`.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, data, &[]) }?;
        Ok(())
    }

    pub fn build(&self, source: &str, name: &str) -> Result<Kernel> {
        Ok(Kernel::create(&Program::create_and_build_from_source(&self.context, source, "")?, name)?)
    }

    /// Sets the arguments of `saxpy.cl` and enqueues it.
    ///
    /// # Safety
    ///
    /// Both buffers must have `n` elements.
    pub unsafe fn saxpy(&self, kernel: &Kernel, a: f32, x: &Buffer<f32>, y: &mut Buffer<f32>, n: usize) -> Result<()> {
        // SAFETY: these are the kernel's parameters, and the caller vouches for the lengths.
        unsafe {
            kernel.set_arg(0, &a)?;
            kernel.set_arg(1, &x.get())?;
            kernel.set_arg(2, &y.get())?;
            kernel.set_arg(3, &(n as u32))?;
            self.queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &n, &256, &[])?;
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}
