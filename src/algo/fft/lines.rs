//! Where the lines of a pass lie, in the buffers and in a tile.

use crate::prelude::*;

/// A place in a tile, or a count of them, as it is. With its bound stated, the compiler's proofs are trivial and do not
/// depend on the launch.
#[device]
#[inline]
pub fn small(number: u32) -> u32 {
    number & 0x1fff
}

/// The quotient and the remainder. The compiler would fit `%` to each launch's sizes, at the cost of another build.
#[device]
#[inline]
fn divide(number: usize, stride: usize) -> (usize, usize) {
    let quotient = number / stride.max(1);
    (quotient, number.wrapping_sub(quotient.wrapping_mul(stride)))
}

/// Divides the numbers of a tile by a multiplication.
#[device]
#[derive(Clone, Copy)]
pub struct Divisor {
    value: u16,
    reciprocal: u32,
}

impl Divisor {
    pub fn new(value: usize) -> Self {
        Self { value: value as u16, reciprocal: (1_u32 << 31).div_ceil(value as u32) }
    }
}

#[device]
impl Divisor {
    #[inline]
    pub fn get(self) -> u32 {
        small(self.value.into())
    }

    /// The quotient and the remainder.
    #[inline]
    pub fn divide(self, number: u32) -> (u32, u32) {
        let quotient = small(((u64::from(small(number) * 2) * u64::from(self.reciprocal)) >> 32) as u32);
        (quotient, small(number.wrapping_sub(quotient * self.get())))
    }
}

/// With a stride `s`, point `k` of line `l` is at `(l / s * len + k) * s + l % s`. Methods number a tile's lines from 0.
#[device]
#[derive(Clone, Copy)]
pub struct Lines {
    pub count: usize,
    pub len: Divisor,
    pub per_tile: Divisor,
    pub source_stride: usize,
    pub target_stride: usize,
}

#[device]
impl Lines {
    #[inline]
    fn in_buffer(self, line: u32) -> usize {
        group_id(0).wrapping_mul(self.per_tile.get() as usize).wrapping_add(line as usize)
    }

    /// The last tile may have room for more lines than are left.
    #[inline]
    pub fn exists(self, line: u32) -> bool {
        self.in_buffer(line) < self.count
    }

    /// The distance between two lines in the tile, and between two points of a line.
    #[inline]
    pub fn steps_in_tile(self) -> (u32, u32) {
        if self.source_stride == 1 { (self.len.get(), 1) } else { (1, self.per_tile.get()) }
    }

    /// The address of a point of a line, and the distance to one that is `step` further. `end` bounds both for the proofs.
    #[inline]
    pub fn addresses(self, [line, point, step]: [u32; 3], stride: usize, end: usize) -> (usize, usize) {
        let (block, column) = divide(self.in_buffer(line), stride);
        let row = block.wrapping_mul(self.len.get() as usize).wrapping_add(point as usize);
        (row.wrapping_mul(stride).wrapping_add(column).min(end), stride.wrapping_mul(step as usize).min(end))
    }

    /// The row of twiddles for a line, unless this is the last pass, which has none.
    #[inline]
    pub fn row(self, line: u32) -> Option<usize> {
        let (source, target) = (self.source_stride, self.target_stride);
        if source > target { Some(divide(divide(self.in_buffer(line), source).1, target).0) } else { None }
    }
}
