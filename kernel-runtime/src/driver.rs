//! Calls into the OpenCL library, and handles that release themselves.
//!
//! opencl3's own calls each make an event, and its handles panic when a release fails. So it only answers queries
//! here, and commands go through its table of functions.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, ClError,
    DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED,
};

use crate::{Error, Result};

/// Any OpenCL object.
pub(crate) type Raw = *mut c_void;

/// Calls a function that returns a status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::invoke(stringify!($function), |library, status| {
            library.$function($($argument),*).map(|code| *status = code)
        })
    };
}

/// Calls a function that returns a value, and whose last parameter, left out here, receives the status.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::invoke(stringify!($function), |library, status| library.$function($($argument),*, status))
    };
}

pub(crate) use {call, create};

/// Runs `function`, which gives `None` if the library lacks the call, and makes an error of its status.
///
/// # Safety
///
/// The table's functions are not marked unsafe, but they are: `function` must keep the specification's rules.
#[inline]
pub(crate) unsafe fn invoke<T>(
    call: &'static str,
    function: impl FnOnce(&cl3::OpenCl, &mut i32) -> Option<T>,
) -> Result<T> {
    let mut status = 0;
    let code = match cl3::load_library().as_ref().map(|library| function(library, &mut status)) {
        Ok(Some(value)) if status == 0 => return Ok(value),
        Ok(Some(_)) => status,
        Ok(None) => DLOPEN_FUNCTION_NOT_AVAILABLE,
        Err(_) => DLOPEN_RUNTIME_LOAD_FAILED,
    };
    Err(Error::Driver { call, code })
}

/// Names the C function behind one of opencl3's queries.
pub(crate) fn named<T>(call: &'static str, result: Result<T, impl Into<ClError>>) -> Result<T> {
    result.map_err(|error| Error::Driver { call, code: error.into().0 })
}

/// Whether freeing memory might cure an error.
pub(crate) fn is_out_of_memory(error: &Error) -> bool {
    matches!(
        error,
        Error::Driver { code: CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY, .. }
    )
}

/// Text from a driver, which may pad it with spaces and NULs.
pub(crate) fn tidy(text: &str) -> String {
    text.trim_matches(|c: char| c == '\0' || c.is_whitespace()).to_owned()
}

/// A kind of object with a reference count.
pub(crate) trait Kind {
    /// # Safety
    ///
    /// `raw` is a live object of this kind.
    unsafe fn retain(raw: Raw) -> Result<()>;

    /// # Safety
    ///
    /// The caller gives up a reference to `raw`, which is of this kind.
    unsafe fn release(raw: Raw) -> Result<()>;
}

/// One reference to a live object.
pub(crate) struct Handle<K: Kind>(Raw, PhantomData<K>);

// SAFETY: every OpenCL call is thread-safe except `clSetKernelArg`, which `DeviceKernel` makes under a lock.
unsafe impl<K: Kind> Send for Handle<K> {}
// SAFETY: as for `Send`.
unsafe impl<K: Kind> Sync for Handle<K> {}

impl<K: Kind> Handle<K> {
    /// # Safety
    ///
    /// `raw` is a live object of this kind, and the caller hands over a reference to it.
    pub unsafe fn own(raw: Raw) -> Self {
        Self(raw, PhantomData)
    }

    /// # Safety
    ///
    /// `raw` is a live object of this kind, or null, which is an error.
    pub unsafe fn retain(raw: Raw) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::invalid("OpenCL handle", "it is null"));
        }
        // SAFETY: it is live, and the new reference is ours.
        unsafe { K::retain(raw).map(|()| Self::own(raw)) }
    }

    pub fn raw(&self) -> Raw {
        self.0
    }
}

impl<K: Kind> Drop for Handle<K> {
    fn drop(&mut self) {
        // SAFETY: this is our reference. The driver keeps the object for the commands that still use it.
        if let Err(error) = unsafe { K::release(self.0) } {
            log::warn!("{error}");
        }
    }
}

macro_rules! handles {
    ($($alias:ident $kind:ident $retain:ident $release:ident;)*) => {$(
        pub(crate) enum $kind {}
        pub(crate) type $alias = Handle<$kind>;

        impl Kind for $kind {
            unsafe fn retain(raw: Raw) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { call!($retain(raw)) }
            }

            unsafe fn release(raw: Raw) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { call!($release(raw)) }
            }
        }
    )*};
}

handles! {
    ContextHandle ContextKind clRetainContext clReleaseContext;
    QueueHandle QueueKind clRetainCommandQueue clReleaseCommandQueue;
    MemoryHandle MemoryKind clRetainMemObject clReleaseMemObject;
    ProgramHandle ProgramKind clRetainProgram clReleaseProgram;
    KernelHandle KernelKind clRetainKernel clReleaseKernel;
    EventHandle EventKind clRetainEvent clReleaseEvent;
    SamplerHandle SamplerKind clRetainSampler clReleaseSampler;
}

impl ContextHandle {
    /// A buffer of `bytes`, which is not 0, that refers to no host memory of ours.
    pub fn new_buffer(&self, flags: u64, bytes: usize) -> Result<MemoryHandle> {
        // SAFETY: the context is live and there is no host pointer.
        unsafe { create!(clCreateBuffer(self.0, flags, bytes, ptr::null_mut())).map(|raw| Handle::own(raw)) }
    }
}

impl QueueHandle {
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.0)) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.0)) }
    }

    /// An event for everything that has been enqueued.
    pub fn marker(&self) -> Result<EventHandle> {
        // SAFETY: the queue is live, and the call gives an event.
        unsafe { EventHandle::of(|event| call!(clEnqueueMarkerWithWaitList(self.0, 0, ptr::null(), event))) }
    }

    /// Holds later commands back until `event`, whose own queue must have been flushed.
    pub fn wait_for(&self, event: &EventHandle) -> Result<()> {
        // SAFETY: both are live, and the list has one entry.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.0, 1, &event.0, ptr::null_mut())) }
    }

    /// Enqueues the zeroing of a range, which the driver checks against the buffer's size.
    pub fn zero(&self, memory: &MemoryHandle, offset: usize, bytes: usize) -> Result<()> {
        let (pattern, none) = (&0u8 as *const u8, ptr::null_mut());
        // SAFETY: both are live, and the pattern is copied before the call returns.
        unsafe { call!(clEnqueueFillBuffer(self.0, memory.0, pattern.cast(), 1, offset, bytes, 0, ptr::null(), none)) }
    }

    /// As [`zero`](Self::zero), but by a write, which it waits for. Oclgrind takes what a fill wrote as uninitialised.
    pub fn write_zeros(&self, memory: &MemoryHandle, offset: usize, bytes: usize) -> Result<()> {
        let zeros = vec![0u8; bytes];
        let (source, none) = (zeros.as_ptr().cast(), ptr::null_mut());
        // SAFETY: both are live, the call blocks, and `zeros` has this size.
        unsafe { call!(clEnqueueWriteBuffer(self.0, memory.0, 1, offset, bytes, source, 0, ptr::null(), none)) }
    }

    /// Reads `count` words, which is not 0, from word `at` on, once everything before has run.
    pub fn read_words(&self, memory: &MemoryHandle, at: usize, count: usize) -> Result<Vec<u64>> {
        let mut words = vec![0u64; count];
        let (target, none) = (words.as_mut_ptr().cast(), ptr::null_mut());
        // SAFETY: the call blocks, and `words` has room.
        unsafe { call!(clEnqueueReadBuffer(self.0, memory.0, 1, at * 8, count * 8, target, 0, ptr::null(), none))? };
        Ok(words)
    }
}

impl EventHandle {
    /// The event that `enqueue` stores.
    ///
    /// # Safety
    ///
    /// If it succeeds, `enqueue` has stored a new reference to an event.
    pub unsafe fn of(enqueue: impl FnOnce(*mut Raw) -> Result<()>) -> Result<Self> {
        let mut event = ptr::null_mut();
        enqueue(&raw mut event)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::own(event) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live, and the list has one entry.
        unsafe { call!(clWaitForEvents(1, &self.0)) }
    }

    /// Whether the command has ended. It is an error if the driver gave it up.
    pub fn is_complete(&self) -> Result<bool> {
        let status = cl3::event::get_event_info(self.0, cl3::event::CL_EVENT_COMMAND_EXECUTION_STATUS);
        match named("clGetEventInfo", status)?.to_int() {
            code if code < 0 => Err(Error::Driver { call: "an enqueued command", code }),
            status => Ok(status == cl3::event::CL_COMPLETE),
        }
    }

    /// A time in nanoseconds, of a complete command on a queue that profiles.
    pub fn time(&self, which: u32) -> Result<u64> {
        Ok(named("clGetEventProfilingInfo", cl3::event::get_event_profiling_info(self.0, which))?.to_ulong())
    }
}
