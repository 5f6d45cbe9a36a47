//! The product of two matrices, on any device with local memory.
//!
//! A group computes a block of the result. It goes along the inner dimension a *slab* at a time, which it keeps in its
//! own memory while it fetches the next. Each work-item holds several squares of sums in registers, spread over the block
//! so that adjacent work-items read adjacent runs of the slab.

use std::array::from_fn;

use crate::algo::matrix::product::Sizes;
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{BufferSlice, Event, Result};

/// The side of a square, and the number of adjacent elements that are moved at once.
const RUN: usize = 4;
/// The work-items of a group, down and across.
const DOWN: usize = 8;
const ACROSS: usize = 16;
const GROUP: usize = DOWN * ACROSS;
/// The sums of a work-item along a row, and down a column of the usual block.
const SUMS: usize = 2 * RUN;
const HEIGHT: usize = DOWN * SUMS;
const WIDTH: usize = ACROSS * SUMS;
/// How deep a slab of `f32` is. One of `f64` has as many bytes.
const SLAB_DEPTH: usize = 16;
const LOCAL_BYTES: usize = 2 * SLAB_DEPTH * (HEIGHT + RUN + WIDTH) * size_of::<f32>();

/// Blocks pay if they are mostly full and there are enough to go round. The host has no memory that is faster.
pub fn pays(device: &Device, sizes @ Sizes { rows, inner, columns, .. }: Sizes) -> bool {
    let info = device.info();
    let fits = LOCAL_BYTES as u64 <= info.local_memory && GROUP <= info.max_group_size;
    let is_enough = 4 * block_count(sizes, HEIGHT) >= info.compute_units;
    fits && is_enough && rows >= HEIGHT / 2 && columns >= WIDTH / 2 && inner > 0 && device.kind() != DeviceKind::Host
}

fn block_count(sizes: Sizes, height: usize) -> usize {
    sizes.count * sizes.columns.div_ceil(WIDTH) * sizes.rows.div_ceil(height)
}

/// Blocks of twice the height read less for each product, and take nearly all of the 255 registers that NVIDIA's GPUs allow.
/// They pay if most compute units get the two that they can hold, and the busiest has hardly more rows than otherwise.
fn tall_blocks_pay(device: &Device, sizes: Sizes) -> bool {
    let (units, tall) = (device.info().compute_units.max(1), 2 * HEIGHT);
    let most_rows = |height: usize| block_count(sizes, height).div_ceil(units) * height;
    device.info().is_nvidia()
        && 2 * block_count(sizes, tall) >= 3 * units
        && 16 * most_rows(tall) <= 17 * most_rows(HEIGHT)
}

pub fn multiply<T: Float>([a, b]: [BufferSlice<'_, T>; 2], sizes: Sizes, out: &mut Buffer<T>) -> Result<Event> {
    macro_rules! blocks {
        ($sums_down:expr, $depth:expr, $unrolled:expr) => {{
            const HEIGHT: usize = DOWN * $sums_down;
            const RUNS: [usize; 2] = [HEIGHT * $depth / RUN / GROUP, WIDTH * $depth / RUN / GROUP];
            const PITCH: usize = HEIGHT + RUN;
            let kernel = multiply_blocks::<T, { $sums_down }, PITCH, { $depth }, { RUNS[0] }, { RUNS[1] }, $unrolled>;
            let grid = [sizes.columns.div_ceil(WIDTH) * GROUP, sizes.rows.div_ceil(HEIGHT), sizes.count];
            kernel(&a, &b, sizes, out).enqueue(a.device(), grid)
        }};
    }
    if const { size_of::<T>() > 4 } {
        blocks!(SUMS, SLAB_DEPTH / 2, 4)
    } else if tall_blocks_pay(a.device(), sizes) {
        blocks!(2 * SUMS, SLAB_DEPTH, 4)
    } else {
        blocks!(SUMS, SLAB_DEPTH, 8)
    }
}

/// A part of a matrix, which may reach beyond its edges.
#[device]
#[derive(Clone, Copy)]
struct Window {
    /// Where the matrix starts in its buffer, and its shape.
    first: usize,
    shape: [usize; 2],
    corner: [usize; 2],
    size: [usize; 2],
}

#[device]
impl Window {
    #[inline]
    fn is_inside(self) -> bool {
        self.corner[0] + self.size[0] <= self.shape[0] && self.corner[1] + self.size[1] <= self.shape[1]
    }

    /// Where in the window one of the runs that this work-item fetches starts.
    #[inline]
    fn run_start(self, run: usize) -> (usize, usize) {
        let (across, id) = (self.size[1] / RUN, local_id(0));
        (id / across + run * (GROUP / across), id % across * RUN)
    }

    /// This work-item's share of the window, with `outside` beyond the edges.
    fn fetch<T: Copy, const RUNS: usize>(self, matrix: &[T], outside: T) -> [[T; RUN]; RUNS] {
        let ([rows, columns], [top, left]) = (self.shape, self.corner);
        let place = |run: usize, offset: usize| {
            let (row, column) = self.run_start(run);
            (top + row, left + column + offset)
        };
        let get = |(row, column): (usize, usize)| matrix[self.first + row * columns + column];
        if self.is_inside() {
            return from_fn(|run| from_fn(|offset| get(place(run, offset))));
        }
        from_fn(|run| {
            from_fn(|offset| {
                let (row, column) = place(run, offset);
                if row < rows && column < columns { get((row, column)) } else { outside }
            })
        })
    }
}

/// This work-item's row and column in its group.
///
/// In each 32, neighbours share a column and the next but one a row. NVIDIA's GPUs then serve a run to each of them in two
/// cycles rather than four.
#[device]
#[inline]
fn place_in_group() -> (usize, usize) {
    let (warp, lane) = (local_id(0) / 32, local_id(0) % 32);
    (warp % (DOWN / 4) * 4 + lane / 16 * 2 + lane % 2, warp / (DOWN / 4) * 8 + lane / 2 % 8)
}

/// Rows go back and forth, so that each product shares a factor with the one before.
#[device]
fn add_products<T: Float, const ROWS: usize>(sums: &mut [[T; SUMS]; ROWS], (lefts, rights): ([T; ROWS], [T; SUMS])) {
    for down in 0..ROWS {
        for at in 0..SUMS {
            let across = if down % 2 == 0 { at } else { SUMS - 1 - at };
            sums[down][across] = sums[down][across].plus_product(lefts[down], rights[across]);
        }
    }
}

/// A work-item has `ROWS` rows of sums. The left slab is stored transposed, in rows of `PITCH`: the block's height, padded
/// so that those stores fall in different banks. `UNROLLED` steps are written out.
#[kernel(group_size = GROUP)]
fn multiply_blocks<
    T: Float,
    const ROWS: usize,
    const PITCH: usize,
    const DEPTH: usize,
    const LEFT_RUNS: usize,
    const RIGHT_RUNS: usize,
    const UNROLLED: usize,
>(
    a: &[T],
    b: &[T],
    Sizes { rows, inner, columns, steps: [a_step, b_step], .. }: Sizes,
    out: &mut [T],
) {
    let (height, batch, (y, x)) = (DOWN * ROWS, group_id(2), place_in_group());
    let (top, left) = (group_id(1) * height, group_id(0) * WIDTH);
    let row_in_block = |at: usize| (at / RUN * DOWN + y) * RUN + at % RUN;
    let column_in_block = |at: usize| (at / RUN * ACROSS + x) * RUN + at % RUN;

    let left_window =
        |k: usize| Window { first: batch * a_step, shape: [rows, inner], corner: [top, k], size: [height, DEPTH] };
    let right_window =
        |k: usize| Window { first: batch * b_step, shape: [inner, columns], corner: [k, left], size: [DEPTH, WIDTH] };
    // Adding -0.0, the product of these two, changes no sum.
    let fetch = |slab: usize| -> ([[T; RUN]; LEFT_RUNS], [[T; RUN]; RIGHT_RUNS]) {
        (left_window(slab * DEPTH).fetch(a, T::EMPTY_SUM), right_window(slab * DEPTH).fetch(b, T::POSITIVE_ZERO))
    };
    let mut coming = fetch(0);

    // With two of each, one barrier for each slab is enough.
    let mut left_slabs = Local::<[[T; PITCH]; DEPTH], 2>::new();
    let mut right_slabs = Local::<[[T; WIDTH]; DEPTH], 2>::new();
    let mut sums = [[T::POSITIVE_ZERO; SUMS]; ROWS];
    let mut factors = ([T::EMPTY_SUM; ROWS], [T::POSITIVE_ZERO; SUMS]);
    for slab in 0..inner.div_ceil(DEPTH) {
        let (side, (lefts, rights)) = (slab % 2, coming);
        for run in 0..LEFT_RUNS {
            let (row, k) = left_window(0).run_start(run);
            for offset in 0..RUN {
                left_slabs[side][k + offset][row] = lefts[run][offset];
            }
        }
        for run in 0..RIGHT_RUNS {
            let (k, column) = right_window(0).run_start(run);
            for offset in 0..RUN {
                right_slabs[side][k][column + offset] = rights[run][offset];
            }
        }
        barrier();
        coming = fetch(slab + 1);
        for stretch in 0..DEPTH / UNROLLED {
            // The factors of a step are read while those of the one before are in use, also across the barrier.
            let _: [(); UNROLLED] = from_fn(|step| {
                let k = stretch * UNROLLED + step;
                let lefts = from_fn(|at| left_slabs[side][k][row_in_block(at)]);
                let rights = from_fn(|at| right_slabs[side][k][column_in_block(at)]);
                add_products(&mut sums, factors);
                factors = (lefts, rights);
            });
        }
    }
    add_products(&mut sums, factors);

    let first = batch * rows * columns;
    let is_inside = Window { first, shape: [rows, columns], corner: [top, left], size: [height, WIDTH] }.is_inside();
    for down in 0..ROWS {
        let row = top + row_in_block(down);
        if is_inside {
            for across in 0..SUMS {
                out[first + row * columns + left + column_in_block(across)] = sums[down][across];
            }
        } else if row < rows {
            for across in 0..SUMS {
                let column = left + column_in_block(across);
                if column < columns {
                    out[first + row * columns + column] = sums[down][across];
                }
            }
        }
    }
}
