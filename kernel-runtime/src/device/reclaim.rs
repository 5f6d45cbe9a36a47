//! Host memory that runs short while devices keep some of it for later.

use std::sync::{Arc, Mutex, Weak};

use super::Shared;
use crate::{Device, Result, lock};

/// The devices that have a session.
static OPEN: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

pub(super) fn note_open(device: &Device) {
    let mut open = lock(&OPEN);
    open.retain(|known| known.strong_count() > 0);
    open.push(Arc::downgrade(&device.0));
}

/// Frees the host memory that any device has cached. The caller may hold a timeline's lock, which this does not take.
pub(crate) fn reclaim_host_memory() {
    let open = lock(&OPEN).clone();
    for device in open.iter().filter_map(Weak::upgrade) {
        let Some(session) = device.session.get() else { continue };
        session.staging.clear();
        if device.info.unified_memory {
            session.pool.clear_and_wait();
        }
    }
}

/// Asks the system for `bytes` with `allocate`, and if it refuses, again once the caches have been emptied.
pub fn with_host_memory<T, E: ToString>(bytes: u128, mut allocate: impl FnMut() -> Result<T, E>) -> Result<T> {
    allocate().or_else(|_| {
        reclaim_host_memory();
        allocate().map_err(|error| Device::host().out_of_memory(bytes, error))
    })
}
