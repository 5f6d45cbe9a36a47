use oxcl::prelude::*;
use oxcl::{Error, Result, algo};

use crate::{assert_same, cases, common, random};

#[test]
fn a_filter_keeps_the_order() -> Result<()> {
    for (device, len) in cases() {
        let data = random(len, |random| random.u32(..100));
        let buffer = device.upload(&data)?;
        for limit in [0, 37, 100] {
            let expected = Vec::from_iter(data.iter().copied().filter(|&v| v < limit));
            assert_same(&device, &algo::filter(&buffer, device_fn!(|v| v < limit))?.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn every_step_fuses_into_a_reduction() -> Result<()> {
    let weights = [3_i64, -1, 4];
    for (device, len) in cases() {
        let (a, b) = (random(len, |random| random.u8(..)), random(len, |random| random.i32(-999..999)));
        let (c, d) = (random(len, |random| random.f32()), random(len, |random| [random.bool(), random.bool()]));
        let expected: i64 = (0..len)
            .filter(|&i| c[i] < 0.75 && d[i][1])
            .filter_map(|i| (i64::from(b[i]) * weights[i % 3]).checked_div(i64::from(a[i] / 64)))
            .sum();

        let (a, b, c, d) = (device.upload(&a)?, device.upload(&b)?, device.upload(&c)?, device.upload(&d)?);
        let found = algo::iter(&a)
            .map(device_fn!(|a| i64::from(a / 64)))
            .zip(&b)
            .zip(&c)
            .zip(&d)
            .enumerate()
            .filter(device_fn!(|(_, ((_, c), d))| c < 0.75 && d[1]))
            .filter_map(device_fn!(|(i, (((a, b), _), _))| (i64::from(b) * weights[i % 3]).checked_div(a)))
            .sum()?;
        assert_eq!(found, expected, "{len} on {device}");
    }
    Ok(())
}

#[test]
fn items_of_any_type_go_into_a_buffer_or_a_range() -> Result<()> {
    for device in common::devices() {
        let halves = algo::indices(&device, 5).map(device_fn!(|i| {
            if i % 2 == 1 {
                return None;
            }
            Some(i as u8 / 2)
        }));
        assert_eq!(halves.collect()?.to_vec()?, [Some(0), None, Some(1), None, Some(2)], "on {device}");

        let mut out = device.filled(Some(9), 7)?;
        halves.collect_into(&mut out.slice_mut(1..6))?;
        assert_eq!(out.to_vec()?, [Some(9), Some(0), None, Some(1), None, Some(2), Some(9)], "on {device}");
        let error = halves.collect_into(&mut out).unwrap_err();
        assert_eq!(error.to_string(), "the buffer to collect into has 7 elements, but 5 are needed");
    }
    Ok(())
}

/// A pipeline can be named, and a closure can be generic.
fn above<T: algo::Number>(data: &Buffer<T>, limit: T) -> algo::Pipeline<'_, impl algo::Stage<Item = T>> {
    algo::iter(data).filter(device_fn!(|v: T| v > limit))
}

#[test]
fn a_filter_may_leave_nothing() -> Result<()> {
    for device in common::devices() {
        let data = device.upload(&[-5_i16, -7, -3, -4])?;
        assert_eq!((above(&data, -5).min()?, above(&data, 0).min()?), (Some(-4), None), "on {device}");
    }
    Ok(())
}

#[test]
fn a_panic_in_a_closure_is_the_error_of_that_call() -> Result<()> {
    for device in common::devices() {
        let mut data = vec![4_u32; 4200];
        let mean_share = |data: &Buffer<u32>| algo::iter(data).map(device_fn!(|v| 100 / v)).sum();
        let line = line!() - 1;
        data[4100] = 0;
        let error = mean_share(&device.upload(&data)?).unwrap_err();
        let panic = error.as_panic().expect("the closure panicked");
        assert_eq!((&*panic.message, &*panic.file, panic.line), ("attempt to divide by zero", file!(), line));

        data[4100] = 4;
        assert_eq!(mean_share(&device.upload(&data)?)?, 25 * 4200, "on {device}");
    }
    Ok(())
}

#[test]
fn zipped_buffers_must_match() -> Result<()> {
    for device in common::devices() {
        let error = algo::dot(&device.zeros::<f32>(3)?, &device.zeros(4)?).unwrap_err();
        assert_eq!(error.to_string(), "a zipped buffer has 4 elements, but 3 are needed");
    }
    if let Some(device) = common::opencl() {
        let error = algo::dot(&Device::host().zeros::<f32>(3)?, &device.zeros(3)?).unwrap_err();
        assert!(matches!(error, Error::ForeignBuffer { .. }), "{error}");
    }
    Ok(())
}
