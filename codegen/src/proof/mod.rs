//! Proves that checks pass, that 32 bits are enough, and which elements are touched.
//!
//! The host knows the grid, the lengths and the scalar arguments of a launch. A [`Prover`] analyses the kernel with
//! those as symbols, and lets the numbers of one real launch decide which way each proof goes. The inequalities that the
//! proofs relied on become the *precondition* of the resulting [`Variant`], which later launches evaluate exactly. A
//! check that this launch might fail simply stays, at no cost to the others; a launch that meets no known precondition
//! gets a variant of its own.
//!
//! | Module | Job |
//! |---|---|
//! | `solver` | inequalities between integer polynomials |
//! | `analysis` | one walk over the kernel, which asks the solver |
//! | `rewrite`, `hoist` | the changes to the kernel |
//! | `precondition`, `prover` | the choice of a variant at launch |
//! | `footprint` | access ranges, for splitting a grid |
//!
//! Proofs assume that only work-items inside the grid run, and that one which fails a check makes no further access.

mod analysis;
mod elements;
mod footprint;
mod hoist;
mod precondition;
mod prover;
mod report;
mod rewrite;
mod solver;
#[cfg(test)]
mod tests;

pub use elements::Elements;
pub use footprint::{Conflict, Footprint, Survey, conflict};
pub use prover::{Options, Prover, Variant, without_needless_checks};
pub use report::{Reason, Remaining};
