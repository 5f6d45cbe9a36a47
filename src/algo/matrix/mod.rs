//! Dense matrices. Each is a buffer of its rows, with a shape `[rows, columns]`.

mod blocks;
mod factor;
mod product;
mod tensor;
mod vector;

pub use factor::Factor;
pub(super) use factor::Widen;
pub use product::{Matrix, matmul};
pub use vector::matvec;

use super::check_length;
use crate::prelude::*;
use crate::{AsBufferSlice, Error, Result};

/// The transpose of a row-major matrix of this shape, `[rows, columns]`. Its elements may be of any type.
///
/// ```
/// # use oxcl::{algo, prelude::*};
/// let a = Device::best()?.upload(&[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(algo::transpose(&a, [2, 3])?.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Errors
///
/// If the buffer does not have the shape's number of elements.
pub fn transpose<T: DeviceType + Copy>(matrix: &impl AsBufferSlice<T>, shape: [usize; 2]) -> Result<Buffer<T>> {
    let matrix = matrix.as_slice();
    check_shape("the matrix", matrix.len(), shape)?;
    // SAFETY: each work-item writes its element, and none can panic.
    let mut out = unsafe { matrix.device().uninit(matrix.len())? };
    transpose_elements(&matrix, &mut out).enqueue(matrix.device(), shape)?;
    Ok(out)
}

#[kernel]
fn transpose_elements<T: Copy>(matrix: &[T], out: &mut T) {
    *out = matrix[global_id(0) * global_size(1) + global_id(1)];
}

pub(super) fn element_count(shape @ [rows, columns]: [usize; 2]) -> Result<usize> {
    let too_large =
        || Error::Invalid { what: "shape", reason: format!("{shape:?} has more elements than can be counted") };
    rows.checked_mul(columns).ok_or_else(too_large)
}

pub(super) fn check_inner(left: [usize; 2], right: [usize; 2]) -> Result<()> {
    if left[1] == right[0] {
        return Ok(());
    }
    let reason = format!("{left:?} cannot be multiplied by {right:?}, which would need {} rows", left[1]);
    Err(Error::Invalid { what: "shape", reason })
}

pub(super) fn check_shape(what: &str, len: usize, shape: [usize; 2]) -> Result<()> {
    let expected = element_count(shape)?;
    if len == expected { Ok(()) } else { check_length(&format!("{what} of shape {shape:?}"), len, expected) }
}
