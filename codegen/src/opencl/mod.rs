//! Writes a legalised kernel as OpenCL C 1.2 that means exactly what the IR means, and reads as a person's would.
//!
//! `folding` and `declarations` decide where each value and variable appears, and the `Writer` then prints statement by
//! statement, collecting the parameters and helper functions that it uses. `cures` avoids the faults of drivers.

mod arguments;
mod arithmetic;
mod atomics;
mod code;
pub(crate) mod cures;
mod declarations;
mod device;
mod expressions;
mod folding;
mod groups;
mod intrinsics;
mod memory;
mod mma;
mod names;
mod records;
mod statements;
mod subgroups;
#[cfg(test)]
mod tests;
mod writer;

use std::sync::Arc;

pub use records::{Fault, Printed};
use rustc_hash::FxHashSet;

use crate::CompileError;
use crate::device::{DeviceSpec, Driver, Family};
use crate::ir::{InputSource, Kernel, Label, Type};

/// What the C is written for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The device.
    pub device: DeviceSpec,
    /// The arguments whose first element is not at the start of their buffer.
    pub offsets: Vec<usize>,
    /// Whether that element may lie before the buffer, where C may not even form a pointer.
    pub negative_offsets: bool,
    /// Whether `#line` marks point at the Rust.
    pub line_marks: bool,
    /// The registers that a thread may take.
    pub registers: Option<u32>,
}

/// What the writer must know about a legalised kernel.
pub(crate) struct Legalised {
    /// Whether checks no longer name their work-item, because it is the hardware's.
    pub hardware_ids: bool,
    /// The loops that must be kept from deletion.
    pub endless: FxHashSet<Label>,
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
    /// The size of each thread's own arrays, and of what else it keeps across barriers. A CPU driver keeps a whole
    /// group's on one stack.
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
    /// A buffer with these inputs and offsets one after the other, in place of parameters that the device has no room for.
    Packed(Vec<Parameter>),
    /// An image.
    Image {
        /// Which argument.
        argument: usize,
    },
    /// A buffer of zeros that only this launch uses.
    Scratch {
        /// Its size for each group.
        group_bytes: usize,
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

/// Writes a legalised kernel, unless it needs something that the device lacks.
pub(crate) fn write(kernel: &Kernel, legalised: Legalised, options: &Options) -> Result<Source, CompileError> {
    let extensions = options.device.extensions_for(kernel)?;
    if options.device.driver == Driver::Llvmpipe {
        cures::nesting::check(kernel)?;
    }
    writer::Writer::new(kernel, options, legalised).finish(&extensions)
}
