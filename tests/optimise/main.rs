//! What the compiler does for speed changes no result: every variant against the host, at odd sizes and offsets.

#[path = "../common/mod.rs"]
mod common;
mod explain;
mod proofs;
mod races;
mod sharing;
mod staging;
mod tuning;
mod variants;
