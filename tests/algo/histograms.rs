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
fn many_bytes_and_one_stray() -> Result<()> {
    for device in common::devices() {
        let len = if crate::is_small() { 40_001 } else { 100_003 };
        let (data, mut expected) = (random(len, |random| random.u8(..=250)), vec![0; 251]);
        data[1..].iter().for_each(|&bin| expected[usize::from(bin)] += 1);
        let mut buffer = device.upload(&data)?;
        assert_same(&device, &algo::histogram(&buffer.slice(1..), 251)?.to_vec()?, &expected);

        buffer.slice_mut(20_000..=20_000).fill(251)?;
        let error = algo::histogram(&buffer.slice(1..), 251).unwrap_err().to_string();
        assert!(error.ends_with("the item at position 19999 is not in 0..251, so it has no bin"), "{error}");
    }
    let mut signed = vec![0; 40_000];
    signed[39_999] = -256;
    assert!(algo::histogram(&oxcl::Device::host().upload(&signed)?, 256).is_err());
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

#[test]
fn a_float_on_an_edge_is_in_the_bin_above_it() -> Result<()> {
    macro_rules! check {
        ($device:ident, $float:ty) => {
            // The ends are exact, and one division rounds each edge between them to the nearest float.
            for (first, bins, unit) in [(0, 100, 1.0), (0, 10, 10.0), (-5, 10, 5.0), (-700, 5005, 7.0)] {
                let edges: Vec<$float> = (first..=first + bins).map(|k| k as $float / unit).collect();
                let (range, bins) = (edges[0]..=edges[bins as usize], bins as usize);
                let below: Vec<_> = edges.iter().map(|edge| edge.next_down()).collect();
                for data in [&edges[..bins], &below] {
                    let counts = algo::histogram_between(&$device.upload(data)?, range.clone(), bins)?;
                    assert_same(&$device, &counts.to_vec()?, &vec![1; bins]);
                }
            }
        };
    }

    for device in common::devices() {
        check!(device, f32);
        check!(device, f64);
        let huge = device.upload(&[0.0, f64::MAX / 4.0, f64::MAX / 2.0, f64::MAX])?;
        assert_eq!(algo::histogram_between(&huge, 0.0..=f64::MAX, 4)?.to_vec()?, [1; 4], "on {device}");
    }
    Ok(())
}
