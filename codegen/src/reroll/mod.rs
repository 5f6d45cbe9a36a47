//! Keeps one copy of a long stretch of code that repeats, such as the inlined calls of a helper, and calls it from a loop.
//!
//! ```text
//! A(x); b; if c { A(y); d }   →   call = 0
//!                                 loop {
//!                                     scope 'caller {
//!                                         if call == 0 { p = x; call = 1; break 'caller }
//!                                         if call == 1 { call = 0; b }
//!                                         if c {
//!                                             if call == 0 { p = y; call = 2; break 'caller }
//!                                             if call == 2 { call = 0; d }
//!                                         }
//!                                         break
//!                                     }
//!                                     A(p)
//!                                 }
//! ```
//!
//! A tree of calls inlines to code that is exponential in its depth, and both the prover and drivers take more than
//! linear time. A loop, unlike a C function, needs nothing new of references, panics or later passes. Proofs see less
//! through it, so only kernels that are too large to build quickly are touched, and only long stretches.
//!
//! | Module | Job |
//! |---|---|
//! | `text`, `repeats` | the stretches that have the same operations, and those worth merging |
//! | `shape` | what a stretch's statements name, and what it shares with the code around it |
//! | `callee` | the one copy, and the code that enters and leaves it |
//! | `caller` | the code around the stretches, which stops at each and resumes after it |
//! | `flatten`, `pool`, `unshare` | what makes calls more alike beforehand |

mod callee;
mod caller;
mod flatten;
mod pool;
mod repeats;
mod shape;
#[cfg(test)]
mod tests;
mod text;
mod unshare;

use self::callee::Callee;
use self::repeats::Repeat;
use self::text::{Reach, Text};
use crate::analysis::varying::check_uniformity;
use crate::ir::*;
use crate::legalise::overlay::reuse_local_memory;
use crate::simplify::simplify;

/// A kernel with no more statements than this is left alone.
const LARGEST_UNTOUCHED: usize = 4096;
/// Each barrier or group operation costs a driver as much time as dozens of statements.
const MOST_UNTOUCHED_WAITS: usize = 128;
/// A larger kernel is rolled up until it has this many.
const WANTED_STATEMENTS: usize = 1024;
/// Beside a stretch of this many statements, a call costs little.
const SHORTEST_STRETCH: usize = 64;
/// A round must remove one statement in this many, so that all rounds together take linear time.
const LEAST_SAVING: usize = 16;
/// How many repeats a round tries.
const MOST_TRIED: usize = 3;
/// A shorter chain of early exits is probably within one helper.
const FEWEST_FLATTENED: usize = 4;
/// With this many copies of a helper's array, they become one, which no longer tells the calls apart. It may then be
/// too large for registers.
const FEWEST_POOLED: usize = 64;
/// A value with this many uses is probably the same argument of every call.
const COMMON_USES: usize = 64;

/// Shrinks a very large, unbound and simplified kernel.
pub(crate) fn reroll(kernel: &mut Kernel) {
    if !is_too_large(&kernel.body) {
        return;
    }
    let mut alike = kernel.clone();
    flatten::early_exits(&mut alike, FEWEST_FLATTENED);
    pool::private_arrays(&mut alike, FEWEST_POOLED);
    reuse_local_memory(&mut alike);
    unshare::rematerialise(&mut alike, COMMON_USES);
    let tables = Tables { first: alike.memories.len() };
    let Some(mut rolled) = round(&alike, tables) else { return };
    while count_statements(&rolled.body) > WANTED_STATEMENTS
        && let Some(smaller) = round(&rolled, tables)
    {
        rolled = smaller;
    }
    pool::tables(&mut rolled, tables);
    simplify(&mut rolled);
    if check_uniformity(&rolled).is_ok() {
        *kernel = rolled;
    }
}

fn is_too_large(body: &Block) -> bool {
    match count(body, Stmt::is_collective) {
        0 => count_statements(body) > LARGEST_UNTOUCHED,
        // Such a kernel is laid out by hand for speed, and so may be larger without any tree of calls.
        1..=MOST_UNTOUCHED_WAITS => count_statements(body) > 2 * LARGEST_UNTOUCHED,
        _ => true,
    }
}

/// The memories that this pass has added. Each holds a constant in which stretches differ, and is indexed by a `U32`.
#[derive(Clone, Copy)]
struct Tables {
    first: usize,
}

impl Tables {
    fn contains(self, memory: Memory) -> bool {
        memory.index() >= self.first
    }
}

/// The kernel with one repeat rolled up, if that saves enough.
fn round(kernel: &Kernel, tables: Tables) -> Option<Kernel> {
    // Barriers in the loop slow drivers down, and may diverge.
    let within_zones = waits(&kernel.body).then(|| best_roll(kernel, tables, Reach::WithinZones)).flatten();
    within_zones.or_else(|| best_roll(kernel, tables, Reach::Anywhere))
}

fn best_roll(kernel: &Kernel, tables: Tables, reach: Reach) -> Option<Kernel> {
    let (size, text) = (count_statements(&kernel.body), Text::of(kernel, tables, reach));
    let (mut best, mut to_beat) = (None, size / LEAST_SAVING);
    for matches in repeats::likeliest(&text, SHORTEST_STRETCH).into_iter().take(MOST_TRIED) {
        // What a roll really saves is never more than its estimate, and a little more is not worth another try.
        if matches.saving() <= to_beat + to_beat / 8 {
            break;
        }
        let Some(repeat) = matches.confirm(SHORTEST_STRETCH) else { continue };
        let rolled = roll(kernel, &repeat, tables);
        let saved = size.saturating_sub(count_statements(&rolled.body));
        if saved > to_beat && check_uniformity(&rolled).is_ok() {
            (best, to_beat) = (Some(rolled), saved);
        }
    }
    best
}

fn roll(kernel: &Kernel, repeat: &Repeat, tables: Tables) -> Kernel {
    let mut rolled = kernel.clone();
    let callee = Callee::new(&mut rolled, repeat, tables);
    caller::call(&mut rolled, repeat, callee);
    keep_in_variables(&mut rolled);
    rolled.assert_valid("reroll");
    rolled
}
