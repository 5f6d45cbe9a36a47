//! One part's own copy of what it needs of a slice on the host.

use std::ops::Range;

use oxcl_runtime::api::{Device, DeviceKind, Result};
use oxcl_runtime::launch::room_for;

use super::group::Traffic;
use super::partition::Use;
use super::window::{AnyWindow, Byte, Window, length};
use crate::launch::argument::{Argument, Data};

/// What a part is given in place of an argument in the host's memory.
pub enum StandIn {
    /// The argument itself.
    Original,
    /// The elements that an OpenCL device touches.
    Window(Window<Byte>),
    /// The whole slice from `start` on, since the host device makes a `&mut [T]` of it while others write the original.
    Copy { bytes: Vec<Byte>, start: usize },
}

/// The bytes of some elements of an argument in the host's memory.
fn bytes(argument: &Argument<'_>, elements: &Range<u64>) -> *mut [Byte] {
    assert!(elements.end <= argument.len as u64, "a footprint lies inside its argument");
    let start = argument.host_pointer().expect("the argument is on the host");
    let start = start.wrapping_add(elements.start as usize * argument.element_bytes);
    std::ptr::slice_from_raw_parts_mut(start.cast(), length(elements) * argument.element_bytes)
}

impl StandIn {
    /// For a slice. No part may be running yet.
    pub fn new(device: &Device, argument: &Argument<'_>, used: &Use) -> Result<Self> {
        if device.kind() != DeviceKind::Host {
            // SAFETY: an element comes back only if it was uploaded, or is certain to be overwritten.
            return unsafe { Window::new(device, used.touched.hull(), argument.element_bytes) }.map(Self::Window);
        }
        if !argument.mutable {
            return Ok(Self::Original);
        }
        // A type's alignment divides both its size and the address of any slice of it.
        let source = bytes(argument, &(0..argument.len as u64));
        let alignment = 1 << (source.addr() | argument.element_bytes).trailing_zeros();
        let mut bytes = room_for::<Byte>(source.len() + alignment)?;
        let start = bytes.as_ptr().addr().next_multiple_of(alignment) - bytes.as_ptr().addr();
        bytes.resize(start, Byte::ZERO);
        // SAFETY: the job borrows the slice, and nothing writes it yet.
        bytes.extend_from_slice(unsafe { &*source });
        Ok(Self::Copy { bytes, start })
    }

    pub fn upload(&mut self, argument: &Argument<'_>, used: &Use, moved: &mut Traffic) -> Result<()> {
        let Self::Window(window) = self else { return Ok(()) };
        used.needed.ranges().try_for_each(|elements| {
            // SAFETY: the job borrows the slice, and no other part writes these elements.
            let source = unsafe { &*bytes(argument, &elements) };
            moved.uploaded += source.len() as u64;
            window.slice_mut(&elements).write(source)
        })
    }

    pub fn data<'a>(&'a mut self, argument: &'a Argument<'a>) -> Data<'a> {
        match self {
            Self::Window(window) => window.data(),
            Self::Copy { bytes, start } => Argument::slice_mut(&mut bytes[*start..]).data,
            // SAFETY: the job borrows or owns these bytes, and nothing writes an argument that is not mutable.
            Self::Original => Argument::slice(unsafe { &*bytes(argument, &(0..argument.len as u64)) }).data,
        }
    }

    pub fn download(&self, argument: &Argument<'_>, used: &Use, moved: &mut Traffic) -> Result<()> {
        for elements in used.written.ranges() {
            assert!(argument.mutable, "a kernel writes only what was lent mutably");
            // SAFETY: the job borrows the slice mutably, and no other part touches these elements.
            let target = unsafe { &mut *bytes(argument, &elements) };
            match self {
                Self::Window(window) => {
                    window.slice(&elements).read_into(target)?;
                    moved.downloaded += target.len() as u64;
                }
                Self::Copy { bytes, start } => {
                    let first = start + elements.start as usize * argument.element_bytes;
                    target.copy_from_slice(&bytes[first..][..target.len()]);
                }
                Self::Original => unreachable!("a mutable slice is copied"),
            }
        }
        Ok(())
    }
}
