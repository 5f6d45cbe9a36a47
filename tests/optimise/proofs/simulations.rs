//! Stencils, particles and pictures, in the manner of Rodinia and Parboil.

use oxcl::prelude::*;

#[kernel]
fn blur(input: &[f32], output: &mut [f32], width: usize, height: usize) {
    const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    let (x, y) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for dy in -2..=2 {
        for dx in -2..=2 {
            let row = (y as i32 + dy).clamp(0, height as i32 - 1) as usize;
            let column = (x as i32 + dx).clamp(0, width as i32 - 1) as usize;
            sum += WEIGHTS[(dy + 2) as usize] * WEIGHTS[(dx + 2) as usize] * input[row * width + column];
        }
    }
    output[y * width + x] = sum;
}

#[kernel]
fn jacobi(input: &[f32], output: &mut [f32], width: usize, height: usize) {
    let (x, y) = (global_id(0), global_id(1));
    let i = y * width + x;
    if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        output[i] = input[i];
        return;
    }
    output[i] = 0.25 * (input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
}

#[kernel]
fn flat_jacobi(input: &[f32], output: &mut f32, width: usize, height: usize) {
    let i = global_id(0);
    let (x, y) = (i % width, i / width);
    let inside = (1..width - 1).contains(&x) && (1..height - 1).contains(&y);
    *output = if inside { input[i - 1] + input[i + 1] + input[i - width] + input[i + width] } else { 0.0 };
}

#[device]
fn index_3d(nx: i32, ny: i32, i: i32, j: i32, k: i32) -> usize {
    (i + nx * (j + ny * k)) as usize
}

#[kernel]
fn stencil_3d(a: &[f32], next: &mut [f32], nx: i32, ny: i32, nz: i32) {
    let (i, j, k) = (global_id(0) as i32 + 1, global_id(1) as i32 + 1, global_id(2) as i32 + 1);
    if i < nx - 1 && j < ny - 1 && k < nz - 1 {
        let at = |di, dj, dk| a[index_3d(nx, ny, i + di, j + dj, k + dk)];
        let around = at(0, 0, 1) + at(0, 0, -1) + at(0, 1, 0) + at(0, -1, 0) + at(1, 0, 0) + at(-1, 0, 0);
        next[index_3d(nx, ny, i, j, k)] = around - 6.0 * at(0, 0, 0);
    }
}

#[kernel]
fn hotspot_3d(power: &[f32], before: &[f32], after: &mut [f32], nx: usize, ny: usize, nz: usize) {
    let (i, j, layer) = (global_id(0), global_id(1), nx * ny);
    let mut c = i + j * nx;
    let mut west = if i == 0 { c } else { c - 1 };
    let mut south = if j == ny - 1 { c } else { c + nx };
    for k in 0..nz {
        let top = if k + 1 < nz { before[c + layer] } else { before[c] };
        after[c] = before[west] + before[south] + top + power[c];
        c += layer;
        west += layer;
        south += layer;
    }
}

#[kernel]
fn pathfinder(wall: &[f32], source: &[f32], result: &mut [f32], row: usize) {
    let (x, columns) = (global_id(0), source.len());
    let window = &source[x.saturating_sub(1)..(x + 2).min(columns)];
    result[x] = wall[row * columns + x] + window.iter().copied().reduce(f32::min).unwrap();
}

#[kernel]
fn needleman_wunsch(scores: &mut [f32], reference: &[f32], n: usize, diagonal: usize) {
    let i = global_id(0) + 1;
    if i > diagonal || i >= n {
        return;
    }
    let j = diagonal + 1 - i;
    if j < n {
        let best = (scores[(i - 1) * n + j - 1] + reference[i * n + j]).max(scores[i * n + j - 1] - 1.0);
        scores[i * n + j] = best.max(scores[(i - 1) * n + j] - 1.0);
    }
}

#[kernel]
fn life(cells: &[f32], next: &mut [f32], width: i32, height: i32) {
    let (x, y) = (global_id(0) as i32, global_id(1) as i32);
    let mut alive = 0;
    for (dx, dy) in [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)] {
        let neighbour = (y + dy).rem_euclid(height) * width + (x + dx + width) % width;
        alive += u8::from(cells[neighbour as usize] > 0.5);
    }
    next[(y * width + x) as usize] = if alive == 3 { 1.0 } else { 0.0 };
}

#[kernel]
fn flat_gradient(input: &[f32], output: &mut f32, width: usize) {
    let i = global_id(0);
    let right = if i % width + 1 < width { input[i + 1] } else { input[i] };
    *output = right - if !i.is_multiple_of(width) { input[i - 1] } else { input[i] };
}

#[kernel]
fn mri_q(samples: &[f32], x: &[f32], real: &mut [f32], imaginary: &mut [f32]) {
    let (i, mut sums) = (global_id(0), [0.0; 2]);
    for sample in samples.chunks_exact(4) {
        let angle = sample[0] * x[3 * i] + sample[1] * x[3 * i + 1] + sample[2] * x[3 * i + 2];
        sums[0] += sample[3] * angle;
        sums[1] -= sample[3] * angle;
    }
    [real[i], imaginary[i]] = sums;
}

#[kernel]
fn block_matching(frame: &[f32], reference: &[f32], sad: &mut [f32], width: usize, height: usize, range: i32) {
    let (block, position) = (global_id(1), global_id(0) as i32);
    let (left, top, side) = (block % (width / 4) * 4, block / (width / 4) * 4, 2 * range + 1);
    let (dx, dy) = (position % side - range, position / side - range);
    let mut sum = 0.0;
    for y in top..top + 4 {
        for x in left..left + 4 {
            let moved_x = (x as i32 + dx).max(0).min(width as i32 - 1) as usize;
            let moved_y = (y as i32 + dy).max(0).min(height as i32 - 1) as usize;
            sum += (frame[y * width + x] - reference[moved_y * width + moved_x]).abs();
        }
    }
    sad[block * (side * side) as usize + position as usize] = sum;
}

#[device]
fn mirror(i: i32, n: i32) -> usize {
    (if i < 0 {
        -i
    } else if i >= n {
        2 * n - 2 - i
    } else {
        i
    }) as usize
}

#[kernel]
fn mirrored_filter(signal: &[f32], taps: &[f32], output: &mut [f32]) {
    let (i, radius) = (global_id(0) as i32, taps.len() as i32 / 2);
    let term = |k: i32| taps[(k + radius) as usize] * signal[mirror(i + k, signal.len() as i32)];
    output[i as usize] = (-radius..=radius).map(term).sum();
}

#[kernel]
fn median(input: &[f32], output: &mut [f32], width: usize) {
    let (x, y, mut window, mut count) = (global_id(0) + 1, global_id(1) + 1, [0.0; 9], 0);
    for row in y - 1..=y + 1 {
        for column in x - 1..=x + 1 {
            window[count] = input[row * width + column];
            count += 1;
        }
    }
    for i in 1..window.len() {
        let mut j = i;
        while j > 0 && window[j - 1] > window[j] {
            window.swap(j - 1, j);
            j -= 1;
        }
    }
    output[(y - 1) * (width - 2) + x - 1] = window[count / 2];
}

#[kernel]
fn bitonic_step(keys: &mut [f32], stage: u32, pass: u32) {
    let (i, distance) = (global_id(0), 1 << (stage - pass));
    let left = i % distance + i / distance * 2 * distance;
    if (keys[left] > keys[left + distance]) == ((i >> stage) & 1 == 0) {
        keys.swap(left, left + distance);
    }
}

#[kernel]
fn stream(cells: &[f32], next: &mut [f32], width: usize, height: usize) {
    const WAYS: [[usize; 2]; 5] = [[1, 1], [0, 1], [2, 1], [1, 0], [1, 2]];
    let (x, y) = (global_id(0), global_id(1));
    let columns = [(x + 1) % width, x, (x + width - 1) % width];
    let rows = [(y + 1) % height, y, (y + height - 1) % height];
    for k in 0..5 {
        next[(y * width + x) * 5 + k] = cells[(rows[WAYS[k][1]] * width + columns[WAYS[k][0]]) * 5 + k];
    }
}

super::cases! {
    stream(cells, next, 9, 7) on [9, 7], [cells: 315, next: 315], overwrites next;
    blur(input, output, 30, 20) on [30, 20], [input: 600, output: 600], overwrites output;
    jacobi(input, output, 30, 20) on [30, 20], [input: 600, output: 600], overwrites output;
    flat_jacobi(input, output, 30, 20) on 600, [input: 600, output: 600], overwrites output;
    stencil_3d(a, next, 7, 6, 5) on [8, 8, 8], [a: 210, next: 210];
    hotspot_3d(power, before, after, 5, 4, 3) on [5, 4], [power: 60, before: 60, after: 60], overwrites after;
    pathfinder(wall, source, result, 3) on 20, [wall: 80, source: 20, result: 20], overwrites result;
    needleman_wunsch(scores, reference, 10, 12) on 10, [scores: 100, reference: 100];
    life(cells, next, 9, 7) on [9, 7], [cells: 63, next: 63], overwrites next;
    flat_gradient(input, output, 30) on 600, [input: 600, output: 600], overwrites output;
    mri_q(samples, x, real, imaginary) on 10, [samples: 41, x: 30, real: 10, imaginary: 10], overwrites real, imaginary;
    block_matching(frame, reference, sad, 12, 8, 1) on [9, 6], [frame: 96, reference: 96, sad: 54], overwrites sad;
    mirrored_filter(signal, taps, output) on 20, [signal: 20, taps: 7, output: 20], overwrites output;
    median(input, output, 10) on [8, 5], [input: 70, output: 40], overwrites output;
    bitonic_step(keys, 3, 1) on 16, [keys: 32];
}
