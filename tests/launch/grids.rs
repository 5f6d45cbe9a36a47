//! Exactly the work-items that were asked for run, whatever the padding.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;
use crate::{increment, panic_of, saxpy};

#[kernel]
fn visit(visits: &[AtomicU32]) {
    let row = global_id(2) * global_size(1) + global_id(1);
    visits[row * global_size(0) + global_id(0)].fetch_add(1, Relaxed);
}

fn assert_visits_each_once(device: &Device, grid: impl Into<oxcl::Grid>, count: usize) -> Result<()> {
    let mut visits = vec![0; count + 1000];
    visit(&mut visits).run(device, grid)?;
    let wrong = visits.iter().enumerate().position(|(i, &visits)| visits != u32::from(i < count));
    assert_eq!(wrong, None, "among {count} work-items on {}", device.name());
    Ok(())
}

#[test]
fn every_length_runs_exactly() -> Result<()> {
    for device in devices() {
        for len in [0, 1, 2, 255, 256, 257, 10_007] {
            assert_visits_each_once(&device, len, len)?;
        }
    }
    Ok(())
}

#[test]
fn every_shape_runs_exactly() -> Result<()> {
    for device in devices() {
        for [width, height] in [[37, 41], [1, 300], [300, 1], [5, 0]] {
            assert_visits_each_once(&device, [width, height], width * height)?;
        }
        for [width, height, depth] in [[33, 9, 5], [1, 1, 300], [0, 4, 4]] {
            assert_visits_each_once(&device, [width, height, depth], width * height * depth)?;
        }
    }
    Ok(())
}

#[test]
fn two_dots_take_the_first_mutable_argument() -> Result<()> {
    #[kernel]
    fn sizes(_read: &[u32], first: &mut [usize], _second: &mut [u32]) {
        first[global_id(0)] = global_size(0);
    }
    for device in devices() {
        let mut first = [0; 3];
        sizes(&[0; 9], &mut first, &mut [0; 5]).run(&device, ..)?;
        assert_eq!(first, [3; 3]);
    }
    Ok(())
}

#[test]
fn empty_data_is_fine() -> Result<()> {
    #[kernel]
    fn lengths(a: &[u32], b: &[u32], c: &mut [u32], out: &mut usize) {
        *out = a.len() + b.len() + c.len();
    }
    for device in devices() {
        let (mut empty, mut out) = (device.zeros::<u32>(0)?, [9]);
        increment(&mut empty).run(&device, ..)?;
        increment(&mut empty).enqueue(&device, 0)?.wait()?;
        saxpy(1.0, &[], &mut []).run(&device, ..)?;
        lengths(&[], &empty, &mut [], &mut out).run(&device, 1)?;
        assert_eq!(out, [0]);
    }
    Ok(())
}

#[test]
fn ids_describe_a_grid_whose_last_groups_are_not_full() -> Result<()> {
    #[kernel]
    fn describe(out: &mut [[usize; 4]; 3]) {
        for (d, axis) in out.iter_mut().enumerate() {
            *axis = [local_id(d), group_id(d), group_size(d), group_count(d)];
        }
    }
    for device in devices() {
        let mut out = vec![[[9; 4]; 3]; 7 * 3];
        describe(&mut out).group_size([3, 2]).run(&device, [7, 3])?;
        for (i, found) in out.into_iter().enumerate() {
            let (x, y) = (i % 7, i / 7);
            assert_eq!(found, [[x % 3, x / 3, 3, 3], [y % 2, y / 2, 2, 2], [0, 0, 1, 1]]);
        }
    }
    Ok(())
}

#[test]
fn a_fourth_axis_panics() {
    #[kernel]
    fn along(d: usize, out: &mut usize) {
        *out = global_id(d);
    }
    for device in devices() {
        let panic = panic_of(along(3, &mut [0]).run(&device, ..));
        assert_eq!((&*panic.message, &*panic.file), ("the grid has three axes but the axis is 3", file!()));
    }
}

#[test]
#[should_panic(expected = "only a running kernel can call it")]
fn there_is_no_work_item_outside_a_kernel() {
    increment(&mut [0]).run(&Device::host(), ..).unwrap();
    global_id(0);
}
