//! What each atom stands for.

use rustc_hash::FxHashMap;

use super::{Atom, Function, Interval, Poly};
use crate::ir::{Expr, InputSource, Scalar};

/// The meaning of an atom.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Meaning {
    /// A number that the host knows, stored as this type.
    Input(InputSource, Scalar),
    /// A function of older atoms.
    Apply(Function, Poly, Poly),
    /// Depends on the path that led to this merge: one polynomial for each.
    Choice(usize, Vec<Poly>),
    /// 1 where this boolean expression is true, else 0.
    Test(Expr),
    /// Known only by these polynomials in it and older atoms, which are at least zero.
    Bounded(Vec<Poly>),
}

/// The least predictable thing that a number depends on, to tell the user why a check stayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Launch,
    Grid,
    Operation,
    Loop,
    Memory,
}

/// All that is known of an atom wherever it is mentioned.
#[derive(Clone, Debug)]
pub struct AtomInfo {
    pub meaning: Meaning,
    pub interval: Interval,
    pub origin: Origin,
    /// Its value in the launch that guides the proofs, if it is uniform.
    pub witness: Option<i128>,
}

/// The table of atoms.
#[derive(Default)]
pub struct Atoms {
    infos: Vec<AtomInfo>,
    applied: FxHashMap<(Function, Poly, Poly), Atom>,
    inputs: FxHashMap<(InputSource, Scalar), Atom>,
}

impl std::ops::Index<Atom> for Atoms {
    type Output = AtomInfo;

    fn index(&self, atom: Atom) -> &AtomInfo {
        &self.infos[atom.index()]
    }
}

impl Atoms {
    /// The next atom that varies. It is greater than all that exist.
    pub fn next(&self) -> Atom {
        Atom::new(self.infos.len(), false)
    }

    fn add(&mut self, info: AtomInfo, uniform: bool) -> Atom {
        self.infos.push(info);
        Atom::new(self.infos.len() - 1, uniform)
    }

    /// A new atom that varies.
    pub fn fresh(&mut self, meaning: Meaning, interval: Interval, origin: Origin) -> Atom {
        self.add(AtomInfo { meaning, interval, origin, witness: None }, false)
    }

    /// A new atom in `interval` that is at least each of `lower` and at most each of `upper`.
    pub fn bounded(&mut self, lower: &[Poly], upper: &[Poly], mut interval: Interval, origin: Origin) -> Poly {
        let atom = Poly::from(self.next());
        interval.low = lower.iter().map(|bound| self.interval(bound).low).fold(interval.low, i128::max);
        interval.high = upper.iter().map(|bound| self.interval(bound).high).fold(interval.high, i128::min);
        let origin = lower.iter().chain(upper).map(|bound| self.origin(bound)).fold(origin, Origin::max);
        let symbolic = |bound: &&Poly| bound.lead().is_some();
        let above = lower.iter().filter(symbolic).map(|bound| atom.minus(bound));
        let laws = above.chain(upper.iter().filter(symbolic).map(|bound| bound.minus(&atom))).flatten().collect();
        self.fresh(Meaning::Bounded(laws), interval, origin);
        atom
    }

    pub fn input(&mut self, source: InputSource, scalar: Scalar, witness: Option<i128>) -> Atom {
        if let Some(&atom) = self.inputs.get(&(source, scalar)) {
            return atom;
        }
        let mut interval = Interval::of(scalar);
        if let InputSource::GridSize(_) = source {
            // No work-item of an empty grid runs.
            interval.low = 1;
        }
        let info = AtomInfo { meaning: Meaning::Input(source, scalar), interval, origin: Origin::Launch, witness };
        let atom = self.add(info, true);
        self.inputs.insert((source, scalar), atom);
        atom
    }

    /// `function(a, b)`. The same arguments give the same atom.
    pub fn apply(&mut self, function: Function, a: Poly, b: Poly) -> Poly {
        if let Some(simpler) = self.simplify(function, &a, &b) {
            return simpler;
        }
        let commutes = !matches!(function, Function::Div | Function::Rem | Function::PowerOfTwo);
        let key = if commutes && b < a { (function, b, a) } else { (function, a, b) };
        if let Some(&atom) = self.applied.get(&key) {
            return atom.into();
        }
        let (_, a, b) = key.clone();
        if function == Function::Rem {
            // The laws of a remainder mention the quotient, which must be the older.
            self.apply(Function::Div, a.clone(), b.clone());
        }
        let uniform = a.is_uniform() && b.is_uniform();
        let info = AtomInfo {
            interval: function.image(self.interval(&a), self.interval(&b)),
            origin: self.origin(&a).max(self.origin(&b)),
            witness: self.witness(&a).zip(self.witness(&b)).map(|(a, b)| function.apply(a, b)),
            meaning: Meaning::Apply(function, a, b),
        };
        let atom = self.add(info, uniform);
        self.applied.insert(key, atom);
        atom.into()
    }

    fn simplify(&self, function: Function, a: &Poly, b: &Poly) -> Option<Poly> {
        if let (Some(a), Some(b)) = (a.as_const(), b.as_const()) {
            return Some(function.apply(a, b).max(-i128::MAX).into());
        }
        match function {
            Function::Div | Function::Rem => {
                let divisor = b.as_const().filter(|&divisor| divisor > 0)?;
                let Interval { low, high } = self.interval(a);
                let bounded = low.abs().max(high.abs()) < super::INFINITY;
                let quotient = match a.variable_part().divided_by(b) {
                    Some(quotient) => quotient.offset(a.constant().div_euclid(divisor))?,
                    None if bounded && low.div_euclid(divisor) == high.div_euclid(divisor) => {
                        low.div_euclid(divisor).into()
                    }
                    None => return None,
                };
                if function == Function::Div { Some(quotient) } else { a.minus(&quotient.times(b)?) }
            }
            Function::Min | Function::Max => {
                let gap = self.interval(&b.minus(a)?);
                let a_is_less = gap.low >= 0;
                (a_is_less || gap.high <= 0)
                    .then(|| if a_is_less == (function == Function::Min) { a } else { b }.clone())
            }
            _ => None,
        }
    }

    pub fn interval(&self, poly: &Poly) -> Interval {
        poly.terms().iter().fold(Interval::point(0), |sum, &(monomial, coefficient)| {
            sum.plus(
                monomial.atoms().fold(Interval::point(coefficient), |product, atom| product.times(self[atom].interval)),
            )
        })
    }

    pub fn origin(&self, poly: &Poly) -> Origin {
        poly.atoms().map(|atom| self[atom].origin).max().unwrap_or(Origin::Launch)
    }

    /// The value in the launch that guides the proofs.
    pub fn witness(&self, poly: &Poly) -> Option<i128> {
        poly.evaluate(|atom| self[atom].witness)
    }
}
