//! Host memory that transfers pass through.
//!
//! A GPU reaches pinned memory several times faster than a `Vec`'s, but pinning costs more than a copy. So large
//! transfers go through a few pinned blocks: while some threads copy between the `Vec` and their blocks, the device
//! moves the others'.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::{ptr, thread};

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::HostMemory;
use crate::device::Session;
use crate::driver::{MemoryHandle, QueueHandle, call, create};
use crate::{DeviceInfo, Result, lock};

/// The size of a pinned block.
const BLOCK_BYTES: usize = 4 << 20;
/// The most pinned blocks that are kept.
const MOST_KEPT: usize = 64;
/// More threads than this copy no faster than the bus moves.
const MOST_THREADS: usize = 12;
/// Below this, a transfer costs little however it is done.
const SMALLEST_PINNED: usize = 64 << 10;

/// A memory object, mapped for as long as this lives.
pub(crate) struct Mapping {
    handle: MemoryHandle,
    pointer: *mut u8,
    queue: Arc<QueueHandle>,
}

// SAFETY: it owns the mapping and never touches its bytes. Whoever takes the pointer keeps their accesses apart.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(session: &Session, handle: MemoryHandle, bytes: usize) -> Result<Self> {
        let (queue, flags, none) = (session.service.clone(), CL_MAP_READ | CL_MAP_WRITE, ptr::null_mut());
        // SAFETY: both are live, and the driver checks the size.
        let pointer = unsafe {
            create!(clEnqueueMapBuffer(queue.raw(), handle.raw(), 1, flags, 0, bytes, 0, ptr::null(), none))?
        };
        Ok(Self { handle, pointer: pointer.cast(), queue })
    }

    pub fn pointer(&self) -> *mut u8 {
        self.pointer
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let (queue, memory, pointer) = (self.queue.raw(), self.handle.raw(), self.pointer.cast());
        // SAFETY: the pointer came from mapping this object, and nothing uses it any more.
        let unmapped =
            unsafe { call!(clEnqueueUnmapMemObject(queue, memory, pointer, 0, ptr::null(), ptr::null_mut())) };
        if let Err(error) = unmapped.and_then(|()| self.queue.flush()) {
            log::warn!("{error}");
        }
    }
}

type Shelf = Arc<Mutex<Vec<Mapping>>>;

/// Host memory for one piece of a transfer.
pub(crate) enum Block {
    Plain(HostMemory),
    /// Goes back on its shelf when it is dropped.
    Pinned(Option<Mapping>, Shelf),
}

impl Block {
    pub fn pointer(&self) -> *mut u8 {
        match self {
            Self::Plain(memory) => memory.pointer(),
            Self::Pinned(mapping, _) => mapping.as_ref().map_or(ptr::null_mut(), Mapping::pointer),
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Self::Pinned(mapping, shelf) = self {
            let mut shelf = lock(shelf);
            if shelf.len() < MOST_KEPT {
                shelf.extend(mapping.take());
            }
        }
    }
}

pub(crate) struct Staging {
    /// Whether the device has memory of its own, so that pinning helps.
    pins: bool,
    threads: usize,
    shelf: Shelf,
}

impl Staging {
    pub fn new(info: &DeviceInfo) -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_THREADS);
        Self { pins: !info.unified_memory, threads, shelf: Shelf::default() }
    }

    pub fn clear(&self) {
        lock(&self.shelf).clear();
    }

    /// Whether a transfer that the caller waits for is faster in [`pipeline`](Self::pipeline) than in one call.
    pub fn wants_pipeline(&self, bytes: usize) -> bool {
        self.pins && bytes >= 2 * BLOCK_BYTES
    }

    /// Blocks that hold `bytes` between them, each with its offset and size.
    pub fn blocks(&self, session: &Session, bytes: usize) -> Result<Vec<(Block, usize, usize)>> {
        if !self.pins || bytes < SMALLEST_PINNED {
            return Ok(vec![(Block::Plain(HostMemory::zeroed(bytes, 1)?), 0, bytes)]);
        }
        let block = |offset| Ok((self.pinned(session)?, offset, BLOCK_BYTES.min(bytes - offset)));
        (0..bytes).step_by(BLOCK_BYTES).map(block).collect()
    }

    fn pinned(&self, session: &Session) -> Result<Block> {
        let kept = lock(&self.shelf).pop();
        let mapping = match kept {
            Some(mapping) => mapping,
            None => {
                let handle = session.context.new_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, BLOCK_BYTES)?;
                Mapping::new(session, handle, BLOCK_BYTES)?
            }
        };
        Ok(Block::Pinned(Some(mapping), self.shelf.clone()))
    }

    /// Calls `piece(block, offset, size)` for each piece of `bytes`, on several threads that each have a pinned block.
    pub fn pipeline(
        &self,
        session: &Session,
        bytes: usize,
        piece: &(dyn Fn(*mut u8, usize, usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = || {
            let block = self.pinned(session)?;
            loop {
                let offset = next.fetch_add(BLOCK_BYTES, Ordering::Relaxed);
                if offset >= bytes {
                    return Ok(());
                }
                piece(block.pointer(), offset, BLOCK_BYTES.min(bytes - offset))?;
            }
        };
        thread::scope(|scope| {
            // A thread that cannot be started leaves its share to the others.
            let spawn = |_| thread::Builder::new().name("oxcl-staging".to_owned()).spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..self.threads.min(bytes / BLOCK_BYTES)).filter_map(spawn).collect();
            let join = |helper: thread::ScopedJoinHandle<'_, _>| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            helpers.into_iter().map(join).fold(work(), Result::and)
        })
    }
}
