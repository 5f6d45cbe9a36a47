//! A Gaussian blur in two passes, with the middle result left on the device.

mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use oxcl::prelude::*;

/// Blurs a PNG or JPEG.
#[derive(Parser)]
struct Arguments {
    /// The picture to read
    input: PathBuf,
    /// The picture to write
    output: PathBuf,
    /// The blur's standard deviation, in pixels
    #[arg(long, default_value_t = 4.0, value_parser = parse_sigma)]
    sigma: f32,
}

/// The position of a filter's tap around `centre`, which stops at the edges.
#[device]
fn tap_position(centre: usize, tap: usize, taps: usize, len: usize) -> usize {
    (centre + tap).saturating_sub(taps / 2).min(len - 1)
}

/// Blurs each row. Colours are weighted by their alpha, so that those of transparent pixels do not bleed.
#[kernel]
fn blur_rows(weights: &[f32], pixels: &[[u8; 4]], sum: &mut [f32; 4]) {
    let (x, y, width) = (global_id(0), global_id(1), global_size(0));
    *sum = [0.0; 4];
    for (tap, weight) in weights.iter().enumerate() {
        let [red, green, blue, alpha] = pixels[y * width + tap_position(x, tap, weights.len(), width)];
        for (sum, value) in sum.iter_mut().zip([red, green, blue, 1]) {
            *sum += weight * alpha as f32 * value as f32;
        }
    }
}

#[kernel]
fn blur_columns(weights: &[f32], rows: &[[f32; 4]], pixel: &mut [u8; 4]) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let mut sum = [0.0; 4];
    for (tap, weight) in weights.iter().enumerate() {
        for (sum, value) in sum.iter_mut().zip(rows[tap_position(y, tap, weights.len(), height) * width + x]) {
            *sum += weight * value;
        }
    }
    // Where nothing is visible this divides 0 by 0, and the cast makes that 0.
    let [red, green, blue, alpha] = sum;
    *pixel = [red / alpha, green / alpha, blue / alpha, alpha].map(|value| (value + 0.5) as u8);
}

/// The weights out to three standard deviations, which add up to 1.
fn gaussian(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as i32;
    let heights = (-radius..=radius).map(|offset| (-0.5 * (offset as f32 / sigma).powi(2)).exp());
    let total: f32 = heights.clone().sum();
    heights.map(|height| height / total).collect()
}

fn run(Arguments { input, output, sigma }: Arguments) -> support::Result {
    let mut picture = support::open_picture(&input)?.into_rgba8();
    let grid = [picture.width() as usize, picture.height() as usize];
    let (pixels, _) = picture.as_chunks_mut::<4>();

    let device = Device::best()?;
    let start = Instant::now();
    let weights = device.upload(&gaussian(sigma))?;
    let mut rows = device.zeros::<[f32; 4]>(pixels.len())?;
    blur_rows(&weights, pixels, &mut rows).run(&device, grid)?;
    blur_columns(&weights, &rows, pixels).run(&device, grid)?;
    println!("{}: blurred {}×{} pixels in {:.1?}", device.name(), grid[0], grid[1], start.elapsed());
    support::save_picture(picture, &output)
}

fn parse_sigma(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|sigma| (0.1..=500.0).contains(sigma)).ok_or("expected a number from 0.1 to 500")
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
