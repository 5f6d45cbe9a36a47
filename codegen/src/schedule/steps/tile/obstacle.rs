//! What keeps a kernel from being tiled.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use crate::ir::*;

/// The most statements that are worth copying.
const MAX_STATEMENTS: usize = 4096;

const GROUPS: &str = "it has a group size, so each of its work-items is a thread of that group";

/// What keeps an unbound kernel from being tiled, if anything does.
pub fn obstacle(kernel: &Kernel) -> Option<String> {
    let mut is_atomic = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Atomic(..)));
    let is_local = |place: Address| matches!(kernel.memories[place.memory].space, Space::Local(_));
    let waits = |at| Some(format!("its work-items may wait for each other through the atomics at {at}"));
    let mut found = kernel.group_size.map(|_| GROUPS.to_owned());
    walk(&kernel.body, &mut |&Statement { ref kind, at, .. }| {
        found = found.take().or_else(|| match kind {
            Stmt::Let(_, Expr::Grid(query, _)) if *query != GridQuery::GlobalId => Some(GROUPS.to_owned()),
            Stmt::Print(..) => Some(format!("it prints at {at}, and the lines of a tile's work-items would be mixed")),
            Stmt::Let(_, Expr::Atomic(.., order)) if *order != Ordering::Relaxed => waits(at),
            Stmt::Loop(_, body) if contains(body, &mut is_atomic) => waits(at),
            _ => (kind.is_collective() || kind.address().is_some_and(is_local)).then(|| GROUPS.to_owned()),
        });
    });
    let too_large = count_statements(&kernel.body) > MAX_STATEMENTS;
    found.or(too_large.then(|| format!("it has more than {MAX_STATEMENTS} operations, too many to copy")))
}

/// The size of the private arrays that a work-item uses.
pub(crate) fn private_bytes(kernel: &Kernel) -> usize {
    let mut used = BTreeSet::new();
    walk(&kernel.body, &mut |statement| used.extend(statement.kind.address().map(|place| place.memory)));
    let bytes = |memory: Memory| match &kernel.memories[memory] {
        MemoryInfo { space: Space::Private(len), ty, .. } => len * ty.scalar.bytes() * usize::from(ty.lanes),
        _ => 0,
    };
    used.into_iter().map(bytes).sum()
}
