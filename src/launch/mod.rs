//! From the call of a kernel to the runtime.
//!
//! A macro makes a [`Definition`](definition::Definition) of a kernel and binds it to untyped
//! [`Argument`](argument::Argument)s, which gives a [`Launch`](bound::Launch). Running that lowers the kernel once and
//! checks the grid, which gives a [`Job`](job::Job). Its [`Target`](target::Target) then runs the job: the `host`
//! module calls the Rust function, and the `opencl` module dispatches the variant that `plan` chooses.

pub(crate) mod argument;
mod bound;
pub(crate) mod bundle;
pub(crate) mod capture;
pub(crate) mod data;
mod definition;
mod grid;
mod host;
pub(crate) mod job;
pub(crate) mod lowered;
mod memo;
pub(crate) mod opencl;
pub(crate) mod parameter;
mod pixel;
mod plan;
pub(crate) mod race;
mod single;
pub(crate) mod target;
mod variant;
pub(crate) mod verify;
mod view;
mod wrapper;

pub(crate) mod api {
    pub use super::bound::Launch;
    pub use super::bundle::Lent;
    pub use super::data::{Input, Output};
    pub use super::grid::Grid;
    pub use super::plan::api::*;
    pub use super::target::{OneDevice, Target};
    #[cfg(feature = "ndarray")]
    pub use super::view::ndarray::{lend_view, lend_view_mut};
}

pub(crate) mod private {
    pub use super::bound::refused;
    pub use super::definition::{Cache, Declaration, Definition};
    pub use super::plan::tuning;
    pub use super::verify::interpret;

    /// For `compute!`.
    pub mod capture {
        pub use crate::launch::capture::*;
        pub use crate::launch::wrapper::{
            AnyLayer as _, Doubt as __Doubt, Inherited as __Inherited, Layer as __Layer, NotIndexed as _,
        };
    }

    /// For `#[kernel]`.
    pub mod parameter {
        pub use crate::launch::bundle::{Bundle, Described, Fields, Lends, Loan, Part, any, kind};
        pub use crate::launch::host::Frame;
        pub use crate::launch::parameter::*;
        pub use crate::launch::single::{Single, SingleBy};
    }
}
