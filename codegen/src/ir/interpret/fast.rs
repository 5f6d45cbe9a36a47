//! The loop that runs most instructions. Without optimisation every call is a real one, so it makes almost none.
//!
//! It repeats the commonest cases of [`fold`], and leaves what is unspecified, undefined or NaN to the general path.

use super::code::{Instruction, Op, Register};
use crate::ir::{BinaryOp, CompareOp, Const, Scalar, fold};

/// How far a thread has come, and what it has left.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub next: usize,
    pub iterations_left: u64,
}

/// Runs up to the first instruction that needs the machine, and gives the number of steps. Before a loop's next
/// iteration it also stops if those have reached `most_steps`, or if the thread has no iterations left.
pub(super) fn run(
    code: &[Instruction<'_>],
    registers: &mut [Register],
    progress: &mut Progress,
    most_steps: u64,
    exact_floats: bool,
) -> u64 {
    let (mut next, mut steps) = (progress.next, 0);
    loop {
        let instruction = &code[next];
        steps += 1;
        match instruction.op {
            Op::Copy => registers[instruction.to] = registers[instruction.a],
            Op::Jump(target) => {
                next = target;
                continue;
            }
            Op::Branch => match registers[instruction.a] {
                Some(0) => next += 1,
                Some(_) => {}
                None => break,
            },
            Op::Check => {
                let Some(1..) = registers[instruction.a] else { break };
            }
            Op::Select(condition) => {
                registers[instruction.to] = match registers[condition] {
                    Some(0) => registers[instruction.b],
                    Some(_) => registers[instruction.a],
                    None => None,
                }
            }
            Op::Repeat(_) | Op::NextUp if steps >= most_steps || progress.iterations_left == 0 => break,
            Op::Repeat(target) => {
                progress.iterations_left -= 1;
                next = target;
                continue;
            }
            Op::NextUp => {
                let (Some(counter), Some(end)) = (registers[instruction.to], registers[instruction.b]) else { break };
                let counter = counter.wrapping_add(1) & instruction.mask;
                progress.iterations_left -= 1;
                if counter != end {
                    registers[instruction.to] = Some(counter);
                    next -= 1;
                    continue;
                }
            }
            Op::First | Op::Next | Op::Enter(_) | Op::Load(_) | Op::Store(_) => break,
            Op::General | Op::Collective | Op::Return => break,
            Op::Float(_) if !exact_floats => break,
            _ => {
                let (Some(a), Some(b)) = (registers[instruction.a], registers[instruction.b]) else { break };
                let result @ Some(_) = compute(instruction, a, b, &mut steps) else { break };
                registers[instruction.to] = result;
            }
        }
        next += 1;
    }
    progress.next = next;
    steps
}

macro_rules! compare {
    ($op:expr, $a:expr, $b:expr) => {
        match $op {
            CompareOp::Eq => $a == $b,
            CompareOp::Ne => $a != $b,
            CompareOp::Lt => $a < $b,
            CompareOp::Le => $a <= $b,
            CompareOp::Gt => $a > $b,
            CompareOp::Ge => $a >= $b,
        }
    };
}

macro_rules! float_arithmetic {
    ($op:expr, $a:expr, $b:expr) => {{
        let result = match $op {
            BinaryOp::Add => $a + $b,
            BinaryOp::Sub => $a - $b,
            BinaryOp::Mul => $a * $b,
            BinaryOp::Div => $a / $b,
            _ => return None,
        };
        if result.is_nan() {
            return None;
        }
        result.to_bits()
    }};
}

/// The value of an integer whose sign bit, if it has one, is `sign`.
#[inline(always)]
pub(super) fn extended(bits: u64, sign: u64) -> i128 {
    (bits ^ sign) as i128 - sign as i128
}

#[inline(always)]
fn compute(instruction: &Instruction<'_>, a: u64, b: u64, steps: &mut u64) -> Register {
    let (mask, sign) = (instruction.mask, instruction.sign);
    Some(match instruction.op {
        Op::Integer(op) => {
            let result = match op {
                BinaryOp::Add => a.wrapping_add(b),
                BinaryOp::Sub => a.wrapping_sub(b),
                BinaryOp::Mul => a.wrapping_mul(b),
                BinaryOp::And => a & b,
                BinaryOp::Or => a | b,
                BinaryOp::Xor => a ^ b,
                BinaryOp::Shl => a << (b % mask.count_ones() as u64),
                BinaryOp::Shr => (extended(a, sign) >> (b % mask.count_ones() as u64)) as u64,
                BinaryOp::Div | BinaryOp::Rem if b == 0 || (a | b) & sign != 0 => return None,
                BinaryOp::Div => a / b,
                BinaryOp::Rem => a % b,
            };
            result & mask
        }
        Op::Fits(op) => {
            let (a, b) = (extended(a, sign), extended(b, sign));
            let exact = match op {
                BinaryOp::Add => a + b,
                BinaryOp::Sub => a - b,
                // Only two `u64`s can wrap, and then the product is negative, which fits no better.
                _ => a.wrapping_mul(b),
            };
            (extended(exact as u64 & mask, sign) == exact) as u64
        }
        Op::CompareIntegers(op) => compare!(op, a ^ sign, b ^ sign) as u64,
        Op::Least if a ^ sign < b ^ sign => a,
        Op::Greatest if a ^ sign > b ^ sign => a,
        Op::Least | Op::Greatest => b,
        Op::Resize => extended(a, sign) as u64 & mask,
        Op::Convert(scalar) => {
            *steps += 5;
            fold::cast(Const { scalar, bits: a }, instruction.scalar).bits
        }
        Op::Float(op) => {
            *steps += 1;
            match instruction.scalar {
                Scalar::F32 => float_arithmetic!(op, f32::from_bits(a as u32), f32::from_bits(b as u32)) as u64,
                _ => float_arithmetic!(op, f64::from_bits(a), f64::from_bits(b)),
            }
        }
        Op::CompareFloats(op) => match instruction.scalar {
            Scalar::F32 => compare!(op, f32::from_bits(a as u32), f32::from_bits(b as u32)) as u64,
            _ => compare!(op, f64::from_bits(a), f64::from_bits(b)) as u64,
        },
        _ => return None,
    })
}
