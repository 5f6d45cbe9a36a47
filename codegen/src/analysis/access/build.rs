//! The walk that makes a [`Summary`].

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Access, AccessKind, Along, Condition, Counted, Definition, Guard, Loop};
use super::{Path, Phi, PixelWrite, Sources, Summary, Tick};
use crate::analysis::index::{Atom, Index, integer};
use crate::ir::{
    Address, Effect, Expr, ForLoop, Kernel, Label, Statement, Stmt, Type, Value, Var, Walk, assigned_vars,
};

/// What a work-item knows at one place.
#[derive(Clone, Default)]
struct State {
    path: Path,
    /// Those that have been set. Branches share the map until one of them sets a variable.
    vars: Rc<BTreeMap<Var, Index>>,
    /// Whether it has just jumped out of a loop, so that its variables may still name that loop's iteration.
    left_loop: bool,
}

/// An enclosing loop or scope, and the states that have jumped to it.
struct Enclosing {
    label: Label,
    is_loop: bool,
    breaks: Vec<State>,
    continues: Vec<State>,
}

struct Walker<'k> {
    kernel: &'k Kernel,
    summary: Summary,
    targets: Vec<Enclosing>,
    /// The fewest targets that are still open after any jump in the current construct.
    fewest_open: usize,
    clock: Tick,
}

impl Summary {
    /// The summary of a kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let summary = Self { types: kernel.values.iter().map(|(_, value)| value.ty).collect(), ..Self::default() };
        let mut walker = Walker { kernel, summary, targets: Vec::new(), fewest_open: usize::MAX, clock: 0 };
        walker.block(&kernel.body, State::default());
        walker.summary
    }
}

impl Walker<'_> {
    /// The state at the end of a block, if that can be reached.
    fn block(&mut self, block: &[Statement], state: State) -> Option<State> {
        block.iter().try_fold(state, |state, statement| self.statement(statement, state))
    }

    fn statement(&mut self, statement: &Statement, mut state: State) -> Option<State> {
        match statement.kind {
            Stmt::Let(value, ref expr) => {
                self.define(value, expr, &state);
                let ty = self.kernel.values[value].ty;
                match *expr {
                    Expr::Load(address) => self.access(statement, address, AccessKind::Load, ty, &state),
                    Expr::Atomic(op, address, ..) => {
                        self.access(statement, address, AccessKind::Atomic(op), ty, &state)
                    }
                    _ => {}
                }
            }
            Stmt::Set(var, operand) => _ = Rc::make_mut(&mut state.vars).insert(var, self.summary.index(operand)),
            Stmt::Store(address, stored) => {
                self.access(statement, address, AccessKind::Store(stored), self.kernel.type_of(stored), &state)
            }
            Stmt::WriteImage(image, position, pixel) => {
                let (&Statement { id, at, .. }, position) = (statement, position.map(|at| self.summary.index(at)));
                self.summary.pixel_writes.push(PixelWrite { id, at, image, position, pixel, path: state.path });
            }
            Stmt::Check(..) if statement.kind.is_jump() => return None,
            Stmt::Check(holds, ..) => return Some(self.guarded(&state, Condition::Check(holds))),
            Stmt::If(condition, ref then, ref otherwise) => {
                return self.construct(&state, &mut |this| {
                    let arms = [(then, true), (otherwise, false)].map(|(arm, holds)| {
                        let inside = this.guarded(&state, Condition::Branch(condition, holds));
                        this.block(arm, inside)
                    });
                    arms.into_iter().flatten().collect()
                });
            }
            Stmt::Scope(label, ref body) => {
                return self.construct(&state, &mut |this| {
                    let (target, end) = this.labelled(label, false, body, state.clone());
                    target.breaks.into_iter().chain(end).collect()
                });
            }
            Stmt::Loop(label, ref body) => {
                return self.construct(&state, &mut |this| this.repeat(label, None, body, &state));
            }
            Stmt::For(ref counted) => {
                let mut after = self
                    .construct(&state, &mut |this| this.repeat(counted.label, Some(counted), &counted.body, &state))?;
                self.finish_inductions(counted, &mut after);
                return Some(after);
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                self.jump(label, matches!(statement.kind, Stmt::Break(_)), state);
                return None;
            }
            Stmt::Return => {
                self.leave_all_but(0);
                self.fewest_open = 0;
                return None;
            }
            Stmt::Print(..) | Stmt::Barrier | Stmt::Clear(_) => {}
        }
        Some(state)
    }

    fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    fn define(&mut self, value: Value, expr: &Expr, state: &State) {
        let (kernel, indices) = (self.kernel, &mut self.summary.indices);
        let index = match *expr {
            Expr::Get(var) => indices.bind(kernel, value, state.vars.get(&var).copied()),
            _ => indices.define(kernel, value, expr),
        };
        let volatile = matches!(kernel.effect(expr), Effect::ReadsMemory | Effect::Synchronises);
        self.explain(value, index, Some(expr).filter(|expr| !matches!(expr, Expr::Get(_))), volatile);
    }

    /// Keeps the definition of a value that is an atom.
    fn explain(&mut self, value: Value, index: Index, expr: Option<&Expr>, volatile: bool) {
        if self.summary.indices.as_atom(index) == Some(Atom::Value(value)) {
            let (ty, tick) = (self.kernel.values[value].ty, self.tick());
            self.summary.definitions.insert(value, Definition { expr: expr.cloned(), ty, volatile, tick });
        }
    }

    fn access(&mut self, statement: &Statement, address: Address, kind: AccessKind, ty: Type, state: &State) {
        let loops: SmallVec<_> = self.targets.iter().filter(|open| open.is_loop).map(|open| open.label).collect();
        self.summary.accesses.push(Access {
            id: statement.id,
            at: statement.at,
            memory: address.memory,
            kind,
            ty,
            index: self.summary.index(address.index),
            signed: self.kernel.type_of(address.index).scalar.is_signed(),
            loops,
            path: state.path,
        });
    }

    fn guarded(&mut self, state: &State, condition: Condition) -> State {
        let guard = self.summary.guards.add(Guard { before: state.path, condition });
        State { path: Some(guard), vars: state.vars.clone(), left_loop: false }
    }

    fn jump(&mut self, label: Label, breaks: bool, state: State) {
        let depth = self.targets.iter().rposition(|open| open.label == label).expect("a jump is inside its target");
        let left_loop = self.leave_all_but(depth + usize::from(!breaks));
        self.fewest_open = self.fewest_open.min(depth + 1);
        let target = &mut self.targets[depth];
        if breaks { &mut target.breaks } else { &mut target.continues }.push(State { left_loop, ..state });
    }

    /// Notes a jump out of all but the outermost `kept` targets. Says whether any of them is a loop.
    fn leave_all_but(&mut self, kept: usize) -> bool {
        let left = &self.targets[kept..];
        for open in left {
            self.summary.loops.entry(open.label).and_modify(|left| left.leaves_early = true);
        }
        left.iter().any(|open| open.is_loop)
    }

    fn labelled(
        &mut self,
        label: Label,
        is_loop: bool,
        body: &[Statement],
        state: State,
    ) -> (Enclosing, Option<State>) {
        self.targets.push(Enclosing { label, is_loop, breaks: Vec::new(), continues: Vec::new() });
        let end = self.block(body, state);
        (self.targets.pop().expect("it was pushed above"), end)
    }

    /// Walks a statement with blocks, for which `inside` gives the states that get past it.
    fn construct(&mut self, before: &State, inside: &mut dyn FnMut(&mut Self) -> Vec<State>) -> Option<State> {
        let earlier = std::mem::replace(&mut self.fewest_open, usize::MAX);
        let arms = inside(self);
        let complete = self.fewest_open > self.targets.len();
        self.fewest_open = self.fewest_open.min(earlier);
        self.join(before, arms, complete)
    }

    fn join(&mut self, before: &State, mut arms: Vec<State>, complete: bool) -> Option<State> {
        let left_loop = arms.iter().any(|arm| arm.left_loop);
        if arms.len() <= 1 && !left_loop {
            return arms.pop();
        }
        let paths = arms.iter().map(|arm| arm.path).collect();
        let mut after = self.guarded(before, Condition::Join { arms: paths, complete });
        let changed = arms.iter().filter(|arm| !Rc::ptr_eq(&arm.vars, &before.vars)).flat_map(|arm| arm.vars.iter());
        let changed = changed.filter(|(var, index)| before.vars.get(var) != Some(index));
        for var in changed.map(|(&var, _)| var).collect::<BTreeSet<Var>>() {
            let values: Vec<Option<Index>> = arms.iter().map(|arm| arm.vars.get(&var).copied()).collect();
            // A variable that was not set decides nothing, so it may as well agree with the others.
            let first = *values.iter().flatten().next()?;
            let agree = !left_loop && values.iter().flatten().all(|&other| other == first);
            let index = if agree { first } else { self.phi(var, Sources::Join(after.path?, values)) };
            Rc::make_mut(&mut after.vars).insert(var, index);
        }
        Some(after)
    }

    fn phi(&mut self, var: Var, sources: Sources) -> Index {
        let (ty, tick) = (self.kernel.vars[var].ty, self.tick());
        self.summary.phis.push(Phi { sources, ty, tick });
        self.summary.indices.atom(Atom::Phi(self.summary.phis.len() - 1), ty.scalar.bits())
    }

    /// Walks a loop's body once, for any iteration, and gives the states that leave the loop at its own label.
    fn repeat(&mut self, label: Label, counted: Option<&ForLoop>, body: &[Statement], before: &State) -> Vec<State> {
        let head = counted.map(|&ForLoop { counter, start, end, walk, .. }| Counted { counter, start, end, walk });
        let span = self.tick()..Tick::MAX;
        let about = Loop { counted: head, leaves_early: false, entry: before.path, latch: None, span };
        self.summary.loops.insert(label, about);
        if let Some(counted) = counted {
            let index = self.summary.indices.define_counter(self.kernel, counted);
            self.explain(counted.counter, index, None, true);
        }

        let set = assigned_vars(body);
        let (mut top, first_phi) = (before.clone(), self.summary.phis.len());
        for &var in &set {
            let initial = before.vars.get(&var).copied();
            let carried = self.phi(var, Sources::Carried { label, initial, next: None, step: None });
            Rc::make_mut(&mut top.vars).insert(var, carried);
        }
        let running = self.guarded(&top, Condition::Running(label));
        let (Enclosing { mut breaks, mut continues, .. }, end) = self.labelled(label, true, body, running.clone());

        continues.extend(end);
        let latch = self.join(&running, continues, !self.summary.loops[&label].leaves_early);
        for (var, phi) in set.into_iter().zip(first_phi..) {
            let after = latch.as_ref().map(|latch| latch.vars[&var]);
            let difference = after.filter(|_| integer(self.kernel.vars[var].ty).is_some());
            let difference = difference.and_then(|after| self.summary.indices.subtract(after, top.vars[&var]));
            let invariant = difference.filter(|&step| !self.summary.depends_on(step, Along::Loop(label)));
            if let Sources::Carried { next, step, .. } = &mut self.summary.phis[phi].sources {
                (*next, *step) = (after, invariant);
            }
        }
        // They were found while the loop was incomplete.
        self.summary.answers = Default::default();
        let end = self.tick();
        self.summary
            .loops
            .entry(label)
            .and_modify(|about| (about.latch, about.span.end) = (latch.map(|at| at.path), end));
        if counted.is_some() {
            breaks.push(State { left_loop: true, ..self.guarded(&top, Condition::Finished(label)) });
        }
        breaks
    }

    /// After a loop whose number of iterations is known, gives each induction variable its final value.
    fn finish_inductions(&mut self, counted: &ForLoop, after: &mut State) -> Option<()> {
        let scalar = self.kernel.values[counted.counter].ty.scalar;
        let from_zero = counted.start.as_const()?.bits == 0 && counted.walk == Walk::Up && !scalar.is_signed();
        let constant = counted.constant_turns();
        if self.summary.loops[&counted.label].leaves_early || !(from_zero || constant.is_some()) {
            return None;
        }
        let finished: Vec<(Var, Index)> = (after.vars.iter())
            .filter_map(|(&var, &index)| {
                let summary = &mut self.summary;
                let sources = |index: Index| match summary.indices.as_atom(index)? {
                    Atom::Phi(phi) => Some(&summary.phis[phi].sources),
                    _ => None,
                };
                let Sources::Join(join, values) = sources(index)? else { return None };
                let top = values[0].filter(|_| Some(*join) == after.path)?;
                let &Sources::Carried { initial: Some(initial), step: Some(step), .. } = sources(top)? else {
                    return None;
                };
                let bits = summary.indices.bits(step);
                let iterations = match constant {
                    Some(count) => Index::constant(count as i64, bits),
                    None => summary.indices.cast(summary.index(counted.end), scalar, bits)?,
                };
                let moved = summary.indices.multiply(step, iterations)?;
                Some((var, summary.indices.add(initial, moved)?))
            })
            .collect();
        Rc::make_mut(&mut after.vars).extend(finished);
        Some(())
    }
}
