//! A simpler body for tiles away from the edges of the grid.
//!
//! ```text
//! s = a[min(x + 1, n - 1)]   →   if x + 1 <= n - 1 in every copy { s = a[x + 1] } else { as before }
//! ```
//!
//! Clamps, wrap-arounds and guards that depend only on a work-item's position usually go the same way. A few sample
//! work-items show which way that is. A test at the top of a tile asks whether all of them do in all its copies, and
//! if so a body without them runs, whose neighbouring accesses can be shared and widened.

use BinaryOp::{And, Div, Rem, Sub};
use CompareOp::{Ge, Le, Lt};
use rustc_hash::FxHashSet;

use crate::analysis::launch::Constants;
use crate::analysis::launch::Numbers;
use crate::ir::*;

/// Where the samples lie along an axis, in 97ths.
const SAMPLES: [u64; 4] = [30, 42, 55, 71];

/// Both blocks may use the same values, each of which it defines for itself.
pub(crate) struct Interior {
    /// Defines `inside`, and is harmless for any work-item.
    pub test: Block,
    pub inside: Operand,
    /// What the kernel does where `inside` holds.
    pub body: Block,
}

impl Interior {
    /// Finds one, unless nothing would go. The launch only guides the guesses, so the result is right for all.
    pub fn of(kernel: &mut Kernel, launch: &dyn Numbers) -> Option<Self> {
        let sample = |number: usize| {
            let id = |axis: u8| {
                // Each axis takes the samples in another order, and their ids differ in parity.
                let place = SAMPLES[(number + 2 * usize::from(axis)) % SAMPLES.len()];
                let size = launch.input(InputSource::GridSize(axis));
                ((size * place / 97) & !1 | (number as u64 & 1)).min(size.saturating_sub(1))
            };
            Constants::at(kernel, launch, &(0..kernel.rank).map(id).collect::<Vec<_>>())
        };
        let samples = std::array::from_fn(sample);
        let (test, early, varying, conditions) = Default::default();
        let (mut guesses, mut body) = (Guesses { samples, test, early, varying, conditions }, kernel.body.clone());
        let mut inside = None;
        let mut test = kernel.build(|out| {
            body = out.rewritten(&mut guesses, std::mem::take(&mut body));
            out.block.append(&mut guesses.test);
            inside = (!guesses.conditions.is_empty()).then(|| out.combine(And, &guesses.conditions));
        });
        let inside = inside?;
        let mut needed = FxHashSet::from_iter([inside]);
        test.reverse();
        test.retain(|statement| {
            let is_needed = matches!(statement.kind, Stmt::Let(value, _) if needed.contains(&value.into()));
            if is_needed {
                statement.kind.each_operand(|operand| _ = needed.insert(operand));
            }
            is_needed
        });
        test.reverse();
        Some(Self { test, inside, body })
    }
}

struct Guesses {
    samples: [Constants; SAMPLES.len()],
    test: Block,
    /// The values that the test has too, and those of them that still depend on the work-item once guesses are made.
    early: FxHashSet<Value>,
    varying: FxHashSet<Value>,
    conditions: Vec<Operand>,
}

impl Rewriter for Guesses {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        if always_leaves(out.block) {
            return;
        }
        match &mut statement.kind {
            Stmt::Let(value, expr) => self.in_test(out, |this, test| this.define(test, *value, expr)),
            Stmt::Check(holds, ..) if self.usual(*holds) == Some(true) => return self.conditions.push(*holds),
            Stmt::If(condition, then, otherwise)
                if let Some(holds) = self.in_test(out, |this, test| this.assume(test, *condition)) =>
            {
                let taken = out.rewritten(self, std::mem::take(if holds { then } else { otherwise }));
                return out.block.extend(taken);
            }
            _ => out.descend(self, &mut statement),
        }
        out.keep(statement);
    }
}

impl Guesses {
    /// Lets `write` append to the test.
    fn in_test<R>(&mut self, out: &mut Builder, write: impl FnOnce(&mut Self, &mut Builder) -> R) -> R {
        let mut block = std::mem::take(&mut self.test);
        let result = write(self, &mut Builder { kernel: out.kernel, block: &mut block, at: out.at });
        self.test = block;
        result
    }

    fn define(&mut self, test: &mut Builder, value: Value, expr: &mut Expr) {
        if let Some(simpler) = self.guess(test, expr) {
            *expr = simpler;
        }
        let (mut early, mut varying) = (self.samples[0].get(value.into()).is_some(), matches!(expr, Expr::Grid(..)));
        expr.each_operand(|operand| {
            early &= self.is_early(operand);
            varying |= self.varies(operand);
        });
        let harmless = match *expr {
            _ if !early => return,
            _ if test.kernel.is_total(expr) => expr.clone(),
            Expr::Binary(op @ (Div | Rem), dividend, divisor) if let Some(scalar) = unsigned(test, divisor) => {
                let at_least_one = Expr::Call(Intrinsic::Max, vec![divisor, Const::int(scalar, 1).into()]);
                Expr::Binary(op, dividend, test.value(scalar, at_least_one))
            }
            _ => return,
        };
        test.push(Stmt::Let(value, harmless));
        self.early.insert(value);
        self.varying.extend(varying.then_some(value));
    }

    /// What an expression comes to away from the edges, if that is simpler.
    fn guess(&mut self, test: &mut Builder, expr: &Expr) -> Option<Expr> {
        match *expr {
            Expr::Select(condition, a, b) => Some(Expr::Copy(if self.assume(test, condition)? { a } else { b })),
            Expr::Call(function @ (Intrinsic::Min | Intrinsic::Max), ref both) => {
                let op = if function == Intrinsic::Min { Le } else { Ge };
                let mut orders = [[both[0], both[1]], [both[1], both[0]]].into_iter();
                let [chosen, other] = orders.find(|&[a, b]| self.usually(op, a, b))?;
                self.require(test, op, chosen, other);
                Some(Expr::Copy(chosen))
            }
            Expr::Call(Intrinsic::SaturatingSub, ref both) if self.usually(Ge, both[0], both[1]) => {
                unsigned(test, both[0])?;
                self.require(test, Ge, both[0], both[1]);
                Some(Expr::Binary(Sub, both[0], both[1]))
            }
            Expr::Binary(Rem, a, modulus) if unsigned(test, a).is_some() && self.usually(Lt, a, modulus) => {
                self.require(test, Lt, a, modulus);
                Some(Expr::Copy(a))
            }
            // As in `(x + width - 1) % width`.
            Expr::Binary(Rem, a, modulus) if unsigned(test, a).is_some() && self.usually(Ge, a, modulus) => {
                let once = |known: &Constants| Some(known.get(a)?.as_int() < 2 * known.get(modulus)?.as_int());
                self.samples.iter().all(|known| once(known) == Some(true)).then(|| {
                    let rest = test.binary(Sub, a, modulus);
                    self.require(test, Ge, a, modulus);
                    self.require(test, Lt, rest, modulus);
                    Expr::Binary(Sub, a, modulus)
                })
            }
            _ => None,
        }
    }

    fn is_early(&self, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| self.early.contains(&value))
    }

    fn varies(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.varying.contains(&value))
    }

    /// The value that a condition on the work-item's position has in every sample.
    fn usual(&self, condition: Operand) -> Option<bool> {
        let first = self.samples[0].get(condition).filter(|_| self.varies(condition))?;
        self.samples.iter().all(|known| known.get(condition) == Some(first)).then_some(first.bits != 0)
    }

    /// Whether a comparison on the work-item's position holds in every sample.
    fn usually(&self, op: CompareOp, a: Operand, b: Operand) -> bool {
        let holds = |known: &Constants| known.get(a).zip(known.get(b)).is_some_and(|(a, b)| fold::compare(op, a, b));
        self.is_early(a) && self.is_early(b) && (self.varies(a) || self.varies(b)) && self.samples.iter().all(holds)
    }

    /// Makes the test require the usual value of a condition, if it has one.
    fn assume(&mut self, test: &mut Builder, condition: Operand) -> Option<bool> {
        let holds = self.usual(condition)?;
        self.conditions.push(if holds { condition } else { test.value(Scalar::Bool, Expr::Not(condition)) });
        Some(holds)
    }

    fn require(&mut self, test: &mut Builder, op: CompareOp, a: Operand, b: Operand) {
        self.conditions.push(test.value(Scalar::Bool, Expr::Compare(op, a, b)));
    }
}

fn unsigned(code: &Builder, operand: Operand) -> Option<Scalar> {
    Some(code.kernel.type_of(operand).scalar).filter(|scalar| scalar.is_integer() && !scalar.is_signed())
}
