//! A device as data: all that the compiler knows of where a kernel will run.

use std::borrow::Cow;

/// The kinds of device that get different C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// NVIDIA's driver, which takes inline PTX.
    Nvidia,
    /// A driver that runs a group as loops on one core, and whose atomics are sequentially consistent.
    Cpu,
    /// Any other device.
    Other,
    /// No device at all: C for people to read, which refuses nothing.
    Generic,
}

/// The drivers with faults that the C must avoid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// PoCL, with its major version.
    Pocl(u32),
    /// Intel's runtime for CPUs.
    IntelCpu,
    /// Mesa's rusticl on the CPU.
    Llvmpipe,
    /// Any other.
    Other,
}

/// The description of a device. The default is [`GENERIC`](Self::GENERIC).
///
/// The fields down to `max_group_size` decide what is valid, and come from the driver. The rest only guide the cost model.
/// OpenCL reports few of those, so a real device takes them from the most similar description below.
#[derive(Clone, Debug, PartialEq)]
pub struct DeviceSpec {
    /// Its kind.
    pub family: Family,
    /// Its driver.
    pub driver: Driver,
    /// Its extensions, separated by spaces.
    pub extensions: Cow<'static, str>,
    /// Whether it can round `f32` division and square roots correctly.
    pub exact_division: bool,
    /// NVIDIA's major compute capability, which says what its tensor cores can do.
    pub compute_capability: u32,
    /// The size of its constant memory.
    pub constant_bytes: usize,
    /// The most tables that a kernel may have there.
    pub constant_tables: usize,
    /// The most that a kernel's parameters may take together.
    pub argument_bytes: usize,
    /// The most private data that a group may have, where a driver keeps all of it on one stack.
    pub group_stack_bytes: usize,
    /// The most local memory that a group may have.
    pub local_bytes: usize,
    /// The most threads that a group may have, if the kernel is built for that size.
    pub max_group_threads: usize,
    /// The most threads that a group may have along each axis.
    pub max_group_size: [usize; 3],

    /// Its multiprocessors or cores.
    pub compute_units: usize,
    /// How many threads run in lock step, and have their accesses coalesced: a warp or wavefront.
    pub lanes: usize,
    /// The most threads that are resident on a compute unit.
    pub threads_per_unit: usize,
    /// The most groups that are resident on a compute unit.
    pub groups_per_unit: usize,
    /// The 32-bit registers that a compute unit's threads share.
    pub registers_per_unit: usize,
    /// The most of them that one thread can name.
    pub registers_per_thread: u32,
    /// The local memory that a compute unit's groups share.
    pub local_bytes_per_unit: usize,
    /// The first-level cache of a compute unit.
    pub cache_bytes_per_unit: usize,
    /// The last-level cache.
    pub cache_bytes: usize,
    /// How many times as fast as main memory that is.
    pub cache_speedup: f32,
    /// The instructions of a loop that stays in the instruction cache.
    pub cached_instructions: f32,
    /// The atomic updates of one cache line that the whole device makes in a cycle.
    pub updates_per_cycle: f32,
    /// The 32-bit operations that a compute unit starts in a cycle.
    pub operations_per_cycle: f32,
    /// Its cycles in a second.
    pub clock_hz: f32,
    /// The bytes that main memory moves in a second, for each compute unit.
    pub bandwidth_per_unit: f32,
    /// The cycles that a load from main memory takes.
    pub latency_cycles: f32,
    /// The cycles from one instruction to the next that needs its result.
    pub dependent_cycles: f32,
    /// The cycles of a barrier, with the trip through local memory that it is for.
    pub barrier_cycles: f32,
    /// The time that even an empty launch takes.
    pub launch_seconds: f32,
    /// The most bytes that a thread moves with one access.
    pub access_bytes: usize,
    /// The least that main memory moves for an access.
    pub sector_bytes: usize,
    /// The size of a cache line.
    pub line_bytes: usize,
}

const WIDE_NUMBERS: &str = "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

impl DeviceSpec {
    /// NVIDIA's H100 SXM, a large GPU.
    pub const H100: Self = Self {
        family: Family::Nvidia,
        driver: Driver::Other,
        extensions: Cow::Borrowed(WIDE_NUMBERS),
        exact_division: true,
        compute_capability: 9,
        constant_bytes: 64 << 10,
        constant_tables: 9,
        argument_bytes: 4352,
        group_stack_bytes: usize::MAX,
        local_bytes: 48 << 10,
        max_group_threads: 1024,
        max_group_size: [1024, 1024, 64],
        compute_units: 132,
        lanes: 32,
        threads_per_unit: 2048,
        groups_per_unit: 32,
        registers_per_unit: 64 << 10,
        registers_per_thread: 255,
        local_bytes_per_unit: 228 << 10,
        cache_bytes_per_unit: 256 << 10,
        cache_bytes: 50 << 20,
        cache_speedup: 1.5,
        cached_instructions: 1400.0,
        updates_per_cycle: 0.5,
        operations_per_cycle: 128.0,
        clock_hz: 1.98e9,
        bandwidth_per_unit: 3.35e12 / 132.0,
        latency_cycles: 600.0,
        dependent_cycles: 4.0,
        barrier_cycles: 80.0,
        launch_seconds: 5e-6,
        access_bytes: 16,
        sector_bytes: 32,
        line_bytes: 128,
    };

    /// AMD's Radeon Vega 8, a small GPU that shares a laptop's memory. The figures are nominal, not measured.
    pub const VEGA_8: Self = Self {
        family: Family::Other,
        local_bytes: 32 << 10,
        max_group_threads: 256,
        max_group_size: [1024; 3],
        compute_units: 8,
        lanes: 64,
        threads_per_unit: 2560,
        groups_per_unit: 16,
        local_bytes_per_unit: 64 << 10,
        cache_bytes_per_unit: 16 << 10,
        cache_bytes: 1 << 20,
        operations_per_cycle: 64.0,
        clock_hz: 1.1e9,
        bandwidth_per_unit: 38.4e9 / 8.0,
        latency_cycles: 500.0,
        sector_bytes: 64,
        line_bytes: 64,
        ..Self::H100
    };

    /// A processor with 256-bit vectors behind an OpenCL driver. The figures are nominal, not measured.
    pub const CPU: Self = Self {
        family: Family::Cpu,
        group_stack_bytes: 2 << 20,
        local_bytes: 512 << 10,
        max_group_threads: 4096,
        max_group_size: [4096; 3],
        lanes: 8,
        threads_per_unit: 8,
        groups_per_unit: 1,
        registers_per_unit: 128,
        local_bytes_per_unit: 512 << 10,
        cache_bytes_per_unit: 32 << 10,
        cache_bytes: 16 << 20,
        operations_per_cycle: 16.0,
        clock_hz: 3e9,
        latency_cycles: 300.0,
        launch_seconds: 20e-6,
        access_bytes: 32,
        ..Self::VEGA_8
    };

    /// A GPU of middling size and no vendor, which can run every kernel.
    pub const GENERIC: Self = Self {
        family: Family::Generic,
        constant_tables: usize::MAX,
        argument_bytes: usize::MAX,
        local_bytes: usize::MAX,
        max_group_threads: 256,
        compute_units: 32,
        ..Self::H100
    };

    /// Whether it is a processor, whose driver runs groups as loops.
    pub fn is_cpu(&self) -> bool {
        self.family == Family::Cpu
    }

    /// Whether it offers an extension.
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.split_whitespace().any(|offered| offered == extension)
    }
}

impl Default for DeviceSpec {
    fn default() -> Self {
        Self::GENERIC
    }
}
