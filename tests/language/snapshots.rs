//! Iterators, closures and structs leave no trace in the C.

use oxcl::prelude::*;
use oxcl::{Program, Result};

use crate::common::opencl;

#[kernel]
fn dot_product(a: &[f32], b: &[f32], out: &mut f32) {
    *out = a.iter().zip(b).map(|(x, y)| x * y).sum();
}

#[kernel]
fn count_matches(values: &[u32], limit: u32, out: &mut usize) {
    *out = values.iter().enumerate().skip(1).filter(|&(at, &value)| at % 2 == 0 && value < limit).count();
}

#[kernel]
fn horner(coefficients: &[f32], x: &mut f32) {
    *x = coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * *x + coefficient);
}

#[kernel]
fn smooth_row(samples: &[f32], row: &mut [f32; 16]) {
    for (out, window) in row.iter_mut().zip(samples.windows(2)) {
        *out = (window[0] + window[1]) / 2.0;
    }
}

#[kernel]
fn first_above(values: &[i32], limit: i32, out: &mut usize) {
    *out = values.iter().position(|&value| value > limit).unwrap_or(values.len());
}

#[device]
struct Body {
    position: Float4,
    velocity: Float4,
}

#[device]
impl Body {
    fn advance(&mut self, step: f32) {
        self.velocity.y -= 9.8 * step;
        self.position += self.velocity * step;
    }
}

#[kernel]
fn fall(step: f32, body: &mut Body) {
    body.advance(step);
}

#[test]
fn iterator_chains_become_counted_loops() -> Result<()> {
    let chains = [
        ("dot_product", dot_product::source()?),
        ("count_matches", count_matches::source()?),
        ("horner", horner::source()?),
        ("smooth_row", smooth_row::source()?),
        ("first_above", first_above::source()?),
    ];
    for (name, source) in chains {
        assert_eq!((source.matches("for (").count(), source.matches("while (").count()), (1, 0), "{source}");
        snapshot(name, source)?;
    }
    Ok(())
}

#[test]
fn vectors_become_opencls_own() -> Result<()> {
    snapshot("fall", fall::source()?)
}

fn snapshot(name: &str, source: String) -> Result<()> {
    insta::assert_snapshot!(name, source);
    if let Some(device) = opencl() {
        assert_eq!(Program::from_source(source).option("-cl-std=CL1.2").build(&device)?.kernel_names(), [name]);
    }
    Ok(())
}
