//! A transform of any length as a convolution of a longer, smooth one: `jk = (j² + k² - (k - j)²) / 2`.

use oxcl_types::complex::Complex;

use super::cache::Tables;
use super::complex::{Inversion, conjugate, multiply, zero};
use super::plan::{Direction, Plan};
use super::twiddle::root;
use super::workspace;
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{BufferSliceMut, Result};

pub struct Bluestein<T> {
    /// `exp(-πi j² / n)` for each point.
    chirp: Buffer<Complex<T>>,
    /// The transform of the conjugate chirp, laid around a circle of the padded length.
    filter: Buffer<Complex<T>>,
    padded: Plan<T>,
}

impl<T: Float> Bluestein<T> {
    pub fn new(device: &Device, len: usize, contiguous: bool) -> Result<Self> {
        let at_least = |odd: usize| odd * (2 * len - 1).div_ceil(odd).next_power_of_two();
        let padded_len = at_least(1).min(at_least(3)).min(at_least(5));
        let padded = Plan::new(device, padded_len, contiguous)?;
        let (mut filter, mut scratch) =
            (workspace(device, padded_len)?, workspace(device, padded.scratch_len(padded_len))?);

        let square = |j: usize| ((j as u128).pow(2) % (2 * len) as u128) as usize;
        let chirp = device.upload(&Vec::from_iter((0..len).map(|j| root(square(j), 2 * len))))?;
        lay_around(&chirp, &mut filter).enqueue(device, ..)?;
        padded.run(filter.as_slice_mut(), scratch.as_slice_mut(), 1, Direction::Forward)?;
        Ok(Self { chirp, filter, padded })
    }

    pub fn scratch_len(&self, len: usize) -> usize {
        self.padded_len(len) + self.padded.scratch_len(self.padded_len(len))
    }

    pub fn table_bytes(&self) -> usize {
        (self.chirp.len() + self.filter.len()) * size_of::<Complex<T>>() + self.padded.table_bytes()
    }

    fn padded_len(&self, len: usize) -> usize {
        len / self.chirp.len() * self.filter.len()
    }

    pub fn run(
        &self,
        mut data: BufferSliceMut<'_, Complex<T>>,
        mut scratch: BufferSliceMut<'_, Complex<T>>,
        stride: usize,
        direction: Direction,
    ) -> Result<()> {
        let (device, inverts) = (data.device(), direction == Direction::Inverse);
        let inversion = Inversion::new(self.chirp.len(), inverts, inverts);
        let (mut padded, mut scratch) = scratch.split_at_mut(self.padded_len(data.len()));
        pad(&data, &mut padded, self.filter.len(), stride, &self.chirp, inversion).enqueue(device, ..)?;
        self.padded.run(padded.as_slice_mut(), scratch.as_slice_mut(), stride, Direction::Forward)?;
        apply_filter(&mut padded, stride, &self.filter).enqueue(device, ..)?;
        self.padded.run(padded.as_slice_mut(), scratch.as_slice_mut(), stride, Direction::Inverse)?;
        trim(&padded, &mut data, self.filter.len(), stride, &self.chirp, inversion).enqueue(device, ..).map(drop)
    }
}

#[kernel]
fn lay_around<T: Float>(chirp: &[Complex<T>], filter: &mut Complex<T>) {
    let distance = global_id(0).min(global_size(0) - global_id(0));
    *filter = if distance < chirp.len() { conjugate(chirp[distance]) } else { zero() };
}

/// The number of this work-item's point in a line of `len`, and where that point is among lines of `other_len`.
#[device]
#[inline]
fn counterpart(len: usize, other_len: usize, stride: usize) -> (usize, usize) {
    let (row, column) = (global_id(0) / stride, global_id(0) % stride);
    (row % len, (row / len * other_len + row % len) * stride + column)
}

#[kernel]
fn pad<T: Float>(
    data: &[Complex<T>],
    padded: &mut Complex<T>,
    padded_len: usize,
    stride: usize,
    chirp: &[Complex<T>],
    inversion: Inversion<T>,
) {
    let (j, place) = counterpart(padded_len, chirp.len(), stride);
    *padded = if j < chirp.len() { multiply(inversion.prepare(data[place]), chirp[j]) } else { zero() };
}

#[kernel]
fn apply_filter<T: Float>(point: &mut Complex<T>, stride: usize, filter: &[Complex<T>]) {
    *point = multiply(*point, filter[global_id(0) / stride % filter.len()]);
}

#[kernel]
fn trim<T: Float>(
    padded: &[Complex<T>],
    data: &mut Complex<T>,
    padded_len: usize,
    stride: usize,
    chirp: &[Complex<T>],
    inversion: Inversion<T>,
) {
    let (k, place) = counterpart(chirp.len(), padded_len, stride);
    *data = inversion.finish(multiply(padded[place], chirp[k]));
}
