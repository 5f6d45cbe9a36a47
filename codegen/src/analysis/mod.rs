//! Questions about a kernel that several passes ask. An analysis changes nothing, and knows no pass.

pub mod access;
pub(crate) mod alignment;
pub(crate) mod exchange;
pub mod index;
pub(crate) mod interval;
pub mod launch;
pub(crate) mod limits;
pub(crate) mod live;
pub(crate) mod loops;
pub(crate) mod route;
pub(crate) mod varying;
