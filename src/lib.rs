//! GPU kernels in plain, safe Rust, on any OpenCL device.
//!
//! ```
//! use oxcl::prelude::*;
//!
//! #[kernel]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = global_id(0);
//!     y[i] += a * x[i];
//! }
//!
//! let x = vec![1.0; 1000];
//! let mut y = vec![2.0; 1000];
//! saxpy(2.0, &x, &mut y).run(&Device::best()?, x.len())?;
//! assert_eq!(y[999], 4.0);
//! # Ok::<(), oxcl::Error>(())
//! ```
//!
//! A kernel means what the same Rust means on the host, panics included. With no OpenCL driver it runs on the built-in
//! host device. The manual is in the package's `docs` folder.
//!
//! | To | Start at |
//! |---|---|
//! | write a kernel | [`kernel`], [`device`], [`compute!`] |
//! | run it | [`Device`], [`Launch`] |
//! | keep data on the device | [`Buffer`], [`Image`], [`Event`], [`Queue`] |
//! | cooperate within a group | [`Local`], [`barrier`], [`group_sum`] |
//! | reduce, scan, sort, multiply and transform | [`algo`] |
//! | draw random numbers | [`random`] |
//! | run OpenCL C | [`include_opencl!`], [`Program`] |
//! | use several devices | [`DeviceGroup`], [`Sharded`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `glam` | the vectors, matrices and quaternions of glam 0.30 to 0.34, in kernels and buffers |
//! | `glam-030` to `glam-034` | the same for one release, which saves building the others |
//! | `graphics` | buffers and images that are shared with Vulkan or OpenGL |
//! | `half` | `half::f16` and `half::bf16` |
//! | `libm`, `nalgebra`, `num-traits` | those crates' types and functions, in kernels |
//! | `num-complex` | `Complex` in kernels and buffers, and Fourier transforms |
//! | `image` | conversions between [`Image`] and the `image` crate's types |
//! | `mpi` | groups of devices across the ranks of an MPI job |
//! | `ndarray` | the views of ndarray 0.17 as parameters |

extern crate self as oxcl;

pub mod algo;
mod builtins;
mod launch;
#[cfg(any(test, doctest))]
mod manual;
mod probe;
pub mod random;
mod split;
mod twins;

pub use builtins::api::*;
pub use launch::api::*;
pub use oxcl_macro::{compute, device, device_fn, include_opencl, kernel};
pub use oxcl_runtime::api::*;
#[cfg(feature = "graphics")]
pub use oxcl_runtime::graphics;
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
}

/// What the macros expand to. Not for users, and not stable.
#[doc(hidden)]
pub mod __private {
    pub use oxcl_macro::resume;
    pub use oxcl_runtime::private::*;

    pub use crate::algo::function::closure;
    pub use crate::launch::private::*;

    /// What probes are made of.
    pub mod probe {
        pub use crate::probe::*;
    }
}
