//! Devices, buffers, programs and launches. Use them through the `oxcl` crate.
//!
//! From the bottom up: `driver` wraps the C calls; `device` finds and opens devices; `memory` owns bytes and moves
//! them; `order` keeps commands in call order and carries deferred panics; `buffer`, `image` and `queue` give those
//! types; [`launch`] runs a built kernel; `program` is for the user's own OpenCL C; `graphics` shares memory with Vulkan
//! and OpenGL.

mod buffer;
mod cache;
mod device;
mod driver;
mod error;
#[cfg(feature = "graphics")]
pub mod graphics;
mod image;
mod interop;
pub mod launch;
mod memory;
mod order;
mod profile;
mod program;
mod queue;
mod settings;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use api::*;

/// What `oxcl` exports at its root.
pub mod api {
    pub use crate::buffer::{AsBufferSlice, AsBufferSliceMut, Buffer, BufferSlice, BufferSliceMut};
    pub use crate::device::{Device, DeviceInfo, DeviceKind, Platform, Unusable};
    pub use crate::error::{BuildLog, Error, KernelPanic, Result};
    pub use crate::image::{Image, Pixel};
    pub use crate::interop::RawHandles;
    pub use crate::launch::KernelInfo;
    pub use crate::order::Event;
    pub use crate::profile::KernelProfile;
    pub use crate::program::{
        ByValue, Call, GlobalSlice, GlobalSliceMut, Kernel, KernelArgument, KernelArguments, LocalSlice, Program,
        ProgramBuilder, WorkSize,
    };
    pub use crate::queue::{Download, Queue};
}

/// What `oxcl::prelude` holds.
pub mod prelude {
    pub use crate::{Buffer, Device, DeviceKind, Image};
}

/// What the expansion of `include_opencl!` names.
pub mod private {
    pub use crate::program::LazyProgram;
}

/// Locks a mutex even if a thread panicked with it: nothing here leaves its data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
