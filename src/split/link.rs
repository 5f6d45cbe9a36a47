//! How the processes of a group reach each other.

use std::hash::{DefaultHasher, Hash, Hasher};

use oxcl_runtime::api::Result;

use super::window::Byte;

/// Bytes on their way from one member to another. The receiver's are zeros at first.
#[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "only MPI needs the addresses"))]
pub struct Message {
    pub from: usize,
    pub to: usize,
    pub bytes: Vec<Byte>,
}

/// Every operation on a group first [agrees](Self::agree), so that a process which failed, or is doing something
/// else, never leaves the others waiting for its data.
pub trait Link: Send {
    /// Gives every process the same outcome: an error unless all succeeded at the step with this fingerprint.
    fn agree(&mut self, step: u64, outcome: Result<()>) -> Result<()>;

    /// Delivers the messages that this process sends or receives. Both ends list theirs in the same order.
    fn exchange(&mut self, messages: &mut [Message]);

    /// Gives every process the bytes that `member` has.
    fn broadcast(&mut self, member: usize, bytes: &mut [Byte]);
}

/// The link of a group whose members are all in this process, where the bytes are already in place.
pub struct Alone;

impl Link for Alone {
    fn agree(&mut self, _: u64, outcome: Result<()>) -> Result<()> {
        outcome
    }

    fn exchange(&mut self, _: &mut [Message]) {}

    fn broadcast(&mut self, _: usize, _: &mut [Byte]) {}
}

impl dyn Link {
    /// [`agree`](Link::agree) on a step that gives a value.
    pub fn agreed<T>(&mut self, step: impl Hash, outcome: Result<T>) -> Result<T> {
        self.agree(fingerprint(step), outcome.as_ref().map(drop).map_err(Clone::clone))?;
        outcome
    }
}

/// The same in every process of one program.
pub fn fingerprint(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}
