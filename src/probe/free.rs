//! Functions that are named by a path. The real one stays in the probe, and shares its signature with the twin.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use oxcl_codegen::lower::facts::{Callee, Fact, Registry};
use oxcl_types::DeviceType;
use oxcl_types::adt::type_of;

use super::constant::{Reading, plain_constant};
use super::deferred::ByType;
use super::link::{Link, Twin, refused};
use super::slot::{Slot, conjure, never, slot};

/// A function that takes the tuple `Arguments`.
#[diagnostic::on_unimplemented(
    message = "a device takes this name for a safe function",
    note = "if it is a variant or a constant, start its name with a capital"
)]
pub trait Signature<Arguments> {
    /// Its result.
    type Output;
}

macro_rules! signatures {
    () => { signatures!(@one); };
    ($first:ident $($rest:ident)*) => { signatures!(@one $first $($rest)*); signatures!($($rest)*); };
    (@one $($argument:ident)*) => {
        impl<Function: FnOnce($($argument),*) -> Output, Output, $($argument),*> Signature<($($argument,)*)> for Function {
            type Output = Output;
        }
    };
}

signatures!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z Aa Bb Cc Dd Ee Ff);

/// The type `!`, which stable Rust can only name as a result.
pub type Never = <fn() -> ! as Signature<()>>::Output;

/// The struct that `#[device]` declares beside a free function, or for any other name, that which stands in for it.
#[diagnostic::on_unimplemented(
    message = "a device cannot use this name",
    label = "taken for a function",
    note = "start the name of a struct with a capital"
)]
pub trait Companion<const KEY: u64> {
    /// The type whose `__twin` is the twin.
    type Twin;
}

/// Has the twin of the library's free function whose name has the number `KEY`, if there is one.
pub struct Free<const KEY: u64>;

/// A glob import of this gives the name that the import of anything but a marked function leaves free.
pub mod unmarked {
    /// Leads to the twins of the library's free functions. rustc shows its name where a path is a module's or a variant's.
    #[allow(non_camel_case_types)]
    pub struct a_device_takes_this_for_a_function;

    impl<const KEY: u64> super::Companion<KEY> for a_device_takes_this_for_a_function {
        type Twin = super::Free<KEY>;
    }

    /// What a name without a twin finds.
    pub trait __Unmarked {
        /// No function.
        #[allow(non_upper_case_globals)]
        const __twin: super::Unmarked = super::Unmarked;
    }

    impl<const KEY: u64> __Unmarked for super::Free<KEY> {}
}

/// Ties a twin's result to that of the real function.
pub trait ResultOf<Real> {}

/// A twin's result, which is the real one.
pub struct SameResult<T>(PhantomData<T>);

impl<T> ResultOf<T> for SameResult<T> {}

/// In place of an `impl Trait`, which a twin cannot repeat.
pub struct AnyResult;

impl<T> ResultOf<T> for AnyResult {}

/// The link `L` of the function whose type `Own` gives.
pub struct Of<Own, L>(PhantomData<(Own, L)>);

impl<Own: Fn() -> TypeId + Copy, L: Link> Link for Of<Own, L> {
    type Needs = L::Needs;

    fn describe(registry: &mut Registry) -> Callee {
        L::describe(registry)
    }

    fn function() -> Option<TypeId> {
        Some(conjure::<Own>()())
    }
}

impl<R, L> Twin<R, L> {
    /// Says which function this is the twin of.
    pub fn of<Own>(self, _: Own) -> Twin<R, Of<Own, L>> {
        never()
    }
}

/// What gives the type of this function.
pub fn identity_of<Function>(_: Function) -> impl Fn() -> TypeId + Copy {
    typeid::of::<Function>
}

/// The link `L`, if it is that of the function `Real`. An unmarked function can shadow a marked one.
pub struct Checked<Real, L>(PhantomData<(Real, L)>);

impl<Real, L: Link> Link for Checked<Real, L> {
    type Needs = L::Needs;

    fn describe(registry: &mut Registry) -> Callee {
        if L::function().is_none_or(|own| own == typeid::of::<Real>()) {
            return L::describe(registry);
        }
        refused(format!("`{}` must be marked `#[device]`, or called by its own name", type_name::<Real>()))
    }
}

/// The twin of a free function.
pub trait FreeTwin: Sized {
    /// Links the function that is called, and goes on with the real one.
    fn called<Arguments, Declared: ResultOf<R>, R, L, Real>(
        self,
        _: Slot<Twin<R, Checked<Real, L>>>,
        real: Real,
    ) -> Real
    where
        Self: Signature<Arguments, Output = Twin<Declared, L>>,
        Real: Signature<Arguments, Output = R>,
    {
        real
    }

    /// The same for a function that is passed by name.
    fn named<Arguments, Declared: ResultOf<R>, R, L, Real>(
        self,
        _: impl Reading<Real>,
        _: Slot<Twin<R, Checked<Real, L>>>,
    ) -> Real
    where
        Self: Signature<Arguments, Output = Twin<Declared, L>>,
        Real: Signature<Arguments, Output = R>,
    {
        never()
    }
}

impl<F> FreeTwin for F {}

/// In place of the twin of something that has none.
pub struct Unmarked;

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called on a device",
    label = "not marked `#[device]`",
    note = "mark the function with `#[device]`; if it is not yours, declare its twin with `#[device(twin_of = ..)]`"
)]
pub trait MarkedDevice {}

/// A constant that may have a name in lower case.
#[diagnostic::on_unimplemented(
    message = "a device cannot use this name",
    label = "neither a `#[device]` function nor a constant of plain data",
    note = "mark a function with `#[device]`, and write the name of a constant that holds references in capitals"
)]
pub trait PlainData: DeviceType {}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> PlainData for T {}

/// The link to a constant, which `F` reads.
pub struct ToConstant<F, V>(PhantomData<(F, V)>);

impl<F: Reading<V>, V> Link for ToConstant<F, V> {
    type Needs = ();

    fn describe(registry: &mut Registry) -> Callee {
        if let Some(&Fact::Call(_, describe)) = registry.functions.get(&typeid::of::<V>()) {
            return describe(registry);
        }
        let mut fact = Fact::Variable;
        conjure::<F>()(&mut |value| fact = plain_constant(value, registry));
        Callee::Constant(fact)
    }
}

impl Unmarked {
    /// Fails to compile, and says why.
    pub fn called<Real: MarkedDevice>(self, _: Slot<Twin<(), ByType<()>>>, real: Real) -> Real {
        real
    }

    /// Links a constant.
    pub fn named<F: Fn(&mut dyn FnMut(&V)), V: PlainData>(self, _: F, _: Slot<Twin<V, ToConstant<F, V>>>) -> V {
        never()
    }
}

impl<R, L, M> Slot<Twin<R, L, M>> {
    /// Links a method that is passed by name, and goes on with the real one.
    pub fn method<Arguments, Real: Signature<Arguments, Output = R>>(
        self,
        real: Real,
        _twin: impl Signature<Arguments, Output = Twin<R, L, M>>,
    ) -> Real {
        real
    }
}

/// Enters a function without generics, for the calls that know only its type.
pub fn enter_function<Arguments, R, L: Link>(
    registry: &mut Registry,
    real: impl Sized,
    _twin: impl Signature<Arguments, Output = Twin<R, L>>,
) {
    registry.functions.insert(type_of(&real), slot::<Twin<R, L>>().call());
}

/// A module for each macro and trait of std that a macro of ours goes by the name of.
///
/// A probe imports the user's item under the alias that the module has for std's, and then the module by a glob. rustc
/// calls the alias ambiguous unless they are one item, so the alias is the advice.
#[allow(missing_docs, non_snake_case)]
pub mod same {
    macro_rules! aliases {
        ($alias:ident: $($parent:path => $($name:ident)*;)*) => {$($(
            pub mod $name {
                use $parent as parent;
                pub use parent::$name as $alias;
            }
        )*)*};
    }

    aliases! { a_device_runs_only_the_macro_of_std:
        std => assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne unreachable todo unimplemented
            print println eprint eprintln dbg matches;
    }

    aliases! { a_device_needs_this_trait_to_be_marked:
        std::ops => Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut Deref DerefMut AddAssign
            SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign;
        std::cmp => PartialEq PartialOrd Ord;
        std::convert => From Into TryFrom TryInto;
        std::iter => Sum Product Iterator DoubleEndedIterator ExactSizeIterator IntoIterator;
        std::default => Default;
        std::clone => Clone;
    }

    #[cfg(feature = "num-traits")]
    aliases! { a_device_needs_this_trait_to_be_marked:
        ::num_traits => Zero One Bounded Signed NumCast ToPrimitive FromPrimitive Float PrimInt Saturating CheckedAdd CheckedSub
            CheckedMul CheckedDiv WrappingAdd WrappingSub WrappingMul AsPrimitive FloatConst;
    }
}

/// What a path finds that names no `#[device]` trait. A marked one has a macro of its own name, with the same two rules.
#[doc(hidden)]
#[macro_export]
macro_rules! __unmarked_trait {
    (impl [$($device:tt)*] [$($own:tt)*] $($item:tt)*) => { #[$($device)*($($own)* __unmarked())] $($item)* };
    ({ $($marked:tt)* } { $($unmarked:tt)* }) => { $($unmarked)* };
}
