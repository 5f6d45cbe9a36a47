//! Buffers and images that kernels compute, and that Vulkan or OpenGL draws.
//!
//! [`Vulkan`] and [`Gl`] make a [`Shared`] buffer or image. It is one piece of memory where both drivers allow that,
//! and otherwise two with copies between them. The program is the same, and [`Shared::sharing`] tells which it got.

#[cfg(unix)]
mod external;
mod gl;
mod vulkan;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub use ash;
#[cfg(unix)]
pub use external::Semaphores;
pub use gl::{Gl, GlContext};
pub use vulkan::Vulkan;

use crate::driver::Raw;
use crate::memory::Region;
use crate::order::{Access, Command};
use crate::{Event, Result};

/// How kernels and a graphics API get to see the same data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sharing {
    /// OpenCL has imported the memory, with `cl_khr_external_memory`.
    ExternalMemory,
    /// OpenCL uses OpenGL's own object, with `cl_khr_gl_sharing`.
    Gl,
    /// Each has its own memory, and the data is copied both ways through the host.
    Copy,
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ExternalMemory => "external memory",
            Self::Gl => "GL sharing",
            Self::Copy => "a copy",
        })
    }
}

/// One way to hand a buffer or image from graphics to OpenCL and back.
trait Link<R>: Send {
    fn sharing(&self) -> Sharing;

    /// Makes later operations on `resource` follow the graphics commands so far, and see what they wrote.
    ///
    /// # Safety
    ///
    /// As for [`Shared::acquire`].
    unsafe fn acquire(&mut self, resource: &mut R) -> Result<()>;

    /// The reverse. Gives an event, unless the operations on `resource` are over and their panics have been returned.
    ///
    /// # Safety
    ///
    /// As for [`Shared::acquire`], and it has been acquired.
    unsafe fn release(&mut self, resource: &mut R) -> Result<Option<Event>>;
}

/// A [`Buffer`](crate::Buffer) or [`Image`](crate::Image) that belongs to a graphics API, except within
/// [`acquire`](Self::acquire).
pub struct Shared<R> {
    /// Dropped before the link, which may own its memory.
    resource: R,
    link: Box<dyn Link<R>>,
    released: Option<Event>,
}

impl<R> Shared<R> {
    fn new(resource: R, link: impl Link<R> + 'static) -> Self {
        Self { resource, link: Box::new(link), released: None }
    }

    /// Whether the memory is really shared, and how.
    pub fn sharing(&self) -> Sharing {
        self.link.sharing()
    }

    /// Lends the buffer or image to `work`, and then gives it back, even if `work` fails.
    ///
    /// What `work` enqueues, on any queue, comes after the graphics commands so far and before later ones. A panic in
    /// one of its launches is returned by this call, or else by the next, or by [`finish`](Self::finish).
    ///
    /// # Safety
    ///
    /// - The memory holds valid elements, and `work` does not move the buffer or image out of its place.
    /// - With [`Vulkan`], no other thread uses the queue meanwhile. With [`Gl`], the context is current on this thread.
    /// - With imported memory, its owner signals and awaits the semaphores once for each call. Without semaphores it
    ///   has finished with the memory, and leaves it alone until this returns.
    pub unsafe fn acquire<T>(&mut self, work: impl FnOnce(&mut R) -> Result<T>) -> Result<T> {
        // The owner of imported memory signals and waits for this call, even if it only reports the last one's panic.
        let earlier = self.finish();
        // SAFETY: the caller's promise.
        if let Err(error) = unsafe { self.link.acquire(&mut self.resource) } {
            return earlier.and(Err(error));
        }
        let worked = catch_unwind(AssertUnwindSafe(|| earlier.and_then(|()| work(&mut self.resource))));
        // SAFETY: the caller's promise, and it was acquired above.
        let released = unsafe { self.link.release(&mut self.resource) }.map(|event| self.released = event);
        let value = worked.unwrap_or_else(|panic| resume_unwind(panic))?;
        released.map(|()| value)
    }

    /// Waits for what the last [`acquire`](Self::acquire) enqueued, and returns its panic.
    pub fn finish(&mut self) -> Result<()> {
        self.released.take().map_or(Ok(()), |event| event.wait())
    }
}

impl<R> Drop for Shared<R> {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            log::error!("nothing waited for the last use of shared memory: {error}");
        }
    }
}

impl<R: fmt::Debug> fmt::Debug for Shared<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}, shared through {}", self.resource, self.sharing())
    }
}

/// Enqueues commands that change a region's owner. They count as a write, and so are ordered with all its other uses.
///
/// # Safety
///
/// Each command, given a queue and where to store an event, does store one there unless that is null.
unsafe fn hand_over(region: Region<'_>, commands: &[&dyn Fn(Raw, *mut Raw) -> Result<()>]) -> Result<Event> {
    let accesses = [Access::write(region)];
    Command::new(region.device(), None, &accesses).submit(|submission| {
        // SAFETY: the caller's promise.
        commands.iter().try_for_each(|command| unsafe { submission.enqueue(command) })
    })
}
