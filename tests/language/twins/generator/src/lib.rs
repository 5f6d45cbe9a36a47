//! The build script in `generate/` writes the comparisons, and `include_comparisons!()` expands to them.

include!(concat!(env!("OUT_DIR"), "/include_comparisons.rs"));
