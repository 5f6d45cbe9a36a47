//! oxcl beside hand-written OpenCL C and libraries.

fn main() {}
