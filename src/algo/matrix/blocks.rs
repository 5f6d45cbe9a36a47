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
/// The squares of a work-item, down and across.
const SQUARES_DOWN: usize = 2;
const SQUARES_ACROSS: usize = 2;
/// This many adjacent work-items are side by side, so that those which run in step read few different runs.
const ABREAST: usize = 8;

const GROUP: usize = DOWN * ACROSS;
const HEIGHT: usize = DOWN * SQUARES_DOWN * RUN;
const WIDTH: usize = ACROSS * SQUARES_ACROSS * RUN;

/// The left slab is stored transposed, and padded so that those stores fall in different banks.
type LeftSlab<T, const DEPTH: usize> = [[T; HEIGHT + RUN]; DEPTH];
type RightSlab<T, const DEPTH: usize> = [[T; WIDTH]; DEPTH];

/// How many runs a work-item fetches of a slab with these sides.
const fn runs(side: usize, depth: usize) -> usize {
    side * depth / RUN / GROUP
}

/// How deep a slab of `f32` is. One of `f64` has as many bytes.
const SLAB_DEPTH: usize = 16;

/// Blocks pay if they are mostly full and there are enough to go round. The host has no memory that is faster.
pub fn pays(device: &Device, Sizes { count, rows, inner, columns, .. }: Sizes) -> bool {
    let info = device.info();
    let fits = 2 * size_of::<(LeftSlab<f32, SLAB_DEPTH>, RightSlab<f32, SLAB_DEPTH>)>() as u64 <= info.local_memory
        && GROUP <= info.max_group_size;
    let is_enough = 4 * count * columns.div_ceil(WIDTH) * rows.div_ceil(HEIGHT) >= info.compute_units;
    fits && is_enough && rows >= HEIGHT / 2 && columns >= WIDTH / 2 && inner > 0 && device.kind() != DeviceKind::Host
}

pub fn multiply<T: Float>([a, b]: [BufferSlice<'_, T>; 2], sizes: Sizes, out: &mut Buffer<T>) -> Result<Event> {
    const HALF: usize = SLAB_DEPTH / 2;
    let kernel = match const { size_of::<T>() == 4 } {
        true => multiply_blocks::<T, SLAB_DEPTH, { runs(HEIGHT, SLAB_DEPTH) }, { runs(WIDTH, SLAB_DEPTH) }>,
        false => multiply_blocks::<T, HALF, { runs(HEIGHT, HALF) }, { runs(WIDTH, HALF) }>,
    };
    let grid = [sizes.columns.div_ceil(WIDTH) * GROUP, sizes.rows.div_ceil(HEIGHT), sizes.count];
    kernel(&a, &b, sizes, out).enqueue(a.device(), grid)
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

#[kernel(group_size = GROUP)]
fn multiply_blocks<T: Float, const DEPTH: usize, const LEFT_RUNS: usize, const RIGHT_RUNS: usize>(
    a: &[T],
    b: &[T],
    Sizes { rows, inner, columns, steps: [a_step, b_step], .. }: Sizes,
    out: &mut [T],
) {
    let (id, batch, top, left) = (local_id(0), group_id(2), group_id(1) * HEIGHT, group_id(0) * WIDTH);
    let (y, x) = (id / ABREAST % DOWN, id / (ABREAST * DOWN) * ABREAST + id % ABREAST);
    let row_in_block = |at: usize| (at / RUN * DOWN + y) * RUN + at % RUN;
    let column_in_block = |at: usize| (at / RUN * ACROSS + x) * RUN + at % RUN;

    let left_window =
        |k: usize| Window { first: batch * a_step, shape: [rows, inner], corner: [top, k], size: [HEIGHT, DEPTH] };
    let right_window =
        |k: usize| Window { first: batch * b_step, shape: [inner, columns], corner: [k, left], size: [DEPTH, WIDTH] };
    // Adding -0.0, the product of these two, changes no sum.
    let mut next_left: [[T; RUN]; LEFT_RUNS] = left_window(0).fetch(a, T::EMPTY_SUM);
    let mut next_right: [[T; RUN]; RIGHT_RUNS] = right_window(0).fetch(b, T::POSITIVE_ZERO);

    // With two of each, one barrier for each slab is enough.
    let mut left_slabs = Local::<LeftSlab<T, DEPTH>, 2>::new();
    let mut right_slabs = Local::<RightSlab<T, DEPTH>, 2>::new();
    let mut sums = [[T::POSITIVE_ZERO; SQUARES_ACROSS * RUN]; SQUARES_DOWN * RUN];
    for slab in 0..inner.div_ceil(DEPTH) {
        let (side, next) = (slab % 2, (slab + 1) * DEPTH);
        for run in 0..LEFT_RUNS {
            let (row, k) = left_window(0).run_start(run);
            for offset in 0..RUN {
                left_slabs[side][k + offset][row] = next_left[run][offset];
            }
        }
        for run in 0..RIGHT_RUNS {
            let (k, column) = right_window(0).run_start(run);
            for offset in 0..RUN {
                right_slabs[side][k][column + offset] = next_right[run][offset];
            }
        }
        barrier();
        next_left = left_window(next).fetch(a, T::EMPTY_SUM);
        next_right = right_window(next).fetch(b, T::POSITIVE_ZERO);
        let lefts_at = |k: usize| from_fn(|at| left_slabs[side][k][row_in_block(at)]);
        let rights_at = |k: usize| from_fn(|at| right_slabs[side][k][column_in_block(at)]);
        // The factors of the next step are read while those of this one are in use.
        let mut lefts: [[T; SQUARES_DOWN * RUN]; 2] = [lefts_at(0); 2];
        let mut rights: [[T; SQUARES_ACROSS * RUN]; 2] = [rights_at(0); 2];
        for k in 0..DEPTH {
            let (now, next) = (k & 1, (k + 1).min(DEPTH - 1));
            (lefts[1 - now], rights[1 - now]) = (lefts_at(next), rights_at(next));
            for down in 0..SQUARES_DOWN * RUN {
                for across in 0..SQUARES_ACROSS * RUN {
                    sums[down][across] = sums[down][across].plus_product(lefts[now][down], rights[now][across]);
                }
            }
        }
    }

    let first = batch * rows * columns;
    let is_inside = Window { first, shape: [rows, columns], corner: [top, left], size: [HEIGHT, WIDTH] }.is_inside();
    for down in 0..SQUARES_DOWN * RUN {
        let row = top + row_in_block(down);
        if is_inside {
            for across in 0..SQUARES_ACROSS * RUN {
                out[first + row * columns + left + column_in_block(across)] = sums[down][across];
            }
        } else if row < rows {
            for across in 0..SQUARES_ACROSS * RUN {
                let column = left + column_in_block(across);
                if column < columns {
                    out[first + row * columns + column] = sums[down][across];
                }
            }
        }
    }
}
