//! The steps in which a group's threads cooperate, forced on the device, against the host.
#![allow(
    clippy::redundant_closure,
    reason = "a launch's lifetime is early-bound, so the kernel itself is not general enough"
)]

use oxcl::__private::tuning::{Force, cooperative_variants, force};
use oxcl::prelude::*;
use oxcl::{Error, Launch};

/// The places of the variants in [`cooperative_variants`].
const ROWS: usize = 0;
const KEPT: usize = 1;
const COLUMNS: usize = 2;
const PACKED: usize = 3;
const PARTS: usize = 4;
const STRUCTS: usize = 5;

/// Work-items and row lengths: a prime, either side of the slabs of 16 and 32, one and none. The variant is made for the first.
const SIZES: [[usize; 2]; 6] = [[13, 67], [5, 33], [8, 32], [3, 15], [1, 1], [2, 0]];

type Bind = for<'a> fn(&'a Vec<f32>, &'a mut Vec<f32>, usize) -> Launch<'a>;

fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7919 % 1009) as f32 / 97.0 - 3.0).collect()
}

/// The launch must give the host's bits or its panic, and `explain()` must say each of `steps`.
fn compare(variant: usize, steps: &[&str], bind: Bind) {
    let Some(device) = crate::common::opencl() else { return };
    let variant: Force = cooperative_variants(1)[variant];
    for [items, n] in SIZES {
        let input = floats(items * n.max(7));
        let outcome = |device: &Device| {
            let mut output = input.clone();
            match bind(&input, &mut output, n).run(device, items) {
                Ok(()) => Ok(output.into_iter().map(f32::to_bits).collect::<Vec<_>>()),
                Err(Error::Panic(panic)) => Err(panic.to_string()),
                Err(error) => panic!("{error}"),
            }
        };
        if [items, n] == SIZES[0] {
            let told = force(variant, || bind(&input, &mut input.clone(), n).explain(&device, items)).unwrap();
            let is_applied = steps.iter().all(|step| told.applied.iter().any(|note| note.contains(step)));
            // Groups can only meet through an ordered atomic, which Oclgrind lacks. The refusal must then say so.
            let lacks_order = told.not_applied.iter().any(|reason| reason.contains("lacks `Ordering::AcqRel`"));
            assert!(is_applied || lacks_order, "{told}");
        }
        assert_eq!(force(variant, || outcome(&device)), outcome(&Device::host()), "{items} rows of {n}");
    }
}

#[device]
fn squares(row: &[f32], mean: f32) -> f32 {
    row.iter().map(|value| (value - mean) * (value - mean)).sum()
}

#[kernel]
fn normalise(input: &[f32], output: &mut [f32], n: usize) {
    let start = global_id(0) * n;
    let row = &input[start..start + n];
    let top = row.iter().copied().fold(f32::MIN, f32::max);
    let scale = squares(row, top).sqrt() + 1.0;
    for (normal, value) in output[start..start + n].iter_mut().zip(row) {
        *normal = value / scale;
    }
}

#[test]
fn a_row_is_kept_between_a_maximum_a_sum_and_a_map() {
    compare(KEPT, &["is regrouped", "folded in order", "is spread", "keeps a row"], |input, output, n| {
        normalise(input, output, n)
    });
}

#[kernel]
fn share_out(input: &[f32], output: &mut [f32], n: usize) {
    let start = global_id(0) * n;
    let (row, shares) = (&input[start..start + n], &mut output[start..start + n]);
    let (mut largest, mut total) = (0, 0.0);
    for j in 1..n {
        if row[j] > row[largest] {
            largest = j;
        }
    }
    for (share, value) in shares.iter_mut().zip(row) {
        *share = value.abs() + largest as f32;
        total += *share;
    }
    shares.iter_mut().for_each(|share| *share /= total);
}

#[test]
fn a_best_is_found_by_its_position_and_a_row_is_updated_in_place() {
    compare(KEPT, &["would load again", "is regrouped", "keeps a row"], |input, output, n| share_out(input, output, n));
}

#[kernel]
fn trim(input: &[f32], output: &mut [f32], n: usize) {
    let (row, shares) = (&input[global_id(0) * n..][..n], &mut output[global_id(0) * n..][..n]);
    let total: f32 = row.iter().sum();
    for j in 0..n {
        shares[j] = row[j] / total;
    }
    for j in 0..n {
        if row[j] > 2.0 {
            break;
        }
        shares[j] = 0.0;
    }
}

#[test]
fn a_store_stays_if_the_loop_that_overwrites_it_may_be_left_early() {
    compare(KEPT, &["keeps a row"], |input, output, n| trim(input, output, n));
}

#[kernel]
fn smooth(input: &[f32], output: &mut [f32], n: usize) {
    let row = global_id(0) * n;
    for j in 1..n {
        output[row + j] = 0.75 * output[row + j - 1] + input[row + j];
    }
    for j in 1..n {
        output[row + j - 1] -= output[row + j];
    }
}

#[test]
fn loops_that_read_the_last_element_or_the_next_have_their_rows_staged() {
    compare(ROWS, &["staged both ways"], |input, output, n| smooth(input, output, n));
}

#[kernel]
fn centre_columns(input: &[f32], output: &mut [f32], n: usize) {
    let (column, width) = (global_id(0), global_size(0));
    let total: f32 = (0..n).map(|row| input[row * width + column]).sum();
    for row in 0..n {
        output[row * width + column] -= total;
    }
}

#[test]
fn lanes_go_across_columns() {
    compare(COLUMNS, &["folded in order", "is spread"], |input, output, n| centre_columns(input, output, n));
}

/// Work-item 4 reads past the end of the longest rows, at two different indices.
#[kernel]
fn look_up(input: &[f32], output: &mut [f32], n: usize) {
    let i = global_id(0);
    let mut sum = 0.0;
    for j in i * n..i * n + (input[i].abs() * 9.0) as usize % (n + 1) {
        let stray = if i == 4 && n > 60 && j % 8 == 7 { 5000 + j } else { 0 };
        sum += input[j] * input[input[j].abs() as usize % 7 + stray];
    }
    output[i] = sum;
}

#[test]
fn uneven_loops_are_packed_and_report_their_first_panic() {
    compare(PACKED, &["folded in order"], |input, output, n| look_up(input, output, n));
}

#[kernel]
fn last_least(input: &[f32], output: &mut [f32], n: usize) {
    let (mut least, mut place) = (0.0, n);
    for (j, value) in input[global_id(0) * n..][..n].iter().enumerate() {
        if value.floor() <= least {
            (least, place) = (value.floor(), j);
        }
    }
    output[global_id(0)] = place as f32 + least / 8.0;
}

#[test]
fn groups_agree_on_the_last_of_equal_bests() {
    compare(PARTS, &["across groups"], |input, output, n| last_least(input, output, n));
}

/// In the longest rows, work-item 4 meets a NaN.
#[kernel]
fn largest(input: &[f32], output: &mut [f32], n: usize) {
    let i = global_id(0);
    let row = input[i * n..][..n].iter().map(|value| if i == 4 && n > 60 { value.sqrt() } else { *value });
    output[i] = row.enumerate().max_by(|a, b| a.1.partial_cmp(&b.1).unwrap()).map_or(-1.0, |(j, _)| j as f32);
}

#[test]
fn an_owner_reports_a_comparison_that_fails_in_its_fold() {
    compare(ROWS, &["folded in order"], |input, output, n| largest(input, output, n));
}

/// Each lane could fold `count` and `best`, but the checks could then not run ahead without reading `marks`.
#[kernel]
fn survey(input: &[f32], output: &mut [f32], marks: &mut [u32], n: usize) {
    let (i, mut count, mut best) = (global_id(0), 0_u32, 0_u32);
    for j in 0..n {
        output[i * n + j] = input[input[i * n + j].abs() as usize];
        let mut score = 0_u32;
        for mark in &marks[20..][..n] {
            score = score.wrapping_add(mark ^ j as u32);
            count = count.wrapping_add(*mark);
        }
        best = best.max(score);
    }
    marks[i] = count ^ best;
}

#[test]
fn a_loop_whose_checks_forbid_regrouping_is_folded_in_order() {
    let Some(device) = crate::common::opencl() else { return };
    let outcome = |device: &Device| {
        let (input, mut output, mut marks) = (floats(5 * 33), vec![0.0; 5 * 33], Vec::from_iter(0..60));
        survey(&input, &mut output, &mut marks, 33).run(device, 5).unwrap();
        (output, marks)
    };
    assert_eq!(force(cooperative_variants(1)[ROWS], || outcome(&device)), outcome(&Device::host()));
}

#[kernel]
fn push(input: &[f32], output: &mut [f32]) {
    let i = global_id(0);
    for axis in 0..3 {
        if input[7 * i + axis] > 0.0 {
            output[7 * i + axis] += output[7 * i + 3 + axis] / output[7 * i + 6];
        }
    }
}

#[test]
fn only_the_written_fields_of_staged_structs_go_back() {
    compare(STRUCTS, &["structs of `output`"], |input, output, _| push(input, output));
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Walker {
    place: [f32; 2],
    steps: i32,
    id: u32,
    speed: f32,
}

#[kernel]
fn walk(walker: &mut Walker) {
    walker.place[1] += walker.speed * walker.place[0];
    walker.steps -= (walker.id % 3) as i32;
}

#[test]
fn fields_of_several_types_are_staged_as_their_bits() {
    let Some(device) = crate::common::opencl() else { return };
    // The ids have the bits of signalling NaNs.
    let walker = |i: u32| Walker { place: [i as f32, 0.5], steps: -7, id: 0x7F80_0001 + i, speed: 0.3 };
    let [mut found, mut expected] = [(); 2].map(|()| (0..37).map(walker).collect::<Vec<_>>());
    force(cooperative_variants(1)[STRUCTS], || {
        assert!(walk(&mut found).explain(&device, 37).unwrap().applied[0].contains("the structs of"));
        walk(&mut found).run(&device, 37).unwrap();
    });
    walk(&mut expected).run(&Device::host(), 37).unwrap();
    assert_eq!(found, expected);
}

#[kernel(fast_math)]
fn two_sums(input: &[f32], plain: &mut f32, compensated: &mut f32) {
    *plain = input.iter().sum();
    let mut lost = 0.0;
    for value in input {
        let (term, before) = (value - lost, *compensated);
        *compensated = before + term;
        lost = (*compensated - before) - term;
    }
}

#[test]
fn fast_math_regroups_a_plain_sum_but_not_a_compensated_one() {
    let Some(device) = crate::common::opencl() else { return };
    // In order, each one is lost beside the first term.
    let input: Vec<f32> = [16_777_216.0].into_iter().chain([1.0; 200]).collect();
    let (mut plain, mut compensated) = ([0.0], [0.0]);
    force(cooperative_variants(1)[ROWS], || two_sums(&input, &mut plain, &mut compensated).run(&device, 1)).unwrap();
    assert!(plain[0] > 16_777_316.0, "{plain:?}");
    assert_eq!(compensated, [16_777_416.0]);
}
