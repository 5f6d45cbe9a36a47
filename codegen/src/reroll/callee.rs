//! The one copy of the code that stands for every stretch of a repeat, and the code that enters and leaves it.
//!
//! | The stretches differ in | The copy has |
//! |---|---|
//! | a value from outside | a variable, which each call sets |
//! | a constant | a table, indexed by the call |
//! | which of their own values they use | a selection by the call |
//! | a variable | its own, which is copied in and out |
//! | where they jump out to | a variable that says which jump was taken, for the call to repeat |
//! | a message | a site whose first word is the call |

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tables;
use super::repeats::{MOST_CALLS, Repeat};
use super::shape::{Outliving, Shape, Source, Uses};
use crate::ir::*;

/// With this many calls, a table of their constants is shorter than a statement for each.
const FEWEST_IN_TABLE: usize = 4;

pub(super) struct Callee<'r> {
    /// Which call is being made: 1 for the first stretch, and 0 for none.
    pub call: Var,
    pub body: Block,
    shapes: &'r [Shape],
    outliving: Vec<Outliving>,
    /// A variable, and what each call sets it to.
    parameters: Vec<(Var, Vec<Option<Operand>>)>,
    /// A place among the values of a [`Shape`], and the variable that carries it out.
    results: Vec<(usize, Var)>,
    /// A place among the variables of a [`Shape`], and what stands for it.
    vars: Vec<(usize, Var)>,
    /// Which of `exits` was taken, from 1.
    exit: Var,
    /// Whether each is a `Break`, and its target in each stretch.
    exits: Vec<(bool, Vec<Label>)>,
}

pub(super) fn number(count: usize) -> Operand {
    Const::int(Scalar::U32, count as i128).into()
}

/// Whether `var` holds `count`.
pub(super) fn holds(out: &mut Builder, var: Var, count: usize) -> Operand {
    let now = out.get(var);
    out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, now, number(count)))
}

impl<'r> Callee<'r> {
    pub fn new(kernel: &mut Kernel, repeat: &'r Repeat, tables: Tables) -> Self {
        let (uses, shapes) = (Uses::of(&kernel.body), &repeat.shapes[..]);
        let outliving: Vec<_> = repeat.stretches.iter().map(|stretch| uses.outliving(stretch)).collect();
        let (first, at) = (&shapes[0], repeat.stretches[0][0].at);

        let differs = |&place: &usize| shapes.iter().any(|shape| shape.vars[place] != first.vars[place]);
        let fresh = |place: usize| (place, kernel.vars.add(kernel.vars[first.vars[place]].clone()));
        let vars: Vec<_> = (0..first.vars.len()).filter(differs).map(fresh).collect();
        let mut renamer = Renamer::default();
        renamer.vars.extend(vars.iter().map(|&(place, var)| (first.vars[place], var)));
        let code = renamer.block(kernel, repeat.stretches[0]);
        let values: Vec<_> = first.values.iter().map(|&value| renamer.operand(value.into())).collect();

        let outlives = |&place: &usize| {
            shapes.iter().zip(&outliving).any(|(shape, outliving)| outliving.values.contains(&shape.values[place]))
        };
        let carrier = |place: usize| (place, kernel.variable(kernel.type_of(values[place]), "result"));
        let results: Vec<_> = (0..values.len()).filter(outlives).map(carrier).collect();

        let (call, exit) = (kernel.variable(Scalar::U32, "call"), kernel.variable(Scalar::U32, "exit"));
        let mut body = Block::new();
        let out = &mut Builder { kernel, block: &mut body, at };
        let (from_one, label) = (out.get(call), out.label());
        let index = out.with_number(BinaryOp::Sub, from_one, 1);
        let (inner_labels, merged) = (renamer.labels.into_values().collect(), Merged::default());
        let mut merger = Merger { shapes, tables, values: &values, inner_labels, index, label, exit, merged };
        let mut code = out.rewritten(&mut merger, code);
        code.extend(results.iter().map(|&(place, var)| out.kernel.statement(Stmt::Set(var, values[place]), at)));
        let Merged { mut head, parameters, exits, .. } = merger.merged;
        out.block.append(&mut head);
        if exits.is_empty() {
            out.block.append(&mut code);
        } else {
            out.push(Stmt::Set(exit, number(0)));
            out.push(Stmt::Scope(label, code));
        }
        Self { call, body, shapes, outliving, parameters, results, vars, exit, exits }
    }

    /// Appends what comes before the copy runs for a stretch.
    pub fn enter(&self, out: &mut Builder, stretch: usize) {
        for (var, arguments) in &self.parameters {
            arguments[stretch].into_iter().for_each(|argument| out.push(Stmt::Set(*var, argument)));
        }
        self.shared_vars(stretch).for_each(|(var, own)| copy(out, var, own));
    }

    /// Appends what comes after it.
    pub fn leave(&self, out: &mut Builder, stretch: usize) {
        self.shared_vars(stretch).for_each(|(var, own)| copy(out, own, var));
        for (place, (breaks, targets)) in self.exits.iter().enumerate() {
            let (taken, target) = (holds(out, self.exit, place + 1), targets[stretch]);
            out.when(taken, [if *breaks { Stmt::Break(target) } else { Stmt::Continue(target) }]);
        }
        for &(place, var) in &self.results {
            let own = self.shapes[stretch].values[place];
            if self.outliving[stretch].values.contains(&own) {
                out.push(Stmt::Let(own, Expr::Get(var)));
            }
        }
    }

    /// The copy's variable and the stretch's own, for each whose contents matter outside the stretch.
    fn shared_vars(&self, stretch: usize) -> impl Iterator<Item = (Var, Var)> {
        let pairs = self.vars.iter().map(move |&(place, var)| (var, self.shapes[stretch].vars[place]));
        pairs.filter(move |(_, own)| self.outliving[stretch].vars.contains(own))
    }
}

fn copy(out: &mut Builder, target: Var, source: Var) {
    let value = out.get(source);
    out.push(Stmt::Set(target, value));
}

/// Rewrites a copy of the first stretch to stand for all.
struct Merger<'a> {
    shapes: &'a [Shape],
    tables: Tables,
    /// What stands for the values of a [`Shape`].
    values: &'a [Operand],
    inner_labels: FxHashSet<Label>,
    /// The number of the stretch that is running, from 0.
    index: Operand,
    /// The scope that each jump out now leaves.
    label: Label,
    exit: Var,
    merged: Merged,
}

#[derive(Default)]
struct Merged {
    /// How many of each list of a [`Shape`] have been passed.
    operands: usize,
    sites: usize,
    loads: usize,
    jumps: usize,
    /// What runs first, to read the parameters.
    head: Block,
    parameters: Vec<(Var, Vec<Option<Operand>>)>,
    arguments: FxHashMap<Vec<Option<Operand>>, Operand>,
    tables: FxHashMap<Vec<Const>, Memory>,
    exits: Vec<(bool, Vec<Label>)>,
}

/// What each stretch has at the next place of one of its lists.
fn next<T: Copy>(shapes: &[Shape], list: fn(&Shape) -> &[T], passed: &mut usize) -> Vec<T> {
    *passed += 1;
    shapes.iter().map(|shape| list(shape)[*passed - 1]).collect()
}

fn differ<T: PartialEq>(items: &[T]) -> bool {
    items.iter().any(|item| *item != items[0])
}

impl Rewriter for Merger<'_> {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        statement.kind.each_operand_mut(|operand| {
            let sources = next(self.shapes, |shape| &shape.operands, &mut self.merged.operands);
            if differ(&sources) {
                *operand = self.choose(out, out.kernel.type_of(*operand), &sources);
            }
        });
        match &mut statement.kind {
            Stmt::Let(_, Expr::Load(address)) => {
                let memories = next(self.shapes, |shape| &shape.loaded, &mut self.merged.loads);
                if self.tables.contains(address.memory) && differ(&memories) {
                    *address = self.concatenate(out, &memories, address.index);
                }
            }
            Stmt::Check(_, site, words) | Stmt::Print(site, words) => {
                let sites = next(self.shapes, |shape| &shape.sites, &mut self.merged.sites);
                if differ(&sites) {
                    *site = merge_sites(out.kernel, &sites);
                    words.insert(0, self.index);
                }
            }
            &mut (Stmt::Break(label) | Stmt::Continue(label)) if !self.inner_labels.contains(&label) => {
                let targets = next(self.shapes, |shape| &shape.exits, &mut self.merged.jumps);
                let (exit, exits) = ((statement.kind == Stmt::Break(label), targets), &mut self.merged.exits);
                let place = exits.iter().position(|known| *known == exit).unwrap_or(exits.len());
                exits.extend((place == exits.len()).then_some(exit));
                out.push(Stmt::Set(self.exit, number(place + 1)));
                statement.kind = Stmt::Break(self.label);
            }
            _ => out.descend(self, &mut statement),
        }
        out.keep(statement);
    }
}

impl Merger<'_> {
    /// An operand that comes from the source of whichever stretch is running.
    fn choose(&mut self, out: &mut Builder, ty: Type, sources: &[Source]) -> Operand {
        let constants: Option<Vec<_>> = sources.iter().map(|source| source.outer()?.as_const()).collect();
        if let Some(constants) = constants.filter(|all| all.len() >= FEWEST_IN_TABLE && ty.scalar != Scalar::Bool) {
            let memory = self.table(out.kernel, constants);
            return out.value(ty, Expr::Load(Address { memory, index: self.index, aligned: true }));
        }
        let arguments: Vec<_> = sources.iter().map(|source| source.outer()).collect();
        let mut chosen = arguments.iter().any(Option::is_some).then(|| self.parameter(out, ty, arguments));
        for (stretch, source) in sources.iter().enumerate() {
            if let Source::Own(place) = *source
                && !sources[..stretch].contains(source)
            {
                let own = self.values[place];
                chosen = Some(chosen.map_or(own, |other| {
                    let is_own = self.is_running(out, sources.iter().map(|other| other == source));
                    out.select(is_own, own, other)
                }));
            }
        }
        chosen.expect("each source is the stretch's own or an argument")
    }

    /// Whether the stretch that is running is one of those that are marked.
    fn is_running(&self, out: &mut Builder, marks: impl Iterator<Item = bool>) -> Operand {
        const { assert!(MOST_CALLS <= 32) };
        let mask = marks.enumerate().map(|(stretch, marked)| usize::from(marked) << stretch).sum();
        let shifted = out.binary(BinaryOp::Shr, number(mask), self.index);
        let bit = out.with_number(BinaryOp::And, shifted, 1);
        out.less(number(0), bit)
    }

    fn parameter(&mut self, out: &mut Builder, ty: Type, arguments: Vec<Option<Operand>>) -> Operand {
        let Merged { head, parameters, arguments: known, .. } = &mut self.merged;
        *known.entry(arguments).or_insert_with_key(|arguments| {
            let var = out.kernel.variable(ty, "argument");
            parameters.push((var, arguments.clone()));
            Builder { kernel: out.kernel, block: head, at: out.at }.get(var)
        })
    }

    fn table(&mut self, kernel: &mut Kernel, constants: Vec<Const>) -> Memory {
        *self.merged.tables.entry(constants).or_insert_with_key(|constants| {
            let (ty, space) = (constants[0].scalar.into(), Space::Constant(constants[..].into()));
            kernel.memories.add(MemoryInfo { name: "arguments".to_owned(), ty, mixed: false, space })
        })
    }

    /// The place that `index` has in the running stretch's table, once these tables of one length are one.
    fn concatenate(&mut self, out: &mut Builder, tables: &[Memory], index: Operand) -> Address {
        let entries = |&table: &Memory| match &out.kernel.memories[table].space {
            Space::Constant(entries) => entries.to_vec(),
            _ => unreachable!("the pass adds only tables"),
        };
        let constants: Vec<_> = tables.iter().flat_map(entries).collect();
        let start = out.binary(BinaryOp::Mul, self.index, number(constants.len() / tables.len()));
        let index = out.binary(BinaryOp::Add, start, index);
        Address { memory: self.table(out.kernel, constants), index, aligned: true }
    }
}

/// A site whose first word chooses among these, which have one position and kind.
fn merge_sites(kernel: &mut Kernel, sites: &[Site]) -> Site {
    let messages: Vec<_> = sites.iter().map(|&site| kernel.sites[site].message.clone()).collect();
    let message = Message::new(move |words| messages[words[0] as usize].render(&words[1..]));
    kernel.sites.add(SiteInfo { message, ..kernel.sites[sites[0]].clone() })
}
