//! Faults that no program can cause on purpose: a wrong lowering, and a device that computes wrongly.

use oxcl_runtime::api::{Error, KernelPanic};

use super::whole::Snapshot;
use crate::launch::job::Job;
use crate::prelude::*;
use crate::{Launch, Result};

/// The launch of `rust`, as if the compiler had lowered it to the IR of `lowered`, which has the same parameters.
fn lowered_as<'a>(rust: Launch<'_>, mut lowered: Launch<'a>) -> Launch<'a> {
    lowered.definition.work_item = rust.definition.work_item;
    lowered
}

/// What `first` says, whatever the profile and the environment.
fn first(launch: Launch<'_>, grid: usize) -> Result<()> {
    let job = Job::new(&launch, grid.into())?;
    job.lowered.verdict.reach(&job, &|_, _| None)
}

#[track_caller]
fn assert_refused(result: Result<()>, parts: &[&str]) {
    let Err(error @ Error::Refused { .. }) = result else { panic!("expected a refusal, got {result:?}") };
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

#[test]
fn a_wrong_operator_is_refused() {
    #[kernel]
    fn shift(x: &mut i32) {
        *x >>= 1;
    }
    #[kernel]
    fn halve(x: &mut i32) {
        *x /= 2;
    }
    let mut x = [4; 1001];
    x[500] = -7;
    let parts = ["work-item [500, 0, 0], `x[500]` is -4 in rustc's build but -3 in oxcl's", "unmarked item"];
    assert_refused(first(lowered_as(shift(&mut [0]), halve(&mut x)), 1001), &parts);
    assert_refused(first(halve(&mut [0]), 1), &parts);
}

#[test]
fn a_missing_panic_and_an_extra_one_are_refused() {
    #[kernel]
    fn strict(x: &[u32], out: &mut u32) {
        *out = x[global_id(0)];
    }
    #[kernel]
    fn lenient(x: &[u32], out: &mut u32) {
        *out = x.get(global_id(0)).copied().unwrap_or(0);
    }
    let planted = first(lowered_as(strict(&[], &mut []), lenient(&[1, 2], &mut [0; 3])), 3);
    assert_refused(planted, &["work-item [2, 0, 0] panics at", "the len is 2", "but does not panic in oxcl's"]);
    let planted = first(lowered_as(lenient(&[], &mut []), strict(&[1, 2], &mut [0; 3])), 3);
    assert_refused(planted, &["work-item [2, 0, 0] does not panic in rustc's build but panics"]);
}

#[test]
fn a_wrong_function_is_not_taken_for_rounding() {
    #[kernel]
    fn sine(x: &mut (u8, Option<f32>)) {
        x.1 = x.1.map(|x| x.sin());
    }
    #[kernel]
    fn series(x: &mut (u8, Option<f32>)) {
        x.1 = x.1.map(|x| x.atan());
    }
    let planted = first(lowered_as(sine(&mut []), series(&mut [(1, None), (2, Some(0.1))])), 2);
    assert_refused(planted, &["`x[1].1.0` is 0.0998", "but 0.0996"]);
}

#[test]
fn what_rust_leaves_open_is_not_refused() {
    #[kernel]
    fn other_bits(x: &mut [f32; 3]) {
        *x = [(x[0].exp().next_up() - 1.0) * 1e6, -x[1].min(-x[1]), 1.0f32.copysign(-(x[2] / x[2]).abs())];
    }
    #[kernel]
    fn some_bits(x: &mut [f32; 3]) {
        *x = [(x[0].exp() - 1.0) * 1e6, x[1].min(-x[1]), 1.0f32.copysign(x[2] / x[2])];
    }
    first(lowered_as(other_bits(&mut []), some_bits(&mut [[1e-6, 0.0, 0.0], [0.5, -0.0, 1.0]][..1])), 1).unwrap();
}

#[test]
fn a_function_that_outlasts_its_ir_is_left_behind() {
    #[kernel]
    fn brief(x: &mut u32) {
        *x += 1;
    }
    let mut x = [0];
    let mut launch = brief(&mut x);
    launch.definition.work_item = |_| loop {
        std::thread::park();
    };
    first(launch, 1).unwrap();
}

/// What `all` says of a launch on the host, once `fault` has changed the elements of its last argument.
fn all<T>(launch: Launch<'_>, grid: usize, panic: Option<Error>, fault: impl Fn(&mut [T])) -> Result<()> {
    let job = Job::new(&launch, grid.into())?;
    let snapshot = Snapshot::of(&job, false, &|_, _| None).expect("the outputs are specified");
    crate::launch::host::run(&job, &Device::host())?;
    let output = job.arguments.last().unwrap();
    // SAFETY: the tests name the type of this argument, which is a mutable slice.
    fault(unsafe { std::slice::from_raw_parts_mut(output.host_pointer().unwrap().cast(), output.len) });
    snapshot.compare(&job, panic.as_ref(), &|_, _| None)
}

#[test]
fn a_devices_wrong_value_or_panic_is_refused() {
    #[kernel]
    fn reverse(x: &[u32], y: &mut [u32]) {
        y[y.len() - 1 - global_id(0)] = x[global_id(0)];
    }
    let (x, mut y): (Vec<u32>, _) = ((0..1000).collect(), [0; 1000]);
    all::<u32>(reverse(&x, &mut y), 1000, None, |_| {}).unwrap();
    let parts = ["work-item [876, 0, 0], `y[123]` is 876 in rustc's build but 5 on the device", "driver"];
    assert_refused(all::<u32>(reverse(&x, &mut y), 1000, None, |y| y[123] = 5), &parts);
    let panic = KernelPanic::new("reverse", "a.rs", 1, 2, [7, 0, 0], "oh").into();
    assert_refused(all::<u32>(reverse(&x, &mut y), 1000, Some(panic), |_| {}), &["[7, 0, 0] does not panic", "driver"]);
}

#[test]
fn a_device_may_differ_only_as_far_as_its_functions_may() {
    #[kernel]
    fn cancel(x: &mut f32) {
        *x = x.exp() - 1.0;
    }
    let launch = |error: f32| all::<f32>(cancel(&mut [1e-4; 100]), 100, None, |x| x[9] += error);
    launch(3.0 * f32::EPSILON).unwrap();
    assert_refused(all::<f32>(cancel(&mut [1.0; 100]), 100, None, |x| x[9] += 1e-3), &["`x[9]`"]);
    assert_refused(launch(0.5), &["`x[9]`"]);
}

#[test]
fn a_device_may_differ_where_work_items_race() {
    #[kernel]
    fn count(total: &mut [u32]) {
        total[0] += 1;
    }
    all::<u32>(count(&mut [0]), 100, None, |total| total[0] = 17).unwrap();
}
