//! Kernels with barriers, local memory and atomics. Most leave out one barrier if a number says so.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::prelude::*;

use super::{race, verdicts};

verdicts! {
    #[group_size = 256]
    fn halving_tree(y, waits, _) {
        let (mut sums, l) = (Local::<u32, 256>::new(), local_id(0));
        sums[l] = y[global_id(0)];
        barrier();
        let mut half = 128;
        while half > 0 {
            if l < half {
                sums[l] += sums[l + half];
            }
            if half >= waits {
                barrier();
            }
            half /= 2;
        }
        y[global_id(0)] = sums[0];
    }
    [proved 1 << 20, 1, 0; refused 1 << 20, 2, 0; refused 1 << 20, 32, 0]

    #[group_size = 256]
    fn doubling_tree(y, results, _) {
        let (mut sums, l) = (Local::<u32, 256>::new(), local_id(0));
        sums[l] = y[global_id(0)];
        for level in 0..8 {
            barrier();
            if l % (2 << level) == 0 {
                sums[l] += sums[l + (1 << level)];
            }
        }
        if l == 0 {
            y[results + group_id(0)] = sums[0];
        }
    }
    [proved 1 << 20, 1 << 20, 0; refused 1 << 20, 0, 0]

    #[group_size = 64]
    fn a_tree_whose_size_depends_on_the_group(y, len, round_up) {
        let (mut sums, l, mut count) = (Local::<u32, 64>::new(), local_id(0), (len - group_id(0) * 64).min(64));
        sums[l] = y[global_id(0)];
        while count > 1 {
            barrier();
            let half = (count + round_up) / 2;
            if l + half < count {
                sums[l] += sums[l + half];
            }
            count = half;
        }
    }
    [proved 1024, 1001, 1; refused 1024, 1001, 0]

    #[group_size = 128]
    fn scan(y, waits, _) {
        let (mut sums, l, mut distance) = (Local::<u32, 128>::new(), local_id(0), 1);
        sums[l] = y[global_id(0)];
        while distance < 128 {
            barrier();
            let earlier = if l >= distance { sums[l - distance] } else { 0 };
            if waits == 1 {
                barrier();
            }
            sums[l] += earlier;
            distance *= 2;
        }
        y[global_id(0)] = sums[l];
    }
    [proved 1 << 20, 1, 0; refused 1 << 20, 0, 0]

    #[group_size = 256]
    fn bitonic_sort(y, _, _) {
        let (mut keys, l, mut size) = (Local::<u32, 256>::new(), local_id(0), 2);
        keys[l] = y[global_id(0)];
        while size <= 256 {
            let mut distance = size / 2;
            while distance > 0 {
                barrier();
                let partner = l ^ distance;
                if partner > l && (keys[l] > keys[partner]) == (l & size == 0) {
                    (keys[l], keys[partner]) = (keys[partner], keys[l]);
                }
                distance /= 2;
            }
            size *= 2;
        }
        barrier();
        y[global_id(0)] = keys[l];
    }
    [proved 1 << 20, 0, 0]

    #[group_size = [16, 16]]
    fn tiled_product(y, side, waits) {
        let (mut tile, mut sum) = (Local::<[u32; 16], 16>::new(), 0);
        for slab in 0..side / 16 {
            tile[local_id(1)][local_id(0)] = y[side * side + global_id(1) * side + slab * 16 + local_id(0)];
            barrier();
            sum += (0..16).map(|k| tile[local_id(1)][k] * tile[k][local_id(0)]).sum::<u32>();
            if waits == 1 {
                barrier();
            }
        }
        y[global_id(1) * side + global_id(0)] = sum;
    }
    [proved [1280, 1280], 1280, 1; refused [1280, 1280], 1280, 0; proved [16, 16], 16, 0]

    #[group_size = 64]
    fn two_buffers_need_one_barrier(y, steps, buffers) {
        let (mut rows, l) = (Local::<u32, 128>::new(), local_id(0));
        for step in 0..steps {
            let row = step % buffers * 64;
            rows[row + l] = y[global_id(0)];
            barrier();
            y[global_id(0)] = rows[row + (l + 1) % 64];
        }
    }
    [proved 6400, 1000, 2; refused 6400, 1000, 1]

    #[group_size = [8, 8]]
    fn a_tile_with_a_halo(y, step, _) {
        let mut tile = Local::<u32, 100>::new();
        for k in (local_id(1) * 8 + local_id(0)..100).step_by(step) {
            tile[k] = y[1_000_000 + k];
        }
        barrier();
        y[global_id(1) * 1000 + global_id(0)] = tile[local_id(1) * 10 + local_id(0) + 11];
    }
    [proved [1000, 1000], 64, 0; refused [1000, 1000], 63, 0]

    #[group_size = 64]
    fn a_barrier_orders_only_its_own_group(y, distance, _) {
        let theirs = y[global_id(0) ^ distance];
        barrier();
        y[global_id(0)] = theirs;
    }
    [proved 6400, 63, 0; refused 6400, 64, 0]

    #[group_size = 64]
    fn a_group_operation_orders_nothing(y, distance, _) {
        let mut shared = Local::<u32, 64>::new();
        shared[local_id(0)] = 1;
        let total = group_sum(y[global_id(0)]);
        y[global_id(0)] = total + shared[local_id(0) ^ distance];
    }
    [proved 64, 0, 0; refused 64, 1, 0]
}

#[test]
fn atomics_and_own_elements_cannot_race() {
    #[kernel(race_free, group_size = 64)]
    fn count(keys: &[u32], totals: &[AtomicU32], seen: &mut u32) {
        let bins = Local::<AtomicU32, 64>::new();
        *seen = bins[keys[global_id(0)] as usize].fetch_add(1, Relaxed);
        barrier();
        totals[local_id(0)].fetch_add(bins[local_id(0)].load(Relaxed), Relaxed);
    }
    assert_eq!(race(count(&[0; 128], &mut [0; 64], &mut [0; 128]), 128), None);
}

#[test]
fn a_barrier_publishes_a_slice_to_its_group() {
    #[kernel(race_free, group_size = 64)]
    fn spread(y: &mut [u32], rounds: u32) {
        for _ in 0..rounds {
            let theirs = y[global_id(0) ^ 1] + y[global_id(0) ^ 32];
            barrier();
            y[global_id(0)] = theirs;
            barrier();
        }
    }
    for device in crate::common::devices() {
        let mut y: Vec<u32> = (0..256).collect();
        let expected = (0..3).fold(y.clone(), |y, _| (0..256).map(|i| y[i ^ 1] + y[i ^ 32]).collect());
        spread(&mut y, 3).run(&device, ..).unwrap();
        assert_eq!(y, expected, "{}", device.name());
    }
    assert!(spread::source().unwrap().contains("CLK_GLOBAL_MEM_FENCE"));
}
