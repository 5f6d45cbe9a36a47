//! Reading, writing, copying and filling regions, on any device.
//!
//! A `lane` of `None` is the default queue. Whoever passes a region as a target holds it exclusively.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::{ptr, slice};

use super::{Block, Region};
use crate::device::Session;
use crate::driver::{EventHandle, Raw, call};
use crate::order::{Access, Command, Lane};
use crate::{DeviceKind, Event, Result};

/// A write up to this size is copied and enqueued, so that it need not wait for the queue.
const LARGEST_DEFERRED_WRITE: usize = 256 << 10;
/// The longest pattern that `clEnqueueFillBuffer` takes.
const LONGEST_PATTERN: usize = 128;
/// How far into a buffer `clEnqueueFillBuffer` is trusted. NVIDIA's misses its target beyond 4 GiB, without an error.
const FILL_REACH: usize = 1 << 31;
/// The most that a CPU's driver fills at once. Intel's allocates as much again, and crashes if it cannot.
const LONGEST_CPU_FILL: usize = 4 << 20;

/// The caller's memory, of which each staging thread touches its own piece.
#[derive(Clone, Copy)]
struct Pieces(*mut u8);

// SAFETY: the pieces are disjoint, and the caller's borrow outlives the threads.
unsafe impl Sync for Pieces {}

impl Pieces {
    fn at(&self, offset: usize) -> *mut u8 {
        self.0.wrapping_add(offset)
    }
}

/// Which way bytes go.
#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

/// Enqueues one transfer.
///
/// # Safety
///
/// `host` is valid for the region's size, which is not 0, until the command has run.
unsafe fn enqueue(
    direction: Direction,
    queue: Raw,
    region: Region<'_>,
    host: *mut u8,
    blocking: bool,
    event: *mut Raw,
) -> Result<()> {
    let (memory, offset, bytes, blocking) = (region.raw(), region.offset(), region.bytes(), u32::from(blocking));
    // SAFETY: the caller's promise; the region lies in its memory object.
    unsafe {
        match direction {
            Direction::Up => {
                call!(clEnqueueWriteBuffer(queue, memory, blocking, offset, bytes, host.cast(), 0, ptr::null(), event))
            }
            Direction::Down => {
                call!(clEnqueueReadBuffer(queue, memory, blocking, offset, bytes, host.cast(), 0, ptr::null(), event))
            }
        }
    }
}

/// Moves a region's bytes and waits, once the lane has been ordered after what the region depends on.
///
/// # Safety
///
/// `host` is valid for the region's size, and nothing else uses it unless it is only read.
unsafe fn move_now(direction: Direction, lane: &Lane, region: Region<'_>, host: *mut u8) -> Result<()> {
    let session = region.device().driver("a transfer")?;
    if region.bytes() == 0 {
        return Ok(());
    }
    // SAFETY: the caller's promise, and both ways wait.
    unsafe {
        if session.staging.wants_pipeline(region.bytes()) {
            return move_staged(direction, session, lane, region, Pieces(host));
        }
        enqueue(direction, lane.queue.raw(), region, host, true, ptr::null_mut())
    }
}

/// # Safety
///
/// As for [`move_now`].
unsafe fn move_staged(
    direction: Direction,
    session: &Session,
    lane: &Lane,
    region: Region<'_>,
    host: Pieces,
) -> Result<()> {
    session.staging.pipeline(session, region.bytes(), &|block, offset, bytes| {
        // SAFETY: the block holds `bytes` and is this thread's, as is this piece of the caller's memory. The command
        // has ended before either is used again.
        unsafe {
            if let Direction::Up = direction {
                ptr::copy_nonoverlapping(host.at(offset), block, bytes);
            }
            let piece = region.part(offset, bytes);
            EventHandle::of(|event| enqueue(direction, lane.queue.raw(), piece, block, false, event))?.wait()?;
            if let Direction::Down = direction {
                ptr::copy_nonoverlapping(block, host.at(offset), bytes);
            }
        }
        Ok(())
    })
}

/// Copies from `source`, which may be reused as soon as this returns.
///
/// # Safety
///
/// `source` is readable for the target's size, and holds values of the target's type.
pub(crate) unsafe fn write(lane: Option<&Arc<Lane>>, target: Region<'_>, source: *const u8) -> Result<()> {
    // SAFETY: the caller's promise. An upload does not write through the pointer.
    unsafe {
        if target.bytes() <= LARGEST_DEFERRED_WRITE || target.device().is_host() {
            return write_later(lane, target, source).map(drop);
        }
        let accesses = [Access::write(target)];
        let command = Command::new(target.device(), lane, &accesses);
        command.block_on(|lane| move_now(Direction::Up, lane, target, source.cast_mut())).map(drop)
    }
}

/// As [`write`], but never waits for the queue: all the data is staged.
///
/// # Safety
///
/// As for [`write`].
pub(crate) unsafe fn write_later(lane: Option<&Arc<Lane>>, target: Region<'_>, source: *const u8) -> Result<Event> {
    let accesses = [Access::write(target)];
    let command = Command::new(target.device(), lane, &accesses);
    let Some(session) = target.device().session()?.filter(|_| target.bytes() > 0) else {
        // SAFETY: the caller's promise; the target is exclusive, so the two are apart.
        target.host_pointer().inspect(|&host| unsafe { ptr::copy_nonoverlapping(source, host, target.bytes()) });
        return command.done();
    };
    let blocks = session.staging.blocks(session, target.bytes())?;
    for (block, offset, bytes) in &blocks {
        // SAFETY: the block holds `bytes`, and the pieces lie in the source.
        unsafe { ptr::copy_nonoverlapping(source.add(*offset), block.pointer(), *bytes) };
    }
    stage(command, Direction::Up, target, Arc::new(blocks))
}

/// The blocks of a transfer, each with its offset and size.
pub(crate) type Staged = Arc<Vec<(Block, usize, usize)>>;

fn stage(command: Command<'_>, direction: Direction, region: Region<'_>, blocks: Staged) -> Result<Event> {
    command.submit(|submission| {
        submission.keep(blocks.clone());
        blocks.iter().try_for_each(|(block, offset, bytes)| {
            let piece = region.part(*offset, *bytes);
            // SAFETY: the submission keeps the block until the command has run.
            unsafe {
                submission.enqueue(|queue, event| enqueue(direction, queue, piece, block.pointer(), false, event))
            }
        })
    })
}

/// Copies to `target` and waits. Gives the panic of an earlier launch that the region depends on.
///
/// # Safety
///
/// `target` is writable for the source's size, and nothing else uses it.
pub(crate) unsafe fn read(lane: Option<&Arc<Lane>>, source: Region<'_>, target: *mut u8) -> Result<()> {
    let accesses = [Access::read(source)];
    let command = Command::new(source.device(), lane, &accesses);
    // SAFETY: the caller's promise; the source is borrowed, so nothing writes it.
    unsafe {
        match source.host_pointer() {
            Some(host) => {
                let ending = command.done()?.wait();
                ptr::copy_nonoverlapping(host, target, source.bytes());
                ending
            }
            None => command.block_on(|lane| move_now(Direction::Down, lane, source, target))?.wait(),
        }
    }
}

/// Starts to copy a region into blocks, which hold it once the event is complete.
pub(crate) fn read_later(lane: Option<&Arc<Lane>>, source: Region<'_>) -> Result<(Event, Staged)> {
    let accesses = [Access::read(source)];
    let command = Command::new(source.device(), lane, &accesses);
    if let Some(host) = source.host_pointer() {
        let block = Block::Plain(super::HostMemory::zeroed(source.bytes(), 1)?);
        // SAFETY: the block is new and large enough; the source is borrowed, so nothing writes it.
        unsafe { ptr::copy_nonoverlapping(host, block.pointer(), source.bytes()) };
        return Ok((command.done()?, Arc::new(vec![(block, 0, source.bytes())])));
    }
    let session = source.device().driver("a transfer")?;
    let blocks =
        Arc::new(if source.bytes() == 0 { Vec::new() } else { session.staging.blocks(session, source.bytes())? });
    Ok((stage(command, Direction::Down, source, blocks.clone())?, blocks))
}

/// Enqueues a copy between regions of one size, which do not overlap.
pub(crate) fn copy(lane: Option<&Arc<Lane>>, target: Region<'_>, source: Region<'_>) -> Result<Event> {
    assert_eq!(target.bytes(), source.bytes());
    target.device().check_owns(source.device())?;
    let accesses = [Access::read(source), Access::write(target)];
    let command = Command::new(target.device(), lane, &accesses);
    if let (Some(from), Some(to)) = (source.host_pointer(), target.host_pointer()) {
        // SAFETY: both have this size, and the target is exclusive.
        unsafe { ptr::copy_nonoverlapping(from, to, target.bytes()) };
    }
    if target.bytes() == 0 || target.device().is_host() {
        return command.done();
    }
    // SAFETY: the call gives an event where it is asked for one.
    command
        .submit(|submission| unsafe { submission.enqueue(|queue, event| enqueue_copy(queue, target, source, event)) })
}

/// # Safety
///
/// `queue` is live, and `event` is null or writable.
unsafe fn enqueue_copy(queue: Raw, target: Region<'_>, source: Region<'_>, event: *mut Raw) -> Result<()> {
    let (from, to, bytes) = (source.offset(), target.offset(), source.bytes());
    // SAFETY: the caller's promise; the driver checks the ranges.
    unsafe { call!(clEnqueueCopyBuffer(queue, source.raw(), target.raw(), from, to, bytes, 0, ptr::null(), event)) }
}

/// Enqueues the zeroing of a region.
pub(crate) fn zero(target: Region<'_>) -> Result<Event> {
    let size = 1 << (target.offset() | target.bytes() | 4).trailing_zeros();
    // SAFETY: the pattern has at least `size` bytes, and `size` divides the region.
    unsafe { fill(None, target, ptr::from_ref(&0u32).cast(), size) }
}

/// Enqueues the filling of a region with copies of `pattern`.
///
/// # Safety
///
/// `pattern` is readable for `size` bytes, which divides the target's size, and is a value of the target's type.
pub(crate) unsafe fn fill(
    lane: Option<&Arc<Lane>>,
    target: Region<'_>,
    pattern: *const u8,
    size: usize,
) -> Result<Event> {
    let accesses = [Access::write(target)];
    let command = Command::new(target.device(), lane, &accesses);
    let (offset, bytes) = (target.offset(), target.bytes());
    if bytes == 0 {
        return command.done();
    }
    if target.device().info().tracks_initialisation() {
        // What the driver's own fill wrote would count as uninitialised.
        // SAFETY: the caller's promise. `MaybeUninit` allows for padding, and the copies make up the target's size.
        return unsafe {
            let copies = slice::from_raw_parts(pattern.cast::<MaybeUninit<u8>>(), size).repeat(bytes / size);
            write_later(lane, target, copies.as_ptr().cast())
        };
    }
    let suits_driver = size.is_power_of_two() && size <= LONGEST_PATTERN && offset % size == 0;
    if !target.device().is_host() && suits_driver && offset + bytes <= FILL_REACH {
        let piece = if target.device().kind() == DeviceKind::Cpu { LONGEST_CPU_FILL } else { bytes };
        let (memory, end) = (target.raw(), offset + bytes);
        // SAFETY: the driver copies the pattern before the call returns.
        return command.submit(|submission| unsafe {
            (offset..end).step_by(piece).try_for_each(|start| {
                let bytes = piece.min(end - start);
                submission.enqueue(|queue, event| {
                    call!(clEnqueueFillBuffer(queue, memory, pattern.cast(), size, start, bytes, 0, ptr::null(), event))
                })
            })
        });
    }
    // Any other pattern is written once, and then what has been written is doubled.
    // SAFETY: the caller's promise.
    let mut event = unsafe { write_later(lane, target.part(0, size), pattern)? };
    let mut done = size;
    while done < bytes {
        let step = done.min(bytes - done);
        event = copy(lane, target.part(done, step), target.part(0, step))?;
        done += step;
    }
    Ok(event)
}
