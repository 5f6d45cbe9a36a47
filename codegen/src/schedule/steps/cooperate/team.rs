//! The threads of a group, the work-items that they serve, and the local memory through which they talk.

use BinaryOp::{Add, And, Div, Mul, Rem, Sub};

use super::Cooperate;
use crate::ir::*;

/// Which thread takes which iterations of a shared loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Deal {
    /// This many neighbouring threads take neighbouring iterations of one work-item.
    Rows(u32),
    /// Neighbouring threads take the same iteration of neighbouring work-items.
    Columns,
    /// The work-items' iterations are laid end to end, so that loops of unequal length leave no thread idle.
    Packed,
}

impl Deal {
    /// How many threads take iterations of one work-item.
    pub(crate) fn lanes(self, threads: u32, items: u32) -> u32 {
        match self {
            Self::Rows(lanes) => lanes,
            Self::Columns => threads / items,
            Self::Packed => threads,
        }
    }
}

pub(crate) fn number(value: u32) -> Operand {
    Const::int(Scalar::U32, value.into()).into()
}

/// The distance between the rows of a buffer. It keeps rows aligned for loads of four, and puts them in different banks.
pub(crate) fn pitch(len: u32) -> u32 {
    (len.div_ceil(4) | 1) * 4
}

/// A bound kernel's group. A work-item's *slot* is its place among those of the group, and the id of its owner.
pub(super) struct Team {
    pub step: Cooperate,
    pub threads: u32,
    /// How many of them run in lock step.
    pub warp: u32,
    /// The depth of the current loop.
    pub depth: u32,
    /// The `U64` number of the group's set of work-items.
    pub set: Operand,
    /// Which of the groups that serve that set it is.
    pub part: Operand,
    /// The thread's place in its group.
    pub thread: Operand,
    /// The slot of the work-item whose code this is. A helper substitutes that of the work-item that it serves.
    pub slot: Value,
    /// Whether the thread has a slot of its own, though that may be past the end of the grid.
    pub has_slot: Operand,
    /// Whether the thread owns a work-item that has come this way.
    pub active: Var,
    /// The `U64` ids of the thread's own work-item.
    pub ids: Vec<Operand>,
    /// How many statements at the start of the body define the above.
    pub prologue_len: usize,
    /// The buffers, and whether the current loop uses each.
    buffers: Vec<(Memory, bool)>,
}

/// The iterations of one work-item that a thread takes: `lane`, and each `lanes`-th from there.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub slot: Operand,
    pub lane: Operand,
}

impl Team {
    /// Gives the first threads of each group a work-item each, in row order. The code is not masked yet. `threads` are
    /// those of a group and of a warp.
    pub fn bind(kernel: &mut Kernel, step: Cooperate, threads: [u32; 2], split: bool) -> Self {
        let mut team = None;
        let mut body = kernel.build(|out| team = Some(Self::prologue(out, step, threads, split)));
        let team = team.expect("the prologue was written");
        walk_mut(&mut kernel.body, &mut |statement| {
            if let Stmt::Let(_, expr) = &mut statement.kind
                && let Expr::Grid(_, axis) = *expr
            {
                *expr = Expr::Copy(team.ids[usize::from(axis)]);
            }
        });
        body.append(&mut kernel.body);
        kernel.body = body;
        // A work-item's element is now touched by its helpers too.
        for index in 0..kernel.memories.len() {
            if let Space::Global { access: access @ Access::Own, .. } = &mut kernel.memories[Memory::new(index)].space {
                *access = Access::Write;
            }
        }
        team
    }

    fn prologue(out: &mut Builder, step: Cooperate, [threads, warp]: [u32; 2], split: bool) -> Self {
        let thread = out.value(Scalar::U32, Expr::Thread(GridQuery::LocalId, 0));
        let slot = out.kernel.temporary(Scalar::U32);
        out.push(Stmt::Let(slot, Expr::Copy(thread)));
        let group = out.value(Scalar::U64, Expr::Thread(GridQuery::GroupId, 0));
        let (set, part) = (out.with_number(Div, group, step.parts), out.with_number(Rem, group, step.parts));
        let part = out.cast(part, Scalar::U32);
        let (first, within) = (out.with_number(Mul, set, step.items), out.cast(slot.into(), Scalar::U64));
        let mut rest = out.binary(Add, first, within);
        let (has_slot, mut ids) = (out.less(thread, number(step.items)), Vec::new());
        let mut inside = has_slot;
        for axis in 0..out.kernel.rank {
            let mut input = |source, what: &str| {
                let name = format!("{what}_{}", ["x", "y", "z"][usize::from(axis)]);
                let input = out.kernel.input(source, Scalar::U64.into(), &name);
                out.value(Scalar::U64, Expr::Input(input))
            };
            let (start, end) = match split {
                true => (input(InputSource::GridStart(axis), "start"), input(InputSource::GridEnd(axis), "end")),
                false => (Const::int(Scalar::U64, 0).into(), input(InputSource::GridSize(axis), "grid")),
            };
            let (extent, mut place) = (out.binary(Sub, end, start), rest);
            if axis + 1 < out.kernel.rank {
                (place, rest) = (out.binary(Rem, rest, extent), out.binary(Div, rest, extent));
            } else {
                let in_grid = out.less(rest, extent);
                inside = out.binary(And, has_slot, in_grid);
            }
            ids.push(out.binary(Add, start, place));
        }
        let active = out.kernel.variable(Scalar::Bool, "active");
        out.push(Stmt::Set(active, inside));
        Self {
            step,
            threads,
            warp,
            depth: step.depth,
            set,
            part,
            thread,
            slot,
            has_slot,
            active,
            ids,
            prologue_len: out.block.len(),
            buffers: Vec::new(),
        }
    }

    pub fn lanes(&self) -> u32 {
        self.step.deal.lanes(self.threads, self.step.items)
    }

    /// How many iterations the threads take at a time: of each work-item, or of all if they are packed.
    pub fn slab(&self) -> u32 {
        self.lanes() * self.depth
    }

    /// The work-items that this thread helps, unless they are packed.
    pub fn shares(&self, out: &mut Builder) -> Vec<Share> {
        let (items, lanes) = (self.step.items, self.lanes());
        if self.step.deal == Deal::Columns {
            let (slot, lane) = (out.with_number(Rem, self.thread, items), out.with_number(Div, self.thread, items));
            return vec![Share { slot, lane }];
        }
        let (first, lane) = (out.with_number(Div, self.thread, lanes), out.with_number(Rem, self.thread, lanes));
        let at_once = self.threads / lanes;
        (0..items / at_once).map(|pass| Share { slot: out.with_number(Add, first, pass * at_once), lane }).collect()
    }

    /// A local array that nothing else in the current loop uses.
    pub fn buffer(&mut self, kernel: &mut Kernel, name: &str, scalar: Scalar, len: u32) -> Memory {
        let suits =
            |memory: Memory| kernel.memories[memory].name == name && kernel.memories[memory].ty.scalar == scalar;
        let place = self.buffers.iter().position(|&(memory, taken)| !taken && suits(memory)).unwrap_or_else(|| {
            self.buffers.push((local_array(kernel, name, scalar, 0), false));
            self.buffers.len() - 1
        });
        let (memory, taken) = &mut self.buffers[place];
        *taken = true;
        if let Space::Local(room) = &mut kernel.memories[*memory].space {
            *room = (*room).max(len as usize);
        }
        *memory
    }

    /// Lets the next loop use the buffers again. Helpers are done with them after a loop's last barrier, and touch
    /// them next after the barrier that begins a loop, which an owner reaches once it is done with them too.
    pub fn release_buffers(&mut self) {
        self.buffers.iter_mut().for_each(|(_, taken)| *taken = false);
    }
}

pub(crate) fn local_array(kernel: &mut Kernel, name: &str, scalar: Scalar, len: u32) -> Memory {
    let space = Space::Local(len as usize);
    kernel.memories.add(MemoryInfo { name: name.to_owned(), ty: scalar.into(), mixed: false, space })
}
