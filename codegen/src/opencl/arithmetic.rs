//! Rust's operators in C, where signed overflow is undefined, small integers are promoted and shifts are masked by
//! the promoted width.

use super::code::{Binds, Code, common, promoted};
use crate::analysis::interval::Interval;
use crate::ir::{BinaryOp, CompareOp, Const, Scalar, Type};

/// `a op b` on integers, or vectors of them, whose type in the IR is `ty`.
pub fn integer(op: BinaryOp, a: Code, b: Code, ty: Type) -> Code {
    use BinaryOp::*;
    let scalar = ty.scalar;
    if ty.lanes > 1 {
        let computed = if matches!(op, Add | Sub | Mul | Shl) { Type { scalar: scalar.unsigned(), ..ty } } else { ty };
        let b = if matches!(op, Shl | Shr) { b } else { b.reinterpreted(computed) };
        return a.reinterpreted(computed).infix(op.symbol(), &b, computed).reinterpreted(ty);
    }
    match op {
        Add | Sub | Mul => wrapping(op, a, b, scalar),
        Shl | Shr => shift(op, a, b, scalar),
        Div | Rem => {
            let (a, b) = alike(a, b, scalar);
            let range = match (a.range.low, a.range.high, b.range.low) {
                (0.., high, least @ 1..) if op == Div => Interval::new(0, high / least),
                (0.., high, 0..) => Interval::new(0, if op == Div { high } else { high.min(b.range.high - 1).max(0) }),
                _ => Interval::of(scalar),
            };
            a.infix(op.symbol(), &b, common(&a, &b)).within(range)
        }
        And | Or | Xor => {
            // An operand that is narrower than the IR's type must be extended as its own sign says.
            let fine = |code: &Code| code.range.fits(common(&a, &b));
            let (a, b) = if common(&a, &b).bytes() >= scalar.bytes() || (fine(&a) && fine(&b)) {
                (a, b)
            } else {
                widen(a, b, scalar)
            };
            let code = a.infix(op.symbol(), &b, common(&a, &b));
            if let Some(range) = Interval::bitwise(op, a.range, b.range) { code.within(range) } else { code }
        }
    }
}

/// Makes C compute in `scalar`, by retyping a literal if there is one.
fn widen(a: Code, b: Code, scalar: Scalar) -> (Code, Code) {
    if b.is_literal() { (a, b.typed(scalar)) } else { (a.typed(scalar), b) }
}

/// Two operands that keep their exact values when C converts them to one type.
pub fn alike(a: Code, b: Code, scalar: Scalar) -> (Code, Code) {
    let (a, b) = (a.exact(scalar), b.exact(scalar));
    let computed = common(&a, &b);
    // `INT_MIN / -1` is defined for 64-bit integers, so those must not be left as `int`.
    let narrow_signed =
        computed.bytes() < scalar.bytes() && a.range.low == computed.min_value() && computed.is_signed();
    if a.range.fits(computed) && b.range.fits(computed) && !narrow_signed {
        (a, b)
    } else {
        (a.typed(scalar), b.typed(scalar))
    }
}

/// The type to compute in where `computed` would overflow or lose bits of a `scalar` whose exact value is in `range`.
fn safe_type(computed: Scalar, range: Interval, scalar: Scalar) -> Option<Scalar> {
    let wraps_rightly = !computed.is_signed() && computed.bytes() >= scalar.bytes();
    match promoted(scalar) {
        _ if wraps_rightly || range.fits(computed) => None,
        wide if range.fits(wide) && wide.bytes() > computed.bytes() => Some(wide),
        wide => Some(Scalar::integer(wide.bytes().max(computed.bytes()), false)),
    }
}

fn wrapping(op: BinaryOp, a: Code, b: Code, scalar: Scalar) -> Code {
    // Adding a number just below 2^n is how a subtraction looks once constants have been gathered.
    let signed = Const::int(Scalar::integer(scalar.bytes(), true), b.range.low).as_int();
    if op == BinaryOp::Add && b.is_literal() && signed < 0 && signed > -(1 << (scalar.bits() - 2)) {
        return wrapping(BinaryOp::Sub, a, Code::constant(Const::int(scalar, -signed)), scalar);
    }
    let range = Interval::exact(op, a.range, b.range);
    let (a, b) = match safe_type(common(&a, &b), range, scalar) {
        Some(safe) => widen(a, b, safe),
        None => (a, b),
    };
    a.infix(op.symbol(), &b, common(&a, &b)).within(range)
}

fn shift(op: BinaryOp, a: Code, amount: Code, scalar: Scalar) -> Code {
    let mask = i128::from(scalar.bits() - 1);
    let number = |value| Code::constant(Const::int(Scalar::I32, value));
    let mut amount = if amount.is_literal() { number(amount.range.low & mask) } else { amount };
    if amount.range.low < 0 || amount.range.high > mask {
        amount = if scalar.bytes() < 4 { amount.infix("&", &number(mask), Scalar::I32) } else { amount };
        amount.range = Interval::new(0, mask);
    }
    let Interval { low: least, high: most } = amount.range;
    let a = if op == BinaryOp::Shr { a.exact(scalar) } else { a };
    let range = match (a.range.low, a.range.high) {
        (low, high) if op == BinaryOp::Shr => {
            Interval::new((low >> least).min(low >> most), (high >> least).max(high >> most))
        }
        (0.., _) => Interval::exact(BinaryOp::Mul, a.range, Interval::new(1 << least, 1 << most)),
        _ => Interval::ALL,
    };
    let computed = promoted(a.ty.scalar);
    let safe = if op == BinaryOp::Shl { safe_type(computed, range, scalar) } else { None };
    let masks_rightly = computed.bytes() == promoted(scalar).bytes() || (least == most && most < 32);
    let a = match safe {
        Some(safe) => a.typed(safe),
        None if masks_rightly => a,
        None => a.typed(scalar),
    };
    a.infix(op.symbol(), &amount, promoted(a.ty.scalar)).within(range)
}

pub fn compare(op: CompareOp, a: Code, b: Code, scalar: Scalar) -> Code {
    let (a, b) = if scalar.is_integer() { alike(a, b, scalar) } else { (a, b) };
    a.infix(op.symbol(), &b, Scalar::Bool)
}

pub fn negate(a: Code, ty: Type) -> Code {
    if ty.scalar.is_float() {
        return a.prefixed("-", ty);
    } else if ty.lanes > 1 {
        let unsigned = Type { scalar: ty.scalar.unsigned(), ..ty };
        return a.reinterpreted(unsigned).prefixed("-", unsigned).reinterpreted(ty);
    }
    let range = a.range.negated();
    let a = match safe_type(promoted(a.ty.scalar), range, ty.scalar) {
        Some(safe) => a.typed(safe),
        None => a,
    };
    a.prefixed("-", promoted(a.ty.scalar)).within(range)
}

pub fn complement(a: Code, ty: Type) -> Code {
    if ty.lanes > 1 {
        return a.prefixed("~", ty);
    }
    let a = if promoted(a.ty.scalar).bytes() < ty.scalar.bytes() { a.typed(ty.scalar) } else { a };
    a.prefixed("~", promoted(a.ty.scalar)).within(Interval::new(!a.range.high, !a.range.low))
}

/// A cast between integers, or from `bool`.
pub fn convert(a: Code, from: Scalar, to: Scalar) -> Code {
    let a = if to.bytes() > from.bytes() { a.exact(from) } else { a };
    // Arithmetic that follows must not stay in 64 bits, which a GPU only emulates.
    if a.ty.scalar.bytes() == 8 && to.bytes() < 8 { a.typed(to) } else { a.exact(to) }
}

pub fn select(condition: &Code, a: Code, b: Code, ty: Type) -> Code {
    if ty.lanes > 1 || !ty.scalar.is_integer() {
        return condition.conditional(&a, &b, ty);
    }
    let (a, b) = alike(a, b, ty.scalar);
    condition.conditional(&a, &b, common(&a, &b)).within(a.range.hull(b.range))
}

/// `place op= right`, if `whole` is `place op right`.
pub fn compound(place: &str, op: BinaryOp, whole: &Code) -> Option<String> {
    let right = whole.text.strip_prefix(place)?.strip_prefix(' ')?;
    let (symbol, right) = right.split_once(' ').filter(|_| whole.binds < Binds::Prefix)?;
    // Only parentheses that enclose all of the right side can go.
    let mut depth = 0;
    let closes = right.bytes().position(|byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    });
    let enclosed = right.starts_with('(') && closes == Some(right.len() - 1);
    Some(match if enclosed { &right[1..right.len() - 1] } else { right } {
        "1" if op <= BinaryOp::Sub && !place.starts_with('*') => format!("{place}{symbol}{symbol}"),
        right => format!("{place} {symbol}= {right}"),
    })
}
