//! Places where rustc resolves a name, a coercion or an impl. Each module has a function `case` of a number below 8.
#![allow(
    nonstandard_style,
    dead_code,
    unused_imports,
    unused_mut,
    unused_variables,
    reason = "the names are meant to mislead"
)]

/// Compares the `case` of each module with rustc's build of it.
macro_rules! agree {
    ($($name:ident)*) => {
        mod compared {
            use oxcl::prelude::*;

            cases!($(fn $name(x: u8, _unused: bool) -> i64 { super::$name::case(u32::from(x) % 8) as i64 })*);
        }
    };
}

/// Checks that a kernel which calls the `case` of each module is refused, with this in its reason.
macro_rules! refused {
    ($($name:ident: $reason:literal,)*) => {
        mod refused {
            use oxcl::prelude::*;

            $(#[test]
            fn $name() {
                let mut out = [0; 8];
                let launch = compute!(|i| out[i] = super::$name::case(i as u32) as i64);
                let error = launch.run(&Device::host(), 8).unwrap_err();
                assert!(matches!(error, oxcl::Error::Refused { .. }) && error.to_string().contains($reason), "{error}");
            })*
        }
    };
}

mod captures;
mod coercions;
mod crates;
mod impls;
mod names;
mod order;
mod patterns;
mod primitives;
mod unmarked;
