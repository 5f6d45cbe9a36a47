//! Keeps the operations on a buffer in call order, and carries a deferred panic to whoever depends on it.
//!
//! Every queue is an in-order [`Lane`], which numbers its commands. A buffer's [`History`] says which commands last
//! used it, so that one on another lane can be made to wait, and which launches that might have panicked wrote which
//! of its bytes. Such a launch has an `Outcome`, and so has everything that depends on one. The [`Timeline`] settles
//! outcomes once their commands are known to have run, and the `Spool` holds them back until their text is printed.
//!
//! With one queue, nearly no command asks the driver for an event. Locks are taken in this order: a standard stream, the
//! timeline, then a kernel's arguments, a history, the pool or the staging shelf.

mod command;
mod event;
mod faults;
mod history;
mod lane;
mod marks;
mod outcome;
mod spool;
mod timeline;
mod turns;

pub(crate) use command::{Access, Command, Submission};
pub use event::Event;
pub(crate) use faults::Alarms;
pub(crate) use history::History;
pub(crate) use lane::Lane;
pub use spool::{Lines, Stream};
pub use timeline::Reporter;
pub(crate) use timeline::Timeline;
pub(crate) use turns::{Turn, Turns};
