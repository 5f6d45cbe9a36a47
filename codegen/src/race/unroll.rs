//! Writes out the short loops of one launch, so that a distance which doubles or halves is a constant in each copy.
//!
//! ```text
//! s = 1; loop { if s >= 4 { break }  a[2 * s * l] += a[2 * s * l + s]; barrier; s *= 2 }
//!
//! a[2 * l] += a[2 * l + 1]; barrier; a[4 * l] += a[4 * l + 2]; barrier
//! ```
//!
//! The result is only reasoned about, and never run.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Inputs;
use crate::analysis::access::{Along, Summary};
use crate::ir::*;

/// The most iterations of one loop that are written out.
const MAX_ITERATIONS: i128 = 64;
/// The most statements that one loop may become.
const MAX_LOOP_STATEMENTS: usize = 6000;
/// The most statements that are looked at before loops are left as they are.
const MAX_STATEMENTS: usize = 40_000;

/// The variables that hold a constant.
type Known = BTreeMap<Var, Const>;
/// A loop or scope of the original, and whether a jump leaves it.
type Jump = (Label, bool);

/// The kernel as it runs in one launch, if it has a loop that might gain from being written out.
pub fn unroll(kernel: &Kernel, summary: &Summary, inputs: Inputs) -> Option<Kernel> {
    let wanted = irregular_loops(kernel, summary, inputs);
    if wanted.is_empty() && !waits(&kernel.body) {
        return None;
    }
    let (renamer, jumps, arrivals) = Default::default();
    let mut unroller = Unroller { inputs, wanted, renamer, jumps, arrivals, visited: 0 };
    let mut unrolled = kernel.clone();
    unrolled.body = unrolled.build(|out| _ = unroller.block(out, &kernel.body, Known::new()));
    // An array of indices becomes plain values.
    if kernel
        .memories
        .iter()
        .any(|(_, memory)| matches!(memory.space, Space::Private(_)) && memory.ty.scalar.is_integer())
    {
        crate::simplify::simplify(&mut unrolled);
    }
    Some(unrolled)
}

/// The loops that do more than step through memory evenly.
fn irregular_loops(kernel: &Kernel, summary: &Summary, inputs: Inputs) -> FxHashSet<Label> {
    let (mut loops, mut strides) = (FxHashSet::default(), summary.clone());
    walk(&kernel.body, &mut |Statement { kind, .. }| {
        if let Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) = kind
            && contains(body, &mut |stmt| match *stmt {
                Stmt::Set(var, _) => kernel.vars[var].ty.scalar.is_integer(),
                _ => stmt.is_collective() || matches!(stmt, Stmt::WriteImage(..)),
            })
        {
            loops.insert(*label);
        }
    });
    for access in summary.accesses.iter().filter(|access| !kernel.memories[access.memory].is_read_only()) {
        let holds_indices =
            matches!(kernel.memories[access.memory].space, Space::Private(_)) && access.ty.scalar.is_integer();
        loops.extend(access.loops.iter().filter(|&&label| {
            let stride = strides.stride(access.index, Along::Loop(label));
            holds_indices || stride.and_then(|stride| strides.evaluate(stride, inputs)).is_none()
        }));
    }
    loops
}

struct Unroller<'a> {
    inputs: Inputs<'a>,
    wanted: FxHashSet<Label>,
    renamer: Renamer,
    /// What each jump has become.
    jumps: FxHashMap<Jump, Stmt>,
    /// The jumps that were taken and whose targets are still open.
    arrivals: Vec<(Jump, Known)>,
    visited: usize,
}

/// What is known on each of several paths, if there is any.
fn meet(paths: impl Iterator<Item = Known>) -> Option<Known> {
    paths.reduce(|mut known, other| {
        known.retain(|var, value| other.get(var) == Some(value));
        known
    })
}

impl Unroller<'_> {
    /// Appends a copy of a block. Gives what is known at its end, if that can be reached.
    fn block(&mut self, out: &mut Builder, block: &[Statement], known: Known) -> Option<Known> {
        block.iter().try_fold(known, |known, statement| self.statement(out, statement, known))
    }

    fn nested(&mut self, out: &mut Builder, block: &[Statement], known: Known) -> (Block, Option<Known>) {
        let mut end = None;
        (out.nested(|out| end = self.block(out, block, known)), end)
    }

    fn statement(&mut self, out: &mut Builder, statement: &Statement, mut known: Known) -> Option<Known> {
        (out.at, self.visited) = (statement.at, self.visited + 1);
        match statement.kind {
            Stmt::If(condition, ref then, ref otherwise) => match self.renamer.operand(condition) {
                Operand::Const(holds) => self.block(out, if holds.bits != 0 { then } else { otherwise }, known),
                condition => {
                    let [(then, a), (otherwise, b)] = [then, otherwise].map(|arm| self.nested(out, arm, known.clone()));
                    out.push(Stmt::If(condition, then, otherwise));
                    meet(a.into_iter().chain(b))
                }
            },
            Stmt::Scope(label, ref body) => {
                self.scope(out, (label, true), &mut |this, out| this.block(out, body, known.clone()))
            }
            Stmt::Loop(label, ref body) => self.repeat(out, label, None, body, known),
            Stmt::For(ref counted) => self.repeat(out, counted.label, Some(counted), &counted.body, known),
            Stmt::Break(label) | Stmt::Continue(label) => {
                let target = (label, matches!(statement.kind, Stmt::Break(_)));
                out.push(self.jumps[&target].clone());
                self.arrivals.push((target, known));
                None
            }
            _ => {
                let mut copy = self.renamer.statement(out.kernel, statement);
                match (&statement.kind, &mut copy.kind) {
                    (Stmt::Let(old, _), Stmt::Let(value, expr)) => {
                        if let Some(folded) = self.fold(out.kernel, expr, out.kernel.values[*value].ty, &known) {
                            self.renamer.values.insert(*old, folded);
                            return Some(known);
                        }
                    }
                    (_, Stmt::Set(var, Operand::Const(constant))) => _ = known.insert(*var, *constant),
                    (_, Stmt::Set(var, _)) => _ = known.remove(var),
                    (_, Stmt::Check(Operand::Const(holds), ..)) if holds.bits != 0 => return Some(known),
                    _ => {}
                }
                let goes_on = !copy.kind.is_jump();
                out.keep(copy);
                goes_on.then_some(known)
            }
        }
    }

    /// What stands for an expression, if anything does. Devices round differently, so floats are left alone.
    fn fold(&self, kernel: &Kernel, expr: &Expr, ty: Type, known: &Known) -> Option<Operand> {
        let mut is_exact = ty.lanes == 1 && !ty.scalar.is_float();
        expr.each_operand(|operand| is_exact &= !kernel.type_of(operand).scalar.is_float());
        match *expr {
            _ if !is_exact => None,
            Expr::Get(var) => known.get(&var).map(|&constant| constant.into()),
            Expr::Input(input) => {
                Some(Const::int(ty.scalar, super::input(self.inputs, kernel.inputs[input].source)).into())
            }
            _ => fold::simplify(expr, ty),
        }
    }

    /// Appends what `write` does, in a scope that each jump to `target` leaves.
    fn scope(
        &mut self,
        out: &mut Builder,
        target: Jump,
        write: &mut dyn FnMut(&mut Self, &mut Builder) -> Option<Known>,
    ) -> Option<Known> {
        let (label, mut end) = (out.label(), None);
        self.jumps.insert(target, Stmt::Break(label));
        let body = out.nested(|out| end = write(self, out));
        out.push(Stmt::Scope(label, body));
        meet(self.arrivals.extract_if(.., |arrival| arrival.0 == target).map(|arrival| arrival.1).chain(end))
    }

    fn repeat(
        &mut self,
        out: &mut Builder,
        label: Label,
        counted: Option<&ForLoop>,
        body: &Block,
        mut known: Known,
    ) -> Option<Known> {
        let head = counted.map(|counted| {
            let mut head = Stmt::For(ForLoop { body: Block::new(), ..*counted });
            head.each_operand_mut(|operand| *operand = self.renamer.operand(*operand));
            let Stmt::For(head) = head else { unreachable!("it was made a loop above") };
            head
        });
        let iterations = head.as_ref().map_or(Some(0), ForLoop::constant_turns);
        if self.wanted.contains(&label) && iterations.is_some_and(|count| count <= MAX_ITERATIONS as u128) {
            let (statements, arrivals, mut complete) = (out.block.len(), self.arrivals.len(), false);
            let after = self.scope(out, (label, true), &mut |this, out| {
                this.iterations(out, label, head.as_ref(), body, known.clone()).inspect(|_| complete = true).flatten()
            });
            if complete {
                return after;
            }
            out.block.truncate(statements);
            self.arrivals.truncate(arrivals);
        }

        assigned_vars(body).iter().for_each(|var| _ = known.remove(var));
        let fresh = out.label();
        self.jumps.extend([((label, true), Stmt::Break(fresh)), ((label, false), Stmt::Continue(fresh))]);
        let head = head.map(|head| {
            let counter = out.kernel.temporary(out.kernel.values[head.counter].ty);
            self.renamer.values.insert(head.counter, counter.into());
            ForLoop { label: fresh, counter, ..head }
        });
        let (body, _) = self.nested(out, body, known.clone());
        let ends = head.is_some() || self.arrivals.iter().any(|arrival| arrival.0 == (label, true));
        self.arrivals.retain(|((target, _), _)| *target != label);
        out.push(match head {
            Some(head) => Stmt::For(ForLoop { body, ..head }),
            None => Stmt::Loop(fresh, body),
        });
        ends.then_some(known)
    }

    /// Appends every iteration of a loop, and gives the end of the last. `None` if there are too many, or data decide.
    fn iterations(
        &mut self,
        out: &mut Builder,
        label: Label,
        head: Option<&ForLoop>,
        body: &Block,
        mut known: Known,
    ) -> Option<Option<Known>> {
        let limit = MAX_STATEMENTS.min(self.visited + MAX_LOOP_STATEMENTS);
        for iteration in 0..=MAX_ITERATIONS {
            if let Some(head) = head {
                let Some(counter) = counter(head, iteration) else { return Some(Some(known)) };
                self.renamer.values.insert(head.counter, counter.into());
            }
            let end = self.scope(out, (label, false), &mut |this, out| this.block(out, body, known.clone()));
            let Some(end) = end else { return Some(None) };
            let may_have_left = head.is_none() && self.arrivals.iter().any(|arrival| arrival.0 == (label, true));
            if may_have_left || self.visited > limit {
                break;
            }
            known = end;
        }
        None
    }
}

/// The counter of a loop with constant bounds, unless the loop has ended.
fn counter(head: &ForLoop, iteration: i128) -> Option<Const> {
    let (start, end) = (head.start.as_const()?, head.end.as_const()?);
    let value = match head.walk {
        Walk::Up | Walk::UpInclusive => start.as_int() + iteration,
        Walk::Down => end.as_int() - 1 - iteration,
        Walk::Step { step, .. } => start.as_int() + iteration * step.as_const()?.as_int(),
    };
    (iteration.unsigned_abs() < head.constant_turns()?).then(|| Const::int(start.scalar, value))
}
