//! What a verdict does to a launch.

use oxcl::DeviceGroup;
use oxcl::prelude::*;

use crate::common::devices;
use crate::common::harness::{assert_error, is_rerun, output_of, rerun};

#[kernel(race_free)]
fn add_to(x: &[u32], totals: &mut [u32], stride: usize) {
    let i = global_id(0);
    let before = totals[i * stride];
    totals[i * stride] = before + x[i];
}

#[test]
fn an_unproved_launch_names_both_accesses_and_changes_nothing() {
    for device in devices() {
        let (x, mut totals) = ([1, 2, 3], [10; 3]);
        let parts =
            ["writes `totals[0]` at", "launches.rs:13:", "reads it at", "launches.rs:12:", "atomic", "`&mut T`"];
        for part in parts {
            assert_error!(add_to(&x, &mut totals, 0).run(&device, 3), Race, part);
        }
        assert_error!(
            add_to(&x, &mut totals, 0).run(&DeviceGroup::new([device.clone(), device.clone()]).unwrap(), 3),
            Race
        );
        assert_eq!(totals, [10; 3]);

        let (x, mut totals) = (device.upload(&x).unwrap(), device.upload(&totals).unwrap());
        assert_error!(add_to(&x, &mut totals, 0).enqueue(&device, 3), Race);
        add_to(&x, &mut totals, 1).enqueue(&device, 3).unwrap();
        assert_eq!(totals.to_vec().unwrap(), [11, 12, 13]);
    }
}

#[test]
fn each_launch_is_judged_by_its_own_numbers() {
    #[kernel(race_free)]
    fn mark(y: &mut [u8], period: usize) {
        y[global_id(0) % period] = 1;
    }
    let mut y = [0; 40];
    // More launches than there are verdicts kept, and then the same again.
    for number in (0..400).chain((0..400).rev()) {
        let (period, grid) = (number / 20 + 1, number % 20);
        assert_eq!(mark(&mut y, period).run(&Device::host(), grid).is_ok(), grid <= period, "{grid} by {period}");
    }
}

#[test]
fn explain_gives_the_verdict_of_any_kernel() {
    for device in devices() {
        let mut y = [0u32; 9];
        let proved = compute!(|i| y[i] = 1).explain(&device, 8).unwrap().to_string();
        assert!(proved.contains("\nit is proved free of races"), "{proved}");
        let racy = compute!(|i| y[i] = y[i + 1]).explain(&device, 8).unwrap().to_string();
        assert!(racy.contains("\nit is not proved free of races: work-item [1, 0, 0] writes `y[1]`"), "{racy}");
    }
}

#[test]
fn pixels_race_like_elements() {
    #[kernel(race_free)]
    fn shrink(image: &mut ImageView<f32>, factor: usize) {
        image.write(global_id(0) / factor, global_id(1), [1.0; 4]);
    }
    let device = Device::host();
    let mut image = device.blank_image::<[f32; 4]>([8, 8]).unwrap();
    shrink(&mut image, 1).run(&device, ..).unwrap();
    assert_error!(shrink(&mut image, 2).run(&device, ..), Race, "writes `image` at");
}

#[test]
#[cfg(debug_assertions)]
fn a_certain_race_is_warned_of_once_and_a_flag_never() {
    #[kernel]
    fn sum(x: &[f32], total: &mut [f32]) {
        total[0] += x[global_id(0)];
    }
    #[kernel]
    fn flags(x: &[f32], flags: &mut [f32], value: f32) {
        (flags[0], flags[1], flags[4 + global_id(0) / 2]) = (1.0, value * 2.0, x[global_id(0) / 2] + 1.0);
        if x[global_id(0)] > 0.0 {
            flags[2] = 1.0;
        }
        flags[3] = x[global_id(0) / 4 * 4..].iter().take(4).sum();
    }
    if is_rerun() {
        for (device, len) in devices().iter().flat_map(|device| [(device, 1), (device, 8), (device, 7)]) {
            sum(&[1.0; 8], &mut [0.0]).run(device, len).unwrap();
            flags(&[1.0; 8], &mut [0.0; 8], 3.0).run(device, len).unwrap();
        }
        return;
    }
    for verify in ["off", "first"] {
        let (_, errors) = output_of(rerun().env("OXCL_VERIFY", verify));
        let warnings: Vec<&str> = errors.lines().filter(|line| line.contains("race")).collect();
        assert!(matches!(warnings[..], [only] if only.starts_with("warning: kernel `sum` has a race")), "{errors}");
        assert_eq!(warnings[0].matches("launches.rs:").count(), 2, "{errors}");
    }
}
