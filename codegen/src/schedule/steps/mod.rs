//! The steps of a schedule.

pub(crate) mod share;
pub(crate) mod specialise;
pub(crate) mod speculate;
pub(crate) mod tile;
pub(crate) mod unroll;
pub(crate) mod widen;
