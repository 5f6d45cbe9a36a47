//! Runs rustc's function on the copies.
//!
//! Nothing can interrupt it, and where it differs from the IR it may never end. So it has a thread of its own, which
//! keeps alive all that it can reach, and can be left behind. That also gives it a larger stack than the caller's.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use oxcl_runtime::api::Result;

use super::copies::{Copies, freeze};
use crate::launch::host::{Run, Unpacked};
use crate::launch::job::Job;

/// An unoptimised function copies its arrays at every move. Only the pages that it touches cost memory.
const THREAD_STACK_BYTES: usize = 256 << 20;
const MEMBER_STACK_BYTES: usize = 16 << 20;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How many times its limit a run may take by the clock, while it is blocked or the machine is busy.
const MOST_DELAY: u32 = 50;

pub(super) struct Native {
    requests: Sender<[Range<usize>; 3]>,
    replies: Receiver<Result<()>>,
    thread: JoinHandle<()>,
    /// How long the function has run for.
    pub spent: Duration,
}

impl Native {
    pub fn start(job: &Job<'_>, copies: &Copies) -> Option<Self> {
        let mappings: Vec<_> = copies.mirrors.iter().map(|mirror| Arc::clone(&mirror.native)).collect();
        let views: Vec<_> = (copies.mirrors.iter())
            .map(|mirror| {
                // SAFETY: the mapping has the image's size, any bytes are pixels, and it lives as long as the view.
                mirror.image.map(|(format, size)| unsafe { (format.view)(Some(mirror.native.as_mut_ptr()), size) })
            })
            .collect();
        let arguments = copies.mirrors.iter().zip(&views).map(|(mirror, view)| Unpacked {
            start: view.as_ref().map_or(mirror.native.as_mut_ptr(), |view| view.pointer()),
            len: mirror.len,
        });
        let mut run = Run::new(job, arguments.collect());
        run.stack_bytes = MEMBER_STACK_BYTES;
        run.thread_room_bytes = THREAD_STACK_BYTES / 2;
        let ((requests, requested), (reply, replies)) = (mpsc::channel(), mpsc::channel());
        let serve = move || {
            let _views = views;
            for ids in requested {
                run.ids = ids;
                // SAFETY: whoever asks has filled in these work-items' own elements, and the rest are valid from the
                // start. The mappings are alive, and left alone until the reply.
                let result = unsafe { run.on_threads(1) };
                mappings.iter().for_each(|mapping| freeze(mapping.as_mut_ptr()));
                _ = reply.send(result);
            }
        };
        let thread =
            thread::Builder::new().name("oxcl verifier".to_owned()).stack_size(THREAD_STACK_BYTES).spawn(serve).ok()?;
        Some(Self { requests, replies, thread, spent: Duration::ZERO })
    }

    /// How these work-items end, unless that takes the function past `limit`, over all its runs.
    ///
    /// # Safety
    ///
    /// Their own elements have been filled in. After `None`, neither this nor the copies are used again.
    pub unsafe fn run(&mut self, ids: &[Range<u64>; 3], limit: Duration) -> Option<Result<()>> {
        self.requests.send(ids.clone().map(|ids| ids.start as usize..ids.end as usize)).ok()?;
        let (start, earlier) = (Instant::now(), self.spent);
        loop {
            let reply = self.replies.recv_timeout(POLL_INTERVAL);
            self.spent = processor_time(&self.thread).unwrap_or(earlier + start.elapsed());
            let is_in_time = self.spent < limit && start.elapsed() < limit.saturating_mul(MOST_DELAY);
            if !(is_in_time && matches!(reply, Err(RecvTimeoutError::Timeout))) {
                return reply.ok();
            }
        }
    }
}

/// How long a thread has really run, which on a busy machine is far less than it has taken.
#[cfg(target_os = "linux")]
fn processor_time(thread: &JoinHandle<()>) -> Option<Duration> {
    use std::os::unix::thread::JoinHandleExt;
    // SAFETY: the handle keeps the thread's id valid, and each call gets room for its answer, which is plain numbers.
    unsafe {
        let (mut clock, mut time) = (0, std::mem::zeroed::<libc::timespec>());
        let known = libc::pthread_getcpuclockid(thread.as_pthread_t() as _, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        known.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

#[cfg(not(target_os = "linux"))]
fn processor_time(_: &JoinHandle<()>) -> Option<Duration> {
    None
}
