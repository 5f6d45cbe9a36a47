//! One kernel of a C program.

use std::fmt;
use std::sync::Arc;

use opencl3::error_codes::CL_INVALID_KERNEL_NAME;

use super::call::Callee;
use super::signature::Parameter;
use super::{Call, KernelArguments, not_built_for};
use crate::launch::{BuiltProgram, DeviceKernel};
use crate::{Device, Error, KernelInfo, Result};

/// A kernel of a [`Program`](crate::Program). Any thread may call it, and it keeps its program alive.
#[derive(Clone)]
pub struct Kernel {
    name: Arc<str>,
    instances: Arc<[Instance]>,
}

/// The kernel on one device.
pub(super) struct Instance {
    pub kernel: DeviceKernel,
    pub parameters: Option<Vec<Parameter>>,
}

impl Kernel {
    pub(super) fn new(programs: &[BuiltProgram], name: &str) -> Result<Self> {
        let instance = |program| match DeviceKernel::new(program, name, name, None) {
            Ok(kernel) => Some(Ok(Instance { parameters: Parameter::all(&kernel), kernel })),
            // An `#ifdef` can leave it out on some of the devices.
            Err(Error::Driver { code: CL_INVALID_KERNEL_NAME, .. }) => None,
            Err(error) => Some(Err(error)),
        };
        Ok(Self { name: name.into(), instances: programs.iter().filter_map(instance).collect::<Result<_>>()? })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its limits on one of its program's devices.
    pub fn info(&self, device: &Device) -> Result<&KernelInfo> {
        self.on(device).map(|instance| instance.kernel.info())
    }

    /// Binds a tuple of [arguments](crate::KernelArgument). The launch checks their number, and their types as far as
    /// the driver reports them.
    ///
    /// # Safety
    ///
    /// C is not checked. On the grid that it is given, the kernel must stay inside its arguments, write only those that
    /// are `&mut`, leave valid values in them, and have no undefined behaviour of its own.
    pub unsafe fn call<'a>(&'a self, arguments: impl KernelArguments + 'a) -> Call<'a> {
        Call::new(Callee::Built(self), arguments.pass_all())
    }

    pub(super) fn on(&self, device: &Device) -> Result<&Instance> {
        self.instances.iter().find(|instance| instance.kernel.device() == device).ok_or_else(|| not_built_for(device))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name).finish()
    }
}
