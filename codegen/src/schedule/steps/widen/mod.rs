//! Makes accesses to neighbouring elements of global memory cheap: as one aligned vector where they can be, and
//! otherwise at a constant distance from one address.
//!
//! ```text
//! p = a[4 * i]  ..  s = a[4 * i + 3]   →   v: f32x4 = a[4 * i]  p = v.0  ..  s = v.3      assuming `a` is aligned
//! ```

mod runs;

use std::fmt;

use BinaryOp::{Add, Or, Shl, Shr};
use rustc_hash::FxHashMap;

use self::runs::Run;
use super::Transform;
use crate::analysis::alignment::AlignedIndices;
use crate::analysis::index::{Base, Index};
use crate::analysis::launch::Assumption;
use crate::ir::*;
use crate::schedule::draft::{Aliases, Draft};

/// How far an access may be from its anchor, in scalars.
const MAX_DISTANCE: u64 = 1 << 16;

/// Makes neighbouring accesses as one. It works from the forms that [`Share`](super::Share) found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Widen;

impl Transform for Widen {
    fn participle(&self) -> &'static str {
        "widened"
    }

    fn apply(&self, draft: &mut Draft) -> Result<bool, String> {
        let Draft { kernel, aligned, aliases, .. } = draft;
        let aligned = aligned.as_mut().ok_or("its subexpressions are not shared")?;
        let (body, mut widener) = (
            std::mem::take(&mut kernel.body),
            Widener { aligned, aliases, anchors: FxHashMap::default(), widened: false },
        );
        kernel.body = widener.block(kernel, body);
        Ok(widener.widened)
    }
}

impl fmt::Display for Widen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("wide")
    }
}

struct Widener<'a, 'l> {
    aligned: &'a mut AlignedIndices<'l>,
    aliases: &'a Aliases,
    /// For each memory, size of scalar and base: the index of an access that has been made, and its form.
    anchors: FxHashMap<(Memory, usize, Base), (Operand, Index)>,
    widened: bool,
}

impl Widener<'_, '_> {
    fn block(&mut self, kernel: &mut Kernel, block: Block) -> Block {
        let runs = self.find_runs(kernel, &block);
        self.widened |= !runs.is_empty();
        let mut run_of = vec![None; block.len()];
        for run in &runs {
            run.lanes.iter().flatten().for_each(|&position| run_of[position] = Some(run));
        }
        let outer_anchors = self.anchors.clone();
        kernel.build(|out| {
            for (position, statement) in block.iter().enumerate() {
                out.at = statement.at;
                match run_of[position] {
                    Some(run) if run.position == position => self.vector(out, &block, run),
                    Some(_) => {}
                    None => self.statement(out, statement.kind.clone()),
                }
            }
            self.anchors = outer_anchors;
        })
    }

    fn statement(&mut self, out: &mut Builder, mut stmt: Stmt) {
        for inner in stmt.blocks_mut() {
            *inner = self.block(out.kernel, std::mem::take(inner));
        }
        let accessed = match stmt {
            Stmt::Let(value, Expr::Load(_)) => Some(out.kernel.values[value].ty),
            Stmt::Store(_, stored) => Some(out.kernel.type_of(stored)),
            _ => None,
        };
        if let (Some(ty), Some(place)) = (accessed, stmt.address_mut()) {
            place.index = self.index(out, *place, ty.scalar, 0);
        }
        out.push(stmt);
    }

    /// The index of the scalar `back` before one that is accessed.
    ///
    /// A driver must assume that `i + 1` wraps in 32 bits, and so works out each address anew. But two indices that are
    /// both inside a memory much shorter than 2^32 have not wrapped, so one is the other plus a constant, in 64 bits.
    fn index(&mut self, out: &mut Builder, place: Address, scalar: Scalar, back: i64) -> Operand {
        let Space::Global { argument, element_bytes, .. } = out.kernel.memories[place.memory].space else {
            return place.index;
        };
        if out.kernel.type_of(place.index).scalar.bits() == 32 {
            let form = self.aligned.indices.of(out.kernel, place.index);
            let key = (self.aliases.original(place.memory), scalar.bytes(), form.base);
            let (anchor, from) = *self.anchors.entry(key).or_insert((place.index, form));
            let distance = self.aligned.indices.distance(from, form).expect("they have one base") - back;
            let longest = ((1 << 32) - 2 * MAX_DISTANCE) * scalar.bytes() as u64 / element_bytes.max(1) as u64;
            if (1..MAX_DISTANCE).contains(&distance.unsigned_abs())
                && form.as_constant().is_none()
                && self.aligned.assumptions.ask(Assumption::AtMost(InputSource::Len(argument), longest))
            {
                let anchor = out.cast(anchor, Scalar::I64);
                return out.with_number(Add, anchor, distance);
            }
        }
        out.with_number(Add, place.index, -back)
    }

    /// Makes all the accesses of a run.
    fn vector(&mut self, out: &mut Builder, block: &[Statement], run: &Run) {
        let lane = run.lanes.iter().position(|&member| member == Some(run.position)).unwrap_or_default();
        let (Stmt::Let(_, Expr::Load(place)) | Stmt::Store(place, _)) = block[run.position].kind else { return };
        let index = self.index(out, place, run.scalar, lane as i64);
        let packing = Packing::new(run);
        let index = out.with_number(Shr, index, packing.per_word.ilog2());
        let place = Address { memory: place.memory, index, aligned: true };
        for memory in [place.memory, self.aliases.original(place.memory)] {
            out.kernel.memories[memory].mixed |= packing.per_word > 1;
        }

        let members = run.lanes.iter().map(|member| member.map(|position| &block[position].kind));
        if matches!(block[run.position].kind, Stmt::Store(..)) {
            let stored =
                members.filter_map(|member| if let Stmt::Store(_, stored) = member? { Some(*stored) } else { None });
            let vector = packing.pack(out, &stored.collect::<Vec<_>>());
            return out.push(Stmt::Store(place, vector));
        }
        let vector = out.value(packing.words, Expr::Load(place));
        for (lane, member) in members.enumerate() {
            if let Some(Stmt::Let(value, _)) = member {
                let scalar = packing.unpack(out, vector, lane);
                out.push(Stmt::Let(*value, Expr::Copy(scalar)));
            }
        }
    }
}

/// Small integers travel as little-endian 32-bit words, since drivers split vectors of more than four lanes.
struct Packing {
    scalar: Scalar,
    per_word: usize,
    words: Type,
}

impl Packing {
    fn new(&Run { ref lanes, scalar, .. }: &Run) -> Self {
        let per_word = if scalar.bytes() < 4 && lanes.len() * scalar.bytes() >= 4 { 4 / scalar.bytes() } else { 1 };
        let word = if per_word > 1 { Scalar::U32 } else { scalar };
        Self { scalar, per_word, words: Type { scalar: word, lanes: (lanes.len() / per_word) as u8 } }
    }

    fn pack(&self, out: &mut Builder, scalars: &[Operand]) -> Operand {
        let mut words = Vec::new();
        for parts in scalars.chunks(self.per_word) {
            let shifted = (0u32..).zip(parts).map(|(part, &scalar)| {
                if self.per_word == 1 {
                    return scalar;
                }
                let unsigned = out.cast(scalar, self.scalar.unsigned());
                let wide = out.cast(unsigned, Scalar::U32);
                out.with_number(Shl, wide, part * self.scalar.bits())
            });
            let shifted: Vec<Operand> = shifted.collect();
            words.push(out.combine(Or, &shifted));
        }
        if let [word] = words[..] { word } else { out.value(self.words, Expr::Vector(words)) }
    }

    fn unpack(&self, out: &mut Builder, vector: Operand, lane: usize) -> Operand {
        let word = match self.words.lanes {
            1 => vector,
            _ => out.value(self.words.scalar, Expr::Lane(vector, (lane / self.per_word) as u8)),
        };
        if self.per_word == 1 {
            return word;
        }
        let shifted = out.with_number(Shr, word, (lane % self.per_word) as u32 * self.scalar.bits());
        out.cast(shifted, self.scalar)
    }
}
