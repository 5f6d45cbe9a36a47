use super::{Address, Const, Expr, Image, Label, Location, Memory, Operand, Site, StmtId, Value, Var};

/// Statements that run in order. Nothing follows one that always leaves the block.
pub type Block = Vec<Statement>;

/// A statement and the Rust that it came from.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What tells it from the kernel's other statements.
    pub id: StmtId,
    /// What it does.
    pub kind: Stmt,
    /// Where it was written.
    pub at: Location,
}

/// Equal code is equal whatever its ids are.
impl PartialEq for Statement {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.at == other.at
    }
}

/// One step of a work-item.
#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Defines a value.
    Let(Value, Expr),
    /// Writes a variable.
    Set(Var, Operand),
    /// Writes a memory.
    Store(Address, Operand),
    /// Runs the first block if the condition is true, else the second.
    If(Operand, Block, Block),
    /// Repeats the block until something leaves it.
    Loop(Label, Block),
    /// A counted loop.
    For(ForLoop),
    /// A block that `Break` can leave.
    Scope(Label, Block),
    /// Leaves a loop or scope.
    Break(Label),
    /// Starts the next iteration of a loop.
    Continue(Label),
    /// Ends the work-item.
    Return,
    /// Panics unless the condition is true. The scalars are the words of the site's message. A plain panic is a check of
    /// the constant `false`.
    Check(Operand, Site, Vec<Operand>),
    /// Sends these scalars to the host, which prints the site's message. Once a kernel has been prepared for C, the
    /// site may be a panic's, which is then reported like a failed check, but ends nothing.
    Print(Site, Vec<Operand>),
    /// Waits for the whole group, and publishes its writes to local and global memory to that group.
    Barrier,
    /// The whole group zeroes a local memory together, as if between two barriers.
    Clear(Memory),
    /// Writes four channels to the pixel at an `I32` position inside the image.
    WriteImage(Image, [Operand; 2], Operand),
}

/// A loop whose bounds are read once, and whose counter never wraps.
#[derive(Clone, Debug, PartialEq)]
pub struct ForLoop {
    /// What `Break` and `Continue` call it.
    pub label: Label,
    /// An integer of the bounds' type, visible in the body.
    pub counter: Value,
    /// The lower bound.
    pub start: Operand,
    /// The upper bound.
    pub end: Operand,
    /// How the counter moves.
    pub walk: Walk,
    /// How many iterations the driver is asked to unroll.
    pub unroll: Option<u32>,
    /// One iteration.
    pub body: Block,
}

impl ForLoop {
    /// How many iterations it takes unless it is left early, if its bounds are constants.
    pub fn constant_turns(&self) -> Option<u128> {
        self.trip_count(&Operand::as_const)
    }

    /// The same, if `known` gives the values of its bounds.
    pub fn trip_count(&self, known: &dyn Fn(Operand) -> Option<Const>) -> Option<u128> {
        let span = known(self.end)?.as_int() - known(self.start)?.as_int();
        let span = (span + i128::from(self.walk == Walk::UpInclusive)).max(0).unsigned_abs();
        match self.walk {
            Walk::Step { step, .. } => Some(span.div_ceil(known(step)?.bits.max(1).into())),
            _ => Some(span),
        }
    }
}

/// The values that a counter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Walk {
    /// `start..end`
    Up,
    /// `start..=end`, where `end` may be the greatest value of its type.
    UpInclusive,
    /// `(start..end).rev()`
    Down,
    /// `(start..end).step_by(step)`
    Step {
        /// Positive, and of the counter's type.
        step: Operand,
        /// Whether `counter + step` is known to fit that type.
        fits: bool,
    },
}

/// One list of the operands of each statement, for both kinds of borrow.
macro_rules! operands {
    ($stmt:expr, $visit:ident, $visit_expr:ident) => {
        match $stmt {
            Stmt::Let(_, expr) => expr.$visit_expr($visit),
            Stmt::Set(_, a) | Stmt::If(a, ..) => $visit(a),
            Stmt::Store(Address { index, .. }, a) => [index, a].into_iter().for_each($visit),
            Stmt::For(ForLoop { start, end, walk: Walk::Step { step, .. }, .. }) => {
                [start, end, step].into_iter().for_each($visit)
            }
            Stmt::For(ForLoop { start, end, .. }) => [start, end].into_iter().for_each($visit),
            Stmt::Check(holds, _, words) => [holds].into_iter().chain(words).for_each($visit),
            Stmt::Print(_, words) => words.into_iter().for_each($visit),
            Stmt::WriteImage(_, [x, y], pixel) => [x, y, pixel].into_iter().for_each($visit),
            Stmt::Loop(..) | Stmt::Scope(..) | Stmt::Break(_) | Stmt::Continue(_) => {}
            Stmt::Return | Stmt::Barrier | Stmt::Clear(_) => {}
        }
    };
}

macro_rules! blocks {
    ($stmt:expr) => {{
        let (mut first, mut second) = match $stmt {
            Stmt::If(_, then, otherwise) => (Some(then), Some(otherwise)),
            Stmt::Loop(_, body) | Stmt::Scope(_, body) | Stmt::For(ForLoop { body, .. }) => (Some(body), None),
            _ => (None, None),
        };
        // Every walk asks this of every statement, and `flatten` costs several times as much in a debug build.
        std::iter::from_fn(move || std::mem::replace(&mut first, second.take()))
    }};
}

impl Stmt {
    /// Calls `visit` on each of its own operands, but not on those of nested statements.
    pub fn each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.visit_operands(&mut |operand| visit(*operand));
    }

    /// Calls `visit` on each of its own operands, to change it.
    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        self.visit_operands_mut(&mut visit);
    }

    fn visit_operands(&self, visit: &mut dyn FnMut(&Operand)) {
        operands!(self, visit, visit_operands);
    }

    fn visit_operands_mut(&mut self, visit: &mut dyn FnMut(&mut Operand)) {
        operands!(self, visit, visit_operands_mut);
    }

    /// Whether it is a `Loop` or a `For`.
    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Loop(..) | Self::For(_))
    }

    /// The label of a loop or scope.
    pub fn label(&self) -> Option<Label> {
        match self {
            Self::Loop(label, _) | Self::Scope(label, _) | Self::For(ForLoop { label, .. }) => Some(*label),
            _ => None,
        }
    }

    /// The place that it loads, stores or updates atomically.
    pub fn address(&self) -> Option<Address> {
        match self {
            Self::Let(_, Expr::Load(address) | Expr::Atomic(_, address, ..)) | Self::Store(address, _) => {
                Some(*address)
            }
            _ => None,
        }
    }

    /// The same place, to change it.
    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Let(_, Expr::Load(address) | Expr::Atomic(_, address, ..)) | Self::Store(address, _) => Some(address),
            _ => None,
        }
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        blocks!(self)
    }

    /// The blocks directly inside it, to change them.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        blocks!(self)
    }
}
