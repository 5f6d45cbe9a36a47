//! Rewrites the code around the stretches of a repeat to stop at each, and to resume after it once the callee has run.
//!
//! That code is run again from its top, and skips all but the statements that hold the call which has returned. Their
//! conditions are still what they were. Values then outlive their blocks, which [`keep_in_variables`] mends.

use rustc_hash::FxHashMap;

use super::callee::{Callee, holds, number};
use super::repeats::Repeat;
use crate::ir::*;

/// Replaces the stretches by calls, in a loop around the least code that holds them all.
pub(super) fn call(kernel: &mut Kernel, repeat: &Repeat, callee: Callee) {
    let starts: FxHashMap<_, _> = repeat.stretches.iter().enumerate().map(|(place, own)| (own[0].id, place)).collect();
    let (mut body, mut calls) = (std::mem::take(&mut kernel.body), FxHashMap::default());
    mark(&body, &starts, &mut calls);
    let (label, len) = (kernel.labels.add(LabelInfo { name: Some("caller".to_owned()) }), repeat.stretches[0].len());
    Caller { callee, starts, calls, len, label }.surround(kernel, &mut body);
    kernel.body = body;
}

/// A bit for each stretch.
type Calls = u32;

/// Gives the stretches in a block, and notes those of each statement that starts or holds any.
fn mark(block: &Block, starts: &FxHashMap<StmtId, usize>, calls: &mut FxHashMap<StmtId, Calls>) -> Calls {
    let of_statement = |Statement { id, kind, .. }: &Statement| {
        let own = match starts.get(id) {
            Some(stretch) => 1 << stretch,
            None => kind.blocks().map(|inner| mark(inner, starts, calls)).sum(),
        };
        calls.extend((own != 0).then_some((*id, own)));
        own
    };
    block.iter().map(of_statement).sum()
}

struct Caller<'r> {
    callee: Callee<'r>,
    /// The number of the stretch that a statement starts.
    starts: FxHashMap<StmtId, usize>,
    calls: FxHashMap<StmtId, Calls>,
    /// The outermost statements of a stretch.
    len: usize,
    /// The scope that is left to make a call.
    label: Label,
}

impl Caller<'_> {
    fn has_calls(&self, block: &Block) -> bool {
        block.iter().any(|statement| self.calls.contains_key(&statement.id))
    }

    fn surround(&mut self, kernel: &mut Kernel, block: &mut Block) {
        let places: Vec<_> = (0..block.len()).filter(|&place| self.calls.contains_key(&block[place].id)).collect();
        let (first, last) = (places[0], places[places.len() - 1]);
        if first == last {
            let mut inner: Vec<_> = block[first].kind.blocks_mut().filter(|inner| self.has_calls(inner)).collect();
            if let [only] = &mut inner[..] {
                return self.surround(kernel, only);
            }
        }
        let rest = block.split_off(last + if self.starts.contains_key(&block[last].id) { self.len } else { 1 });
        let region = block.split_off(first);
        let out = &mut Builder { kernel, block, at: region[0].at };
        let whole = out.label();
        let caller = out.nested(|out| {
            self.resumable(out, region);
            out.push(Stmt::Break(whole));
        });
        let mut body = vec![out.kernel.statement(Stmt::Scope(self.label, caller), out.at)];
        body.append(&mut self.callee.body);
        out.push(Stmt::Set(self.callee.call, number(0)));
        out.push(Stmt::Loop(whole, body));
        out.block.extend(rest);
    }

    /// Appends a block that is entered either afresh, or to resume after one of its own calls.
    fn resumable(&self, out: &mut Builder, block: Block) {
        let (call, all) = (self.callee.call, block.iter().filter_map(|next| self.calls.get(&next.id)).sum::<Calls>());
        // The code since the last call or statement with calls, and what `call` holds if it is to run.
        let (mut piece, mut runs_at) = (Block::new(), 0);
        let mut statements = block.into_iter();
        while let Some(mut statement) = statements.next() {
            let Some(&calls) = self.calls.get(&statement.id) else {
                piece.push(statement);
                continue;
            };
            out.at = statement.at;
            if let Some(&stretch) = self.starts.get(&statement.id) {
                statements.by_ref().take(self.len - 1).for_each(drop);
                piece.extend(out.nested(|out| {
                    self.callee.enter(out, stretch);
                    out.push(Stmt::Set(call, number(stretch + 1)));
                    out.push(Stmt::Break(self.label));
                }));
                self.guard(out, piece, std::mem::replace(&mut runs_at, stretch + 1));
                piece = out.nested(|out| {
                    out.push(Stmt::Set(call, number(0)));
                    self.callee.leave(out, stretch);
                });
                continue;
            }
            if let Stmt::For(counted) = statement.kind {
                statement.kind =
                    count_in_variables(&mut Builder { kernel: out.kernel, block: &mut piece, at: out.at }, counted);
            }
            self.guard(out, std::mem::take(&mut piece), std::mem::take(&mut runs_at));
            for inner in statement.kind.blocks_mut().filter(|inner| self.has_calls(inner)) {
                *inner = out.nested(|out| self.resumable(out, std::mem::take(inner)));
            }
            if calls == all {
                out.keep(statement);
            } else {
                // The bit for no call comes first.
                let (mask, now) = (Const::int(Scalar::U64, 2 * i128::from(calls) + 1), out.get(call));
                let shifted = out.binary(BinaryOp::Shr, mask.into(), now);
                let bit = out.with_number(BinaryOp::And, shifted, 1);
                let enters = out.less(Const::int(Scalar::U64, 0).into(), bit);
                out.push(Stmt::If(enters, vec![statement], Block::new()));
            }
        }
        self.guard(out, piece, runs_at);
    }

    fn guard(&self, out: &mut Builder, piece: Block, runs_at: usize) {
        if !piece.is_empty() {
            let runs = holds(out, self.callee.call, runs_at);
            out.push(Stmt::If(runs, piece, Block::new()));
        }
    }
}

/// Gives a `Loop` that does what a counted one does, and appends what sets it up. Only that can resume in mid-iteration.
fn count_in_variables(out: &mut Builder, ForLoop { label, counter, start, end, walk, body, .. }: ForLoop) -> Stmt {
    let ty = out.kernel.values[counter].ty;
    let (next, goes_on) = (out.kernel.variable(ty, "next"), out.kernel.variable(Scalar::Bool, "goes_on"));
    let below = if walk == Walk::UpInclusive { CompareOp::Le } else { CompareOp::Lt };
    let runs = out.value(Scalar::Bool, Expr::Compare(below, start, end));
    let first = if walk == Walk::Down { out.with_number(BinaryOp::Sub, end, 1) } else { start };
    out.push(Stmt::Set(goes_on, runs));
    out.push(Stmt::Set(next, first));
    let mut head = out.nested(|out| {
        let (runs, now) = (out.get(goes_on), counter.into());
        let ends = out.value(Scalar::Bool, Expr::Not(runs));
        out.when(ends, [Stmt::Break(label)]);
        out.push(Stmt::Let(counter, Expr::Get(next)));
        let step = if let Walk::Step { step, .. } = walk { step } else { Const::int(ty.scalar, 1).into() };
        let after = out.binary(if walk == Walk::Down { BinaryOp::Sub } else { BinaryOp::Add }, now, step);
        let runs = match walk {
            Walk::Up => out.less(after, end),
            Walk::UpInclusive => out.less(now, end),
            Walk::Down => out.less(start, now),
            Walk::Step { .. } => {
                let (fits, inside) =
                    (out.value(Scalar::Bool, Expr::Fits(BinaryOp::Add, now, step)), out.less(after, end));
                out.binary(BinaryOp::And, fits, inside)
            }
        };
        out.push(Stmt::Set(goes_on, runs));
        out.push(Stmt::Set(next, after));
    });
    head.extend(body);
    Stmt::Loop(label, head)
}
