//! Transforms of real numbers, whose spectra are symmetric.
//!
//! A line of even length is transformed as half as many complex points, with the even samples as their real parts. The
//! spectra of the even and the odd samples are then told apart by their symmetry, and joined by one butterfly.

use std::sync::Arc;

use oxcl_types::complex::Complex;

use super::cache::{self, Tables};
use super::complex::{add, conjugate, multiply, scale, subtract, times_i};
use super::plan::Direction;
use super::twiddle::{TwiddleLayout, Twiddles};
use super::{batch_size, transform_axes, workspace};
use crate::algo::check_supported;
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{AsBufferSlice, Result};

/// The transform of real numbers, as [`fft`](super::fft) would give it, without the half that symmetry implies.
///
/// If the last axis of `shape` has `n` points, that of the result has the first `n / 2 + 1`.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// use num_complex::Complex;
///
/// let spectrum = algo::rfft(&Device::best()?.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, [4])?;
/// assert_eq!(spectrum.to_vec()?, [Complex::new(10.0, 0.0), Complex::new(-2.0, 2.0), Complex::new(-2.0, 0.0)]);
/// assert_eq!(algo::irfft(&spectrum, [4])?.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// As for [`fft`](super::fft).
pub fn rfft<T: Float, const AXES: usize>(
    data: &impl AsBufferSlice<T>,
    shape: [usize; AXES],
) -> Result<Buffer<Complex<T>>> {
    let (data, device) = (data.as_slice(), data.as_slice().device());
    check_supported::<T>(device)?;
    let (1.., [leading @ .., len]) = (batch_size(data.len(), &shape, format_args!("{shape:?}"))?, &shape[..]) else {
        return device.zeros(0);
    };
    let (line, lines) = (Line::new(*len), data.len() / len);
    let (mut packed, mut spectrum) = (workspace(device, lines * line.packed)?, workspace(device, lines * line.kept)?);
    let twiddles = line.twiddles::<T>(device)?;

    pack(&data, &mut packed, line).enqueue(device, ..)?;
    transform_axes(packed.as_slice_mut(), &[line.packed], 1, Direction::Forward)?;
    separate(&packed, &mut spectrum, line, &twiddles.table, twiddles.layout).enqueue(device, ..)?;
    transform_axes(spectrum.as_slice_mut(), leading, line.kept, Direction::Forward)?;
    Ok(spectrum)
}

/// The inverse of [`rfft`]. `shape` is that of the real result.
///
/// Where symmetry requires a point of the last axis to be real, its imaginary part is ignored.
pub fn irfft<T: Float, const AXES: usize>(
    spectrum: &impl AsBufferSlice<Complex<T>>,
    shape: [usize; AXES],
) -> Result<Buffer<T>> {
    let (spectrum, device) = (spectrum.as_slice(), spectrum.as_slice().device());
    check_supported::<T>(device)?;
    let mut kept_shape = shape;
    if let Some(len @ 1..) = kept_shape.last_mut() {
        *len = Line::new(*len).kept;
    }
    let count = batch_size(spectrum.len(), &kept_shape, format_args!("the spectrum of {shape:?}"))?;
    let (1.., [leading @ .., len]) = (count, &shape[..]) else {
        return device.zeros(0);
    };
    let line = Line::new(*len);
    let lines = spectrum.len() / line.kept;
    let (mut packed, mut data) = (workspace(device, lines * line.packed)?, workspace(device, lines * len)?);
    let twiddles = line.twiddles::<T>(device)?;

    let mut copy = (!leading.is_empty()).then(|| spectrum.to_buffer()).transpose()?;
    if let Some(copy) = &mut copy {
        transform_axes(copy.as_slice_mut(), leading, line.kept, Direction::Inverse)?;
    }
    let spectrum = copy.as_ref().map_or(spectrum, Buffer::as_slice);
    mingle(&spectrum, &mut packed, line, &twiddles.table, twiddles.layout).enqueue(device, ..)?;
    transform_axes(packed.as_slice_mut(), &[line.packed], 1, Direction::Inverse)?;
    unpack(&packed, &mut data, line).enqueue(device, ..)?;
    Ok(data)
}

/// The lengths of a line of the last axis: as real samples, as the points that are transformed, and as a spectrum.
#[device]
#[derive(Clone, Copy)]
struct Line {
    samples: usize,
    packed: usize,
    kept: usize,
}

impl Line {
    fn new(samples: usize) -> Self {
        Self { samples, packed: if samples.is_multiple_of(2) { samples / 2 } else { samples }, kept: samples / 2 + 1 }
    }

    /// Their second column has `exp(-2πi k / samples)`.
    fn twiddles<T: Float>(self, device: &Device) -> Result<Arc<Twiddles<T>>> {
        cache::get_or_make(device, (self.samples, true), || Twiddles::new(device, self.samples, [self.kept, 2]))
    }
}

impl<T: Float> Tables for Twiddles<T> {
    fn table_bytes(&self) -> usize {
        self.table.len() * size_of::<Complex<T>>()
    }
}

#[kernel]
fn pack<T: Float>(data: &[T], packed: &mut Complex<T>, line: Line) {
    let i = global_id(0);
    *packed = match line.packed == line.samples {
        true => Complex { re: data[i], im: T::POSITIVE_ZERO },
        false => Complex { re: data[2 * i], im: data[2 * i + 1] },
    };
}

#[kernel]
fn unpack<T: Float>(packed: &[Complex<T>], sample: &mut T, line: Line) {
    let i = global_id(0);
    *sample = match (line.packed == line.samples, i % 2) {
        (true, _) => packed[i].re,
        (false, 0) => packed[i / 2].re,
        (false, _) => packed[i / 2].im,
    };
}

/// Half the sum and half the difference of a point and the conjugate of its mirror image.
#[device]
fn halves<T: Float>(point: Complex<T>, mirror: Complex<T>) -> (Complex<T>, Complex<T>) {
    // Halving comes first, since the sum might overflow.
    let (point, mirror) = (scale(point, T::ONE_HALF), scale(conjugate(mirror), T::ONE_HALF));
    (add(point, mirror), subtract(point, mirror))
}

#[kernel]
fn separate<T: Float>(
    packed: &[Complex<T>],
    point: &mut Complex<T>,
    line: Line,
    twiddles: &[Complex<T>],
    layout: TwiddleLayout,
) {
    let (first, k) = (global_id(0) / line.kept * line.packed, global_id(0) % line.kept);
    let (even, odd) = halves(packed[first + k % line.packed], packed[first + (line.packed - k) % line.packed]);
    *point = match line.packed == line.samples {
        true => even,
        false => subtract(even, times_i(multiply(odd, layout.get(twiddles, k, 1)))),
    };
}

#[kernel]
fn mingle<T: Float>(
    spectrum: &[Complex<T>],
    packed: &mut Complex<T>,
    line: Line,
    twiddles: &[Complex<T>],
    layout: TwiddleLayout,
) {
    let (first, k) = (global_id(0) / line.packed * line.kept, global_id(0) % line.packed);
    let point = |k: usize| match k == 0 || 2 * k == line.samples {
        true => Complex { re: spectrum[first + k].re, im: T::POSITIVE_ZERO },
        false => spectrum[first + k],
    };
    *packed = if line.packed != line.samples {
        let (even, odd) = halves(point(k), point(line.packed - k));
        add(even, times_i(multiply(odd, conjugate(layout.get(twiddles, k, 1)))))
    } else if k < line.kept {
        point(k)
    } else {
        conjugate(point(line.samples - k))
    };
}
