//! The values that an index takes in one part of one launch, where those have regular gaps.
//!
//! `plane * 1000 + i`, with `plane` in `0..3` and `i` in `0..500`, lies in three strips. Its bounds alone would overlap
//! those of the part that has the other half of each plane.

use super::Analysis;
use crate::proof::solver::{Atom, INFINITY, Interval, Meaning, Poly};

impl Analysis<'_> {
    /// At most `most` intervals that hold every value of `index`.
    pub(super) fn strips(&mut self, index: &Poly, most: usize) -> Vec<Interval> {
        let hull = self.extent(index);
        let mut index = self.spelled_out(index);
        let (mut offsets, mut strip) = (vec![0], hull);
        while let Some((multiples, rest, inner)) = self.peel(&index, most / offsets.len()) {
            offsets = offsets.iter().flat_map(|offset| multiples.iter().map(move |by| offset + by)).collect();
            (index, strip) = (rest, inner);
        }
        let moved = offsets.into_iter().map(|offset| strip.plus(Interval::point(offset)));
        moved.map(|strip| Interval::new(strip.low.max(hull.low), strip.high.min(hull.high))).collect()
    }

    fn extent(&mut self, poly: &Poly) -> Interval {
        let [low, high] = [self.solver.least(poly), self.solver.greatest(poly)].map(|bound| bound?.poly.as_const());
        Interval::new(low.unwrap_or(-INFINITY), high.unwrap_or(INFINITY))
    }

    /// Replaces the counters that move in steps by their start plus a number of steps.
    fn spelled_out(&self, index: &Poly) -> Poly {
        let expand = |index: &Poly| {
            index.atoms().find_map(|atom| {
                let Meaning::Bounded(laws) = &self.solver.atoms[atom].meaning else { return None };
                let is_equation = |law: &&Poly| law.split(atom).0 == 1.into() && laws.contains(&law.negated());
                index.substitute(atom, &laws.iter().find(is_equation)?.split(atom).1.negated())
            })
        };
        std::iter::successors(Some(index.clone()), expand).take(8).last().expect("there is a first")
    }

    /// Takes out the term with the longest stride, if the rest leaves gaps between its values and those are few.
    /// Gives its values, the rest, and the bounds of that.
    fn peel(&mut self, index: &Poly, most: usize) -> Option<(Vec<i128>, Poly, Interval)> {
        let stride_of = |atom: Atom| Some((atom, i128::from(i64::try_from(index.split(atom).0.as_const()?).ok()?)));
        let (atom, stride) = index.atoms().filter_map(stride_of).max_by_key(|term| term.1.abs())?;
        if stride.abs() < 2 {
            return None;
        }
        self.refuel();
        let steps = self.extent(&atom.into());
        let (first, last) = (i128::from(i32::try_from(steps.low).ok()?), i128::from(i32::try_from(steps.high).ok()?));
        if !(0..most as i128).contains(&(last - first)) {
            return None;
        }
        let rest = index.split(atom).1;
        let inner = self.extent(&rest);
        let leaves_gaps = first == last || inner.high.checked_sub(inner.low)? < stride.abs() - 1;
        leaves_gaps.then(|| ((first..=last).map(|step| step * stride).collect(), rest, inner))
    }
}
