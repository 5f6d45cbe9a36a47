//! Lets a local memory take the place of one that the group has finished with, so that more groups fit on a core.
//!
//! ```text
//! clear a  f(a)   →   clear a  f(a)
//! clear b  g(b)       clear a  g(a)
//! ```
//!
//! A memory's life starts with its `Clear`, which waits for the whole group, so nothing else needs to.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::sort::sort_by_key;

/// When a memory is in use, counted in statements. A loop counts as one.
struct Life {
    first: usize,
    last: usize,
    starts_cleared: bool,
}

pub fn reuse_local_memory(kernel: &mut Kernel) {
    let mut lives = BTreeMap::new();
    survey(kernel, &kernel.body, &mut 0, &mut lives);
    let mut lives: Vec<_> = lives.into_iter().collect();
    sort_by_key(&mut lives, |(_, life)| life.first);

    let (mut homes, mut moved) = (Vec::<(Memory, usize)>::new(), FxHashMap::default());
    for (memory, life) in lives {
        let guest = kernel.memories[memory].clone();
        let bytes = guest.bytes().unwrap_or(0);
        // All of a home is zeroed for its guest, which a much smaller one is not worth.
        let suits = |home: Memory| kernel.memories[home].bytes().is_some_and(|room| room / 2 <= bytes);
        let free = homes.iter_mut().find(|(home, last)| life.starts_cleared && *last < life.first && suits(*home));
        let Some((home, last)) = free else {
            homes.push((memory, life.last));
            continue;
        };
        let info = &mut kernel.memories[*home];
        info.space = Space::Local(bytes.max(info.bytes().unwrap_or(0)).div_ceil(info.ty.bytes()));
        info.mixed |= guest.mixed || guest.ty != info.ty;
        *last = life.last;
        moved.insert(memory, *home);
    }
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Clear(memory)
        | Stmt::Store(Address { memory, .. }, _)
        | Stmt::Let(_, Expr::Load(Address { memory, .. }) | Expr::Atomic(_, Address { memory, .. }, ..)) =
            &mut statement.kind
        {
            *memory = moved.get(memory).copied().unwrap_or(*memory);
        }
    });
}

fn survey(kernel: &Kernel, block: &Block, now: &mut usize, lives: &mut BTreeMap<Memory, Life>) {
    for statement in block {
        *now += 1;
        if matches!(statement.kind, Stmt::If(..) | Stmt::Scope(..)) {
            statement.kind.blocks().for_each(|inner| survey(kernel, inner, now, lives));
            continue;
        }
        walk(std::slice::from_ref(statement), &mut |inner| {
            let cleared = if let Stmt::Clear(memory) = inner.kind { Some(memory) } else { None };
            let memory = cleared.or(inner.kind.address().map(|address| address.memory));
            if let Some(memory) = memory.filter(|&memory| can_move(&kernel.memories[memory])) {
                lives
                    .entry(memory)
                    .or_insert(Life { first: *now, last: *now, starts_cleared: cleared.is_some() })
                    .last = *now;
            }
        });
    }
}

fn can_move(memory: &MemoryInfo) -> bool {
    matches!(memory.space, Space::Local(_)) && memory.ty.lanes == 1 && memory.ty.scalar != Scalar::Bool
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// The size of each local memory that is still used.
    fn sizes(body: &str) -> Vec<usize> {
        let mut kernel = parse(&format!(
            "kernel k\n memory out: u32 write 0\n memory a: u32 local 8\n memory b: f64 local 8\n memory c: u32 local 2\n{body}"
        ));
        reuse_local_memory(&mut kernel);
        let mut used = BTreeSet::new();
        walk(&kernel.body, &mut |statement| used.extend(statement.kind.address().map(|address| address.memory)));
        used.into_iter().filter_map(|memory| kernel.memories[memory].bytes()).collect()
    }

    #[test]
    fn a_later_memory_takes_the_place_of_an_earlier() {
        assert_eq!(sizes("clear a\n out[0] = a[1]\n clear b\n out[1] = b[7] as u32"), [64]);
    }

    #[test]
    fn memories_that_are_alive_together_stay_apart() {
        assert_eq!(sizes("clear a\n a[0] = 1\n clear b\n out[1] = b[7] as u32\n out[0] = a[1]"), [32, 64]);
        assert_eq!(sizes("clear a\n for i in 0u32..4 { out[0] = a[1]\n clear b\n out[1] = b[7] as u32 }"), [32, 64]);
    }

    #[test]
    fn a_small_memory_does_not_make_a_large_one_be_zeroed() {
        assert_eq!(sizes("clear a\n out[0] = a[1]\n clear c\n out[1] = c[1]"), [32, 8]);
    }
}
