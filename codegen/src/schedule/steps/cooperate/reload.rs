//! Carries in a variable the element that a loop loads again from a position that it has noted.
//!
//! ```text
//! for j in 1..n {                           if 1 < n { held = x[best] }
//!     if x[j] > x[best] { best = j }   =>   for j in 1..n { if x[j] > held { best = j;  held = x[j] } }
//! }
//! ```
//!
//! No load then waits for an earlier iteration. The memory is constant, and each variable through which the position
//! passes gets a *shadow*, which holds the element at that position.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::dependence::exposed;
use super::fragment::{prune, zero};
use crate::analysis::access::{Along, Summary};
use crate::ir::*;

struct Reload {
    /// The place in the loop's body of the load, and of the one that walks the same array.
    places: [usize; 2],
    /// The variable that holds the position, then those through which it passes.
    vars: Vec<Var>,
}

pub(super) fn carry_reloads(kernel: &mut Kernel, summary: &mut Summary) -> bool {
    let mut found = FxHashMap::default();
    walk(&kernel.body, &mut |statement| {
        if let Stmt::For(counted @ ForLoop { walk: Walk::Up, .. }) = &statement.kind {
            found.extend(Reload::find(kernel, summary, counted).map(|reload| (counted.label, reload)));
        }
    });
    kernel.rewrite(&mut |out, statement| match statement.kind {
        Stmt::For(counted) if let Some(reload) = found.get(&counted.label) => reload.carry(out, counted),
        _ => out.keep(statement),
    });
    !found.is_empty()
}

/// The variable that each value of a block reads.
fn reads(block: &[Statement]) -> FxHashMap<Operand, Var> {
    let mut reads = FxHashMap::default();
    walk(block, &mut |statement| {
        if let Stmt::Let(value, Expr::Get(var)) = statement.kind {
            reads.insert(value.into(), var);
        }
    });
    reads
}

impl Reload {
    fn find(kernel: &Kernel, summary: &mut Summary, counted: &ForLoop) -> Option<Self> {
        // Every iteration begins with these, so they have run before any variable is set.
        let is_plain = |it: &&Statement| matches!(&it.kind, Stmt::Let(_, expr) if !expr.has_effect());
        let head = &counted.body[..counted.body.iter().take_while(is_plain).count()];
        let loads: Vec<usize> = (0..head.len())
            .filter(|&place| head[place].kind.address().is_some_and(|at| kernel.memories[at.memory].is_read_only()))
            .collect();
        let assigned = assigned_vars(&counted.body);
        let positions: BTreeMap<Var, Operand> =
            reads(head).into_iter().filter(|(_, var)| assigned.contains(var)).map(|(read, var)| (var, read)).collect();
        let pairs = loads.iter().flat_map(|&again| loads.iter().map(move |&walker| [again, walker]));
        let mut cases = pairs
            .filter(|[again, walker]| again != walker)
            .flat_map(|places| positions.iter().map(move |it| (places, it)));
        cases.find_map(|(places, (&var, &position))| Self::of(summary, counted, places, var, position))
    }

    fn of(summary: &mut Summary, counted: &ForLoop, places: [usize; 2], var: Var, position: Operand) -> Option<Self> {
        let [again, walker] = places.map(|place| summary.access(counted.body[place].id).cloned());
        let (again, walker, along) = (again?, walker?, Along::Loop(counted.label));
        let (stride, bits) = (summary.stride(walker.index, along)?, summary.indices.bits(walker.index));
        // What is left of an index without a position, which must not change.
        let mut base = |index, position: Operand| {
            let position = Some(summary.index(position)).filter(|&it| summary.indices.bits(it) == bits)?;
            let moved = summary.indices.multiply(stride, position)?;
            let index = Some(index).filter(|&it| summary.indices.bits(it) == bits)?;
            summary.indices.subtract(index, moved).filter(|&base| !summary.depends_on(base, along))
        };
        let start = base(again.index, position).filter(|_| (again.memory, again.ty) == (walker.memory, walker.ty))?;
        let (mut sets, reads, mut vars) = (Vec::new(), reads(&counted.body), vec![var]);
        walk(&counted.body, &mut |it| {
            sets.extend(if let Stmt::Set(var, to) = it.kind { Some((var, to)) } else { None })
        });
        let mut done = 0;
        while let Some(&target) = vars.get(done) {
            for (_, operand) in sets.iter().filter(|(var, _)| *var == target) {
                match reads.get(operand) {
                    Some(source) if vars.contains(source) => {}
                    Some(&source) => vars.push(source),
                    None => (base(walker.index, *operand)? == start).then_some(())?,
                }
            }
            done += 1;
        }
        // Only the first has a shadow when an iteration begins.
        let unset: BTreeSet<Var> = exposed(&counted.body);
        vars[1..].iter().all(|var| !unset.contains(var)).then_some(Self { places, vars })
    }

    fn carry(&self, out: &mut Builder, mut counted: ForLoop) {
        let [again, walker] = self.places.map(|place| match counted.body[place].kind {
            Stmt::Let(value, _) => value,
            _ => unreachable!("both are loads"),
        });
        let ty = out.kernel.values[again].ty;
        let shadows: FxHashMap<Var, Var> =
            self.vars.iter().map(|&var| (var, out.kernel.variable(ty, "held"))).collect();
        let (held, blank) = (shadows[&self.vars[0]], zero(out, ty));
        let mut first = counted.body[..=self.places[0]].to_vec();
        first.push(out.kernel.statement(Stmt::Set(held, again.into()), out.at));
        prune(&mut first);
        let mut renamer = Renamer::default();
        renamer.values.insert(counted.counter, counted.start);
        let (first, runs) = (renamer.block(out.kernel, &first), out.less(counted.start, counted.end));
        out.push(Stmt::Set(held, blank));
        out.push(Stmt::If(runs, first, Block::new()));

        counted.body[self.places[0]].kind = Stmt::Let(again, Expr::Get(held));
        let mut elements = FxHashMap::default();
        let mut shadow = |out: &mut Builder, statement: Statement| {
            match statement.kind {
                Stmt::Let(value, Expr::Get(var)) if let Some(&shadow) = shadows.get(&var) => {
                    elements.insert(Operand::from(value), out.get(shadow));
                }
                Stmt::Set(var, position) if let Some(&shadow) = shadows.get(&var) => {
                    out.push(Stmt::Set(shadow, elements.get(&position).copied().unwrap_or(walker.into())));
                }
                _ => {}
            }
            out.keep(statement);
        };
        counted.body = out.rewritten(&mut shadow, counted.body);
        out.kernel.notes.push(format!("the loop at {} carries the element that it would load again", out.at));
        out.push(Stmt::For(counted));
    }
}
