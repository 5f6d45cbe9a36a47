//! Launching Rust kernels, on the host device and on OpenCL.
#![deny(unsafe_code)]

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod bundles;
mod closures;
mod grids;
mod groups;
mod images;
mod output;
mod panics;
mod parameters;
mod queues;
mod single;
mod snapshots;
mod source;
mod stress;
mod verification;
mod views;
mod wrappers;

use common::harness::{assert_error, is_rerun, output_of, rerun};
use oxcl::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

#[kernel]
fn increment(x: &mut u32) {
    *x += 1;
}

#[kernel]
fn gather(indices: &[u32], table: &[u32], out: &mut u32) {
    *out = table[indices[global_id(0)] as usize];
}

/// The panic that a launch must have ended in.
fn panic_of<T: std::fmt::Debug>(result: oxcl::Result<T>) -> oxcl::KernelPanic {
    match result {
        Err(oxcl::Error::Panic(panic)) => *panic,
        other => panic!("expected a panic, got {other:?}"),
    }
}

/// Runs the current test again in a process of its own, where this calls `body` and gives `None`. Here it gives what
/// that process wrote to its standard output and error.
fn in_own_process(body: impl FnOnce()) -> Option<(String, String)> {
    if is_rerun() {
        body();
        return None;
    }
    Some(output_of(&mut rerun()))
}
