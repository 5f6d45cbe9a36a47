//! Where a launch can run.

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use oxcl_runtime::api::{Device, Event, Queue, Result};

use super::job::Job;
use super::{host, opencl, verify};

/// What a launch can [run](crate::Launch::run) on: a device, one of its queues, or several devices together.
///
/// Only oxcl implements it.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot run on `{Self}`",
    note = "pass `&device`, from `Device::best()?`"
)]
pub trait Target: RunJob {}

/// What a launch can be [enqueued](crate::Launch::enqueue) on: a device, or one of its queues.
#[diagnostic::on_unimplemented(message = "`{Self}` is not one device", note = "pass `&device` or `&queue`")]
pub trait OneDevice: Target + Place {}

/// Seals [`Target`].
pub trait RunJob {
    fn run(&self, job: &Job<'_>) -> Result<()>;
}

/// Seals [`OneDevice`].
pub trait Place {
    /// The device, and the queue unless it is the default one.
    fn place(&self) -> (&Device, Option<&Queue>);
}

pub(crate) fn run_unverified(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<()> {
    if host::takes(job, device) { host::run(job, device) } else { opencl::run(job, device, queue) }
}

pub(crate) fn enqueue_unverified(job: &Job<'_>, device: &Device, queue: Option<&Queue>) -> Result<Event> {
    if host::takes(job, device) { host::enqueue(job, device) } else { opencl::enqueue(job, device, queue) }
}

impl Place for Device {
    fn place(&self) -> (&Device, Option<&Queue>) {
        (self, None)
    }
}

impl Place for Queue {
    fn place(&self) -> (&Device, Option<&Queue>) {
        (self.device(), Some(self))
    }
}

macro_rules! places {
    ($($place:ty),*) => {$(
        impl Target for $place {}

        impl OneDevice for $place {}

        impl RunJob for $place {
            fn run(&self, job: &Job<'_>) -> Result<()> {
                let (device, queue) = self.place();
                verify::run(job, device, queue)
            }
        }
    )*};
}

places!(Device, Queue);

/// Generic parameters get no deref coercion, so the usual pointers are targets themselves.
macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Target> Target for $pointer {}

        impl<T: OneDevice> OneDevice for $pointer {}

        impl<T: Target> RunJob for $pointer {
            fn run(&self, job: &Job<'_>) -> Result<()> {
                T::run(self, job)
            }
        }

        impl<T: OneDevice> Place for $pointer {
            fn place(&self) -> (&Device, Option<&Queue>) {
                T::place(self)
            }
        }
    )*};
}

pointers!(&T, Box<T>, Rc<T>, Arc<T>, LazyLock<T>);
