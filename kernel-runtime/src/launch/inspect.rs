//! Looks at buffers and events without disturbing them: nothing here reports a panic, or waits without a limit unless
//! it says so.

use std::ops::Range;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use smallvec::SmallVec;

use super::host::accesses;
use super::{Argument, room_for};
use crate::driver::{EventHandle, call};
use crate::memory::Region;
use crate::order::{Access, Command};
use crate::{Device, Error, Event, Queue, Result};

/// An event for all that a launch with these arguments would wait for. Like the launch, this itself waits for the
/// events of other devices.
pub fn prerequisites(
    device: &Device,
    queue: Option<&Queue>,
    arguments: &[Argument<'_>],
    after: &[Event],
) -> Result<Event> {
    let reads: SmallVec<[_; 8]> =
        accesses(device, arguments)?.iter().map(|access| Access::read(access.region)).collect();
    let mut command = Command::new(device, queue.and_then(Queue::lane), &reads);
    command.after = after;
    command.await_foreign_events()?;
    command.done()
}

/// Whether an event completes within this time.
pub fn completes_within(event: &Event, patience: Duration) -> Result<bool> {
    poll(patience, || event.is_complete())
}

/// Waits for an event, and gives the panic that [`Event::wait`] is still going to return.
pub fn peek_panic(event: &Event) -> Result<Option<Error>> {
    event.complete()?;
    Ok(event.open_panic())
}

/// A copy of some bytes of a buffer or image on an OpenCL device, unless that takes longer than `patience`.
///
/// Nothing may be writing them. For an image, `row` has the size of a row in pixels and in bytes, and the bytes are
/// whole rows.
pub fn peek(
    region: Region<'_>,
    bytes: Range<usize>,
    row: Option<[usize; 2]>,
    patience: Duration,
) -> Result<Option<Vec<u8>>> {
    let (part, mut copy) = (region.part(bytes.start, bytes.len()), room_for(bytes.len())?);
    copy.resize(bytes.len(), 0u8);
    if bytes.is_empty() {
        return Ok(Some(copy));
    }
    let service = &region.device().driver("a transfer")?.service;
    let (queue, memory, target, none) = (service.raw(), region.raw(), copy.as_mut_ptr().cast(), ptr::null());
    // SAFETY: the copy has the size of what is read, and is leaked unless the read has ended. The driver checks the
    // range, and the call gives an event.
    let read = unsafe {
        EventHandle::of(|event| match row {
            None => call!(clEnqueueReadBuffer(queue, memory, 0, part.offset(), part.bytes(), target, 0, none, event)),
            Some([width, row_bytes]) => {
                let (origin, extent) = ([0, bytes.start / row_bytes, 0], [width, bytes.len() / row_bytes, 1]);
                call!(clEnqueueReadImage(
                    queue,
                    memory,
                    0,
                    origin.as_ptr(),
                    extent.as_ptr(),
                    0,
                    0,
                    target,
                    0,
                    none,
                    event
                ))
            }
        })?
    };
    let in_time = || if patience == Duration::MAX { Ok(true) } else { poll(patience, || read.is_complete()) };
    // A driver need not have delivered the bytes before someone has waited.
    let ended = service.flush().and_then(|()| in_time()?.then(|| read.wait()).transpose());
    if let Ok(Some(())) = ended {
        return Ok(Some(copy));
    }
    mem::forget(copy);
    ended.map(|_| None)
}

fn poll(patience: Duration, is_done: impl Fn() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    loop {
        let waited = start.elapsed();
        match is_done()? {
            false if waited < patience => {
                thread::sleep((waited / 4).min(Duration::from_millis(1)).max(Duration::from_micros(5)))
            }
            done => return Ok(done),
        }
    }
}
