//! How an image is read between its pixels and beyond its edges.

use oxcl_macro::device;
use oxcl_runtime::api::KernelArgument;
use oxcl_runtime::launch::{self, Addressing, Passed};

/// What is read beyond an image's edge.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest pixel of the image.
    #[default]
    Clamp,
    /// Zeros. In OpenCL C, alpha is 1 if the image does not store it.
    Border,
    /// The image again, as tiles.
    Repeat,
    /// The image again, with every other tile flipped.
    Mirror,
}

#[device]
impl Edge {
    /// The pixel that stands for `index` on an axis of `len` pixels. For the border it is any pixel.
    pub(super) fn inside(self, index: i32, len: i32) -> i32 {
        match self {
            Self::Clamp | Self::Border => index.max(0).min(len - 1),
            Self::Mirror if index.div_euclid(len) & 1 == 1 => len - 1 - index.rem_euclid(len),
            Self::Repeat | Self::Mirror => index.rem_euclid(len),
        }
    }
}

/// How a kernel reads an image at any position: by [`ImageView::sample`](crate::ImageView::sample) in Rust, and as a
/// `sampler_t` in OpenCL C.
///
/// The centre of pixel `[x, y]` is at `[x + 0.5, y + 0.5]`.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub(super) linear: bool,
    pub(super) edge: Edge,
    pub(super) normalized: bool,
}

#[device]
impl Sampler {
    /// Reads the pixel that holds the position, with clamped edges and positions in pixels. This is the default.
    pub const fn nearest() -> Self {
        Self { linear: false, edge: Edge::Clamp, normalized: false }
    }

    /// Mixes the four nearest pixels by distance, with clamped edges and positions in pixels.
    pub const fn linear() -> Self {
        Self { linear: true, ..Self::nearest() }
    }

    /// The same with other edges. In OpenCL C, those that repeat need [`normalized`](Self::normalized) positions.
    #[must_use]
    pub const fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    /// The same with positions that run from 0 to 1 across the image.
    #[must_use]
    pub const fn normalized(self) -> Self {
        Self { normalized: true, ..self }
    }
}

impl KernelArgument for Sampler {
    fn pass<'a>(self) -> Passed<'a> {
        let addressing = match self.edge {
            Edge::Clamp => Addressing::ClampToEdge,
            Edge::Border => Addressing::Clamp,
            Edge::Repeat => Addressing::Repeat,
            Edge::Mirror => Addressing::MirroredRepeat,
        };
        Passed::sampler(launch::Sampler { linear: self.linear, addressing, normalized: self.normalized })
    }
}
