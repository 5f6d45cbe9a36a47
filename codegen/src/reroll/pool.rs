//! Lays many arrays end to end in one, so that code which differed in its array differs only in a constant.
//!
//! ```text
//! a[i] = b[j]   →   a[0 + i] = a[4 + j]
//! ```

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Tables;
use crate::ir::*;

/// Pools the copies of each private array, if there are at least so many.
pub(super) fn private_arrays(kernel: &mut Kernel, fewest: usize) {
    let mut alike = Vec::new();
    let mut places = FxHashMap::default();
    for (memory, _) in accessed(kernel).into_iter().filter(|&(_, divisible)| divisible) {
        if let MemoryInfo { ref name, ty, mixed, space: Space::Private(count) } = kernel.memories[memory] {
            let place = *places.entry((name, ty, mixed, count)).or_insert(alike.len());
            alike.resize(alike.len().max(place + 1), Vec::new());
            alike[place].push(memory);
        }
    }
    alike.retain(|copies| copies.len() >= fewest);
    pool(kernel, &alike);
}

/// Pools the pass's own tables by type, since a device may have room for only eight.
pub(super) fn tables(kernel: &mut Kernel, tables: Tables) {
    let mut alike: BTreeMap<Scalar, Vec<Memory>> = BTreeMap::new();
    for memory in accessed(kernel).into_keys().filter(|&memory| tables.contains(memory)) {
        alike.entry(kernel.memories[memory].ty.scalar).or_default().push(memory);
    }
    pool(kernel, &alike.into_values().collect::<Vec<_>>());
}

/// The memories in use, and whether each holds a whole number of everything that it is accessed as. If so, an access to
/// the next one in a pool is as aligned as it was.
fn accessed(kernel: &Kernel) -> BTreeMap<Memory, bool> {
    let mut accessed = BTreeMap::new();
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        if let Some((Address { memory, aligned, .. }, ty)) = access(kernel, kind) {
            let unit = if aligned { ty.bytes() } else { ty.scalar.bytes() };
            *accessed.entry(memory).or_insert(true) &=
                kernel.memories[memory].bytes().is_some_and(|bytes| bytes.is_multiple_of(unit));
        }
    });
    accessed
}

fn access(kernel: &Kernel, stmt: &Stmt) -> Option<(Address, Type)> {
    match *stmt {
        Stmt::Let(value, Expr::Load(address)) => Some((address, kernel.values[value].ty)),
        Stmt::Store(address, stored) => Some((address, kernel.type_of(stored))),
        _ => None,
    }
}

/// Makes the first memory of each list hold them all.
fn pool(kernel: &mut Kernel, lists: &[Vec<Memory>]) {
    // The pool of each memory, and the byte at which it starts there.
    let mut homes = FxHashMap::default();
    for list in lists {
        let (mut bytes, mut entries) = (0, Vec::new());
        for &memory in list {
            homes.insert(memory, (list[0], bytes));
            bytes += kernel.memories[memory].bytes().unwrap_or_default();
            match &mut kernel.memories[memory].space {
                Space::Constant(table) => entries.extend_from_slice(&std::mem::take(table)),
                space => *space = Space::Private(0),
            }
        }
        let MemoryInfo { ty, space, .. } = &mut kernel.memories[list[0]];
        *space = if entries.is_empty() { Space::Private(bytes / ty.bytes()) } else { Space::Constant(entries.into()) };
    }
    if homes.is_empty() {
        return;
    }
    kernel.rewrite(&mut |out, mut statement| {
        if let Some((_, ty)) = access(out.kernel, &statement.kind)
            && let Some(Address { memory, index, .. }) = statement.kind.address_mut()
            && let Some(&(home, byte)) = homes.get(memory)
        {
            // The sum is not folded, so that every copy has the same operations, and one constant of its own.
            let (start, offset) =
                (Const::int(Scalar::U32, (byte / ty.scalar.bytes()) as i128), out.cast(*index, Scalar::U32));
            let sum = out.kernel.temporary(Scalar::U32);
            out.push(Stmt::Let(sum, Expr::Binary(BinaryOp::Add, start.into(), offset)));
            (*memory, *index) = (home, sum.into());
        }
        out.keep(statement);
    });
}
