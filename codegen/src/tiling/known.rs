//! The integers that the host could work out before a launch, and the loops that they bound.

use std::collections::BTreeSet;

use super::edit::is_loop;
use super::facts::{Fact, Facts, Numbers};
use super::unroll::MAX_TURNS;
use crate::ir::*;

/// The integers that depend on nothing but inputs, in one launch.
pub(super) struct Known(Vec<Option<Const>>);

impl Known {
    pub fn of(kernel: &Kernel, launch: &dyn Numbers) -> Self {
        Self::at(kernel, launch, &[])
    }

    /// With those that also depend on the ids of one work-item.
    pub fn at(kernel: &Kernel, launch: &dyn Numbers, ids: &[u64]) -> Self {
        let mut known = Self(vec![None; kernel.values.len()]);
        walk(&kernel.body, &mut |statement| {
            let Stmt::Let(value, expr) = &statement.kind else { return };
            let Type { scalar, lanes: 1 } = kernel.values[*value].ty else { return };
            known.0[value.index()] = match *expr {
                _ if scalar.is_float() => None,
                Expr::Input(input) => Some(integer_input(&kernel.inputs[input], launch)),
                Expr::Grid(GridQuery::GlobalId, axis) => ids.get(usize::from(axis)).map(|&bits| Const { scalar, bits }),
                _ => {
                    let mut expr = expr.clone();
                    expr.each_operand_mut(|operand| *operand = known.get(*operand).map_or(*operand, Operand::Const));
                    fold::evaluate(&expr, scalar)
                }
            };
        });
        known
    }

    pub fn get(&self, operand: Operand) -> Option<Const> {
        operand.as_value().map_or(operand.as_const(), |value| self.0[value.index()])
    }

    pub fn turns(&self, counted: &ForLoop) -> Option<i128> {
        let length = self.get(counted.end)?.as_int() - self.get(counted.start)?.as_int();
        let turns = match counted.walk {
            Walk::Up | Walk::Down => length,
            Walk::UpInclusive => length + 1,
            Walk::Step { step, .. } => (length - 1).checked_div(self.get(step)?.as_int())? + 1,
        };
        Some(turns.max(0))
    }

    /// Whether [`fix_short_loops`] gives this loop constant bounds.
    pub fn is_short(&self, counted: &ForLoop) -> bool {
        (counted.start.as_const().is_none() || counted.end.as_const().is_none())
            && self.turns(counted).is_some_and(|turns| (1..=MAX_TURNS).contains(&turns))
            && !contains(&counted.body, &mut |stmt| is_loop(stmt) || stmt.is_collective())
    }
}

fn integer_input(input: &InputInfo, launch: &dyn Numbers) -> Const {
    let stored = if let InputSource::Field { stored, .. } = input.source { stored.scalar } else { Scalar::U64 };
    Const::int(input.ty.scalar, Const { scalar: stored, bits: launch.input(input.source) }.as_int())
}

/// The integer inputs from which the bounds of some loops are computed.
fn bounding(kernel: &Kernel, chosen: impl Fn(&ForLoop) -> bool) -> BTreeSet<Input> {
    let (definitions, mut inputs) = (definitions(kernel), BTreeSet::new());
    let (mut waiting, mut seen) = (Vec::new(), BTreeSet::new());
    walk(&kernel.body, &mut |statement| {
        if matches!(&statement.kind, Stmt::For(counted) if chosen(counted)) {
            statement.kind.each_operand(|operand| waiting.extend(operand.as_value()));
        }
    });
    while let Some(value) = waiting.pop() {
        let Type { scalar, lanes } = kernel.values[value].ty;
        match definitions[value.index()].filter(|_| lanes == 1 && !scalar.is_float() && seen.insert(value)) {
            Some(Expr::Input(input)) => _ = inputs.insert(*input),
            Some(Expr::Load(_)) | None => {}
            Some(expr) => expr.each_operand(|operand| waiting.extend(operand.as_value())),
        }
    }
    inputs
}

/// The inputs on which the lengths of a kernel's loops depend.
pub fn loop_inputs(kernel: &Kernel) -> Vec<InputSource> {
    bounding(kernel, |_| true).into_iter().map(|input| kernel.inputs[input].source).collect()
}

/// Makes constants of the inputs that bound short innermost loops, such as a filter's radius. Returns whether any did.
pub(super) fn fix_short_loops(kernel: &mut Kernel, facts: &mut Facts) -> bool {
    let Some(launch) = facts.launch else { return false };
    let known = Known::of(kernel, launch);
    let inputs = bounding(kernel, |counted| known.is_short(counted));
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Let(_, expr) = &mut statement.kind
            && let Expr::Input(input) = *expr
            && inputs.contains(&input)
            && let info = &kernel.inputs[input]
            && facts.ask(Fact::Equal(info.source, launch.input(info.source)))
        {
            *expr = Expr::Copy(integer_input(info, launch).into());
        }
    });
    !inputs.is_empty()
}
