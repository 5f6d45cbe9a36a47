//! A function's syntax, as the macros write it into a `static`.
//!
//! The macro has resolved every local and label to a number. What only rustc knows (types, constants, callees) is an
//! index into the [`Facts`](crate::lower::facts::Facts) of the function at its generic arguments. The library has no facts:
//! its calls are found by name, from the value that they are made on.

use oxcl_types::layout::{Definition, Primitive};

use crate::ir::{BinaryOp, CompareOp};
use crate::lower::facts::Shown;

/// The number of a fact.
pub type FactId = u32;
/// The number of a local variable in its function.
pub type LocalId = u32;
/// The number of a loop or labelled block in its function.
pub type LabelId = u32;

/// The fact with the types of an operator's operands. The library has none, nor has an operator on plain numbers.
pub type OperandsFact = Option<FactId>;

type Child = &'static Expr;
type List<T> = &'static [T];
type Name = &'static str;

/// A function or method.
#[derive(Debug)]
pub struct Function {
    /// Its name.
    pub name: Name,
    /// Its file.
    pub file: Name,
    /// The path of its module, which decides the fields that it can name.
    pub module: Name,
    /// Whether it is `#[track_caller]`.
    pub tracks_caller: bool,
    /// The name of each local, its closures' included.
    pub locals: List<Name>,
    /// Its parameters, `self` included.
    pub parameters: List<Pat>,
    /// Its body.
    pub body: Expr,
}

/// A line, a column and what is there.
#[derive(Debug)]
pub struct Expr(pub u32, pub u32, pub ExprKind);

/// An expression.
#[derive(Debug)]
pub enum ExprKind {
    /// A literal.
    Literal(Literal, LiteralType),
    /// A string literal.
    Text(Name),
    /// A local variable.
    Local(LocalId),
    /// A name that means this variable, unless the fact says that it is an item.
    LocalOrItem(LocalId, FactId),
    /// A name from a [`Pat::Name`], with that pattern's fact and its own type, which a generic unit variant takes here.
    Matched(LocalId, FactId, FactId),
    /// An expression where Rust may coerce a reference, with the adjustment that it makes if rustc was asked.
    Coerce(Child, Option<FactId>),
    /// A constant, static or unit variant.
    Constant(FactId),
    /// A function, by the last segment of its path.
    Callee(Name, Option<FactId>),
    /// `(a, b)`
    Tuple(List<Expr>),
    /// `[a, b]`
    Array(List<Expr>),
    /// `[a; N]`
    Repeat(Child, FactId),
    /// A struct literal, a call of a constructor or a range: its variant, its fields, and `..rest`.
    Construct(Constructor, VariantName, List<(Name, Expr)>, Option<Child>),
    /// `a.name`
    Field(Child, Name),
    /// `a[i]`, and a `()` at its bracket, where the panics of an `Index` impl point.
    Index(Child, Child, Child, OperandsFact),
    /// `*a`
    Deref(Child),
    /// `&a`, or `&mut a` if true.
    Borrow(bool, Child),
    /// `-a`
    Neg(Child, OperandsFact),
    /// `!a`
    Not(Child, OperandsFact),
    /// `a + b` and the like.
    Binary(BinaryOp, Child, Child, OperandsFact),
    /// `a < b` and the like.
    Compare(CompareOp, Child, Child, OperandsFact),
    /// `a && b`
    And(Child, Child),
    /// `a || b`
    Or(Child, Child),
    /// `a = b`, where `a` may destructure.
    Assign(&'static Pat, Child),
    /// `a += b` and the like, with whether rustc sees two primitives, where the macro does not.
    Compound(BinaryOp, Child, Child, OperandsFact, Option<FactId>),
    /// `a as T`
    Cast(Child, CastType),
    /// `f(a, b)`
    Call(Child, List<Expr>),
    /// `a.name(b)`, with the receiver as the first argument. The facts are the call and the receiver's adjustment.
    Method(Name, Option<[FactId; 2]>, List<Expr>),
    /// `|a| b`
    Closure(&'static Closure),
    /// Statements and a tail.
    Block(List<Expr>, Option<Child>),
    /// The statement `let pattern = value else { .. };`
    Declare(&'static Pat, Option<Child>, Option<Child>),
    /// `'label: { .. }`
    Labelled(LabelId, Child),
    /// `if a { b } else { c }`
    If(Child, Child, Option<Child>),
    /// `let pattern = value` in a condition.
    Let(&'static Pat, Child),
    /// `match a { .. }`
    Match(Child, List<Arm>),
    /// `loop { .. }`, or `while` with a condition.
    Loop(LabelId, Option<Child>, Child),
    /// `for pattern in a { b }`, with the type of `a` unless it is written as a range.
    For(LabelId, &'static Pat, Child, Child, Option<FactId>),
    /// `break`
    Break(LabelId, Option<Child>),
    /// `continue`
    Continue(LabelId),
    /// `return`
    Return(Option<Child>),
    /// `a?`, with the error types that it converts to and from.
    Try(Child, OperandsFact),
    /// A panic or a print.
    Report(Channel, &'static Format),
}

/// The value of a literal.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    /// An integer, bool, byte or char. A `u128` keeps its bits.
    Int(i128),
    /// A float, as each of the types that it may have.
    Float(f32, f64),
}

impl Literal {
    /// The literal with a `-` in front.
    pub const fn negated(self) -> Self {
        match self {
            Self::Int(value) => Self::Int(value.wrapping_neg()),
            Self::Float(single, double) => Self::Float(-single, -double),
        }
    }
}

/// How to find the type of a literal.
#[derive(Clone, Copy, Debug)]
pub enum LiteralType {
    /// It is written, or inferred by rustc.
    Is(CastType),
    /// It is the operand of a cast to this type, which gives it a type where it can.
    Under(CastType),
    /// In the library: that of whatever it meets.
    Loose,
}

/// A primitive type.
#[derive(Clone, Copy, Debug)]
pub enum CastType {
    /// A literal's suffix, or a type in the library.
    Named(Primitive),
    /// Known to rustc.
    Fact(FactId),
}

/// The type that a `Construct` builds.
#[derive(Debug)]
pub enum Constructor {
    /// Known to rustc.
    Fact(FactId),
    /// One of the library's.
    Known(&'static Definition),
}

/// How to find the variant that a path names.
#[derive(Clone, Copy, Debug)]
pub struct VariantName {
    /// The path's last segment.
    pub written: Name,
    /// rustc's answer. An import can rename a variant, so this goes first.
    pub fact: Option<FactId>,
}

/// A closure expression.
#[derive(Debug)]
pub struct Closure {
    /// Whether it is `move`.
    pub moves: bool,
    /// The outer locals that it mentions.
    pub captures: List<LocalId>,
    /// Those of which it mentions only fields, and so may hold only a part.
    pub partial: List<LocalId>,
    /// Its parameters.
    pub parameters: List<Pat>,
    /// Its body.
    pub body: Expr,
}

/// A pattern, a guard and a body.
#[derive(Debug)]
pub struct Arm(pub Pat, pub Option<Expr>, pub Expr);

/// A pattern.
#[derive(Debug)]
pub enum Pat {
    /// `_`
    Any,
    /// `name @ pattern`
    Bind(LocalId, BindMode, &'static Pat),
    /// A bare name, which binds unless the fact says that it is a constant.
    Name(LocalId, FactId),
    /// A literal.
    Equals(Expr),
    /// A constant or unit variant.
    Constant(FactId),
    /// `a..b`, or `a..=b` if true.
    Between(Option<Expr>, Option<Expr>, bool),
    /// `&pattern`
    Deref(&'static Pat),
    /// A tuple, or with a name a tuple variant: the parts before and after `..`.
    Positional(Option<VariantName>, List<Pat>, List<Pat>),
    /// A struct or variant with named fields.
    Named(VariantName, List<(Name, Pat)>),
    /// The elements before `..`, the pattern for `..` if there is one, and the elements after.
    Slice(List<Pat>, Option<&'static Pat>, List<Pat>),
    /// `a | b`
    Either(List<Pat>),
    /// A place on the left of `=`.
    Place(Expr),
}

/// How a pattern binds a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindMode {
    /// `name`
    Plain,
    /// `mut name`
    Mutable,
    /// `ref name`
    Ref,
    /// `ref mut name`
    RefMut,
}

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// It is a panic's.
    Panic,
    /// `print!`
    Stdout,
    /// `eprint!`
    Stderr,
}

/// A format string and its arguments. The host formats, with Rust's own `format!`.
#[derive(Debug)]
pub struct Format {
    /// The arguments, each with whether only `Debug` is asked of it, and the fact of its type behind its references.
    pub arguments: List<(Expr, bool, Option<FactId>)>,
    /// Makes the text.
    pub render: fn(&[Shown]) -> String,
}

/// Library functions that belong together: the methods of a type or trait, or free functions.
#[derive(Debug)]
pub struct Section {
    /// The name of the type or trait.
    pub name: Name,
    /// Its functions.
    pub functions: List<LibraryFunction>,
}

/// A function of std or of oxcl, as devices run it.
#[derive(Debug)]
pub struct LibraryFunction {
    /// Its name.
    pub name: Name,
    /// How it takes `self`.
    pub receiver: Receiver,
    /// Its code, unless it is the intrinsic of this name.
    pub code: Option<Function>,
}

/// How a library function takes `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// It has none.
    None,
    /// `self`
    Value,
    /// `&self`
    Shared,
    /// `&mut self`
    Mutable,
    /// `&mut self`, but a temporary comes by value, since nothing sees what is left of it.
    Drained,
}
