//! The formats of pixels, and OpenCL's rules for converting them.

use opencl3::memory::{
    CL_FLOAT, CL_R, CL_RG, CL_RGBA, CL_SIGNED_INT32, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT32,
};
use oxcl_types::DeviceType;

mod sealed {
    pub trait Sealed {}
}

/// How an [`Image`](crate::Image) stores one pixel: as one channel (red), `[C; 2]` (red, green) or `[C; 4]` (RGBA).
///
/// | Stored channel | A kernel sees |
/// |---|---|
/// | `u8`, `u16` | `f32` from 0 to 1 |
/// | `f32`, `u32`, `i32` | the same type |
///
/// A kernel always sees four channels. Where they are not stored, green and blue are 0 and alpha is 1.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel format",
    note = "use `u8`, `u16`, `f32`, `u32` or `i32`, or an array of 2 or 4 of these; RGB needs an alpha channel"
)]
pub trait Pixel: DeviceType + Copy + sealed::Sealed {
    /// What a kernel reads and writes each channel as: `f32`, `u32` or `i32`.
    type Channel: DeviceType + Copy;

    /// OpenCL's channel order and channel type.
    #[doc(hidden)]
    const FORMAT: (u32, u32);

    /// What a kernel reads.
    #[doc(hidden)]
    fn to_texel(self) -> [Self::Channel; 4];

    /// What is stored when a kernel writes.
    #[doc(hidden)]
    fn from_texel(texel: [Self::Channel; 4]) -> Self;
}

macro_rules! pixels {
    ($($stored:ty: $channel:ty, $format:ident, $read:expr, $write:expr;)*) => {$(
        impl sealed::Sealed for $stored {}

        impl Pixel for $stored {
            type Channel = $channel;
            const FORMAT: (u32, u32) = (CL_R, $format);

            fn to_texel(self) -> [$channel; 4] {
                [$read(self), 0u8.into(), 0u8.into(), 1u8.into()]
            }

            fn from_texel(texel: [$channel; 4]) -> Self {
                $write(texel[0])
            }
        }

        pixels!(@array $stored, $channel, 2, (CL_RG, $format));
        pixels!(@array $stored, $channel, 4, (CL_RGBA, $format));
    )*};
    (@array $stored:ty, $channel:ty, $count:literal, $format:expr) => {
        impl sealed::Sealed for [$stored; $count] {}

        impl Pixel for [$stored; $count] {
            type Channel = $channel;
            const FORMAT: (u32, u32) = $format;

            fn to_texel(self) -> [$channel; 4] {
                let mut texel = self[0].to_texel();
                texel[..$count].copy_from_slice(&self.map(|stored| stored.to_texel()[0]));
                texel
            }

            fn from_texel(texel: [$channel; 4]) -> Self {
                std::array::from_fn(|index| Pixel::from_texel([texel[index]; 4]))
            }
        }
    };
}

// Rust's cast saturates and makes NaN zero, as OpenCL's conversion does.
pixels! {
    u8: f32, CL_UNORM_INT8, |c| f32::from(c) / 255.0, |c: f32| (c * 255.0).round_ties_even() as u8;
    u16: f32, CL_UNORM_INT16, |c| f32::from(c) / 65535.0, |c: f32| (c * 65535.0).round_ties_even() as u16;
    f32: f32, CL_FLOAT, std::convert::identity, std::convert::identity;
    u32: u32, CL_UNSIGNED_INT32, std::convert::identity, std::convert::identity;
    i32: i32, CL_SIGNED_INT32, std::convert::identity, std::convert::identity;
}
