//! Subslices, and the methods of slices and arrays.

use std::cmp::Reverse;

use oxcl::prelude::*;

#[device]
fn digits(values: &[u8]) -> u64 {
    values.iter().fold(1, |number, &value| number * 256 + u64::from(value))
}

#[device]
fn sample(a: u8) -> [u8; 6] {
    [5, a, 3, a / 2, 9, 3]
}

cases!(
    fn ranges(a: usize, b: usize) -> [u64; 3] {
        let values = sample(7);
        [digits(&values[a..b]), digits(&values[..=a]), digits(&values[b..][..])]
    }

    fn lookups(a: u8, b: usize) -> ([Option<u8>; 3], [Option<u64>; 2], [bool; 5]) {
        let all = sample(a);
        let values = &all[..b % 7];
        let tests = [
            values.is_empty(),
            values.contains(&3),
            values.starts_with(&[5, 2]),
            values.ends_with(&[3]),
            values < &[5, 4][..],
        ];
        (
            [values.first().copied(), values.last().copied(), all.get(b).copied()],
            [all.get(2..b).map(digits), values.strip_prefix(&[5]).map(digits)],
            tests,
        )
    }

    fn splitting(a: u8, b: usize) -> ([u8; 6], u64) {
        let mut values = sample(a);
        let (left, right) = values.split_at_mut(b);
        if let (Some((first, _)), Some(last)) = (left.split_first_mut(), right.last_mut()) {
            std::mem::swap(first, last);
        }
        let rest = right.split_last().map_or(0, |(_, rest)| digits(rest));
        (values, rest)
    }

    fn chunks_and_windows(a: u8, b: usize) -> [u64; 6] {
        let values = sample(a);
        let (exact, mix) = (values.chunks_exact(b), |hash: u64, part: &[u8]| hash.rotate_left(9) ^ digits(part));
        [
            values.chunks(b).fold(0, mix),
            values.chunks(b).rev().fold(0, mix),
            digits(exact.remainder()),
            exact.fold(0, mix),
            values.windows(b).fold(0, mix),
            values.split(|&x| x == 3).fold(0, mix),
        ]
    }

    fn chunks_are_written(a: u8, b: u8) -> [u8; 6] {
        let mut values = sample(a);
        for (at, chunk) in values.chunks_mut(usize::from(b % 4) + 1).enumerate() {
            chunk[0] = at as u8;
        }
        for (pair, key) in values.chunks_exact_mut(2).zip([a, b]) {
            pair.swap(0, 1);
            pair[1] ^= key;
        }
        values
    }

    fn rearranging(a: u8, b: usize) -> [[u8; 6]; 4] {
        let [mut turned, mut back, mut filled, mut copied] = [sample(a); 4];
        turned.rotate_left(b);
        back[1..].rotate_right(b.min(5));
        back[..b].reverse();
        filled[b..].fill(a);
        copied.copy_within(..b / 2, 2);
        copied[4..].copy_from_slice(&turned[..2]);
        [turned, back, filled, copied]
    }

    fn sorting(a: u8, b: f32) -> ([u8; 6], [(u8, u8); 4], [f32; 4], [u8; 6]) {
        let (mut plain, mut descending) = (sample(a), sample(a));
        let (mut stable, mut floats) = ([(a, 0), (3, 1), (1, 2), (3, 3)], [b, 0.0, -1.0, 2.0]);
        plain.sort_unstable();
        stable.sort_by_key(|&(key, _)| key);
        floats.sort_by(f32::total_cmp);
        descending.sort_by_key(|&x| Reverse(x));
        (plain, stable, floats, descending)
    }

    fn searching(a: u8, b: usize) -> (Result<usize, usize>, Result<usize, usize>, usize) {
        let sorted = &[1, 3, 3, 3, 7, 65, 200][..b % 8];
        (sorted.binary_search(&a), sorted.binary_search_by(|x| (x / 2).cmp(&a)), sorted.partition_point(|&x| x <= a))
    }

    fn arrays(a: u8, b: usize) -> ([f32; 6], [usize; 12], [u8; 4], Option<[u8; 2]>, u64) {
        let (values, mut next) = (sample(a), 0);
        let squares = std::array::from_fn(|at| {
            next += at;
            next
        });
        let middle: [u8; 4] = values[1..5].try_into().unwrap();
        let rows = [[a, 1], [2, 3]];
        (
            values.map(|x| f32::from(x) / 2.0),
            squares,
            middle,
            values[b % 7..].first_chunk().copied(),
            digits(rows.as_flattened()),
        )
    }

    fn runs_and_chunks_from_the_back(a: u8, b: usize) -> ([u64; 3], Option<(u64, [u8; 2])>, [bool; 2]) {
        let all = sample(a);
        let values = &all[..b % 7];
        let mix = |hash: u64, part| hash.rotate_left(7) ^ digits(part);
        let (mut chained, mut total) = (std::iter::chain(values, &all), None::<u64>);
        chained.nth(2).inspect(|&&value| *total.get_or_insert_default() += u64::from(value));
        (
            [values.chunk_by(|x, y| x >= y).fold(0, mix), values.rchunks_exact(b % 4).fold(0, mix), total.unwrap_or(0)],
            values.split_last_chunk().map(|(rest, last)| (digits(rest), *last)),
            [values.iter().is_sorted_by(|x, y| x >= y), values.iter().is_sorted_by_key(|x| x % 3 == 0)],
        )
    }

    fn loops_that_read_what_they_stored(a: u8, b: u8) -> (u32, u32) {
        let mut values: [u32; 64] = std::array::from_fn(|i| i as u32 ^ u32::from(b));
        for i in 0..usize::from(a % 62) {
            values[i + 2] = values[i] + 1;
        }
        (values[usize::from(b % 64)], values.iter().sum())
    }

    fn large_private_arrays(a: u8, b: u8) -> (usize, u16) {
        let mut composite = [false; 256];
        for n in 2..16 {
            for multiple in (n * n..256).step_by(n) {
                composite[multiple] = true;
            }
        }
        let mut counts = [[0u16; 16]; 4];
        for n in a..=b {
            counts[usize::from(n % 4)][usize::from(n / 16)] += 1;
        }
        (composite[..a.into()].iter().filter(|&&is| !is).count(), counts[1].iter().sum())
    }
);
