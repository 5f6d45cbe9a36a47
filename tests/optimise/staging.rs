//! The steps that stage shared loads and gather atomics, forced on a driver. The sizes are small enough for Oclgrind.

use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

use oxcl::__private::tuning::{Force, Gather, Schedule, Shape, Stage, StageFlat, StageNest, Step, Tile, Widen, force};
use oxcl::prelude::*;
use oxcl::{AtomicF32, Grid, Launch};

const SQUARE: Shape = Shape { lanes: [4, 2, 1], tile: [4, 2, 1], slab: 4, unroll: 2 };

fn staged(shape: Shape, step: impl Into<Step>) -> Schedule {
    Schedule::plain([shape.threads(), 1]).with(step).with(Widen)
}

fn gathered() -> Schedule {
    Schedule::plain([8, 1]).tiled(Tile { adjacent: 4, ..Tile::ONE }).with(Widen).with(Gather {
        groups: 3,
        bins: 16,
        copies: 2,
    })
}

/// Runs a launch on the host and under a schedule, whose group step must apply. Both must leave the same output, or
/// fail alike, in which case it gives the message. PoCL is refused loops under guards, so Oclgrind and GPUs test those.
fn compare<T: Clone + PartialEq + Debug>(
    schedule: Schedule,
    grid: impl Into<Grid> + Copy,
    output: T,
    run: impl Fn(&mut T, &dyn Fn(Launch<'_>) -> Result<(), String>) -> Result<(), String>,
) -> Option<String> {
    let device = crate::common::opencl()?;
    let (mut expected, mut found) = (output.clone(), output);
    let on_host = run(&mut expected, &|launch| launch.run(&Device::host(), grid).map_err(|error| error.to_string()));
    let on_device = force(Force::Exactly(schedule), || {
        run(&mut found, &|launch| {
            let told = launch.explain(&device, grid).unwrap();
            let is_excused = told.not_applied.iter().any(|why| why.contains("PoCL miscompiles"));
            assert!(!told.applied.is_empty() || is_excused, "{told}");
            launch.run(&device, grid).map_err(|error| error.to_string())
        })
    });
    assert_eq!(on_device.map(|()| found), on_host.clone().map(|()| expected), "{schedule}");
    on_host.err()
}

fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7919 % 1009) as f32 / 97.0 - 4.0).collect()
}

#[kernel]
fn accumulate(a: &[f32], b: &[f32], c: &mut [f32], inner: usize) {
    let (x, y, width) = (global_id(0), global_id(1), global_size(0));
    for (left, right) in a[y * inner..][..inner].iter().zip(b[x..].iter().step_by(width)) {
        c[y * width + x] += left * right;
    }
}

#[test]
fn a_product_is_right_either_side_of_a_block_and_of_a_slab() {
    for (grid @ [width, height], inners) in [([32, 12], &[4, 8][..]), ([19, 9], &[0, 1, 3, 5, 11]), ([1, 7], &[5])] {
        for &inner in inners {
            let (a, b) = (floats(height * inner + 1), floats((inner + 1) * width));
            compare(staged(SQUARE, Stage(SQUARE)), grid, floats(width * height), |c, run| {
                run(accumulate(&a, &b, c, inner))
            });
        }
    }
}

#[kernel]
fn flat_product(a: &[f32], b: &[f32], c: &mut f32, inner: usize, columns: usize) {
    let (row, column) = (global_id(0) / columns, global_id(0) % columns);
    if column <= 2 * row {
        *c = (0..inner).rev().map(|k| a[row * inner + k] * b[k * columns + column]).sum();
    }
}

#[test]
fn a_flat_grid_is_staged_under_a_guard_and_names_its_own_work_item() {
    let (shape, a, b) = (Shape { tile: [1, 2, 1], ..SQUARE }, floats(11 * 5), floats(5 * 7));
    for (work_items, panics) in [(7 * 10 + 3, false), (7 * 11 + 1, true)] {
        let message = compare(staged(shape, StageFlat(shape)), work_items, floats(work_items), |c, run| {
            run(flat_product(&a, &b, c, 5, 7))
        });
        assert!(message.is_none_or(|message| panics && message.contains("[77, 0, 0]: index out of bounds")));
    }
}

#[kernel]
fn convolve(input: &[f32], weights: &[f32], output: &mut f32, channels: usize, filters: usize) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let (image, filter, mut sum) = (global_id(2) / filters, global_id(2) % filters, 0.0);
    for channel in 0..channels {
        for tap in 0..3 {
            if x + tap >= 1 && x + tap <= width {
                let pixel = input[((image * channels + channel) * height + y) * width + x + tap - 1];
                sum += pixel * weights[(filter * channels + channel) * 3 + tap];
            }
        }
    }
    *output = sum;
}

#[test]
fn guarded_loads_are_staged_across_three_axes() {
    let shape = Shape { lanes: [2, 2, 2], tile: [2, 1, 2], slab: 2, unroll: 1 };
    let (input, weights) = (floats(2 * 5 * 3 * 7), floats(4 * 5 * 3));
    compare(staged(shape, Stage(shape)), [7, 3, 8], floats(7 * 3 * 8), |output, run| {
        run(convolve(&input, &weights, output, 5, 4))
    });
}

#[kernel]
fn blend(queries: &[[f32; 40]], keys: &[[f32; 40]], output: &mut [f32; 40]) {
    let mut mixed = [0.0; 40];
    for key in keys {
        let score: f32 = queries[global_id(0)].iter().zip(key).map(|(a, b)| a * b).sum();
        mixed.iter_mut().zip(key).for_each(|(mixed, key)| *mixed = *mixed * 0.5 + score * key);
    }
    *output = mixed;
}

#[test]
fn a_row_is_kept_beside_staged_rows() {
    let shape = Shape { lanes: [8, 1, 1], tile: [1; 3], slab: 2, unroll: 1 };
    let numbers = floats(40 * 11);
    let (rows, _) = numbers.as_chunks::<40>();
    compare(staged(shape, Stage(shape)), 11, rows.to_vec(), |output, run| run(blend(rows, &rows[3..8], output)));
}

#[kernel]
fn triangle(data: &[f32], output: &mut [f32], samples: usize, limit: f32) {
    let (a, features) = (global_id(0), global_size(0));
    for b in a..features {
        let sum: f32 = (0..samples).map(|sample| data[sample * features + a] * data[sample * features + b]).sum();
        assert!(sum < limit, "too large at {b}");
        output[a * features + b] = sum;
        output[b * features + a] = sum;
    }
}

#[test]
fn a_triangular_nest_keeps_its_results_and_its_panic() {
    let shape = Shape { lanes: [2, 4, 1], tile: [2, 2, 1], ..SQUARE };
    let mut data = floats(19 * 9);
    data[19 * 5 + 13] = 1000.0;
    for (samples, limit, panics) in [(0, 1e9, false), (3, 1e9, false), (9, 1e9, false), (9, 1e5, true)] {
        let schedule = staged(shape, StageNest(shape));
        let message =
            compare(schedule, 19, floats(19 * 19), |output, run| run(triangle(&data, output, samples, limit)));
        assert!(message.is_none_or(|message| panics && message.ends_with("[13, 0, 0]: too large at 13")));
    }
}

#[kernel]
fn windows(points: &[Float3], counts: &mut [usize], starts: &[usize], inner: usize) {
    let (i, mut total) = (global_id(0), 0.0_f32);
    for j in starts[i]..starts[i].wrapping_add(counts[i].wrapping_sub(1)) {
        let dot = |k: usize| points[i * inner + k].dot(points[(j & 7) * inner + k]);
        total = total * 0.5 + (0..inner).map(dot).sum::<f32>();
    }
    counts[i] = total.to_bits() as usize;
}

#[test]
fn a_nest_over_vectors_skips_the_gaps_between_ranges_and_those_of_ghosts() {
    let shape = Shape { lanes: [2, 4, 1], tile: [2, 1, 1], ..SQUARE };
    let points = Vec::from_iter(floats(8 * 5 * 3).chunks(3).map(|point| Float3::new(point[0], point[1], point[2])));
    let starts = [0, 1 << 60, usize::MAX, 3, usize::MAX - 2, 0, 1 << 40];
    compare(staged(shape, StageNest(shape)), 7, vec![3, 7, 1, 10, 3, 1, 2], |counts, run| {
        run(windows(&points, counts, &starts, 5))
    });
}

#[kernel]
fn look_up(starts: &[u32], table: &[u32], sum: &mut u32, count: usize) {
    let start = starts[global_id(0)] as usize;
    *sum = (0..count).map(|k| table[start + k] ^ table[k]).fold(0, u32::wrapping_add);
}

#[test]
fn a_check_in_a_staged_loop_names_its_own_work_item() {
    let (shape, table) = (Shape { lanes: [4, 1, 1], tile: [2, 1, 1], ..SQUARE }, Vec::from_iter(0..20));
    for start in [11, 15] {
        let starts = [1, 2, 3, 4, 5, 6, 7, start, 0, 1, 2];
        let message =
            compare(staged(shape, Stage(shape)), 11, vec![0; 11], |sums, run| run(look_up(&starts, &table, sums, 9)));
        assert!(message.is_none_or(|message| {
            message.contains("[7, 0, 0]: index out of bounds: the len is 20 but the index is 20")
        }));
    }
}

#[kernel]
fn survey(words: &[u32], bins: &[AtomicU32], range: &[AtomicI32], total: &[AtomicF32]) {
    let word = words[global_id(0)];
    bins[word as usize].fetch_add(1, Relaxed);
    range[0].fetch_min(5 - word as i32, Relaxed);
    range[1].fetch_max(word as i32, Relaxed);
    total[0].fetch_sub(word as f32, Relaxed);
}

#[test]
fn gathered_atomics_keep_their_totals_and_their_panic() {
    let mut words: Vec<u32> = (0..400).map(|index| index * 7 % 13).collect();
    words[333] = 13;
    for n in [1, 31, 331, 400] {
        let message = compare(gathered(), n, (vec![1; 13], vec![0; 2], vec![0.5]), |(bins, range, total), run| {
            run(survey(&words, bins, range, total))
        });
        assert!(message.is_none_or(|message| message.contains("[333, 0, 0]: index out of bounds")));
    }
}
