//! Parallel algorithms over buffers: reductions, scans, filters, histograms, sorts and matrix products.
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
#![allow(clippy::needless_range_loop, clippy::manual_flatten, reason = "plain counted loops keep tiles in registers")]

mod collect;
pub(crate) mod function;
mod histogram;
mod matrix;
mod number;
mod operator;
mod pipeline;
mod reduce;
mod scan;
mod sort;
mod tile;

pub use collect::filter;
pub use function::{Call, DeviceFn};
pub use histogram::{histogram, histogram_between};
pub use matrix::{matmul, matvec, transpose};
pub use number::{Float, Integer, Number};
pub use pipeline::{Indexed, Pipeline, Stage, indices, iter};
pub use reduce::{argmax, argmin, dot, max, min, product, reduce, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{sort, sort_pairs};

use crate::{DeviceType, Error, Event, Result};

fn check_length(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what: what.to_owned(), expected, found }) }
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
