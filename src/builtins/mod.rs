//! What kernels call, as the host device runs it. The compiler has a twin of each for every other device.

mod atomic;
mod grid;
mod group;
pub(crate) mod image;
mod local;
pub(crate) mod mma;
mod sampler;
mod subgroup;
pub(crate) mod work_item;

pub(crate) mod api {
    pub use super::group::GroupValue;
    pub use super::image::Channel;
    pub use super::mma::{mma_bf16, mma_f16, mma_f64};
    pub use super::prelude::*;
}

pub(crate) mod prelude {
    pub use super::atomic::{AtomicF32, AtomicF64};
    pub use super::grid::{global_id, global_size, group_count, group_id, group_size, local_id};
    pub use super::group::{
        barrier, group_all, group_any, group_broadcast, group_exclusive_sum, group_inclusive_sum, group_max, group_min,
        group_sum,
    };
    pub use super::image::ImageView;
    pub use super::local::Local;
    pub use super::sampler::{Edge, Sampler};
    pub use super::subgroup::*;
}
