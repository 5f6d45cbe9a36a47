//! What rustc knows about a function at its generic arguments. The probes in `oxcl` gather it; lowering reads it.

mod names;
mod shown;

use std::any::TypeId;
use std::rc::Rc;

pub use names::base_name;
pub(crate) use names::{type_arguments, vector_type};
use oxcl_types::layout::{Definition, Form, Layout, Origin, Primitive};
use rustc_hash::FxHashMap;
pub use shown::Shown;

use crate::syntax::Function;

/// Gathers a callee's facts. It runs only when lowering reaches the call, so recursion ends.
pub type Describe = fn(&mut Book) -> Callee;

/// What a call runs.
#[derive(Clone, Debug)]
pub enum Callee {
    /// A `#[device]` function.
    Function(Rc<Facts>),
    /// A function of the library, which the call names.
    Library(Rc<LibraryCall>),
    /// Nothing that a device can run, for this reason.
    Refused(String),
}

/// A function, with an answer to each question that its syntax asks.
#[derive(Debug)]
pub struct Facts {
    /// Its syntax.
    pub function: &'static Function,
    /// The type of `self`, if it is a method.
    pub receiver: Option<TypeFact>,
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
    /// A type's layout and a number of elements.
    Elements(Layout, usize),
    /// Why the call cannot be made with these types.
    Refused(String),
}

/// One answer.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The type of a literal, cast or binding.
    Type(TypeFact),
    /// The length of an array.
    Count(usize),
    /// A yes or no.
    Flag(bool),
    /// The value of a constant.
    Constant(Datum),
    /// The type that is built, and the variant where rustc names it.
    Adt(AdtType, Option<&'static str>),
    /// What is called. The id is that of the function at its generic arguments.
    Call(TypeId, Describe),
    /// Why the question has no answer that a device can use.
    Refused(String),
}

/// A type, by identity and by name.
#[derive(Clone, Copy, Debug)]
pub struct TypeFact {
    /// Its identity, lifetimes aside.
    pub id: TypeId,
    /// Its `type_name`.
    pub name: &'static str,
}

impl TypeFact {
    /// How many references are in front of it, and the name behind them.
    pub fn peeled(self) -> (usize, &'static str) {
        let (mut depth, mut name) = (0, self.name);
        while let Some(rest) = name.strip_prefix('&') {
            (depth, name) = (depth + 1, rest.strip_prefix("mut ").unwrap_or(rest));
        }
        (depth, name)
    }

    /// The primitive that it is, if it is one.
    pub fn primitive(self) -> Option<Primitive> {
        Primitive::named(self.name)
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
        (self.definition.origin != Origin::User).then_some(self.definition.name)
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

/// A `#[device]` impl of one of std's traits, which lowering finds by the types of its operands.
#[derive(Debug)]
pub struct TraitImpl {
    /// The trait's name.
    pub name: &'static str,
    /// `Self` behind its references, and how many those are.
    pub this: (TypeFact, usize),
    /// The same for the trait's parameter, which is `()` where it has none.
    pub other: (TypeFact, usize),
    /// Its methods, each a [`Fact::Call`].
    pub methods: Vec<(&'static str, Fact)>,
}

/// What the probes have learnt so far that belongs to no one function.
#[derive(Default)]
pub struct Book {
    /// Impls of std's traits.
    pub impls: Vec<Rc<TraitImpl>>,
    /// Layouts, for constants whose type is generic where they are used.
    pub layouts: FxHashMap<TypeId, Layout>,
    /// Functions whose names look like constructors, by the type of the function item.
    pub capitalised: FxHashMap<TypeId, Fact>,
    /// Inherent methods without a twin that have the name of a trait's method, each with its type.
    pub unmarked: Vec<(TypeId, &'static str)>,
}

impl Book {
    /// Enters an impl, unless it is there.
    pub fn enter(&mut self, new: TraitImpl) {
        let key = |of: &TraitImpl| (of.name, of.this.0.id, of.this.1, of.other.0.id, of.other.1);
        if !self.impls.iter().any(|known| key(known) == key(&new)) {
            self.impls.push(Rc::new(new));
        }
    }

    /// Remembers a layout and those of its parts.
    pub fn learn(&mut self, layout: &Layout) {
        if self.layouts.insert(layout.id, layout.clone()).is_some() {
            return;
        }
        match &layout.form {
            Form::Primitive(_) | Form::Vector(..) => {}
            Form::Array(element, _) => self.learn(element),
            Form::Tuple(fields) => fields.iter().for_each(|field| self.learn(&field.layout)),
            Form::Adt(adt) => adt.variants.iter().flatten().for_each(|field| self.learn(&field.layout)),
        }
    }
}
