//! Describes an OpenCL device to the compiler.

use oxcl_codegen::device::{DeviceSpec, Driver};
use oxcl_runtime::api::{DeviceInfo, DeviceKind};

/// AMD's PCI id.
const AMD: u32 = 0x1002;

/// What the driver reports, and for the rest the figures of the most similar device that the compiler knows.
pub(super) fn describe(info: &DeviceInfo) -> DeviceSpec {
    let similar = match info.kind {
        DeviceKind::Cpu => DeviceSpec::CPU,
        _ if info.is_nvidia() => DeviceSpec::H100,
        _ if info.vendor_id == AMD => DeviceSpec::VEGA_8,
        _ => DeviceSpec { lanes: 32, ..DeviceSpec::VEGA_8 },
    };
    let driver = match info.pocl_version() {
        Some(major) => Driver::Pocl(major),
        None if similar.is_cpu() && info.platform.starts_with("Intel") => Driver::IntelCpu,
        None if info.name.starts_with("llvmpipe") => Driver::Llvmpipe,
        None => Driver::Other,
    };
    DeviceSpec {
        driver,
        extensions: info.extensions.join(" ").into(),
        exact_division: info.exact_division,
        compute_capability: info.compute_capability,
        constant_bytes: info.constant_memory as usize,
        constant_tables: info.max_constant_arguments,
        argument_bytes: info.max_argument_bytes,
        group_stack_bytes: info.group_stack_bytes().unwrap_or(usize::MAX),
        local_bytes: info.local_memory as usize,
        max_group_threads: info.max_group_size,
        max_group_size: info.max_work_item_sizes,
        compute_units: info.compute_units.max(1),
        clock_hz: if info.clock_mhz > 0 { info.clock_mhz as f32 * 1e6 } else { similar.clock_hz },
        ..similar
    }
}
