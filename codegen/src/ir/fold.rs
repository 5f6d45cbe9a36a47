//! What operations give on constants, and the identities that hold for every operand.

use super::{BinaryOp, Combine, CompareOp, Const, Expr, GroupOp, Intrinsic, Operand, Scalar, Type};

/// An operand that always equals `expr`, whose type is `ty`, if there is an obvious one.
pub fn simplify(expr: &Expr, ty: Type) -> Option<Operand> {
    match *expr {
        Expr::Copy(a) => return Some(a),
        Expr::Select(Operand::Const(condition), a, b) => return Some(if condition.bits != 0 { a } else { b }),
        Expr::Select(_, a, b) if a == b => return Some(a),
        Expr::Select(condition, a, b) if a == truth(true) && b == truth(false) => return Some(condition),
        // The host's maths library differs between machines, and generated code must not.
        Expr::Call(intrinsic, _) if !intrinsic.is_exact() => return None,
        _ if ty.lanes != 1 => return None,
        _ => {}
    }
    evaluate(expr, ty.scalar).map(Operand::Const).or_else(|| match *expr {
        Expr::Binary(op, a, b) => {
            binary_identity(op, a, b, ty.scalar).or_else(|| binary_identity(op.commuted()?, b, a, ty.scalar))
        }
        Expr::Compare(op, a, b) => compare_identity(op, a, b).or_else(|| compare_identity(op.swapped(), b, a)),
        Expr::Fits(op, a, b) => fits_identity(op, a, b).or_else(|| fits_identity(op.commuted()?, b, a)),
        Expr::Call(Intrinsic::Min | Intrinsic::Max, ref operands) if operands[0] == operands[1] => Some(operands[0]),
        _ => None,
    })
}

fn truth(value: bool) -> Operand {
    Const::bool(value).into()
}

fn binary_identity(op: BinaryOp, a: Operand, b: Operand, scalar: Scalar) -> Option<Operand> {
    use BinaryOp::*;
    if scalar.is_float() {
        // Adding +0 would turn -0 into +0.
        let neutral = match op {
            Add => -0.0,
            Sub => 0.0,
            Mul | Div => 1.0,
            _ => return None,
        };
        return (b == Const::float(scalar, neutral).into()).then_some(a);
    }
    let (zero, ones) = (Const::int(scalar, 0), Const::ones(scalar));
    match (op, b.as_const()) {
        (And | Or, _) if a == b => Some(a),
        (Sub | Xor, _) if a == b => Some(zero.into()),
        (Shl | Shr, _) if a == zero.into() => Some(a),
        (Shl | Shr, Some(amount)) if amount.bits % u64::from(scalar.bits()) == 0 => Some(a),
        (Add | Sub | Or | Xor, Some(Const { bits: 0, .. })) | (Mul | Div, Some(Const { bits: 1, .. })) => Some(a),
        (Mul | And, Some(Const { bits: 0, .. })) | (Rem, Some(Const { bits: 1, .. })) => Some(zero.into()),
        (And, Some(mask)) if mask == ones => Some(a),
        (Or, Some(mask)) if mask == ones => Some(b),
        _ => None,
    }
}

fn compare_identity(op: CompareOp, a: Operand, b: Operand) -> Option<Operand> {
    use CompareOp::*;
    let b = b.as_const().filter(|b| !b.scalar.is_float())?;
    match op {
        Lt | Ge if b.as_int() == b.scalar.min_value() => Some(truth(op == Ge)),
        Gt | Le if b.as_int() == b.scalar.max_value() => Some(truth(op == Le)),
        Eq | Ne if b == Const::bool(op == Eq) => Some(a),
        _ => None,
    }
}

fn fits_identity(op: BinaryOp, a: Operand, b: Operand) -> Option<Operand> {
    let bits = b.as_const().map(|b| b.bits);
    (bits == Some(0) || (op == BinaryOp::Mul && bits == Some(1)) || (op == BinaryOp::Sub && a == b))
        .then_some(truth(true))
}

/// The `scalar` that a pure expression of constants gives. `None` for any other, and where it is undefined.
pub fn evaluate(expr: &Expr, scalar: Scalar) -> Option<Const> {
    use Operand::Const as C;
    Some(match *expr {
        Expr::Copy(C(a)) => a,
        Expr::Neg(C(a)) if scalar.is_float() => Const { scalar, bits: a.bits ^ sign_bit(scalar) },
        Expr::Neg(C(a)) => Const::int(scalar, -a.as_int()),
        Expr::Not(C(a)) => Const { scalar, bits: a.bits ^ Const::ones(scalar).bits },
        Expr::Binary(op, C(a), C(b)) => binary(op, a, b)?,
        Expr::Compare(op, C(a), C(b)) => Const::bool(compare(op, a, b)),
        Expr::Fits(op, C(a), C(b)) => Const::bool(exact(op, a, b).is_some_and(|result| a.scalar.holds(result))),
        Expr::Select(C(condition), C(a), C(b)) => [b, a][condition.bits as usize],
        Expr::Cast(C(a)) => cast(a, scalar),
        Expr::Bitcast(C(a)) => Const { scalar, bits: a.bits },
        Expr::Call(intrinsic, ref operands) => {
            let operands: Vec<Const> = operands.iter().map(|operand| operand.as_const()).collect::<Option<_>>()?;
            match intrinsic {
                Intrinsic::HalfToF32 => Const::float(scalar, half_to_float(operands[0].bits)),
                _ if operands[0].scalar.is_float() => float_call(intrinsic, &operands)?,
                _ => integer_call(intrinsic, &operands, scalar)?,
            }
        }
        _ => return None,
    })
}

fn sign_bit(scalar: Scalar) -> u64 {
    1 << (scalar.bits() - 1)
}

fn exact(op: BinaryOp, a: Const, b: Const) -> Option<i128> {
    match op {
        BinaryOp::Add => Some(a.as_int() + b.as_int()),
        BinaryOp::Sub => Some(a.as_int() - b.as_int()),
        _ => a.as_int().checked_mul(b.as_int()),
    }
}

/// `a op b`, unless it is undefined.
pub fn binary(op: BinaryOp, a: Const, b: Const) -> Option<Const> {
    use BinaryOp::*;
    let scalar = a.scalar;
    if scalar.is_float() {
        // For these operators, rounding first to f64 and then to f32 equals rounding once.
        let (a, b) = (a.as_float(), b.as_float());
        return Some(rounded(
            scalar,
            match op {
                Add => a + b,
                Sub => a - b,
                Mul => a * b,
                Div => a / b,
                Rem => a % b,
                _ => return None,
            },
        ));
    }
    let amount = b.bits % u64::from(scalar.bits());
    let (a, b) = (a.as_int(), b.as_int());
    Some(Const::int(
        scalar,
        match op {
            Div | Rem if b == 0 || !scalar.holds(a / b) => return None,
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            Div => a / b,
            Rem => a % b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << amount,
            Shr => a >> amount,
        },
    ))
}

/// Processors differ in the NaN that they produce, so every computed one becomes the same.
fn rounded(scalar: Scalar, value: f64) -> Const {
    Const::float(scalar, if value.is_nan() { f64::NAN } else { value })
}

/// `a op b`.
pub fn compare(op: CompareOp, a: Const, b: Const) -> bool {
    let order =
        if a.scalar.is_float() { a.as_float().partial_cmp(&b.as_float()) } else { Some(a.as_int().cmp(&b.as_int())) };
    order.map_or(op == CompareOp::Ne, |order| match op {
        CompareOp::Eq => order.is_eq(),
        CompareOp::Ne => order.is_ne(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    })
}

/// `a as to`.
pub fn cast(a: Const, to: Scalar) -> Const {
    match (a.scalar.is_float(), to) {
        _ if a.scalar == to => a,
        (true, Scalar::F32 | Scalar::F64) => rounded(to, a.as_float()),
        (true, _) => saturated(to, a.as_float() as i128),
        (false, Scalar::F32) => Const::float(to, f64::from(a.as_int() as f32)),
        (false, Scalar::F64) => Const::float(to, a.as_int() as f64),
        (false, _) => Const::int(to, a.as_int()),
    }
}

fn saturated(scalar: Scalar, value: i128) -> Const {
    Const::int(scalar, value.clamp(scalar.min_value(), scalar.max_value()))
}

fn integer_call(intrinsic: Intrinsic, operands: &[Const], result: Scalar) -> Option<Const> {
    use Intrinsic::*;
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (a, b, bits, width) = (first.as_int(), last.as_int(), first.bits, first.scalar.bits());
    let rotated = |left: u32| (i128::from(bits) << left) | (i128::from(bits) >> (width - left));
    let amount = last.bits as u32 % width;
    Some(Const::int(
        result,
        match intrinsic {
            Min => a.min(b),
            Max => a.max(b),
            Abs => a.abs(),
            SaturatingAdd => return Some(saturated(result, a + b)),
            SaturatingSub => return Some(saturated(result, a - b)),
            MulHigh => a.wrapping_mul(b) >> width,
            CountOnes => bits.count_ones().into(),
            LeadingZeros => (bits.leading_zeros() - (64 - width)).into(),
            TrailingZeros => bits.trailing_zeros().min(width).into(),
            RotateLeft => rotated(amount),
            RotateRight => rotated((width - amount) % width),
            SwapBytes => (bits.swap_bytes() >> (64 - width)).into(),
            ReverseBits => (bits.reverse_bits() >> (64 - width)).into(),
            _ => return None,
        },
    ))
}

fn float_call(intrinsic: Intrinsic, operands: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (scalar, a, b) = (first.scalar, first.as_float(), last.as_float());
    let magnitude = first.bits & !sign_bit(scalar);
    Some(rounded(
        scalar,
        match intrinsic {
            Abs => return Some(Const { scalar, bits: magnitude }),
            Copysign => return Some(Const { scalar, bits: magnitude | (last.bits & sign_bit(scalar)) }),
            IsNan => return Some(Const::bool(a.is_nan())),
            IsInfinite => return Some(Const::bool(a.is_infinite())),
            IsFinite => return Some(Const::bool(a.is_finite())),
            F32ToHalf => return Some(Const::int(Scalar::U16, float_to_half(a).into())),
            Min if a == b => return Some(Const { scalar, bits: first.bits | last.bits }),
            Max if a == b => return Some(Const { scalar, bits: first.bits & last.bits }),
            Min => a.min(b),
            Max => a.max(b),
            MulAdd if scalar == Scalar::F32 => (a as f32).mul_add(operands[1].as_float() as f32, b as f32).into(),
            MulAdd => a.mul_add(operands[1].as_float(), b),
            Powi => a.powi(last.as_int() as i32),
            Powf => a.powf(b),
            Hypot => a.hypot(b),
            Atan2 => a.atan2(b),
            _ => libm_function(intrinsic).or(float_function(intrinsic))?(a),
        },
    ))
}

/// The functions that std lacks, or has only by formulas that overflow early. Only libm's twins need either.
pub(crate) fn libm_function(intrinsic: Intrinsic) -> Option<fn(f64) -> f64> {
    type Function = fn(f64) -> f64;
    let functions: &[(Intrinsic, Function)] = cfg_select! {
        feature = "libm" => &[
            (Intrinsic::Asinh, libm::asinh),
            (Intrinsic::Acosh, libm::acosh),
            (Intrinsic::Atanh, libm::atanh),
            (Intrinsic::Erf, libm::erf),
            (Intrinsic::Erfc, libm::erfc),
            (Intrinsic::Gamma, libm::tgamma),
            (Intrinsic::LnGamma, libm::lgamma),
        ],
        _ => &[],
    };
    functions.iter().find_map(|&(known, function)| (known == intrinsic).then_some(function))
}

fn float_function(intrinsic: Intrinsic) -> Option<fn(f64) -> f64> {
    macro_rules! functions {
        ($($variant:ident $method:ident)*) => {
            match intrinsic { $(Intrinsic::$variant => Some(f64::$method),)* _ => None }
        };
    }
    functions! {
        Sqrt sqrt Floor floor Ceil ceil Trunc trunc Round round RoundTiesEven round_ties_even
        Exp exp Exp2 exp2 ExpM1 exp_m1 Ln ln Log2 log2 Log10 log10 Ln1p ln_1p Cbrt cbrt
        Sin sin Cos cos Tan tan Asin asin Acos acos Atan atan
        Sinh sinh Cosh cosh Tanh tanh Asinh asinh Acosh acosh Atanh atanh
    }
}

pub(crate) fn half_to_float(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10) as i32 & 31, (bits & 1023) as f64);
    let magnitude = match exponent {
        0 => fraction / f64::from(1 << 24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25),
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

fn float_to_half(value: f64) -> u16 {
    let sign = if value.is_sign_negative() { 0x8000 } else { 0 };
    if value.is_nan() {
        return sign | 0x7E00;
    }
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1008).clamp(1, 31);
    let steps = (value.abs() * f64::from(1 << 25) / (1u64 << exponent) as f64).round_ties_even();
    sign | (f64::from((exponent - 1) << 10) + steps).min(f64::from(0x7C00)) as u16
}

/// The operand that leaves every other unchanged, which an exclusive scan gives to the first work-item.
pub fn identity(combine: Combine, scalar: Scalar) -> Const {
    match combine {
        Combine::Add | Combine::Or => Const { scalar, bits: 0 },
        Combine::And => Const::ones(scalar),
        Combine::Min if scalar.is_float() => Const::float(scalar, f64::INFINITY),
        Combine::Max if scalar.is_float() => Const::float(scalar, f64::NEG_INFINITY),
        Combine::Min => Const::int(scalar, scalar.max_value()),
        Combine::Max => Const::int(scalar, scalar.min_value()),
    }
}

/// Replaces each work-item's operand with its result, combining them in the order that every device follows:
/// adjacent pairs, then adjacent pairs of pairs, and so on. `Broadcast`, `Shuffle` and `Mma` change nothing.
pub fn group(op: GroupOp, operands: &mut [Const]) {
    if let GroupOp::Subgroup(op) = op
        && let Some((op, _)) = op.combining()
    {
        return operands.chunks_mut(super::SUBGROUP_SIZE).for_each(|subgroup| group(op, subgroup));
    }
    let (GroupOp::Reduce(how) | GroupOp::InclusiveScan(how) | GroupOp::ExclusiveScan(how)) = op else { return };
    let Some(last) = operands.len().checked_sub(1) else { return };
    for distance in (0..usize::BITS).map(|step| 1 << step).take_while(|&distance| distance <= last) {
        for item in (0..=last).filter(|item| item & distance != 0) {
            let (a, b) = (operands[(item & !(distance - 1)) - 1], operands[item]);
            operands[item] = evaluate(&how.apply(a.into(), b.into()), b.scalar).unwrap_or(b);
        }
    }
    match op {
        GroupOp::Reduce(_) => operands.fill(operands[last]),
        GroupOp::ExclusiveScan(_) => {
            operands.rotate_right(1);
            operands[0] = identity(how, operands[0].scalar);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_fold_as_rust_computes_them() {
        let mut random = fastrand::Rng::with_seed(1);
        macro_rules! check {
            ($($ty:ident $scalar:ident)*) => {$(for _ in 0..2000 {
                let mut pick = || [$ty::MIN, $ty::MAX, 0, 1, !0, random.$ty(..), random.$ty(..)][random.usize(..7)];
                let (a, b) = (pick(), pick());
                let constant = |value: $ty| Const::int(Scalar::$scalar, value.into());
                let (x, y) = (constant(a), constant(b));
                assert_eq!(binary(BinaryOp::Mul, x, y), Some(constant(a.wrapping_mul(b))));
                assert_eq!(binary(BinaryOp::Rem, x, y), a.checked_rem(b).map(constant));
                assert_eq!(binary(BinaryOp::Shl, x, y), Some(constant(a.wrapping_shl(b as u32))));
                assert_eq!(binary(BinaryOp::Shr, x, y), Some(constant(a.wrapping_shr(b as u32))));
                let fits = evaluate(&Expr::Fits(BinaryOp::Mul, x.into(), y.into()), Scalar::Bool);
                assert_eq!(fits, Some(Const::bool(a.checked_mul(b).is_some())));
                let call = |intrinsic| integer_call(intrinsic, &[x, y], x.scalar);
                assert_eq!(call(Intrinsic::RotateRight), Some(constant(a.rotate_right(b as u32))));
                assert_eq!(call(Intrinsic::SaturatingSub), Some(constant(a.saturating_sub(b))));
                assert_eq!(call(Intrinsic::SwapBytes), Some(constant(a.swap_bytes())));
                assert_eq!(cast(x, Scalar::F32).bits, u64::from((a as f32).to_bits()));
                let float = f32::from_bits(random.u32(..));
                assert_eq!(cast(Const::float(Scalar::F32, float.into()), x.scalar), constant(float as $ty));
            })*};
        }
        check!(i8 I8 u16 U16 i32 I32 i64 I64 u64 U64);
    }

    #[test]
    fn every_half_survives_a_round_trip() {
        for bits in (0..=u16::MAX).filter(|bits| bits & 0x7FFF <= 0x7C00) {
            assert_eq!(float_to_half(half_to_float(bits.into())), bits);
        }
        assert_eq!([1.0, 65519.0, 65520.0, 2049.0].map(float_to_half), [0x3C00, 0x7BFF, 0x7C00, 0x6800]);
    }

    #[test]
    fn adding_positive_zero_is_not_an_identity() {
        let x = Operand::Value(crate::ir::Value::new(0));
        let add = |zero| Expr::Binary(BinaryOp::Add, x, Const::float(Scalar::F32, zero).into());
        assert_eq!([0.0, -0.0].map(|zero| simplify(&add(zero), Scalar::F32.into())), [None, Some(x)]);
    }

    #[test]
    fn a_group_adds_adjacent_pairs_first() {
        let mut operands = [1e8, 1.0, -1e8, 1.0, 0.5].map(|value| Const::float(Scalar::F32, value));
        group(GroupOp::ExclusiveScan(Combine::Add), &mut operands);
        assert_eq!(operands.map(Const::as_float), [0.0, 1e8, 1e8, 0.0, 0.0]);
    }
}
