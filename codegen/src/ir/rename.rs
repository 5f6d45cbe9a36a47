//! Copies of statements, in which whatever they define has a new name.

use rustc_hash::FxHashMap;

use super::*;

/// Gives statements new ids, values and labels, and remembers them for the statements that follow.
///
/// What is put in its maps beforehand is substituted, such as a constant for the counter of an unrolled loop.
#[derive(Default)]
pub struct Renamer {
    /// What stands for each value.
    pub values: FxHashMap<Value, Operand>,
    /// What stands for each variable. Any other stays as it is.
    pub vars: FxHashMap<Var, Var>,
    /// What stands for each memory. Any other stays as it is.
    pub memories: FxHashMap<Memory, Memory>,
    /// What stands for each label.
    pub labels: FxHashMap<Label, Label>,
    /// The `U64` id along each axis of the work-item that the copy runs, if copying also binds it.
    pub work_item: Vec<Operand>,
}

impl Renamer {
    /// What stands for an operand.
    pub fn operand(&self, operand: Operand) -> Operand {
        operand.as_value().and_then(|value| self.values.get(&value).copied()).unwrap_or(operand)
    }

    /// A copy of a block.
    pub fn block(&mut self, kernel: &mut Kernel, block: &[Statement]) -> Block {
        block.iter().map(|statement| self.statement(kernel, statement)).collect()
    }

    /// A copy of a statement and all that is inside it.
    pub fn statement(&mut self, kernel: &mut Kernel, statement: &Statement) -> Statement {
        let mut copy = statement.clone();
        walk_mut(std::slice::from_mut(&mut copy), &mut |inner| self.rename(kernel, inner));
        copy
    }

    /// Renames what one statement mentions, but not what is nested in it.
    pub fn rename(&mut self, kernel: &mut Kernel, Statement { id, kind: stmt, .. }: &mut Statement) {
        *id = kernel.statements.add(());
        stmt.each_operand_mut(|operand| *operand = self.operand(*operand));
        if let Some(Address { memory, .. }) = stmt.address_mut() {
            *memory = self.memories.get(memory).copied().unwrap_or(*memory);
        }
        match stmt {
            Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) => *var = self.vars.get(var).copied().unwrap_or(*var),
            Stmt::Let(_, expr) => {
                if let Expr::Grid(GridQuery::GlobalId, axis) = *expr
                    && let Some(&id) = self.work_item.get(usize::from(axis))
                {
                    *expr = Expr::Copy(id);
                }
            }
            Stmt::Check(_, _, words) => drop(words.splice(..0, self.work_item.iter().copied())),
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
