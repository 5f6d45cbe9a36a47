//! Lowers a kernel's syntax to the IR by running it at compile time.
//!
//! Each expression is evaluated to a `Value` whose structure is known and whose numbers are IR operands.
//! Calls are inlined, so closures, references and iterator adapters exist only here, and dissolve. rustc has already
//! accepted the program, so nothing is type-checked again. Whatever rustc decided, be it a name, an impl or a coercion,
//! comes from the probe's facts, and where one is missing the kernel is refused. Types are compared by id: their names
//! are for messages.

mod array;
mod builtin;
mod bundle;
mod call;
mod cell;
mod choice;
mod closure;
mod compare;
mod control;
mod convert;
mod deref;
mod dispatch;
mod emit;
mod entry;
mod expr;
pub mod facts;
mod foreign;
mod impls;
mod indexing;
mod intrinsic;
mod loops;
mod memory;
mod mentions;
mod mma;
mod model;
mod number;
mod pattern;
mod place;
mod report;
mod subgroup;
mod text;
mod value;
mod view;
mod wide;

use std::any::TypeId;
use std::rc::Rc;

pub use bundle::Assembly;
pub use dispatch::Library;
pub use entry::{Entry, Parameter, learn_parameters, lower};
use facts::{Callee, Registry};
use model::{Frame, Tick};
use rustc_hash::FxHashMap;
pub use view::{Geometry, MAX_AXES, Strides};

use crate::CompileError;
use crate::ir::{Block, Kernel, Location};

/// The most expressions that a kernel may have once its calls are inlined.
pub const MAX_EXPRESSIONS: usize = 1_000_000;
/// The deepest that calls may nest, the library's own included.
pub const MAX_CALL_DEPTH: usize = 500;

/// Why evaluation has no value to give.
enum Stop {
    /// Control never gets here: a jump or a panic has been emitted.
    Diverged,
    Refused(Box<CompileError>),
}

impl From<CompileError> for Stop {
    fn from(error: CompileError) -> Self {
        Self::Refused(Box::new(error))
    }
}

type Flow<T> = Result<T, Stop>;

/// The state of one kernel's lowering.
struct Lowering<'a> {
    entry: &'a Entry,
    registry: &'a mut Registry,
    library: &'a Library,
    kernel: Kernel,
    /// Where statements go.
    block: Block,
    /// The user's code that is being lowered. The library has no positions of its own.
    at: Location,
    frame: Rc<Frame>,
    calls: Vec<call::ActiveCall>,
    loops: Vec<loops::ActiveLoop>,
    callees: FxHashMap<TypeId, Callee>,
    tables: array::Tables,
    texts: text::Texts,
    /// Whether operators and indices panic as the user's do. In the library they do not, unless it asks.
    checked: bool,
    tick: Tick,
    last_barrier: Option<(Tick, Location)>,
    /// When the last group operation was.
    last_exchange: Tick,
    expressions: usize,
    /// How many axes the body has asked about.
    axes_used: u8,
}

impl Lowering<'_> {
    fn refuse<T>(&self, reason: impl Into<String>) -> Flow<T> {
        Err(CompileError::Unsupported { at: self.at, reason: reason.into() }.into())
    }

    fn refuse_other_version<T>(&self) -> Flow<T> {
        self.refuse("this was compiled by another version of oxcl's macros")
    }

    fn next_tick(&mut self) -> Tick {
        self.tick += 1;
        self.tick
    }
}
