//! What each 32 adjacent work-items of a group do together.

use oxcl_codegen::ir::{self, Combine, GroupOp, SubgroupOp};

use super::group::{GroupValue, combine, exchange};
use super::work_item::{Meeting, geometry, id};

/// How many work-items a *subgroup* has, on every device. They are adjacent in their group's row order.
///
/// A subgroup operation needs a declared group of a multiple of this size. As with a [`barrier`](crate::barrier), the
/// whole group must reach it. It publishes no memory.
pub const SUBGROUP_SIZE: usize = ir::SUBGROUP_SIZE;

#[track_caller]
fn place_in_group() -> usize {
    let (size, id) = (geometry().group, id());
    (0..3).rev().fold(0, |before, axis| before * size[axis] + id[axis] % size[axis])
}

/// This work-item's position in its subgroup, below [`SUBGROUP_SIZE`].
#[track_caller]
pub fn subgroup_lane() -> usize {
    place_in_group() % SUBGROUP_SIZE
}

/// The position of this work-item's subgroup in its group.
#[track_caller]
pub fn subgroup_id() -> usize {
    place_in_group() / SUBGROUP_SIZE
}

/// The `x` of the subgroup's lane `from % 32`. Each work-item may name another lane.
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel(group_size = 32)]
/// fn swap_neighbours(x: &mut u32) {
///     *x = subgroup_shuffle(*x, subgroup_lane() ^ 1);
/// }
///
/// let mut x: Vec<u32> = (0..32).collect();
/// swap_neighbours(&mut x).run(&Device::best()?, ..)?;
/// assert_eq!(x[..4], [1, 0, 3, 2]);
/// # Ok::<(), oxcl::Error>(())
/// ```
#[track_caller]
pub fn subgroup_shuffle<T: GroupValue>(x: T, from: usize) -> T {
    let from = subgroup_id() * SUBGROUP_SIZE + from % SUBGROUP_SIZE;
    exchange(Meeting::Shuffle { value: x.into_operand(), from })
}

/// The `x` of the subgroup's lane `from`.
///
/// # Panics
///
/// If a subgroup has no such lane.
#[track_caller]
pub fn subgroup_broadcast<T: GroupValue>(x: T, from: usize) -> T {
    assert!(from < SUBGROUP_SIZE, "a subgroup has 32 work-items but the broadcast is from {from}");
    subgroup_shuffle(x, from)
}

/// A word whose bit `lane` is the `x` of that lane.
#[track_caller]
pub fn subgroup_ballot(x: bool) -> u32 {
    combine(GroupOp::Subgroup(SubgroupOp::Ballot), u32::from(x) << subgroup_lane())
}

/// Whether `x` is true for any work-item of the subgroup.
#[track_caller]
pub fn subgroup_any(x: bool) -> bool {
    subgroup_ballot(x) != 0
}

/// Whether `x` is true for every work-item of the subgroup.
#[track_caller]
pub fn subgroup_all(x: bool) -> bool {
    subgroup_ballot(x) == u32::MAX
}

macro_rules! combinations {
    ($($name:ident $in_group:literal $op:ident $how:ident;)*) => {$(
        #[doc = concat!("As [`", $in_group, "`](crate::", $in_group, "), over the subgroup.")]
        #[track_caller]
        pub fn $name<T: GroupValue>(x: T) -> T {
            combine(GroupOp::Subgroup(SubgroupOp::$op(Combine::$how)), x)
        }
    )*};
}

combinations! {
    subgroup_sum "group_sum" Reduce Add;
    subgroup_min "group_min" Reduce Min;
    subgroup_max "group_max" Reduce Max;
    subgroup_inclusive_sum "group_inclusive_sum" InclusiveScan Add;
    subgroup_exclusive_sum "group_exclusive_sum" ExclusiveScan Add;
}
