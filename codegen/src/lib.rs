//! The compiler behind oxcl: syntax tree → typed IR → passes → OpenCL C. [`compile`] lists the passes.
//! It is pure, and knows a device only by its [description](device).
//!
//! This crate is a detail of `oxcl` and makes no promise of its own.
#![forbid(unsafe_code)]

pub mod analysis;
pub mod compile;
pub mod device;
mod error;
pub mod ir;
mod legalise;
pub mod lower;
pub mod opencl;
pub mod proof;
pub mod race;
#[cfg(any(test, feature = "random"))]
pub mod random;
mod reroll;
pub mod schedule;
mod simplify;
mod sort;
pub mod stored;
pub mod syntax;

pub use error::CompileError;
