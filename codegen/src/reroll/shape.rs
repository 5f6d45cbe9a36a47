//! How the statements of a stretch refer to each other, and what it leaves to the code around it.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// Something that a statement names. The stretch's own are numbered in the order in which they appear.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mention {
    Value(usize),
    Var(usize),
    Label(usize),
    /// A constant, or a value from before the stretch.
    Outer(Operand),
}

impl Mention {
    pub fn outer(self) -> Option<Operand> {
        if let Self::Outer(operand) = self { Some(operand) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Shape {
    pub mentions: Vec<Mention>,
    /// How many mentions there are up to the end of each outermost statement.
    ends: Vec<usize>,
    pub values: Vec<Value>,
    pub vars: Vec<Var>,
    pub sites: Vec<Site>,
}

/// The place of `item` in `list`, to which it is added if it is new.
fn numbered<T: Copy + Eq + Hash>(places: &mut FxHashMap<T, usize>, list: &mut Vec<T>, item: T) -> usize {
    *places.entry(item).or_insert_with(|| {
        list.push(item);
        list.len() - 1
    })
}

impl Shape {
    pub fn of(stretch: &[Statement]) -> Self {
        let (mut shape, mut labels) = (Self::default(), Vec::new());
        let (mut value_places, mut var_places, mut label_places): (FxHashMap<_, _>, _, _) = Default::default();
        for statement in stretch {
            walk(std::slice::from_ref(statement), &mut |Statement { kind, .. }| {
                kind.each_operand(|operand| {
                    let own = operand.as_value().and_then(|value| value_places.get(&value));
                    shape.mentions.push(own.map_or(Mention::Outer(operand), |&place| Mention::Value(place)));
                });
                if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = *kind {
                    numbered(&mut value_places, &mut shape.values, value);
                }
                if let Stmt::Check(_, site, _) | Stmt::Print(site, _) = *kind {
                    shape.sites.push(site);
                }
                let label =
                    if let Stmt::Break(label) | Stmt::Continue(label) = *kind { Some(label) } else { kind.label() };
                shape
                    .mentions
                    .extend(label.map(|label| Mention::Label(numbered(&mut label_places, &mut labels, label))));
                shape
                    .mentions
                    .extend(variable(kind).map(|var| Mention::Var(numbered(&mut var_places, &mut shape.vars, var))));
            });
            shape.ends.push(shape.mentions.len());
        }
        shape
    }

    /// For how many outermost statements it is wired as another stretch of the same operations is.
    pub fn statements_in_common(&self, other: &Self) -> usize {
        let agree = |(a, b): &(&Mention, &Mention)| a == b || (a.outer().is_some() && b.outer().is_some());
        let common = self.mentions.iter().zip(&other.mentions).take_while(agree).count();
        self.ends.partition_point(|&end| end <= common)
    }
}

fn variable(stmt: &Stmt) -> Option<Var> {
    if let Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) = *stmt { Some(var) } else { None }
}

/// How often some code reads each value, and reads or writes each variable.
#[derive(Default)]
pub(super) struct Uses {
    values: FxHashMap<Value, usize>,
    vars: FxHashMap<Var, usize>,
}

/// What a stretch shares with the rest of the kernel, or with its own next run.
pub(super) struct Outliving {
    pub values: FxHashSet<Value>,
    pub vars: FxHashSet<Var>,
}

impl Uses {
    pub fn of(block: &[Statement]) -> Self {
        let mut uses = Self::default();
        walk(block, &mut |Statement { kind, .. }| {
            kind.each_operand(|operand| {
                operand.as_value().into_iter().for_each(|value| *uses.values.entry(value).or_default() += 1)
            });
            variable(kind).into_iter().for_each(|var| *uses.vars.entry(var).or_default() += 1);
        });
        uses
    }

    /// Given that these are the whole kernel's uses.
    pub fn outliving(&self, stretch: &[Statement]) -> Outliving {
        let own = Self::of(stretch);
        let defined = stretch
            .iter()
            .filter_map(|statement| if let Stmt::Let(value, _) = statement.kind { Some(value) } else { None });
        let values = defined.filter(|value| self.values.get(value) > own.values.get(value)).collect();
        let mut early = EarlyReads::default();
        early.block(stretch, FxHashSet::default());
        early
            .found
            .extend(own.vars.iter().filter(|&(var, count)| self.vars.get(var) != Some(count)).map(|(var, _)| var));
        Outliving { values, vars: early.found }
    }
}

/// Finds the variables that may be read before they are written.
#[derive(Default)]
struct EarlyReads {
    found: FxHashSet<Var>,
    /// What has been written on every way out of each loop or scope so far.
    at_exits: FxHashMap<Label, Written>,
}

/// The variables that every path has written. `None` where no path arrives.
type Written = Option<FxHashSet<Var>>;

fn join(a: Written, b: Written) -> Written {
    a.into_iter().chain(b).reduce(|a, b| &a & &b)
}

impl EarlyReads {
    fn block(&mut self, block: &[Statement], mut written: FxHashSet<Var>) -> Written {
        for Statement { kind, .. } in block {
            match kind {
                Stmt::Let(_, Expr::Get(var)) if !written.contains(var) => _ = self.found.insert(*var),
                Stmt::Set(var, _) => _ = written.insert(*var),
                Stmt::If(_, then, otherwise) => {
                    written = join(self.block(then, written.clone()), self.block(otherwise, written))?
                }
                Stmt::For(counted) => _ = self.block(&counted.body, written.clone()),
                Stmt::Loop(label, body) | Stmt::Scope(label, body) => {
                    let at_end = self.block(body, written).filter(|_| !kind.is_loop());
                    written = join(at_end, self.at_exits.remove(label).flatten())?;
                }
                Stmt::Break(label) => {
                    let earlier = self.at_exits.remove(label).flatten();
                    self.at_exits.insert(*label, join(earlier, Some(written)));
                    return None;
                }
                Stmt::Continue(_) | Stmt::Return => return None,
                _ => {}
            }
        }
        Some(written)
    }
}
