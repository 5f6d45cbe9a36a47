//! Several groups each fold a part of one loop. They meet in scratch memory, and the last to arrive goes on alone.
//!
//! ```text
//! owners:     scratch[item][part] = what this group has folded;   barrier
//! one thread: if tickets[set].fetch_add(1) is not the last, the group returns
//! lanes:      fold scratch[item][..], in an order that does not depend on who was last
//! ```
//!
//! No group waits for another. Each runs the code before the loop, so that must have no effect.

use std::sync::atomic::Ordering;

use BinaryOp::{Add, Mul, Or, Shl, Shr};
use rustc_hash::FxHashMap;

use super::choose::Choice;
use super::fragment::*;
use super::split::Split;
use super::team::{Share, Team, number};
use crate::ir::*;

/// The loop that can be cut into parts: the first that is shared, if it runs once, only folds, and follows no effect.
pub(crate) fn parted_loop(kernel: &mut Kernel, choice: &Choice) -> Option<Label> {
    let is_shared = |stmt: &Stmt| stmt.label().is_some_and(|label| choice.loops.contains_key(&label));
    let (mut first, mut is_clear) = (None, true);
    walk(&kernel.body, &mut |Statement { kind, .. }| match kind {
        _ if first.is_some() => {}
        Stmt::For(counted) if is_shared(kind) => first = Some(counted.clone()),
        Stmt::For(ForLoop { body, .. }) | Stmt::Loop(_, body) => {
            is_clear &= !contains(body, &mut |stmt| is_shared(stmt))
        }
        Stmt::Store(address, _) => is_clear &= !kernel.is_global(address.memory),
        other => is_clear &= !has_effect(other),
    });
    let counted =
        first.filter(|counted| is_clear && !has_checks(&counted.body) && !contains(&counted.body, &mut has_effect))?;
    let split = Split::of(kernel, &counted, &choice.loops[&counted.label], true, false).ok()?;
    split.regrouping.map(|_| counted.label)
}

/// The scratch memory of the groups that serve one set of work-items: a ticket, then each word of each slot's parts.
pub(super) struct Parts<'a> {
    team: &'a Team,
    vars: &'a [Var],
    scratch: Memory,
    /// The `U64` index of the ticket.
    start: Operand,
}

fn words(scalar: Scalar) -> u32 {
    scalar.bytes().div_ceil(4) as u32
}

impl<'a> Parts<'a> {
    pub fn new(out: &mut Builder, team: &'a Team, vars: &'a [Var]) -> Self {
        let each = 1 + team.step.items * vars.iter().map(|&var| words(out.kernel.vars[var].ty.scalar)).sum::<u32>();
        let space = Space::Global { argument: SCRATCH, element_bytes: 4 * each as usize, access: Access::Atomic };
        let info = MemoryInfo { name: "parts".to_owned(), ty: Scalar::U32.into(), mixed: false, space };
        Self {
            team,
            vars,
            scratch: out.kernel.memories.add(info),
            start: out.with_number(Mul, team.set, each * team.step.parts),
        }
    }

    fn atomic(
        &self,
        out: &mut Builder,
        op: AtomicOp,
        word: u32,
        [slot, part]: [Operand; 2],
        operands: Vec<Operand>,
    ) -> Operand {
        let (items, parts) = (self.team.step.items, self.team.step.parts);
        let (within, row) = (cell(out, slot, parts, part), out.with_number(Add, self.start, 1 + word * items * parts));
        let within = out.cast(within, Scalar::U64);
        let address = Address { memory: self.scratch, index: out.binary(Add, row, within), aligned: true };
        out.value(Scalar::U32, Expr::Atomic(op, address, operands, Ordering::Relaxed))
    }

    /// Has an owner write what its group has folded.
    pub fn hand_in(&self, out: &mut Builder, state: &FxHashMap<Var, Var>) {
        let mut all = Vec::new();
        for var in self.vars {
            let (value, scalar) = (out.get(state[var]), out.kernel.vars[*var].ty.scalar);
            let bits = if scalar.is_float() { out.value(scalar.unsigned(), Expr::Bitcast(value)) } else { value };
            all.push(out.cast(bits, Scalar::U32));
            if words(scalar) == 2 {
                let high = out.with_number(Shr, bits, 32);
                all.push(out.cast(high, Scalar::U32));
            }
        }
        for (word, bits) in (0..).zip(all) {
            self.atomic(out, AtomicOp::Store, word, [self.team.thread, self.team.part], vec![bits]);
        }
    }

    pub fn leave_unless_last(&self, out: &mut Builder) {
        let is_last = out.kernel.variable(Scalar::Bool, "is_last");
        out.push(Stmt::Set(is_last, Const::bool(false).into()));
        out.push(Stmt::Barrier);
        let is_first_thread = out.less(self.team.thread, number(1));
        only_if(out, is_first_thread, |out| {
            let ticket = Address { memory: self.scratch, index: self.start, aligned: true };
            let earlier =
                out.value(Scalar::U32, Expr::Atomic(AtomicOp::Add, ticket, vec![number(1)], Ordering::AcqRel));
            let all_came = out.less(number(self.team.step.parts - 2), earlier);
            out.push(Stmt::Set(is_last, all_came));
        });
        let is_last = out.get(is_last);
        let goes_on = out.value(Scalar::Bool, Expr::Group(GroupOp::Reduce(Combine::Or), vec![is_last]));
        let leaves = out.value(Scalar::Bool, Expr::Not(goes_on));
        out.when(leaves, [Stmt::Return]);
        out.push(Stmt::Barrier);
    }

    /// Appends a loop over a lane's share of the parts. `write` is given what each has folded.
    pub fn each(&self, out: &mut Builder, share: Share, write: impl FnOnce(&mut Builder, &FxHashMap<Var, Operand>)) {
        stride(out, [share.lane, number(self.team.step.parts)], self.team.lanes(), |out, part| {
            let (mut folded, mut word) = (FxHashMap::default(), 0);
            for &var in self.vars {
                let scalar = out.kernel.vars[var].ty.scalar;
                let mut bits = self.atomic(out, AtomicOp::Load, word, [share.slot, part], Vec::new());
                if words(scalar) == 2 {
                    let high = self.atomic(out, AtomicOp::Load, word + 1, [share.slot, part], Vec::new());
                    let (low, high) = (out.cast(bits, Scalar::U64), out.cast(high, Scalar::U64));
                    let high = out.with_number(Shl, high, 32);
                    bits = out.binary(Or, high, low);
                }
                word += words(scalar);
                folded.insert(
                    var,
                    match scalar {
                        Scalar::Bool => out.less(number(0), bits),
                        _ if scalar.is_float() => out.value(scalar, Expr::Bitcast(bits)),
                        _ => out.cast(bits, scalar),
                    },
                );
            }
            write(out, &folded);
        });
    }
}
