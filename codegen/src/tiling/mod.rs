//! Decides which hardware thread runs which work-items, and rearranges their code to suit.
//!
//! Rust says that `&[T]` never aliases `&mut [T]`, and work-items without barriers may run in any order. So one thread
//! may run a *tile* of work-items in step: a *copy* of the code for each, with their loops jammed into one, what they
//! have in common computed once, and neighbouring accesses made as one. Each work-item's own arithmetic keeps its
//! order, so every [`Schedule`] gives the same bits.
//!
//! [`prepare`] runs once for a kernel, and [`apply`] once for each variant of it.

mod ahead;
mod algebra;
mod batch;
mod edit;
mod exits;
mod facts;
mod frame;
mod interior;
mod jam;
mod known;
mod obstacle;
mod profile;
mod registers;
mod schedule;
mod share;
#[cfg(test)]
mod tests;
mod unroll;
mod variance;
mod widen;

pub use facts::{Fact, Facts, Numbers};
pub use known::loop_inputs;
pub use obstacle::{Obstacle, obstacle};
pub use profile::Profile;
pub use schedule::{Layout, Schedule, Tile};

use crate::ir::Kernel;
use crate::passes::{self, Binding};

/// Does to an unbound, simplified kernel what helps under every schedule.
pub fn prepare(kernel: &mut Kernel) {
    if unroll::unroll_short_loops(kernel) {
        kernel.assert_valid("unroll");
        passes::simplify(kernel);
    }
    registers::keep_in_registers(kernel);
    kernel.assert_valid("registers");
}

/// Binds a prepared kernel. The result is right for any launch that gives the answers recorded in `facts`.
///
/// A layout other than [`Layout::Single`] needs a kernel without an [`obstacle`] and a grid that it
/// [`fits`](Schedule::fits), and heeds only `binding.split`.
pub fn apply(kernel: &Kernel, schedule: Schedule, binding: Binding, facts: &mut Facts) -> Kernel {
    let mut kernel = kernel.clone();
    if schedule.fixed && known::fix_short_loops(&mut kernel, facts) {
        passes::simplify(&mut kernel);
        prepare(&mut kernel);
    }
    let mut aliases = jam::Aliases::default();
    if schedule.layout == Layout::Single {
        ahead::run_ahead(&mut kernel, schedule.unroll, false);
        passes::bind_grid(&mut kernel, binding);
        let body = std::mem::take(&mut kernel.body);
        kernel.body = batch::batch_loops(&mut kernel, body, schedule.unroll);
    } else {
        exits::structure(&mut kernel);
        let tiled = schedule.tile != Tile::ONE;
        let votes = ahead::run_ahead(&mut kernel, schedule.unroll, tiled);
        let interior = facts.launch.filter(|_| tiled).and_then(|launch| interior::Interior::of(&mut kernel, launch));
        frame::bind(&mut kernel, schedule, binding.split, frame::Extras { votes, interior }, &mut aliases);
    }
    let mut algebra = algebra::Algebra::new(facts, schedule.tile.adjacent);
    share::share(&mut kernel, &mut algebra);
    if schedule.wide {
        widen::widen(&mut kernel, &mut algebra, &aliases);
    }
    aliases.resolve(&mut kernel);
    kernel.assert_valid("tiling");
    passes::simplify(&mut kernel);
    kernel
}
