//! Which numbers and which branches differ between the work-items of a tile.

mod settled;
mod uniformity;

use rustc_hash::FxHashSet;
pub use uniformity::check_uniformity;

use crate::ir::*;

/// The axes along which something may differ, one bit each.
pub type Axes = u8;
pub const X: Axes = 1;
pub const Y: Axes = 2;

/// Copies of conditions, each of which is to hold only if the condition does in every work-item of a tile.
pub type Votes = FxHashSet<Value>;

pub struct Varying {
    tiled: Axes,
    pub votes: Votes,
    values: Vec<Axes>,
    vars: Vec<Axes>,
    /// Loops and scopes that only some work-items may jump out of.
    left_by_some: FxHashSet<Label>,
    changed: bool,
}

impl Varying {
    /// Analyses `body`, which has no `Return`, for a tile that extends along `tiled`.
    pub fn of(kernel: &Kernel, body: &[Statement], tiled: Axes, votes: Votes) -> Self {
        let (values, vars) = (vec![0; kernel.values.len()], vec![0; kernel.vars.len()]);
        let mut varying = Self { tiled, votes, values, vars, left_by_some: FxHashSet::default(), changed: true };
        while std::mem::take(&mut varying.changed) {
            varying.visit(kernel, body, &mut Vec::new());
        }
        varying
    }

    pub fn operand(&self, operand: Operand) -> Axes {
        operand.as_value().map_or(0, |value| self.values[value.index()])
    }

    pub fn var(&self, var: Var) -> Axes {
        self.vars[var.index()]
    }

    /// Whether work-items may take different paths through a statement with blocks.
    pub fn diverges(&self, stmt: &Stmt) -> bool {
        self.operands(stmt) != 0 || stmt.label().is_some_and(|label| self.left_by_some.contains(&label))
    }

    fn operands(&self, stmt: &Stmt) -> Axes {
        let mut axes = 0;
        stmt.each_operand(|operand| axes |= self.operand(operand));
        axes
    }

    /// `around` has the label of each enclosing statement, and whether it diverges.
    fn visit(&mut self, kernel: &Kernel, block: &[Statement], around: &mut Vec<(Option<Label>, bool)>) {
        for Statement { kind, .. } in block {
            match kind {
                Stmt::Let(vote, _) if self.votes.contains(vote) => {}
                Stmt::Let(_, Expr::Group(GroupOp::Reduce(_), _)) => {}
                Stmt::Let(value, expr) => {
                    let own = match expr {
                        Expr::Grid(_, axis) => (1 << axis) & self.tiled,
                        Expr::Get(var) => self.var(*var),
                        // Only staging gives a tile local memory, and it keeps writes and reads a barrier apart.
                        Expr::Load(place) if kernel.is_local(place.memory) => 0,
                        Expr::Load(place) if !kernel.memories[place.memory].is_read_only() => self.tiled,
                        other if other.has_effect() => self.tiled,
                        _ => 0,
                    };
                    self.values[value.index()] = own | self.operands(kind);
                }
                Stmt::Set(var, operand) => {
                    let by_some = around.iter().any(|&(_, diverges)| diverges);
                    let axes = if by_some { self.tiled } else { self.var(*var) | self.operand(*operand) };
                    self.changed |= std::mem::replace(&mut self.vars[var.index()], axes) != axes;
                }
                Stmt::Break(target) | Stmt::Continue(target) => {
                    let mut crossed = around.iter().rev().take_while(|(label, _)| *label != Some(*target));
                    if crossed.any(|&(_, diverges)| diverges) {
                        self.changed |= self.left_by_some.insert(*target);
                    }
                }
                Stmt::If(..) | Stmt::Loop(..) | Stmt::Scope(..) | Stmt::For(_) => {
                    if let Stmt::For(counted) = kind {
                        self.values[counted.counter.index()] = self.operands(kind);
                    }
                    around.push((kind.label(), self.diverges(kind)));
                    kind.blocks().for_each(|inner| self.visit(kernel, inner, around));
                    around.pop();
                }
                _ => {}
            }
        }
    }
}
