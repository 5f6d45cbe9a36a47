//! A summary of what a kernel does, from which a device's cost model chooses schedules. No result depends on it.

use rustc_hash::FxHashMap;

use crate::analysis::access::{Access, AccessKind, Along, Summary};
use crate::analysis::launch::Constants;
use crate::analysis::launch::Numbers;
use crate::analysis::varying::Votes;
use crate::analysis::varying::{Varying, X, Y};
use crate::ir::*;
use crate::schedule::steps::specialise::is_short;
use crate::schedule::steps::speculate::Turn;
use crate::schedule::steps::tile::obstacle::private_bytes;
use crate::schedule::steps::unroll::can_unroll;

/// How many turns a loop is taken to have, unless its bounds say.
const USUAL_TURNS: f32 = 32.0;
/// Accesses of neighbouring work-items that are further apart than this many bytes are scattered.
const NEAR_BYTES: u64 = 16;

/// What one work-item does. Counts are weighted by the turns of the loops around them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Profile {
    /// How many statements it has, unweighted.
    pub size: usize,
    /// The size of its private arrays.
    pub private_bytes: usize,
    /// Its operations, with the slow ones counted several times.
    pub work: f32,
    /// The part of `work` in loops and scopes that neighbouring work-items may leave at different times.
    pub divergent_work: f32,
    /// Its loads from global memory.
    pub loads: f32,
    /// The part of `loads` that the next work-item along x, and along y, makes too and could share.
    pub shared_loads: [f32; 2],
    /// The part of `loads` that are far from those of the next work-item along x.
    pub scattered_loads: f32,

    /// The least distance in bytes from an access to that of the next work-item along x, if any is near.
    pub step_bytes: Option<u32>,
    /// Whether an access neither adjoins that of the next work-item along x nor is the same.
    pub has_gaps: bool,
    /// Whether an access has its neighbours along y rather than x.
    pub transposes: bool,
    /// The most turns of a loop that is not short.
    pub turns: f32,
    /// The most turns that a loop allows itself, if it is one of arithmetic alone that stops on a condition.
    pub iterates: Option<f32>,
    /// Whether it has a counted loop whose turns could load together.
    pub unrolls: bool,
    /// Whether [`Specialise`](crate::schedule::steps::Specialise) changes it.
    pub short_loops: bool,
}

impl Profile {
    /// The profile of a prepared kernel in one launch.
    pub fn of(kernel: &Kernel, summary: &Summary, launch: &dyn Numbers) -> Self {
        let mut kernel = kernel.clone();
        crate::schedule::structure::structure_exits(&mut kernel);
        let (known, varying) =
            (Constants::of(&kernel, launch), Varying::of(&kernel, &kernel.body, X | Y, Votes::default()));
        let profile =
            Self { size: count_statements(&kernel.body), private_bytes: private_bytes(&kernel), ..Self::default() };
        let (body, places) = (std::mem::take(&mut kernel.body), FxHashMap::default());
        let mut profiler = Profiler { kernel, known, varying, places, profile };
        profiler.block(&body, Place { times: 1.0, divergent: false });
        profiler.accesses(summary, launch);
        profiler.profile
    }
}

struct Profiler {
    kernel: Kernel,
    known: Constants,
    varying: Varying,
    /// What surrounds each access.
    places: FxHashMap<StmtId, Place>,
    profile: Profile,
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Place {
    times: f32,
    divergent: bool,
}

impl Profiler {
    fn block(&mut self, block: &[Statement], place: Place) {
        for Statement { id, kind, .. } in block {
            let work = place.times * cost(kind, self.kernel.fast_math);
            self.profile.work += work;
            self.profile.divergent_work += if place.divergent { work } else { 0.0 };
            let (mut turns, mut long) = (if kind.is_loop() { USUAL_TURNS } else { 1.0 }, kind.is_loop());
            self.places.extend(kind.address().map(|_| (*id, place)));
            if let Stmt::For(counted) = kind {
                turns = self.known.trip_count(counted).map_or(turns, |turns| turns as f32);
                long = turns >= USUAL_TURNS;
                self.profile.short_loops |= is_short(&self.known, counted);
                self.profile.unrolls = self.profile.unrolls || can_unroll(&mut self.kernel, counted);
            }
            if let Some(turn) = Turn::of(&self.kernel, kind).filter(|turn| !turn.loads) {
                let limit = turn.count.and_then(|(_, limit)| self.known.get(limit));
                turns = limit.map_or(turns, |limit| limit.as_int().max(1) as f32);
                self.profile.iterates = Some(self.profile.iterates.unwrap_or(0.0).max(turns));
            }
            self.profile.turns = self.profile.turns.max(if long { turns } else { 0.0 });
            let inside = Place {
                times: (place.times * turns).min(1e12),
                divergent: place.divergent || (kind.label().is_some() && self.varying.diverges(kind)),
            };
            kind.blocks().for_each(|inner| self.block(inner, inside));
        }
    }

    fn accesses(&mut self, summary: &Summary, launch: &dyn Numbers) {
        let (kernel, profile) = (&self.kernel, &mut self.profile);

        let is_plain =
            |access: &&Access| kernel.is_global(access.memory) && !matches!(access.kind, AccessKind::Atomic(_));
        for &Access { id, memory, kind, ty, index, .. } in summary.accesses.iter().filter(is_plain) {
            let steps = [0, 1].map(|axis| {
                let stride = summary.usual_stride(index, Along::Axis(axis), &|source| launch.input(source))?;
                Some(stride.unsigned_abs().saturating_mul(ty.scalar.bytes() as u64))
                    .filter(|&bytes| bytes <= NEAR_BYTES)
            });
            if let Some(step @ 1..) = steps[0] {
                profile.step_bytes = Some(profile.step_bytes.unwrap_or(u32::MAX).min(step as u32));
            }
            profile.has_gaps |= steps[0].is_none_or(|step| step > ty.bytes() as u64);
            profile.transposes |= matches!(steps, [None, Some(1..)]);
            let (AccessKind::Load, place) = (kind, self.places[&id]) else { continue };
            profile.loads += place.times;
            profile.scattered_loads += if steps[0].is_none() { place.times } else { 0.0 };
            if kernel.memories[memory].is_read_only() && !place.divergent {
                for (shared, step) in profile.shared_loads.iter_mut().zip(steps) {
                    *shared += if step == Some(0) { place.times } else { 0.0 };
                }
            }
        }
    }
}

/// Roughly how many instructions a statement takes.
pub(super) fn cost(stmt: &Stmt, fast_math: bool) -> f32 {
    use Intrinsic::Sqrt;
    match stmt {
        Stmt::Let(_, Expr::Call(Sqrt, _)) if fast_math => 1.0,
        Stmt::Let(_, Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Value(_)) | Expr::Call(Sqrt, _)) => 8.0,
        Stmt::Let(_, Expr::Call(function, _)) if !function.is_exact() => 20.0,
        Stmt::Let(_, Expr::Copy(_) | Expr::Get(_) | Expr::Input(_)) | Stmt::Set(..) => 0.0,
        _ => 1.0,
    }
}
