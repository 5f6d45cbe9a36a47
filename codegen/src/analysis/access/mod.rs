//! The access summary: for each access of a kernel, what it touches and when. It takes one walk, and no launch.
//!
//! ```text
//! if x < width {                        store to `out` at  width * rows * y + width * k + x
//!     for k in 0..rows {                  strides: 1 along x, width * rows along y, width along the loop
//!         out[(y * rows + k) * width + x] = ..      guards: the loop runs; x < width
//! ```
//!
//! Every value has an [`Index`], in which whatever is no polynomial is an atom that the summary can explain. Variables
//! are followed through branches and loops, as in SSA form. After a loop, its atoms mean those of its last iteration.

mod build;
mod estimate;
mod strides;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::{Index, Indices};
use crate::ir::{Arena, AtomicOp, Expr, Handle, Image, Label, Location, Memory, Operand, StmtId, Type, Value, Walk};

/// The accesses of one kernel, and all that their indices and guards are made of.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Every load, store and atomic operation that can be reached, in the order of the text.
    pub accesses: Vec<Access>,
    /// Every write to an image.
    pub pixel_writes: Vec<PixelWrite>,
    /// The table that all its indices are in.
    pub indices: Indices,
    /// Its loops.
    pub loops: FxHashMap<Label, Loop>,
    /// What each `Atom::Value` is.
    pub definitions: FxHashMap<Value, Definition>,
    /// What each `Atom::Phi` is.
    pub phis: Vec<Phi>,
    /// The last guard of each [`Path`].
    pub guards: Arena<Guard>,
    /// The type of each value.
    types: Vec<Type>,
    answers: strides::Answers,
}

/// A load, store or atomic operation.
#[derive(Clone, Debug)]
pub struct Access {
    /// Its statement.
    pub id: StmtId,
    /// Where it was written.
    pub at: Location,
    /// What it touches.
    pub memory: Memory,
    /// What it does there.
    pub kind: AccessKind,
    /// The type accessed.
    pub ty: Type,
    /// The position, in scalars of `ty`.
    pub index: Index,
    /// Whether the index has a signed type.
    pub signed: bool,
    /// The loops around it, outermost first.
    pub loops: SmallVec<[Label; 4]>,
    /// How it is reached.
    pub path: Path,
}

/// What an [`Access`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// A plain read.
    Load,
    /// A plain write of this.
    Store(Operand),
    /// An atomic operation.
    Atomic(AtomicOp),
}

impl AccessKind {
    /// Whether it may change the memory.
    pub fn writes(self) -> bool {
        !matches!(self, Self::Load | Self::Atomic(AtomicOp::Load))
    }
}

/// A write to an image.
#[derive(Clone, Debug)]
pub struct PixelWrite {
    /// Its statement.
    pub id: StmtId,
    /// Where it was written.
    pub at: Location,
    /// Which image.
    pub image: Image,
    /// The column and row, as `I32`.
    pub position: [Index; 2],
    /// The four channels.
    pub pixel: Operand,
    /// How it is reached.
    pub path: Path,
}

/// What an index may change along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Along {
    /// From a work-item to the next along an axis of the grid.
    Axis(u8),
    /// From an iteration of a loop to the next.
    Loop(Label),
}

/// How a place in the code is reached: its last guard, which leads to the earlier ones. `None` is the start.
pub type Path = Option<Handle<Guard>>;

/// One step of a [`Path`].
#[derive(Clone, Debug)]
pub struct Guard {
    /// How this guard is reached.
    pub before: Path,
    /// What a work-item that gets past it knows.
    pub condition: Condition,
}

/// What holds after a [`Guard`].
#[derive(Clone, Debug)]
pub enum Condition {
    /// The condition of an `If` was this.
    Branch(Operand, bool),
    /// A check passed.
    Check(Operand),
    /// An iteration of this loop has begun.
    Running(Label),
    /// The counter of this loop has run out.
    Finished(Label),
    /// Paths have met.
    Join {
        /// One of these was taken. Each goes back to the guard's `before`.
        arms: Vec<Path>,
        /// Whether every work-item that set out arrives, unless it panics or never ends.
        complete: bool,
    },
}

/// A loop.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Its counter, if it has one.
    pub counted: Option<Counted>,
    /// Whether a jump can leave it.
    pub leaves_early: bool,
    /// How it is reached.
    pub entry: Path,
    /// How the end of an iteration is reached, if it can be.
    pub latch: Option<Path>,
    /// The ticks of the values and phis inside it.
    pub span: Range<Tick>,
}

/// The head of a counted loop.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Counted {
    pub counter: Value,
    pub start: Operand,
    pub end: Operand,
    pub walk: Walk,
}

/// A place in the order of the text.
pub type Tick = u32;

/// A value that is an atom.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its expression. `None` for a variable that was never set, and for a counter whose index would be too large.
    pub expr: Option<Expr>,
    /// Its type.
    pub ty: Type,
    /// Whether it may differ although its operands are the same, as a load from a memory that is written does.
    pub volatile: bool,
    /// Where it is defined.
    pub tick: Tick,
}

/// What a variable holds where paths meet.
#[derive(Clone, Debug)]
pub struct Phi {
    /// What it may have come from.
    pub sources: Sources,
    /// Its type.
    pub ty: Type,
    /// Where the paths meet.
    pub tick: Tick,
}

/// The values that a [`Phi`] chooses from. `None` stands for a variable that has not been set.
#[derive(Clone, Debug)]
pub enum Sources {
    /// One for each arm of a [`Condition::Join`].
    Join(Handle<Guard>, Vec<Option<Index>>),
    /// At the start of an iteration.
    Carried {
        /// The loop.
        label: Label,
        /// In the first iteration.
        initial: Option<Index>,
        /// In the next one, in terms of this one.
        next: Option<Index>,
        /// What each iteration adds, if that is always the same: then it is an induction variable.
        step: Option<Index>,
    },
}

impl Summary {
    /// The access that a statement makes.
    pub fn access(&self, id: StmtId) -> Option<&Access> {
        self.accesses.iter().find(|access| access.id == id)
    }

    /// The index of any operand of a statement that can be reached.
    pub fn index(&self, operand: Operand) -> Index {
        self.indices.get(operand).expect("a value is defined before it is used")
    }

    /// The type of an operand.
    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.types[value.index()],
            Operand::Const(constant) => constant.scalar.into(),
        }
    }

    /// The guards of a path, the last one first.
    pub fn guards(&self, path: Path) -> impl Iterator<Item = (Handle<Guard>, &Condition)> {
        self.guards_since(None, path)
    }

    /// The guards that lead from `start` to `path`, the last one first.
    pub fn guards_since(&self, start: Path, path: Path) -> impl Iterator<Item = (Handle<Guard>, &Condition)> {
        let chain = std::iter::successors(path, |&guard| self.guards[guard].before);
        chain.take_while(move |&guard| Some(guard) != start).map(|guard| (guard, &self.guards[guard].condition))
    }

    /// How many iterations a loop with a step of one has, provided that it has any and is not left early.
    pub fn trip_count(&mut self, label: Label) -> Option<Index> {
        let Counted { start, end, walk, .. } = self.loops.get(&label)?.counted?;
        let span = self.indices.subtract(self.index(end), self.index(start))?;
        match walk {
            Walk::Up | Walk::Down => Some(span),
            Walk::UpInclusive => self.indices.add(span, Index::constant(1, self.indices.bits(span))),
            Walk::Step { .. } => None,
        }
    }
}
