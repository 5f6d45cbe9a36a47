//! Passes that rewrite what C cannot say, on any device. [`compile`](crate::compile) has their order.

pub mod clears;
pub mod exits;
pub mod ids;
pub mod overlay;
pub mod panics;
pub mod rereads;
#[cfg(test)]
mod tests;
pub mod vectors;
