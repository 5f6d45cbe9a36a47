//! What `tile` does, for large elements. See [`strips`](crate::algo::strips).

use super::Segments;
use super::tile::{Ends, RUN, Segmented, TILE, number_of};
use crate::algo::operator::Operator;
use crate::algo::pipeline::{Column, iter};
use crate::algo::strips::{own_runs, scan_strips};
use crate::algo::tile::SIDE;
use crate::prelude::*;
use crate::{BufferSlice, BufferSliceMut, Event, Result};

/// Whether a segment ends in some elements, and the total of what follows the last end.
type Stretches<T> = Buffer<(bool, T)>;

impl Segments {
    /// Everything before each strip, and up to the end of each tile. A tile starts from `carries`, if there are any.
    fn strip_starts<T: DeviceType + Copy>(
        &self,
        data: BufferSlice<'_, T>,
        operator: impl Operator<T>,
        identity: T,
        carries: Column<'_, (bool, T)>,
    ) -> Result<(Stretches<T>, Stretches<T>)> {
        let (device, tiles, nothing) = (self.device(), self.elements.div_ceil(TILE), (false, identity));
        let (mut strips, mut totals) = (device.filled(nothing, tiles * SIDE)?, device.filled(nothing, tiles)?);
        fold_stretches(&data, &self.ends, operator, identity, &mut strips).enqueue(device, ..)?;
        scan_strips(Segmented(operator), nothing, 1, &carries, &mut strips, &mut totals).enqueue(device, tiles)?;
        Ok((strips, totals))
    }

    /// Starts to write what each tile has of the segments that end in it, and of the one that goes on.
    pub(super) fn reduce_by_strips<T: DeviceType + Copy>(
        &self,
        data: BufferSlice<'_, T>,
        operator: impl Operator<T>,
        identity: T,
        out: &mut BufferSliceMut<'_, T>,
        tails: &mut Buffer<T>,
    ) -> Result<Event> {
        let (starts, totals) = self.strip_starts(data, operator, identity, Column(None))?;
        iter(&totals).convert(device_fn!(|(_, tail)| tail)).collect_into(&mut tails.slice_mut(..totals.len()))?;
        write_results(&data, &self.ends, &self.numbers, operator, identity, Wanted::Totals, &starts, out)
            .enqueue(self.device(), starts.len())
    }

    /// Starts to write the scan.
    pub(super) fn scan_by_strips<T: DeviceType + Copy>(
        &self,
        data: BufferSlice<'_, T>,
        operator: impl Operator<T>,
        identity: T,
        inclusive: bool,
        out: &mut Buffer<T>,
    ) -> Result<Event> {
        let (_, tails) = self.strip_starts(data, operator, identity, Column(None))?;
        let tails = tails.slice(..tails.len().saturating_sub(1));
        let carries = iter(&tails).scan(Segmented(operator), (false, identity), true)?;
        let (starts, _) = self.strip_starts(data, operator, identity, Column(Some(carries.as_slice())))?;
        let wanted = if inclusive { Wanted::Inclusive } else { Wanted::Exclusive };
        write_results(&data, &self.ends, &self.numbers, operator, identity, wanted, &starts, out)
            .enqueue(self.device(), starts.len())
    }
}

#[device]
#[derive(Clone, Copy)]
enum Wanted {
    Totals,
    Inclusive,
    Exclusive,
}

/// A run as a stretch, with `identity` beyond the end of the data.
#[device]
fn stretch_of<T: Copy, O: Operator<T>>(data: &[T], ends: Ends, operator: O, identity: T, run: usize) -> (bool, T) {
    let mut tail = identity;
    for index in run * RUN..(run + 1) * RUN {
        let element = if index < data.len() { data[index] } else { identity };
        tail = if ends.has(index % RUN) { identity } else { operator.combine(tail, element) };
    }
    (!ends.bits.is_multiple_of(1 << RUN), tail)
}

#[kernel]
fn fold_stretches<T: Copy, O: Operator<T>>(data: &[T], ends: &[Ends], operator: O, identity: T, out: &mut (bool, T)) {
    let mut total = (false, identity);
    for run in own_runs() {
        let own = stretch_of(data, Ends::from_element(ends, run * RUN), operator, identity, run);
        total = Segmented(operator).combine(total, own);
    }
    *out = total;
}

/// `starts` has everything before each strip, as a stretch.
#[kernel]
fn write_results<T: Copy, O: Operator<T>>(
    data: &[T],
    ends: &[Ends],
    numbers: &[u32],
    operator: O,
    identity: T,
    wanted: Wanted,
    starts: &[(bool, T)],
    out: &mut [T],
) {
    let mut earlier_runs = (false, identity);
    for run in own_runs() {
        let own_ends = Ends::from_element(ends, run * RUN);
        let (mut total, mut rank) =
            (Segmented(operator).combine(starts[global_id(0)], earlier_runs).1, own_ends.before);
        for index in run * RUN..data.len().min((run + 1) * RUN) {
            let (inclusive, is_end) = (operator.combine(total, data[index]), own_ends.has(index % RUN));
            match wanted {
                Wanted::Totals if is_end => out[number_of(numbers, rank)] = inclusive,
                Wanted::Totals => {}
                Wanted::Inclusive => out[index] = inclusive,
                Wanted::Exclusive => out[index] = total,
            }
            total = if is_end { identity } else { inclusive };
            rank = rank.wrapping_add(u32::from(is_end));
        }
        earlier_runs = Segmented(operator).combine(earlier_runs, stretch_of(data, own_ends, operator, identity, run));
    }
}
