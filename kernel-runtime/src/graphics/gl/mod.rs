//! OpenGL's buffers and textures, which OpenCL uses in place or keeps a copy of.

mod calls;

use std::ffi::{CStr, c_void};
use std::{fmt, ptr};

use opencl3::memory::CL_MEM_READ_WRITE;
use oxcl_types::DeviceType;

use self::calls::{Calls, Format, TEXTURE_2D};
use super::{Link, Shared, Sharing, hand_over};
use crate::buffer::room_for;
use crate::device::Session;
use crate::driver::{Handle, call, create};
use crate::memory::{Region, Storage, transfer};
use crate::{Buffer, Device, Error, Event, Image, Pixel, Result, image};

const NEEDS_DRIVER: &str = "GL sharing";

/// An OpenGL context, as its window system names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlContext([[isize; 2]; 2]);

impl GlContext {
    /// An `EGLContext` and its `EGLDisplay`.
    pub fn egl(display: *mut c_void, context: *mut c_void) -> Self {
        Self::new(0x2009, display, context)
    }

    /// A `GLXContext` and its X11 `Display`.
    pub fn glx(display: *mut c_void, context: *mut c_void) -> Self {
        Self::new(0x200A, display, context)
    }

    /// An `HGLRC` and its `HDC`.
    pub fn wgl(device_context: *mut c_void, context: *mut c_void) -> Self {
        Self::new(0x200B, device_context, context)
    }

    /// A context of any other kind, such as one on macOS. Its objects are copied.
    pub fn other() -> Self {
        Self([[0; 2]; 2])
    }

    fn new(display_property: isize, display: *mut c_void, context: *mut c_void) -> Self {
        const CL_GL_CONTEXT_KHR: isize = 0x2008;
        Self([[display_property, display as isize], [CL_GL_CONTEXT_KHR, context as isize]])
    }
}

/// An application's OpenGL context, and the device that computes for it.
#[derive(Clone)]
pub struct Gl {
    device: Device,
    sharing: Sharing,
    calls: Calls,
}

impl Gl {
    /// Pairs a context of desktop OpenGL 3.2 or later with the hardware of `device`. `load` finds a function of
    /// OpenGL's by name, as `eglGetProcAddress` does.
    ///
    /// # Safety
    ///
    /// The context is current on this thread, and outlives every use of this value, its device and what it shares.
    /// `load` gives null, or the function of that name.
    pub unsafe fn new(device: &Device, context: GlContext, load: impl FnMut(&CStr) -> *const c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        let calls = unsafe { Calls::load(load)? };
        let offered = device.info().has_extension("cl_khr_gl_sharing") && context != GlContext::other();
        // A driver lists the extension whichever hardware the context is on, so only trying tells.
        let session = device.ids().filter(|_| offered).and_then(|ids| {
            let opened = Session::open_with(ids, device.info(), &context.0);
            opened.inspect_err(|error| log::warn!("copying between OpenGL and {device}, since {error}")).ok()
        });
        Ok(match session {
            Some(session) => {
                Self { device: Device::with_session(device.info().clone(), session), sharing: Sharing::Gl, calls }
            }
            None => Self { device: device.clone(), sharing: Sharing::Copy, calls },
        })
    }

    /// The device to launch on, and to keep other buffers on. Sharing takes an OpenCL context of its own, so this may
    /// not equal the device that was given.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// How its buffers and textures are shared.
    pub fn sharing(&self) -> Sharing {
        self.sharing
    }

    /// A buffer object, with as many whole elements as its data store holds.
    ///
    /// # Safety
    ///
    /// The context is current on this thread. The object keeps its data store for as long as the result lives.
    pub unsafe fn buffer<T: DeviceType + Copy>(&self, name: u32) -> Result<Shared<Buffer<T>>> {
        // SAFETY: the caller's promise.
        let len = unsafe { self.calls.buffer_bytes(name)? }.checked_div(size_of::<T>()).unwrap_or(0);
        if len == 0 {
            return Err(Error::invalid("OpenGL buffer", format!("buffer {name} has no room for an element")));
        }
        if self.sharing == Sharing::Gl {
            let context = self.device.driver(NEEDS_DRIVER)?.context.raw();
            // SAFETY: the contexts are paired, the name is a buffer's, and the new reference is ours.
            match unsafe { create!(clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name)).map(|raw| Handle::own(raw)) }
            {
                Ok(handle) => {
                    return Ok(Shared::new(
                        Buffer::over(Storage::adopt(&self.device, handle), len),
                        InPlace(self.calls),
                    ));
                }
                Err(error) => log::warn!("copying OpenGL's buffer {name}, since {error}"),
            }
        }
        // SAFETY: each `acquire` fills it first.
        Ok(Shared::new(unsafe { self.device.uninit(len)? }, Copied { calls: self.calls, name }))
    }

    /// The first level of a complete 2D texture. Its sized format matches `P`, as `GL_RGBA8` does `[u8; 4]`.
    ///
    /// # Safety
    ///
    /// As for [`buffer`](Self::buffer).
    pub unsafe fn texture<P: Pixel>(&self, name: u32) -> Result<Shared<Image<P>>> {
        // SAFETY: the caller's promise.
        let (size, internal_format) = unsafe { self.calls.describe_texture(name)? };
        let (wanted, pixel) = (Format::of::<P>().internal, std::any::type_name::<P>());
        if internal_format != wanted {
            let reason = format!("texture {name} has the format {internal_format:#X}, but `{pixel}` is {wanted:#X}");
            return Err(Error::invalid("OpenGL texture", reason));
        }
        if self.sharing == Sharing::Gl {
            let context = self.device.driver(NEEDS_DRIVER)?.context.raw();
            // SAFETY: the contexts are paired, the name is a 2D texture's, and the new reference is ours.
            match unsafe {
                create!(clCreateFromGLTexture(context, CL_MEM_READ_WRITE, TEXTURE_2D, 0, name))
                    .map(|raw| Handle::own(raw))
            } {
                Ok(handle) => {
                    return Ok(Shared::new(
                        Image::over(Storage::adopt(&self.device, handle), size),
                        InPlace(self.calls),
                    ));
                }
                // A driver need not share every format, nor a texture that lacks its further levels.
                Err(error) => log::warn!("copying OpenGL's texture {name}, since {error}"),
            }
        }
        Ok(Shared::new(self.device.blank_image(size)?, Copied { calls: self.calls, name }))
    }
}

impl fmt::Debug for Gl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gl").field("device", &self.device).field("sharing", &self.sharing).finish_non_exhaustive()
    }
}

/// A buffer or an image.
trait Resource {
    fn whole(&self) -> Region<'_>;
}

impl<T> Resource for Buffer<T> {
    fn whole(&self) -> Region<'_> {
        self.as_slice().region()
    }
}

impl<P: Pixel> Resource for Image<P> {
    fn whole(&self) -> Region<'_> {
        self.region()
    }
}

/// `cl_khr_gl_sharing`, whose only portable way to order the two is for each to finish before the other starts.
struct InPlace(Calls);

impl<R: Resource> Link<R> for InPlace {
    fn sharing(&self) -> Sharing {
        Sharing::Gl
    }

    unsafe fn acquire(&mut self, resource: &mut R) -> Result<()> {
        let memory = resource.whole().raw();
        // SAFETY: the caller's promise. The list has one entry, and the call gives an event where it is asked for one.
        unsafe {
            self.0.finish();
            let acquire = |queue, event| call!(clEnqueueAcquireGLObjects(queue, 1, &memory, 0, ptr::null(), event));
            hand_over(resource.whole(), &[&acquire]).map(drop)
        }
    }

    unsafe fn release(&mut self, resource: &mut R) -> Result<Option<Event>> {
        let memory = resource.whole().raw();
        // SAFETY: as for `acquire`.
        unsafe {
            let release = |queue, event| call!(clEnqueueReleaseGLObjects(queue, 1, &memory, 0, ptr::null(), event));
            hand_over(resource.whole(), &[&release])?.wait().map(|()| None)
        }
    }
}

struct Copied {
    calls: Calls,
    name: u32,
}

/// The `len` elements that `fill` writes.
///
/// # Safety
///
/// If it succeeds, `fill` has written that many valid elements.
unsafe fn filled_by<T>(len: usize, fill: impl FnOnce(*mut c_void) -> Result<()>) -> Result<Vec<T>> {
    let mut elements = room_for::<T>(len)?;
    fill(elements.as_mut_ptr().cast())?;
    // SAFETY: the caller's promise.
    unsafe { elements.set_len(len) };
    Ok(elements)
}

/// Gives `write` the `len` elements that `read` downloads, and then returns any panic or lost print that `read` met. The
/// other launches' results would otherwise be lost at the next `acquire`.
///
/// # Safety
///
/// If it succeeds or only reports on earlier launches, `read` has written that many valid elements.
unsafe fn copy_back<T>(
    len: usize,
    read: impl FnOnce(*mut u8) -> Result<()>,
    write: impl FnOnce(*const c_void) -> Result<()>,
) -> Result<Option<Event>> {
    let mut ending = Ok(None);
    let fill = |target: *mut c_void| match read(target.cast()) {
        Err(error @ (Error::Panic(_) | Error::Print { .. })) => {
            ending = Err(error);
            Ok(())
        }
        other => other,
    };
    // SAFETY: the caller's promise.
    let elements = unsafe { filled_by::<T>(len, fill)? };
    write(elements.as_ptr().cast()).and(ending)
}

impl<T: DeviceType + Copy> Link<Buffer<T>> for Copied {
    fn sharing(&self) -> Sharing {
        Sharing::Copy
    }

    unsafe fn acquire(&mut self, buffer: &mut Buffer<T>) -> Result<()> {
        let bytes = buffer.whole().bytes();
        // SAFETY: the caller's promise, and the vector has room for these bytes.
        buffer.write(&unsafe { filled_by(buffer.len(), |target| self.calls.read_buffer(self.name, bytes, target))? })
    }

    unsafe fn release(&mut self, buffer: &mut Buffer<T>) -> Result<Option<Event>> {
        let (region, len) = (buffer.whole(), buffer.len());
        let write = |elements| {
            // SAFETY: the caller's promise, and the elements have these bytes.
            unsafe { self.calls.write_buffer(self.name, region.bytes(), elements) }
        };
        // SAFETY: the region holds that many elements.
        unsafe { copy_back::<T>(len, |target| transfer::read(None, region, target), write) }
    }
}

impl<P: Pixel> Link<Image<P>> for Copied {
    fn sharing(&self) -> Sharing {
        Sharing::Copy
    }

    unsafe fn acquire(&mut self, image: &mut Image<P>) -> Result<()> {
        let len = image.width() * image.height();
        // SAFETY: the caller's promise. The texture has the image's size, and any bytes are a pixel.
        image.write(&unsafe { filled_by(len, |target| self.calls.read_texture(self.name, Format::of::<P>(), target))? })
    }

    unsafe fn release(&mut self, image: &mut Image<P>) -> Result<Option<Event>> {
        let (region, size) = (image.whole(), image.size());
        let write = |pixels| {
            // SAFETY: the caller's promise, and the pixels have the image's size and format.
            unsafe { self.calls.write_texture(self.name, size, Format::of::<P>(), pixels) }
        };
        // SAFETY: the image holds that many pixels.
        unsafe { copy_back::<P>(size[0] * size[1], |target| image::download(region, size, target), write) }
    }
}
