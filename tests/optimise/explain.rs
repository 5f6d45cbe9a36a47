//! What users can learn about a launch.

use oxcl::SourceOptions;
use oxcl::prelude::*;

#[kernel]
fn look_up(indices: &[u32], table: &[f32], output: &mut [f32]) {
    let i = global_id(0);
    output[i] = table[indices[i] as usize];
}

#[test]
fn a_check_stays_only_where_the_launch_cannot_prove_it() {
    let Some(device) = crate::common::opencl() else { return };
    let (indices, table, mut output) = (vec![0; 64], vec![1.0; 4], vec![0.0; 64]);
    let safe = look_up(&indices, &table, &mut output).explain(&device, 64).unwrap();
    assert!(matches!(&safe.checks[..], [check] if check.contains("explain.rs:9:")), "{safe}");
    let too_long = look_up(&indices, &table, &mut output).explain(&device, 65).unwrap();
    assert!(too_long.checks.len() > 1 && too_long.overwritten.is_empty(), "{too_long}");
    assert!(safe.to_string().contains("\nnot tiled: "), "{safe}");
}

#[kernel]
fn double(input: &[u32], output: &mut [u32]) {
    output[global_id(0)] = input[global_id(0)].wrapping_mul(2);
}

#[test]
fn an_upload_is_skipped_only_when_every_element_is_written() {
    let Some(device) = crate::common::opencl() else { return };
    let (input, mut output) = (vec![3; 64], vec![9; 64]);
    assert_eq!(double(&input, &mut output).explain(&device, 64).unwrap().overwritten, ["output"]);
    assert!(double(&input, &mut output).explain(&device, 63).unwrap().overwritten.is_empty());
    double(&input, &mut output).run(&device, 63).unwrap();
    assert_eq!(output[62..], [6, 9]);
}

#[test]
fn a_group_size_is_a_reason_not_to_tile() {
    let Some(device) = crate::common::opencl() else { return };
    let explanation = double(&[1; 64], &mut [0; 64]).group_size(16).explain(&device, 64).unwrap();
    assert!(explanation.schedule.starts_with("untiled") && explanation.schedule.ends_with("in groups of 16"));
    assert!(explanation.not_tiled.unwrap().starts_with("it has a group size"));
}

#[test]
fn source_options_choose_checks_and_optimisation() {
    let source = |options| double::source_with(options).unwrap();
    let proved = SourceOptions::new().proved(true);
    assert!(source(SourceOptions::new()).contains("fault") && !source(proved.clone()).contains("fault"));
    assert!(!source(proved.clone()).contains("uint4") && source(proved.optimized(true)).contains("uint4"));
}

#[kernel]
fn look_up_bounded(indices: &[u32], position: &[f32], table: &[f32], output: &mut f32) {
    let (read, cast) = (indices[global_id(0)] as usize, position[global_id(0)] as usize);
    let last = table.len() - 1;
    *output = table[read.min(last)] + table[read % table.len()] + table[cast.min(last)] + table[cast % table.len()];
}

#[test]
fn min_and_remainder_bound_an_index_from_memory_or_a_float() {
    let Some(device) = crate::common::opencl() else { return };
    let (indices, position, table, mut output) = ([1, u32::MAX], [4.5, -1.0], [1.0, 10.0, 100.0], [0.0; 2]);
    let explanation = look_up_bounded(&indices, &position, &table, &mut output).explain(&device, 2).unwrap();
    assert!(explanation.checks.is_empty(), "{explanation}");
    look_up_bounded(&indices, &position, &table, &mut output).run(&device, 2).unwrap();
    assert_eq!(output, [130.0, 103.0]);
}
