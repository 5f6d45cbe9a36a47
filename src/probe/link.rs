//! Twins, and the links from a call to what it calls.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::rc::Rc;

use oxcl_codegen::lower::facts::{Callee, Describe, Fact, Facts, LibraryCall, Registry, TypeFact, UnmarkedMethod};
use oxcl_codegen::syntax::Function;
use oxcl_types::Nominal;
use oxcl_types::adt::type_of;

use super::given::Gives;
use super::impls::{Implements, Needs, Offer, key};
use super::slot::{Slot, conjure, never, slot, type_fact};

/// A type that stands for one callee at its generic arguments.
pub trait Link {
    /// The impls of std's traits that the callee asks its caller for, as a list of [`Need`](super::Need)s.
    type Needs;

    /// Whether the callee is the library's.
    const IS_LIBRARY: bool = false;

    /// What is called.
    fn describe(registry: &mut Registry) -> Callee;

    /// The type of the real function, if it is a free one.
    fn function() -> Option<TypeId> {
        None
    }
}

/// What a twin returns: the result `R` of the real function, the link `L` to it, and its [`Method`] if it has an owner.
pub struct Twin<R, L, M = ()>(PhantomData<(R, L, M)>);

/// A function of the type `This`, whose `self` has the type `Receiver`, or `()` if it has none.
pub struct Method<This: ?Sized, Receiver>(Slot<This>, PhantomData<Receiver>);

impl<R, L, M> Twin<R, L, M> {
    /// Leaves all three in a slot, and goes on with the result.
    pub fn via(self, _: Slot<Self>) -> R {
        never()
    }

    /// Says what an `impl Trait` result is.
    pub fn returning(self, _: R) -> Self {
        self
    }
}

// rustc keeps an obligation pending for each call that names a closure's type, and revisits all of them at each
// expression. So each question about a call is one method.
impl<R, L: Link, This: Nominal, Receiver> Slot<Twin<R, L, Method<This, Receiver>>> {
    /// The call of the method `name`, unless rustc picks an inherent one that has no twin. `owner` is what the call's
    /// path has before the name, if it has a path.
    #[inline(never)]
    pub fn call_on(self, owner: &str, name: &str, registry: &Registry) -> Fact {
        // The library has the inherent methods of types that are not the user's.
        let may_be_hidden = This::IS_MARKED || !L::IS_LIBRARY;
        let refusal = may_be_hidden.then(|| hidden(type_fact::<This>(), This::IS_MARKED, owner, name, registry));
        refusal.flatten().unwrap_or_else(|| self.call())
    }
}

/// A call whose `Self` is a type parameter here, so that only a bound can have given the method.
pub trait ThroughBound {
    /// The call, as a fact.
    fn call_on(self, _: &str, _: &str, _: &Registry) -> Fact;
}

impl<R, L: Link, M> ThroughBound for Slot<Twin<R, L, M>> {
    fn call_on(self, _: &str, _: &str, _: &Registry) -> Fact {
        self.call()
    }
}

impl<R, L: Link<Needs: Offer>, M> Slot<Twin<R, L, M>> {
    /// Enters the impls that the callee asks for.
    #[inline(never)]
    pub fn offer_needs(self, registry: &mut Registry) {
        L::Needs::enter_all(registry);
    }
}

impl<R: Implements<key::Iterator, ()>, L, M> Slot<Twin<R, L, M>> {
    /// Enters the result's impl of `Iterator`.
    #[inline(never)]
    pub fn offer_result(self, registry: &mut Registry) {
        R::enter(registry);
    }
}

impl<R, L: Link, M> Slot<Twin<R, L, M>> {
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

fn hidden(this: TypeFact, is_marked: bool, owner: &str, name: &str, registry: &Registry) -> Option<Fact> {
    let namesakes = || registry.unmarked.iter().filter(|method| method.owner == this.id && method.name == name);
    let UnmarkedMethod { hidden_trait, .. } = namesakes().next()?;
    if namesakes().any(|method| method.hidden_trait == owner) {
        return None;
    }
    let advice = match is_marked {
        true => "mark its impl `#[device]`".to_owned(),
        false => format!("a device does not have it, so call `{hidden_trait}::{name}` or rename that"),
    };
    Some(Fact::Refused(format!("`{}::{name}` hides the method of `{hidden_trait}` here; {advice}", this.name)))
}

/// The link to a `#[device]` function: the closure that gathers its facts, which inherits all its generics.
pub struct Described<F, List>(PhantomData<(F, List)>);

impl<F: Fn(&mut Registry) -> Callee + Copy, List> Link for Described<F, List> {
    type Needs = List;

    fn describe(registry: &mut Registry) -> Callee {
        conjure::<F>()(registry)
    }
}

/// The body of a `#[device]` function's twin.
pub fn twin<R, F: Fn(&mut Registry) -> Callee + Copy, List, M>(_: F) -> Twin<R, Described<F, List>, M> {
    never()
}

/// The closure as a plain function.
pub fn describer<F: Fn(&mut Registry) -> Callee + Copy>(_: F) -> Describe {
    Described::<F, ()>::describe
}

/// The fact of a call of the function that this closure describes.
pub fn call_of<F: Fn(&mut Registry) -> Callee + Copy>(describe: F) -> Fact {
    Fact::Call(typeid::of::<F>(), describer(describe))
}

/// Enters a function whose name looks like a constructor's.
pub fn enter_capitalised<Item, F: Fn(&mut Registry) -> Callee + Copy>(registry: &mut Registry, _: Item, describe: F) {
    registry.functions.insert(typeid::of::<Item>(), call_of(describe));
}

/// Whether a path found a method, and not the `()` that stands in for a missing one.
pub fn is_inherent<Item>(item: &Item) -> bool {
    type_of(item) != typeid::of::<()>()
}

/// Enters an inherent method of `T` that has the name of a trait's, unless it has a twin.
pub fn enter_if_unmarked<T>(
    registry: &mut Registry,
    hidden_trait: &'static str,
    name: &'static str,
    exists: bool,
    has_twin: bool,
) {
    if exists && !has_twin {
        registry.unmarked.push(UnmarkedMethod { owner: typeid::of::<T>(), name, hidden_trait });
    }
}

/// A callee that no device runs.
pub fn refused(reason: impl Into<String>) -> Callee {
    Callee::Refused(reason.into())
}

/// Why a method of this trait cannot be called on a `T`.
pub fn unmarked_impl<T: ?Sized>(name: &str) -> String {
    format!("the impl of `{name}` for `{}` must be marked `#[device]`", type_name::<T>())
}

/// A function's facts, being gathered.
pub struct Answers(Facts);

impl Answers {
    /// Those of this function.
    pub fn new(function: &'static Function) -> Self {
        Self(Facts { function, answers: Vec::new() })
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

/// Nothing implements this, so an impl that asks for it never applies.
pub trait Unmet {}

/// A type that stands for a section of the library.
pub trait SectionName {
    /// The section's name.
    const NAME: &'static str;
}

/// The link to a function of the library.
pub struct Std<Section, This: ?Sized, Told, List>(PhantomData<(Section, Told, List)>, Slot<This>);

impl<Section: SectionName, This: ?Sized, Told: Gives, List: Needs> Link for Std<Section, This, Told, List> {
    type Needs = List;

    const IS_LIBRARY: bool = true;

    fn describe(registry: &mut Registry) -> Callee {
        let (section, this, given, need) = (Section::NAME, type_fact::<This>(), Told::given(registry), List::first());
        Callee::Library(Rc::new(LibraryCall { section, this, given, need }))
    }
}

/// The body of the twin of one of the library's free functions.
pub fn library_twin<R, L>() -> Twin<R, L> {
    never()
}
