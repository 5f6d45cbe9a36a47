//! The work-item that this thread is running for the host device.

use std::any::Any;
use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;

use corosensei::Yielder;
use oxcl_codegen::ir::mma::{Factors, SUMS};
use oxcl_codegen::ir::{Const, GroupOp};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub size: [usize; 3],
    /// One work-item along each axis, unless a size was declared.
    pub group: [usize; 3],
}

/// Why a work-item waits for the rest of its group.
#[derive(Clone, Copy)]
pub(crate) enum Meeting {
    Barrier,
    Combine(GroupOp, Const),
    Broadcast {
        value: Const,
        from: usize,
    },
    Multiply(Factors, super::mma::Operands),
    /// As a broadcast, but each work-item names its own source.
    Shuffle {
        value: Const,
        from: usize,
    },
    Allocate(fn() -> Rc<dyn Any>),
}

/// What a work-item takes away from a meeting.
#[derive(Clone)]
pub(crate) enum Outcome {
    Nothing,
    Number(Const),
    Sums([u64; SUMS]),
    Memory(Rc<dyn Any>),
}

/// How a work-item hands its thread to the next of its group.
pub(crate) type Handover = Yielder<Outcome, Meeting>;

thread_local! {
    static GEOMETRY: Cell<Option<Geometry>> = const { Cell::new(None) };
    static ID: Cell<[usize; 3]> = const { Cell::new([0; 3]) };
    static HANDOVER: Cell<Option<NonNull<Handover>>> = const { Cell::new(None) };
}

/// Marks this thread as running work-items, until it is dropped.
pub(crate) struct Running(());

impl Running {
    pub fn enter(geometry: Geometry) -> Self {
        GEOMETRY.set(Some(geometry));
        Self(())
    }

    /// Says which work-item runs next.
    pub fn switch_to(&self, id: [usize; 3]) {
        ID.set(id);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        GEOMETRY.set(None);
    }
}

pub(crate) fn is_running() -> bool {
    GEOMETRY.get().is_some()
}

/// The shape of the current launch.
#[inline]
#[track_caller]
pub(crate) fn geometry() -> Geometry {
    GEOMETRY.get().expect("this function describes a work-item, so only a running kernel can call it")
}

/// The global id of the current work-item.
#[inline]
pub(crate) fn id() -> [usize; 3] {
    ID.get()
}

/// Runs a work-item that may [`meet`] its group through `handover`.
pub(crate) fn with_handover(handover: &Handover, work_item: impl FnOnce()) {
    struct Forget;
    impl Drop for Forget {
        fn drop(&mut self) {
            HANDOVER.set(None);
        }
    }

    HANDOVER.set(Some(handover.into()));
    let _forget = Forget;
    work_item();
}

/// Waits until every work-item of the group has come to the same meeting.
#[track_caller]
pub(crate) fn meet(meeting: Meeting) -> Outcome {
    let handover = HANDOVER.take().expect("this function needs a work-group, so only a running kernel can call it");
    // SAFETY: the pointer is set only while the coroutine that owns the yielder runs, inside `with_handover`.
    let outcome = unsafe { handover.as_ref() }.suspend(meeting);
    HANDOVER.set(Some(handover));
    outcome
}
