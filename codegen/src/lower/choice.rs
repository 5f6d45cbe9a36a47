//! Branches, and the values that come out of them.

use std::rc::Rc;

use super::model::{Exit, Value};
use super::value::truth;
use super::{Flow, Lowering, Stop};
use crate::ir::{BinaryOp, Block, Expr, Label, LabelInfo, Location, Operand, Statement, Stmt};

/// The most operations that are computed needlessly to turn a branch into a selection.
const SPECULATION_LIMIT: usize = 4;

/// One arm of an `if`/`else if` chain.
pub(super) struct Case {
    /// What computes the condition.
    before: Block,
    condition: Operand,
    body: Block,
    value: Option<Value>,
    at: Location,
}

/// Whether running these statements needlessly could not matter.
fn is_harmless(block: &[Statement]) -> bool {
    block.iter().all(|statement| match &statement.kind {
        Stmt::Let(_, Expr::Load(_) | Expr::ReadImage(..) | Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..)) => false,
        Stmt::Let(_, Expr::Call(intrinsic, _)) => intrinsic.is_exact(),
        Stmt::Let(_, expr) => !expr.has_effect(),
        _ => false,
    })
}

impl Lowering<'_> {
    /// Adds an arm to a [`Self::choose`]. If the condition always holds, gives the arm's value, which ends the chain.
    pub(super) fn case(
        &mut self,
        cases: &mut Vec<Case>,
        condition: Operand,
        lower: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Option<Value>> {
        if let Operand::Const(constant) = condition {
            return if constant.bits == 0 { Ok(None) } else { lower(self).map(Some) };
        }
        let mut body = Block::new();
        let value = self.within(&mut body, lower)?;
        cases.push(Case { before: std::mem::take(&mut self.block), condition, body, value, at: self.at });
        Ok(None)
    }

    /// A chain of cases. What `chain` lowers after its last case is the final `else`.
    pub(super) fn choose(&mut self, chain: impl FnOnce(&mut Self, &mut Vec<Case>) -> Flow<Value>) -> Flow<Value> {
        let (mut cases, mut last) = (Vec::new(), Block::new());
        let last_value = self.within(&mut last, |this| chain(this, &mut cases))?;
        self.join(cases, last, last_value)
    }

    pub(super) fn branch(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.choose(|this, cases| match this.case(cases, condition, then)? {
            Some(value) => Ok(value),
            None => otherwise(this),
        })
    }

    /// `first && second`, where `second` is lowered only if it is needed.
    pub(super) fn and_then(
        &mut self,
        first: Operand,
        second: impl FnOnce(&mut Self) -> Flow<Operand>,
    ) -> Flow<Operand> {
        let both = self.branch(first, |this| second(this).map(Value::bool), |_| Ok(Value::bool(truth(false))))?;
        self.operand(both)
    }

    /// `first || second`, where `second` is lowered only if it is needed.
    pub(super) fn or_else(&mut self, first: Operand, second: impl FnOnce(&mut Self) -> Flow<Operand>) -> Flow<Operand> {
        let either = self.branch(first, |_| Ok(Value::bool(truth(true))), |this| second(this).map(Value::bool))?;
        self.operand(either)
    }

    fn join(&mut self, mut cases: Vec<Case>, mut rest: Block, mut last_value: Option<Value>) -> Flow<Value> {
        let mut values: Vec<_> =
            cases.iter_mut().map(|case| &mut case.value).chain([&mut last_value]).flatten().collect();
        let firm = values.iter().find_map(|value| {
            if let Value::Number(n) = value
                && !n.loose
            {
                Some(n.primitive)
            } else {
                None
            }
        });
        for value in &mut values {
            if let (Value::Number(number), Some(primitive)) = (&mut **value, firm) {
                *number = number.settled(primitive);
            }
        }
        let live = values.len();
        let only = values.pop().cloned();

        if let ([case], Some(Value::Number(otherwise))) = (&mut cases[..], &last_value)
            && let Some(Value::Number(then)) = case.value
            && case.body.len() + rest.len() <= SPECULATION_LIMIT
            && is_harmless(&case.body)
            && is_harmless(&rest)
        {
            [&mut case.before, &mut case.body, &mut rest].into_iter().for_each(|block| self.block.append(block));
            return Ok(then.with(self.select(case.condition, then.operand, otherwise.operand)).into());
        }

        let result = (live > 1).then(|| self.new_cell(None));
        if let Some(result) = &result {
            let arms = cases.iter_mut().map(|case| (&mut case.body, &case.value)).chain([(&mut rest, &last_value)]);
            for (block, value) in arms {
                if let Some(value) = value {
                    self.within(block, |this| this.assign(result, value))?;
                }
            }
        }
        let mut rest_continues = last_value.is_some();
        for Case { mut before, condition, body, value, at } in cases.into_iter().rev() {
            let outer = std::mem::replace(&mut self.at, at);
            // An arm that never ends becomes a guard, so that the other's values stay in scope.
            self.within(&mut before, |this| {
                match (value.is_some(), rest_continues) {
                    (true, true) => this.push(Stmt::If(condition, body, rest)),
                    (true, false) => this.guard(condition, false, rest, body),
                    (false, _) => this.guard(condition, true, body, rest),
                }
                Ok(())
            })?;
            self.at = outer;
            (rest, rest_continues) = (before, rest_continues || value.is_some());
        }
        self.block.append(&mut rest);
        match result {
            Some(result) => self.take(&result),
            None => only.ok_or(Stop::Diverged),
        }
    }

    /// Runs `leave` if the condition is `when`, and then `rest`. A bare panic becomes a check.
    fn guard(&mut self, condition: Operand, when: bool, mut leave: Block, mut rest: Block) {
        match leave.split_last_mut() {
            Some((Statement { kind: Stmt::Check(holds, ..), .. }, words)) if is_harmless(words) => {
                *holds = if when { self.not(condition) } else { condition };
                self.block.append(&mut leave);
            }
            _ => {
                let leaves = if when { condition } else { self.not(condition) };
                self.push(Stmt::If(leaves, leave, Block::new()));
            }
        }
        self.block.append(&mut rest);
    }

    pub(super) fn new_exit(&mut self, name: Option<&str>) -> (Label, Rc<Exit>) {
        let label = self.kernel.labels.add(LabelInfo { name: name.map(str::to_owned) });
        let result = self.new_cell(name.map(str::to_owned));
        (label, Rc::new(Exit { label: Some(label), result, taken: false.into() }))
    }

    /// A block that can be left early. If nothing does, there is no trace of it.
    pub(super) fn scope(
        &mut self,
        name: Option<&str>,
        lower: impl FnOnce(&mut Self, &Rc<Exit>) -> Flow<Value>,
    ) -> Flow<Value> {
        let (label, exit) = self.new_exit(name);
        let mut body = Block::new();
        let tail = self.within(&mut body, |this| lower(this, &exit))?;
        if !exit.taken.get() {
            self.block.append(&mut body);
            return tail.ok_or(Stop::Diverged);
        }
        if let Some(tail) = tail {
            self.within(&mut body, |this| this.assign(&exit.result, &tail))?;
        }
        self.push(Stmt::Scope(label, body));
        self.take(&exit.result)
    }

    pub(super) fn leave<T>(&mut self, exit: &Exit, value: &Value) -> Flow<T> {
        self.assign(&exit.result, value)?;
        exit.taken.set(true);
        self.jump(exit.label.map_or(Stmt::Return, Stmt::Break))
    }
}
