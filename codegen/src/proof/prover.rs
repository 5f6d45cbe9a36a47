//! The variants of one kernel, and the choice among them at launch.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::analysis::{Inputs, Launches, analyse};
use super::hoist::hoist_checks;
use super::precondition::{Fit, Precondition};
use super::rewrite::rewrite;
use super::{Reason, Remaining};
use crate::analysis::launch::{Numbers, Typical};
use crate::ir::{InputSource, Kernel};
use crate::simplify::simplify;

/// The most preconditions that are kept. Launches that meet none of them run the checked variant.
const MAX_ENTRIES: usize = 32;
/// With this many, a launch makes do with any variant that is valid for it.
const CONTENT_ENTRIES: usize = 16;

/// What the variants may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// Whether 64-bit integers become 32-bit ones where the result is the same.
    pub narrow: bool,
}

/// A kernel that does what the original does, on the launches that it was selected for.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The same for variants of one [`Prover`] with the same code.
    pub id: usize,
    /// The code, which is still unbound. It may have inputs that the original lacks.
    pub kernel: Arc<Kernel>,
    /// The arguments of which the whole grid writes every byte before it reads it, unless it panics.
    pub overwritten: Vec<usize>,
    /// The checks that are left.
    pub remaining: Vec<Remaining>,
}

/// Derives variants of a kernel as launches call for them.
pub struct Prover {
    kernel: Kernel,
    options: Options,
    entries: [OnceLock<Box<(Precondition, Variant)>>; MAX_ENTRIES],
    checked: OnceLock<Variant>,
    typical: OnceLock<Variant>,
    /// Held while an entry is added.
    deriving: Mutex<()>,
    /// The code of each id.
    distinct: Mutex<Vec<Arc<Kernel>>>,
}

impl Prover {
    /// For an unbound, simplified kernel.
    pub fn new(kernel: Kernel, options: Options) -> Self {
        let (entries, checked, typical, deriving, distinct) = Default::default();
        Self { kernel, options, entries, checked, typical, deriving, distinct }
    }

    /// The best variant for a launch.
    pub fn select(&self, inputs: &dyn Numbers) -> &Variant {
        if (0..self.kernel.rank).any(|axis| inputs.input(InputSource::GridSize(axis)) == 0) {
            return self.checked();
        }
        self.known(inputs).unwrap_or_else(|| {
            let _alone = self.deriving.lock().unwrap_or_else(PoisonError::into_inner);
            let derived = || {
                let free = self.entries.iter().find(|entry| entry.get().is_none())?;
                let (precondition, variant) = &**free.get_or_init(|| Box::new(self.derive(Launches::Like(inputs))));
                (precondition.fit(inputs) != Fit::Invalid).then_some(variant)
            };
            self.known(inputs).or_else(derived).unwrap_or_else(|| self.checked())
        })
    }

    fn known(&self, inputs: Inputs) -> Option<&Variant> {
        let mut best: Option<&Variant> = None;
        for (precondition, variant) in self.entries.iter().map_while(OnceLock::get).map(|entry| &**entry) {
            match precondition.fit(inputs) {
                Fit::Ideal => return Some(variant),
                Fit::Valid if best.is_none_or(|best| variant.remaining.len() < best.remaining.len()) => {
                    best = Some(variant)
                }
                _ => {}
            }
        }
        best.filter(|_| self.entries[CONTENT_ENTRIES - 1].get().is_some())
    }

    /// The variant that is valid for every launch.
    pub fn checked(&self) -> &Variant {
        self.checked.get_or_init(|| self.derive(Launches::All).1)
    }

    /// The variant for a launch of ordinary sizes with ample buffers. It is for reading, and must not be run.
    pub fn typical(&self) -> &Variant {
        let inputs = Typical { rank: self.kernel.rank, side: 256 };
        self.typical.get_or_init(|| self.derive(Launches::Like(&inputs)).1)
    }

    pub(super) fn derive(&self, launches: Launches) -> (Precondition, Variant) {
        let (mut findings, solver) = analyse(&self.kernel, launches, self.options.narrow);
        let (mut kernel, needs) = rewrite(&self.kernel, &findings, self.options.narrow);
        tidy(&mut kernel);
        if !findings.remaining.is_empty() {
            let hoisted = hoist_checks(&mut kernel);
            if !hoisted.is_empty() {
                tidy(&mut kernel);
            }
            for remaining in findings.remaining.iter_mut().filter(|remaining| hoisted.contains(&remaining.site)) {
                remaining.reason = Reason::Hoisted;
            }
        }
        let precondition = Precondition::new(&solver.atoms, solver.ledger.inequalities(needs), solver.misses);
        let (id, kernel) = self.identify(kernel);
        (precondition, Variant { id, kernel, overwritten: findings.overwritten, remaining: findings.remaining })
    }

    fn identify(&self, kernel: Kernel) -> (usize, Arc<Kernel>) {
        let mut distinct = self.distinct.lock().unwrap_or_else(PoisonError::into_inner);
        let id = distinct.iter().position(|known| same_code(known, &kernel)).unwrap_or(distinct.len());
        if id == distinct.len() {
            distinct.push(Arc::new(kernel));
        }
        (id, distinct[id].clone())
    }
}

fn same_code(a: &Kernel, b: &Kernel) -> bool {
    let types = |kernel: &Kernel| -> Vec<_> {
        kernel.values.iter().map(|(_, value)| value.ty).chain(kernel.vars.iter().map(|(_, var)| var.ty)).collect()
    };
    let inputs =
        |kernel: &Kernel| -> Vec<_> { kernel.inputs.iter().map(|(_, input)| (input.source, input.ty)).collect() };
    a.body == b.body && types(a) == types(b) && inputs(a) == inputs(b)
}

fn tidy(kernel: &mut Kernel) {
    kernel.assert_valid("proof");
    simplify(kernel);
}

/// The kernel without the checks that pass on every launch, and otherwise as it was written.
pub fn without_needless_checks(kernel: &Kernel) -> Kernel {
    let (mut kernel, _) = rewrite(kernel, &analyse(kernel, Launches::All, false).0, false);
    tidy(&mut kernel);
    kernel
}
