//! Polynomials with integer coefficients. An operation whose result would be too large gives `None`.

use smallvec::SmallVec;

/// An unknown integer. Those that are the same in all work-items sort first, and then the older before the newer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u32);

impl Atom {
    const NONE: Self = Self(0);
    const VARYING: u32 = 1 << 31;

    pub fn new(index: usize, uniform: bool) -> Self {
        Self((index as u32 + 1) | if uniform { 0 } else { Self::VARYING })
    }

    pub fn index(self) -> usize {
        (self.0 & !Self::VARYING) as usize - 1
    }

    /// Whether the host can compute it from the inputs of a launch.
    pub fn is_uniform(self) -> bool {
        self.0 & Self::VARYING == 0
    }
}

const MAX_DEGREE: usize = 4;
const MAX_TERMS: usize = 24;

/// A product of atoms, the greatest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial([Atom; MAX_DEGREE]);

impl From<Atom> for Monomial {
    fn from(atom: Atom) -> Self {
        Self([atom, Atom::NONE, Atom::NONE, Atom::NONE])
    }
}

impl Monomial {
    pub const ONE: Self = Self([Atom::NONE; MAX_DEGREE]);

    pub fn atoms(self) -> impl Iterator<Item = Atom> {
        self.0.into_iter().take_while(|&atom| atom != Atom::NONE)
    }

    /// The greatest factor, and the others.
    pub fn split_first(self) -> Option<(Atom, Self)> {
        let first = self.atoms().next()?;
        Some((first, self.without(first)?))
    }

    fn times(self, other: Self) -> Option<Self> {
        let mut product = Self::ONE;
        for (place, atom) in self.atoms().chain(other.atoms()).enumerate() {
            *product.0.get_mut(place)? = atom;
        }
        product.0.sort_unstable_by(|a, b| b.cmp(a));
        Some(product)
    }

    /// The product without one factor `atom`, if it has one.
    pub fn without(mut self, atom: Atom) -> Option<Self> {
        let place = self.0.iter().position(|&factor| factor == atom)?;
        self.0[place] = Atom::NONE;
        self.0[place..].rotate_left(1);
        Some(self)
    }
}

type Terms = SmallVec<[(Monomial, i128); 3]>;

/// A sum of monomials, the greatest first, none with a zero coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(Terms);

impl From<i128> for Poly {
    fn from(constant: i128) -> Self {
        Self((constant != 0).then_some((Monomial::ONE, constant)).into_iter().collect())
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Self {
        Self([(atom.into(), 1)].into_iter().collect())
    }
}

impl Poly {
    fn collect(mut terms: SmallVec<[(Monomial, i128); 12]>) -> Option<Self> {
        terms.sort_unstable_by_key(|term| std::cmp::Reverse(term.0));
        let mut sum = Terms::new();
        for run in terms.chunk_by(|a, b| a.0 == b.0) {
            match run.iter().try_fold(0i128, |total, term| total.checked_add(term.1))? {
                0 => {}
                i128::MIN => return None,
                total => sum.push((run[0].0, total)),
            }
        }
        (sum.len() <= MAX_TERMS).then_some(Self(sum))
    }

    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.0
    }

    /// Every factor of every term, with repeats.
    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|term| term.0.atoms())
    }

    pub fn contains(&self, atom: Atom) -> bool {
        self.atoms().any(|other| other == atom)
    }

    /// The greatest atom.
    pub fn lead(&self) -> Option<Atom> {
        self.atoms().next()
    }

    pub fn is_uniform(&self) -> bool {
        self.lead().is_none_or(Atom::is_uniform)
    }

    pub fn as_const(&self) -> Option<i128> {
        self.lead().is_none().then(|| self.constant())
    }

    pub fn as_atom(&self) -> Option<Atom> {
        self.lead().filter(|&atom| *self == atom.into())
    }

    /// The term without atoms.
    pub fn constant(&self) -> i128 {
        self.0.last().filter(|term| term.0 == Monomial::ONE).map_or(0, |term| term.1)
    }

    /// The terms with atoms.
    pub fn variable_part(&self) -> Self {
        Self(self.0.iter().copied().filter(|term| term.0 != Monomial::ONE).collect())
    }

    pub fn negated(&self) -> Self {
        Self(self.0.iter().map(|&(monomial, coefficient)| (monomial, -coefficient)).collect())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        Self::collect(self.0.iter().chain(&other.0).copied().collect())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.negated())
    }

    pub fn offset(&self, by: i128) -> Option<Self> {
        self.plus(&by.into())
    }

    /// `-self - 1`, which is at least zero exactly where `self` is not.
    pub fn complement(&self) -> Option<Self> {
        self.negated().offset(-1)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut terms = SmallVec::new();
        for a in &self.0 {
            for b in &other.0 {
                terms.push((a.0.times(b.0)?, a.1.checked_mul(b.1)?));
            }
        }
        Self::collect(terms)
    }

    /// `(c, r)` such that `self = c * atom + r` and `r` is free of `atom`.
    pub fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut factor, mut rest) = (Terms::new(), Terms::new());
        for &(monomial, coefficient) in &self.0 {
            match monomial.without(atom) {
                Some(others) => factor.push((others, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        factor.sort_unstable_by_key(|term| std::cmp::Reverse(term.0));
        (Self(factor), Self(rest))
    }

    /// Replaces one power of `atom` in each term.
    pub fn substitute(&self, atom: Atom, with: &Self) -> Option<Self> {
        let (factor, rest) = self.split(atom);
        factor.times(with)?.plus(&rest)
    }

    /// The quotient, if the division leaves nothing over.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let &(lead, scale) = divisor.0.first()?;
        let (mut quotient, mut left) = (Self::default(), self.clone());
        while let Some(&(monomial, coefficient)) = left.0.first() {
            let monomial = lead.atoms().try_fold(monomial, Monomial::without)?;
            if coefficient % scale != 0 {
                return None;
            }
            let term = Self([(monomial, coefficient / scale)].into_iter().collect());
            left = left.minus(&term.times(divisor)?)?;
            quotient = quotient.plus(&term)?;
        }
        Some(quotient)
    }

    /// The polynomial with the smallest coefficients that is at least zero for the same integers.
    pub fn in_lowest_terms(mut self) -> Self {
        fn gcd(a: i128, b: i128) -> i128 {
            if b == 0 { a.abs() } else { gcd(b, a % b) }
        }
        let common = self.0.iter().filter(|term| term.0 != Monomial::ONE).fold(0, |common, term| gcd(common, term.1));
        if common > 1 {
            self.0.iter_mut().for_each(|term| term.1 = term.1.div_euclid(common));
            self.0.retain(|term| term.1 != 0);
        }
        self
    }

    /// A polynomial that is congruent modulo `2^bits`, in which `x + u32::MAX` reads as `x - 1`.
    pub fn modulo(mut self, bits: u32) -> Self {
        let modulus = 1i128 << bits;
        for (_, coefficient) in &mut self.0 {
            *coefficient %= modulus;
            if coefficient.abs() > modulus - modulus / 8 {
                *coefficient -= modulus * coefficient.signum();
            }
        }
        self.0.retain(|term| term.1 != 0);
        self
    }

    /// The exact value, given those of the atoms.
    pub fn evaluate(&self, value: impl Fn(Atom) -> Option<i128>) -> Option<i128> {
        self.0.iter().try_fold(0i128, |sum, &(monomial, coefficient)| {
            sum.checked_add(monomial.atoms().try_fold(coefficient, |product, atom| product.checked_mul(value(atom)?))?)
        })
    }
}
