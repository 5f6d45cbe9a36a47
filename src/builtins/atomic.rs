use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

macro_rules! atomic_float {
    ($(#[$doc:meta])* $name:ident: $float:ident in $bits:ident) => {
        $(#[$doc])*
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $name {
            bits: $bits,
        }

        impl $name {
            /// An atomic that holds `value`, for use on the host.
            pub const fn new(value: $float) -> Self {
                Self { bits: $bits::new(value.to_bits()) }
            }

            /// The value.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.bits.load(order))
            }

            /// Replaces the value.
            pub fn store(&self, value: $float, order: Ordering) {
                self.bits.store(value.to_bits(), order);
            }

            /// Replaces the value, and returns what it was.
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.bits.swap(value.to_bits(), order))
            }

            /// Adds to the value, and returns what it was.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old + value)
            }

            /// Subtracts from the value, and returns what it was.
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old - value)
            }

            /// Keeps the lesser of the two values as the float's `min` does, and returns what was there.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old.min(value))
            }

            /// Keeps the greater of the two values as the float's `max` does, and returns what was there.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.update(order, |old| old.max(value))
            }

            fn update(&self, order: Ordering, change: impl Fn($float) -> $float) -> $float {
                $float::from_bits(self.bits.update(order, Ordering::Relaxed, |old| change($float::from_bits(old)).to_bits()))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.load(Ordering::Relaxed).fmt(f)
            }
        }
    };
}

atomic_float! {
    /// An `f32` that work-items can update at the same time, with the methods of std's atomic integers.
    ///
    /// A parameter of type `&[AtomicF32]` accepts `&mut Vec<f32>`, `&mut Buffer<f32>` and their kin. Additions land in any
    /// order, so a sum may round differently from run to run.
    AtomicF32: f32 in AtomicU32
}

atomic_float! {
    /// As [`AtomicF32`], for an `f64`. The device needs `f64` and 64-bit atomics.
    AtomicF64: f64 in AtomicU64
}
