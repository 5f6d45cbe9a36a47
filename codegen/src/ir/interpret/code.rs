//! Flat code over registers, into which a block is translated when a thread first reaches it.
//!
//! Each lane of a value or variable has a register, and so has each constant. A nested block lies apart from its
//! statement, behind a jump, so that no target has to be patched but that jump's.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{
    Address, BinaryOp, CompareOp, Const, Expr, Intrinsic, Kernel, Label, Location, Memory, Operand, Scalar, Space,
    Statement, Stmt, Type, Value, Var, Walk,
};

/// What translating a statement costs, in steps.
const TRANSLATION_STEPS: u64 = 60;

/// The bits of a number. `None` is unspecified.
pub(super) type Register = Option<u64>;

/// What an [`Instruction`] does with its registers `to`, `a` and `b`.
#[derive(Clone, Copy)]
pub(super) enum Op {
    Copy,
    /// Takes `a` if this register is true, else `b`.
    Select(usize),
    Integer(BinaryOp),
    Fits(BinaryOp),
    CompareIntegers(CompareOp),
    Least,
    Greatest,
    /// A cast between integers: `sign` is of the operand, and `mask` of the result.
    Resize,
    /// A cast from this scalar, between an integer and a float.
    Convert(Scalar),
    Float(BinaryOp),
    CompareFloats(CompareOp),
    /// Goes on if `a` is true.
    Check,
    /// Goes on if `a` is true, and else skips one instruction.
    Branch,
    Jump(usize),
    /// The jump that starts a loop's next iteration.
    Repeat(usize),
    /// Starts a counted loop, whose body is the next instruction and is followed by `Next` or `NextUp`.
    First,
    Next,
    /// `Next` for a counter `to` that counts up to `b`.
    NextUp,
    /// Stands for a jump to this block, until it has been translated.
    Enter(usize),
    /// Loads `to`, from the index in `a`.
    Load(Place),
    /// Stores `b`, at the index in `a`.
    Store(Place),
    /// Evaluates the whole statement from the IR.
    General,
    Collective,
    Return,
}

/// One lane of an address.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub memory: Memory,
    pub home: Home,
    /// The sign bit of the index, if it has one.
    pub sign: u64,
    pub lane: usize,
    /// The size of the scalar.
    pub bytes: usize,
    /// What its position in bytes must be a multiple of.
    pub alignment: usize,
}

/// Where the bytes of a memory are.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Argument(usize),
    Private { start: usize, size: usize },
    Local { start: usize, size: usize },
    Table { size: usize },
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'k> {
    pub op: Op,
    pub to: usize,
    pub a: usize,
    pub b: usize,
    /// The type that it computes in.
    pub scalar: Scalar,
    /// Every bit of that type.
    pub mask: u64,
    /// Its sign bit, if it is a signed integer.
    pub sign: u64,
    pub statement: &'k Statement,
}

/// A block that no thread has reached yet.
#[derive(Clone, Copy)]
struct Pending<'k> {
    block: &'k [Statement],
    /// Where its end leads.
    then: usize,
    /// The innermost label around it.
    labelled: Option<usize>,
}

/// A loop or scope. Its body ends at `next`, which is where `continue` goes.
struct Labelled {
    label: Label,
    next: usize,
    exit: usize,
    outer: Option<usize>,
}

pub(super) struct Code<'k> {
    kernel: &'k Kernel,
    pub instructions: Vec<Instruction<'k>>,
    /// A new thread's registers.
    pub registers: Vec<Register>,
    pub private_bytes: usize,
    pub local_bytes: usize,
    /// The first register of each value and then of each variable, plus one.
    homes: Vec<u32>,
    constants: FxHashMap<u64, usize>,
    memories: Vec<Option<Home>>,
    pending: Vec<Pending<'k>>,
    labelled: Vec<Labelled>,
}

/// Stands for the statement of an instruction that has none.
static NOWHERE: LazyLock<Statement> = LazyLock::new(|| Kernel::default().statement(Stmt::Return, Location::default()));

pub(super) fn sign_of(scalar: Scalar) -> u64 {
    if scalar.is_signed() { 1 << (scalar.bits() - 1) } else { 0 }
}

impl<'k> Code<'k> {
    /// Code that starts at instruction 0.
    pub fn new(kernel: &'k Kernel) -> Self {
        let mut code = Self {
            kernel,
            instructions: Vec::new(),
            registers: Vec::new(),
            private_bytes: 0,
            local_bytes: 0,
            homes: vec![0; kernel.values.len() + kernel.vars.len()],
            constants: FxHashMap::default(),
            memories: vec![None; kernel.memories.len()],
            pending: Vec::new(),
            labelled: Vec::new(),
        };
        code.enter(&kernel.body, 1, None);
        code.control(Op::Return, &NOWHERE);
        code
    }

    /// What [`translate`](Self::translate) would cost.
    pub fn translation_steps(&self, pending: usize) -> u64 {
        self.pending[pending].block.len() as u64 * TRANSLATION_STEPS
    }

    /// Translates a block, and makes its `Enter`, which is at `stub`, a jump to it.
    pub fn translate(&mut self, pending: usize, stub: usize) {
        let Pending { block, then, labelled } = self.pending[pending];
        self.instructions[stub].op = Op::Jump(self.instructions.len());
        for statement in block {
            self.statement(statement, labelled);
        }
        self.control(Op::Jump(then), &NOWHERE);
    }

    /// The register of a value's first lane. The others follow it.
    pub fn value(&mut self, value: Value) -> usize {
        self.registers_at(value.index(), self.kernel.values[value].ty)
    }

    fn var(&mut self, var: Var) -> usize {
        self.registers_at(self.kernel.values.len() + var.index(), self.kernel.vars[var].ty)
    }

    fn registers_at(&mut self, index: usize, ty: Type) -> usize {
        let home = &mut self.homes[index];
        if *home == 0 {
            *home = self.registers.len() as u32 + 1;
            self.registers.extend_from_slice(&[None; 16][..ty.lanes.into()]);
        }
        *home as usize - 1
    }

    /// The register of one lane of an operand. A scalar stands for every lane.
    fn lane(&mut self, operand: Operand, lane: usize) -> usize {
        match operand {
            Operand::Value(value) if lane == 0 || self.kernel.values[value].ty.lanes == 1 => self.value(value),
            Operand::Value(value) => self.value(value) + lane,
            Operand::Const(Const { bits, .. }) => *self.constants.entry(bits).or_insert_with(|| {
                self.registers.push(Some(bits));
                self.registers.len() - 1
            }),
        }
    }

    pub fn home(&mut self, memory: Memory) -> Home {
        let info = &self.kernel.memories[memory];
        *self.memories[memory.index()].get_or_insert_with(|| {
            let size = info.bytes().unwrap_or(0);
            let take = |used: &mut usize| std::mem::replace(used, used.saturating_add(size));
            match info.space {
                Space::Global { argument, .. } => Home::Argument(argument),
                Space::Private(_) => Home::Private { start: take(&mut self.private_bytes), size },
                Space::Local(_) => Home::Local { start: take(&mut self.local_bytes), size },
                Space::Constant(_) => Home::Table { size },
            }
        })
    }

    pub fn place(&mut self, Address { memory, index, aligned }: Address, ty: Type, lane: usize) -> Place {
        let (home, sign) = (self.home(memory), sign_of(self.kernel.type_of(index).scalar));
        let alignment = if aligned && lane == 0 { ty.bytes() } else { 1 };
        Place { memory, home, sign, lane, bytes: ty.scalar.bytes(), alignment }
    }

    fn emit(&mut self, op: Op, [to, a, b]: [usize; 3], scalar: Scalar, statement: &'k Statement) {
        let (mask, sign) = (u64::MAX >> (64 - scalar.bits()), sign_of(scalar));
        self.instructions.push(Instruction { op, to, a, b, scalar, mask, sign, statement });
    }

    fn control(&mut self, op: Op, statement: &'k Statement) {
        self.emit(op, [0; 3], Scalar::U64, statement);
    }

    fn enter(&mut self, block: &'k [Statement], then: usize, labelled: Option<usize>) {
        self.control(if block.is_empty() { Op::Jump(then) } else { Op::Enter(self.pending.len()) }, &NOWHERE);
        self.pending.push(Pending { block, then, labelled });
    }

    /// A body that ends at the next instruction, and is left for the one `after` instructions past that.
    fn enter_labelled(&mut self, label: Label, block: &'k [Statement], after: usize, outer: Option<usize>) {
        let next = self.instructions.len() + 1;
        self.labelled.push(Labelled { label, next, exit: next + after, outer });
        self.enter(block, next, Some(self.labelled.len() - 1));
    }

    fn find(&self, label: Label, innermost: Option<usize>) -> &Labelled {
        let around = std::iter::successors(innermost, |&inner| self.labelled[inner].outer);
        let mut around = around.map(|index| &self.labelled[index]);
        around.find(|labelled| labelled.label == label).expect("a jump is inside its label")
    }

    fn statement(&mut self, statement: &'k Statement, labelled: Option<usize>) {
        let here = self.instructions.len();
        match statement.kind {
            Stmt::Let(value, ref expr) => self.definition(value, expr, statement),
            Stmt::Set(var, a) => {
                for lane in 0..self.kernel.vars[var].ty.lanes.into() {
                    let registers = [self.var(var) + lane, self.lane(a, lane), 0];
                    self.emit(Op::Copy, registers, Scalar::U64, statement);
                }
            }
            Stmt::Store(address, a) => {
                let ty = self.kernel.type_of(a);
                for lane in 0..ty.lanes.into() {
                    let (place, index) = (self.place(address, ty, lane), self.lane(address.index, 0));
                    let registers = [0, index, self.lane(a, lane)];
                    self.emit(Op::Store(place), registers, ty.scalar, statement);
                }
            }
            Stmt::If(condition, ref then, ref otherwise) => {
                let registers = [0, self.lane(condition, 0), 0];
                self.emit(Op::Branch, registers, Scalar::Bool, statement);
                self.enter(then, here + 3, labelled);
                self.enter(otherwise, here + 3, labelled);
            }
            Stmt::Loop(label, ref body) => {
                self.enter_labelled(label, body, 1, labelled);
                self.control(Op::Repeat(here), statement);
            }
            Stmt::For(ref counted) => {
                let registers = [self.value(counted.counter), 0, self.lane(counted.end, 0)];
                self.control(Op::First, statement);
                self.enter_labelled(counted.label, &counted.body, 1, labelled);
                let next = if counted.walk == Walk::Up { Op::NextUp } else { Op::Next };
                self.emit(next, registers, self.kernel.values[counted.counter].ty.scalar, statement);
            }
            Stmt::Scope(label, ref body) => self.enter_labelled(label, body, 0, labelled),
            Stmt::Break(label) => self.control(Op::Jump(self.find(label, labelled).exit), statement),
            Stmt::Continue(label) => self.control(Op::Jump(self.find(label, labelled).next), statement),
            Stmt::Return => self.control(Op::Return, statement),
            Stmt::Check(holds, ..) => {
                let registers = [0, self.lane(holds, 0), 0];
                self.emit(Op::Check, registers, Scalar::Bool, statement);
            }
            Stmt::Print(..) | Stmt::WriteImage(..) => self.control(Op::General, statement),
            Stmt::Barrier => self.control(Op::Collective, statement),
            Stmt::Clear(memory) => {
                self.home(memory);
                self.control(Op::Collective, statement);
            }
        }
    }

    fn definition(&mut self, value: Value, expr: &Expr, statement: &'k Statement) {
        let (to, ty) = (self.value(value), self.kernel.values[value].ty);
        for lane in 0..ty.lanes.into() {
            let Some((op, [a, b], scalar)) = self.operation(expr, ty, lane) else {
                let op = if statement.kind.is_collective() { Op::Collective } else { Op::General };
                return self.control(op, statement);
            };
            self.emit(op, [to + lane, a, b], scalar, statement);
            if let (Op::Resize, &Expr::Cast(from)) = (op, expr) {
                let last = self.instructions.len() - 1;
                self.instructions[last].sign = sign_of(self.kernel.type_of(from).scalar);
            }
        }
    }

    /// The instruction for one lane of an expression, unless the whole is evaluated from the IR.
    fn operation(&mut self, expr: &Expr, ty: Type, lane: usize) -> Option<(Op, [usize; 2], Scalar)> {
        let (kernel, scalar) = (self.kernel, ty.scalar);
        let of = |operand| kernel.type_of(operand).scalar;
        let copy = |register| Some((Op::Copy, [register, 0], scalar));
        let (op, a, b, scalar) = match *expr {
            Expr::Copy(a) => return copy(self.lane(a, lane)),
            Expr::Bitcast(a) if kernel.type_of(a).lanes == ty.lanes => return copy(self.lane(a, lane)),
            Expr::Get(var) => return copy(self.var(var) + lane),
            Expr::Vector(ref lanes) => return copy(self.lane(lanes[lane], 0)),
            Expr::Lane(a, chosen) => return copy(self.lane(a, chosen.into())),
            Expr::WithLane(_, chosen, b) if usize::from(chosen) == lane => return copy(self.lane(b, 0)),
            Expr::WithLane(a, ..) => return copy(self.lane(a, lane)),
            Expr::Load(address) => (Op::Load(self.place(address, ty, lane)), address.index, address.index, scalar),
            Expr::Select(condition, a, b) => (Op::Select(self.lane(condition, 0)), a, b, scalar),
            Expr::Not(a) => (Op::Integer(BinaryOp::Xor), a, Const::ones(scalar).into(), scalar),
            Expr::Binary(op, a, b) if scalar.is_float() => (Op::Float(op), a, b, scalar),
            Expr::Binary(op, a, b) => (Op::Integer(op), a, b, scalar),
            Expr::Fits(op, a, b) => (Op::Fits(op), a, b, of(a)),
            Expr::Compare(op, a, b) if of(a).is_float() => (Op::CompareFloats(op), a, b, of(a)),
            Expr::Compare(op, a, b) => (Op::CompareIntegers(op), a, b, of(a)),
            Expr::Cast(a) if !of(a).is_float() && !scalar.is_float() => (Op::Resize, a, a, scalar),
            Expr::Cast(a) if of(a).is_float() != scalar.is_float() => (Op::Convert(of(a)), a, a, scalar),
            Expr::Call(Intrinsic::Min, ref both) if scalar.is_integer() => (Op::Least, both[0], both[1], scalar),
            Expr::Call(Intrinsic::Max, ref both) if scalar.is_integer() => (Op::Greatest, both[0], both[1], scalar),
            Expr::Atomic(_, address, ..) => {
                self.home(address.memory);
                return None;
            }
            _ => return None,
        };
        Some((op, [self.lane(a, lane), self.lane(b, lane)], scalar))
    }
}
