//! Loop versioning: checks a loop's counter once, before the loop, where its bounds are only known on the device.
//!
//! ```text
//! for k in a..b {              →   if b - 1 < len { for k in a..b { f(x[k]) } }
//!     check k < len  f(x[k])       else { for k in a..b { check k < len  f(x[k]) } }
//! }
//! ```
//!
//! An index that never shrinks as the counter grows passes in every iteration if it passes in the last. If it does not, the
//! original loop runs, and panics in the same iteration as it always did. The index is followed operation by operation, and
//! not as a polynomial, because the test must show that none of those operations wraps.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// Larger loops are not worth a copy.
const MAX_STATEMENTS: usize = 400;

/// Versions the innermost loops, and gives the sites of the checks that left a fast copy.
pub fn hoist_checks(kernel: &mut Kernel) -> Vec<Site> {
    let mut hoisted = Vec::new();
    kernel.rewrite(&mut |out, statement| match guard(out, &statement, &mut hoisted) {
        Some((safe, fast)) => out.push(Stmt::If(safe, vec![fast], vec![statement])),
        None => out.keep(statement),
    });
    hoisted
}

/// Writes the test before a loop, and gives it with the copy that runs if it passes.
fn guard(out: &mut Builder, statement: &Statement, hoisted: &mut Vec<Site>) -> Option<(Operand, Statement)> {
    let Stmt::For(counted) = &statement.kind else { return None };
    let (mut size, mut suitable, mut definitions, mut checks) = (0, true, FxHashMap::default(), Vec::new());
    walk(&counted.body, &mut |inner| {
        size += 1;
        suitable &= !inner.kind.is_collective() && !inner.kind.is_loop();
        match &inner.kind {
            Stmt::Let(value, expr) => _ = definitions.insert(*value, expr),
            Stmt::Check(Operand::Value(holds), site, _) => checks.push((*holds, *site)),
            _ => {}
        }
    });
    if !suitable || size > MAX_STATEMENTS {
        return None;
    }
    let mut guard =
        Guard { kernel: out.kernel, counted, definitions, at: statement.at, code: out.block, conditions: Vec::new() };
    checks.retain(|&(holds, _)| {
        let (code, conditions) = (guard.code.len(), guard.conditions.len());
        guard.cover(holds).is_some() || {
            guard.code.truncate(code);
            guard.conditions.truncate(conditions);
            false
        }
    });
    let conditions = std::mem::take(&mut guard.conditions).into_iter();
    let safe = conditions.reduce(|a, b| guard.define(Scalar::Bool, Expr::Binary(BinaryOp::And, a, b)))?;
    hoisted.extend(checks.iter().map(|check| check.1));

    let mut renamer = Renamer::default();
    let mut fast = [statement.clone()];
    walk_mut(&mut fast, &mut |inner| {
        if let Stmt::Check(holds, ..) = &mut inner.kind
            && checks.iter().any(|check| *holds == check.0.into())
        {
            *holds = Const::bool(true).into();
        }
        renamer.rename(out.kernel, inner);
    });
    fast.into_iter().next().map(|fast| (safe, fast))
}

/// The code before a loop that decides whether its checks can fail.
struct Guard<'a> {
    kernel: &'a mut Kernel,
    counted: &'a ForLoop,
    /// The values that the loop defines.
    definitions: FxHashMap<Value, &'a Expr>,
    at: Location,
    code: &'a mut Block,
    conditions: Vec<Operand>,
}

/// How far an index is followed back to the counter.
const MAX_DEPTH: u32 = 6;

impl Guard<'_> {
    fn define(&mut self, ty: impl Into<Type>, expr: Expr) -> Operand {
        let value = self.kernel.temporary(ty);
        self.code.push(self.kernel.statement(Stmt::Let(value, expr), self.at));
        value.into()
    }

    fn require(&mut self, test: Expr) {
        let condition = self.define(Scalar::Bool, test);
        self.conditions.push(condition);
    }

    /// Adds conditions under which `holds` is true in every iteration.
    fn cover(&mut self, holds: Value) -> Option<()> {
        match **self.definitions.get(&holds)? {
            Expr::Compare(op @ (CompareOp::Lt | CompareOp::Le), index, limit) => self.cover_limit(op, index, limit),
            Expr::Compare(op @ (CompareOp::Gt | CompareOp::Ge), limit, index) => {
                self.cover_limit(op.swapped(), index, limit)
            }
            Expr::Fits(op, a, b) => self.greatest_result(op, a, b, MAX_DEPTH).map(drop),
            _ => None,
        }
    }

    fn cover_limit(&mut self, op: CompareOp, index: Operand, limit: Operand) -> Option<()> {
        let (greatest, limit) = (self.greatest(index, MAX_DEPTH)?, self.invariant(limit, MAX_DEPTH)?);
        self.require(Expr::Compare(op, greatest, limit));
        Some(())
    }

    /// An operand that is the same in every iteration, computed before the loop.
    fn invariant(&mut self, operand: Operand, depth: u32) -> Option<Operand> {
        let Some(&expr) = operand.as_value().and_then(|value| self.definitions.get(&value)) else {
            return (operand != self.counted.counter.into()).then_some(operand);
        };
        let depth = depth.checked_sub(1)?;
        let copy = match *expr {
            Expr::Input(_) | Expr::Grid(..) => expr.clone(),
            Expr::Cast(a) => Expr::Cast(self.invariant(a, depth)?),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) => {
                Expr::Binary(op, self.invariant(a, depth)?, self.invariant(b, depth)?)
            }
            _ => return None,
        };
        Some(self.define(self.kernel.type_of(operand), copy))
    }

    /// A number that `operand` never exceeds. The conditions also ensure that it is never negative.
    fn greatest(&mut self, operand: Operand, depth: u32) -> Option<Operand> {
        let ty = Some(self.kernel.type_of(operand)).filter(|ty| ty.lanes == 1 && ty.scalar.is_integer())?;
        let (least, greatest) = if operand == self.counted.counter.into() {
            // This wraps only for an empty loop, which either copy may run.
            let before_end = Expr::Binary(BinaryOp::Sub, self.counted.end, Const::int(ty.scalar, 1).into());
            let inclusive = self.counted.walk == Walk::UpInclusive;
            (self.counted.start, if inclusive { self.counted.end } else { self.define(ty, before_end) })
        } else if let Some(same) = self.invariant(operand, depth) {
            (same, same)
        } else {
            return match **self.definitions.get(&operand.as_value()?)? {
                Expr::Cast(a) if self.kernel.type_of(a).scalar.max_value() <= ty.scalar.max_value() => {
                    let narrow = self.greatest(a, depth.checked_sub(1)?)?;
                    Some(self.define(ty, Expr::Cast(narrow)))
                }
                Expr::Binary(op, a, b) => self.greatest_result(op, a, b, depth.checked_sub(1)?),
                _ => None,
            };
        };
        if ty.scalar.is_signed() {
            self.require(Expr::Compare(CompareOp::Ge, least, Const::int(ty.scalar, 0).into()));
        }
        Some(greatest)
    }

    fn greatest_result(&mut self, op: BinaryOp, a: Operand, b: Operand, depth: u32) -> Option<Operand> {
        if !matches!(op, BinaryOp::Add | BinaryOp::Mul) {
            return None;
        }
        let (a, b) = (self.greatest(a, depth)?, self.greatest(b, depth)?);
        self.require(Expr::Fits(op, a, b));
        Some(self.define(self.kernel.type_of(a), Expr::Binary(op, a, b)))
    }
}
