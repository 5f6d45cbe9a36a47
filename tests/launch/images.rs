//! Images as parameters of Rust kernels.

use std::fmt::Debug;

use oxcl::prelude::*;
use oxcl::{Channel, Pixel, Program, Result};

use crate::common::{devices, opencl};
use crate::{assert_error, panic_of};

const EDGES: [Edge; 4] = [Edge::Clamp, Edge::Border, Edge::Repeat, Edge::Mirror];

#[kernel]
fn transpose<C: Channel>(from: &ImageView<C>, to: &mut ImageView<C>, seen: &mut [C; 4]) {
    let (x, y) = (global_id(0), global_id(1));
    *seen = from.read(y, x);
    to.write(x, y, *seen);
}

/// Transposes six pixels, and gives the last as the kernel saw it. `None` if the device lacks the format.
fn transposed<P>(device: &Device, pixels: [P; 6]) -> Result<Option<[P::Channel; 4]>>
where
    P: Pixel<Channel: Channel + Default> + PartialEq + Debug,
{
    if !device.supports_pixel::<P>()? {
        return Ok(None);
    }
    let (from, mut to) = (device.upload_image(&pixels, [3, 2])?, device.blank_image::<P>([2, 3])?);
    let mut seen = [[P::Channel::default(); 4]; 6];
    transpose(&from, &mut to, &mut seen).run(device, ..)?;
    assert_eq!(to.to_vec()?, [0, 3, 1, 4, 2, 5].map(|index| pixels[index]), "on {}", device.name());
    Ok(Some(seen[5]))
}

#[test]
fn every_format_is_seen_as_four_channels() -> Result<()> {
    let counts = [0_u8, 1, 2, 3, 4, 5];
    for device in devices() {
        let bytes = transposed(&device, counts.map(|n| [n * 51, 0, 255, 255 - n * 51]))?;
        let words = transposed(&device, counts.map(|n| [u16::from(n) * 13_107, 0, 65_535, 0]))?;
        assert_eq!([bytes, words], [Some([1.0, 0.0, 1.0, 0.0]); 2]);
        let floats = transposed(&device, counts.map(|n| [f32::from(n), -1e30, 0.1, 7.0]))?;
        assert_eq!(floats, Some([5.0, -1e30, 0.1, 7.0]));
        let signed = transposed(&device, counts.map(|n| [-i32::from(n), i32::MIN, i32::MAX, 0]))?;
        assert_eq!(signed, Some([-5, i32::MIN, i32::MAX, 0]));
        let unsigned = transposed(&device, counts.map(|n| [n.into(), u32::MAX, 0, 9]))?;
        assert_eq!(unsigned, Some([5, u32::MAX, 0, 9]));

        // A driver need not have fewer than four channels.
        let grey = transposed(&device, counts.map(|n| n * 51))?;
        assert!(grey.is_none_or(|seen| seen == [1.0, 0.0, 0.0, 1.0]), "{grey:?}");
        let signed = transposed(&device, counts.map(|n| -i32::from(n)))?;
        assert!(signed.is_none_or(|seen| seen == [-5, 0, 0, 1]), "{signed:?}");
        let pairs = transposed(&device, counts.map(|n| [u32::from(n), 8]))?;
        assert!(pairs.is_none_or(|seen| seen == [5, 8, 0, 1]), "{pairs:?}");
        assert!(device.kind() != DeviceKind::Host || (grey.is_some() && pairs.is_some()));
    }
    Ok(())
}

#[test]
fn written_channels_are_clamped_and_rounded() -> Result<()> {
    for device in devices() {
        let from = device.upload_image(&[[-3.0, 7.0, 100.3 / 255.0, 100.7 / 255.0_f32]], [1, 1])?;
        let mut to = device.blank_image::<[u8; 4]>([1, 1])?;
        transpose(&from, &mut to, &mut device.zeros(1)?).enqueue(&device, ..)?;
        assert_eq!(to.to_vec()?, [[0, 255, 100, 101]]);
    }
    Ok(())
}

#[test]
fn a_pixel_outside_the_image_panics_at_the_call() -> Result<()> {
    for device in devices() {
        let (wide, mut square) = (device.blank_image::<[f32; 4]>([2, 1])?, device.blank_image::<[f32; 4]>([1, 1])?);
        let read = panic_of(transpose(&wide, &mut square, &mut [[0.0; 4]; 2]).run(&device, [2, 1]));
        assert_eq!(read.message, "pixel out of bounds: the size is [2, 1] but the pixel is [0, 1]");
        let write = panic_of(transpose(&wide, &mut square, &mut [[0.0; 4]; 2]).run(&device, [1, 2]));
        assert_eq!(write.message, "pixel out of bounds: the size is [1, 1] but the pixel is [0, 1]");
        assert_eq!([(&*read.file, read.line), (&*write.file, write.line)], [(file!(), 16), (file!(), 17)]);
    }
    Ok(())
}

#[test]
fn edges_continue_an_image() -> Result<()> {
    let expected = [
        [1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3],
        [0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0],
        [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2],
        [2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1, 2],
    ];
    let positions = [i32::MIN, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, i32::MAX];
    for device in devices() {
        let pixels = [[1_u32; 4], [2; 4], [3; 4]];
        let (row, column) = (device.upload_image(&pixels, [3, 1])?, device.upload_image(&pixels, [1, 3])?);
        let mut found = [[[9; 13]; 4]; 2];
        let [along_row, along_column] = &mut found;
        compute!(|i, edge| {
            along_row[edge][i] = row.read_with(EDGES[edge], positions[i], 0)[0];
            along_column[edge][i] = column.read_with(EDGES[edge], 0, positions[i])[3];
        })
        .run(&device, [13, 4])?;
        assert_eq!(found, [expected; 2]);
    }
    Ok(())
}

#[kernel]
fn sample(image: &ImageView<f32>, sampler: Sampler, positions: &[[f32; 2]], colour: &mut [f32; 4]) {
    let [x, y] = positions[global_id(0)];
    *colour = image.sample(sampler, x, y);
}

#[test]
fn sampling_is_measured_from_the_centres_of_pixels() -> Result<()> {
    let positions = [[0.5, 0.5], [1.0, 0.5], [1.25, 1.0], [-7.0, 1e30], [2.0, 0.5]];
    for device in devices() {
        let image = device.upload_image(&[0.0, 8.0, 16.0, 32.0_f32].map(|red| [red; 4]), [2, 2])?;
        let reds = |sampler, positions: [[f32; 2]; 5]| {
            let mut colours = [[0.0; 4]; 5];
            sample(&image, sampler, &positions, &mut colours).run(&device, ..).map(|()| colours.map(|[red, ..]| red))
        };
        assert_eq!(reds(Sampler::nearest(), positions)?, [0.0, 8.0, 32.0, 16.0, 8.0]);
        assert_eq!(reds(Sampler::linear(), positions)?, [0.0, 4.0, 17.0, 16.0, 8.0]);
        let halved = positions.map(|position| position.map(|along| along / 2.0));
        assert_eq!(reds(Sampler::linear().edge(Edge::Border).normalized(), halved)?, [0.0, 4.0, 17.0, 0.0, 4.0]);
    }
    Ok(())
}

#[test]
fn sampling_agrees_with_the_host_exactly_and_with_the_texture_unit_closely() -> Result<()> {
    const IN_C: &str = "
        kernel void sample(read_only image2d_t image, sampler_t sampler, global const float2* at, global float4* out) {
            out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
        }";
    let (Some(device), host) = (opencl(), Device::host()) else { return Ok(()) };
    let in_c = Program::from_source(IN_C).build(&device)?.kernel("sample")?;
    let mut random = fastrand::Rng::with_seed(6);
    let pixels: [[f32; 4]; 20] = std::array::from_fn(|_| std::array::from_fn(|_| random.f32()));
    // Never on the line between two pixels, where either is the nearest.
    let mut along = |len: f32| (random.i32(-64..96) as f32 + 0.5) / 8.0 / len;
    let positions: Vec<_> = (0..500).map(|_| [along(5.0), along(4.0)]).collect();
    let (image, on_host) = (device.upload_image(&pixels, [5, 4])?, host.upload_image(&pixels, [5, 4])?);

    for sampler in EDGES.into_iter().flat_map(|edge| [Sampler::nearest().edge(edge), Sampler::linear().edge(edge)]) {
        let sampler = sampler.normalized();
        let [mut expected, mut in_rust, mut by_hardware] = [[[0.0_f32; 4]; 500]; 3];
        sample(&on_host, sampler, &positions, &mut expected).run(&host, ..)?;
        sample(&image, sampler, &positions, &mut in_rust).run(&device, ..)?;
        assert_eq!(in_rust, expected, "{sampler:?}");
        #[expect(unsafe_code)]
        // SAFETY: each work-item reads and writes only its own element.
        unsafe { in_c.call((&image, sampler, &positions, &mut by_hardware)) }.run(&device, 500)?;
        let errors = expected.as_flattened().iter().zip(by_hardware.as_flattened()).map(|(a, b)| (a - b).abs());
        assert!(errors.fold(0.0, f32::max) < 0.01, "{sampler:?}");
    }
    Ok(())
}

#[test]
fn an_image_is_read_or_written_and_belongs_to_its_device() -> Result<()> {
    #[kernel]
    fn in_place(image: &mut ImageView<f32>) {
        let pixel = image.read(0, 0);
        image.write(0, 0, pixel);
    }
    for device in devices() {
        let mut image = device.blank_image::<[u8; 4]>([2, 2])?;
        assert_error!(in_place(&mut image).run(&device, ..), Refused, "second image", file!());
        compute!(|x, y| image.write(x, y, [x as f32, y as f32, 0.0, 1.0])).run(&device, ..)?;
        assert_eq!(image.to_vec()?, [[0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255], [255, 255, 0, 255]]);
        for other in devices().into_iter().filter(|other| *other != device) {
            let launch = sample(&image, Sampler::nearest(), &[[0.0; 2]], &mut [[0.0; 4]]).run(&other, ..);
            assert_error!(launch, ForeignBuffer);
        }
    }
    Ok(())
}
