//! Dense linear algebra and statistics, in the manner of PolyBench.

use oxcl::prelude::*;

#[kernel]
fn gemm(a: &[f32], b: &[f32], c: &mut [f32], alpha: f32, beta: f32, ni: i32, nj: i32, nk: i32) {
    let (j, i) = (global_id(0) as i32, global_id(1) as i32);
    if i < ni && j < nj {
        c[(i * nj + j) as usize] *= beta;
        let mut k = 0;
        while k < nk {
            c[(i * nj + j) as usize] += alpha * a[(i * nk + k) as usize] * b[(k * nj + j) as usize];
            k += 1;
        }
    }
}

#[kernel]
fn gemm_by_iterators(a: &[f32], b: &[f32], c: &mut [f32], n: usize, k: usize) {
    let (column, row) = (global_id(0), global_id(1));
    let (left, right) = (&a[row * k..(row + 1) * k], b[column..].iter().step_by(n));
    c[row * n + column] = left.iter().zip(right).map(|(a, b)| a * b).sum();
}

#[device]
#[derive(Clone, Copy)]
struct Matrix<'a> {
    data: &'a [f32],
    columns: usize,
}

#[device]
impl<'a> Matrix<'a> {
    fn rows(&self) -> usize {
        self.data.len() / self.columns
    }

    fn row(&self, row: usize) -> &'a [f32] {
        &self.data[row * self.columns..][..self.columns]
    }

    fn at(&self, row: usize, column: usize) -> f32 {
        assert!(row < self.rows() && column < self.columns);
        self.data[row * self.columns + column]
    }
}

#[kernel]
fn syrk(a: &[f32], c: &mut [f32], m: usize) {
    let (j, i, a) = (global_id(0), global_id(1), Matrix { data: a, columns: m });
    let mut sum = 0.0;
    for (k, x) in a.row(i).iter().enumerate() {
        sum += x * a.at(j, k);
    }
    c[i * a.rows() + j] = sum;
}

#[kernel]
fn atax(a: &[f32], x: &[f32], y: &mut [f32]) {
    let (j, columns) = (global_id(0), y.len());
    y[j] = 0.0;
    for (row, x) in a.chunks_exact(columns).zip(x) {
        y[j] += row[j] * x;
    }
}

#[kernel]
fn gesummv(a: &[f32], b: &[f32], x: &[f32], y: &mut f32, n: u32) {
    let i = global_id(0) as u32;
    let dot = |m: &[f32]| (0..n).map(|j| m[(i * n + j) as usize] * x[j as usize]).fold(0.0, |sum, term| sum + term);
    *y = 2.0 * dot(a) + 3.0 * dot(b);
}

#[kernel]
fn covariance(data: &[f32], symmetric: &mut [f32], m: usize, n: usize) {
    let j1 = global_id(0);
    for j2 in j1..m {
        symmetric[j1 * m + j2] = (0..n).map(|i| data[i * m + j1] * data[i * m + j2]).sum();
        symmetric[j2 * m + j1] = symmetric[j1 * m + j2];
    }
}

#[kernel]
fn gram_schmidt(a: &mut [f32], r: &mut [f32], q: &[f32], k: usize, m: usize, n: usize) {
    let j = global_id(0) + k + 1;
    if j >= n {
        return;
    }
    r[k * n + j] = 0.0;
    for i in 0..m {
        r[k * n + j] += q[i * n + k] * a[i * n + j];
    }
    for i in 0..m {
        a[i * n + j] -= q[i * n + k] * r[k * n + j];
    }
}

#[kernel]
fn back_substitution(u: &[f32], x: &mut [f32], n: usize) {
    let x = &mut x[global_id(0) * n..][..n];
    for i in (0..n).rev() {
        let known: f32 = (i + 1..n).map(|j| u[i * n + j] * x[j]).sum();
        x[i] = (x[i] - known) / (1.0 + u[i * (n + 1)]);
    }
}

#[kernel]
fn packed_triangle(l: &[f32], x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    let start = i * (i + 1) / 2;
    y[i] = (0..=i).map(|j| l[start + j] * x[j]).sum();
}

#[kernel]
fn banded(bands: &[f32], x: &[f32], y: &mut [f32], half: usize) {
    let (i, n) = (global_id(0), x.len());
    let mut sum = 0.0;
    for j in i.saturating_sub(half)..=(i + half).min(n - 1) {
        sum += bands[i * (2 * half + 1) + j + half - i] * x[j];
    }
    y[i] = sum;
}

#[kernel]
fn doitgen(a: &[f32], c4: &[f32], sum: &mut [f32], np: usize, nq: usize) {
    let (p, q, r) = (global_id(0), global_id(1), global_id(2));
    let base = (r * nq + q) * np;
    sum[base + p] = (0..np).map(|s| a[base + s] * c4[s * np + p]).sum();
}

#[kernel]
fn adi_sweep(a: &[f32], b: &mut [f32], n: i32) {
    let row = global_id(0) as i32 * n;
    for i in 1..n {
        b[(row + i) as usize] -= a[(row + i) as usize] * b[(row + i - 1) as usize];
    }
    let mut i = n - 2;
    while i >= 0 {
        b[(row + i) as usize] += b[(row + i + 1) as usize];
        i -= 1;
    }
}

#[kernel]
fn floyd_warshall(paths: &[f32], next: &mut [f32], k: usize) {
    let (j, i, n) = (global_id(0), global_id(1), global_size(0));
    next[i * n + j] = paths[i * n + j].min(paths[i * n + k] + paths[k * n + j]);
}

#[kernel]
fn softmax_like(input: &[f32], output: &mut [f32], n: usize) {
    let range = global_id(0) * n..(global_id(0) + 1) * n;
    let (input, output) = (&input[range.clone()], &mut output[range]);
    let largest = input.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for (out, x) in output.iter_mut().zip(input) {
        *out = x / largest;
        total += *out;
    }
    output.iter_mut().for_each(|out| *out /= total);
}

#[kernel]
fn convolution_layer(input: &[f32], weights: &[f32], output: &mut [f32], channels: usize, side: usize, size: usize) {
    let (stride, padding) = (2, size / 2);
    let out_side = (side + 2 * padding - size) / stride + 1;
    let i = global_id(0);
    let (x, y, filter) = (i % out_side, i / out_side % out_side, i / (out_side * out_side));
    let mut sum = 0.0;
    for channel in 0..channels {
        for ky in 0..size {
            for kx in 0..size {
                let (iy, ix) =
                    ((y * stride + ky) as isize - padding as isize, (x * stride + kx) as isize - padding as isize);
                if iy >= 0 && ix >= 0 && (iy as usize) < side && (ix as usize) < side {
                    let weight = weights[((filter * channels + channel) * size + ky) * size + kx];
                    sum += weight * input[(channel * side + iy as usize) * side + ix as usize];
                }
            }
        }
    }
    output[i] = sum;
}

#[kernel]
fn pooling(input: &[f32], output: &mut [f32], width: usize, size: usize) {
    let (x, y) = (global_id(0), global_id(1));
    let mut largest = f32::MIN;
    for row in input.chunks(width).skip(y * size).take(size) {
        for &value in &row[x * size..x * size + size] {
            largest = largest.max(value);
        }
    }
    output[y * (width / size) + x] = largest;
}

super::cases! {
    gemm(a, b, c, 2.0, 3.0, 20, 30, 10) on [32, 32], [a: 200, b: 300, c: 600];
    gemm_by_iterators(a, b, c, 30, 10) on [30, 20], [a: 200, b: 300, c: 600], overwrites c;
    syrk(a, c, 7) on [20, 20], [a: 140, c: 400], overwrites c;
    atax(a, x, y) on 30, [a: 600, x: 20, y: 30], overwrites y;
    gesummv(a, b, x, y, 20) on 20, [a: 400, b: 400, x: 20, y: 20], overwrites y;
    covariance(data, symmetric, 12, 9) on 12, [data: 108, symmetric: 144];
    gram_schmidt(a, r, q, 3, 10, 12) on 16, [a: 120, r: 48, q: 112];
    back_substitution(u, x, 6) on 5, [u: 36, x: 30];
    packed_triangle(l, x, y) on 10, [l: 55, x: 10, y: 10], overwrites y;
    banded(bands, x, y, 2) on 20, [bands: 100, x: 20, y: 20], overwrites y;
    doitgen(a, c4, sum, 5, 4) on [5, 4, 3], [a: 60, c4: 25, sum: 60], overwrites sum;
    adi_sweep(a, b, 9) on 9, [a: 81, b: 81];
    floyd_warshall(paths, next, 11) on [12, 12], [paths: 144, next: 144], overwrites next;
    softmax_like(input, output, 7) on 6, [input: 42, output: 42], overwrites output;
    convolution_layer(input, weights, output, 3, 8, 3) on 32, [input: 192, weights: 54, output: 32], overwrites output;
    pooling(input, output, 12, 3) on [4, 5], [input: 180, output: 20], overwrites output;
}
