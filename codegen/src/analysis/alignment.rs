//! Which indices are multiples of a power of two, so that a run of neighbours stays one through a cast or a division.
//!
//! ```text
//! (4 * x + 3) % width    is    (4 * x) % width + 3    in launches where 4 divides `width`
//! ```

use super::index::{Atom, Base, Index, Indices};
use super::launch::{Assumption, Assumptions};
use crate::ir::*;

/// Indices whose forms make use of what divides them, in launches like one.
pub struct AlignedIndices<'a> {
    pub indices: Indices,
    pub assumptions: &'a Assumptions<'a>,
    /// How many neighbours a tile has: the longest run that is worth keeping together through a division.
    pub run: u32,
}

impl AlignedIndices<'_> {
    /// Learns what an integer scalar is.
    pub fn define(&mut self, kernel: &Kernel, value: Value, expr: &Expr) -> Index {
        let Self { indices, assumptions, run } = self;
        indices.define_with(kernel, value, expr, &mut |indices, index, divisor| {
            Multiples { indices, assumptions }.excess(index, divisor, *run)
        })
    }

    /// Whether a base is a multiple of a power of two.
    pub fn is_multiple(&self, base: Base, factor: u64) -> bool {
        Multiples { indices: &self.indices, assumptions: self.assumptions }.is_multiple(base, factor)
    }
}

struct Multiples<'a> {
    indices: &'a Indices,
    assumptions: &'a Assumptions<'a>,
}

impl Multiples<'_> {
    /// How far `form` is past a multiple of the greatest factor that divides its base, and any divisor.
    ///
    /// Adding less than `m` to a multiple of `m` never wraps, so it may be done after an extension. If `m` divides the
    /// divisor, a run of `m` that starts at a multiple of `m` has one quotient: so neighbours share `i / width`.
    fn excess(&self, form: Index, divisor: Option<Index>, run: u32) -> i64 {
        let longest = if divisor.is_some() { run.min(16).into() } else { 64 };
        let mut factors = [64, 32, 16, 8, 4, 2].into_iter().filter(|&factor| factor <= longest);
        let factor = factors.find(|&factor| {
            form.offset.rem_euclid(factor as i64) != 0
                && divisor.is_none_or(|divisor| self.divides_form(divisor, factor, false))
                && self.is_multiple(form.base, factor)
                && divisor.is_none_or(|divisor| self.is_multiple(divisor.base, factor))
        });
        factor.map_or(0, |factor| form.offset.rem_euclid(factor as i64))
    }

    fn is_multiple(&self, base: Base, factor: u64) -> bool {
        // A first look that asks nothing, since each question may cost another variant.
        self.divides(base, factor, false) && self.divides(base, factor, true)
    }

    fn divides_form(&self, form: Index, factor: u64, ask: bool) -> bool {
        (form.offset as u64).is_multiple_of(factor) && self.divides(form.base, factor, ask)
    }

    fn divides(&self, base: Base, factor: u64, ask: bool) -> bool {
        self.indices.terms(base).iter().all(|(product, coefficient)| {
            let rest = factor >> coefficient.trailing_zeros();
            rest <= 1 || product.iter().any(|&atom| self.divides_atom(self.indices[atom], rest, ask))
        })
    }

    fn divides_atom(&self, atom: Atom, factor: u64, ask: bool) -> bool {
        match atom {
            Atom::Extended(form, _) => self.divides_form(form, factor, ask),
            Atom::Remainder(dividend, divisor) => {
                self.divides_form(dividend, factor, ask) && self.divides_form(divisor, factor, ask)
            }
            Atom::Input(source) => !ask || self.assumptions.ask(Assumption::Multiple(source, factor)),
            _ => false,
        }
    }
}
