use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::{Affine, assert_same, cases, common, is_small, random, random_affines};

/// `identity`, and then the total after each element.
fn totals<T: Copy>(data: &[T], identity: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut totals = vec![identity];
    data.iter().for_each(|&value| totals.push(combine(totals[totals.len() - 1], value)));
    totals
}

#[test]
fn sums_before_and_up_to_each_element() -> Result<()> {
    for (device, len) in cases() {
        let data = random(len, |random| random.u32(..));
        let (buffer, totals) = (device.upload(&data)?, totals(&data, 0, u32::wrapping_add));
        assert_same(&device, &algo::inclusive_scan(&buffer)?.to_vec()?, &totals[1..]);
        assert_same(&device, &algo::exclusive_scan(&buffer)?.to_vec()?, &totals[..len]);
    }
    Ok(())
}

#[test]
fn the_users_operator_need_not_commute() -> Result<()> {
    for (device, len) in cases() {
        let data = random_affines(len);
        let (buffer, totals) = (device.upload(&data)?, totals(&data, Affine::IDENTITY, Affine::then));
        let (items, then) = (algo::iter(&buffer), device_fn!(|a: Affine, b| a.then(b)));
        assert_same(&device, &items.inclusive_scan_by(Affine::IDENTITY, then)?.to_vec()?, &totals[1..]);
        assert_same(&device, &items.exclusive_scan_by(Affine::IDENTITY, then)?.to_vec()?, &totals[..len]);
    }
    Ok(())
}

#[test]
fn float_scans_are_accurate_and_have_the_same_bits_everywhere() -> Result<()> {
    let data = random(if is_small() { 4099 } else { 50_021 }, |random| random.f32());
    let exact = totals(&Vec::from_iter(data.iter().map(|&v| f64::from(v))), 0.0, |a, b| a + b);
    let mut first = None;
    for device in common::devices() {
        let found = algo::inclusive_scan(&device.upload(&data)?)?.to_vec()?;
        let worst = found.iter().zip(&exact[1..]).map(|(&a, b)| (f64::from(a) / b - 1.0).abs()).fold(0.0, f64::max);
        assert!(worst < 1e-6, "the error is {worst} on {device}");
        assert_same(&device, &found, first.get_or_insert_with(|| found.clone()));
    }
    Ok(())
}
