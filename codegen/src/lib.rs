//! The compiler behind oxcl: syntax tree → typed IR → passes → OpenCL C. It is pure, and knows no device.
//!
//! This crate is a detail of `oxcl` and makes no promise of its own.
#![forbid(unsafe_code)]

pub mod c;
mod error;
pub mod facts;
pub mod ir;
pub mod lower;
pub mod passes;
pub mod proof;
mod sort;
pub mod syntax;
pub mod tiling;

pub use error::CompileError;
