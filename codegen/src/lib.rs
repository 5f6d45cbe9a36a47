//! The compiler behind oxcl: syntax tree → typed IR → passes → OpenCL C. It is pure, and knows no device.
//!
//! This crate is a detail of `oxcl` and makes no promise of its own.
#![forbid(unsafe_code)]

pub mod analysis;
pub mod compile;
mod error;
pub mod facts;
pub mod ir;
mod legalise;
pub mod lower;
pub mod opencl;
pub mod proof;
pub mod schedule;
pub mod simplify;
mod sort;
pub mod syntax;

pub use error::CompileError;
