//! Fast algorithms on buffers, written as kernels.
