//! What a group refuses, and how it reports a part that fails.

use std::sync::atomic::{AtomicU32, Ordering};

use oxcl::prelude::*;
use oxcl::{DeviceGroup, Error};

use super::*;

#[test]
fn a_panic_names_its_device_and_leaves_the_group_usable() {
    for group in groups(&[1.0, 1.0]) {
        let mut values = vec![5; 100];
        let error = stumble(&mut values, 70).run(&group, ..).unwrap_err();
        assert!(
            matches!(&error, Error::Part { index: 1, device, .. } if device == group.devices()[1].name()),
            "{error}"
        );
        let panic = error.as_panic().unwrap();
        assert_eq!((panic.work_item, &*panic.message), ([70, 0, 0], "stumbled at 70"));
        assert!(values[..50] == [6; 50] && values[70] == 5 && values.iter().all(|value| (5..=6).contains(value)));

        values.fill(0);
        stumble(&mut values, 100).run(&group, ..).unwrap();
        assert_eq!(values, [1; 100]);
    }
}

#[test]
fn an_index_is_checked_against_the_whole_length() {
    for group in groups(&[1.0, 1.0]) {
        let (input, mut output) = (group.upload(&noise(299)).unwrap(), vec![0.0; 300]);
        let error = compute!(|i| output[i] = input[i]).run(&group, 300).unwrap_err();
        assert_eq!(error.as_panic().unwrap().message, "index out of bounds: the len is 299 but the index is 299");
    }
}

#[kernel]
fn histogram(values: &[u32], bins: &[AtomicU32]) {
    bins[values[global_id(0)] as usize].fetch_add(1, Ordering::Relaxed);
}

#[test]
fn writes_that_may_meet_are_refused_with_the_reason() {
    let (group, indices, mut out) = (hosts(&[1.0, 1.0]), [0_u32; 100], [0_u32; 100]);
    let refusals = [
        (compute!(|i| out[indices[i] as usize] = 1).run(&group, 100), "comes from memory"),
        (compute!(|i| out[i % 10] = 1).run(&group, 100), "may both write `out[0..10]`"),
        (compute!(|i| out[i] = out[i + 1] + 1).run(&group, 99), "read from one buffer and write to another"),
        (histogram(&indices, &mut out).run(&group, 100), "atomics"),
    ];
    for (result, reason) in refusals {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::Split { .. }), "{error}");
        assert!(error.to_string().contains(reason) && error.to_string().contains("failures.rs:"), "{error}");
    }
    assert_eq!(out, [0; 100]);
    histogram(&indices, &mut out).run(&hosts(&[1.0]), 100).unwrap();
    assert_eq!(out[0], 100);
}

#[test]
fn a_buffer_works_only_where_it_lives() {
    let (group, host) = (hosts(&[1.0, 1.0]), Device::host());
    let (mut sharded, mut plain) = (group.zeros(10).unwrap(), host.zeros(10).unwrap());
    for (result, reason) in [
        (stumble(&mut sharded, 10).run(&host, ..), "spread over several devices"),
        (stumble(&mut sharded, 10).run(&hosts(&[1.0, 1.0]), ..), "another group"),
        (stumble(&mut plain, 10).run(&group, ..), "a buffer of one device"),
    ] {
        assert!(matches!(&result, Err(Error::Argument { reason: text, .. }) if text.contains(reason)), "{result:?}");
    }
    assert!(matches!(sharded.write(2..5, &[1, 2]), Err(Error::Length { expected: 3, found: 2, .. })));
    assert_eq!(sharded.to_vec().unwrap(), [0; 10]);
}

#[test]
fn impossible_groups_and_sizes_are_errors() {
    assert!(matches!(DeviceGroup::new([]), Err(Error::Invalid { .. })));
    for share in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let group = DeviceGroup::with_shares([(Device::host(), 1.0), (Device::host(), share)]);
        assert!(matches!(group, Err(Error::Invalid { .. })), "{share}");
    }
    for group in groups(&[1.0, 1.0]) {
        let result = group.zeros::<u64>(usize::MAX);
        assert!(matches!(&result, Err(Error::Part { error, .. }) if matches!(**error, Error::OutOfMemory { .. })));
    }
}
