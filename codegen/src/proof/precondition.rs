//! Inequalities over the inputs of a launch, in a form that is quick to evaluate exactly.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analysis::Inputs;
use super::solver::{Atom, Atoms, Function, Meaning, Monomial, Poly};
use crate::ir::{Const, InputSource, Scalar};

/// Beyond this many, inequalities are not compared in pairs.
const MAX_PRUNED: usize = 96;
const MAX_MISSES: usize = 24;

/// A constant, and a coefficient for some of the earlier results.
struct Sum(i128, Vec<(usize, i128)>);

enum Step {
    Input(InputSource, Scalar),
    Product(usize, usize),
    Apply(Function, Sum, Sum),
}

/// How a launch stands to a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Invalid,
    /// The variant is valid, but something that it could not assume holds now.
    Valid,
    Ideal,
}

/// What a variant relies on, and what it would have liked to.
#[derive(Default)]
pub struct Precondition {
    steps: Vec<Step>,
    required: Vec<Sum>,
    missed: Vec<Sum>,
}

fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

impl Sum {
    fn evaluate(&self, results: &[i128]) -> Option<i128> {
        self.1
            .iter()
            .try_fold(self.0, |sum, &(step, coefficient)| sum.checked_add(product(results[step], coefficient)?))
    }
}

impl Precondition {
    /// Each polynomial is uniform, and stands for the claim that it is at least zero.
    pub fn new(atoms: &Atoms, required: Vec<Poly>, missed: Vec<Poly>) -> Self {
        let mut builder = Builder { atoms, steps: Vec::new(), known: FxHashMap::default() };
        let required = strongest(atoms, required).iter().map(|poly| builder.sum(poly)).collect();
        // One miss that holds is enough, so the weakest matter: those whose complements are the strongest.
        let unmissed = strongest(atoms, missed.iter().filter_map(Poly::complement).collect());
        let missed =
            unmissed.iter().take(MAX_MISSES).filter_map(Poly::complement).map(|poly| builder.sum(&poly)).collect();
        Self { steps: builder.steps, required, missed }
    }

    /// How many inequalities must hold.
    #[cfg(test)]
    pub fn size(&self) -> usize {
        self.required.len()
    }

    /// A number too large for 128 bits makes the variant invalid.
    pub fn fit(&self, inputs: Inputs) -> Fit {
        self.try_fit(inputs).unwrap_or(Fit::Invalid)
    }

    fn try_fit(&self, inputs: Inputs) -> Option<Fit> {
        let mut results = SmallVec::<[i128; 32]>::new();
        for step in &self.steps {
            results.push(match step {
                Step::Input(source, scalar) => Const::int(*scalar, inputs.input(*source).into()).as_int(),
                Step::Product(a, b) => product(results[*a], results[*b])?,
                Step::Apply(function, a, b) => function.apply(a.evaluate(&results)?, b.evaluate(&results)?),
            });
        }
        let holds = |sum: &Sum| sum.evaluate(&results).is_some_and(|value| value >= 0);
        self.required.iter().all(holds).then(|| if self.missed.iter().any(holds) { Fit::Valid } else { Fit::Ideal })
    }
}

/// Drops the inequalities that follow from another.
fn strongest(atoms: &Atoms, all: Vec<Poly>) -> Vec<Poly> {
    let mut tightest: BTreeMap<Poly, Poly> = BTreeMap::new();
    for poly in all {
        let known = tightest.entry(poly.variable_part()).or_insert_with(|| poly.clone());
        if poly.constant() < known.constant() {
            *known = poly;
        }
    }
    if tightest.len() > MAX_PRUNED {
        return tightest.into_values().collect();
    }
    let implies =
        |strong: &Poly, weak: &Poly| weak.minus(strong).is_some_and(|margin| atoms.interval(&margin).low >= 0);
    let mut kept: Vec<Poly> = Vec::new();
    for poly in tightest.into_values() {
        if !kept.iter().any(|strong| implies(strong, &poly)) {
            kept.retain(|weak| !implies(&poly, weak));
            kept.push(poly);
        }
    }
    kept
}

struct Builder<'a> {
    atoms: &'a Atoms,
    steps: Vec<Step>,
    known: FxHashMap<Monomial, usize>,
}

impl Builder<'_> {
    fn sum(&mut self, poly: &Poly) -> Sum {
        let terms =
            poly.variable_part().terms().iter().map(|&(monomial, factor)| (self.monomial(monomial), factor)).collect();
        Sum(poly.constant(), terms)
    }

    fn monomial(&mut self, monomial: Monomial) -> usize {
        if let Some(&step) = self.known.get(&monomial) {
            return step;
        }
        let (first, rest) = monomial.split_first().expect("constants are kept apart");
        let step = match rest {
            Monomial::ONE => self.atom(first),
            _ => Step::Product(self.monomial(first.into()), self.monomial(rest)),
        };
        self.steps.push(step);
        self.known.insert(monomial, self.steps.len() - 1);
        self.steps.len() - 1
    }

    fn atom(&mut self, atom: Atom) -> Step {
        match &self.atoms[atom].meaning {
            Meaning::Input(source, scalar) => Step::Input(*source, *scalar),
            Meaning::Apply(function, a, b) => Step::Apply(*function, self.sum(a), self.sum(b)),
            _ => unreachable!("a precondition is uniform"),
        }
    }
}
