//! C expressions as text that knows its precedence, type and range, and so needs few parentheses and casts.

use crate::analysis::interval::Interval;
use crate::ir::{Const, Scalar, Type};

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binds {
    Conditional,
    Either,
    Both,
    BitOr,
    BitXor,
    BitAnd,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// An expression. An integer's type in C may differ from its type in the IR, and then so may its value, but never in
/// the bits that the IR's type has.
#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub binds: Binds,
    /// Its type in C.
    pub ty: Type,
    /// Its values in C.
    pub range: Interval,
    /// Whether it is a number that can be written again with another type.
    literal: bool,
}

pub fn type_name(ty: impl Into<Type>) -> String {
    let Type { scalar, lanes } = ty.into();
    let names = ["bool", "char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "float", "double"];
    if lanes == 1 { names[scalar as usize].to_owned() } else { format!("{}{lanes}", names[scalar as usize]) }
}

/// The type in memory and among parameters, where C has no `bool`.
pub fn stored(ty: impl Into<Type>) -> Type {
    let ty = ty.into();
    if ty.scalar == Scalar::Bool { Scalar::U8.into() } else { ty }
}

/// The type that C computes in, given a value of this one.
pub fn promoted(scalar: Scalar) -> Scalar {
    if scalar.bytes() < 4 { Scalar::I32 } else { scalar }
}

/// The type that C converts both integer operands to.
pub fn common(a: &Code, b: &Code) -> Scalar {
    let both = [a, b].map(|code| promoted(code.ty.scalar));
    std::cmp::max_by_key(both[0], both[1], |scalar| (scalar.bytes(), !scalar.is_signed()))
}

impl Code {
    pub fn new(text: String, binds: Binds, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        Self { text, binds, ty, range: Interval::of(ty.scalar), literal: false }
    }

    pub fn atom(text: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self::new(text.into(), Binds::Atom, ty)
    }

    pub fn call(function: &str, arguments: &[Self], ty: impl Into<Type>) -> Self {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Self::atom(format!("{function}({})", arguments.join(", ")), ty)
    }

    /// The same code, known to lie in `range` if its type can hold that.
    pub fn within(self, range: Interval) -> Self {
        if range.fits(self.ty.scalar) { Self { range, ..self } } else { self }
    }

    pub fn is_literal(&self) -> bool {
        self.literal
    }

    pub fn constant(constant: Const) -> Self {
        let Const { scalar, bits } = constant;
        match scalar {
            Scalar::Bool => Self::atom((bits != 0).to_string(), scalar),
            _ if scalar.is_integer() => {
                let value = constant.as_int();
                Self::integer(value, if Scalar::I32.holds(value) { Scalar::I32 } else { scalar })
            }
            _ => {
                let (value, single) = (constant.as_float(), scalar == Scalar::F32);
                let magnitude = match value.abs() {
                    _ if value.is_nan() => return Self::integer(bits.into(), scalar.unsigned()).reinterpreted(scalar),
                    f64::INFINITY => if single { "INFINITY" } else { "HUGE_VAL" }.to_owned(),
                    magnitude if single => format!("{:?}f", magnitude as f32),
                    magnitude => format!("{magnitude:?}"),
                };
                let code = Self::atom(magnitude, scalar);
                if value.is_sign_negative() { code.prefixed("-", scalar) } else { code }
            }
        }
    }

    /// A literal of a type with 32 bits or more.
    fn integer(value: i128, scalar: Scalar) -> Self {
        let suffix = match scalar {
            Scalar::U32 => "u",
            Scalar::I64 => "L",
            Scalar::U64 => "UL",
            _ => "",
        };
        let text = match value {
            _ if value < 0 && value == scalar.min_value() => format!("{}_MIN", type_name(scalar).to_uppercase()),
            0x100_0000.. if value % 1000 != 0 => format!("0x{value:X}{suffix}"),
            _ => format!("{value}{suffix}"),
        };
        let binds = if text.starts_with('-') { Binds::Prefix } else { Binds::Atom };
        Self { text, binds, ty: scalar.into(), range: Interval::point(value), literal: true }
    }

    /// Its text, in parentheses unless it binds at least as tightly as `needed`.
    pub fn bound(&self, needed: Binds) -> String {
        if self.binds >= needed { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn prefixed(&self, operator: &str, ty: impl Into<Type>) -> Self {
        let needed = if operator == "-" && self.text.starts_with('-') { Binds::Atom } else { Binds::Prefix };
        Self::new(format!("{operator}{}", self.bound(needed)), Binds::Prefix, ty)
    }

    pub fn infix(&self, operator: &str, right: &Self, ty: impl Into<Type>) -> Self {
        use Binds::*;
        // Operands of the operators whose precedence nobody remembers get parentheses that C does not need.
        let (binds, operand) = match operator {
            "*" | "/" | "%" => (Product, Prefix),
            "+" | "-" => (Sum, Product),
            "<<" | ">>" => (Shift, Prefix),
            "&" => (BitAnd, Prefix),
            "^" => (BitXor, Prefix),
            "|" => (BitOr, Prefix),
            "&&" => (Both, Comparison),
            "||" => (Either, Comparison),
            _ => (Comparison, Shift),
        };
        let left = self.bound(if self.binds == binds && binds != Comparison { binds } else { operand });
        let right = right.bound(if right.binds == binds && binds <= Both { binds } else { operand });
        Self::new(format!("{left} {operator} {right}"), binds, ty)
    }

    pub fn conditional(&self, a: &Self, b: &Self, ty: impl Into<Type>) -> Self {
        let text = format!("{} ? {} : {}", self.bound(Binds::Either), a.bound(Binds::Either), b.text);
        Self::new(text, Binds::Conditional, ty)
    }

    /// The integer converted to exactly this C type, as overloaded functions need it.
    pub fn typed(self, scalar: Scalar) -> Self {
        if self.ty.scalar == scalar || self.ty.lanes > 1 || !scalar.is_integer() {
            self
        } else if self.literal && scalar.bytes() >= 4 {
            Self::integer(Const::int(scalar, self.range.low).as_int(), scalar)
        } else {
            self.prefixed(&format!("({})", type_name(scalar)), scalar).within(self.range)
        }
    }

    /// The integer with exactly the value that it has as a `scalar`, in whatever C type.
    pub fn exact(self, scalar: Scalar) -> Self {
        match self.range.fits(scalar) {
            true => self,
            false if self.literal => Self::constant(Const::int(scalar, self.range.low)),
            false => self.typed(scalar),
        }
    }

    /// The same bytes as another type.
    pub fn reinterpreted(self, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        if self.ty == ty { self } else { Self::call(&format!("as_{}", type_name(ty)), &[self], ty) }
    }

    pub fn lane(&self, lane: u8) -> Self {
        let field =
            if self.ty.lanes <= 4 { ["x", "y", "z", "w"][usize::from(lane)].to_owned() } else { format!("s{lane:x}") };
        Self::atom(format!("{}.{field}", self.bound(Binds::Atom)), self.ty.scalar)
    }
}
