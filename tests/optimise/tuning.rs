//! Tuning runs each launch once, comes to an end, is remembered and can be turned off.

use std::path::Path;
use std::process::Command;

use oxcl::__private::tuning::{Force, force};
use oxcl::Tuning;
use oxcl::prelude::*;

#[kernel]
fn count(totals: &mut u32, steps: &[u32]) {
    for step in steps {
        *totals = totals.wrapping_add(*step);
    }
}

/// What [`tuning_is_remembered_and_can_be_turned_off`] runs in other processes.
#[test]
#[ignore = "a part of another test"]
fn tune() {
    let (device, n) = (Device::best().unwrap(), 1 << 16);
    let (mut totals, steps) = (device.zeros::<u32>(n).unwrap(), device.upload(&[1; 100]).unwrap());
    let mut launches = 0;
    println!("before: {:?}", count(&mut totals, &steps).explain(&device, n).unwrap().tuning);
    while count(&mut totals, &steps).explain(&device, n).unwrap().tuning == Tuning::Pending {
        force(Force::TuneNow, || match launches % 2 {
            0 => count(&mut totals, &steps).run(&device, n),
            _ => count(&mut totals, &steps).enqueue(&device, n)?.wait(),
        })
        .unwrap();
        launches += 1;
        assert!(launches < 1000, "tuning never ends");
    }
    assert_eq!(totals.to_vec().unwrap(), vec![100 * launches; n]);
    println!("after: {}", count(&mut totals, &steps).explain(&device, n).unwrap().schedule);
}

/// The state of tuning at the start of a new process, and the schedule at its end.
fn process(cache: &Path, tune: &str) -> [String; 2] {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["tuning::tune", "--exact", "--ignored", "--nocapture"])
        .env("OXCL_CACHE", cache)
        .env("OXCL_TUNE", tune);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    ["before: ", "after: "].map(|mark| text.split(mark).nth(1).unwrap().lines().next().unwrap().to_owned())
}

#[test]
fn tuning_is_remembered_and_can_be_turned_off() {
    if crate::common::opencl().is_none() {
        return;
    }
    let cache = tempfile::tempdir().unwrap();
    let [fresh, tuned] = process(cache.path(), "1");
    assert_eq!(fresh, "Pending");
    assert_eq!(process(cache.path(), "1"), ["Done".to_owned(), tuned]);
    assert_eq!(process(cache.path(), "0")[0], "Off");
}
