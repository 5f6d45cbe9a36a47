//! The data of lowering: values, the places that hold them, and the frames that closures and loop bodies return to.
//!
//! Each of these can contain the others, so they are declared together, below the files that work on them.

use std::any::TypeId;
use std::cell::RefCell;
use std::rc::Rc;

use oxcl_types::layout::{Layout, Primitive};
use rustc_hash::FxHashMap;

use super::facts::{AdtType, Facts, LibraryCall};
use super::mentions::Path;
use crate::ir::{Image, Label, Memory, Operand, Var};
use crate::syntax::{Closure, Expr, Function, LabelId, LibraryFunction, LocalId, Pat};

/// A count that only grows, to tell what happened before what in the order of lowering.
pub(super) type Tick = u32;

/// An immutable value. Its operands are valid in the block where it was made, and leave it only through a cell.
#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    Tuple(Rc<[Value]>),
    Adt(Rc<AdtValue>),
    Array(Array),
    /// A reference. One to an array and one to a slice are alike, and so are shared and mutable ones.
    Ref(Place),
    Closure(ClosureCode, Rc<[Value]>),
    Opaque(Rc<Opaque>),
}

/// A scalar or a vector.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub primitive: Primitive,
    pub lanes: u8,
    pub operand: Operand,
    /// A literal of the library, which takes the type of whatever it meets.
    pub loose: bool,
}

/// A struct or enum.
pub(super) struct AdtValue {
    pub ty: AdtType,
    /// The variant's position, as a `U32`.
    pub tag: Operand,
    /// The fields of each variant that it may be.
    pub variants: Vec<Option<Rc<[Value]>>>,
}

/// An array. The first two forms get storage only when they need it.
#[derive(Clone)]
pub(super) enum Array {
    Listed(Rc<[Value]>),
    Repeated(Rc<Value>, usize),
    /// Storage that nothing writes while the value lives.
    Stored(Sequence),
}

/// A closure without its captures.
#[derive(Clone)]
pub(super) struct ClosureCode {
    pub syntax: &'static Closure,
    /// The frame that wrote it, for its facts.
    pub home: Rc<Frame>,
    /// Whether it owns a capture that it may change.
    pub has_state: bool,
    /// What it holds after its captures.
    pub pins: Rc<[Pin]>,
}

/// A path that was evaluated where its closure was made.
#[derive(PartialEq)]
pub(super) struct Pin {
    pub path: Path,
    /// Whether the closure holds its value, and not a reference to it.
    pub is_owned: bool,
}

/// Something that is wholly known while compiling.
pub(super) enum Opaque {
    /// Marks a tuple that stands for an array in a message.
    List,
    Function(Callable),
    /// A `Local`, which derefs to these elements.
    Local(Sequence),
    Image(Image),
    /// The body of a `for`, on its way to an iterator's `each`.
    Body(LoopBody),
}

#[derive(Clone)]
pub(super) enum Place {
    /// An immutable variable or a temporary.
    Value(Rc<Value>),
    Spot(Spot),
    /// An array or slice.
    Sequence(Sequence),
    /// One lane of a vector in a cell.
    Lane(Rc<Place>, u8),
    /// The first place if the condition holds, else the second, whose operands may then be anything.
    Either(Operand, Rc<[Place; 2]>),
}

/// One value in storage.
#[derive(Clone)]
pub(super) enum Spot {
    /// The value at this index among those of the cell.
    Cell(Cell, Operand),
    Memory(Region, Rc<Layout>, Offset),
}

/// Values that follow each other in storage.
#[derive(Clone)]
pub(super) struct Sequence {
    pub first: Spot,
    pub len: Operand,
}

/// What sort of value a place holds. Asking emits nothing.
#[derive(Clone)]
pub(super) enum Kind {
    Number(Primitive, u8),
    Tuple(usize),
    Adt(AdtType),
    Sequence,
    Ref,
    Closure(ClosureCode),
    Opaque(Rc<Opaque>),
    /// An element of an empty array.
    Nothing,
}

/// A memory, as one reference sees it.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub memory: Memory,
    /// When the reference was made, if other work-items may write here. It must not live across a barrier.
    pub borrowed: Option<Tick>,
}

/// `count * unit + bytes` bytes.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub count: Operand,
    pub unit: usize,
    pub bytes: usize,
}

pub(super) type Cell = Rc<CellData>;

pub(super) struct CellData {
    pub name: Option<String>,
    pub home: Home,
    /// How many values it holds, if it is inside an array.
    pub count: Option<usize>,
    pub born: Tick,
    pub last_read: std::cell::Cell<Tick>,
    pub shape: RefCell<Contents>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Mutable,
    /// Written once.
    Frozen,
    /// Written while compiling.
    Table,
}

#[derive(Clone)]
pub(super) enum Contents {
    Empty,
    Number(Primitive, u8, Leaf),
    Tuple(Rc<[Cell]>),
    Closure(ClosureCode, Rc<[Cell]>),
    Adt(AdtType, Cell, Vec<Option<Rc<[Cell]>>>),
    Array(Cell, usize),
    /// Which target is meant, and the targets.
    Ref(Cell, Vec<Referent>),
    Opaque(Rc<Opaque>),
}

#[derive(Clone, Copy)]
pub(super) enum Leaf {
    Var(Var),
    Memory(Memory),
}

/// One thing that a stored reference may point to.
#[derive(Clone)]
pub(super) enum Referent {
    /// A value that is in scope wherever the cell is.
    Fixed(Rc<Value>),
    /// A copy of a value. Nothing can tell, since it is immutable.
    Copy(Cell),
    /// This lane of the vector that the cell refers to.
    Lane(Cell, u8),
    /// A position in the same storage as `like`, and for a slice its length, which may always be the same.
    Stored { like: Spot, position: Cell, len: Option<(Cell, Option<usize>)> },
}

/// One call of a function or closure.
pub(super) struct Frame {
    pub function: &'static Function,
    /// `None` in the library.
    pub facts: Option<Rc<Facts>>,
    /// The types at the user's call, in a library function that the user called.
    pub types: Option<Rc<LibraryCall>>,
    pub exit: Rc<Exit>,
    /// Whether positions inside it are those of its call.
    pub tracks_caller: std::cell::Cell<bool>,
    pub locals: RefCell<FxHashMap<LocalId, Place>>,
    pub pins: RefCell<Vec<(Path, Place)>>,
    pub labels: RefCell<FxHashMap<LabelId, Jumps>>,
}

/// A function, ready to be called.
#[derive(Clone)]
pub(super) enum Callable {
    Function(TypeId, Rc<Facts>),
    Library(&'static LibraryFunction, Option<Rc<LibraryCall>>),
    Intrinsic(&'static str),
    Constructor(AdtType, usize),
}

/// Where a `break` or `return` goes, and where it leaves its value.
pub(super) struct Exit {
    /// `None` leaves the kernel.
    pub label: Option<Label>,
    pub result: Cell,
    pub taken: std::cell::Cell<bool>,
}

/// Where `break` and `continue` go for one label.
#[derive(Clone)]
pub(super) struct Jumps {
    pub exit: Rc<Exit>,
    pub next: Option<NextTurn>,
}

#[derive(Clone)]
pub(super) enum NextTurn {
    /// The label is a loop of the IR.
    Continue(Label),
    /// The loop is an iterator's, so the turn is a scope.
    Leave(Rc<Exit>),
}

/// The pattern and body of a `for`.
pub(super) struct LoopBody {
    pub frame: Rc<Frame>,
    pub label: LabelId,
    pub pattern: &'static Pat,
    pub body: &'static Expr,
    pub exit: Rc<Exit>,
}
