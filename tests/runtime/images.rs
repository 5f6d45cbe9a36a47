//! Images, and C kernels that use them.

use std::fmt::Debug;

use oxcl::{Device, Edge, Image, Pixel, Result, Sampler};

use crate::common::devices;
use crate::common::harness::assert_error;
use crate::{kernel, opencl};

fn round_trip<P: Pixel + Default + PartialEq + Debug>(device: &Device, pixel: impl Fn(u8) -> P) -> Result<()> {
    let pixels: Vec<P> = (1..=6).map(pixel).collect();
    if !device.supports_pixel::<P>()? {
        assert_error!(device.upload_image(&pixels, [3, 2]), Unsupported, "images of");
        return Ok(());
    }
    let mut image = device.blank_image::<P>([3, 2])?;
    assert_eq!(image.to_vec()?, [P::default(); 6]);
    image.write(&pixels)?;
    assert_eq!(image.to_vec()?, pixels);
    Ok(())
}

#[test]
fn every_format_keeps_its_pixels_or_is_refused() -> Result<()> {
    for device in devices() {
        assert!(device.supports_pixel::<[u8; 4]>()? && device.supports_pixel::<[f32; 4]>()?);
        round_trip(&device, |n| n)?;
        round_trip(&device, |n| [n, 0, 255, 7])?;
        round_trip(&device, |n| [u16::from(n), 65535])?;
        round_trip(&device, |n| [u16::from(n); 4])?;
        round_trip(&device, f32::from)?;
        round_trip(&device, |n| [f32::from(n), -0.5, 1e9, 0.0])?;
        round_trip(&device, |n| [-i32::from(n); 4])?;
        round_trip(&device, u32::from)?;
    }
    Ok(())
}

#[test]
fn a_wrong_size_is_refused() {
    for device in devices() {
        for size in [[0, 1], [1, usize::MAX], [usize::MAX; 2]] {
            assert_error!(device.blank_image::<[u8; 4]>(size), Invalid, "image size");
        }
        assert_error!(device.upload_image(&[[0u8; 4]; 5], [3, 2]), Length, "5 elements, but 6");
    }
}

#[test]
fn samplers_filter_and_treat_the_edges() -> Result<()> {
    let (device, sample) = (opencl!(), kernel("sample"));
    let image = device.upload_image(&[10.0, 20.0, 30.0, 40.0].map(|red: f32| [red, 0.0, 0.0, 1.0]), [4, 1])?;
    let reds = |sampler: Sampler, xs: [f32; 4]| {
        let (positions, mut out) = (xs.map(|x| [x, 0.5]), [[0f32; 4]; 4]);
        // SAFETY: each work-item has one element of each.
        let launched = unsafe { sample.call((&image, sampler, &positions, &mut out)) }.run(&device, 4);
        launched.map(|()| out.map(|pixel| pixel[0]))
    };
    let (nearest, pixels) = (Sampler::nearest(), [-1.5, 0.5, 2.25, 5.5]);
    assert_eq!(reds(nearest, pixels)?, [10.0, 10.0, 30.0, 40.0]);
    assert_eq!(reds(nearest.edge(Edge::Border), pixels)?, [0.0, 10.0, 30.0, 0.0]);
    assert_eq!(reds(Sampler::linear(), pixels)?, [10.0, 10.0, 27.5, 40.0]);
    let fractions = pixels.map(|x| x / 4.0);
    assert_eq!(reds(nearest.normalized().edge(Edge::Repeat), fractions)?, [30.0, 10.0, 30.0, 20.0]);
    assert_eq!(reds(nearest.normalized().edge(Edge::Mirror), fractions)?, [20.0, 10.0, 30.0, 30.0]);
    assert_error!(reds(nearest.edge(Edge::Repeat), pixels), Invalid, "normalized");
    Ok(())
}

#[test]
fn a_picture_goes_through_a_kernel() -> Result<()> {
    let (device, invert) = (opencl!(), kernel("invert"));
    let picture = image::RgbImage::from_fn(5, 3, |x, y| [x as u8, y as u8, 200].into());
    let (from, mut to) = (device.upload_picture(&picture.into())?, device.blank_image::<[u8; 4]>([5, 3])?);
    // SAFETY: each work-item has one pixel of each.
    unsafe {
        assert_error!(invert.call((&from, &to)).run(&device, [5, 3]), Argument, "__write_only");
        invert.call((&from, &mut to)).enqueue(&device.new_queue()?, [5, 3])?;
    }
    assert_eq!(to.to_picture()?, image::RgbaImage::from_fn(5, 3, |x, y| [255 - x as u8, 255 - y as u8, 55, 0].into()));

    let grey = image::GrayImage::from_fn(2, 3, |x, y| [(x + 10 * y) as u8].into());
    assert_eq!(Image::<u8>::from_picture(&Device::host(), &grey)?.to_picture()?, grey);
    Ok(())
}
