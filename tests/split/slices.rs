//! Slices on the host, of which each device gets its own part.

use oxcl::DeviceGroup;
use oxcl::prelude::*;

use super::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

fn check_saxpy(group: &DeviceGroup, len: usize) {
    // The last element is outside the grid.
    let (x, mut y) = (noise(len), noise(len + 1));
    let mut expected = y.clone();
    expected.iter_mut().zip(&x).for_each(|(y, x)| *y += 3.0 * x);
    saxpy(3.0, &x, &mut y).run(group, len).unwrap();
    assert!(y == expected, "{len} elements on {group:?}");
}

#[test]
fn uneven_shares_and_more_devices_than_elements_give_the_same_bits() {
    for group in [&[1.0][..], &[1.0, 1.0], &[7.0, 0.01, 2.0]].into_iter().flat_map(groups) {
        [0, 1, 2, 1009].into_iter().for_each(|len| check_saxpy(&group, len));
    }
}

#[test]
fn unlike_devices_share_by_measured_speed() {
    let devices: Vec<Device> = opencl_devices().iter().cloned().chain([Device::host()]).collect();
    let is_pocl = |device: &&Device| device.info().platform.contains("Portable Computing Language");
    assert_ne!(devices.iter().filter(is_pocl).count(), 1, "PoCL was asked for two devices");
    let group = DeviceGroup::new(devices).unwrap();
    assert!(group.shares().iter().all(|&share| share > 0.0), "{group:?}");
    assert!((group.shares().iter().sum::<f64>() - 1.0).abs() < 1e-9);
    println!("{group:?}");
    (0..4).for_each(|_| check_saxpy(&group, 100_003));
    assert!(relaxed_on(&group, [64, 300], 1, 5).0.to_vec().unwrap() == relaxed([64, 300], 1, 5));
}

#[test]
fn a_device_is_sent_its_rows_and_their_halo_and_returns_its_rows() {
    let Some(group) = drivers(&[1.0, 2.0]) else { return };
    let (grid, mut next) = ([50, 90], vec![0.0; 4500]);
    relax(&noise(4500), &mut next, 2).run(&group, grid).unwrap();
    assert!(next == relaxed(grid, 2, 1));
    // The output is overwritten, so it is not uploaded.
    assert_eq!((group.traffic().uploaded, group.traffic().downloaded), (4 * 50 * (90 + 2 * 2), 4 * 50 * 90));
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Blank,
    At { id: [u16; 3], size: u64 },
}

#[kernel]
fn mark(skipped: &[u8; 3], table: [u64; 40], cell: &mut Mark) {
    let id = [global_id(0) as u16, global_id(1) as u16, global_id(2) as u16];
    if id[2] != u16::from(skipped[1]) {
        *cell = Mark::At { id, size: table[global_id(2)] + global_size(2) as u64 };
    }
}

#[test]
fn ids_and_sizes_are_those_of_the_whole_grid() {
    let table = std::array::from_fn(|z| 100 * z as u64);
    let at =
        |[x, y, z]: [u16; 3]| if z == 4 { Mark::Blank } else { Mark::At { id: [x, y, z], size: 100 * z as u64 + 7 } };
    let expected: Vec<Mark> = (0..5 * 3 * 7).map(|n| at([n % 5, n / 5 % 3, n / 15])).collect();
    for group in groups(&[1.0, 2.0]) {
        let mut cells = vec![Mark::Blank; expected.len()];
        mark(&[0, 4, 0], table, &mut cells).run(&group, [5, 3, 7]).unwrap();
        assert_eq!(cells, expected);
    }
}

#[kernel(group_size = 8)]
fn reverse_blocks(input: &[f32], output: &mut [f32], firsts: &mut [f32]) {
    let mut block = Local::<f32, 8>::new();
    block[local_id(0)] = input[global_id(0)];
    barrier();
    output[global_id(0)] = block[7 - local_id(0)];
    if local_id(0) == 0 {
        firsts[group_id(0)] = block[0] + group_count(0) as f32;
    }
}

#[test]
fn work_groups_stay_whole() {
    let input = noise(8 * 11);
    for group in groups(&[1.0, 1.3]) {
        let (mut output, mut firsts) = (vec![0.0; 8 * 11], [0.0; 11]);
        reverse_blocks(&input, &mut output, &mut firsts).run(&group, input.len()).unwrap();
        assert!(output.iter().eq(input.chunks(8).flat_map(|block| block.iter().rev())));
        assert!(firsts.into_iter().eq(input.iter().step_by(8).map(|first| first + 11.0)));
    }
}

#[test]
fn outputs_may_be_columns_or_planes() {
    let (width, height, planes, input) = (70, 30, 20, noise(2100));
    for group in groups(&[1.0, 3.0]) {
        let mut turned = vec![0.0; 2100];
        compute!(|x, y| turned[x * height + y] = input[y * width + x]).run(&group, [width, height]).unwrap();
        assert!((0..2100).all(|i| turned[i % width * height + i / width] == input[i]));

        let mut layers = vec![-1.0; planes * 100];
        let fill = compute!(|i| for plane in 0..planes {
            layers[plane * 100 + i] = input[i] + plane as f32;
        });
        fill.run(&group, 90).unwrap();
        let expected = |n: usize| if n % 100 < 90 { input[n % 100] + (n / 100) as f32 } else { -1.0 };
        assert!(layers.into_iter().eq((0..2000).map(expected)));
    }
}

#[test]
fn an_index_from_memory_may_read_anywhere() {
    let (table, indices) = (noise(300), (0..300).map(|i| i * 7 % 300).collect::<Vec<u32>>());
    for group in groups(&[1.0, 1.0]) {
        let mut gathered = vec![0.0; 300];
        compute!(|i| gathered[i] = table[indices[i] as usize]).run(&group, ..).unwrap();
        assert!(gathered.into_iter().eq(indices.iter().map(|&index| table[index as usize])));
    }
}
