//! Keeps every thread of a group on the way to its barriers, whatever way its own work-item goes.
//!
//! ```text
//! if i < n {                       if active { taken = i < n }
//!     a = x[i]                     active = taken
//!     GROUP WORK          =>       if active { a = x[i] }
//!     y[i] = a                     GROUP WORK, which reads `active`
//! }                                if active { y[i] = a }
//! ```
//!
//! Both arms of a branch around group work are passed through, and a loop around it runs until no thread is active.
//! Values then outlive their blocks, so the caller ends with [`keep_in_variables`].

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The statements that a whole group must reach together, and what stands for them.
pub(crate) trait GroupWork {
    /// Whether `statement` is one.
    fn includes(&self, statement: &Stmt) -> bool;

    /// Appends it, for all threads. `unconditional` says that the threads that were active at first still are.
    fn emit(&mut self, out: &mut Builder, statement: Statement, unconditional: bool);
}

/// Appends `body` so that it only has effect in the threads whose `active` is true.
///
/// It has no `Return` or `Continue`, and each counted loop around group work counts up by one.
pub(crate) fn mask(out: &mut Builder, body: Block, active: Var, work: &mut dyn GroupWork) {
    Masker { active, work, waiting: FxHashMap::default(), unconditional: true }.block(out, body);
}

struct Masker<'a> {
    active: Var,
    work: &'a mut dyn GroupWork,
    /// For each loop or scope around group work, whether the thread has left it and waits at its end.
    waiting: FxHashMap<Label, Var>,
    unconditional: bool,
}

fn truth(value: bool) -> Operand {
    Const::bool(value).into()
}

impl Masker<'_> {
    fn block(&mut self, out: &mut Builder, block: Block) {
        let mut run = Block::new();
        for statement in block {
            if !contains(std::slice::from_ref(&statement), &mut |stmt| self.work.includes(stmt)) {
                run.push(statement);
                continue;
            }
            self.run(out, std::mem::take(&mut run));
            out.at = statement.at;
            if self.work.includes(&statement.kind) {
                self.work.emit(out, statement, self.unconditional);
                continue;
            }
            self.unconditional &= matches!(statement.kind, Stmt::Scope(..));
            match statement.kind {
                Stmt::If(condition, then, otherwise) => self.branch(out, condition, then, otherwise),
                Stmt::Scope(label, body) => self.until_left(out, label, |masker, out| masker.block(out, body)),
                Stmt::Loop(label, body) => self.repeat(out, label, body),
                Stmt::For(counted) => self.count(out, counted),
                _ => unreachable!("only a statement with blocks holds others"),
            }
        }
        self.run(out, run);
    }

    /// Appends statements without group work, for the active threads.
    fn run(&mut self, out: &mut Builder, mut run: Block) {
        if run.is_empty() {
            return;
        }
        if may_leave(&run) {
            self.unconditional = false;
            let end = out.label();
            run = out.rewritten(
                &mut |out: &mut Builder, statement: Statement| match statement.kind {
                    Stmt::Break(label) if let Some(&waiting) = self.waiting.get(&label) => {
                        out.push(Stmt::Set(waiting, truth(true)));
                        out.push(Stmt::Set(self.active, truth(false)));
                        out.push(Stmt::Break(end));
                    }
                    _ => out.keep(statement),
                },
                run,
            );
            run = out.nested(|out| out.push(Stmt::Scope(end, run)));
        }
        let active = out.get(self.active);
        out.push(Stmt::If(active, run, Block::new()));
    }

    fn branch(&mut self, out: &mut Builder, condition: Operand, then: Block, otherwise: Block) {
        let (taken, before) = (out.kernel.variable(Scalar::Bool, "taken"), out.get(self.active));
        out.push(Stmt::Set(taken, truth(false)));
        out.when(before, [Stmt::Set(taken, condition)]);
        let taken = out.get(taken);
        out.push(Stmt::Set(self.active, taken));
        self.block(out, then);
        let after_then = out.get(self.active);
        let others = out.binary(BinaryOp::Xor, before, taken);
        out.push(Stmt::Set(self.active, others));
        self.block(out, otherwise);
        self.rejoin(out, after_then);
    }

    fn rejoin(&self, out: &mut Builder, returning: Operand) {
        let active = out.get(self.active);
        let active = out.binary(BinaryOp::Or, active, returning);
        out.push(Stmt::Set(self.active, active));
    }

    /// Appends what `write` does, after which the threads that broke out of `label` are active again.
    fn until_left(&mut self, out: &mut Builder, label: Label, write: impl FnOnce(&mut Self, &mut Builder)) {
        let waiting = out.kernel.variable(Scalar::Bool, "waiting");
        out.push(Stmt::Set(waiting, truth(false)));
        self.waiting.insert(label, waiting);
        write(self, out);
        let waiting = out.get(waiting);
        self.rejoin(out, waiting);
    }

    fn repeat(&mut self, out: &mut Builder, label: Label, body: Block) {
        self.until_left(out, label, |masker, out| {
            let body = out.nested(|out| {
                let active = out.get(masker.active);
                let any = out.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(Combine::Or), vec![active]));
                let none = out.value(Scalar::Bool, Expr::Not(any));
                out.when(none, [Stmt::Break(label)]);
                masker.block(out, body);
            });
            out.push(Stmt::Loop(label, body));
        });
    }

    /// The test comes at the end of an iteration, so that the group does not pass through the body once more for nothing.
    fn count(&mut self, out: &mut Builder, ForLoop { label, counter, start, end, walk, body, .. }: ForLoop) {
        assert_eq!(walk, Walk::Up, "a loop around group work counts up");
        let next = out.kernel.variable(out.kernel.type_of(start), "next");
        let advance = |out: &mut Builder, to: Operand| {
            out.push(Stmt::Set(next, to));
            let done = out.value(Scalar::Bool, Expr::Compare(CompareOp::Ge, to, end));
            out.when(done, [Stmt::Break(label)]);
        };
        let body = out.nested(|out| {
            out.push(Stmt::Let(counter, Expr::Get(next)));
            out.block.extend(body);
            if !always_leaves(out.block) {
                let following = out.with_number(BinaryOp::Add, counter.into(), 1);
                advance(out, following);
            }
        });
        self.until_left(out, label, |masker, out| {
            let entry = out.nested(|out| advance(out, start));
            masker.run(out, entry);
            masker.repeat(out, label, body);
        });
    }
}
