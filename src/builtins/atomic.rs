use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

/// An `f32` that work-items can update at the same time, with the methods of std's atomic integers.
///
/// A parameter of type `&[AtomicF32]` accepts `&mut Vec<f32>`, `&mut Buffer<f32>` and their kin. Additions land in any
/// order, so a sum may round differently from run to run.
#[derive(Default)]
#[repr(transparent)]
pub struct AtomicF32 {
    bits: AtomicU32,
}

impl AtomicF32 {
    /// An atomic that holds `value`, for use on the host.
    pub const fn new(value: f32) -> Self {
        Self { bits: AtomicU32::new(value.to_bits()) }
    }

    /// The value.
    pub fn load(&self, order: Ordering) -> f32 {
        f32::from_bits(self.bits.load(order))
    }

    /// Replaces the value.
    pub fn store(&self, value: f32, order: Ordering) {
        self.bits.store(value.to_bits(), order);
    }

    /// Replaces the value, and returns what it was.
    pub fn swap(&self, value: f32, order: Ordering) -> f32 {
        f32::from_bits(self.bits.swap(value.to_bits(), order))
    }

    /// Adds to the value, and returns what it was.
    pub fn fetch_add(&self, value: f32, order: Ordering) -> f32 {
        self.update(order, |old| old + value)
    }

    /// Subtracts from the value, and returns what it was.
    pub fn fetch_sub(&self, value: f32, order: Ordering) -> f32 {
        self.update(order, |old| old - value)
    }

    /// Keeps the lesser of the two values as [`f32::min`] does, and returns what was there.
    pub fn fetch_min(&self, value: f32, order: Ordering) -> f32 {
        self.update(order, |old| old.min(value))
    }

    /// Keeps the greater of the two values as [`f32::max`] does, and returns what was there.
    pub fn fetch_max(&self, value: f32, order: Ordering) -> f32 {
        self.update(order, |old| old.max(value))
    }

    fn update(&self, order: Ordering, change: impl Fn(f32) -> f32) -> f32 {
        f32::from_bits(self.bits.update(order, Ordering::Relaxed, |old| change(f32::from_bits(old)).to_bits()))
    }
}

impl fmt::Debug for AtomicF32 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Ordering::Relaxed).fmt(f)
    }
}
