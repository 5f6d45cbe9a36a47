//! A summary of what a kernel does, from which a device's cost model chooses schedules.

use super::batch::can_batch;
use super::edit::*;
use super::obstacle::private_bytes;
use super::variance::{Variance, X, Y};
use crate::ir::*;

/// How many turns a loop is taken to have, unless its bounds say.
const USUAL_TURNS: f32 = 64.0;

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
    /// The most loads from one read-only argument outside loops, unweighted: the points of a stencil.
    pub stencil_points: usize,
    /// The size of the smallest element that is accessed outside loops at an index that depends on x; 0 if none is.
    pub smallest_element: usize,
    /// Whether it has a loop.
    pub loops: bool,
    /// Whether [`Schedule::unroll`](super::Schedule::unroll) changes it.
    pub unrolls: bool,
}

impl Profile {
    /// The profile of a prepared kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let mut kernel = kernel.clone();
        super::exits::structure(&mut kernel);
        let body = std::mem::take(&mut kernel.body);
        let variance = Variance::of(&kernel, &body, X | Y);
        let points = vec![0; kernel.memories.len()];
        let mut survey = Survey { kernel, variance, points, profile: Self::default() };
        survey.block(&body, 1.0, false);
        survey.kernel.body = body;
        Self {
            size: size(&survey.kernel.body),
            private_bytes: private_bytes(&survey.kernel),
            stencil_points: survey.points.into_iter().max().unwrap_or(0),
            ..survey.profile
        }
    }
}

struct Survey {
    kernel: Kernel,
    variance: Variance,
    /// For each memory, its loads outside loops.
    points: Vec<usize>,
    profile: Profile,
}

impl Survey {
    fn block(&mut self, block: &[Statement], times: f32, divergent: bool) {
        for Statement { kind, .. } in block {
            let work = times * cost(kind);
            self.profile.work += work;
            self.profile.divergent_work += if divergent { work } else { 0.0 };
            if let Some(place) = kind.address() {
                self.access(place, !matches!(kind, Stmt::Store(..)), times, divergent);
            }
            self.profile.loops |= is_loop(kind);
            if let Stmt::For(counted) = kind {
                self.profile.unrolls = self.profile.unrolls || can_batch(&mut self.kernel, counted);
            }
            let parts = kind.label().is_some() && self.variance.diverges(kind);
            kind.blocks().for_each(|inner| self.block(inner, (times * turns(kind)).min(1e12), divergent || parts));
        }
    }

    fn access(&mut self, place: Address, loads: bool, times: f32, divergent: bool) {
        let Space::Global { element_bytes, .. } = self.kernel.memories[place.memory].space else { return };
        let (axes, read_only) = (self.variance.operand(place.index), self.kernel.memories[place.memory].is_read_only());
        if loads {
            self.profile.loads += times;
            for (shared, axis) in self.profile.shared_loads.iter_mut().zip([X, Y]) {
                *shared += if read_only && !divergent && axes & axis == 0 { times } else { 0.0 };
            }
        }
        if times == 1.0 && axes & X != 0 {
            self.points[place.memory.index()] += usize::from(read_only);
            let smallest = &mut self.profile.smallest_element;
            *smallest = if *smallest == 0 { element_bytes } else { element_bytes.min(*smallest) };
        }
    }
}

fn turns(stmt: &Stmt) -> f32 {
    match stmt {
        Stmt::For(ForLoop { start: Operand::Const(start), end: Operand::Const(end), .. }) => {
            (end.as_int() - start.as_int()).max(2) as f32
        }
        _ if is_loop(stmt) => USUAL_TURNS,
        _ => 1.0,
    }
}

/// Roughly how many instructions a statement takes.
fn cost(stmt: &Stmt) -> f32 {
    use Intrinsic::*;
    match stmt {
        Stmt::Let(_, Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Value(_)) | Expr::Call(Sqrt, _)) => 8.0,
        Stmt::Let(_, Expr::Call(function, _)) if (Exp..=Atanh).contains(function) => 20.0,
        Stmt::Let(_, Expr::Copy(_) | Expr::Get(_) | Expr::Input(_)) | Stmt::Set(..) => 0.0,
        _ => 1.0,
    }
}
