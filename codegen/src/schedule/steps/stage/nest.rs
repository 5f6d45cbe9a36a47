//! Stages a nest of two loops, by making the iterations of the outer one a second side of the block.
//!
//! ```text
//! for j in start..end {                 while let first = the least `j` that some work-item has yet to run {
//!     let mut sum = 0.0;                    the group computes `sum` for 64 values of `j` in each work-item, as `Stage` would
//!     for k in 0..n { sum += .. }           barrier
//!     if sum < least { .. }                 each work-item's own thread, for its own `j` among those, in order:
//! }                                             sum = sums[j - first]; if sum < least { .. }
//! ```
//!
//! It applies if the inner loop only sets variables, from the work-item's ids, `j` and constant data. So the rest of the
//! iteration may carry state, store and panic as it likes. All of the inner loop is speculative.

use std::fmt;

use BinaryOp::{Add, And, Mul, Rem};
use rustc_hash::FxHashSet;

use super::block::{Crew, number};
use super::loads::{SharedLoop, families, has_branches, inner_turns, is_plain, sides};
use super::slabs::{Outer, Slabs, distance};
use super::slice::{Slicer, allow_speculation, can_harden};
use super::{NOTHING_TO_STAGE, STAGED, Shape, ghosts, guards};
use crate::analysis::access::Summary;
use crate::analysis::varying::X;
use crate::ir::*;
use crate::schedule::draft::{Aliases, Draft};
use crate::schedule::steps::{Grouping, Transform};

/// Each group runs a row of work-items, and shares the inner loops of many iterations of their outer loop. The sides of the
/// shape are x and those iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StageNest(pub Shape);

/// A loop at the top of a kernel, and a loop directly inside it that needs nothing from its earlier iterations.
pub(crate) struct Nest {
    pub outer: ForLoop,
    pub inner: ForLoop,
    /// The position of the inner loop in the outer one.
    position: usize,
    /// The inner loop's loads. `top` is the position of the outer loop.
    pub found: SharedLoop,
    /// What each variable of the inner loop starts as.
    initial: Vec<(Var, Operand)>,
    /// Those of them that are read outside it.
    pub results: Vec<Var>,
}

impl Nest {
    /// The first nest of a structured kernel.
    pub fn find(kernel: &Kernel, slicer: &Slicer) -> Option<Self> {
        kernel.body.iter().enumerate().find_map(|(top, statement)| match &statement.kind {
            Stmt::For(outer) if is_plain(kernel, statement) => {
                (0..outer.body.len()).find_map(|position| Self::at(kernel, slicer, top, outer, position))
            }
            _ => None,
        })
    }

    fn at(kernel: &Kernel, slicer: &Slicer, top: usize, outer: &ForLoop, position: usize) -> Option<Self> {
        let statement @ Statement { id, kind: Stmt::For(inner), .. } = &outer.body[position] else { return None };
        let is_common = |bound| slicer.sources(bound).is_some_and(|sources| sides(slicer, sources, Some(outer)) == 0);
        let vars = assigned_vars(&inner.body);
        let mut resists = |stmt: &Stmt| match stmt {
            Stmt::Let(_, Expr::Get(var)) => !vars.contains(var),
            Stmt::Let(value, expr) => !can_harden(kernel, *value, expr),
            Stmt::For(_) => inner_turns(stmt).is_none(),
            _ => !matches!(stmt, Stmt::Set(..) | Stmt::If(..)),
        };
        // Bounds after a check that fails could be anything, and the group would not find out for long.
        let suits = is_plain(kernel, statement)
            && always_finishes(&outer.body[..position])
            && is_common(inner.start)
            && is_common(inner.end)
            && !contains(&inner.body, &mut resists)
            && free_values(std::slice::from_ref(statement)).iter().all(|&value| slicer.sources(value).is_some());
        suits.then_some(())?;
        let initial = vars.iter().map(|&var| {
            let sets = |earlier: &&Statement| assigned_vars(std::slice::from_ref(earlier)).contains(&var);
            let Stmt::Set(_, operand) = outer.body[..position].iter().rfind(sets)?.kind else { return None };
            slicer.sources(operand).map(|_| (var, operand))
        });
        let initial = initial.collect::<Option<_>>()?;
        let reads = |block: &[Statement], var| {
            count(block, |stmt| matches!(stmt, Stmt::Let(_, Expr::Get(read)) if *read == var))
        };
        let results = vars.iter().copied().filter(|&var| reads(&kernel.body, var) > reads(&inner.body, var)).collect();
        let families = families(kernel, &mut Summary::of(kernel), slicer, inner, Some(outer), true);
        let found = SharedLoop { id: *id, top, families, ragged: false, branches: has_branches(inner) };
        Some(Self { outer: outer.clone(), inner: inner.clone(), position, found, initial, results })
    }
}

/// The values that a block uses and does not define, in order.
fn free_values(block: &[Statement]) -> Vec<Operand> {
    let (mut seen, mut free) = (FxHashSet::default(), Vec::new());
    walk(block, &mut |Statement { kind, .. }| {
        kind.each_operand(|operand| {
            free.extend(operand.as_value().filter(|&value| seen.insert(value)).map(Operand::from))
        });
        if let Stmt::Let(value, _) | Stmt::For(ForLoop { counter: value, .. }) = kind {
            seen.insert(*value);
        }
    });
    free
}

impl Transform for StageNest {
    fn participle(&self) -> &'static str {
        STAGED
    }

    fn grouping(&self) -> Grouping {
        Grouping::Whole
    }

    fn threads(&self, extent: [usize; 3], _: [usize; 2]) -> Option<[usize; 3]> {
        Some(self.0.threads_for(extent, [self.0.block()[0], 1, 1]))
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        let (shape, [width, _, depth]) = (self.0, self.0.block());
        shape.take_group(draft)?;
        if depth > 1 || width as usize > shape.threads() {
            return Err("a block must have two sides, and a thread for each work-item".to_owned());
        }
        let (assumptions, split) = (draft.assumptions, draft.binding.split);
        guards::lift_nests(&mut draft.kernel, &|kernel| allow_speculation(kernel, assumptions, split).is_ok());
        let slicer = Slicer::of(&draft.kernel);
        let nest = Nest::find(&draft.kernel, &slicer).ok_or(
            "it has no inner loop that only computes, and needs nothing from the loop around it but the counter",
        )?;
        if !nest.found.families.iter().any(|family| family.is_staged(shape)) {
            return Err(NOTHING_TO_STAGE.to_owned());
        }
        allow_speculation(&draft.kernel, assumptions, split)?;
        ghosts::check(&draft.kernel, &draft.kernel.body[..nest.found.top])?;

        let Draft { kernel, aliases, device, .. } = draft;
        kernel.body = kernel.build(|out| {
            let body = std::mem::take(&mut out.kernel.body);
            let crew = Crew::new(out, shape, [width, 1, 1], [false; 3], assumptions, false);
            let exchange = nest.results.iter().map(|&var| {
                let VarInfo { ty, name } = out.kernel.vars[var].clone();
                let name = format!("{}_results", name.as_deref().unwrap_or("inner"));
                let space = Space::Local((width * shape.block()[1]) as usize);
                (var, out.kernel.memories.add(MemoryInfo { name, ty, mixed: false, space }))
            });
            Writer { exchange: exchange.collect(), nest: &nest, crew: &crew, slicer: &slicer }
                .kernel(out, body, aliases);
            super::end_together(out, device);
        });
        draft.bound = true;
        Ok(true)
    }
}

impl fmt::Display for StageNest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the outer loop as an axis, {}", self.0)
    }
}

struct Writer<'a> {
    nest: &'a Nest,
    crew: &'a Crew,
    slicer: &'a Slicer,
    /// The local memory through which each result goes to its work-item's own thread.
    exchange: Vec<(Var, Memory)>,
}

impl Writer<'_> {
    fn kernel(&self, out: &mut Builder, mut head: Block, aliases: &mut Aliases) {
        let (crew, outer, [width, height, _]) = (self.crew, &self.nest.outer, self.crew.shape.block());
        let tail = head.split_off(self.nest.found.top + 1);
        head.pop();
        // The threads after the first row are ghosts of it.
        let slots = [out.with_number(Rem, crew.thread, width), number(0), number(0)];
        let conditions = [out.less(crew.thread, number(width)), crew.is_own(out, slots)];
        let (own, mut work_item) = (out.combine(And, &conditions), crew.work_item(out, slots));
        let head = ghosts::mask(out, head, own);
        out.block.extend(work_item.block(out.kernel, &head));

        let bounds = [outer.start, outer.end];
        let is_common = |bound| self.slicer.sources(bound).is_some_and(|sources| sources.axes & X == 0);
        let (common, own_bounds) = (bounds.into_iter().all(is_common), bounds.map(|bound| work_item.operand(bound)));
        let mut block = |out: &mut Builder, first: Operand| {
            self.map(out, first, aliases);
            out.push(Stmt::Barrier);
            let fold = out.nested(|out| self.fold(out, first, slots[0]));
            let fold = work_item.block(out.kernel, &fold);
            ghosts::only_if(out, own, fold);
            out.push(Stmt::Barrier);
        };
        if common {
            let ([start, end], ty) = (own_bounds, out.kernel.values[outer.counter].ty);
            let counter = out.kernel.values.add(ValueInfo { ty, name: Some("first".to_owned()) });
            let (label, body) = (out.label(), out.nested(|out| block(out, counter.into())));
            let walk = Walk::Step { step: Const::int(ty.scalar, height.into()).into(), fits: false };
            out.push(Stmt::For(ForLoop { label, counter, start, end, walk, unroll: Some(1), body }));
        } else {
            self.each_wanted_block(out, own, own_bounds, &mut block);
        }
        let tail = work_item.block(out.kernel, &tail);
        ghosts::only_if(out, own, tail);
    }

    /// Starts each block at the least iteration that a work-item has yet to run, so that no time goes to the gaps between
    /// their ranges, nor to the ranges of ghosts.
    fn each_wanted_block(
        &self,
        out: &mut Builder,
        own: Operand,
        [start, end]: [Operand; 2],
        block: &mut dyn FnMut(&mut Builder, Operand),
    ) {
        let ty = out.kernel.type_of(start);
        let (next, none) = (out.kernel.variable(ty, "next"), Const::int(ty.scalar, ty.scalar.max_value()).into());
        out.push(Stmt::Set(next, start));
        let label = out.label();
        let body = out.nested(|out| {
            let wanted = out.get(next);
            let is_pending = out.less(wanted, end);
            let is_pending = out.binary(And, own, is_pending);
            let bid = out.select(is_pending, wanted, none);
            let first = out.value(ty, Expr::Group(GroupOp::Reduce(Combine::Min), vec![bid]));
            let is_over = out.value(Scalar::Bool, Expr::Compare(CompareOp::Eq, first, none));
            out.when(is_over, [Stmt::Break(label)]);
            block(out, first);
            let stop = self.stop(out, first);
            let wanted = out.value(ty, Expr::Call(Intrinsic::Max, vec![wanted, stop]));
            out.push(Stmt::Set(next, wanted));
        });
        out.push(Stmt::Loop(label, body));
    }

    /// The iteration after the block that starts at `first`, or the greatest that its type has.
    fn stop(&self, out: &mut Builder, first: Operand) -> Operand {
        let scalar = out.kernel.type_of(first).scalar;
        let height = i128::from(self.crew.shape.block()[1]);
        let first = out.min(first, Const::int(scalar, scalar.max_value() - height).into());
        out.with_number(Add, first, height)
    }

    /// Where a result lies for the work-item and the iteration at these slots.
    fn address(&self, out: &mut Builder, memory: Memory, x: Operand, iteration: Operand) -> Address {
        let row = out.with_number(Mul, iteration, self.crew.shape.block()[0]);
        let (element, ty) = (out.binary(Add, row, x), out.kernel.memories[memory].ty);
        Address { memory, index: out.with_number(Mul, element, ty.lanes.next_power_of_two()), aligned: true }
    }

    /// The group runs the inner loop for the block whose first iteration is `first`.
    fn map(&self, out: &mut Builder, first: Operand, aliases: &mut Aliases) {
        let Self { nest, crew, slicer, .. } = *self;
        let (outer, slots) = (Outer { counter: nest.outer.counter, first }, crew.slots.map(Operand::from));
        let inner = out.nested(|out| {
            nest.initial.iter().for_each(|&(var, operand)| out.push(Stmt::Set(var, operand)));
            Slabs { crew, slicer, found: &nest.found, outer: Some(outer) }.write(out, nest.inner.clone());
            for &(var, memory) in &self.exchange {
                let (place, result) = (self.address(out, memory, slots[0], slots[1]), out.get(var));
                out.push(Stmt::Store(place, result));
            }
        });
        let body = out.nested(|out| {
            crew.define_slots(out);
            let mut place = outer.place(out, crew, slots);
            for value in free_values(&inner) {
                let same = slicer.recompute(out, value, &mut place, true);
                place.values.extend(value.as_value().map(|value| (value, same)));
            }
            // The thread's own work-item has these variables too.
            for &(var, _) in &nest.initial {
                place.vars.insert(var, out.kernel.vars.add(out.kernel.vars[var].clone()));
            }
            out.block.extend(place.block(out.kernel, &inner));
        });
        crew.jam(out, &body, std::slice::from_ref(&nest.found), false, aliases);
    }

    /// The work-item at slot `x` runs its iterations of the block from `first`.
    fn fold(&self, out: &mut Builder, first: Operand, x: Operand) {
        let (outer, ty, stop) = (&self.nest.outer, out.kernel.type_of(first), self.stop(out, first));
        let (start, end) =
            (out.value(ty, Expr::Call(Intrinsic::Max, vec![first, outer.start])), out.min(stop, outer.end));
        let results = out.nested(|out| {
            let iteration = distance(out, first, outer.counter.into());
            let iteration = out.cast(iteration, Scalar::U32);
            for &(var, memory) in &self.exchange {
                let place = self.address(out, memory, x, iteration);
                let result = out.value(out.kernel.vars[var].ty, Expr::Load(place));
                out.push(Stmt::Set(var, result));
            }
        });
        let mut body = outer.body.clone();
        body.splice(self.nest.position..=self.nest.position, results);
        out.push(Stmt::For(ForLoop { start, end, body, unroll: None, ..*outer }));
    }
}
