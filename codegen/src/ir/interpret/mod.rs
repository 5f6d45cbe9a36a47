//! Runs a kernel as the IR's page defines it.
//!
//! Tests compare a kernel before and after a pass with a [`Launch`], which holds its arguments. Verification compares
//! it with rustc's function, and drives a [`Machine`] over an [`Environment`] of its own.
//!
//! Verification happens in users' debug builds, where this crate is unoptimised too. So each block is translated into
//! flat code when it is first reached (`code`), and the common operations run in a loop that calls almost nothing
//! (`fast`). Everything else is evaluated from the IR itself (`general`).

mod code;
mod fast;
mod general;
mod launch;
mod leeway;
mod machine;
mod memory;
#[cfg(test)]
mod tests;
mod thread;
mod trace;

use std::ops::Range;

pub use launch::{Argument, Launch};
pub use leeway::{Accuracy, Leeway};
pub use machine::{Machine, ids};
pub use trace::{Conflict, Trace, TracedAccess};

use super::{InputSource, Site};

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The first check that failed.
    Panic {
        /// Which.
        site: Site,
        /// Whose.
        work_item: [u64; 3],
        /// The words of its message.
        words: Vec<u64>,
    },
    /// Something that the IR leaves undefined, or that is past the run's limits.
    Undefined(String),
}

fn undefined<T>(what: impl Into<String>) -> Result<T, Failure> {
    Err(Failure::Undefined(what.into()))
}

/// What a kernel is launched with.
pub trait Environment {
    /// An input that is not a field.
    fn count(&self, source: InputSource) -> u64;

    /// The size of an argument in bytes.
    fn size(&self, argument: usize) -> usize;

    /// Bytes inside an argument, which are changed only if `writes`.
    fn bytes(&mut self, argument: usize, span: Range<usize>, writes: bool) -> Result<&mut [u8], Failure>;

    /// The bits of the four channels of an image's pixel, by its number in row order.
    fn read_pixel(&mut self, _argument: usize, _pixel: usize) -> Result<[u32; 4], Failure> {
        undefined("the launch has no images")
    }

    /// The converse of [`read_pixel`](Self::read_pixel).
    fn write_pixel(&mut self, _argument: usize, _pixel: usize, _channels: [u32; 4]) -> Result<(), Failure> {
        undefined("the launch has no images")
    }

    /// Takes the words of a message.
    fn print(&mut self, site: Site, words: Vec<u64>) -> Result<(), Failure>;
}
