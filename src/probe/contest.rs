//! Ranks the twin of a method of num-traits against any other of its name, as rustc ranks the methods.
//!
//! Those twins cannot be in a probe's scope, where they would serve types whose traits are not imported. So a probe first
//! tries the receiver for a *rival*: a twin that is in scope. It then lists the types that rustc tries for `self`, in
//! rustc's order, and takes the first that either method accepts. In a tie, a bound of a type parameter wins.

use std::marker::PhantomData;
use std::ops::Deref;

use oxcl_types::Nominal;

use super::adjust::Reference;
use super::deferred::Outcome;
use super::link::{Method, Twin};
use super::receiver::Inherent;
use super::slot::{Slot, never};

/// The method whose name has the number `KEY`, and which takes `&self` or `self`.
pub struct Name<const KEY: u64, const BORROWS: bool>;

/// A [`Name`] that one of the traits has.
pub trait Declared {
    /// The section of that trait's twins.
    type Section;
}

type SectionOf<const KEY: u64, const BORROWS: bool> = <Name<KEY, BORROWS> as Declared>::Section;

/// `Self` has the trait of `Section`, with these generic arguments.
pub trait HasTrait<Section, Arguments> {}

/// `Self` may have it. A question with arguments would leave them to be inferred where a rival wins.
pub trait MayHaveTrait<Section> {}

/// The kind of a type parameter, which has the methods of its bounds whatever is imported.
pub struct Parameter;

/// The kind of a type that has the methods only of imported traits. A macro cannot see those, so a rival always wins.
pub struct Concrete;

/// The kind of an `impl Trait` or an associated type, which may be either.
pub struct Opaque;

/// The twins of `Section` are offered to `Self`, which is of this kind.
pub trait Offered<Kind, Section> {}

impl<T, Section> Offered<Parameter, Section> for T {}
impl<T, Section> Offered<Opaque, Section> for T {}

/// `Self` is in a list of slots.
pub trait Among<List, Position> {}

impl<T: ?Sized, Rest> Among<(Slot<T>, Rest), ()> for T {}
impl<T: ?Sized + Among<Rest, Position>, First, Rest, Position> Among<(First, Rest), (Position,)> for T {}

/// A receiver of the type `Written`, which is a `This` behind `Depth` references.
pub struct Site<Written: ?Sized, This: ?Sized, Depth>(Slot<Written>, Slot<This>, PhantomData<Depth>);

type Behind<Written, This, Depth> = Site<Written, <This as Deref>::Target, (Depth,)>;

/// A receiver in a function that has the type parameters `List`. A type that is neither one of them nor nominal is of the
/// kind `Other`.
pub struct Unclassified<S, List, Position, Other, const KEY: u64>(PhantomData<(S, List, Position, Other)>);

/// Takes the type of a receiver.
pub fn contest<const KEY: u64, List, Other, Position, T: ?Sized>(
    _: &T,
) -> Unclassified<Site<T, T, ()>, List, Position, Other, KEY> {
    never()
}

impl<W: ?Sized, T: Reference, D, List, Position, Other, const KEY: u64>
    Unclassified<Site<W, T, D>, List, Position, Other, KEY>
{
    /// Goes behind a reference.
    pub fn referent(self) -> Unclassified<Behind<W, T, D>, List, Position, Other, KEY> {
        never()
    }
}

/// A receiver that is behind no more references.
pub trait Innermost: Sized {
    /// It stays as it is.
    fn referent(self) -> Self {
        self
    }
}

impl<S, List, Position, Other, const KEY: u64> Innermost for Unclassified<S, List, Position, Other, KEY> {}

impl<W: ?Sized, T: ?Sized + Among<List, Position>, D, List, Position, Other, const KEY: u64>
    Unclassified<Site<W, T, D>, List, Position, Other, KEY>
{
    /// A type parameter.
    pub fn classified(self) -> Contest<Site<W, T, D>, Parameter, (), KEY> {
        never()
    }
}

/// A nominal type.
pub trait NominalReceiver<Next>: Sized {
    /// The contest for it.
    fn classified(self) -> Next {
        never()
    }
}

impl<W: ?Sized, T: Nominal, D, List, Other, const KEY: u64> NominalReceiver<Contest<Site<W, T, D>, Concrete, (), KEY>>
    for Unclassified<Site<W, T, D>, List, (), Other, KEY>
{
}

/// Any other type, which takes a `&` and so comes last.
pub trait OtherReceiver<Next> {
    /// The contest for it.
    fn classified(&self) -> Next {
        never()
    }
}

impl<S, List, Other, const KEY: u64> OtherReceiver<Contest<S, Other, (), KEY>>
    for Unclassified<S, List, (), Other, KEY>
{
}

/// The contest for one call. Its `State` begins as `()`.
pub struct Contest<S, Kind, State, const KEY: u64>(PhantomData<(S, Kind, State)>);

/// The state where num-traits has no such method for the receiver.
pub struct Uncontested;

/// The state where it has one, and no rival has been found.
pub struct Open;

/// The state once a rival is found, with the type of its `self` and its result.
pub struct Rival<Receiver, R>(PhantomData<(Receiver, R)>);

impl<R, L, This: ?Sized, Receiver> Outcome<Open> for Twin<R, L, Method<This, Receiver>> {
    type After = Rival<Receiver, R>;
}

impl<W: ?Sized, T, D, Kind, const KEY: u64> Contest<Site<W, T, D>, Kind, (), KEY>
where
    Name<KEY, false>: Declared,
    T: MayHaveTrait<SectionOf<KEY, false>> + Offered<Kind, SectionOf<KEY, false>>,
{
    /// The receiver may have a method that takes `self`.
    pub fn entered(self) -> Contest<Site<W, T, D>, Kind, Open, KEY> {
        never()
    }
}

/// The receiver may have a method that takes `&self`.
pub trait Borrowing<Next>: Sized {
    /// Opens the contest.
    fn entered(self) -> Next {
        never()
    }
}

impl<W: ?Sized, T, D, Kind, const KEY: u64> Borrowing<Contest<Site<W, T, D>, Kind, Open, KEY>>
    for Contest<Site<W, T, D>, Kind, (), KEY>
where
    Name<KEY, true>: Declared,
    T: MayHaveTrait<SectionOf<KEY, true>> + Offered<Kind, SectionOf<KEY, true>>,
{
}

/// The receiver has neither.
pub trait Lacking<Next> {
    /// Calls the contest off.
    fn entered(&self) -> Next {
        never()
    }
}

impl<S, Kind, const KEY: u64> Lacking<Contest<S, Kind, Uncontested, KEY>> for Contest<S, Kind, (), KEY> {}

impl<W, T, D, Kind, const KEY: u64> Contest<Site<W, T, (D,)>, Kind, Open, KEY> {
    /// What to try for the methods of references.
    pub fn outer<'a, StandIn>(&self) -> &'a mut W {
        never()
    }
}

impl<W, T, D, Kind, const KEY: u64> Contest<Site<W, T, D>, Kind, Open, KEY> {
    /// What to try for the methods of the type itself.
    pub fn inner<'a, StandIn>(&self) -> &'a mut T {
        never()
    }
}

/// A try that is not needed is made on a stand-in.
pub trait Untried {
    /// The stand-in.
    fn outer<'a, StandIn>(&self) -> &'a mut StandIn {
        never()
    }

    /// The stand-in.
    fn inner<'a, StandIn>(&self) -> &'a mut StandIn {
        never()
    }
}

impl<S, Kind, State, const KEY: u64> Untried for Contest<S, Kind, State, KEY> {}

impl<W: ?Sized, T: ?Sized, D, Kind, State, const KEY: u64> Contest<Site<W, T, D>, Kind, State, KEY> {
    /// Notes the outcome of a try.
    pub fn after<O: Outcome<State>>(&self, _: O) -> Contest<Site<W, T, D>, Kind, O::After, KEY> {
        never()
    }
}

impl<S, Kind, const KEY: u64> Contest<S, Kind, Uncontested, KEY> {
    /// There is nothing to rank.
    pub fn ranked(self) -> Candidates<(), Self, ()> {
        never()
    }
}

/// A contest that has something to rank.
pub trait Ranking<Written, Depth>: Sized {
    /// The types that rustc tries for `self`.
    fn ranked<'a, Arguments>(self) -> Candidates<Written::List, Self, Arguments>
    where
        Written: Tried<'a, Depth>,
    {
        never()
    }
}

impl<W, T, D, Kind, State, const KEY: u64> Ranking<W, D> for Contest<Site<W, T, D>, Kind, State, KEY> {}

/// The types that rustc tries for `self`, down to what is behind `Depth` references.
pub trait Tried<'a, Depth> {
    /// Those types, as nested pairs.
    type List;
}

impl<'a, T: 'a> Tried<'a, ()> for T {
    type List = (T, (&'a T, (&'a mut T, ())));
}

impl<'a, T: Reference<Target: Tried<'a, Depth>> + 'a, Depth> Tried<'a, (Depth,)> for T {
    type List = (T, (&'a T, (&'a mut T, <T::Target as Tried<'a, Depth>>::List)));
}

/// Derefs to the rest of its list, so rustc stops at the first type for which there is a `holder`.
pub struct Candidates<List, C, Arguments>(PhantomData<(List, C, Arguments)>);

impl<First, Rest, C, Arguments> Deref for Candidates<(First, Rest), C, Arguments> {
    type Target = Candidates<Rest, C, Arguments>;

    fn deref(&self) -> &Self::Target {
        &Candidates(PhantomData)
    }
}

/// In the state `Self`, the method of num-traits competes for a receiver of this kind.
pub trait Competes<Kind> {
    /// What its coming first proves: `()`, or [`DependsOnImports`].
    type Verdict;
}

impl<Kind> Competes<Kind> for Open {
    type Verdict = ();
}

impl<Receiver, R> Competes<Parameter> for Rival<Receiver, R> {
    type Verdict = ();
}

impl<Receiver, R> Competes<Opaque> for Rival<Receiver, R> {
    type Verdict = DependsOnImports;
}

/// The method of num-traits wins only if its trait is imported.
pub struct DependsOnImports;

/// A verdict that holds whatever is imported.
#[diagnostic::on_unimplemented(
    message = "a device cannot tell whether this is the method of num-traits or of another trait",
    label = "both have this name",
    note = "name the trait, as in `num_traits::Float::abs(x)`"
)]
pub trait Certain {}

#[diagnostic::do_not_recommend]
impl Certain for () {}

macro_rules! holders {
    ($($receiver:ty: $borrows:literal),*) => {$(
        impl<W, T, D, Rest, Kind, State: Competes<Kind>, Arguments, const KEY: u64>
            Candidates<($receiver, Rest), Contest<Site<W, T, D>, Kind, State, KEY>, Arguments>
        where
            Name<KEY, $borrows>: Declared,
            T: HasTrait<SectionOf<KEY, $borrows>, Arguments>,
        {
            /// What has the twin of the method of num-traits.
            pub fn holder<'a, R>(&self, _: Slot<R>) -> &'a Inherent<T, (SectionOf<KEY, $borrows>, Arguments)>
            where
                State::Verdict: Certain,
            {
                never()
            }
        }
    )*};
}

holders!(T: false, &T: true);

/// The rival takes this type. It is a trait's method, and so loses a tie.
pub trait Rivalled<Written, R> {
    /// The receiver itself.
    fn holder<'a>(&self, _: Slot<R>) -> &'a Written {
        never()
    }
}

impl<W, T, D, Receiver, Rest, Kind, R, const KEY: u64> Rivalled<W, R>
    for Candidates<(Receiver, Rest), Contest<Site<W, T, D>, Kind, Rival<Receiver, R>, KEY>, ()>
{
}

impl<W: ?Sized, T: ?Sized, D, Kind, State, const KEY: u64>
    Candidates<(), Contest<Site<W, T, D>, Kind, State, KEY>, ()>
{
    /// The receiver itself, where neither method takes any of the types.
    pub fn holder<'a, R>(&self, _: Slot<R>) -> &'a W {
        never()
    }
}

/// The traits that hold the fallbacks.
pub mod fallbacks {
    pub use super::{Borrowing as _, Innermost as _, Lacking as _, NominalReceiver as _, OtherReceiver as _};
    pub use super::{Ranking as _, Rivalled as _, Untried as _};
}
