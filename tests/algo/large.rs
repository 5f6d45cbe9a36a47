//! Elements too large for a group to hold a tile of them.
//!
//! Each kernel takes a driver a second to build, so most run on one only in the slow test.

use std::array::from_fn;

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::common::{devices, opencl};
use crate::{assert_same, is_small, random};

/// Two tiles and a bit of a reduction, and four of a segmented one.
fn length() -> usize {
    if is_small() { 300 } else { 8301 }
}

/// Only the first is added, which keeps the builds short.
type Wide = [f32; 64];

#[device]
fn add(mut left: Wide, right: Wide) -> Wide {
    left[0] += right[0];
    left
}

/// Numbers whose sum depends on its order, and the same as the firsts of wide elements.
fn narrow_and_wide() -> (Vec<f32>, Vec<Wide>) {
    let narrow = random(length(), |random| random.f32() * 2000.0 - 1000.0);
    let wide = narrow.iter().map(|&first| from_fn(|at| if at == 0 { first } else { at as f32 })).collect();
    (narrow, wide)
}

fn firsts(wide: Buffer<Wide>) -> Result<Vec<f32>> {
    Ok(wide.to_vec()?.iter().map(|element| element[0]).collect())
}

#[test]
fn they_are_reduced_in_the_order_of_small_ones() -> Result<()> {
    let (narrow, wide) = narrow_and_wide();
    let total = algo::reduce(&Device::host().upload(&narrow)?, 0.0, device_fn!(|a, b| a + b))?;
    for device in devices() {
        assert_eq!(algo::reduce(&device.upload(&wide)?, [0.0; 64], device_fn!(|a, b| add(a, b)))?[0], total);
    }
    Ok(())
}

#[test]
fn they_are_summed_scanned_filtered_and_sorted_on_the_host() -> Result<()> {
    check_the_rest(&Device::host())
}

#[test]
#[ignore = "slow"]
fn they_are_summed_scanned_filtered_and_sorted_by_a_driver() -> Result<()> {
    opencl().as_ref().map_or(Ok(()), check_the_rest)
}

fn check_the_rest(device: &Device) -> Result<()> {
    check_order(device)?;
    check_segments(device)?;
    check_moves(device)
}

fn check_order(device: &Device) -> Result<()> {
    let (narrow, wide) = narrow_and_wide();
    let (narrow, wide) = (Device::host().upload(&narrow)?, device.upload(&wide)?);
    assert_eq!(algo::iter(&wide).map(device_fn!(|row: Wide| row[0])).sum()?, algo::sum(&narrow)?);
    let found = algo::iter(&wide).exclusive_scan_by([0.0; 64], device_fn!(|a, b| add(a, b)))?;
    let expected = algo::iter(&narrow).exclusive_scan_by(0.0, device_fn!(|a, b| a + b))?;
    assert_same(device, &firsts(found)?, &expected.to_vec()?);
    Ok(())
}

fn check_segments(device: &Device) -> Result<()> {
    let ((narrow, wide), host, len) = (narrow_and_wide(), Device::host(), length() as u32);
    let starts = [0, 3, 3, 8, 130, len / 5 * 4, len];
    let (narrow, of_narrow) = (host.upload(&narrow)?, algo::Segments::new(&host, &starts)?);
    let (wide, of_wide) = (device.upload(&wide)?, algo::Segments::new(device, &starts)?);
    let add = device_fn!(|a: Wide, b: Wide| add(a, b));
    for (found, expected) in [
        (of_wide.reduce(&wide, [0.0; 64], add)?, of_narrow.sum(&narrow)?),
        (of_wide.inclusive_scan_by(&wide, [0.0; 64], add)?, of_narrow.inclusive_scan(&narrow)?),
        (of_wide.exclusive_scan_by(&wide, [0.0; 64], add)?, of_narrow.exclusive_scan(&narrow)?),
    ] {
        assert_same(device, &firsts(found)?, &expected.to_vec()?);
    }
    Ok(())
}

fn check_moves(device: &Device) -> Result<()> {
    let keys = random(300, |random| random.u8(..10));
    let row = |(at, &key): (u32, &u8)| from_fn(|column| if column == 0 { key.into() } else { at });
    let mut rows: Vec<[u32; 384]> = (0..).zip(&keys).map(row).collect();
    let mut on_device = device.upload(&rows)?;

    let kept: Vec<_> = rows.iter().copied().filter(|row| row[0] < 3).collect();
    assert_same(device, &algo::filter(&on_device, device_fn!(|row| row[0] < 3))?.to_vec()?, &kept);
    let counts: Vec<_> = (0..10).map(|bin| keys.iter().filter(|&&key| key == bin).count() as u64).collect();
    assert_eq!(algo::iter(&on_device).map(device_fn!(|row| row[0])).histogram(10)?.to_vec()?, counts);

    algo::sort_pairs(&mut device.upload(&keys)?, &mut on_device)?;
    rows.sort_by_key(|row| row[0]);
    assert_same(device, &on_device.to_vec()?, &rows);
    Ok(())
}
