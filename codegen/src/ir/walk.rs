//! The ways to visit statements: [`walk`] reads them, [`walk_mut`] edits them in place, and a [`Rewriter`] replaces them.
//!
//! Visitors are `dyn`, because a copy of a traversal for each closure is much of the time that users' builds spend here.

use super::*;

/// Calls `visit` on every statement at any depth, each before those inside it.
pub fn walk<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.kind.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// Like [`walk`], to change the statements.
pub fn walk_mut(block: &mut [Statement], visit: &mut dyn FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        statement.kind.blocks_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Whether any statement at any depth passes `test`.
pub fn contains(block: &[Statement], test: &mut dyn FnMut(&Stmt) -> bool) -> bool {
    block.iter().any(|statement| test(&statement.kind) || statement.kind.blocks().any(|inner| contains(inner, test)))
}

/// How many statements at any depth pass `test`.
pub fn count(block: &[Statement], test: impl Fn(&Stmt) -> bool) -> usize {
    let mut total = 0;
    walk(block, &mut |statement| total += usize::from(test(&statement.kind)));
    total
}

/// How many statements there are, at any depth.
pub fn count_statements(block: &[Statement]) -> usize {
    count(block, |_| true)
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

/// A pass that replaces each statement by any number of statements.
///
/// A closure is one that works from the inside out. A pass that carries state into blocks implements the trait, and
/// calls [`Builder::descend`] or [`Builder::rewritten`] where it wants to.
pub trait Rewriter {
    /// Appends what should stand for `statement`. [`Builder::keep`] appends the statement itself, with its id.
    fn statement(&mut self, out: &mut Builder, statement: Statement);
}

impl<F: FnMut(&mut Builder, Statement)> Rewriter for F {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        out.descend(self, &mut statement);
        self(out, statement);
    }
}

impl Kernel {
    /// Rewrites the whole body, which is empty meanwhile.
    pub fn rewrite_with(&mut self, rewriter: &mut dyn Rewriter) {
        let body = std::mem::take(&mut self.body);
        self.body = self.build(|out| *out.block = out.rewritten(rewriter, body));
    }

    /// Rewrites every block from the inside out. `rewrite` appends what should stand for each statement.
    pub fn rewrite(&mut self, mut rewrite: &mut dyn FnMut(&mut Builder, Statement)) {
        self.rewrite_with(&mut rewrite);
    }
}

impl Builder<'_> {
    /// What `rewriter` makes of a block.
    pub fn rewritten(&mut self, rewriter: &mut dyn Rewriter, old: Block) -> Block {
        let mut new = Block::with_capacity(old.len());
        for statement in old {
            rewriter.statement(&mut Builder { kernel: self.kernel, block: &mut new, at: statement.at }, statement);
        }
        new
    }

    /// Rewrites the blocks directly inside `statement`.
    pub fn descend(&mut self, rewriter: &mut dyn Rewriter, statement: &mut Statement) {
        statement.kind.blocks_mut().for_each(|inner| *inner = self.rewritten(rewriter, std::mem::take(inner)));
    }
}

/// Removes the statements that `unwanted` names, at any depth.
pub fn remove_statements(block: &mut Block, unwanted: &dyn Fn(&Stmt) -> bool) {
    block.retain(|statement| !unwanted(&statement.kind));
    block
        .iter_mut()
        .flat_map(|statement| statement.kind.blocks_mut())
        .for_each(|inner| remove_statements(inner, unwanted));
}

/// Replaces every `from` in a block by `to`, where both are jumps.
pub fn redirect_jumps(block: &mut [Statement], from: &Stmt, to: &Stmt) {
    walk_mut(block, &mut |statement| {
        if statement.kind == *from {
            statement.kind = to.clone();
        }
    });
}

/// If a block has the jump `exit`, puts it in a scope that each such jump leaves instead.
pub fn enclose(kernel: &mut Kernel, block: &mut Block, exit: &Stmt, name: Option<&str>) {
    if contains(block, &mut |stmt| stmt == exit) {
        let (label, at) = (kernel.labels.add(LabelInfo { name: name.map(str::to_owned) }), block[0].at);
        redirect_jumps(block, exit, &Stmt::Break(label));
        *block = vec![kernel.statement(Stmt::Scope(label, std::mem::take(block)), at)];
    }
}
