//! `Local` memory and barriers, as kernels really use them.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;

const GROUP: usize = 16;

#[device]
fn sum_in_place(values: &mut Local<u32, GROUP>) -> u32 {
    let mut half = GROUP / 2;
    while half > 0 {
        barrier();
        if local_id(0) < half {
            values[local_id(0)] += values[local_id(0) + half];
        }
        half /= 2;
    }
    barrier();
    values[0]
}

#[device]
fn sum_of_group(x: u32) -> u32 {
    let mut values = Local::new();
    values[local_id(0)] = x;
    sum_in_place(&mut values)
}

#[test]
fn helpers_may_make_local_memory_and_wait() -> Result<()> {
    #[kernel(group_size = GROUP)]
    fn sums(x: &mut u32) {
        *x = sum_of_group(*x) * 1000 + sum_of_group(1);
    }
    for device in devices() {
        let mut x: Vec<u32> = (0..32).collect();
        sums(&mut x).run(&device, ..)?;
        assert_eq!(x, [[120_016; GROUP], [376_016; GROUP]].concat());
    }
    Ok(())
}

#[test]
fn a_flag_in_local_memory_can_end_a_loop() -> Result<()> {
    /// Odd-even transposition sort, until a round swaps nothing.
    #[kernel(group_size = GROUP)]
    fn sort(x: &mut u32) {
        let (i, mut keys) = (local_id(0), Local::<u32, GROUP>::new());
        keys[i] = *x;
        loop {
            let swaps = Local::<std::sync::atomic::AtomicU32, 1>::new();
            for parity in 0..2 {
                barrier();
                if i % 2 == parity && i + 1 < GROUP && keys[i] > keys[i + 1] {
                    keys.swap(i, i + 1);
                    swaps[0].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                }
            }
            barrier();
            if swaps[0].load(std::sync::atomic::Ordering::Relaxed) == 0 {
                break;
            }
        }
        *x = keys[i];
    }
    let mut random = fastrand::Rng::with_seed(4);
    let input: Vec<u32> = (0..3 * GROUP).map(|_| random.u32(..)).collect();
    let mut expected = input.clone();
    expected.chunks_mut(GROUP).for_each(<[u32]>::sort);
    for device in devices() {
        let mut x = input.clone();
        sort(&mut x).run(&device, ..)?;
        assert_eq!(x, expected);
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Sample {
    weight: f32,
    count: u16,
    is_set: bool,
}

#[test]
fn what_nobody_wrote_reads_as_zero() -> Result<()> {
    #[kernel(group_size = 4)]
    fn with_gaps(sample: &mut Sample, number: &mut u64) {
        let (i, mut samples, mut numbers) = (local_id(0), Local::<Sample, 8>::new(), Local::<u64, 5>::new());
        samples[2 * i] = Sample { weight: 0.5, count: i as u16, is_set: true };
        numbers[i] = 9;
        barrier();
        (*sample, *number) = (samples[i + 1], numbers[i + 1]);
    }
    for device in devices() {
        let (mut samples, mut numbers) = ([Sample::default(); 64], [1; 64]);
        with_gaps(&mut samples, &mut numbers).run(&device, ..)?;
        let set = |count| Sample { weight: 0.5, count, is_set: true };
        assert_eq!(samples[..], [Sample::default(), set(1), Sample::default(), set(2)].repeat(16));
        assert_eq!(numbers[..], [9, 9, 9, 0].repeat(16));
    }
    Ok(())
}

#[test]
fn more_than_the_device_has_is_refused() {
    #[kernel(group_size = 4)]
    fn greedy(x: &mut u32) {
        let mut block = Local::<u32, { 1 << 26 }>::new();
        block[*x as usize] = 1;
        barrier();
        *x = block[0];
    }
    if let Some(device) = crate::common::opencl() {
        crate::common::harness::assert_error!(
            greedy(&mut [0; 4]).run(&device, ..),
            Unsupported,
            "bytes of local memory"
        );
    }
}

#[test]
fn a_flag_that_every_work_item_clears_is_still_shared() -> Result<()> {
    #[kernel(group_size = 4)]
    fn any_is_odd(x: &mut u32) {
        let flag = Local::<AtomicU32, 1>::new();
        flag[0].store(0, Relaxed);
        barrier();
        if *x % 2 == 1 {
            flag[0].store(1, Relaxed);
        }
        barrier();
        *x = flag[0].load(Relaxed);
    }
    #[kernel(group_size = 4)]
    fn the_same_without_atomics(x: &mut u32) {
        let mut flag = Local::<u32, 1>::new();
        flag[0] = 0;
        barrier();
        if *x % 2 == 1 {
            flag[0] = 1;
        }
        barrier();
        *x = flag[0];
    }
    for device in devices() {
        let [mut a, mut b] = [[0, 2, 5, 4, 0, 2, 4, 6]; 2];
        any_is_odd(&mut a).run(&device, ..)?;
        the_same_without_atomics(&mut b).run(&device, ..)?;
        assert_eq!([a, b], [[1, 1, 1, 1, 0, 0, 0, 0]; 2], "on {device}");
    }
    Ok(())
}

#[test]
fn a_group_goes_on_after_a_barrier_that_it_skips() -> Result<()> {
    #[kernel(group_size = 4)]
    fn count(waits: bool, x: &mut u32) {
        barrier();
        if waits {
            barrier();
        }
        *x += 1;
    }
    for device in devices() {
        let mut x = [1; 4];
        count(false, &mut x).run(&device, ..)?;
        assert_eq!(x, [2; 4], "on {device}");
    }
    Ok(())
}

#[test]
fn some_work_items_skip_the_end_of_a_turn_that_the_group_may_leave() -> Result<()> {
    #[kernel(group_size = 6)]
    fn count(rounds: u32, x: &mut u32) {
        let (id, mut counts) = (local_id(0), [0; 3]);
        'rounds: for round in 0..rounds {
            for step in 0..3 {
                barrier();
                if group_all(round == 1 && step == 1) {
                    continue 'rounds;
                }
                if group_any(round == 3 && id == 5) {
                    break 'rounds;
                }
                if id % 4 == step {
                    continue;
                }
                counts[id % 3] += 3;
            }
            counts[0] += group_max(id as u32);
        }
        *x = counts[0] * 10_000 + counts[1] * 100 + counts[2];
    }
    let mut expected = [0; 12];
    count(5, &mut expected).run(&Device::host(), ..)?;
    for device in devices() {
        let mut found = [0; 12];
        count(5, &mut found).run(&device, ..)?;
        assert_eq!(found, expected, "on {device}");
    }
    Ok(())
}

#[test]
fn work_items_take_their_own_branches_as_their_group_returns() -> Result<()> {
    #[kernel(group_size = 8)]
    fn stop_early(rounds: u32, last: u32, x: &mut [u32]) {
        let id = global_id(0);
        for round in 0..rounds {
            x[id] += 1;
            barrier();
            if round == last {
                if id >= 5 {
                    x[id] += 50;
                }
                return;
            }
            x[id] += 2;
            barrier();
        }
    }
    for device in devices() {
        let mut x = [0; 8];
        stop_early(4, 2, &mut x).run(&device, 8)?;
        assert_eq!(x, [7, 7, 7, 7, 7, 57, 57, 57], "on {device}");
    }
    Ok(())
}
