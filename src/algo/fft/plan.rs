//! How one axis is transformed. That depends on its length alone, so every device gives the same bits.

use std::sync::Arc;

use oxcl_types::complex::Complex;

use super::bluestein::Bluestein;
use super::cache::{self, Tables};
use super::complex::Inversion;
use super::pass::{Pass, TILE_PRIMES};
use super::tile::TILE_BYTES;
use crate::algo::number::Float;
use crate::{BufferSliceMut, Device, Result};

/// Up to this prime, summing directly is about as fast as Bluestein's convolution, and more accurate.
const LARGEST_DIRECT_PRIME: usize = 127;
/// A tile of longer strided lines would have too few to fill the 32 bytes that a GPU reads at once.
const LONGEST_STRIDED_LINE: usize = TILE_BYTES / 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Inverse,
}

pub enum Plan<T> {
    Passes(Vec<Pass<T>>),
    Bluestein(Box<Bluestein<T>>),
}

impl<T: Float> Plan<T> {
    /// `contiguous` says that the points of a transform are adjacent.
    pub fn cached(device: &Device, len: usize, contiguous: bool) -> Result<Arc<Self>> {
        cache::get_or_make(device, (len, contiguous), || Self::new(device, len, contiguous))
    }

    pub fn new(device: &Device, len: usize, contiguous: bool) -> Result<Self> {
        let Some(primes) = small_prime_factors(len) else {
            return Ok(Self::Bluestein(Box::new(Bluestein::new(device, len, contiguous)?)));
        };
        let (smooth, others): (Vec<_>, Vec<_>) = primes.into_iter().partition(|prime| TILE_PRIMES.contains(prime));
        let is_one_tile = contiguous && others.is_empty() && len <= Pass::<T>::TILE_POINTS;
        let lines = deal(&smooth, if is_one_tile { len } else { LONGEST_STRIDED_LINE });
        let mut rows = len;
        let passes = others.chunks(1).chain(lines.iter().map(Vec::as_slice)).map(|primes| {
            rows /= primes.iter().product::<usize>();
            Pass::new(device, primes, rows)
        });
        passes.collect::<Result<_>>().map(Self::Passes)
    }

    /// How many elements of scratch memory a buffer of `len` elements needs.
    pub fn scratch_len(&self, len: usize) -> usize {
        match self {
            Self::Passes(passes) if passes.iter().all(Pass::can_run_in_place) => 0,
            Self::Passes(_) => len,
            Self::Bluestein(bluestein) => bluestein.scratch_len(len),
        }
    }

    /// Transforms every line of `data`, whose points are `stride` elements apart.
    pub fn run(
        &self,
        mut data: BufferSliceMut<'_, Complex<T>>,
        mut scratch: BufferSliceMut<'_, Complex<T>>,
        mut stride: usize,
        direction: Direction,
    ) -> Result<()> {
        let passes = match self {
            Self::Passes(passes) => passes,
            Self::Bluestein(bluestein) => return bluestein.run(data, scratch, stride, direction),
        };
        let mut scratch = scratch.slice_mut(..self.scratch_len(data.len()));
        let (len, inverts) = (passes.iter().map(|pass| pass.len).product(), direction == Direction::Inverse);
        let mut is_in_scratch = false;
        for (number, pass) in passes.iter().enumerate() {
            let inversion = Inversion::new(len, inverts && number == 0, inverts && number + 1 == passes.len());
            let (source, target) = match is_in_scratch {
                true => (Some(scratch.as_slice()), data.as_slice_mut()),
                false if pass.can_run_in_place() => (None, data.as_slice_mut()),
                false => (Some(data.as_slice()), scratch.as_slice_mut()),
            };
            is_in_scratch ^= source.is_some();
            pass.run(source, target, stride, inversion)?;
            stride *= pass.len;
        }
        if is_in_scratch { data.copy_from(&scratch) } else { Ok(()) }
    }
}

impl<T: Float> Tables for Plan<T> {
    fn table_bytes(&self) -> usize {
        match self {
            Self::Passes(passes) => passes.iter().map(Pass::table_bytes).sum(),
            Self::Bluestein(bluestein) => bluestein.table_bytes(),
        }
    }
}

/// In ascending order, unless one is too large for a pass.
fn small_prime_factors(mut number: usize) -> Option<Vec<usize>> {
    let mut primes = Vec::new();
    for prime in 2..=LARGEST_DIRECT_PRIME {
        while number.is_multiple_of(prime) {
            primes.push(prime);
            number /= prime;
        }
    }
    (number == 1).then_some(primes)
}

/// Deals ascending primes into the fewest groups whose products are about equal, and none above `most`.
fn deal(primes: &[usize], most: usize) -> Vec<Vec<usize>> {
    let product = |group: &Vec<usize>| group.iter().product::<usize>();
    let into = |count: usize| {
        let mut groups = vec![Vec::new(); count];
        for &prime in primes.iter().rev() {
            groups.iter_mut().min_by_key(|group| product(group))?.push(prime);
        }
        groups.iter().all(|group| product(group) <= most).then_some(groups)
    };
    (0..).find_map(into).expect("one prime in each group is few enough")
}
