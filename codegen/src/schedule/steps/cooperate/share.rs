//! What happens around every shared loop: owners announce their iterations, and take over if helpers cannot run them.

use std::collections::BTreeSet;

use BinaryOp::{Add, And, Div, Sub};
use rustc_hash::FxHashMap;

use super::choose::Choice;
use super::dependence::Dependence;
use super::fragment::*;
use super::helpers::{Helpers, Imports};
use super::split::Split;
use super::team::{Deal, Team, number};
use super::{fold, regroup, spread};
use crate::ir::*;
use crate::schedule::mask::GroupWork;

/// The most iterations that a group shares of one loop, so that `U32`s count them with room to spare.
const MAX_ITERATIONS: u32 = 1 << 31;

pub(super) struct Sharing<'a> {
    pub team: Team,
    choice: &'a Choice,
    /// The loop of which each group takes a part.
    parted: Option<Label>,
    /// The values that any thread can work out from a slot and the launch.
    recipes: FxHashMap<Value, Expr>,
    /// Those that need no slot.
    uniform: BTreeSet<Value>,
}

impl<'a> Sharing<'a> {
    pub fn new(kernel: &Kernel, team: Team, choice: &'a Choice, parted: Option<Label>) -> Self {
        let (mut recipes, mut uniform) = (FxHashMap::default(), BTreeSet::new());
        walk(&kernel.body, &mut |Statement { kind, .. }| {
            if let Stmt::Let(value, expr) = kind
                && kernel.is_total(expr)
                && !matches!(expr, Expr::Call(intrinsic, _) if !intrinsic.is_exact())
                && !matches!(expr, Expr::Thread(GridQuery::LocalId, _))
                && all_operands(kind, |operand| operand == team.slot || recipes.contains_key(&operand))
            {
                recipes.insert(*value, expr.clone());
                uniform.extend(all_operands(kind, |operand| uniform.contains(&operand)).then_some(*value));
            }
        });
        Self { team, choice, parted, recipes, uniform }
    }

    /// The most iterations that one work-item may share.
    fn limit(&self) -> u32 {
        MAX_ITERATIONS / if self.team.step.deal == Deal::Packed { self.team.step.items } else { 1 }
    }

    /// How many iterations a loop has, as a `U32`, and whether that is within the limit. If not, it is 0.
    fn iterations(&self, out: &mut Builder, counted: &ForLoop, bounds: &Renamer) -> (Operand, Operand) {
        let [start, end] = [counted.start, counted.end].map(|bound| bounds.operand(bound));
        let inclusive = counted.walk == Walk::UpInclusive;
        let runs =
            out.value(Scalar::Bool, Expr::Compare(if inclusive { CompareOp::Le } else { CompareOp::Lt }, start, end));
        let scalar = out.kernel.type_of(start).scalar.unsigned();
        let widen = |out: &mut Builder, operand| {
            let unsigned = out.cast(operand, scalar);
            out.cast(unsigned, scalar.max(Scalar::U32))
        };
        let span = out.binary(Sub, end, start);
        let span = widen(out, span);
        let mut last = out.with_number(Sub, span, !inclusive);
        if let Walk::Step { step, .. } = counted.walk {
            let step = widen(out, bounds.operand(step));
            last = out.binary(Div, last, step);
        }
        let is_few = out.less(last, Const::int(scalar.max(Scalar::U32), self.limit().into()).into());
        let last = out.cast(last, Scalar::U32);
        let (count, counts) = (out.with_number(Add, last, 1), out.binary(And, runs, is_few));
        let is_empty = out.value(Scalar::Bool, Expr::Not(runs));
        (out.select(counts, count, number(0)), out.binary(BinaryOp::Or, is_empty, is_few))
    }

    /// The number of iterations, if every thread can work it out and it is that of every owner.
    fn common_iterations(&self, out: &mut Builder, counted: &ForLoop) -> Option<Operand> {
        let is_uniform = |bound: &Operand| bound.as_value().is_none_or(|value| self.uniform.contains(&value));
        let bounds = [counted.start, counted.end];
        if !bounds.iter().all(is_uniform) || matches!(counted.walk, Walk::Step { step: Operand::Value(_), .. }) {
            return None;
        }
        let mut renamer = Renamer::default();
        let imports = Imports { recipes: &self.recipes, published: FxHashMap::default() };
        bounds
            .iter()
            .filter_map(|bound| bound.as_value())
            .for_each(|value| imports.fetch(out, value, number(0), &mut renamer));
        Some(self.iterations(out, counted, &renamer).0)
    }

    /// For an owner: how many iterations can be shared, and whether that is all of them.
    fn shareable(
        &self,
        out: &mut Builder,
        counted: &ForLoop,
        split: &Split,
        dependence: &Dependence,
    ) -> (Operand, Operand) {
        let (count, mut is_safe) = self.iterations(out, counted, &Renamer::default());
        if !dependence.spacings.is_empty() {
            let [first, second] = [0, 1].map(|iteration| {
                let mut renamer = Renamer::default();
                renamer.values.insert(split.number, number(iteration));
                let copy = renamer.block(out.kernel, &split.arithmetic);
                out.block.extend(copy);
                renamer
            });
            for spacing in &dependence.spacings {
                let holds = spacing.holds(out, count, [&first, &second]);
                is_safe = out.binary(And, is_safe, holds);
            }
        }
        if self.team.step.alone > 0 {
            let is_long = out.less(number(self.team.step.alone), count);
            is_safe = out.binary(And, is_safe, is_long);
        }
        (out.select(is_safe, count, number(0)), is_safe)
    }

    /// Has the group run the iterations that owners have counted, and says how.
    fn share(
        &mut self,
        out: &mut Builder,
        label: Label,
        split: &Split,
        vars: [Var; 2],
        common: Option<Operand>,
    ) -> &'static str {
        let published = self.publish(out, split);
        let imports = Imports { recipes: &self.recipes, published };
        let mut helpers = Helpers::new(out, &mut self.team, imports, split, vars, common);
        if !split.checks.is_empty() {
            helpers.announce(out);
            spread::spread(out, &helpers, &split.checks);
            helpers.heed_failure(out);
        }
        let how = match &split.regrouping {
            Some(regrouping) => {
                helpers.is_parted = self.parted == Some(label);
                regroup::regroup(out, &mut helpers, regrouping);
                if helpers.is_parted { "is regrouped across groups" } else { "is regrouped" }
            }
            None if split.fold.is_empty() && split.post.is_empty() => {
                helpers.announce(out);
                spread::spread(out, &helpers, &split.map);
                "is spread"
            }
            None => {
                fold::map_then_fold(out, &mut helpers);
                if split.post.is_empty() { "is mapped, then folded in order" } else { "has its rows staged both ways" }
            }
        };
        if has_checks(&split.map) {
            helpers.heed_failure(out);
        }
        how
    }

    /// Has owners write what helpers need of them and cannot work out.
    fn publish(&mut self, out: &mut Builder, split: &Split) -> FxHashMap<Value, Vec<Memory>> {
        let mut wanted: BTreeSet<Value> =
            [&split.map, &split.post, &split.checks].into_iter().flat_map(|part| free_values(part)).collect();
        wanted.retain(|value| ![split.number, self.team.slot].contains(value) && !self.recipes.contains_key(value));
        let (mut published, mut written, mut blank) = (FxHashMap::default(), Block::new(), Block::new());
        let (thread, items) = (self.team.thread, self.team.step.items);
        for value in wanted {
            let Type { scalar, lanes } = out.kernel.values[value].ty;
            let homes: Vec<Memory> =
                (0..lanes).map(|_| self.team.buffer(out.kernel, "published", scalar, items)).collect();
            written.extend(out.nested(|out| {
                homes
                    .iter()
                    .zip(take_apart(out, value.into()))
                    .for_each(|(&home, lane)| store(out, home, thread, lane));
            }));
            let zero = Const { scalar, bits: 0 }.into();
            blank.extend(out.nested(|out| homes.iter().for_each(|&home| store(out, home, thread, zero))));
            published.insert(value, homes);
        }
        let (active, blank) =
            (out.get(self.team.active), out.nested(|out| out.push(Stmt::If(self.team.has_slot, blank, Block::new()))));
        out.push(Stmt::If(active, written, blank));
        published
    }
}

impl GroupWork for Sharing<'_> {
    fn includes(&self, statement: &Stmt) -> bool {
        matches!(statement, Stmt::For(counted) if self.choice.loops.contains_key(&counted.label))
    }

    fn emit(&mut self, out: &mut Builder, statement: Statement, unconditional: bool) {
        let Stmt::For(counted) = &statement.kind else { unreachable!("only counted loops are shared") };
        let (dependence, step) = (&self.choice.loops[&counted.label], self.team.step);
        let regroups = step.regroup && step.deal != Deal::Packed;
        let split = Split::of(out.kernel, counted, dependence, regroups, step.deal != Deal::Columns);
        let split = split.expect("the loop was chosen because it splits");
        self.team.release_buffers();
        let loads = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Load(at)) if out.kernel.is_global(at.memory));
        let loads = count(&split.map, loads) as u32;
        self.team.depth = step.depth_for(self.team.threads, loads, !split.fold.is_empty());

        let (own, plainly) =
            (out.kernel.variable(Scalar::U32, "iterations"), out.kernel.variable(Scalar::Bool, "plainly"));
        out.push(Stmt::Set(own, number(0)));
        out.push(Stmt::Set(plainly, Const::bool(false).into()));
        let (active, mut restore) = (out.get(self.team.active), Vec::new());
        only_if(out, active, |out| {
            let (count, is_all) = self.shareable(out, counted, &split, dependence);
            let is_not = out.value(Scalar::Bool, Expr::Not(is_all));
            out.push(Stmt::Set(own, count));
            out.push(Stmt::Set(plainly, is_not));
            if has_checks(&split.map) {
                restore.extend(dependence.carried.iter().map(|&var| Stmt::Set(var, out.get(var))));
            }
        });
        let common = unconditional.then(|| self.common_iterations(out, counted)).flatten();
        // Where short loops are left to their owners, a group often has nothing to share.
        let mut has_work = Const::bool(true).into();
        if step.alone > 0 {
            let own = out.get(own);
            let shares = out.less(number(0), own);
            has_work = out.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(Combine::Or), vec![shares]));
        }
        let mut how = "";
        only_if(out, has_work, |out| how = self.share(out, counted.label, &split, [own, plainly], common));
        out.kernel.notes.push(format!("the loop at {} {how}", statement.at));
        let plainly = out.get(plainly);
        only_if(out, plainly, |out| {
            restore.into_iter().for_each(|set| out.push(set));
            let Stmt::For(counted) = statement.kind else { unreachable!("it was one above") };
            out.push(Stmt::For(ForLoop { unroll: counted.unroll.or((step.alone == 0).then_some(1)), ..counted }));
        });
    }
}
