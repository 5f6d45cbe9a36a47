//! Rust's operators in C, where signed overflow is undefined, small integers are promoted and shifts are masked by
//! the promoted width.

use super::code::{Binds, Code, Range, common, full, holds, promoted};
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
            let range = match (a.range, b.range) {
                ((0.., high), (least @ 1.., _)) if op == Div => (0, high / least),
                ((0.., high), (0.., most)) => (0, if op == Div { high } else { high.min(most - 1).max(0) }),
                _ => full(scalar),
            };
            a.infix(op.symbol(), &b, common(&a, &b)).within(range)
        }
        And | Or | Xor => {
            // An operand that is narrower than the IR's type must be extended as its own sign says.
            let fine = |code: &Code| holds(common(&a, &b), code.range);
            let (a, b) = if common(&a, &b).bytes() >= scalar.bytes() || (fine(&a) && fine(&b)) {
                (a, b)
            } else {
                widen(a, b, scalar)
            };
            let highs = [&a, &b].map(|code| (code.range.0 >= 0).then_some(code.range.1));
            let high = match highs {
                _ if op == And => highs.into_iter().flatten().min(),
                [Some(a), Some(b)] => Some((a.max(b) as u128 + 1).next_power_of_two() as i128 - 1),
                _ => None,
            };
            let code = a.infix(op.symbol(), &b, common(&a, &b));
            if let Some(high) = high { code.within((0, high)) } else { code }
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
    let narrow_signed = computed.bytes() < scalar.bytes() && a.range.0 == computed.min_value() && computed.is_signed();
    if holds(computed, a.range) && holds(computed, b.range) && !narrow_signed {
        (a, b)
    } else {
        (a.typed(scalar), b.typed(scalar))
    }
}

fn result_range(op: BinaryOp, (a_low, a_high): Range, (b_low, b_high): Range) -> Range {
    match op {
        BinaryOp::Add => (a_low + b_low, a_high + b_high),
        BinaryOp::Sub => (a_low - b_high, a_high - b_low),
        _ => {
            let corners =
                [(a_low, b_low), (a_low, b_high), (a_high, b_low), (a_high, b_high)].map(|(a, b)| a.saturating_mul(b));
            corners.into_iter().fold((i128::MAX, i128::MIN), |(low, high), corner| (low.min(corner), high.max(corner)))
        }
    }
}

/// The type to compute in where `computed` would overflow or lose bits of a `scalar` whose exact value is in `range`.
fn safe_type(computed: Scalar, range: Range, scalar: Scalar) -> Option<Scalar> {
    let wraps_rightly = !computed.is_signed() && computed.bytes() >= scalar.bytes();
    match promoted(scalar) {
        _ if wraps_rightly || holds(computed, range) => None,
        wide if holds(wide, range) && wide.bytes() > computed.bytes() => Some(wide),
        wide => Some(Scalar::integer(wide.bytes().max(computed.bytes()), false)),
    }
}

fn wrapping(op: BinaryOp, a: Code, b: Code, scalar: Scalar) -> Code {
    // Adding a number just below 2^n is how a subtraction looks once constants have been gathered.
    let signed = Const::int(Scalar::integer(scalar.bytes(), true), b.range.0).as_int();
    if op == BinaryOp::Add && b.is_literal() && signed < 0 && signed > -(1 << (scalar.bits() - 2)) {
        return wrapping(BinaryOp::Sub, a, Code::constant(Const::int(scalar, -signed)), scalar);
    }
    let range = result_range(op, a.range, b.range);
    let (a, b) = match safe_type(common(&a, &b), range, scalar) {
        Some(safe) => widen(a, b, safe),
        None => (a, b),
    };
    a.infix(op.symbol(), &b, common(&a, &b)).within(range)
}

fn shift(op: BinaryOp, a: Code, amount: Code, scalar: Scalar) -> Code {
    let mask = i128::from(scalar.bits() - 1);
    let number = |value| Code::constant(Const::int(Scalar::I32, value));
    let mut amount = if amount.is_literal() { number(amount.range.0 & mask) } else { amount };
    if amount.range.0 < 0 || amount.range.1 > mask {
        amount = if scalar.bytes() < 4 { amount.infix("&", &number(mask), Scalar::I32) } else { amount };
        amount.range = (0, mask);
    }
    let (least, most) = amount.range;
    let a = if op == BinaryOp::Shr { a.exact(scalar) } else { a };
    let range = match a.range {
        (low, high) if op == BinaryOp::Shr => ((low >> least).min(low >> most), (high >> least).max(high >> most)),
        (0.., _) => result_range(BinaryOp::Mul, a.range, (1 << least, 1 << most)),
        _ => (i128::MIN, i128::MAX),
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
    let range = (-a.range.1, -a.range.0);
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
    a.prefixed("~", promoted(a.ty.scalar)).within((!a.range.1, !a.range.0))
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
    condition.conditional(&a, &b, common(&a, &b)).within((a.range.0.min(b.range.0), a.range.1.max(b.range.1)))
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
