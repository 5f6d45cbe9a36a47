//! The user's own OpenCL C.

mod argument;
mod builder;
mod call;
mod kernel;
mod lazy;
mod signature;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use argument::{ByValue, GlobalSlice, GlobalSliceMut, KernelArgument, KernelArguments, LocalSlice, Passed};
pub use builder::ProgramBuilder;
use builder::Source;
pub use call::{Call, WorkSize};
pub use kernel::Kernel;
pub use lazy::LazyProgram;

use crate::cache::{envelope, identity};
use crate::launch::BuiltProgram;
use crate::{BuildLog, Device, Error, Result};

/// OpenCL C that has been built for one or more devices.
///
/// Its kernels share buffers, images, queues and events with Rust kernels.
#[derive(Clone)]
pub struct Program {
    /// One for each device, of which there is at least one.
    built: Arc<[BuiltProgram]>,
    source: Result<Source>,
    options: String,
    kernel_names: Vec<String>,
    /// The lines of defines in front of the source.
    added_lines: usize,
}

impl Program {
    /// Begins a program from its text.
    pub fn from_source(text: impl AsRef<str>) -> ProgramBuilder {
        Self::from_sources([text])
    }

    /// Begins a program from several texts, which are compiled as one, in this order.
    pub fn from_sources(texts: impl IntoIterator<Item = impl AsRef<str>>) -> ProgramBuilder {
        ProgramBuilder::new(Ok(Source::join(texts)))
    }

    /// Begins a program from a file, which can `#include` those beside it. An error shows when it is built.
    pub fn from_file(path: impl AsRef<Path>) -> ProgramBuilder {
        ProgramBuilder::new(Source::read(path.as_ref()))
    }

    /// Loads what [`binary`](Self::binary) gave. Bytes that are damaged, or from another device or driver, are an error.
    pub fn from_binary(device: &Device, binary: &[u8]) -> Result<Self> {
        Self::from_binaries([(device, binary)])
    }

    /// Loads a binary for each of several devices.
    pub fn from_binaries<'a>(binaries: impl IntoIterator<Item = (&'a Device, &'a [u8])>) -> Result<Self> {
        let (mut built, mut options) = (Vec::new(), String::new());
        for (device, binary) in binaries {
            device.driver("OpenCL C")?;
            let (key, payload) = envelope::open(binary).map_err(|reason| Error::invalid("binary", reason))?;
            let (key, ours) = (String::from_utf8_lossy(key), identity(device.info()));
            let (theirs, their_options) = key.split_once('\0').unwrap_or_default();
            if theirs != ours {
                return Err(Error::invalid("binary", format!("it was built for `{theirs}`, and this is `{ours}`")));
            }
            options = their_options.to_owned();
            // SAFETY: the checksum and the key show that these are the bytes that this device and driver gave.
            built.push(unsafe { BuiltProgram::from_binary(device, payload, &options)? });
        }
        Self::new(built, Err(Error::invalid("source", "a program that came from a binary has none")), options)
    }

    fn new(built: Vec<BuiltProgram>, source: Result<Source>, options: String) -> Result<Self> {
        if built.is_empty() {
            return Err(Error::invalid("list of devices", "it is empty"));
        }
        let mut kernel_names = Vec::new();
        for program in &built {
            let new: Vec<_> = program.kernel_names()?.into_iter().filter(|name| !kernel_names.contains(name)).collect();
            kernel_names.extend(new);
        }
        Ok(Self { built: built.into(), source, options, kernel_names, added_lines: 0 })
    }

    /// Begins another program from the same source, with no options or defines. This one and its kernels stay usable.
    pub fn rebuild(&self) -> ProgramBuilder {
        ProgramBuilder::new(self.source.clone())
    }

    /// The devices that it was built for.
    pub fn devices(&self) -> Vec<Device> {
        self.built.iter().map(|program| program.device.clone()).collect()
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Vec<String> {
        self.kernel_names.clone()
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if !self.kernel_names.iter().any(|known| known == name) {
            return Err(Error::NoKernel { name: name.to_owned(), available: self.kernel_names() });
        }
        Kernel::new(&self.built, name)
    }

    /// All its kernels, in the order of [`kernel_names`](Self::kernel_names).
    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        self.kernel_names.iter().map(|name| Kernel::new(&self.built, name)).collect()
    }

    /// What each device's compiler said, such as warnings.
    pub fn logs(&self) -> Result<Vec<BuildLog>> {
        self.built.iter().map(|program| Ok(builder::renumbered(program.log()?, self.added_lines))).collect()
    }

    /// The driver's binary for one of its devices, with a checksum, for [`from_binary`](Self::from_binary).
    pub fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        let program =
            self.built.iter().find(|program| program.device == *device).ok_or_else(|| not_built_for(device))?;
        let key = format!("{}\0{}", identity(device.info()), self.options);
        Ok(envelope::seal(key.as_bytes(), &program.binary()?))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("kernels", &self.kernel_names).field("devices", &self.devices()).finish()
    }
}

fn not_built_for(device: &Device) -> Error {
    if device.is_host() {
        return Error::NeedsDriver { what: "OpenCL C" };
    }
    Error::invalid("device", format!("this OpenCL C was not built for `{}`", device.name()))
}
