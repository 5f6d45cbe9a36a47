//! Finds where 32 bits are enough for an operation on 64-bit integers, and where a loop needs no care at its end.

use rustc_hash::FxHashMap;

use super::Analysis;
use super::symbolic::followed;
use crate::ir::{BinaryOp, Expr, ForLoop, Input, Intrinsic, Memory, Operand, Scalar, Statement, Stmt, StmtId, Walk};
use crate::proof::solver::{Needs, Poly};

/// Opportunities, each with what it needs. Only those that are taken enter the precondition.
#[derive(Default)]
pub struct Widths {
    /// The operation or loop gives the same result with its 64-bit operands cast to this type.
    pub operations: FxHashMap<StmtId, (Scalar, Needs)>,
    /// This word of a message fits `U32`.
    pub words: FxHashMap<(StmtId, usize), Needs>,
    /// The counter can take one step past the end, in the type that `operations` gives it.
    pub loops_with_headroom: FxHashMap<StmtId, Needs>,
    /// Every index of the memory fits `U32`.
    pub memories: FxHashMap<Memory, Needs>,
    /// The input fits `U32`.
    pub inputs: FxHashMap<Input, Needs>,
}

impl Analysis<'_> {
    fn is_wide(&self, operand: Operand) -> bool {
        followed(self.kernel.type_of(operand)).is_some_and(|scalar| scalar.bits() == 64)
    }

    /// Runs before the walk, since what it finds must hold on every path.
    pub(super) fn measure_arguments(&mut self) {
        if !self.narrow {
            return;
        }
        for (memory, info) in self.kernel.memories.iter() {
            self.refuel();
            let smallest = if info.mixed { 1 } else { info.ty.scalar.bytes() as i128 };
            if let Some(needs) =
                self.bytes_of(memory).and_then(|bytes| self.solver.prove_between(&bytes, 0, smallest << 32))
            {
                self.findings.widths.memories.insert(memory, needs);
            }
        }
        for (input, info) in
            self.kernel.inputs.iter().filter(|(_, info)| followed(info.ty).is_some_and(|ty| ty.bits() == 64))
        {
            self.refuel();
            let poly = self.input(info.source, Scalar::U64);
            if let Some(needs) = self.solver.prove_between(&poly, 0, u32::MAX.into()) {
                self.findings.widths.inputs.insert(input, needs);
            }
        }
    }

    /// Proves that each operand is the extension of its lower half, read as `half`.
    fn fit(&mut self, operands: &[Operand], half: Scalar) -> Option<Needs> {
        operands.iter().try_fold(Needs::NOTHING, |needs, &operand| {
            let number = self.state.number(operand);
            let poly = match operand {
                Operand::Const(constant) => Poly::from(i128::from(constant.bits as i64)),
                Operand::Value(_) => number.poly,
            };
            let proof = self.solver.prove_between(&poly, half.min_value(), half.max_value())?;
            Some(self.solver.ledger.all([needs, number.needs, proof]))
        })
    }

    /// The 32-bit type that holds the values of all these operands.
    fn half_for(&mut self, operands: &[Operand]) -> Option<(Scalar, Needs)> {
        let signed = self.kernel.type_of(operands[0]).scalar.is_signed();
        let halves = if signed { &[Scalar::I32, Scalar::U32][..] } else { &[Scalar::U32] };
        halves.iter().find_map(|&half| Some((half, self.fit(operands, half)?)))
    }

    fn short_shift(&mut self, amount: Operand) -> Option<Needs> {
        let amount = self.state.number(amount);
        let proof = self.solver.prove_between(&amount.poly, 0, 31)?;
        Some(self.both(amount.needs, proof))
    }

    pub(super) fn measure(&mut self, statement: &Statement) {
        match &statement.kind {
            Stmt::Let(value, expr) if self.narrow => {
                let to_float = self.kernel.values[*value].ty.scalar.is_float();
                let found = self.narrow_operation(expr, to_float);
                self.findings.widths.operations.extend(found.map(|found| (statement.id, found)));
            }
            Stmt::Print(_, words) => self.measure_words(statement, words),
            _ => {}
        }
    }

    fn narrow_operation(&mut self, expr: &Expr, to_float: bool) -> Option<(Scalar, Needs)> {
        let mut first = None;
        expr.each_operand(|operand| _ = first.get_or_insert(operand));
        let signed = self.kernel.type_of(first.filter(|&first| self.is_wide(first))?).scalar.is_signed();
        match *expr {
            // Extending the sign keeps the order of unsigned numbers too, so `index as usize < len` needs no more bits.
            Expr::Compare(_, a, b) => self
                .half_for(&[a, b])
                .or_else(|| Some((Scalar::U32, self.fit(&[a, b], Scalar::I32).filter(|_| !signed)?))),
            Expr::Cast(a) if to_float => self.half_for(&[a]),
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, a, b) => Some((Scalar::U32, self.fit(&[a, b], Scalar::U32)?)),
            Expr::Binary(BinaryOp::Shl, _, amount) => Some((Scalar::U32, self.short_shift(amount)?)),
            Expr::Binary(BinaryOp::Shr, a, amount) => {
                let (short, (half, needs)) = (self.short_shift(amount)?, self.half_for(&[a])?);
                Some((half, self.both(short, needs)))
            }
            Expr::Call(Intrinsic::Min | Intrinsic::Max, ref operands) => self.half_for(operands),
            Expr::Call(Intrinsic::SaturatingSub, ref operands) if !signed => self.half_for(operands),
            _ => None,
        }
    }

    pub(super) fn measure_words(&mut self, statement: &Statement, words: &[Operand]) {
        for (position, &word) in words.iter().enumerate() {
            if self.narrow
                && self.is_wide(word)
                && let Some(needs) = self.fit(&[word], Scalar::U32)
            {
                self.findings.widths.words.insert((statement.id, position), needs);
            }
        }
    }

    pub(super) fn measure_loop(&mut self, place: StmtId, counted: &ForLoop) {
        let step = if let Walk::Step { step, .. } = counted.walk { Some(step) } else { None };
        let operands: Vec<Operand> = [counted.start, counted.end].into_iter().chain(step).collect();
        let mut scalar = self.kernel.values[counted.counter].ty.scalar;
        if self.narrow
            && self.is_wide(counted.start)
            && let Some((half, needs)) = self.half_for(&operands)
        {
            self.findings.widths.operations.insert(place, (half, needs));
            scalar = half;
        }
        if step.is_some() || counted.walk == Walk::UpInclusive {
            let (end, step) = (self.exact(counted.end), step.map(|step| self.exact(step)));
            let past = match &step {
                Some(step) => end.poly.plus(&step.poly).and_then(|sum| sum.offset(-1)),
                None => end.poly.offset(1),
            };
            if let Some(proof) = past.and_then(|past| self.solver.prove(&past.negated().offset(scalar.max_value())?)) {
                let needs = self.solver.ledger.all([proof, end.needs, step.unwrap_or_default().needs]);
                self.findings.widths.loops_with_headroom.insert(place, needs);
            }
        }
    }
}
