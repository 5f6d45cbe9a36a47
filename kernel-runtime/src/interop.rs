//! Raw OpenCL handles, out and in.
//!
//! A handle that is given out is borrowed: it lives as long as its owner, unless the caller retains it. A handle that
//! is taken in is retained, so the caller still releases its own reference.

use std::ffi::c_void;

use cl3::command_queue::{
    CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
    CL_QUEUE_PROPERTIES,
};
use cl3::memory::{
    CL_IMAGE_FORMAT, CL_IMAGE_HEIGHT, CL_IMAGE_WIDTH, CL_MEM_CONTEXT, CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_SIZE, CL_MEM_TYPE,
};
use oxcl_types::DeviceType;

use crate::device::{Ids, Session};
use crate::driver::{EventHandle, Handle, MemoryHandle, QueueHandle, Raw, named};
use crate::memory::{Region, Storage};
use crate::order::{Access, Command, Lane};
use crate::{Buffer, Device, DeviceInfo, Error, Event, Image, Pixel, Queue, Result};

const NEEDS_DRIVER: &str = "a raw OpenCL handle";

/// The OpenCL handles behind a [`Device`] or a [`Queue`], which live as long as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RawHandles {
    /// The `cl_platform_id`.
    pub platform: *mut c_void,
    /// The `cl_device_id`.
    pub device: *mut c_void,
    /// The `cl_context`.
    pub context: *mut c_void,
    /// The `cl_command_queue`, which is in order.
    pub queue: *mut c_void,
}

impl Device {
    /// Its OpenCL handles, with the default queue.
    pub fn raw(&self) -> Result<RawHandles> {
        self.queue().raw()
    }

    /// A device that works in an application's own context, with `queue` as its default queue.
    ///
    /// It equals no other [`Device`], even one on the same hardware, so make it once and clone it.
    ///
    /// # Safety
    ///
    /// `queue` is a live `cl_command_queue`. It is retained, as is its context.
    pub unsafe fn from_raw(queue: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        let queue = unsafe { QueueHandle::retain(queue)? };
        let ask = |what| named("clGetCommandQueueInfo", cl3::command_queue::get_command_queue_info(queue.raw(), what));
        let properties = ask(CL_QUEUE_PROPERTIES)?.to_ulong();
        if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(Error::invalid("queue", "it runs commands out of order"));
        }
        let device = ask(CL_QUEUE_DEVICE)?.to_ptr() as Raw;
        let ids = Ids { platform: named("clGetDeviceInfo", opencl3::device::Device::new(device).platform())?, device };
        // SAFETY: a live queue's context is live.
        let context = unsafe { Handle::retain(ask(CL_QUEUE_CONTEXT)?.to_ptr() as Raw)? };
        let (info, main) = (DeviceInfo::query(ids)?, Lane::new(queue, properties & CL_QUEUE_PROFILING_ENABLE != 0));
        let session = Session::around(ids, &info, context, main)?;
        Ok(Self::with_session(info, session))
    }

    fn check_context(&self, what: &'static str, context: isize) -> Result<()> {
        if context as Raw == self.raw()?.context {
            return Ok(());
        }
        Err(Error::invalid(what, format!("it belongs to another context than that of `{}`", self.name())))
    }

    /// # Safety
    ///
    /// `memory` is a live `cl_mem`.
    unsafe fn retain_memory(&self, what: &'static str, memory: Raw, kind: u32) -> Result<MemoryHandle> {
        self.driver(NEEDS_DRIVER)?;
        // SAFETY: the caller's promise.
        let handle = unsafe { MemoryHandle::retain(memory)? };
        let ask = |query| named("clGetMemObjectInfo", cl3::memory::get_mem_object_info(memory, query));
        self.check_context(what, ask(CL_MEM_CONTEXT)?.to_ptr())?;
        if ask(CL_MEM_TYPE)?.to_uint() != kind {
            return Err(Error::invalid(what, "the handle is another kind of memory object"));
        }
        Ok(handle)
    }
}

impl Queue {
    /// Its OpenCL handles.
    pub fn raw(&self) -> Result<RawHandles> {
        let session = self.device().driver(NEEDS_DRIVER)?;
        let (Ids { platform, device }, queue) = (session.ids, self.lane().unwrap_or(&session.main).queue.raw());
        Ok(RawHandles { platform, device, context: session.context.raw(), queue })
    }
}

/// A region's `cl_mem`, once the default queue has been put behind the earlier operations on it.
fn export(region: Region<'_>) -> Result<Raw> {
    region.device().driver(NEEDS_DRIVER)?;
    region.storage.never_reuse();
    // As a write that covers no bytes: it follows readers too, and takes up no panic.
    Command::new(region.device(), None, &[Access::write(region.part(0, 0))]).done()?;
    Ok(region.raw())
}

impl<T: DeviceType + Copy> Buffer<T> {
    /// Its `cl_mem`, which may be somewhat larger than its elements.
    ///
    /// What you enqueue on the [default queue](Device::raw) comes after the buffer's earlier operations, and before
    /// later ones on that queue. Other queues must be told to wait, with [`Event::from_raw`].
    pub fn raw(&self) -> Result<*mut c_void> {
        export(self.as_slice().region())
    }

    /// A buffer of the first `len` elements in an application's own memory object.
    ///
    /// # Safety
    ///
    /// `memory` is a live `cl_mem`, which is retained. It holds valid elements, and while oxcl's operations use it,
    /// nothing else does unless both only read.
    pub unsafe fn from_raw(device: &Device, memory: *mut c_void, len: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe { device.retain_memory("buffer", memory, CL_MEM_OBJECT_BUFFER)? };
        let bytes = named("clGetMemObjectInfo", cl3::memory::get_mem_object_info(memory, CL_MEM_SIZE))?.to_size();
        if let Some(found) = bytes.checked_div(size_of::<T>()).filter(|&found| found < len) {
            return Err(Error::Length { what: "the memory object".to_owned(), expected: len, found });
        }
        Ok(Self::over(Storage::adopt(device, handle), len))
    }
}

impl<P: Pixel> Image<P> {
    /// Its `cl_mem`, with the rules of [`Buffer::raw`].
    pub fn raw(&self) -> Result<*mut c_void> {
        export(self.region())
    }

    /// An application's own 2D image, which must have the format of `P`.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_raw`].
    pub unsafe fn from_raw(device: &Device, memory: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe { device.retain_memory("image", memory, CL_MEM_OBJECT_IMAGE2D)? };
        let format = named("clGetImageInfo", cl3::memory::get_image_data(memory, CL_IMAGE_FORMAT))?;
        if format != [P::FORMAT.0, P::FORMAT.1].map(u32::to_ne_bytes).as_flattened() {
            return Err(Error::invalid("image", format!("its pixels are not `{}`", std::any::type_name::<P>())));
        }
        let side = |what| named("clGetImageInfo", cl3::memory::get_image_info(memory, what)).map(|side| side.to_size());
        Ok(Self::over(Storage::adopt(device, handle), [side(CL_IMAGE_WIDTH)?, side(CL_IMAGE_HEIGHT)?]))
    }
}

impl Event {
    /// A `cl_event` that completes no sooner than this, and lives as long as this value.
    pub fn raw(&self) -> Result<*mut c_void> {
        self.handle().map(EventHandle::raw)
    }

    /// An application's own event, for launches and queues to wait for.
    ///
    /// # Safety
    ///
    /// `event` is a live `cl_event`, which is retained. If it is on a queue of the application's, that has been flushed.
    pub unsafe fn from_raw(device: &Device, event: *mut c_void) -> Result<Self> {
        let session = device.driver(NEEDS_DRIVER)?;
        // SAFETY: the caller's promise.
        let handle = unsafe { EventHandle::retain(event)? };
        let context = named("clGetEventInfo", cl3::event::get_event_info(event, cl3::event::CL_EVENT_CONTEXT))?;
        device.check_context("event", context.to_ptr())?;
        session.flush()?;
        Ok(Self::imported(device, handle))
    }
}
