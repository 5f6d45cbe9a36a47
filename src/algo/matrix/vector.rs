//! The product of a matrix and a vector.

use super::check_shape;
use crate::algo::check_length;
use crate::algo::number::Float;
use crate::prelude::*;
use crate::{AsBufferSlice, BufferSlice, Result};

const GROUP: usize = 256;
/// How many products a work-item has in flight.
const BATCH: usize = 8;
/// A longer row is cut into pieces, so that a few long rows still occupy the whole device.
const PIECE: usize = GROUP * BATCH * 8;

/// The product of a row-major matrix of this shape, `[rows, columns]`, and a vector with an element for each column.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let device = Device::best()?;
/// let (a, x) = (device.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, device.upload(&[10.0, 1.0])?);
/// assert_eq!(algo::matvec(&a, [2, 2], &x)?.to_vec()?, [12.0, 34.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If the length of a buffer does not fit the shape, or they are on different devices.
pub fn matvec<T: Float>(
    matrix: &impl AsBufferSlice<T>,
    shape: [usize; 2],
    vector: &impl AsBufferSlice<T>,
) -> Result<Buffer<T>> {
    let (matrix, vector) = (matrix.as_slice(), vector.as_slice());
    check_shape("the matrix", matrix.len(), shape)?;
    check_length("the vector", vector.len(), shape[1])?;
    multiply(matrix, shape[0], vector)
}

fn multiply<T: Float>(matrix: BufferSlice<'_, T>, rows: usize, vector: BufferSlice<'_, T>) -> Result<Buffer<T>> {
    let (device, columns) = (matrix.device(), vector.len());
    let pieces = columns.div_ceil(PIECE).max(1);
    let team = (columns / BATCH).clamp(1, GROUP).next_power_of_two();
    // SAFETY: the kernel writes a sum for each piece of each row, and cannot panic.
    let mut sums = unsafe { device.uninit(rows * pieces)? };
    let grid = [(rows * team).next_multiple_of(GROUP), pieces];
    multiply_pieces(&matrix, rows, &vector, team.ilog2(), &mut sums).enqueue(device, grid)?;
    if pieces == 1 {
        return Ok(sums);
    }
    multiply(sums.as_slice(), rows, device.filled(T::EMPTY_PRODUCT, pieces)?.as_slice())
}

/// Each piece of a row goes to a team of `2^team_bits` adjacent work-items.
#[kernel(group_size = GROUP)]
fn multiply_pieces<T: Float>(matrix: &[T], rows: usize, vector: &[T], team_bits: u32, sums: &mut [T]) {
    let (id, team, piece) = (local_id(0), 1_usize << team_bits, global_id(1));
    let (row, member) = (global_id(0) >> team_bits, id & (team - 1));
    let mut sum = T::POSITIVE_ZERO;
    if row < rows {
        let (mut column, end) = (piece * PIECE + member, vector.len().min((piece + 1) * PIECE));
        let factors = |column: usize| (matrix[row * vector.len() + column], vector[column]);
        while column + (BATCH - 1) * team < end {
            for (a, x) in std::array::from_fn::<_, BATCH, _>(|at| factors(column + at * team)) {
                sum = sum.plus_product(a, x);
            }
            column += BATCH * team;
        }
        for column in (column..end).step_by(team) {
            let (a, x) = factors(column);
            sum = sum.plus_product(a, x);
        }
    }

    let mut shared = Local::<T, GROUP>::new();
    for step in (0..team_bits).rev() {
        shared[id] = sum;
        barrier();
        sum = sum.wrapped_sum(shared[(id ^ 1 << step) % GROUP]);
        barrier();
    }
    if row < rows && member == 0 {
        sums[row * global_size(1) + piece] = sum;
    }
}
