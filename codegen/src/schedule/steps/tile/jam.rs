//! Runs the copies of a tile in step, one statement at a time.
//!
//! What is the same along an axis is done once along it. Control flow that all copies share is entered once. Where they
//! may part, each copy runs the whole statement alone, unless they turn out to agree on a branch that is worth sharing.

use std::collections::BTreeSet;

use super::Tile;
use crate::analysis::varying::Votes;
use crate::analysis::varying::{Axes, Varying, X, Y};
use crate::ir::*;
use crate::schedule::draft::Aliases;

/// Writes `body` for a tile whose first work-item has the `U64` ids `first`. Only one body that stores may be jammed
/// into a kernel for a tile of several work-items.
pub(crate) fn jam(
    out: &mut Builder,
    body: &[Statement],
    tile: Tile,
    first: &[Operand],
    votes: &Votes,
    aliases: &mut Aliases,
) -> Jam {
    let tiled = if tile.columns() > 1 { X } else { 0 } | if tile.rows > 1 { Y } else { 0 };
    let varying = Varying::of(out.kernel, body, tiled, votes.clone());
    let mut jam = Jam { varying, tiled, columns: tile.columns() as usize, copies: Vec::new() };
    for copy in 0..tile.len() {
        let offsets = [tile.x_offset(copy % tile.columns()), copy / tile.columns(), 0];
        let ids = first.iter().zip(offsets).map(|(&id, offset)| out.with_number(BinaryOp::Add, id, offset)).collect();
        jam.copies.push(Renamer { work_item: ids, ..Renamer::default() });
    }
    jam.give_homes(out.kernel, body, aliases);
    jam.block(out, body);
    jam
}

pub(crate) struct Jam {
    varying: Varying,
    tiled: Axes,
    columns: usize,
    /// Row by row.
    copies: Vec<Renamer>,
}

impl Jam {
    /// The first copy that agrees with `copy` on whatever varies only along `axes`.
    fn leader(&self, copy: usize, axes: Axes) -> usize {
        let column = copy % self.columns;
        (if axes & X != 0 { column } else { 0 }) + (if axes & Y != 0 { copy - column } else { 0 })
    }

    /// Gives each copy but the first its own variables, private arrays and aliases.
    fn give_homes(&mut self, kernel: &mut Kernel, body: &[Statement], aliases: &mut Aliases) {
        let (mut vars, mut memories) = (BTreeSet::new(), BTreeSet::new());
        walk(body, &mut |statement| match &statement.kind {
            Stmt::Set(var, _) => _ = vars.insert(*var),
            Stmt::Store(place, _) => _ = memories.insert(place.memory),
            _ => {}
        });
        for var in vars {
            for copy in 1..self.copies.len() {
                let home = match self.leader(copy, self.varying.var(var)) {
                    0 => var,
                    leader if leader == copy => kernel.vars.add(kernel.vars[var].clone()),
                    leader => self.copies[leader].vars[&var],
                };
                self.copies[copy].vars.insert(var, home);
            }
        }
        let (global, private): (Vec<_>, Vec<_>) = memories.into_iter().partition(|&memory| kernel.is_global(memory));
        for memory in private.into_iter().chain(global) {
            for copy in &mut self.copies[1..] {
                let own = kernel.memories.add(kernel.memories[memory].clone());
                copy.memories.insert(memory, own);
                if kernel.is_global(memory) {
                    aliases.0.insert(own, memory);
                }
            }
        }
    }

    fn block(&mut self, out: &mut Builder, block: &[Statement]) {
        for statement in block {
            out.at = statement.at;
            match &statement.kind {
                Stmt::Let(vote, Expr::Copy(condition)) if self.varying.votes.contains(vote) => {
                    let all = self.combined(out, BinaryOp::And, *condition);
                    self.copies.iter_mut().for_each(|copy| _ = copy.values.insert(*vote, all));
                }
                Stmt::Let(value, _) => self.along(out, statement, self.varying.operand((*value).into())),
                Stmt::Set(var, _) => self.along(out, statement, self.varying.var(*var)),
                Stmt::Check(holds, ..) => self.along(out, statement, self.varying.operand(*holds)),
                Stmt::Break(_) => self.along(out, statement, 0),
                stmt if stmt.blocks().next().is_none() => self.along(out, statement, self.tiled),
                stmt if !self.varying.diverges(stmt) => self.together(out, statement),
                Stmt::If(condition, then, otherwise) => self.branch(out, statement, *condition, [then, otherwise]),
                _ => self.along(out, statement, self.tiled),
            }
        }
    }

    /// Writes a whole statement once for each copy that differs from those before it along `axes`.
    fn along(&mut self, out: &mut Builder, statement: &Statement, axes: Axes) {
        for copy in 0..self.copies.len() {
            let leader = self.leader(copy, axes);
            if leader == copy {
                out.block.push(self.copies[copy].statement(out.kernel, statement));
            } else if let Stmt::Let(value, _) = statement.kind {
                let shared = self.copies[leader].operand(value.into());
                self.copies[copy].values.insert(value, shared);
            }
        }
    }

    /// Writes a branch, loop or scope that all copies go through together.
    fn together(&mut self, out: &mut Builder, statement: &Statement) {
        let mut joint = statement.clone();
        self.copies[0].rename(out.kernel, &mut joint);
        if let (Stmt::For(original), Stmt::For(renamed)) = (&statement.kind, &joint.kind) {
            for copy in &mut self.copies {
                copy.values.insert(original.counter, renamed.counter.into());
            }
        }
        for inner in joint.kind.blocks_mut() {
            *inner = out.nested(|out| self.block(out, inner));
        }
        out.block.push(joint);
    }

    /// `And` or `Or` of a condition over all copies.
    pub fn combined(&self, out: &mut Builder, op: BinaryOp, condition: Operand) -> Operand {
        let axes = self.varying.operand(condition);
        let leaders = (0..self.copies.len()).filter(|&copy| self.leader(copy, axes) == copy);
        let conditions: Vec<Operand> = leaders.map(|copy| self.copies[copy].operand(condition)).collect();
        out.combine(op, &conditions)
    }

    /// Writes a branch that copies may disagree on. Most tiles lie inside a guard or away from an edge, and those stay
    /// in step through its heavier side.
    fn branch(&mut self, out: &mut Builder, statement: &Statement, condition: Operand, sides: [&Block; 2]) {
        let [then, otherwise] = sides.map(|side| weight(out.kernel, side));
        let apart = out.nested(|out| self.along(out, statement, self.tiled));
        if then.max(otherwise) == 0 {
            return out.block.extend(apart);
        }
        let heavy_then = then >= otherwise;
        let agreed = self.combined(out, if heavy_then { BinaryOp::And } else { BinaryOp::Or }, condition);
        let in_step = out.nested(|out| self.block(out, sides[usize::from(!heavy_then)]));
        out.at = statement.at;
        out.push(if heavy_then { Stmt::If(agreed, in_step, apart) } else { Stmt::If(agreed, apart, in_step) });
    }
}

/// Roughly how much copies gain by running a block in step.
fn weight(kernel: &Kernel, block: &[Statement]) -> usize {
    let accesses = count(block, |stmt| stmt.address().is_some_and(|place| kernel.is_global(place.memory)));
    accesses * (1 + 8 * count(block, Stmt::is_loop))
}
