//! A work-item's panic reaches the caller as Rust would report it.

use oxcl::Result;
use oxcl::prelude::*;

use crate::common::devices;
use crate::{increment, panic_of, saxpy};

#[test]
fn the_error_has_the_message_position_and_work_item() {
    const LINE: u32 = line!() + 3;
    #[kernel]
    fn copy(from: &[u32], to: &mut u32) {
        *to = from[global_id(0)];
    }
    for device in devices() {
        let error = copy(&[0; 1000], &mut [0; 1001]).run(&device, ..).unwrap_err();
        let message = "index out of bounds: the len is 1000 but the index is 1000";
        let place = format!("{}:{LINE}:15 in work-item [1000, 0, 0]", file!());
        assert_eq!(error.to_string(), format!("kernel `copy` panicked at {place}: {message}"));
    }
}

#[test]
fn a_message_is_formatted_from_the_work_items_values() {
    #[kernel]
    fn complain(limit: f32) {
        let [x, y, z] = [global_id(0), global_id(1), global_id(2)];
        assert!(x != 4 || y != 2 || z != 1, "\"{x}\" is 100% over {limit:.2}\n");
    }
    for device in devices() {
        let panic = panic_of(complain(-1.5).run(&device, [9, 3, 2]));
        assert_eq!((panic.work_item, &*panic.message), ([4, 2, 1], "\"4\" is 100% over -1.50\n"));
    }
}

#[test]
fn overflow_follows_the_debug_assertions_of_the_kernels_crate() {
    for device in devices() {
        let mut x = [u32::MAX];
        let result = increment(&mut x).run(&device, ..);
        if cfg!(debug_assertions) {
            assert_eq!(panic_of(result).message, "attempt to add with overflow");
        } else {
            assert_eq!((result.ok(), x), (Some(()), [0]));
        }
    }
}

#[test]
fn outputs_hold_old_or_new_values_and_the_device_goes_on() -> Result<()> {
    #[kernel]
    fn divide(by: &[u32], out: &mut u32) {
        *out = 10 / by[global_id(0)];
    }
    let by: Vec<u32> = (0..5000).map(|i| u32::from(i != 2500) * 2).collect();
    for device in devices() {
        let (mut on_host, mut on_device) = (vec![77; 5000], device.upload(&[77; 5000])?);
        assert_eq!(panic_of(divide(&by, &mut on_host).run(&device, ..)).message, "attempt to divide by zero");
        assert_eq!(panic_of(divide(&by, &mut on_device).run(&device, ..)).work_item, [2500, 0, 0]);
        for out in [on_host, on_device.to_vec()?] {
            assert!(out[2500] == 77 && out.iter().all(|value| [5, 77].contains(value)));
        }
        divide(&[5; 5000], &mut on_device).run(&device, ..)?;
        assert_eq!(on_device.to_vec()?, [2; 5000]);
    }
    Ok(())
}

#[test]
fn a_range_of_a_buffer_is_checked_against_its_own_length() -> Result<()> {
    for device in devices() {
        let mut y = device.zeros::<f32>(8)?;
        let panic = panic_of(saxpy(1.0, &[1.0; 3], &mut y.slice_mut(2..4)).run(&device, 3));
        assert_eq!(panic.message, "index out of bounds: the len is 2 but the index is 2");
        assert_eq!(y.slice(4..).to_vec()?, [0.0; 4]);
    }
    Ok(())
}

#[test]
fn the_host_reports_the_first_work_item_that_panics() {
    #[kernel]
    fn all_but_a_few(x: &mut u32) {
        assert!(global_id(0) < 777);
        *x = 1;
    }
    let panic = panic_of(all_but_a_few(&mut vec![0; 100_000]).run(&Device::host(), ..));
    assert_eq!((panic.work_item, &*panic.message), ([777, 0, 0], "assertion failed: global_id(0) < 777"));
}
