//! Questions about a kernel that several passes ask. An analysis changes nothing, and knows no pass.

pub(crate) mod algebra;
pub(crate) mod interval;
pub mod launch;
pub(crate) mod limits;
pub(crate) mod varying;
