//! One way to run a kernel, and the hardware threads that it takes.

use oxcl_codegen::schedule::{Layout, Schedule};
use oxcl_runtime::api::{Device, DeviceKind, Result};

use crate::launch::job::Job;
use crate::launch::variant::Variant;

/// A CPU driver keeps the private arrays of a whole group on one stack.
const CPU_STACK_BYTES: usize = 2 << 20;

/// The largest group that a GPU's driver allows any kernel.
pub(super) const USUAL_GROUP: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice {
    pub schedule: Schedule,
    /// The threads of a group along x and y. For [`Layout::Blocks`], the work-items of a block. A declared group size
    /// comes before it.
    pub group: [usize; 2],
    /// Whether a thread may take many registers. NVIDIA's compiler otherwise delays loads to stay within 32.
    pub roomy: bool,
}

impl Choice {
    pub fn new(schedule: Schedule, group: [usize; 2]) -> Self {
        Self { schedule, group, roomy: false }
    }

    /// The group that the kernel must be built for, since a driver would not otherwise promise one so large.
    pub fn required_group(self, job: &Job<'_>, device: &Device) -> Option<[u32; 3]> {
        let ([width, height], info) = (self.group, device.info());
        let is_large = (USUAL_GROUP + 1..=info.max_group_size).contains(&(width * height));
        let fits = width <= info.max_work_item_sizes[0] && (height == 1 || job.grid.rank > 1);
        (is_large && fits && info.kind == DeviceKind::Gpu && self.schedule.layout != Layout::Blocks)
            .then_some([width as u32, height as u32, 1])
            .filter(|_| job.group_size().is_none())
    }

    /// The size of the hardware's grid and of its groups. The latter is never left to the driver, which gives a prime
    /// grid groups of one.
    pub fn threads(self, job: &Job<'_>, device: &Device, variant: &Variant) -> Result<([usize; 3], [usize; 3])> {
        let (extent, kernel) = (job.extent(), &variant.built()?.kernel);
        let cpu = device.kind() == DeviceKind::Cpu;
        let stack_room = if cpu { (CPU_STACK_BYTES / variant.source.private_bytes.max(1)).max(1) } else { usize::MAX };
        let threads = self.schedule.threads(extent);
        let group = match job.group_size() {
            // The kernel's own limit is left for the driver to enforce, since NVIDIA's allows more than it states.
            Some(declared) if declared.iter().product::<usize>() <= stack_room => declared,
            Some(declared) => {
                let (size, name) = (declared.iter().product::<usize>(), device.name());
                let reason = format!("a group has {size} work-items, but `{name}` has room for {stack_room}");
                return Err(job.definition.bad_grid(reason));
            }
            None if self.schedule.layout == Layout::Blocks => {
                let blocks = |axis: usize| extent[axis].div_ceil(self.group[axis]).min(threads[axis]);
                return Ok(([blocks(0), blocks(1), extent[2]], [1; 3]));
            }
            None if let Some(required) = self.required_group(job, device) => required.map(|size| size as usize),
            None => {
                // A CPU driver compiles a kernel again for each group size, so only the shape of the grid may decide.
                let wanted = threads.map(|count| if cpu && count > 1 { usize::MAX } else { count });
                let most = kernel.info().max_group_size.min(stack_room);
                self.fitted(std::array::from_fn(|axis| wanted[axis].min(device.info().max_work_item_sizes[axis])), most)
            }
        };
        Ok((std::array::from_fn(|axis| threads[axis].next_multiple_of(group[axis])), group))
    }

    /// A group of at most `most` threads, which gives what a short axis cannot use to the others.
    fn fitted(self, room: [usize; 3], most: usize) -> [usize; 3] {
        let [width, height] = self.group;
        let total = 1 << (width * height).min(most).ilog2();
        let room = room.map(|count| 1 << count.ilog2());
        let y = (total / width.min(room[0])).clamp(1, room[1]);
        let x = (total / y).min(room[0]);
        let z = if self.schedule.layout == Layout::Single { (total / (x * y)).min(room[2]) } else { 1 };
        [x, y, z]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_keeps_its_size_on_a_thin_grid() {
        let fitted = |room, most| Choice::new(Schedule::PLAIN, [32, 8]).fitted(room, most);
        assert_eq!(fitted([1024, 1024, 64], 1024), [32, 8, 1]);
        assert_eq!(fitted([1024, 1, 1], 1024), [256, 1, 1]);
        assert_eq!(fitted([3, 1024, 1], 1024), [2, 128, 1]);
        assert_eq!(fitted([4, 4, 64], 1024), [4, 4, 16]);
        assert_eq!(fitted([1024, 1024, 1], 24), [16, 1, 1]);
    }
}
