//! Conversion to and from the `image` crate's types.

use ::image::{DynamicImage, ImageBuffer, Luma, Rgba};

use crate::Device;
use crate::{Error, Image, Result};

impl Device {
    /// An image with the pixels of any picture of the `image` crate, converted to 8-bit RGBA.
    pub fn upload_picture(&self, picture: &DynamicImage) -> Result<Image<[u8; 4]>> {
        match picture.as_rgba8() {
            Some(rgba) => Image::<[u8; 4]>::from_picture(self, rgba),
            None => Image::<[u8; 4]>::from_picture(self, &picture.to_rgba8()),
        }
    }
}

macro_rules! pictures {
    ($($pixel:ty = $picture:ident<$channel:ty>, $channels:literal, $unflatten:expr, $flatten:expr;)*) => {$(
        impl Image<$pixel> {
            /// An image with the pixels of a picture of the `image` crate.
            pub fn from_picture(device: &Device, picture: &ImageBuffer<$picture<$channel>, Vec<$channel>>) -> Result<Self> {
                let size = [picture.width() as usize, picture.height() as usize];
                // A picture's vector can be longer than its pixels.
                device.upload_image($unflatten(&picture.as_raw()[..size[0] * size[1] * $channels]), size)
            }

            /// Waits for the operations on it, and downloads it as a picture of the `image` crate.
            pub fn to_picture(&self) -> Result<ImageBuffer<$picture<$channel>, Vec<$channel>>> {
                ImageBuffer::from_raw(self.width() as u32, self.height() as u32, $flatten(self.to_vec()?))
                    .ok_or_else(|| Error::invalid("image size", "it is too large for a picture"))
            }
        }
    )*};
}

fn fours<C>(channels: &[C]) -> &[[C; 4]] {
    channels.as_chunks().0
}

pictures! {
    [u8; 4] = Rgba<u8>, 4, fours, Vec::into_flattened;
    [u16; 4] = Rgba<u16>, 4, fours, Vec::into_flattened;
    [f32; 4] = Rgba<f32>, 4, fours, Vec::into_flattened;
    u8 = Luma<u8>, 1, std::convert::identity, std::convert::identity;
    u16 = Luma<u16>, 1, std::convert::identity, std::convert::identity;
    f32 = Luma<f32>, 1, std::convert::identity, std::convert::identity;
}
