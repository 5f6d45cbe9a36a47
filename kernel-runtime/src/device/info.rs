//! What a driver says about its platforms and devices.

use std::fmt;

use opencl3::device::{
    CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_INF_NAN,
    CL_FP_ROUND_TO_NEAREST,
};

use super::{Ids, Unusable};
use crate::driver::{Raw, named, tidy};
use crate::{Device, Result};

/// What kind of hardware a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// A processor behind an OpenCL driver, such as PoCL.
    Cpu,
    /// Any other OpenCL device.
    Accelerator,
    /// The built-in device, which needs no driver.
    Host,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "GPU",
            Self::Cpu => "CPU",
            Self::Accelerator => "accelerator",
            Self::Host => "host",
        })
    }
}

/// The driver, sizes and features of a [`Device`]. Sizes of memory are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: DeviceKind,
    /// Who made it.
    pub vendor: String,
    /// The vendor's number, which for a GPU is its PCI id.
    pub vendor_id: u32,
    /// The name of its [`Platform`].
    pub platform: String,
    /// The version of its driver.
    pub driver_version: String,
    /// The version of OpenCL that it supports, in the driver's words.
    pub version: String,
    /// Why oxcl cannot run kernels on it, if it cannot. [`Device::best`] passes over such a device.
    pub unusable: Option<Unusable>,
    /// Its OpenCL extensions.
    pub extensions: Vec<String>,
    /// How many cores or multiprocessors it has.
    pub compute_units: usize,
    /// Its highest clock frequency, or 0 if that is unknown.
    pub clock_mhz: u32,
    /// Its main memory. The host states no limit, which is `u64::MAX`.
    pub global_memory: u64,
    /// The largest buffer that the driver promises.
    pub max_allocation: u64,
    /// The memory that one group can share.
    pub local_memory: u64,
    /// The largest `__constant` buffer.
    pub constant_memory: u64,
    /// The most `__constant` tables and parameters that a kernel may have.
    pub max_constant_arguments: usize,
    /// The most that a kernel's C parameters may take together.
    pub max_argument_bytes: usize,
    /// Whether it uses the host's memory, so that transfers are plain copies.
    pub unified_memory: bool,
    /// The most work-items in a group. A kernel's own limit can be lower.
    pub max_group_size: usize,
    /// The most work-items along each axis of a group.
    pub max_work_item_sizes: [usize; 3],
    /// The largest width and height of an image, or `None` if it has no images.
    pub max_image_size: Option<[usize; 2]>,
    /// Whether it has `f64`.
    pub f64: bool,
    /// Whether it has arithmetic on 16-bit floats.
    pub f16: bool,
    /// Whether `f32` has infinities and NaN, and rounds to nearest.
    pub ieee_rounding: bool,
    /// Whether `f32` division and square root can be rounded correctly.
    pub exact_division: bool,
    /// Whether subnormal `f32` values are kept, rather than flushed to zero.
    pub denormals: bool,
    /// The major compute capability under NVIDIA's driver, and else 0.
    #[doc(hidden)]
    pub compute_capability: u32,
}

impl DeviceInfo {
    /// Whether it has this extension, such as `cl_khr_fp16`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|extension| extension == name)
    }

    /// Whether `+ - * / % sqrt mul_add` on floats give the same bits as Rust.
    pub fn rounds_like_rust(&self) -> bool {
        self.ieee_rounding && self.exact_division && self.denormals
    }

    /// Whether this is NVIDIA's own driver, and not just its hardware.
    #[doc(hidden)]
    pub fn is_nvidia(&self) -> bool {
        self.has_extension("cl_nv_compiler_options")
    }

    /// The major version of its driver, if that is PoCL.
    #[doc(hidden)]
    pub fn pocl_version(&self) -> Option<u32> {
        let major = self.driver_version.split('.').next().filter(|_| self.platform == "Portable Computing Language");
        major?.parse().ok()
    }

    /// The room for the private data of a whole group, which a CPU's driver keeps on one stack.
    #[doc(hidden)]
    pub fn group_stack_bytes(&self) -> Option<usize> {
        (self.kind == DeviceKind::Cpu).then(|| super::stack::room(self))
    }

    /// Whether this is a PoCL that can abort when launches of one kernel overlap.
    pub(crate) fn miscounts_launches(&self) -> bool {
        matches!(self.pocl_version(), Some(..6))
    }

    /// Whether this is Oclgrind with its check for uninitialised memory, which loses track of fills and freed buffers.
    pub(crate) fn tracks_initialisation(&self) -> bool {
        self.name.starts_with("Oclgrind") && std::env::var_os("OCLGRIND_UNINITIALIZED").is_some()
    }

    pub(super) fn host() -> Self {
        Self {
            name: "host".to_owned(),
            kind: DeviceKind::Host,
            vendor: "oxcl".to_owned(),
            vendor_id: 0,
            platform: "built in".to_owned(),
            driver_version: env!("CARGO_PKG_VERSION").to_owned(),
            version: "no OpenCL".to_owned(),
            unusable: None,
            extensions: Vec::new(),
            compute_units: std::thread::available_parallelism().map_or(1, usize::from),
            clock_mhz: 0,
            global_memory: u64::MAX,
            max_allocation: isize::MAX as u64,
            // Limits for groups are a GPU's, so that what passes here is likely to run on one.
            local_memory: 48 << 10,
            constant_memory: 64 << 10,
            max_constant_arguments: usize::MAX,
            max_argument_bytes: usize::MAX,
            unified_memory: true,
            max_group_size: 1024,
            max_work_item_sizes: [1024; 3],
            max_image_size: Some([i32::MAX as usize; 2]),
            f64: true,
            f16: false,
            ieee_rounding: true,
            exact_division: true,
            denormals: true,
            compute_capability: 0,
        }
    }

    pub(crate) fn query(ids: Ids) -> Result<Self> {
        let platform = named("clGetPlatformInfo", opencl3::platform::Platform::new(ids.platform).name())?;
        named("clGetDeviceInfo", Self::ask(opencl3::device::Device::new(ids.device), tidy(&platform)))
    }

    fn ask(device: opencl3::device::Device, platform: String) -> opencl3::Result<Self> {
        let extensions = words(&device.extensions()?);
        let has = |name: &str| extensions.iter().any(|extension| extension == name);
        let (floats, sizes) = (device.single_fp_config()?, device.max_work_item_sizes()?);
        let images = device.image_support()?;
        Ok(Self {
            name: tidy(&device.name()?),
            kind: match device.dev_type()? {
                bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
                bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
                _ => DeviceKind::Accelerator,
            },
            vendor: tidy(&device.vendor()?),
            vendor_id: device.vendor_id()?,
            platform,
            driver_version: tidy(&device.driver_version()?),
            version: tidy(&device.version()?),
            unusable: Unusable::of(&device, has("cles_khr_int64"))?,
            compute_units: device.max_compute_units()? as usize,
            clock_mhz: device.max_clock_frequency()?,
            global_memory: device.global_mem_size()?,
            max_allocation: device.max_mem_alloc_size()?,
            local_memory: device.local_mem_size()?,
            constant_memory: device.max_constant_buffer_size()?,
            max_constant_arguments: device.max_constant_args()? as usize,
            max_argument_bytes: device.max_parameter_size()?,
            // OpenCL 2.0 lets a driver drop this query.
            unified_memory: device.host_unified_memory().unwrap_or(false),
            max_group_size: device.max_work_group_size()?,
            max_work_item_sizes: std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)),
            max_image_size: if images {
                Some([device.image2d_max_width()?, device.image2d_max_height()?])
            } else {
                None
            },
            f64: has("cl_khr_fp64"),
            f16: has("cl_khr_fp16"),
            ieee_rounding: floats & CL_FP_INF_NAN != 0 && floats & CL_FP_ROUND_TO_NEAREST != 0,
            exact_division: floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            denormals: floats & CL_FP_DENORM != 0,
            // Other drivers answer the query too, but take no inline PTX.
            compute_capability: match has("cl_nv_compiler_options") {
                true => device.compute_capability_major_nv().unwrap_or(0),
                false => 0,
            },
            extensions,
        })
    }
}

/// One installed OpenCL driver.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform {
    /// Its name.
    pub name: String,
    /// Who made it.
    pub vendor: String,
    /// The version of OpenCL that it supports, in the driver's words.
    pub version: String,
    /// The extensions that all its devices have.
    pub extensions: Vec<String>,
    /// Its devices, of which there may be none.
    pub devices: Vec<Device>,
}

impl Platform {
    /// Its devices of one kind.
    pub fn devices_of_kind(&self, kind: DeviceKind) -> Vec<Device> {
        self.devices.iter().filter(|device| device.kind() == kind).cloned().collect()
    }

    pub(super) fn query(platform: opencl3::platform::Platform) -> Result<Self> {
        let text = |answer: opencl3::Result<String>| named("clGetPlatformInfo", answer).map(|text| tidy(&text));
        let device = |device: Raw| {
            let ids = Ids { platform: platform.id(), device };
            Ok(Device::new(DeviceInfo::query(ids)?, Some(ids)))
        };
        let devices = named("clGetDeviceIDs", platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL))?;
        Ok(Self {
            name: text(platform.name())?,
            vendor: text(platform.vendor())?,
            version: text(platform.version())?,
            extensions: words(&text(platform.extensions())?),
            devices: devices.into_iter().map(device).collect::<Result<_>>()?,
        })
    }
}

fn words(text: &str) -> Vec<String> {
    tidy(text).split_whitespace().map(str::to_owned).collect()
}
