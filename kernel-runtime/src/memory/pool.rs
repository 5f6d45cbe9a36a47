//! Device memory that is kept for later buffers, since a driver takes milliseconds to allocate and free it.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::device::{Session, reclaim_host_memory};
use crate::driver::{MemoryHandle, is_out_of_memory};
use crate::order::History;
use crate::{Device, DeviceInfo, Result, lock};

/// The most allocations that are kept.
const MOST_KEPT: usize = 64;
/// Drivers refuse empty buffers.
const SMALLEST: usize = 4;

/// A memory object.
pub(crate) struct Allocation {
    pub handle: MemoryHandle,
    /// Never used again, unlike the handle's address. So a kernel can tell that an argument has not changed.
    pub id: u64,
    /// What it counts for in the pool's accounts.
    bytes: usize,
}

impl Allocation {
    pub fn unpooled(handle: MemoryHandle) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { handle, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), bytes: 0 }
    }
}

pub(crate) struct Pool {
    /// The most bytes that are kept.
    limit: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The oldest comes first. Commands may still be using them, which their histories tell.
    kept: VecDeque<(Allocation, History)>,
    kept_bytes: u64,
    lent_bytes: u64,
}

impl State {
    fn shrink_to(&mut self, bytes: u64) {
        while self.kept_bytes > bytes || self.kept.len() > MOST_KEPT {
            let Some((allocation, _)) = self.kept.pop_front() else { break };
            self.kept_bytes -= allocation.bytes as u64;
        }
    }
}

impl Pool {
    pub fn new(info: &DeviceInfo) -> Self {
        // Memory that the host shares is missed sooner, and is cheaper to get again.
        let limit = info.global_memory / if info.unified_memory { 32 } else { 8 };
        // Memory that is used again would count as initialised.
        Self { limit: if info.tracks_initialisation() { 0 } else { limit }, state: Mutex::default() }
    }

    pub fn take(&self, device: &Device, session: &Session, bytes: usize) -> Result<(Allocation, History)> {
        let size = bytes.max(SMALLEST);
        if let Some(found) = self.reuse(size) {
            return Ok(found);
        }
        self.reserve(device.info(), size as u64).map_err(|reason| device.out_of_memory(bytes as u128, reason))?;
        let mut created = create(device, session, size);
        if created.as_ref().is_err_and(is_out_of_memory) {
            log::debug!("giving cached memory back to make room for {bytes} bytes on {device}");
            session.release_cached_memory();
            if device.info().unified_memory {
                reclaim_host_memory();
            }
            // Memory is only freed once the commands that use it have run.
            created = session.finish().and_then(|()| create(device, session, size));
        }
        match created {
            Ok(handle) => Ok((Allocation { bytes: size, ..Allocation::unpooled(handle) }, History::default())),
            Err(error) => {
                lock(&self.state).lent_bytes -= size as u64;
                Err(device.failed_allocation(bytes, error))
            }
        }
    }

    /// The newest allocation that is large enough and wastes at most an eighth.
    fn reuse(&self, bytes: usize) -> Option<(Allocation, History)> {
        let mut state = lock(&self.state);
        let fits = bytes..=bytes.saturating_add(bytes / 8);
        let index = state.kept.iter().rposition(|(allocation, _)| fits.contains(&allocation.bytes))?;
        let found = state.kept.remove(index)?;
        state.kept_bytes -= found.0.bytes as u64;
        state.lent_bytes += found.0.bytes as u64;
        Some(found)
    }

    /// Counts `bytes` as lent. A CPU driver promises more memory than there is, so the limit is kept here.
    fn reserve(&self, info: &DeviceInfo, bytes: u64) -> Result<(), String> {
        // NVIDIA states a quarter of the memory as its limit, and allocates all of it.
        if bytes > info.max_allocation && !info.is_nvidia() {
            return Err(format!("its largest buffer has {}", info.max_allocation));
        }
        let mut state = lock(&self.state);
        let free = info.global_memory.saturating_sub(state.lent_bytes);
        let rest = free.checked_sub(bytes).ok_or_else(|| format!("{free} of its {} are free", info.global_memory))?;
        state.shrink_to(rest);
        state.lent_bytes += bytes;
        Ok(())
    }

    /// Takes an allocation back, and keeps it if it comes with its history.
    pub fn give_back(&self, allocation: Allocation, history: Option<History>) {
        let bytes = allocation.bytes as u64;
        let mut state = lock(&self.state);
        state.lent_bytes -= bytes;
        if let Some(history) = history.filter(|_| bytes <= self.limit) {
            state.kept.push_back((allocation, history));
            state.kept_bytes += bytes;
            state.shrink_to(self.limit);
        }
    }

    pub fn clear(&self) {
        lock(&self.state).shrink_to(0);
    }

    /// As [`clear`](Self::clear), and waits for the commands that keep the driver from freeing that memory.
    pub fn clear_and_wait(&self) {
        let kept = {
            let mut state = lock(&self.state);
            state.kept_bytes = 0;
            std::mem::take(&mut state.kept)
        };
        // A driver's error is left for the next wait.
        kept.iter().for_each(|(_, history)| _ = history.wait());
    }
}

fn create(device: &Device, session: &Session, bytes: usize) -> Result<MemoryHandle> {
    let handle = session.new_buffer(bytes)?;
    if device.info().tracks_initialisation() {
        // It is never freed, or the next buffer would inherit its record of what was written.
        // SAFETY: the object is live.
        std::mem::forget(unsafe { MemoryHandle::retain(handle.raw()) }?);
    } else if !device.info().unified_memory {
        // A GPU's driver allocates on first use. Use it now, while a failure is still this buffer's and can be cured.
        session.service.zero(&handle, 0, SMALLEST)?;
        session.service.finish()?;
    }
    Ok(handle)
}
