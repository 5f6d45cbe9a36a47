//! Filling a buffer with a stretch of one stream.

use super::{Normal, Philox, Uniform};
use crate::algo::check_supported;
use crate::prelude::*;
use crate::{AsBufferSliceMut, BufferSliceMut, Result};

/// How many adjacent elements a work-item draws. They take whole blocks, whatever their type.
const RUN: usize = 4;

impl Philox {
    /// Gives each element in turn what [`uniform`](Self::uniform) would, and moves on as far. Nothing waits.
    ///
    /// ```
    /// # use oxcl::{prelude::*, random::Philox};
    /// let mut noise = Device::best()?.zeros::<f32>(1000)?;
    /// Philox::new(1, 0).fill_uniform(&mut noise)?;
    /// assert_eq!(noise.to_vec()?[0], Philox::new(1, 0).uniform::<f32>());
    /// # Ok::<(), oxcl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// For `f64` on a device without it. The generator and the buffer are then unchanged.
    pub fn fill_uniform<T: Uniform>(&mut self, data: &mut impl AsBufferSliceMut<T>) -> Result<()> {
        self.fill::<T, Uniformly>(data.as_slice_mut())
    }

    /// As [`fill_uniform`](Self::fill_uniform), with what [`normal`](Self::normal) would give.
    pub fn fill_normal<T: Normal>(&mut self, data: &mut impl AsBufferSliceMut<T>) -> Result<()> {
        self.fill::<T, Normally>(data.as_slice_mut())
    }

    fn fill<T: Uniform, D: Distribution<T>>(&mut self, mut data: BufferSliceMut<'_, T>) -> Result<()> {
        let (device, len) = (data.device(), data.len());
        check_supported::<T>(device)?;
        draw_runs::<T, D>(*self, &mut data).enqueue(device, len.div_ceil(RUN))?;
        self.skip(len as u64 * D::WORDS);
        Ok(())
    }
}

#[device]
trait Distribution<T> {
    /// How many words one number takes.
    const WORDS: u64;

    fn draw(generator: &mut Philox) -> T;
}

#[device]
struct Uniformly;

#[device]
impl<T: Uniform> Distribution<T> for Uniformly {
    const WORDS: u64 = size_of::<T>().div_ceil(4) as u64;

    fn draw(generator: &mut Philox) -> T {
        generator.uniform()
    }
}

#[device]
struct Normally;

#[device]
impl<T: Normal> Distribution<T> for Normally {
    const WORDS: u64 = size_of::<T>() as u64 / 2;

    fn draw(generator: &mut Philox) -> T {
        generator.normal()
    }
}

#[kernel]
fn draw_runs<T: Uniform, D: Distribution<T>>(mut generator: Philox, data: &mut [T]) {
    let first = global_id(0) * RUN;
    generator.skip(first as u64 * D::WORDS);
    let run: [T; RUN] = std::array::from_fn(|_| D::draw(&mut generator));
    if first + RUN <= data.len() {
        for (offset, value) in run.into_iter().enumerate() {
            data[first + offset] = value;
        }
    } else {
        for (offset, value) in run.into_iter().enumerate() {
            if first + offset < data.len() {
                data[first + offset] = value;
            }
        }
    }
}
