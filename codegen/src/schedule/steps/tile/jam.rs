//! Runs the copies of a tile in step, one statement at a time.
//!
//! What is the same along an axis is done once along it. Control flow that all copies share is entered once. Where they
//! may part, each copy runs the whole statement alone, unless they turn out to agree on a branch that is worth sharing.

use std::collections::BTreeSet;

use super::Tile;
use crate::analysis::varying::Votes;
use crate::analysis::varying::{Axes, Varying};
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
    let offsets: [Vec<u32>; 3] =
        [(0..tile.columns()).map(|column| tile.x_offset(column)).collect(), (0..tile.rows).collect(), vec![0]];
    let along = |(&id, offsets): (&Operand, &Vec<u32>)| {
        offsets.iter().map(|&offset| out.with_number(BinaryOp::Add, id, offset)).collect()
    };
    let ids = first.iter().zip(&offsets).map(along).collect();
    let slots = offsets.map(|offsets| offsets.iter().map(|&at| Const::int(Scalar::U32, at.into()).into()).collect());
    Jam::write(out, body, ids, slots, votes, aliases)
}

pub(crate) struct Jam {
    varying: Varying,
    tiled: Axes,
    /// Along each axis, the `U32` local id of each position in the tile.
    slots: [Vec<Operand>; 3],
    /// Row by row, and plane by plane.
    copies: Vec<Renamer>,
}

impl Jam {
    /// Writes `body` for a tile with these `slots`, and these `U64` ids at each position along each axis.
    ///
    /// The body may be that of a whole block of work-items: outside any branch on which they differ, it may ask for its
    /// local ids, reduce over the block, and wait at barriers. Its uses of local memory must not race within the tile.
    pub fn write(
        out: &mut Builder,
        body: &[Statement],
        ids: Vec<Vec<Operand>>,
        slots: [Vec<Operand>; 3],
        votes: &Votes,
        aliases: &mut Aliases,
    ) -> Self {
        let tiled = (0..3).filter(|&axis| slots[axis].len() > 1).map(|axis| 1 << axis).sum();
        let (varying, count) =
            (Varying::of(out.kernel, body, tiled, votes.clone()), slots.iter().map(Vec::len).product());
        let mut jam = Self { varying, tiled, slots, copies: Vec::new() };
        for copy in 0..count {
            let work_item = ids.iter().zip(jam.position(copy)).map(|(ids, at)| ids[at]).collect();
            jam.copies.push(Renamer { work_item, ..Renamer::default() });
        }
        jam.give_homes(out.kernel, body, aliases);
        jam.block(out, body);
        jam
    }

    fn position(&self, copy: usize) -> [usize; 3] {
        let [columns, rows] = [self.slots[0].len(), self.slots[1].len()];
        [copy % columns, copy / columns % rows, copy / columns / rows]
    }

    /// The first copy that agrees with `copy` on whatever varies only along `axes`.
    fn leader(&self, copy: usize, axes: Axes) -> usize {
        let position = self.position(copy);
        let kept = |axis: usize| if axes & 1 << axis != 0 { position[axis] } else { 0 };
        (0..3).rev().fold(0, |leader, axis| leader * self.slots[axis].len() + kept(axis))
    }

    /// What the copies that differ in an operand have for it.
    fn each(&self, operand: Operand) -> Vec<Operand> {
        let axes = self.varying.operand(operand);
        let leaders = (0..self.copies.len()).filter(|&copy| self.leader(copy, axes) == copy);
        leaders.map(|copy| self.copies[copy].operand(operand)).collect()
    }

    /// Gives each copy but the first its own variables, private arrays and aliases.
    fn give_homes(&mut self, kernel: &mut Kernel, body: &[Statement], aliases: &mut Aliases) {
        let (mut vars, mut memories) = (BTreeSet::new(), BTreeSet::new());
        walk(body, &mut |statement| match &statement.kind {
            Stmt::Set(var, _) => _ = vars.insert(*var),
            Stmt::Store(place, _) if !kernel.is_local(place.memory) => _ = memories.insert(place.memory),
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
                &Stmt::Let(value, Expr::Grid(GridQuery::LocalId, axis)) => {
                    for copy in 0..self.copies.len() {
                        let slot = self.slots[usize::from(axis)][self.position(copy)[usize::from(axis)]];
                        self.copies[copy].values.insert(value, slot);
                    }
                }
                &Stmt::Let(value, Expr::Group(reduce @ GroupOp::Reduce(op), ref operands)) => {
                    let ty = out.kernel.values[value].ty;
                    let own = self.each(operands[0]).into_iter().reduce(|a, b| out.value(ty, op.apply(a, b)));
                    let all = out.value(ty, Expr::Group(reduce, own.into_iter().collect()));
                    self.copies.iter_mut().for_each(|copy| _ = copy.values.insert(value, all));
                }
                Stmt::Store(place, stored) if out.kernel.is_local(place.memory) => {
                    self.along(out, statement, self.varying.operand(place.index) | self.varying.operand(*stored))
                }
                Stmt::Let(value, _) => self.along(out, statement, self.varying.operand((*value).into())),
                Stmt::Set(var, _) => self.along(out, statement, self.varying.var(*var)),
                Stmt::Check(holds, ..) => self.along(out, statement, self.varying.operand(*holds)),
                Stmt::Break(_) | Stmt::Barrier => self.along(out, statement, 0),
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
        out.combine(op, &self.each(condition))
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
