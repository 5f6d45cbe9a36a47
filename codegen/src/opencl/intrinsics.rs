//! The one table of how each intrinsic is written, and the helper functions for what OpenCL lacks.

use super::arithmetic;
use super::code::{Code, type_name};
use super::writer::Writer;
use crate::analysis::interval::Interval;
use crate::ir::*;

/// OpenCL's function for a float intrinsic, and whether it has a `native_` twin.
fn float_function(intrinsic: Intrinsic) -> (&'static str, bool) {
    use Intrinsic::*;
    let name = match intrinsic {
        Min => "fmin",
        Max => "fmax",
        Abs => "fabs",
        MulAdd => "fma",
        RoundTiesEven => "rint",
        IsNan => "isnan",
        IsInfinite => "isinf",
        IsFinite => "isfinite",
        ExpM1 => "expm1",
        Ln => "log",
        Ln1p => "log1p",
        Powf => "pow",
        Powi => "pown",
        _ => intrinsic.name(),
    };
    (name, matches!(intrinsic, Sqrt | Exp | Exp2 | Ln | Log2 | Log10 | Sin | Cos))
}

impl Writer<'_> {
    /// Calls a helper named after `what` and the type of its arguments, which `body` knows as `x` and `y`.
    fn call_helper(&mut self, what: &str, arguments: &[Code], result: Type, body: &str) -> Code {
        let ty = type_name(arguments[0].ty);
        let name = self.helper(format!("rust_{ty}_{what}"), |_, name| {
            let parameters: Vec<_> = ["x", "y"][..arguments.len()].iter().map(|name| format!("{ty} {name}")).collect();
            let body = body.replace('\n', "\n    ");
            format!("{} {name}({}) {{\n    {body}\n}}", type_name(result), parameters.join(", "))
        });
        Code::call(&name, arguments, result)
    }

    pub(super) fn call(&mut self, intrinsic: Intrinsic, operands: &[Operand], ty: Type) -> Code {
        let first = self.kernel.type_of(operands[0]);
        let arguments: Vec<_> = operands.iter().map(|&operand| self.typed(operand)).collect();
        match intrinsic {
            // A vector of bytes may be accessed as any type.
            Intrinsic::HalfToF32 => {
                let body = "uchar2 bytes = as_uchar2(x);\nreturn vload_half(0, (const half *)&bytes);";
                self.call_helper("half_to_float", &arguments, ty, body)
            }
            Intrinsic::F32ToHalf => {
                let body = "uchar2 bytes;\nvstore_half_rte(x, 0, (half *)&bytes);\nreturn as_ushort(bytes);";
                self.call_helper("to_half", &arguments, ty, body)
            }
            _ if first.scalar.is_float() => match float_function(intrinsic) {
                (name, true) if self.approximates(first) => Code::call(&format!("native_{name}"), &arguments, ty),
                (name, _) => Code::call(name, &arguments, ty),
            },
            Intrinsic::Min | Intrinsic::Max if ty.scalar == Scalar::Bool => {
                arguments[0].infix(if intrinsic == Intrinsic::Min { "&&" } else { "||" }, &arguments[1], ty)
            }
            _ => self.integer_call(intrinsic, operands, arguments, first),
        }
    }

    fn integer_call(&mut self, intrinsic: Intrinsic, operands: &[Operand], mut arguments: Vec<Code>, ty: Type) -> Code {
        use Intrinsic::*;
        let (unsigned, bits) = (Type { scalar: ty.scalar.unsigned(), ..ty }, ty.scalar.bits());
        let (name, count) = (type_name(unsigned), |code: Code| match ty.lanes {
            1 => arithmetic::convert(code.within(Interval::new(0, bits.into())), ty.scalar, Scalar::U32),
            lanes => Code::call(&format!("convert_uint{lanes}"), &[code], Type { scalar: Scalar::U32, lanes }),
        });
        let restored = |code: Code| if ty.lanes > 1 { code.reinterpreted(ty) } else { code };
        if matches!(intrinsic, TrailingZeros | RotateLeft | RotateRight | SwapBytes | ReverseBits) {
            let code = self.operand(operands[0]);
            arguments[0] = if ty.lanes > 1 { code.reinterpreted(unsigned) } else { code.typed(unsigned.scalar) };
        }
        match intrinsic {
            Min | Max => {
                let pick = if intrinsic == Min { i128::min } else { i128::max };
                let (a, b) = (arguments[0].range, arguments[1].range);
                Code::call(intrinsic.name(), &arguments, ty)
                    .within(Interval::new(pick(a.low, b.low), pick(a.high, b.high)))
            }
            Abs if ty == unsigned => arguments.remove(0),
            // Some drivers' `abs` is undefined for the least value.
            Abs => {
                let body = format!("{name} negated = -as_{name}(x);\nreturn max(x, as_{}(negated));", type_name(ty));
                self.call_helper("abs", &arguments, ty, &body)
            }
            SaturatingAdd => Code::call("add_sat", &arguments, ty),
            SaturatingSub => Code::call("sub_sat", &arguments, ty),
            MulHigh => Code::call("mul_hi", &arguments, ty),
            CountOnes => count(Code::call("popcount", &arguments, ty)),
            LeadingZeros => count(Code::call("clz", &arguments, ty)),
            TrailingZeros => {
                let body = format!("return popcount(({name})(~x & (x - ({name})1)));");
                count(self.call_helper("trailing_zeros", &arguments, unsigned, &body))
            }
            RotateLeft | RotateRight => {
                let amount = match operands[1].as_const().map(|amount| i128::from(amount.bits as u32 % bits)) {
                    Some(by) if intrinsic == RotateRight => {
                        Code::constant(Const::int(Scalar::U32, i128::from(bits) - by))
                    }
                    _ if intrinsic == RotateRight => arithmetic::negate(arguments.remove(1), Scalar::U32.into()),
                    _ => self.operand(operands[1]),
                };
                let amount = if ty.lanes > 1 {
                    amount.prefixed(&format!("({name})"), unsigned)
                } else {
                    amount.typed(unsigned.scalar)
                };
                restored(Code::call("rotate", &[arguments.remove(0), amount], unsigned))
            }
            _ => {
                let swap = |width: u32| {
                    let mask = Const::int(unsigned.scalar, i128::from(u64::MAX / ((1 << width) + 1))).bits;
                    format!("x = (x >> {width} & ({name})0x{mask:X}) | (x & ({name})0x{mask:X}) << {width};\n")
                };
                let widths = (if intrinsic == SwapBytes { 3 } else { 0 }..bits.ilog2()).map(|step| 1 << step);
                let body = widths.map(swap).collect::<String>() + "return x;";
                restored(self.call_helper(intrinsic.name(), &arguments, unsigned, &body))
            }
        }
    }

    /// Whether the exact result of `a op b` does not fit their type.
    pub(super) fn overflows(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Code {
        let scalar = self.kernel.type_of(a).scalar;
        if op == BinaryOp::Sub && !scalar.is_signed() {
            return arithmetic::compare(CompareOp::Lt, self.operand(a), self.operand(b), scalar);
        }
        let (ty, unsigned, symbol) = (type_name(scalar), type_name(scalar.unsigned()), op.symbol());
        let wrapped = format!("({ty})(({unsigned})x {symbol} y)");
        let body = match op {
            _ if scalar.bytes() < 4 => format!("long exact = (long)x {symbol} y;\nreturn exact != ({ty})exact;"),
            // Never `x + y < x`: where `y` counts a loop, NVIDIA's compiler ends that loop after its first iteration.
            BinaryOp::Add if scalar.is_signed() => {
                format!("{ty} sum = {wrapped};\nreturn ((x ^ sum) & (y ^ sum)) < 0;")
            }
            BinaryOp::Add => "return y > ~x;".to_owned(),
            BinaryOp::Sub => format!("return ((x ^ y) & (x ^ {wrapped})) < 0;"),
            _ if scalar.is_signed() => format!("return mul_hi(x, y) != {wrapped} >> {};", scalar.bits() - 1),
            _ => "return mul_hi(x, y) != 0;".to_owned(),
        };
        let (what, arguments) =
            (["add_overflows", "sub_overflows", "mul_overflows"][op as usize], [self.typed(a), self.typed(b)]);
        self.call_helper(what, &arguments, Scalar::Bool.into(), &body)
    }

    /// Rust's `as` from a float to an integer. Drivers disagree about what a NaN converts to.
    pub(super) fn saturating_cast(&mut self, a: Operand, to: Type) -> Code {
        let (name, argument) = (type_name(to), [self.operand(a)]);
        let body = format!("return convert_{name}_sat(isnan(x) ? ({})0 : x);", type_name(argument[0].ty));
        self.call_helper(&format!("as_{name}"), &argument, to, &body)
    }
}
