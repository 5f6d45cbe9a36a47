//! Carries in a variable what one iteration stores and the next one loads.
//!
//! ```text
//! for j in 1..n {                  if 1 < n { last = f(p[0]);  p[1] = last }
//!     p[j] = f(p[j - 1])     =>    for j in 2..n { last = f(last);  p[j] = last }
//! }
//! ```
//!
//! The iterations are then independent in memory. The first is peeled, since only it may run the load and its checks.

use rustc_hash::FxHashMap;

use crate::analysis::access::{AccessKind, Along, Summary};
use crate::ir::*;

/// A store, and the loads that read it in the next iteration.
struct Recurrence {
    store: StmtId,
    loads: Vec<StmtId>,
    ty: Type,
}

pub(super) fn carry_in_variables(kernel: &mut Kernel, summary: &mut Summary) {
    let mut found = FxHashMap::default();
    walk(&kernel.body, &mut |statement| {
        if let Stmt::For(counted) = &statement.kind
            && matches!(counted.walk, Walk::Up | Walk::Down)
            && !may_leave(&counted.body)
            && !always_leaves(&counted.body)
            && !contains(&counted.body, &mut |stmt| {
                stmt.synchronises() || matches!(stmt, Stmt::For(_) | Stmt::Loop(..))
            })
        {
            let recurrences: Vec<_> =
                (0..counted.body.len()).filter_map(|place| recurrence(kernel, summary, counted, place)).collect();
            found.extend((!recurrences.is_empty()).then_some((counted.label, recurrences)));
        }
    });
    kernel.rewrite(&mut |out, statement| match statement.kind {
        Stmt::For(counted) if let Some(recurrences) = found.get(&counted.label) => peel(out, counted, recurrences),
        _ => out.keep(statement),
    });
}

/// The recurrence through the statement at `place`, if that is the loop's only store to its argument.
fn recurrence(kernel: &Kernel, summary: &mut Summary, counted: &ForLoop, place: usize) -> Option<Recurrence> {
    let Stmt::Store(Address { memory, .. }, _) = counted.body[place].kind else { return None };
    let stores = count(&counted.body, |stmt| matches!(stmt, Stmt::Store(other, _) if other.memory == memory));
    let (store, along) = (summary.access(counted.body[place].id)?.clone(), Along::Loop(counted.label));
    if stores > 1
        || !matches!(kernel.memories[memory].space, Space::Global { .. })
        || summary.extends(store.index, along)
    {
        return None;
    }
    let stride = summary.stride(store.index, along)?;
    let previous = summary.indices.subtract(store.index, stride)?;
    let earlier = counted.body[..place].iter().filter_map(|statement| summary.access(statement.id));
    let loads: Vec<StmtId> = earlier
        .filter(|load| (load.kind, load.memory, load.ty, load.index) == (AccessKind::Load, memory, store.ty, previous))
        .map(|load| load.id)
        .collect();
    (!loads.is_empty()).then_some(Recurrence { store: store.id, loads, ty: store.ty })
}

fn peel(out: &mut Builder, mut counted: ForLoop, recurrences: &[Recurrence]) {
    let vars: Vec<Var> = recurrences.iter().map(|recurrence| out.kernel.variable(recurrence.ty, "last")).collect();
    for (recurrence, &var) in recurrences.iter().zip(&vars) {
        let store = counted.body.iter().find(|statement| statement.id == recurrence.store);
        let Some(&Statement { kind: Stmt::Store(_, stored), at, .. }) = store else {
            unreachable!("it was found there")
        };
        counted.body.push(out.kernel.statement(Stmt::Set(var, stored), at));
    }
    let runs = out.less(counted.start, counted.end);
    let (bound, step) = if counted.walk == Walk::Up { (&mut counted.start, 1) } else { (&mut counted.end, -1) };
    let moved = out.with_number(BinaryOp::Add, *bound, step);
    let mut renamer = Renamer::default();
    renamer.values.insert(counted.counter, if counted.walk == Walk::Up { *bound } else { moved });
    *bound = moved;
    let mut peeled = renamer.block(out.kernel, &counted.body);
    for statement in &mut counted.body {
        let carrier = recurrences.iter().position(|recurrence| recurrence.loads.contains(&statement.id));
        if let (Some(carrier), Stmt::Let(_, expr)) = (carrier, &mut statement.kind) {
            *expr = Expr::Get(vars[carrier]);
        }
    }
    peeled.push(out.kernel.statement(Stmt::For(counted), out.at));
    out.push(Stmt::If(runs, peeled, Block::new()));
}
