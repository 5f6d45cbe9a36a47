//! The cost model.

mod profile;

pub use profile::Profile;
