//! Rewrites a bound kernel until each of its statements has a counterpart in C.

mod clears;
mod exits;
mod overlay;
mod panics;
mod rereads;
#[cfg(test)]
mod tests;
mod vectors;

use rustc_hash::FxHashSet;

use crate::ir::*;
use crate::opencl::Family;
use crate::opencl::cures::{endless, latches};

/// What the writer must know about a legalised kernel.
pub struct Legalised {
    /// Whether checks no longer name their work-item, because it is the hardware's.
    pub hardware_ids: bool,
    /// Whether barriers must also order global memory.
    pub global_atomics: bool,
    /// The loops that must be kept from deletion.
    pub endless: FxHashSet<Label>,
    /// The tables that the host passes as buffers. The writer fills this in.
    pub uploaded: FxHashSet<Memory>,
}

pub fn legalise(kernel: &mut Kernel, family: Family) -> Legalised {
    let hardware_ids = drop_hardware_ids(kernel);
    let global_atomics = contains(
        &kernel.body,
        &mut |stmt| matches!(stmt, Stmt::Let(_, Expr::Atomic(_, at, ..)) if matches!(kernel.memories[at.memory].space, Space::Global { .. })),
    );
    vectors::split_unreachable(kernel);
    overlay::reuse_local_memory(kernel);
    clears::expand(kernel, family);
    panics::stop_groups_together(kernel, family);
    if family == Family::Cpu {
        latches::end_turns_together(kernel);
    }
    let endless = endless::loops(kernel);
    exits::use_flags(kernel);
    rereads::prefer_variables(kernel);
    kernel.assert_valid("legalise");
    Legalised { hardware_ids, global_atomics, endless, uploaded: FxHashSet::default() }
}

fn drop_hardware_ids(kernel: &mut Kernel) -> bool {
    let (definitions, rank) = (definitions(kernel), usize::from(kernel.rank));
    let is_hardware = |(axis, word): (u8, &Operand)| {
        word.as_value().and_then(|id| definitions[id.index()]) == Some(&Expr::Thread(GridQuery::GlobalId, axis))
    };
    let names_another =
        &mut |stmt: &Stmt| matches!(stmt, Stmt::Check(_, _, words) if !(0..kernel.rank).zip(words).all(is_hardware));
    if contains(&kernel.body, names_another) {
        return false;
    }
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Check(_, _, words) = &mut statement.kind {
            words.drain(..rank.min(words.len()));
        }
    });
    true
}
