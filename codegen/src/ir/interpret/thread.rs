//! What one work-item has while it runs.

use super::code::Register;
use super::fast::Progress;

/// A byte of private or local memory. `None` is unspecified.
pub(super) type Byte = Option<u8>;

pub(super) const ZERO: Byte = Some(0);

pub(super) struct Thread {
    pub id: [u64; 3],
    /// What the trace calls it.
    pub number: u32,
    pub progress: Progress,
    pub registers: Vec<Register>,
    pub private: Vec<Byte>,
}
