//! OpenCL's samplers. Users describe one with `oxcl::Sampler`, which Rust kernels can use too.

use std::collections::hash_map::Entry;

use opencl3::memory::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR,
    CL_FILTER_NEAREST,
};

use crate::driver::{Handle, Raw, create};
use crate::{Device, Error, Result, lock};

/// What is read beyond an image's edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// `CL_ADDRESS_CLAMP_TO_EDGE`
    ClampToEdge,
    /// `CL_ADDRESS_CLAMP`
    Clamp,
    /// `CL_ADDRESS_REPEAT`
    Repeat,
    /// `CL_ADDRESS_MIRRORED_REPEAT`
    MirroredRepeat,
}

/// The settings of a `cl_sampler`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Whether it mixes the four nearest pixels.
    pub linear: bool,
    /// What it reads beyond the edges.
    pub addressing: Addressing,
    /// Whether positions run from 0 to 1 across the image.
    pub normalized: bool,
}

impl Sampler {
    /// The device's `cl_sampler`, which lives as long as the device.
    pub(crate) fn raw(self, device: &Device) -> Result<Raw> {
        if !self.normalized && matches!(self.addressing, Addressing::Repeat | Addressing::MirroredRepeat) {
            return Err(Error::invalid("sampler", "in OpenCL C, edges that repeat need `normalized()` positions"));
        }
        let session = device.driver("a sampler")?;
        let edge = match self.addressing {
            Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::Clamp => CL_ADDRESS_CLAMP,
            Addressing::Repeat => CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = if self.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        match lock(&session.samplers).entry(self) {
            Entry::Occupied(known) => Ok(known.get().raw()),
            // SAFETY: the context is live, and the new reference is ours.
            Entry::Vacant(new) => unsafe {
                let raw = create!(clCreateSampler(session.context.raw(), self.normalized.into(), edge, filter))?;
                Ok(new.insert(Handle::own(raw)).raw())
            },
        }
    }
}
