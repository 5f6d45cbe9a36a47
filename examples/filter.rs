//! A filter in two steps, through an image that stays on the device: a swirl, then ink along the edges.

mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use oxcl::prelude::*;

/// Swirls a PNG or JPEG, and inks its edges.
#[derive(Parser)]
struct Arguments {
    /// The picture to read
    input: PathBuf,
    /// The picture to write
    output: PathBuf,
    /// How far the middle turns, in degrees
    #[arg(long, default_value_t = 60, allow_negative_numbers = true)]
    swirl: i16,
    /// How dark the edges get, from 0 to 255
    #[arg(long, default_value_t = 120)]
    ink: u8,
}

/// Turns each pixel about the middle, by less the further out it is.
#[kernel]
fn swirl(angle: f32, from: &ImageView<f32>, to: &mut ImageView<f32>) {
    let (x, y) = (global_id(0), global_id(1));
    let (middle_x, middle_y) = (from.width() as f32 / 2.0, from.height() as f32 / 2.0);
    let (right, down) = (x as f32 + 0.5 - middle_x, y as f32 + 0.5 - middle_y);
    let nearness = (1.0 - right.hypot(down) / middle_x.max(middle_y)).max(0.0);
    let (sin, cos) = (angle * nearness * nearness).sin_cos();
    let sampler = Sampler::linear().edge(Edge::Mirror);
    to.write(x, y, from.sample(sampler, middle_x + right * cos - down * sin, middle_y + right * sin + down * cos));
}

/// Darkens each pixel by the slope of the brightness there, which is Sobel's operator.
#[kernel]
fn ink(strength: f32, from: &ImageView<f32>, to: &mut ImageView<f32>) {
    let (x, y) = (global_id(0), global_id(1));
    let brightness = |right: i32, down: i32| {
        let [red, green, blue, _] = from.read_with(Edge::Clamp, x as i32 + right, y as i32 + down);
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    };
    let (mut across, mut along) = (0.0_f32, 0.0_f32);
    for (offset, weight) in [(-1, 1.0), (0, 2.0), (1, 1.0)] {
        across += weight * (brightness(1, offset) - brightness(-1, offset));
        along += weight * (brightness(offset, 1) - brightness(offset, -1));
    }
    let shade = 1.0 - (strength * across.hypot(along)).min(1.0);
    let [red, green, blue, alpha] = from.read(x, y);
    to.write(x, y, [red * shade, green * shade, blue * shade, alpha]);
}

fn run(arguments: Arguments) -> support::Result {
    let picture = support::open_picture(&arguments.input)?;

    let device = Device::best()?;
    let start = Instant::now();
    let mut image = device.upload_picture(&picture)?;
    let mut swirled = device.blank_image::<[f32; 4]>(image.size())?;
    swirl(f32::from(arguments.swirl).to_radians(), &image, &mut swirled).enqueue(&device, ..)?;
    ink(f32::from(arguments.ink) / 64.0, &swirled, &mut image).enqueue(&device, ..)?;
    let picture = image.to_picture()?;
    println!("{}: filtered {}×{} pixels in {:.1?}", device.name(), image.width(), image.height(), start.elapsed());
    support::save_picture(picture, &arguments.output)
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
