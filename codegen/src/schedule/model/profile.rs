//! A summary of what a kernel does, from which a device's cost model chooses schedules. No result depends on it.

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
    /// The most loads from one read-only argument outside long loops: the points of a stencil.
    pub stencil_points: f32,
    /// The least distance in bytes from an access to that of the next work-item along x, if any is near.
    pub step_bytes: Option<u32>,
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
    pub fn of(kernel: &Kernel, launch: &dyn Numbers) -> Self {
        let mut kernel = kernel.clone();
        crate::schedule::structure::structure_exits(&mut kernel);
        let (known, varying) =
            (Constants::of(&kernel, launch), Varying::of(&kernel, &kernel.body, X | Y, Votes::default()));
        let profile =
            Self { size: count_statements(&kernel.body), private_bytes: private_bytes(&kernel), ..Self::default() };
        let (points, slopes) = (vec![0.0; kernel.memories.len()], vec![[Some(0); 2]; kernel.values.len()]);
        let body = std::mem::take(&mut kernel.body);
        let mut survey = Survey { kernel, known, varying, slopes, points, profile };
        survey.block(&body, Place { times: 1.0, divergent: false, in_long_loop: false });
        Self { stencil_points: survey.points.into_iter().fold(0.0, f32::max), ..survey.profile }
    }
}

/// How much an integer usually grows from one work-item to the next, if it does so evenly.
type Slope = Option<i64>;

struct Survey {
    kernel: Kernel,
    known: Constants,
    varying: Varying,
    /// Along x and y, for each value.
    slopes: Vec<[Slope; 2]>,
    /// For each memory, its loads outside long loops.
    points: Vec<f32>,
    profile: Profile,
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Place {
    times: f32,
    divergent: bool,
    in_long_loop: bool,
}

impl Survey {
    fn block(&mut self, block: &[Statement], place: Place) {
        for Statement { kind, .. } in block {
            let work = place.times * cost(kind, self.kernel.fast_math);
            self.profile.work += work;
            self.profile.divergent_work += if place.divergent { work } else { 0.0 };
            let (mut turns, mut long) = (if kind.is_loop() { USUAL_TURNS } else { 1.0 }, kind.is_loop());
            match kind {
                Stmt::Let(value, expr) => {
                    self.slopes[value.index()] = [0, 1].map(|axis| self.slope_of(expr, axis));
                    if let Expr::Load(address) = expr {
                        self.access(*address, self.kernel.values[*value].ty, true, place);
                    }
                }
                Stmt::Store(address, stored) => self.access(*address, self.kernel.type_of(*stored), false, place),
                Stmt::For(counted) => {
                    self.slopes[counted.counter.index()] = [0, 1].map(|axis| self.slope(counted.start, axis));
                    turns = self.known.turns(counted).map_or(turns, |turns| turns as f32);
                    long = turns >= USUAL_TURNS;
                    self.profile.short_loops |= is_short(&self.known, counted);
                    self.profile.unrolls = self.profile.unrolls || can_unroll(&mut self.kernel, counted);
                }
                _ => {}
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
                in_long_loop: place.in_long_loop || long,
            };
            kind.blocks().for_each(|inner| self.block(inner, inside));
        }
    }

    fn slope(&self, operand: Operand, axis: usize) -> Slope {
        operand.as_value().map_or(Some(0), |value| self.slopes[value.index()][axis])
    }

    fn slope_of(&self, expr: &Expr, axis: usize) -> Slope {
        use BinaryOp::*;
        let slope = |operand| self.slope(operand, axis);
        let number = |operand| self.known.get(operand).map(|known| known.as_int() as i64);
        let mut level = true;
        expr.each_operand(|operand| level &= slope(operand) == Some(0));
        match *expr {
            Expr::Grid(query, along) => Some((usize::from(along) == axis && query != GridQuery::GroupId).into()),
            Expr::Get(var) => (self.varying.var(var) & [X, Y][axis] == 0).then_some(0),
            _ if level => Some(0),
            Expr::Copy(a) | Expr::Cast(a) | Expr::Binary(Rem | And, a, _) => slope(a),
            Expr::Binary(Add, a, b) => slope(a)?.checked_add(slope(b)?),
            Expr::Binary(Sub, a, b) => slope(a)?.checked_sub(slope(b)?),
            Expr::Binary(Mul, a, b) if let Some(factor) = number(a) => slope(b)?.checked_mul(factor),
            Expr::Binary(Mul, a, b) => slope(a)?.checked_mul(number(b)?),
            Expr::Binary(Div, a, b) => slope(a)?.checked_div(number(b)?),
            Expr::Binary(Shl, a, b) => slope(a)?.checked_shl(number(b)? as u32),
            Expr::Binary(Shr, a, b) => slope(a)?.checked_shr(number(b)? as u32),
            // A clamp or a mirror at an edge leaves most work-items alone.
            Expr::Select(_, a, b) => Some(slope(a)?.max(slope(b)?)),
            Expr::Call(Intrinsic::Min | Intrinsic::Max, ref both) => Some(slope(both[0])?.max(slope(both[1])?)),
            _ => None,
        }
    }

    fn access(&mut self, address: Address, ty: Type, loads: bool, place: Place) {
        if !self.kernel.is_global(address.memory) {
            return;
        }
        let bytes = |slope: i64| slope.unsigned_abs().saturating_mul(ty.scalar.bytes() as u64);
        let near = |axis| self.slope(address.index, axis).map(bytes).filter(|&bytes| bytes <= NEAR_BYTES);
        let (steps, profile) = ([near(0), near(1)], &mut self.profile);
        if let Some(step @ 1..) = steps[0] {
            profile.step_bytes = Some(profile.step_bytes.unwrap_or(u32::MAX).min(step as u32));
        }
        profile.transposes |= matches!(steps, [None, Some(1..)]);
        if !loads {
            return;
        }
        profile.loads += place.times;
        profile.scattered_loads += if steps[0].is_none() { place.times } else { 0.0 };
        if self.kernel.memories[address.memory].is_read_only() && !place.divergent {
            for (shared, step) in profile.shared_loads.iter_mut().zip(steps) {
                *shared += if step == Some(0) { place.times } else { 0.0 };
            }
            if let (Some(step @ 1..), false) = (steps[0], place.in_long_loop) {
                // The fields of one element are one point.
                self.points[address.memory.index()] += place.times * (ty.bytes() as f32 / step as f32).min(1.0);
            }
        }
    }
}

/// Roughly how many instructions a statement takes.
fn cost(stmt: &Stmt, fast_math: bool) -> f32 {
    use Intrinsic::*;
    match stmt {
        Stmt::Let(_, Expr::Call(Sqrt, _)) if fast_math => 1.0,
        Stmt::Let(_, Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Value(_)) | Expr::Call(Sqrt, _)) => 8.0,
        Stmt::Let(_, Expr::Call(function, _)) if (Exp..=Atanh).contains(function) => 20.0,
        Stmt::Let(_, Expr::Copy(_) | Expr::Get(_) | Expr::Input(_)) | Stmt::Set(..) => 0.0,
        _ => 1.0,
    }
}
