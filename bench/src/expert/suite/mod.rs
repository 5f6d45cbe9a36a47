//! The kernels: safe Rust with no hints, one work-item for each row or output, at sizes that are not powers of two.

mod atomics;
mod held_out;
mod irregular;
mod products;
mod recurrences;
mod rows;
mod structs;

use super::Contest;
use crate::bench::Result;

pub type Case = fn(&mut Contest) -> Result<()>;

/// No name holds another, so that `--only` can pick each.
pub const KERNELS: &[(&str, Case)] = &[
    ("softmax", rows::softmax),
    ("layer_norm", rows::layer_norm),
    ("row_sum", rows::sum),
    ("row_argmax", rows::argmax),
    ("running_sum", rows::running_sum),
    ("row_gather", rows::gather),
    ("particles", structs::particles),
    ("small_matrices", structs::small_matrices),
    ("lattice_boltzmann", structs::lattice_boltzmann),
    ("atomic_total", atomics::total),
    ("atomic_bins", atomics::bins),
    ("matmul", products::matmul),
    ("convolution", products::convolution),
    ("nearest_centre", products::nearest_centre),
    ("attention", products::attention),
    ("long_sums", rows::long_sums),
    ("thin_product", products::thin_product),
    ("adi_rows", recurrences::adi_rows),
    ("adi_columns", recurrences::adi_columns),
    ("gram_schmidt", recurrences::gram_schmidt),
    ("covariance", products::covariance),
    ("sparse_rows", irregular::sparse_rows),
    ("neighbour_lists", irregular::neighbour_lists),
];

/// The kernels that the compiler has not been tuned on.
pub const HELD_OUT: &[(&str, Case)] = &[
    ("drawdown", held_out::drawdown),
    ("biquad", held_out::biquad),
    ("tanimoto", held_out::tanimoto),
    ("gc_content", held_out::gc_content),
    ("manhattan", held_out::manhattan),
    ("embedding_bag", held_out::embedding_bag),
    ("variability", held_out::variability),
    ("skinning", held_out::skinning),
];
