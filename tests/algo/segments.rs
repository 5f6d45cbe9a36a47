use oxcl::algo::Segments;
use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::harness::assert_error;
use crate::{Affine, assert_same, common, is_small, random, random_affines};

/// Nothing, only empty segments, ends on and beside the ends of tiles, and a mixture with some very long segments.
pub fn cuts() -> Vec<Vec<u32>> {
    let long = if is_small() { 5000 } else { 75_001 };
    let mut mixture = random(700, |random| if random.u8(..4) == 0 { 0 } else { random.u32(..20) });
    (mixture[0], mixture[300], mixture[301], mixture[699]) = (0, long, 4500, 0);
    let lengths = [vec![], vec![0, 0], vec![1], vec![1; 2100], vec![2048, 2047, 2, 4095, 1], mixture];
    let starts = |lengths: Vec<u32>| {
        let ends = lengths.into_iter().scan(0, |end, length| Some(*end + length).inspect(|&next| *end = next));
        [0].into_iter().chain(ends).collect()
    };
    lengths.map(starts).into()
}

fn parts<'a, T>(data: &'a [T], starts: &'a [u32]) -> impl Iterator<Item = &'a [T]> {
    starts.windows(2).map(|pair| &data[pair[0] as usize..pair[1] as usize])
}

#[test]
fn each_segment_is_reduced_and_scanned_in_order() -> Result<()> {
    let then = device_fn!(|a: Affine, b: Affine| a.then(b));
    for (device, starts) in common::devices().iter().flat_map(|device| cuts().into_iter().map(move |cut| (device, cut)))
    {
        let data = random_affines(starts[starts.len() - 1] as usize);
        let (segments, buffer) = (Segments::new(device, &starts)?, device.upload(&data)?);
        let totals = parts(&data, &starts).map(|part| part.iter().copied().fold(Affine::IDENTITY, Affine::then));
        assert_same(device, &segments.reduce(&buffer, Affine::IDENTITY, then)?.to_vec()?, &Vec::from_iter(totals));

        let (mut before, mut after) = (Vec::new(), Vec::new());
        for part in parts(&data, &starts) {
            part.iter().fold(Affine::IDENTITY, |total, &next| {
                before.push(total);
                *after.push_mut(total.then(next))
            });
        }
        assert_same(device, &segments.inclusive_scan_by(&buffer, Affine::IDENTITY, then)?.to_vec()?, &after);
        assert_same(device, &segments.exclusive_scan_by(&buffer, Affine::IDENTITY, then)?.to_vec()?, &before);
    }
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_have_the_same_bits_everywhere() -> Result<()> {
    let starts = cuts().pop().unwrap();
    let data = random(starts[starts.len() - 1] as usize, |random| random.f32());
    let mut first = None;
    for device in common::devices() {
        let sums = Segments::new(&device, &starts)?.sum(&device.upload(&data)?)?.to_vec()?;
        for (&found, part) in sums.iter().zip(parts(&data, &starts)) {
            let exact: f64 = part.iter().map(|&value| f64::from(value)).sum();
            assert!((f64::from(found) - exact).abs() <= 4e-7 * exact, "{found} is not {exact} on {device}");
        }
        assert_same(&device, &sums, first.get_or_insert_with(|| sums.clone()));
    }
    Ok(())
}

#[test]
fn an_operator_sees_one_segment_at_a_time() -> Result<()> {
    let host = Device::host();
    let (segments, data) = (Segments::new(&host, &Vec::from_iter(0..=5000))?, host.filled(200_u8, 5000)?);
    let strict_sum = device_fn!(|a: u8, b: u8| a.checked_add(b).unwrap());
    assert_eq!(segments.reduce(&data, 0, strict_sum)?.to_vec()?, [200; 5000]);
    assert_error!(Segments::new(&host, &[0, 5000])?.reduce(&data, 0, strict_sum), Panic, "None");
    Ok(())
}

#[test]
fn wrong_starts_and_buffers_are_refused() -> Result<()> {
    let host = Device::host();
    assert_error!(Segments::new(&host, &[]), Invalid, "there are no starts");
    assert_error!(Segments::new(&host, &[1, 2]), Invalid, "the first start is 1");
    assert_error!(Segments::new(&host, &[0, 5, 4]), Invalid, "start 2 is 4, which is less than the 5 before it");
    let segments = Segments::new(&host, &[0, 2])?;
    assert_error!(segments.exclusive_scan(&host.zeros::<u8>(3)?), Length, "has 3 elements, but 2 are needed");
    if let Some(device) = common::opencl() {
        assert!(matches!(segments.sum(&device.zeros::<f32>(2)?), Err(Error::ForeignBuffer { .. })));
    }
    Ok(())
}
