//! One kernel in flight several times, on grids of different widths. PoCL 3 aborts if that is left to it.

use oxcl::prelude::*;

use super::common::harness::{is_rerun, output_of, rerun};
use super::*;

/// Its first work-item takes long enough for the launches to overlap.
#[kernel(group_size = 2)]
fn churn(value: &mut u32) {
    let turns = if global_id(0) == 0 { 30_000_000 } else { 1 };
    *value = u32::from((0..turns).fold(3, |state: u32, turn| state.wrapping_mul(state) ^ turn) != *value);
}

/// Whether this is a process in which PoCL has three devices and threads for all. If not, it runs the test in one.
fn has_room() -> bool {
    if !is_rerun() && !opencl_devices().is_empty() {
        output_of(rerun().env("POCL_DEVICES", "pthread pthread pthread").env("POCL_MAX_PTHREAD_COUNT", "4"));
    }
    is_rerun()
}

fn overlap(queues: [oxcl::Queue; 3]) -> oxcl::Result<()> {
    for len in (1..6).map(|round| round * 8) {
        let mut buffers = Vec::new();
        for (queue, len) in queues.iter().zip([len, len, len + 4]) {
            buffers.push(queue.device().zeros::<u32>(len)?);
        }
        for (buffer, queue) in buffers.iter_mut().zip(&queues) {
            churn(buffer).enqueue(queue, ..)?;
        }
        for buffer in buffers {
            assert_eq!(buffer.to_vec()?, vec![1; buffer.len()]);
        }
    }
    Ok(())
}

#[test]
fn on_three_queues() -> oxcl::Result<()> {
    if !has_room() {
        return Ok(());
    }
    let device = Device::best()?;
    overlap([device.new_queue()?, device.new_queue()?, device.new_queue()?])
}

#[test]
fn on_three_devices() -> oxcl::Result<()> {
    if !has_room() {
        return Ok(());
    }
    let devices = opencl_devices();
    overlap(std::array::from_fn(|index| devices[devices.len() - 1 - index % devices.len()].queue()))
}
