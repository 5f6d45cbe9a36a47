//! Speculation in loops that stop on a condition, such as a search or an iteration that converges.
//!
//! ```text
//! loop { if z > 4 { break }  z = f(z) }   →   loop { saved = z  z1 = f(z)  z2 = f(z1)
//!                                                    if z > 4 | z1 > 4 { z = saved  break }  z = z2 }
//!                                             loop { if z > 4 { break }  z = f(z) }
//! ```
//!
//! A new loop before the original does several iterations at a time, for all work-items of a tile in step, and only then asks
//! whether any of them should have stopped or panicked. If so it puts the variables back, and the original takes over. It applies
//! to loops that store nothing. A load or a division waits for the conditions before it, so a loop with one is not unrolled.

use std::collections::BTreeSet;
use std::{fmt, slice};

use super::Transform;
use crate::analysis::loops::Body;
use crate::analysis::varying::Votes;
use crate::ir::*;
use crate::schedule::draft::Draft;

/// The most statements that the iterations of one copy may have together.
const MAX_STATEMENTS: usize = 512;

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
                let turns = if turn.loads { 1 } else { self.0.min((MAX_STATEMENTS / turn.size) as u32).clamp(1, 64) };
                let resume = turn.emit(out, &statement.kind, turns, votes);
                if let (Stmt::For(counted), Some(resume)) = (&mut statement.kind, resume) {
                    counted.start = out.get(resume);
                }
                changed = true;
            }
            out.keep(statement);
        });
        Ok(changed)
    }
}

impl fmt::Display for Speculate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "speculated by {}", self.0)
    }
}

#[derive(Clone, Copy)]
enum Action<'a> {
    /// Something that is harmless whatever its operands are.
    Run(&'a Statement),
    /// A load or a division.
    Guarded(&'a Statement),
    /// The iteration goes on only if the operand has this value.
    Require(Operand, bool),
}

impl<'a> Action<'a> {
    fn statement(&self) -> Option<&'a Statement> {
        if let Self::Run(statement) | Self::Guarded(statement) = self { Some(statement) } else { None }
    }
}

/// An iteration of a loop that neither stops nor panics.
pub(crate) struct Turn<'a> {
    actions: Vec<Action<'a>>,
    size: usize,
    pub loads: bool,
    /// The variable that counts the iterations, unless a `For` does, and what the count stays below.
    pub count: Option<(Option<Var>, Operand)>,
}

impl<'a> Turn<'a> {
    pub fn of(kernel: &Kernel, stmt: &'a Stmt) -> Option<Self> {
        let (body, count) = match stmt {
            Stmt::Loop(_, body) => (body, None),
            Stmt::For(ForLoop { walk: Walk::Up, body, end, .. }) if may_leave(body) => (body, Some((None, *end))),
            _ => return None,
        };
        let size = Some(count_statements(body)).filter(|size| (1..=MAX_STATEMENTS).contains(size))?;
        let mut actions = Vec::new();
        follow(kernel, body, &mut actions).filter(|()| may_leave(body))?;
        let body = Body::new(actions.iter().filter_map(Action::statement).collect());
        let split = |action| match action {
            Action::Require(condition, truth) => {
                body.conjuncts(condition, truth).into_iter().map(|(part, truth)| Action::Require(part, truth)).collect()
            }
            other => vec![other],
        };
        let mut actions: Vec<Action> = actions.into_iter().flat_map(split).collect();
        let loads = actions.iter().any(|action| matches!(action, Action::Guarded(_)));
        let count = count.or_else(|| take_count(&body, &mut actions));
        Some(Self { actions, size, loads, count })
    }

    /// Writes the loop that runs ahead, and gives the variable that says where a counted `original` must then start.
    fn emit(&self, out: &mut Builder, original: &Stmt, turns: u32, votes: &mut Votes) -> Option<Var> {
        let counted = if let Stmt::For(counted) = original { Some(counted) } else { None };
        let resume = counted.map(|counted| {
            let resume = out.kernel.variable(out.kernel.type_of(counted.start), "resume");
            out.push(Stmt::Set(resume, counted.start));
            (resume, counted.counter)
        });
        let label = out.label();
        let body = out.nested(|out| {
            let statements = self.actions.iter().filter_map(Action::statement);
            let assigned: BTreeSet<Var> =
                statements.flat_map(|statement| assigned_vars(slice::from_ref(statement))).collect();
            let saved = assigned.into_iter().map(|var| Stmt::Set(var, out.get(var)));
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
                for action in &self.actions {
                    match action {
                        Action::Require(condition, true) => conditions.push(renamer.operand(*condition)),
                        Action::Require(condition, false) => {
                            conditions.push(out.value(Scalar::Bool, Expr::Not(renamer.operand(*condition))));
                        }
                        Action::Run(statement) | Action::Guarded(statement) => {
                            if matches!(action, Action::Guarded(_)) {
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
        resume.unzip().0
    }
}

/// Lists what an iteration does if it goes on, unless some of that could not be undone.
fn follow<'a>(kernel: &Kernel, block: &'a Block, actions: &mut Vec<Action<'a>>) -> Option<()> {
    let mut is_risky = |stmt: &Stmt| match stmt {
        Stmt::Let(_, expr) => !kernel.can_speculate(expr),
        _ => !matches!(stmt, Stmt::Set(..) | Stmt::If(..)),
    };
    for statement in block {
        match &statement.kind {
            Stmt::Check(holds, ..) if !statement.kind.is_jump() => actions.push(Action::Require(*holds, true)),
            Stmt::If(condition, then, otherwise) if always_leaves(then) != always_leaves(otherwise) => {
                actions.push(Action::Require(*condition, always_leaves(otherwise)));
                follow(kernel, if always_leaves(then) { otherwise } else { then }, actions)?;
            }
            _ if !contains(slice::from_ref(statement), &mut is_risky) => actions.push(Action::Run(statement)),
            Stmt::Let(_, expr) if kernel.is_pure(expr) => actions.push(Action::Guarded(statement)),
            _ => return None,
        }
    }
    Some(())
}

/// Takes out a condition `count < limit`, where each iteration then adds one to `count`: one test serves many.
fn take_count(body: &Body, actions: &mut Vec<Action>) -> Option<(Option<Var>, Operand)> {
    let count = |action: &Action| {
        let Action::Require(condition, truth) = *action else { return None };
        let Expr::Compare(op, a, b) = *body.expr(condition)? else { return None };
        let (count, limit) = match if truth { op } else { op.negated() } {
            CompareOp::Lt => (a, b),
            CompareOp::Gt => (b, a),
            _ => return None,
        };
        let (read, &Expr::Get(var)) = body.definition(count)? else { return None };
        let induction = body.inductions().find(|induction| induction.var == var && read < induction.place)?;
        let by_one = induction.op == BinaryOp::Add && induction.constant_step()?.bits == 1;
        (by_one && body.definition(limit).is_none()).then_some((Some(var), limit))
    };
    let (position, found) = (0..).zip(&*actions).find_map(|(position, action)| Some((position, count(action)?)))?;
    actions.remove(position);
    Some(found)
}
