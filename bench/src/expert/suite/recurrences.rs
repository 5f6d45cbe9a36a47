//! Each step along a row or a column needs the one before it.

use std::cell::RefCell;

use oxcl::prelude::*;

use crate::bench::Result;
use crate::expert::{Contest, Problem, Rival};

/// Solves the tridiagonal system of one implicit step of diffusion along a line of `n` points, at `at(0)` and on.
#[device]
fn diffuse(u: &[f32], p: &mut [f32], q: &mut [f32], v: &mut [f32], rate: f32, n: usize, at: impl Fn(usize) -> usize) {
    p[at(0)] = 0.0;
    q[at(0)] = u[at(0)];
    for j in 1..n {
        let pivot = 1.0 + 2.0 * rate - rate * p[at(j - 1)];
        p[at(j)] = rate / pivot;
        q[at(j)] = (u[at(j)] + rate * q[at(j - 1)]) / pivot;
    }
    v[at(n - 1)] = u[at(n - 1)];
    for j in (0..n - 1).rev() {
        v[at(j)] = p[at(j)] * v[at(j + 1)] + q[at(j)];
    }
}

with_and_without_fast_math! {
    fn adi_rows(u: &[f32], p: &mut [f32], q: &mut [f32], v: &mut [f32], rate: f32, n: usize) {
        let row = global_id(0);
        diffuse(u, p, q, v, rate, n, |j| row * n + j);
    }

    fn adi_columns(u: &[f32], p: &mut [f32], q: &mut [f32], v: &mut [f32], rate: f32, n: usize) {
        let column = global_id(0);
        diffuse(u, p, q, v, rate, n, |j| j * n + column);
    }

    // Takes from each column its projection on a unit vector.
    fn gram_schmidt(unit: &[f32], a: &mut [f32], columns: usize) {
        let column = global_id(0);
        let mut projection = 0.0;
        for i in 0..unit.len() {
            projection += unit[i] * a[i * columns + column];
        }
        for i in 0..unit.len() {
            a[i * columns + column] -= projection * unit[i];
        }
    }
}

pub fn adi_rows(contest: &mut Contest) -> Result<()> {
    adi(contest, true)
}

pub fn adi_columns(contest: &mut Contest) -> Result<()> {
    adi(contest, false)
}

fn adi(contest: &mut Contest, along_rows: bool) -> Result<()> {
    let n = contest.size(7000, 700);
    let u = contest.floats(n * n, 0.0..1.0)?;
    let scratch = RefCell::new([contest.zeros::<f32>(n * n)?, contest.zeros(n * n)?]);
    // It reads `u`, writes `v`, and both writes and reads `p` and `q`.
    let rival = Rival::Limit { bytes: 6 * 4 * n * n, flops: 0 };
    contest.hold(Problem { rival, output: contest.zeros(n * n)?, tolerance: 1e-4 }, |request, output| {
        let [p, q] = &mut *scratch.borrow_mut();
        match along_rows {
            true => launch!(request, adi_rows(&u, p, q, output, 0.7, n), n),
            false => launch!(request, adi_columns(&u, p, q, output, 0.7, n), n),
        }
    })
}

pub fn gram_schmidt(contest: &mut Contest) -> Result<()> {
    let [rows, columns] = contest.size([9000, 7000], [900, 700]);
    let bound = (3.0 / rows as f32).sqrt();
    let (unit, output) = (contest.floats(rows, -bound..bound)?, contest.floats(rows * columns, -1.0..1.0)?);
    // It reads the matrix twice, and writes it.
    let rival = Rival::Limit { bytes: 3 * 4 * rows * columns, flops: 0 };
    contest.hold(Problem { rival, output, tolerance: 1e-5 }, |request, output| {
        launch!(request, gram_schmidt(&unit, output, columns), columns)
    })
}
