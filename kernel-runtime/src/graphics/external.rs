//! Memory and semaphores that another API has exported as opaque file descriptors.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::ptr;

use opencl3::memory::CL_MEM_READ_WRITE;
use oxcl_types::DeviceType;

use super::{Link, Shared, Sharing, hand_over};
use crate::device::Session;
use crate::driver::{Handle, Raw, create, invoke};
use crate::memory::Storage;
use crate::{Buffer, Device, Error, Event, Result};

pub(super) const MEMORY_EXTENSION: &str = "cl_khr_external_memory_opaque_fd";
pub(super) const SEMAPHORE_EXTENSION: &str = "cl_khr_external_semaphore_opaque_fd";
const NEEDS_DRIVER: &str = "importing memory";

// The extensions' properties, each without its `CL_` and `_KHR`.
const EXTERNAL_MEMORY_HANDLE_OPAQUE_FD: u64 = 0x2060;
const MEM_DEVICE_HANDLE_LIST: u64 = 0x2051;
const SEMAPHORE_TYPE: u64 = 0x203D;
const SEMAPHORE_TYPE_BINARY: u64 = 1;
const SEMAPHORE_HANDLE_OPAQUE_FD: u64 = 0x2055;
const SEMAPHORE_DEVICE_HANDLE_LIST: u64 = 0x2053;

type EnqueueMemory = unsafe extern "system" fn(Raw, u32, *const Raw, u32, *const Raw, *mut Raw) -> i32;
type EnqueueSemaphores = unsafe extern "system" fn(Raw, u32, *const Raw, *const u64, u32, *const Raw, *mut Raw) -> i32;
type CreateSemaphore = unsafe extern "system" fn(Raw, *const u64, *mut i32) -> Raw;
type ReleaseSemaphore = unsafe extern "system" fn(Raw) -> i32;

/// Two binary semaphores with which the owner of some memory and OpenCL wait for each other on the device.
#[derive(Debug)]
#[non_exhaustive]
pub struct Semaphores {
    /// What the owner signals before each [`Shared::acquire`].
    pub ready: OwnedFd,
    /// What the owner waits for after each.
    pub done: OwnedFd,
}

impl Semaphores {
    /// A pair of semaphores that were exported as opaque file descriptors.
    pub fn new(ready: OwnedFd, done: OwnedFd) -> Self {
        Self { ready, done }
    }
}

impl<T: DeviceType + Copy> Shared<Buffer<T>> {
    /// The first `len` elements in an allocation of `bytes` that Vulkan or another API has exported.
    ///
    /// This never copies: a device without `cl_khr_external_memory_opaque_fd`, or the same for semaphores, gives
    /// [`Error::Unsupported`]. [`Vulkan::buffer`](super::Vulkan::buffer) does all of this, and works everywhere.
    ///
    /// # Safety
    ///
    /// The descriptors were exported as opaque ones on the same hardware, and `bytes` is the allocation's size.
    pub unsafe fn import(
        device: &Device,
        memory: OwnedFd,
        bytes: usize,
        len: usize,
        semaphores: Option<Semaphores>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Imported::new(device, memory, bytes, len, semaphores) }.map(|(buffer, link)| Self::new(buffer, link))
    }
}

pub(super) struct Imported {
    acquire: EnqueueMemory,
    release: EnqueueMemory,
    /// Ready, and done.
    semaphores: Option<[Semaphore; 2]>,
}

impl Imported {
    /// # Safety
    ///
    /// As for [`Shared::import`].
    pub unsafe fn new<T>(
        device: &Device,
        memory: OwnedFd,
        bytes: usize,
        len: usize,
        semaphores: Option<Semaphores>,
    ) -> Result<(Buffer<T>, Self)> {
        let mut needed = [MEMORY_EXTENSION].into_iter().chain(semaphores.as_ref().map(|_| SEMAPHORE_EXTENSION));
        if let Some(missing) = needed.find(|extension| !device.info().has_extension(extension)) {
            return Err(device.unsupported(missing));
        }
        if let Some(found) = bytes.checked_div(size_of::<T>()).filter(|&found| found < len) {
            return Err(Error::Length { what: "the exported memory".to_owned(), expected: len, found });
        }
        let session = device.driver(NEEDS_DRIVER)?;
        let (descriptor, id) = (memory.as_raw_fd() as u64, session.ids.device as u64);
        let properties = [EXTERNAL_MEMORY_HANDLE_OPAQUE_FD, descriptor, MEM_DEVICE_HANDLE_LIST, id, 0, 0];
        // SAFETY: the caller's promise. Both lists end in 0, the new reference is ours, and the extension gives its
        // functions these signatures.
        unsafe {
            let (context, properties) = (session.context.raw(), properties.as_ptr());
            let raw =
                create!(clCreateBufferWithProperties(context, properties, CL_MEM_READ_WRITE, bytes, ptr::null_mut()))?;
            // The driver owns a descriptor that it has imported.
            _ = memory.into_raw_fd();
            let buffer = Buffer::over(Storage::adopt(device, Handle::own(raw)), len);
            let import = |descriptor| Semaphore::import(session, descriptor);
            let link = Self {
                acquire: session.ids.function(c"clEnqueueAcquireExternalMemObjectsKHR")?,
                release: session.ids.function(c"clEnqueueReleaseExternalMemObjectsKHR")?,
                semaphores: semaphores
                    .map(|pair| Ok::<_, Error>([import(pair.ready)?, import(pair.done)?]))
                    .transpose()?,
            };
            Ok((buffer, link))
        }
    }
}

/// The command that acquires or releases one memory object.
fn on_memory(call: &'static str, function: EnqueueMemory, memory: Raw) -> impl Fn(Raw, *mut Raw) -> Result<()> {
    // SAFETY: `hand_over` passes a live queue while it borrows the memory, and the list has one entry.
    move |queue, event| unsafe {
        invoke(call, |_, status| {
            *status = function(queue, 1, &memory, 0, ptr::null(), event);
            Some(())
        })
    }
}

impl<T> Link<Buffer<T>> for Imported {
    fn sharing(&self) -> Sharing {
        Sharing::ExternalMemory
    }

    unsafe fn acquire(&mut self, buffer: &mut Buffer<T>) -> Result<()> {
        let region = buffer.as_slice().region();
        let acquire = on_memory("clEnqueueAcquireExternalMemObjectsKHR", self.acquire, region.raw());
        // SAFETY: each of these calls gives an event where it is asked for one.
        let enqueued = unsafe {
            match &self.semaphores {
                Some([ready, _]) => {
                    hand_over(region, &[&ready.command("clEnqueueWaitSemaphoresKHR", ready.wait), &acquire])
                }
                None => hand_over(region, &[&acquire]),
            }
        };
        enqueued.map(drop)
    }

    unsafe fn release(&mut self, buffer: &mut Buffer<T>) -> Result<Option<Event>> {
        let region = buffer.as_slice().region();
        let release = on_memory("clEnqueueReleaseExternalMemObjectsKHR", self.release, region.raw());
        let Some([_, done]) = &self.semaphores else {
            // SAFETY: the call gives an event where it is asked for one.
            let event = unsafe { hand_over(region, &[&release])? };
            return event.complete().map(|()| Some(event));
        };
        // SAFETY: so do both of these.
        let event =
            unsafe { hand_over(region, &[&release, &done.command("clEnqueueSignalSemaphoresKHR", done.signal)])? };
        // Vulkan may only wait for a binary semaphore whose signal is on its way.
        buffer.device().driver(NEEDS_DRIVER)?.flush().map(|()| Some(event))
    }
}

struct Semaphore {
    raw: Raw,
    wait: EnqueueSemaphores,
    signal: EnqueueSemaphores,
    release: ReleaseSemaphore,
}

// SAFETY: any thread may use an OpenCL object.
unsafe impl Send for Semaphore {}

impl Semaphore {
    /// # Safety
    ///
    /// The device has the extension, and the descriptor is an opaque one of a binary semaphore.
    unsafe fn import(session: &Session, descriptor: OwnedFd) -> Result<Self> {
        let (ids, number) = (session.ids, descriptor.as_raw_fd() as u64);
        let properties = [
            [SEMAPHORE_TYPE, SEMAPHORE_TYPE_BINARY],
            [SEMAPHORE_HANDLE_OPAQUE_FD, number],
            [SEMAPHORE_DEVICE_HANDLE_LIST, ids.device as u64],
            [0, 0],
        ];
        // SAFETY: the caller's promise. The extension gives its functions these signatures, and both lists end in 0.
        unsafe {
            let create: CreateSemaphore = ids.function(c"clCreateSemaphoreWithPropertiesKHR")?;
            let (wait, signal) =
                (ids.function(c"clEnqueueWaitSemaphoresKHR")?, ids.function(c"clEnqueueSignalSemaphoresKHR")?);
            let release = ids.function(c"clReleaseSemaphoreKHR")?;
            let raw = invoke("clCreateSemaphoreWithPropertiesKHR", |_, status| {
                Some(create(session.context.raw(), properties.as_flattened().as_ptr(), status))
            })?;
            _ = descriptor.into_raw_fd();
            Ok(Self { raw, wait, signal, release })
        }
    }

    fn command(&self, call: &'static str, function: EnqueueSemaphores) -> impl Fn(Raw, *mut Raw) -> Result<()> {
        // SAFETY: `hand_over` passes a live queue, the list has one entry, and a binary semaphore has no payload.
        move |queue, event| unsafe {
            invoke(call, |_, status| {
                *status = function(queue, 1, &self.raw, ptr::null(), 0, ptr::null(), event);
                Some(())
            })
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: this is our reference. The driver keeps the object for the commands that still use it.
        unsafe { (self.release)(self.raw) };
    }
}
