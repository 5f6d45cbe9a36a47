//! Specialises a kernel on the inputs that bound its short innermost loops, such as a filter's radius.
//!
//! ```text
//! for d in 0..taps { s = s + a[x + d] }   →   s = s + a[x]  s = s + a[x + 1]      assuming taps == 2
//! ```

use std::fmt;

use super::Transform;
use crate::analysis::launch::{Assumption, Assumptions, Constants, integer_input};
use crate::analysis::loops::bounding_inputs;
use crate::ir::*;
use crate::schedule::draft::Draft;
use crate::schedule::prepare::MAX_TURNS;
use crate::schedule::prepare::prepare;
use crate::simplify::simplify;

/// Makes constants of the inputs that bound short innermost loops, and writes those loops out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialise;

impl Transform for Specialise {
    fn participle(&self) -> &'static str {
        "specialised"
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        Ok(specialise(&mut draft.kernel, draft.assumptions))
    }
}

/// Takes the step, and says whether it found such a loop.
pub(crate) fn specialise(kernel: &mut Kernel, assumptions: &Assumptions) -> bool {
    let Some(launch) = assumptions.launch else { return false };
    let known = Constants::of(kernel, launch);
    let inputs = bounding_inputs(kernel, &|counted| is_short(&known, counted));
    if inputs.is_empty() {
        return false;
    }
    walk_mut(&mut kernel.body, &mut |statement| {
        if let Stmt::Let(_, expr) = &mut statement.kind
            && let Expr::Input(input) = *expr
            && inputs.contains(&input)
            && let info = &kernel.inputs[input]
            && assumptions.ask(Assumption::Equal(info.source, launch.input(info.source)))
        {
            *expr = Expr::Copy(integer_input(info, launch).into());
        }
    });
    simplify(kernel);
    prepare(kernel);
    true
}

impl fmt::Display for Specialise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("short loops written out")
    }
}

/// Whether [`Specialise`] gives this loop constant bounds.
pub fn is_short(known: &Constants, counted: &ForLoop) -> bool {
    (counted.start.as_const().is_none() || counted.end.as_const().is_none())
        && known.trip_count(counted).is_some_and(|turns| (1..=MAX_TURNS).contains(&turns))
        && !contains(&counted.body, &mut |stmt| stmt.is_loop() || stmt.is_collective())
}
