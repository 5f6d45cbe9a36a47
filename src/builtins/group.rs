//! What the work-items of a group do together.

use oxcl_codegen::ir::{Combine, GroupOp};
use oxcl_types::DeviceType;

use super::work_item::{Meeting, Outcome, geometry, meet};

/// A number that a group can combine: a 32- or 64-bit integer, `usize`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "a group cannot combine values of type `{Self}`",
    note = "use a 32- or 64-bit integer, `usize`, `f32` or `f64`, one field at a time"
)]
pub trait GroupValue: DeviceType + Copy + sealed::Number {}

mod sealed {
    use oxcl_codegen::ir::{Const, Scalar};

    pub trait Number {
        fn into_operand(self) -> Const;
        fn from_operand(operand: Const) -> Self;
    }

    macro_rules! numbers {
        ($($ty:ident as $bits:ident: $scalar:ident,)*) => {$(
            impl super::GroupValue for $ty {}

            impl Number for $ty {
                fn into_operand(self) -> Const {
                    Const { scalar: Scalar::$scalar, bits: $bits::from_ne_bytes(self.to_ne_bytes()) as u64 }
                }

                fn from_operand(operand: Const) -> Self {
                    Self::from_ne_bytes((operand.bits as $bits).to_ne_bytes())
                }
            }
        )*};
    }

    numbers! {
        u32 as u32: U32, i32 as u32: I32, f32 as u32: F32,
        u64 as u64: U64, i64 as u64: I64, f64 as u64: F64,
        usize as usize: U64,
    }
}

#[track_caller]
pub(super) fn exchange<T: GroupValue>(meeting: Meeting) -> T {
    let Outcome::Number(result) = meet(meeting) else { unreachable!("a whole group comes to the same meeting") };
    T::from_operand(result)
}

#[track_caller]
pub(super) fn combine<T: GroupValue>(op: GroupOp, x: T) -> T {
    exchange(Meeting::Combine(op, x.into_operand()))
}

/// Waits for every work-item of the group, and publishes their writes to [`Local`](crate::Local) memory, slices and
/// atomics to that group.
///
/// The kernel needs a declared group size that divides its grid. It is refused if only part of a group might get here,
/// or if a reference into a `Local` or a `&mut [T]` lives across the call. The `group_` functions need the whole
/// group too, but publish no memory, so a reference may live across those.
#[track_caller]
pub fn barrier() {
    meet(Meeting::Barrier);
}

/// The sum of `x` over the group.
///
/// Integers wrap. Floats are added as a tree of adjacent pairs, so every device gives the same bits.
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel(group_size = 4)]
/// fn share_of_group(x: &mut f32) {
///     *x /= group_sum(*x);
/// }
///
/// let mut x = [1.0, 1.0, 2.0, 4.0];
/// share_of_group(&mut x).run(&Device::best()?, ..)?;
/// assert_eq!(x, [0.125, 0.125, 0.25, 0.5]);
/// # Ok::<(), oxcl::Error>(())
/// ```
#[track_caller]
pub fn group_sum<T: GroupValue>(x: T) -> T {
    combine(GroupOp::Reduce(Combine::Add), x)
}

/// The least `x` of the group. A NaN is ignored, and -0.0 is below 0.0.
#[track_caller]
pub fn group_min<T: GroupValue>(x: T) -> T {
    combine(GroupOp::Reduce(Combine::Min), x)
}

/// The greatest `x` of the group. A NaN is ignored, and 0.0 is above -0.0.
#[track_caller]
pub fn group_max<T: GroupValue>(x: T) -> T {
    combine(GroupOp::Reduce(Combine::Max), x)
}

/// The sum of `x` over the group's work-items up to and including this one, in row order. Integers wrap.
#[track_caller]
pub fn group_inclusive_sum<T: GroupValue>(x: T) -> T {
    combine(GroupOp::InclusiveScan(Combine::Add), x)
}

/// The sum of `x` over the group's work-items before this one, in row order, and zero for the first. Integers wrap.
#[track_caller]
pub fn group_exclusive_sum<T: GroupValue>(x: T) -> T {
    combine(GroupOp::ExclusiveScan(Combine::Add), x)
}

/// The `x` of the group's work-item number `from`, counted in row order. The whole group must pass the same `from`.
///
/// # Panics
///
/// If the group has no such work-item.
#[track_caller]
pub fn group_broadcast<T: GroupValue>(x: T, from: usize) -> T {
    let n: usize = geometry().group.iter().product();
    assert!(from < n, "the group has {n} work-items but the broadcast is from {from}");
    exchange(Meeting::Broadcast { value: x.into_operand(), from })
}

/// Whether `x` is true for any work-item of the group.
#[track_caller]
pub fn group_any(x: bool) -> bool {
    group_max(u32::from(x)) == 1
}

/// Whether `x` is true for every work-item of the group.
#[track_caller]
pub fn group_all(x: bool) -> bool {
    group_min(u32::from(x)) == 1
}
