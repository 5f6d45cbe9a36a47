//! The product of two matrices on tensor cores.
//!
//! Both operands are first copied into *fragments*: the 16 bytes that a work-item gives to the cores for one step along
//! the inner dimension, of 16 *lines* (rows of the left matrix, or columns of the right). That settles edges and
//! transposition, and lets a warp read each fragment straight into its registers, a few steps ahead. The warps of a group
//! share what they read through the cache, so there is no local memory and no barrier.

use std::array::from_fn;

use oxcl_codegen::ir::mma::{Factors, WARP};

use super::factor::Factor;
use super::product::{Matrix, Sizes};
use crate::algo::number::Arithmetic;
use crate::prelude::*;
use crate::{Result, mma_f64};

const LINES: usize = 16;
/// The fragments of a warp, down. Those across are a parameter, since the sums of one type take more registers.
const DOWN: usize = 4;
/// The warps of a group, down and across.
const WARPS: [usize; 2] = [2, 4];
const GROUP: usize = WARPS[0] * WARPS[1] * WARP;
/// How many steps' fragments a work-item holds: one in use, and the others on their way.
const STAGES: usize = 3;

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

pub fn multiply_if_it_pays<T: Tensor, const ACROSS: usize>(
    operands: [Matrix<'_, T>; 2],
    sizes: Sizes,
    out: &mut Buffer<T::ProductSum>,
) -> Option<Result<()>> {
    let has_cores = out.device().info().compute_capability >= T::FACTORS.least_capability();
    let pays = sizes.rows.min(sizes.columns) >= DOWN * LINES && sizes.inner >= 32;
    (has_cores && pays).then(|| multiply::<T, ACROSS>(operands, sizes, out))
}

fn multiply<T: Tensor, const ACROSS: usize>(
    [left, right]: [Matrix<'_, T>; 2],
    sizes: Sizes,
    out: &mut Buffer<T::ProductSum>,
) -> Result<()> {
    let steps = sizes.inner.div_ceil(4 * T::QUARTER);
    let blocks = [sizes.rows.div_ceil(WARPS[0] * DOWN * LINES), sizes.columns.div_ceil(WARPS[1] * ACROSS * LINES)];
    let left_fragments = pack(left, Panels { count: blocks[0] * WARPS[0], width: DOWN, steps, is_right: false })?;
    let right_panels = Panels { count: blocks[1] * WARPS[1], width: ACROSS, steps, is_right: true };
    let right_fragments = pack(right.transposed(), right_panels)?;

    let step = |fragments: usize, count: usize| if count > 1 { fragments / count } else { 0 };
    let sizes =
        Sizes { steps: [step(left_fragments.len(), left.count), step(right_fragments.len(), right.count)], ..sizes };
    let launch = multiply_fragments::<T, ACROSS>(&left_fragments, &right_fragments, sizes, steps, out);
    launch.enqueue(left.data.device(), [blocks[1] * GROUP, blocks[0], sizes.count]).map(drop)
}

/// The fragments of a matrix, as `[count][steps][width][WARP]`. A warp reads one panel from start to end.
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

/// The steps of `sizes` count fragments here.
#[kernel(group_size = GROUP)]
fn multiply_fragments<T: Tensor, const ACROSS: usize>(
    left: &[T::Fragment],
    right: &[T::Fragment],
    sizes: Sizes,
    steps: usize,
    out: &mut [T::ProductSum],
) {
    let (lane, warp, batch) = (local_id(0) % WARP, local_id(0) / WARP, group_id(2));
    let (left_panel, right_panel) =
        (group_id(1) * WARPS[0] + warp / WARPS[1], group_id(0) * WARPS[1] + warp % WARPS[1]);
    let first_left = batch * sizes.steps[0] + left_panel * steps * (DOWN * WARP) + lane;
    let first_right = batch * sizes.steps[1] + right_panel * steps * (ACROSS * WARP) + lane;

    let mut lefts: [[T::Fragment; DOWN]; STAGES] = from_fn(|step| fetch(left, first_left, step));
    let mut rights: [[T::Fragment; ACROSS]; STAGES] = from_fn(|step| fetch(right, first_right, step));
    let mut sums = [[[[<T::ProductSum as Arithmetic>::POSITIVE_ZERO; 4]; 2]; ACROSS]; DOWN];
    for round in 0..steps.div_ceil(STAGES) {
        for stage in 0..STAGES {
            // The branch also keeps NVIDIA's compiler from gathering the loads of all stages at the end of the round.
            let step = round * STAGES + stage;
            if step < steps {
                for down in 0..DOWN {
                    for across in 0..ACROSS {
                        let (left, right, [even, odd]) =
                            (lefts[stage][down], rights[stage][across], sums[down][across]);
                        sums[down][across] =
                            [T::add_products(left, right, 0, even), T::add_products(left, right, 1, odd)];
                    }
                }
                lefts[stage] = fetch(left, first_left, step + STAGES);
                rights[stage] = fetch(right, first_right, step + STAGES);
            }
        }
    }

    let (top, first_column) = (left_panel * DOWN * LINES + lane / 4 * 2, right_panel * ACROSS * LINES + lane % 4 * 4);
    for down in 0..DOWN {
        for line in 0..2 {
            let row = top + down * LINES + line;
            for across in 0..ACROSS {
                let [even, odd] = sums[down][across];
                let run = [even[2 * line], odd[2 * line], even[2 * line + 1], odd[2 * line + 1]];
                store_run(out, sizes, [batch, row, first_column + across * LINES], run);
            }
        }
    }
}

/// A step of this work-item's fragments. One beyond the end of the buffer is never used, and may be any.
#[device]
fn fetch<F: Copy, const WIDTH: usize>(fragments: &[F], first: usize, step: usize) -> [F; WIDTH] {
    let first = (first + step * (WIDTH * WARP)).min(fragments.len() - 1 - (WIDTH - 1) * WARP);
    from_fn(|at| fragments[first + at * WARP])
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
    fn agrees_with_the_plain_kernel<T: Tensor, const ACROSS: usize>(from: fn(f32) -> T) -> Result<()> {
        let (host, [count, rows, inner, columns]) = (Device::host(), [2, 21, 18, 35]);
        let numbers = |len: usize| host.upload(&Vec::from_iter((0..len).map(|at| from((at * at % 23) as f32 - 11.0))));
        let (a, b) = (numbers(count * rows * inner)?, numbers(inner * columns)?);
        let operands = [Matrix::batch(&a, [count, rows, inner]), Matrix::new(&b, [inner, columns])];
        let mut out = host.zeros(count * rows * columns)?;
        multiply::<T, ACROSS>(operands, Sizes { count, rows, inner, columns, steps: [0; 2] }, &mut out)?;
        assert!(out.to_vec()? == operands[0].matmul(operands[1])?.to_vec()?);
        Ok(())
    }

    #[test]
    fn fragments_are_dealt_as_the_cores_expect() -> Result<()> {
        #[cfg(feature = "half")]
        agrees_with_the_plain_kernel::<_, 1>(oxcl_types::half::f16::from_f32)?;
        agrees_with_the_plain_kernel::<_, 2>(f64::from)
    }
}
