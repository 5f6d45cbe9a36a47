//! How the threads of a group take iterations of a shared loop, and run several at once.

use std::sync::atomic::Ordering;

use BinaryOp::{Add, And, Or, Sub, Xor};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fragment::*;
use super::split::Split;
use super::team::{Deal, Team, number, pitch};
use crate::ir::*;

/// How often a group asks whether a check has failed, and the rest of its loop can be left out.
const SLABS_PER_VOTE: u32 = 64;

/// Where a helper finds the values of the work-item that it serves.
pub(super) struct Imports<'a> {
    pub recipes: &'a FxHashMap<Value, Expr>,
    /// An array for each lane, indexed by slot.
    pub published: FxHashMap<Value, Vec<Memory>>,
}

impl Imports<'_> {
    /// Makes `renamer` give the `value` of the work-item in `slot`.
    pub fn fetch(&self, out: &mut Builder, value: Value, slot: Operand, renamer: &mut Renamer) {
        if renamer.values.contains_key(&value) {
            return;
        }
        let expr = match self.published.get(&value) {
            Some(homes) => put_together(homes.iter().map(|&home| load(out, home, slot)).collect()),
            None => {
                let mut expr = self.recipes[&value].clone();
                expr.each_operand(|operand| {
                    operand.as_value().into_iter().for_each(|it| self.fetch(out, it, slot, renamer))
                });
                expr.each_operand_mut(|operand| *operand = renamer.operand(*operand));
                expr
            }
        };
        renamer.values.insert(value, out.value(out.kernel.values[value].ty, expr));
    }
}

/// An iteration that a thread takes.
#[derive(Clone, Copy)]
pub(super) struct Iteration {
    /// Whether the work-item has it.
    pub exists: Operand,
    /// The same in other terms. A driver that kept one flag from the load to its use would soon have none left for more loads.
    exists_again: Operand,
    /// Whether the threads of its warp that help the same work-item all have theirs.
    exists_in_warp: Operand,
    pub slot: Operand,
    pub number: Operand,
    /// Its index in a buffer that holds one slab.
    pub cell: Operand,
    /// Which of the thread's shares it is in.
    pub share: usize,
    /// Which of the thread's iterations in flight it is.
    pub place: usize,
}

type Hook<'a> = &'a dyn Fn(&mut Builder, Iteration);

/// What a thread does besides the code of an iteration.
#[derive(Default)]
pub(super) struct Extras<'a> {
    /// For each share, the variables that it has in place of the work-item's.
    pub vars: &'a [FxHashMap<Var, Var>],
    /// For each iteration in flight, values that the code uses and that were computed ahead.
    pub given: &'a [Vec<(Value, Operand)>],
    pub before: Option<Hook<'a>>,
    pub after: Option<Hook<'a>>,
}

pub(super) struct Helpers<'a> {
    pub team: &'a mut Team,
    pub split: &'a Split,
    /// How many iterations the thread's own work-item shares: 0 if it has none.
    pub own: Var,
    /// Once announced: where the slabs end, which the whole group agrees on.
    pub end: Operand,
    /// Once announced, if iterations are packed: where the thread's own begin.
    pub own_start: Operand,
    /// Whether the group takes only its part of the slabs.
    pub is_parted: bool,
    imports: Imports<'a>,
    /// Whether the owner must run the loop as it was written.
    plainly: Var,
    /// For each slot, its number of iterations; or where they begin, if they are packed.
    table: Memory,
    /// For each slot, whether a check of any work-item has failed; and whether this thread has seen that.
    failures: Option<(Memory, Var)>,
    /// The number of iterations, if it is known to be that of all owners.
    common: Option<Operand>,
}

impl<'a> Helpers<'a> {
    pub fn new(
        out: &mut Builder,
        team: &'a mut Team,
        imports: Imports<'a>,
        split: &'a Split,
        [own, plainly]: [Var; 2],
        common: Option<Operand>,
    ) -> Self {
        let (items, may_fail) = (team.step.items, has_checks(&split.map) || !split.checks.is_empty());
        let table = team.buffer(out.kernel, "iterations_of", Scalar::U32, items);
        let failures = may_fail.then(|| {
            (team.buffer(out.kernel, "has_failed", Scalar::U32, items), out.kernel.variable(Scalar::Bool, "failed"))
        });
        if let Some((failures, failed)) = failures {
            out.push(Stmt::Set(failed, Const::bool(false).into()));
            only_if(out, team.has_slot, |out| store(out, failures, team.thread, number(0)));
        }
        Self {
            team,
            split,
            own,
            end: number(0),
            own_start: number(0),
            is_parted: false,
            imports,
            plainly,
            table,
            failures,
            common,
        }
    }

    /// Tells the group how many iterations each owner has, and waits for it.
    pub fn announce(&mut self, out: &mut Builder) {
        let mut entry = out.get(self.own);
        let group = |out: &mut Builder, op, operand| out.value(Scalar::U32, Expr::Group(op, vec![operand]));
        if self.team.step.deal == Deal::Packed {
            self.end = group(out, GroupOp::Reduce(Combine::Add), entry);
            self.own_start = group(out, GroupOp::ExclusiveScan(Combine::Add), entry);
            entry = self.own_start;
        } else {
            self.end = self.common.unwrap_or_else(|| group(out, GroupOp::Reduce(Combine::Max), entry));
        }
        only_if(out, self.team.has_slot, |out| store(out, self.table, self.team.thread, entry));
        out.push(Stmt::Barrier);
    }

    /// After a barrier, makes the owners give up sharing if a check has failed.
    pub fn heed_failure(&self, out: &mut Builder) {
        let (Some((failures, _)), own) = (self.failures, out.get(self.own)) else { return };
        let shares = out.less(number(0), own);
        only_if(out, shares, |out| {
            let flag = load(out, failures, self.team.thread);
            let has_failed = out.less(number(0), flag);
            out.when(has_failed, [Stmt::Set(self.own, number(0)), Stmt::Set(self.plainly, Const::bool(true).into())]);
        });
    }

    /// Appends a loop over the slabs, in which `write` runs `code`. It is given where each begins.
    pub fn each_slab(&self, out: &mut Builder, code: &Block, write: impl FnOnce(&mut Builder, Operand)) {
        let (part, parts) = if self.is_parted { (self.team.part, self.team.step.parts) } else { (number(0), 1) };
        let start = out.with_number(BinaryOp::Mul, part, self.team.slab());
        let Some((_, failed)) = self.failures.filter(|_| has_checks(code)) else {
            return stride(out, [start, self.end], parts * self.team.slab(), write);
        };
        // Rust would stop at a check that fails, however many iterations are left.
        let end = out.label();
        let body = out.nested(|out| {
            stride(out, [start, self.end], parts * self.team.slab(), |out, first| {
                write(out, first);
                let slabs = out.with_number(BinaryOp::Div, first, self.team.slab());
                let phase = out.with_number(BinaryOp::Rem, slabs, SLABS_PER_VOTE);
                let is_due = out.less(number(SLABS_PER_VOTE - 2), phase);
                only_if(out, is_due, |out| {
                    let failed = out.get(failed);
                    let any = out.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(Combine::Or), vec![failed]));
                    out.when(any, [Stmt::Break(end)]);
                });
            })
        });
        out.push(Stmt::Scope(end, body));
    }

    /// The length of a buffer that holds one slab.
    pub fn slab_len(&self) -> u32 {
        let Team { step, .. } = *self.team;
        if step.deal == Deal::Packed { self.team.slab() } else { step.items * pitch(self.team.slab()) }
    }

    /// What this thread takes of the slab that begins at `first`.
    pub fn iterations(&self, out: &mut Builder, first: Operand) -> Vec<Iteration> {
        let (depth, lanes) = (self.team.depth, self.team.lanes());
        if self.team.step.deal == Deal::Packed {
            return (0..depth).map(|round| self.packed(out, first, round)).collect();
        }
        let mut all = Vec::new();
        for (which, share) in self.team.shares(out).into_iter().enumerate() {
            let (count, start) = (load(out, self.table, share.slot), out.binary(Add, first, share.lane));
            let row = cell(out, share.slot, pitch(self.team.slab()), share.lane);
            let neighbours = if self.team.step.deal == Deal::Columns { 1 } else { lanes.min(self.team.warp) };
            let last_start = out.with_number(Or, start, (1 << neighbours.ilog2()) - 1);
            // Comparing what is left with constants takes fewer registers than comparing each number with the count.
            let [left, left_in_warp] = [start, last_start].map(|start| {
                let done = out.min(start, count);
                out.binary(Sub, count, done)
            });
            all.extend((0..depth).map(|round| {
                let [exists, exists_in_warp] = [left, left_in_warp].map(|left| out.less(number(round * lanes), left));
                let [number, cell] = [start, row].map(|first| out.with_number(Add, first, round * lanes));
                let place = which * depth as usize + round as usize;
                let exists_again = out.less(number, count);
                Iteration { exists, exists_again, exists_in_warp, slot: share.slot, number, cell, share: which, place }
            }));
        }
        all
    }

    /// A packed iteration belongs to the last slot that begins at or before it.
    fn packed(&self, out: &mut Builder, first: Operand, round: u32) -> Iteration {
        let cell = out.with_number(Add, self.team.thread, round * self.team.threads);
        let (place, mut slot, mut start) = (out.binary(Add, first, cell), number(0), number(0));
        for level in (0..self.team.step.items.ilog2()).rev() {
            let probe = out.with_number(Add, slot, 1 << level);
            let begins = load(out, self.table, probe);
            let is_later = out.less(place, begins);
            (slot, start) = (out.select(is_later, slot, probe), out.select(is_later, start, begins));
        }
        let (exists, number) = (out.less(place, self.end), out.binary(Sub, place, start));
        let last = out.with_number(Or, place, (1 << self.team.threads.min(self.team.warp).ilog2()) - 1);
        Iteration {
            exists,
            exists_again: exists,
            exists_in_warp: out.less(last, self.end),
            slot,
            number,
            cell,
            share: 0,
            place: round as usize,
        }
    }

    /// Runs `code` for each iteration that exists. They run in step, so that their loads and their arithmetic overlap.
    pub fn run(&self, out: &mut Builder, iterations: &[Iteration], code: &Block, extras: &Extras) {
        // Most slabs are whole, and then no iteration needs a test of its own. A warp that took both ways would wait twice.
        let shares: Vec<_> = iterations.chunk_by(|one, next| one.share == next.share).collect();
        let lasts: Vec<_> = shares.iter().map(|share| share[share.len() - 1].exists_in_warp).collect();
        let (all_exist, mut iterations) = (out.combine(And, &lasts), iterations.to_vec());
        let always = Const::bool(true).into();
        let certain = |iteration: &Iteration| Iteration { exists: always, exists_again: always, ..*iteration };
        let whole =
            out.nested(|out| self.run_in_step(out, &iterations.iter().map(certain).collect::<Vec<_>>(), code, extras));
        // Behind a test of the first, the others are addressed from it.
        let any_exists = if shares.len() == 1 { iterations[0].exists } else { always };
        if shares.len() == 1 {
            iterations[0] = certain(&iterations[0]);
        }
        let partial =
            out.nested(|out| only_if(out, any_exists, |out| self.run_in_step(out, &iterations, code, extras)));
        out.push(Stmt::If(all_exist, whole, partial));
        if let Some((flags, failed)) = self.failures.filter(|_| has_checks(code)) {
            let failed = out.get(failed);
            only_if(out, failed, |out| {
                stride(out, [number(0), number(self.team.step.items)], 1, |out, slot| {
                    let flag = Address { memory: flags, index: slot, aligned: true };
                    out.value(Scalar::U32, Expr::Atomic(AtomicOp::Store, flag, vec![number(1)], Ordering::Relaxed));
                })
            });
        }
    }

    fn run_in_step(&self, out: &mut Builder, iterations: &[Iteration], code: &Block, extras: &Extras) {
        let (free, (early, late)) = (free_values(code), partition(out.kernel, code));
        let mut copies: Vec<(Renamer, Operand)> = Vec::new();
        for iteration in iterations {
            let vars = extras.vars.get(iteration.share).cloned().unwrap_or_default();
            let of_slot =
                copies.last().map(|(last, _)| &last.values).filter(|known| known[&self.team.slot] == iteration.slot);
            let mut renamer = Renamer { vars, values: of_slot.cloned().unwrap_or_default(), ..Renamer::default() };
            renamer.values.extend([(self.team.slot, iteration.slot), (self.split.number, iteration.number)]);
            renamer.values.extend(extras.given.get(iteration.place).into_iter().flatten().copied());
            free.iter().for_each(|&value| self.imports.fetch(out, value, iteration.slot, &mut renamer));
            copies.push((renamer, iteration.exists));
        }
        for statement in &early {
            copies.iter_mut().for_each(|(renamer, running)| run_early(out, statement, renamer, running));
        }
        for (&iteration, (mut renamer, running)) in iterations.iter().zip(copies) {
            let fail = |out: &mut Builder| {
                let (_, failed) = self.failures.expect("a loop with checks has flags");
                out.push(Stmt::Set(failed, Const::bool(true).into()));
            };
            if running != iteration.exists {
                let has_failed = out.binary(Xor, iteration.exists, running);
                only_if(out, has_failed, fail);
            }
            let (has_checks_late, end, late) = (has_checks(&late), out.label(), renamer.block(out.kernel, &late));
            let mut flag_failures = |out: &mut Builder, statement: Statement| match statement.kind {
                Stmt::Check(holds, ..) => {
                    let failure = out.nested(|out| {
                        fail(out);
                        out.push(Stmt::Break(end));
                    });
                    out.push(Stmt::If(holds, Block::new(), failure));
                }
                _ => out.keep(statement),
            };
            let body = out.nested(|out| {
                extras.before.inspect(|before| before(out, iteration));
                let late = out.rewritten(&mut flag_failures, late);
                out.block.extend(late);
                extras.after.inspect(|after| after(out, iteration));
            });
            let body = if has_checks_late { out.nested(|out| out.push(Stmt::Scope(end, body))) } else { body };
            let running = if running == iteration.exists { iteration.exists_again } else { running };
            only_if(out, running, |out| out.block.extend(body));
        }
    }
}

/// Runs a statement outside any branch, so that the next iteration's can follow at once.
fn run_early(out: &mut Builder, statement: &Statement, renamer: &mut Renamer, running: &mut Operand) {
    match &statement.kind {
        Stmt::Check(holds, ..) => *running = out.binary(And, *running, renamer.operand(*holds)),
        Stmt::Let(value, expr) if !out.kernel.is_total(expr) && running.as_const().is_none() => {
            let ty = out.kernel.values[*value].ty;
            let (result, zero) = (out.kernel.variable(ty, "fetched"), zero(out, ty));
            out.push(Stmt::Set(result, zero));
            only_if(out, *running, |out| {
                let copy = renamer.statement(out.kernel, statement);
                out.keep(copy);
                out.push(Stmt::Set(result, renamer.operand((*value).into())));
            });
            renamer.values.insert(*value, out.get(result));
        }
        _ => {
            let copy = renamer.statement(out.kernel, statement);
            out.keep(copy);
        }
    }
}

/// The loads, checks and arithmetic that need no branch of the iteration's own, and so can go first; and the rest.
fn partition(kernel: &Kernel, code: &Block) -> (Block, Block) {
    let (mut waiting, mut written, mut able) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for statement in code {
        let whole = std::slice::from_ref(statement);
        let is_able = all_operands(&statement.kind, |operand| !waiting.contains(&operand))
            && match &statement.kind {
                Stmt::Let(_, Expr::Load(at)) => !written.contains(&at.memory),
                Stmt::Let(_, expr) => kernel.is_pure(expr),
                other => matches!(other, Stmt::Check(..)),
            };
        if !is_able && !always_finishes(whole) {
            break;
        } else if !is_able {
            waiting.extend(defined_values(whole));
            written.extend(stored_memories(statement));
        }
        able.push(is_able);
    }
    let mut early = able.into_iter();
    code.iter().cloned().partition(|_| early.next().unwrap_or(false))
}
