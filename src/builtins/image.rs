//! Images as kernels see them: four primitives, on which everything else is ordinary device code.

use oxcl_macro::device;
use oxcl_runtime::api::Pixel;
use oxcl_types::DeviceType;

use super::sampler::{Edge, Sampler};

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
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel]
/// fn mirror(from: &ImageView<f32>, to: &mut ImageView<f32>) {
///     let (x, y) = (global_id(0), global_id(1));
///     to.write(x, y, from.read(from.width() - 1 - x, y));
/// }
///
/// let device = Device::best()?;
/// let from = device.upload_image(&[[1_u8, 2, 3, 4], [5, 6, 7, 8]], [2, 1])?;
/// let mut to = device.blank_image::<[u8; 4]>(from.size())?;
/// mirror(&from, &mut to).run(&device, ..)?;
/// assert_eq!(to.to_vec()?, [[5, 6, 7, 8], [1, 2, 3, 4]]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub struct ImageView<C> {
    /// In row order. Null unless the image is on the host device.
    pixels: *mut u8,
    size: [usize; 2],
    read: unsafe fn(*mut u8, usize) -> [C; 4],
    write: unsafe fn(*mut u8, usize, [C; 4]),
}

#[device]
impl<C: Channel> ImageView<C> {
    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        image_width(self)
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        image_height(self)
    }

    /// The pixel in column `x` of row `y`.
    ///
    /// # Panics
    ///
    /// If the image has no such pixel.
    #[track_caller]
    pub fn read(&self, x: usize, y: usize) -> [C; 4] {
        self.check(x, y);
        image_read(self, x as i32, y as i32)
    }

    /// The pixel in column `x` of row `y`, in the endless plane that `edge` makes of the image.
    #[track_caller]
    pub fn read_with(&self, edge: Edge, x: i32, y: i32) -> [C; 4] {
        let (column, row) = (edge.inside(x, self.width() as i32), edge.inside(y, self.height() as i32));
        if edge == Edge::Border && (column != x || row != y) { [C::ZERO; 4] } else { image_read(self, column, row) }
    }

    /// Sets the pixel in column `x` of row `y`. For `u8` and `u16` pixels, each channel is clamped and rounded.
    ///
    /// # Panics
    ///
    /// If the image has no such pixel.
    #[track_caller]
    pub fn write(&mut self, x: usize, y: usize, pixel: [C; 4]) {
        self.check(x, y);
        image_write(self, x as i32, y as i32, pixel);
    }

    #[track_caller]
    fn check(&self, x: usize, y: usize) {
        let (width, height) = (self.width(), self.height());
        assert!(
            x < width && y < height,
            "pixel out of bounds: the size is [{width}, {height}] but the pixel is [{x}, {y}]"
        );
    }
}

#[device]
impl ImageView<f32> {
    /// The colour at any position.
    ///
    /// The pixels are mixed in `f32` and not by the texture unit, whose weights differ from one device to another.
    pub fn sample(&self, sampler: Sampler, x: f32, y: f32) -> [f32; 4] {
        let (x, y) = if sampler.normalized { (x * self.width() as f32, y * self.height() as f32) } else { (x, y) };
        if !sampler.linear {
            return self.read_with(sampler.edge, x.floor() as i32, y.floor() as i32);
        }
        let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
        let along_row = |row: i32| {
            let read = |column: i32| self.read_with(sampler.edge, column, row);
            mix(read(left as i32), read((left as i32).saturating_add(1)), x - 0.5 - left)
        };
        mix(along_row(top as i32), along_row((top as i32).saturating_add(1)), y - 0.5 - top)
    }
}

#[device]
fn mix(from: [f32; 4], to: [f32; 4], part: f32) -> [f32; 4] {
    let channel = |index: usize| from[index] * (1.0 - part) + to[index] * part;
    [channel(0), channel(1), channel(2), channel(3)]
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
