use std::cell::RefCell;

use crate::launch::argument::{Argument, Data};

/// Where the host finds an argument's elements.
#[derive(Clone, Copy)]
pub(crate) struct Unpacked {
    pub start: *mut u8,
    pub len: usize,
}

// SAFETY: only `get` follows the pointer, and the host device shares a job between threads only if that is sound.
unsafe impl Sync for Unpacked {}
// SAFETY: as above.
unsafe impl Send for Unpacked {}

impl Unpacked {
    pub fn new(argument: &Argument<'_>) -> Self {
        let start = match &argument.data {
            Data::Buffer { region, .. } => region.host_pointer(),
            Data::Image { view, .. } => Some(view.pointer()),
            _ => argument.host_pointer(),
        };
        Self { start: start.expect("the arguments are on the host"), len: argument.len }
    }
}

/// A variable of a work-item that needs a new reference to an argument after each barrier.
pub(super) struct Renewal {
    argument: usize,
    variable: *mut (),
    renew: Renew,
}

type Renew = unsafe fn(&Frame<'_>, usize, *mut ());

/// What one work-item on the host device unpacks its parameters from.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    arguments: &'a [Unpacked],
    item: usize,
    /// Only for a work-item that waits for its group.
    renewals: Option<&'a RefCell<Vec<Renewal>>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(arguments: &'a [Unpacked], item: usize, renewals: Option<&'a RefCell<Vec<Renewal>>>) -> Self {
        Self { arguments, item, renewals }
    }

    /// The start and length of an argument.
    #[inline]
    pub(crate) fn argument(&self, index: usize) -> (*mut u8, usize) {
        (self.arguments[index].start, self.arguments[index].len)
    }

    /// The work-item's number in row order.
    #[inline]
    pub(crate) fn item(&self) -> usize {
        self.item
    }

    #[inline]
    pub(crate) fn on_each_resume(&self, argument: usize, variable: *mut (), renew: Renew) {
        if let Some(renewals) = self.renewals {
            renewals.borrow_mut().push(Renewal { argument, variable, renew });
        }
    }

    /// # Safety
    ///
    /// The work-item must not have finished, and must be the next to run.
    pub(super) unsafe fn renew(&self) {
        let Some(renewals) = self.renewals else { return };
        for Renewal { argument, variable, renew } in renewals.borrow().iter() {
            // SAFETY: the work-item is suspended at a barrier, so its variables are alive.
            unsafe { renew(self, *argument, *variable) };
        }
    }
}
