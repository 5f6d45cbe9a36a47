//! Renders a scene of spheres, boxes and lamps to a PNG, a few samples at a time.
//!
//! Only `trace_pass` knows that it runs on a device. The rest is the Rust that one would write for a CPU.

mod geometry;
mod light;
mod random;
mod scene;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use image::RgbImage;
use indicatif::ProgressBar;
use oxcl::prelude::*;

use crate::geometry::Camera;
use crate::light::{Object, radiance};
use crate::random::Random;

/// Short passes keep a GPU that also drives a screen responsive.
const SAMPLES_PER_PASS: usize = 4;

/// Renders a scene of spheres, boxes and lamps to a PNG.
#[derive(Parser)]
struct Arguments {
    /// The picture to write
    #[arg(default_value = "path_tracer.png")]
    output: PathBuf,
    /// Pixels across
    #[arg(long, default_value_t = 960, value_parser = value_parser!(u32).range(1..=8192))]
    width: u32,
    /// Pixels down
    #[arg(long, default_value_t = 540, value_parser = value_parser!(u32).range(1..=8192))]
    height: u32,
    /// Rays through each pixel
    #[arg(long, default_value_t = 128, value_parser = value_parser!(u32).range(1..=1 << 20))]
    samples: u32,
}

/// Adds the light of samples `first..end` to each pixel.
#[kernel]
fn trace_pass(camera: &Camera, scene: &[Object], first: u32, end: u32, light: &mut Float3) {
    let (x, y) = (global_id(0) as u32, global_id(1) as u32);
    for sample in first..end {
        let mut random = Random::new([x, y, sample]);
        let ray = camera.ray(Float2::new(x as f32 + random.unit(), y as f32 + random.unit()), &mut random);
        *light += radiance(scene, ray, &mut random);
    }
}

/// Compresses highlights, and applies a gamma of 2.
#[kernel]
fn develop(samples: u32, light: &[Float3], pixel: &mut [u8; 3]) {
    let mean = light[global_id(0)] / samples as f32;
    let toned = (mean * (1.0 + mean / 9.0) / (1.0 + mean)).sqrt();
    *pixel = (toned * 256.0).cast::<u8>().to_array();
}

fn run(Arguments { output, width, height, samples }: Arguments) -> support::Result {
    let device = Device::best()?;
    let start = Instant::now();
    let (camera, scene) = (scene::camera(width, height), device.upload(&scene::objects())?);
    let grid = [width as usize, height as usize];
    let mut light = device.zeros::<Float3>(grid[0] * grid[1])?;

    let progress = ProgressBar::new(samples.into());
    for first in (0..samples).step_by(SAMPLES_PER_PASS) {
        let end = samples.min(first + SAMPLES_PER_PASS as u32);
        trace_pass(&camera, &scene, first, end, &mut light).run(&device, grid)?;
        progress.set_position(end.into());
    }
    progress.finish_and_clear();

    let mut picture = RgbImage::new(width, height);
    develop(samples, &light, picture.as_chunks_mut().0).run(&device, ..)?;
    println!("{}: traced {samples} samples of {width}×{height} pixels in {:.1?}", device.name(), start.elapsed());
    support::save_picture(picture, &output)?;
    println!("wrote {}", output.display());
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
