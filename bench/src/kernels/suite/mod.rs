//! The kernels. Each file has one as a Rust programmer would write it, with no hints, beside its peer in a `.cl` file:
//! one output for each work-item, 32-bit indices, `restrict`, and no checks.

use super::Contest;
use crate::bench::Result;

mod black_scholes;
pub mod blur;
mod correlate;
mod dense;
mod grey;
mod heat;
mod invert;
mod jacobi;
mod kmeans;
mod mandelbrot;
pub mod matmul;
mod matvec;
mod nbody;
pub mod saxpy;
mod spmv;
mod syrk;
mod transpose;
mod vecmat;

pub type Case = fn(&mut Contest) -> Result<()>;

/// The kernels whose mean is the headline.
pub const MAIN: &[(&str, Case)] = &[
    ("saxpy", saxpy::round),
    ("invert", invert::run),
    ("transpose", transpose::run),
    ("jacobi", jacobi::run),
    ("blur", blur::run),
    ("matmul", matmul::run),
    ("matvec", matvec::run),
    ("nbody", nbody::run),
    ("mandelbrot", mandelbrot::run),
    ("black_scholes", black_scholes::run),
    ("kmeans", kmeans::run),
    ("spmv", spmv::run),
];

/// Other sizes and idioms, which show how far the passes carry. They have a mean of their own.
pub const FURTHER: &[(&str, Case)] = &[
    ("saxpy_prime", saxpy::prime),
    ("grey", grey::run),
    ("heat", heat::run),
    ("correlate", correlate::run),
    ("syrk", syrk::run),
    ("vecmat", vecmat::run),
    ("dense", dense::run),
];
