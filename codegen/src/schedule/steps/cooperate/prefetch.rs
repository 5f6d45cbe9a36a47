//! Issues the loads of the next slab before the owners fold this one, so that the two overlap.
//!
//! ```text
//! for each slab {                          ahead = x[first slab]
//!     slab = f(x[this slab])      =>       for each slab {
//!     barrier;  fold;  barrier                 slab = f(ahead);  ahead = x[next slab]
//! }                                            barrier;  fold;  barrier
//!                                          }
//! ```
//!
//! Only loads that nothing in their iteration guards or precedes go ahead. No other iteration touches their elements.

use rustc_hash::FxHashSet;

use super::fragment::*;
use super::helpers::{Extras, Helpers, Iteration};
use crate::ir::*;

pub(super) struct Prefetch {
    /// The map without the loads.
    pub rest: Block,
    /// The loads, each of which sets a variable.
    loads: Block,
    results: Vec<(Value, Var)>,
    /// For each iteration in flight, where the results wait.
    waiting: Vec<Vec<Var>>,
}

/// The loads of a map that can go ahead, and the arithmetic that they need.
pub(super) fn leading_loads(kernel: &Kernel, map: &Block) -> (Vec<Value>, Block) {
    let (mut later, mut loaded, mut code) = (FxHashSet::default(), Vec::new(), Block::new());
    for statement in map.iter().filter(|statement| !matches!(statement.kind, Stmt::Set(..))) {
        let Stmt::Let(value, expr) = &statement.kind else { break };
        let is_ready = all_operands(&statement.kind, |operand| !later.contains(&operand));
        let loads = is_ready && matches!(expr, Expr::Load(at) if kernel.is_global(at.memory));
        if loads || (is_ready && kernel.is_total(expr)) {
            code.push(statement.clone());
        }
        loaded.extend(loads.then_some(*value));
        later.extend((!is_ready || !kernel.is_total(expr)).then_some(*value));
    }
    (loaded, code)
}

impl Prefetch {
    /// Issues the loads of the first slab, if there are any to issue.
    pub fn start(out: &mut Builder, helpers: &Helpers) -> Option<Self> {
        let (loaded, mut loads) = leading_loads(out.kernel, &helpers.split.map);
        if loaded.is_empty() {
            return None;
        }
        let variable = |out: &mut Builder, value: Value| {
            let ty = out.kernel.values[value].ty;
            let (var, zero) = (out.kernel.variable(ty, "ahead"), zero(out, ty));
            out.push(Stmt::Set(var, zero));
            var
        };
        let results: Vec<_> = loaded.iter().map(|&value| (value, variable(out, value))).collect();
        loads.extend(results.iter().map(|&(value, var)| out.kernel.statement(Stmt::Set(var, value.into()), out.at)));
        prune(&mut loads);
        let mut rest = helpers.split.map.clone();
        remove_statements(&mut rest, &|stmt| matches!(stmt, Stmt::Let(value, _) if loaded.contains(value)));
        prune(&mut rest);
        let iterations = helpers.iterations(out, super::team::number(0));
        let waiting = iterations.iter().map(|_| loaded.iter().map(|&value| variable(out, value)).collect()).collect();
        let prefetch = Self { rest, loads, results, waiting };
        prefetch.issue(out, helpers, &iterations);
        Some(prefetch)
    }

    pub fn issue(&self, out: &mut Builder, helpers: &Helpers, iterations: &[Iteration]) {
        let hold = |out: &mut Builder, iteration: Iteration| {
            for (&(_, result), &home) in self.results.iter().zip(&self.waiting[iteration.place]) {
                let result = out.get(result);
                out.push(Stmt::Set(home, result));
            }
        };
        helpers.run(out, iterations, &self.loads, &Extras { after: Some(&hold), ..Extras::default() });
    }

    /// For each iteration in flight, what stands for the values that [`rest`](Self::rest) no longer loads.
    pub fn arrivals(&self, out: &mut Builder) -> Vec<Vec<(Value, Operand)>> {
        let values = || self.results.iter().map(|&(value, _)| value);
        self.waiting.iter().map(|homes| values().zip(homes.iter().map(|&home| out.get(home))).collect()).collect()
    }
}
