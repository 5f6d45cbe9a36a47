//! A check that stays says where it is and why.

use oxcl::prelude::*;

use crate::common;

#[kernel]
fn sparse_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut f32) {
    let entries = starts[global_id(0)] as usize..starts[global_id(0) + 1] as usize;
    *y = entries.map(|entry| values[entry] * x[columns[entry] as usize]).sum();
}

#[test]
fn each_check_that_stays_has_a_position_and_a_reason() {
    let Some(device) = common::opencl() else { return };
    let (indices, x, mut y) = ([0_u32; 9], [1.0_f32; 8], [0.0_f32; 8]);
    let launches = [
        sparse_product(&indices, &indices, &x, &x, &mut y).explain(&device, 8),
        compute!(|i| y[i] = x[i + 1]).explain(&device, 8),
        compute!(|i| y[i] = x[(i as f32).sqrt() as usize]).explain(&device, 8),
        compute!(|i| y[i] = (7 / indices[i]) as f32).explain(&device, 8),
    ];
    let reasons: [&[&str]; 4] = [
        &["once before its loop", "read from memory"],
        &["do not rule out that it fails"],
        &["without known bounds"],
        &["division check stays: it depends on a value read from memory"],
    ];
    for (explanation, reasons) in launches.into_iter().map(Result::unwrap).zip(reasons) {
        assert_eq!(explanation.checks.len(), reasons.len(), "{explanation}");
        for (check, reason) in explanation.checks.iter().zip(reasons) {
            assert!(check.contains("reasons.rs:") && check.contains(reason), "{explanation}");
        }
    }
}
