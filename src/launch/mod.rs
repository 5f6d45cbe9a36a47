//! See `lib.rs`.

pub(crate) mod api {}

pub(crate) mod prelude {}

pub(crate) mod private {}
