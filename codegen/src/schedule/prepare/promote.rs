//! Register promotion: keeps an element in a variable across a loop that updates it.
//!
//! ```text
//! for k in 0..n { c[i] = c[i] + a[k] }   →   if 0 < n { e = c[i]  for k in 0..n { e = e + a[k] }  c[i] = e }
//! ```
//!
//! If the loop panics the element keeps a value from before the loop, which a panic allows.

use std::slice;

use rustc_hash::FxHashSet;

use crate::analysis::alignment::AlignedIndices;
use crate::analysis::index::Indices;
use crate::analysis::launch::Assumptions;
use crate::ir::*;
use crate::schedule::steps::share::share;

pub(crate) fn keep_in_registers(kernel: &mut Kernel) {
    let mut stores = |stmt: &Stmt| matches!(stmt, Stmt::Store(place, _) if kernel.is_global(place.memory));
    if !contains(&kernel.body, &mut |stmt| stmt.is_loop() && stmt.blocks().any(|body| contains(body, &mut stores))) {
        return;
    }
    // After these two steps, an index that no iteration changes is one value, from outside the loop.
    kernel.rewrite(&mut hoist_indices);
    share(kernel, &mut AlignedIndices { indices: Indices::default(), assumptions: &Assumptions::default(), run: 1 });
    kernel.rewrite_with(&mut Promoter { stored: Vec::new() });
}

/// Moves out of each loop the cheap arithmetic that no iteration changes and that cannot go wrong.
fn hoist_indices(out: &mut Builder, mut statement: Statement) {
    use BinaryOp::{Add, And, Mul, Shl, Shr, Sub};
    if let Stmt::For(counted) = &mut statement.kind {
        let mut inside = FxHashSet::from_iter([Operand::Value(counted.counter)]);
        out.block.extend(counted.body.extract_if(.., |inner| {
            let Stmt::Let(value, expr) = &inner.kind else { return false };
            let mut moves = matches!(
                expr,
                Expr::Binary(Add | Sub | Mul | Shl | Shr | And, ..) | Expr::Cast(_) | Expr::Input(_) | Expr::Grid(..)
            );
            expr.each_operand(|operand| moves &= !inside.contains(&operand));
            moves || !inside.insert((*value).into())
        }));
    }
    out.keep(statement);
}

/// A place, and the type that it is accessed as.
type Element = (Address, Type);

fn element(kernel: &Kernel, stmt: &Stmt) -> Option<Element> {
    match stmt {
        Stmt::Let(value, Expr::Load(place)) => Some((*place, kernel.values[*value].ty)),
        Stmt::Store(place, stored) => Some((*place, kernel.type_of(*stored))),
        _ => None,
    }
}

struct Promoter {
    /// What the work-item has certainly stored to since it last synchronised.
    stored: Vec<Element>,
}

impl Rewriter for Promoter {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        let stored = &mut self.stored;
        if contains(slice::from_ref(&statement), &mut Stmt::synchronises) {
            stored.clear();
        }
        let elements = updated_elements(out.kernel, &statement, stored);
        let vars: Vec<Var> = elements.iter().map(|&element| redirect(out.kernel, &mut statement, element)).collect();
        for inner in statement.kind.blocks_mut() {
            *inner = out.rewritten(&mut Self { stored: stored.clone() }, std::mem::take(inner));
        }
        let (Stmt::For(counted), false) = (&statement.kind, elements.is_empty()) else {
            if matches!(statement.kind, Stmt::Store(..)) {
                stored.extend(element(out.kernel, &statement.kind));
            }
            return out.keep(statement);
        };
        let order = if counted.walk == Walk::UpInclusive { CompareOp::Le } else { CompareOp::Lt };
        let runs = out.value(Scalar::Bool, Expr::Compare(order, counted.start, counted.end));
        let known: Vec<_> = elements.iter().map(|&element| just_stored(out, element)).collect();
        let promoted = out.nested(|out| {
            for ((&(place, ty), &var), known) in elements.iter().zip(&vars).zip(known) {
                let before = known.unwrap_or_else(|| out.value(ty, Expr::Load(place)));
                out.push(Stmt::Set(var, before));
            }
            out.keep(statement);
            for (&(place, ty), &var) in elements.iter().zip(&vars) {
                let after = out.value(ty, Expr::Get(var));
                out.push(Stmt::Store(place, after));
            }
        });
        if elements.iter().all(|element| stored.contains(element)) {
            out.block.extend(promoted);
        } else {
            out.push(Stmt::If(runs, promoted, Block::new()));
        }
    }
}

/// What the block has stored to an element, if only arithmetic and loads have followed.
fn just_stored(out: &Builder, wanted: Element) -> Option<Operand> {
    let last = out.block.iter().rfind(|it| !matches!(&it.kind, Stmt::Let(_, expr) if !expr.has_effect()))?;
    let Stmt::Store(_, stored) = last.kind else { return None };
    (element(out.kernel, &last.kind) == Some(wanted)).then_some(stored)
}

/// The elements that a loop stores to, that are all it touches of their memory, and that the work-item is certain to
/// store to: before the loop, or in its first iteration.
fn updated_elements(kernel: &Kernel, statement: &Statement, stored: &[Element]) -> Vec<Element> {
    let Stmt::For(ForLoop { body, counter, .. }) = &statement.kind else { return Vec::new() };
    if may_leave(slice::from_ref(statement)) || contains(body, &mut Stmt::synchronises) {
        return Vec::new();
    }
    let first_turn = body.iter().take_while(|inner| always_finishes(slice::from_ref(inner)));
    let first_stores = first_turn.filter(|inner| matches!(inner.kind, Stmt::Store(..)));
    let mut elements = Vec::new();
    for candidate in stored.iter().copied().chain(first_stores.filter_map(|inner| element(kernel, &inner.kind))) {
        let Address { memory, index, .. } = candidate.0;
        let mut spoils = |stmt: &Stmt| {
            matches!(stmt, Stmt::Let(value, _) if index == (*value).into())
                || element(kernel, stmt).is_some_and(|other| other.0.memory == memory && other != candidate)
        };
        if kernel.is_global(memory)
            && index != (*counter).into()
            && !elements.contains(&candidate)
            && contains(body, &mut |stmt| matches!(stmt, Stmt::Store(place, _) if place.memory == memory))
            && !contains(body, &mut spoils)
        {
            elements.push(candidate);
        }
    }
    elements
}

/// Makes a loop use a new variable in place of an element.
fn redirect(kernel: &mut Kernel, statement: &mut Statement, (place, ty): Element) -> Var {
    let var = kernel.vars.add(VarInfo { ty, name: Some(format!("{}_element", kernel.memories[place.memory].name)) });
    walk_mut(slice::from_mut(statement), &mut |inner| match inner.kind {
        Stmt::Let(value, Expr::Load(from)) if from == place => inner.kind = Stmt::Let(value, Expr::Get(var)),
        Stmt::Store(to, stored) if to == place => inner.kind = Stmt::Set(var, stored),
        _ => {}
    });
    var
}
