//! One pass of Stockham's algorithm over a buffer.
//!
//! What is left of a transform is `len * rows` points long. A pass transforms the lines of `len` points that lie `rows`
//! apart, multiplies them by twiddles, and writes each line's points next to each other. That leaves `len` interleaved
//! transforms of `rows` points. The last pass, with one row, moves nothing.

use oxcl_types::complex::Complex;

use super::complex::{Inversion, add, add_scaled, multiply, subtract, times_i, zero};
use super::lines::{Divisor, Lines};
use super::tile::{Stage, TILE_BYTES, transform_tiles};
use super::twiddle::{TwiddleLayout, Twiddles, root};
use crate::algo::number::Float;
use crate::algo::tile::GROUP;
use crate::prelude::*;
use crate::{BufferSlice, BufferSliceMut, Result};

/// The primes that a tile has butterflies for.
pub const TILE_PRIMES: [usize; 4] = [2, 3, 5, 7];

pub struct Pass<T> {
    pub len: usize,
    rows: usize,
    twiddles: Twiddles<T>,
    /// The roots of unity that the lines need.
    table: Buffer<Complex<T>>,
    /// `None` if `len` is a prime without a butterfly.
    tiles: Option<Tiles>,
}

struct Tiles {
    stages: Buffer<Stage>,
    reversal: Buffer<u16>,
}

impl<T: Float> Pass<T> {
    /// How many points a tile holds.
    pub const TILE_POINTS: usize = TILE_BYTES / size_of::<Complex<T>>();

    /// `primes` are the factors of the length: one prime, or any number of [`TILE_PRIMES`].
    pub fn new(device: &Device, primes: &[usize], rows: usize) -> Result<Self> {
        let len: usize = primes.iter().product();
        let twiddles = Twiddles::new(device, len * rows, if rows > 1 { [rows, len] } else { [1, 1] })?;
        if !TILE_PRIMES.contains(&primes[0]) {
            let table = device.upload(&Vec::from_iter((0..len).map(|k| root(k, len))))?;
            return Ok(Self { len, rows, twiddles, table, tiles: None });
        }
        let (mut stages, mut table, mut reversal, mut span) = (Vec::new(), Vec::new(), vec![0], len);
        for radix in radices(primes) {
            span /= radix;
            stages.push(Stage { radix: radix as u16, span: Divisor::new(span), per_line: Divisor::new(len / radix) });
            let entry = |at: usize| match (at / (Self::TILE_POINTS / radix), at % (Self::TILE_POINTS / radix)) {
                (0, k) if k < radix => root::<T>(k, radix),
                (k @ 1.., offset) if offset < span => root(k * offset, radix * span),
                _ => zero(),
            };
            table.extend((0..Self::TILE_POINTS).map(entry));
            reversal =
                (0..radix).flat_map(|digit| reversal.iter().map(move |low| low + (digit * span) as u16)).collect();
        }
        let tiles = Tiles { stages: device.upload(&stages)?, reversal: device.upload(&reversal)? };
        Ok(Self { len, rows, twiddles, table: device.upload(&table)?, tiles: Some(tiles) })
    }

    pub fn can_run_in_place(&self) -> bool {
        self.rows == 1 && self.tiles.is_some()
    }

    pub fn table_bytes(&self) -> usize {
        (self.twiddles.table.len() + self.table.len()) * size_of::<Complex<T>>()
    }

    /// Runs in place if there is no source. What is left of each transform has its points `stride` elements apart.
    pub fn run(
        &self,
        source: Option<BufferSlice<'_, Complex<T>>>,
        mut target: BufferSliceMut<'_, Complex<T>>,
        stride: usize,
        inversion: Inversion<T>,
    ) -> Result<()> {
        let Self { len, rows, table, twiddles: Twiddles { table: twiddles, layout }, .. } = self;
        let (device, count, source_stride) = (target.device(), target.len() / len, rows * stride);
        // The kernel ignores its source when it runs in place, and no check is left if that has an element.
        let (in_place, source) = (source.is_none(), source.unwrap_or(table.as_slice()));
        let Some(Tiles { stages, reversal }) = &self.tiles else {
            let launch = sum_directly(&source, &mut target, *rows, stride, table, twiddles, *layout, inversion);
            return launch.enqueue(device, ..).map(drop);
        };

        let room = (Self::TILE_POINTS / len).min(count.next_power_of_two());
        let per_tile = if source_stride == 1 { room } else { 1 << room.ilog2() };
        let (len, per_tile_divisor) = (Divisor::new(*len), Divisor::new(per_tile));
        let lines = Lines { count, len, per_tile: per_tile_divisor, source_stride, target_stride: stride };
        let kernel = match const { size_of::<T>() == 4 } {
            true => transform_tiles::<T, { TILE_BYTES / 8 }>,
            false => transform_tiles::<T, { TILE_BYTES / 16 }>,
        };
        // A processor's core gains nothing from taking turns at a tile. The arithmetic is the same.
        let group = if matches!(device.kind(), DeviceKind::Host | DeviceKind::Cpu) {
            1
        } else {
            GROUP.min(device.info().max_group_size)
        };
        let launch =
            kernel(&source, in_place, &mut target, lines, stages, table, reversal, twiddles, *layout, inversion);
        launch.group_size(group).enqueue(device, count.div_ceil(per_tile) * group).map(drop)
    }
}

/// The twos go into as few radices of up to 16 as they can, of even size.
fn radices(primes: &[usize]) -> impl Iterator<Item = usize> {
    let twos = primes.iter().filter(|&&prime| prime == 2).count();
    let stages = twos.div_ceil(4);
    (0..stages).rev().map(move |stage| 1 << ((twos + stage) / stages)).chain(primes.iter().copied().filter(|&p| p > 2))
}

/// A pass whose length is an odd prime, in which each work-item sums one output. `roots` has one for each point.
#[kernel]
fn sum_directly<T: Float>(
    source: &[Complex<T>],
    target: &mut Complex<T>,
    rows: usize,
    stride: usize,
    roots: &[Complex<T>],
    twiddles: &[Complex<T>],
    layout: TwiddleLayout,
    inversion: Inversion<T>,
) {
    let (len, place) = (roots.len(), global_id(0));
    let (line, k) = (place / stride / len, place / stride % len);
    let first = (line / rows * len * rows + line % rows) * stride + place % stride;
    let point = |j: usize| inversion.prepare(source[first + j * rows * stride]);

    // Two sums that take turns lose less to rounding than one.
    let (mut cosines, mut sines, mut exponent) = ((point(0), zero()), (zero(), zero()), 0);
    for j in 1..len / 2 + 1 {
        exponent = if exponent + k < len { exponent + k } else { exponent + k - len };
        let (low, high, root) = (point(j), point(len - j), roots[exponent]);
        cosines = (add_scaled(cosines.1, add(low, high), root.re), cosines.0);
        sines = (add_scaled(sines.1, subtract(low, high), root.im), sines.0);
    }
    let sum = add(add(cosines.0, cosines.1), times_i(add(sines.0, sines.1)));
    *target = inversion.finish(if rows > 1 { multiply(sum, layout.get(twiddles, line % rows, k as u32)) } else { sum });
}
