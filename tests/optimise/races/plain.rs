//! Kernels without barriers, each with numbers on both sides of a race.
#![allow(clippy::needless_range_loop, reason = "the indices are the subject")]

use oxcl::prelude::*;

use super::{race, verdicts};

const OPPOSITE: [usize; 5] = [0, 3, 4, 1, 2];

verdicts! {
    fn one_element_each(y, stride, offset) {
        y[global_id(0) * stride] += y[global_id(0) * stride + offset];
    }
    [proved 1_000_003, 1, 0; refused 2, 0, 0; proved 1, 0, 0; proved 1000, 3, 2; refused 1000, 3, 3;
     proved 1000, 1, 1000; refused 1000, 1, 999]

    fn rows_by_index(y, width, pitch) {
        for column in 1..width {
            y[global_id(0) * pitch + column] += y[global_id(0) * pitch + column - 1];
        }
    }
    [proved 1000, 777, 777; proved 1000, 777, 800; refused 1000, 778, 777]

    fn columns(y, width, height) {
        for row in (1..height).rev() {
            y[(row - 1) * width + global_id(0)] += y[row * width + global_id(0)];
        }
    }
    [proved 777, 777, 1000; refused 778, 777, 1000]

    fn rows_by_subslice(y, width, pitch) {
        let row = &mut y[global_id(0) * pitch..][..width];
        let total: u32 = row.iter().sum();
        row.iter_mut().rev().skip(1).step_by(2).for_each(|element| *element = total);
        row.swap(0, total as usize);
        row.reverse();
    }
    [proved 1000, 777, 777; refused 1000, 778, 777]

    fn rows_by_chunk(y, width, more) {
        if let Some(row) = y.chunks_mut(width).nth(global_id(0) / more) {
            for (pair, k) in row.chunks_exact_mut(2).zip(0..) {
                pair[0] = pair[1] + k;
            }
        }
    }
    [proved 1000, 777, 1; proved 10_000, 777, 1; refused 1000, 777, 2]

    fn a_ragged_last_chunk(y, len, size) {
        let start = global_id(0) * len.div_ceil(global_size(0));
        for k in start..(start + size).min(len) {
            y[k] += 1;
        }
    }
    [proved 100, 9950, 100; refused 100, 9950, 101]

    fn balanced_shares(y, len, overlap) {
        let (i, count) = (global_id(0), global_size(0));
        y[i * len / count..(i + 1) * len / count + overlap].fill(1);
    }
    [proved 97, 10_007, 0; refused 97, 10_007, 1]

    fn guarded_grid(y, width, pitch) {
        let (column, row) = (global_id(0), global_id(1));
        if column >= width || row >= 1000 {
            return;
        }
        y[row * pitch + column] = 1;
    }
    [proved [1024, 1024], 1001, 1001; refused [1024, 1024], 1002, 1001; refused [8, 8, 2], 8, 8]

    fn three_axes(y, pitch, plane) {
        y[global_id(2) * plane + global_id(1) * pitch + global_id(0)] += 1;
    }
    [proved [101, 53, 70], 101, 5353; proved [101, 53, 70], 107, 5665; refused [101, 53, 70], 107, 5664]

    fn tiles(y, width, side) {
        for dy in 0..side {
            for dx in 0..side {
                let (column, row) = (global_id(0) * 7 + dx, global_id(1) * 7 + dy);
                if column < width {
                    y[row * width + column] += 1;
                }
            }
        }
    }
    [proved [143, 100], 999, 7; refused [143, 100], 999, 8]

    fn tiles_from_a_flat_id(y, width, across) {
        let (left, top) = (global_id(0) % across * 16, global_id(0) / across * 16);
        for row in top..top + 16 {
            y[row * width..][left..left + 16].fill(1);
        }
    }
    [proved 3000, 1000, 62; refused 3000, 1000, 63]

    fn transposed(y, width, height) {
        let i = global_id(0);
        y[i % width * height + i / width] = 1;
    }
    [proved 1009 * 997, 1009, 997; refused 1009 * 997 + 1, 1009, 997]

    fn transposed_in_place(y, side, diagonal) {
        let (column, row) = (global_id(0), global_id(1));
        if column + 1 < row + diagonal {
            y.swap(row * side + column, column * side + row);
        }
    }
    [proved [999, 999], 999, 1; proved [999, 999], 999, 2; refused [999, 999], 999, 3]

    fn red_black_by_parity(y, width, modulus) {
        let (column, row) = (global_id(0), global_id(1));
        if column > 0 && row > 0 && column < width - 1 && (column + row) % modulus == 1 {
            let at = row * width + column;
            y[at] = y[at - 1] + y[at + 1] + y[at - width] + y[at + width];
        }
    }
    [proved [1000, 1000], 1000, 2; proved [999, 999], 999, 2; proved [999, 999], 999, 3]

    fn red_black_with_diagonals(y, width, colour) {
        let (column, row) = (global_id(0) + 1, global_id(1) + 1);
        if (column ^ row) & 1 == colour {
            y[row * width + column] = y[row * width + column + 1] + y[(row + colour) * width + column - 1];
        }
    }
    [proved [998, 998], 1000, 0; refused [998, 998], 1000, 1]

    fn red_black_on_a_torus(y, side, colour) {
        let row = global_id(1);
        let column = 2 * global_id(0) + (row + colour) % 2;
        let (left, below) = ((column + side - 1) % side, if row + 1 == side { 0 } else { row + 1 });
        if column < side {
            y[row * side + column] ^= y[row * side + left] + y[below * side + column];
        }
    }
    [proved [500, 1000], 1000, 0; proved [500, 1000], 1000, 1; refused [500, 999], 999, 0]

    fn red_black_in_three_dimensions(y, side, colour) {
        let (i, n) = (global_id(0) as i32, side as i32);
        let (a, b, c) = (i % n, i / n % n, i / (n * n));
        if (a + b + c) % 2 == colour as i32 {
            for (da, db, dc) in [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)] {
                let (a, b, c) = ((a + da).rem_euclid(n), (b + db).clamp(0, n - 1), (c + dc).clamp(0, n - 1));
                y[i as usize] += y[((c * n + b) * n + a) as usize];
            }
        }
    }
    [proved 1_000_000, 100, 1; refused 99 * 99 * 99, 99, 1]

    fn odd_even_sort(y, len, phase) {
        let at = 2 * global_id(0) + phase;
        if at + 1 < len && y[at] > y[at + 1] {
            y.swap(at, at + 1);
        }
    }
    [proved 500, 1000, 0; proved 500, 1000, 1]

    fn bitonic_step(y, distance, guarded) {
        let (i, partner) = (global_id(0), global_id(0) ^ distance);
        if (partner > i || guarded == 0) && (y[i] > y[partner]) == (i & (2 * distance) == 0) {
            y.swap(i, partner);
        }
    }
    [proved 1 << 20, 64, 1; proved 1 << 20, 1023, 1; refused 1 << 20, 64, 0]

    fn butterflies(y, stage, bits) {
        let (i, half) = (global_id(0), 1 << stage);
        let low = (i >> stage << bits) | (i & (half - 1));
        (y[low], y[low | half]) = (y[low] + y[low | half], y[low] - y[low | half]);
    }
    [proved 1 << 19, 7, 8; refused 1 << 19, 7, 7]

    fn bit_reversal(y, bits, _) {
        let (i, reversed) = (global_id(0), global_id(0).reverse_bits() >> (64 - bits));
        if i < reversed {
            y.swap(i, reversed);
        }
    }
    [proved 1 << 10, 10, 0]

    fn elimination(y, side, pivot) {
        let (column, row) = (global_id(0), global_id(1));
        if row > 7 && column > pivot {
            y[row * side + column] -= y[row * side + 7] * y[7 * side + column];
        }
    }
    [proved [500, 500], 500, 7; refused [500, 500], 500, 6]

    fn wavefront(y, width, diagonal) {
        let row = global_id(0) + 1;
        if let Some(column) = diagonal.checked_sub(row).filter(|column| (1..width).contains(column)) {
            y[row * width + column] = y[(row - 1) * width + column].max(y[row * width + column - 1]);
        }
    }
    [proved 999, 1000, 1200]

    fn grid_stride_loop(y, len, step) {
        let mut i = global_id(0);
        while i < len {
            y[i] += 1;
            i += step;
        }
    }
    [proved 1000, 1_000_000, 1000; refused 1000, 1_000_000, 999]

    fn a_loop_that_tests_at_its_end(y, width, count) {
        let (mut at, mut left) = (global_id(0) * width, count);
        loop {
            y[at] = 1;
            (at, left) = (at + 1, left - 1);
            if left == 0 {
                break;
            }
        }
    }
    [proved 1000, 100, 100; refused 1000, 100, 101]

    fn a_loop_that_tests_for_equality(y, width, count) {
        let (mut at, end) = (global_id(0) * width, global_id(0) * width + count);
        while at != end {
            y[at] = 1;
            at += 1;
        }
    }
    [proved 1000, 100, 100; refused 1000, 100, 101]

    fn compaction_and_argmax(y, width, count) {
        let (start, mut kept, mut best) = (global_id(0) * width, 0, 0);
        for k in 0..count {
            if y[start + k % width] > y[start + best] {
                best = k;
                y[start + kept] = 1;
                kept += 1;
            }
        }
        y[start + best] = 0;
    }
    [proved 1000, 100, 100; refused 1000, 100, 101]

    fn insertion_sort(y, width, floor) {
        let start = global_id(0) * width;
        for next in 1..width {
            let mut k = start + next;
            while k + floor > start && y[k - 1] > y[k] {
                y.swap(k - 1, k);
                k -= 1;
            }
        }
    }
    [proved 1000, 100, 0; refused 1000, 100, 1]

    fn packed_triangle(y, extra, _) {
        let row = global_id(0);
        for column in 0..row + extra {
            y[row * (row + 1) / 2 + column] = 1;
        }
    }
    [proved 2000, 1, 0; refused 2000, 2, 0]

    fn through_a_table(y, stride, _) {
        let cell = global_id(0) * stride;
        for (k, opposite) in OPPOSITE.into_iter().enumerate() {
            y[cell + opposite] = y[cell + k];
        }
    }
    [proved 1000, 5, 0; refused 1000, 4, 0]

    fn narrowed_and_wrapped(y, factor, _) {
        y[(global_id(0) as u16).wrapping_mul(factor as u16) as usize] = 1;
    }
    [proved 65_536, 40_503, 0; refused 65_537, 40_503, 0; refused 65_536, 40_502, 0; proved 32_768, 40_502, 0]

    fn wrapped_at_64_bits(y, factor, _) {
        y[global_id(0).wrapping_mul(factor) >> 44] = 1;
    }
    [proved 4, 1 << 62, 0; refused 5, 1 << 62, 0]

    fn behind_an_assertion(y, width, _) {
        assert!(global_id(0) < width);
        y[global_id(1) * width + global_id(0)] = 1;
    }
    [proved [1000, 1000], 999, 0]

    fn by_one_work_item(y, writers, _) {
        y[global_id(0) + 1] = 2;
        if global_id(0) < writers {
            y[0] = 1;
        }
    }
    [proved 1000, 1, 0; refused 1000, 2, 0]

    fn with_vectors(y, width, _) {
        let at = Int2::new(global_id(0) as i32, global_id(1) as i32) * 2 + Int2::new(1, 0);
        y[at.y as usize * width + at.x as usize] = 1;
    }
    [proved [100, 100], 100, 0; refused [100, 100], 99, 0]
}

#[device]
#[derive(Clone, Copy, Default)]
struct Particle {
    position: [f32; 3],
    kind: u8,
    speed: Float4,
}

#[test]
fn fields_are_told_apart() {
    #[kernel]
    fn attract(particles: &mut [Particle], axis: usize, read: usize) {
        for other in 0..particles.len() {
            let pull = particles[other].position[read] * f32::from(particles[other].kind);
            particles[global_id(0)].speed.x += pull;
            particles[global_id(0)].position[axis] += pull;
        }
    }
    let mut particles = vec![Particle::default(); 1000];
    assert_eq!(race(attract(&mut particles, 0, 1), ..), None);
    assert!(race(attract(&mut particles, 1, 1), ..).is_some());
}

#[test]
fn data_may_choose_among_a_work_items_own_elements_and_no_others() {
    #[kernel]
    fn rotate_rows(shifts: &[u32], y: &mut [u32], width: usize) {
        let (column, row) = (global_id(0), global_id(1));
        y[row * width + (column + shifts[row] as usize) % width] = 1;
    }
    #[kernel]
    fn scatter(places: &[u32], y: &mut [u32], width: usize) {
        y[global_id(0) * width + places[global_id(0)] as usize % 100] += 1;
    }
    let (data, mut y) = (vec![0; 100], vec![0; 10_000]);
    assert_eq!(race(rotate_rows(&data, &mut y, 100), [100, 100]), None);
    assert_eq!(race(scatter(&data, &mut y, 100), 100), None);
    assert!(race(scatter(&data, &mut y, 99), 100).unwrap().contains("an index depends on more than"));
}

#[test]
fn the_fields_of_a_large_argument_are_numbers_of_the_launch() {
    #[device]
    #[derive(Clone, Copy)]
    struct Settings {
        weights: [f32; 25],
        limit: Option<u32>,
        width: u32,
    }
    #[kernel]
    fn fill(settings: &Settings, y: &mut [f32]) {
        let weight = settings.weights[settings.limit.unwrap_or(0) as usize];
        y[global_id(1) * settings.width as usize + global_id(0)] = weight;
    }
    let mut y = vec![0.0; 10_000];
    let settings = |width| Settings { weights: [0.0; 25], limit: None, width };
    assert_eq!(race(fill(&settings(100), &mut y), [100, 100]), None);
    assert!(race(fill(&settings(99), &mut y), [100, 100]).is_some());
}
