//! Images as kernels see them: four primitives, on which everything else is ordinary device code.

use oxcl_runtime::api::Pixel;
use oxcl_types::DeviceType;

/// What a kernel reads and writes an image's channels as: `f32`, `i32` or `u32`.
///
/// The channels of `u8` and `u16` pixels are `f32`s from 0 to 1.
pub trait Channel: DeviceType + Copy + sealed::Sealed {
    #[doc(hidden)]
    const ZERO: Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! channels {
    ($($channel:ty)*) => {$(
        impl sealed::Sealed for $channel {}

        impl Channel for $channel {
            const ZERO: Self = 0 as Self;
        }
    )*};
}

channels!(f32 i32 u32);

/// An [`Image`](crate::Image) inside a kernel, which reads it through `&ImageView<C>` or writes it through
/// `&mut ImageView<C>`, but never both.
///
/// Whatever the image's format, a pixel has four channels of type `C`. Those that the format lacks read as 0, and
/// alpha as 1.
pub struct ImageView<C> {
    /// In row order. Null unless the image is on the host device.
    pixels: *mut u8,
    size: [usize; 2],
    read: unsafe fn(*mut u8, usize) -> [C; 4],
    write: unsafe fn(*mut u8, usize, [C; 4]),
}

impl<C: Channel> ImageView<C> {
    /// # Safety
    ///
    /// Whenever a kernel has the view, `pixels` must be an image of `P`s of this size, which it may write if it has
    /// the view mutably.
    pub(crate) unsafe fn new<P: Pixel<Channel = C>>(pixels: Option<*mut u8>, size: [usize; 2]) -> Self {
        Self {
            pixels: pixels.unwrap_or_default(),
            size,
            // SAFETY: the caller gives the index of one of the pixels.
            read: |pixels, index| unsafe { pixels.cast::<P>().add(index).read() }.to_texel(),
            // SAFETY: as above, and it has the view mutably.
            write: |pixels, index, texel| unsafe { pixels.cast::<P>().add(index).write(P::from_texel(texel)) },
        }
    }

    fn index(&self, x: i32, y: i32) -> usize {
        let ([width, height], x, y) = (self.size, x as usize, y as usize);
        assert!(x < width && y < height, "the primitives are only given positions inside the image");
        y * width + x
    }
}

pub(crate) fn image_width<C: Channel>(image: &ImageView<C>) -> usize {
    image.size[0]
}

pub(crate) fn image_height<C: Channel>(image: &ImageView<C>) -> usize {
    image.size[1]
}

pub(crate) fn image_read<C: Channel>(image: &ImageView<C>, x: i32, y: i32) -> [C; 4] {
    // SAFETY: `index` is inside the image.
    unsafe { (image.read)(image.pixels, image.index(x, y)) }
}

pub(crate) fn image_write<C: Channel>(image: &mut ImageView<C>, x: i32, y: i32, pixel: [C; 4]) {
    // SAFETY: `index` is inside the image, and the view is mutable.
    unsafe { (image.write)(image.pixels, image.index(x, y), pixel) }
}
