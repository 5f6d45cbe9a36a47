//! Finds the accesses of a block that can be made as one.

use std::collections::BTreeMap;
use std::slice;

use super::Widener;
use crate::analysis::index::{Base, Index};
use crate::analysis::launch::Assumption;
use crate::ir::*;

/// The widest access that devices make in one instruction.
const MAX_BYTES: usize = 16;

/// Accesses to neighbouring scalars, of which the first is aligned for a vector of them all.
pub(crate) struct Run {
    /// The position in the block of the access to each lane, if there is one.
    pub lanes: Vec<Option<usize>>,
    /// Where they all happen: at the first load, or the last store.
    pub position: usize,
    pub scalar: Scalar,
}

/// A load or store of global memory.
#[derive(Clone, Copy)]
struct Touch {
    /// Where it is written, and where it is to happen.
    position: usize,
    moved_to: usize,
    /// Under the name of the copy that makes it.
    memory: Memory,
    stores: bool,
    /// The type and index of a scalar that is accessed unconditionally.
    element: Option<(Scalar, Index)>,
}

impl Touch {
    fn must_keep_order_with(&self, other: &Self) -> bool {
        let apart = matches!((self.element, other.element), (Some((our_type, ours)), Some((their_type, theirs)))
            if our_type == their_type && ours.base == theirs.base && ours.offset != theirs.offset);
        self.memory == other.memory && (self.stores || other.stores) && !apart
    }
}

impl Widener<'_, '_> {
    pub(crate) fn find_runs(&mut self, kernel: &Kernel, block: &[Statement]) -> Vec<Run> {
        let (mut runs, mut touches) = (Vec::new(), Vec::new());
        for (position, statement) in block.iter().enumerate() {
            let alone = slice::from_ref(statement);
            if !always_finishes(alone) || contains(alone, &mut |stmt| stmt.synchronises() || stmt.is_loop()) {
                self.runs_in_stretch(kernel, &mut std::mem::take(&mut touches), &mut runs);
                continue;
            }
            walk(alone, &mut |inner| {
                let (place, ty, stores) = match inner.kind {
                    Stmt::Let(value, Expr::Load(place)) => (place, kernel.values[value].ty, false),
                    Stmt::Store(place, stored) => (place, kernel.type_of(stored), true),
                    _ => return,
                };
                if kernel.is_global(place.memory) {
                    let plain = std::ptr::eq(inner, statement) && ty.lanes == 1 && ty.scalar != Scalar::Bool;
                    let element = plain.then(|| (ty.scalar, self.aligned.indices.of(kernel, place.index)));
                    touches.push(Touch { position, moved_to: position, memory: place.memory, stores, element });
                }
            });
        }
        self.runs_in_stretch(kernel, &mut touches, &mut runs);
        runs
    }

    /// A stretch is code that runs to its end once it has started.
    fn runs_in_stretch(&mut self, kernel: &Kernel, touches: &mut [Touch], runs: &mut Vec<Run>) {
        let mut families: BTreeMap<(bool, Memory, Scalar, Base), BTreeMap<i64, usize>> = BTreeMap::new();
        for (number, touch) in touches.iter().enumerate() {
            let Some((scalar, form)) = touch.element else { continue };
            let family = families.entry((touch.stores, self.aliases.original(touch.memory), scalar, form.base));
            let member = family.or_default().entry(form.offset).or_insert(number);
            if touch.stores {
                *member = number;
            }
        }
        for ((stores, memory, scalar, base), mut members) in families {
            let Space::Global { argument, element_bytes, .. } = kernel.memories[memory].space else { continue };
            for lanes in [16, 8, 4, 2].into_iter().filter(|lanes| lanes * scalar.bytes() <= MAX_BYTES) {
                let bytes = lanes * scalar.bytes();
                // An aligned vector lies inside one such element, so its other lanes may be read too.
                let gaps_allowed = kernel.memories[memory].is_read_only() && element_bytes.is_multiple_of(bytes);
                let mut starts: Vec<i64> = members.keys().map(|offset| offset & -(lanes as i64)).collect();
                starts.dedup();
                for start in starts {
                    let offsets = (0..lanes as i64).map(|lane| start + lane);
                    let found: Vec<Option<usize>> = offsets.clone().map(|at| members.get(&at).copied()).collect();
                    let present: Vec<usize> = found.iter().flatten().copied().collect();
                    if present.len() <= if gaps_allowed { lanes / 2 } else { lanes - 1 } {
                        continue;
                    }
                    let positions = present.iter().map(|&member| touches[member].position);
                    let position = if stores { positions.max() } else { positions.min() }.unwrap_or_default();
                    if present.iter().all(|&member| can_move(touches, member, position))
                        && self.aligned.is_multiple(base, lanes as u64)
                        && self.aligned.assumptions.ask(Assumption::Aligned(argument, bytes as u64))
                    {
                        present.iter().for_each(|&member| touches[member].moved_to = position);
                        offsets.for_each(|offset| _ = members.remove(&offset));
                        let lanes = found.iter().map(|member| member.map(|member| touches[member].position)).collect();
                        runs.push(Run { lanes, position, scalar });
                    }
                }
            }
        }
    }
}

/// Whether an access may happen at `target`, given where the others now happen.
fn can_move(touches: &[Touch], member: usize, target: usize) -> bool {
    let moving = &touches[member];
    let passed = moving.position.min(target)..=moving.position.max(target);
    let mut others = touches.iter().filter(|other| other.position != moving.position);
    !others.any(|other| passed.contains(&other.moved_to) && moving.must_keep_order_with(other))
}
