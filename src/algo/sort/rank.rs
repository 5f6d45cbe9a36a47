//! A stable sort of one tile of words, in the group's own memory.

use std::array::from_fn;

use crate::prelude::*;

pub const GROUP: usize = 256;
/// A work-item counts its words in four bits. An odd number also spreads adjacent work-items over the banks.
pub const WORDS_EACH: usize = 15;
pub const TILE: usize = GROUP * WORDS_EACH;

/// A work-item's sixteen counts are shared as this many words: that of `n` in the low half of word `n`, and that of
/// `n + 8` in the high half.
const COUNT_WORDS: usize = 8;

/// Where word `n` of a work-item's counts is, for `index = n * GROUP + work_item`. The gaps keep off bank conflicts.
#[device]
#[inline]
fn count_cell(index: usize) -> usize {
    index + index / 32
}

/// Sorts the words by their four bits from `shift` up. They are published when it is called, and when it returns.
#[device]
#[inline]
pub fn sort_by_nibble(words: &mut Local<u32, TILE>, shift: u32) {
    let id = local_id(0);
    let own: [u32; WORDS_EACH] = from_fn(|at| words[id * WORDS_EACH + at]);
    let mut counts = 0_u64;
    let equals_before = own.map(|word| {
        let field = (word >> shift & 15) * 4;
        let before = (counts >> field) as u32 & 15;
        counts = counts.wrapping_add(1 << field);
        before
    });
    barrier();

    // The words are in registers now, so the tile can hold the counts.
    for n in 0..COUNT_WORDS {
        let (low, high) = (counts as u32 >> (4 * n) & 15, (counts >> 32) as u32 >> (4 * n) & 15);
        words[count_cell(n * GROUP + id)] = high << 16 | low;
    }
    barrier();
    let totals = scan_counts(words);
    let ranks: [u32; WORDS_EACH] = from_fn(|at| {
        let nibble = own[at] >> shift & 15;
        // All that the low halves count comes before all that the high halves do.
        let starts = words[count_cell(nibble as usize % COUNT_WORDS * GROUP + id)].wrapping_add(totals << 16);
        (starts >> (nibble / 8 * 16) & 0xffff) + equals_before[at]
    });
    barrier();

    for at in 0..WORDS_EACH {
        words[(ranks[at] as usize).min(TILE - 1)] = own[at];
    }
    barrier();
}

/// Replaces each word of counts by the sum of those before it, publishes them, and returns the sum of all.
#[device]
#[inline]
fn scan_counts(words: &mut Local<u32, TILE>) -> u32 {
    let first = count_cell(local_id(0) * COUNT_WORDS);
    let counts: [u32; COUNT_WORDS] = from_fn(|at| words[first + at]);
    let mut total = group_exclusive_sum(counts.into_iter().fold(0, u32::wrapping_add));
    for at in 0..COUNT_WORDS {
        words[first + at] = total;
        total = total.wrapping_add(counts[at]);
    }
    if local_id(0) == GROUP - 1 {
        words[TILE - 1] = total;
    }
    barrier();
    words[TILE - 1]
}
