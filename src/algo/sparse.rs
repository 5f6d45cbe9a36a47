//! Sparse matrices. The rows are [`Segments`] of the entries, so work is dealt by entries, however long a row is.

use std::array::from_fn;
use std::fmt;

use super::matrix::{check_inner, check_shape, element_count};
use super::number::Float;
use super::operator::Sum;
use super::segments::{Crossings, Ends, RUN, Segments, check_starts, load_run, number_of, scan_tile, write_totals};
use super::tile::{GROUP, clamped};
use super::{check_device, check_length, check_supported};
use crate::prelude::*;
use crate::{AsBufferSlice, AsBufferSliceMut, BufferSlice, BufferSliceMut, Error, Result};

/// How many entries one work-item multiplies by a column of a dense matrix.
const STRETCH: usize = 16 * RUN;

/// A sparse matrix in compressed rows, on a device. Its structure is checked and analysed once, when it is made.
///
/// The order in which a product's terms are added depends on that structure alone.
///
/// ```
/// # use oxcl::{algo::CsrMatrix, prelude::*};
/// // [1 0 2]
/// // [0 3 0]
/// let device = Device::best()?;
/// let matrix = CsrMatrix::new(&device, [2, 3], &[0, 2, 3], &[0, 2, 1], &[1.0_f32, 2.0, 3.0])?;
/// assert_eq!(matrix.matvec(&device.upload(&[1.0, 10.0, 100.0])?)?.to_vec()?, [201.0, 30.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub struct CsrMatrix<T> {
    shape: [usize; 2],
    rows: Segments,
    /// The rows that cross from one [`STRETCH`] into another.
    crossings: Crossings,
    columns: Buffer<u32>,
    values: Buffer<T>,
}

impl<T> fmt::Debug for CsrMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CsrMatrix").field("shape", &self.shape).field("entries", &self.columns.len()).finish()
    }
}

impl<T: Float> CsrMatrix<T> {
    /// A matrix of this shape, `[rows, columns]`. Row `i` has the entries `starts[i]..starts[i + 1]` of `columns` and
    /// `values`, in any order. Entries in the same place are added.
    ///
    /// # Errors
    ///
    /// If the lengths do not fit each other, `starts` does not ascend from 0, a column is outside the shape, or the
    /// device lacks `f64`.
    pub fn new(device: &Device, shape: [usize; 2], starts: &[u32], columns: &[u32], values: &[T]) -> Result<Self> {
        let invalid = |reason| Error::Invalid { what: "sparse matrix", reason };
        check_supported::<T>(device)?;
        check_length(&format!("the list of starts for {} rows", shape[0]), starts.len(), shape[0].saturating_add(1))?;
        check_starts(starts).map_err(invalid)?;
        check_length("the list of columns", columns.len(), starts[starts.len() - 1] as usize)?;
        check_length("the list of values", values.len(), columns.len())?;
        if let Some(entry) = columns.iter().position(|&column| column as usize >= shape[1]) {
            let (row, column) = (starts.partition_point(|&start| start as usize <= entry) - 1, columns[entry]);
            return Err(invalid(format!(
                "entry {entry}, in row {row}, has the column {column}, but the shape is {shape:?}"
            )));
        }
        Ok(Self {
            shape,
            rows: Segments::from_checked(device, starts)?,
            crossings: Crossings::new(device, starts, STRETCH)?,
            columns: device.upload(columns)?,
            values: device.upload(values)?,
        })
    }

    /// `[rows, columns]`
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The values of the entries, in the order in which they were given.
    pub fn values(&self) -> BufferSlice<'_, T> {
        self.values.as_slice()
    }

    /// The same, to change them while the structure stays.
    pub fn values_mut(&mut self) -> BufferSliceMut<'_, T> {
        self.values.as_slice_mut()
    }

    /// The product with a vector that has an element for each column.
    ///
    /// # Errors
    ///
    /// If the vector has another length, or is on another device.
    pub fn matvec(&self, vector: &impl AsBufferSlice<T>) -> Result<Buffer<T>> {
        // SAFETY: every row is written, or else there is an error and the buffer is dropped unread.
        let mut out = unsafe { self.rows.device().uninit(self.shape[0])? };
        self.matvec_into(vector, &mut out).map(|()| out)
    }

    /// As [`matvec`](Self::matvec), into a buffer with an element for each row. An error leaves it unchanged.
    pub fn matvec_into(&self, vector: &impl AsBufferSlice<T>, out: &mut impl AsBufferSliceMut<T>) -> Result<()> {
        let (Self { rows, columns, values, .. }, vector, out) = (self, vector.as_slice(), out.as_slice_mut());
        check_length("the vector", vector.len(), self.shape[1])?;
        check_length("the buffer for the product", out.len(), self.shape[0])?;
        check_device(vector.device(), rows.device()).and(check_device(out.device(), rows.device()))?;
        rows.fold_with(Sum, T::POSITIVE_ZERO, out, |out, tails, grid| {
            multiply_vector(&rows.ends, &rows.numbers, columns, values, &vector, out, tails)
                .enqueue(rows.device(), grid)
        })
    }

    /// The product with a dense row-major matrix of this shape, `[rows, columns]`.
    ///
    /// # Errors
    ///
    /// If that has not as many rows as this has columns, does not fit its buffer, or is on another device.
    pub fn matmul(&self, dense: &impl AsBufferSlice<T>, shape: [usize; 2]) -> Result<Buffer<T>> {
        let (Self { rows, crossings, columns, values, .. }, dense, width) = (self, dense.as_slice(), shape[1]);
        let (device, zero) = (rows.device(), T::POSITIVE_ZERO);
        check_inner(self.shape, shape)?;
        check_shape("the dense matrix", dense.len(), shape)?;
        check_device(dense.device(), device)?;
        let (len, tails_len) = (element_count([self.shape[0], width])?, element_count([crossings.tails_len(), width])?);
        // SAFETY: the kernel writes each row that has entries and each stretch's tail, and cannot panic.
        let (mut out, mut tails) = unsafe { (device.uninit(len)?, device.uninit(tails_len)?) };
        if rows.has_empty() {
            out.fill(zero)?;
        }
        let launch = multiply_dense(&rows.ends, &rows.numbers, columns, values, &dense, &mut out, &mut tails);
        launch.enqueue(device, [width, crossings.tiles()])?;
        crossings.join(Sum, zero, width, tails, out.as_slice_mut()).map(|()| out)
    }
}

#[kernel(group_size = GROUP)]
fn multiply_vector<T: Float>(
    ends: &[Ends],
    numbers: &[u32],
    columns: &[u32],
    values: &[T],
    vector: &[T],
    out: &mut [T],
    tails: &mut [T],
) {
    // What lies beyond the last entry follows the last end, so it belongs to no row.
    let (ends, columns, values) = (Ends::of_run(ends), load_run(columns, 0), load_run(values, T::POSITIVE_ZERO));
    let terms = from_fn(|at| values[at].wrapped_product(clamped(vector, columns[at] as usize)));
    let scanned = scan_tile(Sum, [T::POSITIVE_ZERO; 2], terms, ends);
    write_totals(scanned, ends, numbers, out, tails);
}

/// The grid is the dense matrix's columns by the stretches of entries.
#[kernel]
fn multiply_dense<T: Float>(
    ends: &[Ends],
    numbers: &[u32],
    columns: &[u32],
    values: &[T],
    dense: &[T],
    out: &mut [T],
    tails: &mut [T],
) {
    let (column, width, stretch) = (global_id(0), global_size(0), global_id(1));
    let mut sum = T::POSITIVE_ZERO;
    for first in (stretch * STRETCH..values.len().min((stretch + 1) * STRETCH)).step_by(RUN) {
        let factors: [(T, T); RUN] = from_fn(|offset| {
            let row = clamped(columns, first + offset) as usize;
            (clamped(values, first + offset), clamped(dense, row * width + column))
        });
        let ends = Ends::from_element(ends, first);
        let mut rank = ends.before;
        for offset in 0..RUN {
            sum = sum.plus_product(factors[offset].0, factors[offset].1);
            if ends.has(offset) {
                out[number_of(numbers, rank) * width + column] = sum;
                (sum, rank) = (T::POSITIVE_ZERO, rank.wrapping_add(1));
            }
        }
    }
    tails[stretch * width + column] = sum;
}
