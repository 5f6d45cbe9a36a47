//! Queues, and transfers that return at once.

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr, slice};

use oxcl_types::DeviceType;

use crate::buffer::room_for;
use crate::error::check_length;
use crate::memory::transfer::{self, Staged};
use crate::order::{Command, Lane};
use crate::{AsBufferSlice, AsBufferSliceMut, Device, Event, Result, lock};

/// A line of launches and transfers that run one after the other. Different queues can run at the same time.
///
/// Operations on one buffer happen in call order even across queues, so a transfer overlaps a kernel only where they
/// use different buffers. On the host device everything has run by the time that its call returns.
#[derive(Clone)]
pub struct Queue {
    device: Device,
    /// `None` for the default queue, and on the host.
    lane: Option<Arc<Lane>>,
}

impl Device {
    /// The default queue, on which everything runs that names no other.
    pub fn queue(&self) -> Queue {
        Queue { device: self.clone(), lane: None }
    }

    /// Another queue, whose events have [durations](Event::duration).
    pub fn new_queue(&self) -> Result<Queue> {
        let Some(session) = self.session()? else { return Ok(self.queue()) };
        lock(&session.timeline).precise = true;
        Ok(Queue { device: self.clone(), lane: Some(session.new_lane()?) })
    }
}

impl Queue {
    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn lane(&self) -> Option<&Arc<Lane>> {
        self.lane.as_ref()
    }

    /// Holds back what is enqueued from now on until `event` has run. For another device's event, the caller waits.
    pub fn after(&self, event: &Event) -> Result<&Self> {
        let mut command = Command::new(&self.device, self.lane(), &[]);
        command.after = slice::from_ref(event);
        command.await_foreign_events()?;
        command.done().map(|_| self)
    }

    /// Enqueues the upload of a slice of the target's length. The data is copied before this returns.
    pub fn write<T: DeviceType + Copy>(&self, target: &mut impl AsBufferSliceMut<T>, data: &[T]) -> Result<Event> {
        let mut target = target.as_slice_mut();
        self.device.check_owns(target.device())?;
        check_length("the data to write", data.len(), target.len())?;
        // SAFETY: the data has the region's size and type.
        unsafe { transfer::write_later(self.lane(), target.region(), data.as_ptr().cast()) }
    }

    /// Enqueues the download of what the source holds now.
    pub fn read<T: DeviceType + Copy>(&self, source: &impl AsBufferSlice<T>) -> Result<Download<T>> {
        let source = source.as_slice();
        self.device.check_owns(source.device())?;
        let (event, staged) = transfer::read_later(self.lane(), source.region())?;
        Ok(Download { staged, event, len: source.len(), element: PhantomData })
    }

    /// Enqueues a copy between buffers or ranges of one length.
    pub fn copy<T: DeviceType + Copy>(
        &self,
        target: &mut impl AsBufferSliceMut<T>,
        source: &impl AsBufferSlice<T>,
    ) -> Result<Event> {
        self.device.check_owns(target.as_slice().device())?;
        target.as_slice_mut().copy_on(self.lane(), source.as_slice())
    }

    /// Enqueues the setting of every element to `value`.
    pub fn fill<T: DeviceType + Copy>(&self, target: &mut impl AsBufferSliceMut<T>, value: T) -> Result<Event> {
        self.device.check_owns(target.as_slice().device())?;
        target.as_slice_mut().fill_on(self.lane(), value)
    }

    /// Waits for everything on this queue. As with [`Device::finish`], panics are left for whoever depends on them.
    pub fn finish(&self) -> Result<()> {
        Command::new(&self.device, self.lane(), &[]).done()?.complete()
    }
}

impl From<&Device> for Queue {
    /// The device's default queue.
    fn from(device: &Device) -> Self {
        device.queue()
    }
}

impl From<&Queue> for Queue {
    fn from(queue: &Queue) -> Self {
        queue.clone()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device.name()).field("default", &self.lane.is_none()).finish()
    }
}

/// Elements on their way from a device. It borrows nothing, and dropping it does not wait.
#[must_use = "the elements come from `wait`"]
pub struct Download<T> {
    staged: Staged,
    event: Event,
    len: usize,
    element: PhantomData<T>,
}

impl<T: DeviceType + Copy> Download<T> {
    /// The transfer's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits for the elements. Returns the panic of a launch that they depend on, as any read does.
    pub fn wait(self) -> Result<Vec<T>> {
        self.event.wait()?;
        let mut elements = room_for::<T>(self.len)?;
        // SAFETY: the transfer has ended, and the blocks hold `len` valid elements between them.
        unsafe {
            for (block, offset, bytes) in self.staged.iter() {
                ptr::copy_nonoverlapping(block.pointer(), elements.as_mut_ptr().cast::<u8>().add(*offset), *bytes);
            }
            elements.set_len(self.len);
        }
        Ok(elements)
    }
}

impl<T> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").field("len", &self.len).finish_non_exhaustive()
    }
}
