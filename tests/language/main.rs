//! Rust means the same on a device: each kind of program, compared with rustc's build of it.
#![allow(clippy::all, unused_assignments, reason = "the cases use the language in every way, idiomatic or not")]

#[macro_use]
mod oracle;

#[path = "../common/mod.rs"]
mod common;

mod closures;
mod compile_errors;
mod constants;
mod control;
mod crates;
mod enums;
mod features;
mod floats;
mod foreign;
mod integers;
mod iterators;
mod layouts;
mod macros;
mod modules;
mod numerical;
mod options;
mod panics;
mod patterns;
mod programs;
mod references;
mod refusals;
mod resolution;
mod scalars;
mod slices;
mod snapshots;
mod strings;
mod structs;
mod traits;
mod twins;
mod vectors;
mod wrappers;
