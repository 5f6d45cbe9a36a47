//! One launch on several devices, in this process or across the ranks of an MPI job.
//!
//! A group has *members*, of which a process holds all or, under MPI, one. `partition` cuts the grid by the members'
//! `shares` and asks the compiler what each part touches. `store` knows which member has the current value of which
//! elements of a sharded buffer, so a halo is simply what a part touches and its member lacks. `run` moves that, and
//! runs the parts. Every process works all this out for itself; only elements and outcomes cross the `link`.

mod group;
mod link;
#[cfg(feature = "mpi")]
mod mpi;
mod partition;
mod reduce;
mod run;
mod sharded;
mod shares;
mod slices;
mod store;
mod window;

pub(crate) mod api {
    /// The `mpi` crate, in the version that [`DeviceGroup::over_mpi`] takes.
    #[cfg(feature = "mpi")]
    pub use ::mpi;

    pub use super::group::{DeviceGroup, Traffic};
    pub use super::sharded::Sharded;
}

/// Locks a mutex even if a user's closure panicked under it: none is called while the data is half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
