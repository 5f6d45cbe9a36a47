//! Histograms of integers with few bins, in which work-items that run in step never meet in a bank of local memory.

use std::array::from_fn;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::add;
use crate::algo::number::{Arithmetic, Integer};
use crate::algo::pipeline::{Pipeline, Row, Stage};
use crate::algo::tile::{GROUP, ROUNDS};
use crate::prelude::*;
use crate::{Event, Result};

const MOST_BINS: usize = GROUP;
/// Each bin is counted in this many cells, one in each bank.
const COPIES: usize = 32;
/// One more bin takes what belongs in none.
const CELLS: usize = (MOST_BINS + 1) * COPIES;
/// With fewer items, a group would spend its time on zeroing and adding its cells.
const LEAST_ITEMS_EACH: usize = 4 * CELLS;
/// About as many groups as a compute unit has local memory for.
const GROUPS_PER_UNIT: usize = 6;

impl<S: Stage<Item: Integer>> Pipeline<'_, S> {
    /// Starts to add the counts to `halves`, unless another kernel suits better. An item without a bin is a panic that does
    /// not say which.
    pub(super) fn count_in_few_bins(self, halves: &mut Buffer<u32>) -> Result<Option<Event>> {
        let (len, bins, (a, b, c, d), info) = (self.rows()?, halves.len() / 2, &self.columns, self.device.info());
        if Self::IS_LARGE || bins > MOST_BINS || len < LEAST_ITEMS_EACH || info.local_memory < 48 << 10 {
            return Ok(None);
        }
        // No group counts more than a cell can hold.
        let groups = (len / LEAST_ITEMS_EACH).min(GROUPS_PER_UNIT * info.compute_units).max(len.div_ceil(1 << 31));
        let kernel = if const { size_of::<S::Row>() == 1 } { count_copies::<S, 16> } else { count_copies::<S, 4> };
        kernel(self.stage, a, b, c, d, len, bins, halves).enqueue(self.device, groups * GROUP).map(Some)
    }
}

#[kernel(group_size = GROUP)]
fn count_copies<S: Stage<Item: Integer>, const RUN: usize>(
    stage: S,
    a: &[<S::Row as Row>::A],
    b: &[<S::Row as Row>::B],
    c: &[<S::Row as Row>::C],
    d: &[<S::Row as Row>::D],
    len: usize,
    bins: usize,
    halves: &[AtomicU32],
) {
    let (id, cells) = (local_id(0), Local::<AtomicU32, CELLS>::new());
    let load = |position: usize| <S::Row as Row>::load(a, b, c, d, position);
    let count = |position: usize, row: S::Row| {
        if let Some(item) = stage.item(position, row) {
            let bin = item.radix_key().wrapping_sub(S::Item::POSITIVE_ZERO.radix_key()).min(MOST_BINS as u64);
            cells[bin as usize * COPIES + id % COPIES].fetch_add(1, Relaxed);
        }
    };
    let tile_len = ROUNDS * GROUP * RUN;
    for tile in (group_id(0)..len / tile_len).step_by(group_count(0)) {
        let position = |round: usize, offset: usize| tile * tile_len + (round * GROUP + id) * RUN + offset;
        let rows: [[S::Row; RUN]; ROUNDS] = from_fn(|round| from_fn(|offset| load(position(round, offset))));
        for round in 0..ROUNDS {
            for offset in 0..RUN {
                count(position(round, offset), rows[round][offset]);
            }
        }
    }
    for position in (len / tile_len * tile_len + global_id(0)..len).step_by(global_size(0)) {
        count(position, load(position));
    }
    barrier();

    let total =
        (0..COPIES).fold(0, |total: u32, at| total.wrapping_add(cells[id * COPIES + (id + at) % COPIES].load(Relaxed)));
    assert!(
        cells[MOST_BINS * COPIES + id % COPIES].load(Relaxed) == 0 && (id < bins || total == 0),
        "an item has no bin"
    );
    if id < bins && total > 0 {
        add(halves, id, total);
    }
}
