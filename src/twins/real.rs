//! The function that each free twin stands for. A call is linked to the twin only if rustc finds this very function.

pub use std::array::from_fn;
pub use std::cmp::{max, max_by, max_by_key, min, min_by, min_by_key};
pub use std::convert::identity;
pub use std::hint::black_box;
pub use std::iter::{chain, empty, from_fn as iter_from_fn, once, repeat, repeat_n, repeat_with, successors, zip};
pub use std::mem::{align_of, drop, replace, size_of, size_of_val, swap, take};

pub(crate) use crate::builtins::image::{image_height, image_read, image_width, image_write};
pub use crate::builtins::mma::{mma_bf16, mma_f16, mma_f64};
pub use crate::builtins::prelude::*;
