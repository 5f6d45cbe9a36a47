use std::fmt;
use std::sync::Arc;

use super::{Arena, Block, Const, Handle, Location, Operand, Scalar, Statement, Stmt, Type};

/// A number that is defined once.
pub type Value = Handle<ValueInfo>;
/// A mutable private number.
pub type Var = Handle<VarInfo>;
/// An array.
pub type Memory = Handle<MemoryInfo>;
/// A number that the host knows at launch.
pub type Input = Handle<InputInfo>;
/// An image argument.
pub type Image = Handle<ImageInfo>;
/// The name of a loop or scope.
pub type Label = Handle<LabelInfo>;
/// A place that can panic or print.
pub type Site = Handle<SiteInfo>;
/// The identity of a [`Statement`].
pub type StmtId = Handle<()>;

/// What one work-item does. Arguments are numbered as the parameters of the Rust function are, once its structs of
/// slices have been taken apart.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The Rust function's name.
    pub name: String,
    /// How many axes the grid has: 1, 2 or 3.
    pub rank: u8,
    /// The group size, where the user declared one.
    pub group_size: Option<[u32; 3]>,
    /// Whether its work-items wait for each other as it was written, so that the grid is made of whole groups.
    pub cooperative: bool,
    /// Whether the Rust function keeps a reference to memory that work-items share across a group operation.
    pub holds_references: bool,
    /// Whether float arithmetic may be fused and approximated.
    pub fast_math: bool,
    /// Whether it has an unstable sort, which may leave equal elements in another order than std's.
    pub has_open_order: bool,
    /// Its values.
    pub values: Arena<ValueInfo>,
    /// Its variables.
    pub vars: Arena<VarInfo>,
    /// Its arrays.
    pub memories: Arena<MemoryInfo>,
    /// What it asks of the host. No two have the same source and type.
    pub inputs: Arena<InputInfo>,
    /// Its images.
    pub images: Arena<ImageInfo>,
    /// Its labels.
    pub labels: Arena<LabelInfo>,
    /// Its panics and prints. Passes keep their numbers.
    pub sites: Arena<SiteInfo>,
    /// The ids that its statements have been given.
    pub statements: Arena<()>,
    /// What the steps of a schedule did, for `explain()`.
    pub notes: Vec<String>,
    /// Its code.
    pub body: Block,
}

impl Kernel {
    /// The type of an operand.
    pub fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(value) => self.values[value].ty,
            Operand::Const(constant) => constant.scalar.into(),
        }
    }

    /// A new value without a name.
    pub fn temporary(&mut self, ty: impl Into<Type>) -> Value {
        self.values.add(ValueInfo { ty: ty.into(), name: None })
    }

    /// A new variable.
    pub fn variable(&mut self, ty: impl Into<Type>, name: &str) -> Var {
        self.vars.add(VarInfo { ty: ty.into(), name: Some(name.to_owned()) })
    }

    /// A new statement, which is in no block yet.
    pub fn statement(&mut self, kind: Stmt, at: Location) -> Statement {
        Statement { id: self.statements.add(()), kind, at }
    }

    /// How many work-items a group has: 1 unless a size is declared.
    pub fn group_items(&self) -> usize {
        self.group_size.map_or(1, |size| size.iter().map(|&axis| axis as usize).product())
    }

    /// Whether a memory is an argument.
    pub fn is_global(&self, memory: Memory) -> bool {
        matches!(self.memories[memory].space, Space::Global { .. })
    }

    /// Whether a memory is shared by a group.
    pub fn is_local(&self, memory: Memory) -> bool {
        matches!(self.memories[memory].space, Space::Local(_))
    }

    /// The input with this source and type, which is added if it is new.
    pub fn input(&mut self, source: InputSource, ty: Type, name: &str) -> Input {
        let known =
            self.inputs.iter().find(|(_, input)| input.source == source && input.ty == ty).map(|(known, _)| known);
        known.unwrap_or_else(|| self.inputs.add(InputInfo { source, ty, name: name.to_owned() }))
    }
}

/// The type and name of a [`Value`].
#[derive(Clone, Debug)]
pub struct ValueInfo {
    /// Its type.
    pub ty: Type,
    /// The user's name for it, if any. Names need not be unique, nor legal in C.
    pub name: Option<String>,
}

/// The type and name of a [`Var`].
#[derive(Clone, Debug)]
pub struct VarInfo {
    /// Its type.
    pub ty: Type,
    /// The user's name for it, if any.
    pub name: Option<String>,
}

/// The name of a [`Label`].
#[derive(Clone, Debug, Default)]
pub struct LabelInfo {
    /// The user's label, or the helper that a scope stands for.
    pub name: Option<String>,
}

/// Where a [`Memory`] is and what it holds.
#[derive(Clone, Debug)]
pub struct MemoryInfo {
    /// The user's name for it.
    pub name: String,
    /// What C declares it as an array of.
    pub ty: Type,
    /// Whether it is also accessed as scalars of another kind than `ty`'s, which may then overlap.
    pub mixed: bool,
    /// Where it is.
    pub space: Space,
}

impl MemoryInfo {
    /// Whether nothing writes it during a launch.
    pub fn is_read_only(&self) -> bool {
        matches!(self.space, Space::Global { access: Access::Read, .. } | Space::Constant(_))
    }

    /// Whether only this work-item writes what it reads there.
    pub fn is_exclusive(&self) -> bool {
        matches!(self.space, Space::Global { access: Access::Own, .. } | Space::Private(_))
    }

    /// Its size, unless it is an argument.
    pub fn bytes(&self) -> Option<usize> {
        match &self.space {
            Space::Global { .. } => None,
            Space::Local(count) | Space::Private(count) => Some(count.saturating_mul(self.ty.bytes())),
            Space::Constant(table) => Some(table.len() * self.ty.scalar.bytes()),
        }
    }
}

/// The number of an argument that the user does not pass: zeroed memory for one launch, with an element for each group.
pub const SCRATCH: usize = u32::MAX as usize;

/// The home of a memory.
#[derive(Clone, Debug)]
pub enum Space {
    /// An argument in the device's main memory.
    Global {
        /// Which argument: a slice, or the bytes of a value that is too complex for inputs.
        argument: usize,
        /// The size of one Rust element, which is what `InputSource::Len` counts.
        element_bytes: usize,
        /// What the kernel may do with it.
        access: Access,
    },
    /// This many of `ty`, shared by the group.
    Local(usize),
    /// This many of `ty` for each work-item, unspecified until written.
    Private(usize),
    /// A table of scalars.
    Constant(Arc<[Const]>),
}

/// What the type of a parameter lets a kernel do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `&[T]` or a value: nothing writes it during the launch.
    Read,
    /// `&mut [T]`: any work-item may write any element.
    Write,
    /// `&mut T`: one element for each work-item, which touches no other. The launch has checked the length.
    Own,
    /// `&[AtomicU32]` and the like.
    Atomic,
}

/// The source, type and name of an [`Input`].
#[derive(Clone, Debug)]
pub struct InputInfo {
    /// Where the host finds it.
    pub source: InputSource,
    /// Its type. A count is `U64`, or narrower where a precondition says that it fits.
    pub ty: Type,
    /// A name for it in C.
    pub name: String,
}

/// Where the host finds an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InputSource {
    /// Part of an argument that is passed by value, from this byte on.
    Field {
        /// Which argument.
        argument: usize,
        /// The offset in bytes.
        offset: usize,
        /// What is stored there. An input of a narrower type has the same value.
        stored: Type,
    },
    /// The number of elements in a slice argument.
    Len(usize),
    /// The width (axis 0) or height (axis 1) of an image argument.
    ImageSize(usize, u8),
    /// The size of the whole grid along an axis.
    GridSize(u8),
    /// The first id that this launch runs along an axis: 0, unless the grid is split. Only in a bound kernel.
    GridStart(u8),
    /// The id after the last that this launch runs along an axis. Only in a bound kernel.
    GridEnd(u8),
}

/// An [`Image`] argument.
#[derive(Clone, Debug)]
pub struct ImageInfo {
    /// The user's name for it.
    pub name: String,
    /// Which argument.
    pub argument: usize,
    /// What a channel is read or written as: `F32`, `I32` or `U32`.
    pub channel: Scalar,
    /// An image is either only read or only written.
    pub written: bool,
}

impl SiteKind {
    /// Whether it prints rather than panics.
    pub fn prints(self) -> bool {
        matches!(self, Self::Stdout | Self::Stderr)
    }
}

/// What a [`Site`] tells the user.
#[derive(Clone, Debug)]
pub struct SiteInfo {
    /// Where Rust would report it.
    pub at: Location,
    /// Why it is there.
    pub kind: SiteKind,
    /// Its text.
    pub message: Message,
}

/// Why a site is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    /// An index or a range of a slice.
    Bounds,
    /// Arithmetic that only panics under debug assertions.
    Overflow,
    /// Division by zero, or `MIN / -1`.
    Division,
    /// `panic!`, `assert!`, `unwrap` and their kin.
    Assertion,
    /// `print!` and `println!`. The message holds its own line break.
    Stdout,
    /// `eprint!`, `eprintln!` and `dbg!`.
    Stderr,
}

/// Text that the host makes from the words that a device sent: the bits of each operand, extended with zeros.
/// It never reaches the generated C.
#[derive(Clone)]
pub struct Message(Arc<Render>);

type Render = dyn Fn(&[u64]) -> String + Send + Sync;

impl Message {
    /// A message that `render` makes.
    pub fn new(render: impl Fn(&[u64]) -> String + Send + Sync + 'static) -> Self {
        Self(Arc::new(render))
    }

    /// The text for these words, of which there must be at least as many as the statement has operands.
    pub fn render(&self, words: &[u64]) -> String {
        (self.0)(words)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Message")
    }
}
