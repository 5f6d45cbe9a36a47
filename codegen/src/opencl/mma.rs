//! Small matrix products: one instruction where there are tensor cores, and through local memory elsewhere.

use super::Family;
use super::code::{Code, type_name};
use super::groups::BARRIER;
use super::writer::Writer;
use crate::ir::mma::{Factors, SUMS};
use crate::ir::*;

impl Writer<'_> {
    pub(super) fn mma(&mut self, factors: Factors, operands: &[Operand], ty: Type) -> Code {
        let mut arguments: Vec<Code> = operands.iter().map(|&operand| self.operand(operand)).collect();
        let device = &self.options.device;
        let native = device.family == Family::Nvidia && device.compute_capability >= factors.least_capability();
        let (word, sum) = (type_name(factors.word()), type_name(factors.sum()));
        let words = (0..factors.words()).map(|at| format!("{word} w{at}"));
        let mut parameters: Vec<String> = words.chain((0..SUMS).map(|at| format!("{sum} s{at}"))).collect();
        if !native {
            arguments.push(self.scratch_array(factors.word(), self.kernel.group_items() * factors.words(), false));
            parameters.push(format!("__local {word} *shared"));
        }
        let name = self.helper(format!("rust_mma_{factors:?}").to_lowercase(), |writer, name| {
            let body = if native { instruction(factors) } else { writer.emulation(factors) };
            format!("{sum}4 {name}({}) {{\n{body}\n}}", parameters.join(", "))
        });
        Code::call(&name, &arguments, ty)
    }

    fn emulation(&self, factors: Factors) -> String {
        let (word, sum, words) = (type_name(factors.word()), type_name(factors.sum()), factors.words());
        let (id, depth, first_right) = (self.linear_id(), 4 * factors.right_words(), 2 * factors.right_words());
        let publish: String = (0..words).map(|at| format!("    shared[id * {words} + {at}] = w{at};\n")).collect();
        let add = match factors {
            Factors::F64 => "s[i] = fma(a, b, s[i]);",
            Factors::Bf16 => {
                "s[i] = fma(as_float(a << 16), as_float(b << 16), s[i]);
            s[i] = fma(as_float(a & 0xffff0000), as_float(b & 0xffff0000), s[i]);"
            }
            Factors::F16 => {
                "ushort h[4] = {a, b, a >> 16, b >> 16};
            s[i] = fma(vload_half(0, (half *)h), vload_half(1, (half *)h), s[i]);
            s[i] = fma(vload_half(2, (half *)h), vload_half(3, (half *)h), s[i]);"
            }
        };
        format!(
            "    uint id = {id};
    {sum} s[4] = {{s0, s1, s2, s3}};
{publish}    {BARRIER}
    for (uint i = 0; i < 4; i++)
        for (uint k = 0; k < {depth}; k++) {{
            {word} a = shared[(id / 4 * 4 + k % 4) * {words} + i / 2 + k / 4 * 2];
            {word} b = shared[(id / 32 * 32 + id % 4 * 8 + i % 2 * 4 + k % 4) * {words} + {first_right} + k / 4];
            {add}
        }}
    {BARRIER}
    return ({sum}4)(s[0], s[1], s[2], s[3]);"
        )
    }
}

fn instruction(factors: Factors) -> String {
    let (shape, registers, word, sum) = match factors {
        Factors::F64 => ("m16n8k4.row.col.f64.f64.f64.f64", "{%4, %5}, {%6}", 'd', 'd'),
        Factors::F16 => ("m16n8k16.row.col.f32.f16.f16.f32", "{%4, %5, %6, %7}, {%8, %9}", 'r', 'f'),
        Factors::Bf16 => ("m16n8k16.row.col.f32.bf16.bf16.f32", "{%4, %5, %6, %7}, {%8, %9}", 'r', 'f'),
    };
    let outputs = Vec::from_iter((0..SUMS).map(|at| format!("\"+{sum}\"(s{at})"))).join(", ");
    let inputs = Vec::from_iter((0..factors.words()).map(|at| format!("\"{word}\"(w{at})"))).join(", ");
    format!(
        "    asm volatile(\"mma.sync.aligned.{shape} {{%0, %1, %2, %3}}, {registers}, {{%0, %1, %2, %3}};\"
        : {outputs} : {inputs});
    return ({}4)(s0, s1, s2, s3);",
        type_name(factors.sum())
    )
}
