//! The smallest whole program: `y += a * x`, and the OpenCL C that it becomes.
//!
//! Run it with `cargo run --release --example saxpy`, and its snapshot test with `cargo test --example saxpy`.

use std::time::Instant;

use oxcl::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

fn main() -> oxcl::Result<()> {
    println!("{}", saxpy::source()?);

    let device = Device::best()?;
    let x = vec![1.0; 1_000_000];
    let mut y = vec![2.0; 1_000_000];
    for launch in ["first launch, which builds the kernel", "second launch"] {
        let start = Instant::now();
        saxpy(2.0, &x, &mut y).run(&device, x.len())?;
        println!("{}: {launch}: {:.2?}, y[0] = {}", device.name(), start.elapsed(), y[0]);
    }
    assert!(y.iter().all(|&y| y == 6.0));
    Ok(())
}

/// Needs no device, and shows any change in the generated C as a diff.
#[test]
fn generated_c() -> oxcl::Result<()> {
    insta::assert_snapshot!(saxpy::source()?);
    Ok(())
}
