//! How a group scans the segments in its tile. Each work-item has one run of adjacent elements.

use std::array::from_fn;

use crate::algo::operator::Operator;
use crate::algo::tile::{GROUP, GroupScan, clamped};
use crate::prelude::*;

pub const RUN: usize = 8;
pub const TILE: usize = GROUP * RUN;
pub const WORD_BITS: usize = 32;

/// Which of [`WORD_BITS`] adjacent elements are the last of their segments.
#[device]
#[derive(Clone, Copy)]
pub struct Ends {
    pub bits: u32,
    /// How many segments have ended before the first of them.
    pub before: u32,
}

#[device]
impl Ends {
    /// The same for the elements from `first` on, as far as they are in its word.
    #[inline]
    pub fn from_element(words: &[Self], first: usize) -> Self {
        let (word, offset) = (clamped(words, first / WORD_BITS), first % WORD_BITS);
        let earlier = word.bits & !(u32::MAX << offset);
        Self { bits: word.bits >> offset, before: word.before.wrapping_add(earlier.count_ones()) }
    }

    #[inline]
    pub fn of_run(words: &[Self]) -> Self {
        Self::from_element(words, global_id(0) * RUN)
    }

    #[inline]
    pub fn has(self, offset: usize) -> bool {
        self.bits >> offset & 1 == 1
    }
}

/// The number of the segment that is the `rank`th to end.
#[device]
#[inline]
pub fn number_of(numbers: &[u32], rank: u32) -> usize {
    (if (rank as usize) < numbers.len() { numbers[rank as usize] } else { rank }) as usize
}

/// Combines stretches of elements. Each is whether a segment ends in it, and the total of what follows its last end.
#[device]
#[derive(Clone, Copy)]
pub struct Segmented<O>(pub O);

#[device]
impl<T: Copy, O: Operator<T>> Operator<(bool, T)> for Segmented<O> {
    const COMMUTES: bool = false;
    const MAY_PANIC: bool = O::MAY_PANIC;

    fn combine(self, left: (bool, T), right: (bool, T)) -> (bool, T) {
        (left.0 | right.0, if right.0 { right.1 } else { self.0.combine(left.1, right.1) })
    }
}

/// This work-item's run, with `outside` beyond the end.
#[device]
pub fn load_run<T: Copy>(data: &[T], outside: T) -> [T; RUN] {
    let first = global_id(0) * RUN;
    if first + RUN <= data.len() {
        return from_fn(|offset| data[first + offset]);
    }
    from_fn(|offset| if first + offset < data.len() { data[first + offset] } else { outside })
}

#[device]
#[derive(Clone, Copy)]
pub struct Scanned<T> {
    /// The totals before each element of the run, and up to it.
    exclusive: [T; RUN],
    inclusive: [T; RUN],
    /// The whole tile as a stretch. Only the first work-item knows it.
    tile: (bool, T),
}

/// `carry` is the total of what the tile's first segment has in earlier tiles, if that is to be counted.
#[device]
pub fn scan_tile<T: DeviceType + Copy, O: Operator<T>>(
    operator: O,
    [identity, carry]: [T; 2],
    run: [T; RUN],
    ends: Ends,
) -> Scanned<T> {
    let mut tail = identity;
    for offset in 0..RUN {
        tail = if ends.has(offset) { identity } else { operator.combine(tail, run[offset]) };
    }
    let mut scan = GroupScan::new(Segmented(operator), (false, identity), (false, carry));
    let mut total = scan.advance((!ends.bits.is_multiple_of(1 << RUN), tail)).1;
    let (mut exclusive, mut inclusive) = (run, run);
    for offset in 0..RUN {
        (exclusive[offset], inclusive[offset]) = (total, operator.combine(total, run[offset]));
        total = if ends.has(offset) { identity } else { inclusive[offset] };
    }
    Scanned { exclusive, inclusive, tile: scan.total }
}

/// Writes what the tile has of each segment that ends in it, and of the one that goes on.
#[device]
pub fn write_totals<T: Copy>(scanned: Scanned<T>, ends: Ends, numbers: &[u32], out: &mut [T], tails: &mut [T]) {
    let mut rank = ends.before;
    for offset in 0..RUN {
        if ends.has(offset) {
            out[number_of(numbers, rank).min(out.len() - 1)] = scanned.inclusive[offset];
            rank = rank.wrapping_add(1);
        }
    }
    if local_id(0) == 0 {
        tails[group_id(0)] = scanned.tile.1;
    }
}

#[kernel(group_size = GROUP)]
pub fn reduce_segments<T: DeviceType + Copy, O: Operator<T>>(
    data: &[T],
    ends: &[Ends],
    numbers: &[u32],
    operator: O,
    identity: T,
    out: &mut [T],
    tails: &mut [T],
) {
    let ends = Ends::of_run(ends);
    let scanned = scan_tile(operator, [identity; 2], load_run(data, identity), ends);
    write_totals(scanned, ends, numbers, out, tails);
}

#[kernel(group_size = GROUP)]
pub fn tile_tails<T: DeviceType + Copy, O: Operator<T>>(
    data: &[T],
    ends: &[Ends],
    operator: O,
    identity: T,
    tails: &mut [(bool, T)],
) {
    let scanned = scan_tile(operator, [identity; 2], load_run(data, identity), Ends::of_run(ends));
    if local_id(0) == 0 {
        tails[group_id(0)] = scanned.tile;
    }
}

/// `carries` has everything up to the end of each tile but the last, as a stretch.
#[kernel(group_size = GROUP)]
pub fn scan_segments<T: DeviceType + Copy, O: Operator<T>>(
    data: &[T],
    ends: &[Ends],
    operator: O,
    identity: T,
    inclusive: bool,
    carries: &[(bool, T)],
    out: &mut [T],
) {
    let carry = if group_id(0) > 0 { carries[group_id(0) - 1].1 } else { identity };
    let scanned = scan_tile(operator, [identity, carry], load_run(data, identity), Ends::of_run(ends));
    let results: [T; RUN] = from_fn(|at| if inclusive { scanned.inclusive[at] } else { scanned.exclusive[at] });
    let first = global_id(0) * RUN;
    if first + RUN <= out.len() {
        for offset in 0..RUN {
            out[first + offset] = results[offset];
        }
    } else {
        for offset in 0..RUN {
            if first + offset < out.len() {
                out[first + offset] = results[offset];
            }
        }
    }
}
