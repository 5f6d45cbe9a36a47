//! Finds the reads of local memory that no write can race with. At one address, these give the whole group one value.
//!
//! A group passes each barrier together, so two accesses can race only if the same barrier may be the last before both.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub fn reads(kernel: &Kernel) -> FxHashSet<Value> {
    let mut flow = Flow::default();
    loop {
        let before = flow.next_turn.clone();
        (flow.barriers, flow.reads) = (0, Vec::new());
        flow.block(&kernel.body, Latest::from([0]));
        if flow.next_turn == before {
            break;
        }
    }
    let is_settled = |(_, memory, latest): &&(Value, Memory, Latest)| {
        matches!(kernel.memories[*memory].space, Space::Local(_))
            && flow.writes.get(memory).is_none_or(|written| written.is_disjoint(latest))
    };
    flow.reads.iter().filter(is_settled).map(|&(value, ..)| value).collect()
}

/// The barriers that may be the last before some point, by number. The kernel's start is 0.
type Latest = BTreeSet<usize>;

#[derive(Default)]
struct Flow {
    barriers: usize,
    reads: Vec<(Value, Memory, Latest)>,
    writes: FxHashMap<Memory, Latest>,
    /// What arrives after each label, and at its next iteration.
    after: FxHashMap<Label, Latest>,
    next_turn: FxHashMap<Label, Latest>,
}

impl Flow {
    fn block(&mut self, block: &Block, start: Latest) -> Latest {
        block.iter().fold(start, |latest, statement| self.statement(&statement.kind, latest))
    }

    fn statement(&mut self, stmt: &Stmt, mut latest: Latest) -> Latest {
        match (stmt, stmt.address()) {
            (&Stmt::Let(value, Expr::Load(at) | Expr::Atomic(AtomicOp::Load, at, ..)), _) => {
                self.reads.push((value, at.memory, latest.clone()));
            }
            (_, Some(at)) => self.writes.entry(at.memory).or_default().extend(&latest),
            _ => {}
        }
        match stmt {
            Stmt::If(_, then, otherwise) => &self.block(then, latest.clone()) | &self.block(otherwise, latest),
            Stmt::Scope(label, body) => &self.block(body, latest) | self.after.entry(*label).or_default(),
            Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) => {
                latest.extend(&*self.next_turn.entry(*label).or_default());
                let end = self.block(body, latest.clone());
                self.next_turn.entry(*label).or_default().extend(end);
                let broken = self.after.entry(*label).or_default();
                if matches!(stmt, Stmt::For(_)) { &latest | broken } else { broken.clone() }
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let arrivals = if matches!(stmt, Stmt::Break(_)) { &mut self.after } else { &mut self.next_turn };
                arrivals.entry(*label).or_default().extend(latest);
                Latest::new()
            }
            Stmt::Return => Latest::new(),
            Stmt::Barrier => {
                self.barriers += 1;
                Latest::from([self.barriers])
            }
            _ => latest,
        }
    }
}
