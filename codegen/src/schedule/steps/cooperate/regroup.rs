//! Regroups [`folds`](super::folds): each lane folds its own iterations, and a tree joins the lanes.
//!
//! ```text
//! for j in 0..n {                  each lane:  part = NaN;  for its j { part = part.max(x[j]) }
//!     top = top.max(x[j])    =>    the owner:  top = top.max(each lane's part)
//! }
//! ```
//!
//! With few work-items, several groups each take a part of the loop, and the last to finish joins the [`parts`](super::parts).

use BinaryOp::{Add, And, Or};
use rustc_hash::FxHashMap;

use super::folds::Regrouping;
use super::fragment::*;
use super::helpers::{Extras, Helpers};
use super::parts::Parts;
use super::spread::spread_with;
use super::team::{Share, number};
use crate::ir::*;

/// The most partial results that one thread joins.
pub(crate) const RADIX: u32 = 16;

/// The variable that stands for each of a regrouping's.
type State = FxHashMap<Var, Var>;

/// The local memory in which the lanes of each work-item meet: a row for each slot, with a spare cell at its end.
struct Tree<'a> {
    folds: &'a Regrouping,
    vars: Vec<Var>,
    homes: FxHashMap<Var, Memory>,
    lanes: u32,
    thread: Operand,
    /// Whether the thread owns a work-item with iterations.
    takes_part: Operand,
}

/// Runs the loop. If it is parted, only the last of the groups that share its work-items goes on from there.
pub(super) fn regroup(out: &mut Builder, helpers: &mut Helpers, folds: &Regrouping) {
    let tree = Tree::new(out, helpers, folds);
    helpers.announce(out);
    let shares = helpers.team.shares(out);
    let mut states = tree.start_lanes(out, &shares);
    spread_with(out, helpers, &helpers.split.map, &Extras { vars: &states, ..Extras::default() });
    if helpers.is_parted {
        let (parts, of_part) = (Parts::new(out, helpers.team, &tree.vars), tree.fresh(out));
        only_if(out, helpers.team.has_slot, |out| tree.start(out, &of_part, tree.thread));
        tree.gather(out, &shares, &states, &of_part);
        only_if(out, helpers.team.has_slot, |out| parts.hand_in(out, &of_part));
        parts.leave_unless_last(out);
        states = tree.start_lanes(out, &shares);
        for (share, state) in shares.iter().zip(&states) {
            parts.each(out, *share, |out, theirs| tree.join(out, state, theirs));
        }
    }
    tree.gather(out, &shares, &states, &tree.vars.iter().map(|&var| (var, var)).collect());
}

impl<'a> Tree<'a> {
    /// Lanes start from the best so far, which the owner leaves in the spare cell.
    fn new(out: &mut Builder, helpers: &mut Helpers, folds: &'a Regrouping) -> Self {
        let (own, team, vars) = (out.get(helpers.own), &mut *helpers.team, folds.vars());
        let (lanes, thread, takes_part) = (team.lanes(), team.thread, out.less(number(0), own));
        let len = team.step.items * (lanes + 1);
        let home = |&var: &Var| (var, team.buffer(out.kernel, "partial", out.kernel.vars[var].ty.scalar, len));
        let tree = Self { folds, homes: vars.iter().map(home).collect(), vars, lanes, thread, takes_part };
        for best in &folds.bests {
            out.push(Stmt::Set(best.when, number(0)));
            let (index, zero) = (tree.cell(out, thread, number(lanes)), zero(out, out.kernel.vars[best.key].ty));
            only_if(out, team.has_slot, |out| store(out, tree.homes[&best.key], index, zero));
            only_if(out, takes_part, |out| {
                let key = out.get(best.key);
                store(out, tree.homes[&best.key], index, key);
            });
        }
        tree
    }

    fn cell(&self, out: &mut Builder, slot: Operand, lane: Operand) -> Operand {
        cell(out, slot, self.lanes + 1, lane)
    }

    fn fresh(&self, out: &mut Builder) -> State {
        self.vars.iter().map(|&var| (var, out.kernel.variable(out.kernel.vars[var].ty, "part"))).collect()
    }

    /// Sets a state to what has folded nothing of the work-item in `slot`.
    fn start(&self, out: &mut Builder, state: &State, slot: Operand) {
        for &var in &self.vars {
            let ty = out.kernel.vars[var].ty;
            let initial = match self.folds.reductions.get(&var) {
                Some(operator) => operator.identity(ty.scalar).into(),
                None if self.folds.bests.iter().any(|best| best.key == var) => {
                    let index = self.cell(out, slot, number(self.lanes));
                    load(out, self.homes[&var], index)
                }
                None => zero(out, ty),
            };
            out.push(Stmt::Set(state[&var], initial));
        }
    }

    fn start_lanes(&self, out: &mut Builder, shares: &[Share]) -> Vec<State> {
        let states: Vec<State> = shares.iter().map(|_| self.fresh(out)).collect();
        shares.iter().zip(&states).for_each(|(share, state)| self.start(out, state, share.slot));
        states
    }

    /// Folds the states of all lanes into the owner's `total`.
    fn gather(&self, out: &mut Builder, shares: &[Share], states: &[State], total: &State) {
        for (share, state) in shares.iter().zip(states) {
            self.save(out, state, *share);
        }
        out.push(Stmt::Barrier);
        let mut width = self.lanes;
        while width > 2 * RADIX {
            let narrower = (width / RADIX).max(RADIX / 2);
            for (share, state) in shares.iter().zip(states) {
                let joins = out.less(share.lane, number(narrower));
                only_if(out, joins, |out| {
                    self.join_saved(out, state, *share, (narrower..width).step_by(narrower as usize));
                    self.save(out, state, *share);
                });
            }
            out.push(Stmt::Barrier);
            width = narrower;
        }
        let own = Share { slot: self.thread, lane: number(0) };
        only_if(out, self.takes_part, |out| self.join_saved(out, total, own, 0..width));
    }

    fn save(&self, out: &mut Builder, state: &State, share: Share) {
        let index = self.cell(out, share.slot, share.lane);
        for var in &self.vars {
            let part = out.get(state[var]);
            store(out, self.homes[var], index, part);
        }
    }

    /// Folds into `state` what the lanes at these distances have saved.
    fn join_saved(&self, out: &mut Builder, state: &State, share: Share, distances: impl Iterator<Item = u32>) {
        let first = self.cell(out, share.slot, share.lane);
        for distance in distances {
            let index = out.with_number(Add, first, distance);
            let theirs = self.vars.iter().map(|&var| (var, load(out, self.homes[&var], index))).collect();
            self.join(out, state, &theirs);
        }
    }

    fn join(&self, out: &mut Builder, state: &State, theirs: &FxHashMap<Var, Operand>) {
        for (var, operator) in &self.folds.reductions {
            let ours = out.get(state[var]);
            let joined = out.value(out.kernel.vars[*var].ty, operator.apply(ours, theirs[var]));
            out.push(Stmt::Set(state[var], joined));
        }
        for best in &self.folds.bests {
            let (strictly, on_a_tie) = match best.beats {
                CompareOp::Le => (CompareOp::Lt, CompareOp::Gt),
                CompareOp::Ge => (CompareOp::Gt, CompareOp::Gt),
                strict => (strict, CompareOp::Lt),
            };
            let tests = [(strictly, best.key), (CompareOp::Eq, best.key), (on_a_tie, best.when)];
            let [beats, ties, is_preferred] = tests.map(|(op, var)| {
                let ours = out.get(state[&var]);
                out.value(Scalar::Bool, Expr::Compare(op, theirs[&var], ours))
            });
            let wins_tie = out.binary(And, ties, is_preferred);
            let wins = out.binary(Or, beats, wins_tie);
            out.when(
                wins,
                [best.key, best.when].iter().chain(&best.payload).map(|var| Stmt::Set(state[var], theirs[var])),
            );
        }
    }
}
