//! A work-item that panics among barriers is reported, and the rest of its group does not wait for it.

use oxcl::prelude::*;
use oxcl::{Error, Result, algo};

use crate::common::{devices, opencl};

const GROUP: usize = 32;

/// Work-item `culprit` panics at place `when`, each of which meets the group's next barrier in another way.
#[kernel(group_size = GROUP)]
fn relay(when: u32, culprit: usize, turns: &[u32], out: &mut [u32]) {
    let (i, mut ring) = (local_id(0), Local::<u32, GROUP>::new());
    let survive = |place: u32| assert!(place != when || global_id(0) != culprit, "at {place}");
    let mut x = i as u32;
    survive(0);
    for turn in 0..turns[group_id(0)] {
        ring[i] = x;
        if turn == 1 {
            survive(1);
        }
        barrier();
        x = ring[(i + 1) % GROUP];
        for _ in 0..i % 3 {
            survive(2);
        }
        barrier();
    }
    survive(3);
    // This would go on for ever if a work-item stopped counting down.
    let mut left = i as u32 % 4;
    while group_any(left > 0) {
        survive(4);
        left = left.saturating_sub(1);
    }
    survive(5);
    out[global_id(0)] = x + 100;
}

#[test]
fn work_items_go_their_own_ways_after_a_barrier_that_may_be_skipped() -> oxcl::Result<()> {
    #[kernel(group_size = 2)]
    fn after_a_check(lengths: &[usize], order: &[usize], x: &mut [u32]) {
        let len = lengths[order[global_id(0)]];
        barrier();
        x[2 * global_id(0)..][..len].iter_mut().for_each(|x| *x += 1);
    }
    #[kernel(group_size = 2)]
    fn under_a_branch(wanted: bool, len: &mut usize, x: &mut [u32; 2]) {
        if wanted {
            barrier();
            x.iter_mut().take(*len).for_each(|x| *x += 1);
        }
    }
    #[kernel(group_size = 2)]
    fn with_an_exit(wanted: bool, len: &mut usize, x: &mut [u32; 2]) {
        if wanted {
            barrier();
            if *len == 0 {
                return;
            }
            x.iter_mut().take(*len).for_each(|x| *x += 1);
        }
        x[1] += 5;
    }
    for device in devices() {
        let mut left = [[0; 2]; 2];
        with_an_exit(true, &mut [0, 2], &mut left).run(&device, 2)?;
        assert_eq!(left, [[0, 0], [1, 6]], "on {}", device.name());
        let (mut flat, mut rows) = ([0; 4], [[0; 2]; 2]);
        after_a_check(&[0, 2], &[0, 1], &mut flat).run(&device, 2)?;
        under_a_branch(true, &mut [0, 2], &mut rows).run(&device, 2)?;
        assert_eq!((flat, rows), ([0, 0, 1, 1], [[0, 0], [1, 1]]), "on {}", device.name());
    }
    Ok(())
}

#[test]
fn a_panic_anywhere_among_barriers_is_reported() -> Result<()> {
    let expected: Vec<u32> = (0..2 * GROUP).map(|i| ((i + 2 + i / GROUP) % GROUP) as u32 + 100).collect();
    for device in devices() {
        for when in 0..6 {
            let mut out = vec![0; 2 * GROUP];
            let Err(Error::Panic(panic)) = relay(when, 37, &[2, 3], &mut out).run(&device, ..) else {
                panic!("no panic at {when} on {}", device.name());
            };
            assert_eq!((panic.work_item, &*panic.message), ([37, 0, 0], &*format!("at {when}")));
            assert_eq!(out[37], 0);
            assert!(out.iter().zip(&expected).all(|(found, right)| [0, *right].contains(found)), "{out:?}");
        }
        let mut out = vec![0; 2 * GROUP];
        relay(6, 37, &[2, 3], &mut out).run(&device, ..)?;
        assert_eq!(out, expected);
    }
    Ok(())
}

#[test]
fn a_whole_group_may_panic_where_it_reads_its_number_of_turns() {
    for device in devices() {
        let Err(Error::Panic(panic)) = relay(6, 0, &[2], &mut [0; 2 * GROUP]).run(&device, ..) else {
            panic!("no panic on {}", device.name());
        };
        assert_eq!(panic.message, "index out of bounds: the len is 1 but the index is 1");
        assert_eq!(panic.work_item[0] / GROUP, 1);
    }
}

#[test]
fn checks_on_both_sides_of_a_barrier_leave_each_work_item_its_own_branch() {
    for device in devices() {
        let data = device.upload(&Vec::from_iter(0..10_000u32)).unwrap();
        let kept = algo::iter(&data).map(device_fn!(|x: u32| x + 1)).filter(device_fn!(|x: u32| x > 10)).collect();
        assert_eq!(kept.unwrap().to_vec().unwrap(), Vec::from_iter(11..=10_000));
    }
}

#[test]
fn nobody_passes_the_barrier_after_a_panic() -> Result<()> {
    #[kernel(group_size = 4)]
    fn mark(places: &[usize], marks: &mut [u32]) {
        let own = marks[places[local_id(0)]];
        barrier();
        marks[local_id(0)] = own + 1;
    }
    let Some(device) = opencl() else { return Ok(()) };
    let mut marks = device.zeros(4)?;
    assert!(matches!(mark(&[0, 1, 9, 3], &mut marks).run(&device, 4), Err(Error::Panic(_))));
    assert_eq!(marks.to_vec()?, [0; 4]);
    Ok(())
}
