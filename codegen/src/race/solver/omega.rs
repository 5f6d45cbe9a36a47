//! Decides whether linear equalities and inequalities have an integer solution, after Pugh's Omega test.
//!
//! Equalities are solved exactly, which is what settles parities and strides. Then one unknown after another is
//! eliminated from the inequalities by Fourier and Motzkin's method, and what is left is rounded to the integers, which
//! is what settles rows and tiles: `-w < w * (y - y') < w` becomes `y = y'`.

use super::linear::{Linear, Unknown};
use super::{Answer, Fuel, GaveUp, Model};
use crate::analysis::interval::Interval;
use crate::sort::sort;

/// Constraints that must all hold.
#[derive(Clone, Debug, Default)]
pub struct System {
    /// Of each unknown.
    pub bounds: Vec<Interval>,
    /// Each is zero.
    pub equalities: Vec<Linear>,
    /// Each is at least zero.
    pub inequalities: Vec<Linear>,
}

/// How an unknown that has gone gets its value, once the others have theirs.
enum Elimination {
    Equal(Unknown, Linear),
    /// It is the integer nearest to 0 that meets these inequalities.
    Bounded(Unknown, Vec<Linear>),
}

/// The inequalities that bound an unknown on one side.
#[derive(Clone, Copy, Default)]
struct Side {
    count: i64,
    greatest_coefficient: i128,
}

/// What is done with an unknown whose real values may all lie between two integers.
#[derive(Clone, Copy, PartialEq)]
enum Shadow {
    /// The problem is cut in two, unless one of the others settles it.
    Exact,
    /// It is eliminated as if it were real. If there is then no solution, there was none.
    Real,
    /// It is given so much room that an integer must fit. If there is then a solution, there was one.
    Dark,
}

/// The most inequalities that one elimination may make.
const MAX_NEW_ROWS: i64 = 120;

impl System {
    /// A solution, with small values by preference, or `None` if there is none.
    pub fn solve(self, fuel: &Fuel) -> Answer {
        self.solve_shadow(Shadow::Exact, fuel)
    }

    fn solve_shadow(mut self, shadow: Shadow, fuel: &Fuel) -> Answer {
        let mut eliminations = Vec::new();
        let mut model = loop {
            fuel.spend(1 + self.equalities.len() + self.inequalities.len())?;
            if !self.equalities.is_empty() {
                if !self.reduce_equalities()? {
                    return Ok(None);
                }
                eliminations.extend(self.substitute());
            } else if !self.tighten()? {
                return Ok(None);
            } else if self.equalities.is_empty() {
                let Some((gap, new_rows, unknown)) = self.easiest_unknown() else {
                    break self.bounds.iter().map(|bounds| 0.clamp(bounds.low, bounds.high)).collect();
                };
                if new_rows <= MAX_NEW_ROWS && (gap == 1 || shadow != Shadow::Exact) {
                    eliminations.push(self.project(unknown, shadow == Shadow::Dark)?);
                } else if shadow != Shadow::Exact {
                    return Err(GaveUp);
                } else if let Some(model) = self.branch(fuel)? {
                    break model;
                } else {
                    return Ok(None);
                }
            }
        };
        let extends = eliminations.iter().rev().all(|elimination| elimination.extend(&mut model));
        if extends { Ok(Some(model)) } else { Err(GaveUp) }
    }

    /// Puts constants for the unknowns that have only one value.
    fn settle(&self, row: &mut Linear) -> Result<(), GaveUp> {
        while let Some(&(unknown, _)) =
            row.terms.iter().find(|term| self.bounds[term.0].low == self.bounds[term.0].high)
        {
            row.substitute(unknown, &self.bounds[unknown].low.into());
        }
        if row.overflowed { Err(GaveUp) } else { Ok(()) }
    }

    /// Puts the equalities in their lowest terms. Says whether there can still be a solution.
    fn reduce_equalities(&mut self) -> Result<bool, GaveUp> {
        let mut waiting = std::mem::take(&mut self.equalities);
        while let Some(mut equality) = waiting.pop() {
            self.settle(&mut equality)?;
            match equality.common_factor() {
                0 if equality.constant == 0 => continue,
                common if common == 0 || equality.constant % common != 0 => return Ok(false),
                1 => {}
                common => equality = equality.map(|coefficient| coefficient / common),
            }
            let range = equality.range(&self.bounds);
            match self.split_digits(&equality) {
                _ if range.low > 0 || range.high < 0 => return Ok(false),
                Some(digits) => waiting.extend(digits),
                None => self.equalities.push(equality),
            }
        }
        Ok(true)
    }

    /// Removes an unknown by an equality, or else shrinks its coefficients as Euclid's algorithm does. The widest goes
    /// first, so that an index is put in terms of its row and column, whose bounds say more.
    fn substitute(&mut self) -> Option<Elimination> {
        let width = |unknown: Unknown| self.bounds[unknown].high.saturating_sub(self.bounds[unknown].low);
        let terms =
            self.equalities.iter().enumerate().flat_map(|(row, sum)| sum.terms.iter().map(move |&term| (row, term)));
        let (row, (unknown, coefficient)) = terms.min_by_key(|&(_, (unknown, size))| (size.abs(), -width(unknown)))?;
        let (equality, size) = (self.equalities.remove(row), coefficient.abs());
        let quotients = equality.clone().map(|other| (other * coefficient.signum() + size / 2).div_euclid(size));
        // For a coefficient of 1 this is the unknown's value. For any other it is that plus a new unknown.
        let value = Linear::unknown(unknown).combine(if size == 1 { 1 } else { 2 }, &quotients, -1);
        self.bounds_to_rows(unknown);
        self.equalities.extend((size > 1).then_some(equality));
        self.equalities.iter_mut().chain(&mut self.inequalities).for_each(|row| row.substitute(unknown, &value));
        Some(Elimination::Equal(unknown, value))
    }

    /// Takes `low + base * high = 0` apart, if `low` can be only one multiple of `base`, as a column cannot carry into
    /// a row. This keeps the bounds that substitution would blur.
    fn split_digits(&self, equality: &Linear) -> Option<[Linear; 2]> {
        equality.terms.iter().map(|term| term.1.abs()).filter(|&size| size > 1).find_map(|size| {
            let (large, small) = equality.terms.iter().partition(|term| term.1.abs() >= size);
            let (high, low) =
                (Linear { terms: large, ..0.into() }, Linear { terms: small, ..equality.constant.into() });
            let (base, range) = (high.common_factor(), low.range(&self.bounds));
            let is_narrow = range.high.checked_sub(range.low).is_some_and(|width| width / 2 < base);
            let multiple = range.high.checked_sub(range.high.rem_euclid(base)).filter(|_| is_narrow && base > 1)?;
            (multiple.checked_sub(base)? < range.low).then(|| [high + multiple, low - multiple])
        })
    }

    fn bounds_to_rows(&mut self, unknown: Unknown) {
        let Interval { low, high } = std::mem::replace(&mut self.bounds[unknown], Interval::ALL);
        self.inequalities.extend((low != Interval::ALL.low).then(|| Linear::unknown(unknown) - low));
        self.inequalities.extend((high != Interval::ALL.high).then(|| -Linear::unknown(unknown) + high));
    }

    /// Rounds each inequality, drops those that say nothing, and finds those that make an equality. Says whether there
    /// can still be a solution.
    fn tighten(&mut self) -> Result<bool, GaveUp> {
        let mut rows = Vec::with_capacity(self.inequalities.len());
        for mut row in std::mem::take(&mut self.inequalities) {
            self.settle(&mut row)?;
            if let common @ 2.. = row.common_factor() {
                row = row.map(|coefficient| coefficient.div_euclid(common));
            }
            let range = row.range(&self.bounds);
            if range.high < 0 || (range.low < 0 && !row.narrow(&mut self.bounds)) {
                return Ok(false);
            }
            rows.extend((range.low < 0 && row.terms.len() > 1).then_some(row));
        }
        // Of rows with the same terms, the first is now the tightest.
        sort(&mut rows);
        rows.dedup_by(|next, kept| next.terms == kept.terms);
        self.inequalities = rows;
        let mut equalities = Vec::new();
        for (row, width) in self.bands() {
            match width {
                ..0 => return Ok(false),
                0 => equalities.push(row.clone()),
                _ => {}
            }
        }
        self.equalities = equalities;
        Ok(true)
    }

    /// The sorted rows that are bounded from above by another, each with its greatest value.
    fn bands(&self) -> impl Iterator<Item = (&Linear, i128)> {
        let rows = &self.inequalities;
        rows.iter().filter(|row| row.terms[0].1 > 0).filter_map(|row| {
            let opposite = -row;
            let place = rows.binary_search_by(|other| other.terms.cmp(&opposite.terms)).ok()?;
            Some((row, row.constant + rows[place].constant))
        })
    }

    /// The unknown to eliminate next, after a coefficient that is 1 if that loses nothing, and the rows that it makes.
    fn easiest_unknown(&self) -> Option<(i128, i64, Unknown)> {
        let mut sides = vec![[Side::default(); 2]; self.bounds.len()];
        let mut used = Vec::new();
        for &(unknown, coefficient) in self.inequalities.iter().flat_map(|row| &row.terms) {
            let [below, above] = &mut sides[unknown];
            used.extend((below.count + above.count == 0).then_some(unknown));
            let side = if coefficient > 0 { below } else { above };
            *side =
                Side { count: side.count + 1, greatest_coefficient: side.greatest_coefficient.max(coefficient.abs()) };
        }
        let costs = used.into_iter().map(|unknown| {
            let [below, above] = sides[unknown];
            let gap = below.greatest_coefficient.min(above.greatest_coefficient).max(1);
            (gap, below.count * above.count, unknown)
        });
        costs.min_by_key(|&cost @ (_, new_rows, _)| (new_rows > MAX_NEW_ROWS, cost))
    }

    /// Replaces the inequalities in an unknown by those under which it has a real value, or with `dark` by those under
    /// which it is sure to have an integer one.
    fn project(&mut self, unknown: Unknown, dark: bool) -> Result<Elimination, GaveUp> {
        self.bounds_to_rows(unknown);
        let rows: Vec<Linear> = self.inequalities.extract_if(.., |row| row.coefficient(unknown) != 0).collect();
        let side = |sign: i128| {
            rows.iter().map(move |row| (row, sign * row.coefficient(unknown))).filter(|&(_, size)| size > 0)
        };
        for (below, a) in side(1) {
            for (above, b) in side(-1) {
                let margin = if dark { (a - 1).checked_mul(b - 1).ok_or(GaveUp)? } else { 0 };
                self.inequalities.push(below.combine(b, above, a) - margin);
            }
        }
        Ok(Elimination::Bounded(unknown, rows))
    }

    /// Solves a system from which no unknown can be eliminated exactly.
    fn branch(&self, fuel: &Fuel) -> Answer {
        if let Ok(answer) = self.clone().solve_shadow(Shadow::Real, fuel) {
            return Ok(answer);
        }
        let (band, width) = self.narrowest_band().ok_or(GaveUp)?;
        if width > 2
            && let Ok(Some(model)) = self.clone().solve_shadow(Shadow::Dark, fuel)
        {
            return Ok(Some(model));
        }
        for half in [-&band + width / 2, band - (width / 2 + 1)] {
            let mut system = self.clone();
            system.inequalities.push(half);
            if let Some(model) = system.solve(fuel)? {
                return Ok(Some(model));
            }
        }
        Ok(None)
    }

    /// A sum that lies between 0 and the least number.
    fn narrowest_band(&self) -> Option<(Linear, i128)> {
        let unknowns = self.inequalities.iter().flat_map(|row| &row.terms).filter_map(|&(unknown, _)| {
            let Interval { low, high } = self.bounds[unknown];
            Some((Linear::unknown(unknown) - low, high.checked_sub(low).filter(|&width| width < 1 << 100)?))
        });
        let bands = self.bands().map(|(row, width)| (row.clone(), width));
        bands.chain(unknowns).min_by_key(|&(_, width)| width)
    }
}

impl Elimination {
    /// Gives the unknown its value. Says whether it has one.
    fn extend(&self, model: &mut Model) -> bool {
        match self {
            Self::Equal(unknown, value) => model[*unknown] = value.evaluate(model),
            Self::Bounded(unknown, rows) => {
                model[*unknown] = 0;
                let Interval { mut low, mut high } = Interval::ALL;
                for row in rows {
                    let coefficient = row.coefficient(*unknown);
                    let limit = row.evaluate(model).div_euclid(coefficient.abs());
                    (low, high) =
                        if coefficient > 0 { (low.max(limit.saturating_neg()), high) } else { (low, high.min(limit)) };
                }
                if low > high {
                    return false;
                }
                model[*unknown] = 0.clamp(low, high);
            }
        }
        true
    }
}
