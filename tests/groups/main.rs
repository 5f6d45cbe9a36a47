//! Work-groups in depth: group operations, atomics, panics among barriers, and what the compiler refuses.
//!
//! `.ci/oclgrind` runs these too, so none of them may race, but for the one that is ignored.
#![forbid(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod atomics;
mod collectives;
mod local;
mod oclgrind;
mod panics;
mod references;
mod refusals;
mod subgroups;
