//! The hardware threads and groups that a scheduled kernel takes.

use super::serialise::threads_for;
use super::{Grouping, Schedule, Step, Steps};
use crate::device::{DeviceSpec, Family};
use crate::ir::Kernel;

/// The most of a CPU's stack that a group takes where its size is ours to choose.
const CHOSEN_STACK_BYTES: usize = 2 << 20;

/// The largest group that a GPU's driver allows any kernel.
pub(super) const USUAL_GROUP_THREADS: usize = 256;

/// How the grid of a launch maps to the threads of a compiled kernel.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The steps that changed the kernel.
    pub steps: Steps,
    /// The only group that it may run in, if there is one.
    pub(crate) built_for: Option<[u32; 3]>,
    /// The threads along x that run that group, if there are fewer than it has work-items or it has another shape.
    pub(crate) serial_threads: Option<usize>,
    pub(crate) fallback_group: Option<[usize; 2]>,
}

/// The hardware's grid for one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads {
    /// The threads along each axis: a multiple of `group`.
    pub global: [usize; 3],
    /// The size of a group. It is never left to the driver, which gives a prime grid groups of one.
    pub group: [usize; 3],
}

/// The private data of a group does not fit the stack of a CPU's driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupTooLarge {
    /// The threads that the group has.
    pub threads: usize,
    /// The threads that fit.
    pub room: usize,
}

/// The group that a kernel without one must be built for, if any.
pub(super) fn required_group(kernel: &Kernel, schedule: &Schedule, device: &DeviceSpec) -> Option<[u32; 3]> {
    let [width, height] = schedule.group;
    let needed = match schedule.steps.grouping() {
        Grouping::Whole => true,
        Grouping::Blocks => false,
        _ => width * height > USUAL_GROUP_THREADS && !device.is_cpu() && (height == 1 || kernel.rank > 1),
    };
    let [widest, tallest, _] = device.max_group_size;
    let fits = width * height <= device.max_group_threads && width <= widest && height <= tallest;
    (needed && fits && kernel.group_size.is_none()).then_some([width as u32, height as u32, 1])
}

/// The threads that run a declared group, if the device or a built kernel that allows `most` cannot run it as it is.
pub(super) fn serial_threads(kernel: &Kernel, most: Option<usize>, device: &DeviceSpec) -> Option<usize> {
    let (size, items) = (kernel.group_size?, kernel.group_items());
    let most = most.unwrap_or(usize::MAX).min(device.max_group_threads);
    let fits = items <= most && size.iter().zip(device.max_group_size).all(|(&size, most)| size as usize <= most);
    (!fits && device.family != Family::Generic).then(|| threads_for(items, most.min(device.max_group_size[0])))
}

impl Geometry {
    /// The threads of the only group that it may run in, if there is one.
    pub(super) fn required_threads(&self) -> Option<usize> {
        self.serial_threads.or(self.built_for.map(|size| size.iter().product::<u32>() as usize))
    }

    /// The last step whose threads cooperate, if any does.
    pub(crate) fn cooperative_step(&self) -> Option<Step> {
        self.steps.iter().copied().filter(|step| step.transform().grouping() == Grouping::Whole).last()
    }

    /// The threads that run `extent` work-items, in groups like the schedule's `group`.
    ///
    /// The driver allows the built kernel groups of `most` threads, and each thread has `private_bytes` of its own.
    pub fn threads(
        &self,
        extent: [usize; 3],
        group: [usize; 2],
        most: usize,
        private_bytes: usize,
        device: &DeviceSpec,
    ) -> Result<Threads, GroupTooLarge> {
        let room = device.group_stack_bytes / private_bytes.max(1);
        let wanted = self.fallback_group.unwrap_or(group);
        let threads = self.steps.threads(extent, wanted);
        let group = match (self.built_for, self.steps.grouping()) {
            (Some(group), _) => group.map(|size| size as usize),
            (None, Grouping::Blocks) => [1; 3],
            (None, grouping) => {
                // A CPU's driver compiles a kernel again for each group size, so only the shape of the grid may decide.
                let counts = threads.map(|count| if device.is_cpu() && count > 1 { usize::MAX } else { count });
                let [x, y, z] = std::array::from_fn(|axis| counts[axis].min(device.max_group_size[axis]));
                let spare = if device.is_cpu() { room.min(CHOSEN_STACK_BYTES / private_bytes.max(1)) } else { room };
                fitted(wanted, [x, y, if grouping == Grouping::Any { z } else { 1 }], most.min(spare).max(1))
            }
        };
        let groups: [usize; 3] = std::array::from_fn(|axis| threads[axis].div_ceil(group[axis]));
        let (items, group) = (group.iter().product(), self.serial_threads.map_or(group, |threads| [threads, 1, 1]));
        match group.iter().product::<usize>() {
            threads if threads > room => {
                let room = device.group_stack_bytes / (private_bytes * threads).div_ceil(items);
                Err(GroupTooLarge { threads: items, room })
            }
            _ => Ok(Threads { global: std::array::from_fn(|axis| groups[axis] * group[axis]), group }),
        }
    }
}

/// A group of at most `most` threads, which gives what a short axis cannot use to the others.
fn fitted([width, height]: [usize; 2], room: [usize; 3], most: usize) -> [usize; 3] {
    let total = 1 << (width * height).min(most).ilog2();
    let room = room.map(|count| 1 << count.ilog2());
    let y = (total / width.min(room[0])).clamp(1, room[1]);
    let x = (total / y).min(room[0]);
    [x, y, (total / (x * y)).min(room[2])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_keeps_its_size_on_a_thin_grid() {
        let fitted = |room, most| fitted([32, 8], room, most);
        assert_eq!(fitted([1024, 1024, 64], 1024), [32, 8, 1]);
        assert_eq!(fitted([1024, 1, 1], 1024), [256, 1, 1]);
        assert_eq!(fitted([3, 1024, 1], 1024), [2, 128, 1]);
        assert_eq!(fitted([4, 4, 64], 1024), [4, 4, 16]);
        assert_eq!(fitted([1024, 1024, 1], 24), [16, 1, 1]);
    }
}
