//! `if`, `match`, `let … else`, `?` and jumps.

use super::model::{Jumps, Kind, NextTurn, Place, Value};
use super::value::tag;
use super::{Flow, Lowering};
use crate::ir::{CompareOp, Operand, Stmt};
use crate::syntax::{Arm, Expr, ExprKind, LabelId, OperandsFact, Pat};

/// Whether a condition binds names.
fn has_let(condition: &Expr) -> bool {
    match condition.2 {
        ExprKind::Let(..) => true,
        ExprKind::And(left, right) => has_let(left) || has_let(right),
        _ => false,
    }
}

impl Arm {
    /// The patterns to try in turn. A guard runs for each alternative that matches, with that one's bindings.
    fn attempts(&self) -> &[Pat] {
        match self {
            Self(Pat::Either(alternatives), Some(_), _) => alternatives,
            Self(pattern, ..) => std::slice::from_ref(pattern),
        }
    }
}

/// What a condition binds once it holds.
type Bindings = Option<(&'static Pat, Place)>;

impl Lowering<'_> {
    fn condition(&mut self, condition: &'static Expr) -> Flow<(Operand, Bindings)> {
        if let ExprKind::Let(pattern, value) = condition.2 {
            let place = self.scrutinee(value, pattern)?;
            return Ok((self.matches(pattern, &place)?, Some((pattern, place))));
        }
        let value = self.eval(condition)?;
        Ok((self.operand(value)?, None))
    }

    fn bind_all(&mut self, bindings: Bindings) -> Flow<()> {
        bindings.map_or(Ok(()), |(pattern, place)| self.declare(pattern, &place))
    }

    /// Goes on where the condition holds, with its names bound. `otherwise` must jump away.
    pub(super) fn assume(
        &mut self,
        condition: &'static Expr,
        otherwise: &mut dyn FnMut(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        if let (ExprKind::And(left, right), true) = (&condition.2, has_let(condition)) {
            self.assume(left, otherwise)?;
            return self.assume(right, otherwise);
        }
        let (holds, bindings) = self.condition(condition)?;
        self.at_expr(condition, |this| this.branch(holds, |_| Ok(Value::unit()), otherwise))?;
        self.bind_all(bindings)
    }

    /// An `if` and each `else if` after it.
    pub(super) fn if_chain(&mut self, first: &'static Expr) -> Flow<Value> {
        self.choose(|this, cases| {
            let mut next = Some(first);
            while let Some(Expr(_, _, ExprKind::If(condition, then, otherwise))) = next {
                if matches!(condition.2, ExprKind::And(..)) && has_let(condition) {
                    return this.let_chain(condition, then, *otherwise);
                }
                let (holds, bindings) = this.condition(condition)?;
                let arm = |this: &mut Self| this.bind_all(bindings).and_then(|()| this.eval(then));
                if let Some(value) = this.at_expr(condition, |this| this.case(cases, holds, arm))? {
                    return Ok(value);
                }
                next = *otherwise;
            }
            this.eval_or_unit(next)
        })
    }

    fn let_chain(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
    ) -> Flow<Value> {
        self.scope(None, |this, done| {
            this.scope(None, |this, failed| {
                this.assume(condition, &mut |this| this.leave(failed, &Value::unit()))?;
                let value = this.eval(then)?;
                this.leave(done, &value)
            })?;
            this.eval_or_unit(otherwise)
        })
    }

    pub(super) fn match_arms(&mut self, scrutinee: &'static Expr, arms: &'static [Arm]) -> Flow<Value> {
        let mutable = arms.iter().any(|Arm(pattern, ..)| pattern.borrows_mutably());
        let place = self.place(scrutinee, mutable)?;
        if arms.iter().any(|Arm(_, guard, _)| guard.as_ref().is_some_and(has_let)) {
            return self.arms_with_let(&place, arms);
        }
        self.choose(|this, cases| {
            for (number, whole @ Arm(_, guard, body)) in arms.iter().enumerate() {
                for pattern in whole.attempts() {
                    let arm = |this: &mut Self| this.declare(pattern, &place).and_then(|()| this.eval(body));
                    if guard.is_none() && number + 1 == arms.len() {
                        return arm(this);
                    }
                    let mut holds = this.matches(pattern, &place)?;
                    if let Some(guard) = guard {
                        holds = this.and_then(holds, |this| {
                            this.declare(pattern, &place)?;
                            this.condition(guard).map(|(holds, _)| holds)
                        })?;
                    }
                    if let Some(value) = this.case(cases, holds, arm)? {
                        return Ok(value);
                    }
                }
            }
            this.unreachable()
        })
    }

    /// The names that a guard binds must stay in scope, so each arm is a block that a failed test leaves.
    fn arms_with_let(&mut self, place: &Place, arms: &'static [Arm]) -> Flow<Value> {
        self.scope(None, |this, done| {
            for whole @ Arm(_, guard, body) in arms {
                for pattern in whole.attempts() {
                    this.scope(None, |this, failed| {
                        let mut fail = |this: &mut Self| this.leave(failed, &Value::unit());
                        let holds = this.matches(pattern, place)?;
                        this.branch(holds, |_| Ok(Value::unit()), fail)?;
                        this.declare(pattern, place)?;
                        guard.iter().try_for_each(|guard| this.assume(guard, &mut fail))?;
                        let value = this.eval(body)?;
                        this.leave(done, &value)
                    })?;
                }
            }
            this.unreachable()
        })
    }

    /// The statement `let`.
    pub(super) fn let_statement(
        &mut self,
        pattern: &'static Pat,
        value: Option<&'static Expr>,
        otherwise: Option<&'static Expr>,
    ) -> Flow<()> {
        let Some(value) = value else { return self.declare_unset(pattern) };
        let place = self.scrutinee(value, pattern)?;
        if let Some(otherwise) = otherwise {
            let holds = self.matches(pattern, &place)?;
            self.branch(holds, |_| Ok(Value::unit()), |this| this.eval(otherwise))?;
        }
        self.declare(pattern, &place)
    }

    fn scrutinee(&mut self, value: &'static Expr, pattern: &Pat) -> Flow<Place> {
        self.place(value, pattern.borrows_mutably())
    }

    /// `value?`
    pub(super) fn propagate(&mut self, value: Value, errors: OperandsFact) -> Flow<Value> {
        let place = Place::of(value);
        let Kind::Adt(ty) = self.kind(&place) else { return self.refuse("`?` works on `Option` and `Result`") };
        let (good, bad) = if ty.definition.name == "Option" { (1, 0) } else { (0, 1) };
        let held = self.tag_at(&place)?;
        let is_good = self.is_variant(&place, held, good);
        let fail = |this: &mut Self| {
            let mut fields = Vec::new();
            if let Some(error) = this.field(&place, bad, 0)? {
                let error = this.read(&error, true)?;
                fields.push(match this.operand_types(errors)? {
                    Some(types) => this.convert_into(error, types.right, types.left)?,
                    None => error,
                });
            }
            this.return_value(&Value::library(ty.definition, bad, fields))
        };
        self.branch(is_good, |this| this.part(&place, good, 0).and_then(|part| this.read(&part, true)), fail)
    }

    /// Whether `held`, the tag there, is that of `variant`.
    pub(super) fn is_variant(&mut self, place: &Place, held: Operand, variant: usize) -> Operand {
        if self.may_hold(place, variant) {
            self.test(CompareOp::Eq, held, tag(variant))
        } else {
            super::value::truth(false)
        }
    }

    pub(super) fn labelled(&mut self, label: LabelId, body: &'static Expr) -> Flow<Value> {
        self.scope(None, |this, exit| {
            this.frame.set_jumps(label, Jumps { exit: exit.clone(), next: None });
            this.eval(body)
        })
    }

    pub(super) fn break_to(&mut self, label: LabelId, value: &Value) -> Flow<Value> {
        match self.frame.jumps(label) {
            Some(jumps) => self.leave(&jumps.exit, value),
            None => self.unreachable(),
        }
    }

    pub(super) fn continue_to(&mut self, label: LabelId) -> Flow<Value> {
        match self.frame.jumps(label).and_then(|jumps| jumps.next) {
            Some(NextTurn::Continue(label)) => self.jump(Stmt::Continue(label)),
            Some(NextTurn::Leave(turn)) => self.leave(&turn, &Value::unit()),
            None => self.unreachable(),
        }
    }

    pub(super) fn return_value(&mut self, value: &Value) -> Flow<Value> {
        let exit = self.frame.exit.clone();
        self.leave(&exit, value)
    }
}
