//! The two kernels of a pass. A group has one work-item for each digit.

use std::array::from_fn;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::rank::{GROUP, TILE, WORDS_EACH, sort_by_nibble};
use crate::algo::number::Number;
use crate::prelude::*;

pub const DIGIT_BITS: u32 = 8;
pub const DIGITS: usize = GROUP;

/// A word stands for a key while its tile is sorted: its digit, above this many bits for its place in the tile.
const PLACE_BITS: u32 = 16;

/// Where in the tile one of this work-item's elements is. Adjacent work-items have adjacent elements.
#[device]
#[inline]
fn place(at: usize) -> usize {
    at * GROUP + local_id(0)
}

/// The element at a place in this group's tile, or the last one if the data ends before.
#[device]
fn element<T: Copy>(data: &[T], place: usize) -> T {
    data[(group_id(0) * TILE + place).min(data.len() - 1)]
}

#[device]
fn digits<K: Number>(keys: &[K], shift: u32) -> [u32; WORDS_EACH] {
    from_fn(|at| element(keys, place(at)).radix_key().wrapping_shr(shift) as u32 % DIGITS as u32)
}

/// Where the count of this work-item's digit in this tile is. In that order, a scan gives where its keys go.
#[device]
#[inline]
fn count_index() -> usize {
    local_id(0) * group_count(0) + group_id(0)
}

#[kernel(group_size = GROUP)]
pub fn count_digits<K: Number>(keys: &[K], shift: u32, counts: &mut [u32]) {
    let digits = digits(keys, shift);
    let own_counts = Local::<AtomicU32, DIGITS>::new();
    for at in 0..WORDS_EACH {
        if group_id(0) * TILE + place(at) < keys.len() {
            own_counts[digits[at] as usize % DIGITS].fetch_add(1, Relaxed);
        }
    }
    barrier();
    counts[count_index()] = own_counts[local_id(0)].load(Relaxed);
}

/// Sorts each tile by its digits first, so that keys which go to adjacent places are written together.
#[kernel(group_size = GROUP)]
pub fn scatter<K: Number, V: DeviceType + Copy, const PAIRS: bool, const LARGEST_STAGED: usize>(
    keys: &[K],
    values: &[V],
    shift: u32,
    counts: &[u32],
    starts: &[usize],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
) {
    let (count, start) = (counts[count_index()], starts[count_index()]);
    let digits = digits(keys, shift);
    let is_key = |at: usize| group_id(0) * TILE + place(at) < keys.len();

    // How far the keys with each digit move from their places in the sorted tile.
    let mut moves = Local::<usize, DIGITS>::new();
    moves[local_id(0)] = start.wrapping_sub(group_exclusive_sum(count) as usize);

    // What is beyond the end gets the greatest digit, and so stays last.
    let words = sort_tile(from_fn(|at| if is_key(at) { digits[at] } else { DIGITS as u32 - 1 }));
    let target = |at: usize| moves[(words[at] >> PLACE_BITS) as usize % DIGITS].wrapping_add(place(at));

    // The keys leave before the values come, which saves the registers for another group.
    let tile_keys = gather::<K, LARGEST_STAGED>(keys, words);
    for at in 0..WORDS_EACH {
        if is_key(at) {
            sorted_keys[target(at)] = tile_keys[at];
        }
    }
    if PAIRS {
        let tile_values = gather::<V, LARGEST_STAGED>(values, words);
        for at in 0..WORDS_EACH {
            if is_key(at) {
                sorted_values[target(at)] = tile_values[at];
            }
        }
    }
}

/// The words at this work-item's places, once the tile is in the order of its digits.
#[device]
#[inline]
fn sort_tile(digits: [u32; WORDS_EACH]) -> [u32; WORDS_EACH] {
    let mut words = Local::<u32, TILE>::new();
    for at in 0..WORDS_EACH {
        words[place(at)] = digits[at] << PLACE_BITS | place(at) as u32;
    }
    barrier();
    for nibble in 0..DIGIT_BITS / 4 {
        sort_by_nibble(&mut words, PLACE_BITS + 4 * nibble);
    }
    from_fn(|at| words[place(at)])
}

/// The elements of this group's tile that the words stand for. They pass through the group's memory unless they have
/// more than `LARGEST_STAGED` bytes.
#[device]
fn gather<T: DeviceType + Copy, const LARGEST_STAGED: usize>(data: &[T], words: [u32; WORDS_EACH]) -> [T; WORDS_EACH] {
    let source = |word: u32| (word as u16 as usize).min(TILE - 1);
    if size_of::<T>() > LARGEST_STAGED {
        return words.map(|word| element(data, source(word)));
    }
    let own: [T; WORDS_EACH] = from_fn(|at| element(data, place(at)));
    let mut tile = Local::<T, TILE>::new();
    for at in 0..WORDS_EACH {
        tile[place(at)] = own[at];
    }
    barrier();
    words.map(|word| tile[source(word)])
}
