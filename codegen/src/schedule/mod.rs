//! Decides which hardware thread runs which work-items, and rearranges their code to suit.
//!
//! Rust says that `&[T]` never aliases `&mut [T]`, and work-items without barriers may run in any order. So one thread
//! may run a *tile* of work-items in step: a *copy* of the code for each, with their loops jammed into one, what they
//! have in common computed once, and neighbouring accesses made as one. Each work-item's own arithmetic keeps its
//! order, so every [`Schedule`] gives the same bits.
//!
//! [`prepare`] runs once for a kernel, and [`apply`] once for each variant of it.

mod bind;
mod exits;
mod model;
mod prepare;
mod steps;
#[cfg(test)]
mod tests;

pub use bind::{Binding, bind_grid};
pub use model::Profile;
pub use prepare::prepare;
pub use steps::specialise::loop_inputs;
pub use steps::tile::obstacle::{Obstacle, obstacle};
pub use steps::tile::{Layout, Schedule, Tile};

use self::steps::tile::{frame, interior, jam};
use self::steps::{share, specialise, speculate, unroll, widen};
use crate::analysis::algebra;
use crate::analysis::launch::Assumptions;
use crate::ir::Kernel;
use crate::simplify::simplify;

/// Binds a prepared kernel. The result is right for any launch that gives the answers recorded in `assumptions`.
///
/// A layout other than [`Layout::Single`] needs a kernel without an [`obstacle`] and a grid that it
/// [`fits`](Schedule::fits), and heeds only `binding.split`.
pub fn apply(kernel: &Kernel, schedule: Schedule, binding: Binding, assumptions: &mut Assumptions) -> Kernel {
    let mut kernel = kernel.clone();
    if schedule.fixed && specialise::fix_short_loops(&mut kernel, assumptions) {
        simplify(&mut kernel);
        prepare(&mut kernel);
    }
    let mut aliases = jam::Aliases::default();
    if schedule.layout == Layout::Single {
        speculate::run_ahead(&mut kernel, schedule.unroll, false);
        bind_grid(&mut kernel, binding);
        let body = std::mem::take(&mut kernel.body);
        kernel.body = unroll::batch_loops(&mut kernel, body, schedule.unroll);
    } else {
        exits::structure(&mut kernel);
        let tiled = schedule.tile != Tile::ONE;
        let votes = speculate::run_ahead(&mut kernel, schedule.unroll, tiled);
        let interior =
            assumptions.launch.filter(|_| tiled).and_then(|launch| interior::Interior::of(&mut kernel, launch));
        frame::bind(&mut kernel, schedule, binding.split, frame::Extras { votes, interior }, &mut aliases);
    }
    let mut algebra = algebra::Algebra::new(assumptions, schedule.tile.adjacent);
    share::share(&mut kernel, &mut algebra);
    if schedule.wide {
        widen::widen(&mut kernel, &mut algebra, &aliases);
    }
    aliases.resolve(&mut kernel);
    kernel.assert_valid("tiling");
    simplify(&mut kernel);
    kernel
}
