//! Integers as polynomials, so that equal and neighbouring indices are found however they were written.
//!
//! Wrapping `+`, `-` and `*` are exact modulo the width of their type, so nothing here assumes an absence of overflow.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::analysis::launch::{Assumption, Assumptions};
use crate::ir::*;
use crate::sort::sort;

/// Beyond these, a value counts as an unknown of its own.
const MAX_TERMS: usize = 12;
const MAX_DEGREE: usize = 4;

/// An integer modulo the width of its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// What is not constant.
    pub base: Base,
    /// What is, extended with its sign.
    pub offset: i64,
}

pub type Base = Handle<Sum>;

/// Products of atoms, in order, each with a coefficient other than 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    bits: u32,
    terms: Terms,
}

type Terms = SmallVec<[(Product, i64); 4]>;
type Product = SmallVec<[Handle<Atom>; MAX_DEGREE]>;

/// An integer that is not taken apart. It is at least as wide as any sum that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Atom {
    Unknown(Value),
    /// How many turns the loop with this counter has done.
    Turns(Value),
    Input(InputSource),
    /// A narrower integer of this type, extended.
    Extended(Form, Scalar),
    /// Of unsigned integers.
    Quotient(Form, Form),
    Remainder(Form, Form),
}

pub struct Algebra<'f, 'l> {
    pub assumptions: &'f mut Assumptions<'l>,
    /// How many neighbours a tile has: the longest run that is worth keeping together through a division.
    run: u32,
    forms: FxHashMap<Value, Form>,
    sums: Interned<Sum>,
    atoms: Interned<Atom>,
}

struct Interned<T>(Arena<T>, FxHashMap<T, Handle<T>>);

impl<T: Clone + Eq + std::hash::Hash> Interned<T> {
    fn new() -> Self {
        Self(Arena::default(), FxHashMap::default())
    }

    fn handle(&mut self, item: T) -> Handle<T> {
        *self.1.entry(item).or_insert_with_key(|item| self.0.add(item.clone()))
    }
}

fn wrap(number: i64, bits: u32) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

/// The type of an integer scalar.
pub fn integer(ty: Type) -> Option<Scalar> {
    (ty.lanes == 1 && ty.scalar.is_integer()).then_some(ty.scalar)
}

impl<'f, 'l> Algebra<'f, 'l> {
    pub fn new(assumptions: &'f mut Assumptions<'l>, run: u32) -> Self {
        Self { assumptions, run, forms: FxHashMap::default(), sums: Interned::new(), atoms: Interned::new() }
    }

    /// The form of an integer scalar.
    pub fn form(&mut self, kernel: &Kernel, operand: Operand) -> Form {
        match operand {
            Operand::Const(constant) => self.sum(constant.scalar.bits(), Terms::new(), constant.bits as i64),
            Operand::Value(value) => match self.forms.get(&value) {
                Some(&form) => form,
                None => self.atom(Atom::Unknown(value), kernel.values[value].ty.scalar.bits()),
            },
        }
    }

    pub fn is_constant(&self, form: Form) -> bool {
        self.sums.0[form.base].terms.is_empty()
    }

    /// How far `to` is from `from`, which has the same base.
    pub fn distance(&self, from: Form, to: Form) -> i64 {
        wrap(to.offset.wrapping_sub(from.offset), self.bits(from))
    }

    /// Learns what an integer scalar is.
    pub fn define(&mut self, kernel: &Kernel, value: Value, expr: &Expr) -> Form {
        let scalar = kernel.values[value].ty.scalar;
        let form = self.of_expr(kernel, scalar, expr).unwrap_or_else(|| self.atom(Atom::Unknown(value), scalar.bits()));
        self.forms.insert(value, form);
        form
    }

    /// Learns what the counter of a loop with a step is.
    pub fn define_counter(&mut self, kernel: &Kernel, counted: &ForLoop) {
        let Walk::Step { step, .. } = counted.walk else { return };
        let (start, step) = (self.form(kernel, counted.start), self.form(kernel, step));
        let turns = self.atom(Atom::Turns(counted.counter), self.bits(start));
        if let Some(form) = self.multiply(turns, step).and_then(|moved| self.add(start, moved, 1)) {
            self.forms.insert(counted.counter, form);
        }
    }

    /// Whether a base is a multiple of a power of two, in launches like this one.
    pub fn is_multiple(&mut self, base: Base, factor: u64) -> bool {
        // A first look that asks nothing, since each question may cost another variant.
        self.divides(base, factor, false) && self.divides(base, factor, true)
    }

    fn divides(&mut self, base: Base, factor: u64, ask: bool) -> bool {
        self.sums.0[base].terms.clone().iter().all(|(product, coefficient)| {
            let rest = factor >> coefficient.trailing_zeros();
            rest <= 1 || product.iter().any(|&atom| self.divides_atom(self.atoms.0[atom], rest, ask))
        })
    }

    fn divides_atom(&mut self, atom: Atom, factor: u64, ask: bool) -> bool {
        let mut divides =
            |form: Form| (form.offset as u64).is_multiple_of(factor) && self.divides(form.base, factor, ask);
        match atom {
            Atom::Extended(form, _) => divides(form),
            Atom::Remainder(dividend, divisor) => divides(dividend) && divides(divisor),
            Atom::Input(source) => !ask || self.assumptions.ask(Assumption::Multiple(source, factor)),
            Atom::Unknown(_) | Atom::Turns(_) | Atom::Quotient(..) => false,
        }
    }

    fn of_expr(&mut self, kernel: &Kernel, scalar: Scalar, expr: &Expr) -> Option<Form> {
        let bits = scalar.bits();
        match *expr {
            Expr::Input(input) => Some(self.atom(Atom::Input(kernel.inputs[input].source), bits)),
            Expr::Copy(from) | Expr::Cast(from) | Expr::Bitcast(from) => {
                let source = integer(kernel.type_of(from))?;
                let form = self.form(kernel, from);
                if source.bits() < bits { Some(self.extend(form, source, bits)) } else { self.truncate(form, bits) }
            }
            Expr::Neg(from) => {
                let (zero, form) = (self.constant(0, bits), self.form(kernel, from));
                self.add(zero, form, -1)
            }
            Expr::Binary(op, left, right) => {
                let (left, form) = (self.form(kernel, left), self.form(kernel, right));
                let known = right.as_const().map(|constant| constant.bits);
                let power = known.map(|amount| self.constant(1 << (amount % u64::from(bits)), bits));
                match op {
                    BinaryOp::Add => self.add(left, form, 1),
                    BinaryOp::Sub => self.add(left, form, -1),
                    BinaryOp::Mul => self.multiply(left, form),
                    BinaryOp::Shl => self.multiply(left, power?),
                    _ if scalar.is_signed() => None,
                    BinaryOp::Div => Some(self.divide(left, form).0),
                    BinaryOp::Rem => Some(self.divide(left, form).1),
                    BinaryOp::Shr => Some(self.divide(left, power?).0),
                    BinaryOp::And => {
                        let modulus = known?.checked_add(1).filter(|m| m.is_power_of_two() && m.ilog2() < bits)?;
                        let modulus = self.constant(modulus as i64, bits);
                        Some(self.divide(left, modulus).1)
                    }
                    BinaryOp::Or | BinaryOp::Xor => None,
                }
            }
            _ => None,
        }
    }

    fn bits(&self, form: Form) -> u32 {
        self.sums.0[form.base].bits
    }

    fn constant(&mut self, number: i64, bits: u32) -> Form {
        self.sum(bits, Terms::new(), number)
    }

    fn atom(&mut self, atom: Atom, bits: u32) -> Form {
        let atom = self.atoms.handle(atom);
        self.sum(bits, smallvec![(smallvec![atom], 1)], 0)
    }

    /// Puts terms in their normal form.
    fn sum(&mut self, bits: u32, mut terms: Terms, offset: i64) -> Form {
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
        Form { base: self.sums.handle(Sum { bits, terms }), offset: wrap(offset, bits) }
    }

    /// `left + scale * right`
    fn add(&mut self, left: Form, right: Form, scale: i64) -> Option<Form> {
        let (bits, offset) = (self.bits(left), left.offset.wrapping_add(right.offset.wrapping_mul(scale)));
        if self.is_constant(right) {
            return Some(Form { base: left.base, offset: wrap(offset, bits) });
        }
        let mut terms = self.sums.0[left.base].terms.clone();
        terms.extend(scaled(&self.sums.0[right.base].terms, scale));
        (terms.len() <= MAX_TERMS).then(|| self.sum(bits, terms, offset))
    }

    fn multiply(&mut self, left: Form, right: Form) -> Option<Form> {
        let (ours, theirs) = (&self.sums.0[left.base].terms, &self.sums.0[right.base].terms);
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

    /// The low bits of a form, in which an extended atom is once more what it was.
    fn truncate(&mut self, form: Form, bits: u32) -> Option<Form> {
        if bits == self.bits(form) {
            return Some(form);
        }
        let mut total = self.constant(form.offset, bits);
        for (product, coefficient) in self.sums.0[form.base].terms.clone() {
            let mut term = self.constant(coefficient, bits);
            for atom in product {
                let factor = match self.atoms.0[atom] {
                    Atom::Extended(inner, source) if source.bits() >= bits => self.truncate(inner, bits)?,
                    other => self.atom(other, bits),
                };
                term = self.multiply(term, factor)?;
            }
            total = self.add(total, term, 1)?;
        }
        Some(total)
    }

    /// Adding less than `m` to a multiple of `m` never wraps, so it may be done after the extension.
    fn extend(&mut self, form: Form, source: Scalar, bits: u32) -> Form {
        if self.is_constant(form) {
            return self.constant(Const::int(source, form.offset.into()).as_int() as i64, bits);
        }
        let factors = [64, 32, 16, 8, 4, 2].map(|factor| (factor, None));
        let (aligned, excess) = self.round_down(form, factors);
        Form { offset: excess, ..self.atom(Atom::Extended(aligned, source), bits) }
    }

    /// The quotient and the remainder. If `m` divides the divisor, a run of `m` that starts at a multiple of `m` has
    /// one quotient: so the neighbours in a tile share `i / width`.
    fn divide(&mut self, dividend: Form, divisor: Form) -> (Form, Form) {
        let (bits, run) = (self.bits(dividend), u64::from(self.run));
        let factors = [16, 8, 4, 2].into_iter().filter(|&factor| factor <= run).map(|factor| (factor, Some(divisor)));
        let (aligned, excess) = self.round_down(dividend, factors);
        let remainder = self.atom(Atom::Remainder(aligned, divisor), bits);
        (self.atom(Atom::Quotient(aligned, divisor), bits), Form { offset: excess, ..remainder })
    }

    /// Splits a form into a multiple of the first factor that divides its base, and the rest. That factor must also
    /// divide the form beside it.
    fn round_down(&mut self, form: Form, factors: impl IntoIterator<Item = (u64, Option<Form>)>) -> (Form, i64) {
        for (factor, also) in factors {
            let excess = form.offset.rem_euclid(factor as i64);
            if excess != 0
                && also.is_none_or(|other| {
                    (other.offset as u64).is_multiple_of(factor) && self.divides(other.base, factor, false)
                })
                && self.is_multiple(form.base, factor)
                && also.is_none_or(|other| self.is_multiple(other.base, factor))
            {
                return (Form { offset: form.offset - excess, ..form }, excess);
            }
        }
        (form, 0)
    }
}

fn scaled(terms: &Terms, scale: i64) -> impl Iterator<Item = (Product, i64)> {
    let terms = terms.iter().filter(move |_| scale != 0);
    terms.map(move |(product, coefficient)| (product.clone(), coefficient.wrapping_mul(scale)))
}
