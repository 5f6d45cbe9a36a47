//! Spreads a loop whose iterations are independent: lanes take them in turn.
//!
//! ```text
//! for j in 0..n {                    for first in (0..n).step_by(lanes * depth) {
//!     y[i * n + j] = f(j)     =>         for j in first + lane, first + lane + lanes, .. { y[item * n + j] = f(j) }
//! }                                  }
//! ```

use super::helpers::{Extras, Helpers};
use crate::ir::*;

/// Runs `code` for every iteration that has been announced, and waits for the group.
pub(super) fn spread(out: &mut Builder, helpers: &Helpers, code: &Block) {
    spread_with(out, helpers, code, &Extras::default());
    out.push(Stmt::Barrier);
}

/// The same without the wait.
pub(super) fn spread_with(out: &mut Builder, helpers: &Helpers, code: &Block, extras: &Extras) {
    helpers.each_slab(out, code, |out, first| {
        let iterations = helpers.iterations(out, first);
        helpers.run(out, &iterations, code, extras);
    });
}
