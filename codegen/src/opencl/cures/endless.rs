//! Finds the loops that might never end. A driver may delete such a loop if it has no effect, and the code after it,
//! whose checks may rest on the loop's exit condition, would then run.

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn loops(kernel: &Kernel) -> FxHashSet<Label> {
    let definitions = definitions(kernel);
    let mut endless = FxHashSet::default();
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Loop(label, body) = &statement.kind
            && !is_kept(*label, body, &definitions)
        {
            endless.insert(*label);
        }
    });
    endless
}

/// Whether every turn has an effect that no driver drops, or steps a counter that is tested against a fixed bound.
fn is_kept(label: Label, body: &Block, definitions: &[Option<&Expr>]) -> bool {
    let (mut defined, mut sets, mut continues) = (FxHashSet::default(), Vec::new(), false);
    walk(body, &mut |statement| match statement.kind {
        Stmt::Let(_, Expr::Input(_)) => {}
        Stmt::Let(value, _) => drop(defined.insert(Operand::from(value))),
        Stmt::Set(var, _) => sets.push(var),
        Stmt::Continue(target) => continues |= target == label,
        _ => {}
    });
    let definition = |operand: Operand| definitions[operand.as_value()?.index()];
    let current = |operand| match definition(operand) {
        Some(&Expr::Get(var)) if defined.contains(&operand) => Some(var),
        _ => None,
    };
    // What is known to be true or false on every turn that is followed by another.
    let (mut facts, mut steps) = (Vec::new(), Vec::new());
    for statement in body {
        match &statement.kind {
            stmt if stmt.synchronises() => return !continues,
            Stmt::If(condition, then, otherwise) if ends_in_jump(then) != ends_in_jump(otherwise) => {
                facts.push((*condition, ends_in_jump(otherwise)))
            }
            Stmt::Set(var, next) if sets.iter().filter(|set| *set == var).count() == 1 => {
                if let Some(&Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, Operand::Const(step))) = definition(*next)
                    && current(a) == Some(*var)
                    && step.scalar.is_integer()
                    && step.bits % 2 == 1
                {
                    steps.push((*var, *next));
                }
            }
            _ => {}
        }
    }
    // An odd step visits every value, the bound included, so any test that fails at the bound ends the loop.
    let counts = |counter, bound: Operand| {
        !defined.contains(&bound) && steps.iter().any(|&(var, next)| current(counter) == Some(var) || counter == next)
    };
    while let Some((fact, truth)) = facts.pop() {
        match definition(fact) {
            Some(&Expr::Not(a)) => facts.push((a, !truth)),
            Some(&Expr::Binary(op, a, b)) if op == if truth { BinaryOp::And } else { BinaryOp::Or } => {
                facts.extend([(a, truth), (b, truth)]);
            }
            Some(&Expr::Compare(op, a, b)) => {
                let strict = matches!(op, CompareOp::Lt | CompareOp::Gt | CompareOp::Ne) == truth;
                if strict && (counts(a, b) || counts(b, a)) {
                    return !continues;
                }
            }
            _ => {}
        }
    }
    false
}
