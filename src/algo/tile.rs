//! How a group works through its share of a pipeline, a *tile*.
//!
//! A tile is read in rounds. In each, every work-item takes a *run* of adjacent items, and adjacent work-items take
//! adjacent runs, so that each access is wide and coalesced.

use std::array::from_fn;

use super::operator::Operator;
use super::pipeline::{Row, Slices, Stage};
use crate::prelude::*;

/// The work-items of a group are also seen as a square with this side.
pub const SIDE: usize = 16;
pub const GROUP: usize = SIDE * SIDE;
pub const RUN: usize = 4;
pub const ROUNDS: usize = 4;
pub const TILE: usize = GROUP * RUN * ROUNDS;

/// One work-item's part of a tile.
pub type Runs<T> = [[T; RUN]; ROUNDS];

/// Where one of this work-item's items is.
#[device]
#[inline]
pub fn position(round: usize, offset: usize) -> usize {
    group_id(0) * TILE + (round * GROUP + local_id(0)) * RUN + offset
}

#[device]
#[inline]
pub fn tile_is_whole(len: usize) -> bool {
    (group_id(0) + 1) * TILE <= len
}

/// This work-item's items. Those beyond the end, or filtered out, are `None`.
#[device]
pub fn read_tile<S: Stage>(stage: S, columns: Slices<'_, S::Row>, len: usize) -> Runs<Option<S::Item>> {
    let rows = if tile_is_whole(len) { load_rows::<S>(columns, None) } else { load_rows::<S>(columns, Some(len)) };
    items(stage, rows, Some(len))
}

/// As [`read_tile`], in a branch for tiles that are whole, where no item needs a test.
#[device]
pub fn read_whole_tile<S: Stage>(stage: S, columns: Slices<'_, S::Row>) -> Runs<Option<S::Item>> {
    items(stage, load_rows::<S>(columns, None), None)
}

/// As [`read_tile`], in the other branch.
#[device]
pub fn read_partial_tile<S: Stage>(stage: S, columns: Slices<'_, S::Row>, len: usize) -> Runs<Option<S::Item>> {
    items(stage, load_rows::<S>(columns, Some(len)), Some(len))
}

/// Loads come before the stage and its branches, so that they are all in flight together.
#[device]
fn load_rows<S: Stage>((a, b, c, d): Slices<'_, S::Row>, end: Option<usize>) -> Runs<S::Row> {
    let load = |index: usize| <S::Row as Row>::load(a, b, c, d, end.map_or(index, |end| index.min(end - 1)));
    from_fn(|round| from_fn(|offset| load(position(round, offset))))
}

#[device]
fn items<S: Stage>(stage: S, rows: Runs<S::Row>, end: Option<usize>) -> Runs<Option<S::Item>> {
    from_fn(|round| {
        from_fn(|offset| {
            let index = position(round, offset);
            if end.is_none_or(|end| index < end) { stage.item(index, rows[round][offset]) } else { None }
        })
    })
}

/// Combines the items of a run onto `start`.
#[device]
pub fn fold_run<T: Copy, O: Operator<T>>(operator: O, start: T, run: [Option<T>; RUN]) -> T {
    let mut total = start;
    for item in run {
        if let Some(item) = item {
            total = operator.combine(total, item);
        }
    }
    total
}

/// Combines all the items of a work-item onto `start`.
#[device]
pub fn fold_runs<T: Copy, O: Operator<T>>(operator: O, start: T, runs: Runs<Option<T>>) -> T {
    let mut total = start;
    for run in runs {
        total = fold_run(operator, total, run);
    }
    total
}

/// An element of data that is not empty, without the check that would keep several loads from being in flight.
#[device]
pub fn clamped<T: Copy>(data: &[T], index: usize) -> T {
    data[index.min(data.len() - 1)]
}

/// A running total over a sequence that the group goes through one value for each work-item at a time.
#[device]
pub struct GroupScan<T, O> {
    operator: O,
    identity: T,
    /// A cell for each work-item. Each row ends in one for the row itself, which also staggers the rows over the banks.
    cells: Local<[T; SIDE + 1], SIDE>,
    /// Of every value so far. Only the first work-item knows it.
    pub total: T,
}

#[device]
impl<T: DeviceType + Copy, O: Operator<T>> GroupScan<T, O> {
    pub fn new(operator: O, identity: T, total: T) -> Self {
        Self { operator, identity, cells: Local::new(), total }
    }

    /// Takes in a value from each work-item, and returns the total of everything before this one's.
    pub fn advance(&mut self, value: T) -> T {
        let id = local_id(0);
        let (row, column) = (id / SIDE, id % SIDE);
        self.cells[row][column] = value;
        barrier();
        if id < SIDE {
            let mut total = self.identity;
            for column in 0..SIDE {
                let value = self.cells[id][column];
                self.cells[id][column] = total;
                total = self.operator.combine(total, value);
            }
            self.cells[id][SIDE] = total;
        }
        barrier();
        if id == 0 {
            // The rows are combined among themselves first, so that a large total is rounded once.
            let mut total = self.identity;
            for row in 0..SIDE {
                let value = self.cells[row][SIDE];
                self.cells[row][SIDE] = self.operator.combine(self.total, total);
                total = self.operator.combine(total, value);
            }
            self.total = self.operator.combine(self.total, total);
        }
        barrier();
        self.operator.combine(self.cells[row][SIDE], self.cells[row][column])
    }
}
