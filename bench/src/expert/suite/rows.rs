//! A work-item for each row of a matrix.

use oxcl::prelude::*;

use crate::bench::Result;
use crate::expert::{Contest, Problem, Rival};

with_and_without_fast_math! {
    fn softmax(x: &[f32], y: &mut [f32], n: usize) {
        let row = global_id(0);
        let mut top = f32::NEG_INFINITY;
        for j in 0..n {
            top = top.max(x[row * n + j]);
        }
        let mut total = 0.0;
        for j in 0..n {
            total += (x[row * n + j] - top).exp();
        }
        for j in 0..n {
            y[row * n + j] = (x[row * n + j] - top).exp() / total;
        }
    }

    fn layer_norm(x: &[f32], gain: &[f32], bias: &[f32], y: &mut [f32]) {
        let (start, n) = (global_id(0) * gain.len(), gain.len());
        let row = &x[start..start + n];
        let mean = row.iter().sum::<f32>() / n as f32;
        let variance = row.iter().map(|value| (value - mean) * (value - mean)).sum::<f32>() / n as f32;
        let scale = 1.0 / (variance + 1e-5).sqrt();
        for (j, (output, value)) in y[start..start + n].iter_mut().zip(row).enumerate() {
            *output = (value - mean) * scale * gain[j] + bias[j];
        }
    }

    fn sum(x: &[f32], total: &mut f32, n: usize) {
        *total = x[global_id(0) * n..][..n].iter().sum();
    }

    fn argmax(x: &[f32], position: &mut u32, n: usize) {
        let (mut best, mut best_position) = (f32::NEG_INFINITY, 0);
        for (j, &value) in x[global_id(0) * n..][..n].iter().enumerate() {
            if value > best {
                best = value;
                best_position = j;
            }
        }
        *position = best_position as u32;
    }

    fn running_sum(x: &[f32], y: &mut [f32], n: usize) {
        let row = global_id(0);
        let mut total = 0.0;
        for j in row * n..(row + 1) * n {
            total += x[j];
            y[j] = total;
        }
    }

    fn gather(table: &[f32], chosen: &[u32], y: &mut [f32], n: usize) {
        let i = global_id(0);
        let row = chosen[i] as usize;
        for j in 0..n {
            y[i * n + j] = table[row * n + j];
        }
    }
}

fn shape(contest: &Contest) -> [usize; 2] {
    contest.size([43_000, 3000], [1100, 1000])
}

pub fn softmax(contest: &mut Contest) -> Result<()> {
    let shape @ [rows, n] = shape(contest);
    let x = contest.floats(rows * n, -4.0..4.0)?;
    contest.hold(
        Problem { rival: Rival::Torch("softmax", &shape), output: contest.zeros(rows * n)?, tolerance: 2e-7 },
        |request, output| launch!(request, softmax(&x, output, n), rows),
    )
}

pub fn layer_norm(contest: &mut Contest) -> Result<()> {
    let shape @ [rows, n] = shape(contest);
    let x = contest.floats(rows * n, -1.0..3.0)?;
    let (gain, bias) = (contest.floats(n, 0.5..1.5)?, contest.floats(n, -1.0..1.0)?);
    contest.hold(
        Problem { rival: Rival::Torch("layer_norm", &shape), output: contest.zeros(rows * n)?, tolerance: 1e-4 },
        |request, output| launch!(request, layer_norm(&x, &gain, &bias, output), rows),
    )
}

pub fn sum(contest: &mut Contest) -> Result<()> {
    sums(contest, shape(contest))
}

pub fn long_sums(contest: &mut Contest) -> Result<()> {
    sums(contest, contest.size([200, 600_011], [6, 200_003]))
}

fn sums(contest: &mut Contest, shape @ [rows, n]: [usize; 2]) -> Result<()> {
    let x = contest.floats(rows * n, 0.0..1.0)?;
    contest.hold(
        Problem { rival: Rival::Torch("row_sum", &shape), output: contest.zeros(rows)?, tolerance: 2e-4 },
        |request, output| launch!(request, sum(&x, output, n), rows),
    )
}

pub fn argmax(contest: &mut Contest) -> Result<()> {
    let shape @ [rows, n] = shape(contest);
    let x = contest.floats(rows * n, 0.0..1.0)?;
    contest.hold(
        Problem { rival: Rival::Torch("row_argmax", &shape), output: contest.zeros(rows)?, tolerance: 0.0 },
        |request, output| launch!(request, argmax(&x, output, n), rows),
    )
}

pub fn running_sum(contest: &mut Contest) -> Result<()> {
    let shape @ [rows, n] = shape(contest);
    let x = contest.floats(rows * n, 0.0..1.0)?;
    contest.hold(
        Problem { rival: Rival::Torch("row_cumsum", &shape), output: contest.zeros(rows * n)?, tolerance: 1e-4 },
        |request, output| launch!(request, running_sum(&x, output, n), rows),
    )
}

pub fn gather(contest: &mut Contest) -> Result<()> {
    let sizes @ [rows, n, picks] = contest.size([250_000, 500, 200_000], [3000, 500, 2000]);
    let (table, chosen) = (contest.floats(rows * n, 0.0..1.0)?, contest.random(picks, |rng| rng.u32(..rows as u32))?);
    contest.hold(
        Problem { rival: Rival::Torch("index_select", &sizes), output: contest.zeros(picks * n)?, tolerance: 0.0 },
        |request, output| launch!(request, gather(&table, &chosen, output, n), picks),
    )
}
