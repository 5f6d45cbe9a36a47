//! Loops as they are written: their induction variables, the conditions on which they go on, and what bounds them.
//!
//! This is for passes that rewrite a loop, and so need the very statement that steps a variable. The access summary follows a
//! variable through branches to a symbolic step, and the prover bounds any variable by induction. Neither has one statement to give.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::ir::*;

/// A condition that is used twice at each level would otherwise split into exponentially many.
const MAX_CONJUNCTS: usize = 64;

/// The statements of a loop's body, in order. They are known by their places in it.
pub struct Body<'a> {
    statements: Vec<&'a Statement>,
    /// The values that those statements define themselves, and where.
    definitions: FxHashMap<Value, (usize, &'a Expr)>,
    /// How often each variable is set, at any depth.
    sets: FxHashMap<Var, usize>,
}

/// A variable that an iteration changes once, from `before` to `after = before op by`.
#[derive(Clone, Copy)]
pub struct Induction {
    pub var: Var,
    pub before: Value,
    pub after: Operand,
    /// `Add` or `Sub`.
    pub op: BinaryOp,
    /// This may itself change from one iteration to the next.
    pub by: Operand,
    /// Where the variable is set.
    pub place: usize,
}

impl<'a> Body<'a> {
    pub fn new(statements: Vec<&'a Statement>) -> Self {
        let (mut definitions, mut sets) = (FxHashMap::default(), FxHashMap::default());
        for (place, &statement) in statements.iter().enumerate() {
            if let Stmt::Let(value, expr) = &statement.kind {
                definitions.insert(*value, (place, expr));
            }
            walk(std::slice::from_ref(statement), &mut |inner| {
                if let Stmt::Set(var, _) = inner.kind {
                    *sets.entry(var).or_default() += 1;
                }
            });
        }
        Self { statements, definitions, sets }
    }

    /// Where and how the body defines an operand, unless it comes from outside.
    pub fn definition(&self, operand: Operand) -> Option<(usize, &'a Expr)> {
        self.definitions.get(&operand.as_value()?).copied()
    }

    /// The expression of that definition.
    pub fn expr(&self, operand: Operand) -> Option<&'a Expr> {
        Some(self.definition(operand)?.1)
    }

    /// Whether `expr` gives the same in every iteration, provided that its operands do.
    pub fn is_invariant(&self, kernel: &Kernel, expr: &Expr) -> bool {
        if let Expr::Get(var) = expr { !self.sets.contains_key(var) } else { kernel.is_pure(expr) }
    }

    /// Its induction variables. An iteration that jumps before the `place` of one does not step it.
    pub fn inductions(&self) -> impl Iterator<Item = Induction> {
        self.statements.iter().enumerate().filter_map(|(place, statement)| {
            let Stmt::Set(var, after) = statement.kind else { return None };
            let &Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), before, by) = self.expr(after)? else {
                return None;
            };
            let is_induction = self.sets[&var] == 1 && self.expr(before) == Some(&Expr::Get(var));
            is_induction.then_some(Induction { var, before: before.as_value()?, after, op, by, place })
        })
    }

    /// The simpler conditions that all have the given values exactly where `condition` has the value `truth`.
    pub fn conjuncts(&self, condition: Operand, truth: bool) -> Vec<(Operand, bool)> {
        let (mut waiting, mut found) = (vec![(condition, truth)], Vec::new());
        while let Some((condition, truth)) = waiting.pop() {
            let conjunction = if truth { BinaryOp::And } else { BinaryOp::Or };
            match self.expr(condition) {
                Some(&Expr::Not(opposite)) => waiting.push((opposite, !truth)),
                Some(&Expr::Binary(op, a, b)) if op == conjunction && found.len() + waiting.len() < MAX_CONJUNCTS => {
                    waiting.extend([(b, truth), (a, truth)]);
                }
                _ => found.push((condition, truth)),
            }
        }
        found
    }
}

impl Induction {
    /// What it moves by, if that is a constant integer.
    pub fn constant_step(&self) -> Option<Const> {
        self.by.as_const().filter(|step| step.scalar.is_integer())
    }
}

/// The integer inputs from which the bounds of the `chosen` loops are computed.
pub fn bounding_inputs(kernel: &Kernel, chosen: &dyn Fn(&ForLoop) -> bool) -> BTreeSet<Input> {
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
