//! Maps, then folds: all threads compute a slab of terms, and each owner folds its own in the order written.
//!
//! ```text
//! for j in 0..n {                    for each slab {
//!     sum += x[i * n + j]                all:     slab[item][j] = x[item * n + j];   barrier
//!     y[i * n + j] = sum      =>         owners:  for j { sum += slab[i][j];  slab[i][j] = sum };   barrier
//! }                                      all:     y[item * n + j] = slab[item][j]
//!                                    }
//! ```
//!
//! With nothing but loads in the map and stores in the post, as here, this stages a work-item's own rows. No third
//! barrier is needed, since a thread posts the very cells that it maps next.

use BinaryOp::{Add, And, Sub};

use super::fragment::*;
use super::helpers::{Extras, Helpers, Iteration};
use super::prefetch::Prefetch;
use super::split::Channel;
use super::spread::spread_with;
use super::team::{Deal, number, pitch};
use crate::ir::*;

/// An owner writes out as many iterations as make about this many statements, since it waits for the terms of the first.
const UNROLLED_STATEMENTS: usize = 400;
const MAX_UNROLLED: usize = 64;
/// The most terms that it loads together.
const MAX_CHUNK: usize = 16;
/// How many scalars an owner moves with one access to a buffer.
const WIDE: u8 = 4;

/// A channel, and the local memory that it goes through.
#[derive(Clone, Copy)]
struct Pipe {
    channel: Channel,
    memory: Memory,
}

/// The iterations of a slab that an owner folds.
#[derive(Clone, Copy)]
struct Run {
    /// The number of the first.
    first: Operand,
    count: Operand,
    /// Where the first is in a buffer that holds a slab.
    cell: Operand,
}

pub(super) fn map_then_fold(out: &mut Builder, helpers: &mut Helpers) {
    let split = helpers.split;
    let (inward, outward) = lay_pipes(out.kernel, helpers);
    helpers.announce(out);
    let helpers = &*helpers;
    let send = |out: &mut Builder, iteration: Iteration| {
        for pipe in inward.iter().filter(|pipe| pipe.channel.row.is_none()) {
            let term = out.get(pipe.channel.var);
            store(out, pipe.memory, iteration.cell, term);
        }
    };
    let receive = |out: &mut Builder, Iteration { slot, number, cell, .. }| {
        for pipe in inward.iter().chain(&outward).filter(|pipe| pipe.channel.for_post) {
            let index = pipe.index(out, helpers, slot, number, cell);
            let term = load(out, pipe.memory, index);
            out.push(Stmt::Set(pipe.channel.var, term));
        }
    };
    let fold_slab = |out: &mut Builder, slab: Option<Operand>| {
        out.push(Stmt::Barrier);
        if has_checks(&split.map) {
            helpers.heed_failure(out);
        }
        let run = Run::of(out, helpers, slab);
        let has_any = out.less(number(0), run.count);
        only_if(out, has_any, |out| fold(out, helpers, run, &inward, &outward));
    };
    if split.post.is_empty() && inward.iter().all(|pipe| pipe.channel.row.is_some()) {
        spread_with(out, helpers, &split.map, &Extras::default());
        return fold_slab(out, None);
    }
    let prefetch = helpers.team.step.prefetch.then(|| Prefetch::start(out, helpers)).flatten();
    helpers.each_slab(out, &split.map, |out, first| {
        let iterations = helpers.iterations(out, first);
        let (map, given) = prefetch.as_ref().map_or((&split.map, Vec::new()), |it| (&it.rest, it.arrivals(out)));
        helpers.run(out, &iterations, map, &Extras { given: &given, after: Some(&send), ..Extras::default() });
        if let Some(prefetch) = &prefetch {
            let next = out.with_number(Add, first, helpers.team.slab());
            let next = helpers.iterations(out, next);
            prefetch.issue(out, helpers, &next);
        }
        fold_slab(out, Some(first));
        out.push(Stmt::Barrier);
        if !split.post.is_empty() {
            helpers.run(out, &iterations, &split.post, &Extras { before: Some(&receive), ..Extras::default() });
        }
    });
    // A prefetch reads the owners' tables even if there is no slab, and the next loop overwrites them.
    if !split.post.is_empty() || prefetch.is_some() {
        out.push(Stmt::Barrier);
    }
}

/// A result takes the place of a term that only the fold reads.
fn lay_pipes(kernel: &mut Kernel, helpers: &mut Helpers) -> (Vec<Pipe>, Vec<Pipe>) {
    let (split, len) = (helpers.split, helpers.slab_len());
    let mut fresh = |kernel: &mut Kernel, channel: Channel| {
        helpers.team.buffer(kernel, "slab", kernel.vars[channel.var].ty.scalar, len)
    };
    let inward = split
        .inward
        .iter()
        .map(|&channel| Pipe { channel, memory: channel.row.unwrap_or_else(|| fresh(kernel, channel)) });
    let inward: Vec<Pipe> = inward.collect();
    let mut spare: Vec<Memory> = inward
        .iter()
        .filter(|pipe| pipe.channel.row.is_none() && !pipe.channel.for_post)
        .map(|pipe| pipe.memory)
        .collect();
    let outward = split.outward.iter().map(|&channel| {
        let suits = spare.iter().position(|&memory| kernel.memories[memory].ty == kernel.vars[channel.var].ty);
        let memory = suits.map_or_else(|| fresh(kernel, channel), |place| spare.swap_remove(place));
        Pipe { channel: Channel { row: None, ..channel }, memory }
    });
    (inward, outward.collect())
}

impl Pipe {
    fn index(&self, out: &mut Builder, helpers: &Helpers, slot: Operand, number: Operand, in_slab: Operand) -> Operand {
        match out.kernel.memories[self.memory].space {
            Space::Local(len) if self.channel.row.is_some() => {
                cell(out, slot, len as u32 / helpers.team.step.items, number)
            }
            _ => in_slab,
        }
    }
}

impl Run {
    /// What the thread owns of the slab that begins there, or all that it owns.
    fn of(out: &mut Builder, helpers: &Helpers, slab: Option<Operand>) -> Self {
        let (own, len) = (out.get(helpers.own), helpers.team.slab());
        let Some(slab) = slab else { return Self { first: number(0), count: own, cell: number(0) } };
        let max = |out: &mut Builder, a, b| out.value(Scalar::U32, Expr::Call(Intrinsic::Max, vec![a, b]));
        let (own_end, slab_end) = (out.binary(Add, helpers.own_start, own), out.with_number(Add, slab, len));
        let is_packed = helpers.team.step.deal == Deal::Packed;
        let (start, end) =
            (if is_packed { max(out, helpers.own_start, slab) } else { slab }, out.min(own_end, slab_end));
        let end = max(out, start, end);
        let cell = match is_packed {
            true => out.binary(Sub, start, slab),
            false => cell(out, helpers.team.thread, pitch(len), number(0)),
        };
        Self { first: out.binary(Sub, start, helpers.own_start), count: out.binary(Sub, end, start), cell }
    }
}

/// Appends loops over a run, each less unrolled than the last.
fn fold(out: &mut Builder, helpers: &Helpers, run: Run, inward: &[Pipe], outward: &[Pipe]) {
    let statements = count_statements(&helpers.split.fold) + inward.len() + outward.len();
    let is_aligned = helpers.team.step.deal != Deal::Packed && helpers.team.slab().is_multiple_of(WIDE.into());
    let longest = 1
        << (UNROLLED_STATEMENTS / statements.max(1))
            .clamp(WIDE.into(), if is_aligned { MAX_UNROLLED } else { MAX_UNROLLED / 2 })
            .ilog2();
    let chunk_len = 1 << (MAX_CHUNK / inward.len().max(1)).max(WIDE.into()).ilog2();
    let mut sizes = vec![longest, longest.min(chunk_len), WIDE.into(), 1];
    sizes.retain(|&size| size <= helpers.team.slab() || inward.iter().any(|pipe| pipe.channel.row.is_some()));
    sizes.dedup();
    let mut done = number(0);
    for size in sizes {
        let end = out.with_number(And, run.count, -i128::from(size));
        stride(out, [done, end], size, |out, place| {
            let (first, cell) = (out.binary(Add, run.first, place), out.binary(Add, run.cell, place));
            // The terms of each chunk arrive while the one before it is folded.
            let mut waiting: Option<(Chunk, Vec<Operand>)> = None;
            for offset in (0..size).step_by(chunk_len as usize) {
                let (first, cell) = (out.with_number(Add, first, offset), out.with_number(Add, cell, offset));
                let chunk = Chunk { helpers, first, cell, size: size.min(chunk_len), is_aligned };
                let terms = chunk.terms(out, inward);
                waiting.replace((chunk, terms)).inspect(|(chunk, terms)| chunk.fold(out, terms, inward, outward));
            }
            waiting.inspect(|(chunk, terms)| chunk.fold(out, terms, inward, outward));
        });
        done = end;
    }
}

/// Neighbouring iterations, whose terms are all loaded before the first is folded.
struct Chunk<'a> {
    helpers: &'a Helpers<'a>,
    first: Operand,
    cell: Operand,
    size: u32,
    is_aligned: bool,
}

impl Chunk<'_> {
    /// Loads what the fold needs: all of one pipe, then all of the next.
    fn terms(&self, out: &mut Builder, inward: &[Pipe]) -> Vec<Operand> {
        let mut terms = Vec::new();
        for pipe in inward.iter().filter(|pipe| pipe.channel.for_fold) {
            let (ty, addresses) = self.addresses(out, pipe);
            for address in addresses {
                let vector = out.value(ty, Expr::Load(address));
                terms.extend(take_apart(out, vector));
            }
        }
        terms
    }

    fn fold(&self, out: &mut Builder, terms: &[Operand], inward: &[Pipe], outward: &[Pipe]) {
        let vars = inward.iter().filter(|pipe| pipe.channel.for_fold).map(|pipe| pipe.channel.var);
        let terms: Vec<_> = vars.zip(terms.chunks(self.size as usize)).collect();
        let mut results = vec![Vec::new(); outward.len()];
        for place in 0..self.size {
            terms.iter().for_each(|(var, terms)| out.push(Stmt::Set(*var, terms[place as usize])));
            let mut renamer = Renamer::default();
            renamer.values.insert(self.helpers.split.number, out.with_number(Add, self.first, place));
            let copy = renamer.block(out.kernel, &self.helpers.split.fold);
            out.block.extend(copy);
            outward.iter().zip(&mut results).for_each(|(pipe, results)| results.push(out.get(pipe.channel.var)));
        }
        for (pipe, results) in outward.iter().zip(results) {
            let (ty, addresses) = self.addresses(out, pipe);
            for (address, lanes) in addresses.into_iter().zip(results.chunks(ty.lanes.into())) {
                let vector = out.value(ty, put_together(lanes.to_vec()));
                out.push(Stmt::Store(address, vector));
            }
        }
    }

    /// The type and places of the accesses that cover the chunk in a pipe.
    fn addresses(&self, out: &mut Builder, pipe: &Pipe) -> (Type, Vec<Address>) {
        let scalar = out.kernel.memories[pipe.memory].ty.scalar;
        let lanes = if self.is_aligned && self.size >= WIDE.into() && scalar != Scalar::Bool { WIDE } else { 1 };
        let start = pipe.index(out, self.helpers, self.helpers.team.thread, self.first, self.cell);
        let address = |place| Address { memory: pipe.memory, index: out.with_number(Add, start, place), aligned: true };
        (Type { scalar, lanes }, (0..self.size).step_by(lanes.into()).map(address).collect())
    }
}
