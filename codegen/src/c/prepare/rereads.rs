//! Where a variable still holds an unnamed value, reads the variable instead, so that the value needs no name in C:
//! `t = x + 1; x = t; if (t > 4)` becomes `x = x + 1; if (x > 4)`.

use crate::ir::*;
use crate::sort::sort;

pub fn prefer_variables(kernel: &mut Kernel) {
    let body = std::mem::take(&mut kernel.body);
    let (holders, held) = (vec![None; kernel.values.len()], vec![Vec::new(); kernel.vars.len()]);
    kernel.body = Rereads { kernel, holders, held, log: Vec::new() }.block(body);
}

struct Rereads<'a> {
    kernel: &'a mut Kernel,
    /// The variable that last took each value.
    holders: Vec<Option<Var>>,
    /// The values that each variable equals now.
    held: Vec<Vec<Value>>,
    /// What each change replaced, and whether it was a write.
    log: Vec<(Var, Vec<Value>, bool)>,
}

impl Rereads<'_> {
    fn holder(&self, value: Value) -> Option<Var> {
        self.holders[value.index()].filter(|var| self.held[var.index()].contains(&value))
    }

    fn note(&mut self, var: Var, operand: Option<Operand>, written: bool) {
        let wanted = |value: &Value| self.kernel.values[*value].name.is_none() && self.holder(*value).is_none();
        let value = operand.and_then(Operand::as_value).filter(wanted);
        // Only the latest few matter, and keeping all would be quadratic.
        let kept = self.held[var.index()].iter().rev().take(if written { 0 } else { 4 }).rev();
        let now = kept.copied().chain(value).collect();
        self.log.push((var, std::mem::replace(&mut self.held[var.index()], now), written));
        value.inspect(|value| self.holders[value.index()] = Some(var));
    }

    fn block(&mut self, old: Block) -> Block {
        let mut new = Block::with_capacity(old.len());
        for Statement { mut kind, at } in old {
            let mut written = Vec::new();
            if matches!(kind, Stmt::Loop(..) | Stmt::For(_)) {
                for body in kind.blocks() {
                    walk(body, &mut |inner| {
                        written.extend(if let Stmt::Set(var, _) = inner.kind { Some(var) } else { None })
                    });
                }
                written.drain(..).for_each(|var| self.note(var, None, true));
            }
            let original = if let Stmt::Set(_, operand) = kind { Some(operand) } else { None };
            kind.each_operand_mut(|operand| {
                if let Some(var) = operand.as_value().and_then(|value| self.holder(value)) {
                    *operand = Builder { kernel: self.kernel, block: &mut new, at }.get(var);
                }
            });
            match kind {
                Stmt::Let(value, Expr::Get(var)) => self.note(var, Some(value.into()), false),
                Stmt::Set(var, _) => self.note(var, original, true),
                _ => {}
            }
            let branches = matches!(kind, Stmt::If(..));
            for inner in kind.blocks_mut() {
                let mark = self.log.len();
                *inner = self.block(std::mem::take(inner));
                let leaves = branches && inner.last().is_some_and(|last| matches!(last.kind, Stmt::Return));
                for (var, before, was_written) in self.log.drain(mark..).rev() {
                    self.held[var.index()] = before;
                    written.extend((was_written && !leaves).then_some(var));
                }
            }
            sort(&mut written);
            written.dedup();
            written.into_iter().for_each(|var| self.note(var, None, true));
            new.push(Statement { kind, at });
        }
        new
    }
}
