//! Unrolls innermost counted loops so that several iterations issue their loads together.
//!
//! ```text
//! for k in 0..n { s = s + a[k] }   →   for k in 0..n & !1 step 2 { p = a[k]  q = a[k + 1]  s = s + p  s = s + q }
//!                                      for k in resume..n { s = s + a[k] }
//! ```
//!
//! The loads of all iterations, and the checks that guard them, come first; each iteration's own work follows in order. Nothing
//! has happened yet when one of those checks fails, so the remainder loop takes over from there, and panics where Rust would.

use std::{fmt, slice};

use rustc_hash::FxHashSet;

use super::Transform;
use crate::ir::*;
use crate::schedule::draft::Draft;

/// The most statements that the body of a loop may grow to.
const MAX_STATEMENTS: usize = 3072;

/// Unrolls each suitable loop by this power of two, or by less if it is large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unroll(pub u32);

impl Transform for Unroll {
    fn participle(&self) -> &'static str {
        "unrolled"
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        if !self.0.is_power_of_two() {
            return Err(format!("{} is not a power of two", self.0));
        }
        draft.bind();
        let (is_hot, mut changed) = (|id| draft.hot.as_ref().is_none_or(|hot| hot.contains(&id)), false);
        draft.kernel.rewrite(&mut |out, statement| match &statement.kind {
            Stmt::For(counted)
                if is_hot(statement.id)
                    && let Some(split) = Split::of(out.kernel, counted, self.0) =>
            {
                split.emit(out, counted);
                changed = true;
            }
            _ => out.keep(statement),
        });
        Ok(changed)
    }
}

impl fmt::Display for Unroll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unrolled by {}", self.0)
    }
}

/// Whether [`Unroll`] would unroll this loop.
pub(crate) fn can_unroll(kernel: &mut Kernel, counted: &ForLoop) -> bool {
    Split::of(kernel, counted, 2).is_some()
}

/// The body of a loop in two parts.
struct Split {
    /// Loads that need nothing from an earlier iteration, with the checks and arithmetic that lead to them.
    early: Block,
    late: Block,
    turns: u32,
}

impl Split {
    fn of(kernel: &mut Kernel, counted: &ForLoop, turns: u32) -> Option<Self> {
        let mut irregular = |stmt: &Stmt| stmt.is_loop() || stmt.synchronises();
        if counted.walk != Walk::Up || contains(&counted.body, &mut irregular) || always_leaves(&counted.body) {
            return None;
        }
        let room = (MAX_STATEMENTS / count_statements(&counted.body).max(1)).checked_ilog2()?;
        let turns = turns.min(1 << room).min(64);
        let mut body = counted.body.clone();
        enclose(kernel, &mut body, &Stmt::Continue(counted.label), None);
        let is_early = early_statements(kernel, &body)?;
        let (mut early, mut late) = (Block::new(), Block::new());
        for (statement, is_early) in body.into_iter().zip(is_early) {
            if is_early { &mut early } else { &mut late }.push(statement);
        }
        let loads = contains(&early, &mut |stmt| stmt.address().is_some_and(|place| kernel.is_global(place.memory)));
        (loads && turns > 1).then_some(Self { early, late, turns })
    }

    fn emit(self, out: &mut Builder, counted: &ForLoop) {
        let ty = out.kernel.type_of(counted.start);
        let any = out.less(counted.start, counted.end);
        let length = out.binary(BinaryOp::Sub, counted.end, counted.start);
        let whole = out.with_number(BinaryOp::And, length, -i128::from(self.turns));
        let stop = out.binary(BinaryOp::Add, counted.start, whole);
        let stop = out.select(any, stop, counted.start);
        let resume = out.kernel.vars.add(VarInfo { ty, name: Some("resume".into()) });
        out.push(Stmt::Set(resume, stop));

        let (label, counter) = (out.label(), out.kernel.values.add(out.kernel.values[counted.counter].clone()));
        let body = out.nested(|out| {
            let mut turns: Vec<Renamer> = (0..self.turns).map(|_| Renamer::default()).collect();
            for (turn, renamer) in (0..self.turns).zip(&mut turns) {
                renamer.values.insert(counted.counter, out.with_number(BinaryOp::Add, counter.into(), turn));
            }
            for statement in &self.early {
                if let Stmt::Check(holds, ..) = statement.kind {
                    let conditions: Vec<Operand> = turns.iter().map(|turn| turn.operand(holds)).collect();
                    let all = out.combine(BinaryOp::And, &conditions);
                    let give_up = out.nested(|out| {
                        out.push(Stmt::Set(resume, counter.into()));
                        out.push(Stmt::Break(label));
                    });
                    out.push(Stmt::If(all, Block::new(), give_up));
                } else {
                    out.block.extend(turns.iter_mut().map(|turn| turn.statement(out.kernel, statement)));
                }
            }
            out.block.extend(turns.iter_mut().flat_map(|turn| turn.block(out.kernel, &self.late)));
        });
        let walk = Walk::Step { step: Const::int(ty.scalar, self.turns.into()).into(), fits: true };
        out.push(Stmt::For(ForLoop { label, counter, start: counted.start, end: stop, walk, unroll: None, body }));

        let start = out.value(ty, Expr::Get(resume));
        out.push(Stmt::For(ForLoop { start, unroll: Some(1), ..counted.clone() }));
    }
}

/// Which statements of a loop's body run early, unless some other could keep a later iteration from running at all.
fn early_statements(kernel: &Kernel, body: &[Statement]) -> Option<Vec<bool>> {
    let assigned = assigned_vars(body);
    let mut carried = FxHashSet::default();
    for statement in body {
        let is_carried = |operand: Operand| operand.as_value().is_some_and(|value| carried.contains(&value));
        match &statement.kind {
            Stmt::Let(value, expr) => {
                let mut depends =
                    if let Expr::Get(var) = expr { assigned.contains(var) } else { !kernel.is_pure(expr) };
                expr.each_operand(|operand| depends |= is_carried(operand));
                if depends {
                    carried.insert(*value);
                }
            }
            Stmt::Check(holds, ..) if !is_carried(*holds) => {}
            _ if always_finishes(slice::from_ref(statement)) => {}
            _ => return None,
        }
    }
    let mut needed = FxHashSet::default();
    let mut early = vec![false; body.len()];
    for (statement, early) in body.iter().zip(&mut early).rev() {
        match &statement.kind {
            Stmt::Check(holds, ..) => {
                *early = true;
                needed.insert(*holds);
            }
            Stmt::Let(value, expr) if !carried.contains(value) => {
                *early = matches!(expr, Expr::Load(_)) || needed.contains(&Operand::Value(*value));
                if *early {
                    expr.each_operand(|operand| _ = needed.insert(operand));
                }
            }
            _ => {}
        }
    }
    Some(early)
}
