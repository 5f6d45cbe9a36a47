//! Limits that hold on every device.

use rustc_hash::FxHashSet;

use crate::CompileError;
use crate::ir::*;

/// Drivers reserve this much for every thread that could be resident, or put it on a stack.
const MOST_PRIVATE_BYTES: usize = 256 << 10;

/// Whether work-items may wait for each other.
pub fn is_cooperative(kernel: &Kernel) -> bool {
    kernel.memories.iter().any(|(_, memory)| matches!(memory.space, Space::Local(_))) || waits(&kernel.body)
}

pub fn check(kernel: &Kernel) -> Result<(), CompileError> {
    let (mut seen, mut bytes, mut refusal) = (FxHashSet::default(), 0usize, None);
    walk(&kernel.body, &mut |Statement { kind, at, .. }| {
        let memory = kind.address().filter(|address| seen.insert(address.memory)).map(|at| &kernel.memories[at.memory]);
        let mut refuse = |reason| _ = refusal.get_or_insert(CompileError::Unsupported { at: *at, reason });
        if let Some(memory @ MemoryInfo { space: Space::Private(_), name, .. }) = memory {
            bytes = bytes.saturating_add(memory.bytes().unwrap_or(0));
            if bytes > MOST_PRIVATE_BYTES {
                refuse(format!(
                    "with `{name}`, each work-item's own arrays take {bytes} bytes, and the limit is \
                     {MOST_PRIVATE_BYTES}; borrow large arrays instead of copying them, or pass a scratch buffer"
                ));
            }
        }
        if kind.is_collective() && kernel.group_size.is_none() {
            refuse("this needs a group size; declare one, as in `#[kernel(group_size = 256)]`".to_owned());
        }
    });
    refusal.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn huge_private_arrays_are_refused_by_name() {
        let with = |count| check(&parse(&format!("kernel k\n memory sieve: u32 private {count}\n sieve[0] = 1")));
        assert_eq!(with(65536), Ok(()));
        assert!(with(65537).unwrap_err().to_string().starts_with("test.ir:3:1: with `sieve`"));
    }
}
