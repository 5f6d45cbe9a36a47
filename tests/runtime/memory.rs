//! Large transfers, the pool, and running out of memory.

use oxcl::{Buffer, Device, Error, Result};

use crate::common::devices;
use crate::common::harness::assert_error;
use crate::{add, opencl};

fn pattern(len: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = (0..=250).collect::<Vec<_>>().repeat(len.div_ceil(251));
    bytes.truncate(len);
    bytes
}

/// On a GPU these sizes go straight to the driver, through one pinned block, and through several threads' blocks.
#[test]
fn transfers_of_every_size_keep_their_bytes() -> Result<()> {
    for device in devices() {
        let queue = device.new_queue()?;
        for len in [1000, (64 << 10) + 1, (256 << 10) + 1, 8 << 20, (21 << 20) + 7] {
            let (data, mut buffer) = (pattern(len), device.filled(255u8, len + 4)?);
            buffer.slice_mut(3..len + 3).write(&data)?;
            assert!(queue.read(&buffer)?.wait()? == [&[255; 3], &data[..], &[255]].concat(), "{len}");
            queue.write(&mut buffer.slice_mut(1..=len), &data)?;
            assert!(buffer.slice(1..=len).to_vec()? == data, "{len}");
        }
    }
    Ok(())
}

#[test]
fn reused_memory_waits_for_its_last_owner_and_shows_nothing_of_it() -> Result<()> {
    let device = opencl!();
    let queue = device.new_queue()?;
    for _ in 0..20 {
        let mut old = device.filled(7, 5001)?;
        add(&queue, &mut old, 1)?;
        let download = queue.read(&old)?;
        drop(old);
        assert!(device.zeros::<u32>(5001)?.to_vec()? == [0; 5001]);
        assert!(download.wait()? == [8; 5001]);
    }
    Ok(())
}

#[test]
fn a_size_past_the_limits_is_refused() -> Result<()> {
    for device in devices() {
        for len in [usize::MAX, usize::MAX / 8 + 2, 1 << 50] {
            assert_error!(device.zeros::<u64>(len), OutOfMemory, &(len as u128 * 8).to_string());
        }
        assert_eq!(device.filled(1, 2)?.to_vec()?, [1, 1]);
    }
    Ok(())
}

/// Takes buffers of one size until the device refuses.
fn exhaust(device: &Device, bytes: usize) -> Vec<Buffer<u8>> {
    let mut buffers = Vec::new();
    loop {
        // SAFETY: any bytes are a `u8`. Left untouched, they cost a CPU driver's host nothing.
        match unsafe { device.uninit(bytes) } {
            Ok(buffer) => buffers.push(buffer),
            Err(Error::OutOfMemory { .. }) => return buffers,
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
#[ignore = "takes all of the device's memory"]
fn the_pool_is_given_back_under_pressure() -> Result<()> {
    let device = opencl!();
    let share = device.info().global_memory as usize / 128;
    let before = exhaust(&device, 3 * share).len();
    device.release_cached_memory();
    // These stay in the pool, and are too small to serve the next ones.
    drop(exhaust(&device, share));
    assert_eq!(exhaust(&device, 3 * share).len(), before);
    assert!(before >= 30, "{before}");
    assert_eq!(device.filled(1, 2)?.to_vec()?, [1, 1]);
    Ok(())
}

#[test]
#[ignore = "needs 5 GiB on the device and 10 on the host"]
fn transfers_reach_beyond_4_gib() -> Result<()> {
    let (device, far) = (opencl!(), 1 << 32);
    let data = pattern(far + 1001);
    let mut buffer = device.upload(&data)?;
    assert!(buffer.to_vec()? == data);
    let (near, mut end) = buffer.split_at_mut(far + 1);
    end.slice_mut(..500).copy_from(&near.slice(..500))?;
    end.slice_mut(500..).fill(255)?;
    assert_eq!(buffer.slice(far..).to_vec()?, [&data[far..=far], &data[..500], &[255; 500]].concat());
    assert_eq!(buffer.slice(..1001).to_vec()?, data[..1001]);
    buffer.fill(7)?;
    assert!(buffer.to_vec()? == vec![7; data.len()]);
    // The pool hands the same memory out again.
    drop(buffer);
    assert!(device.zeros::<u8>(data.len())?.to_vec()? == vec![0; data.len()]);
    Ok(())
}
