//! What is known on the path being walked, and how paths part and join.

use std::collections::BTreeMap;

use super::Analysis;
use super::symbolic::{Number, Stored};
use crate::ir::{Kernel, Operand, Value, Var};
use crate::proof::solver::{Known, Origin, ends};
use crate::sort::sort;

/// The most paths that a merge tells apart.
const MAX_PATHS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Var(Var),
    Value(Value),
}

pub struct State {
    /// A variable starts as 0, which is as good as any value since it may decide nothing before it is set.
    vars: Vec<Number>,
    values: Vec<Number>,
    undo: Vec<(Slot, Number)>,
    /// What has certainly been written to arguments.
    pub stored: Vec<Stored>,
}

impl State {
    pub fn new(kernel: &Kernel) -> Self {
        let (vars, values) =
            (vec![Number::exactly(0); kernel.vars.len()], vec![Number::default(); kernel.values.len()]);
        Self { vars, values, undo: Vec::new(), stored: Vec::new() }
    }

    pub fn var(&self, var: Var) -> &Number {
        &self.vars[var.index()]
    }

    pub fn number(&self, operand: Operand) -> Number {
        match operand {
            Operand::Value(value) => self.values[value.index()].clone(),
            Operand::Const(constant) => Number::exactly(constant.as_int()),
        }
    }

    fn slot(&mut self, slot: Slot) -> &mut Number {
        match slot {
            Slot::Var(var) => &mut self.vars[var.index()],
            Slot::Value(value) => &mut self.values[value.index()],
        }
    }

    /// Gives a value the number that it has wherever it was defined, even once the walk has left its block.
    pub fn define(&mut self, value: Value, number: Number) {
        self.values[value.index()] = number;
    }

    /// Changes a number on this path.
    pub fn set(&mut self, slot: Slot, number: Number) {
        let old = std::mem::replace(self.slot(slot), number);
        self.undo.push((slot, old));
    }
}

/// A point on the path.
#[derive(Clone, Copy)]
pub struct Mark {
    known: usize,
    undo: usize,
    pub stored: usize,
}

/// What a path has learnt and changed since a mark.
pub struct Path {
    known: Vec<Known>,
    changes: BTreeMap<Slot, Number>,
    stored: Vec<Stored>,
}

impl Analysis<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark { known: self.solver.mark(), undo: self.state.undo.len(), stored: self.state.stored.len() }
    }

    pub(super) fn roll_back(&mut self, mark: Mark) {
        self.solver.roll_back(mark.known);
        self.state.stored.truncate(mark.stored);
        for (slot, old) in self.state.undo.split_off(mark.undo).into_iter().rev() {
            *self.state.slot(slot) = old;
        }
    }

    pub(super) fn path_since(&self, mark: Mark) -> Path {
        let now = |&(slot, _): &(Slot, Number)| match slot {
            Slot::Var(var) => (slot, self.state.var(var).clone()),
            Slot::Value(value) => (slot, self.state.number(value.into())),
        };
        Path {
            known: ends(self.solver.known_since(mark.known), 24).cloned().collect(),
            changes: self.state.undo[mark.undo..].iter().map(now).collect(),
            stored: ends(&self.state.stored[mark.stored..], 32).cloned().collect(),
        }
    }

    /// Goes on from where `paths`, which all began here, meet again. False if there is none.
    pub(super) fn join(&mut self, mut paths: Vec<Path>) -> bool {
        let Some((first, others)) = paths.split_first() else { return false };
        let on_all = |known: &&Known| others.iter().all(|path| path.known.contains(known));
        let common: Vec<Known> = first.known.iter().filter(on_all).cloned().collect();
        let stored = self.stored_on_all(paths.iter().map(|path| &path.stored[..]));
        self.state.stored.extend(stored);
        if let [only] = &mut paths[..] {
            std::mem::take(&mut only.changes).into_iter().for_each(|(slot, number)| self.state.set(slot, number));
        } else {
            self.merge_vars(&paths, &common);
        }
        common.into_iter().for_each(|known| self.solver.push(known));
        true
    }

    fn merge_vars(&mut self, paths: &[Path], common: &[Known]) {
        let slots = paths.iter().flat_map(|path| path.changes.keys());
        let mut vars: Vec<Var> =
            slots.filter_map(|slot| if let Slot::Var(var) = slot { Some(*var) } else { None }).collect();
        sort(&mut vars);
        vars.dedup();
        let mut merge = None;
        for var in vars {
            let on = |path: &Path| path.changes.get(&Slot::Var(var)).unwrap_or(self.state.var(var)).clone();
            let cases: Vec<Number> = paths.iter().map(on).collect();
            let number = if paths.len() <= MAX_PATHS {
                let merge = *merge.get_or_insert_with(|| {
                    let own = |path: &Path| {
                        let own: Vec<&Known> = path.known.iter().filter(|known| !common.contains(known)).collect();
                        ends(&own, 8).map(|&known| known.clone()).collect()
                    };
                    self.solver.merge(paths.iter().map(own).collect())
                });
                self.choice(merge, cases)
            } else if cases.iter().all(|case| case.exact) {
                let intervals = cases.iter().map(|case| self.solver.atoms.interval(&case.poly));
                let hull = intervals.reduce(|a, b| a.hull(b)).expect("there are several paths");
                let needs = self.solver.ledger.all(cases.iter().map(|case| case.needs));
                Number { needs, ..self.somewhere_in(hull, Origin::Operation) }
            } else {
                self.unknown(self.kernel.vars[var].ty.scalar, Origin::Operation)
            };
            self.state.set(Slot::Var(var), number);
        }
    }

    /// The number that is `cases[n]` where path `n` led to `merge`.
    pub(super) fn choice(&mut self, merge: usize, cases: Vec<Number>) -> Number {
        let needs = self.solver.ledger.all(cases.iter().map(|case| case.needs));
        let exact = cases.iter().all(|case| case.exact);
        let poly = match cases.iter().all(|case| case.poly == cases[0].poly) {
            true => cases[0].poly.clone(),
            false => self.solver.choice(merge, cases.into_iter().map(|case| case.poly).collect()),
        };
        Number { poly, needs, exact }
    }
}
