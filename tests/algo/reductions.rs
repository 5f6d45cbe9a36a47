use oxcl::prelude::*;
use oxcl::{Result, algo};

use crate::common::harness::assert_error;
use crate::{Affine, cases, common, is_small, random, random_affines};

#[test]
fn integer_sums_and_products_wrap() -> Result<()> {
    for (device, len) in cases() {
        let data = random(len, |random| random.u32(..) | 1);
        let buffer = device.upload(&data)?;
        assert_eq!(algo::sum(&buffer)?, data.iter().copied().fold(0, u32::wrapping_add), "{len} on {device}");
        assert_eq!(algo::product(&buffer)?, data.iter().copied().fold(1, u32::wrapping_mul), "{len} on {device}");
    }
    Ok(())
}

#[test]
fn a_range_of_a_buffer_is_reduced_alone() -> Result<()> {
    for device in common::devices() {
        let buffer = device.upload(&Vec::from_iter(0..5000_u32))?;
        assert_eq!(algo::sum(&buffer.slice(3..4500))?, (3..4500).sum::<u32>(), "on {device}");
    }
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_have_the_same_bits_everywhere() -> Result<()> {
    let len = if is_small() { 4099 } else { 100_003 };
    let (x, y) = (random(len, |random| random.f32()), random(len + 1, |random| random.f32()).split_off(1));
    let exact_sum: f64 = x.iter().map(|&v| f64::from(v)).sum();
    let exact_dot: f64 = x.iter().zip(&y).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
    let mut first = None;
    for device in common::devices().iter().flat_map(|device| [device; 2]) {
        let (x, y) = (device.upload(&x)?, device.upload(&y)?);
        let results = [algo::sum(&x)?, algo::dot(&x, &y)?];
        for (found, exact) in results.into_iter().zip([exact_sum, exact_dot]) {
            assert!((f64::from(found) / exact - 1.0).abs() < 4e-7, "{found} is not {exact} on {device}");
        }
        assert_eq!(results, *first.get_or_insert(results), "on {device}");
    }
    Ok(())
}

#[test]
fn extremes_are_found_at_their_first_position() -> Result<()> {
    for (device, len) in cases() {
        let data = random(len, |random| random.i16(-900..-100));
        let buffer = device.upload(&data)?;
        let least = data.iter().copied().enumerate().min_by_key(|&(_, value)| value);
        assert_eq!(algo::argmin(&buffer)?, least, "{len} on {device}");
        assert_eq!(algo::min(&buffer)?, data.iter().copied().min(), "{len} on {device}");
    }
    Ok(())
}

#[test]
fn a_nan_is_the_extreme_only_if_nothing_else_is_there() -> Result<()> {
    for device in common::devices() {
        let mut data = vec![f32::NAN; 4200];
        let (position, value) = algo::argmax(&device.upload(&data)?)?.expect("there are elements");
        assert!(position == 0 && value.is_nan(), "{value} at {position} on {device}");

        data[4100] = f32::NEG_INFINITY;
        assert_eq!(algo::argmax(&device.upload(&data)?)?, Some((4100, f32::NEG_INFINITY)), "on {device}");
        (data[1030], data[7]) = (-2.0, -2.0);
        assert_eq!(algo::argmax(&device.upload(&data)?)?, Some((7, -2.0)), "on {device}");
        assert_eq!(algo::max(&device.upload(&data)?)?, Some(-2.0), "on {device}");
    }
    Ok(())
}

#[test]
fn the_users_operator_need_not_commute() -> Result<()> {
    for (device, len) in cases() {
        let data = random_affines(len);
        let found = algo::reduce(&device.upload(&data)?, Affine::IDENTITY, device_fn!(|a, b| a.then(b)))?;
        assert_eq!(found, data.into_iter().fold(Affine::IDENTITY, Affine::then), "{len} on {device}");
    }
    Ok(())
}

#[test]
fn a_type_that_a_race_could_break_is_refused() -> Result<()> {
    for device in common::devices() {
        let error = algo::reduce(&device.upload(&[Some(1_u32)])?, None, device_fn!(|a, b| a.or(b))).unwrap_err();
        assert!(error.to_string().contains("may not be a valid `core::option::Option<u32>`"), "{error}");
    }
    Ok(())
}

#[test]
fn a_sum_of_zeros_has_the_sign_that_it_has_in_std() -> Result<()> {
    for device in crate::common::devices() {
        for zeros in [vec![], vec![-0.0_f32], vec![-0.0; 5000], vec![-0.0, 0.0]] {
            let (data, ones) = (device.upload(&zeros)?, device.upload(&vec![1.0; zeros.len()])?);
            let expected = zeros.iter().sum::<f32>().to_bits();
            assert_eq!(algo::sum(&data)?.to_bits(), expected, "on {device}");
            assert_eq!(algo::dot(&data, &ones)?.to_bits(), expected, "on {device}");
            let scanned = algo::inclusive_scan(&data)?.to_vec()?;
            assert!(scanned.last().is_none_or(|total| total.to_bits() == expected), "on {device}");
        }
    }
    Ok(())
}

#[test]
fn equal_zeros_tie_whatever_their_signs() -> Result<()> {
    for device in common::devices() {
        let mut data = vec![-1.0_f32; 300];
        (data[9], data[200]) = (-0.0, 0.0);
        assert_eq!(algo::argmax(&device.upload(&data)?)?.map(|found| found.0), Some(9), "on {device}");
    }
    Ok(())
}

#[test]
fn a_result_that_stays_on_the_device_is_the_one_that_comes_back() -> Result<()> {
    for (device, len) in cases() {
        let (x, mut out) = (device.upload(&random(len, |random| random.f32()))?, device.filled(7.0, 4)?);
        algo::sum_into(&x, &mut out.slice_mut(..1))?;
        algo::dot_into(&x, &x, &mut out.slice_mut(1..2))?;
        algo::max_into(&x, &mut out.slice_mut(2..3))?;
        let expected = [algo::sum(&x)?, algo::dot(&x, &x)?, algo::max(&x)?.unwrap_or(f32::NEG_INFINITY), 7.0];
        assert_eq!(out.to_vec()?, expected, "{len} on {device}");

        let (x, mut out) = (device.upload(&random(len, |random| random.i16(..)))?, device.zeros(1)?);
        algo::argmin_into(&x, &mut out)?;
        assert_eq!(out.to_vec()?, [algo::argmin(&x)?.unwrap_or((usize::MAX, i16::MAX))], "{len} on {device}");
    }
    Ok(())
}

#[test]
fn a_pipeline_leaves_its_result_or_its_panic_with_the_buffer() -> Result<()> {
    for device in common::devices() {
        let (data, mut out) = (random_affines(5000), device.filled(Affine::IDENTITY, 1)?);
        algo::reduce_into(&device.upload(&data)?, Affine::IDENTITY, device_fn!(|a, b| a.then(b)), &mut out)?;
        assert_eq!(out.to_vec()?, [data.into_iter().fold(Affine::IDENTITY, Affine::then)], "on {device}");

        let mut least = device.zeros(1)?;
        let above = |limit: usize| algo::indices(&device, 5000).filter(device_fn!(|i| i / limit > 0));
        above(5000).min_into(&mut least)?;
        assert_eq!(least.to_vec()?, [usize::MAX], "on {device}");
        above(0).min_into(&mut least)?;
        assert_error!(least.to_vec(), Panic, "attempt to divide by zero");
    }
    Ok(())
}

#[test]
fn a_result_needs_exactly_one_element() -> Result<()> {
    let host = Device::host();
    let (x, mut two) = (host.filled(1, 3)?, host.filled(7, 2)?);
    assert_error!(algo::sum_into(&x, &mut two), Length, "the buffer for the result has 2 elements, but 1 are needed");
    assert_error!(algo::min_into(&x, &mut two.slice_mut(..0)), Length, "has 0 elements");
    assert_error!(algo::dot_into(&x, &x.slice(1..), &mut two.slice_mut(..1)), Length, "a zipped buffer");
    if let Some(device) = common::opencl() {
        assert_error!(algo::product_into(&device.zeros(0)?, &mut two.slice_mut(..1)), ForeignBuffer);
    }
    assert_eq!(two.to_vec()?, [7, 7]);
    Ok(())
}
