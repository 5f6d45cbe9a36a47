//! Decides inequalities between polynomials over the mathematical integers, under a stack of facts.
//!
//! A *fact* or *law* is a polynomial that is at least zero. Laws belong to an atom and hold wherever it is mentioned;
//! facts hold on the path being walked. The solver may fail to prove what is true, never the reverse.

mod atoms;
mod function;
mod laws;
mod needs;
mod poly;
mod search;

pub use atoms::{Atoms, Meaning, Origin};
pub use function::Function;
pub use needs::{Ledger, Needs};
pub use poly::{Atom, Monomial, Poly};
use rustc_hash::FxHashMap;

pub use crate::analysis::interval::{INFINITY, Interval};

/// A polynomial, and what must hold at launch for it to play its part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub poly: Poly,
    pub needs: Needs,
}

/// Something that is true on a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    /// This is at least zero.
    Fact(Claim),
    /// This merge was reached by one of the paths in this mask.
    Paths(usize, u32, Needs),
}

/// A derived fact with a larger constant only repeats the limit of some type, and would crowd out the useful ones.
const MAX_DERIVED_CONSTANT: i128 = 1 << 30;

/// A place where paths join.
struct Merge {
    /// What is known on each.
    paths: Vec<Vec<Known>>,
    /// Ever smaller masks of the paths that can have been taken.
    possible: Vec<(u32, Needs)>,
}

/// The atoms, the facts in force, and the effort left.
#[derive(Default)]
pub struct Solver {
    pub atoms: Atoms,
    pub ledger: Ledger,
    /// Inequalities that were false in the guiding launch, and might have completed a proof.
    pub misses: Vec<Poly>,
    /// Steps left. Every search stops when they run out, which keeps the analysis linear.
    pub fuel: u32,
    /// Steps taken in all.
    pub steps: u64,
    /// Those of them that went into anything but a successful proof, since this was last reset.
    pub wasted: u64,
    trail: Vec<Known>,
    /// For each atom, the places in the trail of the facts that bound it.
    about: FxHashMap<Atom, Vec<usize>>,
    merges: Vec<Merge>,
    /// How many uniform atoms the current search has eliminated.
    uniform_depth: u32,
    /// Whether the current search must succeed for every launch.
    blind: bool,
}

/// A fact bounds its greatest atom; one about the launch alone bounds each of its atoms.
fn subjects(fact: &Poly) -> impl Iterator<Item = Atom> {
    fact.atoms().take(if fact.is_uniform() { usize::MAX } else { 1 })
}

impl Solver {
    /// Takes one step, if any is left.
    pub fn spend(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        self.steps += 1;
        self.wasted += 1;
        Some(())
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn known_since(&self, mark: usize) -> &[Known] {
        &self.trail[mark..]
    }

    /// Forgets what was learnt after `mark`.
    pub fn roll_back(&mut self, mark: usize) {
        for known in self.trail.drain(mark..) {
            match known {
                Known::Fact(fact) => {
                    subjects(&fact.poly).for_each(|atom| _ = self.about.entry(atom).or_default().pop())
                }
                Known::Paths(merge, ..) => _ = self.merges[merge].possible.pop(),
            }
        }
    }

    /// Records something as it is.
    pub fn push(&mut self, known: Known) {
        match &known {
            Known::Fact(fact) => {
                subjects(&fact.poly).for_each(|atom| self.about.entry(atom).or_default().push(self.trail.len()));
            }
            &Known::Paths(merge, mask, needs) => {
                let (before, earlier_needs) = self.possible_paths(merge);
                let needs = self.ledger.both(needs, earlier_needs);
                self.merges[merge].possible.push((mask & before, needs));
            }
        }
        self.trail.push(known);
    }

    /// Records that `poly` is at least zero, and what that says about older atoms.
    pub fn assume(&mut self, poly: Poly, needs: Needs) {
        self.assume_to_depth(poly, needs, 2);
    }

    fn assume_to_depth(&mut self, poly: Poly, needs: Needs, depth: u32) {
        if self.atoms.interval(&poly).low >= 0 {
            return;
        }
        let poly = poly.in_lowest_terms();
        let Some(lead) = poly.lead() else { return };
        if depth > 0
            && !lead.is_uniform()
            && matches!(self.atoms[lead].meaning, Meaning::Bounded(_))
            && let Some(scale) = poly.split(lead).0.as_const()
        {
            for law in self.laws(lead, scale < 0) {
                if law.poly.split(lead).0.as_const() == Some(-scale.signum())
                    && let Some(sum) = law.poly.times(&scale.abs().into()).and_then(|law| law.plus(&poly))
                    && !sum.is_uniform()
                    && sum.constant() < MAX_DERIVED_CONSTANT
                {
                    self.assume_to_depth(sum, needs, depth - 1);
                }
            }
        }
        if depth > 0
            && !lead.is_uniform()
            && let Some(implied) = self.about_dividend(&poly, lead)
        {
            let needs = self.ledger.both(needs, implied.needs);
            self.assume_to_depth(implied.poly, needs, depth - 1);
        }
        self.push(Known::Fact(Claim { poly, needs }));
    }

    /// A new merge of fewer than 32 paths.
    pub fn merge(&mut self, paths: Vec<Vec<Known>>) -> usize {
        self.merges.push(Merge { paths, possible: Vec::new() });
        self.merges.len() - 1
    }

    /// A number that is `cases[n]` when path `n` led to `merge`.
    pub fn choice(&mut self, merge: usize, cases: Vec<Poly>) -> Poly {
        let interval =
            cases.iter().map(|case| self.atoms.interval(case)).reduce(Interval::hull).unwrap_or(Interval::ALL);
        let origin = cases.iter().map(|case| self.atoms.origin(case)).fold(Origin::Grid, Origin::max);
        self.atoms.fresh(Meaning::Choice(merge, cases), interval, origin).into()
    }

    /// The mask of the paths that can have led to `merge`.
    pub fn possible_paths(&self, merge: usize) -> (u32, Needs) {
        let Merge { paths, possible } = &self.merges[merge];
        possible.last().copied().unwrap_or(((1 << paths.len()) - 1, Needs::NOTHING))
    }

    /// Records that `path` led to `merge`, which is so if `needs` holds.
    pub fn take_path(&mut self, merge: usize, path: usize, needs: Needs) {
        self.push(Known::Paths(merge, 1 << path, needs));
        for mut known in self.merges[merge].paths[path].clone() {
            let (Known::Fact(Claim { needs: own, .. }) | Known::Paths(_, _, own)) = &mut known;
            *own = self.ledger.both(*own, needs);
            self.push(known);
        }
    }

    /// The facts about `atom`, newest first. Of many, only the newest and the oldest.
    pub fn facts_about(&self, atom: Atom) -> impl Iterator<Item = &Claim> {
        let places = self.about.get(&atom).map_or(&[][..], Vec::as_slice);
        ends(places, 6).rev().filter_map(|&place| match &self.trail[place] {
            Known::Fact(fact) => Some(fact),
            Known::Paths(..) => None,
        })
    }
}

/// The first and the last `count` items, each once.
pub fn ends<T>(items: &[T], count: usize) -> impl DoubleEndedIterator<Item = &T> {
    let (first, rest) = items.split_at(count.min(items.len()));
    first.iter().chain(&rest[rest.len().saturating_sub(count)..])
}
