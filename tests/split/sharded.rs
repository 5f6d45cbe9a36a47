//! Buffers that stay on the devices.

use oxcl::prelude::*;

use super::*;

#[test]
fn the_bytes_exchanged_grow_with_the_halo_and_not_with_the_array() {
    for group in groups(&[1.0, 2.0, 1.5]) {
        for (grid @ [width, _], reach) in [([40, 30], 1), ([40, 600], 1), ([40, 600], 3), ([80, 600], 1)] {
            let (plate, exchanged) = relaxed_on(&group, grid, reach, 4);
            assert!(plate.to_vec().unwrap() == relaxed(grid, reach, 4));
            // Two borders, crossed both ways.
            assert_eq!(exchanged as usize, 4 * reach * width * size_of::<f32>());
        }
    }
}

#[test]
fn a_device_has_room_only_for_its_share() {
    let Some(group) = drivers(&[1.0, 1.0, 2.0]) else { return };
    let lens = relaxed_on(&group, [40, 600], 1, 3).0.shard_lens();
    assert!(lens.iter().zip([6000, 6000, 12000]).all(|(len, share)| len.abs_diff(share) < 400), "{lens:?}");
}

#[test]
fn there_may_be_more_devices_than_rows_and_halos_wider_than_shards() {
    for group in groups(&[1.0; 5]) {
        for (grid, reach) in [([40, 3], 1), ([40, 7], 4), ([40, 1], 1), ([1, 1], 1)] {
            assert_eq!(relaxed_on(&group, grid, reach, 3).0.to_vec().unwrap(), relaxed(grid, reach, 3));
        }
    }
}

#[test]
fn a_halo_wraps_around_a_ring() {
    let n = 5000;
    for group in groups(&[2.0, 1.0, 1.0]) {
        let (ring, mut sums) = (group.generate(n, |i| i as u32).unwrap(), group.zeros::<u32>(n).unwrap());
        for _ in 0..2 {
            compute!(|i| sums[i] = ring[(i + n - 1) % n] + ring[(i + 1) % n]).run(&group, ..).unwrap();
            // The second launch finds its halos in place.
            assert_eq!(group.traffic().exchanged, 6 * 4);
        }
        assert!(sums.to_vec().unwrap().into_iter().eq((0..n).map(|i| ((i + n - 1) % n + (i + 1) % n) as u32)));
    }
}

#[test]
fn reductions_count_each_element_once_though_halos_repeat_some() {
    for group in groups(&[1.0, 2.0]) {
        let values = group.generate(1000, |i| (i as u32 * 37 + 5) % 1009).unwrap();
        let mut steps = group.zeros::<u32>(999).unwrap();
        compute!(|i| steps[i] = values[i] ^ values[i + 1]).run(&group, ..).unwrap();
        let all = values.to_vec().unwrap();
        assert_eq!(values.sum().unwrap(), all.iter().sum::<u32>());
        assert_eq!(values.min().unwrap().as_ref(), all.iter().min());
        assert_eq!(values.max().unwrap().as_ref(), all.iter().max());
        assert_eq!(values.reduce_shards(|shard| Ok(shard.len()), |a, b| a + b).unwrap(), Some(1000));

        let empty = group.zeros::<u32>(0).unwrap();
        assert_eq!((empty.sum().unwrap(), empty.max().unwrap(), empty.to_vec().unwrap()), (0, None, vec![]));
    }
}

#[kernel]
fn mix(from: &[u32], to: &mut [u32], from_start: usize, to_start: usize, failing: usize) {
    let i = global_id(0);
    assert!(i != failing);
    to[to_start + i] = to[to_start + i].wrapping_mul(3) ^ from[from_start + i];
}

/// Random launches move the elements between the devices, and a vector shows where they should end up.
#[test]
fn a_buffer_follows_any_sequence_of_launches_writes_and_panics() {
    const LEN: usize = 700;
    let mut rng = fastrand::Rng::with_seed(7);
    for group in groups(&[1.0, 3.0, 2.0]) {
        let mut models = [0, 1].map(|_| (0..LEN).map(|_| rng.u32(..)).collect::<Vec<_>>());
        let mut buffers = models.each_ref().map(|model| group.upload(model).unwrap());
        for _ in 0..60 {
            let count = rng.usize(1..LEN);
            let [from_start, to_start] = [0; 2].map(|_| rng.usize(..=LEN - count));
            let ([from, to], [from_model, model]) = (&mut buffers, &mut models);
            let (old, range) = (model.clone(), to_start..to_start + count);
            mix(from_model, model, from_start, to_start, LEN).run(&Device::host(), count).unwrap();
            match rng.u8(..5) {
                0 => to.write(range.clone(), &model[range]).unwrap(),
                1 => {
                    mix(from, to, from_start, to_start, rng.usize(..count)).run(&group, count).unwrap_err();
                    let now = to.to_vec().unwrap();
                    assert!((0..LEN).all(|i| now[i] == old[i] || now[i] == model[i]));
                    *model = now;
                }
                _ => mix(from, to, from_start, to_start, LEN).run(&group, count).unwrap(),
            }
            assert_eq!(to.read(from_start..).unwrap(), model[from_start..]);
            if rng.bool() {
                buffers.reverse();
                models.reverse();
            }
        }
    }
}

#[test]
fn threads_may_share_a_group() {
    for group in groups(&[1.0, 2.0, 1.5]) {
        std::thread::scope(|scope| {
            for rows in [30, 31, 32] {
                let group = &group;
                scope.spawn(move || {
                    assert!(relaxed_on(group, [40, rows], 1, 5).0.to_vec().unwrap() == relaxed([40, rows], 1, 5));
                });
            }
        });
    }
}
