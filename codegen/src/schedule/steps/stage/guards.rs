//! Lifts a loop out of the branches that only some work-items of a block take, so that the whole group reaches it.
//!
//! ```text
//! if x <= y {                    if x <= y { before }
//!     before                     if group_all(x <= y) { for k in 0..n { f(k) } }
//!     for k in 0..n { f(k) }     else if group_any(x <= y) { for k in 0..n { if x <= y { f(k) } } }
//!     after                      if x <= y { after }
//! }
//! ```
//!
//! Only the first copy is staged. The second serves the blocks that the guard cuts through, and keeps their tiles in step.
//! The hard case is a value from `before` that the loop uses. If any thread can compute it, it is hardened and leaves
//! the guard, so that loads can still be staged. Any other passes through a variable.

use std::slice;

use BinaryOp::And;
use rustc_hash::FxHashSet;

use super::flatten::flatten;
use super::ghosts::{guarded_value, only_if, zero};
use super::loads::{is_plain, is_sliceable};
use super::slice::{Slicer, harden};
use crate::analysis::varying::{Axes, Varying, Votes};
use crate::ir::*;

/// Whether the kernel may load ahead of a branch. It is asked only if that would help.
pub(crate) type MaySpeculate<'a> = &'a dyn Fn(&Kernel) -> bool;

/// Lifts the loops that blocks which extend along `spread` could stage in slabs of this length. Gives the copies that
/// are for the guard's edge.
pub(crate) fn lift_shared_loops(
    kernel: &mut Kernel,
    spread: Axes,
    slab: u32,
    may_speculate: MaySpeculate,
) -> FxHashSet<StmtId> {
    let (slicer, varying) = (Slicer::of(kernel), Varying::of(kernel, &kernel.body, spread, Votes::default()));
    let is_shared = |kernel: &Kernel, statement: &Statement| {
        let Stmt::For(counted) = &statement.kind else { return false };
        let mut shares = |stmt: &Stmt| {
            let Stmt::Let(value, Expr::Load(_)) = *stmt else { return false };
            slicer
                .sources(value.into())
                .is_some_and(|from| slicer.counts(from, counted.counter) && spread & !from.axes != 0)
        };
        is_sliceable(kernel, &varying, statement, slab) && contains(&counted.body, &mut shares)
    };
    let mut edges = FxHashSet::default();
    let mut write = |out: &mut Builder, guard: Operand, counted: ForLoop| {
        let is_common = |bound| slicer.sources(bound).is_some() && varying.operand(bound) == 0;
        let (in_step, whole) = (is_common(counted.start) && is_common(counted.end), Stmt::For(counted));
        let whole = out.kernel.statement(whole, out.at);
        let mut edge = Renamer::default().statement(out.kernel, &whole);
        edges.insert(edge.id);
        let mut vote = |how| out.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(how), vec![guard]));
        let (all, any) = (vote(Combine::And), in_step.then(|| vote(Combine::Or)));
        let edge = out.nested(|out| match &mut edge.kind {
            // The bounds are those of a work-item that does run the loop, so it ends in good time.
            Stmt::For(counted) if let Some(any) = any => {
                let body = out.nested(|out| only_if(out, guard, std::mem::take(&mut counted.body)));
                counted.body = flatten(out, body);
                only_if(out, any, vec![edge]);
            }
            _ => only_if(out, guard, vec![edge]),
        });
        out.push(Stmt::If(all, vec![whole], edge));
    };
    Lifter { slicer: &slicer, varying: &varying, is_wanted: &is_shared, write: &mut write }.run(kernel, may_speculate);
    edges
}

/// Lifts each loop that has a long one directly inside. A work-item that skipped it gets no iterations.
pub(crate) fn lift_nests(kernel: &mut Kernel, may_speculate: MaySpeculate) {
    let (slicer, varying) = (Slicer::of(kernel), Varying::of(kernel, &kernel.body, !0, Votes::default()));
    let is_nest = |kernel: &Kernel, statement: &Statement| {
        is_plain(kernel, statement) && statement.kind.blocks().flatten().any(|inner| is_plain(kernel, inner))
    };
    let mut write = |out: &mut Builder, guard: Operand, counted: ForLoop| {
        let end = out.select(guard, counted.end, counted.start);
        out.push(Stmt::For(ForLoop { end, ..counted }));
    };
    Lifter { slicer: &slicer, varying: &varying, is_wanted: &is_nest, write: &mut write }.run(kernel, may_speculate);
}

struct Lifter<'a> {
    slicer: &'a Slicer,
    varying: &'a Varying,
    is_wanted: &'a dyn Fn(&Kernel, &Statement) -> bool,
    /// Appends a wanted loop, for the work-items that pass a guard.
    write: &'a mut dyn FnMut(&mut Builder, Operand, ForLoop),
}

impl Lifter<'_> {
    fn run(&mut self, kernel: &mut Kernel, may_speculate: MaySpeculate) {
        let mut guarded = Vec::new();
        self.find(kernel, &kernel.body, &mut guarded);
        if guarded.is_empty() || !may_speculate(kernel) {
            return;
        }
        let mut vars = Vec::new();
        kernel.rewrite(&mut |out, statement| {
            if guarded.contains(&statement.id) {
                vars.extend(assigned_vars(slice::from_ref(&statement)));
                self.statement(out, Const::bool(true).into(), statement);
            } else {
                out.keep(statement);
            }
        });
        // Work-items outside the guard now read these too, though to no effect.
        let first = kernel.build(|out| {
            for var in vars {
                let zero = zero(out, out.kernel.vars[var].ty);
                out.push(Stmt::Set(var, zero));
            }
        });
        kernel.body.splice(..0, first);
    }

    /// Lists the guards of wanted loops that the whole block reaches.
    fn find(&self, kernel: &Kernel, block: &[Statement], guarded: &mut Vec<StmtId>) {
        for statement @ Statement { id, kind, .. } in block {
            if !self.varying.diverges(kind) {
                kind.blocks().for_each(|inner| self.find(kernel, inner, guarded));
            } else if matches!(kind, Stmt::If(..)) && self.holds(kernel, statement) {
                guarded.push(*id);
            }
        }
    }

    /// Whether a statement is a wanted loop, or has only branches around one.
    fn holds(&self, kernel: &Kernel, statement: &Statement) -> bool {
        match &statement.kind {
            branch @ Stmt::If(..) => {
                branch.blocks().flatten().any(|inner| self.holds(kernel, inner))
                    && !may_leave(slice::from_ref(statement))
            }
            _ => (self.is_wanted)(kernel, statement),
        }
    }

    /// Appends a statement so that it has an effect only where `guard` holds, and defines its value everywhere.
    fn statement(&mut self, out: &mut Builder, guard: Operand, mut statement: Statement) {
        out.at = statement.at;
        let holds = self.holds(out.kernel, &statement);
        match statement.kind {
            Stmt::For(counted) if holds => (self.write)(out, guard, counted),
            Stmt::If(condition, then, otherwise) if holds => {
                let mut arms = [(condition, then), (out.value(Scalar::Bool, Expr::Not(condition)), otherwise)];
                if !arms[0].1.iter().any(|inner| self.holds(out.kernel, inner)) {
                    arms.reverse();
                }
                let [(inside, mut arm), (outside, other)] =
                    arms.map(|(condition, arm)| (out.binary(And, guard, condition), arm));
                let last = arm.iter().rposition(|inner| self.holds(out.kernel, inner)).expect("one arm holds it");
                let after = arm.split_off(last + 1);
                arm.into_iter().for_each(|inner| self.statement(out, inside, inner));
                only_if(out, inside, after);
                only_if(out, outside, other);
            }
            Stmt::Let(value, ref mut expr)
                if self.slicer.sources(value.into()).is_some() || out.kernel.can_speculate(expr) =>
            {
                harden(out, expr, out.kernel.values[value].ty.scalar);
                out.keep(statement);
            }
            Stmt::Let(value, expr) => guarded_value(out, guard, value, expr),
            _ => only_if(out, guard, vec![statement]),
        }
    }
}
