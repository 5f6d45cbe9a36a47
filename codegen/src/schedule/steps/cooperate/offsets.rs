//! Addresses an access from an earlier one that is a constant distance away, so that the distance costs no instruction.
//!
//! ```text
//! a = x[i];  b = x[i + 64]    =>    a = x[i];  b = x[i as u64 + 64]
//! ```
//!
//! A driver must otherwise allow for a 32-bit sum that wraps. Both accesses are inside their memory, so none does if the
//! memory has fewer than 2<sup>31</sup> scalars.

use crate::analysis::access::Summary;
use crate::analysis::index::Index;
use crate::analysis::launch::{Assumption, Assumptions};
use crate::ir::*;

/// The longest distance that an instruction is likely to hold.
const MAX_DISTANCE: i64 = 1 << 20;

struct Rebaser<'a> {
    summary: Summary,
    assumptions: &'a Assumptions<'a>,
    /// The accesses that have certainly been made: the memory, the type, and the index in both forms.
    anchors: Vec<(Memory, Scalar, Index, Operand)>,
}

pub(crate) fn use_constant_offsets(kernel: &mut Kernel, assumptions: &Assumptions) {
    kernel.rewrite_with(&mut Rebaser { summary: Summary::of(kernel), assumptions, anchors: Vec::new() });
}

impl Rebaser<'_> {
    fn is_small(&self, kernel: &Kernel, memory: Memory) -> bool {
        match kernel.memories[memory].space {
            Space::Local(_) => true,
            Space::Global { argument, element_bytes, .. } if argument != SCRATCH => {
                let most = (1 << 31) / (element_bytes / kernel.memories[memory].ty.scalar.bytes()).max(1) as u64;
                !kernel.memories[memory].mixed
                    && self.assumptions.ask(Assumption::AtMost(InputSource::Len(argument), most))
            }
            _ => false,
        }
    }

    fn rebase(&mut self, out: &mut Builder, address: &mut Address, scalar: Scalar) -> Option<()> {
        let index = self
            .summary
            .indices
            .get(address.index)
            .filter(|_| out.kernel.type_of(address.index).scalar.bits() == 32)?;
        let same_array = self.anchors.iter().rev().filter(|anchor| (anchor.0, anchor.1) == (address.memory, scalar));
        let mut distances =
            same_array.filter_map(|anchor| Some((anchor.3, self.summary.indices.distance(anchor.2, index)?)));
        match distances.find(|(_, distance)| distance.abs() < MAX_DISTANCE) {
            Some((anchor, distance)) if distance != 0 && self.is_small(out.kernel, address.memory) => {
                let anchor = out.cast(anchor, Scalar::U64);
                address.index = out.with_number(BinaryOp::Add, anchor, distance);
            }
            Some(_) => {}
            None => self.anchors.push((address.memory, scalar, index, address.index)),
        }
        Some(())
    }
}

impl Rewriter for Rebaser<'_> {
    fn statement(&mut self, out: &mut Builder, mut statement: Statement) {
        let scalar = match statement.kind {
            Stmt::Let(value, Expr::Load(_)) => Some(out.kernel.values[value].ty.scalar),
            Stmt::Store(_, stored) => Some(out.kernel.type_of(stored).scalar),
            _ => None,
        };
        if let (Some(scalar), Some(address)) = (scalar, statement.kind.address_mut()) {
            self.rebase(out, address, scalar);
        }
        let outer = self.anchors.len();
        for inner in statement.kind.blocks_mut() {
            *inner = out.rewritten(self, std::mem::take(inner));
            self.anchors.truncate(outer);
        }
        out.keep(statement);
    }
}
