//! Identities that need the definitions of an expression's operands, or what is known about them.
//!
//! ```text
//! (i + 1) - 1                →   i
//! min(k, n)    where k < n       k
//! ```

use BinaryOp::*;

use super::knowledge::Knowledge;
use crate::analysis::interval::Interval;
use crate::ir::*;

/// A simpler expression of type `ty` that equals `expr` here.
pub fn rewrite(kernel: &Kernel, known: &Knowledge, expr: &Expr, ty: Type) -> Option<Expr> {
    let algebra = Algebra { kernel, known, ty };
    let is_integer = ty.lanes == 1 && ty.scalar.is_integer();
    match *expr {
        Expr::Not(a) => algebra.not(a),
        Expr::Compare(op, a, b) if !kernel.type_of(a).scalar.is_float() => algebra.compare(op, a, b),
        Expr::Fits(op, a, b) => algebra.fits(op, a, b).then(|| truth(true)),
        Expr::Select(condition, a, b) => algebra.select(condition, a, b),
        Expr::Binary(op, a, b) if is_integer => {
            algebra.binary(op, a, b).or_else(|| algebra.binary(op.commuted()?, b, a))
        }
        Expr::Call(intrinsic, ref operands) if is_integer => algebra.call(intrinsic, operands),
        Expr::Cast(a) | Expr::Bitcast(a) if kernel.type_of(a) == ty => Some(Expr::Copy(a)),
        Expr::Cast(a) => algebra.cast(a),
        Expr::Bitcast(a) if let Some(&Expr::Bitcast(source)) = known.definition(a) => {
            (ty.lanes == 1 && kernel.type_of(source) == ty).then_some(Expr::Copy(source))
        }
        Expr::Lane(vector, lane) => match *known.definition(vector)? {
            Expr::Vector(ref lanes) => Some(Expr::Copy(lanes[usize::from(lane)])),
            Expr::WithLane(_, set, to) if set == lane => Some(Expr::Copy(to)),
            Expr::WithLane(before, ..) => Some(Expr::Lane(before, lane)),
            _ => None,
        },
        Expr::Vector(ref lanes) => {
            let &Expr::Lane(whole, _) = known.definition(lanes[0])? else { return None };
            let in_order = (0..).zip(lanes).all(|(at, &lane)| known.definition(lane) == Some(&Expr::Lane(whole, at)));
            (in_order && kernel.type_of(whole) == ty).then_some(Expr::Copy(whole))
        }
        Expr::Load(Address { memory, index: Operand::Const(index), .. }) if ty.lanes == 1 => {
            let MemoryInfo { space: Space::Constant(table), mixed: false, .. } = &kernel.memories[memory] else {
                return None;
            };
            Some(Expr::Copy((*table.get(usize::try_from(index.as_int()).ok()?)?).into()))
        }
        _ => None,
    }
}

fn truth(value: bool) -> Expr {
    Expr::Copy(Const::bool(value).into())
}

/// The expression that is `if_true` where `condition` holds, and `if_false` elsewhere.
fn depending_on(condition: Operand, if_true: bool, if_false: bool) -> Expr {
    match (if_true, if_false) {
        (true, false) => Expr::Copy(condition),
        (false, true) => Expr::Not(condition),
        _ => truth(if_true),
    }
}

struct Algebra<'a> {
    kernel: &'a Kernel,
    known: &'a Knowledge,
    ty: Type,
}

impl Algebra<'_> {
    fn interval(&self, operand: Operand) -> Interval {
        self.known.intervals.get(operand)
    }

    fn holds(&self, a: Operand, op: CompareOp, b: Operand) -> bool {
        self.known.decide(op, a, b) == Some(true)
    }

    /// The operands of `operand`, if it is the result of `op`. A constant comes second where it may.
    fn parts(&self, operand: Operand, op: BinaryOp) -> Option<(Operand, Operand)> {
        match *self.known.definition(operand)? {
            Expr::Binary(own, a @ Operand::Const(_), b) if own == op && op.commuted().is_some() => Some((b, a)),
            Expr::Binary(own, a, b) if own == op => Some((a, b)),
            _ => None,
        }
    }

    fn not(&self, a: Operand) -> Option<Expr> {
        match *self.known.definition(a)? {
            Expr::Not(original) => Some(Expr::Copy(original)),
            // The user's own name for a test reads better than its opposite spelt out.
            _ if self.kernel.values[a.as_value()?].name.is_some() => None,
            Expr::Compare(op, a, b) if op <= CompareOp::Ne || !self.kernel.type_of(a).scalar.is_float() => {
                Some(Expr::Compare(op.negated(), a, b))
            }
            _ => None,
        }
    }

    fn compare(&self, op: CompareOp, a: Operand, b: Operand) -> Option<Expr> {
        if let Some(result) = self.known.decide(op, a, b) {
            return Some(truth(result));
        }
        let Some(bound) = b.as_const() else {
            return self.carry(op, a, b).or_else(|| self.carry(op.swapped(), b, a));
        };
        let (condition, outcomes) = match self.known.definition(a) {
            _ if bound.scalar == Scalar::Bool => (a, [true, false].map(Const::bool)),
            Some(&Expr::Select(condition, Operand::Const(x), Operand::Const(y))) => (condition, [x, y]),
            Some(&Expr::Cast(flag)) if self.kernel.type_of(flag).scalar == Scalar::Bool => {
                (flag, [1, 0].map(|number| Const::int(bound.scalar, number)))
            }
            _ => return None,
        };
        let [if_true, if_false] = outcomes.map(|outcome| fold::compare(op, outcome, bound));
        Some(depending_on(condition, if_true, if_false))
    }

    /// An unsigned sum that wraps is below both its terms, so it is compared with the newer. NVIDIA's compiler ends a
    /// loop after one iteration if that leaves on `start + counter < start`.
    fn carry(&self, op: CompareOp, sum: Operand, term: Operand) -> Option<Expr> {
        let (x, y) = self.parts(sum, Add).and_then(|(x, y)| x.as_value().zip(y.as_value()))?;
        let tests_carry = matches!(op, CompareOp::Lt | CompareOp::Ge) && !self.kernel.type_of(sum).scalar.is_signed();
        (tests_carry && x != y && term == x.min(y).into()).then(|| Expr::Compare(op, sum, x.max(y).into()))
    }

    fn fits(&self, op: BinaryOp, a: Operand, b: Operand) -> bool {
        let scalar = self.kernel.type_of(a).scalar;
        Interval::exact(op, self.interval(a), self.interval(b)).fits(scalar)
            || (op == Sub && self.interval(b).low >= 0 && self.holds(a, CompareOp::Ge, b))
    }

    fn select(&self, condition: Operand, a: Operand, b: Operand) -> Option<Expr> {
        let flag = |operand: Operand| operand.as_const().filter(|it| it.scalar == Scalar::Bool).map(|it| it.bits != 0);
        let arm = |operand, taken: usize| match self.known.definition(operand) {
            Some(&Expr::Select(same, x, y)) if same == condition => [x, y][taken],
            _ => operand,
        };
        match (flag(a), flag(b), self.known.definition(condition)) {
            (Some(a), Some(b), _) => Some(depending_on(condition, a, b)),
            (Some(true), ..) => Some(Expr::Binary(Or, condition, b)),
            (_, Some(false), _) => Some(Expr::Binary(And, condition, a)),
            (.., Some(&Expr::Not(opposite))) => Some(Expr::Select(opposite, b, a)),
            _ => ((arm(a, 0), arm(b, 1)) != (a, b)).then(|| Expr::Select(condition, arm(a, 0), arm(b, 1))),
        }
    }

    fn binary(&self, op: BinaryOp, a: Operand, b: Operand) -> Option<Expr> {
        match (op, b) {
            (Add | Sub, Operand::Const(amount)) => {
                self.offset(a, if op == Add { amount.as_int() } else { -amount.as_int() })
            }
            (Add, _) => self.parts(a, Sub).filter(|&(_, taken)| taken == b).map(|(rest, _)| Expr::Copy(rest)),
            (Sub, _) => match (self.parts(a, Add), self.parts(b, Sub)) {
                (Some((same, rest) | (rest, same)), _) if same == b => Some(Expr::Copy(rest)),
                (_, Some((same, rest))) if same == a => Some(Expr::Copy(rest)),
                _ => None,
            },
            (Mul, Operand::Const(factor)) => {
                let (rest, earlier) = self.parts(a, Mul).filter(|_| self.is_unnamed(a))?;
                Some(Expr::Binary(Mul, rest, fold::binary(Mul, earlier.as_const()?, factor)?.into()))
            }
            (Div, _) => {
                let (rest, factor) = self.parts(a, Mul)?;
                (factor == b && self.fits(Mul, rest, factor)).then_some(Expr::Copy(rest))
            }
            (Rem, _) if self.interval(a).low >= 0 && self.holds(a, CompareOp::Lt, b) => Some(Expr::Copy(a)),
            _ => None,
        }
    }

    fn is_unnamed(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.kernel.values[value].name.is_none())
    }

    /// `a + amount`, where `a` is itself something plus a constant.
    fn offset(&self, a: Operand, amount: i128) -> Option<Expr> {
        let signed =
            |op, sign: i128| self.parts(a, op).and_then(|(rest, by)| Some((rest, sign * by.as_const()?.as_int())));
        let (rest, earlier) = signed(Add, 1).or_else(|| signed(Sub, -1))?;
        let total = earlier + amount;
        let op = if total < 0 { Sub } else { Add };
        (total == 0 || self.is_unnamed(a))
            .then(|| Expr::Binary(op, rest, Const::int(self.ty.scalar, total.abs()).into()))
    }

    fn call(&self, intrinsic: Intrinsic, operands: &[Operand]) -> Option<Expr> {
        let &[a, b] = operands else { return None };
        let [less, greater] = [[a, b], [b, a]].into_iter().find(|&[a, b]| self.holds(a, CompareOp::Le, b))?;
        match intrinsic {
            Intrinsic::Min => Some(Expr::Copy(less)),
            Intrinsic::Max => Some(Expr::Copy(greater)),
            Intrinsic::SaturatingSub if self.fits(Sub, a, b) => Some(Expr::Binary(Sub, a, b)),
            _ => None,
        }
    }

    /// A cast of a cast needs no middle step if that loses nothing, or only what the result loses anyway.
    fn cast(&self, middle: Operand) -> Option<Expr> {
        let &Expr::Cast(source) = self.known.definition(middle)? else { return None };
        let [from, via, to] = [self.kernel.type_of(source).scalar, self.kernel.type_of(middle).scalar, self.ty.scalar];
        let integers = !from.is_float() && via.is_integer() && to.is_integer() && self.ty.lanes == 1;
        let needless = integers && (to.bytes() <= via.bytes() || self.interval(source).fits(via));
        (needless && (from == to || self.is_unnamed(middle))).then_some(Expr::Cast(source))
    }
}
