//! Chooses the loops to share: in a nest, the one along which the accesses lie closest together.

use rustc_hash::FxHashMap;

use super::Deal;
use super::dependence::Dependence;
use super::split::Split;
use crate::analysis::access::{Along, Summary};
use crate::analysis::launch::Numbers;
use crate::ir::*;

/// A loop with fewer iterations is not worth two barriers.
const MIN_ITERATIONS: i64 = 8;
/// The most statements in a shared loop, each of which is copied for every iteration in flight.
const MAX_STATEMENTS: usize = 400;
/// Accesses this close together use most of what they fetch.
const NEAR_BYTES: u64 = 16;

#[derive(Default)]
pub(crate) struct Choice {
    pub loops: FxHashMap<Label, Dependence>,
    /// The other loops, and why they are left to the owner.
    declined: Vec<(Location, &'static str)>,
}

impl Choice {
    /// Why no loop is shared.
    pub fn why_not(&self) -> String {
        self.notes().into_iter().next().unwrap_or_else(|| "it has no counted loop".to_owned())
    }

    pub fn notes(&self) -> Vec<String> {
        self.declined.iter().map(|(at, reason)| format!("the loop at {at} is left to one thread: {reason}")).collect()
    }

    fn extend(&mut self, other: Self) {
        self.loops.extend(other.loops);
        self.declined.extend(other.declined);
    }
}

/// The launch only guides the choice: any is right for every launch.
pub(crate) fn choose(kernel: &mut Kernel, summary: &mut Summary, deal: Deal, launch: &dyn Numbers) -> Choice {
    let body = kernel.body.clone();
    Chooser { kernel, summary, deal, launch }.block(&body)
}

/// Whether `otherwise` is the copy of `then` that keeps the checks of its loop, for work-items that are about to panic.
pub(crate) fn is_checked_copy(then: &Block, otherwise: &Block) -> bool {
    let loop_at = |block: &Block| block.iter().find(|statement| matches!(statement.kind, Stmt::For(_))).map(|it| it.at);
    let checks = |block: &Block| count(block, |stmt| matches!(stmt, Stmt::Check(..)));
    loop_at(then).is_some() && loop_at(then) == loop_at(otherwise) && checks(then) < checks(otherwise)
}

struct Chooser<'a> {
    kernel: &'a mut Kernel,
    summary: &'a mut Summary,
    deal: Deal,
    launch: &'a dyn Numbers,
}

impl Chooser<'_> {
    fn block(&mut self, block: &Block) -> Choice {
        let mut choice = Choice::default();
        for statement in block {
            match &statement.kind {
                Stmt::For(counted) => choice.extend(self.nest(counted, statement.at)),
                Stmt::If(_, then, otherwise) if is_checked_copy(then, otherwise) => choice.extend(self.block(then)),
                other => other.blocks().for_each(|inner| choice.extend(self.block(inner))),
            }
        }
        choice
    }

    fn nest(&mut self, counted: &ForLoop, at: Location) -> Choice {
        let mut inner = if counted.walk == Walk::Up { self.block(&counted.body) } else { Choice::default() };
        match self.dependence(counted) {
            Ok(dependence) => {
                let is_closer = |&label: &Label| self.scattered(label, label) < self.scattered(label, counted.label);
                match self.deal != Deal::Columns && inner.loops.keys().any(is_closer) {
                    true => inner,
                    false => {
                        Choice { loops: [(counted.label, dependence)].into_iter().collect(), declined: Vec::new() }
                    }
                }
            }
            Err(reason) => {
                inner.declined.extend(inner.loops.is_empty().then_some((at, reason)));
                inner
            }
        }
    }

    /// How many accesses inside one loop lie apart along another.
    fn scattered(&self, inside: Label, along: Label) -> usize {
        let accesses = self.summary.accesses.iter().filter(|access| access.loops.contains(&inside));
        let apart = accesses.filter(|access| {
            let stride = self.summary.usual_stride(access.index, Along::Loop(along), &|input| self.launch.input(input));
            stride.is_none_or(|stride| stride.unsigned_abs() > NEAR_BYTES / access.ty.scalar.bytes() as u64)
        });
        apart.count()
    }

    fn dependence(&mut self, counted: &ForLoop) -> Result<Dependence, &'static str> {
        let iterations = self.summary.trip_count(counted.label);
        let iterations = iterations.and_then(|count| self.summary.evaluate(count, &|input| self.launch.input(input)));
        if !self.summary.loops.contains_key(&counted.label) || may_leave(&counted.body) || always_leaves(&counted.body)
        {
            return Err("it may be left early");
        } else if iterations.is_some_and(|iterations| iterations < MIN_ITERATIONS) {
            return Err("it is short");
        } else if count_statements(&counted.body) > MAX_STATEMENTS {
            return Err("its body is too large to copy");
        }
        let dependence = Dependence::of(self.kernel, self.summary, counted);
        // Whatever can be split in order also splits when regrouping is asked for, but the converse does not hold.
        let split = Split::of(self.kernel, counted, &dependence, false, self.deal != Deal::Columns)?;
        let mut is_work = |stmt: &Stmt| stmt.address().is_some() || matches!(stmt, Stmt::Let(_, Expr::Call(..)));
        match contains(&split.map, &mut is_work) || !split.post.is_empty() {
            true => Ok(dependence),
            false => Err("no part of an iteration is known to be independent of the others"),
        }
    }
}
