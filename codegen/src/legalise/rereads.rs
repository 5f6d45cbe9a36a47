//! Where a variable still holds an unnamed value, reads the variable instead, so that the value needs no name in C.
//!
//! ```text
//! let t = x + 1  x = t   →   x = x + 1
//! if t > 4 { .. }            if x > 4 { .. }
//! ```

use crate::ir::*;
use crate::sort::sort;

pub fn prefer_variables(kernel: &mut Kernel) {
    let (holders, held) = (vec![None; kernel.values.len()], vec![Vec::new(); kernel.vars.len()]);
    kernel.rewrite_with(&mut Rereads { holders, held, log: Vec::new() });
}

struct Rereads {
    /// The variable that last took each value.
    holders: Vec<Option<Var>>,
    /// The values that each variable equals now.
    held: Vec<Vec<Value>>,
    /// What each change replaced, and whether it was a write.
    log: Vec<(Var, Vec<Value>, bool)>,
}

impl Rereads {
    fn holder(&self, value: Value) -> Option<Var> {
        self.holders[value.index()].filter(|var| self.held[var.index()].contains(&value))
    }

    fn note(&mut self, kernel: &Kernel, var: Var, operand: Option<Operand>, written: bool) {
        let wanted = |value: &Value| kernel.values[*value].name.is_none() && self.holder(*value).is_none();
        let value = operand.and_then(Operand::as_value).filter(wanted);
        // Only the latest few matter, and keeping all would be quadratic.
        let kept = self.held[var.index()].iter().rev().take(if written { 0 } else { 4 }).rev();
        let now = kept.copied().chain(value).collect();
        self.log.push((var, std::mem::replace(&mut self.held[var.index()], now), written));
        value.inspect(|value| self.holders[value.index()] = Some(var));
    }
}

impl Rewriter for Rereads {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        let kind = &mut statement.kind;
        if let Stmt::Loop(_, body) | Stmt::For(ForLoop { body, .. }) = kind {
            assigned_vars(body).into_iter().for_each(|var| self.note(out.kernel, var, None, true));
        }
        let original = if let Stmt::Set(_, operand) = *kind { Some(operand) } else { None };
        kind.each_operand_mut(|operand| {
            if let Some(var) = operand.as_value().and_then(|value| self.holder(value)) {
                *operand = out.get(var);
            }
        });
        match *kind {
            Stmt::Let(value, Expr::Get(var)) => self.note(out.kernel, var, Some(value.into()), false),
            Stmt::Set(var, _) => self.note(out.kernel, var, original, true),
            _ => {}
        }
        let (branches, mut written) = (matches!(kind, Stmt::If(..)), Vec::new());
        for inner in kind.blocks_mut() {
            let mark = self.log.len();
            *inner = out.rewritten(self, std::mem::take(inner));
            let leaves = branches && inner.last().is_some_and(|last| matches!(last.kind, Stmt::Return));
            for (var, before, was_written) in self.log.drain(mark..).rev() {
                self.held[var.index()] = before;
                written.extend((was_written && !leaves).then_some(var));
            }
        }
        sort(&mut written);
        written.dedup();
        written.into_iter().for_each(|var| self.note(out.kernel, var, None, true));
        out.keep(statement);
    }
}
