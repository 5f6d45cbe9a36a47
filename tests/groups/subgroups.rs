//! Subgroup operations, against their definitions. Each entry of their twins is here.

use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::devices;
use crate::common::harness::assert_error;

/// Adjacent pairs, then pairs of pairs.
fn tree(x: &[f32]) -> f32 {
    match x.len() {
        0 => 0.0,
        1 => x[0],
        len => {
            let (left, right) = x.split_at(len.next_power_of_two() / 2);
            tree(left) + tree(right)
        }
    }
}

#[test]
fn each_has_one_meaning() -> Result<()> {
    // A subgroup is two rows, and a group has three subgroups.
    #[kernel(group_size = [16, 6])]
    fn every(x: &[f32], out: &mut ([f32; 4], [u32; 4], i64)) {
        let (lane, own) = (subgroup_lane(), x[global_id(1) * 16 + global_id(0)]);
        let floats = [subgroup_sum(own), subgroup_inclusive_sum(own), subgroup_min(own), subgroup_broadcast(own, 31)];
        let votes = u32::from(subgroup_any(own > 99.0)) + 2 * u32::from(subgroup_all(own < 98.0));
        let place = (subgroup_id() * SUBGROUP_SIZE + lane) as u32;
        let words = [subgroup_ballot(own > 0.0), votes, subgroup_exclusive_sum(place), subgroup_max(place)];
        *out = (floats, words, subgroup_shuffle((own as i64) << 33 | 5, lane * 7 + 3));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let x: Vec<f32> = (0..192).map(|_| rng.f32() * 200.0 - 100.0).collect();
    let expected = (0..192).map(|item| {
        let (lane, first, all) = (item % 32, item % 96 / 32 * 32, &x[item / 32 * 32..][..32]);
        let least = all.iter().copied().fold(f32::MAX, f32::min);
        let ballot = (0..32).map(|lane| u32::from(all[lane] > 0.0) << lane).sum();
        let votes = u32::from(all.iter().any(|&x| x > 99.0)) + 2 * u32::from(all.iter().all(|&x| x < 98.0));
        let words = [ballot, votes, (first..first + lane).sum::<usize>() as u32, first as u32 + 31];
        ([tree(all), tree(&all[..=lane]), least, all[31]], words, (all[(lane * 7 + 3) % 32] as i64) << 33 | 5)
    });
    let expected: Vec<_> = expected.collect();
    for device in devices() {
        let mut out = vec![Default::default(); 192];
        every(&x, &mut out).run(&device, [16, 12])?;
        assert_eq!(out, expected, "on {}", device.name());
    }
    Ok(())
}

#[test]
fn they_run_in_loops_and_stop_at_a_panic() -> Result<()> {
    #[kernel(group_size = 64)]
    fn rotate(times: usize, from: usize, x: &mut f64) {
        for _ in 0..times {
            *x = subgroup_shuffle(*x, subgroup_lane() + 1);
        }
        *x += 100.0 * subgroup_broadcast(*x, from);
    }
    for device in devices() {
        let mut x: Vec<_> = (0..64).map(f64::from).collect();
        rotate(3, 0, &mut x).run(&device, ..)?;
        assert_eq!([x[0], x[31], x[32], x[63]], [303.0, 302.0, 3535.0, 3534.0]);
        let Err(Error::Panic(panic)) = rotate(1, 32, &mut x).run(&device, ..) else { panic!("lane 32 exists") };
        assert_eq!(panic.message, "a subgroup has 32 work-items but the broadcast is from 32");
    }
    Ok(())
}

#[test]
fn divergent_use_and_partial_subgroups_are_refused() {
    #[kernel(group_size = 64)]
    fn under_a_branch(x: &mut u32) {
        if *x > 0 {
            *x = subgroup_sum(*x);
        }
    }
    #[kernel(group_size = 64)]
    fn before_a_barrier(x: &mut u32) {
        // The two subgroups may disagree.
        if subgroup_any(*x > 0) {
            barrier();
        }
    }
    #[kernel(group_size = 48)]
    fn in_a_ragged_group(x: &mut u32) {
        *x = subgroup_max(*x);
    }
    assert_error!(under_a_branch::source(), Refused, "group");
    assert_error!(before_a_barrier::source(), Refused, "group");
    assert_error!(in_a_ragged_group::source(), Refused, "a multiple of 32 work-items, and not of 48");
}
