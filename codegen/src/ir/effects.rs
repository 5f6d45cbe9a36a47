//! The one table of what expressions and statements may do. Every pass asks it whether code may move, be repeated or go.

use std::collections::BTreeSet;

use super::*;

/// What evaluating an expression involves, besides its operands and the numbers of the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, whatever its operands are. Float division is here, since no divisor makes it undefined.
    None,
    /// It is undefined for some operands, so it stays below the checks and inside the branches that exclude them.
    Partial,
    /// It reads a variable.
    ReadsVariable,
    /// It reads a memory that the launch may write, and is undefined outside it.
    ReadsMemory,
    /// Other work-items can tell that it ran.
    Synchronises,
}

impl Kernel {
    /// The effect of an expression.
    pub fn effect(&self, expr: &Expr) -> Effect {
        match *expr {
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => {
                let is_safe = |divisor: Const| !matches!(divisor.as_int(), -1 | 0);
                let total = self.type_of(divisor).scalar.is_float() || divisor.as_const().is_some_and(is_safe);
                if total { Effect::None } else { Effect::Partial }
            }
            Expr::Load(address) if !self.memories[address.memory].is_read_only() => Effect::ReadsMemory,
            Expr::Load(_) | Expr::ReadImage(..) => Effect::Partial,
            Expr::Get(_) => Effect::ReadsVariable,
            _ if expr.has_effect() => Effect::Synchronises,
            _ => Effect::None,
        }
    }

    /// Whether an expression gives the same result wherever its operands are the same.
    pub fn is_pure(&self, expr: &Expr) -> bool {
        matches!(self.effect(expr), Effect::None | Effect::Partial)
    }

    /// Whether an expression is pure, and may also run where it did not before.
    pub fn is_total(&self, expr: &Expr) -> bool {
        self.effect(expr) == Effect::None
    }

    /// Whether an expression may run where it did not before, though a write to a variable may change its result.
    pub fn can_speculate(&self, expr: &Expr) -> bool {
        matches!(self.effect(expr), Effect::None | Effect::ReadsVariable)
    }
}

impl Expr {
    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Atomic(..) | Self::Group(..))
    }
}

impl Stmt {
    /// Whether it is a `Break`, `Continue`, `Return` or plain panic.
    pub fn is_jump(&self) -> bool {
        match self {
            Self::Check(holds, ..) => *holds == Const::bool(false).into(),
            _ => matches!(self, Self::Break(_) | Self::Continue(_) | Self::Return),
        }
    }

    /// Whether the whole group must reach it together.
    pub fn is_collective(&self) -> bool {
        matches!(self, Self::Barrier | Self::Clear(_) | Self::Let(_, Expr::Group(..)))
    }

    /// Whether other work-items may be waiting for it, or it for them. No access to shared memory moves past one.
    pub fn synchronises(&self) -> bool {
        self.is_collective() || matches!(self, Self::Let(_, Expr::Atomic(..)))
    }
}

impl Statement {
    /// Whether it, or a statement inside it, is [collective](Stmt::is_collective).
    pub fn waits(&self) -> bool {
        waits(std::slice::from_ref(self))
    }
}

/// Whether a statement at any depth is [collective](Stmt::is_collective).
pub fn waits(block: &[Statement]) -> bool {
    contains(block, &mut Stmt::is_collective)
}

/// Whether the block's last statement is a jump.
pub fn ends_in_jump(block: &[Statement]) -> bool {
    block.last().is_some_and(|last| last.kind.is_jump())
}

/// Whether a block never runs past its end: it ends in a jump, or in a branch whose arms both do.
pub fn always_leaves(block: &[Statement]) -> bool {
    match block.last().map(|statement| &statement.kind) {
        Some(Stmt::If(_, then, otherwise)) => always_leaves(then) && always_leaves(otherwise),
        last => last.is_some_and(Stmt::is_jump),
    }
}

/// Whether a block may jump out of itself. A panic is not such a jump.
pub fn may_leave(block: &[Statement]) -> bool {
    may_leave_by(block, &|_| true)
}

/// Whether a block may jump out of itself by a jump that passes `test`.
pub fn may_leave_by(block: &[Statement], test: &dyn Fn(&Stmt) -> bool) -> bool {
    let mut inside = Vec::new();
    contains(block, &mut |stmt| {
        inside.extend(stmt.label());
        match stmt {
            Stmt::Break(target) | Stmt::Continue(target) => !inside.contains(target) && test(stmt),
            _ => matches!(stmt, Stmt::Return) && test(stmt),
        }
    })
}

/// Whether what follows a block is certain to run once it starts. Only then may a load move above it.
pub fn always_finishes(block: &[Statement]) -> bool {
    !may_leave(block) && !contains(block, &mut |stmt| matches!(stmt, Stmt::Check(..) | Stmt::Loop(..)))
}

/// The variables that a block sets, at any depth.
pub fn assigned_vars(block: &[Statement]) -> BTreeSet<Var> {
    let mut vars = BTreeSet::new();
    walk(block, &mut |statement| {
        if let Stmt::Set(var, _) = statement.kind {
            vars.insert(var);
        }
    });
    vars
}
