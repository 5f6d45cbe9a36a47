//! The stacks that rustc's function runs on. Only the pages that it touches cost memory.

use std::sync::PoisonError;

use corosensei::stack::DefaultStack;
use oxcl_codegen::ir::{Kernel, Space};
use oxcl_codegen::lower::Parameter;
use oxcl_runtime::api::Result;
use oxcl_runtime::launch::with_host_memory;

use super::Run;

/// An unoptimised function copies an array or a constant to the stack wherever it names it, and again to pass it on.
const COPIES_OF_ANY: usize = 4;
/// It also copies an array at every move, and each adaptor of an iterator moves it a few times.
const COPIES_OF_THE_LARGEST: usize = 64;
/// A device has no private array larger than this, so what is larger is borrowed.
const MOST_MOVED_BYTES: usize = 256 << 10;

/// A generous estimate of the stack that a kernel's arrays and constants take. The IR is not simplified yet, since
/// rustc need not remove what we do.
pub(crate) fn data_bytes(kernel: &Kernel, parameters: &[Parameter], constant_bytes: usize) -> usize {
    let (mut total, mut largest) = (constant_bytes, 0);
    let mut add = |bytes: usize, is_moved: bool| {
        total = total.saturating_add(bytes);
        largest = largest.max(if is_moved { bytes.min(MOST_MOVED_BYTES) } else { 0 });
    };
    for (_, memory) in kernel.memories.iter() {
        match memory.space {
            Space::Global { element_bytes, .. } => add(element_bytes, true),
            Space::Private(_) => add(memory.bytes().unwrap_or(0), true),
            Space::Local(_) => add(memory.bytes().unwrap_or(0), false),
            Space::Constant(_) => {}
        }
    }
    for parameter in parameters {
        if let Parameter::Value(layout) = parameter {
            add(layout.size, true);
        }
    }
    total.saturating_mul(COPIES_OF_ANY).saturating_add(largest * COPIES_OF_THE_LARGEST)
}

impl Run {
    pub(super) fn bytes_of_a_stack(&self) -> usize {
        // No system grants more, and the size is rounded up.
        self.stack_bytes.saturating_add(self.data_bytes).min(isize::MAX as usize)
    }

    /// Lends `work` this many stacks. The count is the same in every call of one run.
    pub(super) fn with_stacks(&self, count: usize, work: impl FnOnce(&mut [DefaultStack]) -> Result<()>) -> Result<()> {
        let (spare, bytes) = (|| self.stacks.lock().unwrap_or_else(PoisonError::into_inner), self.bytes_of_a_stack());
        let new = || (0..count).map(|_| DefaultStack::new(bytes)).collect::<std::io::Result<Vec<_>>>();
        let kept = spare().pop();
        let mut stacks = kept.map_or_else(|| with_host_memory(count as u128 * bytes as u128, new), Ok)?;
        let result = work(&mut stacks);
        spare().push(stacks);
        result
    }

    /// Whether the thread's own stack may be too small for the kernel's data.
    pub(super) fn outgrows_thread(&self) -> bool {
        self.data_bytes > self.thread_room_bytes
    }
}
