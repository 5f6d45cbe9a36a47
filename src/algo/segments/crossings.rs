//! The segments that cross from one tile into another.
//!
//! The tile in which such a segment ends writes only its own part of the total. Each earlier tile leaves its part as its
//! *tail*. A work-item then combines those tails in order, or for a very long segment the totals of pieces of them.

use crate::algo::operator::Operator;
use crate::algo::settle;
use crate::prelude::*;
use crate::{BufferSliceMut, Result};

/// A segment with more tails than this has them combined in pieces first.
const MOST_TAILS: usize = 32;

/// The tails `first..end`, whose total belongs to the element `target`.
#[device]
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    end: u32,
    target: u32,
}

pub struct Crossings {
    tiles: usize,
    /// Their totals follow the tiles' tails, in the same buffer.
    pieces: Buffer<Span>,
    segments: Buffer<Span>,
}

impl Crossings {
    pub fn new(device: &Device, starts: &[u32], tile_len: usize) -> Result<Self> {
        let tiles = (starts[starts.len() - 1] as usize).div_ceil(tile_len);
        let (mut pieces, mut segments) = (Vec::new(), Vec::new());
        let span = |first: usize, end: usize, target: usize| Span {
            first: first as u32,
            end: end as u32,
            target: target as u32,
        };
        for (number, pair) in starts.windows(2).enumerate() {
            let (first, end) = (pair[0] as usize / tile_len, pair[1].saturating_sub(1) as usize / tile_len);
            if end > first + MOST_TAILS {
                let (step, first_piece) = ((end - first).isqrt(), pieces.len());
                for start in (first..end).step_by(step) {
                    pieces.push(span(start, end.min(start + step), pieces.len()));
                }
                segments.push(span(tiles + first_piece, tiles + pieces.len(), number));
            } else if end > first {
                segments.push(span(first, end, number));
            }
        }
        Ok(Self { tiles, pieces: device.upload(&pieces)?, segments: device.upload(&segments)? })
    }

    pub fn tiles(&self) -> usize {
        self.tiles
    }

    /// How many rows the buffer of tails needs. The first are the tiles' own.
    pub fn tails_len(&self) -> usize {
        self.tiles + self.pieces.len()
    }

    /// Completes the totals in `out`. Each total and each tail is a row of `width` elements.
    pub fn join<T: DeviceType + Copy, O: Operator<T>>(
        &self,
        operator: O,
        identity: T,
        width: usize,
        mut tails: Buffer<T>,
        out: BufferSliceMut<'_, T>,
    ) -> Result<()> {
        let combine = |spans: &Buffer<Span>, tails: crate::BufferSlice<'_, T>, mut out: BufferSliceMut<'_, T>| {
            let launch = prepend_tails(spans, &tails, width, operator, identity, &mut out);
            settle(launch.enqueue(spans.device(), spans.len() * width)?, O::MAY_PANIC)
        };
        if !self.pieces.is_empty() {
            let (tails, mut piece_totals) = tails.split_at_mut(self.tiles * width);
            piece_totals.fill(identity)?;
            combine(&self.pieces, tails.as_slice(), piece_totals)?;
        }
        if self.segments.is_empty() { Ok(()) } else { combine(&self.segments, tails.as_slice(), out) }
    }
}

#[kernel]
fn prepend_tails<T: Copy, O: Operator<T>>(
    spans: &[Span],
    tails: &[T],
    width: usize,
    operator: O,
    identity: T,
    out: &mut [T],
) {
    let (span, column) = (spans[global_id(0) / width], global_id(0) % width);
    let mut total = identity;
    for tail in span.first as usize..span.end as usize {
        total = operator.combine(total, tails[tail * width + column]);
    }
    let place = span.target as usize * width + column;
    out[place] = operator.combine(total, out[place]);
}
