//! Untyped launches, on which the launchers of Rust kernels and of C kernels are built. Not for users.

mod argument;
mod build;
mod dispatch;
mod host;
pub mod inspect;
mod kernel;

pub use argument::{Argument, HostData, PRINT_WORDS, Scalar, ValueBytes};
pub(crate) use build::BuiltProgram;
pub use dispatch::Dispatch;
pub use host::{enqueue_on_host, run_on_host};
pub use kernel::{DeviceKernel, KernelInfo, KernelSource};

pub use crate::buffer::room_for;
use crate::cache::{Cache, Shelf};
pub use crate::device::with_host_memory;
pub use crate::image::{Addressing, Sampler};
pub use crate::memory::Region;
pub use crate::order::{Lines, Reporter, Stream};
pub use crate::program::Passed;
use crate::settings::SETTINGS;
pub use crate::settings::Verification;
use crate::{Device, Result};

/// Whether generated C is written to a folder, and so should have `#line` marks.
pub fn wants_line_marks() -> bool {
    SETTINGS.dump.is_some()
}

/// Whether kernels that run often may try other variants.
pub fn wants_tuning() -> bool {
    SETTINGS.tune
}

/// What `OXCL_VERIFY` asks for, if it is set.
#[inline]
pub fn wanted_verification() -> Result<Option<Verification>> {
    match &SETTINGS.verify {
        Ok(wanted) => Ok(*wanted),
        Err(error) => Err(error.clone()),
    }
}

/// What [`store_note`] left under `key` for this device and driver, in this process or an earlier one.
pub fn load_note(device: &Device, key: &str) -> Option<String> {
    String::from_utf8(Cache::of_user()?.load(Shelf::Notes, device.info(), &[key])?).ok()
}

/// Keeps a small text beside the cached binaries. Nothing happens where the cache is off or cannot be written.
pub fn store_note(device: &Device, key: &str, note: &str) {
    if let Some(cache) = Cache::of_user() {
        cache.store(Shelf::Notes, device.info(), &[key], || Some(note.as_bytes().to_vec()));
    }
}
