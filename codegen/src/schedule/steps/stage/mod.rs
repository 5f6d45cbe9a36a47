//! Stages the loads that work-items share in local memory, a slab of a loop at a time.
//!
//! ```text
//! for k in 0..n {                       for slab in 0..n / 16 {
//!     sum += a[y * n + k]                   the group copies 16 iterations' worth of `a` and `b` to local memory
//!          * b[k * width + x]               barrier; it starts to load the next slab
//! }                                         for k in 0..16 { sum += local_a[k][y] * local_b[k][x] }
//!                                       }
//!                                       for k in n / 16 * 16..n { as it was }
//! ```
//!
//! A group runs a *block* of the grid, and each of its threads a tile of that block, in step. A load can be staged if it
//! reads constant data at an index that any thread can compute: from ids, counters and other such loads. It need not be
//! affine. Each work-item then reads the same numbers in the same order, and its checks stay where they were.
//!
//! The hard case is a load that some work-item would not have made, because of a branch or a failed check. Its copy is
//! speculative, so its index is clamped to the memory. What is copied from a clamped index is never used.

mod block;
pub(crate) mod flat;
mod flatten;
pub(crate) mod ghosts;
pub(crate) mod guards;
pub(crate) mod lanes;
pub(crate) mod loads;
pub(crate) mod nest;
pub(crate) mod quotients;
mod slabs;
pub(crate) mod slice;
pub(crate) mod walks;

use std::fmt;

use self::block::Crew;
pub(crate) use self::block::RUN;
pub use self::block::Shape;
pub use self::flat::StageFlat;
use self::loads::{SharedLoop, shared_loops};
pub use self::nest::StageNest;
use self::slabs::Slabs;
use self::slice::{Slicer, allow_speculation};
use super::{Grouping, Transform};
use crate::analysis::launch::Assumption;
use crate::device::{DeviceSpec, Driver};
use crate::ir::*;
use crate::schedule::draft::Draft;

/// The [participle](super::Step::participle) of [`Stage`], [`StageFlat`] and [`StageNest`].
pub const STAGED: &str = "staged";

pub(crate) const NOTHING_TO_STAGE: &str =
    "no counted loop that the whole group runs has a load that its threads have in common";

/// Each group runs a block of the grid, and stages the loads that its threads have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stage(pub Shape);

impl Transform for Stage {
    fn participle(&self) -> &'static str {
        STAGED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, extent: [usize; 3], _: [usize; 2]) -> Option<[usize; 3]> {
        Some(self.0.threads_for(extent, self.0.block()))
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        let (shape, block) = (self.0, self.0.block());
        shape.take_group(draft)?;
        if block[draft.kernel.rank.into()..].iter().any(|&side| side > 1) {
            return Err("its blocks have more axes than the grid".to_owned());
        }
        let (assumptions, split) = (draft.assumptions, draft.binding.split);
        let mut whole = [false; 3];
        quotients::make_uniform(&mut draft.kernel, block, &mut |axis, divisor| {
            let side = u64::from(block[usize::from(axis)]);
            let divides = |source| assumptions.ask(Assumption::Multiple(source, side));
            let aligned = !split
                && side.is_power_of_two()
                && divisor.map_or_else(|number| number % side == 0, divides)
                && divides(InputSource::GridSize(axis));
            whole[usize::from(axis)] |= aligned;
            aligned
        });

        stage(draft, shape, &|out| (Crew::new(out, shape, block, whole, assumptions, split), Const::bool(true).into()))
    }
}

/// Binds a draft that has taken its group. `muster` finds the group's block, and says whether it has one.
fn stage(draft: &mut Draft, shape: Shape, muster: &dyn Fn(&mut Builder) -> (Crew, Operand)) -> Result<bool, String> {
    let (assumptions, split) = (draft.assumptions, draft.binding.split);
    let may_speculate = |kernel: &Kernel| allow_speculation(kernel, assumptions, split).is_ok();
    let edges = guards::lift_shared_loops(&mut draft.kernel, shape.spread(), shape.slab.into(), &may_speculate);
    if !edges.is_empty() && matches!(draft.device.driver, Driver::Pocl(_)) {
        return Err("PoCL miscompiles the blocks that a loop's guard cuts through".to_owned());
    }
    let slicer = Slicer::of(&draft.kernel);
    let mut loops = shared_loops(&draft.kernel, &slicer, shape.spread(), shape.slab.into());
    loops.retain(|found| !edges.contains(&found.id) && found.families.iter().any(|family| family.is_staged(shape)));
    let last = loops.last().ok_or(NOTHING_TO_STAGE)?.top;
    if loops.iter().any(SharedLoop::speculates) {
        allow_speculation(&draft.kernel, assumptions, split)?;
    }
    ghosts::check(&draft.kernel, &draft.kernel.body[..=last])?;

    let Draft { kernel, aliases, device, .. } = draft;
    kernel.body = kernel.build(|out| {
        let mut head = std::mem::take(&mut out.kernel.body);
        let tail = head.split_off(last + 1);
        let (crew, has_block) = muster(out);
        let body = out.nested(|out| {
            crew.define_slots(out);
            // A flag that is computed early holds a register throughout the loops.
            let is_own = |out: &mut Builder| crew.is_own(out, crew.slots.map(Operand::from));
            if contains(&head, &mut |stmt| ghosts::is_masked(out.kernel, stmt)) {
                let own = is_own(out);
                head = ghosts::mask(out, head, own);
            }
            let mut stage = |out: &mut Builder, statement: Statement| match (
                loops.iter().find(|found| found.id == statement.id),
                statement.kind,
            ) {
                (Some(found), Stmt::For(counted)) => {
                    Slabs { crew: &crew, slicer: &slicer, found, outer: None }.write(out, counted)
                }
                (_, kind) => out.keep(Statement { kind, ..statement }),
            };
            let staged = out.rewritten(&mut stage, head);
            out.block.extend(staged);
            end_together(out, device);
            let own = is_own(out);
            ghosts::only_if(out, own, tail);
        });
        let tile = out.nested(|out| {
            crew.jam(out, &body, &loops, true, aliases);
            end_together(out, device);
        });
        ghosts::only_if(out, has_block, tile);
        if has_block.as_const().is_none() {
            end_together(out, device);
        }
    });
    draft.bound = true;
    Ok(true)
}

/// After barriers in a branch, PoCL 3.1 lets one thread decide the branches that follow for all, unless another comes.
fn end_together(out: &mut Builder, device: &DeviceSpec) {
    if matches!(device.driver, Driver::Pocl(_)) {
        out.push(Stmt::Barrier);
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
