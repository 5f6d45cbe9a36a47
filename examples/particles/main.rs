//! Moves particles in a kernel, draws their trails with Vulkan, and saves the picture. `motion.rs` has what is oxcl's.

mod canvas;
mod context;
mod motion;
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use image::RgbaImage;
use oxcl::Device;

/// Draws particles in orbit, without a window.
#[derive(Parser)]
struct Arguments {
    /// The picture to write, a PNG
    #[arg(default_value = "particles.png")]
    output: PathBuf,
    /// How many particles there are
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..=50_000_000))]
    count: u32,
    /// How many times they move and are drawn
    #[arg(long, default_value_t = 30)]
    frames: usize,
    /// The picture's width and height
    #[arg(long, default_value_t = 1024, value_parser = value_parser!(u32).range(1..=4096))]
    side: u32,
}

fn run(Arguments { output, count, frames, side }: Arguments) -> support::Result {
    let device = Device::best()?;
    let (context, particles) = (context::Context::new(&device)?, motion::spiral(count as usize));
    let start = Instant::now();
    let (pixels, sharing) = motion::trails(&context, &device, &particles, frames, side)?;
    println!("{} moved {count} particles, and {} drew them", device.name(), context.name()?);
    println!("{frames} frames took {:.1?}, through {sharing}", start.elapsed());
    let picture = RgbaImage::from_raw(side, side, pixels.into_flattened()).expect("the canvas has this size");
    support::save_picture(picture, &output)?;
    println!("wrote {}", output.display());
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
