//! Walks a kernel once, giving each integer a polynomial and asking the solver about each check.
//!
//! An integer is *congruent* to its polynomial modulo `2^bits`, which wrapping arithmetic keeps true for free. Where the
//! number itself matters (a comparison, a division, a widening cast), the polynomial is proved to lie in the type's
//! range at that place, or else is reduced into it.

mod conditions;
mod coverage;
mod flow;
mod loops;
mod remainders;
mod state;
mod strips;
mod symbolic;
mod values;
mod widths;

use std::ops::Range;

use rustc_hash::FxHashMap;
pub use widths::Widths;

use super::Remaining;
use super::solver::{Needs, Solver};
use crate::analysis::launch::Numbers;
use crate::ir::{Kernel, Label, Location, Memory, StmtId, Var};

pub type Inputs<'a> = &'a dyn Numbers;

/// Which launches the findings are for.
#[derive(Clone, Copy)]
pub enum Launches<'a> {
    /// Every launch.
    All,
    /// This launch, and all others that meet what the findings need.
    Like(Inputs<'a>),
    /// This box of this launch's grid alone, with at most this many ranges for each access.
    Part(Inputs<'a>, &'a [Range<u64>; 3], usize),
}

/// An access to an argument by a part of the grid.
pub struct Touch {
    pub memory: Memory,
    pub bytes: Vec<Range<i128>>,
    pub writes: bool,
    /// Whether the index was read from memory.
    pub indirect: bool,
    pub at: Location,
}

/// What the analysis found.
#[derive(Default)]
pub struct Findings {
    /// The checks and branches whose condition always has this value.
    pub settled: FxHashMap<StmtId, bool>,
    /// What `settled` and `overwritten` need.
    pub needs: Vec<Needs>,
    pub remaining: Vec<Remaining>,
    /// The arguments whose old contents cannot matter.
    pub overwritten: Vec<usize>,
    pub widths: Widths,
    /// The remainders that this many conditional subtractions give. Only for [`Launches::Like`].
    pub short_remainders: FxHashMap<StmtId, (u8, Needs)>,
    /// Only for [`Launches::Part`].
    pub touches: Vec<Touch>,
}

/// The steps that all questions about one statement may take together.
const STATEMENT_FUEL: u64 = 4000;
/// The steps that a kernel starts with. Once they are spent, it lives on what each statement brings.
const STARTING_ALLOWANCE: u64 = 20_000;
const STATEMENT_ALLOWANCE: u64 = 16;
/// Once a kernel has taken its starting allowance, a place in the source that has wasted this many steps is hopeless.
/// The copies of a helper share their places, so the steps wasted grow with the source rather than with its calls.
const HOPELESS_STEPS: u64 = 2000;
/// The steps for a statement there, which are enough for the plainest proofs.
const HOPELESS_FUEL: u64 = 4;

struct Analysis<'a> {
    kernel: &'a Kernel,
    launches: Launches<'a>,
    narrow: bool,
    solver: Solver,
    /// The steps that the solver may have taken by now.
    allowance: u64,
    /// Where the statement in hand was written, and the steps that have been wasted at each such place.
    at: Location,
    wasted: FxHashMap<Location, u64>,
    state: state::State,
    grid: Vec<symbolic::Axis>,
    targets: Vec<flow::Enclosing>,
    /// The integer variables that each loop sets.
    carried: FxHashMap<Label, Vec<Var>>,
    /// How many enclosing loops are being walked only to find their invariants.
    rehearsals: u32,
    coverage: coverage::Coverage,
    findings: Findings,
}

/// Analyses an unbound kernel. The solver can tell what the findings need.
pub fn analyse(kernel: &Kernel, launches: Launches, narrow: bool) -> (Findings, Solver) {
    let mut analysis = Analysis {
        kernel,
        launches,
        narrow,
        solver: Solver::default(),
        allowance: STARTING_ALLOWANCE,
        at: Location::default(),
        wasted: FxHashMap::default(),
        state: state::State::new(kernel),
        grid: Vec::new(),
        targets: Vec::new(),
        carried: FxHashMap::default(),
        rehearsals: 0,
        coverage: coverage::Coverage::default(),
        findings: Findings::default(),
    };
    analysis.describe_grid(&[]);
    analysis.measure_arguments();
    analysis.walk_work_item();
    analysis.find_overwritten();
    (analysis.findings, analysis.solver)
}

impl Analysis<'_> {
    fn walk_work_item(&mut self) {
        let start = self.mark();
        if self.block(&self.kernel.body) {
            self.end_work_item();
        }
        self.roll_back(start);
    }

    /// Charges the steps wasted so far to the place in hand, and takes up another.
    fn move_to(&mut self, at: Location) {
        if self.solver.wasted > 0 {
            *self.wasted.entry(self.at).or_default() += std::mem::take(&mut self.solver.wasted);
        }
        self.at = at;
    }

    fn refuel(&mut self) {
        self.allowance += STATEMENT_ALLOWANCE;
        self.move_to(self.at);
        let is_hopeless = self.solver.steps > STARTING_ALLOWANCE
            && self.wasted.get(&self.at).is_some_and(|&steps| steps > HOPELESS_STEPS);
        let most = if is_hopeless { HOPELESS_FUEL } else { STATEMENT_FUEL };
        // Half is kept back, so that one hopeless statement cannot starve the next.
        self.solver.fuel = most.min((self.allowance - self.solver.steps) / 2) as u32;
    }

    fn both(&mut self, a: Needs, b: Needs) -> Needs {
        self.solver.ledger.both(a, b)
    }
}
