//! Finds the loads that PoCL 7 might repeat.
//!
//! It cuts a kernel at barriers, and at loops too, and makes a value again where a later piece needs it. It does so even
//! with a load whose memory has been written since, unless the load is volatile.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// The addresses in shared, writable memory from which a value may live to see a loop or a barrier.
pub fn loads(kernel: &Kernel) -> FxHashSet<Address> {
    let mut found = FxHashSet::default();
    if contains(&kernel.body, &mut cuts) {
        search(kernel, &kernel.body, &mut found);
    }
    found
}

fn cuts(stmt: &Stmt) -> bool {
    stmt.is_collective() || stmt.is_loop()
}

/// Whether the block can keep a value that is defined before it beyond a cut, or pass it on to what can.
fn search(kernel: &Kernel, block: &Block, found: &mut FxHashSet<Address>) -> bool {
    let space = |address: &Address| &kernel.memories[address.memory].space;
    let mut keeps = false;
    for Statement { kind, .. } in block.iter().rev() {
        keeps |= kind.blocks().fold(cuts(kind), |keeps, inner| search(kernel, inner, found) | keeps);
        match kind {
            Stmt::Set(..) | Stmt::Break(_) | Stmt::Continue(_) => keeps = true,
            Stmt::Store(address, _) => keeps |= matches!(space(address), Space::Private(_)),
            Stmt::Let(_, Expr::Load(address)) if keeps => match space(address) {
                Space::Global { access: Access::Read, .. } | Space::Private(_) | Space::Constant(_) => {}
                Space::Global { .. } | Space::Local(_) => _ = found.insert(*address),
            },
            _ => {}
        }
    }
    keeps
}
