//! An image's pixel type, once it has been erased.

use oxcl_runtime::api::Pixel;
use oxcl_types::layout::Layout;

use super::argument::Owned;
use crate::{Channel, ImageView};

pub(crate) struct PixelFormat {
    pub layout: fn() -> Layout,
    /// An `ImageView` of pixels of this type, under the conditions of `ImageView::new`.
    pub view: unsafe fn(Option<*mut u8>, [usize; 2]) -> Owned,
    /// The bits of the channels that a kernel reads from the bytes of one pixel.
    pub read: fn(&[u8]) -> [u32; 4],
    pub write: fn(&mut [u8], [u32; 4]),
}

impl PixelFormat {
    pub const fn of<P: Pixel<Channel = C>, C: Channel>() -> Self {
        Self {
            layout: P::layout,
            // SAFETY: the caller's promise. A view is plain data.
            view: |pixels, size| unsafe { Owned::copy_of(&ImageView::new::<P>(pixels, size)) },
            read: |bytes| {
                // SAFETY: there are enough bytes, any of which make a pixel. A channel is a 32-bit number.
                unsafe {
                    std::mem::transmute_copy(&bytes[..size_of::<P>()].as_ptr().cast::<P>().read_unaligned().to_texel())
                }
            },
            write: |bytes, channels| {
                let pixel = bytes[..size_of::<P>()].as_mut_ptr().cast::<P>();
                // SAFETY: as above, and a pixel has no padding.
                unsafe { pixel.write_unaligned(P::from_texel(std::mem::transmute_copy(&channels))) }
            },
        }
    }
}
