use std::ops::RangeFull;

/// How many work-items run: a `usize`, `[width, height]`, `[width, height, depth]`, or `..`.
///
/// `..` means one work-item for each element of the first `&mut` argument, or for each pixel if that is an image.
/// A grid may be empty, and may have up to 2<sup>40</sup> work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(pub(crate) Option<Extent>);

/// A size with one, two or three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub rank: u8,
    /// 1 along the axes that it lacks.
    pub size: [usize; 3],
}

impl Extent {
    pub fn new<const RANK: usize>(axes: [usize; RANK]) -> Self {
        Self { rank: RANK as u8, size: std::array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1)) }
    }

    /// The sizes along the axes that it has.
    pub fn axes(&self) -> &[usize] {
        &self.size[..self.rank.into()]
    }

    /// The product of the sizes, which stops at `usize::MAX`.
    pub fn count(&self) -> usize {
        self.size.into_iter().fold(1, usize::saturating_mul)
    }
}

impl std::fmt::Display for Extent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.axes() {
            [len] => write!(f, "{len}"),
            axes => write!(f, "{axes:?}"),
        }
    }
}

impl From<usize> for Grid {
    #[inline]
    fn from(len: usize) -> Self {
        Self(Some(Extent::new([len])))
    }
}

macro_rules! from_arrays {
    ($($rank:literal)*) => {$(
        impl From<[usize; $rank]> for Grid {
            #[inline]
            fn from(axes: [usize; $rank]) -> Self {
                Self(Some(Extent::new(axes)))
            }
        }
    )*};
}

from_arrays!(1 2 3);

impl From<RangeFull> for Grid {
    #[inline]
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}
