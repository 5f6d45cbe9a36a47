//! Solves `-Δu = f` on the unit square, with `u = 0` on its edge, by Fourier transform and by conjugate gradients.

mod support;

use std::f32::consts::PI;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, value_parser};
use image::{Rgb, RgbImage};
use oxcl::algo::{self, CsrMatrix};
use oxcl::prelude::*;

/// Conjugate gradients stop once the residual is this part of what it was.
const TOLERANCE: f32 = 1e-6;
/// How many iterations are enqueued between two looks at the residual.
const ITERATIONS_PER_LOOK: usize = 50;

/// Solves a Poisson problem in two ways, checks both against the exact solution, and draws the three side by side.
#[derive(Parser)]
struct Arguments {
    /// The picture to write
    #[arg(default_value = "poisson.png")]
    output: PathBuf,
    /// Unknowns along each side
    #[arg(long, default_value_t = 255, value_parser = value_parser!(u16).range(16..=1024))]
    side: u16,
}

/// `sin(turns π t²)`, and its second derivative.
#[device]
fn chirp(turns: f32, t: f32) -> (f32, f32) {
    let (sin, cos) = (turns * PI * t * t).sin_cos();
    (sin, 2.0 * turns * PI * cos - (2.0 * turns * PI * t).powi(2) * sin)
}

/// The exact solution at each unknown, and the right side of the five-point equations.
#[kernel]
fn pose(exact: &mut f32, source: &mut f32) {
    let spacing = 1.0 / (global_size(0) + 1) as f32;
    let position = |axis: usize| (global_id(axis) + 1) as f32 * spacing;
    let ((x, x_curvature), (y, y_curvature)) = (chirp(4.0, position(0)), chirp(3.0, position(1)));
    (*exact, *source) = (x * y, -(x_curvature * y + x * y_curvature) * spacing * spacing);
}

/// The unknown that a point of one period mirrors, and with which sign. The edges have none.
#[device]
fn mirror(point: usize, side: usize) -> Option<(usize, f32)> {
    match point % (side + 1) {
        0 => None,
        _ if point <= side => Some((point - 1, 1.0)),
        beyond => Some((side - beyond, -1.0)),
    }
}

/// Mirrored with a change of sign, the problem is periodic, and each wave is an eigenvector of its equations.
fn solve_by_fft(source: &Buffer<f32>, side: usize) -> oxcl::Result<Buffer<f32>> {
    let (device, period) = (source.device(), 2 * (side + 1));
    let mut periodic = device.zeros::<f32>(period * period)?;
    compute!(|x, y| if let (Some((column, across)), Some((row, down))) = (mirror(x, side), mirror(y, side)) {
        periodic[y * period + x] = across * down * source[row * side + column];
    })
    .enqueue(device, [period, period])?;

    let mut spectrum = algo::rfft(&periodic, [period, period])?;
    compute!(|x, y| {
        let eigenvalue = |k: usize| (2.0 * (PI * k.min(period - k) as f32 / period as f32).sin()).powi(2);
        let gain = if x + y == 0 { 0.0 } else { 1.0 / (eigenvalue(x) + eigenvalue(y)) };
        spectrum[y * (side + 2) + x].re *= gain;
        spectrum[y * (side + 2) + x].im *= gain;
    })
    .enqueue(device, [side + 2, period])?;

    let (periodic, mut solution) = (algo::irfft(&spectrum, [period, period])?, device.zeros::<f32>(side * side)?);
    compute!(|x, y| solution[y * side + x] = periodic[(y + 1) * period + x + 1]).enqueue(device, [side, side])?;
    Ok(solution)
}

fn five_point_matrix(device: &Device, side: usize) -> oxcl::Result<CsrMatrix<f32>> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (y, x) in (0..side).flat_map(|y| (0..side).map(move |x| (y, x))) {
        let stencil = [(y.wrapping_sub(1), x), (y, x.wrapping_sub(1)), (y, x), (y, x + 1), (y + 1, x)];
        for (row, column) in stencil.into_iter().filter(|&(row, column)| row < side && column < side) {
            columns.push((row * side + column) as u32);
            values.push(if (row, column) == (y, x) { 4.0 } else { -1.0 });
        }
        starts.push(columns.len() as u32);
    }
    CsrMatrix::new(device, [side * side; 2], &starts, &columns, &values)
}

/// Iterations go on for a while after the residual has vanished, and must then change nothing.
#[device]
fn ratio(dividend: f32, divisor: f32) -> f32 {
    if divisor > 0.0 { dividend / divisor } else { 0.0 }
}

#[kernel]
fn descend(norm: &f32, curvature: &f32, direction: &[f32], image: &[f32], solution: &mut f32, residual: &mut f32) {
    let step = ratio(*norm, *curvature);
    *solution += step * direction[global_id(0)];
    *residual -= step * image[global_id(0)];
}

#[kernel]
fn turn(norm: &f32, last_norm: &f32, residual: &[f32], direction: &mut f32) {
    *direction = residual[global_id(0)] + ratio(*norm, *last_norm) * *direction;
}

/// The solution, and the number of iterations. No iteration waits for the device: its scalars stay there.
fn solve_by_gradients(matrix: &CsrMatrix<f32>, source: &Buffer<f32>) -> oxcl::Result<(Buffer<f32>, usize)> {
    let (device, len) = (source.device(), source.len());
    let (mut solution, mut image) = (device.zeros(len)?, device.zeros(len)?);
    let (mut residual, mut direction) = (source.try_clone()?, source.try_clone()?);
    let (mut norm, mut last_norm, mut curvature) = (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
    algo::dot_into(&residual, &residual, &mut norm)?;
    let (goal, mut iterations) = (TOLERANCE * TOLERANCE * norm.to_vec()?[0], 0);
    while norm.to_vec()?[0] > goal && iterations < len {
        for _ in 0..ITERATIONS_PER_LOOK {
            matrix.matvec_into(&direction, &mut image)?;
            algo::dot_into(&direction, &image, &mut curvature)?;
            descend(&norm, &curvature, &direction, &image, &mut solution, &mut residual).enqueue(device, ..)?;
            std::mem::swap(&mut norm, &mut last_norm);
            algo::dot_into(&residual, &residual, &mut norm)?;
            turn(&norm, &last_norm, &residual, &mut direction).enqueue(device, ..)?;
        }
        iterations += ITERATIONS_PER_LOOK;
    }
    Ok((solution, iterations))
}

/// Fails unless the solution is as near to the exact one as the five-point equations and `f32` allow.
fn check(method: &str, start: Instant, solution: &Buffer<f32>, exact: &Buffer<f32>) -> support::Result {
    let distance = device_fn!(|(a, b): (f32, f32)| if a.is_nan() { f32::INFINITY } else { (a - b).abs() });
    let error = algo::iter(solution).zip(exact).map(distance).max()?.unwrap_or(0.0);
    println!("{method}: {:.1?} with the builds, and at most {error:.1e} from the exact solution", start.elapsed());
    let allowed = 60.0 / exact.len() as f32 + 2e-4;
    if error <= allowed { Ok(()) } else { Err(format!("the error should be at most {allowed:.1e}").into()) }
}

/// Blue for -1, white for 0 and red for 1.
fn colour(value: f32) -> Rgb<u8> {
    let end = if value < 0.0 { [33.0, 102.0, 172.0] } else { [178.0, 24.0, 43.0] };
    Rgb(end.map(|channel| (255.0 + (channel - 255.0) * value.abs()) as u8))
}

fn run(Arguments { output, side }: Arguments) -> support::Result {
    let (device, side) = (Device::best()?, usize::from(side));
    println!("{side} × {side} unknowns on {device}");
    let (mut exact, mut source) = (device.zeros(side * side)?, device.zeros(side * side)?);
    pose(&mut exact, &mut source).run(&device, [side, side])?;

    let start = Instant::now();
    let by_fft = solve_by_fft(&source, side)?;
    check("Fourier transform", start, &by_fft, &exact)?;

    let start = Instant::now();
    let (by_gradients, iterations) = solve_by_gradients(&five_point_matrix(&device, side)?, &source)?;
    check(&format!("{iterations} iterations of conjugate gradients"), start, &by_gradients, &exact)?;

    let panels = [exact.to_vec()?, by_fft.to_vec()?, by_gradients.to_vec()?];
    let pixel = |x: u32, y: u32| colour(panels[x as usize / side][y as usize * side + x as usize % side]);
    support::save_picture(RgbImage::from_fn(3 * side as u32, side as u32, pixel), &output)?;
    println!("wrote {}: the exact solution, and those two", output.display());
    Ok(())
}

fn main() -> ExitCode {
    support::exit_code(run(Arguments::parse()))
}
