//! A process that runs out of memory, or of room for its output.

use std::fs::{self, File};
use std::os::fd::AsRawFd;

use ndarray::{Array1, ArrayViewMut1, s};
use oxcl::prelude::*;
use oxcl::{DeviceGroup, Error, Result};

use crate::common::devices;
use crate::common::harness::{assert_error, is_rerun, output_of, rerun};
use crate::mixing::divide;
use crate::opencl;

/// Lets the process map only so much more than it has.
fn limit_memory(spare_bytes: u64) {
    let pages: u64 = fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    // SAFETY: the calls touch only their arguments.
    unsafe {
        let bytes = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + spare_bytes;
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        assert_eq!(libc::getrlimit(libc::RLIMIT_AS, &mut limit), 0);
        limit.rlim_cur = bytes.min(limit.rlim_max);
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &limit), 0);
    }
}

#[test]
fn memory_that_the_system_refuses_is_an_error() -> Result<()> {
    const LARGE: usize = 128 << 20;
    let device = opencl!();
    if device.kind() != DeviceKind::Cpu {
        return Ok(());
    } else if !is_rerun() {
        output_of(&mut rerun());
        return Ok(());
    }
    let (mut small, mut large) = ([8], vec![0; LARGE / 4]);
    divide(2, &mut small).run(&device, ..)?;
    let (kept, pooled) = (device.zeros::<u8>(LARGE / 2)?, device.zeros::<u8>(LARGE / 2)?);
    limit_memory(24 << 20);
    drop(pooled);
    assert_eq!(kept.to_vec()?.len(), LARGE / 2);
    limit_memory(48 << 20);
    for device in devices() {
        assert_error!(device.zeros::<u8>(LARGE), OutOfMemory);
        assert_error!(device.upload(&large), OutOfMemory);
        assert_error!(device.blank_image::<[f32; 4]>([4096, 2048]), OutOfMemory);
        assert_error!(oxcl::algo::Segments::new(&device, &[0, 4_000_000_000]), OutOfMemory);
        assert_eq!(device.upload(&[1])?.to_vec()?, [1]);
    }
    assert_error!(divide(2, &mut large).run(&device, ..), OutOfMemory);
    divide(2, &mut small).run(&device, ..)?;
    assert_eq!(small, [2]);

    // A part of a buffer takes another variant, which the driver has no room to build.
    let mut pair = device.upload(&[6, 6])?;
    assert_error!(divide(2, &mut pair.slice_mut(1..)).run(&device, ..), OutOfMemory);
    limit_memory(1 << 30);
    divide(2, &mut pair.slice_mut(1..)).run(&device, ..)?;
    assert_eq!(pair.to_vec()?, [6, 3]);
    Ok(())
}

#[test]
fn stacks_and_copies_that_the_system_refuses_are_errors_that_pass() -> Result<()> {
    const LARGE: usize = 128 << 20;
    #[kernel(group_size = 256)]
    fn total(x: &mut u32) {
        *x = group_sum(*x);
    }
    #[kernel]
    fn clear(mut view: ArrayViewMut1<u8>) {
        view[global_id(0)] = 0;
    }
    if !is_rerun() {
        output_of(rerun().env("OXCL_VERIFY", "off"));
        return Ok(());
    }
    let (host, mut x, mut spaced) = (Device::host(), [1; 256], Array1::from(vec![0; 2 * LARGE]));
    let group = DeviceGroup::with_shares([(host.clone(), 1.0), (host.clone(), 1.0)])?;
    let sharded = group.upload(&[5; 100])?;

    // There is no room even for a thread, so the group's devices take turns, and the host does without rayon.
    limit_memory(1 << 20);
    assert_error!(total(&mut x).run(&host, ..), OutOfMemory);
    assert_eq!(sharded.to_vec()?, [5; 100]);
    limit_memory(400 << 20);
    divide(1, &mut x).source_for(&host, ..)?;
    total(&mut x).source_for(&host, ..)?;
    limit_memory(1 << 20);
    divide(1, &mut x).run(&host, ..)?;
    assert_error!(total(&mut x).run(&host, ..), OutOfMemory);
    assert_error!(clear(spaced.slice_mut(s![..;2])).run(&host, 1), OutOfMemory, "134217728 bytes");

    limit_memory(1 << 30);
    total(&mut x).run(&host, ..)?;
    assert_eq!(x, [256; 256]);
    Ok(())
}

/// Runs `work` while nothing can be written to the standard output.
fn with_full_output<T>(work: impl FnOnce() -> T) -> T {
    let full = File::options().write(true).open("/dev/full").unwrap();
    // SAFETY: the descriptors are open, and this process runs one test.
    unsafe {
        let saved = libc::dup(1);
        libc::dup2(full.as_raw_fd(), 1);
        let result = work();
        libc::dup2(saved, 1);
        result
    }
}

#[test]
fn a_failed_print_is_an_error_and_leaves_buffers_readable() -> Result<()> {
    #[kernel]
    fn talk(divisor: u32, x: &mut u32) {
        *x += 1;
        println!("{x}");
        *x /= divisor;
    }
    if !is_rerun() {
        output_of(&mut rerun());
        return Ok(());
    }
    for device in devices() {
        let mut x = device.upload(&[1])?;
        let error = with_full_output(|| talk(1, &mut x).run(&device, ..)).unwrap_err();
        assert!(matches!(error, Error::Print { .. } | Error::Panic(_)), "{error:?}");
        assert!(error.to_string().contains("failed printing to stdout"), "{error}");
        assert_eq!(x.to_vec()?, [2]);

        // The kernel's own panic comes first, and its record is cleared for the next launch.
        assert_error!(with_full_output(|| talk(0, &mut x).enqueue(&device, ..).and_then(|_| x.to_vec())), Panic);
        x.write(&[4])?;
        talk(1, &mut x).run(&device, ..)?;
        assert_eq!(x.to_vec()?, [5]);
    }
    Ok(())
}

#[test]
fn failed_prints_are_one_error_and_hide_no_panic() -> Result<()> {
    #[kernel]
    fn talk(x: &mut u32) {
        println!("{x}");
    }
    let device = opencl!();
    if !is_rerun() {
        output_of(&mut rerun());
        return Ok(());
    }
    let mut x = device.upload(&[8])?;
    let read = with_full_output(|| {
        (0..20).try_for_each(|_| talk(&mut x).enqueue(&device, ..).map(drop))?;
        divide(0, &mut x).enqueue(&device, ..)?;
        (0..20).try_for_each(|_| talk(&mut x).enqueue(&device, ..).map(drop))?;
        x.to_vec()
    });
    assert_error!(read, Panic, "divide by zero");

    let mut rows = device.zeros(50)?;
    let read = with_full_output(|| {
        (0..50).try_for_each(|row| talk(&mut rows.slice_mut(row..=row)).enqueue(&device, ..).map(drop))?;
        rows.to_vec()
    });
    assert_error!(read, Print);
    assert_eq!(rows.to_vec()?, [0; 50]);
    Ok(())
}
