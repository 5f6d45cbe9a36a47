//! How the threads of a group take iterations of a shared loop, and run several at once.

use std::sync::atomic::Ordering;

use BinaryOp::{Add, And, Sub, Xor};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fragment::*;
use super::split::Split;
use super::team::{Deal, Team, number, pitch};
use crate::ir::*;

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
    /// For each slot, whether a check has failed.
    failures: Option<Memory>,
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
        let failures = may_fail.then(|| team.buffer(out.kernel, "has_failed", Scalar::U32, items));
        if let Some(failures) = failures {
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

    /// After a barrier, makes an owner whose check has failed give up sharing.
    pub fn heed_failure(&self, out: &mut Builder) {
        let (Some(failures), own) = (self.failures, out.get(self.own)) else { return };
        let shares = out.less(number(0), own);
        only_if(out, shares, |out| {
            let flag = load(out, failures, self.team.thread);
            let has_failed = out.less(number(0), flag);
            out.when(has_failed, [Stmt::Set(self.own, number(0)), Stmt::Set(self.plainly, Const::bool(true).into())]);
        });
    }

    /// Appends a loop over the slabs. `write` is given where each begins.
    pub fn each_slab(&self, out: &mut Builder, write: impl FnOnce(&mut Builder, Operand)) {
        let (part, parts) = if self.is_parted { (self.team.part, self.team.step.parts) } else { (number(0), 1) };
        let start = out.with_number(BinaryOp::Mul, part, self.team.slab());
        stride(out, [start, self.end], parts * self.team.slab(), write);
    }

    /// The length of a buffer that holds one slab.
    pub fn slab_len(&self) -> u32 {
        let Team { step, .. } = *self.team;
        if step.deal == Deal::Packed { self.team.slab() } else { step.items * pitch(self.team.slab()) }
    }

    /// What this thread takes of the slab that begins at `first`.
    pub fn iterations(&self, out: &mut Builder, first: Operand) -> Vec<Iteration> {
        let (depth, lanes) = (self.team.step.depth, self.team.lanes());
        if self.team.step.deal == Deal::Packed {
            return (0..depth).map(|round| self.packed(out, first, round)).collect();
        }
        let mut all = Vec::new();
        for (which, share) in self.team.shares(out).into_iter().enumerate() {
            let (count, start) = (load(out, self.table, share.slot), out.binary(Add, first, share.lane));
            let row = cell(out, share.slot, pitch(self.team.slab()), share.lane);
            all.extend((0..depth).map(|round| {
                let (number, cell) =
                    (out.with_number(Add, start, round * lanes), out.with_number(Add, row, round * lanes));
                let place = which * depth as usize + round as usize;
                Iteration { exists: out.less(number, count), slot: share.slot, number, cell, share: which, place }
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
        Iteration { exists, slot, number, cell, share: 0, place: round as usize }
    }

    /// Runs `code` for each iteration that exists. They run in step, so that their loads and their arithmetic overlap.
    pub fn run(&self, out: &mut Builder, iterations: &[Iteration], code: &Block, extras: &Extras) {
        // Most slabs are whole, and then no iteration needs a test of its own.
        let lasts = iterations.chunk_by(|one, next| one.share == next.share).map(|share| share[share.len() - 1].exists);
        let all_exist = out.combine(And, &lasts.collect::<Vec<_>>());
        let certain: Vec<_> =
            iterations.iter().map(|&it| Iteration { exists: Const::bool(true).into(), ..it }).collect();
        let [whole, partial] =
            [&certain, iterations].map(|all| out.nested(|out| self.run_in_step(out, all, code, extras)));
        out.push(Stmt::If(all_exist, whole, partial));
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
                let memory = self.failures.expect("a loop with checks has flags");
                let flag = Address { memory, index: iteration.slot, aligned: true };
                out.value(Scalar::U32, Expr::Atomic(AtomicOp::Store, flag, vec![number(1)], Ordering::Relaxed));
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
