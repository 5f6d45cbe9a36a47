//! Proves that no work-item of a launch reads or writes what another writes, or finds two that do.
//!
//! Two accesses *race* if different work-items make them to the same byte, at least one writes, they are not both atomic,
//! and no barrier of a common group lies between them. With the launch's numbers in place of its inputs, the indices and
//! guards of the access summary are linear in the ids and iterations, so each pair of accesses is a question of integer
//! programming.
//!
//! | Module | Job |
//! |---|---|
//! | `touches`, `barriers` | the accesses that could race, and the barriers around each |
//! | `search` | the question about each pair |
//! | `encode` | indices and guards as linear conditions |
//! | `solver` | their solution |
//! | `unroll` | a second try, with short loops written out |

mod barriers;
mod encode;
mod report;
mod search;
mod solver;
#[cfg(test)]
mod tests;
mod touches;
mod unroll;
mod values;

pub use report::{Doubt, Race, Touch};

use self::encode::Launch;
use self::search::Goal;
use self::solver::Fuel;
use self::touches::Shared;
use crate::analysis::access::Summary;
use crate::ir::{Const, InputSource, Kernel, Scalar};
use crate::lower::Parameter;

/// The steps that a proof may take.
const PROOF_FUEL: usize = 4_000_000;
/// The steps that the search for a certain race in one memory may take. Nobody asked for it, and it runs in debug builds.
const WARNING_FUEL: usize = 24_000;
/// The memories that are searched. Each call of a helper may have local memory of its own.
const MOST_SEARCHED: usize = 16;

/// The bits of each input of a launch as it is stored, extended with zeros.
pub type Inputs<'a> = &'a dyn Fn(InputSource) -> u64;

/// The value of an integer or boolean input.
fn input(inputs: Inputs, source: InputSource) -> i128 {
    let scalar = if let InputSource::Field { stored, .. } = source { stored.scalar } else { Scalar::U64 };
    Const { scalar, bits: inputs(source) }.as_int()
}

/// Answers questions about the launches of one kernel.
///
/// An answer depends only on the inputs that were asked for while it was worked out.
pub struct Checker {
    kernel: Kernel,
    summary: Summary,
    shared: Vec<Shared>,
}

impl Checker {
    /// For a simplified, unbound kernel with these parameters.
    pub fn new(kernel: &Kernel, parameters: &[Parameter]) -> Self {
        let mut kernel = kernel.clone();
        values::loads_to_inputs(&mut kernel, parameters);
        Self::of(kernel)
    }

    fn of(kernel: Kernel) -> Self {
        let summary = Summary::of(&kernel);
        Self { shared: touches::shared(&kernel, &summary), kernel, summary }
    }

    /// Whether a kernel has anything to race on. This is quick.
    pub fn is_needed(kernel: &Kernel) -> bool {
        kernel.memories.iter().any(|(_, memory)| touches::is_shared(memory))
            || kernel.images.iter().any(|(_, image)| image.written)
    }

    /// Proves a launch free of races, or names two accesses that may race.
    pub fn prove(&self, inputs: Inputs) -> Result<(), Box<Race>> {
        let Some(race) = self.find_unproved(inputs) else { return Ok(()) };
        match race.doubt.and_then(|_| unroll::unroll(&self.kernel, &self.summary, inputs)) {
            Some(unrolled) => match Self::of(unrolled).find_unproved(inputs) {
                None => Ok(()),
                Some(clearer) => Err(Box::new(if clearer.doubt.is_none() { clearer } else { race })),
            },
            None => Err(Box::new(race)),
        }
    }

    /// A race that surely happens unless the launch panics, and in which two stores surely differ in value.
    pub fn certain_race(&self, inputs: Inputs) -> Option<Race> {
        self.shared.chunks(1).take(MOST_SEARCHED).find_map(|one| self.find(inputs, one, Goal::Warning, WARNING_FUEL))
    }

    fn find_unproved(&self, inputs: Inputs) -> Option<Race> {
        self.find(inputs, &self.shared, Goal::Proof, PROOF_FUEL)
    }

    fn find(&self, inputs: Inputs, shared: &[Shared], goal: Goal, fuel: usize) -> Option<Race> {
        if shared.is_empty() || (0..self.kernel.rank).any(|axis| inputs(InputSource::GridSize(axis)) == 0) {
            return None;
        }
        search::find(&Launch::new(&self.kernel, &self.summary, inputs, &Fuel::new(fuel)), shared, goal)
    }
}
