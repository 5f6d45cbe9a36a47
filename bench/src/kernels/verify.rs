//! Compares our output with the peer's.

use oxcl::{Buffer, DeviceType};

use super::Math;
use crate::bench::Result;

/// How many elements are compared at a time.
const CHUNK: usize = 1 << 22;

/// What a kernel writes.
pub trait Element: DeviceType + Copy + Default + PartialEq {
    /// The difference, relative to the size of `other` where that is above 1.
    fn distance(self, other: Self) -> f64;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Element for $number {
            fn distance(self, other: Self) -> f64 {
                (f64::from(self) - f64::from(other)).abs() / f64::from(other).abs().max(1.0)
            }
        }
    )*};
}
numbers!(u8, u32, f32);

impl<const N: usize> Element for [f32; N]
where
    Self: Default,
{
    fn distance(self, other: Self) -> f64 {
        self.into_iter().zip(other).map(|(ours, theirs)| ours.distance(theirs)).sum()
    }
}

/// Under exact rules every element must agree. With `fast_math` the two sides round differently, which moves a few
/// points across a boundary in Mandelbrot and k-means, so one element in a hundred may differ.
pub fn verify<T: Element>(found: &Buffer<T>, expected: &Buffer<T>, math: Math, tolerance: f64) -> Result<()> {
    let (tolerance, allowed) = if math == Math::Exact { (tolerance, 0) } else { (1e-3, found.len() / 100) };
    let (mut ours, mut theirs) = (vec![T::default(); CHUNK], vec![T::default(); CHUNK]);
    let (mut wrong, mut blank) = (0, true);
    for start in (0..found.len()).step_by(CHUNK) {
        let count = CHUNK.min(found.len() - start);
        let (ours, theirs) = (&mut ours[..count], &mut theirs[..count]);
        found.slice(start..start + count).read_into(ours)?;
        expected.slice(start..start + count).read_into(theirs)?;
        blank = blank && theirs.iter().all(|&element| element == T::default());
        if ours != theirs {
            wrong +=
                count - ours.iter().zip(&*theirs).filter(|(ours, theirs)| ours.distance(**theirs) <= tolerance).count();
        }
    }
    match (blank, wrong > allowed) {
        (true, _) => Err("the peer wrote nothing".into()),
        (_, true) => Err(format!("{wrong} of {} elements differ from the peer's", found.len()).into()),
        _ => Ok(()),
    }
}
