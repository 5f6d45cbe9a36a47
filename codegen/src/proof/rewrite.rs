//! Applies the findings: drops what was settled, and gives each 64-bit integer only as many bits as are looked at.
//!
//! ```text
//! let i: u64 = y * width + x   →   let i: u32 = (y as u32) * width + (x as u32)
//! check i < len  out[i] = v        out[i] = v
//! ```
//!
//! The lower half of a sum, product or bitwise result depends only on the lower halves of its operands. So proofs are
//! needed only where all bits matter (comparisons, divisions, loops), and the rest follows from who uses what.

use smallvec::SmallVec;

use super::analysis::Findings;
use super::solver::Needs;
use crate::ir::*;

/// How much of a number is looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Nothing,
    LowerHalf,
    All,
}

/// How a definition can do with 32 bits.
enum Narrowing {
    /// The lower half of its result follows from those of its operands.
    Wrapping(Needs),
    /// Its operands can be cast to this type, and a 64-bit result is then the extension of the narrow one.
    Exact(Scalar, Needs),
    /// It extends a narrower number, which fits this type.
    Extension(Scalar),
    Impossible,
}

struct Narrower<'a> {
    old: &'a Kernel,
    findings: &'a Findings,
    narrow: bool,
    values: Vec<Demand>,
    vars: Vec<Demand>,
    new: Kernel,
    needs: Vec<Needs>,
}

/// The improved kernel, and what it needs of a launch.
pub fn rewrite(old: &Kernel, findings: &Findings, narrow: bool) -> (Kernel, Vec<Needs>) {
    let (values, vars) = (vec![Demand::Nothing; old.values.len()], vec![Demand::Nothing; old.vars.len()]);
    let mut narrower =
        Narrower { old, findings, narrow, values, vars, new: old.clone(), needs: findings.needs.clone() };
    narrower.spread_demand();
    for (var, info) in old.vars.iter() {
        if is_wide(info.ty) && narrower.vars[var.index()] == Demand::LowerHalf {
            narrower.new.vars[var].ty = Scalar::U32.into();
        }
    }
    narrower.new.body = narrower.block(&old.body);
    (narrower.new, narrower.needs)
}

fn subtract_if_possible(code: &mut Builder, rest: Operand, divisor: Operand) -> Operand {
    let (is_less, reduced) = (code.less(rest, divisor), code.binary(BinaryOp::Sub, rest, divisor));
    code.select(is_less, rest, reduced)
}

fn is_wide(ty: Type) -> bool {
    ty == Scalar::U64.into() || ty == Scalar::I64.into()
}

/// For each operand of a statement, the 32-bit type that it can be cast to, if any.
type Halves = SmallVec<[Option<Scalar>; 4]>;

impl<'a> Narrower<'a> {
    /// The statements of a block that stay, with those of settled branches in their place. False after a jump.
    fn surviving(&self, block: &'a Block, into: &mut Vec<&'a Statement>) -> bool {
        block.iter().all(|statement| match (&statement.kind, self.findings.settled.get(&statement.id)) {
            (Stmt::If(_, then, otherwise), Some(&truth)) => self.surviving(if truth { then } else { otherwise }, into),
            (_, Some(_)) => true,
            (kind, None) => {
                into.push(statement);
                !kind.is_jump()
            }
        })
    }

    fn narrowing(&self, statement: &Statement) -> Narrowing {
        use BinaryOp::{Add, And, Mul, Or, Shl, Sub, Xor};
        let proved = self.findings.widths.operations.get(&statement.id).copied();
        match (&statement.kind, proved) {
            _ if !self.narrow => Narrowing::Impossible,
            (Stmt::Let(_, Expr::Binary(Shl, ..)), Some((_, needs))) => Narrowing::Wrapping(needs),
            (_, Some((half, needs))) => Narrowing::Exact(half, needs),
            (Stmt::Let(value, expr), None) if is_wide(self.old.values[*value].ty) => match *expr {
                Expr::Copy(_) | Expr::Neg(_) | Expr::Not(_) | Expr::Select(..) | Expr::Get(_) => {
                    Narrowing::Wrapping(Needs::NOTHING)
                }
                Expr::Binary(Add | Sub | Mul | And | Or | Xor, ..) => Narrowing::Wrapping(Needs::NOTHING),
                Expr::Cast(a) | Expr::Bitcast(a) if is_wide(self.old.type_of(a)) => Narrowing::Wrapping(Needs::NOTHING),
                Expr::Cast(a) if !self.old.type_of(a).scalar.is_float() => {
                    Narrowing::Extension(Scalar::integer(4, self.old.type_of(a).scalar.is_signed()))
                }
                _ => Narrowing::Impossible,
            },
            _ => Narrowing::Impossible,
        }
    }

    /// What the operands of a statement can be cast to, given the demand for its result, and what that needs.
    fn halves(&self, statement: &Statement) -> (Halves, SmallVec<[Needs; 2]>) {
        let (mut halves, mut needs) = (Halves::new(), SmallVec::new());
        statement.kind.each_operand(|_| halves.push(None));
        if !self.narrow {
            return (halves, needs);
        }
        let widths = &self.findings.widths;
        match (&statement.kind, self.narrowing(statement)) {
            (_, Narrowing::Exact(half, proof)) => {
                halves.fill(Some(half));
                needs.push(proof);
            }
            (Stmt::Let(value, _), Narrowing::Wrapping(proof)) if self.values[value.index()] < Demand::All => {
                halves.fill(Some(Scalar::U32));
                needs.push(proof);
            }
            (Stmt::Let(value, Expr::Cast(_)), _) => {
                let to = self.old.values[*value].ty.scalar;
                halves[0] = (to.is_integer() && to.bits() <= 32).then_some(Scalar::U32);
            }
            (Stmt::Let(_, Expr::Binary(BinaryOp::Shl | BinaryOp::Shr, ..)), _) => halves[1] = Some(Scalar::U32),
            (Stmt::Set(var, _), _) if self.vars[var.index()] < Demand::All => halves[0] = Some(Scalar::U32),
            (Stmt::Check(.., words) | Stmt::Print(_, words), _) => {
                let first = halves.len() - words.len();
                for (position, half) in halves[first..].iter_mut().enumerate() {
                    let proof = widths.words.get(&(statement.id, position));
                    *half = proof.map(|_| Scalar::U32);
                    needs.extend(proof.copied());
                }
            }
            // An access is in bounds, so its index is as small as the memory is.
            (kind, _) => {
                if let Some(address) = kind.address().filter(|address| is_wide(self.old.type_of(address.index))) {
                    let proof = widths.memories.get(&address.memory);
                    halves[0] = proof.map(|_| Scalar::U32);
                    needs.extend(proof.copied());
                }
            }
        }
        (halves, needs)
    }

    fn spread_demand(&mut self) {
        let (mut definitions, mut assignments) = (vec![None; self.values.len()], vec![Vec::new(); self.vars.len()]);
        let (mut blocks, mut pending) = (vec![&self.old.body], Vec::new());
        while let Some(block) = blocks.pop() {
            let mut statements = Vec::new();
            self.surviving(block, &mut statements);
            for statement in statements {
                blocks.extend(statement.kind.blocks());
                match &statement.kind {
                    Stmt::Let(value, expr) if !expr.has_effect() => definitions[value.index()] = Some(statement),
                    Stmt::Set(var, _) => assignments[var.index()].push(statement),
                    _ => pending.push(statement),
                }
            }
        }
        while let Some(statement) = pending.pop() {
            if let Stmt::Let(value, Expr::Get(var)) = statement.kind
                && self.vars[var.index()] < self.values[value.index()]
            {
                self.vars[var.index()] = self.values[value.index()];
                pending.extend(&assignments[var.index()]);
            }
            let mut halves = self.halves(statement).0.into_iter();
            statement.kind.each_operand(|operand| {
                let halved = halves.next().flatten().is_some() && is_wide(self.old.type_of(operand));
                let demand = if halved { Demand::LowerHalf } else { Demand::All };
                if let Some(value) = operand.as_value().filter(|value| self.values[value.index()] < demand) {
                    self.values[value.index()] = demand;
                    pending.extend(definitions[value.index()]);
                }
            });
        }
    }

    fn block(&mut self, block: &'a Block) -> Block {
        let (mut statements, mut out) = (Vec::new(), Block::new());
        self.surviving(block, &mut statements);
        for statement in statements {
            let unused = match &statement.kind {
                Stmt::Let(value, expr) => !expr.has_effect() && self.values[value.index()] == Demand::Nothing,
                Stmt::Set(var, _) => self.vars[var.index()] == Demand::Nothing,
                _ => false,
            };
            if !unused {
                self.statement(statement, &mut out);
            }
        }
        out
    }

    fn define(&mut self, ty: Type, expr: Expr, at: Location, out: &mut Block) -> Operand {
        Builder { kernel: &mut self.new, block: out, at }.value(ty, expr)
    }

    fn statement(&mut self, statement: &'a Statement, out: &mut Block) {
        let at = statement.at;
        let mut kind = match &statement.kind {
            Stmt::If(condition, ..) => Stmt::If(*condition, Vec::new(), Vec::new()),
            Stmt::Loop(label, _) => Stmt::Loop(*label, Vec::new()),
            Stmt::Scope(label, _) => Stmt::Scope(*label, Vec::new()),
            Stmt::For(counted) => Stmt::For(ForLoop { body: Vec::new(), ..*counted }),
            other => other.clone(),
        };
        let (halves, needs) = self.halves(statement);
        self.needs.extend(needs);
        let mut halves = halves.into_iter();
        kind.each_operand_mut(|operand| {
            let (old, half) = (self.old.type_of(*operand), halves.next().flatten());
            let wanted = half.filter(|_| is_wide(old)).map_or(old, Type::from);
            if self.new.type_of(*operand) != wanted {
                *operand = self.define(wanted, Expr::Cast(*operand), at, out);
            }
        });
        if let Stmt::Let(_, expr) = &mut kind
            && let Expr::Binary(BinaryOp::Rem, dividend, divisor) = *expr
            && let Some(&(subtractions, needs)) = self.findings.short_remainders.get(&statement.id)
        {
            self.needs.push(needs);
            let code = &mut Builder { kernel: &mut self.new, block: out, at };
            *expr = Expr::Copy((0..subtractions).fold(dividend, |rest, _| subtract_if_possible(code, rest, divisor)));
        }
        match &mut kind {
            Stmt::Let(value, expr) if is_wide(self.old.values[*value].ty) => self.retype(statement, *value, expr, out),
            Stmt::For(counted) => {
                let ty = self.new.type_of(counted.start);
                self.new.values[counted.counter].ty = ty;
                let headroom = self.findings.widths.loops_with_headroom.get(&statement.id);
                self.needs.extend(headroom);
                match &mut counted.walk {
                    Walk::Step { fits, .. } => {
                        *fits = headroom.is_some() || (*fits && ty == self.old.values[counted.counter].ty)
                    }
                    Walk::UpInclusive if headroom.is_some() => {
                        let past = Expr::Binary(BinaryOp::Add, counted.end, Const::int(ty.scalar, 1).into());
                        (counted.end, counted.walk) = (self.define(ty, past, at, out), Walk::Up);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        for (new, old) in kind.blocks_mut().zip(statement.kind.blocks()) {
            *new = self.block(old);
        }
        out.push(Statement { id: statement.id, kind, at });
    }

    /// Gives the 64-bit `value` its new type. The operands of `expr` already have theirs.
    fn retype(&mut self, statement: &Statement, value: Value, expr: &mut Expr, out: &mut Block) {
        let halved = self.values[value.index()] == Demand::LowerHalf;
        let half = match self.narrowing(statement) {
            Narrowing::Exact(half, _) | Narrowing::Extension(half) => half,
            _ if !halved => return,
            narrowing => {
                let small = |input| self.findings.widths.inputs.get(&input);
                match (&*expr, narrowing) {
                    (&Expr::Input(input), _) if small(input).is_some() => {
                        self.needs.extend(small(input));
                        let InputInfo { source, name, .. } = &self.old.inputs[input];
                        *expr = Expr::Input(self.new.input(*source, Scalar::U32.into(), name));
                    }
                    (&Expr::Bitcast(a), Narrowing::Wrapping(_)) => *expr = Expr::Copy(a),
                    (&Expr::Get(var), _) if !is_wide(self.new.vars[var].ty) => {}
                    (Expr::Get(_), _) | (_, Narrowing::Impossible) => {
                        *expr = Expr::Cast(self.define(self.old.values[value].ty, expr.clone(), statement.at, out));
                    }
                    _ => {}
                }
                Scalar::U32
            }
        };
        self.new.values[value].ty = half.into();
    }
}
