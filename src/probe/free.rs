//! Functions that are named by a path. The real one stays in the probe, and shares its signature with the twin.

use std::any::type_name;
use std::marker::PhantomData;

use oxcl_codegen::facts::{Book, Callee, base_name};

use super::link::{Link, Twin, refused};
use super::slot::Slot;

/// A function that takes the tuple `Arguments`.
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

signatures!(A B C D E F G H I J K L M N O P Q R S T);

/// The type `!`, which stable Rust can only name as a result.
pub type Never = <fn() -> ! as Signature<()>>::Output;

/// The struct that `#[device]` declares beside a free function, or for one of std's, that which stands in for it.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called on a device",
    label = "not marked `#[device]`",
    note = "mark the function with `#[device]`; if it is not yours, write a `#[device]` function that does the same"
)]
pub trait Marked<const KEY: u64> {
    /// The type whose `__twin` is the twin.
    type Twin;
}

/// A glob import of this gives the name that the import of an unmarked function leaves free.
pub mod unmarked {
    /// Has the twins of std's free functions.
    pub struct __Companion;

    /// Once `Marked` has failed, rustc finds the twin here, and so has nothing more to report.
    pub trait __Unknown<F> {
        /// Any function.
        #[allow(non_upper_case_globals)]
        const __twin: F;
    }
}

/// Tells whether a twin belongs to the function that was called. An unmarked function can shadow a marked one.
pub trait Home {
    /// Whether the function of this `type_name` is its own.
    fn is_home_of(function: &str) -> bool {
        function.strip_prefix(type_name::<Self>()).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
    }
}

/// Whether the function of this `type_name` is std's or oxcl's function `name`.
pub fn is_from_library(function: &str, name: &str) -> bool {
    let (module, own) = base_name(function).rsplit_once("::").unwrap_or_default();
    ["core::", "std::", "oxcl::", "glam::"].iter().any(|home| module.starts_with(home))
        && own == name.trim_start_matches("iter_")
}

/// Ties a twin's result to that of the real function.
pub trait ResultOf<Real> {}

/// A twin's result, which is the real one.
pub struct SameResult<T>(PhantomData<T>);

impl<T> ResultOf<T> for SameResult<T> {}

/// In place of an `impl Trait`, which a twin cannot repeat.
pub struct AnyResult;

impl<T> ResultOf<T> for AnyResult {}

/// The link `L`, if `Companion` belongs to the function `Real`.
pub struct Checked<Real, Companion, L>(PhantomData<(Real, Companion, L)>);

impl<Real, Companion: Home, L: Link> Link for Checked<Real, Companion, L> {
    type Needs = L::Needs;

    fn describe(book: &mut Book) -> Callee {
        if Companion::is_home_of(type_name::<Real>()) { L::describe(book) } else { shadowed(type_name::<Real>()) }
    }
}

fn shadowed(function: &str) -> Callee {
    refused(format!("`{}` must be marked `#[device]`", base_name(function)))
}

impl<R, Real, Companion, L> Slot<Twin<R, Checked<Real, Companion, L>>> {
    /// Links a free function, and goes on with the real one.
    pub fn function<Arguments, Declared: ResultOf<R>>(
        self,
        real: Real,
        _twin: impl Signature<Arguments, Output = Twin<(Companion, Declared), L>>,
    ) -> Real
    where
        Real: Signature<Arguments, Output = R>,
    {
        real
    }
}

impl<R, L> Slot<Twin<R, L>> {
    /// Links a method that is passed by name, and goes on with the real one.
    pub fn method<Arguments, Real: Signature<Arguments, Output = R>>(
        self,
        real: Real,
        _twin: impl Signature<Arguments, Output = Twin<R, L>>,
    ) -> Real {
        real
    }
}
