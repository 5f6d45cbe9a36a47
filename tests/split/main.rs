//! Launches on several devices and, with the feature `mpi`, on several ranks.

#[path = "../common/mod.rs"]
mod common;

mod failures;
mod overlap;
#[cfg(feature = "mpi")]
mod ranks;
mod sharded;
mod slices;

use std::sync::LazyLock;

use oxcl::DeviceGroup;
use oxcl::prelude::*;

/// Every OpenCL device, of which PoCL is asked for two.
fn opencl_devices() -> &'static [Device] {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        if std::env::var_os("POCL_DEVICES").is_none() {
            // SAFETY: only drivers read the environment without std's lock, and each test comes here before it loads one.
            unsafe { std::env::set_var("POCL_DEVICES", "pthread pthread") };
        }
        common::opencl().map_or_else(Vec::new, |_| Device::all().unwrap())
    });
    &DEVICES
}

fn group_of(devices: &[Device], shares: &[f64]) -> DeviceGroup {
    DeviceGroup::with_shares(devices.iter().cloned().cycle().zip(shares.iter().copied())).unwrap()
}

/// A group with these shares whose members are all the host device.
fn hosts(shares: &[f64]) -> DeviceGroup {
    group_of(&[Device::host()], shares)
}

/// The same of OpenCL devices, which take turns to be the members.
fn drivers(shares: &[f64]) -> Option<DeviceGroup> {
    (!opencl_devices().is_empty()).then(|| group_of(opencl_devices(), shares))
}

fn groups(shares: &[f64]) -> Vec<DeviceGroup> {
    drivers(shares).into_iter().chain([hosts(shares)]).collect()
}

fn noise(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.f32()).collect()
}

/// Mixes in the cells `reach` rows away, and those to either side.
#[kernel]
fn relax(now: &[f32], next: &mut [f32], reach: usize) {
    let (x, y, width, height) = (global_id(0), global_id(1), global_size(0), global_size(1));
    let at = |x: usize, y: usize| now[y.min(height - 1) * width + x.min(width - 1)];
    let around = at(x.saturating_sub(1), y) + at(x + 1, y) + at(x, y.saturating_sub(reach)) + at(x, y + reach);
    next[y * width + x] = 0.6 * at(x, y) + 0.1 * around;
}

/// What the host device alone makes of `noise` in so many steps.
fn relaxed(grid: [usize; 2], reach: usize, steps: usize) -> Vec<f32> {
    (0..steps).fold(noise(grid[0] * grid[1]), |now, _| {
        let mut next = vec![0.0; now.len()];
        relax(&now, &mut next, reach).run(&Device::host(), grid).unwrap();
        next
    })
}

/// The same on a group, and the bytes that the last step exchanged.
fn relaxed_on(group: &DeviceGroup, grid: [usize; 2], reach: usize, steps: usize) -> (oxcl::Sharded<f32>, u64) {
    let cells = grid[0] * grid[1];
    let (mut now, mut next, mut before) = (group.upload(&noise(cells)).unwrap(), group.zeros(cells).unwrap(), 0);
    for _ in 0..steps {
        before = group.traffic().exchanged;
        relax(&now, &mut next, reach).run(group, grid).unwrap();
        std::mem::swap(&mut now, &mut next);
    }
    (now, group.traffic().exchanged - before)
}

/// Panics in one work-item.
#[kernel]
fn stumble(values: &mut u32, at: usize) {
    assert!(global_id(0) != at, "stumbled at {}", at);
    *values += 1;
}
