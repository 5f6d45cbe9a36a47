//! Decides where each variable is declared: as late and as deep as C allows, and with its first value if it can be.

use rustc_hash::FxHashMap;

use super::folding::{Form, Numbered};
use crate::ir::*;

/// A variable, and whether it might be read before it is written. C leaves that undefined, so it then starts as zero.
pub type Declaration = (Var, bool);

/// The declarations that go before each statement.
pub type Declarations = FxHashMap<*const Statement, Vec<Declaration>>;

/// How many statements are searched for an early read of one variable before one is assumed.
const PATIENCE: usize = 1000;

pub fn place(kernel: &Kernel, all: &[Numbered], forms: &[Form]) -> Declarations {
    let mut spans: Vec<Option<(usize, usize)>> = vec![None; kernel.vars.len()];
    for (place, numbered) in all.iter().enumerate() {
        if let Some(var) = accessed(&numbered.statement.kind, forms) {
            spans[var.index()].get_or_insert((place, place)).1 = place;
        }
    }
    let mut declarations = Declarations::default();
    for (index, span) in spans.into_iter().enumerate() {
        let Some((mut first, last)) = span else { continue };
        let var = Var::new(index);
        while let Some((parent, _)) = all[first].parent.filter(|_| !block_reaches(all, first, last)) {
            first = parent;
        }
        let mut search = Search { var, all, forms, last, patience: PATIENCE, early_exits: Vec::new() };
        let unwritten = search.block(first).is_none();
        // It may carry a value from one iteration to the next.
        while let Some(outer) = all[first].in_loop.filter(|_| unwritten) {
            first = outer;
        }
        declarations.entry(all[first].statement).or_default().push((var, unwritten));
    }
    declarations
}

fn accessed(stmt: &Stmt, forms: &[Form]) -> Option<Var> {
    match *stmt {
        Stmt::Let(value, Expr::Get(var)) if forms[value.index()] != Form::Unused => Some(var),
        Stmt::Set(var, _) => Some(var),
        _ => None,
    }
}

/// Whether the block that holds statement `first` also holds statement `last`, at any depth.
fn block_reaches(all: &[Numbered], first: usize, last: usize) -> bool {
    let mut outer = last;
    while outer > first && all[outer].parent != all[first].parent {
        outer = all[outer].parent.map_or(0, |(parent, _)| parent);
    }
    outer >= first
}

/// Follows the paths on which a variable has not been written.
struct Search<'a> {
    var: Var,
    all: &'a [Numbered<'a>],
    forms: &'a [Form],
    last: usize,
    patience: usize,
    early_exits: Vec<Label>,
}

impl Search<'_> {
    /// Whether every path from statement `from` to the end of its block writes the variable. `None` if one reads it first.
    fn block(&mut self, from: usize) -> Option<bool> {
        let mut place = from;
        while place <= self.last && self.all[place].parent == self.all[from].parent {
            self.patience = self.patience.checked_sub(1)?;
            if self.statement(place)? {
                return Some(true);
            }
            place = self.all[place].end;
        }
        Some(false)
    }

    fn arm(&mut self, parent: usize, arm: usize) -> Option<bool> {
        let mut place = parent + 1;
        while place < self.all[parent].end && self.all[place].parent != Some((parent, arm)) {
            place = self.all[place].end;
        }
        if place < self.all[parent].end { self.block(place) } else { Some(false) }
    }

    fn statement(&mut self, place: usize) -> Option<bool> {
        let stmt = &self.all[place].statement.kind;
        match *stmt {
            _ if accessed(stmt, self.forms) == Some(self.var) => matches!(stmt, Stmt::Set(..)).then_some(true),
            Stmt::If(..) => Some(self.arm(place, 0)? & self.arm(place, 1)?),
            Stmt::Scope(label, _) => Some(self.arm(place, 0)? && !self.early_exits.contains(&label)),
            Stmt::Loop(label, _) => self.arm(place, 0).map(|_| !self.early_exits.contains(&label)),
            Stmt::For(_) => self.arm(place, 0).map(|_| false),
            Stmt::Break(label) => {
                self.early_exits.push(label);
                Some(true)
            }
            _ => Some(stmt.is_jump()),
        }
    }
}
