//! Finds races among the accesses of a run.
//!
//! Two accesses *conflict* if different work-items make them to the same bytes, one of them writes, not both are
//! atomic, and no barrier of a common group lies between them. Groups run one after another, so it is enough to
//! remember two earlier accesses of each kind to each place.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::{Expr, Image, Kernel, Location, Memory, Operand, Space, Statement, Stmt, Value, walk};

const PAGE_CELLS: usize = 32;

/// Two accesses that nothing orders.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The name of the memory or image.
    pub memory: String,
    /// The earlier access in this run, and the later.
    pub accesses: [TracedAccess; 2],
    /// Whether it looks like a flag: both write the same value, or one reads where the other writes a constant or an
    /// input.
    pub harmless: bool,
}

/// One side of a [`Conflict`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TracedAccess {
    /// Who made it.
    pub work_item: [u64; 3],
    /// Whether it writes.
    pub writes: bool,
    /// Where it was written.
    pub at: Location,
}

#[derive(Clone, Copy)]
pub(super) enum Shared {
    Memory(Memory),
    Image(Image),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Read,
    /// With the bits that it stores.
    Write(u64),
    AtomicRead,
    AtomicWrite,
}

#[derive(Clone, Copy)]
struct Visit<'k> {
    thread: u32,
    group: u32,
    /// How many barriers its group had passed.
    phase: u32,
    statement: &'k Statement,
}

/// The last visit, and one by another thread, which is from another group if there was one.
type Visits<'k> = [Option<Visit<'k>>; 2];

/// The visits to the smallest part of a memory that is accessed by itself.
#[derive(Clone, Copy)]
struct Cell<'k> {
    /// In the order of [`Action`]'s variants.
    visits: [Visits<'k>; 4],
    written: u64,
}

/// The cells of one memory, made as they are needed.
#[derive(Clone, Default)]
struct Shadow {
    /// 0 if work-items cannot race on the memory.
    cell_bytes: usize,
    is_local: bool,
    /// Where each page starts among the trace's cells.
    pages: FxHashMap<usize, usize>,
    last: Option<(usize, usize)>,
}

/// What a [`Machine`](super::Machine) has done to shared memory, as far as conflicts go.
pub struct Trace<'k> {
    kernel: &'k Kernel,
    /// For each memory, and then each image.
    shadows: Vec<Shadow>,
    cells: Vec<Cell<'k>>,
    ids: Vec<[u64; 3]>,
    group: u32,
    phase: u32,
    conflict: Option<Conflict>,
    conflicts_in_groups: u64,
    /// The values that are inputs, once a conflict has asked.
    inputs: OnceCell<Vec<Value>>,
}

impl<'k> Trace<'k> {
    /// A trace with no accesses.
    pub fn new(kernel: &'k Kernel) -> Self {
        let memories = kernel.memories.iter().map(|(_, memory)| Shadow {
            cell_bytes: match memory {
                _ if memory.is_read_only() || memory.is_exclusive() => 0,
                _ if memory.mixed => 1,
                _ => memory.ty.scalar.bytes(),
            },
            is_local: matches!(memory.space, Space::Local(_)),
            ..Shadow::default()
        });
        let images = kernel.images.iter().map(|_| Shadow { cell_bytes: 1, ..Shadow::default() });
        let (shadows, cells, ids) = (memories.chain(images).collect(), Vec::new(), Vec::new());
        Self {
            kernel,
            shadows,
            cells,
            ids,
            group: 0,
            phase: 0,
            conflict: None,
            conflicts_in_groups: 0,
            inputs: OnceCell::new(),
        }
    }

    /// The first conflict that is not harmless, or else the first.
    pub fn conflict(&self) -> Option<&Conflict> {
        self.conflict.as_ref()
    }

    /// How many conflicts there were between threads that ran together.
    pub fn conflicts_in_groups(&self) -> u64 {
        self.conflicts_in_groups
    }

    /// The work-item that last wrote this byte of an argument that work-items share.
    pub fn writer(&self, argument: usize, byte: usize) -> Option<[u64; 3]> {
        let is_argument = |space: &Space| matches!(*space, Space::Global { argument: own, .. } if own == argument);
        let (memory, _) = self.kernel.memories.iter().find(|(_, memory)| is_argument(&memory.space))?;
        let shadow = &self.shadows[memory.index()];
        let number = byte.checked_div(shadow.cell_bytes)?;
        let [_, [plain, _], _, [atomic, _]] =
            self.cells[shadow.pages.get(&(number / PAGE_CELLS))? + number % PAGE_CELLS].visits;
        plain.or(atomic).map(|visit| self.ids[visit.thread as usize])
    }

    /// How much of the host's memory it takes up.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.cells) + size_of_val(&*self.ids)
    }

    pub(super) fn start_group(&mut self) {
        (self.group, self.phase) = (self.group.wrapping_add(1), 0);
    }

    pub(super) fn pass_barrier(&mut self) {
        self.phase = self.phase.wrapping_add(1);
    }

    /// The number by which a new thread is known.
    pub(super) fn number(&mut self, id: [u64; 3]) -> u32 {
        self.ids.push(id);
        (self.ids.len() - 1) as u32
    }

    /// Takes in an access to some bytes or pixels, and says whether that memory is traced.
    pub(super) fn note(
        &mut self,
        shared: Shared,
        span: Range<usize>,
        action: Action,
        thread: u32,
        statement: &'k Statement,
    ) -> bool {
        let shadow = match shared {
            Shared::Memory(memory) => memory.index(),
            Shared::Image(image) => self.kernel.memories.len() + image.index(),
        };
        let Shadow { cell_bytes, is_local, .. } = (*self.shadows)[shadow];
        let mut at = span.start;
        while cell_bytes > 0 && at < span.end {
            let cell = self.cell(shadow, at / cell_bytes);
            self.visit(
                shared,
                is_local,
                cell,
                action,
                Visit { thread, group: self.group, phase: self.phase, statement },
            );
            at += cell_bytes;
        }
        cell_bytes > 0
    }

    fn cell(&mut self, shadow: usize, number: usize) -> usize {
        let (shadow, page) = (&mut (*self.shadows)[shadow], number / PAGE_CELLS);
        let start = match shadow.last {
            Some((last, start)) if last == page => start,
            _ => *shadow.pages.entry(page).or_insert_with(|| {
                self.cells.extend_from_slice(&[Cell { visits: [[None; 2]; 4], written: 0 }; PAGE_CELLS]);
                self.cells.len() - PAGE_CELLS
            }),
        };
        shadow.last = Some((page, start));
        start + number % PAGE_CELLS
    }

    fn visit(&mut self, shared: Shared, is_local: bool, cell: usize, action: Action, new: Visit<'k>) {
        let (kind, mut rivals): (usize, &[usize]) = match action {
            Action::Read => (0, &[1, 3]),
            Action::Write(_) => (1, &[0, 1, 2, 3]),
            Action::AtomicRead => (2, &[1]),
            Action::AtomicWrite => (3, &[0, 1]),
        };
        // Each group has local memory of its own.
        let unordered = |old: &Visit<'_>| {
            old.thread != new.thread && if old.group == new.group { old.phase == new.phase } else { !is_local }
        };
        let (cell, mut found) = (&mut (*self.cells)[cell], None);
        while let [rival, rest @ ..] = rivals {
            rivals = rest;
            let old = match &cell.visits[*rival] {
                [Some(old), _] if unordered(old) => *old,
                [_, Some(old)] if unordered(old) => *old,
                _ => continue,
            };
            let harmless = match (*rival, action) {
                (1, Action::Write(bits)) => bits == cell.written,
                (1, Action::Read) => stores_constant(self.kernel, &self.inputs, old.statement),
                (0, Action::Write(_)) => stores_constant(self.kernel, &self.inputs, new.statement),
                _ => false,
            };
            if matches!(found, None | Some((_, _, true))) {
                found = Some((old, *rival % 2 == 1, harmless));
            }
        }

        let [last, other] = &mut cell.visits[kind];
        let keeps_other = !is_local && matches!(other, Some(other) if other.group != new.group);
        if !keeps_other && matches!(last, Some(last) if last.thread != new.thread) {
            *other = *last;
        }
        *last = Some(new);
        if let Action::Write(bits) = action {
            cell.written = bits;
        }
        if let Some((old, writes, harmless)) = found {
            self.record(shared, [(old, writes), (new, kind % 2 == 1)], harmless);
        }
    }

    fn record(&mut self, shared: Shared, visits: [(Visit<'k>, bool); 2], harmless: bool) {
        self.conflicts_in_groups += u64::from(visits[0].0.group == visits[1].0.group);
        if self.conflict.as_ref().is_some_and(|known| harmless || !known.harmless) {
            return;
        }
        let memory = match shared {
            Shared::Memory(memory) => &self.kernel.memories[memory].name,
            Shared::Image(image) => &self.kernel.images[image].name,
        };
        let accesses = visits.map(|(Visit { thread, statement, .. }, writes)| TracedAccess {
            work_item: self.ids[thread as usize],
            writes,
            at: statement.at,
        });
        self.conflict = Some(Conflict { memory: memory.clone(), accesses, harmless });
    }
}

/// Whether it stores a constant, or an input of the launch.
fn stores_constant(kernel: &Kernel, inputs: &OnceCell<Vec<Value>>, statement: &Statement) -> bool {
    let find_inputs = || {
        let mut inputs = Vec::new();
        walk(&kernel.body, &mut |statement| {
            if let Stmt::Let(value, Expr::Input(_)) = statement.kind {
                inputs.push(value);
            }
        });
        inputs
    };
    match statement.kind {
        Stmt::Store(_, Operand::Value(value)) => inputs.get_or_init(find_inputs).contains(&value),
        Stmt::Store(_, Operand::Const(_)) => true,
        _ => false,
    }
}
