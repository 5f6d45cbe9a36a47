//! Where a work-item is. These describe the grid that was asked for, whatever padding or tiling runs it.

use super::work_item::{geometry, id};

#[inline]
#[track_caller]
fn along(axes: [usize; 3], d: usize) -> usize {
    assert!(d < 3, "the grid has three axes but the axis is {d}");
    axes[d]
}

/// This work-item's position in the grid along axis `d`, where 0 is x. It is 0 along an axis that the grid lacks.
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel]
/// fn positions(out: &mut [usize; 2]) {
///     *out = [global_id(0), global_id(1)];
/// }
///
/// let mut out = [[0; 2]; 4];
/// positions(&mut out).run(&Device::best()?, [2, 2])?;
/// assert_eq!(out, [[0, 0], [1, 0], [0, 1], [1, 1]]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// # Panics
///
/// Like the other functions that describe a work-item, it panics if `d` is above 2, and outside a kernel.
#[inline]
#[track_caller]
pub fn global_id(d: usize) -> usize {
    geometry();
    along(id(), d)
}

/// The number of work-items along axis `d` of the grid. It is 1 along an axis that the grid lacks.
#[inline]
#[track_caller]
pub fn global_size(d: usize) -> usize {
    along(geometry().size, d)
}

/// This work-item's position in its group along axis `d`. The kernel needs a declared group size.
#[inline]
#[track_caller]
pub fn local_id(d: usize) -> usize {
    global_id(d) % group_size(d)
}

/// The position of this work-item's group along axis `d`. The kernel needs a declared group size.
#[inline]
#[track_caller]
pub fn group_id(d: usize) -> usize {
    global_id(d) / group_size(d)
}

/// The declared size of a group along axis `d`.
#[inline]
#[track_caller]
pub fn group_size(d: usize) -> usize {
    along(geometry().group, d)
}

/// The number of groups along axis `d`, counting a last one that is not full. The kernel needs a declared group size.
#[inline]
#[track_caller]
pub fn group_count(d: usize) -> usize {
    global_size(d).div_ceil(group_size(d))
}
