//! Finds the reads of local memory that no write can race with. At one address, these give the whole group one value.
//!
//! Barriers cut a kernel into stretches. Wherever paths meet, their stretches count as one, so work-items that are
//! between the same two barriers are always in the same stretch.

use std::collections::{HashMap, HashSet};

use crate::ir::*;

pub fn reads(kernel: &Kernel) -> HashSet<Value> {
    let mut stretches = Stretches { merged_into: vec![0], ..Stretches::default() };
    stretches.block(&kernel.body, 0);
    let accesses = std::mem::take(&mut stretches.accesses);
    let writes = accesses.iter().filter(|access| access.read.is_none());
    let written: HashSet<_> = writes.map(|access| (access.memory, stretches.whole(access.stretch))).collect();
    let is_local = |memory| matches!(kernel.memories[memory].space, Space::Local(_));
    accesses
        .into_iter()
        .filter(|access| {
            is_local(access.memory) && !written.contains(&(access.memory, stretches.whole(access.stretch)))
        })
        .filter_map(|access| access.read)
        .collect()
}

type Stretch = usize;

struct Touch {
    memory: Memory,
    stretch: Stretch,
    /// What it gives, if it writes nothing.
    read: Option<Value>,
}

#[derive(Default)]
struct Stretches {
    merged_into: Vec<Stretch>,
    accesses: Vec<Touch>,
    /// The stretches in which each label's `Break` and `Continue` arrive.
    after: HashMap<Label, Stretch>,
    next_turn: HashMap<Label, Stretch>,
}

impl Stretches {
    fn fresh(&mut self) -> Stretch {
        self.merged_into.push(self.merged_into.len());
        self.merged_into.len() - 1
    }

    fn whole(&mut self, mut part: Stretch) -> Stretch {
        while self.merged_into[part] != part {
            self.merged_into[part] = self.merged_into[self.merged_into[part]];
            part = self.merged_into[part];
        }
        part
    }

    fn merge(&mut self, a: Stretch, b: Stretch) -> Stretch {
        let (a, b) = (self.whole(a), self.whole(b));
        self.merged_into[a] = b;
        b
    }

    /// The stretch in which a block ends, given the one in which it starts.
    fn block(&mut self, block: &Block, start: Stretch) -> Stretch {
        block.iter().fold(start, |stretch, statement| self.statement(&statement.kind, stretch))
    }

    fn statement(&mut self, stmt: &Stmt, stretch: Stretch) -> Stretch {
        if let Some(Address { memory, .. }) = stmt.address() {
            let read = match *stmt {
                Stmt::Let(value, Expr::Load(_) | Expr::Atomic(AtomicOp::Load, ..)) => Some(value),
                _ => None,
            };
            self.accesses.push(Touch { memory, stretch, read });
        }
        match stmt {
            Stmt::If(_, then, otherwise) => {
                let [a, b] = [then, otherwise].map(|arm| self.block(arm, stretch));
                self.merge(a, b)
            }
            Stmt::Scope(label, body) | Stmt::Loop(label, body) | Stmt::For(ForLoop { label, body, .. }) => {
                let after = if matches!(stmt, Stmt::For(_)) { stretch } else { self.fresh() };
                self.after.insert(*label, after);
                self.next_turn.insert(*label, stretch);
                let end = self.block(body, stretch);
                self.merge(end, if matches!(stmt, Stmt::Scope(..)) { after } else { stretch });
                after
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let arrivals = if matches!(stmt, Stmt::Break(_)) { &self.after } else { &self.next_turn };
                self.merge(stretch, arrivals[label]);
                self.fresh()
            }
            Stmt::Barrier | Stmt::Return => self.fresh(),
            _ => stretch,
        }
    }
}
