//! Each kernel here needs one of the transformations, and runs under a share of the schedules.
//! `OXCL_TEST_ALL_VARIANTS=1` runs each under all of them.

use std::fmt::Debug;

use oxcl::__private::tuning::{Force, every_variant, force};
use oxcl::prelude::*;
use oxcl::{BufferSlice, BufferSliceMut, Result};

/// A build takes most of a second on a CPU driver, so each kernel gets every so many of the variants.
const SHARES: usize = 5;

/// Runs `launch(device, input, output, [width, height])` on the host and under each variant, on arguments that are
/// `elements` long for each work-item. They lie inside larger buffers, whose other elements must not change.
fn compare<T: DeviceType + Copy + PartialEq + Debug>(
    share: usize,
    axes: usize,
    elements: usize,
    element: fn(usize) -> T,
    launch: impl Fn(&Device, BufferSlice<T>, &mut BufferSliceMut<T>, [usize; 2]) -> Result<()>,
) {
    let Some(device) = crate::common::opencl() else { return };
    let all = std::env::var_os("OXCL_TEST_ALL_VARIANTS").is_some();
    let variants = every_variant(axes).into_iter().enumerate().filter(|(number, _)| all || number % SHARES == share);
    let sizes = if axes == 1 { [[1024, 1], [1031, 1], [1, 1]] } else { [[272, 32], [263, 19], [3, 1]] };
    for (_, variant) in variants {
        for (size, offset) in sizes.into_iter().zip([16, 3, 3]) {
            let range = offset..offset + size[0] * size[1] * elements;
            let data: Vec<T> = (0..range.end + 16).map(element).collect();
            let outcome = |device: &Device| {
                let (input, mut output) = (device.upload(&data)?, device.upload(&data)?);
                launch(device, input.slice(range.clone()), &mut output.slice_mut(range.clone()), size)?;
                output.to_vec()
            };
            let (expected, found) = (outcome(&Device::host()).unwrap(), force(variant, || outcome(&device)).unwrap());
            let wrong = found.iter().zip(&expected).position(|(found, expected)| found != expected);
            assert_eq!(wrong, None, "{variant:?} on {size:?} at offset {offset}");
            assert_ne!(found, data);
        }
    }
}

fn float(index: usize) -> f32 {
    (index * 7919 % 1009) as f32 / 97.0 + 0.1
}

fn word(index: usize) -> u32 {
    (index as u32 + 1).wrapping_mul(2_654_435_761)
}

#[kernel]
fn swap_channels(input: &[u8], output: &mut [u8]) {
    let i = global_id(0) * 3;
    for channel in 0..3 {
        output[i + channel] = input[i + 2 - channel] ^ (output[i + channel] >> 1);
    }
}

#[test]
fn small_elements_are_widened() {
    let byte = |index| (word(index) >> 24) as u8;
    compare(0, 1, 3, byte, |device, input, output, [n, _]| swap_channels(&input, output).run(device, n));
}

#[kernel]
fn product(a: &[f32], c: &mut [f32], width: usize, depth: usize) {
    let (x, y) = (global_id(0), global_id(1));
    for k in 0..depth {
        c[y * width + x] += a[y * width + k] * a[k * width + x];
    }
}

#[test]
fn loops_are_jammed_around_an_element_in_a_register() {
    compare(3, 2, 1, float, |device, a, c, [w, h]| product(&a, c, w, h).run(device, [w, h]));
}

#[kernel]
fn smooth(input: &[f32], output: &mut f32, width: i32, height: i32) {
    let (x, y) = (global_id(0) as i32, global_id(1) as i32);
    if x == 5 || y == 2 {
        return;
    }
    *output = 0.0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            *output += input[((y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1)) as usize];
        }
    }
}

#[test]
fn stencils_share_loads_past_an_early_return() {
    compare(1, 2, 1, float, |device, input, output, [w, h]| {
        smooth(&input, output, w as i32, h as i32).run(device, [w, h])
    });
}

#[kernel]
fn chase(table: &[u32], output: &mut [u32], period: u32) {
    let i = global_id(0);
    let mut recent = [0u32; 4];
    for step in 0..i.min(table[i] as usize % 13) {
        recent[step % 4] ^= table[(table[i - step] % period) as usize];
    }
    output[i] = recent[0] ^ recent[1] ^ recent[2] ^ recent[3] ^ 1;
}

#[test]
fn copies_part_in_loops_with_checks_and_private_arrays() {
    compare(1, 1, 1, word, |device, table, output, [n, _]| chase(&table, output, n as u32).run(device, n));
}

#[kernel]
fn gather_sums(indices: &[u32], table: &[u32], sums: &mut u32, length: usize) {
    for k in 0..length {
        *sums += table[indices[global_id(0) * length + k] as usize];
    }
}

#[test]
fn a_panic_names_its_own_work_item_and_turn() {
    let Some(device) = crate::common::opencl() else { return };
    let (n, length) = (259, 10);
    let (mut indices, table, mut sums) = (vec![1; n * length], vec![5; 4], vec![0; n]);
    indices[135 * length + 5] = 77;
    indices[135 * length + 6] = 78;
    let mut run = |device| gather_sums(&indices, &table, &mut sums, length).run(device, n).unwrap_err().to_string();
    let host = Device::host();
    let expected = run(&host);
    assert!(expected.ends_with("[135, 0, 0]: index out of bounds: the len is 4 but the index is 77"), "{expected}");
    for variant in every_variant(1).into_iter().skip(1).step_by(3) {
        let Force::Exactly(schedule) = variant else { unreachable!() };
        assert_eq!(force(variant, || run(&device)), expected, "{variant:?}");
        assert_eq!(force(Force::Checked(schedule), || run(&device)), expected, "checked {variant:?}");
    }
}

#[kernel]
fn number(output: &mut u32) {
    *output = (global_id(0) + 100 * global_id(1) + 10_000 * global_id(2)) as u32;
}

#[test]
fn tiles_cover_a_volume() {
    let Some(device) = crate::common::opencl() else { return };
    let expected: Vec<u32> = (0..37 * 19 * 3).map(|i| i % 37 + i / 37 % 19 * 100 + i / (37 * 19) * 10_000).collect();
    for variant in every_variant(3).into_iter().step_by(SHARES) {
        let mut found = vec![0; expected.len()];
        force(variant, || number(&mut found).run(&device, [37, 19, 3])).unwrap();
        assert_eq!(found, expected, "{variant:?}");
    }
}
