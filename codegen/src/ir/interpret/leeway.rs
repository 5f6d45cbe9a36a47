//! Other results that an operation may give, where the IR does not fix every bit.
//!
//! Those are the last bits of a transcendental function, the sign and payload of a NaN, and the zero that `min` or `max`
//! picks from two. An output that stays the same over runs with several leeways depends on none of them.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ir::{Const, Expr, Intrinsic, Operand, Scalar};

/// A result moves by one to four times this many units in the last place, which is past any error that OpenCL allows.
const LEAST_NUDGE: u64 = 32;

/// What is doing the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    /// rustc's build.
    Host,
    /// A device that rounds like Rust. It converts pixels and orders atomics in its own way.
    Device,
    /// A device under `fast_math`, or one whose division or subnormals are not Rust's: any float result may be off.
    Approximate,
}

/// One series of choices.
#[derive(Clone, Debug)]
pub struct Leeway {
    pub(super) accuracy: Accuracy,
    series: u32,
    choices: u64,
}

/// The sign bit, and the bit that makes a NaN quiet.
fn special_bits(scalar: Scalar) -> (u64, u64) {
    (1 << (scalar.bits() - 1), if scalar == Scalar::F32 { 1 << 22 } else { 1 << 51 })
}

impl Leeway {
    /// Series 0 moves every result away from zero and series 2 by chance. Each odd one mirrors the one before it.
    pub fn new(accuracy: Accuracy, series: u32) -> Self {
        Self { accuracy, series, choices: 0 }
    }

    /// Whether any result so far was open to choice.
    pub fn was_used(&self) -> bool {
        self.choices > 0
    }

    /// A direction, and random bits.
    fn choose(&mut self) -> (bool, u64) {
        self.choices += 1;
        let mut hasher = DefaultHasher::new();
        (self.series / 2, self.choices).hash(&mut hasher);
        let bits = hasher.finish();
        ((self.series < 2 || bits & 1 == 0) == self.series.is_multiple_of(2), bits >> 1)
    }

    /// Another result for an expression of constants.
    pub(super) fn vary(&mut self, expr: &Expr, result: Const) -> Const {
        let floats =
            |operands: &[Operand]| operands.iter().filter_map(|operand| operand.as_const()).collect::<Vec<_>>();
        match expr {
            Expr::Call(Intrinsic::F32ToHalf, operands) if floats(operands)[0].as_float().is_nan() => {
                Const { bits: result.bits ^ (self.choose().1 & 0x81FF), ..result }
            }
            _ if !result.scalar.is_float() => result,
            Expr::Neg(_) | Expr::Call(Intrinsic::Abs | Intrinsic::Copysign, _) => result,
            Expr::Call(Intrinsic::Min | Intrinsic::Max, operands) => {
                let [a, b] = floats(operands)[..] else { return result };
                let signals = |x: Const| x.as_float().is_nan() && x.bits & special_bits(x.scalar).1 == 0;
                match a.bits != b.bits && (a.as_float() == b.as_float() || signals(a) || signals(b)) {
                    true if self.choose().0 => a,
                    true => b,
                    false => self.vary_nan(result),
                }
            }
            Expr::Call(intrinsic, _) if !intrinsic.is_exact() => self.nudge(result),
            _ if self.accuracy == Accuracy::Approximate => self.nudge(result),
            _ => self.vary_nan(result),
        }
    }

    /// Another result for something that only the host does exactly.
    pub(super) fn vary_on_devices(&mut self, result: Const) -> Const {
        if result.scalar.is_float() && self.accuracy > Accuracy::Host { self.nudge(result) } else { result }
    }

    /// Another NaN, if it is one.
    pub(super) fn vary_nan(&mut self, result: Const) -> Const {
        if !(result.scalar.is_float() && result.as_float().is_nan()) {
            return result;
        }
        let ((sign, quiet), (positive, payload)) = (special_bits(result.scalar), self.choose());
        let bits = match self.accuracy {
            Accuracy::Approximate if !positive => 0,
            _ => result.bits & !sign | quiet | payload & (quiet - 1) | if positive { 0 } else { sign },
        };
        Const { bits, ..result }
    }

    fn nudge(&mut self, result: Const) -> Const {
        if result.as_float().is_nan() {
            return self.vary_nan(result);
        }
        let ((sign, quiet), (outwards, random)) = (special_bits(result.scalar), self.choose());
        // Approximate functions may be right in only half of an `f32`'s bits.
        let least = if self.accuracy == Accuracy::Approximate { quiet >> 10 } else { LEAST_NUDGE };
        let (magnitude, by) = (result.bits & !sign, least + random % (3 * least));
        let infinity = Const::float(result.scalar, f64::INFINITY).bits;
        let bits = match magnitude.checked_sub(by) {
            _ if outwards => result.bits & sign | infinity.min(magnitude + by),
            Some(less) => result.bits & sign | less,
            None => !result.bits & sign,
        };
        Const { bits, ..result }
    }
}
