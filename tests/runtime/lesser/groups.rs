//! Devices and built kernels that allow only small groups, or little local memory.

use oxcl::__private::tuning::{Force, Schedule, cooperative_variants, force};
use oxcl::prelude::*;
use oxcl::{Result, algo};

use super::on_lesser_devices;
use crate::common::harness::assert_error;
use crate::mixing::divide;

#[test]
fn a_schedule_gives_way_to_the_built_kernels_own_limit() -> Result<()> {
    #[kernel]
    fn matvec(a: &[f32], x: &[f32], y: &mut f32) {
        let row = &a[global_id(0) * x.len()..][..x.len()];
        *y = row.iter().zip(x).map(|(a, x)| a * x).sum();
    }
    on_lesser_devices(&["gpu=1 kernel_group=20"], |device| {
        let mut x = vec![8; 5000];
        force(Force::Exactly(Schedule::plain([1024, 1])), || divide(2, &mut x).run(device, ..))?;
        assert_eq!(x, [4; 5000]);
        // Here the cost model itself chooses a large group.
        let (a, mut y): (Vec<_>, _) = ((0..8192 * 64).map(|i| (i / 64) as f32).collect(), vec![0.0; 8192]);
        matvec(&a, &[1.0; 64], &mut y).run(device, ..)?;
        assert!(y.iter().copied().eq((0..8192).map(|row| 64.0 * row as f32)));
        // A step whose 32 threads work together goes with its group.
        force(cooperative_variants(1)[0], || matvec(&a, &[2.0; 64], &mut y).run(device, ..))?;
        assert!(y.iter().copied().eq((0..8192).map(|row| 128.0 * row as f32)));
        Ok(())
    })
}

/// Keeps values, a variable and an array of its own across barriers, in a loop that the group leaves together.
#[kernel(group_size = [8, 6])]
fn mix(divisor: u32, x: &mut f32) {
    let (lane, mut history) = (local_id(1) * 8 + local_id(0), [0.0; 4]);
    let mut shared = Local::<f32, 48>::new();
    for round in 0.. {
        shared[lane] = *x;
        barrier();
        history[(lane + round) % 4] += shared[47 - lane] * 0.3;
        *x = group_exclusive_sum(history[round % 4]) + (lane as u32 / divisor) as f32;
        barrier();
        if group_any(round == 2 && lane == 5) {
            break;
        }
    }
}

#[test]
fn a_declared_group_keeps_its_bits_and_its_panics_on_fewer_threads() -> Result<()> {
    on_lesser_devices(&["group=1", "gpu=1 kernel_group=20"], |device| {
        let [mut expected, mut found] = [(); 2].map(|()| (0..16 * 12).map(|i| (i as f32).sin()).collect::<Vec<_>>());
        mix(3, &mut expected).run(&Device::host(), [16, 12])?;
        mix(3, &mut found).run(device, [16, 12])?;
        assert_eq!(found, expected);
        assert_error!(mix(0, &mut found).run(device, [16, 12]), Panic, "divide by zero");
        Ok(())
    })
}

#[test]
fn one_thread_can_make_local_memory_under_a_groups_condition() -> Result<()> {
    #[kernel(group_size = 4)]
    fn reverse_if_large(x: &mut u32) {
        if group_sum(*x) > 9 {
            let mut shared = Local::<u32, 4>::new();
            if local_id(0) > 0 {
                shared[local_id(0)] = *x;
            }
            barrier();
            *x = shared[3 - local_id(0)];
        }
    }
    on_lesser_devices(&["group=1"], |device| {
        let mut x = [0, 1, 2, 3, 4, 5, 6, 7];
        reverse_if_large(&mut x).run(device, ..)?;
        assert_eq!(x, [0, 1, 2, 3, 7, 6, 5, 0]);
        Ok(())
    })
}

#[test]
fn small_matrix_products_keep_their_bits_on_fewer_threads() -> Result<()> {
    #[kernel(group_size = 64)]
    fn multiply(words: &[[u32; 6]], narrow: &mut [f32; 4], wide: &mut [f64; 4]) {
        let [a, b, c, d, e, f] = words[global_id(0)];
        *narrow = oxcl::mma_bf16([b, c, d, a], [f, e], oxcl::mma_f16([a, b, c, d], [e, f], *narrow));
        *wide = oxcl::mma_f64([f64::from(a), f64::from(b)], [f64::from(c)], *wide);
    }
    on_lesser_devices(&["group=4"], |device| {
        // Each half is a moderate number in both formats.
        let mut random = fastrand::Rng::with_seed(1);
        let words: Vec<_> = (0..128).map(|_| [(); 6].map(|()| random.u32(..) & 0x83FF_83FF | 0x3C00_3C00)).collect();
        let [mut expected, mut found] = [([[0.5, 1.0, 2.0, 3.0]; 128], [[1e9, 2e9, 3e9, 4e9]; 128]); 2];
        multiply(&words, &mut expected.0, &mut expected.1).run(&Device::host(), ..)?;
        multiply(&words, &mut found.0, &mut found.1).run(device, ..)?;
        assert_eq!(found, expected);
        Ok(())
    })
}

#[test]
fn algorithms_keep_their_bits_in_groups_of_one() -> Result<()> {
    on_lesser_devices(&["group=1"], |device| {
        let values: Vec<f32> = (0..5000).map(|i| (i as f32).sin()).collect();
        let (on_host, mut on_device) = (Device::host().upload(&values)?, device.upload(&values)?);
        assert_eq!(algo::sum(&on_device)?, algo::sum(&on_host)?);
        algo::sort(&mut on_device)?;
        let mut sorted = values;
        sorted.sort_by(f32::total_cmp);
        assert!(on_device.to_vec()? == sorted);
        Ok(())
    })
}

#[test]
fn local_memory_that_the_driver_adds_counts() -> Result<()> {
    #[kernel(group_size = 2)]
    fn swap(x: &mut u32) {
        let mut shared = Local::<u32, 200>::new();
        shared[*x as usize % 200] = *x;
        barrier();
        *x = shared[local_id(0)];
    }
    on_lesser_devices(&["local=1024 kernel_local=500"], |device| {
        assert_error!(swap(&mut [0, 1]).run(device, ..), Unsupported, "local memory that its driver needs", "1024");
        Ok(())
    })
}
