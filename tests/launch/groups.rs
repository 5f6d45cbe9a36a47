//! Work-groups: the host device against the specification, and OpenCL against both.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;
use crate::{assert_error, panic_of};

#[kernel]
fn reverse_blocks(input: &[u32], output: &mut [u32]) {
    let mut block = Local::<u32, 256>::new();
    block[local_id(0)] = input[global_id(0)];
    barrier();
    output[global_id(0)] = block[group_size(0) - 1 - local_id(0)];
}

#[test]
fn a_barrier_publishes_local_memory() -> Result<()> {
    let input: Vec<u32> = (0..768).collect();
    for device in devices() {
        for size in [256, 3] {
            let mut output = vec![0; 768];
            reverse_blocks(&input, &mut output).group_size(size).run(&device, ..)?;
            assert!(output.iter().eq(input.chunks(size).flat_map(|block| block.iter().rev())));
        }
    }
    Ok(())
}

#[test]
fn a_slice_can_be_written_on_both_sides_of_a_barrier() -> Result<()> {
    #[kernel(group_size = [4, 2])]
    fn transposed_sums(out: &mut [usize]) {
        let i = global_id(1) * global_size(0) + global_id(0);
        let mut tile = Local::<[usize; 4], 2>::new();
        for _ in 0..3 {
            out[i] += 1;
            tile[local_id(1)][local_id(0)] += i;
            barrier();
            out[i] += tile[1 - local_id(1)][3 - local_id(0)];
            barrier();
        }
    }
    for device in devices() {
        let mut out = [0; 32];
        transposed_sums(&mut out).run(&device, [8, 4])?;
        assert_eq!(out, std::array::from_fn(|i| 3 + 6 * (i ^ 0b1011)));
    }
    Ok(())
}

#[test]
fn local_memory_starts_at_zero_each_time() -> Result<()> {
    #[kernel(group_size = 32)]
    fn count(out: &mut u32) {
        for _ in 0..2 {
            let arrivals = Local::<AtomicU32, 1>::new();
            arrivals[0].fetch_add(1, Relaxed);
            barrier();
            *out += arrivals[0].load(Relaxed);
        }
    }
    for device in devices() {
        let mut out = [0; 320];
        count(&mut out).run(&device, ..)?;
        assert_eq!(out, [64; 320]);
    }
    Ok(())
}

#[test]
fn collectives_follow_the_order_of_local_ids() -> Result<()> {
    #[kernel(group_size = 6)]
    fn collect(input: &[i32], out: &mut [i32; 8]) {
        let x = input[global_id(0)];
        let (any, all) = (group_any(x < 0) as i32, group_all(x > 0) as i32);
        let (inclusive, exclusive) = (group_inclusive_sum(x), group_exclusive_sum(x));
        *out = [group_sum(x), group_min(x), group_max(x), inclusive, exclusive, group_broadcast(x, 4), any, all];
    }
    let input = [3, -1, 4, 0, -5, 9, i32::MAX, 7, 1, 8, 2, 8];
    let sum = |values: &[i32]| values.iter().copied().fold(0, i32::wrapping_add);
    for device in devices() {
        let mut out = [[0; 8]; 12];
        collect(&input, &mut out).run(&device, ..)?;
        for (i, found) in out.into_iter().enumerate() {
            let (group, k) = (&input[i / 6 * 6..][..6], i % 6);
            let (least, most) = (*group.iter().min().unwrap(), *group.iter().max().unwrap());
            let (any, all) = (i32::from(least < 0), i32::from(least > 0));
            assert_eq!(found, [sum(group), least, most, sum(&group[..=k]), sum(&group[..k]), group[4], any, all]);
        }
    }
    Ok(())
}

#[test]
fn a_float_sum_is_a_tree_of_pairs() -> Result<()> {
    #[kernel(group_size = 64)]
    fn total(x: &mut f32) {
        *x = group_sum(*x);
    }
    fn pairs(values: &[f32]) -> f32 {
        let (left, right) = values.split_at(values.len() / 2);
        if left.is_empty() { right[0] } else { pairs(left) + pairs(right) }
    }
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<f32> = (0..64).map(|_| (random.f32() - 0.5) * 10_f32.powi(random.i32(0..8))).collect();
    assert_ne!(pairs(&input), input.iter().sum::<f32>());
    for device in devices() {
        let mut x = input.clone();
        total(&mut x).run(&device, ..)?;
        assert_eq!(x, [pairs(&input); 64]);
    }
    Ok(())
}

#[test]
fn a_panic_before_a_barrier_does_not_hang() -> Result<()> {
    for device in devices() {
        let mut output = [0; 512];
        let panic = panic_of(reverse_blocks(&[1; 511], &mut output).group_size(256).run(&device, ..));
        assert_eq!(panic.work_item, [511, 0, 0]);
        reverse_blocks(&[1; 512], &mut output).group_size(256).run(&device, ..)?;
        assert_eq!(output, [1; 512]);
    }
    Ok(())
}

#[test]
fn a_broadcast_from_outside_the_group_panics() {
    #[kernel(group_size = 4)]
    fn spread(from: usize, x: &mut u32) {
        *x = group_broadcast(*x, from);
    }
    for device in devices() {
        let panic = panic_of(spread(4, &mut [0; 4]).run(&device, ..));
        assert_eq!(panic.message, "the group has 4 work-items but the broadcast is from 4");
    }
}

#[test]
fn groups_that_wait_must_be_full() {
    for device in devices() {
        let launch = reverse_blocks(&[0; 1000], &mut [0; 1000]).group_size(256).run(&device, ..);
        assert_error!(launch, Grid, "must divide the grid 1000", "next_multiple_of(256)");
    }
}

#[test]
fn every_device_refuses_what_the_compiler_refuses() {
    #[kernel(group_size = 4)]
    fn leaves_early(n: usize, x: &mut u32) {
        if global_id(0) >= n {
            return;
        }
        barrier();
        *x = 1;
    }
    #[kernel(group_size = 4)]
    fn holds_a_reference(x: &mut [u32]) {
        let first = &mut x[0];
        barrier();
        *first += 1;
    }
    for device in devices() {
        assert_error!(leaves_early(4, &mut [0; 4]).run(&device, ..), Refused, "every work-item", file!());
        assert_error!(holds_a_reference(&mut [0; 4]).run(&device, ..), Refused, "barrier");
        assert_error!(reverse_blocks(&[0; 4], &mut [0; 4]).run(&device, ..), Refused, "group_size");
    }
}

#[test]
fn a_value_outlives_the_memory_that_it_came_from() -> Result<()> {
    #[kernel(group_size = 8)]
    fn across_a_barrier(data: &mut [u32], old: &mut u32) {
        let before = data[global_id(0)];
        data[global_id(0)] = 9;
        barrier();
        *old = before;
    }

    #[kernel(group_size = 8)]
    fn across_a_loop(data: &mut [u32], old: &mut u32) {
        let before = data[global_id(0)];
        for row in 0..100 {
            data[row * 16 + global_id(0)] += 3;
        }
        *old = before;
    }

    for device in devices() {
        let (mut data, mut old) = ([7; 1600], [0; 16]);
        across_a_loop(&mut data, &mut old).run(&device, 16)?;
        assert_eq!((data, old), ([10; 1600], [7; 16]), "on {device}");
        across_a_barrier(&mut data, &mut old).run(&device, 16)?;
        assert_eq!((&data[..16], old), (&[9; 16][..], [10; 16]), "on {device}");
    }
    Ok(())
}
