//! Twins, and the links from a call to what it calls.

use std::marker::PhantomData;
use std::rc::Rc;

use oxcl_codegen::facts::{AdtType, Book, Callee, Datum, Describe, Fact, Facts, Given, LibraryCall, TypeFact};
use oxcl_codegen::syntax::Function;
use oxcl_types::Shareable;
use oxcl_types::adt::OPTION;

use super::constant::datum_in_book;
use super::slot::{Slot, conjure, never, slot, type_fact};

/// A type that stands for one callee at its generic arguments.
pub trait Link {
    /// The impls of std's traits that the callee asks its caller for, as a list of [`Need`](super::Need)s.
    type Needs;

    /// What is called.
    fn describe(book: &mut Book) -> Callee;
}

/// What a twin returns: the result `R` of the real function, and the link `L` to it.
pub struct Twin<R, L>(PhantomData<(R, L)>);

impl<R, L> Twin<R, L> {
    /// Leaves both in a slot, and goes on with the result.
    pub fn via(self, _: Slot<Self>) -> R {
        never()
    }

    /// Says what an `impl Trait` result is.
    pub fn returning(self, _: R) -> Self {
        self
    }
}

impl<R, L: Link> Slot<Twin<R, L>> {
    /// The call, as a fact.
    #[inline(never)]
    pub fn call(self) -> Fact {
        Fact::Call(typeid::of::<L>(), L::describe)
    }

    /// What the callee asks for.
    pub fn needs(self) -> Slot<L::Needs> {
        slot()
    }

    /// What it returns.
    pub fn result(self) -> Slot<R> {
        slot()
    }
}

/// The link to a `#[device]` function: the closure that gathers its facts, which inherits all its generics.
pub struct Described<F, Needs>(PhantomData<(F, Needs)>);

impl<F: Fn(&mut Book) -> Callee + Copy, Needs> Link for Described<F, Needs> {
    type Needs = Needs;

    fn describe(book: &mut Book) -> Callee {
        conjure::<F>()(book)
    }
}

/// The body of a `#[device]` function's twin.
pub fn twin<R, F: Fn(&mut Book) -> Callee + Copy, Needs>(_: F) -> Twin<R, Described<F, Needs>> {
    never()
}

/// The closure as a plain function.
pub fn describer<F: Fn(&mut Book) -> Callee + Copy>(_: F) -> Describe {
    Described::<F, ()>::describe
}

/// The fact of a call of the function that this closure describes.
pub fn call_of<F: Fn(&mut Book) -> Callee + Copy>(describe: F) -> Fact {
    Fact::Call(typeid::of::<F>(), describer(describe))
}

/// Enters a function whose name looks like a constructor's.
pub fn enter_capitalised<Item, F: Fn(&mut Book) -> Callee + Copy>(book: &mut Book, _: Item, describe: F) {
    book.capitalised.insert(typeid::of::<Item>(), call_of(describe));
}

/// Whether a path found a method, and not the `()` that stands in for a missing one.
pub fn is_inherent<Item>(_: &Item) -> bool {
    typeid::of::<Item>() != typeid::of::<()>()
}

/// Enters an inherent method of `T` that has no twin.
pub fn enter_if_unmarked<T>(book: &mut Book, name: &'static str, exists: bool, has_twin: bool) {
    if exists && !has_twin {
        book.unmarked.push((typeid::of::<T>(), name));
    }
}

/// A callee that no device runs.
pub fn refused(reason: impl Into<String>) -> Callee {
    Callee::Refused(reason.into())
}

/// Why a method of this trait cannot be called on a `T`.
pub fn unmarked_impl<T: ?Sized>(name: &str) -> String {
    format!("the impl of `{name}` for `{}` must be marked `#[device]`", std::any::type_name::<T>())
}

/// A function's facts, being gathered.
pub struct Answers(Facts);

impl Answers {
    /// Those of this function.
    pub fn new(function: &'static Function) -> Self {
        Self(Facts { function, receiver: None, answers: Vec::new() })
    }

    /// With the type of `self`.
    pub fn on(self, receiver: TypeFact) -> Self {
        Self(Facts { receiver: Some(receiver), ..self.0 })
    }

    /// Answers the next question in the tree.
    #[inline(never)]
    pub fn add(&mut self, answer: Fact) {
        self.0.answers.push(answer);
    }

    /// The function, once each question has its answer.
    pub fn finish(self) -> Callee {
        Callee::Function(Rc::new(self.0))
    }
}

/// A type that stands for a section of the library.
pub trait SectionName {
    /// The section's name.
    const NAME: &'static str;
}

/// The link to a function of the library.
pub struct Std<Section, This: ?Sized, Told, Needs>(PhantomData<(Section, Told, Needs)>, Slot<This>);

impl<Section: SectionName, This: ?Sized, Told: Gives, Needs> Link for Std<Section, This, Told, Needs> {
    type Needs = Needs;

    fn describe(book: &mut Book) -> Callee {
        library_call(Section::NAME, type_fact::<This>(), Told::given(book))
    }
}

fn library_call(section: &'static str, this: TypeFact, given: Given) -> Callee {
    Callee::Library(Rc::new(LibraryCall { section, this, given }))
}

/// What a library function cannot learn from its arguments.
pub trait Gives {
    /// That knowledge.
    fn given(book: &Book) -> Given;
}

/// Gives a type.
pub struct TypeOf<T: ?Sized>(Slot<T>);

impl<T: ?Sized> Gives for TypeOf<T> {
    fn given(_: &Book) -> Given {
        Given::Type(type_fact::<T>())
    }
}

/// Gives a type's default value.
pub struct DefaultOf<T>(Slot<T>);

impl<T: Default> Gives for DefaultOf<T> {
    fn given(book: &Book) -> Given {
        let ty = type_fact::<T>();
        let value = if ty.name.starts_with("core::option::Option<") {
            Ok(Datum::Adt(AdtType { definition: OPTION, ty: Some(ty) }, 0, Vec::new()))
        } else if book.impls.iter().any(|known| known.name == "Default" && known.this.0.id == ty.id) {
            // Lowering runs the impl itself, which may do what only a kernel can.
            Err(String::new())
        } else {
            datum_in_book(&T::default(), book)
        };
        Given::Default(ty, value)
    }
}

/// Gives a number.
pub struct Count<const N: usize>;

impl<const N: usize> Gives for Count<N> {
    fn given(_: &Book) -> Given {
        Given::Count(N)
    }
}

/// Gives a type's size, or with `ALIGNMENT` its alignment.
pub struct SizeOf<T, const ALIGNMENT: bool>(Slot<T>);

impl<T, const ALIGNMENT: bool> Gives for SizeOf<T, ALIGNMENT> {
    fn given(_: &Book) -> Given {
        Given::Count(if ALIGNMENT { align_of::<T>() } else { size_of::<T>() })
    }
}

/// Gives the elements of a `Local`.
pub struct Elements<T, const N: usize>(Slot<T>);

impl<T: Shareable, const N: usize> Gives for Elements<T, N> {
    fn given(_: &Book) -> Given {
        let refusal = || {
            Given::Refused(format!(
                "`Local` cannot hold `{}`, which zeroing or a race could make invalid; use numbers, or structs of them",
                std::any::type_name::<T>()
            ))
        };
        T::shared_layout().map_or_else(refusal, |layout| Given::Elements(layout, N))
    }
}
