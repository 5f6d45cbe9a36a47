//! Parameters that are taken apart into several arguments: structs that hold slices, and arrays of slices.
//!
//! `#[device]` implements [`Part`] and [`Lends`] for a struct with a lifetime. A type stands here with `'static` for each
//! of its lifetimes, and `'l` is how long the launch borrows what the caller passed.
#![allow(missing_docs)]

use std::marker::PhantomData;

use oxcl_codegen::lower::facts::AdtType;
use oxcl_codegen::lower::{Assembly, Parameter};
use oxcl_types::{Adt, DeviceType};

use super::argument::Argument;
use super::data::{Input, Output};
use super::host::Frame;
use super::parameter::{Atomic, Atomics, MutSlice, Own, Ref, Slice, Value};
use super::single::Single;

/// The kinds of field, which keep the impls for device types, references and atomics from overlapping.
pub mod kind {
    pub struct Plain;
    pub struct Borrowed;
    pub struct Atomic;
}

/// One parameter of the Rust function, for the compiler.
pub struct Described {
    pub(crate) assembly: Assembly,
    /// One for each of its arguments.
    pub(crate) parameters: Vec<Parameter>,
}

impl From<Parameter> for Described {
    fn from(parameter: Parameter) -> Self {
        Self { assembly: Assembly::Argument, parameters: vec![parameter] }
    }
}

impl Described {
    pub fn of_struct<T: Adt>(fields: Vec<Self>) -> Self {
        const { assert!(!T::HAS_DESTRUCTOR, "a type with a destructor cannot be sent to a device") };
        let (fields, parameters) = Self::join(fields);
        let ty = AdtType { definition: T::DEFINITION, ty: Some(crate::probe::type_fact::<T>()) };
        Self { assembly: Assembly::Struct(ty, fields), parameters }
    }

    pub(crate) fn join(parts: Vec<Self>) -> (Vec<Assembly>, Vec<Parameter>) {
        let (assemblies, parameters): (_, Vec<_>) =
            parts.into_iter().map(|part| (part.assembly, part.parameters)).unzip();
        (assemblies, parameters.concat())
    }
}

/// A dense copy of host data that has gaps, which an argument points into.
pub(crate) trait Packed: Send + Sync {
    /// The error, if the copy could not be made.
    fn check(&self) -> crate::Result<()> {
        Ok(())
    }

    /// Puts the copy's elements where they came from, if those were lent mutably.
    ///
    /// # Safety
    ///
    /// The loan has not ended, and no kernel is running on the copy.
    unsafe fn write_back(&self);
}

/// Arguments, as they are gathered.
#[derive(Default)]
pub struct Loan<'l> {
    pub(crate) arguments: Vec<Argument<'l>>,
    pub(crate) packed: Vec<Box<dyn Packed>>,
}

impl<'l> Loan<'l> {
    pub fn push(&mut self, argument: Argument<'l>) {
        self.arguments.push(argument);
    }
}

/// A type that is made of a fixed list of arguments.
///
/// # Safety
///
/// `describe` gives `ARGUMENTS` parameters, and `get` reads just those, as their markers do.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's parameter",
    note = "a parameter with a lifetime is a `#[device]` struct of slices, references, device types and such structs",
    note = "ndarray's views of one to four axes need oxcl's feature `ndarray`"
)]
pub unsafe trait Part<Kind>: Sized + 'static {
    const ARGUMENTS: usize;

    fn describe() -> Described;

    /// # Safety
    ///
    /// As for the `get` of a marker, with the arguments from `first` on.
    unsafe fn get(frame: &Frame<'_>, first: usize) -> Self;

    /// # Safety
    ///
    /// As for [`MutSlice::renew_after_barriers`].
    unsafe fn renew_after_barriers(_frame: &Frame<'_>, _first: usize, _variable: *mut Self) {}
}

/// What a caller may pass for the part `P`.
///
/// # Safety
///
/// `lend` adds the arguments that `P` describes.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` as `{P}`",
    note = "for a struct whose fields are buffers, atomics or `&mut T`, write `oxcl::lend!(Name {{ field: &mut data, .. }})`"
)]
pub unsafe trait Lends<'l, P, Kind> {
    fn lend(self, loan: &mut Loan<'l>);
}

macro_rules! parts {
    ($($marker:ident<$element:ident: $bound:ident> is $kind:ident $part:ty, from [$($data:tt)*] $lent:ty $({$($more:tt)*})?;)*) => {$(
        // SAFETY: the marker does it all.
        unsafe impl<$element: $bound + 'static> Part<kind::$kind> for $part {
            const ARGUMENTS: usize = 1;

            fn describe() -> Described {
                $marker::<$element>::NEW.describe()
            }

            #[inline]
            unsafe fn get(frame: &Frame<'_>, first: usize) -> Self {
                // SAFETY: the caller's promise.
                unsafe { $marker::<$element>::NEW.get(frame, first) }
            }

            $($($more)*)?
        }

        // SAFETY: as above.
        unsafe impl<'l, $element: $bound + 'static, $($data)*> Lends<'l, $part, kind::$kind> for $lent {
            fn lend(self, loan: &mut Loan<'l>) {
                loan.push($marker::<$element>::NEW.bind(self));
            }
        }
    )*};
}

parts! {
    Value<T: DeviceType> is Plain T, from [] T;
    Ref<T: DeviceType> is Borrowed &'static T, from [D: Single<T>] &'l D;
    Own<T: DeviceType> is Borrowed &'static mut T, from [D: Output<T> + ?Sized] &'l mut D;
    Slice<T: DeviceType> is Borrowed &'static [T], from [D: Input<T> + ?Sized] &'l D;
    Atomics<A: Atomic> is Atomic &'static [A], from [D: Output<A::Number> + ?Sized] &'l mut D;
    MutSlice<T: DeviceType> is Borrowed &'static mut [T], from [D: Output<T> + ?Sized] &'l mut D {
        #[inline]
        unsafe fn renew_after_barriers(frame: &Frame<'_>, first: usize, variable: *mut Self) {
            // SAFETY: the caller's promise.
            unsafe { MutSlice::<T>::NEW.renew_after_barriers(frame, first, variable) }
        }
    };
}

// SAFETY: the elements' arguments follow each other.
unsafe impl<P: Part<kind::Borrowed>, const N: usize> Part<kind::Borrowed> for [P; N] {
    const ARGUMENTS: usize = N * P::ARGUMENTS;

    fn describe() -> Described {
        let (elements, parameters) = Described::join((0..N).map(|_| P::describe()).collect());
        Described { assembly: Assembly::Array(elements), parameters }
    }

    #[inline]
    unsafe fn get(frame: &Frame<'_>, first: usize) -> Self {
        // SAFETY: the caller's promise.
        std::array::from_fn(|at| unsafe { P::get(frame, first + at * P::ARGUMENTS) })
    }

    #[inline]
    unsafe fn renew_after_barriers(frame: &Frame<'_>, first: usize, variable: *mut Self) {
        for at in 0..N {
            // SAFETY: the caller's promise, for an element of the variable.
            unsafe { P::renew_after_barriers(frame, first + at * P::ARGUMENTS, variable.cast::<P>().add(at)) };
        }
    }
}

// SAFETY: as above.
unsafe impl<'l, P, D: Lends<'l, P, kind::Borrowed>, const N: usize> Lends<'l, [P; N], kind::Borrowed> for [D; N] {
    fn lend(self, loan: &mut Loan<'l>) {
        self.into_iter().for_each(|element| element.lend(loan));
    }
}

// SAFETY: it has no arguments.
unsafe impl<T: ?Sized + 'static> Part<kind::Borrowed> for PhantomData<T> {
    const ARGUMENTS: usize = 0;

    fn describe() -> Described {
        Described::of_struct::<Self>(Vec::new())
    }

    unsafe fn get(_: &Frame<'_>, _: usize) -> Self {
        Self
    }
}

// SAFETY: as above.
unsafe impl<'l, T: ?Sized, U: ?Sized> Lends<'l, PhantomData<T>, kind::Borrowed> for PhantomData<U> {
    fn lend(self, _: &mut Loan<'l>) {}
}

/// Stands for a parameter of type `P` whose data need not be in the host's memory. [`lend!`](crate::lend) makes one.
#[must_use = "pass it to a kernel"]
pub struct Lent<'l, P> {
    /// The arguments of each field.
    fields: Vec<Loan<'l>>,
    part: PhantomData<fn() -> P>,
}

impl<'l, P> Lent<'l, P> {
    /// # Safety
    ///
    /// Together, these must come to be the arguments that `P` describes.
    pub(crate) unsafe fn of(fields: Vec<Loan<'l>>) -> Self {
        Self { fields, part: PhantomData }
    }
}

/// A [`Lent`] struct that may still lack fields.
pub struct Fields<'l, P>(Lent<'l, P>);

impl<'l, P: Adt> Fields<'l, P> {
    /// # Safety
    ///
    /// Before `finish`, `field` must be called once for each field, with its name and a function that reaches it.
    pub unsafe fn new(_literal: impl FnOnce() -> P) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Lent::of(P::DEFINITION.variants[0].fields.iter().map(|_| Loan::default()).collect()) })
    }

    pub fn field<F, Kind>(mut self, name: &str, _reach: fn(&P) -> &F, data: impl Lends<'l, F, Kind>) -> Self {
        let (name, declared) = (name.trim_start_matches("r#"), P::DEFINITION.variants[0].fields);
        let position = declared.iter().position(|field| *field == name).expect("rustc has checked the name");
        data.lend(&mut self.0.fields[position]);
        self
    }

    pub fn finish(self) -> Lent<'l, P> {
        self.0
    }
}

impl<P> std::fmt::Debug for Lent<'_, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Lent<{}>", std::any::type_name::<P>())
    }
}

// SAFETY: whoever made it has promised that.
unsafe impl<'l, 'a: 'l, P> Lends<'l, P, kind::Borrowed> for Lent<'a, P> {
    fn lend(self, loan: &mut Loan<'l>) {
        for field in self.fields {
            let field: Loan<'l> = field;
            loan.arguments.extend(field.arguments);
            loan.packed.extend(field.packed);
        }
    }
}

/// Passes a struct of slices to a kernel, where each field is given whatever a parameter of its type accepts, such as
/// a buffer.
///
/// ```
/// # use oxcl::prelude::*;
/// #[device]
/// struct Particles<'a> {
///     position: &'a mut [f32],
///     velocity: &'a [f32],
/// }
///
/// #[kernel]
/// fn drift(particles: Particles<'_>, time: f32) {
///     let i = global_id(0);
///     particles.position[i] += time * particles.velocity[i];
/// }
///
/// let device = Device::best()?;
/// let (mut position, velocity) = (device.upload(&[0.0, 1.0])?, device.upload(&[2.0, 4.0])?);
/// drift(oxcl::lend!(Particles { position: &mut position, velocity: &velocity }), 0.5).enqueue(&device, ..)?;
/// assert_eq!(position.to_vec()?, [1.0, 3.0]);
/// # Ok::<(), oxcl::Error>(())
/// ```
///
/// A field that is such a struct takes another `lend!`, or the struct itself. Name the fields of a tuple struct `0`, `1`
/// and so on.
#[macro_export]
macro_rules! lend {
    ($($name:ident)::+ { $($field:tt $(: $data:expr)?),* $(,)? }) => {
        // SAFETY: rustc checks that the literal names each field once.
        (unsafe { $crate::__private::parameter::Fields::new(|| $($name)::+ { $($field: $crate::__private::parameter::any()),* }) })
            $(.field(::core::stringify!($field), |whole| &whole.$field, $crate::lend!(@data $field $($data)?)))*
            .finish()
    };
    (@data $field:tt $data:expr) => { $data };
    (@data $field:tt) => { $field };
}

/// Stands for a field in a literal that is never evaluated.
pub fn any<T>() -> T {
    unreachable!("only rustc reads this")
}

/// The marker of a parameter that is a [`Part`].
pub struct Bundle<P>(PhantomData<fn() -> P>);

impl<P: Part<kind::Borrowed>> Bundle<P> {
    pub const NEW: Self = Self(PhantomData);

    pub const fn arguments(self) -> usize {
        P::ARGUMENTS
    }

    pub fn describe(self) -> Described {
        P::describe()
    }

    pub fn lend<'l>(self, data: impl Lends<'l, P, kind::Borrowed>, loan: &mut Loan<'l>) {
        data.lend(loan);
    }

    /// # Safety
    ///
    /// As for [`Part::get`].
    #[inline]
    pub unsafe fn get(self, frame: &Frame<'_>, first: usize) -> P {
        // SAFETY: the caller's promise.
        unsafe { P::get(frame, first) }
    }

    /// # Safety
    ///
    /// As for [`Part::renew_after_barriers`]; and `V` is `P` but for its lifetimes.
    #[inline]
    pub unsafe fn renew_after_barriers<V>(self, frame: &Frame<'_>, first: usize, variable: *mut V) {
        // SAFETY: the caller's promise.
        unsafe { P::renew_after_barriers(frame, first, variable.cast()) }
    }
}
