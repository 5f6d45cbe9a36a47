//! Two-dimensional images, which a device's texture hardware can sample.

#[cfg(feature = "image")]
mod convert;
mod pixel;
mod sampler;

use std::marker::PhantomData;
use std::{fmt, ptr};

use opencl3::memory::{CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE};
use opencl3::types::{cl_image_desc, cl_image_format};
pub use pixel::Pixel;
pub use sampler::{Addressing, Sampler};

use crate::buffer::room_for;
use crate::device::Session;
use crate::driver::{Handle, MemoryHandle, call, create, is_out_of_memory, named};
use crate::error::check_length;
use crate::memory::{Region, Storage, transfer};
use crate::order::{Access, Command};
use crate::{BufferSlice, BufferSliceMut, Device, Error, Result};

/// A two-dimensional image that stays on a device. Its pixels are in rows, from the top left.
///
/// A kernel either reads it through `&` or writes it through `&mut`. Operations on it happen in call order.
pub struct Image<P> {
    storage: Storage,
    size: [usize; 2],
    pixel: PhantomData<P>,
}

impl Device {
    /// An image of `[width, height]` with a copy of `pixels`.
    pub fn upload_image<P: Pixel>(&self, pixels: &[P], size: [usize; 2]) -> Result<Image<P>> {
        check_length("the image's data", pixels.len(), size[0].saturating_mul(size[1]))?;
        let mut image = Image::allocate(self, size)?;
        image.write(pixels).map(|()| image)
    }

    /// An image of `[width, height]` whose channels are all zero.
    pub fn blank_image<P: Pixel>(&self, size: [usize; 2]) -> Result<Image<P>> {
        let image = Image::allocate(self, size)?;
        if !self.is_host() {
            clear(image.region(), size)?;
        }
        Ok(image)
    }

    /// Whether it has images with this pixel. Those with four channels exist wherever images do.
    pub fn supports_pixel<P: Pixel>(&self) -> Result<bool> {
        self.session()?.map_or(Ok(true), |session| supports(self, session, P::FORMAT))
    }
}

impl<P: Pixel> Image<P> {
    fn allocate(device: &Device, size: [usize; 2]) -> Result<Self> {
        let [width, height] = size;
        let most = device.info().max_image_size.ok_or_else(|| device.unsupported("images"))?;
        if width == 0 || height == 0 || width > most[0] || height > most[1] {
            let reason =
                format!("it is {width}×{height}, and `{}` allows 1×1 to {}×{}", device.name(), most[0], most[1]);
            return Err(Error::invalid("image size", reason));
        }
        let storage = match device.session()? {
            None => Storage::allocate(device, width.saturating_mul(height), size_of::<P>(), align_of::<P>())?,
            Some(session) if !supports(device, session, P::FORMAT)? => {
                return Err(device.unsupported(format!("images of `{}`", std::any::type_name::<P>())));
            }
            Some(session) => Storage::adopt(device, create(device, session, size, P::FORMAT, size_of::<P>())?),
        };
        Ok(Self::over(storage, size))
    }

    /// An image in `storage`, which has this size and format.
    pub(crate) fn over(storage: Storage, size: [usize; 2]) -> Self {
        Self { storage, size, pixel: PhantomData }
    }

    /// Its width and height.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        self.size[0]
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.size[1]
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    fn len(&self) -> usize {
        self.width() * self.height()
    }

    /// Uploads all its pixels.
    pub fn write(&mut self, pixels: &[P]) -> Result<()> {
        check_length("the image's data", pixels.len(), self.len())?;
        // SAFETY: the pixels have the image's size and type.
        unsafe { upload(self.region(), self.size, pixels.as_ptr().cast()) }
    }

    /// Waits for the operations on it, and downloads its pixels.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        let mut pixels = room_for::<P>(self.len())?;
        // SAFETY: the vector has room, the read fills it, and any bytes are a pixel.
        unsafe {
            download(self.region(), self.size, pixels.as_mut_ptr().cast())?;
            pixels.set_len(self.len());
        }
        Ok(pixels)
    }

    /// Waits for the operations on it, and downloads its pixels into a slice of their number.
    pub fn read_into(&self, target: &mut [P]) -> Result<()> {
        check_length("the slice to read into", target.len(), self.len())?;
        // SAFETY: the target has the image's size and type.
        unsafe { download(self.region(), self.size, target.as_mut_ptr().cast()) }
    }

    #[doc(hidden)]
    pub fn region(&self) -> Region<'_> {
        self.storage.region(self.len() * size_of::<P>())
    }

    /// The pixels themselves, on the host device.
    #[doc(hidden)]
    pub fn on_host(&self) -> Option<&[P]> {
        BufferSlice::new(self.region(), self.len()).on_host()
    }

    /// The pixels themselves, on the host device.
    #[doc(hidden)]
    pub fn on_host_mut(&mut self) -> Option<&mut [P]> {
        BufferSliceMut::new(BufferSlice::new(self.region(), self.len())).into_host()
    }
}

impl<P> fmt::Debug for Image<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([width, height], device) = (self.size, self.storage.device.name());
        write!(f, "{width}×{height} image of {} on {device}", std::any::type_name::<P>())
    }
}

fn supports(device: &Device, session: &Session, format: (u32, u32)) -> Result<bool> {
    if device.info().max_image_size.is_none() {
        return Ok(false);
    }
    let formats =
        cl3::memory::get_supported_image_formats(session.context.raw(), CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
    let formats = named("clGetSupportedImageFormats", formats)?;
    Ok(formats.iter().any(|known| (known.image_channel_order, known.image_channel_data_type) == format))
}

fn create(
    device: &Device,
    session: &Session,
    size: [usize; 2],
    format: (u32, u32),
    pixel: usize,
) -> Result<MemoryHandle> {
    let bytes = size[0] as u128 * size[1] as u128 * pixel as u128;
    if bytes > device.info().max_allocation.into() {
        return Err(device.out_of_memory(bytes, format!("its largest image has {}", device.info().max_allocation)));
    }
    let format = cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
    // SAFETY: it is numbers and a pointer, and zero stands for each one's absence.
    let mut description: cl_image_desc = unsafe { std::mem::zeroed() };
    (description.image_type, [description.image_width, description.image_height]) = (CL_MEM_OBJECT_IMAGE2D, size);
    // SAFETY: both structs outlive the call, there is no host pointer, and the new reference is ours.
    let create = || unsafe {
        create!(clCreateImage(session.context.raw(), session.memory_flags, &format, &description, ptr::null_mut()))
            .map(|raw| Handle::own(raw))
    };
    create().or_else(|error| {
        if !is_out_of_memory(&error) {
            return Err(error);
        }
        session.release_cached_memory();
        if device.info().unified_memory {
            crate::device::reclaim_host_memory();
        }
        create().map_err(|error| device.out_of_memory(bytes, error))
    })
}

const ORIGIN: [usize; 3] = [0; 3];

fn clear(image: Region<'_>, [width, height]: [usize; 2]) -> Result<()> {
    let (accesses, colour, extent) = ([Access::write(image)], [0u32; 4], [width, height, 1]);
    let (colour, origin) = (colour.as_ptr().cast(), ORIGIN);
    let command = Command::new(image.device(), None, &accesses);
    // SAFETY: the colour has four channels and is copied, and the extent is the image's.
    let cleared = command.submit(|submission| unsafe {
        submission.enqueue(|queue, event| {
            call!(clEnqueueFillImage(
                queue,
                image.raw(),
                colour,
                origin.as_ptr(),
                extent.as_ptr(),
                0,
                ptr::null(),
                event
            ))
        })
    });
    cleared.map(drop)
}

/// # Safety
///
/// `source` is readable for the image's size, and the image is held exclusively.
unsafe fn upload(image: Region<'_>, [width, height]: [usize; 2], source: *const u8) -> Result<()> {
    let (accesses, origin, extent) = ([Access::write(image)], ORIGIN, [width, height, 1]);
    let (origin, extent, no_list, no_event) = (origin.as_ptr(), extent.as_ptr(), ptr::null(), ptr::null_mut());
    // SAFETY: the caller's promise, and the call blocks and only reads.
    unsafe {
        if image.device().is_host() {
            return transfer::write(None, image, source);
        }
        let written = Command::new(image.device(), None, &accesses).block_on(|lane| {
            let source = source.cast_mut().cast();
            call!(clEnqueueWriteImage(
                lane.queue.raw(),
                image.raw(),
                1,
                origin,
                extent,
                0,
                0,
                source,
                0,
                no_list,
                no_event
            ))
        });
        written.map(drop)
    }
}

/// # Safety
///
/// `target` is writable for the image's size, and nothing else uses it.
pub(crate) unsafe fn download(image: Region<'_>, [width, height]: [usize; 2], target: *mut u8) -> Result<()> {
    let (accesses, origin, extent) = ([Access::read(image)], ORIGIN, [width, height, 1]);
    let (origin, extent, no_list, no_event) = (origin.as_ptr(), extent.as_ptr(), ptr::null(), ptr::null_mut());
    // SAFETY: the caller's promise, and the call blocks.
    unsafe {
        if image.device().is_host() {
            return transfer::read(None, image, target);
        }
        let read = Command::new(image.device(), None, &accesses).block_on(|lane| {
            let target = target.cast();
            call!(clEnqueueReadImage(
                lane.queue.raw(),
                image.raw(),
                1,
                origin,
                extent,
                0,
                0,
                target,
                0,
                no_list,
                no_event
            ))
        });
        read?.wait()
    }
}
