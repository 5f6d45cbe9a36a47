//! What a kernel asks of a device, and what the C and its build options must do for that device.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use crate::CompileError;
use crate::device::{DeviceSpec, Driver, Family};
use crate::ir::*;

const F64: &str = "cl_khr_fp64";
const ATOMICS_64: &str = "cl_khr_int64_base_atomics";
const EXTENDED_ATOMICS_64: &str = "cl_khr_int64_extended_atomics";

impl DeviceSpec {
    /// Whether one subgroup can call subgroup functions. PoCL's are barriers for the whole group. Intel's CPU runtime
    /// emulates them while its vectoriser is off, and can then get the rest of the kernel wrong.
    pub(super) fn has_subgroups(&self) -> bool {
        self.has("cl_intel_subgroups") && !matches!(self.driver, Driver::Pocl(_) | Driver::IntelCpu)
    }

    /// What follows the declaration of a local array. PoCL gives each work-item its own copy of one that they all write
    /// before they read it, unless it has a volatile access. This one goes once the group's size is known.
    pub(super) fn keep_shared(&self, array: &str) -> Option<String> {
        let access = || format!("if (get_local_size(0) == 0) *(volatile __local char *){array} = 0;");
        matches!(self.driver, Driver::Pocl(_)).then(access)
    }

    /// What stands before each loop. Intel's CPU runtime would vectorise one even if an iteration reads another's store,
    /// and regroup its float sums.
    pub(super) fn loop_hint(&self) -> Option<&'static str> {
        (self.driver == Driver::IntelCpu).then_some("#pragma clang loop vectorize(disable) interleave(disable)")
    }

    /// The helper functions, in whatever must surround them. llvmpipe can get a call wrong that it has not inlined.
    pub(super) fn around_helpers(&self, helpers: String) -> String {
        const INLINED: &str = "#pragma clang attribute push (__attribute__((always_inline)), apply_to = function)";
        match self.driver {
            Driver::Llvmpipe if !helpers.is_empty() => format!("\n{INLINED}\n{helpers}\n#pragma clang attribute pop\n"),
            _ => helpers,
        }
    }

    /// What stands before `__kernel`, each on a line.
    pub(super) fn attributes(&self, kernel: &Kernel) -> String {
        // llvmpipe must not learn that a group is one work-item wide; see `cures::masked`.
        let Some([x, y, z]) = kernel.group_size.filter(|_| self.driver != Driver::Llvmpipe) else {
            return String::new();
        };
        let mut lines = format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        // With AVX-512, Intel's vectoriser can get a condition wrong that lives across barriers, and it can crash in a
        // group of one, which has none. This hint turns it off.
        if self.driver == Driver::IntelCpu && (waits(&kernel.body) || kernel.group_items() == 1) {
            lines += "__attribute__((vec_type_hint(uint4)))\n";
        }
        lines
    }

    /// The extensions that `kernel` must enable.
    pub(super) fn extensions_for(&self, kernel: &Kernel) -> Result<BTreeSet<&'static str>, CompileError> {
        let (mut needed, mut refusal) = (BTreeSet::new(), None);
        walk(&kernel.body, &mut |Statement { kind, at, .. }| {
            let mut lacks = |feature: String| _ = refusal.get_or_insert(CompileError::DeviceLacks { at: *at, feature });
            let mut need = |extension, what| {
                if needed.insert(extension) && !self.has(extension) {
                    lacks(format!("{what} ({extension}); use 32 bits, or another device"));
                }
            };
            let result = if let Stmt::Let(value, _) = kind { Some(kernel.values[*value].ty.scalar) } else { None };
            let mut doubles = result == Some(Scalar::F64);
            kind.each_operand(|operand| doubles |= kernel.type_of(operand).scalar == Scalar::F64);
            if doubles || kind.address().is_some_and(|at| kernel.memories[at.memory].ty.scalar == Scalar::F64) {
                need(F64, "`f64`");
            }
            if let (Stmt::Let(_, Expr::Atomic(op, _, _, order)), Some(scalar)) = (kind, result) {
                use AtomicOp::*;
                if scalar.bytes() == 8 {
                    let extended = scalar.is_integer() && matches!(op, And | Or | Xor | Min | Max);
                    need(if extended { EXTENDED_ATOMICS_64 } else { ATOMICS_64 }, "64-bit atomics");
                }
                if *order != Ordering::Relaxed && self.family == Family::Other {
                    lacks(format!("`Ordering::{order:?}`; use `Ordering::Relaxed`, and `barrier()` to order accesses"));
                }
            }
        });
        refusal.map_or(Ok(needed), Err)
    }

    /// No option lets the driver assume that floats are finite: such a float may become an index.
    pub(super) fn build_options(&self, kernel: &Kernel, registers: Option<u32>) -> String {
        let floats = match kernel.fast_math {
            true => " -cl-mad-enable -cl-denorms-are-zero",
            false if self.exact_division => " -cl-fp32-correctly-rounded-divide-sqrt",
            false => "",
        };
        let registers = match (registers, self.family) {
            (Some(budget), Family::Nvidia) => format!(" -cl-nv-maxrregcount={budget}"),
            _ => String::new(),
        };
        let cure = match self.driver {
            // Their optimiser now and then gives a whole group one copy of a value that lives across a barrier.
            Driver::Pocl(4..=6) if waits(&kernel.body) => " -cl-opt-disable",
            // Under OpenCL C 1.2, it declares no image functions without this.
            Driver::Pocl(7..) if !kernel.images.is_empty() => " -D__opencl_c_images",
            _ => "",
        };
        format!("-cl-std=CL1.2 -w{floats}{registers}{cure}")
    }
}
