//! What a batch of random programs links with: it runs each on a device and as plain Rust, and compares the two.
//!
//! The `oxcl-fuzz` program writes, builds and runs the batches.

mod compare;

pub use compare::{Outcome, STEPS, Session, Tally, Verdict, buffers, ir, resolution, values};
