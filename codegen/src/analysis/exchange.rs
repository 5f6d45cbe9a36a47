//! The arguments through which the threads of a group may hand each other values.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::*;

/// The written arguments that are accessed on both sides of a barrier, or in a loop that has one.
///
/// A barrier must order those accesses, and a pointer to one is not its thread's only way there.
pub fn exchanged_memories(kernel: &Kernel) -> BTreeSet<Memory> {
    let argument = |stmt: &Stmt| {
        let memory = stmt.address()?.memory;
        matches!(kernel.memories[memory].space, Space::Global { access: Access::Write, .. }).then_some(memory)
    };
    let (mut barriers, mut first_seen, mut exchanged) = (0, BTreeMap::new(), BTreeSet::new());
    walk(&kernel.body, &mut |Statement { kind, .. }| match kind {
        Stmt::Loop(_, body) | Stmt::For(ForLoop { body, .. }) if waits(body) => {
            walk(body, &mut |inner| exchanged.extend(argument(&inner.kind)));
        }
        _ if kind.is_collective() => barriers += 1,
        _ => {
            exchanged.extend(argument(kind).filter(|&memory| *first_seen.entry(memory).or_insert(barriers) != barriers))
        }
    });
    exchanged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_memory_that_a_barrier_divides_is_exchanged() {
        let names = |body: &str| {
            let kernel =
                parse(&format!("kernel k group 2 1 1\n memory a: u32 write 0\n memory b: u32 write 1\n{body}"));
            exchanged_memories(&kernel)
                .into_iter()
                .map(|memory| kernel.memories[memory].name.clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(names("a[0] = 1\n barrier\n b[0] = a[1]\n b[1] = 2"), ["a"]);
        assert_eq!(names("for i in 0u32..4 { b[i] = 1\n barrier }\n a[0] = 1"), ["b"]);
    }
}
