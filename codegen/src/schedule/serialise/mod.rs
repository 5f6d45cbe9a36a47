//! Runs a declared group on fewer threads than it has work-items, for a device or a built kernel that allows no more.
//!
//! ```text
//! a; barrier; b   →   for item in 0..n { a }; barrier; for item in 0..n { b }
//! ```
//!
//! `collectives` first leaves barriers as the only way for work-items to meet. `regions` then puts the code between
//! barriers in loops, and `state` gives each work-item its own copy of what lives from one such loop to another.

mod collectives;
mod products;
mod regions;
mod state;
#[cfg(test)]
mod tests;

use crate::ir::*;

/// The most threads, up to `most`, among which a group of `items` divides evenly.
pub(crate) fn threads_for(items: usize, most: usize) -> usize {
    (1..=most.min(items)).rev().find(|&threads| items.is_multiple_of(threads)).unwrap_or(1)
}

/// Makes a bound kernel with uniform barriers run each of its groups as `threads` threads along x.
pub(crate) fn serialise(kernel: &mut Kernel, threads: usize) {
    let size = kernel.group_size.expect("only a declared group is serialised");
    let items_per_thread = (kernel.group_items() / threads) as u32;
    collectives::expand(kernel);
    let regions = regions::wrap(kernel, items_per_thread);
    state::replicate(kernel, &regions, state::Layout { size, threads: threads as u32, items_per_thread });
    kernel.group_size = Some([threads as u32, 1, 1]);
    kernel.assert_valid("serialise");
}

fn number(value: u32) -> Operand {
    Const::int(Scalar::U32, value.into()).into()
}

/// Appends a loop over `0..count`, and has `write` write its body from its label and counter.
fn repeat(out: &mut Builder, count: u32, name: &str, write: impl FnOnce(&mut Builder, Label, Value)) {
    let (label, counter) =
        (out.label(), out.kernel.values.add(ValueInfo { ty: Scalar::U32.into(), name: Some(name.to_owned()) }));
    let body = out.nested(|out| write(out, label, counter));
    out.push(Stmt::For(ForLoop {
        label,
        counter,
        start: number(0),
        end: number(count),
        walk: Walk::Up,
        unroll: None,
        body,
    }));
}
