//! A group serves a few work-items together: each has an *owner* thread, and all threads help with their loops.
//!
//! ```text
//! for j in 0..n {                  all threads:   slab[item][j] = exp(x[item * n + j])     neighbours read neighbours
//!     sum += exp(x[i * n + j])     barrier
//! }                                owners:        for j in slab { sum += slab[item][j] }   in the order written
//! ```
//!
//! The owner runs the work-item's code as it was written, so whatever is not a shared loop needs no thought. An
//! iteration of a shared loop is [`split`] into what is independent of the others and what is not, and the loop then
//! runs in one of these ways:
//!
//! | Module | Step | When |
//! |---|---|---|
//! | [`spread`] | spread a loop | its iterations are independent |
//! | [`regroup`] | regroup | they are independent but for folds that come out the same in any order |
//! | [`fold`] | map then fold; stage own rows | otherwise: terms go to the owner through local memory, and its stores come back |
//! | [`keep`] | keep a row | several loops read it |
//! | [`prefetch`] | | the next slab can load while owners fold this one |
//! | [`carry`] | | an iteration reads what the last one stored |
//! | [`reload`] | | an iteration reads the element at a position that an earlier one noted |
//!
//! Helpers never report a panic. If one sees a check fail, or the iterations turn out to overlap in memory, owners
//! run the loop as it was written, from the start, before anything has been stored.

mod carry;
pub(crate) mod choose;
mod dependence;
mod fold;
mod folds;
pub(super) mod fragment;
mod helpers;
mod keep;
pub(super) mod offsets;
pub(crate) mod outline;
mod parts;
mod prefetch;
mod regroup;
mod reload;
mod share;
mod split;
mod spread;
pub(super) mod team;

use std::fmt;

use rustc_hash::FxHashSet;

use self::choose::{Choice, choose};
use self::share::Sharing;
pub use self::team::Deal;
use self::team::Team;
use super::tile::obstacle::obstacle;
use super::{Grouping, Transform};
use crate::analysis::access::Summary;
use crate::analysis::launch::Typical;
use crate::ir::*;
use crate::schedule::draft::Draft;
use crate::schedule::mask::mask;
use crate::schedule::structure::structure_exits;
use crate::simplify::simplify;

/// The word for a kernel whose loops are shared.
pub const SHARED: &str = "shared among a group's threads";

/// The most iterations that a thread has in flight.
const MAX_IN_FLIGHT: u32 = 32;
/// The most loads that a thread has in flight, since each takes a register.
const MAX_LOADS: u32 = 24;
/// The iterations in flight that hide the latency of local memory and of arithmetic.
const MIN_IN_FLIGHT: u32 = 4;
/// The most groups that share one loop.
pub(crate) const MAX_PARTS: u32 = 4096;

/// Shares the loops of a few work-items among the threads of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cooperate {
    /// How many work-items a group serves: a power of two, as the group's size is.
    pub items: u32,
    /// Which thread takes which iterations.
    pub deal: Deal,
    /// How many iterations of one work-item a thread has in flight, at most.
    pub depth: u32,
    /// Whether folds are regrouped where that is allowed.
    pub regroup: bool,
    /// Whether a row that several loops read is kept in local memory, if it fits.
    pub keep: bool,
    /// Whether the next slab loads while the owners fold this one.
    pub prefetch: bool,
    /// How many groups serve the same work-items, each taking a part of their first loop.
    pub parts: u32,
    /// A work-item with no more iterations than this runs them on its own thread.
    pub alone: u32,
}

/// Puts an unbound kernel in the form that [`choose`] needs.
pub(crate) fn normalise(kernel: &mut Kernel) {
    // Loops that read the same variable then use the same value, so their terms can be compared.
    fragment::hoist_invariants(kernel);
    simplify(kernel);
    structure_exits(kernel);
    let mut summary = Summary::of(kernel);
    if reload::carry_reloads(kernel, &mut summary) {
        // A position is then no more than the payload of a best.
        fragment::prune(&mut kernel.body);
        summary = Summary::of(kernel);
    }
    carry::carry_in_variables(kernel, &mut summary);
    fragment::hoist_invariants(kernel);
}

impl Transform for Cooperate {
    fn participle(&self) -> &'static str {
        SHARED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, extent: [usize; 3], [width, _]: [usize; 2]) -> Option<[usize; 3]> {
        Some([
            extent.iter().product::<usize>().div_ceil(self.items.max(1) as usize) * self.parts as usize * width,
            1,
            1,
        ])
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        obstacle(&draft.kernel).map_or(Ok(()), Err)?;
        let group = draft.take_group()?;
        let threads = self.check(group).ok_or("its work-items and lanes do not divide the group")?;
        normalise(&mut draft.kernel);
        let mut summary = Summary::of(&draft.kernel);
        let typical = Typical::large(draft.kernel.rank);
        let launch = draft.assumptions.launch.unwrap_or(&typical);
        let choice = choose(&mut draft.kernel, &mut summary, self.deal, launch);
        if choice.loops.is_empty() {
            return Err(choice.why_not());
        }
        let may_part = self.regroup && self.deal != Deal::Packed && !self.keep && self.alone == 0;
        let parted = (self.parts > 1).then(|| parts::parted_loop(&mut draft.kernel, &choice).filter(|_| may_part));
        let parted = parted.map(|label| label.ok_or("no loop of it can be regrouped across groups")).transpose()?;
        let mut bind = |step: Self| {
            let mut kernel = draft.kernel.clone();
            let team = Team::bind(&mut kernel, step, [threads, draft.device.lanes as u32], draft.binding.split);
            if step.keep {
                keep::keep_rows(&mut kernel, &mut summary, &choice, &team, draft.assumptions)?;
            }
            share_loops(&mut kernel, team, &choice, parted);
            (local_bytes(&kernel) + RESERVED_BYTES <= draft.device.local_bytes).then_some(kernel)
        };
        // Where local memory is short, the rows go first, and then the depth of the slabs.
        let kept = if self.keep { bind(*self) } else { None };
        let lacks_rows = self.keep && kept.is_none();
        let mut depths = std::iter::successors(Some(self.depth), |&depth| (depth > 1).then_some(depth / 2));
        let bound = kept.or_else(|| depths.find_map(|depth| bind(Self { depth, keep: false, ..*self })));
        draft.kernel = bound.ok_or("local memory is too small")?;
        draft.kernel.notes.extend(choice.notes());
        draft.kernel.notes.extend(lacks_rows.then(|| "no row is kept: none fits in local memory".to_owned()));
        simplify(&mut draft.kernel);
        offsets::use_constant_offsets(&mut draft.kernel, draft.assumptions);
        let mut unshared = FxHashSet::default();
        walk(&draft.kernel.body, &mut |it| {
            unshared.extend(it.kind.label().filter(|label| choice.loops.contains_key(label)).map(|_| it.id))
        });
        (draft.hot, draft.bound) = (Some(unshared), true);
        Ok(true)
    }
}

/// The local memory that is left for group operations.
pub(crate) const RESERVED_BYTES: usize = 512;

impl Cooperate {
    /// How many work-items each thread helps in turn.
    pub(crate) fn shares(&self, threads: u32) -> u32 {
        if self.deal == Deal::Packed { 1 } else { self.items * self.deal.lanes(threads, self.items) / threads }
    }

    /// The depth of a loop whose iterations each make this many `loads` from main memory, and may need a slab.
    pub(crate) fn depth_for(&self, threads: u32, loads: u32, has_slab: bool) -> u32 {
        let most = match loads {
            0 if has_slab => MIN_IN_FLIGHT,
            0 => 2 * MIN_IN_FLIGHT,
            _ => (MAX_LOADS / loads).max(MIN_IN_FLIGHT),
        };
        self.depth.min(most / self.shares(threads)).max(1)
    }

    /// The threads of the group, if they can be dealt out as the step says.
    fn check(&self, [threads, height, _]: [u32; 3]) -> Option<u32> {
        let lanes = self.deal.lanes(threads, self.items.max(1));
        let divides = [threads, self.items, lanes].iter().all(|count| count.is_power_of_two() && *count <= threads);
        let passes = if self.deal == Deal::Packed { 1 } else { self.items.checked_mul(lanes)? / threads };
        let in_flight = passes.checked_mul(self.depth)?;
        (height == 1 && divides && (1..=MAX_PARTS).contains(&self.parts) && (1..=MAX_IN_FLIGHT).contains(&in_flight))
            .then_some(threads)
    }
}

/// Rewrites a kernel that `team` has bound.
fn share_loops(kernel: &mut Kernel, team: Team, choice: &Choice, parted: Option<Label>) {
    let (active, ids) = (team.active, team.ids.clone());
    let mut sharing = Sharing::new(kernel, team, choice, parted);
    let mut body = kernel.body.clone();
    let work = body.split_off(sharing.team.prologue_len);
    body.extend(kernel.build(|out| mask(out, work, active, &mut sharing)));
    walk_mut(&mut body, &mut |statement| {
        if let Stmt::Check(_, _, words) = &mut statement.kind {
            words.splice(..0, ids.iter().copied());
        }
    });
    kernel.body = body;
    keep_in_variables(kernel);
}

fn local_bytes(kernel: &Kernel) -> usize {
    let local = kernel.memories.iter().filter(|(_, memory)| matches!(memory.space, Space::Local(_)));
    local.filter_map(|(_, memory)| memory.bytes()).sum()
}

impl fmt::Display for Cooperate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { items, deal, depth, regroup, keep, prefetch, parts, alone } = *self;
        if parts == 1 {
            f.write_str("a group")?
        } else {
            write!(f, "{parts} groups")?
        }
        write!(f, " for {items} work-item{}, ", if items == 1 { "" } else { "s" })?;
        match deal {
            Deal::Rows(lanes) => write!(f, "{lanes} lanes along a row")?,
            Deal::Columns => f.write_str("lanes across columns")?,
            Deal::Packed => f.write_str("their loops end to end")?,
        }
        write!(f, ", {depth} deep")?;
        if alone > 0 {
            write!(f, " beyond {alone} iterations")?;
        }
        f.write_str(if regroup { ", regrouping" } else { "" })?;
        f.write_str(if prefetch { ", prefetching" } else { "" })?;
        f.write_str(if keep { ", keeping rows" } else { "" })
    }
}
