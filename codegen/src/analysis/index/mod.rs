//! The one form of an index: a polynomial, so that equal and neighbouring indices are found however they were written.
//!
//! ```text
//! (y + 1) * width + x + 2    is    {width * y + width + x} + 2
//! ```
//!
//! Wrapping `+`, `-` and `*` are exact modulo the width of their type, so nothing here assumes an absence of overflow.
//! The prover's polynomials are of the unbounded integers instead, which is why it keeps its own.

mod define;

use std::hash::Hash;

pub use define::{Excess, integer};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::{Arena, GridQuery, Handle, InputSource, Label, Scalar, Value};
use crate::sort::sort;

/// Beyond these, a value counts as an atom of its own.
const MAX_TERMS: usize = 12;
const MAX_DEGREE: usize = 4;

/// An integer modulo the width of its base. Indices of one [`Indices`] that compare equal have the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    /// What is not constant.
    pub base: Base,
    /// What is, extended with its sign.
    pub offset: i64,
}

/// The part of an [`Index`] that is not constant.
pub type Base = Handle<Sum>;

/// Products of atoms, in order, each with a coefficient other than 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    bits: u32,
    terms: Terms,
}

/// Products with their coefficients, which are extended with their sign.
pub type Terms = SmallVec<[(Product, i64); 4]>;
/// The factors of a term.
pub type Product = SmallVec<[Handle<Atom>; MAX_DEGREE]>;

/// A number that is not taken apart. It is at least as wide as any sum that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// An id of the work-item along an axis.
    Grid(GridQuery, u8),
    /// A number of the launch.
    Input(InputSource),
    /// How many iterations this loop has finished.
    Iteration(Label),
    /// A narrower integer of this type, extended.
    Extended(Index, Scalar),
    /// The quotient of unsigned integers.
    Quotient(Index, Index),
    /// The remainder of unsigned integers.
    Remainder(Index, Index),
    /// What a variable holds where paths meet, by its number in the access summary.
    Phi(usize),
    /// Any other value.
    Value(Value),
}

/// The indices of one kernel.
#[derive(Clone, Debug)]
pub struct Indices {
    values: FxHashMap<Value, Index>,
    /// The first four are the empty sums, by the logarithm of their size in bytes.
    sums: Interned<Sum>,
    atoms: Interned<Atom>,
}

#[derive(Clone, Debug)]
struct Interned<T>(Arena<T>, FxHashMap<T, Handle<T>>);

impl<T: Clone + Eq + Hash> Interned<T> {
    fn new() -> Self {
        Self(Arena::default(), FxHashMap::default())
    }

    fn handle(&mut self, item: T) -> Handle<T> {
        *self.1.entry(item).or_insert_with_key(|item| self.0.add(item.clone()))
    }
}

/// The low `bits` of a number, extended with their sign.
pub fn wrap(number: i64, bits: u32) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

impl Index {
    /// A constant of 8, 16, 32 or 64 bits.
    pub fn constant(number: i64, bits: u32) -> Self {
        Self { base: Base::new((bits / 8).ilog2() as usize), offset: wrap(number, bits) }
    }

    /// Its value, extended with its sign, if it has no atom.
    pub fn as_constant(self) -> Option<i64> {
        (self.base.index() < 4).then_some(self.offset)
    }
}

impl Default for Indices {
    fn default() -> Self {
        let mut sums = Interned::new();
        for bits in [8, 16, 32, 64] {
            sums.handle(Sum { bits, terms: Terms::new() });
        }
        Self { values: FxHashMap::default(), sums, atoms: Interned::new() }
    }
}

impl std::ops::Index<Handle<Atom>> for Indices {
    type Output = Atom;

    fn index(&self, atom: Handle<Atom>) -> &Atom {
        &self.atoms.0[atom]
    }
}

impl Indices {
    /// The width that an index wraps at.
    pub fn bits(&self, index: Index) -> u32 {
        self.sums.0[index.base].bits
    }

    /// The terms of a base.
    pub fn terms(&self, base: Base) -> &Terms {
        &self.sums.0[base].terms
    }

    /// Every factor of every term, with repeats.
    pub fn atoms(&self, index: Index) -> impl Iterator<Item = Handle<Atom>> {
        self.terms(index.base).iter().flat_map(|(product, _)| product.iter().copied())
    }

    /// The atom that an index consists of, if there is nothing else to it.
    pub fn as_atom(&self, index: Index) -> Option<Atom> {
        match &self.terms(index.base)[..] {
            [(product, 1)] if index.offset == 0 && product.len() == 1 => Some(self[product[0]]),
            _ => None,
        }
    }

    /// How far `to` is from `from`, if that is a constant.
    pub fn distance(&self, from: Index, to: Index) -> Option<i64> {
        (from.base == to.base).then(|| wrap(to.offset.wrapping_sub(from.offset), self.bits(from)))
    }

    /// The low `bits` of an atom.
    pub fn atom(&mut self, atom: Atom, bits: u32) -> Index {
        let atom = self.atoms.handle(atom);
        self.sum(bits, smallvec![(smallvec![atom], 1)], 0)
    }

    /// Puts terms in their normal form.
    pub fn sum(&mut self, bits: u32, mut terms: Terms, offset: i64) -> Index {
        sort(&mut terms);
        terms.dedup_by(|next, kept| {
            let alike = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if alike { next.1 } else { 0 });
            alike
        });
        terms.retain(|(_, coefficient)| {
            *coefficient = wrap(*coefficient, bits);
            *coefficient != 0
        });
        Index { base: self.sums.handle(Sum { bits, terms }), offset: wrap(offset, bits) }
    }

    /// `left + right`, of one width. Like the other operations, it gives `None` if the result would be too large.
    pub fn add(&mut self, left: Index, right: Index) -> Option<Index> {
        self.add_multiple(left, right, 1)
    }

    /// `left - right`
    pub fn subtract(&mut self, left: Index, right: Index) -> Option<Index> {
        self.add_multiple(left, right, -1)
    }

    fn add_multiple(&mut self, left: Index, right: Index, scale: i64) -> Option<Index> {
        let (bits, offset) = (self.bits(left), left.offset.wrapping_add(right.offset.wrapping_mul(scale)));
        if right.as_constant().is_some() {
            return Some(Index { base: left.base, offset: wrap(offset, bits) });
        }
        let mut terms = self.terms(left.base).clone();
        terms.extend(scaled(self.terms(right.base), scale));
        let sum = self.sum(bits, terms, offset);
        (self.terms(sum.base).len() <= MAX_TERMS).then_some(sum)
    }

    /// `left * right`
    pub fn multiply(&mut self, left: Index, right: Index) -> Option<Index> {
        let (ours, theirs) = (self.terms(left.base), self.terms(right.base));
        let mut terms: Terms = scaled(ours, right.offset).chain(scaled(theirs, left.offset)).collect();
        for (our_atoms, scale) in ours {
            for (mut product, coefficient) in scaled(theirs, *scale) {
                product.extend_from_slice(our_atoms);
                sort(&mut product);
                terms.push((product, coefficient));
            }
        }
        let small = terms.len() <= MAX_TERMS && terms.iter().all(|(product, _)| product.len() <= MAX_DEGREE);
        small.then(|| self.sum(self.bits(left), terms, left.offset.wrapping_mul(right.offset)))
    }

    /// `start + step * Iteration(label)`
    pub fn progression(&mut self, start: Index, step: Index, label: Label) -> Option<Index> {
        let iteration = self.atom(Atom::Iteration(label), self.bits(start));
        let moved = self.multiply(iteration, step)?;
        self.add(start, moved)
    }

    /// An index of type `source`, cast to an integer of `bits`.
    pub fn cast(&mut self, index: Index, source: Scalar, bits: u32) -> Option<Index> {
        if source.bits() >= bits {
            return self.truncate(index, bits);
        }
        Some(match index.as_constant() {
            Some(number) if source.is_signed() => Index::constant(number, bits),
            Some(number) => Index::constant(number & source.max_value() as i64, bits),
            None => self.atom(Atom::Extended(index, source), bits),
        })
    }

    /// The low bits of an index, in which an extended atom is once more what it was.
    pub fn truncate(&mut self, index: Index, bits: u32) -> Option<Index> {
        if bits == self.bits(index) {
            return Some(index);
        }
        let mut total = Index::constant(index.offset, bits);
        for (product, coefficient) in self.terms(index.base).clone() {
            let mut term = Index::constant(coefficient, bits);
            for atom in product {
                let factor = match self[atom] {
                    Atom::Extended(inner, source) if source.bits() >= bits => self.truncate(inner, bits)?,
                    other => self.atom(other, bits),
                };
                term = self.multiply(term, factor)?;
            }
            total = self.add(total, term)?;
        }
        Some(total)
    }
}

fn scaled(terms: &Terms, scale: i64) -> impl Iterator<Item = (Product, i64)> {
    let terms = terms.iter().filter(move |_| scale != 0);
    terms.map(move |(product, coefficient)| (product.clone(), coefficient.wrapping_mul(scale)))
}
