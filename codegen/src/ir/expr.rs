use std::sync::atomic::Ordering;

use super::mma::Factors;
use super::{Const, Image, Input, Memory, Scalar, Type, Value, Var};

/// What an expression or statement reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    /// The result of an earlier statement.
    Value(Value),
    /// A constant.
    Const(Const),
}

impl Operand {
    /// The constant, if it is one.
    pub fn as_const(self) -> Option<Const> {
        if let Self::Const(constant) = self { Some(constant) } else { None }
    }

    /// The value, if it is one.
    pub fn as_value(self) -> Option<Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Const> for Operand {
    fn from(constant: Const) -> Self {
        Self::Const(constant)
    }
}

/// A place in a memory.
///
/// `index` is any integer type, and counts scalars *of the type accessed*, which need not be the memory's own: field
/// `y` of the `i`th `struct { x: f32, y: u16 }` is the `U16` at `i * 4 + 2`. A vector covers `lanes` scalars from there.
/// Lowering builds the index with wrapping arithmetic that cannot wrap once the checks before the access have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The array.
    pub memory: Memory,
    /// The position in it.
    pub index: Operand,
    /// Whether a vector here is aligned as OpenCL's own type is. Always true of a scalar.
    pub aligned: bool,
}

/// The right-hand side of a `Let`. Its type is that of the value it defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// The operand itself.
    Copy(Operand),
    /// Wrapping negation.
    Neg(Operand),
    /// Logical or bitwise complement.
    Not(Operand),
    /// Both operands have the result's type, but a shift's amount is any integer, taken modulo the width.
    Binary(BinaryOp, Operand, Operand),
    /// Compares two scalars of one type.
    Compare(CompareOp, Operand, Operand),
    /// Whether the exact result of an integer `Add`, `Sub` or `Mul` fits the operands' type.
    Fits(BinaryOp, Operand, Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// Rust's `as`, lane by lane. Never to `Bool`, and from `Bool` only to an integer.
    Cast(Operand),
    /// The same bytes as another type of the same size.
    Bitcast(Operand),
    /// A pure built-in function.
    Call(Intrinsic, Vec<Operand>),
    /// A vector of these lanes.
    Vector(Vec<Operand>),
    /// One lane of a vector.
    Lane(Operand, u8),
    /// A vector with one lane replaced.
    WithLane(Operand, u8, Operand),
    /// What a variable holds now.
    Get(Var),
    /// What a memory holds now.
    Load(Address),
    /// A number that the host knows at launch.
    Input(Input),
    /// A `U64` about this work-item in the grid that was asked for, along an axis below the kernel's rank.
    Grid(GridQuery, u8),
    /// The same about the hardware thread, as a `U32` or `U64`. Only in a bound kernel.
    Thread(GridQuery, u8),
    /// One indivisible access to a 32- or 64-bit global or local scalar. Gives what was there before.
    Atomic(AtomicOp, Address, Vec<Operand>, Ordering),
    /// Combines a scalar from every work-item of the group. Like a barrier it must be reached by all of them, but it
    /// publishes no memory.
    Group(GroupOp, Vec<Operand>),
    /// The four channels (`F32`, `I32` or `U32`) of the pixel at an `I32` position inside the image.
    ReadImage(Image, [Operand; 2]),
}

/// An operator whose result has the type of its left operand. `And`, `Or` and `Xor` also take `Bool`, and evaluate both
/// sides. Float `Rem` is C's `fmod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

impl BinaryOp {
    /// Itself, if its operands may change places.
    pub fn commuted(self) -> Option<Self> {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor).then_some(self)
    }

    /// How Rust and C write it.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"][self as usize]
    }
}

/// A comparison. With a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl CompareOp {
    /// The same test with its operands changed round.
    pub fn swapped(self) -> Self {
        [Self::Eq, Self::Ne, Self::Gt, Self::Ge, Self::Lt, Self::Le][self as usize]
    }

    /// The opposite test, for operands that are not NaN.
    pub fn negated(self) -> Self {
        [Self::Ne, Self::Eq, Self::Ge, Self::Gt, Self::Le, Self::Lt][self as usize]
    }

    /// How Rust and C write it.
    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }
}

/// A question about the grid. `GlobalSize` is only asked of the hardware: the grid's own size is an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum GridQuery {
    GlobalId,
    GlobalSize,
    LocalId,
    GroupId,
}

/// `Load` takes no operand, `CompareExchange` the expected and the new value, and the others one. On a float only
/// `Load`, `Store`, `Swap`, `Add`, `Sub`, `Min` and `Max` occur. The result of `Store` is unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AtomicOp {
    Load,
    Store,
    Swap,
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
}

/// A collective over the work-items of a group, in the order of their linear local ids. See
/// [`fold::group`](super::fold::group) for how floats are associated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupOp {
    /// The combination of all operands.
    Reduce(Combine),
    /// The combination of the operands up to and including this work-item's.
    InclusiveScan(Combine),
    /// The combination of the operands before this work-item's; the identity for the first.
    ExclusiveScan(Combine),
    /// The first operand of the work-item whose linear local id is the second: a uniform `U64` below the
    /// group's size.
    Broadcast,
    /// A small matrix product among each 32 work-items, which gives a vector; see [`mma`](super::mma).
    Mma(Factors),
    /// An operation among each [`SUBGROUP_SIZE`] work-items. The group's size is a multiple of that.
    Subgroup(SubgroupOp),
}

/// How many work-items with adjacent linear local ids make a subgroup.
pub const SUBGROUP_SIZE: usize = 32;

/// A collective over a subgroup, on 32- and 64-bit numbers. The first three are as over a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum SubgroupOp {
    Reduce(Combine),
    InclusiveScan(Combine),
    ExclusiveScan(Combine),
    /// The `Or` of all operands, each a `U32` with no bit set but perhaps that of its lane.
    Ballot,
    /// The first operand of the lane that the second names: a `U32` below the subgroup's size.
    Shuffle,
}

impl SubgroupOp {
    /// The same operation for a group of one subgroup, unless it is a shuffle.
    pub fn combining(self) -> Option<(GroupOp, Combine)> {
        Some(match self {
            Self::Reduce(how) => (GroupOp::Reduce(how), how),
            Self::InclusiveScan(how) => (GroupOp::InclusiveScan(how), how),
            Self::ExclusiveScan(how) => (GroupOp::ExclusiveScan(how), how),
            Self::Ballot => (GroupOp::Reduce(Combine::Or), Combine::Or),
            Self::Shuffle => return None,
        })
    }
}

/// How a collective combines two operands. `Add` wraps. `And` and `Or` also take `Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Combine {
    Add,
    Min,
    Max,
    And,
    Or,
}

impl Combine {
    /// The expression that combines `a` and `b`.
    pub fn apply(self, a: Operand, b: Operand) -> Expr {
        match self {
            Self::Add => Expr::Binary(BinaryOp::Add, a, b),
            Self::And => Expr::Binary(BinaryOp::And, a, b),
            Self::Or => Expr::Binary(BinaryOp::Or, a, b),
            Self::Min => Expr::Call(Intrinsic::Min, vec![a, b]),
            Self::Max => Expr::Call(Intrinsic::Max, vec![a, b]),
        }
    }
}

macro_rules! intrinsics {
    ($($variant:ident $name:literal $arity:literal,)*) => {
        /// A pure function that means what the method of Rust's numbers with the same name means.
        ///
        /// Operands and result share one type, except that bit counts give `U32`, the amount of a rotation is `U32`,
        /// that of `Powi` is `I32`, the `Is` tests give `Bool`, and a half is a `U16` beside an `F32`. `Abs` wraps.
        /// `MulHigh` is the upper half of the exact product.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum Intrinsic { $($variant,)* }

        impl Intrinsic {
            /// Every intrinsic.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in Rust and in the IR's text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How many operands it takes.
            pub fn arity(self) -> usize {
                match self { $(Self::$variant => $arity,)* }
            }
        }
    };
}

intrinsics! {
    Min "min" 2, Max "max" 2, Abs "abs" 1,
    SaturatingAdd "saturating_add" 2, SaturatingSub "saturating_sub" 2, MulHigh "mul_high" 2,
    CountOnes "count_ones" 1, LeadingZeros "leading_zeros" 1, TrailingZeros "trailing_zeros" 1,
    RotateLeft "rotate_left" 2, RotateRight "rotate_right" 2, SwapBytes "swap_bytes" 1, ReverseBits "reverse_bits" 1,
    Sqrt "sqrt" 1, MulAdd "mul_add" 3, Copysign "copysign" 2,
    Floor "floor" 1, Ceil "ceil" 1, Trunc "trunc" 1, Round "round" 1, RoundTiesEven "round_ties_even" 1,
    IsNan "is_nan" 1, IsInfinite "is_infinite" 1, IsFinite "is_finite" 1,
    Exp "exp" 1, Exp2 "exp2" 1, ExpM1 "exp_m1" 1, Ln "ln" 1, Log2 "log2" 1, Log10 "log10" 1, Ln1p "ln_1p" 1,
    Powf "powf" 2, Powi "powi" 2, Cbrt "cbrt" 1, Hypot "hypot" 2,
    Sin "sin" 1, Cos "cos" 1, Tan "tan" 1, Asin "asin" 1, Acos "acos" 1, Atan "atan" 1, Atan2 "atan2" 2,
    Sinh "sinh" 1, Cosh "cosh" 1, Tanh "tanh" 1, Asinh "asinh" 1, Acosh "acosh" 1, Atanh "atanh" 1,
    Erf "erf" 1, Erfc "erfc" 1, Gamma "tgamma" 1, LnGamma "lgamma" 1,
    HalfToF32 "half_to_f32" 1, F32ToHalf "f32_to_half" 1,
}

impl Intrinsic {
    /// Whether every device gives the same bits. The others are only bound by OpenCL's stated error.
    pub fn is_exact(self) -> bool {
        !(Self::Exp..=Self::LnGamma).contains(&self)
    }

    /// The type of its result when its first operand has type `first`.
    pub fn result(self, first: Type) -> Type {
        let scalar = match self {
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => Scalar::U32,
            Self::IsNan | Self::IsInfinite | Self::IsFinite => Scalar::Bool,
            Self::HalfToF32 => Scalar::F32,
            Self::F32ToHalf => Scalar::U16,
            _ => first.scalar,
        };
        Type { scalar, ..first }
    }

    /// The type of its later operands when its first has type `first`.
    pub fn later_operand(self, first: Type) -> Type {
        match self {
            Self::RotateLeft | Self::RotateRight => Scalar::U32.into(),
            Self::Powi => Scalar::I32.into(),
            _ => first,
        }
    }
}

/// One list of the operands of each expression, for both kinds of borrow.
macro_rules! operands {
    ($expr:expr, $visit:ident, $iter:ident) => {
        match $expr {
            Expr::Copy(a) | Expr::Neg(a) | Expr::Not(a) | Expr::Cast(a) | Expr::Bitcast(a) | Expr::Lane(a, _) => {
                $visit(a)
            }
            Expr::Load(Address { index, .. }) => $visit(index),
            Expr::Binary(_, a, b)
            | Expr::Compare(_, a, b)
            | Expr::Fits(_, a, b)
            | Expr::WithLane(a, _, b)
            | Expr::ReadImage(_, [a, b]) => [a, b].into_iter().for_each($visit),
            Expr::Select(a, b, c) => [a, b, c].into_iter().for_each($visit),
            Expr::Call(_, list) | Expr::Vector(list) | Expr::Group(_, list) => list.$iter().for_each($visit),
            Expr::Atomic(_, Address { index, .. }, list, _) => [index].into_iter().chain(list).for_each($visit),
            Expr::Get(_) | Expr::Input(_) | Expr::Grid(..) | Expr::Thread(..) => {}
        }
    };
}

impl Expr {
    /// Calls `visit` on each operand, in order.
    pub fn each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.visit_operands(&mut |operand| visit(*operand));
    }

    /// Calls `visit` on each operand, in order, to change it.
    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        self.visit_operands_mut(&mut visit);
    }

    /// The same with a constant for each operand that is `known`.
    pub fn with_constants(&self, known: &mut dyn FnMut(Operand) -> Option<Const>) -> Self {
        let mut expr = self.clone();
        expr.each_operand_mut(|operand| *operand = known(*operand).map_or(*operand, Operand::Const));
        expr
    }

    pub(super) fn visit_operands(&self, visit: &mut dyn FnMut(&Operand)) {
        operands!(self, visit, iter);
    }

    pub(super) fn visit_operands_mut(&mut self, visit: &mut dyn FnMut(&mut Operand)) {
        operands!(self, visit, iter_mut);
    }
}
