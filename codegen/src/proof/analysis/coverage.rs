//! Which bytes of the arguments are touched: all that a part of the grid might, and those that are certainly written.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::symbolic::{Bounds, Stored};
use super::{Analysis, Launches, Touch};
use crate::ir::{Access, Address, AtomicOp, Expr, Memory, MemoryInfo, Space, Statement, Stmt, Value};
use crate::proof::Reason;
use crate::proof::solver::{Atom, Claim, Function, Interval, Meaning, Needs, Origin, Poly, ends};
use crate::sort::{sort, sort_by_key};

#[derive(Default)]
pub struct Coverage {
    /// What every work-item that has ended so far has written.
    by_all: Option<Vec<Stored>>,
    /// The memories whose old contents may be read.
    read: FxHashSet<Memory>,
    /// What it takes for each load from another memory to follow a store.
    loads: Vec<(Memory, Needs)>,
    /// For each axis, where the guards around a store end it, if that is before the grid does.
    guarded_ends: [Option<Poly>; 3],
}

impl Analysis<'_> {
    pub(super) fn note_access(&mut self, statement: &Statement) {
        let Some(address) = statement.kind.address() else { return };
        let Space::Global { access, .. } = self.kernel.memories[address.memory].space else { return };
        let (ty, reads, writes) = match &statement.kind {
            Stmt::Store(_, stored) => (self.kernel.type_of(*stored), false, true),
            Stmt::Let(value, expr) => {
                (self.kernel.values[*value].ty, true, matches!(expr, Expr::Atomic(op, ..) if *op != AtomicOp::Load))
            }
            _ => return,
        };
        let unit = ty.scalar.bytes() as i128;
        let bytes = unit * i128::from(ty.lanes);
        match self.launches {
            Launches::Part(.., most) => {
                let index = self.exact(address.index).poly;
                let bytes_of = |indices: Interval| {
                    indices.low.saturating_mul(unit)..indices.high.saturating_mul(unit).saturating_add(bytes)
                };
                let bytes = self.strips(&index, most).into_iter().map(bytes_of).collect();
                let indirect = self.solver.atoms.origin(&index) == Origin::Memory;
                self.findings.touches.push(Touch { memory: address.memory, bytes, writes, indirect, at: statement.at });
            }
            Launches::Like(_)
                if matches!(access, Access::Write | Access::Own) && !self.coverage.read.contains(&address.memory) =>
            {
                let place = self.place_of(address, unit, bytes);
                if !reads {
                    self.state.stored.extend(place);
                    self.note_guards();
                } else if let Some(needs) = place.and_then(|place| self.was_stored(&place)) {
                    self.coverage.loads.push((address.memory, needs));
                } else {
                    self.coverage.read.insert(address.memory);
                }
            }
            _ => {}
        }
    }

    fn place_of(&mut self, address: Address, unit: i128, bytes: i128) -> Option<Stored> {
        let Claim { poly, needs } = self.exact(address.index);
        Some(Stored { memory: address.memory, start: poly.times(&unit.into())?, bytes, repeats: Vec::new(), needs })
    }

    fn note_guards(&mut self) {
        for (axis, known) in self.grid.iter().zip(&mut self.coverage.guarded_ends) {
            let (Some(id), atoms) = (axis.global.as_atom(), &self.solver.atoms) else { continue };
            let ends = self.solver.facts_about(id).filter_map(|fact| fact.poly.plus(&axis.global)?.offset(1));
            let early = |end: &Poly| end.is_uniform() && atoms.witness(end) < atoms.witness(&axis.size);
            // The nearest guard on this path counts, and the farthest of all paths.
            let nearest = ends.filter(early).min_by_key(|end| atoms.witness(end));
            *known = known.take().into_iter().chain(nearest).max_by_key(|end| atoms.witness(end));
        }
    }

    fn was_stored(&mut self, place: &Stored) -> Option<Needs> {
        let earlier: Vec<Stored> =
            ends(&self.state.stored, 16).filter(|stored| stored.memory == place.memory).cloned().collect();
        earlier.iter().rev().find_map(|stored| {
            let length = match &stored.repeats[..] {
                [] => stored.bytes.into(),
                [(stride, count)] if stride.as_const() == Some(stored.bytes) => stride.times(count)?,
                _ => return None,
            };
            let inset = place.start.minus(&stored.start)?;
            let inside = [self.solver.prove(&inset)?, self.solver.prove(&length.minus(&inset)?.offset(-place.bytes)?)?];
            Some(self.solver.ledger.all(inside.into_iter().chain([place.needs, stored.needs])))
        })
    }

    pub(super) fn stored_on_all<'s>(&mut self, mut paths: impl Iterator<Item = &'s [Stored]>) -> Vec<Stored> {
        let mut common = paths.next().unwrap_or_default().to_vec();
        for path in paths {
            common.retain_mut(|a| {
                let same = |b: &&Stored| {
                    (a.memory, &a.start, a.bytes, &a.repeats) == (b.memory, &b.start, b.bytes, &b.repeats)
                };
                path.iter().find(same).map(|b| a.needs = self.solver.ledger.both(a.needs, b.needs)).is_some()
            });
        }
        common
    }

    pub(super) fn end_work_item(&mut self) {
        let now: Vec<Stored> = ends(&self.state.stored, 64).cloned().collect();
        let before = self.coverage.by_all.take();
        self.coverage.by_all = Some(self.stored_on_all(before.as_deref().into_iter().chain([&now[..]])));
    }

    /// Records what a finished loop wrote, given what each iteration did.
    pub(super) fn repeat_stores(
        &mut self,
        each_turn: Vec<Stored>,
        counter: Value,
        bounds: &Bounds,
        first_inside: Atom,
    ) {
        let Some(counter) = self.state.number(counter.into()).poly.as_atom() else { return };
        let Some(count) = bounds.end.minus(&bounds.start).filter(Poly::is_uniform) else { return };
        for mut stored in each_turn {
            let stride = stored.start.split(counter).0;
            let first = stored.start.substitute(counter, &bounds.start);
            if let Some(start) =
                first.filter(|first| stride.is_uniform() && first.lead().is_none_or(|lead| lead < first_inside))
            {
                stored.repeats.push((stride, count.clone()));
                let needs = self.both(stored.needs, bounds.needs);
                self.state.stored.push(Stored { start, needs, ..stored });
            }
        }
    }

    pub(super) fn find_overwritten(&mut self) {
        if self.findings.remaining.iter().any(|check| check.reason == Reason::MayFail) {
            return;
        }
        let Coverage { by_all, read, loads, guarded_ends } = std::mem::take(&mut self.coverage);
        let memories = &self.kernel.memories;
        let mut candidates: Vec<(Memory, usize)> = Vec::new();
        for (memory, info) in memories.iter().filter(|(memory, _)| !read.contains(memory)) {
            let Space::Global { argument, access: Access::Write | Access::Own, .. } = info.space else { continue };
            let holds_it = |(_, info): &(_, &MemoryInfo)| matches!(info.space, Space::Global { argument: same, .. } if same == argument);
            candidates.extend((memories.iter().filter(holds_it).count() == 1).then_some((memory, argument)));
        }
        let accept = |this: &mut Self, (memory, argument), by_all: &[Stored], given| {
            let needs = this.covers(memory, by_all)?;
            let loads = loads.iter().filter(|load| load.0 == memory).map(|load| load.1);
            this.findings.needs.extend(loads.chain([needs, given]));
            this.findings.overwritten.push(argument);
            Some(())
        };
        let by_all = by_all.unwrap_or_default();
        candidates.retain(|&candidate| accept(self, candidate, &by_all, Needs::NOTHING).is_none());
        if !candidates.is_empty()
            && guarded_ends.iter().any(Option::is_some)
            && let Some((by_all, needs)) = self.stored_before(&guarded_ends)
        {
            candidates.into_iter().for_each(|candidate| _ = accept(self, candidate, &by_all, needs));
        }
    }

    /// What every work-item writes whose ids are below `ends`. The others pad the grid, and only add to that.
    fn stored_before(&mut self, ends: &[Option<Poly>]) -> Option<(Vec<Stored>, Needs)> {
        self.refuel();
        let mut needs = Vec::new();
        for (axis, end) in ends.iter().enumerate().take(self.grid.len()) {
            let Some(end) = end else { continue };
            needs.extend([self.solver.prove(&end.offset(-1)?)?, self.solver.prove(&self.grid[axis].size.minus(end)?)?]);
        }
        self.describe_grid(ends);
        // Nothing else that this walk finds holds for the whole grid.
        let (findings, misses) = (std::mem::take(&mut self.findings), self.solver.misses.len());
        self.narrow = false;
        self.walk_work_item();
        needs.extend(std::mem::replace(&mut self.findings, findings).needs);
        self.solver.misses.truncate(misses);
        Some((self.coverage.by_all.take()?, self.solver.ledger.all(needs)))
    }

    /// Proves that all work-items together write every byte of `memory`.
    fn covers(&mut self, memory: Memory, by_all: &[Stored]) -> Option<Needs> {
        // Fields of one element differ only in a constant.
        let mut patterns: BTreeMap<_, Vec<(Range<i128>, Needs)>> = BTreeMap::new();
        for stored in by_all.iter().filter(|stored| stored.memory == memory) {
            self.refuel();
            let repeated = self.over_grid(stored.clone()).or_else(|| self.over_groups(stored.clone()));
            if let Some(Stored { start, bytes, repeats, needs, .. }) = repeated {
                let bytes = start.constant()..start.constant().saturating_add(bytes);
                patterns.entry((start.variable_part(), repeats)).or_default().push((bytes, needs));
            }
        }
        patterns.into_iter().find_map(|((base, repeats), mut pieces)| {
            self.refuel();
            sort_by_key(&mut pieces, |piece| piece.0.start);
            let (mut run, mut needs) = pieces[0].clone();
            for (piece, piece_needs) in pieces {
                if piece.start <= run.end {
                    (run.end, needs) = (run.end.max(piece.end), self.both(needs, piece_needs));
                }
            }
            let proof = self.tiles(memory, base.offset(run.start)?, run.end.checked_sub(run.start)?.into(), repeats)?;
            Some(self.both(needs, proof))
        })
    }

    /// Turns the ids in `stored.start` into repeats.
    fn over_grid(&mut self, mut stored: Stored) -> Option<Stored> {
        while let Some(lead) = stored.start.lead().filter(|lead| !lead.is_uniform()) {
            self.solver.spend()?;
            let atom = Poly::from(lead);
            let is_local = |(local, _): &&(Poly, Poly)| *local == atom;
            let equal = if let Some(axis) = self.grid.iter().find(|axis| axis.global == atom) {
                stored.repeats.push((Some(stored.start.split(lead).0).filter(Poly::is_uniform)?, axis.end.clone()));
                Poly::default()
            } else if let Some(axis) =
                self.grid.iter().position(|axis| axis.in_group.as_ref().filter(is_local).is_some())
            {
                let width = i128::from(self.kernel.group_size?[axis]);
                self.grid[axis].global.minus(&self.grid[axis].in_group.as_ref()?.1.times(&width.into())?)?
            } else if let Meaning::Apply(Function::Rem, a, b) = self.solver.atoms[lead].meaning.clone() {
                let positive = self.solver.prove(&b.offset(-1)?)?;
                stored.needs = self.both(stored.needs, positive);
                self.solver.remainder(&a, &b)?
            } else {
                return None;
            };
            stored.start = stored.start.substitute(lead, &equal)?;
        }
        sort(&mut stored.repeats);
        Some(stored)
    }

    /// The same for the full groups, where the local and the group ids do not add up to global ones.
    fn over_groups(&mut self, mut stored: Stored) -> Option<Stored> {
        for (axis, width) in self.grid.iter().zip(self.kernel.group_size?) {
            let (width, (local, group)) = (Poly::from(i128::from(width)), axis.in_group.as_ref()?);
            stored.start = stored.start.substitute(axis.global.as_atom()?, &group.times(&width)?.plus(local)?)?;
            let groups = self.solver.atoms.apply(Function::Div, axis.end.clone(), width.clone());
            for (id, count) in [(local, width), (group, groups)] {
                let (stride, rest) = stored.start.split(id.as_atom()?);
                stored.repeats.push((Some(stride).filter(Poly::is_uniform)?, count));
                stored.start = rest;
            }
        }
        sort(&mut stored.repeats);
        stored.start.is_uniform().then_some(stored)
    }

    /// Proves that `length` bytes from `start`, so repeated, leave no gap in `memory`.
    fn tiles(
        &mut self,
        memory: Memory,
        mut start: Poly,
        mut length: Poly,
        mut repeats: Vec<(Poly, Poly)>,
    ) -> Option<Needs> {
        let mut conditions = Vec::new();
        sort_by_key(&mut repeats, |(stride, _)| self.solver.atoms.witness(stride).map(i128::unsigned_abs));
        for (mut stride, count) in repeats {
            let more = count.offset(-1)?;
            if self.solver.atoms.witness(&stride)? < 0 {
                start = start.plus(&stride.times(&more)?)?;
                stride = stride.negated();
            }
            conditions.push(length.minus(&stride)?);
            length = length.plus(&stride.times(&more)?)?;
            conditions.extend([stride, more]);
        }
        conditions.extend([start.negated(), start.plus(&length)?.minus(&self.bytes_of(memory)?)?]);
        let proofs: Vec<Needs> =
            conditions.iter().map(|condition| self.solver.prove(condition)).collect::<Option<_>>()?;
        Some(self.solver.ledger.all(proofs))
    }
}
