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
    /// Appends a new statement.
    pub fn push(&mut self, kind: Stmt) {
        self.block.push(self.kernel.statement(kind, self.at));
    }

    /// Appends a statement that keeps its id.
    pub fn keep(&mut self, statement: Statement) {
        self.block.push(statement);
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
    pub fn with_number(&mut self, op: BinaryOp, a: Operand, number: impl Into<i128>) -> Operand {
        self.binary(op, a, Const::int(self.kernel.type_of(a).scalar, number.into()).into())
    }

    /// `a as to`.
    pub fn cast(&mut self, a: Operand, to: Scalar) -> Operand {
        if self.kernel.type_of(a) == to.into() { a } else { self.value(to, Expr::Cast(a)) }
    }

    /// What `var` holds now.
    pub fn get(&mut self, var: Var) -> Operand {
        self.value(self.kernel.vars[var].ty, Expr::Get(var))
    }

    /// `a < b`.
    pub fn less(&mut self, a: Operand, b: Operand) -> Operand {
        self.value(Scalar::Bool, Expr::Compare(CompareOp::Lt, a, b))
    }

    /// The lesser of two numbers.
    pub fn min(&mut self, a: Operand, b: Operand) -> Operand {
        self.value(self.kernel.type_of(a), Expr::Call(Intrinsic::Min, vec![a, b]))
    }

    /// `then` if the condition is true, else `otherwise`.
    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.value(self.kernel.type_of(then), Expr::Select(condition, then, otherwise))
    }

    /// One or more operands, combined from the left.
    pub fn combine(&mut self, op: BinaryOp, operands: &[Operand]) -> Operand {
        operands[1..].iter().fold(operands[0], |so_far, &next| self.binary(op, so_far, next))
    }

    /// Appends an `If` without an `else`.
    pub fn when(&mut self, condition: Operand, then: impl IntoIterator<Item = Stmt>) {
        let then = self.nested(|out| then.into_iter().for_each(|kind| out.push(kind)));
        self.push(Stmt::If(condition, then, Block::new()));
    }

    /// The block that `write` writes, which is not appended.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(self.block);
        write(self);
        std::mem::replace(self.block, outer)
    }

    /// A new label without a name.
    pub fn label(&mut self) -> Label {
        self.kernel.labels.add(LabelInfo::default())
    }
}

impl Kernel {
    /// The block that `write` writes, at the position of the kernel's first statement.
    pub fn build(&mut self, write: impl FnOnce(&mut Builder)) -> Block {
        let (mut block, at) = (Block::new(), self.body.first().map(|first| first.at).unwrap_or_default());
        write(&mut Builder { kernel: self, block: &mut block, at });
        block
    }
}
