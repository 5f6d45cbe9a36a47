//! Runs ahead in loops that stop on a condition, such as a search or an iteration that converges.
//!
//! A new loop before the original does several turns at a time, for all copies of a tile in step, and only then asks
//! whether any of them should have stopped or panicked. If so it puts the variables back, and the original takes over.
//! Turns store nothing, and whatever could go wrong waits for the conditions before it.

use std::collections::BTreeSet;
use std::{fmt, slice};

use rustc_hash::FxHashMap;

use super::Transform;
use crate::analysis::varying::Votes;
use crate::ir::*;
use crate::schedule::draft::Draft;

/// The most statements that the turns of one copy may have together.
const MAX_SIZE: usize = 512;

/// Runs this many iterations of each suitable loop before it tests their conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speculate(pub u32);

impl Transform for Speculate {
    fn participle(&self) -> &'static str {
        "speculated"
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        if draft.tile.is_some() {
            draft.structure_exits();
        }
        // A loop that loads must branch before each load, so it gains only where that lets a tile stay in step.
        let in_tile = draft.tile.is_some_and(|tile| tile.len() > 1);
        let (votes, mut changed) = (&mut draft.votes, false);
        draft.kernel.rewrite(&mut |out, mut statement| {
            if let Some(turn) = Turn::of(out.kernel, &statement.kind).filter(|turn| in_tile || !turn.loads) {
                let turns = if turn.loads { 1 } else { self.0.min((MAX_SIZE / turn.size) as u32).clamp(1, 64) };
                turn.emit(out, &mut statement.kind, turns, votes);
                changed = true;
            }
            out.keep(statement);
        });
        Ok(changed)
    }
}

impl fmt::Display for Speculate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run ahead by {}", self.0)
    }
}

enum Step {
    /// Something that is harmless whatever its operands are.
    Run(Statement),
    /// A load or a division.
    Guarded(Statement),
    /// The turn goes on only if the operand has this value.
    Require(Operand, bool),
}

/// A turn of a loop that neither stops nor panics.
pub(crate) struct Turn {
    steps: Vec<Step>,
    size: usize,
    pub loads: bool,
    /// The variable that counts the turns, unless a `For` does, and what the count stays below.
    pub count: Option<(Option<Var>, Operand)>,
}

impl Turn {
    pub fn of(kernel: &Kernel, stmt: &Stmt) -> Option<Self> {
        let (body, count) = match stmt {
            Stmt::Loop(_, body) => (body, None),
            Stmt::For(ForLoop { walk: Walk::Up, body, end, .. }) if may_leave(body) => (body, Some((None, *end))),
            _ => return None,
        };
        let size = Some(count_statements(body)).filter(|size| (1..=MAX_SIZE).contains(size))?;
        let mut turn = Self { steps: Vec::new(), size, loads: false, count };
        turn.follow(kernel, body, &mut FxHashMap::default())?;
        turn.loads = turn.steps.iter().any(|step| matches!(step, Step::Guarded(_)));
        turn.count = turn.count.or_else(|| turn.take_count());
        may_leave(body).then_some(turn)
    }

    fn follow<'a>(
        &mut self,
        kernel: &Kernel,
        block: &'a Block,
        defined: &mut FxHashMap<Value, &'a Expr>,
    ) -> Option<()> {
        for statement in block {
            let alone = slice::from_ref(statement);
            match &statement.kind {
                Stmt::Check(holds, ..) if !statement.kind.is_jump() => self.require(*holds, true, defined),
                Stmt::If(condition, then, otherwise) if always_leaves(then) != always_leaves(otherwise) => {
                    self.require(*condition, always_leaves(otherwise), defined);
                    self.follow(kernel, if always_leaves(then) { otherwise } else { then }, defined)?;
                }
                _ if !contains(alone, &mut |stmt| !is_harmless(kernel, stmt)) => {
                    if let Stmt::Let(value, expr) = &statement.kind {
                        defined.insert(*value, expr);
                    }
                    self.steps.push(Step::Run(statement.clone()));
                }
                Stmt::Let(_, expr) if kernel.is_pure(expr) => self.steps.push(Step::Guarded(statement.clone())),
                _ => return None,
            }
        }
        Some(())
    }

    fn require(&mut self, condition: Operand, wanted: bool, defined: &FxHashMap<Value, &Expr>) {
        match (condition.as_value().and_then(|value| defined.get(&value)), wanted) {
            (Some(Expr::Not(opposite)), _) => self.require(*opposite, !wanted, defined),
            // The size bounds what a condition that is used twice at each level could grow to.
            (Some(Expr::Binary(BinaryOp::And, a, b)), true) | (Some(Expr::Binary(BinaryOp::Or, a, b)), false)
                if self.steps.len() < 2 * self.size =>
            {
                self.require(*a, wanted, defined);
                self.require(*b, wanted, defined);
            }
            _ => self.steps.push(Step::Require(condition, wanted)),
        }
    }

    /// Takes out a condition `count < limit`, where each turn then adds one to `count`: one test serves many turns.
    fn take_count(&mut self) -> Option<(Option<Var>, Operand)> {
        let (mut defined, mut sets) = (FxHashMap::default(), FxHashMap::<Var, Vec<_>>::default());
        for step in &self.steps {
            let (Step::Run(statement) | Step::Guarded(statement)) = step else { continue };
            walk(slice::from_ref(statement), &mut |inner| match &inner.kind {
                // After the write, a read no longer gives what the turn began with.
                Stmt::Let(value, expr) => {
                    let late = matches!(expr, Expr::Get(var) if sets.contains_key(var));
                    defined.insert(Operand::from(*value), (!late).then_some(expr));
                }
                Stmt::Set(var, to) => sets.entry(*var).or_default().push(std::ptr::eq(inner, statement).then_some(*to)),
                _ => {}
            });
        }
        let expr = |operand: Operand| *defined.get(&operand)?;
        let count = |step: &Step| {
            let Step::Require(condition, wanted) = *step else { return None };
            let Expr::Compare(op, a, b) = *expr(condition)? else { return None };
            let (count, limit) = match if wanted { op } else { op.negated() } {
                CompareOp::Lt => (a, b),
                CompareOp::Gt => (b, a),
                _ => return None,
            };
            let Expr::Get(var) = *expr(count)? else { return None };
            let [Some(next)] = sets.get(&var)?[..] else { return None };
            let Expr::Binary(BinaryOp::Add, from, Operand::Const(step)) = *expr(next)? else { return None };
            let by_one = step.scalar.is_integer() && step.bits == 1 && expr(from) == Some(&Expr::Get(var));
            (by_one && !defined.contains_key(&limit)).then_some((Some(var), limit))
        };
        let (position, found) = (0..).zip(&self.steps).find_map(|(position, step)| Some((position, count(step)?)))?;
        self.steps.remove(position);
        Some(found)
    }

    /// Writes the loop that runs ahead, and makes `original` start where that gives up.
    fn emit(&self, out: &mut Builder, original: &mut Stmt, turns: u32, votes: &mut Votes) {
        let counted = if let Stmt::For(counted) = original { Some(counted) } else { None };
        let resume = counted.as_ref().map(|counted| {
            let resume = out.kernel.variable(out.kernel.type_of(counted.start), "resume");
            out.push(Stmt::Set(resume, counted.start));
            (resume, counted.counter)
        });
        let label = out.label();
        let body = out.nested(|out| {
            let saved = self.assigned().into_iter().map(|var| Stmt::Set(var, out.get(var)));
            let give_up: Vec<Stmt> = saved.chain([Stmt::Break(label)]).collect();
            let mut settle = |out: &mut Builder, conditions: &mut Vec<Operand>| {
                if !conditions.is_empty() {
                    let (all, vote) = (out.combine(BinaryOp::And, conditions), out.kernel.temporary(Scalar::Bool));
                    out.push(Stmt::Let(vote, Expr::Copy(all)));
                    let give_up = out.nested(|out| give_up.iter().for_each(|stmt| out.push(stmt.clone())));
                    out.push(Stmt::If(vote.into(), Block::new(), give_up));
                    votes.insert(vote);
                    conditions.clear();
                }
            };
            let (mut conditions, mut first) = (Vec::new(), None);
            if let Some((var, limit)) = self.count.and_then(|(var, limit)| Some((var.or(resume.unzip().0)?, limit))) {
                let count = *first.insert(out.get(var));
                let (left, ty) = (out.binary(BinaryOp::Sub, limit, count), out.kernel.type_of(limit));
                let too_few = Const::int(ty.scalar, i128::from(turns) - 1).into();
                conditions = vec![out.less(count, limit), out.less(too_few, left)];
            }
            for turn in 0..turns {
                let mut renamer = Renamer::default();
                if let Some(((_, counter), first)) = resume.zip(first) {
                    renamer.values.insert(counter, out.with_number(BinaryOp::Add, first, turn));
                }
                for step in &self.steps {
                    match step {
                        Step::Require(condition, true) => conditions.push(renamer.operand(*condition)),
                        Step::Require(condition, false) => {
                            conditions.push(out.value(Scalar::Bool, Expr::Not(renamer.operand(*condition))));
                        }
                        Step::Run(statement) | Step::Guarded(statement) => {
                            if matches!(step, Step::Guarded(_)) {
                                settle(out, &mut conditions);
                            }
                            out.block.push(renamer.statement(out.kernel, statement));
                        }
                    }
                }
            }
            settle(out, &mut conditions);
            if let Some(((resume, _), first)) = resume.zip(first) {
                let next = out.with_number(BinaryOp::Add, first, turns);
                out.push(Stmt::Set(resume, next));
            }
        });
        // Any bound will do, and with one the loop needs no guard against drivers that delete endless loops.
        let [start, end] = [0, u32::MAX].map(|bound| Const::int(Scalar::U32, bound.into()).into());
        let counter = out.kernel.temporary(Scalar::U32);
        out.push(Stmt::For(ForLoop { label, counter, start, end, walk: Walk::Up, unroll: Some(1), body }));
        if let Some((counted, (resume, _))) = counted.zip(resume) {
            counted.start = out.get(resume);
        }
    }

    fn assigned(&self) -> BTreeSet<Var> {
        let run =
            self.steps.iter().filter_map(|step| if let Step::Run(statement) = step { Some(statement) } else { None });
        run.flat_map(|statement| assigned_vars(slice::from_ref(statement))).collect()
    }
}

fn is_harmless(kernel: &Kernel, stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, expr) => kernel.can_speculate(expr),
        _ => matches!(stmt, Stmt::Set(..) | Stmt::If(..)),
    }
}
