//! The polynomial of each expression.

use super::state::Slot;
use super::symbolic::{Axis, Number, followed};
use super::{Analysis, Launches};
use crate::ir::{BinaryOp, Const, Expr, GridQuery, InputSource, Intrinsic, Memory, Operand, Scalar, Space};
use crate::proof::solver::{Claim, Function, Interval, Meaning, Needs, Origin, Poly};

impl Analysis<'_> {
    /// Considers only the ids below `ends`, along the axes that have one.
    pub(super) fn describe_grid(&mut self, ends: &[Option<Poly>]) {
        self.grid.clear();
        for axis in 0..self.kernel.rank {
            let size = self.input(InputSource::GridSize(axis), Scalar::U64);
            let end = ends.get(usize::from(axis)).cloned().flatten().unwrap_or(size.clone());
            let (first, last): (Poly, Poly) = match self.launches {
                Launches::Part(_, part, _) => {
                    let ids = &part[usize::from(axis)];
                    (i128::from(ids.start).into(), (i128::from(ids.end) - 1).into())
                }
                _ => (0.into(), end.offset(-1).expect("an end is one more than a polynomial")),
            };
            let (atoms, ids) = (&mut self.solver.atoms, Interval::of(Scalar::U64));
            let Some(width) = self.kernel.group_size.map(|size| i128::from(size[usize::from(axis)])) else {
                let global = atoms.bounded(&[first], &[last], ids, Origin::Grid);
                self.grid.push(Axis { global, size, end, in_group: None });
                continue;
            };
            let [first_group, last_group] =
                [&first, &last].map(|id| atoms.apply(Function::Div, id.clone(), width.into()));
            let group = atoms.bounded(&[first_group], &[last_group], ids, Origin::Grid);
            let base = group.times(&width.into()).expect("one term");
            let top = base.offset(width - 1).expect("two terms");
            let global = atoms.bounded(&[first, base.clone()], &[last, top], ids, Origin::Grid);
            let offset = [global.minus(&base).expect("two terms")];
            let local = atoms.bounded(&offset, &offset, Interval::new(0, width - 1), Origin::Grid);
            self.grid.push(Axis { global, size, end, in_group: Some((local, group)) });
        }
    }

    /// An input, of which `scalar` is the type unless the source has its own.
    pub(super) fn input(&mut self, source: InputSource, scalar: Scalar) -> Poly {
        let scalar = if let InputSource::Field { stored, .. } = source { stored.scalar } else { scalar };
        let read = |inputs: super::Inputs| Const::int(scalar, inputs.input(source).into()).as_int();
        match self.launches {
            Launches::All => self.solver.atoms.input(source, scalar, None).into(),
            Launches::Like(inputs) => self.solver.atoms.input(source, scalar, Some(read(inputs))).into(),
            Launches::Part(inputs, ..) => read(inputs).into(),
        }
    }

    /// The size of a memory.
    pub(super) fn bytes_of(&mut self, memory: Memory) -> Option<Poly> {
        let info = &self.kernel.memories[memory];
        match info.space {
            Space::Global { argument, element_bytes, .. } => {
                self.input(InputSource::Len(argument), Scalar::U64).times(&(element_bytes as i128).into())
            }
            _ => info.bytes().map(|bytes| (bytes as i128).into()),
        }
    }

    pub(super) fn somewhere_in(&mut self, interval: Interval, origin: Origin) -> Number {
        Number::exactly(self.solver.atoms.bounded(&[], &[], interval, origin))
    }

    pub(super) fn unknown(&mut self, scalar: Scalar, origin: Origin) -> Number {
        self.somewhere_in(Interval::of(scalar), origin)
    }

    /// Proves that a number equals its polynomial here.
    pub(super) fn unwrapped(&mut self, number: &Number, scalar: Scalar) -> Option<Claim> {
        let inside = match number.exact {
            true => Needs::NOTHING,
            false => self.solver.prove_between(&number.poly, scalar.min_value(), scalar.max_value())?,
        };
        Some(Claim { poly: number.poly.clone(), needs: self.both(number.needs, inside) })
    }

    /// A polynomial that a number equals here.
    pub(super) fn exact_number(&mut self, number: &Number, scalar: Scalar) -> Claim {
        self.unwrapped(number, scalar).unwrap_or_else(|| {
            let (atoms, least) = (&mut self.solver.atoms, scalar.min_value());
            let reduce = |raised| atoms.apply(Function::Rem, raised, (1 << scalar.bits()).into()).offset(least);
            let poly = number.poly.offset(-least).and_then(reduce);
            Claim { poly: poly.unwrap_or_else(|| self.unknown(scalar, Origin::Operation).poly), needs: number.needs }
        })
    }

    /// A polynomial that an operand equals here.
    pub(super) fn exact(&mut self, operand: Operand) -> Claim {
        let number = self.state.number(operand);
        let claim = self.exact_number(&number, self.kernel.type_of(operand).scalar);
        if !number.exact && claim.poly == number.poly {
            self.remember(operand, &claim);
        }
        claim
    }

    /// Uses `claim` for an operand from here on.
    pub(super) fn remember(&mut self, operand: Operand, claim: &Claim) {
        if let Operand::Value(value) = operand {
            self.state.set(Slot::Value(value), Number { poly: claim.poly.clone(), needs: claim.needs, exact: true });
        }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr, scalar: Scalar) -> Number {
        self.try_evaluate(expr, scalar).unwrap_or_else(|| {
            let mut origin = Origin::Operation;
            if matches!(expr, Expr::Load(_) | Expr::Atomic(..) | Expr::ReadImage(..)) {
                origin = Origin::Memory;
            }
            expr.each_operand(|operand| {
                origin = origin.max(self.solver.atoms.origin(&self.state.number(operand).poly))
            });
            self.unknown(scalar, origin)
        })
    }

    fn try_evaluate(&mut self, expr: &Expr, scalar: Scalar) -> Option<Number> {
        let followed = |operand| followed(self.kernel.type_of(operand));
        match *expr {
            Expr::Copy(a) => Some(self.state.number(a)),
            Expr::Get(var) => Some(self.state.var(var).clone()),
            Expr::Input(input) => Some(Number::exactly(self.input(self.kernel.inputs[input].source, Scalar::U64))),
            Expr::Grid(query, axis) => {
                let axis = self.grid.get(usize::from(axis))?;
                Some(Number::exactly(match query {
                    GridQuery::GlobalId => axis.global.clone(),
                    GridQuery::GlobalSize => axis.size.clone(),
                    GridQuery::LocalId => axis.in_group.clone()?.0,
                    GridQuery::GroupId => axis.in_group.clone()?.1,
                }))
            }
            Expr::Neg(a) => self.wrapping(scalar, a, a, |a, _| Some(a.negated())),
            Expr::Not(a) => {
                let number = self.state.number(a);
                let ones = if scalar.is_signed() { -1 } else { scalar.max_value() };
                Some(Number { poly: number.poly.negated().offset(ones)?, ..number })
            }
            Expr::Compare(_, a, _) | Expr::Fits(_, a, _) if followed(a).is_some() => Some(self.test(expr)),
            Expr::Binary(BinaryOp::And | BinaryOp::Or, ..) if scalar == Scalar::Bool => Some(self.test(expr)),
            Expr::Binary(..) if scalar == Scalar::Bool => None,
            Expr::Binary(op, a, b) => self.binary(op, a, b, scalar),
            Expr::Select(condition, a, b) => Some(self.select(condition, a, b)),
            Expr::Cast(a) | Expr::Bitcast(a) => {
                let from = followed(a)?;
                let mut number = self.state.number(a);
                if from.bits() < scalar.bits() {
                    let Claim { poly, needs } = self.exact(a);
                    number = Number { poly, needs, exact: true };
                }
                let exact = number.exact && Interval::of(from).within(Interval::of(scalar));
                (scalar != Scalar::Bool).then_some(Number { exact, ..number })
            }
            Expr::Call(intrinsic, ref operands) => self.call(intrinsic, operands, followed(operands[0])?),
            Expr::Load(address) => {
                let Space::Constant(table) = &self.kernel.memories[address.memory].space else { return None };
                let entry = |entry: &Const| (entry.scalar == scalar).then(|| Interval::point(entry.as_int()));
                let hull = table.iter().try_fold(entry(table.first()?)?, |hull, next| Some(hull.hull(entry(next)?)))?;
                Some(self.somewhere_in(hull, Origin::Memory))
            }
            _ => None,
        }
    }

    fn test(&mut self, expr: &Expr) -> Number {
        let mut origin = Origin::Launch;
        expr.each_operand(|operand| origin = origin.max(self.solver.atoms.origin(&self.state.number(operand).poly)));
        Number::exactly(self.solver.atoms.fresh(Meaning::Test(expr.clone()), Interval::new(0, 1), origin))
    }

    fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Number {
        let paths = [true, false].map(|truth| {
            let mark = self.mark();
            let start = self.solver.mark();
            self.assume(condition, truth, Needs::NOTHING);
            let known = self.solver.known_since(start).iter().take(16).cloned().collect();
            self.roll_back(mark);
            known
        });
        let merge = self.solver.merge(paths.into());
        self.choice(merge, vec![self.state.number(a), self.state.number(b)])
    }

    /// An operation that respects congruence.
    fn wrapping(
        &mut self,
        scalar: Scalar,
        a: Operand,
        b: Operand,
        operation: impl Fn(&Poly, &Poly) -> Option<Poly>,
    ) -> Option<Number> {
        let (a, b) = (self.state.number(a), self.state.number(b));
        let poly = operation(&a.poly, &b.poly)?;
        let poly = if scalar.bits() < 32 { poly } else { poly.modulo(scalar.bits()) };
        Some(Number { poly, needs: self.both(a.needs, b.needs), exact: false })
    }

    /// An operation on the numbers themselves, whose result is in the type's range.
    fn exactly(
        &mut self,
        a: Operand,
        b: Operand,
        operation: impl FnOnce(&mut Self, Poly, Poly) -> Option<Poly>,
    ) -> Option<Number> {
        let (a, b) = (self.exact(a), self.exact(b));
        Some(Number { poly: operation(self, a.poly, b.poly)?, needs: self.both(a.needs, b.needs), exact: true })
    }

    fn applied(&mut self, function: Function, a: Operand, b: Operand) -> Option<Number> {
        self.exactly(a, b, |this, a, b| Some(this.solver.atoms.apply(function, a, b)))
    }

    fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand, scalar: Scalar) -> Option<Number> {
        match op {
            BinaryOp::Add => self.wrapping(scalar, a, b, Poly::plus),
            BinaryOp::Sub => self.wrapping(scalar, a, b, Poly::minus),
            BinaryOp::Mul => self.wrapping(scalar, a, b, Poly::times),
            BinaryOp::Div => self.divide(Function::Div, a, b, scalar),
            BinaryOp::Rem => self.divide(Function::Rem, a, b, scalar),
            BinaryOp::Shl | BinaryOp::Shr => {
                let amount = self.state.number(b);
                let power =
                    self.solver.atoms.apply(Function::PowerOfTwo, amount.poly, i128::from(scalar.bits()).into());
                let shifted = match op {
                    BinaryOp::Shl => self.wrapping(scalar, a, a, |a, _| a.times(&power)),
                    _ => self.exactly(a, a, |this, a, _| Some(this.solver.atoms.apply(Function::Div, a, power))),
                }?;
                Some(Number { needs: self.both(shifted.needs, amount.needs), ..shifted })
            }
            BinaryOp::And => self.mask(a, b).or_else(|| self.mask(b, a)).or_else(|| self.applied(Function::And, a, b)),
            BinaryOp::Or => self.applied(Function::Or, a, b),
            BinaryOp::Xor => self.applied(Function::Xor, a, b),
        }
    }

    /// `a & mask`, where a constant mask keeps or clears the lowest bits.
    fn mask(&mut self, a: Operand, mask: Operand) -> Option<Number> {
        let mask = mask.as_const()?;
        let modulus = |low_bits: Const| {
            let modulus = low_bits.as_int() + 1;
            (modulus > 0 && modulus.count_ones() == 1).then(|| Poly::from(modulus))
        };
        if let Some(modulus) = modulus(mask) {
            let number = self.state.number(a);
            return Some(Number {
                poly: self.solver.atoms.apply(Function::Rem, number.poly, modulus),
                exact: true,
                ..number
            });
        }
        let modulus = modulus(Const::int(mask.scalar, !mask.as_int()))?;
        self.exactly(a, a, |this, a, _| this.solver.atoms.apply(Function::Div, a, modulus.clone()).times(&modulus))
    }

    /// A division that is executed has a divisor other than zero.
    fn divide(&mut self, function: Function, a: Operand, b: Operand, scalar: Scalar) -> Option<Number> {
        let floored = self.applied(function, a, b)?;
        if !scalar.is_signed() {
            return Some(floored);
        }
        let (a, b) = (self.exact(a), self.exact(b));
        let positive = self.solver.prove(&b.poly)?;
        let needs = self.solver.ledger.all([floored.needs, a.needs, b.needs, positive]);
        if let Some(natural) = self.solver.prove(&a.poly) {
            return Some(Number { needs: self.both(needs, natural), ..floored });
        }
        // Rust rounds towards zero.
        let (lower, upper) = match function {
            Function::Div => (floored.poly.clone(), floored.poly.offset(1)?),
            _ => (b.poly.negated().offset(1)?, b.poly.offset(-1)?),
        };
        let origin = self.solver.atoms.origin(&a.poly).max(Origin::Grid);
        Some(Number {
            poly: self.solver.atoms.bounded(&[lower], &[upper], Interval::of(scalar), origin),
            needs,
            exact: true,
        })
    }

    fn call(&mut self, intrinsic: Intrinsic, operands: &[Operand], scalar: Scalar) -> Option<Number> {
        match (intrinsic, operands) {
            (Intrinsic::Min, &[a, b]) => self.applied(Function::Min, a, b),
            (Intrinsic::Max, &[a, b]) => self.applied(Function::Max, a, b),
            (Intrinsic::Abs, &[a]) => {
                let size =
                    self.exactly(a, a, |this, a, _| Some(this.solver.atoms.apply(Function::Max, a.negated(), a)))?;
                Some(Number { exact: false, ..size })
            }
            (Intrinsic::SaturatingAdd | Intrinsic::SaturatingSub, &[a, b]) => self.exactly(a, b, |this, a, b| {
                let adds = intrinsic == Intrinsic::SaturatingAdd;
                let mut result = if adds { a.plus(&b) } else { a.minus(&b) }?;
                if adds || scalar.is_signed() {
                    result = this.solver.atoms.apply(Function::Min, result, scalar.max_value().into());
                }
                if !adds || scalar.is_signed() {
                    result = this.solver.atoms.apply(Function::Max, result, scalar.min_value().into());
                }
                Some(result)
            }),
            (Intrinsic::MulHigh, &[a, b]) => self.exactly(a, b, |this, a, b| {
                Some(this.solver.atoms.apply(Function::Div, a.times(&b)?, (1 << scalar.bits()).into()))
            }),
            (Intrinsic::CountOnes | Intrinsic::LeadingZeros | Intrinsic::TrailingZeros, &[a]) => {
                let origin = self.solver.atoms.origin(&self.state.number(a).poly).max(Origin::Operation);
                Some(self.somewhere_in(Interval::new(0, scalar.bits().into()), origin))
            }
            _ => None,
        }
    }
}
