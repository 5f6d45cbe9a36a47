//! Adds statements to the current block.

use super::model::{Number, Value};
use super::value::truth;
use super::{Flow, Lowering, Stop};
use crate::ir::{self, BinaryOp, Block, CompareOp, Expr, Message, Operand, Scalar, SiteInfo, SiteKind, Stmt, Type};

impl Lowering<'_> {
    pub(super) fn push(&mut self, kind: Stmt) {
        self.block.push(self.kernel.statement(kind, self.at));
    }

    /// Emits a statement that control does not pass.
    pub(super) fn jump<T>(&mut self, kind: Stmt) -> Flow<T> {
        self.push(kind);
        Err(Stop::Diverged)
    }

    /// The result of an expression, folded where that is obvious.
    pub(super) fn emit(&mut self, expr: Expr, ty: impl Into<Type>) -> Operand {
        let ty = ty.into();
        ir::fold::simplify(&expr, ty).unwrap_or_else(|| {
            let value = self.kernel.temporary(ty);
            self.push(Stmt::Let(value, expr));
            value.into()
        })
    }

    /// Wrapping arithmetic at the type of `a`.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        self.emit(Expr::Binary(op, a, b), self.kernel.type_of(a))
    }

    pub(super) fn test(&mut self, op: CompareOp, a: Operand, b: Operand) -> Operand {
        self.emit(Expr::Compare(op, a, b), Scalar::Bool)
    }

    pub(super) fn not(&mut self, a: Operand) -> Operand {
        self.emit(Expr::Not(a), self.kernel.type_of(a))
    }

    pub(super) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        if b == truth(false) {
            self.arithmetic(BinaryOp::And, condition, a)
        } else if a == truth(true) {
            self.arithmetic(BinaryOp::Or, condition, b)
        } else {
            self.emit(Expr::Select(condition, a, b), self.kernel.type_of(a))
        }
    }

    pub(super) fn convert(&mut self, operand: Operand, scalar: Scalar) -> Operand {
        let from = self.kernel.type_of(operand);
        if from.scalar == scalar { operand } else { self.emit(Expr::Cast(operand), Type { scalar, ..from }) }
    }

    /// Panics with `message` unless `holds`.
    pub(super) fn check(&mut self, holds: Operand, kind: SiteKind, message: Message, words: Vec<Operand>) -> Flow<()> {
        if holds == truth(true) {
            return Ok(());
        }
        let site = self.kernel.sites.add(SiteInfo { at: self.at, kind, message });
        self.push(Stmt::Check(holds, site, words));
        if holds == truth(false) { Err(Stop::Diverged) } else { Ok(()) }
    }

    /// Panics with a fixed text unless `holds`.
    pub(super) fn require(&mut self, holds: Operand, kind: SiteKind, text: &'static str) -> Flow<()> {
        self.check(holds, kind, Message::new(|_| text.to_owned()), Vec::new())
    }

    /// Ends a path that no run of a correct program takes.
    pub(super) fn unreachable<T>(&mut self) -> Flow<T> {
        self.require(truth(false), SiteKind::Assertion, "internal error: entered unreachable code")?;
        Err(Stop::Diverged)
    }

    /// Lowers into `block` and not the current one. The result is `None` if control does not reach its end.
    pub(super) fn within<T>(&mut self, block: &mut Block, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        std::mem::swap(&mut self.block, block);
        let result = lower(self);
        std::mem::swap(&mut self.block, block);
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Diverged) => Ok(None),
            Err(refusal) => Err(refusal),
        }
    }

    /// Gives the user's name to each number in `value` that has none.
    pub(super) fn name(&mut self, value: &Value, name: &str) {
        if let Value::Number(Number { operand: Operand::Value(number), .. }) = value {
            self.kernel.values[*number].name.get_or_insert_with(|| name.to_owned());
            return;
        }
        let Ok(_) = value.map_parts::<std::convert::Infallible>(|field, part| {
            self.name(part, &format!("{name}_{field}"));
            Ok(part.clone())
        });
    }
}
