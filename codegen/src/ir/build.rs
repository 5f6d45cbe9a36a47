//! Appends statements to a block, for passes that write new code.

use super::*;

/// A block that is being written, all at one position.
pub struct Builder<'a> {
    /// The kernel that new values belong to.
    pub kernel: &'a mut Kernel,
    /// The statements so far.
    pub block: &'a mut Block,
    /// The position of new statements.
    pub at: Location,
}

impl Builder<'_> {
    /// Appends a statement.
    pub fn push(&mut self, kind: Stmt) {
        self.block.push(Statement { kind, at: self.at });
    }

    /// An operand that holds `expr`, which is folded if it can be.
    pub fn value(&mut self, ty: impl Into<Type>, expr: Expr) -> Operand {
        let ty = ty.into();
        fold::simplify(&expr, ty).unwrap_or_else(|| {
            let value = self.kernel.temporary(ty);
            self.push(Stmt::Let(value, expr));
            value.into()
        })
    }

    /// `a op b`.
    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        self.value(self.kernel.type_of(a), Expr::Binary(op, a, b))
    }

    /// `a op number`, for an integer `a`.
    pub fn with_number(&mut self, op: BinaryOp, a: Operand, number: i128) -> Operand {
        self.binary(op, a, Const::int(self.kernel.type_of(a).scalar, number).into())
    }

    /// `a as to`.
    pub fn cast(&mut self, a: Operand, to: Scalar) -> Operand {
        if self.kernel.type_of(a) == to.into() { a } else { self.value(to, Expr::Cast(a)) }
    }

    /// What `var` holds now.
    pub fn get(&mut self, var: Var) -> Operand {
        self.value(self.kernel.vars[var].ty, Expr::Get(var))
    }

    /// Appends an `If` without an `else`.
    pub fn when(&mut self, condition: Operand, then: impl IntoIterator<Item = Stmt>) {
        let then = then.into_iter().map(|kind| Statement { kind, at: self.at }).collect();
        self.push(Stmt::If(condition, then, Block::new()));
    }
}

impl Kernel {
    /// A new variable.
    pub fn variable(&mut self, ty: impl Into<Type>, name: &str) -> Var {
        self.vars.add(VarInfo { ty: ty.into(), name: Some(name.to_owned()) })
    }

    /// Rebuilds every block from the inside out. `rewrite` appends what should stand for each statement.
    pub fn rebuild(&mut self, rewrite: &mut dyn FnMut(&mut Builder, Stmt)) {
        let body = std::mem::take(&mut self.body);
        self.body = self.rebuild_block(body, rewrite);
    }

    fn rebuild_block(&mut self, old: Block, rewrite: &mut dyn FnMut(&mut Builder, Stmt)) -> Block {
        let mut new = Block::with_capacity(old.len());
        for Statement { mut kind, at } in old {
            kind.blocks_mut().for_each(|inner| *inner = self.rebuild_block(std::mem::take(inner), rewrite));
            rewrite(&mut Builder { kernel: self, block: &mut new, at }, kind);
        }
        new
    }

    /// How many work-items a group has: 1 unless a size is declared.
    pub fn group_items(&self) -> usize {
        self.group_size.map_or(1, |size| size.iter().map(|&axis| axis as usize).product())
    }
}

/// Whether any statement at any depth passes `test`.
pub fn contains(block: &[Statement], test: &mut dyn FnMut(&Stmt) -> bool) -> bool {
    block.iter().any(|statement| test(&statement.kind) || statement.kind.blocks().any(|inner| contains(inner, test)))
}

/// The expression that defines each value, by its index. Counters have none.
pub fn definitions(kernel: &Kernel) -> Vec<Option<&Expr>> {
    let mut definitions = vec![None; kernel.values.len()];
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Let(value, expr) = &statement.kind {
            definitions[value.index()] = Some(expr);
        }
    });
    definitions
}

/// How many statements there are, at any depth.
pub fn count_statements(block: &[Statement]) -> usize {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

/// Whether the block ends in a jump.
pub fn ends_in_jump(block: &[Statement]) -> bool {
    block.last().is_some_and(|last| last.kind.is_jump())
}
