//! Writes a bound kernel as OpenCL C 1.2 that means exactly what the IR means, and reads as a person's would.
//!
//! `prepare` rewrites what C cannot say, `folding` and `declarations` decide where each value and variable appears,
//! and the `Writer` then prints statement by statement, collecting the parameters and helper functions that it uses.

mod arithmetic;
mod atomics;
mod code;
pub(crate) mod cures;
mod declarations;
mod expressions;
mod folding;
mod groups;
mod intrinsics;
mod memory;
mod names;
mod records;
mod statements;
mod target;
#[cfg(test)]
mod tests;
mod writer;

use std::sync::Arc;

pub use records::{Fault, Printed};
pub use target::{Driver, Family, Target};

use crate::CompileError;
use crate::ir::{InputSource, Kernel, Type};

/// What the C is written for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The device.
    pub target: Target,
    /// The arguments whose first element is not at the start of their buffer.
    pub offsets: Vec<usize>,
    /// Whether `#line` marks point at the Rust.
    pub line_marks: bool,
    /// Whether a thread may take as many registers as groups of 512 leave it.
    pub roomy: bool,
}

/// A kernel in OpenCL C, and how to call it.
#[derive(Clone, Debug)]
pub struct Source {
    /// The program.
    pub text: String,
    /// The name of its one kernel.
    pub entry: String,
    /// What to build it with.
    pub build_options: String,
    /// What to pass, in order.
    pub parameters: Vec<Parameter>,
    /// The size of each thread's own arrays. A CPU driver keeps a whole group's on one stack.
    pub private_bytes: usize,
    /// The size of each group's local memory.
    pub local_bytes: usize,
}

/// What the host passes to a C kernel.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    /// The buffer that holds an argument.
    Buffer {
        /// Which argument.
        argument: usize,
    },
    /// An `i64`: where an argument's first element is in its buffer. It is negative if the buffer only holds later ones.
    Offset {
        /// Which argument.
        argument: usize,
        /// What the offset counts.
        unit_bytes: usize,
    },
    /// A number, in [`Type::bytes`] little-endian bytes.
    Input {
        /// Where the host finds it.
        source: InputSource,
        /// Its type.
        ty: Type,
    },
    /// An image.
    Image {
        /// Which argument.
        argument: usize,
    },
    /// A buffer with these bytes: a table that cannot be in constant memory.
    Table(Arc<[u8]>),
    /// Three C parameters: a buffer of `u64`, a buffer of `u32` and a `u32` index into both. A panic writes its
    /// [`Fault`] record at that index of the first, and 1 at that index of the second.
    Fault {
        /// The length of the record.
        words: usize,
    },
    /// The buffer of `u64` that [`Printed`] describes.
    Print,
    /// A `u32` below 2<sup>30</sup>: the length of the print buffer.
    PrintCapacity,
}

/// Writes a bound kernel, unless it needs something that the device lacks.
pub fn write(kernel: &Kernel, options: &Options) -> Result<Source, CompileError> {
    let extensions = options.target.extensions_for(kernel)?;
    let mut kernel = kernel.clone();
    let legalised = crate::legalise::legalise(&mut kernel, options.target.family);
    writer::Writer::new(&kernel, options, legalised).finish(&extensions)
}
