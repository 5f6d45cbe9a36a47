//! Draws the Mandelbrot set, or a Julia set, to a PNG.

mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use image::RgbImage;
use indicatif::{ProgressIterator, ProgressStyle};
use oxcl::prelude::*;

/// Draws the Mandelbrot set, or a Julia set, to a PNG.
#[derive(Parser)]
struct Arguments {
    /// The picture to write
    #[arg(default_value = "mandelbrot.png")]
    output: PathBuf,
    /// Draw the Julia set of this point, such as -0.8,0.156
    #[arg(long, value_name = "RE,IM", value_parser = parse_point, allow_hyphen_values = true)]
    julia: Option<Complex>,
    /// The point in the middle [default: that of the whole set]
    #[arg(long, value_name = "RE,IM", value_parser = parse_point, allow_hyphen_values = true)]
    center: Option<Complex>,
    /// Magnification
    #[arg(long, default_value_t = 1.0, value_parser = parse_zoom)]
    zoom: f32,
    /// Pixels across
    #[arg(long, default_value_t = 1600, value_parser = value_parser!(u32).range(1..=32_768))]
    width: u32,
    /// Pixels down
    #[arg(long, default_value_t = 1200, value_parser = value_parser!(u32).range(1..=32_768))]
    height: u32,
    /// Steps after which a point counts as inside the set
    #[arg(long, default_value_t = 500)]
    iterations: u32,
}

#[device]
#[derive(Clone, Copy)]
struct Complex {
    re: f32,
    im: f32,
}

#[device]
impl Complex {
    fn squared_plus(self, c: Self) -> Self {
        Self { re: self.re * self.re - self.im * self.im + c.re, im: 2.0 * self.re * self.im + c.im }
    }

    fn norm_squared(self) -> f32 {
        self.re * self.re + self.im * self.im
    }
}

/// After how many steps `z` escapes, with a fraction that smooths the bands between whole numbers.
#[device]
fn escape_time(mut z: Complex, c: Complex, iterations: u32) -> Option<f32> {
    for step in 0..iterations {
        if z.norm_squared() > 256.0 {
            return Some(step as f32 + 4.0 - z.norm_squared().log2().log2());
        }
        z = z.squared_plus(c);
    }
    None
}

#[device]
fn colour(time: f32) -> [u8; 3] {
    let angle = 0.55 * time.max(0.0).sqrt();
    [3.0, 3.6, 4.2].map(|phase: f32| (127.5 + 127.5 * (angle + phase - 1.0).cos()) as u8)
}

/// Draws a band of rows. `corner` is the point of the whole picture's first pixel.
#[kernel]
fn draw(corner: Complex, spacing: f32, first_row: usize, julia: Option<Complex>, iterations: u32, pixel: &mut [u8; 3]) {
    let (x, y) = (global_id(0) as f32, (first_row + global_id(1)) as f32);
    let point = Complex { re: corner.re + x * spacing, im: corner.im - y * spacing };
    *pixel = escape_time(point, julia.unwrap_or(point), iterations).map_or([0; 3], colour);
}

fn run(arguments: Arguments) -> support::Result {
    let Arguments { output, julia, center, zoom, width, height, iterations } = arguments;
    let center = center.unwrap_or(Complex { re: if julia.is_some() { 0.0 } else { -0.65 }, im: 0.0 });
    let spacing = (3.4 / width as f32).max(2.5 / height as f32) / zoom;
    let [left, up] = [width, height].map(|pixels| (pixels - 1) as f32 / 2.0 * spacing);
    let corner = Complex { re: center.re - left, im: center.im + up };

    let device = Device::best()?;
    let start = Instant::now();
    let mut picture = RgbImage::new(width, height);
    // Bands give the progress bar something to count, and keep a GPU that also drives a screen responsive.
    let (width, rows) = (width as usize, (1 << 19) / width as usize);
    let bands = picture.as_chunks_mut().0.chunks_mut(rows * width);
    for (band, pixels) in bands.enumerate().progress_with_style(ProgressStyle::default_bar()) {
        let grid = [width, pixels.len() / width];
        draw(corner, spacing, band * rows, julia, iterations, pixels).run(&device, grid)?;
    }
    println!("{}: drew {width}×{height} pixels in {:.1?}", device.name(), start.elapsed());
    support::save_picture(picture, &output)?;
    println!("wrote {}", output.display());
    Ok(())
}

fn parse_point(text: &str) -> Result<Complex, &'static str> {
    let number = |part: &str| part.trim().parse::<f32>().ok().filter(|number| number.is_finite());
    let point = text.split_once(',').and_then(|(re, im)| Some(Complex { re: number(re)?, im: number(im)? }));
    point.ok_or("expected two numbers with a comma between them, such as -0.8,0.156")
}

fn parse_zoom(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|zoom| (0.01..=1e5).contains(zoom)).ok_or("expected a number from 0.01 to 100000")
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
