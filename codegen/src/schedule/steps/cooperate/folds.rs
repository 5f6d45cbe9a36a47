//! Finds the folds that come out the same in any order.
//!
//! Those are integer sums and products, `min`, `max`, the bitwise operators, and the position of a best; and under
//! `fast_math`, float sums and products. Nothing else may read the accumulator, so a compensated sum is not one.

use std::collections::{BTreeMap, BTreeSet};

use BinaryOp::{Add, And, Mul, Or, Sub, Xor};
use rustc_hash::FxHashMap;

use super::fragment::all_operands;
use crate::ir::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Binary(BinaryOp),
    Call(Intrinsic),
}

/// `if term beats key { key = term; payload = .. }`
pub(super) struct Best {
    pub key: Var,
    pub beats: CompareOp,
    pub payload: Vec<Var>,
    /// One more than the number of the iteration that last won, which breaks ties. It is 0 until one has.
    pub when: Var,
}

/// The folds of one loop.
#[derive(Default)]
pub(crate) struct Regrouping {
    pub(super) reductions: BTreeMap<Var, Operator>,
    pub(super) bests: Vec<Best>,
}

/// Follows the accumulators through a loop's body.
struct Finder<'a> {
    kernel: &'a mut Kernel,
    carried: &'a BTreeSet<Var>,
    number: Value,
    found: Regrouping,
    /// The values that are an accumulator, combined with terms or not.
    partial: FxHashMap<Value, Var>,
    /// The conditions that say whether a term beats an accumulator.
    contests: FxHashMap<Value, (Var, CompareOp, Operand)>,
    /// The accumulators that are set to a partial result.
    accumulated: BTreeSet<Var>,
}

impl Regrouping {
    /// The folds of `body`, if every carried variable belongs to one. The body then also notes when each best won.
    pub(super) fn of(kernel: &mut Kernel, body: &mut Block, carried: &BTreeSet<Var>, number: Value) -> Option<Self> {
        let (found, partial, contests, accumulated) = Default::default();
        let (mut finder, mut noted) =
            (Finder { kernel, carried, number, found, partial, contests, accumulated }, body.clone());
        finder.block(&mut noted, false)?;
        let Finder { found, accumulated, .. } = finder;
        let mut claimed = found.vars();
        claimed.retain(|var| carried.contains(var));
        let is_whole = claimed.len() == carried.len() && carried.iter().all(|var| claimed.contains(var));
        let is_scalar = carried.iter().all(|&var| kernel.vars[var].ty.lanes == 1);
        (is_whole && is_scalar && accumulated.iter().eq(found.reductions.keys())).then(|| {
            *body = noted;
            found
        })
    }

    /// The state of a lane.
    pub(crate) fn vars(&self) -> Vec<Var> {
        let bests =
            self.bests.iter().flat_map(|best| [best.key, best.when].into_iter().chain(best.payload.iter().copied()));
        self.reductions.keys().copied().chain(bests).collect()
    }
}

impl Operator {
    pub fn apply(self, a: Operand, b: Operand) -> Expr {
        match self {
            Self::Binary(op) => Expr::Binary(op, a, b),
            Self::Call(intrinsic) => Expr::Call(intrinsic, vec![a, b]),
        }
    }

    /// What changes nothing, not even the sign of a zero. Float `min` and `max` pass over a NaN.
    pub fn identity(self, scalar: Scalar) -> Const {
        match (self, scalar.is_float()) {
            (Self::Call(_), true) => Const::float(scalar, f64::NAN),
            (Self::Binary(op), true) => Const::float(scalar, if op == Mul { 1.0 } else { -0.0 }),
            (Self::Call(Intrinsic::Min), _) => Const::int(scalar, scalar.max_value()),
            (Self::Call(_), _) => Const::int(scalar, scalar.min_value()),
            (Self::Binary(And), _) => Const::ones(scalar),
            (Self::Binary(op), _) => Const::int(scalar, (op == Mul).into()),
        }
    }
}

impl Finder<'_> {
    fn accumulator(&self, operand: Operand) -> Option<Var> {
        self.partial.get(&operand.as_value()?).copied()
    }

    fn is_plain(&self, stmt: &Stmt) -> bool {
        all_operands(stmt, |value| !self.partial.contains_key(&value) && !self.contests.contains_key(&value))
    }

    fn block(&mut self, block: &mut Block, repeats: bool) -> Option<()> {
        for Statement { kind, at, .. } in block {
            match kind {
                Stmt::Let(value, Expr::Get(var)) if self.carried.contains(var) => _ = self.partial.insert(*value, *var),
                Stmt::Set(var, operand) if self.carried.contains(var) => {
                    self.accumulated.insert(self.accumulator(*operand).filter(|found| found == var)?);
                }
                _ if self.is_plain(kind) => {
                    let repeats = repeats || matches!(kind, Stmt::For(_) | Stmt::Loop(..));
                    kind.blocks_mut().try_for_each(|inner| self.block(inner, repeats))?;
                }
                Stmt::Let(value, expr) => self.combination(*value, expr)?,
                Stmt::If(Operand::Value(condition), then, otherwise) if otherwise.is_empty() && !repeats => {
                    self.best(*self.contests.get(condition)?, then, *at)?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// Follows an expression that uses an accumulator.
    fn combination(&mut self, value: Value, expr: &Expr) -> Option<()> {
        let is_term = |operand: Operand| self.is_plain(&Stmt::Let(value, Expr::Copy(operand)));
        let either = |a, b| if is_term(b) { self.accumulator(a) } else { self.accumulator(b).filter(|_| is_term(a)) };
        let may_round = self.kernel.fast_math || !self.kernel.values[value].ty.scalar.is_float();
        let (var, operator) = match *expr {
            Expr::Binary(op @ (Add | Mul | And | Or | Xor), a, b) if may_round => (either(a, b)?, Operator::Binary(op)),
            Expr::Binary(Sub, a, b) if may_round && is_term(b) => (self.accumulator(a)?, Operator::Binary(Add)),
            Expr::Call(Intrinsic::MulAdd, ref operands)
                if may_round && is_term(operands[0]) && is_term(operands[1]) =>
            {
                (self.accumulator(operands[2])?, Operator::Binary(Add))
            }
            Expr::Call(op @ (Intrinsic::Min | Intrinsic::Max), ref pair) => {
                (either(pair[0], pair[1])?, Operator::Call(op))
            }
            Expr::Select(condition, a, b) if is_term(condition) && self.accumulator(a) == self.accumulator(b) => {
                self.partial.insert(value, self.accumulator(a)?);
                return Some(());
            }
            Expr::Compare(op, a, b) if !matches!(op, CompareOp::Eq | CompareOp::Ne) => {
                let (var, (beats, term)) = (either(a, b)?, if is_term(a) { (op, a) } else { (op.swapped(), b) });
                self.contests.insert(value, (var, beats, term));
                return Some(());
            }
            _ => return None,
        };
        self.partial.insert(value, var);
        (*self.found.reductions.entry(var).or_insert(operator) == operator).then_some(())
    }

    /// Follows what is done when a term wins. A lane has winners that the loop would not, so nothing there may go wrong.
    fn best(&mut self, (key, beats, term): (Var, CompareOp, Operand), then: &mut Block, at: Location) -> Option<()> {
        let (mut payload, mut sets_key) = (Vec::new(), false);
        for Statement { kind, .. } in then.iter() {
            match *kind {
                Stmt::Set(var, operand) if var == key && operand == term => sets_key = true,
                Stmt::Set(var, _) if var != key && self.carried.contains(&var) && self.is_plain(kind) => {
                    payload.push(var)
                }
                Stmt::Let(_, ref expr) if self.kernel.is_total(expr) && self.is_plain(kind) => {}
                _ => return None,
            }
        }
        let when = self.kernel.variable(Scalar::U32, "when");
        let out = &mut Builder { kernel: self.kernel, block: then, at };
        let ordinal = out.with_number(Add, self.number.into(), 1);
        out.push(Stmt::Set(when, ordinal));
        sets_key.then(|| self.found.bests.push(Best { key, beats, payload, when }))
    }
}
