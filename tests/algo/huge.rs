//! Lengths that do not fit in 32 bits. The results are checked on the device, by formula.

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::common;

const LEN: usize = (1 << 32) + 15;

fn device() -> Device {
    common::opencl().expect("these tests need an OpenCL device")
}

/// Element `i` is `i % 251`.
fn cycle(device: &Device, len: usize) -> Result<Buffer<u8>> {
    algo::indices(device, len).map(device_fn!(|i| (i % 251) as u8)).collect()
}

#[test]
#[ignore = "needs 13 GB on the device"]
fn reductions_scans_and_filters() -> Result<()> {
    let device = device();
    let mut data = cycle(&device, LEN)?;
    let sum_before = |i: usize| i / 251 * (0..251).sum::<usize>() + (0..i % 251).sum::<usize>();
    assert_eq!(algo::iter(&data).map(device_fn!(|v| usize::from(v))).sum()?, sum_before(LEN));

    let sums = algo::exclusive_scan(&data)?;
    for at in [1 << 31, (1 << 31) + 1, 1 << 32, LEN - 1] {
        assert_eq!(sums.slice(at..=at).to_vec()?, [sum_before(at) as u8], "at {at}");
    }
    drop(sums);

    data.slice_mut(LEN - 2..).write(&[255, 254])?;
    assert_eq!(algo::argmax(&data)?, Some((LEN - 2, 255)));
    let kept = algo::filter(&data, device_fn!(|v| v != 255))?;
    assert_eq!((kept.len(), kept.slice(LEN - 3..).to_vec()?), (LEN - 1, vec![((LEN - 3) % 251) as u8, 254]));

    let counts = algo::iter(&data).map(device_fn!(|v| v / 255)).histogram(2)?;
    assert_eq!(counts.to_vec()?, [LEN as u64 - 1, 1]);
    Ok(())
}

#[test]
#[ignore = "needs 13 GB on the device"]
fn sort() -> Result<()> {
    let mut keys = cycle(&device(), LEN)?;
    let counts = algo::histogram(&keys, 251)?.to_vec()?;
    algo::sort(&mut keys)?;
    assert_eq!(algo::histogram(&keys, 251)?.to_vec()?, counts);
    assert_eq!(algo::iter(&keys.slice(..LEN - 1)).zip(&keys.slice(1..)).filter(device_fn!(|(a, b)| a > b)).count()?, 0);
    Ok(())
}

#[test]
#[ignore = "needs 20 GB on the device"]
fn matrices() -> Result<()> {
    let device = device();
    let shape @ [rows, columns] = [1031, (1 << 22) + 1];
    let turned = algo::transpose(&cycle(&device, rows * columns)?, shape)?;
    let is_wrong = device_fn!(|(at, v): (usize, u8)| usize::from(v) != (at % rows * columns + at / rows) % 251);
    assert_eq!(algo::iter(&turned).enumerate().filter(is_wrong).count()?, 0);
    drop(turned);

    // A table of products, and its rows' sums, all of which are exact.
    let side = 65_537;
    let factors = algo::indices(&device, side).map(device_fn!(|i| (i % 7) as f32)).collect()?;
    let table = algo::matmul(&factors, [side, 1], &factors, [1, side])?;
    let sums = algo::matvec(&table, [side, side], &device.filled(1.0, side)?)?;
    let factors = factors.to_vec()?;
    let total: f32 = factors.iter().sum();
    crate::assert_same(&device, &sums.to_vec()?, &Vec::from_iter(factors.iter().map(|factor| factor * total)));
    Ok(())
}
