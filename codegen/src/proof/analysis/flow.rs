//! The walk over statements.

use super::state::{Mark, Path, Slot};
use super::symbolic::{Number, followed};
use super::{Analysis, Launches};
use crate::ir::{Block, Expr, Label, Operand, Statement, Stmt};
use crate::proof::solver::{Interval, Needs, Origin};
use crate::proof::{Reason, Remaining};

/// A loop or scope that is being walked.
pub struct Enclosing {
    label: Label,
    /// Where the paths in `breaks` begin.
    outside: Mark,
    /// Where those in `continues` do.
    head: Mark,
    pub breaks: Vec<Path>,
    pub continues: Vec<Path>,
}

impl Analysis<'_> {
    /// Walks a block. False if its end is not reached.
    pub(super) fn block(&mut self, block: &Block) -> bool {
        let around = self.at;
        let ends = block.iter().all(|statement| {
            self.move_to(statement.at);
            self.statement(statement)
        });
        self.move_to(around);
        ends
    }

    /// Walks the body of a loop or scope, and returns to where it began. Its end counts as a `Continue`.
    pub(super) fn body(&mut self, label: Label, outside: Mark, body: &Block) -> Enclosing {
        let head = self.mark();
        self.targets.push(Enclosing { label, outside, head, breaks: Vec::new(), continues: Vec::new() });
        let end = self.block(body).then(|| self.path_since(head));
        self.roll_back(head);
        let mut target = self.targets.pop().expect("pushed above");
        target.continues.extend(end);
        target
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        self.refuel();
        if self.rehearsals == 0 {
            self.measure(statement);
            self.note_access(statement);
            self.refuel();
            self.bound_remainder(statement);
        }
        match &statement.kind {
            Stmt::Let(value, expr) => {
                let number = match followed(self.kernel.values[*value].ty) {
                    Some(scalar) => self.evaluate(expr, scalar),
                    None => self.unfollowed(expr),
                };
                self.state.define(*value, number);
            }
            Stmt::Set(var, operand) if followed(self.kernel.vars[*var].ty).is_some() => {
                self.state.set(Slot::Var(*var), self.state.number(*operand));
            }
            Stmt::If(condition, then, otherwise) => return self.branch(statement, *condition, [then, otherwise]),
            Stmt::Loop(label, body) => return self.endless_loop(*label, body),
            Stmt::For(counted) => return self.counted_loop(statement.id, counted),
            Stmt::Scope(label, body) => {
                let Enclosing { mut breaks, continues, .. } = self.body(*label, self.mark(), body);
                breaks.extend(continues);
                return self.join(breaks);
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                // A rehearsal hides the targets around it.
                if let Some(depth) = self.targets.iter().rposition(|target| target.label == *label) {
                    let breaks = matches!(statement.kind, Stmt::Break(_));
                    let Enclosing { outside, head, .. } = self.targets[depth];
                    let path = self.path_since(if breaks { outside } else { head });
                    let target = &mut self.targets[depth];
                    if breaks { &mut target.breaks } else { &mut target.continues }.push(path);
                }
            }
            Stmt::Return if self.rehearsals == 0 => self.end_work_item(),
            Stmt::Check(holds, _, words) => self.check(statement, *holds, words),
            _ => {}
        }
        !statement.kind.is_jump()
    }

    /// Of a float or vector, only whether it comes from memory is kept.
    fn unfollowed(&mut self, expr: &Expr) -> Number {
        let mut loaded = None;
        expr.each_operand(|operand| {
            let number = self.state.number(operand);
            if self.solver.atoms.origin(&number.poly) == Origin::Memory {
                loaded = Some(number);
            }
        });
        match expr {
            Expr::Load(_) | Expr::Atomic(..) | Expr::ReadImage(..) => self.somewhere_in(Interval::ALL, Origin::Memory),
            _ => loaded.unwrap_or_default(),
        }
    }

    fn settle(&mut self, statement: &Statement, truth: bool, needs: Needs) {
        self.findings.settled.insert(statement.id, truth);
        self.findings.needs.push(needs);
    }

    fn check(&mut self, statement: &Statement, holds: Operand, words: &[Operand]) {
        if self.rehearsals == 0 {
            if let Some(needs) = self.prove(holds, true) {
                return self.settle(statement, true, needs);
            }
            let Stmt::Check(_, site, _) = statement.kind else { return };
            let reason = match self.solver.atoms.origin(&self.state.number(holds).poly) {
                _ if statement.kind.is_jump() => Reason::Reachable,
                Origin::Memory => Reason::ReadFromMemory,
                Origin::Loop => Reason::ChangedByLoop,
                Origin::Operation => Reason::Unbounded,
                _ if matches!(self.launches, Launches::All) => Reason::DependsOnLaunch,
                _ => Reason::MayFail,
            };
            let info = &self.kernel.sites[site];
            self.findings.remaining.push(Remaining { at: info.at, kind: info.kind, reason, site });
            self.refuel();
            self.measure_words(statement, words);
            self.refuel();
        }
        self.assume(holds, true, Needs::NOTHING);
    }

    /// The sides of a branch that are worth proving dead: a panic, or the idle side of a guard. Specialising on any
    /// other would multiply the variants to be built.
    fn suspects(&self, condition: Operand, sides: [&Block; 2]) -> [bool; 2] {
        let panics = sides
            .map(|side| side.last().is_some_and(|last| matches!(last.kind, Stmt::Check(..)) && last.kind.is_jump()));
        let leaves = sides.map(|side| matches!(&side[..], [only] if only.kind.is_jump()));
        match self.launches {
            _ if self.rehearsals > 0 => [false; 2],
            Launches::Part(..) => [true; 2],
            _ if panics.contains(&true) => panics,
            Launches::All => [false; 2],
            _ if self.solver.atoms.origin(&self.state.number(condition).poly) == Origin::Launch => [false; 2],
            _ if leaves.contains(&true) => leaves,
            _ => [false, sides[1].is_empty()],
        }
    }

    fn branch(&mut self, statement: &Statement, condition: Operand, sides: [&Block; 2]) -> bool {
        for (dead, suspect) in self.suspects(condition, sides).into_iter().enumerate() {
            let truth = dead == 1;
            if suspect && let Some(needs) = self.prove(condition, truth) {
                self.settle(statement, truth, needs);
                self.refuel();
                self.assume(condition, truth, Needs::NOTHING);
                return self.block(sides[1 - dead]);
            }
        }
        let mark = self.mark();
        let mut paths = Vec::new();
        for (side, truth) in sides.into_iter().zip([true, false]) {
            self.refuel();
            self.assume(condition, truth, Needs::NOTHING);
            if self.block(side) {
                paths.push(self.path_since(mark));
            }
            self.roll_back(mark);
        }
        self.join(paths)
    }
}
