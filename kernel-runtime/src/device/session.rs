//! The context, queues and caches of an OpenCL device that is in use.

use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use cl3::context::CL_CONTEXT_PLATFORM;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;

use crate::driver::{ContextHandle, Handle, QueueHandle, Raw, SamplerHandle, create};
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
    pub ids: Ids,
    pub context: ContextHandle,
}

impl Session {
    pub fn open(ids: Ids, info: &DeviceInfo) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM, ids.platform as isize, 0];
        // SAFETY: the properties end in 0, the list has one device, and the new reference is ours.
        let context = unsafe {
            Handle::own(create!(clCreateContext(properties.as_ptr(), 1, &ids.device, None, ptr::null_mut()))?)
        };
        let queue = ids.new_queue(&context, SETTINGS.profile)?;
        Self::around(ids, info, context, Lane::new(queue, SETTINGS.profile))
    }

    /// A session in this context, with this default queue.
    pub fn around(ids: Ids, info: &DeviceInfo, context: ContextHandle, main: Arc<Lane>) -> Result<Self> {
        let session = Self {
            timeline: Mutex::new(Timeline::new(&main)),
            main,
            timing: OnceLock::new(),
            service: Arc::new(ids.new_queue(&context, false)?),
            pool: Pool::new(info),
            staging: Staging::new(info),
            alarms: Alarms::choose(ids, info),
            samplers: Mutex::default(),
            starts_unflushed: info.is_nvidia(),
            ids,
            context,
        };
        lock(&session.timeline).prepare(&session)?;
        Ok(session)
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
