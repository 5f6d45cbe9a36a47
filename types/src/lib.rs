//! The types that oxcl moves between host and device, and their layouts. Use them through the `oxcl` crate.

pub mod adt;
mod builtin;
#[cfg(feature = "num-complex")]
pub mod complex;
#[cfg(feature = "__glam")]
pub mod glam;
#[cfg(feature = "half")]
pub mod half;
pub mod layout;
#[cfg(feature = "nalgebra")]
pub mod nalgebra;
mod number;
mod tag;
pub mod vector;

pub use adt::{Adt, Nominal};
use layout::Layout;
pub use tag::measure_enum;

/// What `Local` may hold: a [`DeviceType`] or an atomic.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`Local` cannot hold `{Self}`",
    note = "use numbers, atomics or `#[device]` types"
)]
pub trait Shareable {
    /// Whether it is an atomic, which is only ever borrowed immutably.
    const IS_ATOMIC: bool = false;

    /// Its layout, unless a race or zeroing could make it invalid.
    fn shared_layout() -> Option<Layout>;
}

impl<T: DeviceType> Shareable for T {
    fn shared_layout() -> Option<Layout> {
        (T::SURVIVES_RACES && T::ZERO_IS_VALID).then(T::layout)
    }
}

/// A type whose bytes mean the same on a device: a number, `bool`, `char`, a vector, a `#[device]` struct or enum, or
/// an array, tuple, `Option` or `Result` of these. It can be a kernel's argument or the element of a buffer.
///
/// # Safety
///
/// Only `#[device]` implements this. The layout must be the type's own, and the type must own nothing but its bytes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    note = "use numbers, arrays, tuples and slices, or mark a struct or enum of these with `#[device]`"
)]
pub unsafe trait DeviceType: Sized + Send + Sync + 'static {
    /// Whether any mixture of the fields of valid values is valid, as a race between work-items may leave.
    #[doc(hidden)]
    const SURVIVES_RACES: bool;

    /// Whether zeroed memory is a valid value.
    #[doc(hidden)]
    const ZERO_IS_VALID: bool;

    /// Where its numbers are.
    #[doc(hidden)]
    fn layout() -> Layout;

    /// Some valid value, from which to measure the enums that hold this type.
    #[doc(hidden)]
    fn sample() -> Self;

    /// A value of each variant of a `#[device]` enum, in order.
    #[doc(hidden)]
    fn variant_samples() -> Vec<Self> {
        Vec::new()
    }
}
