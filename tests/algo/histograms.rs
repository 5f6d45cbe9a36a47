use oxcl::{Result, algo};

use crate::{assert_same, cases, common, random};

#[test]
fn few_bins_and_many() -> Result<()> {
    for (device, len) in cases() {
        for bins in [3, 5003] {
            let (data, mut expected) = (random(len, |random| random.i32(0..bins)), vec![0; bins as usize]);
            data.iter().for_each(|&bin| expected[bin as usize] += 1);
            assert_same(&device, &algo::histogram(&device.upload(&data)?, bins as usize)?.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn an_item_without_a_bin_is_an_error() -> Result<()> {
    for device in common::devices() {
        for stray in [-1, 4, i32::MIN] {
            let error = algo::histogram(&device.upload(&[0, 3, stray, 1])?, 4).unwrap_err();
            assert!(error.to_string().ends_with("the item at position 2 is not in 0..4, so it has no bin"), "{error}");
        }
    }
    Ok(())
}

#[test]
fn floats_fall_into_equal_parts_of_a_range() -> Result<()> {
    for device in common::devices() {
        let data = device.upload(&[-1.0, -1.001, -0.0, 0.999, 1.0, 2.5, 3.0, 3.001, f32::NAN, f32::INFINITY])?;
        assert_eq!(algo::histogram_between(&data, -1.0..=3.0, 4)?.to_vec()?, [1, 2, 1, 2], "on {device}");
        for range in [1.0..=1.0, 2.0..=1.0, 0.0..=f32::INFINITY, f32::NAN..=1.0, f32::MIN..=f32::MAX] {
            let error = algo::histogram_between(&data, range, 4).unwrap_err();
            assert_eq!(error.to_string(), "invalid histogram: its range must have a positive, finite width");
        }
        let error = algo::histogram_between(&data, 0.0..=1.0, 0).unwrap_err();
        assert_eq!(error.to_string(), "invalid histogram: it needs at least one bin");
    }
    Ok(())
}
