//! What the passes here share: writing statements, copying them and asking about them.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The block that `write` writes.
pub(super) fn written(kernel: &mut Kernel, write: impl FnOnce(&mut Builder)) -> Block {
    let mut block = Block::new();
    let at = kernel.body.first().map(|statement| statement.at).unwrap_or_default();
    write(&mut Builder { kernel, block: &mut block, at });
    block
}

impl Builder<'_> {
    /// An integer combined with a constant of its own type.
    pub(super) fn with(&mut self, op: BinaryOp, left: Operand, right: impl Into<i128>) -> Operand {
        self.with_number(op, left, right.into())
    }

    pub(super) fn less(&mut self, left: Operand, right: Operand) -> Operand {
        self.value(Scalar::Bool, Expr::Compare(CompareOp::Lt, left, right))
    }

    pub(super) fn min(&mut self, left: Operand, right: Operand) -> Operand {
        self.value(self.kernel.type_of(left), Expr::Call(Intrinsic::Min, vec![left, right]))
    }

    pub(super) fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.value(self.kernel.type_of(then), Expr::Select(condition, then, otherwise))
    }

    /// `And` or `Or` of one or more conditions.
    pub(super) fn combine(&mut self, op: BinaryOp, conditions: &[Operand]) -> Operand {
        conditions[1..].iter().fold(conditions[0], |so_far, &next| self.binary(op, so_far, next))
    }

    /// The block that `write` writes.
    pub(super) fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(self.block);
        write(self);
        std::mem::replace(self.block, outer)
    }

    pub(super) fn label(&mut self) -> Label {
        self.kernel.labels.add(LabelInfo::default())
    }
}

/// Makes copies of statements, in which whatever they define has a new name.
#[derive(Default)]
pub(super) struct Renaming {
    pub values: FxHashMap<Value, Operand>,
    pub vars: FxHashMap<Var, Var>,
    pub memories: FxHashMap<Memory, Memory>,
    pub labels: FxHashMap<Label, Label>,
    /// The `U64` id of the work-item that the copy runs, if copying binds it.
    pub ids: Vec<Operand>,
}

impl Renaming {
    pub fn operand(&self, operand: Operand) -> Operand {
        operand.as_value().and_then(|value| self.values.get(&value).copied()).unwrap_or(operand)
    }

    pub fn block(&mut self, kernel: &mut Kernel, block: &[Statement]) -> Block {
        block.iter().map(|statement| self.statement(kernel, statement)).collect()
    }

    pub fn statement(&mut self, kernel: &mut Kernel, statement: &Statement) -> Statement {
        let mut copy = statement.clone();
        walk_mut(std::slice::from_mut(&mut copy), &mut |inner| self.rename(kernel, &mut inner.kind));
        copy
    }

    /// Renames what one statement mentions, but not what is nested in it.
    pub fn rename(&mut self, kernel: &mut Kernel, stmt: &mut Stmt) {
        stmt.each_operand_mut(|operand| *operand = self.operand(*operand));
        if let Some(Address { memory, .. }) = address_mut(stmt) {
            *memory = self.memories.get(memory).copied().unwrap_or(*memory);
        }
        match stmt {
            Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) => *var = self.vars.get(var).copied().unwrap_or(*var),
            Stmt::Let(_, expr) => {
                if let Expr::Grid(GridQuery::GlobalId, axis) = *expr
                    && let Some(&id) = self.ids.get(usize::from(axis))
                {
                    *expr = Expr::Copy(id);
                }
            }
            Stmt::Check(_, _, words) => drop(words.splice(..0, self.ids.iter().copied())),
            Stmt::Break(label) | Stmt::Continue(label) => *label = self.labels.get(label).copied().unwrap_or(*label),
            Stmt::Loop(label, _) | Stmt::Scope(label, _) | Stmt::For(ForLoop { label, .. }) => {
                let fresh = kernel.labels.add(kernel.labels[*label].clone());
                self.labels.insert(std::mem::replace(label, fresh), fresh);
            }
            _ => {}
        }
        if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = stmt {
            let fresh = kernel.values.add(kernel.values[*value].clone());
            self.values.insert(std::mem::replace(value, fresh), fresh.into());
        }
    }
}

pub(super) fn address_mut(stmt: &mut Stmt) -> Option<&mut Address> {
    match stmt {
        Stmt::Let(_, Expr::Load(address) | Expr::Atomic(_, address, ..)) | Stmt::Store(address, _) => Some(address),
        _ => None,
    }
}

/// How many statements at any depth pass `test`.
pub(super) fn count(block: &[Statement], test: impl Fn(&Stmt) -> bool) -> usize {
    let mut total = 0;
    walk(block, &mut |statement| total += usize::from(test(&statement.kind)));
    total
}

pub(super) fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Loop(..) | Stmt::For(_))
}

/// Whether other work-items may be waiting for a statement, or it for them.
pub(super) fn synchronises(stmt: &Stmt) -> bool {
    stmt.is_collective() || matches!(stmt, Stmt::Let(_, Expr::Atomic(..)))
}

/// Whether a block may jump out of itself.
pub(super) fn escapes(block: &[Statement]) -> bool {
    let (mut inside, mut escapes) = (Vec::new(), false);
    walk(block, &mut |statement| match &statement.kind {
        Stmt::Break(target) | Stmt::Continue(target) => escapes |= !inside.contains(target),
        Stmt::Return => escapes = true,
        other => inside.extend(other.label()),
    });
    escapes
}

/// Whether what follows a block is certain to run once it starts. Only then may a load move above it.
pub(super) fn always_finishes(block: &[Statement]) -> bool {
    !escapes(block) && !contains(block, &mut |stmt| matches!(stmt, Stmt::Check(..) | Stmt::Loop(..)))
}

pub(super) fn is_global(kernel: &Kernel, memory: Memory) -> bool {
    matches!(kernel.memories[memory].space, Space::Global { .. })
}

/// Whether an expression gives the same result wherever its operands are the same.
pub(super) fn is_pure(kernel: &Kernel, expr: &Expr) -> bool {
    match expr {
        Expr::Load(address) => kernel.memories[address.memory].is_read_only(),
        Expr::Get(_) => false,
        other => !other.has_effect(),
    }
}
