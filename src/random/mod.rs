//! Random numbers that are the same in kernels and on the host.
//!
//! Give each work-item a stream of its own:
//!
//! ```
//! use oxcl::prelude::*;
//! use oxcl::random::Philox;
//!
//! #[kernel]
//! fn throw_dice(seed: u64, total: &mut u32) {
//!     let mut generator = Philox::new(seed, global_id(0) as u64);
//!     *total = generator.range(1..7) + generator.range(1..7);
//! }
//!
//! let mut totals = [0; 100];
//! throw_dice(42, &mut totals).run(&Device::best()?, ..)?;
//!
//! let mut generator = Philox::new(42, 99);
//! assert_eq!(totals[99], generator.range(1..7) + generator.range(1..7));
//! # Ok::<(), oxcl::Error>(())
//! ```

mod fill;
mod sample;

use std::ops::Range;

pub use sample::{Normal, Uniform};

use crate::algo::Integer;
use crate::prelude::*;

const ROUNDS: usize = 10;
const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
/// What each round adds to the key.
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The counter-based generator Philox4x32-10. It is not for cryptography.
///
/// A stream is 2^64 blocks of four words. The seed is the key, the number of a block is the low half of the counter,
/// and the number of the stream is its high half; each has its low word first.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// What is left of the last block, followed by zeros.
    words: (u32, u32, u32, u32),
    words_left: u32,
}

#[device]
impl Philox {
    /// The start of a stream. Streams of one seed never overlap.
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self::at_block(seed, stream, 0)
    }

    /// A stream from one of its blocks on.
    #[inline]
    pub fn at_block(seed: u64, stream: u64, block: u64) -> Self {
        Self { seed, stream, next_block: block, words: (0, 0, 0, 0), words_left: 0 }
    }

    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.words_left == 0 {
            self.start_block();
        }
        self.take_word()
    }

    /// The next two words, the first as the low half.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        u64::from(self.next_u32()) << 32 | u64::from(low)
    }

    /// Any integer of the type, or a float in `0.0..1.0`. It takes one word, or two for a 64-bit type.
    pub fn uniform<T: Uniform>(&mut self) -> T {
        T::from_random_bits(if size_of::<T>() > 4 { self.next_u64() } else { u64::from(self.next_u32()) })
    }

    /// A float with mean 0 and standard deviation 1. It takes two words for an `f32`, and four for an `f64`.
    ///
    /// It has the host's bits on every device that rounds like Rust.
    pub fn normal<T: Normal>(&mut self) -> T {
        let radius = if size_of::<T>() > 4 { self.next_u64() } else { u64::from(self.next_u32()) };
        let angle = if size_of::<T>() > 4 { self.next_u64() } else { u64::from(self.next_u32()) };
        T::box_muller(radius, angle)
    }

    /// One of the integers of a range, each exactly as likely. It takes fewer than two draws on average.
    ///
    /// # Panics
    ///
    /// If the range is empty.
    pub fn range<T: Integer + Uniform>(&mut self, range: Range<T>) -> T {
        assert!(range.start < range.end, "cannot draw from an empty range");
        let greatest = range.end.radix_key() - range.start.radix_key() - 1;
        let mask = u64::MAX.checked_shr(greatest.leading_zeros()).unwrap_or(0);
        loop {
            let bits = if greatest >> 32 == 0 { u64::from(self.next_u32()) } else { self.next_u64() };
            if bits & mask <= greatest {
                return range.start.wrapped_sum(T::from_random_bits(bits & mask));
            }
        }
    }

    /// Passes over this many words, in constant time.
    #[inline]
    pub fn skip(&mut self, words: u64) {
        let into_block = (words % 4) as u32 + 0_u32.wrapping_sub(self.words_left) % 4;
        let block = self.next_block.wrapping_sub(u64::from(self.words_left != 0));
        *self = Self::at_block(self.seed, self.stream, block.wrapping_add(words / 4 + u64::from(into_block / 4)));
        for _ in 0..into_block % 4 {
            self.next_u32();
        }
    }

    #[inline]
    fn start_block(&mut self) {
        let halves = |number: u64| (number as u32, (number >> 32) as u32);
        let (mut key, (mut a, mut b), (mut c, mut d)) =
            (halves(self.seed), halves(self.next_block), halves(self.stream));
        for _ in 0..ROUNDS {
            let (left, right) = (halves(MULTIPLIERS[0] * u64::from(a)), halves(MULTIPLIERS[1] * u64::from(c)));
            (a, b, c, d) = (right.1 ^ b ^ key.0, right.0, left.1 ^ d ^ key.1, left.0);
            key = (key.0.wrapping_add(KEY_STEPS[0]), key.1.wrapping_add(KEY_STEPS[1]));
        }
        (self.words, self.words_left, self.next_block) = ((a, b, c, d), 4, self.next_block.wrapping_add(1));
    }

    /// Moves the other words up, since an array with a varying index would not stay in registers.
    #[inline]
    fn take_word(&mut self) -> u32 {
        let (first, second, third, fourth) = self.words;
        (self.words, self.words_left) = ((second, third, fourth, 0), self.words_left.wrapping_sub(1));
        first
    }
}
