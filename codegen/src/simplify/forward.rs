//! One walk from the top that folds constants, forwards copies, variables and stores, shares repeated expressions, and
//! drops the branches and checks whose outcome is known.
//!
//! ```text
//! v = i + 1                                      →   let t = i + 1
//! if v < n { check i + 1 < n  out[v] = 2 * 3 }       if t < n { out[t] = 6 }
//! ```
//!
//! It also leaves each `If` in one form: an arm that never ends comes first, and the other follows the `If`.

use super::algebra;
use super::knowledge::{Knowledge, Storage};
use crate::ir::*;

/// How often one expression is rewritten.
const MOST_REWRITES: usize = 16;

pub fn propagate(kernel: &mut Kernel) -> bool {
    let body = std::mem::take(&mut kernel.body);
    let mut forward = Forward {
        constants: constant_variables(kernel, &body),
        replacements: vec![None; kernel.values.len()],
        broken: vec![false; kernel.labels.len()],
        continued: vec![false; kernel.labels.len()],
        known: Knowledge::new(kernel),
        out: Block::new(),
        id: None,
        at: Location::default(),
        changed: false,
        kernel,
    };
    forward.statements(body);
    forward.kernel.body = forward.out;
    forward.changed
}

/// For each variable, the one constant that it is ever given. Before that it holds anything, so it may hold that.
fn constant_variables(kernel: &Kernel, body: &Block) -> Vec<Option<Const>> {
    let zero = |ty: Type| (ty.lanes == 1).then_some(Const { scalar: ty.scalar, bits: 0 });
    let mut constants: Vec<_> = kernel.vars.iter().map(|(_, var)| zero(var.ty)).collect();
    let mut set = vec![false; constants.len()];
    walk(body, &mut |statement| {
        if let Stmt::Set(var, operand) = statement.kind {
            let (first, constant) = (!std::mem::replace(&mut set[var.index()], true), &mut constants[var.index()]);
            *constant = operand.as_const().filter(|&given| first || *constant == Some(given));
        }
    });
    constants
}

/// Lists what a block overwrites, but for the arms that `skip` accepts.
fn written(block: &Block, skip: &impl Fn(&Block) -> bool, all: &mut Vec<Storage>) {
    for Statement { kind, .. } in block {
        all.extend(Storage::written_by(kind));
        all.extend(kind.synchronises().then_some(Storage::Shared));
        kind.blocks().filter(|inner| !skip(inner)).for_each(|inner| written(inner, skip, all));
    }
}

struct Forward<'a> {
    kernel: &'a mut Kernel,
    known: Knowledge,
    constants: Vec<Option<Const>>,
    replacements: Vec<Option<Operand>>,
    /// Whether a `Break` that can run names each label.
    broken: Vec<bool>,
    continued: Vec<bool>,
    out: Block,
    /// The id and position of the statement in hand. What replaces it takes the id.
    id: Option<StmtId>,
    at: Location,
    changed: bool,
}

impl Forward<'_> {
    fn push(&mut self, kind: Stmt) {
        let id = self.id.take().unwrap_or_else(|| self.kernel.statements.add(()));
        self.out.push(Statement { id, kind, at: self.at });
    }

    /// Like the other methods that take statements, says whether control reaches their end.
    fn statements(&mut self, block: Block) -> bool {
        block.into_iter().all(|statement| self.statement(statement))
    }

    /// Simplifies a block on its own, after `learn`. If it ends, lists what it overwrote on the way there.
    fn nested(&mut self, block: Block, learn: impl FnOnce(&mut Knowledge, &Kernel)) -> (Block, Option<Vec<Storage>>) {
        let (outer, mark, in_hand) = (std::mem::take(&mut self.out), self.known.mark(), (self.id, self.at));
        learn(&mut self.known, self.kernel);
        let ends = self.statements(block);
        let written = self.known.rewind(mark);
        (self.id, self.at) = in_hand;
        (std::mem::replace(&mut self.out, outer), ends.then_some(written))
    }

    fn resolve(&self, operand: Operand) -> Operand {
        let operand = operand.as_value().and_then(|value| self.replacements[value.index()]).unwrap_or(operand);
        let is_flag = self.kernel.type_of(operand).scalar == Scalar::Bool;
        let truth = is_flag.then(|| self.known.truth(self.kernel, operand)).flatten();
        truth.map_or(operand, |truth| Const::bool(truth).into())
    }

    fn statement(&mut self, Statement { id, mut kind, at }: Statement) -> bool {
        (self.id, self.at) = (Some(id), at);
        kind.each_operand_mut(|operand| *operand = self.resolve(*operand));
        if kind.synchronises() {
            self.known.overwrite_all(Storage::written_by(&kind).into_iter().chain([Storage::Shared]).collect());
        }
        match kind {
            Stmt::Let(value, expr) => self.replacements[value.index()] = Some(self.define(value, expr)),
            Stmt::Set(var, _) if self.constants[var.index()].is_some() => {}
            Stmt::Set(var, operand) => self.write(Storage::Var(var), &Expr::Get(var), operand, kind),
            Stmt::Store(address, operand) => {
                self.write(Storage::Memory(address.memory), &Expr::Load(address), operand, kind)
            }
            Stmt::If(condition, then, otherwise) => return self.branch(condition, then, otherwise),
            Stmt::Loop(label, body) => return self.repeat(label, body),
            Stmt::For(counted) => return self.count(counted),
            Stmt::Scope(label, body) => return self.scope(label, body),
            Stmt::Check(holds, ..) if holds == Const::bool(true).into() => {}
            _ => {
                match kind {
                    Stmt::Break(label) => self.broken[label.index()] = true,
                    Stmt::Continue(label) => self.continued[label.index()] = true,
                    Stmt::Check(holds, ..) => self.known.assume(self.kernel, holds, true),
                    _ => {}
                }
                let jumps = kind.is_jump();
                self.push(kind);
                return !jumps;
            }
        }
        true
    }

    /// An operand that holds `expr`: `value`, unless there is one already.
    fn define(&mut self, value: Value, mut expr: Expr) -> Operand {
        let ty = self.kernel.values[value].ty;
        for _ in 0..MOST_REWRITES {
            if let Some(existing) = self.existing(&expr, ty) {
                if let Operand::Value(kept) = existing
                    && self.kernel.values[kept].name.is_none()
                    && !matches!(self.known.definition(existing), Some(Expr::Get(_)))
                {
                    self.kernel.values[kept].name = self.kernel.values[value].name.take();
                }
                return existing;
            }
            let Some(simpler) = algebra::rewrite(self.kernel, &self.known, &expr, ty) else { break };
            (expr, self.changed) = (simpler, true);
        }
        self.existing(&expr, ty).unwrap_or_else(|| {
            self.known.define(self.kernel, value, &expr);
            self.push(Stmt::Let(value, expr));
            value.into()
        })
    }

    fn existing(&self, expr: &Expr, ty: Type) -> Option<Operand> {
        match *expr {
            Expr::Get(var) if let Some(constant) = self.constants[var.index()] => Some(constant.into()),
            _ => fold::simplify(expr, ty).or_else(|| self.known.result(self.kernel, expr, ty)),
        }
    }

    fn not(&mut self, condition: Operand) -> Operand {
        let (value, id) = (self.kernel.temporary(Scalar::Bool), self.id.take());
        let opposite = self.define(value, Expr::Not(condition));
        self.id = id;
        opposite
    }

    fn write(&mut self, storage: Storage, read: &Expr, operand: Operand, stmt: Stmt) {
        // A store to an argument stays even if it changes nothing: a skipped upload may rest on it.
        let is_private = !matches!(storage, Storage::Memory(memory) if !matches!(self.kernel.memories[memory].space, Space::Private(_)));
        if is_private && self.known.result(self.kernel, read, self.kernel.type_of(operand)) == Some(operand) {
            return;
        }
        self.known.overwrite(storage);
        self.known.remember(self.kernel, read, operand);
        self.push(stmt);
    }

    fn branch(&mut self, mut condition: Operand, mut then: Block, mut otherwise: Block) -> bool {
        if !ends_in_jump(&then) && (ends_in_jump(&otherwise) || (then.is_empty() && !otherwise.is_empty())) {
            (condition, then, otherwise) = (self.not(condition), otherwise, then);
        }
        if let Operand::Const(known) = condition {
            return self.statements(if known.bits != 0 { then } else { otherwise });
        }
        let (then, then_wrote) = self.nested(then, |known, kernel| known.assume(kernel, condition, true));
        let Some(mut written) = then_wrote else {
            self.push(Stmt::If(condition, then, Block::new()));
            self.known.assume(self.kernel, condition, false);
            return self.statements(otherwise);
        };
        let (otherwise, otherwise_wrote) =
            self.nested(otherwise, |known, kernel| known.assume(kernel, condition, false));
        self.changed |= ends_in_jump(&otherwise);
        written.extend(otherwise_wrote.into_iter().flatten());
        self.known.overwrite_all(written);
        self.push(Stmt::If(condition, then, otherwise));
        true
    }

    fn overwrite_as(&mut self, body: &Block, skip: impl Fn(&Block) -> bool) {
        let mut all = Vec::new();
        written(body, &skip, &mut all);
        self.known.overwrite_all(all);
    }

    /// Simplifies a loop's body, and says whether an iteration can be followed by another.
    fn turn(&mut self, label: Label, body: Block, learn: impl FnOnce(&mut Knowledge, &Kernel)) -> (Block, bool) {
        // What is written only on the way out does not reach the next iteration.
        self.overwrite_as(&body, |arm| {
            arm.last().is_some_and(|last| last.kind == Stmt::Break(label))
                && arm.iter().all(|statement| statement.kind.blocks().next().is_none())
        });
        let (body, ends) = self.nested(body, learn);
        self.overwrite_as(&body, |_| false);
        (body, ends.is_some() || self.continued[label.index()])
    }

    fn repeat(&mut self, label: Label, body: Block) -> bool {
        let (body, repeats) = self.turn(label, body, |_, _| {});
        self.changed |= !repeats;
        self.push(if repeats { Stmt::Loop(label, body) } else { Stmt::Scope(label, body) });
        self.broken[label.index()]
    }

    fn count(&mut self, mut counted: ForLoop) -> bool {
        let inclusive = counted.walk == Walk::UpInclusive;
        let runs = if inclusive { CompareOp::Le } else { CompareOp::Lt };
        if self.known.decide(runs, counted.start, counted.end) == Some(false) {
            return true;
        }
        if matches!(counted.walk, Walk::Step { step: Operand::Const(Const { bits: 1, .. }), .. }) {
            counted.walk = Walk::Up;
        }
        let (label, mut body) = (counted.label, std::mem::take(&mut counted.body));
        if counted.constant_turns() == Some(1) {
            redirect_jumps(&mut body, &Stmt::Continue(label), &Stmt::Break(label));
            self.replacements[counted.counter.index()] = Some(counted.start);
            self.changed = true;
            return self.scope(label, body);
        }
        counted.body = self.turn(label, body, |known, _| known.count(&counted)).0;
        self.push(Stmt::For(counted));
        true
    }

    fn scope(&mut self, label: Label, body: Block) -> bool {
        let (body, ends) = self.nested(body, |_, _| {});
        self.overwrite_as(&body, |_| false);
        self.push(Stmt::Scope(label, body));
        ends.is_some() || self.broken[label.index()]
    }
}
