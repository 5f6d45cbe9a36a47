//! Finds the statements that a group goes through together.
//!
//! Those are the ones that wait, and the ones that may jump past such a statement. Any other jump is ordinary work, which
//! only some threads may do.

use std::slice;

use rustc_hash::FxHashSet;

use crate::ir::*;

pub struct Route {
    /// The statements whose jumps pass nothing of the route.
    shortcuts: FxHashSet<StmtId>,
}

impl Route {
    pub fn of(body: &Block) -> Self {
        let mut route = Self { shortcuts: FxHashSet::default() };
        route.find_shortcuts(body, vec![Stmt::Return]);
        route
    }

    /// For a statement of the body, or one directly inside a statement of the route.
    pub fn has(&self, statement: &Statement) -> bool {
        statement.waits() || (may_leave(slice::from_ref(statement)) && !self.is_shortcut(statement))
    }

    pub fn is_shortcut(&self, statement: &Statement) -> bool {
        self.shortcuts.contains(&statement.id)
    }

    /// `harmless` has the jumps that pass nothing of the route from the end of the block.
    fn find_shortcuts(&mut self, block: &Block, mut harmless: Vec<Stmt>) {
        for statement in block.iter().rev().filter(|statement| self.has(statement)).collect::<Vec<_>>() {
            if !statement.waits() && !may_leave_by(slice::from_ref(statement), &|jump| !harmless.contains(jump)) {
                self.shortcuts.insert(statement.id);
                continue;
            }
            let mut within = std::mem::take(&mut harmless);
            match statement.kind.label() {
                Some(label) if statement.kind.is_loop() => within = vec![Stmt::Continue(label)],
                label => within.extend(label.map(Stmt::Break)),
            }
            statement.kind.blocks().for_each(|inner| self.find_shortcuts(inner, within.clone()));
        }
    }
}
