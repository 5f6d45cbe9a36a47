//! What keeps a kernel from being tiled.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::Ordering;

use crate::ir::*;

/// The most statements that are worth copying.
const MAX_SIZE: usize = 4096;

/// Why each work-item of a kernel needs a thread of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It has a group size, which `Local`, barriers and the group functions need.
    Groups,
    /// It prints here.
    Prints(Location),
    /// An atomic operation here may wait for another work-item, or order memory for one.
    Synchronises(Location),
    /// It has too many statements.
    TooLarge,
}

/// What keeps an unbound kernel from being tiled, if anything does.
pub fn obstacle(kernel: &Kernel) -> Option<Obstacle> {
    let mut is_atomic = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Atomic(..)));
    let mut found = kernel.group_size.map(|_| Obstacle::Groups);
    walk(&kernel.body, &mut |Statement { kind, at, .. }| {
        found = found.or(match kind {
            Stmt::Barrier | Stmt::Clear(_) | Stmt::Let(_, Expr::Group(..)) => Some(Obstacle::Groups),
            Stmt::Let(_, Expr::Grid(query, _)) if *query != GridQuery::GlobalId => Some(Obstacle::Groups),
            Stmt::Print(..) => Some(Obstacle::Prints(*at)),
            Stmt::Let(_, Expr::Atomic(.., order)) if *order != Ordering::Relaxed => Some(Obstacle::Synchronises(*at)),
            Stmt::Loop(_, body) if contains(body, &mut is_atomic) => Some(Obstacle::Synchronises(*at)),
            _ => kind
                .address()
                .filter(|place| matches!(kernel.memories[place.memory].space, Space::Local(_)))
                .map(|_| Obstacle::Groups),
        });
    });
    found.or((count_statements(&kernel.body) > MAX_SIZE).then_some(Obstacle::TooLarge))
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

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Groups => f.write_str("it has a group size, so each of its work-items is a thread of that group"),
            Self::Prints(at) => write!(f, "it prints at {at}, and the lines of a tile's work-items would be mixed"),
            Self::Synchronises(at) => write!(f, "its work-items may wait for each other through the atomics at {at}"),
            Self::TooLarge => write!(f, "it has more than {MAX_SIZE} operations, too many to copy"),
        }
    }
}
