//! Buffers and their ranges, with a `Vec` as the oracle.

use oxcl::{Buffer, Device, Result};

use crate::common::devices;
use crate::common::harness::assert_error;
use crate::opencl;

/// Random operations on two queues. Twelve bytes are no pattern that a driver can fill with, and two are.
fn follows_a_vec<const N: usize>(device: &Device) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(N as u64);
    let queues = [device.queue(), device.new_queue()?];
    let (mut model, mut buffer) = (vec![[0u16; N]; 300], device.zeros::<[u16; N]>(300)?);
    for _ in 0..300 {
        let start = random.usize(..=model.len());
        let range = start..random.usize(start..=model.len());
        let (queue, value) = (&queues[random.usize(..2)], [(); N].map(|()| random.u16(..)));
        match random.u8(..6) {
            0 => {
                queue.fill(&mut buffer.slice_mut(range.clone()), value)?;
                model[range].fill(value);
            }
            1 => {
                model[range.clone()].fill_with(|| [random.u16(..); N]);
                buffer.slice_mut(range.clone()).write(&model[range])?;
            }
            2 => {
                model[range.clone()].reverse();
                queue.write(&mut buffer.slice_mut(range.clone()), &model[range])?;
            }
            3 => {
                let len = start.min(range.len());
                let (left, mut right) = buffer.split_at_mut(start);
                queue.copy(&mut right.slice_mut(..len), &left.slice(..len))?;
                model.copy_within(..len, start);
            }
            4 => assert_eq!(queue.read(&buffer.slice(range.clone()))?.wait()?, model[range]),
            _ => buffer = buffer.try_clone()?,
        }
    }
    assert_eq!(buffer.to_vec()?, model);
    Ok(())
}

#[test]
fn operations_on_ranges_match_those_on_a_vec() -> Result<()> {
    devices().iter().try_for_each(|device| follows_a_vec::<1>(device).and_then(|()| follows_a_vec::<6>(device)))
}

#[test]
fn empty_buffers_and_elements_of_no_size_work() -> Result<()> {
    for device in devices() {
        let mut empty = device.upload::<f32>(&[])?;
        empty.fill(1.0)?;
        empty.copy_from(&device.zeros(0)?)?;
        assert_eq!(empty.to_vec()?, []);
        assert_eq!(device.filled([0u8; 0], 5)?.to_vec()?.len(), 5);
    }
    Ok(())
}

#[test]
fn a_buffer_is_viewed_as_chunks() -> Result<()> {
    for device in devices() {
        let mut bytes = device.upload(&[1u8, 2, 3, 4, 5, 6, 7])?;
        assert_error!(bytes.chunks::<3>(), Chunks, "7 elements");
        bytes.slice_mut(1..).chunks_mut::<3>()?.slice_mut(1..).fill([7, 8, 9])?;
        assert_eq!(bytes.slice(1..).chunks::<3>()?.to_vec()?, [[2, 3, 4], [7, 8, 9]]);
        let whole: Buffer<[u8; 7]> = bytes.into_chunks()?;
        assert_eq!(whole.into_flattened().to_vec()?, [1, 2, 3, 4, 7, 8, 9]);
    }
    Ok(())
}

#[test]
fn a_wrong_length_is_an_error_and_changes_nothing() -> Result<()> {
    for device in devices() {
        let mut buffer = device.upload(&[1, 2, 3])?;
        assert_error!(buffer.write(&[0; 4]), Length, "4 elements, but 3");
        assert_error!(buffer.read_into(&mut [0; 2]), Length);
        assert_error!(buffer.copy_from(&device.zeros(2)?), Length);
        assert_error!(device.queue().write(&mut buffer, &[]), Length);
        assert_error!(device.zeros::<Option<u32>>(1), NotZeroable);
        assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    }
    Ok(())
}

#[test]
#[should_panic = "range end index 4 out of range for slice of length 3"]
fn a_range_out_of_bounds_panics_as_for_a_slice() {
    Device::host().zeros::<u8>(3).unwrap().slice(1..4);
}

#[test]
fn buffers_of_two_devices_do_not_mix() -> Result<()> {
    let device = opencl!();
    let (mut ours, mut theirs) = (device.zeros::<u8>(1)?, Device::host().zeros::<u8>(1)?);
    assert_error!(ours.copy_from(&theirs), ForeignBuffer);
    assert_error!(theirs.copy_from(&ours), ForeignBuffer);
    assert_error!(device.queue().read(&theirs), ForeignBuffer);
    Ok(())
}

#[test]
fn a_fill_of_many_megabytes_covers_its_range_and_no_more() -> Result<()> {
    const LEN: usize = (5 << 20) + 3;
    for device in devices() {
        let mut buffer = device.zeros::<u16>(LEN + 2)?;
        buffer.slice_mut(1..=LEN).fill(0x0102)?;
        assert!(buffer.to_vec()? == [vec![0], vec![0x0102; LEN], vec![0]].concat(), "on {device}");
    }
    Ok(())
}
