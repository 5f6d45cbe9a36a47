//! Splits an iteration into what any thread can do before the owner, what the owner must do in order, and what is left.
//!
//! ```text
//! t = x[j] * w[j]        map:   needs nothing from another iteration
//! sum = sum + t          fold:  touches a carried variable or a serial memory, or needs what does
//! y[j] = sum             post:  a store that nothing waits for
//! ```
//!
//! A branch appears in each part that has some of its statements. An inner loop stays whole. A value that one part
//! defines and a later one needs goes through a *channel*, a variable that the caller moves through local memory.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::dependence::{Dependence, arithmetic};
use super::folds::Regrouping;
use super::fragment::*;
use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Map,
    Fold,
    Post,
}

/// The parts of a loop's body. They share its values and ids, so they are only ever copied.
pub(crate) struct Split {
    /// The `U32` that says which iteration this is, from 0.
    pub number: Value,
    /// What follows from that alone, the counter included.
    pub arithmetic: Block,
    pub map: Block,
    pub fold: Block,
    pub post: Block,
    /// What the map sets, for the fold or the post.
    pub inward: Vec<Channel>,
    /// What the fold sets, for the post.
    pub outward: Vec<Channel>,
    /// The checks, which must all pass before the map starts if the loop has effects. The map then has none.
    pub checks: Block,
    /// Set if the map also folds, each lane for itself.
    pub regrouping: Option<Regrouping>,
}

/// A scalar on its way between parts.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    pub var: Var,
    /// The kept row that holds it anyway.
    pub row: Option<Memory>,
    pub for_fold: bool,
    pub for_post: bool,
}

/// A statement that is not a branch, with all that is inside it.
struct Leaf<'a> {
    statement: &'a Statement,
    /// The values that it and the branches around it use.
    needs: BTreeSet<Value>,
    vars: BTreeSet<Var>,
    /// Each memory that it touches, and whether it writes there.
    touches: Vec<(Memory, bool)>,
    /// Whether it has a loop without a counter. What follows may rely on that having ended.
    may_spin: bool,
}

fn leaves<'a>(block: &'a Block, guards: &BTreeSet<Value>, found: &mut Vec<Leaf<'a>>) {
    for statement in block {
        let (mut needs, whole) = (guards.clone(), std::slice::from_ref(statement));
        if let Stmt::If(condition, ..) = statement.kind {
            needs.extend(condition.as_value());
            statement.kind.blocks().for_each(|arm| leaves(arm, &needs, found));
            continue;
        }
        needs.extend(free_values(whole));
        let may_spin = contains(whole, &mut |stmt| matches!(stmt, Stmt::Loop(..)));
        let mut leaf = Leaf { statement, needs, vars: BTreeSet::new(), touches: Vec::new(), may_spin };
        walk(whole, &mut |Statement { kind, .. }| match kind {
            Stmt::Set(var, _) | Stmt::Let(_, Expr::Get(var)) => _ = leaf.vars.insert(*var),
            _ => {
                leaf.touches.extend(kind.address().map(|at| (at.memory, !matches!(kind, Stmt::Let(_, Expr::Load(_))))))
            }
        });
        found.push(leaf);
    }
}

impl Leaf<'_> {
    fn conflicts_with(&self, other: &Self) -> bool {
        let clashes =
            |&(memory, writes): &(Memory, bool)| other.touches.iter().any(|it| it.0 == memory && (writes || it.1));
        self.touches.iter().any(clashes)
    }
}

/// The phase of each statement of `body` that is not a branch. Stores stay in the fold unless `posts`.
pub(super) fn phases(body: &Block, dependence: &Dependence, posts: bool) -> FxHashMap<StmtId, Phase> {
    let mut all = Vec::new();
    leaves(body, &BTreeSet::new(), &mut all);
    let checks = has_checks(body);
    // A loop that never ends must not run in an iteration that Rust would not reach.
    let mut is_ordered =
        |stmt: &Stmt| matches!(stmt, Stmt::WriteImage(..)) || (checks && matches!(stmt, Stmt::Loop(..)));
    let (mut vars, mut values, mut folded) = (dependence.carried.clone(), BTreeSet::new(), vec![false; all.len()]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (place, leaf) in all.iter().enumerate() {
            let folds = !folded[place]
                && (!leaf.vars.is_disjoint(&vars)
                    || !leaf.needs.is_disjoint(&values)
                    || leaf.touches.iter().any(|(memory, _)| dependence.serial.contains(memory))
                    || leaf.touches.iter().any(|(memory, writes)| *writes && dependence.deferred.contains(memory))
                    || contains(std::slice::from_ref(leaf.statement), &mut is_ordered)
                    || (0..place).any(|earlier| {
                        folded[earlier] && (all[earlier].may_spin || leaf.conflicts_with(&all[earlier]))
                    }));
            if folds {
                (folded[place], changed) = (true, true);
                vars.extend(&leaf.vars);
                values.extend(if let Stmt::Let(value, _) = leaf.statement.kind { Some(value) } else { None });
            }
        }
    }
    let mut phases: Vec<Phase> = folded.iter().map(|&folded| if folded { Phase::Fold } else { Phase::Map }).collect();
    for (place, leaf) in all.iter().enumerate().rev().filter(|&(place, _)| posts && folded[place]) {
        let is_awaited =
            (place + 1..all.len()).any(|later| phases[later] == Phase::Fold && leaf.conflicts_with(&all[later]));
        if matches!(leaf.statement.kind, Stmt::Store(at, _) if !dependence.serial.contains(&at.memory)) && !is_awaited {
            phases[place] = Phase::Post;
        }
    }
    all.iter().map(|leaf| leaf.statement.id).zip(phases).collect()
}

fn project(block: &Block, phases: &FxHashMap<StmtId, Phase>, phase: Phase) -> Block {
    let part = |statement: &Statement| match &statement.kind {
        Stmt::If(condition, then, otherwise) => {
            let kind = Stmt::If(*condition, project(then, phases, phase), project(otherwise, phases, phase));
            Some(Statement { kind, ..*statement })
        }
        _ => (phases[&statement.id] == phase).then(|| statement.clone()),
    };
    block.iter().filter_map(part).collect()
}

impl Split {
    /// Splits a loop that nothing leaves early, or says why its checks forbid that.
    pub fn of(
        kernel: &mut Kernel,
        counted: &ForLoop,
        dependence: &Dependence,
        regroups: bool,
        posts: bool,
    ) -> Result<Self, &'static str> {
        let (number, mut body) = (kernel.temporary(Scalar::U32), counted.body.clone());
        let (mut known, follows) =
            (kernel.build(|out| define_counter(out, counted, number)), arithmetic(kernel, counted));
        extract(&mut body, &mut known, &mut |stmt| matches!(stmt, Stmt::Let(value, _) if follows.contains(value)));

        let uncarried = Dependence { carried: BTreeSet::new(), ..dependence.clone() };
        let is_all_map = |body: &Block| phases(body, &uncarried, false).values().all(|&phase| phase == Phase::Map);
        let may_regroup = regroups && !dependence.carried.is_empty() && is_all_map(&body);
        let regrouping = may_regroup.then(|| Regrouping::of(kernel, &mut body, &dependence.carried, number)).flatten();
        let phases = phases(&body, if regrouping.is_some() { &uncarried } else { dependence }, posts);
        let [mut map, mut fold, mut post] =
            [Phase::Map, Phase::Fold, Phase::Post].map(|phase| project(&body, &phases, phase));
        // The owner reports such a check itself. Helpers have run ahead of it, so they must not rely on it or leave a trace.
        if has_checks(&fold) && (contains(&body, &mut has_effect) || !only_checks_floats(kernel, &fold)) {
            return Err("a check in it depends on earlier iterations");
        }
        let mut checks = Block::new();
        if has_checks(&map) && contains(&body, &mut has_effect) {
            let folded = regrouping.as_ref().map(Regrouping::vars).unwrap_or_default();
            checks = match checks_alone(kernel, map.clone(), &folded) {
                // The obstacle may be in an inner loop, which the owner runs if the folds keep their order.
                Err(_) if regrouping.is_some() => return Self::of(kernel, counted, dependence, false, posts),
                checks => checks?,
            };
            remove_statements(&mut map, &|stmt| matches!(stmt, Stmt::Check(..)));
        }

        prune(&mut post);
        let for_post = free_values(&post);
        let outward = connect(kernel, &mut fold, [(&mut Block::new(), BTreeSet::new()), (&mut post, for_post.clone())]);
        prune(&mut fold);
        let for_fold = free_values(&fold);
        let inward = connect(kernel, &mut map, [(&mut fold, for_fold), (&mut post, for_post)]);
        let [map, fold, post, checks] = [map, fold, post, checks].map(|part| {
            let mut whole = [known.clone(), part].concat();
            prune(&mut whole);
            whole
        });
        Ok(Self { number, arithmetic: known, map, fold, post, inward, outward, checks, regrouping })
    }
}

fn define_counter(out: &mut Builder, counted: &ForLoop, number: Value) {
    let number = out.cast(number.into(), out.kernel.type_of(counted.start).scalar);
    let counter = match counted.walk {
        Walk::Up | Walk::UpInclusive => out.binary(BinaryOp::Add, counted.start, number),
        Walk::Down => {
            let last = out.with_number(BinaryOp::Sub, counted.end, 1);
            out.binary(BinaryOp::Sub, last, number)
        }
        Walk::Step { step, .. } => {
            let moved = out.binary(BinaryOp::Mul, number, step);
            out.binary(BinaryOp::Add, counted.start, moved)
        }
    };
    out.push(Stmt::Let(counted.counter, Expr::Copy(counter)));
}

fn is_kept(kernel: &Kernel, address: Address) -> bool {
    matches!(kernel.memories[address.memory].space, Space::Local(_))
}

/// Whether each check is outside any branch, and follows from comparisons of floats alone, as that of
/// `partial_cmp().unwrap()` does. Such a check proves nothing about an index.
fn only_checks_floats(kernel: &Kernel, block: &Block) -> bool {
    let mut known = BTreeSet::new();
    block.iter().all(|statement| {
        let follows = all_operands(&statement.kind, |operand| known.contains(&operand));
        match statement.kind {
            Stmt::Let(value, Expr::Compare(_, a, _)) if kernel.type_of(a).scalar.is_float() => _ = known.insert(value),
            Stmt::Let(value, Expr::Compare(..) | Expr::Select(..) | Expr::Binary(..) | Expr::Not(_)) if follows => {
                _ = known.insert(value)
            }
            Stmt::Check(holds, ..) => return holds.as_value().is_some_and(|holds| known.contains(&holds)),
            _ => return !has_checks(std::slice::from_ref(statement)),
        }
        true
    })
}

/// The checks of a map, and what they need.
fn checks_alone(kernel: &Kernel, mut map: Block, folded: &[Var]) -> Result<Block, &'static str> {
    remove_statements(&mut map, &|stmt| {
        matches!(stmt, Stmt::Store(..)) || matches!(stmt, Stmt::Set(var, _) if folded.contains(var))
    });
    loop {
        let (size, mut read) = (count_statements(&map), BTreeSet::new());
        walk(&map, &mut |it| read.extend(if let Stmt::Let(_, Expr::Get(var)) = it.kind { Some(var) } else { None }));
        remove_statements(&mut map, &|stmt| matches!(stmt, Stmt::Set(var, _) if !read.contains(var)));
        prune(&mut map);
        if count_statements(&map) == size {
            break;
        }
    }
    // The map repeats these loads without the checks, so they must give the same again.
    let mut may_change = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Expr::Load(at)) if !kernel.memories[at.memory].is_read_only() && !is_kept(kernel, *at));
    match contains(&map, &mut may_change) {
        true => Err("it stores, and a check in it depends on memory that is written"),
        false => Ok(map),
    }
}

/// Makes channels for what `source` defines of the values that the fold and the post want.
fn connect(kernel: &mut Kernel, source: &mut Block, mut users: [(&mut Block, BTreeSet<Value>); 2]) -> Vec<Channel> {
    let (defined, mut channels) = (defined_values(source), Vec::new());
    for value in (&users[0].1 | &users[1].1).into_iter().filter(|value| defined.contains(value)) {
        let (Type { scalar, lanes }, row) = (kernel.values[value].ty, kept_in(kernel, source, value));
        let vars: Vec<Var> = (0..lanes).map(|_| kernel.variable(scalar, "term")).collect();
        let [for_fold, for_post] = [0, 1].map(|user| users[user].1.contains(&value));
        channels.extend(vars.iter().map(|&var| Channel { var, row, for_fold, for_post }));
        let mut export = |out: &mut Builder, statement: Statement| {
            let defines = matches!(statement.kind, Stmt::Let(defined, _) if defined == value);
            out.keep(statement);
            for (&var, lane) in vars.iter().zip(if defines { take_apart(out, value.into()) } else { Vec::new() }) {
                out.push(Stmt::Set(var, lane));
            }
        };
        *source = kernel.build(|out| {
            // A branch may skip the definition.
            vars.iter().for_each(|&var| out.push(Stmt::Set(var, Const { scalar, bits: 0 }.into())));
            let rest = out.rewritten(&mut export, std::mem::take(source));
            out.block.extend(rest);
        });
        for (user, _) in users.iter_mut().filter(|(_, wanted)| wanted.contains(&value)) {
            let import = kernel.build(|out| {
                let lanes = vars.iter().map(|&var| out.get(var)).collect();
                out.push(Stmt::Let(value, put_together(lanes)));
            });
            user.splice(..0, import);
        }
    }
    channels
}

/// The kept row whose element is `value` once `block` has run.
fn kept_in(kernel: &Kernel, block: &Block, value: Value) -> Option<Memory> {
    let mut holders = BTreeSet::new();
    for statement in block {
        match statement.kind {
            Stmt::Let(loaded, Expr::Load(at)) if is_kept(kernel, at) && loaded == value => {
                _ = holders.insert(at.memory)
            }
            Stmt::Store(at, stored) if is_kept(kernel, at) && stored == value.into() => _ = holders.insert(at.memory),
            Stmt::Store(at, _) => _ = holders.remove(&at.memory),
            _ => {}
        }
    }
    holders.pop_first()
}
