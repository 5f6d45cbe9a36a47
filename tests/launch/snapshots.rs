//! The C that typical kernels become. Review a change with `cargo insta review`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::prelude::*;
use oxcl::{Program, Result, SourceOptions};

use crate::common::opencl;
use crate::{gather, increment, saxpy};

#[kernel]
fn multiply(a: &[f32], b: &[f32], product: &mut f32) {
    let (column, row, n) = (global_id(0), global_id(1), global_size(0));
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[row * n + k] * b[k * n + column];
    }
    *product = sum;
}

#[device]
fn next_in_chain(n: u64) -> u64 {
    if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 }
}

#[kernel]
fn collatz(limit: u32, steps: &mut u32) {
    let mut n = global_id(0) as u64 + 1;
    *steps = 0;
    while n != 1 && *steps < limit {
        n = next_in_chain(n);
        *steps += 1;
    }
}

#[kernel(group_size = 256)]
fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
    let in_group = Local::<AtomicU32, 256>::new();
    in_group[bytes[global_id(0)] as usize].fetch_add(1, Relaxed);
    barrier();
    counts[local_id(0)].fetch_add(in_group[local_id(0)].load(Relaxed), Relaxed);
}

#[kernel]
fn flip(from: &ImageView<f32>, to: &mut ImageView<f32>) {
    let (x, y) = (global_id(0), global_id(1));
    to.write(x, y, from.read(x, from.height() - 1 - y));
}

#[test]
fn the_c_is_unchanged_and_a_driver_builds_it() -> Result<()> {
    let sources = [
        ("saxpy", saxpy::source()?),
        ("gather", gather::source()?),
        ("increment", increment::source_with(SourceOptions::new().overflow_checks(true))?),
        ("multiply", multiply::source()?),
        ("collatz", collatz::source()?),
        ("histogram", histogram::source()?),
        ("flip", flip::source()?),
    ];
    for (name, source) in &sources {
        insta::assert_snapshot!(*name, source);
    }
    let Some(device) = opencl() else { return Ok(()) };
    for (name, source) in sources {
        assert_eq!(Program::from_source(source).build(&device)?.kernel_names(), [name]);
    }
    Ok(())
}
