//! The records in which kernels leave their panics.
//!
//! Each launch that can panic borrows a record in device memory, and an alarm that the host can see. Reading even four
//! bytes from a GPU takes half as long as a launch. So where it can, the kernel sets the alarm in host memory itself,
//! and a launch that did not panic costs no transfer.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl3::device::CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
use opencl3::memory::{CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_USE_HOST_PTR};

use crate::device::{Ids, Session};
use crate::driver::{ContextHandle, Handle, QueueHandle, Raw, call, create, invoke};
use crate::memory::{Allocation, HostMemory, Mapping};
use crate::{DeviceInfo, DeviceKind, Result};

/// The size of a page of records. A page has one 32-bit alarm for each word, of which each record uses its first.
const PAGE_WORDS: usize = 1 << 15;
/// The size of the usual record.
pub(super) const RECORD_WORDS: usize = 32;
/// `CL_MEM_LOCATION_HOST_NV`.
const LOCATION_HOST: u64 = 1;

/// `clCreateBufferNV`.
type CreateBufferNv = unsafe extern "system" fn(Raw, u64, u64, usize, *mut c_void, *mut i32) -> Raw;

/// How the host gets to see an alarm.
#[derive(Clone, Copy)]
pub(crate) enum Alarms {
    /// It is in host memory, which NVIDIA's `cl_nv_create_buffer` lets a kernel write.
    Located(CreateBufferNv),
    /// It is in fine-grained shared virtual memory.
    Shared,
    /// A read follows each launch.
    Copied,
}

impl Alarms {
    pub fn choose(ids: Ids, info: &DeviceInfo) -> Self {
        if info.has_extension("cl_nv_create_buffer") {
            // SAFETY: the extension gives the function this signature.
            return unsafe { ids.function(c"clCreateBufferNV") }.map_or(Self::Copied, Self::Located);
        }
        // Only where it has been tested: an alarm that never arrives would lose a panic.
        let shared = info.kind == DeviceKind::Cpu
            && opencl3::device::Device::new(ids.device).svm_mem_capability() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0;
        if shared { Self::Shared } else { Self::Copied }
    }

    /// The session's choice if it works, or else the way that the specification promises.
    ///
    /// A `Located` alarm is written while it is mapped, which OpenCL leaves undefined: a driver may map a copy. So the
    /// device writes one such alarm first, and the host must see that.
    pub fn confirm(session: &Session) -> Self {
        const WORD: u32 = 0x0A1A_53ED;
        let is_seen = || -> Result<bool> {
            let page = Page::new(session, RECORD_WORDS)?;
            let (queue, alarms, word) = (session.service.raw(), page.alarms.handle.raw(), ptr::from_ref(&WORD).cast());
            // SAFETY: the pattern is copied before the call returns, and the alarm is read once the fill has run.
            unsafe {
                call!(clEnqueueFillBuffer(queue, alarms, word, 4, 0, 4, 0, ptr::null(), ptr::null_mut()))?;
                session.service.finish().map(|()| page.alarm(0).read_volatile() == WORD)
            }
        };
        if matches!(session.alarms, Self::Located(_)) && !is_seen().unwrap_or(false) {
            log::info!("the driver maps a copy of host memory, so a read follows each launch that can panic");
            return Self::Copied;
        }
        session.alarms
    }
}

/// Fine-grained shared virtual memory.
struct SharedMemory(ContextHandle, *mut u8);

// SAFETY: it owns its bytes and never touches them.
unsafe impl Send for SharedMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for SharedMemory {}

impl SharedMemory {
    fn new(context: &ContextHandle, bytes: usize) -> Result<Self> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
        // SAFETY: the context is live.
        unsafe {
            let context = ContextHandle::retain(context.raw())?;
            let pointer = invoke("clSVMAlloc", |library, status| {
                let pointer = library.clSVMAlloc(context.raw(), flags, bytes, 0)?;
                *status = if pointer.is_null() { opencl3::error_codes::CL_OUT_OF_RESOURCES } else { 0 };
                Some(pointer)
            })?;
            Ok(Self(context, pointer.cast()))
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: it came from this context, and a page outlives the commands and the buffer that use it.
        let _ = unsafe { invoke("clSVMFree", |library, _| library.clSVMFree(self.0.raw(), self.1.cast())) };
    }
}

/// The host's side of a page's alarms.
enum View {
    Located(Mapping),
    Shared(SharedMemory),
    Copied(HostMemory),
}

struct Page {
    records: Allocation,
    alarms: Allocation,
    view: View,
}

impl Page {
    fn new(session: &Session, words: usize) -> Result<Self> {
        let (context, bytes) = (&session.context, words * 4);
        let records = session.new_buffer(words * 8)?;
        session.service.write_zeros(&records, 0, words * 8)?;
        let (alarms, view) = match session.alarms {
            // SAFETY: the context is live, there is no host pointer, and each handle has a reference of its own.
            Alarms::Located(create_buffer) => unsafe {
                let alarms = Handle::own(invoke("clCreateBufferNV", |_, status| {
                    Some(create_buffer(context.raw(), CL_MEM_READ_WRITE, LOCATION_HOST, bytes, ptr::null_mut(), status))
                })?);
                let mapping = Mapping::new(session, Handle::retain(alarms.raw())?, bytes)?;
                (alarms, View::Located(mapping))
            },
            Alarms::Shared => {
                let memory = SharedMemory::new(context, bytes)?;
                let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
                // SAFETY: the memory has this size and is dropped after the buffer, whose storage it is.
                let alarms =
                    unsafe { Handle::own(create!(clCreateBuffer(context.raw(), flags, bytes, memory.1.cast()))?) };
                (alarms, View::Shared(memory))
            }
            Alarms::Copied => {
                let alarms = session.new_buffer(bytes)?;
                session.service.zero(&alarms, 0, bytes)?;
                (alarms, View::Copied(HostMemory::zeroed(bytes, 4)?))
            }
        };
        session.service.finish()?;
        let page = Self { records: Allocation::unpooled(records), alarms: Allocation::unpooled(alarms), view };
        // SAFETY: the view has this size, and nothing uses it yet.
        unsafe { page.alarm(0).write_bytes(0, words) };
        Ok(page)
    }

    fn alarm(&self, at: usize) -> *mut u32 {
        let first = match &self.view {
            View::Located(mapping) => mapping.pointer(),
            View::Shared(memory) => memory.1,
            View::Copied(memory) => memory.pointer(),
        };
        first.cast::<u32>().wrapping_add(at)
    }
}

/// One record and its alarm. Both are clear whenever no launch has it.
pub(crate) struct FaultSlot {
    page: Arc<Page>,
    at: usize,
    words: usize,
}

impl FaultSlot {
    /// What a kernel is given: the records, the alarms, and this one's index in both.
    pub fn arguments(&self) -> (&Allocation, &Allocation, u32) {
        (&self.page.records, &self.page.alarms, self.at as u32)
    }

    pub(super) fn needs_copy(&self) -> bool {
        matches!(self.page.view, View::Copied(_))
    }

    /// Enqueues the read that shows the alarm to the host.
    ///
    /// # Safety
    ///
    /// `queue` is live, `event` is null or writable, and the slot is left alone until the command has run.
    pub(super) unsafe fn enqueue_copy(&self, queue: Raw, event: *mut Raw) -> Result<()> {
        let (memory, target) = (self.page.alarms.handle.raw(), self.page.alarm(self.at).cast());
        // SAFETY: the caller's promise; the alarm is this slot's.
        unsafe { call!(clEnqueueReadBuffer(queue, memory, 0, self.at * 4, 4, target, 0, ptr::null(), event)) }
    }

    /// The record, if the launch panicked. The launch has run, and the slot is clear for the next one on `queue`.
    pub(super) fn collect(&self, queue: &QueueHandle) -> Result<Option<Vec<u64>>> {
        let alarm = self.page.alarm(self.at);
        // SAFETY: the alarm is this slot's, and the only launch that could write it has ended.
        if unsafe { alarm.read_volatile() } == 0 {
            return Ok(None);
        }
        let record = queue.read_words(&self.page.records.handle, self.at, self.words)?;
        queue.write_zeros(&self.page.records.handle, self.at * 8, 8)?;
        if self.needs_copy() {
            queue.zero(&self.page.alarms.handle, self.at * 4, 4)?;
        }
        // SAFETY: as for the read.
        unsafe { alarm.write_volatile(0) };
        Ok(Some(record))
    }
}

/// The free slots of one lane. The last one back is the first out, so a kernel's arguments seldom change.
#[derive(Default)]
pub(super) struct FaultSlots(Vec<FaultSlot>);

impl FaultSlots {
    pub fn take(&mut self, session: &Session, words: usize) -> Result<FaultSlot> {
        if let Some(index) = self.0.iter().rposition(|slot| slot.words >= words) {
            return Ok(self.0.remove(index));
        }
        let words = words.next_multiple_of(RECORD_WORDS).max(RECORD_WORDS);
        let count = (PAGE_WORDS / words).max(1);
        let page = Arc::new(Page::new(session, count * words)?);
        self.0.extend((1..count).rev().map(|index| FaultSlot { page: page.clone(), at: index * words, words }));
        Ok(FaultSlot { page, at: 0, words })
    }

    pub fn give_back(&mut self, slot: FaultSlot) {
        self.0.push(slot);
    }
}
