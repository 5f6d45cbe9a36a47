//! The product of two matrices on tensor cores.
//!
//! Both operands are first copied into *fragments*: the 16 bytes that a work-item gives to the cores for one step along
//! the inner dimension, of 16 *lines* (rows of the left matrix, or columns of the right). That settles edges and
//! transposition, and makes every access wide and free of bank conflicts. A group computes a block of one or two *squares*,
//! and keeps a *slab* of a few steps in its own memory.

use std::array::from_fn;

use oxcl_codegen::ir::mma::{Factors, WARP};

use super::factor::Factor;
use super::product::{Matrix, Sizes};
use crate::algo::number::Arithmetic;
use crate::prelude::*;
use crate::{Result, mma_f64};

const LINES: usize = 16;
/// The warps of a group, and the fragments along each side of a square.
const WARPS: usize = 8;
const GROUP: usize = WARPS * WARP;
const SIDE: usize = WARPS * LINES;
/// The fragments of a square that one warp multiplies.
const DOWN: usize = 4;
const ACROSS: usize = 2;

/// A factor that tensor cores take.
///
/// Work-item `4 * g + t` of a warp has lines `2 * g` and `2 * g + 1`, at the `t`th quarter of a step. With 16-bit floats
/// that is another order than the cores' own, but the same one on both sides.
#[device]
pub trait Tensor: Factor {
    const FACTORS: Factors;
    /// How many elements of a line are in a fragment.
    const QUARTER: usize;
    /// What lies beyond the edges of the left and the right matrix. Their product changes no sum.
    const OUTSIDE: [Self; 2];

    type Fragment: DeviceType + Copy;

    /// `element` takes one of the two lines, and a place in the quarter.
    fn fragment(is_right: bool, element: impl Fn(usize, usize) -> Self) -> Self::Fragment;

    /// Adds the products with the first or the second line of each right fragment.
    fn add_products(
        left: Self::Fragment,
        right: Self::Fragment,
        line: usize,
        sums: [Self::ProductSum; 4],
    ) -> [Self::ProductSum; 4];
}

#[device]
impl Tensor for f64 {
    const FACTORS: Factors = Factors::F64;
    const QUARTER: usize = 1;
    const OUTSIDE: [Self; 2] = [-0.0, 0.0];

    type Fragment = [f64; 2];

    fn fragment(_: bool, element: impl Fn(usize, usize) -> Self) -> [f64; 2] {
        [element(0, 0), element(1, 0)]
    }

    #[inline]
    fn add_products(left: [f64; 2], right: [f64; 2], line: usize, sums: [f64; 4]) -> [f64; 4] {
        mma_f64(left, [right[line]], sums)
    }
}

#[cfg(feature = "half")]
mod halves {
    use oxcl_types::half::{bf16, f16};

    use super::*;
    use crate::{mma_bf16, mma_f16};

    macro_rules! halves {
        ($($ty:ident $factors:ident $mma:ident)*) => {$(
            #[device]
            impl Tensor for $ty {
                const FACTORS: Factors = Factors::$factors;
                const QUARTER: usize = 4;
                const OUTSIDE: [Self; 2] = [$ty::NEG_ZERO, $ty::ZERO];

                type Fragment = [u32; 4];

                fn fragment(is_right: bool, element: impl Fn(usize, usize) -> Self) -> [u32; 4] {
                    let bits = |line: usize, at: usize| u32::from(element(line, at).to_bits());
                    let word = |line: usize, at: usize| bits(line, at + 1) << 16 | bits(line, at);
                    let (a, b, c, d) = (word(0, 0), word(0, 2), word(1, 0), word(1, 2));
                    if is_right { [a, b, c, d] } else { [a, c, b, d] }
                }

                #[inline]
                fn add_products(left: [u32; 4], right: [u32; 4], line: usize, sums: [f32; 4]) -> [f32; 4] {
                    $mma(left, [right[2 * line], right[2 * line + 1]], sums)
                }
            }
        )*};
    }

    halves!(f16 F16 mma_f16 bf16 Bf16 mma_bf16);
}

/// A block is `WIDE` squares side by side. A slab has `SLAB` steps, and `AHEAD` slabs are fetched at once.
pub fn multiply_if_it_pays<T: Tensor, const WIDE: usize, const SLAB: usize, const AHEAD: usize>(
    operands: [Matrix<'_, T>; 2],
    sizes: Sizes,
    out: &mut Buffer<T::ProductSum>,
) -> Option<Result<()>> {
    let has_cores = out.device().info().compute_capability >= T::FACTORS.least_capability();
    let pays = sizes.rows.min(sizes.columns) >= DOWN * LINES && sizes.inner >= 32;
    (has_cores && pays).then(|| multiply::<T, WIDE, SLAB, AHEAD>(operands, sizes, out))
}

fn multiply<T: Tensor, const WIDE: usize, const SLAB: usize, const AHEAD: usize>(
    [left, right]: [Matrix<'_, T>; 2],
    sizes: Sizes,
    out: &mut Buffer<T::ProductSum>,
) -> Result<()> {
    let rounds = sizes.inner.div_ceil(4 * T::QUARTER * SLAB * AHEAD);
    let (steps, blocks) = (rounds * SLAB * AHEAD, [sizes.rows.div_ceil(SIDE), sizes.columns.div_ceil(WIDE * SIDE)]);
    let left_fragments = pack(left, Panels { count: blocks[0], width: WARPS, steps, is_right: false })?;
    let right_panels = Panels { count: blocks[1], width: WIDE * WARPS, steps, is_right: true };
    let right_fragments = pack(right.transposed(), right_panels)?;

    let step = |fragments: usize, count: usize| if count > 1 { fragments / count } else { 0 };
    let sizes =
        Sizes { steps: [step(left_fragments.len(), left.count), step(right_fragments.len(), right.count)], ..sizes };
    let launch = multiply_fragments::<T, WIDE, SLAB, AHEAD>(&left_fragments, &right_fragments, sizes, rounds, out);
    launch.enqueue(left.data.device(), [blocks[1] * GROUP, blocks[0], sizes.count]).map(drop)
}

/// The fragments of a matrix, as `[count][steps][width][WARP]`. A group reads one panel from start to end.
#[device]
#[derive(Clone, Copy)]
struct Panels {
    count: usize,
    width: usize,
    steps: usize,
    is_right: bool,
}

/// The rows of `matrix` are the lines.
fn pack<T: Tensor>(matrix: Matrix<'_, T>, panels: Panels) -> Result<Buffer<T::Fragment>> {
    let (device, tiles) = (matrix.data.device(), panels.count * panels.width);
    // SAFETY: the grid has a work-item for each fragment, and none can panic.
    let mut fragments = unsafe { device.uninit(matrix.count * tiles * panels.steps * WARP)? };
    let (launch, [fast, slow]) = match matrix.is_transposed {
        true => {
            (pack_fragments::<T, false>(&matrix.data, matrix.shape(), panels, &mut fragments), [tiles, panels.steps])
        }
        false => {
            (pack_fragments::<T, true>(&matrix.data, matrix.shape(), panels, &mut fragments), [panels.steps, tiles])
        }
    };
    launch.group_size(GROUP).enqueue(device, [fast * WARP, slow, matrix.count])?;
    Ok(fragments)
}

/// Adjacent warps read adjacent memory: the next step if the elements of a line are adjacent, and else the next lines.
#[kernel]
fn pack_fragments<T: Tensor, const LINES_ARE_ROWS: bool>(
    matrices: &[T],
    [lines, inner]: [usize; 2],
    panels: Panels,
    fragments: &mut [T::Fragment],
) {
    let (lane, fast, slow, batch) = (global_id(0) % WARP, global_id(0) / WARP, global_id(1), global_id(2));
    let (tile, step) = if LINES_ARE_ROWS { (slow, fast) } else { (fast, slow) };
    let (first_line, first_k) = (tile * LINES + lane / 4 * 2, (step * 4 + lane % 4) * T::QUARTER);
    let element = |line: usize, at: usize| {
        let (line, k) = (first_line + line, first_k + at);
        matrices[batch * lines * inner + if LINES_ARE_ROWS { line * inner + k } else { k * lines + line }]
    };
    let fragment = if first_line + 2 <= lines && first_k + T::QUARTER <= inner {
        T::fragment(panels.is_right, element)
    } else {
        let outside = if panels.is_right { T::OUTSIDE[1] } else { T::OUTSIDE[0] };
        let is_inside = |line: usize, at: usize| first_line + line < lines && first_k + at < inner;
        T::fragment(panels.is_right, |line, at| if is_inside(line, at) { element(line, at) } else { outside })
    };
    let (panel, place) = (batch * panels.count + tile / panels.width, tile % panels.width);
    fragments[((panel * panels.steps + step) * panels.width + place) * WARP + lane] = fragment;
}

/// What a warp multiplies in one step.
#[device]
#[derive(Clone, Copy)]
struct Step<F, const WIDE: usize> {
    lefts: [F; DOWN],
    rights: [[F; ACROSS]; WIDE],
}

/// Those of a work-item, for the first and the second line of each right fragment.
type Sums<S, const WIDE: usize> = [[[[[S; 4]; 2]; ACROSS]; WIDE]; DOWN];

/// Which of the [`WARPS`] fragments along the side of a square are this warp's first, down and across.
#[device]
#[inline]
fn first_fragments() -> (usize, usize) {
    let warp = local_id(0) / WARP;
    (warp / (WARPS / ACROSS) * DOWN, warp % (WARPS / ACROSS) * ACROSS)
}

#[device]
impl<F: Copy, const WIDE: usize> Step<F, WIDE> {
    /// The closures take a place among a square's fragments, and the right one the square before that.
    fn read(left: impl Fn(usize) -> F, right: impl Fn(usize, usize) -> F) -> Self {
        let ((down, across), lane) = (first_fragments(), local_id(0) % WARP);
        Self {
            lefts: from_fn(|at| left((down + at) * WARP + lane)),
            rights: from_fn(|square| from_fn(|at| right(square, (across + at) * WARP + lane))),
        }
    }
}

#[device]
fn add_step<T: Tensor, const WIDE: usize>(sums: &mut Sums<T::ProductSum, WIDE>, step: Step<T::Fragment, WIDE>) {
    for down in 0..DOWN {
        for square in 0..WIDE {
            for across in 0..ACROSS {
                let (left, right, [even, odd]) =
                    (step.lefts[down], step.rights[square][across], sums[down][square][across]);
                sums[down][square][across] =
                    [T::add_products(left, right, 0, even), T::add_products(left, right, 1, odd)];
            }
        }
    }
}

/// A work-item's share of the slabs of one round. `first` is where the group's panel starts.
#[device]
fn fetch<F: Copy, const WIDE: usize, const SLAB: usize, const AHEAD: usize>(
    fragments: &[F],
    first: usize,
    round: usize,
) -> [[[F; WIDE]; SLAB]; AHEAD] {
    let first = first + round * (AHEAD * SLAB * WIDE * GROUP) + local_id(0);
    from_fn(|slab| from_fn(|step| from_fn(|square| fragments[first + ((slab * SLAB + step) * WIDE + square) * GROUP])))
}

/// The steps of `sizes` count fragments here.
///
/// A slab is stored while the one before it is read, and a step is read while the one before it is multiplied. Before the
/// first of each come zeros, which change no sum. NVIDIA's GPUs wait for all of a work-item's loads when it needs one, so
/// those of a round start together, just after the last round's have been used.
#[kernel(group_size = GROUP)]
fn multiply_fragments<T: Tensor, const WIDE: usize, const SLAB: usize, const AHEAD: usize>(
    left: &[T::Fragment],
    right: &[T::Fragment],
    sizes: Sizes,
    rounds: usize,
    out: &mut [T::ProductSum],
) {
    let (id, batch, square_len) = (local_id(0), group_id(2), rounds * (AHEAD * SLAB * GROUP));
    let first_left = batch * sizes.steps[0] + group_id(1) * square_len;
    let first_right = batch * sizes.steps[1] + group_id(0) * square_len * WIDE;
    let fetch_both = |round: usize| {
        let lefts = fetch::<T::Fragment, 1, SLAB, AHEAD>(left, first_left, round);
        (lefts, fetch::<T::Fragment, WIDE, SLAB, AHEAD>(right, first_right, round))
    };
    let mut coming = fetch_both(0);

    let mut left_slabs = Local::<[[T::Fragment; GROUP]; SLAB], 2>::new();
    let mut right_slabs = Local::<[[[T::Fragment; GROUP]; WIDE]; SLAB], 2>::new();
    let zeros = T::fragment(true, |_, _| T::OUTSIDE[1]);
    let mut last = Step::<T::Fragment, WIDE>::read(|_| zeros, |_, _| zeros);
    let mut sums = [[[[[<T::ProductSum as Arithmetic>::POSITIVE_ZERO; 4]; 2]; ACROSS]; WIDE]; DOWN];
    for round in 0..rounds {
        let (lefts, rights) = coming;
        for slab in 0..AHEAD {
            let side = (round * AHEAD + slab) % 2;
            for step in 0..SLAB {
                left_slabs[1 - side][step][id] = lefts[slab][step][0];
                for square in 0..WIDE {
                    right_slabs[1 - side][step][square][id] = rights[slab][step][square];
                }
            }
            if slab == 0 && round + 1 < rounds {
                coming = fetch_both(round + 1);
            }
            for step in 0..SLAB {
                let next =
                    Step::read(|at| left_slabs[side][step][at], |square, at| right_slabs[side][step][square][at]);
                add_step::<T, WIDE>(&mut sums, std::mem::replace(&mut last, next));
            }
            barrier();
        }
    }
    let side = rounds * AHEAD % 2;
    add_step::<T, WIDE>(&mut sums, last);
    for step in 0..SLAB {
        let next = Step::read(|at| left_slabs[side][step][at], |square, at| right_slabs[side][step][square][at]);
        add_step::<T, WIDE>(&mut sums, next);
    }
    store_sums(out, sizes, sums);
}

#[device]
fn store_sums<S: Copy, const WIDE: usize>(out: &mut [S], sizes: Sizes, sums: Sums<S, WIDE>) {
    let ((first_down, first_across), lane) = (first_fragments(), local_id(0) % WARP);
    let top = group_id(1) * SIDE + first_down * LINES + lane / 4 * 2;
    let left = group_id(0) * WIDE * SIDE + first_across * LINES + lane % 4 * 4;
    for down in 0..DOWN {
        for line in 0..2 {
            for square in 0..WIDE {
                for across in 0..ACROSS {
                    let [even, odd] = sums[down][square][across];
                    let run = [even[2 * line], odd[2 * line], even[2 * line + 1], odd[2 * line + 1]];
                    let (row, column) = (top + down * LINES + line, left + square * SIDE + across * LINES);
                    store_run(out, sizes, [group_id(2), row, column], run);
                }
            }
        }
    }
}

#[device]
fn store_run<T: Copy>(out: &mut [T], sizes: Sizes, [batch, row, column]: [usize; 3], run: [T; 4]) {
    let first = (batch * sizes.rows + row) * sizes.columns + column;
    if row < sizes.rows && column + 4 <= sizes.columns {
        for offset in 0..4 {
            out[first + offset] = run[offset];
        }
    } else if row < sizes.rows {
        for offset in 0..3 {
            if column + offset < sizes.columns {
                out[first + offset] = run[offset];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No device without tensor cores comes here by itself, but the host gives their instruction its meaning.
    fn agrees_with_the_plain_kernel<T: Tensor, const WIDE: usize, const SLAB: usize, const AHEAD: usize>(
        from: fn(f32) -> T,
    ) -> Result<()> {
        let (host, [count, rows, inner, columns]) = (Device::host(), [2, 21, 18, 35]);
        let numbers = |len: usize| host.upload(&Vec::from_iter((0..len).map(|at| from((at * at % 23) as f32 - 11.0))));
        let (a, b) = (numbers(count * rows * inner)?, numbers(inner * columns)?);
        let operands = [Matrix::batch(&a, [count, rows, inner]), Matrix::new(&b, [inner, columns])];
        let mut out = host.zeros(count * rows * columns)?;
        multiply::<T, WIDE, SLAB, AHEAD>(operands, Sizes { count, rows, inner, columns, steps: [0; 2] }, &mut out)?;
        assert!(out.to_vec()? == operands[0].matmul(operands[1])?.to_vec()?);
        Ok(())
    }

    #[test]
    fn fragments_are_dealt_as_the_cores_expect() -> Result<()> {
        #[cfg(feature = "half")]
        agrees_with_the_plain_kernel::<_, 2, 2, 1>(oxcl_types::half::f16::from_f32)?;
        agrees_with_the_plain_kernel::<_, 1, 2, 2>(f64::from)
    }
}
