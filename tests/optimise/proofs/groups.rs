//! Work-groups that share local memory.

use oxcl::prelude::*;

#[kernel(group_size = 32)]
fn tree_sum(input: &[f32], sums: &mut [f32]) {
    let (mut shared, local) = (Local::<f32, 32>::new(), local_id(0));
    shared[local] = if global_id(0) < input.len() { input[global_id(0)] } else { 0.0 };
    barrier();
    let mut stride = group_size(0) / 2;
    while stride > 0 {
        if local < stride {
            shared[local] += shared[local + stride];
        }
        barrier();
        stride >>= 1;
    }
    if local == 0 {
        sums[group_id(0)] = shared[0];
    }
}

const TILE: usize = 4;

#[kernel(group_size = [4, 4])]
fn tiled_product(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    let (mut left, mut right) = (Local::<[f32; TILE], TILE>::new(), Local::<[f32; TILE], TILE>::new());
    let (x, y, column, row, mut sum) = (local_id(0), local_id(1), global_id(0), global_id(1), 0.0);
    for tile in 0..k.div_ceil(TILE) {
        left[y][x] = if row < m && tile * TILE + x < k { a[row * k + tile * TILE + x] } else { 0.0 };
        right[y][x] = if column < n && tile * TILE + y < k { b[(tile * TILE + y) * n + column] } else { 0.0 };
        barrier();
        for i in 0..TILE {
            sum += left[y][i] * right[i][x];
        }
        barrier();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

#[kernel(group_size = [4, 4])]
fn tiled_transpose(input: &[f32], output: &mut [f32], width: usize, height: usize) {
    let mut tile = Local::<f32, { TILE * (TILE + 1) }>::new();
    tile[local_id(1) * (TILE + 1) + local_id(0)] = input[global_id(1) * width + global_id(0)];
    barrier();
    let (x, y) = (group_id(1) * TILE + local_id(0), group_id(0) * TILE + local_id(1));
    output[y * height + x] = tile[local_id(0) * (TILE + 1) + local_id(1)];
}

#[kernel(group_size = [4, 4])]
fn tile_with_halo(input: &[f32], output: &mut [f32], width: i32, height: i32) {
    let mut tile = Local::<f32, 36>::new();
    for i in (local_id(1) * 4 + local_id(0)..36).step_by(16) {
        let x = ((group_id(0) * 4 + i % 6) as i32 - 1).clamp(0, width - 1);
        let y = ((group_id(1) * 4 + i / 6) as i32 - 1).clamp(0, height - 1);
        tile[i] = input[(y * width + x) as usize];
    }
    barrier();
    let centre = (local_id(1) + 1) * 6 + local_id(0) + 1;
    output[global_id(1) * width as usize + global_id(0)] = tile[centre - 7] + tile[centre + 7];
}

super::cases! {
    tree_sum(input, sums) on 96, [input: 90, sums: 3];
    tiled_product(a, b, c, 7, 10, 9) on [12, 8], [a: 63, b: 90, c: 70], overwrites c;
    tiled_transpose(input, output, 12, 8) on [12, 8], [input: 96, output: 96], overwrites output;
    tile_with_halo(input, output, 12, 8) on [12, 8], [input: 96, output: 96], overwrites output;
}
