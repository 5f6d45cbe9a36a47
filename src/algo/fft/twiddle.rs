//! Roots of unity, which the host computes.

use std::f64::consts::FRAC_PI_2;

use oxcl_types::complex::Complex;

use super::complex::{add, multiply};
use crate::Result;
use crate::algo::number::Float;
use crate::algo::tile::clamped;
use crate::prelude::*;

/// A table with no more entries than this is not split.
const SMALL_TABLE: usize = 1 << 16;

/// `exp(-2πi k / n)`. The angle is reduced to an eighth of a turn in integers, so symmetric roots are exactly so.
pub fn root<T: Float>(k: usize, n: usize) -> Complex<T> {
    let (quarters, rest) = (k % n * 4 / n, k % n * 4 % n);
    let (sin, cos) = (rest.min(n - rest) as f64 / n as f64 * FRAC_PI_2).sin_cos();
    let (sin, cos) = match (2 * rest).cmp(&n) {
        std::cmp::Ordering::Less => (sin, cos),
        std::cmp::Ordering::Equal => (cos, cos),
        std::cmp::Ordering::Greater => (cos, sin),
    };
    let (re, im) = [(cos, -sin), (-sin, -cos), (-cos, sin), (sin, cos)][quarters];
    Complex { re: T::narrowed(re), im: T::narrowed(im) }
}

/// `root(k, n) - 1`, which keeps its precision where the root is near one.
fn root_minus_one<T: Float>(k: usize, n: usize) -> Complex<T> {
    let half = root::<f64>(k, 2 * n);
    Complex { re: T::narrowed(-2.0 * half.im * half.im), im: T::narrowed(root::<f64>(k, n).im) }
}

/// `exp(-2πi row column / n)` for each row and column of a matrix.
///
/// A large matrix would be as large as the data. So only every few rows are kept, followed by the small corrections that
/// lead from them to the rows between.
pub struct Twiddles<T> {
    pub table: Buffer<Complex<T>>,
    pub layout: TwiddleLayout,
}

#[device]
#[derive(Clone, Copy)]
pub struct TwiddleLayout {
    columns: u32,
    /// The logarithm of the distance between the rows that are kept.
    gap_bits: u32,
    first_correction: u32,
}

impl<T: Float> Twiddles<T> {
    pub fn new(device: &Device, n: usize, [rows, columns]: [usize; 2]) -> Result<Self> {
        let gap_bits = if rows * columns <= SMALL_TABLE { 0 } else { rows.ilog2() / 2 };
        let exponents = |row: usize| (0..columns).map(move |column| row * column);
        let mut table: Vec<_> = (0..rows).step_by(1 << gap_bits).flat_map(exponents).map(|k| root(k, n)).collect();
        let layout = TwiddleLayout { columns: columns as u32, gap_bits, first_correction: table.len() as u32 };
        table.extend((0..1 << gap_bits).flat_map(exponents).map(|k| root_minus_one(k, n)));
        Ok(Self { table: device.upload(&table)?, layout })
    }
}

#[device]
impl TwiddleLayout {
    pub fn get<T: Float>(self, table: &[Complex<T>], row: usize, column: u32) -> Complex<T> {
        let (kept, beyond) =
            (row.wrapping_shr(self.gap_bits) as u32, row as u32 & !u32::MAX.wrapping_shl(self.gap_bits));
        let entry = |first: u32, row: u32| {
            let index = first.wrapping_add(row.wrapping_mul(self.columns)).wrapping_add(column);
            // The mask changes no index, but spares the compiler the search for a bound.
            clamped(table, (index & u32::MAX >> 1) as usize)
        };
        let near = entry(0, kept);
        add(near, multiply(near, entry(self.first_correction, beyond)))
    }
}
