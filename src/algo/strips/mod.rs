//! Tiles of large elements, which have no room on a group's stack or in its local memory.
//!
//! Here a work-item takes a *strip*: the runs of one row of a [`GroupScan`](super::tile::GroupScan), an element at a time.
//! Strips meet in main memory, and need no group. Everything is combined in the order that a group would use, so the
//! results have the same bits.

mod pipeline;

use super::operator::Operator;
use super::tile::SIDE;
use crate::prelude::*;

/// The most bytes in an element of which each work-item of a group holds a whole tile's share.
const LARGEST_TILED: usize = 64;

pub const fn is_large<T>() -> bool {
    size_of::<T>() > LARGEST_TILED
}

/// Replaces the total of each strip by that of everything before it, and gives the total up to the end of each tile.
///
/// A tile has `rounds` times [`SIDE`] strips. It starts from the element of `ends` before its own, unless there are none.
#[kernel]
pub fn scan_strips<T: Copy, O: Operator<T>>(
    operator: O,
    identity: T,
    rounds: usize,
    ends: &[T],
    strips: &mut [T],
    total: &mut T,
) {
    let tile = global_id(0);
    let mut earlier = if tile > 0 && !ends.is_empty() { ends[tile - 1] } else { identity };
    for round in tile * rounds..(tile + 1) * rounds {
        let mut own = identity;
        for strip in round * SIDE..(round + 1) * SIDE {
            let value = strips[strip];
            strips[strip] = operator.combine(earlier, own);
            own = operator.combine(own, value);
        }
        earlier = operator.combine(earlier, own);
    }
    *total = earlier;
}

/// The runs of this work-item's strip.
#[device]
#[inline]
pub fn own_runs() -> std::ops::Range<usize> {
    global_id(0) * SIDE..(global_id(0) + 1) * SIDE
}
