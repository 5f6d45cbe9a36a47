//! Closures that can be a kernel's argument.

use std::fmt;
use std::marker::PhantomData;

use oxcl_codegen::lower::facts::{Callee, Registry};
use oxcl_types::layout::{Form, Layout};

use crate::prelude::*;
use crate::probe::{Link, Method, Slot, Twin, twin};

/// A closure that a device can run, from the tuple of arguments `A` to `R`. [`device_fn!`](crate::device_fn) makes one.
///
/// A function that takes or returns one names it as `DeviceFn<(f32,), bool, impl Call<(f32,), bool>>`.
pub struct DeviceFn<A, R, F> {
    pub(super) code: F,
    /// Lets the closure's parameters take their types from where it is used.
    signature: PhantomData<fn(A) -> R>,
}

impl<A, R, F: Copy> Clone for DeviceFn<A, R, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R, F: Copy> Copy for DeviceFn<A, R, F> {}

impl<A, R, F> fmt::Debug for DeviceFn<A, R, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceFn").finish_non_exhaustive()
    }
}

/// The code and captures of a [`DeviceFn`].
#[device]
pub trait Call<A, R>: DeviceType + Copy {
    #[doc(hidden)]
    fn call(self, arguments: A) -> R;
}

#[device]
#[derive(Clone, Copy)]
pub struct Closure<C, B> {
    captures: C,
    body: B,
}

#[device]
impl<A, R, C: DeviceType + Copy, B: Body<C, A, R>> Call<A, R> for Closure<C, B> {
    fn call(self, arguments: A) -> R {
        B::run(self.captures, arguments)
    }
}

#[device]
pub trait Body<C, A, R>: DeviceType + Copy {
    fn run(captures: C, arguments: A) -> R;
}

/// The body of a closure, as the host runs it and as the compiler reads it. Neither holds any data.
#[derive(Clone, Copy)]
pub struct Code<Run, Describe>(Run, Describe);

impl<Run: Copy, Describe: Copy> Code<Run, Describe> {
    fn get() -> Self {
        const { assert!(size_of::<Self>() == 0, "`device_fn!` cannot capture a closure or a capitalised variable") };
        // SAFETY: it has no bytes, and the type is only named by `closure`, whose caller had a value of each part.
        unsafe { std::mem::zeroed() }
    }
}

// SAFETY: it has no bytes, which `get` checks before its layout is given.
unsafe impl<Run: Dataless, Describe: Dataless> DeviceType for Code<Run, Describe> {
    const SURVIVES_RACES: bool = true;
    const ZERO_IS_VALID: bool = true;

    fn layout() -> Layout {
        Self::get();
        Layout::of::<Self>(Form::Tuple([].into()))
    }

    fn sample() -> Self {
        Self::get()
    }
}

pub trait Dataless: Copy + Send + Sync + 'static {}

impl<F: Copy + Send + Sync + 'static> Dataless for F {}

/// By hand, since `#[device]` would describe this method's own body, and the compiler needs the closure's.
impl<C, A, R, Run, Describe> Body<C, A, R> for Code<Run, Describe>
where
    Run: Fn(C, A) -> R + Dataless,
    Describe: Fn(Slot<C>, Slot<A>, Slot<R>, &mut Registry) -> Callee + Dataless,
{
    fn run(captures: C, arguments: A) -> R {
        Self::get().0(captures, arguments)
    }

    fn run_on_device(_: C, _: A) -> Twin<R, impl Link<Needs = ()>, Method<Self, ()>> {
        use crate::probe::slot;
        twin::<_, _, (), _>(|registry: &mut Registry| Self::get().1(slot(), slot(), slot(), registry))
    }
}

/// What `device_fn!` expands to. The first argument is checked before the closures, so it carries the types that the
/// caller expects into them.
pub fn closure<C: DeviceType + Copy, A, R, Run, Describe>(
    signature: PhantomData<fn(A) -> R>,
    captures: C,
    run: Run,
    describe: Describe,
) -> DeviceFn<A, R, Closure<C, Code<Run, Describe>>>
where
    Run: Fn(C, A) -> R + Dataless,
    Describe: Fn(Slot<C>, Slot<A>, Slot<R>, &mut Registry) -> Callee + Dataless,
{
    DeviceFn { code: Closure { captures, body: Code(run, describe) }, signature }
}
