//! How the statements of a stretch refer to each other, and what it leaves to the code around it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// Where an operand comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// The stretch's own value with this number.
    Own(usize),
    /// A constant, or a value from before the stretch.
    Outer(Operand),
}

impl Source {
    pub fn outer(self) -> Option<Operand> {
        if let Self::Outer(operand) = self { Some(operand) } else { None }
    }
}

/// What the statements of a stretch name. Each list is in the order of the text.
#[derive(Default)]
pub(super) struct Shape {
    pub operands: Vec<Source>,
    /// The values that it defines.
    pub values: Vec<Value>,
    /// Its variables, once each.
    pub vars: Vec<Var>,
    pub sites: Vec<Site>,
    /// The memory of each load.
    pub loaded: Vec<Memory>,
    /// The target of each jump out of it.
    pub exits: Vec<Label>,
    /// The number of each variable and label that is mentioned. A label outside it has none.
    mentions: Vec<Option<usize>>,
    /// How many mentions there are up to the end of each outermost statement.
    ends: Vec<usize>,
}

impl Shape {
    pub fn of(stretch: &[Statement]) -> Self {
        let mut shape = Self::default();
        let (mut values, mut vars, mut labels) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for statement in stretch {
            walk(std::slice::from_ref(statement), &mut |Statement { kind, .. }| {
                kind.each_operand(|operand| {
                    let own = operand.as_value().and_then(|value| values.get(&value));
                    shape.operands.push(own.map_or(Source::Outer(operand), |&place| Source::Own(place)));
                });
                if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = *kind {
                    values.insert(value, shape.values.len());
                    shape.values.push(value);
                }
                if let Some(label) = kind.label() {
                    labels.insert(label, labels.len());
                }
                match *kind {
                    Stmt::Let(_, Expr::Get(var)) | Stmt::Set(var, _) => {
                        let place = *vars.entry(var).or_insert(shape.vars.len());
                        shape.vars.extend((place == shape.vars.len()).then_some(var));
                        shape.mentions.push(Some(place));
                    }
                    Stmt::Break(label) | Stmt::Continue(label) => {
                        shape.exits.extend((!labels.contains_key(&label)).then_some(label));
                        shape.mentions.push(labels.get(&label).copied());
                    }
                    Stmt::Let(_, Expr::Load(address)) => shape.loaded.push(address.memory),
                    Stmt::Check(_, site, _) | Stmt::Print(site, _) => shape.sites.push(site),
                    _ => {}
                }
            });
            shape.ends.push(shape.mentions.len());
        }
        shape
    }

    /// For how many outermost statements it uses its variables and labels as another stretch of the same operations does.
    pub fn statements_in_common(&self, other: &Self) -> usize {
        let common = self.mentions.iter().zip(&other.mentions).take_while(|(a, b)| a == b).count();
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
        let mut early = EarlyReads { left: own.vars.clone(), ..EarlyReads::default() };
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
    /// The mentions of each variable that are still to come. After the last it is forgotten, to keep the sets small.
    left: FxHashMap<Var, usize>,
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
            if let Some(var) = variable(kind)
                && let Some(left) = self.left.get_mut(&var)
            {
                *left -= 1;
                if *left == 0 {
                    written.remove(&var);
                }
            }
        }
        Some(written)
    }
}
