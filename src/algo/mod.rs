//! Parallel algorithms over buffers: reductions, scans, filters, histograms, sorts, matrix products and Fourier transforms.
//!
//! ```
//! use oxcl::algo;
//! use oxcl::prelude::*;
//!
//! let mut x = Device::best()?.upload(&[3, 1, 4, 1, 5])?;
//! assert_eq!(algo::sum(&x)?, 14);
//!
//! let odd_squares = algo::iter(&x).filter(device_fn!(|v| v % 2 == 1)).map(device_fn!(|v| v * v));
//! assert_eq!(odd_squares.sum()?, 36);
//!
//! algo::sort(&mut x)?;
//! assert_eq!(x.to_vec()?, [1, 1, 3, 4, 5]);
//! # Ok::<(), oxcl::Error>(())
//! ```
//!
//! Each function takes a [`Buffer`](crate::Buffer) or a range of one, of any length, and runs on the device that holds
//! it. One that returns a buffer may return before the work is done; whatever uses the buffer next waits for it.
//!
//! Integer arithmetic wraps. The order in which floats are combined depends on nothing but the shape of the input, so
//! a result has the same bits in every run, and on every device that rounds like Rust.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_flatten,
    clippy::manual_memcpy,
    reason = "plain counted loops keep tiles in registers"
)]

mod collect;
#[cfg(feature = "num-complex")]
mod fft;
pub(crate) mod function;
mod histogram;
mod matrix;
mod number;
mod operator;
mod pipeline;
mod reduce;
mod scan;
mod segments;
mod sort;
mod sparse;
mod strips;
mod tile;

pub use collect::filter;
#[cfg(feature = "num-complex")]
pub use fft::{fft, ifft, irfft, rfft};
pub use function::{Call, DeviceFn};
pub use histogram::{histogram, histogram_between};
pub use matrix::{Factor, Matrix, matmul, matvec, transpose};
pub use number::{Float, Integer, Number};
pub use pipeline::{Indexed, Pipeline, Stage, indices, iter};
pub use reduce::into::{argmax_into, argmin_into, dot_into, max_into, min_into, product_into, reduce_into, sum_into};
pub use reduce::{argmax, argmin, dot, max, min, product, reduce, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use segments::Segments;
pub use sort::{sort, sort_pairs};
pub use sparse::CsrMatrix;

use std::any::TypeId;

use crate::{Device, DeviceType, Error, Event, Result};

fn check_length(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what: what.to_owned(), expected, found }) }
}

fn check_device(owner: &Device, user: &Device) -> Result<()> {
    let foreign = || Error::ForeignBuffer { owner: owner.name().to_owned(), user: user.name().to_owned() };
    if owner == user { Ok(()) } else { Err(foreign()) }
}

/// Refuses `f64` on a device without it, before anything is allocated or changed.
pub(crate) fn check_supported<T: 'static>(device: &Device) -> Result<()> {
    if device.info().f64 || TypeId::of::<T>() != TypeId::of::<f64>() {
        return Ok(());
    }
    Err(Error::Unsupported { device: device.name().to_owned(), feature: "`f64`".to_owned() })
}

/// Refuses, before anything is allocated, a type that work-items cannot write side by side.
fn check_shareable<T: DeviceType>() -> Result<()> {
    if T::SURVIVES_RACES && T::ZERO_IS_VALID {
        return Ok(());
    }
    let name = std::any::type_name::<T>();
    let reason = format!("zeroed or half-written memory may not be a valid `{name}`; use numbers, or structs of them");
    Err(Error::Invalid { what: "element type", reason })
}

/// Waits for a launch that runs the user's code, since a panic there leaves its output partly unwritten.
fn settle(launch: Event, may_panic: bool) -> Result<()> {
    if may_panic { launch.wait() } else { Ok(()) }
}
