use std::any::Any;
use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use super::work_item::{Meeting, Outcome, meet};

/// An array in the fast memory that the work-items of a group share. It reads as zero until it is written.
///
/// `T` is an atomic, or a device type that neither zeroing nor a race can make invalid. A work-item sees what the
/// others wrote after a [`barrier`](crate::barrier), and no reference to an element may live across one.
///
/// ```
/// # use oxcl::prelude::*;
/// #[kernel(group_size = 4)]
/// fn reverse_blocks(x: &mut u32) {
///     let mut block = Local::<u32, 4>::new();
///     block[local_id(0)] = *x;
///     barrier();
///     *x = block[3 - local_id(0)];
/// }
///
/// let mut x = [1, 2, 3, 4, 5, 6, 7, 8];
/// reverse_blocks(&mut x).run(&Device::best()?, ..)?;
/// assert_eq!(x, [4, 3, 2, 1, 8, 7, 6, 5]);
/// # Ok::<(), oxcl::Error>(())
/// ```
pub struct Local<T, const N: usize> {
    shared: Rc<UnsafeCell<[T; N]>>,
}

impl<T: 'static, const N: usize> Local<T, N> {
    /// Makes the group's array. Every work-item of the group must get here, since this acts as a barrier.
    ///
    /// # Panics
    ///
    /// Outside a kernel.
    #[track_caller]
    #[expect(clippy::new_without_default, reason = "a default value should not wait for other work-items")]
    pub fn new() -> Self {
        let allocate = || -> Rc<dyn Any> {
            // SAFETY: only the host device calls this, for a kernel that the compiler accepted, and the compiler
            // refuses a `Local` whose zeroed bytes are not a valid value.
            unsafe { Rc::<UnsafeCell<[T; N]>>::new_zeroed().assume_init() }
        };
        let shared = match meet(Meeting::Allocate(allocate)) {
            Outcome::Memory(memory) => memory.downcast().ok(),
            _ => None,
        };
        Self { shared: shared.expect("a whole group comes to the same meeting") }
    }
}

impl<T, const N: usize> Deref for Local<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        // SAFETY: a group runs on one thread and changes work-item only at a barrier, and the compiler refuses a
        // reference into a `Local` that lives across one.
        unsafe { &*self.shared.get() }
    }
}

impl<T, const N: usize> DerefMut for Local<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        // SAFETY: as in `deref`; and each work-item has one handle, which this borrows.
        unsafe { &mut *self.shared.get() }
    }
}
