//! Turns what lowering wrote into what a person would write.
//!
//! Each pass takes time in proportion to the kernel's size times its depth, and makes work for the others, so they run
//! in rounds until the kernel stops changing.

mod algebra;
mod arrays;
mod branches;
mod counting;
mod dead;
mod forward;
mod jumps;
mod knowledge;
mod names;
#[cfg(test)]
mod tests;
mod threading;
pub(crate) mod unrolling;

use crate::ir::{Kernel, count_statements};

/// A pass says whether it changed something that the kernel's size might not show.
type Pass = fn(&mut Kernel) -> bool;

const ROUND: [(&str, Pass); 7] = [
    ("forward", forward::propagate),
    ("dead", dead::remove),
    ("arrays", arrays::scalarise),
    ("threading", threading::thread),
    ("jumps", jumps::straighten),
    ("branches", branches::flatten),
    ("counting", counting::recognise),
];

/// Few kernels need half as many. The rest are left a little less tidy.
const MOST_ROUNDS: usize = 16;

/// Simplifies a bound or unbound kernel.
pub fn simplify(kernel: &mut Kernel) {
    kernel.assert_valid("the pass before simplify");
    let spare_names = names::of_variables(kernel);
    for _ in 0..MOST_ROUNDS {
        let (size, mut changed) = (count_statements(&kernel.body), false);
        for (name, pass) in ROUND {
            changed |= pass(kernel);
            kernel.assert_valid(name);
        }
        if !changed && count_statements(&kernel.body) == size {
            break;
        }
    }
    names::inherit(kernel, &spare_names);
    unrolling::request(kernel);
}
