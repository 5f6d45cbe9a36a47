//! The product of two matrices.
//!
//! A group computes a block of the result. It goes along the inner dimension a *slab* at a time, which it keeps in its
//! own memory while it fetches the next. Each work-item holds several squares of sums in registers, spread over the block
//! so that adjacent work-items read adjacent runs of the slab.

use std::array::from_fn;

use super::{check_shape, element_count};
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{AsBufferSlice, Error, Result};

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

/// The product of two row-major matrices. Each shape is `[rows, columns]`, and the result has `a`'s rows and `b`'s
/// columns.
///
/// Each element is what a loop of [`mul_add`](f32::mul_add) along its row and column gives, bit for bit.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// let (a, b) = (device.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, device.upload(&[10.0, 1.0])?);
/// assert_eq!(algo::matmul(&a, [2, 2], &b, [2, 1])?.to_vec()?, [12.0, 34.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If `b` has not as many rows as `a` has columns, the length of a buffer does not fit its shape, or they are on
/// different devices.
pub fn matmul<T: Float>(
    a: &impl AsBufferSlice<T>,
    a_shape: [usize; 2],
    b: &impl AsBufferSlice<T>,
    b_shape: [usize; 2],
) -> Result<Buffer<T>> {
    let (a, b, [rows, inner], [_, columns]) = (a.as_slice(), b.as_slice(), a_shape, b_shape);
    if inner != b_shape[0] {
        let reason = format!("{a_shape:?} cannot be multiplied by {b_shape:?}, which would need {inner} rows");
        return Err(Error::Invalid { what: "shape", reason });
    }
    check_shape("the left matrix", a.len(), a_shape)?;
    check_shape("the right matrix", b.len(), b_shape)?;
    let device = a.device();
    // SAFETY: either kernel writes every element, and neither can panic.
    let mut out = unsafe { device.uninit(element_count([rows, columns])?)? };
    let blocks = [columns.div_ceil(WIDTH), rows.div_ceil(HEIGHT)];

    // Blocks pay if they are mostly full and there are enough to go round. The host has no memory that is faster.
    let info = device.info();
    let fits = 2 * size_of::<(LeftSlab<f32, 16>, RightSlab<f32, 16>)>() as u64 <= info.local_memory
        && GROUP <= info.max_group_size;
    let pays = rows >= HEIGHT / 2 && columns >= WIDTH / 2 && 4 * blocks[0] * blocks[1] >= info.compute_units;
    if fits && pays && inner > 0 && device.kind() != DeviceKind::Host {
        // A slab has as many bytes for either type.
        let launch = match size_of::<T>() {
            4 => multiply_blocks::<T, 16, { runs(HEIGHT, 16) }, { runs(WIDTH, 16) }>(
                &a, &b, rows, inner, columns, &mut out,
            ),
            _ => {
                multiply_blocks::<T, 8, { runs(HEIGHT, 8) }, { runs(WIDTH, 8) }>(&a, &b, rows, inner, columns, &mut out)
            }
        };
        launch.enqueue(device, [blocks[0] * GROUP, blocks[1]])?;
    } else {
        multiply_elements(&a, &b, inner, &mut out).enqueue(device, [columns, rows])?;
    }
    Ok(out)
}

#[kernel]
fn multiply_elements<T: Float>(a: &[T], b: &[T], inner: usize, out: &mut T) {
    let (column, row) = (global_id(0), global_id(1));
    let mut sum = T::POSITIVE_ZERO;
    for k in 0..inner {
        sum = sum.plus_product(a[row * inner + k], b[k * global_size(0) + column]);
    }
    *out = sum;
}

/// A part of a matrix, which may reach beyond its edges.
#[device]
#[derive(Clone, Copy)]
struct Window {
    /// Of the matrix.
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
        let get = |(row, column): (usize, usize)| matrix[row * columns + column];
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
    rows: usize,
    inner: usize,
    columns: usize,
    out: &mut [T],
) {
    let (id, top, left) = (local_id(0), group_id(1) * HEIGHT, group_id(0) * WIDTH);
    let (y, x) = (id / ABREAST % DOWN, id / (ABREAST * DOWN) * ABREAST + id % ABREAST);
    let row_in_block = |at: usize| (at / RUN * DOWN + y) * RUN + at % RUN;
    let column_in_block = |at: usize| (at / RUN * ACROSS + x) * RUN + at % RUN;

    let left_window = |k: usize| Window { shape: [rows, inner], corner: [top, k], size: [HEIGHT, DEPTH] };
    let right_window = |k: usize| Window { shape: [inner, columns], corner: [k, left], size: [DEPTH, WIDTH] };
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
        for k in 0..DEPTH {
            let lefts: [T; SQUARES_DOWN * RUN] = from_fn(|at| left_slabs[side][k][row_in_block(at)]);
            let rights: [T; SQUARES_ACROSS * RUN] = from_fn(|at| right_slabs[side][k][column_in_block(at)]);
            for down in 0..SQUARES_DOWN * RUN {
                for across in 0..SQUARES_ACROSS * RUN {
                    sums[down][across] = sums[down][across].plus_product(lefts[down], rights[across]);
                }
            }
        }
    }

    let is_inside = Window { shape: [rows, columns], corner: [top, left], size: [HEIGHT, WIDTH] }.is_inside();
    for down in 0..SQUARES_DOWN * RUN {
        let row = top + row_in_block(down);
        if is_inside {
            for across in 0..SQUARES_ACROSS * RUN {
                out[row * columns + left + column_in_block(across)] = sums[down][across];
            }
        } else if row < rows {
            for across in 0..SQUARES_ACROSS * RUN {
                let column = left + column_in_block(across);
                if column < columns {
                    out[row * columns + column] = sums[down][across];
                }
            }
        }
    }
}
