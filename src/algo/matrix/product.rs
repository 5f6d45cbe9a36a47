//! The product of two matrices, and which kernel makes it.

use std::fmt;

use super::factor::Factor;
use super::{blocks, check_inner, check_shape, element_count};
use crate::algo::number::Float;
use crate::algo::{check_device, check_length, check_supported};
use crate::prelude::*;
use crate::{AsBufferSlice, BufferSlice, Error, Result};

/// The product of two row-major matrices. Each shape is `[rows, columns]`, and the result has `a`'s rows and `b`'s
/// columns.
///
/// Each element is what a loop of [`mul_add`](f32::mul_add) along its row and column gives, bit for bit. [`Matrix`]
/// has transposed operands, batches and 16-bit floats.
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
    Matrix::new(a, a_shape).matmul(Matrix::new(b, b_shape))
}

/// An operand of a product: a buffer seen as a row-major matrix, as its transpose, or as a batch of either.
///
/// ```
/// # use oxcl::{algo::Matrix, prelude::*};
/// let device = Device::best()?;
/// let (rows, weights) = (device.upload(&[1.0_f32, 2.0, 3.0, 4.0])?, device.upload(&[10.0, 1.0])?);
/// let products = Matrix::batch(&rows, [2, 1, 2]).matmul(Matrix::new(&weights, [1, 2]).transposed())?;
/// assert_eq!(products.to_vec()?, [12.0, 34.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub struct Matrix<'a, T> {
    pub(super) data: BufferSlice<'a, T>,
    pub(super) count: usize,
    /// Of each matrix as it is stored.
    stored: [usize; 2],
    pub(super) is_transposed: bool,
}

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Matrix<'_, T> {}

impl<T> fmt::Debug for Matrix<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matrix").field("count", &self.count).field("shape", &self.shape()).finish_non_exhaustive()
    }
}

impl<'a, T> Matrix<'a, T> {
    /// One matrix of this shape, `[rows, columns]`.
    pub fn new(data: &'a impl AsBufferSlice<T>, [rows, columns]: [usize; 2]) -> Self {
        Self::batch(data, [1, rows, columns])
    }

    /// Matrices that follow each other, as `[count, rows, columns]`.
    pub fn batch(data: &'a impl AsBufferSlice<T>, [count, rows, columns]: [usize; 3]) -> Self {
        Self { data: data.as_slice(), count, stored: [rows, columns], is_transposed: false }
    }

    /// The transpose of each matrix, in the same buffer.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// `[rows, columns]`, after any transposition.
    pub fn shape(&self) -> [usize; 2] {
        if self.is_transposed { [self.stored[1], self.stored[0]] } else { self.stored }
    }
}

impl<T: Factor> Matrix<'_, T> {
    /// The row-major product of each of these matrices with its counterpart in `right`. A single matrix on either side
    /// meets each of the other's.
    ///
    /// `f32` and `f64` give the bits of [`matmul`]. `f16` and `bf16` give `f32`: each term is exact, and a sum of `k` terms
    /// is within `k * f32::EPSILON` times the sum of their magnitudes. On tensor cores it has other bits than elsewhere.
    ///
    /// # Errors
    ///
    /// If the shapes or the counts do not fit each other or the buffers, those are on different devices, or the device
    /// lacks `f64`.
    pub fn matmul(self, right: Matrix<'_, T>) -> Result<Buffer<T::ProductSum>> {
        let (sizes, device) = (self.sizes_with(right)?, self.data.device());
        let len = element_count([sizes.count, element_count([sizes.rows, sizes.columns])?])?;
        // SAFETY: each kernel writes every element, and none can panic.
        let mut out = unsafe { device.uninit(len)? };
        if len == 0 {
            return Ok(out);
        }
        match T::multiply_on_tensor_cores([self, right], sizes, &mut out) {
            // The other kernels may need less room, in main memory and in a group's.
            None | Some(Err(Error::OutOfMemory { .. } | Error::Unsupported { .. })) => {}
            Some(result) => return result.map(|()| out),
        }
        let (mut left_copy, mut right_copy) = (None, None);
        let [a, b] = [self.plain(&mut left_copy)?, right.plain(&mut right_copy)?];
        match blocks::pays(device, sizes) {
            true => blocks::multiply([a, b], sizes, &mut out)?,
            false => {
                multiply_elements(&a, &b, sizes, &mut out).enqueue(device, [sizes.columns, sizes.rows, sizes.count])?
            }
        };
        Ok(out)
    }

    fn sizes_with(self, right: Matrix<'_, T>) -> Result<Sizes> {
        check_inner(self.shape(), right.shape())?;
        self.check("the left matrix").and(right.check("the right matrix"))?;
        check_device(right.data.device(), self.data.device()).and(check_supported::<T>(self.data.device()))?;
        let count = match (self.count, right.count) {
            (1, count) | (count, 1) => count,
            (left, right) if left == right => left,
            (left, right) => {
                let reason = format!("a batch of {left} matrices cannot be multiplied by one of {right}");
                return Err(Error::Invalid { what: "shape", reason });
            }
        };
        let steps = [self, right].map(|side| if side.count > 1 { side.data.len() / side.count } else { 0 });
        let ([rows, inner], [_, columns]) = (self.shape(), right.shape());
        Ok(Sizes { count, rows, inner, columns, steps })
    }

    fn check(self, what: &str) -> Result<()> {
        if self.count == 1 {
            return check_shape(what, self.data.len(), self.stored);
        }
        let expected = element_count([self.count, element_count(self.stored)?])?;
        check_length(
            &format!("{what}, a batch of {} of shape {:?},", self.count, self.stored),
            self.data.len(),
            expected,
        )
    }
}

impl<'a, T: Factor> Matrix<'a, T> {
    /// The matrices as rows of the sums' type, in `copy` unless they are that already.
    fn plain(self, copy: &'a mut Option<Buffer<T::ProductSum>>) -> Result<BufferSlice<'a, T::ProductSum>> {
        if let Some(data) = T::as_sums(self.data).filter(|_| !self.is_transposed) {
            return Ok(data);
        }
        let (device, [rows, columns]) = (self.data.device(), self.shape());
        // SAFETY: each work-item writes its element, and none can panic.
        let copy = copy.insert(unsafe { device.uninit(self.data.len())? });
        match self.is_transposed {
            true => widen_transposed(&self.data, copy).enqueue(device, [columns, rows, self.count])?,
            false => widen(&self.data, copy).enqueue(device, ..)?,
        };
        Ok(Buffer::as_slice(copy))
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Sizes {
    pub count: usize,
    pub rows: usize,
    pub inner: usize,
    pub columns: usize,
    /// How far apart the matrices of each operand are: 0 for one that is used for all.
    pub steps: [usize; 2],
}

#[kernel]
fn widen<T: Factor>(matrices: &[T], out: &mut T::ProductSum) {
    *out = matrices[global_id(0)].into_product_sum();
}

#[kernel]
fn widen_transposed<T: Factor>(matrices: &[T], out: &mut T::ProductSum) {
    *out = matrices[(global_id(2) * global_size(0) + global_id(0)) * global_size(1) + global_id(1)].into_product_sum();
}

#[kernel]
fn multiply_elements<T: Float>(a: &[T], b: &[T], sizes: Sizes, out: &mut T) {
    let (column, row, batch) = (global_id(0), global_id(1), global_id(2));
    let (a_first, b_first) = (batch * sizes.steps[0] + row * sizes.inner, batch * sizes.steps[1] + column);
    let mut sum = T::POSITIVE_ZERO;
    for k in 0..sizes.inner {
        sum = sum.plus_product(a[a_first + k], b[b_first + k * global_size(0)]);
    }
    *out = sum;
}
