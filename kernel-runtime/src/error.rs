//! Everything that can go wrong.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// A result whose error is oxcl's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Unless the driver itself failed, the device stays usable.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked.
    #[error("{0}")]
    Panic(Box<KernelPanic>),

    /// The compiler refused a kernel, or verification found that it does not do what rustc's build does.
    #[error("kernel `{kernel}` cannot be compiled: {reason}")]
    Refused {
        /// The kernel's name.
        kernel: String,
        /// What the compiler said, with its position.
        reason: String,
    },

    /// A launch of a `#[kernel(race_free)]` was not proved free of races, and did not run.
    #[error("kernel `{kernel}` is not proved free of races: {reason}")]
    #[non_exhaustive]
    Race {
        /// The kernel's name.
        kernel: String,
        /// The two accesses, with their positions, and what to do.
        reason: String,
    },

    /// The device lacks something, such as `f64` or an image format.
    #[error("`{device}` does not support {feature}")]
    Unsupported {
        /// The device's name.
        device: String,
        /// What it lacks.
        feature: String,
    },

    /// Something has the wrong number of elements.
    #[error("{what} has {found} elements, but {expected} are needed")]
    Length {
        /// What was measured.
        what: String,
        /// The right length.
        expected: usize,
        /// Its length.
        found: usize,
    },

    /// A buffer cannot be viewed as chunks of this size.
    #[error("{len} elements cannot be split into chunks of {chunk}")]
    Chunks {
        /// The buffer's length.
        len: usize,
        /// The length of one chunk.
        chunk: usize,
    },

    /// The grid or the group size does not suit the kernel or the device.
    #[error("kernel `{kernel}` cannot run on this grid: {reason}")]
    Grid {
        /// The kernel's name.
        kernel: String,
        /// What is wrong.
        reason: String,
    },

    /// The arguments do not suit the kernel.
    #[error("wrong arguments for kernel `{kernel}`: {reason}")]
    Argument {
        /// The kernel's name.
        kernel: String,
        /// What is wrong.
        reason: String,
    },

    /// A buffer or image was used on another device than its own.
    #[error("a buffer of `{owner}` was used on another device, `{user}`; upload the data to that device")]
    ForeignBuffer {
        /// The device that holds it.
        owner: String,
        /// The device that was to use it.
        user: String,
    },

    /// A launch cannot be split between devices.
    #[error("kernel `{kernel}` cannot be split between devices: {reason}")]
    Split {
        /// The kernel's name.
        kernel: String,
        /// Why not.
        reason: String,
    },

    /// One device of a group failed.
    #[error("on device {index} (`{device}`): {error}")]
    Part {
        /// Its place in the group.
        index: usize,
        /// Its name.
        device: String,
        /// How it failed.
        error: Box<Error>,
    },

    /// One rank of an MPI job failed.
    #[error("on rank {rank}: {error}")]
    Rank {
        /// Which rank.
        rank: usize,
        /// How it failed.
        error: Box<Error>,
    },

    /// An error of another process, of which only the text is known.
    #[error("{0}")]
    Remote(String),

    /// No device is the one that was asked for.
    #[error("no device matches {wanted}; {}", Choices(available))]
    NoDevice {
        /// What was asked for.
        wanted: String,
        /// The OpenCL devices that there are, in the order of their indices.
        available: Vec<String>,
    },

    /// The host device was asked for something that only OpenCL has.
    #[error("{what} needs an OpenCL driver, and this is the host device")]
    NeedsDriver {
        /// What was asked for.
        what: &'static str,
    },

    /// An allocation is too large.
    #[error("`{device}` is out of memory: cannot allocate {bytes} bytes ({reason})")]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// The size that was asked for.
        bytes: u128,
        /// Which limit it met.
        reason: String,
    },

    /// Zeroed memory might not be a valid value of this type.
    #[error("zeroed memory may not be a valid `{type_name}`; use `filled` or `upload`")]
    NotZeroable {
        /// The element type.
        type_name: &'static str,
    },

    /// The driver could not build a program.
    #[error("the OpenCL C did not build{}", logs.iter().map(|log| format!("\n{log}")).collect::<String>())]
    Build {
        /// What the compiler said on each device where it failed.
        logs: Vec<BuildLog>,
    },

    /// A program has no kernel of this name.
    #[error("the program has no kernel {name:?}; it has {available:?}")]
    NoKernel {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        available: Vec<String>,
    },

    /// A source, option, binary, size or handle cannot be given to a driver.
    #[error("invalid {what}: {reason}")]
    Invalid {
        /// What it is.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },

    /// A kernel ran, but what it printed could not be written.
    #[error("a kernel's output was lost: {reason}")]
    Print {
        /// What `print!` said.
        reason: String,
    },

    /// A file could not be read.
    #[error("cannot read {}: {error}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// Why not.
        error: Arc<std::io::Error>,
    },

    /// A call into Vulkan or OpenGL failed.
    #[error("{call} failed: {reason}")]
    Graphics {
        /// The C function.
        call: &'static str,
        /// What it reported.
        reason: String,
    },

    /// A call into the OpenCL driver failed.
    #[error("{call} failed with {} ({code})", opencl3::error_codes::error_text(*code))]
    Driver {
        /// The C function.
        call: &'static str,
        /// Its error code.
        code: i32,
    },
}

impl Error {
    /// [`Error::Race`], which other crates cannot write out.
    #[doc(hidden)]
    pub fn race(kernel: &str, reason: String) -> Self {
        Self::Race { kernel: kernel.to_owned(), reason }
    }

    /// The kernel's panic, if that is what this is, also where one device or rank of a group reported it.
    pub fn as_panic(&self) -> Option<&KernelPanic> {
        match self {
            Self::Panic(panic) => Some(panic),
            Self::Part { error, .. } | Self::Rank { error, .. } => error.as_panic(),
            _ => None,
        }
    }

    pub(crate) fn invalid(what: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid { what, reason: reason.into() }
    }
}

/// Checks that `what` has the `expected` number of elements.
pub(crate) fn check_length(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Length { what: what.to_owned(), expected, found }) }
}

/// Where and why a kernel panicked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The kernel's name.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The global id of a work-item that panicked. Others may have panicked too.
    pub work_item: [usize; 3],
    /// Rust's own message.
    pub message: String,
}

impl KernelPanic {
    #[doc(hidden)]
    pub fn new(
        kernel: impl Into<String>,
        file: impl Into<String>,
        line: u32,
        column: u32,
        work_item: [usize; 3],
        message: impl Into<String>,
    ) -> Self {
        Self { kernel: kernel.into(), file: file.into(), line, column, work_item, message: message.into() }
    }
}

impl fmt::Display for KernelPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, file, line, column, work_item, message } = self;
        write!(f, "kernel `{kernel}` panicked at {file}:{line}:{column} in work-item {work_item:?}: {message}")
    }
}

impl From<KernelPanic> for Error {
    fn from(panic: KernelPanic) -> Self {
        Self::Panic(Box::new(panic))
    }
}

/// What one device's compiler said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildLog {
    /// The device's name.
    pub device: String,
    /// Its errors and warnings.
    pub text: String,
}

impl fmt::Display for BuildLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on `{}`:\n{}", self.device, self.text)
    }
}

struct Choices<'a>(&'a [String]);

impl fmt::Display for Choices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the devices are")?;
        for (index, device) in self.0.iter().enumerate() {
            write!(f, " {index}: {device},")?;
        }
        f.write_str(if self.0.is_empty() { " only `host`." } else { " and `host`." })?;
        f.write_str(" A GPU needs its vendor's driver and an OpenCL loader (on Debian, ocl-icd-libopencl1)")
    }
}
