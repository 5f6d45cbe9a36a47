//! The kernel that transforms short lines in a group's own memory.
//!
//! A tile is some adjacent lines, in the order in which they lie in the source. Its stages decimate in frequency and in
//! place, so each needs one barrier, and the digits of a point's position are reversed on the way out. The radices are
//! data, so that one build serves every length.

use std::array::from_fn;

use oxcl_types::complex::Complex;

use super::butterfly::{eight, four, odd, sixteen, two};
use super::complex::{Inversion, multiply, zero};
use super::twiddle::TwiddleLayout;
use crate::algo::number::Float;
use crate::algo::tile::clamped;
use crate::prelude::*;

/// The local memory that every device has.
pub const TILE_BYTES: usize = 32 << 10;
/// Points move in and out in this many shares. A smaller group takes several each.
pub const SHARES: usize = 256;
/// How many points of a share are on their way out together.
const BATCH: usize = 8;

/// A place in a tile, or a count of them, as it is. With its bound stated, the compiler's proofs are trivial and do not
/// depend on the launch, so there is one build.
#[device]
#[inline]
fn small(number: u32) -> u32 {
    number & 0x1fff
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
    fn get(self) -> u32 {
        small(self.value.into())
    }

    /// The quotient and the remainder.
    #[inline]
    fn divide(self, number: u32) -> (u32, u32) {
        let quotient = small(((u64::from(number * 2) * u64::from(self.reciprocal)) >> 32) as u32);
        (quotient, small(number.wrapping_sub(quotient * self.get())))
    }
}

/// One round of butterflies.
#[device]
#[derive(Clone, Copy)]
pub struct Stage {
    pub radix: u16,
    /// The distance between the points of a butterfly.
    pub span: Divisor,
    /// Where the table has the radix's roots. A row of `span` twiddles follows for each output but the first.
    pub first_root: u16,
}

/// Where the lines of a pass are. With a stride `s`, point `k` of line `l` is at `(l / s * len + k) * s + l % s`.
#[device]
#[derive(Clone, Copy)]
pub struct Lines {
    pub count: usize,
    pub len: Divisor,
    /// A power of two, unless both strides are 1.
    pub per_tile: Divisor,
    pub source_stride: usize,
    pub target_stride: usize,
}

/// The points that one share moves: `count` of them, `step` elements apart.
#[device]
#[derive(Clone, Copy)]
struct Share {
    first: usize,
    step: usize,
    count: u32,
}

#[device]
impl Share {
    #[inline]
    fn address(self, turn: u32) -> usize {
        self.first + self.step * turn as usize
    }
}

#[device]
impl Lines {
    #[inline]
    fn first_in_tile(self) -> usize {
        group_id(0) * self.per_tile.get() as usize
    }

    /// How many points the tile has room for.
    #[inline]
    fn tile_len(self) -> u32 {
        small(self.per_tile.get() * self.len.get())
    }

    /// The line of the tile, and the point of that line, that has this place in the order of their addresses.
    #[inline]
    fn locate(self, place: u32, stride: usize) -> (u32, u32) {
        let (slow, fast) = if stride == 1 { self.len } else { self.per_tile }.divide(place);
        if stride == 1 { (slow, fast) } else { (fast, slow) }
    }

    /// A share is every `SHARES`th place, so that adjacent shares have adjacent addresses. `end` bounds them.
    #[inline]
    fn share(self, number: u32, stride: usize, end: usize) -> Share {
        let (len, first_line) = (self.len.get(), self.first_in_tile());
        let lines_left = small(self.count.saturating_sub(first_line).min(self.per_tile.get() as usize) as u32);
        let (first, step, places) = if stride <= 1 {
            (first_line * len as usize + number as usize, SHARES, lines_left * len)
        } else {
            let (point, own_line) = self.per_tile.divide(number);
            let line = first_line + own_line as usize;
            let row = line / stride * len as usize + point as usize;
            let step = stride.wrapping_mul(self.per_tile.divide(SHARES as u32).0 as usize);
            let places = if own_line < lines_left { self.tile_len() } else { 0 };
            (row.wrapping_mul(stride).wrapping_add(line % stride), step, places)
        };
        let count = small(places.saturating_sub(number)).div_ceil(SHARES as u32);
        Share { first: first.min(end), step: step.min(end), count }
    }

    /// The distance between the points of a line in the tile, and its logarithm.
    #[inline]
    fn interleaving(self) -> (u32, u32) {
        let distance = if self.source_stride == 1 { 1 } else { self.per_tile.get() };
        (distance, distance.trailing_zeros() & 15)
    }
}

/// Where the tile keeps a place. Mixing in its higher digits spreads strides that are powers of two over the banks.
#[device]
fn cell<const POINTS: usize>(place: u32) -> usize {
    (place ^ (place >> 4 ^ place >> 8) & 15) as usize % POINTS
}

#[device]
fn load<T: Float, const POINTS: usize, const TURNS: usize>(
    tile: &mut Local<Complex<T>, POINTS>,
    data: &[Complex<T>],
    lines: Lines,
    inversion: Inversion<T>,
) {
    for number in (local_id(0) as u32..SHARES as u32).step_by(group_size(0)) {
        let share = lines.share(number, lines.source_stride, data.len());
        // What a share does not count is loaded too, and goes to places that are never stored.
        let last = share.count.saturating_sub(1);
        let points: [Complex<T>; TURNS] = from_fn(|turn| clamped(data, share.address(last.min(turn as u32))));
        for turn in 0..TURNS {
            tile[cell::<POINTS>(number + (turn * SHARES) as u32)] = inversion.prepare(points[turn]);
        }
    }
}

#[device]
fn run_stage<T: Float, const POINTS: usize, const RADIX: usize>(
    tile: &mut Local<Complex<T>, POINTS>,
    (lines, stage, table): (Lines, Stage, &[Complex<T>]),
    butterfly: impl Fn([Complex<T>; RADIX], [Complex<T>; RADIX]) -> [Complex<T>; RADIX],
) {
    let (span, first_root, (distance, bits)) = (stage.span.get(), u32::from(stage.first_root), lines.interleaving());
    let step = small(span * distance);
    let roots: [Complex<T>; RADIX] = from_fn(|k| clamped(table, first_root as usize + k));
    for number in (local_id(0) as u32..lines.tile_len() / RADIX as u32).step_by(group_size(0)) {
        let (block, offset) = stage.span.divide(small(number >> bits));
        let first = small(number + block * (RADIX as u32 - 1) * step);
        let cell_of = |j: usize| cell::<POINTS>(first + step * j as u32);
        let mut points = butterfly(from_fn(|j| tile[cell_of(j)]), roots);
        if span > 1 {
            for k in 1..RADIX {
                let twiddle = first_root + RADIX as u32 + offset + span * (k as u32 - 1);
                points[k] = multiply(points[k], clamped(table, twiddle as usize));
            }
        }
        for k in 0..RADIX {
            tile[cell_of(k)] = points[k];
        }
    }
}

/// What happens to the points on their way out.
#[device]
struct Exit<'a, T> {
    /// Where in its line the stages leave each point.
    reversal: &'a [u16],
    twiddles: &'a [Complex<T>],
    layout: TwiddleLayout,
    inversion: Inversion<T>,
}

#[device]
fn store<T: Float, const POINTS: usize>(
    tile: &Local<Complex<T>, POINTS>,
    target: &mut [Complex<T>],
    lines: Lines,
    exit: Exit<'_, T>,
) {
    let (point_step, stride) = (lines.interleaving().0, lines.target_stride.max(1));
    let line_step = if lines.source_stride == 1 { lines.len.get() } else { 1 };
    for number in (local_id(0) as u32..SHARES as u32).step_by(group_size(0)) {
        let share = lines.share(number, stride, target.len());
        for first in (0..share.count).step_by(BATCH) {
            let turn = |at: usize| first + at as u32;
            let locate = |at: usize| lines.locate(turn(at) * SHARES as u32 + number, stride);
            let mut points = [zero(); BATCH];
            for at in 0..BATCH {
                let (line, k) = locate(at);
                points[at] =
                    tile[cell::<POINTS>(line * line_step + u32::from(clamped(exit.reversal, k as usize)) * point_step)];
            }
            if lines.source_stride > stride {
                let (rows, first_line) = (lines.source_stride / stride, locate(0).0);
                let first_row = (lines.first_in_tile() + first_line as usize) % lines.source_stride / stride;
                for at in 0..BATCH {
                    // A share changes lines only if the stride is 1, and then a tile has fewer lines than there are rows.
                    let (line, k) = locate(at);
                    let row = first_row + small(line.wrapping_sub(first_line)) as usize;
                    let row = if row < rows { row } else { row - rows };
                    points[at] = multiply(points[at], exit.layout.get(exit.twiddles, row, k));
                }
            }
            if exit.inversion.finishes {
                for at in 0..BATCH {
                    points[at] = exit.inversion.finish(points[at]);
                }
            }
            for at in 0..BATCH {
                let address = share.address(turn(at));
                if turn(at) < share.count && address < target.len() {
                    target[address] = points[at];
                }
            }
        }
    }
}

/// Transforms the lines of `source` into `target`, or those of `target` in place. `POINTS` is `TURNS * SHARES`.
#[kernel]
pub fn transform_tiles<T: Float, const POINTS: usize, const TURNS: usize>(
    source: &[Complex<T>],
    in_place: bool,
    target: &mut [Complex<T>],
    lines: Lines,
    stages: &[Stage],
    table: &[Complex<T>],
    reversal: &[u16],
    twiddles: &[Complex<T>],
    layout: TwiddleLayout,
    inversion: Inversion<T>,
) {
    let mut tile = Local::<Complex<T>, POINTS>::new();
    if in_place {
        load::<T, POINTS, TURNS>(&mut tile, target, lines, inversion);
    } else {
        load::<T, POINTS, TURNS>(&mut tile, source, lines, inversion);
    }
    barrier();
    for &stage in stages {
        let work = (lines, stage, table);
        match stage.radix {
            2 => run_stage(&mut tile, work, |x, _| two(x)),
            3 => run_stage(&mut tile, work, odd::<T, 3, 1>),
            4 => run_stage(&mut tile, work, |x, _| four(x)),
            5 => run_stage(&mut tile, work, odd::<T, 5, 2>),
            7 => run_stage(&mut tile, work, odd::<T, 7, 3>),
            8 => run_stage(&mut tile, work, eight::<T>),
            _ => run_stage(&mut tile, work, sixteen::<T>),
        }
        barrier();
    }
    store(&tile, target, lines, Exit { reversal, twiddles, layout, inversion });
}
