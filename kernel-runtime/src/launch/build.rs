//! Has the driver build a program for one device.

use std::ffi::CString;
use std::hint::black_box;
use std::ptr;
use std::time::Instant;

use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES, CL_PROGRAM_KERNEL_NAMES};
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS};

use crate::device::{Session, with_host_memory};
use crate::driver::{Handle, KernelHandle, ProgramHandle, Raw, call, create, named, tidy};
use crate::{BuildLog, Device, Error, Result};

const NEEDS_DRIVER: &str = "OpenCL C";

/// What a driver's compiler is taken to need. PoCL's first build takes about 140 MB, and aborts or deadlocks without it.
const COMPILER_BYTES: usize = 256 << 20;

/// A program that has been built for one device.
pub(crate) struct BuiltProgram {
    handle: ProgramHandle,
    pub device: Device,
}

impl BuiltProgram {
    pub fn from_source(device: &Device, text: &str, options: &str) -> Result<Self> {
        let (session, text) = (device.driver(NEEDS_DRIVER)?, c_string("OpenCL C", text)?);
        let mut strings = [text.as_ptr()];
        // SAFETY: there is one string, and with no lengths it ends at its NUL.
        let raw =
            unsafe { create!(clCreateProgramWithSource(session.context.raw(), 1, strings.as_mut_ptr(), ptr::null()))? };
        // SAFETY: the program is new.
        unsafe { Self::build(device, session, raw, options) }
    }

    /// # Safety
    ///
    /// `binary` is, to the byte, what [`binary`](Self::binary) gave with this device and driver. Anything else can crash.
    pub unsafe fn from_binary(device: &Device, binary: &[u8], options: &str) -> Result<Self> {
        let session = device.driver(NEEDS_DRIVER)?;
        let (context, id, len, mut binaries) =
            (session.context.raw(), session.ids.device, binary.len(), [binary.as_ptr()]);
        // SAFETY: each list has one entry, the caller vouches for the bytes, and the program is new.
        unsafe {
            let raw =
                create!(clCreateProgramWithBinary(context, 1, &id, &len, binaries.as_mut_ptr(), ptr::null_mut()))?;
            Self::build(device, session, raw, options)
        }
    }

    /// # Safety
    ///
    /// `raw` is a program of this session, and the caller hands over its reference.
    unsafe fn build(device: &Device, session: &Session, raw: Raw, options: &str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let program = Self { handle: unsafe { Handle::own(raw) }, device: device.clone() };
        let (c_options, start) = (c_string("build option", &own_options(device, options))?, Instant::now());
        with_host_memory(COMPILER_BYTES as u128, || {
            black_box(&mut Vec::<u8>::new()).try_reserve_exact(COMPILER_BYTES)
        })?;
        // SAFETY: the list has one device, and with no callback the call waits.
        let built =
            unsafe { call!(clBuildProgram(raw, 1, &session.ids.device, c_options.as_ptr(), None, ptr::null_mut())) };
        log::debug!("{device} took {:.1?} to build a program", start.elapsed());
        device.drain_at_exit();
        match built {
            Ok(()) => Ok(program),
            Err(error @ Error::Driver { code: CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BUILD_OPTIONS, .. }) => {
                let mut log = program.log()?;
                log.text = tidy(&format!("{}\n{error}, with the options `{options}`", log.text));
                Err(Error::Build { logs: vec![log] })
            }
            Err(error) => Err(error),
        }
    }

    pub fn log(&self) -> Result<BuildLog> {
        let id = self.device.driver(NEEDS_DRIVER)?.ids.device;
        let bytes = cl3::program::get_program_build_data(self.handle.raw(), id, CL_PROGRAM_BUILD_LOG);
        let text = tidy(&String::from_utf8_lossy(&named("clGetProgramBuildInfo", bytes)?));
        Ok(BuildLog { device: self.device.name().to_owned(), text })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        let ask = |what| named("clGetProgramInfo", cl3::program::get_program_info(self.handle.raw(), what));
        // An application's own context can hold further devices.
        let id = self.device.driver(NEEDS_DRIVER)?.ids.device as isize;
        let all =
            ask(CL_PROGRAM_DEVICES)?.to_vec_intptr().into_iter().zip(ask(CL_PROGRAM_BINARIES)?.to_vec_vec_uchar());
        let mut ours = all.filter(|(device, binary)| *device == id && !binary.is_empty());
        ours.next().map(|(_, binary)| binary).ok_or_else(|| self.device.unsupported("program binaries"))
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let bytes =
            named("clGetProgramInfo", cl3::program::get_program_data(self.handle.raw(), CL_PROGRAM_KERNEL_NAMES))?;
        Ok(String::from_utf8_lossy(&bytes).split(';').map(tidy).filter(|name| !name.is_empty()).collect())
    }

    pub(super) fn kernel(&self, name: &str) -> Result<KernelHandle> {
        let name = c_string("kernel name", name)?;
        // SAFETY: the program is built, the name is a C string, and the new reference is ours.
        unsafe { create!(clCreateKernel(self.handle.raw(), name.as_ptr())).map(|raw| Handle::own(raw)) }
    }
}

/// The options that the driver gets. See `order::turns` for why they can differ between devices.
pub(super) fn own_options(device: &Device, options: &str) -> String {
    if device.info().miscounts_launches() {
        format!("{options} -DOXCL_DEVICE_ID={}", device.id())
    } else {
        options.to_owned()
    }
}

fn c_string(what: &'static str, text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::invalid(what, format!("it has a NUL at byte {}", error.nul_position())))
}
