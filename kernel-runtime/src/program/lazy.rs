//! The program behind `include_opencl!`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::call::Callee;
use super::{Call, Passed};
use crate::{Device, Error, Kernel, Program, Result, lock};

/// A device's kernels, once they have been built.
type Slot = Arc<Mutex<Option<HashMap<String, Kernel>>>>;

/// C that is built when a device first needs it.
pub struct LazyProgram {
    text: &'static str,
    options: &'static str,
    /// By the devices' ids. Each has its own lock, so that a build holds up no other device.
    slots: Mutex<Vec<Slot>>,
}

impl LazyProgram {
    /// A program that has been built for no device.
    pub const fn new(text: &'static str, options: &'static str) -> Self {
        Self { text, options, slots: Mutex::new(Vec::new()) }
    }

    /// Binds the arguments of one of its kernels.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::call`].
    pub unsafe fn call<'a, const N: usize>(&'a self, name: &'static str, arguments: [Passed<'a>; N]) -> Call<'a> {
        Call::new(Callee::Lazy(self, name), arguments.into_iter().collect())
    }

    pub(super) fn kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        let slot = {
            let mut slots = lock(&self.slots);
            let len = slots.len().max(device.id() + 1);
            slots.resize_with(len, Slot::default);
            slots[device.id()].clone()
        };
        let mut slot = lock(&slot);
        let kernels = match &mut *slot {
            Some(kernels) => kernels,
            empty => {
                let kernels = Program::from_source(self.text).option(self.options).build(device)?.kernels()?;
                empty.insert(kernels.into_iter().map(|kernel| (kernel.name().to_owned(), kernel)).collect())
            }
        };
        let missing = || Error::NoKernel { name: name.to_owned(), available: kernels.keys().cloned().collect() };
        kernels.get(name).cloned().ok_or_else(missing)
    }
}
