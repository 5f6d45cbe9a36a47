//! The context, queues and caches of an OpenCL device that is in use.

use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use cl3::context::CL_CONTEXT_PLATFORM;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};

use super::Unusable;
use crate::driver::{ContextHandle, Handle, MemoryHandle, QueueHandle, Raw, SamplerHandle, create, invoke};
use crate::image::Sampler;
use crate::memory::{Pool, Staging};
use crate::order::{Alarms, Lane, Timeline};
use crate::settings::SETTINGS;
use crate::{DeviceInfo, Result, lock};

/// A `cl_platform_id` and a `cl_device_id`.
#[derive(Clone, Copy)]
pub(crate) struct Ids {
    pub platform: Raw,
    pub device: Raw,
}

// SAFETY: they only name objects, which any thread may use, and which live as long as the process or the context.
unsafe impl Send for Ids {}
// SAFETY: as for `Send`.
unsafe impl Sync for Ids {}

impl Ids {
    /// A function of one of the platform's extensions.
    ///
    /// # Safety
    ///
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(self, name: &'static CStr) -> Result<F> {
        const { assert!(size_of::<F>() == size_of::<Raw>()) };
        // SAFETY: the name is a C string, and the caller vouches for the type of what is not null.
        unsafe {
            invoke(name.to_str().unwrap_or_default(), |library, _| {
                let address = library.clGetExtensionFunctionAddressForPlatform(self.platform, name.as_ptr())?;
                (!address.is_null()).then(|| std::mem::transmute_copy(&address))
            })
        }
    }

    /// An in-order queue.
    pub fn new_queue(self, context: &ContextHandle, profiles: bool) -> Result<QueueHandle> {
        let properties = if profiles { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: both are live, and the new reference is ours.
        unsafe { create!(clCreateCommandQueue(context.raw(), self.device, properties)).map(|raw| Handle::own(raw)) }
    }
}

pub(crate) struct Session {
    /// Dropped first, since it waits for the commands that use the rest.
    pub timeline: Mutex<Timeline>,
    /// The default queue.
    pub main: Arc<Lane>,
    /// Where timed launches run if the default queue does not profile, which would slow every launch.
    timing: OnceLock<Arc<Lane>>,
    /// For mapping memory, which need not wait for the user's kernels.
    pub service: Arc<QueueHandle>,
    pub pool: Pool,
    pub staging: Staging,
    pub alarms: Alarms,
    pub samplers: Mutex<HashMap<Sampler, SamplerHandle>>,
    /// Whether the driver begins a command without being flushed.
    pub starts_unflushed: bool,
    /// What a buffer or image is created with.
    pub memory_flags: u64,
    pub ids: Ids,
    pub context: ContextHandle,
}

impl Session {
    pub fn open(ids: Ids, info: &DeviceInfo) -> Result<Self> {
        Self::open_with(ids, info, &[])
    }

    /// A session in a new context that also has these properties.
    pub fn open_with(ids: Ids, info: &DeviceInfo, properties: &[[isize; 2]]) -> Result<Self> {
        Unusable::check_can_open(info)?;
        let properties = [&[CL_CONTEXT_PLATFORM, ids.platform as isize], properties.as_flattened(), &[0]].concat();
        // SAFETY: the properties end in 0, the list has one device, and the new reference is ours.
        let context = unsafe {
            Handle::own(create!(clCreateContext(properties.as_ptr(), 1, &ids.device, None, ptr::null_mut()))?)
        };
        let queue = ids.new_queue(&context, SETTINGS.profile)?;
        Self::around(ids, info, context, Lane::new(queue, SETTINGS.profile))
    }

    /// A session in this context, with this default queue.
    pub fn around(ids: Ids, info: &DeviceInfo, context: ContextHandle, main: Arc<Lane>) -> Result<Self> {
        Unusable::check_can_open(info)?;
        // PoCL otherwise allocates at first use, and aborts if that fails.
        let at_once = info.pocl_version().is_some() && info.unified_memory;
        let mut session = Self {
            timeline: Mutex::new(Timeline::new(&main)),
            main,
            timing: OnceLock::new(),
            service: Arc::new(ids.new_queue(&context, false)?),
            pool: Pool::new(info),
            staging: Staging::new(info),
            alarms: Alarms::choose(ids, info),
            samplers: Mutex::default(),
            starts_unflushed: info.is_nvidia(),
            memory_flags: if at_once { CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR } else { CL_MEM_READ_WRITE },
            ids,
            context,
        };
        session.alarms = Alarms::confirm(&session);
        lock(&session.timeline).prepare(&session)?;
        Ok(session)
    }

    /// A buffer of `bytes`, which is not 0.
    pub fn new_buffer(&self, bytes: usize) -> Result<MemoryHandle> {
        self.context.new_buffer(self.memory_flags, bytes)
    }

    /// Another queue, which profiles.
    pub fn new_lane(&self) -> Result<Arc<Lane>> {
        let lane = Lane::new(self.ids.new_queue(&self.context, true)?, true);
        lock(&self.timeline).add(&lane);
        Ok(lane)
    }

    pub fn timing_lane(&self) -> Result<&Arc<Lane>> {
        if let Some(lane) = self.timing.get() {
            return Ok(lane);
        }
        let lane = self.new_lane()?;
        Ok(self.timing.get_or_init(|| lane))
    }

    pub fn flush(&self) -> Result<()> {
        let lanes = lock(&self.timeline).lanes();
        lanes.iter().try_for_each(|lane| lane.queue.flush())
    }

    pub fn finish(&self) -> Result<()> {
        let lanes = lock(&self.timeline).lanes();
        for lane in lanes {
            lane.finish()?;
            lock(&self.timeline).settle(&lane);
        }
        Ok(())
    }

    pub fn release_cached_memory(&self) {
        self.pool.clear();
        self.staging.clear();
    }
}
