//! The kernel that transforms short lines in a group's own memory.
//!
//! A tile is some adjacent lines, in the order in which they lie in the source. Its stages decimate in frequency and in
//! place, so each needs one barrier. The first stage reads the source and the last writes the target, with the digits of
//! each point's position reversed. The radices are data, so that one build serves every length.

use std::array::from_fn;

use oxcl_types::complex::Complex;

use super::butterfly::{eight, four, odd, sixteen, two};
use super::complex::{Inversion, multiply, zero};
use super::lines::{Divisor, Lines, small};
use super::twiddle::TwiddleLayout;
use crate::algo::number::Float;
use crate::algo::tile::clamped;
use crate::prelude::*;

/// The local memory that every device has.
pub const TILE_BYTES: usize = 32 << 10;

/// One round of butterflies.
///
/// Its table has as many entries as a tile has points, in a row for each output, so that a butterfly's twiddles are a
/// constant distance apart. The first output needs none, and its row has the radix's own roots.
#[device]
#[derive(Clone, Copy)]
pub struct Stage {
    pub radix: u16,
    /// The distance between the points of a butterfly, which is 1 in the last stage.
    pub span: Divisor,
    /// How many butterflies a line has.
    pub per_line: Divisor,
}

/// What the stages of a pass share.
#[device]
#[derive(Clone, Copy)]
struct Work<'a, T> {
    source: &'a [Complex<T>],
    /// Whether the target is read instead.
    in_place: bool,
    lines: Lines,
    /// Where in its line the last stage finds the butterfly with each first output.
    reversal: &'a [u16],
    twiddles: &'a [Complex<T>],
    layout: TwiddleLayout,
    inversion: Inversion<T>,
}

/// Where the tile keeps a place. Mixing in its higher digits spreads strides that are powers of two over the banks.
#[device]
fn cell<const POINTS: usize>(place: u32) -> usize {
    (place ^ (place >> 4 ^ place >> 8) & 15) as usize % POINTS
}

#[device]
#[inline]
fn nth(first: usize, step: usize, n: usize) -> usize {
    first.wrapping_add(step.wrapping_mul(n))
}

/// The points of a line from `first` on, `step` apart.
#[device]
fn load<T: Float, const RADIX: usize>(
    work: Work<'_, T>,
    data: &[Complex<T>],
    [line, first, step]: [u32; 3],
) -> [Complex<T>; RADIX] {
    let (first, step) = work.lines.addresses([line, first, step], work.lines.source_stride, data.len());
    let mut points = [zero(); RADIX];
    for j in 0..RADIX {
        points[j] = work.inversion.prepare(clamped(data, nth(first, step, j)));
    }
    points
}

#[device]
fn store<T: Float, const RADIX: usize>(
    work: Work<'_, T>,
    target: &mut [Complex<T>],
    [line, first, step]: [u32; 3],
    mut points: [Complex<T>; RADIX],
) {
    if let Some(row) = work.lines.row(line) {
        for k in 0..RADIX {
            points[k] = multiply(points[k], work.layout.get(work.twiddles, row, first + k as u32 * step));
        }
    }
    if work.inversion.finishes {
        for k in 0..RADIX {
            points[k] = work.inversion.finish(points[k]);
        }
    }
    let (first, step) = work.lines.addresses([line, first, step], work.lines.target_stride, target.len());
    for k in 0..RADIX {
        target[nth(first, step, k).min(target.len() - 1)] = points[k];
    }
}

#[device]
fn run_stage<T: Float, const POINTS: usize, const RADIX: usize>(
    tile: &mut Local<Complex<T>, POINTS>,
    target: &mut [Complex<T>],
    (work, stage, is_first, table): (Work<'_, T>, Stage, bool, &[Complex<T>]),
    butterfly: impl Fn([Complex<T>; RADIX], [Complex<T>; RADIX]) -> [Complex<T>; RADIX],
) {
    let (lines, span, per_line) = (work.lines, stage.span.get(), stage.per_line.get());
    let (is_last, (line_step, point_step)) = (span == 1, lines.steps_in_tile());
    let roots: [Complex<T>; RADIX] = from_fn(|k| table[k]);
    for number in (local_id(0) as u32..small(lines.per_tile.get() * per_line)).step_by(group_size(0)) {
        // Adjacent work-items take adjacent elements of the buffer that the stage uses.
        let stride = if is_last { lines.target_stride } else { lines.source_stride };
        let (slow, fast) = if stride == 1 { stage.per_line } else { lines.per_tile }.divide(number);
        let (line, in_line) = if stride == 1 { (slow, fast) } else { (fast, slow) };
        if !lines.exists(line) {
            continue;
        }
        let (block, offset) = stage.span.divide(in_line);
        let point = match is_last {
            true => u32::from(clamped(work.reversal, in_line as usize)),
            false => small(block * span) * RADIX as u32 + offset,
        };
        let (first, step) = (small(line * line_step + small(point) * point_step), small(span * point_step));
        let cell_of = |j: usize| cell::<POINTS>(first + step * j as u32);

        let inputs = match is_first {
            true if work.in_place => load(work, target, [line, offset, span]),
            true => load(work, work.source, [line, offset, span]),
            false => from_fn(|j| tile[cell_of(j)]),
        };
        let mut outputs = butterfly(inputs, roots);
        if is_last {
            store(work, target, [line, in_line, per_line], outputs);
        } else {
            let (pitch, offset) = (POINTS / RADIX, (offset as usize).min(POINTS / RADIX - 1));
            for k in 1..RADIX {
                outputs[k] = multiply(outputs[k], table[k * pitch + offset]);
            }
            for k in 0..RADIX {
                tile[cell_of(k)] = outputs[k];
            }
        }
    }
}

/// Transforms the lines of `source` into `target`, or those of `target` in place.
#[kernel]
pub fn transform_tiles<T: Float, const POINTS: usize>(
    source: &[Complex<T>],
    in_place: bool,
    target: &mut [Complex<T>],
    lines: Lines,
    stages: &[Stage],
    tables: &[Complex<T>],
    reversal: &[u16],
    twiddles: &[Complex<T>],
    layout: TwiddleLayout,
    inversion: Inversion<T>,
) {
    let work = Work { source, in_place, lines, reversal, twiddles, layout, inversion };
    let mut tile = Local::<Complex<T>, POINTS>::new();
    for number in 0..stages.len() {
        let stage = (work, stages[number], number == 0, &tables[number * POINTS..][..POINTS]);
        match stages[number].radix {
            2 => run_stage(&mut tile, target, stage, |x, _| two(x)),
            3 => run_stage(&mut tile, target, stage, odd::<T, 3, 1>),
            4 => run_stage(&mut tile, target, stage, |x, _| four(x)),
            5 => run_stage(&mut tile, target, stage, odd::<T, 5, 2>),
            7 => run_stage(&mut tile, target, stage, odd::<T, 7, 3>),
            8 => run_stage(&mut tile, target, stage, eight::<T>),
            _ => run_stage(&mut tile, target, stage, sixteen::<T>),
        }
        barrier();
    }
}
