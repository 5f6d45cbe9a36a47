//! Devices, buffers, programs and launches. Use them through the `oxcl` crate.

/// What `oxcl` exports at its root.
pub mod api {}

/// What `oxcl::prelude` holds.
pub mod prelude {}

/// What the expansion of `include_opencl!` names.
pub mod private {}
