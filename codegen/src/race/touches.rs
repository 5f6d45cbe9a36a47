//! The accesses that could race, gathered so that few questions settle many.

use rustc_hash::FxHashMap;

use super::barriers::{Phase, phases};
use crate::analysis::access::{AccessKind, Condition, Path, Summary};
use crate::analysis::index::Index;
use crate::ir::{Access, Kernel, Location, MemoryInfo, Scalar, Space};

/// A memory or image that several work-items may write.
pub struct Shared {
    pub name: String,
    /// Whether each group has its own.
    pub local: bool,
    /// The size of a Rust element, where that is known.
    pub element_bytes: Option<usize>,
    pub bundles: Vec<Bundle>,
}

/// Accesses that differ only by constant offsets and by the checks before them, such as the fields of one element.
pub struct Bundle {
    /// Stands for them all.
    pub whole: Span,
    pub members: Vec<Span>,
    pub phase: Phase,
}

/// An access to a memory or an image.
#[derive(Clone, Debug)]
pub struct Span {
    pub at: Location,
    pub kind: AccessKind,
    /// An index, or a column and a row.
    pub position: Vec<Index>,
    /// Their type.
    pub scalar: Scalar,
    /// The first of them may be up to this much greater.
    pub slack: i128,
    /// The bytes that a step of the position moves by, and that are touched. Both are 1 in an image.
    pub unit: i128,
    pub length: i128,
    pub path: Path,
}

impl Span {
    /// Whether two work-items that make these accesses to one place race.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let both_atomic = matches!((self.kind, other.kind), (AccessKind::Atomic(_), AccessKind::Atomic(_)));
        (self.kind.writes() || other.kind.writes()) && !both_atomic
    }
}

/// Whether plain accesses of several work-items can meet in a memory.
pub fn is_shared(memory: &MemoryInfo) -> bool {
    matches!(memory.space, Space::Local(_) | Space::Global { access: Access::Write | Access::Atomic, .. })
}

/// Everything that the work-items of a kernel could race on.
pub fn shared(kernel: &Kernel, summary: &Summary) -> Vec<Shared> {
    let mut all = Vec::new();
    for (memory, info) in kernel.memories.iter().filter(|(_, info)| is_shared(info)) {
        let mut phases = phases(kernel, Some(memory));
        let spans = summary.accesses.iter().filter(|access| access.memory == memory).filter_map(|access| {
            let unit = access.ty.scalar.bytes() as i128;
            let span = Span {
                at: access.at,
                kind: access.kind,
                position: vec![access.index],
                scalar: Scalar::integer(summary.indices.bits(access.index) as usize / 8, access.signed),
                slack: 0,
                unit,
                length: unit * i128::from(access.ty.lanes),
                path: access.path,
            };
            // An access without a phase cannot be reached.
            Some((span, phases.remove(&access.id)?))
        });
        let element_bytes =
            if let Space::Global { element_bytes, .. } = info.space { Some(element_bytes) } else { None };
        let (name, local) = (info.name.clone(), matches!(info.space, Space::Local(_)));
        all.push(Shared { name, local, element_bytes, bundles: bundle(summary, spans.collect()) });
    }
    for (image, info) in kernel.images.iter().filter(|(_, info)| info.written) {
        let mut phases = phases(kernel, None);
        let spans = summary.pixel_writes.iter().filter(|write| write.image == image).filter_map(|write| {
            let (at, kind, position) = (write.at, AccessKind::Store(write.pixel), write.position.to_vec());
            let span = Span { at, kind, position, scalar: Scalar::I32, slack: 0, unit: 1, length: 1, path: write.path };
            Some((span, phases.remove(&write.id)?))
        });
        let bundles = bundle(summary, spans.collect());
        all.push(Shared { name: info.name.clone(), local: false, element_bytes: None, bundles });
    }
    all.retain(|Shared { bundles, .. }| {
        bundles.iter().any(|a| bundles.iter().any(|b| a.whole.conflicts_with(&b.whole)))
    });
    all
}

fn bundle(summary: &Summary, spans: Vec<(Span, Phase)>) -> Vec<Bundle> {
    let (mut bundles, mut places) = (Vec::<Bundle>::new(), FxHashMap::default());
    for (span, phase) in spans {
        let mut branches = summary.guards(span.path).filter(|(_, condition)| {
            !matches!(condition, Condition::Check(_) | Condition::Join { complete: true, .. })
        });
        let (path, first) = (branches.next().map(|(guard, _)| guard), span.position[0]);
        let kind = (span.kind.writes(), matches!(span.kind, AccessKind::Atomic(_)));
        let key =
            (kind, first.base, span.position.get(1).copied(), span.scalar, span.unit, span.length, path, phase.clone());
        let place = *places.entry(key).or_insert_with(|| {
            bundles.push(Bundle { whole: Span { path, ..span.clone() }, members: Vec::new(), phase });
            bundles.len() - 1
        });
        let Bundle { whole, members, .. } = &mut bundles[place];
        let greatest = i128::from(first.offset).max(i128::from(whole.position[0].offset) + whole.slack);
        whole.position[0].offset = whole.position[0].offset.min(first.offset);
        whole.slack = greatest - i128::from(whole.position[0].offset);
        members.push(span);
    }
    bundles
}
