//! The size of a group of hardware threads.

use oxcl_runtime::api::{Device, DeviceKind, Result};

use crate::launch::job::Job;
use crate::launch::variant::Variant;

const PREFERRED_THREADS: usize = 256;

/// A CPU driver keeps the private arrays of a whole group on one stack.
const CPU_STACK_BYTES: usize = 2 << 20;

/// The declared size, or else one that suits the grid. It is never left to the driver, which gives a prime grid groups
/// of one.
pub(super) fn choose(job: &Job<'_>, device: &Device, variant: &Variant) -> Result<[usize; 3]> {
    let mut most = variant.built()?.kernel.info().max_group_size;
    if device.kind() == DeviceKind::Cpu {
        most = most.min((CPU_STACK_BYTES / variant.source.private_bytes.max(1)).max(1));
    }
    if let Some(declared) = job.group_size() {
        let threads: usize = declared.iter().product();
        if threads > most {
            let reason = format!("a group has {threads} work-items, but `{}` has room for {most}", device.name());
            return Err(job.definition.bad_grid(reason));
        }
        return Ok(declared);
    }

    // A CPU driver compiles a kernel again for each group size, so only the shape of the grid decides, not its size.
    let (extent, limits) = (job.extent(), device.info().max_work_item_sizes);
    let threads = 1 << most.min(PREFERRED_THREADS).ilog2();
    let Some(first) = (0..3).find(|&axis| extent[axis] > 1) else { return Ok([1; 3]) };
    let mut group = [1; 3];
    match (first + 1..3).find(|&axis| extent[axis] > 1) {
        Some(second) => {
            group[first] = extent[first].next_power_of_two().min(32).min(threads);
            group[second] = threads / group[first];
        }
        None => group[first] = threads,
    }
    Ok(std::array::from_fn(|axis| group[axis].min(limits[axis])))
}
