//! The expressions that an index does not take apart: conditions, choices, bits, signed division, loads and vectors.

use super::arithmetic::Function;
use super::{Detail, Encoder, Moment, range_of};
use crate::analysis::index::Atom;
use crate::analysis::interval::Interval;
use crate::ir::{Address, BinaryOp, CompareOp, Const, Expr, Intrinsic, Operand, Scalar, Space, Value, fold};
use crate::race::solver::{Formula, Linear};

/// The most entries of a table that are told apart.
const MAX_ENTRIES: i128 = 32;

impl Encoder<'_> {
    /// That a boolean is true.
    pub(super) fn truth(&mut self, moment: Moment, operand: Operand) -> Formula {
        let summary = self.launch.summary;
        let condition = match summary.indices.as_atom(summary.index(operand)) {
            Some(Atom::Value(value)) => summary.definitions[&value].expr.as_ref(),
            _ => None,
        };
        condition.and_then(|expr| self.deeper(|this| this.condition(moment, expr))).unwrap_or_else(|| {
            let number = self.operand(moment, operand, 0);
            self.problem.less(&0.into(), &number)
        })
    }

    fn condition(&mut self, moment: Moment, expr: &Expr) -> Option<Formula> {
        let summary = self.launch.summary;
        Some(match *expr {
            Expr::Compare(op, a, b) if !summary.type_of(a).scalar.is_float() => {
                let [a, b] = [a, b].map(|operand| self.operand(moment, operand, 0));
                let problem = &self.problem;
                match op {
                    CompareOp::Eq => problem.equal(&a, &b),
                    CompareOp::Ne => problem.equal(&a, &b).negated(),
                    CompareOp::Lt => problem.less(&a, &b),
                    CompareOp::Le => problem.at_most(&a, &b),
                    CompareOp::Gt => problem.less(&b, &a),
                    CompareOp::Ge => problem.at_most(&b, &a),
                }
            }
            Expr::Fits(op, a, b) if summary.type_of(a).lanes == 1 => {
                let range = range_of(summary.type_of(a).scalar);
                let [a, b] = [a, b].map(|operand| self.operand(moment, operand, 0));
                let exact = self.exact(op, &a, &b)?;
                self.problem.within(&exact, range)
            }
            Expr::Copy(a) => self.truth(moment, a),
            Expr::Not(a) => self.truth(moment, a).negated(),
            Expr::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|operand| self.truth(moment, operand));
                match op {
                    BinaryOp::And => Formula::all([a, b]),
                    BinaryOp::Or => Formula::any([a, b]),
                    _ => a.select(b.negated(), b),
                }
            }
            Expr::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|operand| self.truth(moment, operand));
                condition.select(a, b)
            }
            _ => return None,
        })
    }

    /// One lane of a value that is an atom.
    pub(super) fn value(&mut self, moment: Moment, value: Value, lane: u8) -> Option<Linear> {
        let summary = self.launch.summary;
        let definition = Some(&summary.definitions[&value]).filter(|definition| !definition.volatile)?;
        let (expr, scalar) = (definition.expr.as_ref()?, definition.ty.scalar);
        if scalar == Scalar::Bool
            && let Some(condition) = self.condition(moment, expr)
        {
            return Some(self.select(condition, 1.into(), 0.into()));
        }
        match *expr {
            Expr::Input(input) if scalar == Scalar::Bool => {
                Some(self.launch.input(self.launch.kernel.inputs[input].source))
            }
            Expr::Select(condition, a, b) => {
                let condition = self.truth(moment, condition);
                // `i - 1` would wrap only where it is not chosen.
                let [a, b] = [a, b].map(|operand| match definition.ty.lanes {
                    1 => self.congruent(moment, summary.index(operand), scalar),
                    _ => self.operand(moment, operand, lane),
                });
                let chosen = self.select(condition, a, b);
                Some(self.wrapped(chosen, scalar))
            }
            Expr::Load(address) => Some(self.load(moment, address, scalar, lane)),
            Expr::Vector(ref lanes) => Some(self.operand(moment, lanes[usize::from(lane)], 0)),
            Expr::Lane(vector, lane) => Some(self.operand(moment, vector, lane)),
            Expr::WithLane(vector, place, new) => {
                Some(self.operand(moment, if place == lane { new } else { vector }, lane))
            }
            Expr::Bitcast(from) if summary.type_of(from).lanes != definition.ty.lanes => None,
            Expr::Input(_) | Expr::Thread(..) => None,
            _ => self.operation(moment, Atom::Value(value), expr, scalar, lane),
        }
    }

    /// One lane of something that is computed lane by lane.
    fn operation(&mut self, moment: Moment, atom: Atom, expr: &Expr, scalar: Scalar, lane: u8) -> Option<Linear> {
        let mut operands = Vec::new();
        expr.each_operand(|operand| operands.push((operand, self.launch.summary.type_of(operand).scalar)));
        // Devices round differently, so a float is never evaluated.
        let has_floats = scalar.is_float() || operands.iter().any(|(_, scalar)| scalar.is_float());
        if has_floats && self.detail < Detail::Example {
            return None;
        }
        let numbers: Vec<Linear> = operands.iter().map(|&(operand, _)| self.operand(moment, operand, lane)).collect();
        let mut folded = expr.clone();
        let mut known = numbers.iter().zip(&operands).map(|(number, &(operand, scalar))| {
            self.problem.value(number).map_or(operand, |value| Const::int(scalar, value).into())
        });
        folded.each_operand_mut(|operand| *operand = known.next().expect("it has as many operands as before"));
        let result = match fold::evaluate(&folded, scalar) {
            _ if has_floats => None,
            Some(constant) => Some(constant.as_int().into()),
            None => self.arithmetic(expr, scalar, &numbers).map(|exact| self.wrapped(exact, scalar)),
        };
        Some(result.unwrap_or_else(|| self.uninterpreted(Function::Operation(atom, lane), numbers, range_of(scalar))))
    }

    fn exact(&mut self, op: BinaryOp, a: &Linear, b: &Linear) -> Option<Linear> {
        match op {
            BinaryOp::Add => Some(a + b),
            BinaryOp::Sub => Some(a - b),
            _ => self.product(a, b),
        }
    }

    /// A number with the low bits of the result.
    fn arithmetic(&mut self, expr: &Expr, scalar: Scalar, operands: &[Linear]) -> Option<Linear> {
        let range = range_of(scalar);
        match (expr, operands) {
            (Expr::Copy(_) | Expr::Cast(_) | Expr::Bitcast(_), [a]) => Some(a.clone()),
            (Expr::Neg(_), [a]) => Some(-a),
            (Expr::Not(_), [a]) => Some(-a - 1),
            (&Expr::Binary(op, ..), [a, b]) => self.binary(op, a, b, scalar),
            (Expr::Call(Intrinsic::Min, _), [a, b]) => Some(self.min(a.clone(), b.clone())),
            (Expr::Call(Intrinsic::Max, _), [a, b]) => Some(self.max(a.clone(), b.clone())),
            (Expr::Call(Intrinsic::Abs, _), [a]) => Some(self.max(a.clone(), -a)),
            (Expr::Call(how @ (Intrinsic::SaturatingAdd | Intrinsic::SaturatingSub), _), [a, b]) => {
                let below = self.min(if *how == Intrinsic::SaturatingAdd { a + b } else { a - b }, range.high.into());
                Some(self.max(below, range.low.into()))
            }
            (Expr::Call(Intrinsic::ReverseBits, _), [a]) => {
                let a = self.wrapped(a.clone(), scalar.unsigned());
                let length = (self.problem.range(&a).high.max(1).ilog2() + 1).min(scalar.bits());
                let (mut rest, mut reversed) = (a, Linear::from(0));
                for place in 1..=length {
                    let bit;
                    [rest, bit] = self.divide(&rest, &2.into())?;
                    reversed = reversed + &(bit * (1 << (scalar.bits() - place)));
                }
                Some(reversed)
            }
            _ => None,
        }
    }

    fn binary(&mut self, op: BinaryOp, a: &Linear, b: &Linear, scalar: Scalar) -> Option<Linear> {
        match op {
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => self.exact(op, a, b),
            BinaryOp::Shl | BinaryOp::Shr => {
                let power = 1i128 << self.problem.value(b)?.rem_euclid(scalar.bits().into());
                if op == BinaryOp::Shl { Some(a * power) } else { self.divide(a, &power.into()).map(|[down, _]| down) }
            }
            BinaryOp::Div | BinaryOp::Rem => {
                let [dividend, divisor] = [a, b].map(|number| self.problem.less(number, &0.into()));
                let size = self.max(a.clone(), -a);
                let by = self.max(b.clone(), -b);
                let [quotient, remainder] = self.divide(&size, &by)?;
                Some(match op {
                    BinaryOp::Div => self.select(dividend.select(divisor.negated(), divisor), -&quotient, quotient),
                    _ => self.select(dividend, -&remainder, remainder),
                })
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let [a, b] = [a, b].map(|number| self.wrapped(number.clone(), scalar.unsigned()));
                let both = self.and(&a, &b)?;
                let result = match op {
                    BinaryOp::And => return Some(both),
                    BinaryOp::Or => a + &b - &both,
                    _ => a + &b - &(both * 2),
                };
                Some(self.bounded(result, range_of(scalar.unsigned())))
            }
        }
    }

    /// A load from a memory that nothing writes.
    fn load(&mut self, moment: Moment, address: Address, scalar: Scalar, lane: u8) -> Linear {
        let memory = &self.launch.kernel.memories[address.memory];
        let index = self.operand(moment, address.index, 0) + i128::from(lane);
        let function = Function::Load(address.memory, scalar);
        let Space::Constant(table) = &memory.space else {
            return self.uninterpreted(function, vec![index], range_of(scalar));
        };
        let Interval { low, high } = self.problem.range(&index);
        let places = low.max(0)..=high.min(table.len() as i128 - 1);
        let entry = |place: i128| table[place as usize].as_int();
        let range = places.clone().map(|place| Interval::point(entry(place))).reduce(Interval::hull);
        let Some(range) = range.filter(|_| !memory.mixed && table[0].scalar == scalar) else {
            return self.uninterpreted(function, vec![index], range_of(scalar));
        };
        let result = self.problem.unknown(range);
        if places.end() - places.start() < MAX_ENTRIES {
            let outside = self.problem.within(&index, Interval::new(*places.start(), *places.end())).negated();
            let cases =
                places.map(|place| self.same(&[index.clone(), result.clone()], &[place.into(), entry(place).into()]));
            self.problem.assume(Formula::any(cases.chain([outside])));
        }
        result
    }
}
