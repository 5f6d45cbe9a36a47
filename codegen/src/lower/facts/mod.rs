//! What rustc knows about a function at its generic arguments. The probes in `oxcl` gather it; lowering reads it.

mod registry;
mod shown;

use std::any::TypeId;
use std::rc::Rc;

use oxcl_types::layout::{Definition, Field, Form, Layout, Origin, Primitive};
pub use registry::{Impl, ImplKey, Registry, UnmarkedMethod};
pub use shown::Shown;
pub(crate) use shown::Style;

use crate::syntax::Function;

/// Gathers a callee's facts. It runs only when lowering reaches the call, so recursion ends.
pub type Describe = fn(&mut Registry) -> Callee;

/// What a call runs.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A `#[device]` function.
    Function(Rc<Facts>),
    /// A function of the library, which the call names.
    Library(Rc<LibraryCall>),
    /// A constant, where the name might have been a function's.
    Constant(Fact),
    /// Nothing that a device can run, for this reason.
    Refused(String),
}

/// A function, with an answer to each question that its syntax asks.
#[derive(Debug)]
pub struct Facts {
    /// Its syntax.
    pub function: &'static Function,
    /// The answers.
    pub answers: Vec<Fact>,
}

/// The types at a call of the library.
#[derive(Debug)]
pub struct LibraryCall {
    /// The section that rustc chose.
    pub section: &'static str,
    /// `Self`.
    pub this: TypeFact,
    /// What the function cannot learn from its arguments.
    pub given: Given,
    /// The impl of one of std's traits that the function applies.
    pub need: Option<Need>,
}

/// The impl `name<other> for this`.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// The trait.
    pub name: &'static str,
    /// `Self`.
    pub this: TypeFact,
    /// The trait's parameter, or `()`.
    pub other: TypeFact,
    /// Whether `other` is `this` or a shared reference to it.
    pub is_homogeneous: bool,
}

impl Need {
    /// Where the registry has it.
    pub fn key(self) -> ImplKey {
        (self.name, self.this.id, self.other.id)
    }
}

/// What a library function is told beside its arguments.
#[derive(Debug)]
pub enum Given {
    /// A type, such as the target of `into`.
    Type(TypeFact),
    /// A type and its default value.
    Default(TypeFact, Result<Datum, String>),
    /// A number, such as the length of the array that `from_fn` makes.
    Count(usize),
    /// The types that `first_into_iter` and `into_iter` are applied to.
    Iterables([Iterable; 2]),
    /// Whether the function wraps its result in an `Option`, and not a `Result`.
    IsOption(bool),
    /// The elements of a `Local`.
    Elements {
        /// Their type.
        layout: Layout,
        /// How many there are.
        len: usize,
        /// Whether they are atomics.
        atomic: bool,
    },
    /// Why the call cannot be made with these types.
    Refused(String),
}

/// One answer.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The type of a literal or cast.
    Type(TypeFact),
    /// The length of an array.
    Count(usize),
    /// A yes or no.
    Flag(bool),
    /// The value of a constant.
    Constant(Datum),
    /// The name is a variable's.
    Variable,
    /// The type that is built or matched, and its variant if rustc can tell.
    Adt(AdtType, Option<usize>),
    /// The `*` and `&` that Rust adds to an expression.
    Adjust(Adjustment),
    /// The types at an operator.
    Operands(Operands),
    /// The type that a `for` iterates over.
    Iterable(Iterable),
    /// What is called. The id is that of the function at its generic arguments.
    Call(TypeId, Describe),
    /// Why the question has no answer that a device can use.
    Refused(String),
}

/// What Rust does to an expression to make it a receiver, or to coerce it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Adjustment {
    /// How often it is dereferenced.
    pub derefs: usize,
    /// Whether it is then borrowed, and if so, whether mutably.
    pub borrow: Option<bool>,
}

/// The types at an operator, an index or a `?`.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// `Self` of the operator's trait.
    pub left: TypeFact,
    /// The trait's parameter, or `()`.
    pub right: TypeFact,
    /// Whether Rust coerces the right operand to that type.
    pub coerces: bool,
    /// How often the left operand is dereferenced first, which only indexing does.
    pub derefs: usize,
}

/// A type that implements `IntoIterator`.
#[derive(Clone, Copy, Debug)]
pub struct Iterable {
    /// The type.
    pub ty: TypeFact,
    /// Whether it is its own iterator.
    pub is_iterator: bool,
}

/// A type.
#[derive(Clone, Copy, Debug)]
pub struct TypeFact {
    /// Its identity, lifetimes aside.
    pub id: TypeId,
    /// Its name, for messages alone.
    pub name: &'static str,
}

impl TypeFact {
    /// The type that has this layout.
    pub fn of(layout: &Layout) -> Self {
        Self { id: layout.id, name: layout.name }
    }

    /// The primitive that it is, if it is one.
    pub fn primitive(self) -> Option<Primitive> {
        Primitive::with_id(self.id)
    }

    /// Its lane type and how many lanes it has, if it is a scalar or a vector.
    pub(crate) fn lanes(self) -> Option<(Primitive, u8)> {
        self.primitive().map(|primitive| (primitive, 1)).or_else(|| oxcl_types::vector::lanes_of(self.id))
    }
}

/// A struct or enum.
#[derive(Clone, Copy, Debug)]
pub struct AdtType {
    /// Its declaration.
    pub definition: &'static Definition,
    /// The type at its generic arguments, unless the library built the value.
    pub ty: Option<TypeFact>,
}

impl AdtType {
    /// The section of the library that has its methods, unless it is the user's.
    pub(crate) fn library_name(self) -> Option<&'static str> {
        self.definition.marked().is_none().then_some(self.definition.name)
    }

    pub(crate) fn is_cell(self) -> bool {
        self.library_name() == Some(oxcl_types::adt::CELL.name)
    }

    pub(crate) fn is_vector(self) -> bool {
        self.definition.origin == Origin::Vector
    }

    /// Whether the two have one declaration, and where both are the user's, the same generic arguments.
    pub(crate) fn is_same_as(self, other: Self) -> bool {
        match self.library_name() {
            Some(name) => other.library_name() == Some(name),
            None => self.ty.map(|ty| ty.id) == other.ty.map(|ty| ty.id),
        }
    }
}

/// A value that the host computed.
#[derive(Clone, Debug)]
pub enum Datum {
    /// A scalar and its bits.
    Scalar(Primitive, u64),
    /// A vector and the bits of each lane.
    Vector(Primitive, Vec<u64>),
    /// A string.
    Text(&'static str),
    /// A tuple.
    Tuple(Vec<Datum>),
    /// An array.
    Array(Rc<[Datum]>),
    /// A variant and its fields.
    Adt(AdtType, usize, Vec<Datum>),
    /// A shared reference.
    Ref(Box<Datum>),
    /// The constructor of a tuple variant, such as `Some`.
    Constructor(AdtType, usize),
    /// A constant, with the name that its tables get.
    Named(&'static str, Box<Datum>),
}

impl Datum {
    /// The value of this layout whose numbers are all zero, unless it has an enum.
    pub fn zero(layout: &Layout) -> Option<Self> {
        let all = |fields: &[Field]| fields.iter().map(|field| Self::zero(&field.layout)).collect::<Option<_>>();
        Some(match &layout.form {
            &Form::Primitive(primitive) => Self::Scalar(primitive, 0),
            &Form::Vector(primitive, lanes) => Self::Vector(primitive, vec![0; lanes.into()]),
            Form::Array(element, len) => Self::Array(vec![Self::zero(element)?; *len].into()),
            Form::Tuple(fields) => Self::Tuple(all(fields)?),
            Form::Adt(adt) if adt.definition.is_enum => return None,
            Form::Adt(adt) => Self::Adt(
                AdtType { definition: adt.definition, ty: Some(TypeFact::of(layout)) },
                0,
                all(&adt.variants[0])?,
            ),
        })
    }
}
