//! The stacks of the threads on which a CPU's driver runs groups.

use crate::DeviceInfo;

/// What Rust gives a thread, and no more than Intel's runtime and Mesa give theirs.
const USUAL_BYTES: usize = 2 << 20;

pub(super) fn bytes(info: &DeviceInfo) -> usize {
    match info.pocl_version() {
        // These of its devices run on whichever thread enqueues.
        Some(_) if info.name.starts_with("basic") || info.name.starts_with("cpu-minimal") => {
            default_bytes().min(USUAL_BYTES)
        }
        Some(_) => default_bytes(),
        None => USUAL_BYTES,
    }
}

/// What a thread gets that asks for no size. With glibc that is `ulimit -s`, or 2 MiB where there is no limit.
#[cfg(unix)]
fn default_bytes() -> usize {
    let (mut attributes, mut bytes) = (std::mem::MaybeUninit::uninit(), USUAL_BYTES);
    // SAFETY: the attributes are only used once they have been initialised, and are destroyed once.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    bytes
}

/// What Windows' linkers reserve.
#[cfg(not(unix))]
fn default_bytes() -> usize {
    1 << 20
}
