//! Devices: what they are, which to take, and the driver state of one that is in use.

mod exit;
mod info;
mod reclaim;
mod select;
mod session;
mod stack;
mod unusable;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

pub(crate) use exit::atexit;
pub use info::{DeviceInfo, DeviceKind, Platform};
pub(crate) use reclaim::reclaim_host_memory;
pub use reclaim::with_host_memory;
pub(crate) use session::{Ids, Session};
pub use unusable::Unusable;

use crate::driver::is_out_of_memory;
use crate::order::Timeline;
use crate::profile::Profile;
use crate::{Error, Result, lock};

/// Something that runs kernels and holds buffers: an OpenCL device, or the host.
///
/// Handles to one device are equal, and share its buffers and compiled kernels. Any thread may use one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    id: usize,
    info: DeviceInfo,
    /// `None` for the host.
    ids: Option<Ids>,
    /// Opened on first use, since a context can take a fifth of a second and hundreds of megabytes.
    session: OnceLock<Session>,
    opening: Mutex<()>,
    profile: Profile,
}

impl Device {
    /// The built-in device, which runs a kernel's Rust function itself and needs no driver.
    pub fn host() -> Self {
        static HOST: LazyLock<Device> = LazyLock::new(|| Device::new(DeviceInfo::host(), None));
        HOST.clone()
    }

    fn new(info: DeviceInfo, ids: Option<Ids>) -> Self {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        let id = ids.map_or(0, |_| NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let profile = Profile::new(&info.name);
        Self(Arc::new(Shared { id, info, ids, session: OnceLock::new(), opening: Mutex::new(()), profile }))
    }

    /// A device with a session that has been opened already.
    pub(crate) fn with_session(info: DeviceInfo, session: Session) -> Self {
        let device = Self::new(info, Some(session.ids));
        device.0.session.get_or_init(|| session);
        reclaim::note_open(&device);
        device
    }

    /// The name that the driver gives it, or `host`.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// What kind of device it is.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// Its driver, sizes and features.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits for everything that has been enqueued, on every queue.
    ///
    /// A panic in one of those launches is not returned here, since it may be another thread's: it waits for whoever
    /// depends on the launch.
    pub fn finish(&self) -> Result<()> {
        let Some(session) = self.0.session.get() else { return Ok(()) };
        let finished = session.finish();
        Timeline::print_all(&session.timeline);
        finished
    }

    /// Gives back to the driver the memory that is kept for later buffers and transfers.
    ///
    /// This happens by itself when one of oxcl's allocations needs the room. Call it for another library's sake.
    pub fn release_cached_memory(&self) {
        if let Some(session) = self.0.session.get() {
            session.release_cached_memory();
        }
    }

    /// A small number that no other device has. The host's is 0.
    #[doc(hidden)]
    pub fn id(&self) -> usize {
        self.0.id
    }

    /// `None` for the host. This opens nothing.
    #[cfg(feature = "graphics")]
    pub(crate) fn ids(&self) -> Option<Ids> {
        self.0.ids
    }

    pub(crate) fn is_host(&self) -> bool {
        self.0.ids.is_none()
    }

    /// The driver state, which is opened now if need be. `None` for the host.
    #[inline]
    pub(crate) fn session(&self) -> Result<Option<&Session>> {
        let Some(ids) = self.0.ids else { return Ok(None) };
        if self.0.session.get().is_none() {
            let _opening = lock(&self.0.opening);
            if self.0.session.get().is_none() {
                let session = Session::open(ids, self.info())?;
                log::info!("opened {self}");
                self.0.session.get_or_init(|| session);
                reclaim::note_open(self);
            }
        }
        Ok(self.0.session.get())
    }

    /// The driver state, which `what` cannot do without.
    #[inline]
    pub(crate) fn driver(&self, what: &'static str) -> Result<&Session> {
        self.session()?.ok_or(Error::NeedsDriver { what })
    }

    pub(crate) fn recorded_profile(&self) -> &Profile {
        &self.0.profile
    }

    pub(crate) fn unsupported(&self, feature: impl Into<String>) -> Error {
        Error::Unsupported { device: self.name().to_owned(), feature: feature.into() }
    }

    /// Makes [`Error::OutOfMemory`] of a driver's error that means as much.
    pub(crate) fn failed_allocation(&self, bytes: usize, error: Error) -> Error {
        if is_out_of_memory(&error) { self.out_of_memory(bytes as u128, error) } else { error }
    }

    pub(crate) fn out_of_memory(&self, bytes: u128, reason: impl ToString) -> Error {
        Error::OutOfMemory { device: self.name().to_owned(), bytes, reason: reason.to_string() }
    }

    /// Checks that memory of `owner` may be used here.
    #[inline]
    pub(crate) fn check_owns(&self, owner: &Self) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        Err(Error::ForeignBuffer { owner: owner.name().to_owned(), user: self.name().to_owned() })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("name", &self.name()).field("kind", &self.kind()).finish()
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_host() { f.write_str(self.name()) } else { write!(f, "{} ({})", self.name(), self.kind()) }
    }
}
