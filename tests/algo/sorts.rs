use std::cmp::Ordering;
use std::fmt::Debug;

use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::{assert_same, cases, common, is_small, random};

fn check_pairs<K: algo::Number + Ord + Debug, V: DeviceType + Copy + PartialEq + Debug>(
    device: &Device,
    keys: &[K],
    value: impl Fn(usize) -> V,
) -> Result<()> {
    let values = Vec::from_iter((0..keys.len()).map(value));
    let mut buffers = (device.upload(keys)?, device.upload(&values)?);
    algo::sort_pairs(&mut buffers.0, &mut buffers.1)?;
    let mut expected = Vec::from_iter(keys.iter().copied().zip(values));
    expected.sort_by_key(|pair| pair.0);
    assert_same(device, &Vec::from_iter(buffers.0.to_vec()?.into_iter().zip(buffers.1.to_vec()?)), &expected);
    Ok(())
}

/// Sorts the keys, and compares them by `order`, which tells every two apart.
fn check_keys<K: algo::Number + Debug>(device: &Device, mut keys: Vec<K>, order: fn(&K, &K) -> Ordering) -> Result<()> {
    let mut buffer = device.upload(&keys)?;
    algo::sort(&mut buffer)?;
    keys.sort_by(order);
    let difference = buffer.to_vec()?.into_iter().zip(keys).enumerate().find(|(_, (a, b))| order(a, b).is_ne());
    assert_eq!(difference, None, "on {device}");
    Ok(())
}

#[test]
fn equal_keys_keep_their_order() -> Result<()> {
    for (device, len) in cases() {
        // Every byte varies, many keys are equal, and some have the greatest digits.
        let keys = random(len, |random| random.i32(..) | 0x3e7c_f8f3);
        check_pairs(&device, &keys, |position| position as f32)?;
    }
    Ok(())
}

#[test]
fn one_byte_keys_carry_large_values() -> Result<()> {
    for device in common::devices() {
        let value = |position: usize| (position as u64, [position as u16; 3]);
        check_pairs(&device, &random(4001, |random| random.i8(..)), value)?;
        check_pairs(&device, &[i8::MAX; 4001], value)?;
    }
    Ok(())
}

#[test]
fn floats_are_in_their_total_order() -> Result<()> {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5e-324, -5e-324, f64::MIN];
    for device in common::devices().into_iter().filter(|device| device.info().f64) {
        let mut keys = random(if is_small() { 50 } else { 4001 }, |random| f64::from_bits(random.u64(..)));
        keys.extend(special);
        check_keys(&device, keys, f64::total_cmp)?;
    }
    Ok(())
}

/// What differs between these is plain arithmetic, so a driver would add little.
#[test]
fn every_type_of_key_sorts_on_the_host() -> Result<()> {
    let (host, bits) = (Device::host(), random(100, |random| random.u64(..)));
    let mut floats = Vec::from_iter(bits.iter().map(|&bits| f32::from_bits(bits as u32)));
    floats.extend([0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY]);
    check_keys(&host, floats, f32::total_cmp)?;
    check_keys(&host, bits.iter().map(|&bits| bits as u16).collect(), Ord::cmp)?;
    check_keys(&host, bits.iter().map(|&bits| bits as isize).collect(), Ord::cmp)
}

#[test]
fn a_range_is_sorted_alone() -> Result<()> {
    let host = Device::host();
    let mut keys = host.upload(&[9_u16, 5, 3, 4, 0])?;
    algo::sort(&mut keys.slice_mut(1..4))?;
    assert_eq!(keys.to_vec()?, [9, 3, 4, 5, 0]);
    Ok(())
}

#[test]
fn values_that_do_not_match_leave_the_keys_as_they_were() -> Result<()> {
    for device in common::devices() {
        let mut keys = device.upload(&[2, 1])?;
        let error = algo::sort_pairs(&mut keys, &mut device.zeros::<f32>(3)?).unwrap_err();
        assert_eq!(error.to_string(), "the buffer of values has 3 elements, but 2 are needed");
        if device != Device::host() {
            let error = algo::sort_pairs(&mut keys, &mut Device::host().zeros::<f32>(2)?).unwrap_err();
            assert!(matches!(error, oxcl::Error::ForeignBuffer { .. }), "{error}");
        }
        assert_eq!(keys.to_vec()?, [2, 1]);
    }
    Ok(())
}
