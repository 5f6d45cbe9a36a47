//! Atomic operations. OpenCL 1.2's are relaxed and only for integers.

use std::sync::atomic::Ordering;

use super::Family;
use super::code::{Code, type_name};
use super::writer::Writer;
use crate::ir::*;

impl Writer<'_> {
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        address: Address,
        operands: &[Operand],
        order: Ordering,
        scalar: Scalar,
    ) -> Code {
        let space = self.qualifiers(address.memory);
        let mut arguments = vec![self.pointer(address, scalar)];
        arguments.extend(operands.iter().map(|&operand| self.typed(operand)));
        let mut function = self.relaxed(op, scalar, space);
        if order != Ordering::Relaxed {
            let fence = match self.options.device.family {
                Family::Nvidia => "asm volatile(\"membar.gl;\" ::: \"memory\");",
                _ => "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
            };
            let fence_unless = |needless| if order == needless { String::new() } else { format!("    {fence}\n") };
            let body = format!(
                "{}    {} old = {function}({});\n{}    return old;",
                fence_unless(Ordering::Acquire),
                type_name(scalar),
                ["p", "x", "y"][..arguments.len()].join(", "),
                fence_unless(Ordering::Release),
            );
            function = self.atomic_helper(op, &format!("_{order:?}"), scalar, space, |_| body);
        }
        Code::call(&function, &arguments, scalar)
    }

    /// A function of a pointer `p` and the operands `x` and `y`.
    fn atomic_helper(
        &mut self,
        op: AtomicOp,
        suffix: &str,
        scalar: Scalar,
        space: &str,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let ty = type_name(scalar);
        let name = format!("rust_{}_{ty}_{op:?}{suffix}", space.trim_matches(['_', ' '])).to_lowercase();
        self.helper(name, |writer, name| {
            let operands = match op {
                AtomicOp::Load => String::new(),
                AtomicOp::CompareExchange => format!(", {ty} x, {ty} y"),
                _ => format!(", {ty} x"),
            };
            format!("{ty} {name}(volatile {space}{ty} *p{operands}) {{\n{}\n}}", body(writer))
        })
    }

    fn relaxed(&mut self, op: AtomicOp, scalar: Scalar, space: &str) -> String {
        use AtomicOp::*;
        let builtin = |name: &str| format!("{}_{name}", if scalar.bytes() == 8 { "atom" } else { "atomic" });
        let (ty, bits) = (type_name(scalar), type_name(scalar.unsigned()));
        let pointer = format!("(volatile {space}{bits} *)p");
        let nvidia = self.options.device.family == Family::Nvidia;
        let has_double_add = nvidia && self.options.device.compute_capability >= 6;
        let body = match op {
            // There, volatile accesses are the relaxed ones.
            Load if nvidia => "    return *p;".to_owned(),
            Store if nvidia => "    *p = x;\n    return x;".to_owned(),
            Load => format!("    return as_{ty}({}({pointer}, 0));", builtin("add")),
            Store | Swap if scalar.is_integer() => return builtin("xchg"),
            CompareExchange if scalar.is_integer() => return builtin("cmpxchg"),
            _ if scalar.is_integer() => return builtin(&format!("{op:?}").to_lowercase()),
            Store | Swap => format!("    return as_{ty}({}({pointer}, as_{bits}(x)));", builtin("xchg")),
            CompareExchange => {
                format!("    return as_{ty}({}({pointer}, as_{bits}(x), as_{bits}(y)));", builtin("cmpxchg"))
            }
            // Unlike that of `f32`, this addition keeps subnormals.
            Add | Sub if has_double_add && scalar == Scalar::F64 && space == "__global " => format!(
                "    double old;
    asm volatile(\"atom.global.add.f64 %0, [%1], %2;\" : \"=d\"(old) : \"l\"(p), \"d\"({}x) : \"memory\");
    return old;",
                if op == Sub { "-" } else { "" }
            ),
            _ => {
                let (old, x) = (Code::atom(format!("as_{ty}(old)"), scalar), Code::atom("x", scalar));
                let new = match op {
                    Sub => old.infix("-", &x, scalar),
                    Min => self.combine(Combine::Min, old, x),
                    Max => self.combine(Combine::Max, old, x),
                    _ => self.combine(Combine::Add, old, x),
                };
                let is_native = nvidia && matches!(op, Add | Sub) && scalar == Scalar::F32 && space == "__global ";
                let shortcut = if is_native { native_float_add(op, self.kernel.fast_math) } else { String::new() };
                // With the shortcut, the loop is mostly left with zeros, which change nothing and need no exchange.
                let unless_same =
                    if is_native { format!("if (as_{bits}({}) != old) ", new.text) } else { String::new() };
                format!(
                    "{shortcut}    {bits} old, seen = as_{bits}({load}(p));
    do {{
        old = seen;
        {unless_same}seen = {exchange}({pointer}, old, as_{bits}({new}));
    }} while (seen != old);
    return as_{ty}(old);",
                    load = self.relaxed(Load, scalar, space),
                    exchange = builtin("cmpxchg"),
                    new = new.text,
                )
            }
        };
        self.atomic_helper(op, "", scalar, space, |_| body)
    }
}

/// Returns through NVIDIA's own addition to global memory, where that is exact.
///
/// It flushes subnormal operands and results. Beside an `x` of at least 2^-101, a subnormal is less than half the gap to
/// the next float, and every sum is zero or normal.
fn native_float_add(op: AtomicOp, fast_math: bool) -> String {
    format!(
        "    if ({}) {{
        float before;
        asm volatile(\"atom.global.add.f32 %0, [%1], %2;\" : \"=f\"(before) : \"l\"(p), \"f\"({}x) : \"memory\");
        return before;
    }}
",
        if fast_math { "true" } else { "fabs(x) >= 0x1p-101f" },
        if op == AtomicOp::Sub { "-" } else { "" }
    )
}
