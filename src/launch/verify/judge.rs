//! Decides whether a difference is a fault, or comes from something that Rust or OpenCL leaves open.
//!
//! No fixed tolerance would do: the last bit of a sine may be all that is left of a subtraction, or may decide a branch.
//! So the interpreter runs again with each open result moved further than any implementation may move it. A difference
//! is explained if those runs move that output as far.

use std::hint::black_box;

use oxcl_codegen::ir::interpret::{Accuracy, Failure, Leeway, Machine};
use oxcl_runtime::api::KernelPanic;
use oxcl_types::layout::Primitive;

use super::difference::{Difference, Leaf};
use super::interpreted::Interpreted;

const SERIES: u32 = 16;
/// A float's difference is explained up to this many times the furthest that it has moved.
const MARGIN: f64 = 4.0;
/// A float that moves by more than this part of itself has been through a branch or a cancellation.
const JUMP: f64 = 0.01;
/// How much longer than the first run another may be. Approximate floats take the interpreter's slow path.
const SLOWDOWN: u64 = 4;
const APPROXIMATE_SLOWDOWN: u64 = 200;

/// How rustc's function and oxcl's translation disagree.
pub(super) enum Disagreement {
    Values(Vec<Difference>),
    /// What rustc's function and what oxcl ended in.
    Panics(Option<KernelPanic>, Option<KernelPanic>),
}

/// Overflow checks follow each crate's profile in rustc's build, and the kernel's debug assertions in oxcl's.
pub(super) fn is_overflow(panic: &KernelPanic) -> bool {
    panic.message.starts_with("attempt to") && panic.message.ends_with("with overflow")
}

/// Whether two floats are as near as `powi` may leave them. An optimising rustc evaluates it another way wherever it
/// knows the operands, and the IR has only the multiplications.
pub(super) fn is_within_powi(difference: &Difference) -> bool {
    let folds = 1.1_f64.powi(100) != black_box(1.1_f64).powi(black_box(100));
    folds && is_near(difference)
}

/// Whether two floats agree but for their last few bits.
pub(super) fn is_near(Difference { leaf, expected, found, .. }: &Difference) -> bool {
    matches!(leaf, Leaf::Number(Primitive::F32 | Primitive::F64, _)) && expected.abs_diff(*found) <= 64
}

/// A run of the interpreter that has just ended, and that can be repeated.
pub(super) struct Trial<'a, 'k> {
    pub machine: &'a mut Machine<'k>,
    pub run: &'a dyn Fn(&mut Machine<'k>, &mut Interpreted<'_>) -> Result<(), Failure>,
    pub ending: Result<(), Failure>,
    /// How many steps it took.
    pub steps: u64,
    pub accuracy: Accuracy,
}

/// How far one output has moved.
struct Suspect {
    difference: Difference,
    plain: u64,
}

impl Trial<'_, '_> {
    /// What is left of a disagreement once all that is open has been allowed for. The interpreter's writes are undone.
    pub fn unexplained(self, environment: &mut Interpreted<'_>, disagreement: Disagreement) -> Option<Disagreement> {
        let (differences, panics) = match disagreement {
            Disagreement::Values(differences) => (differences, None),
            panics => (Vec::new(), Some(panics)),
        };
        let suspect = |difference| Suspect { plain: interpreted(environment, &difference), difference };
        let mut suspects: Vec<_> = differences.into_iter().map(suspect).collect();
        let slowdown = if self.accuracy == Accuracy::Approximate { APPROXIMATE_SLOWDOWN } else { SLOWDOWN };
        let (allowed, mut jumps) = (self.machine.steps, 0);
        let mut spent = 0u64;
        let mut explained = false;
        for series in 0..SERIES {
            environment.copies.undo();
            let steps = self.steps.saturating_mul(slowdown).saturating_add(100_000);
            (self.machine.leeway, self.machine.steps) = (Some(Leeway::new(self.accuracy, series)), steps);
            let ending = (self.run)(self.machine, environment);
            spent = spent.saturating_add(steps - self.machine.steps);
            suspects.retain(|suspect| {
                let movement = suspect.movement(interpreted(environment, &suspect.difference), self.accuracy);
                jumps += usize::from(movement == Movement::Jump);
                movement == Movement::Less
            });
            // Where outputs jump, some will have landed on the same value in every run by chance.
            explained = !is_same_ending(&ending, &self.ending) || (panics.is_none() && suspects.len() <= jumps);
            if explained || !self.machine.leeway.as_ref().is_some_and(Leeway::was_used) {
                break;
            }
        }
        environment.copies.undo();
        (self.machine.leeway, self.machine.steps) = (None, allowed.saturating_sub(spent));
        let values = || Disagreement::Values(suspects.into_iter().map(|suspect| suspect.difference).collect());
        (!explained).then(|| panics.unwrap_or_else(values))
    }
}

fn is_same_ending(a: &Result<(), Failure>, b: &Result<(), Failure>) -> bool {
    match (a, b) {
        (Err(Failure::Panic { site: a, .. }), Err(Failure::Panic { site: b, .. })) => a == b,
        _ => a == b,
    }
}

/// What the interpreter has left in the place of a difference.
pub(super) fn interpreted(environment: &Interpreted<'_>, difference: &Difference) -> u64 {
    difference.leaf.read(environment.copies.mirrors[difference.argument].interpreted(), difference.offset)
}

/// How far an output has moved, beside its difference.
#[derive(PartialEq)]
enum Movement {
    Less,
    AsFar,
    Jump,
}

impl Suspect {
    fn movement(&self, now: u64, accuracy: Accuracy) -> Movement {
        let Difference { leaf, expected, found, .. } = &self.difference;
        if leaf.are_same(now, self.plain) {
            return Movement::Less;
        }
        let [Some(now), Some(plain), Some(expected), Some(found)] =
            [now, self.plain, *expected, *found].map(|bits| leaf.as_float(bits))
        else {
            return Movement::Jump;
        };
        let moved = (now - plain).abs();
        let as_far = accuracy == Accuracy::Approximate || (expected - found).abs() <= MARGIN * moved;
        if !moved.is_finite() || (as_far && moved > JUMP * plain.abs()) {
            Movement::Jump
        } else if as_far {
            Movement::AsFar
        } else {
            Movement::Less
        }
    }
}
