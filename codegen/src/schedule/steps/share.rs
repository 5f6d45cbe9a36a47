//! Common subexpression elimination across the work-items of a tile and the iterations of an unrolled loop.
//!
//! ```text
//! p = a[y + (dy + 1)]   →   p = a[y + (dy + 1)]
//! q = a[(y + 1) + dy]       q = p
//! ```
//!
//! Integers are compared as polynomials, which the simplifier does not do. Clamps of equal integers are then equal, and so are
//! loads from read-only memory at equal indices.

use std::collections::hash_map::Entry;
use std::fmt;

use rustc_hash::FxHashMap;

use super::Transform;
use crate::analysis::alignment::AlignedIndices;
use crate::analysis::index::{Base, Index, Indices, integer};
use crate::ir::*;
use crate::schedule::draft::Draft;

/// Computes each common subexpression once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Share;

impl Transform for Share {
    fn participle(&self) -> &'static str {
        "shared"
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        draft.bind();
        let aligned = AlignedIndices {
            indices: Indices::default(),
            assumptions: draft.assumptions,
            run: draft.tile.map_or(1, |tile| tile.adjacent),
        };
        share(&mut draft.kernel, draft.aligned.insert(aligned));
        Ok(true)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

pub(crate) fn share(kernel: &mut Kernel, aligned: &mut AlignedIndices) {
    let mut body = std::mem::take(&mut kernel.body);
    let replaced = vec![None; kernel.values.len()];
    Sharer { kernel, aligned, replaced, known: FxHashMap::default(), learnt: Vec::new() }.block(&mut body);
    kernel.body = body;
}

/// What a value in scope is known as.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Expr(Type, Expr),
    Integer(Scalar, Index),
    /// This base plus some constant.
    Near(Scalar, Base),
}

struct Sharer<'a, 'l> {
    kernel: &'a Kernel,
    aligned: &'a mut AlignedIndices<'l>,
    replaced: Vec<Option<Operand>>,
    known: FxHashMap<Key, Value>,
    /// The keys of `known` in order, to forget them at the end of their block.
    learnt: Vec<Key>,
}

impl Sharer<'_, '_> {
    fn block(&mut self, block: &mut Block) {
        let outer = self.learnt.len();
        block.retain_mut(|Statement { kind, .. }| {
            kind.each_operand_mut(|operand| {
                *operand = operand.as_value().and_then(|value| self.replaced[value.index()]).unwrap_or(*operand);
            });
            match kind {
                Stmt::Let(value, expr) => {
                    self.replaced[value.index()] = self.earlier(*value, expr);
                    return self.replaced[value.index()].is_none();
                }
                Stmt::For(counted @ ForLoop { walk: Walk::Step { .. }, .. }) => {
                    _ = self.aligned.indices.define_counter(self.kernel, counted)
                }
                _ => {}
            }
            kind.blocks_mut().for_each(|inner| self.block(inner));
            true
        });
        for key in self.learnt.drain(outer..) {
            self.known.remove(&key);
        }
    }

    /// What already holds the value, if anything does. Otherwise `expr` may become a step from a neighbour.
    fn earlier(&mut self, value: Value, expr: &mut Expr) -> Option<Operand> {
        let ty = self.kernel.values[value].ty;
        if let Expr::Copy(operand) = expr {
            return Some(*operand);
        }
        if !self.kernel.is_pure(expr) {
            return None;
        }
        if let Some(folded) = fold::simplify(expr, ty) {
            return Some(folded);
        }
        if let Some(same) = self.find_or_learn(Key::Expr(ty, expr.clone()), value) {
            return Some(self.replaced[same.index()].unwrap_or(same.into()));
        }
        let scalar = integer(ty)?;
        let form = self.aligned.define(self.kernel, value, expr);
        if form.as_constant().is_some() {
            return Some(Const::int(scalar, form.offset.into()).into());
        }
        if let Some(same) = self.find_or_learn(Key::Integer(scalar, form), value) {
            return Some(same.into());
        }
        if let Some(near) = self.find_or_learn(Key::Near(scalar, form.base), value) {
            let from = self.aligned.indices.of(self.kernel, near.into());
            let step = self.aligned.indices.distance(from, form).expect("they have one base");
            let op = if step < 0 { BinaryOp::Sub } else { BinaryOp::Add };
            *expr = Expr::Binary(op, near.into(), Const::int(scalar, step.unsigned_abs().into()).into());
        }
        None
    }

    fn find_or_learn(&mut self, key: Key, value: Value) -> Option<Value> {
        match self.known.entry(key) {
            Entry::Occupied(known) => Some(*known.get()),
            Entry::Vacant(unknown) => {
                self.learnt.push(unknown.key().clone());
                unknown.insert(value);
                None
            }
        }
    }
}
