//! The ways in which Rust reaches an element.

use oxcl::prelude::*;

#[kernel]
fn guarded(x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    if i < y.len() {
        y[i] = 2.0 * x[i];
    }
}

#[kernel]
fn early_return(x: &[f32], y: &mut [f32], width: u32, height: u32) {
    let (column, row) = (global_id(0) as u32, global_id(1) as u32);
    if column >= width || row >= height {
        return;
    }
    y[(row * width + column) as usize] = x[(column * height + row) as usize];
}

#[kernel]
fn optional(x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    let Some(out) = y.get_mut(i) else { return };
    let before = i.checked_sub(1).map_or(0.0, |i| x[i]);
    *out = before + x.get(i + 1).copied().unwrap_or(0.0) + x.last().unwrap() + x.get(i.wrapping_sub(2)).unwrap_or(&1.0);
}

#[kernel]
fn grid_stride(x: &[f32], y: &mut [f32]) {
    let mut i = global_id(0);
    while i < y.len() {
        y[i] += x[i];
        i += global_size(0);
    }
    for i in (global_id(0)..x.len()).step_by(global_size(0)) {
        y[i] *= x[i];
    }
}

#[kernel]
fn blocks(x: &[f32], sums: &mut [f32]) {
    let (i, size) = (global_id(0), x.len().div_ceil(sums.len()));
    let (start, end) = ((i * size).min(x.len()), ((i + 1) * size).min(x.len()));
    sums[i] = x[start..end].iter().sum();
}

#[kernel]
fn halves(x: &[f32], y: &mut [f32]) {
    let (i, (low, high)) = (global_id(0), x.split_at(x.len() / 2));
    y[2 * i..2 * i + 2].copy_from_slice(&[low[i], high[high.len() - 1 - i]]);
}

#[kernel]
fn channels(rgba: &[f32], rgb: &mut [f32]) {
    let i = global_id(0);
    let [r, g, b, a] = rgba[4 * i..4 * i + 4] else { unreachable!() };
    for (channel, value) in [r, g, b].iter().enumerate() {
        rgb[3 * i + channel] = value * a;
    }
}

#[kernel]
fn unrolled_by_hand(x: &[f32], y: &mut f32, n: usize) {
    let (row, mut k, mut sum) = (&x[global_id(0) * n..], 0, 0.0);
    while k + 4 <= n {
        sum += row[k] + row[k + 1] + row[k + 2] + row[k + 3];
        k += 4;
    }
    while k < n {
        sum += row[k];
        k += 1;
    }
    *y = sum;
}

#[kernel]
fn reverse_rows(x: &mut [f32], n: usize) {
    let (mut left, mut right) = (global_id(0) * n, global_id(0) * n + n - 1);
    while left < right {
        x.swap(left, right);
        left += 1;
        right -= 1;
    }
}

#[kernel]
fn lookup(edges: &[f32], values: &[f32], x: &mut f32) {
    let (mut low, mut high) = (0, edges.len());
    while low < high {
        let middle = (low + high) / 2;
        if edges[middle] < *x { low = middle + 1 } else { high = middle }
    }
    let first_above = edges.iter().position(|&edge| edge > *x).unwrap_or(edges.len());
    *x = values[low] + values[first_above];
}

#[kernel]
fn nearest(centres: &[f32], labels: &[f32], x: &mut f32) {
    let (mut best, mut distance) = (0, f32::MAX);
    for (index, centre) in centres.iter().enumerate() {
        if (centre - *x).abs() < distance {
            (best, distance) = (index, (centre - *x).abs());
        }
    }
    *x = labels[best];
}

#[kernel]
fn merge(a: &[f32], b: &[f32], out: &mut [f32], n: usize) {
    let (base, mut i, mut j) = (global_id(0) * n, 0, 0);
    while i < n && j < n {
        if a[base + i] < b[base + j] {
            out[2 * base + i + j] = a[base + i];
            i += 1;
        } else {
            out[2 * base + i + j] = b[base + j];
            j += 1;
        }
    }
}

#[kernel]
fn tiled_loops(x: &[f32], y: &mut f32, tile: usize) {
    let mut sum = 0.0;
    for start in (0..x.len()).step_by(tile) {
        for k in start..x.len().min(start + tile) {
            sum += x[k];
        }
    }
    *y = sum;
}

#[kernel]
fn small_tables(x: &[f32], table: &[f32], y: &mut f32) {
    let (value, mut counts) = (x[global_id(0)], [0.0; 16]);
    counts[((value * 16.0) as u32).min(15) as usize] += 1.0;
    counts[(value.to_bits() >> 28) as usize] += 1.0;
    counts[value.to_bits() as usize % counts.len()] += 1.0;
    *y = counts[3] + table[usize::from((value * 255.0) as u8)] + table[value.to_bits() as usize % table.len()];
}

#[kernel]
fn ring_buffer(x: &[f32], y: &mut f32, taps: usize) {
    let (mut at, mut sum) = (global_id(0), 0.0);
    for _ in 0..taps {
        sum += x[at];
        at += 1;
        if at == x.len() {
            at = 0;
        }
    }
    *y = sum;
}

#[kernel]
fn until_equal(x: &[f32], y: &mut f32, n: u32) {
    let (mut k, mut sum) = (0, 0.0);
    loop {
        sum += x[k as usize];
        k += 1;
        if k == n {
            break;
        }
    }
    *y = sum;
}

#[kernel]
fn shrinking_slice(x: &[f32], y: &mut f32) {
    let (mut rest, mut sum) = (&x[global_id(0)..], 0.0);
    while let [first, second, tail @ ..] = rest {
        sum += first * second;
        rest = tail;
    }
    *y = sum;
}

super::cases! {
    guarded(x, y) on 64, [x: 50, y: 50], overwrites y;
    early_return(x, y, 10, 7) on [16, 8], [x: 70, y: 70], overwrites y;
    optional(x, y) on 20, [x: 20, y: 20], overwrites y;
    grid_stride(x, y) on 8, [x: 50, y: 50];
    blocks(x, sums) on 8, [x: 50, sums: 8], overwrites sums;
    halves(x, y) on 10, [x: 20, y: 20], overwrites y;
    channels(rgba, rgb) on 10, [rgba: 40, rgb: 30], overwrites rgb;
    unrolled_by_hand(x, y, 11) on 3, [x: 33, y: 3], overwrites y;
    reverse_rows(x, 7) on 3, [x: 21];
    lookup(edges, values, x) on 10, [edges: 9, values: 10, x: 10];
    nearest(centres, labels, x) on 10, [centres: 6, labels: 6, x: 10];
    merge(a, b, out, 5) on 3, [a: 15, b: 15, out: 30];
    tiled_loops(x, y, 8) on 3, [x: 50, y: 3], overwrites y;
    small_tables(x, table, y) on 10, [x: 10, table: 256, y: 10], overwrites y;
    ring_buffer(x, y, 5) on 10, [x: 10, y: 10], overwrites y;
    until_equal(x, y, 9) on 2, [x: 9, y: 2], overwrites y;
    shrinking_slice(x, y) on 4, [x: 9, y: 4], overwrites y;
}
