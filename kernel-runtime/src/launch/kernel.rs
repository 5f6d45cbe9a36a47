//! A built kernel, and the setting of its arguments.

use std::ffi::c_void;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{fs, ptr};

use cl3::kernel::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_NUM_ARGS,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
};

use super::build::own_options;
use super::{BuiltProgram, Reporter, Scalar};
use crate::cache::{Cache, Shelf};
use crate::driver::{KernelHandle, Raw, call, named};
use crate::memory::Allocation;
use crate::order::Turns;
use crate::profile::Tally;
use crate::settings::SETTINGS;
use crate::{Device, Error, Result, lock};

/// A kernel's own limits on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The most work-items in one of its groups.
    pub max_group_size: usize,
    /// Group sizes that are multiples of this run best.
    pub preferred_multiple: usize,
    /// The group size that its source demands, if any.
    pub required_group_size: Option<[usize; 3]>,
    /// The bytes of local memory that it declares.
    pub local_memory: u64,
    /// The bytes of private memory that each work-item needs.
    pub private_memory: u64,
    /// How many parameters it has.
    pub parameter_count: usize,
}

/// Generated OpenCL C with one kernel, and no `#include`.
#[derive(Clone, Copy, Debug)]
pub struct KernelSource<'a> {
    /// The user's name for it.
    pub name: &'a str,
    /// The C.
    pub text: &'a str,
    /// The kernel's name in the C.
    pub entry: &'a str,
    /// The build options.
    pub options: &'a str,
}

/// A kernel that has been built for one device. Any thread may launch it.
#[derive(Clone)]
pub struct DeviceKernel(pub(super) Arc<Inner>);

pub(super) struct Inner {
    handle: KernelHandle,
    /// What each parameter was last given. Its lock covers the handle from the first argument to the launch.
    bound: Mutex<Vec<Bound>>,
    pub name: String,
    pub info: KernelInfo,
    pub reporter: Option<Arc<dyn Reporter>>,
    pub tally: Option<Tally>,
    pub turns: Option<Mutex<Turns>>,
    pub device: Device,
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Unknown,
    Scalar(Scalar),
    Memory(u64),
}

impl DeviceKernel {
    /// Builds a kernel, or loads it from the disk cache. One that can panic or print needs a `reporter`.
    pub fn build(device: &Device, source: KernelSource<'_>, reporter: Option<Arc<dyn Reporter>>) -> Result<Self> {
        dump(source);
        let KernelSource { name, text, entry, options } = source;
        let own_options = own_options(device, options);
        let (cache, key) = (Cache::of_user(), [text, &own_options]);
        if let Some(binary) = cache.as_ref().and_then(|cache| cache.load(Shelf::Binaries, device.info(), &key)) {
            // SAFETY: the cache has checked that these are the bytes that this device and driver gave.
            let program = unsafe { BuiltProgram::from_binary(device, &binary, options) };
            match program.and_then(|program| Self::new(&program, entry, name, reporter.clone())) {
                Ok(kernel) => {
                    log::debug!("loaded `{name}` from the cache");
                    return Ok(kernel);
                }
                Err(error) => log::warn!("building `{name}` again, since its cached binary was refused: {error}"),
            }
        }
        log::debug!("building `{name}`");
        let program = BuiltProgram::from_source(device, text, options)?;
        if let Some(cache) = cache {
            cache.store(Shelf::Binaries, device.info(), &key, || program.binary().ok());
        }
        Self::new(&program, entry, name, reporter)
    }

    pub(crate) fn new(
        program: &BuiltProgram,
        entry: &str,
        name: &str,
        reporter: Option<Arc<dyn Reporter>>,
    ) -> Result<Self> {
        let (handle, device) = (program.kernel(entry)?, program.device.clone());
        let id = device.driver("OpenCL C")?.ids.device;
        let ask =
            |what| named("clGetKernelWorkGroupInfo", cl3::kernel::get_kernel_work_group_info(handle.raw(), id, what));
        let required: Option<[usize; 3]> = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?.to_vec_size().try_into().ok();
        let count = named("clGetKernelInfo", cl3::kernel::get_kernel_info(handle.raw(), CL_KERNEL_NUM_ARGS))?.to_uint();
        let info = KernelInfo {
            max_group_size: ask(CL_KERNEL_WORK_GROUP_SIZE)?.to_size(),
            preferred_multiple: ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?.to_size(),
            required_group_size: required.filter(|size| !size.contains(&0)),
            local_memory: ask(CL_KERNEL_LOCAL_MEM_SIZE)?.to_ulong(),
            private_memory: ask(CL_KERNEL_PRIVATE_MEM_SIZE)?.to_ulong(),
            parameter_count: count as usize,
        };
        let (bound, tally) = (vec![Bound::Unknown; count as usize].into(), device.recorded_profile().tally(name));
        let turns = device.info().miscounts_launches().then(Mutex::default);
        Ok(Self(Arc::new(Inner { handle, bound, name: name.to_owned(), info, reporter, tally, turns, device })))
    }

    /// Its limits.
    pub fn info(&self) -> &KernelInfo {
        &self.0.info
    }

    /// The device that it was built for.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    /// The `cl_kernel`, for queries.
    pub(crate) fn raw(&self) -> Raw {
        self.0.handle.raw()
    }

    pub(crate) fn wrong_arguments(&self, reason: impl Into<String>) -> Error {
        Error::Argument { kernel: self.0.name.clone(), reason: reason.into() }
    }

    pub(super) fn binder(&self) -> Binder<'_> {
        Binder { kernel: self, bound: lock(&self.0.bound), next: 0 }
    }
}

/// Sets a kernel's arguments in order, and skips those that it has already.
pub(super) struct Binder<'a> {
    kernel: &'a DeviceKernel,
    bound: MutexGuard<'a, Vec<Bound>>,
    next: usize,
}

impl Binder<'_> {
    #[inline]
    pub fn scalar(&mut self, scalar: &Scalar) -> Result<()> {
        // SAFETY: the bytes are readable.
        unsafe { self.set(Bound::Scalar(*scalar), scalar.bytes().len(), scalar.bytes().as_ptr().cast()) }
    }

    #[inline]
    pub fn memory(&mut self, allocation: &Allocation) -> Result<()> {
        let raw = allocation.handle.raw();
        // SAFETY: the handle is readable.
        unsafe { self.set(Bound::Memory(allocation.id), size_of::<Raw>(), (&raw const raw).cast()) }
    }

    /// # Safety
    ///
    /// `value` is null, or readable for `size` bytes.
    pub unsafe fn bytes(&mut self, size: usize, value: *const u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.set(Bound::Unknown, size, value.cast()) }
    }

    pub fn local(&mut self, bytes: usize) -> Result<()> {
        // SAFETY: there is no value.
        unsafe { self.bytes(bytes, ptr::null()) }
    }

    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes).
    #[inline]
    unsafe fn set(&mut self, new: Bound, size: usize, value: *const c_void) -> Result<()> {
        let index = self.next;
        self.next += 1;
        // One too many is reported by `finish`.
        let Some(old) = self.bound.get_mut(index).filter(|old| **old != new || new == Bound::Unknown) else {
            return Ok(());
        };
        *old = Bound::Unknown;
        // SAFETY: the caller's promise, and the lock keeps other threads off the kernel.
        unsafe { call!(clSetKernelArg(self.kernel.raw(), index as u32, size, value)) }
            .map_err(|error| self.kernel.wrong_arguments(format!("for argument {}, {error}", index + 1)))?;
        *old = new;
        Ok(())
    }

    /// Checks that every parameter has been given, and so that none refers to an earlier launch's memory.
    pub fn finish(&self) -> Result<()> {
        let (expected, found) = (self.bound.len(), self.next);
        if expected == found {
            Ok(())
        } else {
            Err(self.kernel.wrong_arguments(format!("it takes {expected}, not {found}")))
        }
    }
}

/// Writes the C into the folder that `OXCL_DUMP` names.
fn dump(source: KernelSource<'_>) {
    let Some(folder) = &SETTINGS.dump else { return };
    let name: String =
        source.entry.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let path = folder.join(format!("{name}-{:08x}.cl", crc32fast::hash(source.text.as_bytes())));
    match fs::create_dir_all(folder).and_then(|()| fs::write(&path, source.text)) {
        Ok(()) => log::info!("wrote {}, which is built with `{}`", path.display(), source.options),
        // Whoever set the variable is watching, and may have no logger.
        Err(error) => _ = writeln!(io::stderr(), "oxcl: cannot write {} for OXCL_DUMP: {error}", path.display()),
    }
}
