//! The stacks of the threads on which a CPU's driver runs groups.

use crate::DeviceInfo;

/// What Rust gives a thread, and what drivers other than PoCL are taken to have room for.
const USUAL_BYTES: usize = 2 << 20;

/// How much of one a group's private data may take.
pub(super) fn room(info: &DeviceInfo) -> usize {
    // These devices of PoCL's run on whichever thread enqueues.
    let borrows_threads = info.name.starts_with("basic") || info.name.starts_with("cpu-minimal");
    match info.pocl_version() {
        // The rest is for the driver's own frames, and for what its compiler keeps beyond our estimate.
        Some(_) if borrows_threads => default_bytes().min(USUAL_BYTES) / 4 * 3,
        Some(_) => default_bytes() / 4 * 3,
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
