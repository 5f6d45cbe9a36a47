//! Discrete Fourier transforms.
//!
//! Each axis has a `plan`. A length whose prime factors are small is a few Stockham `pass`es over the buffer, in which
//! a group transforms a `tile` of short lines in its own memory. Any other length goes by `bluestein`'s convolution.
//! Only the forward transform exists: the inverse conjugates what it reads and what it writes.

mod bluestein;
mod butterfly;
mod cache;
mod complex;
mod lines;
mod pass;
mod plan;
mod real;
mod tile;
mod twiddle;

use std::fmt;
use std::sync::Arc;

use oxcl_types::complex::Complex;
pub use real::{irfft, rfft};

use self::plan::{Direction, Plan};
use super::check_supported;
use super::number::Float;
use crate::{AsBufferSliceMut, Buffer, BufferSliceMut, Device, Error, Result};

/// Replaces complex numbers by their discrete Fourier transform, `X[k] = Σ x[j] exp(-2πi jk / n)`, along each axis.
///
/// `shape` is `[n]`, `[rows, columns]` or `[planes, rows, columns]`, of any lengths. A longer buffer is a batch of
/// transforms, one after the other. Nothing waits.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// use num_complex::Complex;
///
/// let mut x = Device::best()?.upload(&[1.0_f32, 2.0, 3.0, 4.0].map(Complex::from))?;
/// algo::fft(&mut x, [4])?;
/// assert_eq!(x.to_vec()?[..2], [Complex::new(10.0, 0.0), Complex::new(-2.0, 2.0)]);
/// algo::ifft(&mut x, [4])?;
/// assert_eq!(x.to_vec()?[3], Complex::new(4.0, 0.0));
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If the buffer does not hold a whole number of transforms, the device lacks `f64`, or there is no room for the
/// scratch memory. The data is then unchanged.
pub fn fft<T: Float, const AXES: usize>(
    data: &mut impl AsBufferSliceMut<Complex<T>>,
    shape: [usize; AXES],
) -> Result<()> {
    transform(data.as_slice_mut(), &shape, Direction::Forward)
}

/// The inverse of [`fft`]: the exponent is positive, and the result is divided by the shape's number of elements.
pub fn ifft<T: Float, const AXES: usize>(
    data: &mut impl AsBufferSliceMut<Complex<T>>,
    shape: [usize; AXES],
) -> Result<()> {
    transform(data.as_slice_mut(), &shape, Direction::Inverse)
}

fn transform<T: Float>(data: BufferSliceMut<'_, Complex<T>>, shape: &[usize], direction: Direction) -> Result<()> {
    check_supported::<T>(data.device())?;
    match batch_size(data.len(), shape, format_args!("{shape:?}"))? {
        0 => Ok(()),
        _ => transform_axes(data, shape, 1, direction),
    }
}

/// Transforms the axes of `shape`, whose last has its points `stride` elements apart.
fn transform_axes<T: Float>(
    mut data: BufferSliceMut<'_, Complex<T>>,
    shape: &[usize],
    mut stride: usize,
    direction: Direction,
) -> Result<()> {
    // Whatever needs memory comes before the first change to the data.
    let (device, len) = (data.device(), data.len());
    let mut axes: Vec<(Arc<Plan<T>>, usize)> = Vec::new();
    for &points in shape.iter().rev() {
        axes.push((Plan::cached(device, points, stride == 1)?, stride));
        stride *= points;
    }
    let mut scratch = workspace(device, axes.iter().map(|(plan, _)| plan.scratch_len(len)).max().unwrap_or(0))?;
    axes.iter().try_for_each(|(plan, stride)| plan.run(data.as_slice_mut(), scratch.as_slice_mut(), *stride, direction))
}

/// A buffer that this module's kernels fill before anything reads it.
fn workspace<T: crate::DeviceType + Copy>(device: &Device, len: usize) -> Result<Buffer<T>> {
    // SAFETY: each caller's next launch writes every element that is later read, and cannot panic.
    unsafe { device.uninit(len) }
}

/// How many arrays of this shape `len` elements are. `name` is the shape as the caller knows it.
fn batch_size(len: usize, shape: &[usize], name: fmt::Arguments<'_>) -> Result<usize> {
    let invalid = |reason| Err(Error::Invalid { what: "shape", reason });
    match shape.iter().try_fold(usize::from(!shape.contains(&0)), |count: usize, &points| count.checked_mul(points)) {
        _ if shape.is_empty() => invalid("a transform needs at least one axis".to_owned()),
        None => invalid(format!("{name} has more elements than can be counted")),
        Some(count) if len.is_multiple_of(count) => Ok(len.checked_div(count).unwrap_or(0)),
        Some(count) => invalid(format!("{name} has {count} elements, and the buffer's {len} are no multiple of that")),
    }
}
