//! Many launches from many threads, and very large buffers. Run the full sizes with `--release -- --ignored`.

use oxcl::prelude::*;
use oxcl::{Error, Result};

use crate::common::{devices, opencl};
use crate::{gather, in_own_process, increment, panic_of};

const THREADS: usize = 16;

/// One thread's launches of every kind, each of which is checked. Large buffers come and go among them.
fn mixed_launches(device: &Device, seed: u64, launches: usize, large_bytes: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let len = random.usize(1..100);
    let (good, table) = (device.zeros::<u32>(len)?, device.upload(&[seed as u32])?);
    let bad = device.upload(&(1..=len).map(|i| u32::from(i == len)).collect::<Vec<_>>())?;
    let (mut counters, mut count, mut out) = (device.zeros::<u32>(len)?, 0, device.zeros::<u32>(len)?);
    for launch in 0..launches {
        if launch % 100 == 0 {
            assert!(matches!(device.zeros::<u8>(usize::MAX / 4), Err(Error::OutOfMemory { .. })));
            drop(device.zeros::<u8>(large_bytes)?);
            assert_eq!(counters.to_vec()?, vec![count; len]);
        }
        match random.u8(..16) {
            0 => assert_eq!(panic_of(gather(&bad, &table, &mut out).run(device, ..)).work_item[0], len - 1),
            1 => {
                gather(&bad, &table, &mut out).enqueue(device, ..)?;
                assert_eq!(panic_of(out.to_vec()).work_item[0], len - 1);
            }
            2 | 3 => {
                let mut on_host = vec![u32::MAX; len];
                gather(&good, &table, &mut on_host).run(device, ..)?;
                assert_eq!(on_host, vec![seed as u32; len]);
            }
            4..8 => {
                increment(&mut counters).run(device, ..)?;
                count += 1;
            }
            _ => {
                increment(&mut counters).enqueue(device, ..)?;
                count += 1;
            }
        }
    }
    assert_eq!(counters.to_vec()?, vec![count; len]);
    Ok(())
}

fn from_all_threads(device: &Device, round: u64, launches: usize, large_bytes: usize) {
    std::thread::scope(|scope| {
        for seed in (round * THREADS as u64..).take(THREADS) {
            scope.spawn(move || mixed_launches(device, seed, launches / THREADS, large_bytes).unwrap());
        }
    });
}

#[test]
fn threads_mix_launches_panics_and_failed_allocations() {
    for device in devices() {
        from_all_threads(&device, 0, 2000, 1 << 16);
    }
}

#[cfg(target_os = "linux")]
fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// The large buffers add up to twice the device's memory, so a leak there fails an allocation.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "takes minutes"]
fn a_million_launches_leave_memory_flat() {
    const LAUNCHES: usize = 1_000_000;
    const ROUNDS: usize = 10;
    let Some((stdout, _)) = in_own_process(|| {
        let device = opencl().unwrap_or_else(Device::host);
        let large_bytes = device.info().global_memory.min(1 << 38) as usize * 2 / (LAUNCHES / 100);
        let after_round = |round| {
            from_all_threads(&device, round as u64, LAUNCHES / ROUNDS, large_bytes);
            resident_kib()
        };
        let resident: Vec<usize> = (0..ROUNDS).map(after_round).collect();
        println!("{}: KiB resident after each round: {resident:?}", device.name());
        // The first rounds fill pools. A leak of 64 bytes a launch would exceed this.
        let [early, late] = [1..4, 7..10].map(|rounds| *resident[rounds].iter().max().unwrap());
        assert!(late < early + 32 * 1024, "{resident:?}");
    }) else {
        return;
    };
    print!("{stdout}");
}

#[kernel]
fn stamp(byte: &mut u8) {
    *byte = (global_id(0) % 251) as u8;
}

/// Writes all of a buffer through one launch, and checks it around `far` through a read, a range and an index.
fn reaches_the_far_end(device: &Device, far: usize) -> Result<()> {
    let len = far + 1001;
    let mut bytes = device.zeros::<u8>(len)?;
    stamp(&mut bytes).run(device, ..)?;
    let expected: Vec<u8> = (far - 1000..len).map(|i| (i % 251) as u8).collect();
    assert_eq!(bytes.slice(far - 1000..).to_vec()?, expected);

    let (range, mut out) = (bytes.slice(far + 1..), [0; 2]);
    compute!(|i| out[i] = range[i] ^ bytes[far - i]).run(device, ..)?;
    assert_eq!(out, [expected[1001] ^ expected[1000], expected[1002] ^ expected[999]]);

    let panic = panic_of(compute!(|i| out[0] = bytes[len - 1 + i]).run(device, 2));
    assert_eq!(panic.message, format!("index out of bounds: the len is {len} but the index is {len}"));
    Ok(())
}

#[test]
fn a_buffer_works_to_its_far_end() -> Result<()> {
    devices().iter().try_for_each(|device| reaches_the_far_end(device, 1 << 16))
}

#[test]
#[ignore = "needs a device that can allocate more than 4 GiB"]
fn a_buffer_above_4_gib_works_to_its_far_end() -> Result<()> {
    reaches_the_far_end(&opencl().unwrap_or_else(Device::host), 1 << 32)
}
