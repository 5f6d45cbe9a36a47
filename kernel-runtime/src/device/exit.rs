//! What happens when the process ends.
//!
//! PoCL and llvmpipe compile a kernel at its first launch, on a thread of their own, which crashes if the process destroys LLVM's
//! globals meanwhile. So a process that ends with launches in flight there gives them a moment to finish.

use std::ffi::c_int;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::{Session, Shared};
use crate::{Device, Result, lock};

/// Enough to compile a kernel. One that never ends must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(5);

static DEVICES: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

unsafe extern "C" {
    pub(crate) safe fn atexit(function: extern "C" fn()) -> c_int;
}

/// A thread-local of the main thread is dropped before any exit handler runs, even one that the compiler has just added.
struct DrainsWhenDropped;

impl Drop for DrainsWhenDropped {
    fn drop(&mut self) {
        drain_all();
    }
}

thread_local!(static FIRST_AT_EXIT: DrainsWhenDropped = const { DrainsWhenDropped });

impl Device {
    /// Call it after each build: exit handlers run newest first, and a build can add globals.
    pub(crate) fn drain_at_exit(&self) {
        if self.info().pocl_version().is_some() || self.info().name.starts_with("llvmpipe") {
            let mut devices = lock(&DEVICES);
            devices.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(&self.0));
            devices.push(Arc::downgrade(&self.0));
            atexit(drain_all);
            if std::thread::current().name() == Some("main") {
                _ = FIRST_AT_EXIT.try_with(|_| ());
            }
        }
    }
}

extern "C" fn drain_all() {
    let (devices, deadline) = (std::mem::take(&mut *lock(&DEVICES)), Instant::now() + PATIENCE);
    for device in devices.iter().filter_map(Weak::upgrade) {
        // Nobody is left to tell of an error.
        _ = device.session.get().map(|session| drain(session, deadline));
    }
}

fn drain(session: &Session, deadline: Instant) -> Result<()> {
    let lanes = lock(&session.timeline).lanes();
    for lane in lanes {
        let end = lane.queue.marker()?;
        lane.queue.flush()?;
        while !end.is_complete()? && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
    Ok(())
}
