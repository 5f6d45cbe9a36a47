//! Compares our output with the expected one.

use oxcl::{Buffer, DeviceType};

use crate::bench::Result;

/// How many elements are compared at a time.
const CHUNK: usize = 1 << 16;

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

impl<T: Element, const N: usize> Element for [T; N]
where
    Self: Default,
{
    fn distance(self, other: Self) -> f64 {
        self.into_iter().zip(other).map(|(ours, theirs)| ours.distance(theirs)).sum()
    }
}

/// How far two outputs may differ.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// The greatest [`Element::distance`].
    pub distance: f64,
    /// The share of elements that may be further apart.
    pub outliers: f64,
}

/// Compares at most `chunks` evenly spaced chunks, of which the first and last are at the ends.
pub fn verify<T: Element>(found: &Buffer<T>, expected: &Buffer<T>, tolerance: Tolerance, chunks: usize) -> Result<()> {
    let count = CHUNK.min(found.len());
    let chunks = chunks.min(found.len().div_ceil(CHUNK));
    let (mut ours, mut theirs) = (vec![T::default(); count], vec![T::default(); count]);
    let (mut wrong, mut blank) = (0, true);
    for chunk in 0..chunks {
        let start = (found.len() - count) * chunk / (chunks - 1).max(1);
        found.slice(start..start + count).read_into(&mut ours)?;
        expected.slice(start..start + count).read_into(&mut theirs)?;
        blank = blank && theirs.iter().all(|&element| element == T::default());
        if ours != theirs {
            let is_near = |(ours, theirs): &(&T, &T)| ours.distance(**theirs) <= tolerance.distance;
            wrong += count - ours.iter().zip(&theirs).filter(is_near).count();
        }
    }
    match (blank, wrong as f64 > tolerance.outliers * (chunks * count) as f64) {
        (true, _) => Err("the expected output is blank".into()),
        (_, true) => Err(format!("{wrong} of the {} elements compared are wrong", chunks * count).into()),
        _ => Ok(()),
    }
}
