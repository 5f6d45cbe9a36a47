//! Random programs that compare a device with rustc.

fn main() {}
