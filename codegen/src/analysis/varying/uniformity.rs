//! Refuses barriers and group operations that only part of a group might reach.
//!
//! Whether a variable differs between work-items is followed from statement to statement. A branch on something that
//! differs makes the code under it divergent, and a jump from there makes everything divergent up to its target.
//! A check is not a branch: legalisation sees to it that a group stops together.
//!
//! [`Varying`](super::Varying) gives one answer for each variable, since each copy of a tile has one home for it. That would
//! refuse a kernel here for reusing a variable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::settled;
use crate::CompileError;
use crate::ir::*;

/// Refuses `kernel` unless every work-item of a group reaches the same barriers and group operations.
pub fn check_uniformity(kernel: &Kernel) -> Result<(), CompileError> {
    if !waits(&kernel.body) {
        return Ok(());
    }
    let mut analysis = Analysis {
        kernel,
        values: vec![false; kernel.values.len()],
        settled: settled::reads(kernel),
        jumps: FxHashMap::default(),
        loop_entries: FxHashMap::default(),
        open: Vec::new(),
    };
    let varying = vec![false; kernel.vars.len() + kernel.memories.len()];
    analysis.block(&kernel.body, &mut State { varying, branch: None, left: Vec::new() }).map(drop)
}

/// Where some work-items may have gone while others went on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Destination {
    After(Label),
    NextIteration(Label),
    End,
}

#[derive(Clone, PartialEq)]
struct State {
    /// For each variable and then each memory, whether work-items may hold different things there.
    varying: Vec<bool>,
    /// The divergent branch that this code is under.
    branch: Option<Location>,
    /// Where some work-items have jumped to, and the branch that sent them.
    left: Vec<(Destination, Location)>,
}

impl State {
    fn divergence(&self) -> Option<Location> {
        self.branch.or(self.left.first().map(|&(_, branch)| branch))
    }

    fn join(&mut self, other: &Self) {
        self.varying.iter_mut().zip(&other.varying).for_each(|(mine, theirs)| *mine |= theirs);
        other.left.iter().for_each(|&(target, branch)| self.leave(target, branch));
    }

    fn leave(&mut self, target: Destination, branch: Location) {
        if self.left.iter().all(|&(known, _)| known != target) {
            self.left.push((target, branch));
        }
    }
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    values: Vec<bool>,
    /// The reads of local memory that no write races with.
    settled: FxHashSet<Value>,
    /// The states in which each target was jumped to.
    jumps: FxHashMap<Destination, State>,
    /// What earlier visits found at the top of each loop, so that nested loops are not solved afresh.
    loop_entries: FxHashMap<Label, State>,
    open: Vec<Label>,
}

impl Analysis<'_> {
    fn varies(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.values[value.index()])
    }

    fn slot(&self, memory: Memory) -> usize {
        self.kernel.vars.len() + memory.index()
    }

    /// Whether the end of the block can be reached.
    fn block(&mut self, block: &Block, state: &mut State) -> Result<bool, CompileError> {
        for statement in block {
            if !self.statement(statement, state)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn statement(&mut self, Statement { kind, at, .. }: &Statement, state: &mut State) -> Result<bool, CompileError> {
        if let Some(branch) = state.divergence().filter(|_| kind.is_collective()) {
            return Err(CompileError::DivergentBarrier { barrier: *at, branch });
        }
        let mut varies = false;
        kind.each_operand(|operand| varies |= self.varies(operand));
        match kind {
            Stmt::Let(_, Expr::Group(GroupOp::Broadcast, operands)) if self.varies(operands[1]) => {
                let reason = "every work-item of a group must broadcast from the same one; \
                              to exchange values, write them to a `Local` and call `barrier()`";
                return Err(CompileError::Unsupported { at: *at, reason: reason.to_owned() });
            }
            Stmt::Let(value, _) if self.settled.contains(value) => self.values[value.index()] = varies,
            Stmt::Let(value, expr) => self.values[value.index()] = self.result_varies(expr, varies, state),
            Stmt::Set(var, _) => state.varying[var.index()] = varies || state.divergence().is_some(),
            Stmt::Store(address, _) => {
                state.varying[self.slot(address.memory)] |= varies || state.divergence().is_some()
            }
            Stmt::If(_, then, otherwise) => return self.branches([then, otherwise], varies.then_some(*at), state),
            Stmt::Scope(label, body) => {
                self.open.push(*label);
                let ends = self.block(body, state)?;
                self.open.pop();
                return Ok(self.arrive(Destination::After(*label), ends, state));
            }
            Stmt::Loop(label, body) => return self.repeat(*label, body, false, state),
            Stmt::For(counted) => {
                self.values[counted.counter.index()] = varies;
                let outer = state.branch;
                state.branch = outer.or(varies.then_some(*at));
                self.repeat(counted.label, &counted.body, true, state)?;
                state.branch = outer;
            }
            Stmt::Break(label) => self.jump(Destination::After(*label), state),
            Stmt::Continue(label) => self.jump(Destination::NextIteration(*label), state),
            Stmt::Return => self.jump(Destination::End, state),
            _ => {}
        }
        Ok(!matches!(kind, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return))
    }

    fn result_varies(&self, expr: &Expr, operands_vary: bool, state: &State) -> bool {
        match *expr {
            Expr::Grid(query, axis) | Expr::Thread(query, axis) => {
                let wide = self.kernel.group_size.is_none_or(|size| size[usize::from(axis)] > 1);
                wide && matches!(query, GridQuery::GlobalId | GridQuery::LocalId)
            }
            Expr::Get(var) => state.varying[var.index()],
            Expr::Load(Address { memory, .. }) => match self.kernel.memories[memory].space {
                Space::Private(_) => operands_vary || state.varying[self.slot(memory)],
                _ => operands_vary || !self.kernel.memories[memory].is_read_only(),
            },
            Expr::Group(op, _) => !matches!(op, GroupOp::Reduce(_) | GroupOp::Broadcast),
            Expr::Atomic(..) => true,
            _ => operands_vary,
        }
    }

    fn branches(
        &mut self,
        arms: [&Block; 2],
        divergent: Option<Location>,
        state: &mut State,
    ) -> Result<bool, CompileError> {
        let outer = state.branch;
        state.branch = outer.or(divergent);
        let mut other = state.clone();
        let ends = [self.block(arms[0], state)?, self.block(arms[1], &mut other)?];
        // What an arm that jumps away did to variables does not matter here, but who left does.
        match ends {
            [true, false] => other.varying.clear(),
            [false, true] => state.varying.fill(false),
            _ => {}
        }
        state.join(&other);
        state.branch = outer;
        Ok(ends[0] || ends[1])
    }

    fn jump(&mut self, target: Destination, state: &mut State) {
        // Work-items that only wait at or beyond the target have not been separated by this jump.
        let depth = |target| match target {
            Destination::End => 0,
            Destination::After(label) | Destination::NextIteration(label) => {
                let place = self.open.iter().position(|&open| open == label).unwrap_or(0);
                2 * place + 1 + usize::from(target == Destination::NextIteration(label))
            }
        };
        let inner = state.left.iter().find(|&&(other, _)| depth(other) > depth(target)).map(|&(_, branch)| branch);
        if let Some(branch) = state.branch.or(inner) {
            state.leave(target, branch);
        }
        self.jumps.entry(target).and_modify(|known| known.join(state)).or_insert_with(|| state.clone());
    }

    /// Joins the work-items that jumped to `target` with those that fell through, if any do.
    fn arrive(&mut self, target: Destination, falls_through: bool, state: &mut State) -> bool {
        let Some(jumped) = self.jumps.remove(&target) else { return falls_through };
        if !falls_through {
            state.varying.fill(false);
        }
        state.join(&jumped);
        // Whoever was on the way to a target further in has since come here, or has been noted as leaving for another.
        state.left.retain(|&(other, _)| match other {
            Destination::After(label) | Destination::NextIteration(label) => {
                other != target && self.open.contains(&label)
            }
            Destination::End => true,
        });
        true
    }

    fn repeat(&mut self, label: Label, body: &Block, counted: bool, state: &mut State) -> Result<bool, CompileError> {
        if let Some(earlier) = self.loop_entries.get(&label) {
            state.join(earlier);
        }
        self.open.push(label);
        loop {
            let mut iteration = state.clone();
            let ends = self.block(body, &mut iteration)?;
            if !self.arrive(Destination::NextIteration(label), ends, &mut iteration) {
                iteration.varying.clear();
            }
            let before = state.clone();
            state.join(&iteration);
            if *state == before {
                break;
            }
        }
        self.open.pop();
        self.loop_entries.insert(label, state.clone());
        Ok(self.arrive(Destination::After(label), counted, state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines of the barrier and the branch, counted from the first of `body`.
    fn refusal(body: &str) -> Option<(u32, u32)> {
        let head = "kernel k group 4 1 1 memory x: u64 read 0 memory y: u64 write 1 memory s: u64 local 4 var v: u64 let i = local_id(0) v = 0 ";
        match check_uniformity(&parse(&format!("{head}{body}"))) {
            Ok(()) => None,
            Err(CompileError::DivergentBarrier { barrier, branch }) => Some((barrier.line, branch.line)),
            Err(_) => Some((0, 0)),
        }
    }

    #[test]
    fn what_the_whole_group_reaches_is_accepted() {
        for body in [
            "check i < 3 bounds barrier",
            "if i < 2 { y[i] = 1 } barrier if i < 2 { return }",
            "for k in 0..x[group_id(0)] { barrier }",
            "loop 'a { if reduce_or(i < v) { break 'a } v = v + 1 }",
            "v = i v = 3 if v > 1 { barrier }",
            "scope 'a { if i < 2 { break 'a } y[i] = 1 } barrier",
            "for 'a k in 0..4 { barrier if i < k { continue 'a } y[i] = k }",
            "loop 'a { if v > i { break 'a } v = v + 1 } barrier",
            "loop 'a { v = v + 1 if v < i { continue 'a } break 'a } barrier",
            "scope 'a { scope 'b { if i < 2 { break 'b } break 'a } y[i] = 1 } barrier",
            "if broadcast(i, x[0]) > 1 { barrier }",
            "loop 'a { s[i] = i barrier if s[0] > 2 { break 'a } barrier }",
        ] {
            assert_eq!(refusal(body), None, "{body}");
        }
    }

    #[test]
    fn divergence_is_refused_with_both_positions() {
        for body in [
            "if i > 2 { return }\n barrier",
            "if y[0] > 2 {\n barrier }",
            "for k in 0..i {\n barrier }",
            "s[i] = i if s[0] > 2 {\n barrier }",
            "barrier if s[i] > 2 {\n barrier }",
            "barrier v = s[0] s[i] = i if v > 2 {\n barrier }",
            "if i > 2 { v = 1 } if v > 0 {\n barrier }",
            "loop 'a { if v > i { break 'a } v = v + 1 } if v > 0 {\n barrier }",
            "for 'a k in 0..4 { if i < k { continue 'a }\n barrier }",
            "scope 'a { if i > 2 { break 'a } return }\n barrier",
            "scope 'a { scope 'b { if i < 2 { break 'b } break 'a } return }\n barrier",
            "loop 'a { v = v + 1 if v > 5 { return } if v < i { continue 'a } break 'a }\n barrier",
            "for k in 0..4 { if v > 0 {\n barrier } v = i }",
            "if inclusive_scan_add(1) > 2 {\n let s = reduce_add(i) }",
        ] {
            assert_eq!(refusal(body), Some((2, 1)), "{body}");
        }
        assert_eq!(refusal("loop 'a { barrier\n if i > v { break 'a } }"), Some((1, 2)));
        assert_eq!(refusal("loop 'a { s[i] = i barrier\n if s[0] > 2 { break 'a } }"), Some((1, 2)));
        assert_eq!(refusal("y[0] = broadcast(i, i)"), Some((0, 0)));
    }
}
