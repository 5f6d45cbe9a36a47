//! GPU kernels in plain, safe Rust, on any OpenCL device.
#![allow(unused_imports)]

extern crate self as oxcl;

pub mod algo;
mod builtins;
mod launch;
mod probe;
mod split;
mod twins;

pub use builtins::api::*;
pub use launch::api::*;
pub use oxcl_macro::{compute, device, device_fn, include_opencl, kernel};
pub use oxcl_runtime::api::*;
pub use oxcl_types::DeviceType;
pub use oxcl_types::vector::types::*;
pub use split::api::*;

/// What most programs need: `use oxcl::prelude::*;`.
pub mod prelude {
    pub use oxcl_macro::{compute, device, device_fn, kernel};
    pub use oxcl_runtime::prelude::*;
    pub use oxcl_types::DeviceType;
    pub use oxcl_types::vector::types::*;

    pub use crate::builtins::prelude::*;
    pub use crate::launch::prelude::*;
}

/// What the macros expand to. Not for users, and not stable.
#[doc(hidden)]
pub mod __private {
    pub use oxcl_runtime::private::*;

    pub use crate::algo::function::closure;
    pub use crate::builtins::private::*;
    pub use crate::launch::private::*;

    /// What probes are made of.
    pub mod probe {
        pub use crate::probe::*;
    }
}
