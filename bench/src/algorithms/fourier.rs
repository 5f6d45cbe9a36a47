//! Fourier transforms of complex `f32`. PyTorch's are cuFFT's.

use std::f64::consts::TAU;

use num_complex::Complex;
use oxcl::algo;
use oxcl::prelude::*;

use super::{Case, Contest, Work, scramble, verify};
use crate::bench::Result;

pub(super) fn run(contest: &mut Contest<'_>) -> Result<()> {
    let points = contest.bench.size(1 << 26, 1 << 18);
    for len in [256, 512, 1024, 2048, 4096, 1000, 1009] {
        transform(contest, &format!("fft, batches of {len}"), points / len, [len])?;
    }
    let [line, square, cube] = contest.bench.size([1 << 24, 4096, 256], [1 << 18, 512, 64]);
    transform(contest, "fft, one axis", 1, [line])?;
    transform(contest, "fft, two axes", 1, [square; 2])?;
    transform(contest, "fft, three axes", 1, [cube; 3])?;
    let [line, square, cube] = contest.bench.size([10_000_000, 3000, 250], [100_000, 300, 50]);
    transform(contest, "fft, one axis, awkward", 1, [line])?;
    transform(contest, "fft, two axes, awkward", 1, [square; 2])?;
    transform(contest, "fft, three axes, awkward", 1, [cube; 3])
}

fn transform<const AXES: usize>(
    contest: &mut Contest<'_>,
    name: &str,
    batch: usize,
    shape: [usize; AXES],
) -> Result<()> {
    if !contest.bench.wants(name) {
        return Ok(());
    }
    let len: usize = shape.iter().product();
    let noise = device_fn!(|i| Complex { re: scramble(2 * i) as i32 as f32, im: scramble(2 * i + 1) as i32 as f32 });
    let input = algo::indices(&contest.device, batch * len).map(noise).collect()?;
    let mut data = input.try_clone()?;
    let (seconds, ()) =
        contest.time(&mut data, |data| Ok(data.copy_from(&input)?), |data| Ok(algo::fft(data, shape)?))?;

    // One point of the last transform depends on all of its input, and the way back on all of the output.
    let last = (batch - 1) * len..;
    let (k, found) = (len / 7 * 5 + 1, data.slice(last.clone()).to_vec()?);
    let error =
        Complex::new(f64::from(found[k].re), f64::from(found[k].im)) - point(input.slice(last).to_vec()?, &shape, k);
    algo::ifft(&mut data, shape)?;
    let distance = device_fn!(|(a, b): (Complex<f32>, Complex<f32>)| (a.re - b.re).abs() + (a.im - b.im).abs());
    let is_near = |distance: f64| distance < 1e-5 * f64::from(i32::MAX);
    let farthest = algo::iter(&data).zip(&input).map(distance).max()?.unwrap_or(0.0);
    verify(name, is_near((error.norm_sqr() / len as f64).sqrt()) && is_near(farthest.into()))?;

    let sizes = [&[batch], &shape[..]].concat();
    contest.report_beside_torch(Case { name, peer: ("fft", &sizes), work: Work::Bytes(16 * batch * len) }, seconds)
}

/// Point `k` of a transform, by its definition.
fn point(input: Vec<Complex<f32>>, shape: &[usize], mut k: usize) -> Complex<f64> {
    let mut data = Vec::from_iter(input.into_iter().map(|x| Complex::new(f64::from(x.re), f64::from(x.im))));
    for &len in shape.iter().rev() {
        let (sin, cos) = (-TAU * (k % len) as f64 / len as f64).sin_cos();
        let horner =
            |line: &[Complex<f64>]| line.iter().rfold(Complex::default(), |sum, x| sum * Complex::new(cos, sin) + x);
        (data, k) = (data.chunks(len).map(horner).collect(), k / len);
    }
    data[0]
}
