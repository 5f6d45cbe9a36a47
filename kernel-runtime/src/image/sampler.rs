//! How an image is read between its pixels and beyond its edges.

use std::collections::hash_map::Entry;

use opencl3::memory::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR,
    CL_FILTER_NEAREST,
};

use super::Pixel;
use crate::driver::{Handle, Raw, create};
use crate::{Device, Error, Result, lock};

/// What is read between pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The pixel that holds the position.
    #[default]
    Nearest,
    /// The four nearest pixels, weighted by distance. A GPU's weights may have only 8 bits.
    Linear,
}

/// What is read beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Edge {
    /// The nearest pixel of the image.
    #[default]
    Clamp,
    /// A pixel whose stored channels are zero.
    Border,
    /// The image again, as tiles.
    Repeat,
    /// The image again, with every other tile flipped.
    Mirror,
}

/// How a kernel reads an [`Image`](crate::Image) at a position. The centre of pixel `[x, y]` is at `[x + 0.5, y + 0.5]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// What is read between pixels.
    pub filter: Filter,
    /// What is read beyond the edges.
    pub edge: Edge,
    /// Whether positions run from 0 to 1 across the image, rather than counting pixels.
    pub normalized: bool,
}

impl Sampler {
    /// Reads the nearest pixel, with clamped edges and positions in pixels.
    pub const fn nearest() -> Self {
        Self { filter: Filter::Nearest, edge: Edge::Clamp, normalized: false }
    }

    /// Interpolates linearly, with clamped edges and positions in pixels.
    pub const fn linear() -> Self {
        Self { filter: Filter::Linear, ..Self::nearest() }
    }

    /// The same with other edges. In OpenCL C, those that repeat need [`normalized`](Self::normalized) positions.
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// The same with positions from 0 to 1.
    #[must_use]
    pub const fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }

    /// What the specification has a device read from these pixels, of which there are `width * height`, not 0.
    pub fn sample<P: Pixel<Channel = f32>>(self, pixels: &[P], size: [usize; 2], position: [f32; 2]) -> [f32; 4] {
        let pixel = |x: i64, y: i64| match (self.wrap(x, size[0]), self.wrap(y, size[1])) {
            (Some(x), Some(y)) => pixels[y * size[0] + x].to_texel(),
            _ => P::from_texel([0.0; 4]).to_texel(),
        };
        let [u, v] = [0, 1].map(|axis| position[axis] * if self.normalized { size[axis] as f32 } else { 1.0 });
        if self.filter == Filter::Nearest {
            return pixel(u.floor() as i64, v.floor() as i64);
        }
        let [(x, a), (y, b)] = [u - 0.5, v - 0.5].map(|at| (at.floor() as i64, at - at.floor()));
        let (right, below) = (x.saturating_add(1), y.saturating_add(1));
        let corners = [pixel(x, y), pixel(right, y), pixel(x, below), pixel(right, below)];
        let weights = [(1.0 - a) * (1.0 - b), a * (1.0 - b), (1.0 - a) * b, a * b];
        std::array::from_fn(|channel| corners.iter().zip(weights).map(|(texel, weight)| texel[channel] * weight).sum())
    }

    /// The pixel that stands for `index` on an axis of `len`, or `None` for the border.
    fn wrap(self, index: i64, len: usize) -> Option<usize> {
        let len = len as i64;
        let inside = match self.edge {
            Edge::Clamp => index.clamp(0, len - 1),
            Edge::Border => Some(index).filter(|index| (0..len).contains(index))?,
            Edge::Repeat => index.rem_euclid(len),
            Edge::Mirror => index.rem_euclid(2 * len).min(2 * len - 1 - index.rem_euclid(2 * len)),
        };
        Some(inside as usize)
    }

    /// The device's `cl_sampler`, which lives as long as the device.
    pub(crate) fn raw(self, device: &Device) -> Result<Raw> {
        if !self.normalized && matches!(self.edge, Edge::Repeat | Edge::Mirror) {
            return Err(Error::invalid("sampler", "in OpenCL C, edges that repeat need `normalized()` positions"));
        }
        let session = device.driver("a sampler")?;
        let edge = match self.edge {
            Edge::Clamp => CL_ADDRESS_CLAMP_TO_EDGE,
            Edge::Border => CL_ADDRESS_CLAMP,
            Edge::Repeat => CL_ADDRESS_REPEAT,
            Edge::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = if self.filter == Filter::Linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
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
