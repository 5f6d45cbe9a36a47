//! Seeded random kernels, each with a launch and a schedule. The tests run them in the interpreter, and the fuzzer on
//! devices.

pub mod atomics;
#[cfg(test)]
pub mod calls;
pub mod control;
pub mod rows;
pub mod slabs;
pub mod structs;
pub mod tiles;

pub use fastrand::Rng;

use crate::ir::interpret::{Argument, Launch};
use crate::ir::{Kernel, Scalar, parse};
use crate::schedule::Schedule;
use crate::simplify::simplify;

/// A kernel, and how to run it.
pub struct Case {
    /// Unbound.
    pub kernel: Kernel,
    /// One with the steps that the kernel was written for, though they may not apply.
    pub schedule: Schedule,
    /// Its grid and arguments.
    pub launch: Launch,
}

/// How many kernels a test tries, unless `OXCL_SEEDS` says.
#[cfg(test)]
pub fn seeds(usual: u64) -> u64 {
    std::env::var("OXCL_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn simplified(text: &str) -> Kernel {
    let mut kernel = parse(text);
    simplify(&mut kernel);
    kernel
}

/// A type for ids and counters, and its name.
fn index_type(rng: &mut Rng) -> (&'static str, Scalar) {
    [("u32", Scalar::U32), ("u32", Scalar::U32), ("u64", Scalar::U64), ("i32", Scalar::I32)][rng.usize(..4)]
}

/// Slices of random bits, with these types and lengths.
fn slices(rng: &mut Rng, shapes: impl IntoIterator<Item = (Scalar, usize)>) -> Vec<Argument> {
    let slice = |(scalar, len): (Scalar, usize)| {
        let mut bytes = vec![0; len * scalar.bytes()];
        rng.fill(&mut bytes);
        Argument { bytes, len: len as u64 }
    };
    shapes.into_iter().map(slice).collect()
}

/// A launch that is now and then only a part of its grid.
fn whole_or_part(rng: &mut Rng, grid: [u64; 3], arguments: Vec<Argument>) -> Launch {
    let part = (rng.u8(..6) == 0).then(|| [grid.map(|size| rng.u64(..size)), grid]);
    Launch { part, ..Launch::new(grid, arguments) }
}
