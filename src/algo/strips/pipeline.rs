//! Reduces, scans and filters a pipeline whose rows or items are large.
//!
//! Each buffer between two launches starts as zeros, so that it holds valid values even after a panic.

use super::{is_large, own_runs, scan_strips};
use crate::algo::operator::{Operator, Sum};
use crate::algo::pipeline::{Column, Pipeline, Row, Stage};
use crate::algo::scan::inclusive_scan;
use crate::algo::tile::{GROUP, ROUNDS, RUN, SIDE, TILE};
use crate::prelude::*;
use crate::{BufferSliceMut, Event, Result};

const STRIP: usize = SIDE * RUN;

impl<S: Stage> Pipeline<'_, S> {
    pub(in crate::algo) const IS_LARGE: bool = is_large::<S::Row>() || is_large::<S::Item>();

    fn strip_totals(self, operator: impl Operator<S::Item>, identity: S::Item) -> Result<Buffer<S::Item>> {
        let (len, (a, b, c, d)) = (self.rows()?, &self.columns);
        let mut totals = self.device.zeros(len.next_multiple_of(TILE) / STRIP)?;
        fold_strips(self.stage, a, b, c, d, len, operator, identity, &mut totals).enqueue(self.device, ..)?;
        Ok(totals)
    }

    /// Starts to write the total of each tile.
    pub(in crate::algo) fn reduce_by_strips<O: Operator<S::Item>>(
        self,
        operator: O,
        identity: S::Item,
        mut totals: BufferSliceMut<'_, S::Item>,
    ) -> Result<Event> {
        if const { O::COMMUTES } {
            // These operators have small items, and an order of their own.
            let (len, (a, b, c, d), grid) = (self.rows()?, &self.columns, totals.len() * GROUP);
            let mut shares = self.device.zeros(grid)?;
            fold_shares(self.stage, a, b, c, d, len, operator, identity, &mut shares).enqueue(self.device, ..)?;
            reduce_shares(&shares, operator, identity, &mut totals).enqueue(self.device, grid)
        } else {
            let (mut strips, tiles) = (self.strip_totals(operator, identity)?, totals.len());
            scan_strips(operator, identity, ROUNDS, &Column(None), &mut strips, &mut totals).enqueue(self.device, tiles)
        }
    }

    /// Starts to write the scan. `ends` has the total up to the end of each tile, unless there is only one.
    pub(in crate::algo) fn scan_by_strips(
        self,
        operator: impl Operator<S::Item>,
        identity: S::Item,
        inclusive: bool,
        ends: Column<'_, S::Item>,
        out: &mut Buffer<S::Item>,
    ) -> Result<Event> {
        let (len, (a, b, c, d), device) = (self.rows()?, &self.columns, self.device);
        let (mut starts, tiles) = (self.strip_totals(operator, identity)?, len.div_ceil(TILE));
        scan_strips(operator, identity, ROUNDS, &ends, &mut starts, &mut device.zeros(tiles)?)
            .enqueue(device, tiles)?;
        scan_items(self.stage, a, b, c, d, len, operator, identity, inclusive, &starts, out)
            .enqueue(device, len.div_ceil(STRIP))
    }

    /// The items that the filters keep.
    pub(in crate::algo) fn compact_by_strips(self) -> Result<Buffer<S::Item>> {
        let (len, (a, b, c, d)) = (self.rows()?, &self.columns);
        let ends = inclusive_scan(&self.ones().strip_totals(Sum, 0)?)?;
        let mut out = self.device.zeros(ends.slice(ends.len().saturating_sub(1)..).to_vec()?.pop().unwrap_or(0))?;
        compact_items(self.stage, a, b, c, d, len, &ends, &mut out).run(self.device, len.div_ceil(STRIP))?;
        Ok(out)
    }
}

#[kernel]
fn fold_strips<S: Stage, O: Operator<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    operator: O,
    identity: S::Item,
    out: &mut S::Item,
) {
    let mut total = identity;
    for run in own_runs() {
        let mut own = identity;
        for index in run * RUN..len.min((run + 1) * RUN) {
            if let Some(item) = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)) {
                own = operator.combine(own, item);
            }
        }
        total = operator.combine(total, own);
    }
    *out = total;
}

/// Combines the items that one work-item of a group would have.
#[kernel]
fn fold_shares<S: Stage, O: Operator<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    operator: O,
    identity: S::Item,
    out: &mut S::Item,
) {
    let mut total = identity;
    for round in 0..ROUNDS {
        let first = global_id(0) / GROUP * TILE + (round * GROUP + global_id(0) % GROUP) * RUN;
        for index in first..len.min(first + RUN) {
            if let Some(item) = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)) {
                total = operator.combine(total, item);
            }
        }
    }
    *out = total;
}

#[kernel(group_size = GROUP)]
fn reduce_shares<T: DeviceType + Copy, O: Operator<T>>(shares: &[T], operator: O, identity: T, totals: &mut [T]) {
    if let Some(total) = operator.reduce_group(identity, shares[global_id(0)]) {
        totals[group_id(0)] = total;
    }
}

/// `starts` has the total before each strip.
#[kernel]
fn scan_items<S: Stage, O: Operator<S::Item>>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    operator: O,
    identity: S::Item,
    inclusive: bool,
    starts: &[S::Item],
    out: &mut [S::Item],
) {
    let mut earlier_runs = identity;
    for run in own_runs() {
        let (mut total, mut own) = (operator.combine(starts[global_id(0)], earlier_runs), identity);
        for index in run * RUN..len.min((run + 1) * RUN) {
            let item = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)).unwrap_or(identity);
            let before = total;
            (total, own) = (operator.combine(total, item), operator.combine(own, item));
            out[index] = if inclusive { total } else { before };
        }
        earlier_runs = operator.combine(earlier_runs, own);
    }
}

/// `ends` has the number of items up to the end of each strip.
#[kernel]
fn compact_items<S: Stage>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    ends: &[usize],
    out: &mut [S::Item],
) {
    let strip = global_id(0);
    let mut next = if strip > 0 { ends[strip - 1] } else { 0 };
    for index in strip * STRIP..len.min((strip + 1) * STRIP) {
        if let Some(item) = stage.item(index, <S::Row as Row>::load(a, b, c, d, index)) {
            out[next] = item;
            next += 1;
        }
    }
    assert!(next == ends[strip], "the filter kept other items on its second run");
}
